"""This package is the `stakes` command."""
