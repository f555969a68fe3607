"""This package adds up the cases by score: grids of buckets, the histogram, and the cuts that tables list."""
