"""This module finds how each policy's total cost, and each difference in cost, varies between samples.

The letters are those of docs/how-it-works/uncertainty.md. w is a case's weight, and d its cost less the mean. V is a
total's variance, K its third cumulant, and s how far one more case, of a kind that the sample may lack, would move it.

A case's cost is c = c_0 + sum over j of c_j b_j, where the b_j are its cost terms. Its powers are found from those of
each term alone, without products of two different terms. With at most one term that varies by case there are none, and
the results are exact.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product
from statistics import NormalDist

import numpy as np

from stakes.analysis.costing.moments import Moments, summed_by_kind
from stakes.backends.table import Array, Query
from stakes.core import terms, tolerances
from stakes.core.intervals import Spread
from stakes.core.terms import Term
from stakes.io.cases.layout import CLUSTER

# Folds share their tuning rows, which adds to V as far as their rules differ. The coverage simulation sets both:
# how many times the variance of that difference is added, and the most that V grows by.
_PER_DISAGREEMENT, _MOST_FOR_FOLDS = 4.0, 0.5


class Uncertainty:
    """This gives the sampling error of the policies' costs and of their differences. Policies are named by position.

    `refitted` has the policies that differ from fold to fold, each with its final rule if `moments` holds that. A
    policy's last places are valued by its own expected gains or, if it is in `valued_by`, by that other policy's.
    """

    def __init__(self, moments: Moments, refitted: Mapping[int, int | None], valued_by: Mapping[int, int]) -> None:
        """Work out how far each case's cost lies from the mean under each policy, with charges and displaced cases.

        `refitted` maps each policy whose rule differs by fold to its final rule, or to None. `valued_by` maps a policy
        to the one whose expected gains value the cases that it displaces. Raise if `moments` lacks the higher moments.
        """
        if not moments.for_intervals:
            raise RuntimeError("An interval needs the higher moments, which were not tallied.")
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
            costs[:, 0] += moments.marginal_charges(policy)
            costs[:, 0] += moments.displacement(policy, {use.limit: use.slot_values for use in limit_uses})
            stratum_costs = np.bincount(strata, (costs * moments.first).sum(axis=1))
            mean_costs = stratum_costs / np.where(stratum_weights > 0, stratum_weights, 1)
            costs[:, 0] -= mean_costs[strata]
            self._mean_costs.append(mean_costs)
            self._deviations.append(costs)

    def spread(self, policy: int, other: int | None = None) -> Spread:
        """Return the sampling variance and skew of the policy's total cost, or of its saving over `other` if given.

        They come as a `Spread`, from which an interval is made. It is widened where the folds' rules differ from the
        final one.
        """
        if (policy, other) not in self._spreads:
            spread = self._spread(policy, other)
            if spread.variance:
                disagreement = sum(self._disagreement(each) for each in self._refitted if each in (policy, other))
                allowance = 1 + min(_MOST_FOR_FOLDS, _PER_DISAGREEMENT * disagreement / spread.variance)
                allowance *= self.moments.problem.cases.rounding_effect
                spread = replace(spread, variance=spread.variance * allowance, third=spread.third * allowance)
            self._spreads[policy, other] = spread
        return self._spreads[policy, other]

    def _disagreement(self, policy: int) -> float:
        """Return the variance of the difference in cost between a policy's fold rules and its final rule.

        This is D in the docs. It is infinite if the final rule was not judged.
        """
        if (final := self._refitted[policy]) is None:
            return math.inf
        covariance = self.covariance
        return max(0.0, float(covariance[policy, policy] + covariance[final, final] - 2 * covariance[policy, final]))

    def _spread(self, policy: int, other: int | None) -> Spread:
        """Return the sampling variance and skew of the policy's total cost, or of its saving over `other`.

        It allows for clusters and for cases that the sample may lack, but not yet for rules that differ by fold.
        """
        moments = self.moments
        cells, kinds = moments.kinds([policy] if other is None else [policy, other])
        cases, second, third = (summed_by_kind(each, kinds) for each in (moments.cases, moments.second, moments.third))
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
        """Return what one case of each of these cells (sets of like cases) would cost under the policy, by outcome.

        The shape is (cells, outcomes, terms): coefficients on the cost terms, such as 1 and `amount`.
        """
        decisions = self.moments.decisions[policy]
        return np.asarray(decisions.prices[decisions.patterns[cells]])

    def _clustered(self, independent: Spread, totals: Array) -> Spread:
        """Return the cluster-robust version of a total's `independent` spread, which took the cases as independent.

        `totals` has t, the summed deviation from the mean cost, for each of the m clusters. From those, the variance is
        m / (m - 1) sum t^2, and the third cumulant is sum t^3. The allowances for a case that the sample may lack are
        multiplied by the design effect, or by the mean cluster size if the cases had no variance.
        """
        variance = float(totals @ totals) * len(totals) / max(len(totals) - 1, 1)
        # An unseen event may come as a cluster of them.
        mean_size = float(self.moments.cases.sum()) / len(totals)
        effect = max(1.0, variance / independent.variance) if independent.variance > 0 else mean_size
        down, up = independent.unseen_down * effect, independent.unseen_up * effect
        return Spread(variance, float((totals**3).sum()), down, up)

    @cached_property
    def _typical_weights(self) -> Array:
        """The typical weight of a case of each outcome: sum(w^2) / sum(w)."""
        return typical_weights(self.moments)

    @cached_property
    def _cluster_totals(self) -> Array | None:
        """Each cluster's summed deviation from each policy's mean cost, with shape (policies, clusters).

        It is None if the cases have no clusters.
        """
        has_clusters = "cluster" in self.moments.problem.cases.labels
        return cluster_totals(self.moments, self._deviations) if has_clusters else None

    @property
    def clusters(self) -> int | None:
        """The number of clusters among the judged rows, or None if the cases are independent."""
        return None if self._cluster_totals is None else self._cluster_totals.shape[1]

    @cached_property
    def _covariance_of_cases(self) -> Array:
        """The covariance matrix of the policies' total costs, as if there were no clusters.

        It is the sum of w^2 d d', where w is a case's weight and d its cost less the mean under each policy.
        """
        by_term = np.stack([each.T for each in self._deviations], axis=1)  # (terms, policies, cells)
        pairs = product(range(len(by_term)), repeat=2)
        return np.asarray(sum((by_term[j] * self.moments.second[:, j, k]) @ by_term[k].T for j, k in pairs))

    @cached_property
    def covariance(self) -> Array:
        """The covariance matrix of the policies' total costs, allowing for any clusters."""
        if (totals := self._cluster_totals) is None:
            return self._covariance_of_cases
        return np.asarray(totals @ totals.T * totals.shape[1] / max(totals.shape[1] - 1, 1))

    def design_effect(self, policy: int) -> float:
        """Return how many times clustering multiplies the variance of the policy's cost. It is at least 1."""
        independent = self._covariance_of_cases[policy, policy]
        return max(1.0, self.covariance[policy, policy] / independent) if independent > 0 else 1.0

    def widened(self, z: float) -> float:
        """Return Student's t in place of the normal quantile `z` if the variance rests on clusters, and
        otherwise `z`.
        """
        if self.clusters is None:
            return z
        from scipy.special import stdtrit

        return float(stdtrit(max(self.clusters - 1, 1), NormalDist().cdf(z)))

    def same_decisions(self, policy: int, other: int) -> bool:
        """Return whether two policies decide every judged case in the same way."""
        return self.moments.are_alike(policy, other)

    def largest_case(self, policy: int, other: int) -> float:
        """Return about the most that one case adds to or takes from the difference between two policies' costs."""
        difference = self.moments.own_prices(other) - self.moments.own_prices(policy)
        return float(np.abs(difference * self.moments.largest).max())


