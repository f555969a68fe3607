"""Buckets for scores of any range, in operations that NumPy and Spark round alike."""

import math

import numpy as np

from stakes.backends.table import Array, Key
from stakes.core import terms
from stakes.core.terms import Term

BUCKETS = 1 << 16
_MERGED = 16


def probability_grid(score: Term) -> Key:
    """Fourth roots spread out the piles that models leave near 0 and 1."""

    def root(term: Term) -> Term:
        return terms.apply("sqrt", terms.apply("sqrt", term))

    return _buckets(root(score) - root(1.0 - score))


def open_grid(score: Term, sample: Array) -> Key:
    """Even around the middle of the sample and ever wider outside, so that outliers cost nothing."""
    low, middle, high = np.quantile(sample, [0.1, 0.5, 0.9]).tolist()
    # Rounded, so that another sample of the same scores gives the same grid.
    scale = 2.0 ** math.ceil(math.log2(max(high - low or float(np.ptp(sample)) or 1.0, 1e-100)))
    distance = (score - round(middle / scale) * scale) * (4 / scale)
    above, below = terms.apply("max", distance, 0.0) + 1.0, 1.0 - terms.apply("min", distance, 0.0)
    return _buckets(1.0 / terms.apply("sqrt", below) - 1.0 / terms.apply("sqrt", above))


def coarser(grid: Key) -> Key:
    """Every bucket of the grid falls wholly in one of these."""
    return Key(terms.apply("whole", grid.term.operands[0] / float(_MERGED)), BUCKETS // _MERGED)


def even_grid(score: Term, low: Term | float, width: Term | float, buckets: int) -> Key:
    """For scores known to lie from `low` to `low + width`. The two ends never share a bucket."""
    return Key(terms.apply("whole", (score - low) / width * float(buckets - 1)), buckets)


def _buckets(within_one: Term) -> Key:
    half = BUCKETS / 2 - 1
    return Key(terms.apply("whole", within_one * half + half), BUCKETS)
