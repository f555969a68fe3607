"""How much each cost and each difference could be owed to the sample. The manual derives the method."""

import math
from collections.abc import Sequence
from functools import cached_property
from statistics import NormalDist

import numpy as np

from stakes.analysis.costing.moments import Moments, summed
from stakes.backends.table import Array, Query
from stakes.core import terms, tolerances
from stakes.core.intervals import CONFIDENCE, NORMAL_QUANTILE, Spread
from stakes.core.terms import Term
from stakes.io.cases import CLUSTER

# Folds share their tuning rows, and the final rule is not any fold's. The coverage simulation sets this allowance.
CROSS_VALIDATION_ALLOWANCE = 1.5
_DRAWS = 10_000
_MOST_SIMULATED = 30


class Uncertainty:
    """`rivals` are the policies that could be picked as best. `refitted` says which differ from fold to fold."""

    def __init__(self, moments: Moments, rivals: Sequence[int], refitted: Sequence[bool]) -> None:
        self.moments, self.rivals, self.refitted, self.problem = moments, rivals, refitted, moments.problem
        # Under a stated prevalence the outcomes' shares are not a matter of chance.
        self.strata = moments.outcomes if self.problem.shares else np.zeros(len(moments.outcomes), np.intp)
        self.values, self.means = [], []
        for policy, decisions in enumerate(moments.decisions):
            values = decisions.prices[decisions.patterns, moments.outcomes]
            values[:, 0] += moments.marginal_overtime(policy)
            totals, weights = (
                np.bincount(self.strata, x) for x in ((values * moments.first).sum(axis=1), moments.first[:, 0])
            )
            self.means.append(totals / np.where(weights > 0, weights, 1))
            values[:, 0] -= self.means[-1][self.strata]
            self.values.append(values)

    @cached_property
    def _independent(self) -> Array:
        values = np.array(self.values)
        weighted = np.einsum("pcj,cjk->pck", values, self.moments.second)
        return np.asarray(weighted.reshape(len(values), -1) @ values.reshape(len(values), -1).T)

    @cached_property
    def _clusters(self) -> Array | None:
        """Each cluster's total for each policy, less what its size alone explains."""
        if self.problem.cases.labels.get("cluster") is None:
            return None
        problem, moments = self.problem, self.moments
        weight = problem.population.weight(moments.parts)
        sums = [weight * self._centred_cost(policy) for policy in range(len(self.values))]
        [tally] = problem.table.tally(
            Query([problem.per_case.label_key(CLUSTER)], sums, (), problem.among(moments.parts))
        )
        return np.asarray(tally.sums - tally.sums.mean(axis=1, keepdims=True))

    def _centred_cost(self, policy: int) -> Term:
        """By case. Shared places count at their average over the groups."""
        moments, problem, decisions = self.moments, self.problem, self.moments.decisions[policy]
        codes, code_of = np.unique(decisions.codes[decisions.patterns], return_inverse=True)
        places = code_of * len(problem.costs.outcomes) + moments.outcomes
        size = len(codes) * len(problem.costs.outcomes)
        weights = np.maximum(np.bincount(places, moments.first[:, 0], size), tolerances.TINY)
        position = terms.step(decisions.allocation.key.term, codes[1:], np.arange(len(codes)))
        place = position * len(problem.costs.outcomes) + problem.per_case.outcome
        tables = [np.bincount(places, row * moments.first[:, 0], size) / weights for row in self.values[policy].T]
        return terms.fold(
            "+",
            [
                terms.lookup(place, table) * term
                for table, term in zip(tables, problem.per_case.cost_terms, strict=True)
            ],
        )

    @property
    def clusters(self) -> int | None:
        return None if self._clusters is None else self._clusters.shape[1]

    @cached_property
    def covariance(self) -> Array:
        if self._clusters is None:
            return self._independent
        count = self._clusters.shape[1]
        return np.asarray(self._clusters @ self._clusters.T * count / max(count - 1, 1))

    def design_effect(self, policy: int) -> float:
        """How many times clustering multiplies the variance of the policy's cost."""
        independent = self._independent[policy, policy]
        return max(1.0, self.covariance[policy, policy] / independent) if independent > 0 else 1.0

    def spread(self, policy: int, other: int | None = None) -> Spread:
        """Of the policy's cost or, with `other`, of the other's cost minus the policy's."""
        moments = self.moments
        cells, kinds = moments.kinds([policy] if other is None else [policy, other])
        cases, second, cubes = (summed(each, kinds) for each in (moments.cases, moments.second, moments.third))
        values, prices = self.values[policy][cells], self._prices(policy, cells)
        if other is None:
            prices[:, :, 0] -= np.resize(self.means[policy], prices.shape[1])
        else:
            values, prices = self.values[other][cells] - values, self._prices(other, cells) - prices
        variance = max(0.0, float(np.einsum("cj,cjk,ck->", values, second, values)))
        third = float(np.clip(_cubes(values, cubes).sum(), -(variance**1.5), variance**1.5))
        down, up = self._unseen(prices, cases, cubes)
        if other is not None and not prices.any():
            # Rules that agreed on every case may still differ on one that was not seen.
            alone = self.spread(policy)
            return Spread(variance, third, *[max(alone.unseen_down, alone.unseen_up)] * 2)
        if self._clusters is not None:
            totals = self._clusters[policy] if other is None else self._clusters[other] - self._clusters[policy]
            clustered = float(totals @ totals) * len(totals) / max(len(totals) - 1, 1)
            # An unseen event may come as a cluster of them.
            effect = max(1.0, clustered / variance) if variance > 0 else float(moments.cases.sum()) / len(totals)
            variance, third, down, up = clustered, float((totals**3).sum()), down * effect, up * effect
        if self.refitted[policy] or (other is not None and self.refitted[other]):
            variance, third = variance * CROSS_VALIDATION_ALLOWANCE, third * CROSS_VALIDATION_ALLOWANCE
        return Spread(variance, third, down, up)

    def same_decisions(self, policy: int, other: int) -> bool:
        cells, _ = self.moments.kinds([policy, other])
        mine, theirs = self.moments.decisions[policy], self.moments.decisions[other]
        return bool(np.array_equal(mine.shares[mine.patterns[cells]], theirs.shares[theirs.patterns[cells]]))

    def _prices(self, policy: int, cells: Array) -> Array:
        """By cell, outcome and cost term: what one of the cell's cases would cost if it had that outcome."""
        decisions = self.moments.decisions[policy]
        return np.asarray(decisions.prices[decisions.patterns[cells]])

    @cached_property
    def _typical_weights(self) -> Array:
        """Of a case of each outcome, leaning to the heavy ones as a sum's variance does."""
        moments, outcomes = self.moments, len(self.problem.costs.outcomes)
        cubes, squares = (
            np.bincount(moments.outcomes, x, outcomes) for x in (moments.third[:, 0, 0], moments.second[:, 0, 0])
        )
        return np.where(squares > 0, cubes, cubes.sum()) / np.where(squares > 0, squares, squares.sum())

    def _unseen(self, prices: Array, cases: Array, cubes: Array) -> tuple[float, float]:
        """The size of step, down and up, had cases had another outcome. Their amounts are known either way."""
        term_powers = (cubes / np.maximum(cubes[:, :1, :1], tolerances.TINY))[:, None]
        mean, square = _powers(prices, term_powers)
        cube = np.minimum(np.abs(_cubes(prices, term_powers)), square * np.sqrt(square * cases[:, None]))
        steps = []
        for chosen in (mean < 0, mean > 0):
            top, bottom = cases @ (cube * chosen), cases @ (square * chosen)
            steps.append(float((top / np.where(bottom > 0, bottom, np.inf) * self._typical_weights).max()))
        return steps[0], steps[1]

    def largest_case(self, policy: int, other: int) -> float:
        """About the most that one case adds to or takes from the difference."""
        moments = self.moments
        mine, theirs = (
            each.prices[each.patterns, moments.outcomes] for each in map(moments.decisions.__getitem__, (policy, other))
        )
        return float(np.abs((theirs - mine) * moments.largest).max())

    @cached_property
    def quantiles(self) -> tuple[float, float]:
        """The multiples of a standard error that hold for all costs at once, and for all differences at once."""
        covariance = self.covariance[np.ix_(self.rivals, self.rivals)]
        count = len(covariance)
        if count > _MOST_SIMULATED:
            found = [
                NormalDist().inv_cdf(1 - (1 - CONFIDENCE) / 2 / tests) for tests in (count, count * (count - 1) / 2)
            ]
        else:
            found = _simulated_quantiles(covariance, self.problem.seed)
        costs, differences = (self.widened(max(NORMAL_QUANTILE, z)) for z in found)
        return costs, differences

    def widened(self, z: float) -> float:
        """Student's t in place of the normal, where the variance rests on a count of clusters."""
        if self.clusters is None:
            return z
        from scipy.special import stdtrit

        return float(stdtrit(max(self.clusters - 1, 1), NormalDist().cdf(z)))


