"""These engines work out terms, which are per-case formulas, with NumPy, plain Python, Spark or SQL."""
