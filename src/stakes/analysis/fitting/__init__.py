"""This package fits decision rules to scores and costs, by calibration and by the search for thresholds."""
