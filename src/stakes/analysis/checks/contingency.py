"""Measures the evidence in a two-by-two table of counts that two groups have different rates."""

import numpy as np

from stakes.backends.table import Array
from stakes.core import tolerances


def log_likelihood_ratio(hits: Array, cases: Array, other_hits: Array, other_cases: Array) -> Array:
    """Return the log likelihood ratio against two groups having one rate of hits, which is half of the G statistic.

        sum over the four cells of observed x ln(observed / expected),  with expected = row x column / everyone

    The arguments have one shape, which is the result's.
    If they do have one rate, the chance of a value this large is below about exp(-value).
    """
    observed = np.array([[hits, cases - hits], [other_hits, other_cases - other_hits]], float)  # (2, 2, ...)
    everyone = np.maximum(observed.sum(axis=(0, 1)), tolerances.TINY)
    by_group = observed.sum(axis=1, keepdims=True)
    hits_and_misses = observed.sum(axis=0)
    expected = by_group * hits_and_misses / everyone
    ratio = np.divide(observed, expected, out=np.ones(observed.shape), where=(observed > 0) & (expected > 0))
    return np.asarray((observed * np.log(ratio)).sum(axis=(0, 1)))
