"""Judging every policy on the same cases: what it costs, whether it keeps the constraints, and how sure that is."""
