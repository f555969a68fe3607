"""This package draws the Matplotlib charts, each titled with its finding."""
