"""`stakes app`: a page on the user's own machine, and the server behind it. All of its state and words are here."""
