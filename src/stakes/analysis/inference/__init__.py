"""This package works out how much of a figure may be chance: variances, intervals and tests."""
