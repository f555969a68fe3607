"""This module makes buckets for scores of any range, in operations that NumPy and Spark round alike.

No grid gives a higher score a lower bucket, so the buckets keep the scores' order.
"""

import math

import numpy as np

from stakes.backends.table import Array, Key
from stakes.core import terms
from stakes.core.terms import Term

BUCKETS = 1 << 16
_BUCKETS_IN_A_COARSE_ONE = 16
# The middle 80% of a sample spans up to this many units of an open grid's distance.
_UNITS_IN_SPREAD = 4
# Any smaller, and a distance could overflow.
_LEAST_SPREAD = 1e-100


def probability_grid(score: Term, buckets: int | None = None) -> Key:
    """Return a key that puts probabilities in buckets that are finer near 0 and 1, where models leave piles.

    The buckets are even in p^(1/4) - (1 - p)^(1/4).
    """

    def fourth_root(term: Term) -> Term:
        return terms.apply("sqrt", terms.apply("sqrt", term))

    return _buckets(fourth_root(score) - fourth_root(1.0 - score), buckets)


def open_grid(score: Term, sample: Array, buckets: int | None = None) -> Key:
    """Return a key that puts unbounded scores in buckets that widen away from the middle of the sample.

    Outliers then cost no resolution. With d the scaled distance from the middle, the buckets are even in sign(d) (1 - 1
    / sqrt(1 + |d|)).
    """
    low, middle, high = np.quantile(sample, [0.1, 0.5, 0.9]).tolist()
    spread = max(high - low or float(np.ptp(sample)) or 1.0, _LEAST_SPREAD)
    # Both are rounded, so that another sample of the same scores gives the same grid.
    scale = 2.0 ** math.ceil(math.log2(spread))
    centre = round(middle / scale) * scale
    distance = (score - centre) * (_UNITS_IN_SPREAD / scale)
    size = 1.0 - 1.0 / terms.apply("sqrt", terms.apply("abs", distance) + 1.0)
    return _buckets(terms.apply("sign", distance) * size, buckets)


def coarser(grid: Key) -> Key:
    """Return a key with a sixteenth of the grid's buckets, each made of whole buckets of the grid."""
    unrounded = grid.term.operands[0]
    bucket = terms.apply("whole", unrounded / float(_BUCKETS_IN_A_COARSE_ONE))
    return Key(bucket, BUCKETS // _BUCKETS_IN_A_COARSE_ONE)


def even_grid(score: Term, low: Term | float, width: Term | float, buckets: int) -> Key:
    """Return a group-by key of equal-width buckets, for scores known to lie from `low` to `low + width`.

    The two ends of that range never share a bucket.
    """
    return Key(terms.apply("whole", (score - low) / width * float(buckets - 1)), buckets)


def _buckets(within_one: Term, buckets: int | None = None) -> Key:
    """Return a key of equal buckets for a term that lies from -1 to 1. By default there are `BUCKETS`."""
    half = (buckets or BUCKETS) / 2 - 1
    return Key(terms.apply("whole", within_one * half + half), buckets or BUCKETS)


def distinct_keys(keys: Array) -> tuple[Array, Array]:
    """Return the distinct keys, rising, and each key's position among them. The keys are integers from 0 up."""
    if keys.max() > 16 * len(keys):  # Only then is sorting quicker than a slot for each key.
        return np.unique(keys, return_inverse=True)
    occurs = np.bincount(keys) > 0
    return np.flatnonzero(occurs), (np.cumsum(occurs) - 1).take(keys)
