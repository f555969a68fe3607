"""Terms and tallies on Spark."""
