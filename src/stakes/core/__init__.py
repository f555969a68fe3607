"""Costs, rules and results, with no I/O and no numeric library."""
