"""This package turns the options of `evaluate` into what to load and the problem to solve."""
