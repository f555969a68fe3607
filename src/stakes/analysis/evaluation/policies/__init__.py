"""This package gives the findings about each policy: its rule, its segments, its constraints and its promise."""
