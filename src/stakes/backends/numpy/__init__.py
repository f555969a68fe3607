"""Terms and tallies on this machine."""