def mean_and_square(coefficients: Array, mean_powers: Array) -> tuple[Array, Array]:
    """Return the mean of a case's cost and of its square, taking the cost terms as uncorrelated.

    `coefficients` has shape (..., terms). `mean_powers` has shape (..., terms, 4): the mean of each term to the powers
    0 to 3.
    """
    constant, slopes, of_terms = coefficients[..., 0], coefficients[..., 1:], mean_powers[..., 1:, :]
    means = slopes * of_terms[..., 1]
    variances = np.maximum(slopes**2 * of_terms[..., 2] - means**2, 0)
    mean = constant + means.sum(axis=-1)
    return mean, mean**2 + variances.sum(axis=-1)


def cube(coefficients: Array, powers: Array) -> Array:
    """Return the sum or mean of the cube of a case's cost c, leaving out products of two different cost terms.

    `coefficients` has shape (..., terms). `powers` has shape (..., terms, 4): each term b_j to the powers 0 to 3,
    summed or averaged over cases. Then

        c^3 = c_0^3 + sum over j of (3 c_0^2 c_j b_j + 3 c_0 c_j^2 b_j^2 + c_j^3 b_j^3)
    """
    constant, slopes, of_terms = coefficients[..., :1], coefficients[..., 1:], powers[..., 1:, :]
    by_term = (
        3 * constant**2 * slopes * of_terms[..., 1]
        + 3 * constant * slopes**2 * of_terms[..., 2]
        + slopes**2 * slopes * of_terms[..., 3]
    )
    return np.asarray(constant[..., 0] ** 2 * constant[..., 0] * powers[..., 0, 0] + by_term.sum(axis=-1))


