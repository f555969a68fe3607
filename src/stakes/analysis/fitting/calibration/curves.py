"""This module has the calibrators' tools: operations on curves, scales for the score, and curves as a few points.

A calibration is fitted on a scale x, on which log odds are usually near a straight line. SciPy has some of these
operations, but importing it would add a third to a default run.
"""

from dataclasses import dataclass

import numpy as np

from stakes.backends.table import Array
from stakes.core.rules import EDGE, Isotonic

# Lines between points this close in x are as good as straight in the log odds.
_STEP = 0.25
# Further from zero than this, only outliers lie, and no points are added.
_REACH = 50.0
# The lines' odds are within this share of the curve's: among the data, and beyond them.
_CLOSE, _ROUGH = 0.01, 0.1
_NEGLIGIBLE = 1e-9
# Points whose x agrees this far differ only by rounding.
_DECIMALS = 10


def logit(probabilities: Array | float) -> Array:
    """Return the log odds of the probabilities."""
    return np.asarray(np.log(probabilities) - np.log1p(-probabilities))


def expit(log_odds: Array) -> Array:
    """Return the probabilities that have these log odds."""
    return np.asarray(np.exp(-np.logaddexp(0, -log_odds)))


def rising_blocks(values: Array, weights: Array) -> Array:
    """Pool adjacent violators: return where each block starts, such that the blocks' weighted means rise strictly."""
    blocks: list[tuple[int, float, float]] = []  # start, mean and weight
    for position, (mean, weight) in enumerate(zip(values.tolist(), weights.tolist(), strict=True)):
        start = position
        while blocks and blocks[-1][1] >= mean:
            start, earlier_mean, earlier_weight = blocks.pop()
            mean = (earlier_mean * earlier_weight + mean * weight) / (earlier_weight + weight)
            weight += earlier_weight
        blocks.append((start, mean, weight))
    return np.array([start for start, _, _ in blocks])


def block_means(values: Array, weights: Array, starts: Array) -> Array:
    """Return the weighted mean of each block of consecutive values. The blocks begin at `starts`."""
    return np.asarray(np.add.reduceat(values * weights, starts) / np.add.reduceat(weights, starts))


@dataclass(frozen=True)
class LogOdds:
    """This is the scale x for scores that are probabilities: their log odds.

    A score of exactly 0 or 1 stands halfway to its neighbour, at `lowest` or `highest`.
    """

    lowest: float
    highest: float
    has_zero: bool
    has_one: bool

    def to_x(self, scores: Array) -> Array:
        """Return the log odds of the scores, clipped to `lowest` and `highest` first."""
        return logit(np.clip(scores, self.lowest, self.highest))

    def to_score(self, x: Array) -> Array:
        """Return the scores that have the log odds `x`."""
        return expit(x)


@dataclass(frozen=True)
class Standardised:
    """This is the scale x for scores that are not probabilities. On it, the middle 80% of the cases span 4."""

    centre: float
    unit: float
    has_zero = has_one = False

    def to_x(self, scores: Array) -> Array:
        """Return the scores, centred and scaled."""
        return (scores - self.centre) / self.unit

    def to_score(self, x: Array) -> Array:
        """Return the raw scores that have the standardised values `x`."""
        return self.centre + self.unit * x


Scale = LogOdds | Standardised


def log_odds_scale(scores: Array) -> LogOdds:
    """Return the log-odds scale for these probabilities, which must be in rising order."""
    inside = scores[(scores > 0) & (scores < 1)]
    lowest, highest = (inside[0] / 2, (1 + inside[-1]) / 2) if len(inside) else (0.25, 0.75)
    return LogOdds(max(lowest, EDGE), min(highest, 1 - EDGE), bool(scores[0] == 0), bool(scores[-1] == 1))


def scale_of(scores: Array, cases: Array, are_probabilities: bool) -> Scale:
    """Return the scale to calibrate on: log odds for probabilities, and otherwise the standardised score.

    `scores` rise, and `cases` has the number of cases at each.
    """
    if are_probabilities:
        return log_odds_scale(scores)
    mid_ranks = (np.cumsum(cases) - cases / 2) / cases.sum()
    low, middle, high = np.interp([0.1, 0.5, 0.9], mid_ranks, scores).tolist()
    return Standardised(middle, (high - low) / 4 or abs(middle) or 1.0)


def as_points(scale: Scale, x: Array, log_odds: Array, seen: Array) -> Isotonic:
    """Return a calibration curve as the few (score, probability) points that a saved policy joins with straight lines.

    The curve's `log_odds` are straight between the rising `x`, which are scores on this `scale`. `seen` has the least
    and greatest x of the data, between which the points follow the curve more closely.
    """
    steps = np.arange(max(x[0], -_REACH), min(x[-1], _REACH), _STEP)
    fine = np.unique(np.concatenate([x, steps]).round(_DECIMALS))
    scores, firsts = np.unique(scale.to_score(fine), return_index=True)
    fine = fine[firsts]
    probabilities = np.maximum.accumulate(expit(np.interp(fine, x, log_odds)))
    closeness = np.where((seen[0] <= fine) & (fine <= seen[-1]), _CLOSE, _ROUGH)
    kept = _needed_points(
        scores, probabilities, closeness * np.maximum(probabilities * (1 - probabilities), _NEGLIGIBLE)
    )
    return Isotonic(tuple(scores[kept].tolist()), tuple(probabilities[kept].tolist()))


def _needed_points(xs: Array, ys: Array, tolerances: Array) -> Array:
    """Mark the points to keep, so that straight lines between them miss no other by more than its tolerance.

    Each round keeps the worst-missed point of every stretch, as Douglas and Peucker's method does.
    """
    kept = np.zeros(len(xs), bool)
    kept[[0, -1]] = True
    while (misses := np.abs(np.interp(xs, xs[kept], ys[kept]) - ys) / tolerances).max() > 1:
        worst_of_stretch = np.maximum.reduceat(misses, np.flatnonzero(kept))[np.cumsum(kept) - 1]
        kept |= (misses > 1) & (misses == worst_of_stretch)
    return kept
