"""This package gives the findings about each model's scores, whichever rule uses them."""