def cluster_totals(moments: Moments, deviations: Sequence[Array]) -> Array:
    """Return each cluster's summed deviation from each policy's mean cost, with shape (policies, clusters).

    That is the sum of weight times deviation over the cluster's cases, less the mean of those sums.
    `deviations[policy]` gives the deviation of each cell of `moments`, as coefficients on the cost terms. It takes a
    pass.
    """
    problem = moments.problem
    weight = problem.population.weight(moments.parts)
    sums = [weight * _deviation_term(moments, policy, each) for policy, each in enumerate(deviations)]
    [tally] = problem.table.tally(Query([problem.per_case.label_key(CLUSTER)], sums, (), problem.among(moments.parts)))
    return np.asarray(tally.sums - tally.sums.mean(axis=1, keepdims=True))


def _deviation_term(moments: Moments, policy: int, deviations: Array) -> Term:
    """Return the term for each case's deviation from the policy's mean cost, looked up by its decision and outcome.

    `deviations` has it for each cell of `moments`, as coefficients on the cost terms. Where it differs between batches,
    as for cases that tie at a capacity, the weighted mean is taken.
    """
    per_case, decisions = moments.problem.per_case, moments.decisions[policy]
    outcomes = len(moments.problem.costs.outcomes)
    codes, code_of_cell = np.unique(decisions.codes[decisions.patterns], return_inverse=True)
    entries = len(codes) * outcomes
    entry_of_cell = code_of_cell * outcomes + moments.outcomes
    code_of_case = terms.step(decisions.key.term, codes[1:], np.arange(len(codes)))
    entry_of_case = code_of_case * outcomes + per_case.outcome

    weights = np.maximum(np.bincount(entry_of_cell, moments.weights, entries), tolerances.TINY)
    coefficients = [np.bincount(entry_of_cell, column * moments.weights, entries) / weights for column in deviations.T]
    pairs = zip(coefficients, per_case.cost_terms, strict=True)
    return terms.fold("+", [terms.lookup(entry_of_case, table) * term for table, term in pairs])


def typical_weights(moments: Moments) -> Array:
    """Return each outcome's sum(w^2) / sum(w): the weight of the case that a random unit of weight belongs to.

    An outcome without cases takes that of all.
    """
    outcomes = len(moments.problem.costs.outcomes)
    squares = np.bincount(moments.outcomes, moments.second[:, 0, 0], outcomes)
    sizes = np.bincount(moments.outcomes, moments.weights, outcomes)
    return np.where(sizes > 0, squares, squares.sum()) / np.where(sizes > 0, sizes, sizes.sum())


def unseen_steps(prices: Array, cases: Array, third: Array, weights: Array) -> tuple[float, float]:
    """Return how far down and how far up one more case, of a kind that the sample may lack, would move a total.

    With c what a judged case would add had it a given outcome, such a step is s = sum c^2 / sum |c|.

    The sums run over the kinds of case whose mean c points that way, and the outcome with the largest s counts.

    Args:
        prices: (kinds, outcomes, terms): c, as coefficients on the cost terms.
        cases: (kinds,): their number.
        third: (kinds, terms, 4): as in `Moments`.
        weights: (outcomes,): from `typical_weights`.
    """
    mean_powers = (third / np.maximum(third[:, :1, :1], tolerances.TINY))[:, None]  # (kinds, 1, terms, 4)
    mean, mean_square = mean_and_square(prices, mean_powers)  # (kinds, outcomes)
    # The mean of |c|^3 is at least mean(c^2)^1.5, which matters where c changes sign. And among n cases none can
    # exceed sqrt(n mean(c^2)), which matters where products of terms are left out.
    largest = np.sqrt(mean_square * cases[:, None])
    mean_cube = np.minimum(np.maximum(np.abs(cube(prices, mean_powers)), mean_square**1.5), mean_square * largest)

    def step(points_this_way: Array) -> float:
        """Return how far one more case could move the total in one direction, taking the worst of the outcomes.

        That is the size-weighted mean of a case's cost c, sum c^2 / sum |c|, times the outcome's typical weight.
        `points_this_way` marks the kinds of case, by outcome, whose cost has that sign.
        """
        cubes = cases @ (mean_cube * points_this_way)  # (outcomes,)
        squares = cases @ (mean_square * points_this_way)
        sizes = cases @ (np.abs(mean) * points_this_way)
        # Where c changes sign within a kind, |mean| understates the size, and the ratio of higher powers is the less.
        steps = np.minimum(squares / np.where(sizes > 0, sizes, np.inf), cubes / np.where(squares > 0, squares, np.inf))
        return float((steps * weights).max())

    return step(mean < 0), step(mean > 0)
