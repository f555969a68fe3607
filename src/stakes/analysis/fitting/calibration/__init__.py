"""This package turns scores into probabilities, and checks whether they were probabilities to begin with."""
