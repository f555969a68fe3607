"""The scale x on which a calibration is fitted, and on which log odds are usually near a straight line."""

import numpy as np

from stakes.analysis.fitting.calibration.curves import expit, logit
from stakes.backends.table import Array
from stakes.core.records import record
from stakes.core.rules import EDGE


@record
class LogOdds:
    """For probabilities. One of exactly 0 or 1 stands halfway to its neighbour, at `lowest` or `highest`."""

    lowest: float
    highest: float
    has_zero: bool
    has_one: bool

    def to_x(self, scores: Array) -> Array:
        return logit(np.clip(scores, self.lowest, self.highest))

    def to_score(self, x: Array) -> Array:
        return expit(x)


@record
class Standardised:
    """For any other score. The middle 80% of the cases span 4."""

    centre: float
    unit: float
    has_zero = has_one = False

    def to_x(self, scores: Array) -> Array:
        return (scores - self.centre) / self.unit

    def to_score(self, x: Array) -> Array:
        return self.centre + self.unit * x


Scale = LogOdds | Standardised


def log_odds_scale(scores: Array) -> LogOdds:
    """`scores` rise."""
    inside = scores[(scores > 0) & (scores < 1)]
    lowest, highest = (inside[0] / 2, (1 + inside[-1]) / 2) if len(inside) else (0.25, 0.75)
    return LogOdds(max(lowest, EDGE), min(highest, 1 - EDGE), bool(scores[0] == 0), bool(scores[-1] == 1))


def scale_of(scores: Array, cases: Array, are_probabilities: bool) -> Scale:
    if are_probabilities:
        return log_odds_scale(scores)
    mid_ranks = (np.cumsum(cases) - cases / 2) / cases.sum()
    low, middle, high = np.interp([0.1, 0.5, 0.9], mid_ranks, scores).tolist()
    return Standardised(middle, (high - low) / 4 or abs(middle) or 1.0)
