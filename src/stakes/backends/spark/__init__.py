"""This package works out terms and tallies on Spark."""
