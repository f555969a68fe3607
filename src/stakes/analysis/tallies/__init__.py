"""Sums by score."""
