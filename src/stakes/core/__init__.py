"""This package defines costs, rules, constraints and results. It does no I/O and imports no numeric library."""
