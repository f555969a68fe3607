"""`stakes app`: a page on the user's own machine, and the server behind it. The server holds all of its state."""
