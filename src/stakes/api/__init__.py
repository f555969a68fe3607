"""This package holds the functions and classes that users call."""
