"""This package judges every policy on the same cases: its cost, whether it keeps the constraints, and its error."""
