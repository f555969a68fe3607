"""Putting a policy to work: on frames, on files, on Spark and in SQL."""
