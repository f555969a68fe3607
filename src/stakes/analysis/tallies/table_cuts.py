"""This module picks where tables cut the score: round steps for the cutoff table, and tenths for the gains.

Round steps are cuts that a person would write down: 500, 520, 540 or 0.05, 0.10, and finer ones where the cases crowd.

The tenths are ten equal parts of the cases by score, from the highest. Cases that tie across a border are shared
between its two sides in proportion, as a fair draw would share them on average. So no figure depends on the order of
the rows.

Each `weights` has shape (outcomes, bins).
"""

import math
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from itertools import count

import numpy as np

from stakes.analysis.tallies.histogram import Histogram, at_or_above, balanced_shares, below
from stakes.backends.table import Array

_MOST_EVEN_STEPS, _MOST_STEPS = 20, 30
# The even steps leave out this share at each end, so that outliers do not stretch them.
_TAIL = 0.01
# Where more than this share of the cases lies between two steps, a finer step is added.
_CROWD = 0.08
# Shares are compared to this many decimals, so that the order of adding the rows up cannot move a step.
_DECIMALS = 10
TENTHS = 10


def round_steps(histogram: Histogram, weights: Array) -> list[float]:
    """Return rising round thresholds for the cutoff table, no two of which divide the cases in the same way.

    `weights` has shape (outcomes, bins).
    """
    occupied = weights.sum(axis=0) > 0
    if occupied.sum() < 2:
        return []
    lows, highs = histogram.lows[occupied], histogram.highs[occupied]
    shares = balanced_shares(weights[:, occupied])
    share_below = below(shares / shares.sum())  # (positions,)

    def bins_at(*quantiles: float) -> list[int]:
        """Return the bin in which each of these quantiles of the cases lies."""
        return [int(x) for x in np.searchsorted(share_below.round(_DECIMALS), np.round(quantiles, _DECIMALS)) - 1]

    first, last = bins_at(_TAIL, 1 - _TAIL)
    cuts: dict[int, float] = {}  # by position
    for cut in sorted(_even_steps(lows[first], highs[last]), key=lambda cut: (_digits(cut), -cut)):
        if 0 < (position := int(np.searchsorted(highs, cut))) < len(lows):
            cuts.setdefault(position, cut)

    while len(cuts) < _MOST_STEPS:
        edges = np.array([0, *sorted(cuts), len(lows)])
        crowds = np.diff(share_below[edges]).round(_DECIMALS) * (np.diff(edges) > 1)
        fullest = crowds.argmax()
        if crowds[fullest] <= _CROWD:
            break
        start, stop = edges[fullest : fullest + 2]
        lower, upper = bins_at(*(share_below[start] + crowds[fullest] * np.array([0.25, 0.75])))
        if lower == upper:  # A pile on one score can only be parted from its neighbours.
            lower, upper = max(lower - 1, start), min(upper + 1, stop - 1)
        cut = _roundest(highs[lower], lows[upper])
        cuts[int(np.searchsorted(highs, cut))] = cut
    return sorted(cuts.values())


def _even_steps(low: float, high: float) -> list[float]:
    """Return the multiples from `low` to `high` of the smallest round step that cuts that range into at most 20.

    A round step is 1, 2 or 5 times a power of ten.
    """
    start, stop = _decimal(low), _decimal(high)
    if start == stop:
        return []
    least = (stop - start) / _MOST_EVEN_STEPS
    power = Fraction(10) ** _exponent(least)
    step = next(power * times for times in (1, 2, 5, 10) if power * times >= least)
    return [float(step * times) for times in range(math.ceil(start / step), math.floor(stop / step) + 1)]


def _roundest(above: float, up_to: float) -> float:
    """Return the roundest number that is greater than `above` and at most `up_to`."""
    stop = _decimal(up_to)
    steps = _falling_steps(_exponent(max(abs(_decimal(above)), abs(stop))) + 1)
    return next(cut for step in steps if (cut := float(stop // step * step)) > above)


def _falling_steps(exponent: int) -> Iterator[Fraction]:
    """Yield ever smaller round steps from 10^exponent: for example 100, 50, 10, 5, 1, 0.5 and so on."""
    for each in count(exponent, -1):
        yield from (Fraction(10) ** each, Fraction(10) ** each / 2)


def _decimal(score: float) -> Fraction:
    """Return the exact fraction of the decimal that the score prints as."""
    return Fraction(repr(float(score)))


def _exponent(size: Fraction) -> int:
    """Return the power of ten of a number's first digit. A logarithm would fail on one too small for a float."""
    return (Decimal(size.numerator) / size.denominator).adjusted()


def _digits(cut: float) -> int:
    """Return the number of significant digits in a cut, which is 0 for zero."""
    return len(Decimal(repr(cut)).normalize().as_tuple().digits) if cut else 0


def _borders(weights: Array) -> Array:
    """Return the cumulative weight at the 11 borders of the deciles: 0, a tenth of the total, and so on."""
    return np.asarray(weights.sum() * np.arange(TENTHS + 1) / TENTHS)


def on_borders(weights: Array) -> Array:
    """Mark the bins of the score that a border between deciles passes through. `weights` has shape (outcomes, bins).

    The deciles are exact once each such bin holds a single score.
    """
    above, borders = at_or_above(weights.sum(axis=0)), _borders(weights)[1:-1, None]
    return np.asarray(((above[1:] < borders) & (borders < above[:-1])).any(axis=0))


def above_borders(weights: Array, values: Array) -> Array:
    """Return the sum of `values`, which has one for each bin, over the top 0%, 10%, ..., 100% of the cases by score.

    `weights` has shape (outcomes, bins). A bin that a border passes through is shared in proportion.
    """
    sizes = weights.sum(axis=0)
    occupied = sizes > 0
    weight_above, value_above = (at_or_above(each[occupied])[::-1] for each in (sizes, values))
    sums = np.interp(_borders(weights), weight_above, value_above)
    sums[-1] = value_above[-1]
    return np.asarray(sums)
