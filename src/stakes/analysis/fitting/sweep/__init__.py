"""This package finds the cheapest threshold of one array of scores, without ordering all the cases."""
