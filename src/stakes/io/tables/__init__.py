"""This package reads small tables of confusion counts and of costs, whole and exactly."""
