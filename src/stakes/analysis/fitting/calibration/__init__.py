"""From scores to probabilities, and whether the scores were probabilities to begin with."""
