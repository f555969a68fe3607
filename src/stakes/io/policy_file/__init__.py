"""This package defines the format of a saved policy, and writes and reads it."""
