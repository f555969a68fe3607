"""Confusion counts, from a line of text, a table or a matrix."""
