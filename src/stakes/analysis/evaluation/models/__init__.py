"""Findings about each model's scores, whichever rule uses them."""
