"""This package judges the policies side by side, recommends one, and puts the findings together."""
