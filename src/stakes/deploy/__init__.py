"""A policy at work: on frames, files, Spark and in SQL."""
