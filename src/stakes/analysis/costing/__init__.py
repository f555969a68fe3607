"""This package turns sums over cases into money."""
