"""Whether the scores are probabilities as they stand."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from stakes.analysis.fitting.threshold_costs import ThresholdCosts
from stakes.analysis.tallies.histogram import thinned
from stakes.backends.table import Array
from stakes.core.results import Reliability

_RELIABILITY_GROUPS = 10


def corrected(scores: Array, odds: float) -> Array:
    return scores * odds / (1 + scores * (odds - 1))


def reliability(by_threshold: ThresholdCosts) -> list[Reliability]:
    """Predicted against observed on the judged rows, in the population's mix."""
    weights = by_threshold.weights(by_threshold.problem.splits.judged)
    sizes, starts = weights.sum(axis=0), thinned(weights, _RELIABILITY_GROUPS + 1)[:-1]
    starts = starts[:_RELIABILITY_GROUPS]
    chances = corrected(
        (by_threshold.histogram.lows + by_threshold.histogram.highs) / 2, float(by_threshold.problem.score_odds)
    )
    totals = (np.add.reduceat(values, starts).tolist() for values in (sizes, sizes * chances, weights[1]))
    return [Reliability(n, expected / n, seen / n) for n, expected, seen in zip(*totals, strict=True)]


def misfit(by_threshold: ThresholdCosts, cuts: Sequence[float], design_effect: float) -> Reliability | None:
    """The cases near a cut, if their scores are wrong by more than chance and by enough to matter.

    Without cuts, as under per-case costs, every fifth of the scores can affect a decision. Clusters multiply the
    variance by `design_effect`.
    """
    problem, histogram = by_threshold.problem, by_threshold.histogram
    parts, turn = problem.splits.parts, by_threshold.sides.negative_first
    weights = histogram.sums[0].sum(axis=0)[turn]
    sizes, effective = (
        weights.sum(axis=0),
        problem.totals.sizes(parts).sum() / problem.totals.squares.sum() / design_effect,
    )
    sizes_in_file = problem.totals.sizes(parts)[turn]
    own = sizes_in_file[1] / sizes_in_file.sum()
    believed = own if problem.scored_at is None else float(problem.scored_at)
    scores = (histogram.lows + histogram.highs) / 2
    chances = corrected(scores, own / (1 - own) * (1 - believed) / believed)
    for window in _windows(scores, weights, cuts):
        cases, expected, seen = (float(values[window].sum()) for values in (sizes, sizes * chances, weights[1]))
        variance = float((sizes * chances * (1 - chances))[window].sum()) / effective
        gap = abs(seen - expected)
        if gap > 3 * np.sqrt(variance) + 1 / effective and gap > 0.15 * min(expected, cases - expected):
            return Reliability(cases, expected / cases, seen / cases)
    return None


def _windows(scores: Array, weights: Array, cuts: Sequence[float]) -> list[slice]:
    """On each side of a cut: the scores within twice its odds, and at least a twentieth of the cases."""
    if not cuts:
        edges = thinned(weights, 6).tolist()
        return [slice(start, stop) for start, stop in pairwise(edges)]
    before = np.concatenate([[0], np.cumsum(weights.sum(axis=0))])
    windows = []
    for cut in cuts:
        low, middle, high = np.searchsorted(scores, [corrected(np.array(cut), odds) for odds in (0.5, 1, 2)])
        first, last = np.searchsorted(before, before[middle] + np.array([-1, 1]) * before[-1] / 20)
        start, stop = min(low, first), max(high, last)
        windows += [slice(start, middle), slice(middle, stop), slice(start, stop)]
    return windows
