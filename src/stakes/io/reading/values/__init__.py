"""This package reads a column's cells as numbers, dates or labels."""
