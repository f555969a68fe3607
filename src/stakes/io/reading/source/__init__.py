"""This package finds the bytes that a path or a pattern names, and tells their format."""
