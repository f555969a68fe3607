"""This package decides which cases get a place when an action is limited."""
