"""This package works out terms and tallies on this machine, with NumPy."""
