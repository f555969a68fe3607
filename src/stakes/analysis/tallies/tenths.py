"""The cases in ten equal parts by score, from the highest.

Cases that tie across a border are shared between its two sides in proportion, as a fair draw would share them on
average. So no figure depends on the order of the rows. Each `weights` has shape (outcomes, bins).
"""

import numpy as np

from stakes.analysis.tallies.histogram import at_or_above
from stakes.backends.table import Array

TENTHS = 10


def _borders(weights: Array) -> Array:
    """(11,): the weight above each border, the two ends included."""
    return np.asarray(weights.sum() * np.arange(TENTHS + 1) / TENTHS)


def on_borders(weights: Array) -> Array:
    """(bins,): those that a border passes through. The tenths are exact once each holds a single score."""
    above, borders = at_or_above(weights.sum(axis=0)), _borders(weights)[1:-1, None]
    return np.asarray(((above[1:] < borders) & (borders < above[:-1])).any(axis=0))


def above_borders(weights: Array, values: Array) -> Array:
    """(11,): the sum of `values`, which has one for each bin, above each border."""
    sizes = weights.sum(axis=0)
    occupied = sizes > 0
    weight_above, value_above = (at_or_above(each[occupied])[::-1] for each in (sizes, values))
    sums = np.interp(_borders(weights), weight_above, value_above)
    sums[-1] = value_above[-1]
    return np.asarray(sums)
