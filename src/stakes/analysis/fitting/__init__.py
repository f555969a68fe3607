"""From scores and costs to rules: calibration, the search for thresholds, and the methods that use them."""
