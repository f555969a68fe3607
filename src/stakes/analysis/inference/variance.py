"""V, K and s of each cost and each difference. The letters are those of docs/uncertainty.md."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from itertools import product
from statistics import NormalDist

import numpy as np

from stakes.analysis.costing.moments import Moments, summed
from stakes.analysis.inference.clusters import cluster_totals
from stakes.analysis.inference.powers import cube
from stakes.analysis.inference.unseen import typical_weights, unseen_steps
from stakes.backends.table import Array
from stakes.core.intervals import Spread

# Folds share their tuning rows, which adds to V as far as their rules differ. The coverage simulation sets both:
# how many times the variance of that difference is added, and the most that V grows by.
_PER_DISAGREEMENT, _MOST_FOR_FOLDS = 4.0, 0.5


class Uncertainty:
    """`refitted` has the policies that differ from fold to fold, each with its final rule if `moments` holds that.

    A policy's last places are valued by its own expected gains or, if it is in `valued_by`, by that other policy's.
    """

    def __init__(self, moments: Moments, refitted: Mapping[int, int | None], valued_by: Mapping[int, int]) -> None:
        assert moments.for_intervals
        moments = moments.across_segments()
        self.moments, self._refitted = moments, refitted
        self._spreads: dict[tuple[int, int | None], Spread] = {}
        # Under a stated prevalence the outcomes' shares are not a matter of chance, so each is a stratum.
        strata = moments.outcomes if moments.problem.shares else np.zeros(len(moments.outcomes), np.intp)
        stratum_weights = np.bincount(strata, moments.weights)
        self._mean_costs: list[Array] = []  # by policy, (strata,)
        self._deviations: list[Array] = []  # by policy, (cells, terms): d, as coefficients on the cost terms
        for policy in range(len(moments.decisions)):
            costs = moments.own_prices(policy)
            limit_uses = moments.decisions[valued_by.get(policy, policy)].allocation.limit_uses
            costs[:, 0] += moments.marginal_overtime(policy)
            costs[:, 0] += moments.displacement(policy, {use.limit: use.slot_values for use in limit_uses})
            stratum_costs = np.bincount(strata, (costs * moments.first).sum(axis=1))
            mean_costs = stratum_costs / np.where(stratum_weights > 0, stratum_weights, 1)
            costs[:, 0] -= mean_costs[strata]
            self._mean_costs.append(mean_costs)
            self._deviations.append(costs)

    def spread(self, policy: int, other: int | None = None) -> Spread:
        """Of the policy's cost or, with `other`, of the other's cost minus the policy's."""
        if (policy, other) not in self._spreads:
            spread = self._spread(policy, other)
            if spread.variance:
                disagreement = sum(self._disagreement(each) for each in self._refitted if each in (policy, other))
                allowance = 1 + min(_MOST_FOR_FOLDS, _PER_DISAGREEMENT * disagreement / spread.variance)
                spread = replace(spread, variance=spread.variance * allowance, third=spread.third * allowance)
            self._spreads[policy, other] = spread
        return self._spreads[policy, other]

    def _disagreement(self, policy: int) -> float:
        """D: the V of the difference between the folds' rules and the final rule."""
        if (final := self._refitted[policy]) is None:
            return math.inf
        covariance = self.covariance
        return max(0.0, float(covariance[policy, policy] + covariance[final, final] - 2 * covariance[policy, final]))

    def _spread(self, policy: int, other: int | None) -> Spread:
        moments = self.moments
        cells, kinds = moments.kinds([policy] if other is None else [policy, other])
        cases, second, third = (summed(each, kinds) for each in (moments.cases, moments.second, moments.third))
        deviations = self._deviations[policy][cells]  # (kinds, terms)
        prices = self._prices(policy, cells)  # (kinds, outcomes, terms)
        if other is None:
            # One mean for all outcomes or, under a prevalence, one for each.
            prices[:, :, 0] -= np.resize(self._mean_costs[policy], prices.shape[1])
        else:
            deviations = self._deviations[other][cells] - deviations
            prices = self._prices(other, cells) - prices

        variance = max(0.0, float(np.einsum("cj,cjk,ck->", deviations, second, deviations)))  # V = sum (w d)^2
        most_skew = variance**1.5
        cumulant = float(np.clip(cube(deviations, third).sum(), -most_skew, most_skew))  # K = sum (w d)^3
        if other is not None and not prices.any():
            # Rules that agreed on every case may still differ on one that was not seen.
            alone = self.spread(policy)
            step = max(alone.unseen_down, alone.unseen_up)
            return Spread(variance, cumulant, step, step)

        spread = Spread(variance, cumulant, *unseen_steps(prices, cases, third, self._typical_weights))
        if (totals := self._cluster_totals) is not None:
            spread = self._clustered(spread, totals[policy] if other is None else totals[other] - totals[policy])
        return spread

    def _prices(self, policy: int, cells: Array) -> Array:
        """What one of each cell's cases would cost if it had each outcome."""
        decisions = self.moments.decisions[policy]
        return np.asarray(decisions.prices[decisions.patterns[cells]])

    def _clustered(self, independent: Spread, totals: Array) -> Spread:
        """From the totals t of m clusters: V = m / (m - 1) sum t^2, and K = sum t^3."""
        variance = float(totals @ totals) * len(totals) / max(len(totals) - 1, 1)
        # An unseen event may come as a cluster of them.
        mean_size = float(self.moments.cases.sum()) / len(totals)
        effect = max(1.0, variance / independent.variance) if independent.variance > 0 else mean_size
        down, up = independent.unseen_down * effect, independent.unseen_up * effect
        return Spread(variance, float((totals**3).sum()), down, up)

    @cached_property
    def _typical_weights(self) -> Array:
        return typical_weights(self.moments)

    @cached_property
    def _cluster_totals(self) -> Array | None:
        has_clusters = "cluster" in self.moments.problem.cases.labels
        return cluster_totals(self.moments, self._deviations) if has_clusters else None

    @property
    def clusters(self) -> int | None:
        return None if self._cluster_totals is None else self._cluster_totals.shape[1]

    @cached_property
    def _covariance_of_cases(self) -> Array:
        """Shape (policies, policies): the sum over cases of w^2 d d', as if there were no clusters."""
        by_term = np.stack([each.T for each in self._deviations], axis=1)  # (terms, policies, cells)
        pairs = product(range(len(by_term)), repeat=2)
        return np.asarray(sum((by_term[j] * self.moments.second[:, j, k]) @ by_term[k].T for j, k in pairs))

    @cached_property
    def covariance(self) -> Array:
        """Of the policies' total costs."""
        if (totals := self._cluster_totals) is None:
            return self._covariance_of_cases
        return np.asarray(totals @ totals.T * totals.shape[1] / max(totals.shape[1] - 1, 1))

    def design_effect(self, policy: int) -> float:
        """How many times clustering multiplies the variance of the policy's cost."""
        independent = self._covariance_of_cases[policy, policy]
        return max(1.0, self.covariance[policy, policy] / independent) if independent > 0 else 1.0

    def widened(self, z: float) -> float:
        """Student's t in place of the normal, where the variance rests on a count of clusters."""
        if self.clusters is None:
            return z
        from scipy.special import stdtrit

        return float(stdtrit(max(self.clusters - 1, 1), NormalDist().cdf(z)))

    def same_decisions(self, policy: int, other: int) -> bool:
        return self.moments.are_alike(policy, other)

    def largest_case(self, policy: int, other: int) -> float:
        """About the most that one case adds to or takes from the difference."""
        difference = self.moments.own_prices(other) - self.moments.own_prices(policy)
        return float(np.abs(difference * self.moments.largest).max())
