"""A package, or `benchmarks/app.py` would be imported in its place."""
