"""This module finds how far a tuned threshold between two actions would move on other cases.

It uses the Bayesian bootstrap of Rubin (1981).

Let e be a case's weight times what it costs more if passed than if flagged. A cut costs a constant plus the sum of e
over the cases below it. A resample multiplies each e by its own exponential weight, of mean 1 and variance 1, and
finds the cheapest cut again.

The cases are not visited again. For a run of bins, the resampled sum of e is drawn as the difference of two gamma
variables, one for the cases with e > 0 and one for those with e < 0:

    scale = sum of e^2 / sum of |e|
    shape = (sum of |e| over the cases of that sign) / scale

The difference has the right mean, the sum of e, and the right variance, the sum of e^2. Its whole distribution is
right where all |e| are equal. Clusters multiply the variance by their design effect.
"""

import numpy as np

from stakes.analysis.fitting.search import CutSearch, highest_of_cheapest_by_row
from stakes.analysis.fitting.threshold_costs import ThresholdCosts
from stakes.analysis.tallies.histogram import thinned
from stakes.backends.table import Array
from stakes.core import tolerances
from stakes.core.results import Stability

_RESAMPLES = 400
_RESAMPLES_IN_EACH_TAIL = _RESAMPLES // 40  # 2.5%
_MOST_CANDIDATES = 250
# A cut that is dearer than the best by more standard errors than this is taken never to win.
_REACH_OF_CHANCE = 5
# A threshold is near the best if it costs at most this share more.
_NEAR_BEST = 0.01


def stability(by_threshold: ThresholdCosts, design_effect: float) -> Stability:
    """Return how stable the tuned threshold is: its 95% bootstrap range, and the range within 1% of the least cost.

    `design_effect` is how many times clustering multiplies the variance.
    """
    problem, parts = by_threshold.problem, by_threshold.problem.splits.tuning
    search = by_threshold.search(parts, by_threshold.tuned_constraints)
    cost_of_flagging_all = by_threshold.cost_of_last_action(parts)
    [best] = by_threshold.cuts(parts, search)
    excess = search.running(0) - search.least  # (positions,): the cost above the least
    # A bin without tuning rows makes no threshold. Flagging nobody does.
    makes_threshold = np.append(by_threshold.weights(parts).sum(axis=0) > 0, True)

    least_cost = cost_of_flagging_all + search.least
    near_best = np.flatnonzero(makes_threshold & (excess <= _NEAR_BEST * abs(least_cost) + search.tolerance))

    variances = by_threshold.squared_extras(parts) * design_effect  # (bins,)
    candidates = _candidates(excess, variances, best, search.tolerance)
    costs = _resampled_costs(search, variances, candidates, problem.seed)
    winners = np.sort(candidates[highest_of_cheapest_by_row(costs)])  # (resamples,)
    middle_ends = winners[[_RESAMPLES_IN_EACH_TAIL, -1 - _RESAMPLES_IN_EACH_TAIL]]
    with_threshold = np.flatnonzero(makes_threshold)
    lowest, highest = with_threshold[np.searchsorted(with_threshold, middle_ends)]

    resampled_low, resampled_high = _as_thresholds(by_threshold, lowest, highest)
    near_best_low, near_best_high = _as_thresholds(by_threshold, near_best[0], near_best[-1])
    return Stability(resampled_low, resampled_high, near_best_low, near_best_high)


def _candidates(excess: Array, variances: Array, best: int, tolerance: float) -> Array:
    """Return the positions of the cuts for the bootstrap to try: a spread of those that chance could make the cheapest.

    They rise, evenly spaced in cumulative variance. `excess` has each position's cost above that of the `best`, and
    `variances` the variance of each bin's cost.
    """
    variance_below = np.append(0, np.cumsum(variances))  # (positions,)
    # A cut differs from the best only by the cases between the two.
    standard_errors = np.sqrt(np.abs(variance_below - variances[:best].sum()))
    within_reach = np.flatnonzero(excess <= _REACH_OF_CHANCE * standard_errors + tolerance)
    first, last = within_reach[0], within_reach[-1]
    if first == last:
        return np.array([first])
    return np.asarray(first + thinned(variances[None, first:last], _MOST_CANDIDATES))


def _resampled_costs(search: CutSearch, variances: Array, candidates: Array, seed: int) -> Array:
    """Simulate the cost of each candidate cut in each bootstrap resample, less that of the first candidate.

    The shape is (resamples, candidates). The cost between two cuts is drawn as a difference of gamma variables, with
    the variance that `variances` gives by bin.
    """
    costs = np.zeros((_RESAMPLES, len(candidates)))
    if len(candidates) == 1:
        return costs

    def between_candidates(by_bin: Array) -> Array:
        """Add up values by bin between each candidate cut and the next."""
        return np.add.reduceat(by_bin[: candidates[-1]], candidates[:-1])

    extra, slack = search.extra.row(0), search.slack.row(0)
    dearer_if_passed = between_candidates(extra - slack)  # (runs,): the sum of |e| where e > 0
    cheaper_if_passed = between_candidates(-slack)  # (runs,): the sum of |e| where e < 0
    scale = between_candidates(variances) / np.maximum(dearer_if_passed + cheaper_if_passed, tolerances.TINY)
    random = np.random.default_rng(seed)
    for sign, total in ((1, dearer_if_passed), (-1, cheaper_if_passed)):
        shape = np.maximum(total, 0) / np.maximum(scale, tolerances.TINY)
        draws = random.gamma(shape, scale, (_RESAMPLES, len(scale)))
        costs[:, 1:] += sign * np.cumsum(draws, axis=1)
    return costs


def _as_thresholds(by_threshold: ThresholdCosts, first: int, last: int) -> tuple[float | None, float | None]:
    """Return the thresholds at two bin positions, in the order of the score's own scale. None means flagging nobody."""
    low, high = (last, first) if by_threshold.score.lower_is_positive else (first, last)
    return by_threshold.threshold(int(low)), by_threshold.threshold(int(high))
