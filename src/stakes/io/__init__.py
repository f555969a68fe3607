"""This package reads cases, counts, costs and policies from files and frames, and writes files safely."""
