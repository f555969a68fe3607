"""This package holds the cases and the costs together, as every step of an evaluation shares them."""
