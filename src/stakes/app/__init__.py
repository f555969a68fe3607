"""This package is `stakes app`: a page on the user's own machine, and the server that holds all of its state."""
