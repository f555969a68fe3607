"""Matplotlib charts, each titled with its finding."""
