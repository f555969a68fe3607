"""Saved policies: the format, and the way to and from it."""
