"""From the options of `evaluate` to what to load and the problem to solve."""
