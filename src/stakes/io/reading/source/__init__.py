"""Finding the bytes that a path or a pattern names, and telling their format."""
