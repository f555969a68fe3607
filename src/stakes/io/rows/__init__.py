"""This package chooses the rows that are cases, and joins other columns to them: `--where` and `--outcomes`."""
