"""This module finds how many standard errors an interval needs, given that the cheapest policy was picked.

That is z of docs/how-it-works/uncertainty.md. e is a draw of the policies' errors, se_i is the standard error of e_i,
and se_ij that of e_i - e_j.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from statistics import NormalDist

import numpy as np

from stakes.analysis.inference.variance import Uncertainty
from stakes.backends.table import Array
from stakes.core.intervals import NORMAL_QUANTILE

_DRAWS = 10_000
# With more comparisons than this, Bonferroni's bound stands in for the draws.
_MOST_SIMULATED = 500
# A standard error below this share of the largest is rounding: those policies cannot differ.
_NO_ERROR = 1e-6
# Little of the chance of a false verdict is spent on rules that could not have been recommended.
_LEAD_PERCENTILE, _PASSED_OVER_PERCENTILE = 0.97, 0.995
_COST_PERCENTILE = 0.97
# The chance of a false saving against one reference, and against any of those that are still in doubt.
_FALSE_SAVING, _ANY_FALSE_SAVING = 0.025, 0.04
_LEAST_FOR_COST = 2.1


@dataclass(frozen=True)
class CriticalValues:
    """These are the numbers of standard errors that the intervals span.

    `usual` is for every limit of an interval that picking the cheapest policy does not bias.
    """

    usual: float
    cost: float  # for the upper limit of the recommended policy's cost
    leads: Mapping[int, float]  # by rival: for the lower limit of the recommended policy's lead over it


def critical_values(
    uncertainty: Uncertainty,
    picked: int,
    leads: Mapping[int, float],
    shortlist: Sequence[int],
    references: Sequence[int],
) -> CriticalValues:
    """Return how many standard errors the intervals must span, given that `picked` won as the cheapest of `shortlist`.

    That corrects for the winner's curse, in its cost and in its lead over each rival. Policies are named by position.
    `leads` has what it saves over each rival, and `references` are those against which savings are reported.
    """
    errors = _Errors(uncertainty.covariance, uncertainty.moments.problem.seed)
    spreads = {rival: uncertainty.spread(picked, rival) for rival in leads}

    def z_for(rivals: Sequence[int], pickable: Sequence[int], percentile: float) -> float:
        """Return the critical value for the largest lead of any `pickable` policy over any of these rivals."""
        largest = errors.of_largest_difference(list(product(rivals, pickable)), percentile)
        return uncertainty.widened(max(NORMAL_QUANTILE, largest))

    standing = [picked, *leads]  # S in the docs: the policies that are not yet clearly beaten
    while True:
        could_be_picked = [policy for policy in standing if policy in shortlist]
        passed_over = [policy for policy in standing if policy not in shortlist]
        for_choices = z_for(could_be_picked, could_be_picked, _LEAD_PERCENTILE)
        for_others = z_for(passed_over, could_be_picked, _PASSED_OVER_PERCENTILE)
        for_leads = {rival: for_choices if rival in shortlist else for_others for rival in leads}
        beaten = [rival for rival in standing[1:] if leads[rival] > spreads[rival].lower_margin(for_leads[rival])]
        if not beaten:
            break
        standing = [policy for policy in standing if policy not in beaten]

    in_doubt = sum(reference in standing for reference in references)
    percentile = 1 - min(_FALSE_SAVING, _ANY_FALSE_SAVING / max(in_doubt, 1))
    for reference in references:
        for_leads[reference] = z_for([reference], could_be_picked, percentile)
    for_cost = max(_LEAST_FOR_COST, errors.of_largest(could_be_picked, _COST_PERCENTILE))
    return CriticalValues(uncertainty.widened(NORMAL_QUANTILE), uncertainty.widened(for_cost), for_leads)


class _Errors:
    """This holds seeded normal draws with the covariance of the policies' costs."""

    def __init__(self, covariance: Array, seed: int) -> None:
        """Draw seeded standard normal noise, and take the matrix square root that gives it this covariance.

        Together they simulate the sampling errors of the policies' costs.
        """
        variances, axes = np.linalg.eigh(covariance)
        self._root = (axes * np.sqrt(np.maximum(variances, 0))) @ axes.T  # (policies, policies); e = root @ noise
        self._noise = np.random.default_rng(seed).standard_normal((len(covariance), _DRAWS))
        self._least_error = _NO_ERROR * np.sqrt(max(variances.max(), 0))

    def of_largest(self, policies: Sequence[int], percentile: float) -> float:
        """Return this percentile of the largest standardised error among these policies' costs."""
        return self._percentile(self._root[list(policies)], percentile)

    def of_largest_difference(self, pairs: Sequence[tuple[int, int]], percentile: float) -> float:
        """Return this percentile of the largest standardised error in the difference of costs, over these pairs."""
        firsts, seconds = np.array(pairs, np.intp).reshape(-1, 2).T
        return self._percentile(self._root[firsts] - self._root[seconds], percentile)

    def _percentile(self, contrasts: Array, percentile: float) -> float:
        """Return this percentile of the largest z-score among these contrasts of the policies' costs, by simulation.

        With one contrast, or very many, Bonferroni's bound is used instead. `contrasts` has shape (comparisons,
        policies). The percentile is a share, such as 0.97.
        """
        errors = np.linalg.norm(contrasts, axis=1)
        varies = errors > self._least_error
        if not (comparisons := int(varies.sum())):
            return 0.0
        if not 1 < comparisons <= _MOST_SIMULATED:  # For one comparison, the bound is exact.
            return NormalDist().inv_cdf(1 - (1 - percentile) / comparisons)
        largest = (contrasts[varies] / errors[varies, None] @ self._noise).max(axis=0)
        return float(np.sort(largest)[int(percentile * _DRAWS)])
