"""This module checks whether the scores are probabilities as they stand.

A bin's score is taken to be the middle of its range.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from stakes.analysis.fitting.threshold_costs import ThresholdCosts
from stakes.analysis.tallies.histogram import thinned
from stakes.backends.table import Array
from stakes.core.results import Reliability

_RELIABILITY_GROUPS = 10
# A gap must pass this many standard errors, and this share of the expected cases of the rarer outcome.
_STANDARD_ERRORS, _SHARE_THAT_MATTERS = 3, 0.15
# Near a cut is within this factor of its odds, and no less than one in this many cases on each side.
_NEAR_ODDS, _NEAR_ONE_IN = 2, 20
_WINDOWS_WITHOUT_CUTS = 5


def with_odds_times(scores: Array, odds: float) -> Array:
    """Return the probabilities whose odds are `odds` times those of the scores."""
    return scores * odds / (1 + scores * (odds - 1))


def reliability(by_threshold: ThresholdCosts) -> list[Reliability]:
    """Return the predicted and observed positive rates of up to ten groups of scores, for a reliability diagram.

    They are of the judged rows, in the population's mix.
    """
    problem, histogram = by_threshold.problem, by_threshold.histogram
    weights = by_threshold.weights(problem.splits.judged)  # (2, bins)
    sizes = weights.sum(axis=0)
    probabilities = with_odds_times((histogram.lows + histogram.highs) / 2, float(problem.score_odds))
    group_starts = thinned(weights, _RELIABILITY_GROUPS + 1)[:-1][:_RELIABILITY_GROUPS]

    def by_group(by_bin: Array) -> list[float]:
        """Add up values by bin into one total for each group of scores."""
        return list(np.add.reduceat(by_bin, group_starts).tolist())

    groups = zip(by_group(sizes), by_group(sizes * probabilities), by_group(weights[1]), strict=True)
    return [Reliability(cases, expected / cases, seen / cases) for cases, expected, seen in groups]


def miscalibration(by_threshold: ThresholdCosts, cuts: Sequence[float], design_effect: float) -> Reliability | None:
    """Return the predicted and observed rate near a cut, if the scores are miscalibrated there, or else None.

    They must be wrong by more than chance, and by enough to matter.

    The test is on all the rows, in the file's own mix. With w a case's weight and p its probability, over a window of
    scores:

        expected = sum of w p
        variance = sum of w p (1 - p) / k,  where k = sum of w / sum of w^2 / design effect, over all the cases

    So 1 / k is the weight of one effective case, which is allowed on top, as a correction for continuity.
    """
    problem, histogram = by_threshold.problem, by_threshold.histogram
    negative_first = by_threshold.sides.negative_first
    weights = histogram.sums[0].sum(axis=0)[negative_first]  # (2, bins)
    sizes = weights.sum(axis=0)
    outcome_sizes = problem.totals.sizes(problem.splits.parts)[negative_first]
    cases_per_weight = outcome_sizes.sum() / problem.totals.squares.sum() / design_effect

    in_file = outcome_sizes[1] / outcome_sizes.sum()
    scored_at = in_file if problem.scored_at is None else float(problem.scored_at)
    scores = (histogram.lows + histogram.highs) / 2
    probabilities = with_odds_times(scores, in_file / (1 - in_file) * (1 - scored_at) / scored_at)
    expected_by_bin = sizes * probabilities
    variance_by_bin = expected_by_bin * (1 - probabilities)

    for window in _windows(scores, weights, cuts):
        cases = float(sizes[window].sum())
        expected = float(expected_by_bin[window].sum())
        seen = float(weights[1, window].sum())
        variance = float(variance_by_bin[window].sum()) / cases_per_weight
        gap = abs(seen - expected)
        is_beyond_chance = gap > _STANDARD_ERRORS * np.sqrt(variance) + 1 / cases_per_weight
        if is_beyond_chance and gap > _SHARE_THAT_MATTERS * min(expected, cases - expected):
            return Reliability(cases, expected / cases, seen / cases)
    return None


def _windows(scores: Array, weights: Array, cuts: Sequence[float]) -> list[slice]:
    """Return the ranges of bins in which to test calibration: just below each cut, just above it, and both.

    Without cuts any score can affect a decision, so the whole range is divided into windows.
    """
    if not cuts:
        edges = thinned(weights, _WINDOWS_WITHOUT_CUTS + 1).tolist()
        return [slice(start, stop) for start, stop in pairwise(edges)]
    weight_below = np.concatenate([[0], np.cumsum(weights.sum(axis=0))])  # (positions,)
    least_weight = weight_below[-1] / _NEAR_ONE_IN
    windows = []
    for cut in cuts:
        near_scores = [with_odds_times(np.array(cut), odds) for odds in (1 / _NEAR_ODDS, 1, _NEAR_ODDS)]
        start_by_odds, middle, stop_by_odds = np.searchsorted(scores, near_scores)
        start_by_weight = np.searchsorted(weight_below, weight_below[middle] - least_weight)
        stop_by_weight = np.searchsorted(weight_below, weight_below[middle] + least_weight)
        start, stop = min(start_by_odds, start_by_weight), max(stop_by_odds, stop_by_weight)
        windows += [slice(start, middle), slice(middle, stop), slice(start, stop)]
    return windows