def _simulated_quantiles(covariance: Array, seed: int) -> list[float]:
    sizes, axes = np.linalg.eigh(covariance)
    root = (axes * np.sqrt(np.maximum(sizes, 0))) @ axes.T
    noise = np.random.default_rng(seed).standard_normal((len(root), _DRAWS))
    first, second = np.triu_indices(len(root), 1)
    found = []
    for contrasts in (root, root[first] - root[second]):
        errors = np.linalg.norm(contrasts, axis=1)
        real = errors > 1e-6 * math.sqrt(max(sizes.max(), 0))
        extremes = np.abs(contrasts[real] / errors[real, None] @ noise).max(axis=0, initial=0)
        found.append(float(np.sort(extremes)[int(CONFIDENCE * _DRAWS)]))
    return found


def _powers(values: Array, term_powers: Array) -> tuple[Array, Array]:
    """The mean and the mean square of values[0] + sum of values[j] b[j], taking the terms as uncorrelated."""
    parts = values[..., 1:] * term_powers[..., 1:, 1]
    mean = values[..., 0] + parts.sum(axis=-1)
    return mean, mean**2 + np.maximum(values[..., 1:] ** 2 * term_powers[..., 1:, 2] - parts**2, 0).sum(axis=-1)


def _cubes(values: Array, term_powers: Array) -> Array:
    """The sum of cubes of the same, leaving out products of different per-case terms."""
    constant, slopes, each = values[..., :1], values[..., 1:], term_powers[..., 1:, :]
    mixed = (
        3 * constant**2 * slopes * each[..., 1]
        + 3 * constant * slopes**2 * each[..., 2]
        + slopes**2 * slopes * each[..., 3]
    )
    return np.asarray(values[..., 0] ** 2 * values[..., 0] * term_powers[..., 0, 0] + mixed.sum(axis=-1))
