"""This module adds up the judged rows in one pass, by outcome and by what every policy did.

All reported costs come from these sums.

A *cell* is the cases that agree in outcome, capacity group, segment and every policy's decision. For one case, w is
its weight in the population's mix, and b its cost terms, of which the first is 1. Its cost under any policy is then
a dot product with b, so sums of powers of w and b give the total and its variance.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from stakes.analysis.capacity.places import Allocation, LimitUse
from stakes.analysis.costing.pricing import Sums
from stakes.analysis.problem.case_terms import as_terms
from stakes.analysis.problem.problem import Problem
from stakes.analysis.problem.splits import Parts
from stakes.analysis.tallies.binning import distinct_keys
from stakes.backends.table import Array, Key, Query
from stakes.core import terms, tolerances
from stakes.core.constraints import Limit, Usage
from stakes.core.costs import CostTable
from stakes.core.errors import StakesError
from stakes.core.expression import Expression
from stakes.core.numbers import denoised
from stakes.core.results.policies import Charge
from stakes.core.terms import Term
from stakes.io.cases.layout import GROUP, SEGMENT


@dataclass(frozen=True)
class Decisions:
    """This records what one policy did in each cell of the `Moments`.

    A *pattern* is one way to treat a case: an action, or a share of a last place, with the scores that were bought.
    """

    allocation: Allocation
    patterns: Array  # (cells,): the pattern that each cell follows
    key: Key  # each case's code, which tells its pattern within its group
    codes: Array  # (patterns,): its code in `key`
    bought: Array  # (patterns, priced scores): 1 if its cases got that score, and otherwise 0
    shares: Array  # (patterns, actions): the share of its cases that get each action
    prices: Array  # (patterns, outcomes, terms): the cost of one of its cases, as coefficients on b

    def share_given(self, action: int) -> Array:
        """Return the share of each cell's cases that get this action, which is 0 or 1 unless they tie at a capacity.

        A cell is the cases that agree in outcome, batch, segment and every policy's decision.
        """
        return np.asarray(self.shares[self.patterns, action])


class _Overtime(NamedTuple):
    """This is one policy's use of a limit that can be passed at a price."""

    price: float
    taken: Array  # (cells,): the places that each cell takes
    workload: Array  # (groups,): the places that each group takes
    use: LimitUse


@dataclass(frozen=True)
class Moments:
    """This holds the sums from which every policy's cost and its variance follow.

    A cell is the cases that agree in outcome, capacity group, segment and every policy's decision. w is a case's
    weight, and b its cost terms. A policy is named by its position in `decisions`.
    """

    problem: Problem
    parts: Parts
    keys: Sequence[Key]
    decisions: Sequence[Decisions]  # by policy
    outcomes: Array  # (cells,)
    groups: Array  # (cells,)
    segments: Array  # (cells,)
    cases: Array  # (cells,): their number
    first: Array  # (cells, terms): the sum of w b_j
    second: Array  # (cells, terms, terms): the sum of w^2 b_j b_k
    third: Array  # (cells, terms, 4): the sum of w^3 b_j^p, for p from 0 to 3
    largest: Array  # (cells, terms): the greatest |w b_j| of one case
    amounts: Array  # (cells, amounts): the sum of w times each amount that the constraints count
    for_intervals: bool  # If not, `second`, `third` and `largest` were not tallied.

    @property
    def weights(self) -> Array:
        """The weight of each cell: the cases that agree in outcome, batch, segment and every policy's decision."""
        return self.first[:, 0]

    @cached_property
    def weight(self) -> float:
        """The total weight of all the cases."""
        return float(self.weights.sum())

    def own_prices(self, policy: int) -> Array:
        """Return what one case of each cell (set of like cases) costs under the policy, given its real outcome.

        The shape is (cells, terms): coefficients on the cost terms, such as 1 and `amount`.
        """
        decisions = self.decisions[policy]
        by_pair = decisions.prices.reshape(-1, decisions.prices.shape[-1])
        return np.asarray(by_pair.T.take(decisions.patterns * decisions.prices.shape[1] + self.outcomes, axis=1).T)

    def sums(self, policy: int, first: Array | None = None, cells: Array | slice = slice(None)) -> Array:
        """Return the weighted sum of each cost term by the policy's action and by outcome: (actions, outcomes, terms).

        The sums are stored by cell, a set of cases with one outcome and decision. `first` has other sums by cell to add
        up instead, and `cells` picks just some cells.
        """
        first, decisions = (self.first if first is None else first)[cells], self.decisions[policy]
        patterns, outcomes = len(decisions.shares), len(self.problem.costs.outcomes)
        slots = decisions.patterns[cells] * outcomes + self.outcomes[cells]
        by_pattern = np.array([np.bincount(slots, of_term, patterns * outcomes) for of_term in first.T])
        return np.asarray(np.einsum("pa,jpy->ayj", decisions.shares, by_pattern.reshape(-1, patterns, outcomes)))

    def of_policy(self, policy: int, cells: Array, problem: Problem) -> "Moments":
        """Return a copy with just one policy and some `cells`, which are sets of like cases, such as one segment's.

        Those cells must hold exactly the rows of `problem`.
        """
        decisions = replace(self.decisions[policy], patterns=self.decisions[policy].patterns[cells])
        by_cell: dict[str, Any] = {name: x[cells] for name, x in vars(self).items() if isinstance(x, np.ndarray)}
        return replace(self, problem=problem, decisions=[decisions], **by_cell)

    def across_segments(self) -> "Moments":
        """Return the same moments with the segments merged, by adding up the cases that differ only in segment.

        The result cannot `retally`.
        """
        if not self.segments.any():
            return self
        kinds = self.groups * len(self.problem.costs.outcomes) + self.outcomes
        for decisions in self.decisions:
            _, kinds = distinct_keys(kinds * (decisions.key.size or 1) + decisions.codes[decisions.patterns])
        cells = _one_of_each(kinds)
        largest = np.zeros((len(cells), self.largest.shape[1]))
        np.maximum.at(largest, kinds, self.largest)
        sums: dict[str, Any] = {
            x: summed_by_kind(getattr(self, x), kinds) for x in ("cases", "first", "second", "third", "amounts")
        }
        return replace(
            self,
            decisions=[replace(each, patterns=each.patterns[cells]) for each in self.decisions],
            outcomes=self.outcomes[cells],
            groups=self.groups[cells],
            segments=np.zeros(len(cells), np.intp),
            largest=largest,
            **sums,
        )

    def retally(self, costs: CostTable) -> list[Array]:
        """Add up the cases again for other costs, which read other products of columns. It takes a pass.

        Return each policy's sums with shape (actions, outcomes, cost terms). Raise if a cost divides by zero.
        """
        problem = self.problem
        sums = [problem.per_case.weight * term for term in as_terms(costs.cost_terms)]
        [tally] = problem.table.tally(Query(self.keys, sums, (), problem.among(self.parts)))
        if not np.isfinite(tally.sums).all():
            raise StakesError("At one end of a parameter's range, a cost divides by zero for some case.")
        first = (tally.sums * problem.population.factors(self.parts)[self.outcomes]).T
        return [self.sums(policy, first) for policy in range(len(self.decisions))]

    def amount_sums(self, policy: int) -> dict[Expression, Array]:
        """Return, for each amount that the constraints count, its weighted sum by the policy's action and
        by outcome.
        """
        by_amount = np.moveaxis(self.sums(policy, self.amounts), -1, 0)
        return dict(zip(self.problem.constraints.amounts, by_amount, strict=True))

    def _taken(self, policy: int, usage: Usage) -> Array:
        """Return how much of a limit each cell (set of like cases) uses where the policy gives the usage's action."""
        amounts = self.amounts[:, self.problem.constraints.amounts.index(usage.amount)]
        return np.asarray(self.decisions[policy].share_given(usage.action) * amounts)

    def workload(self, policy: int, limit: Limit) -> Array:
        """Return how much of a limit the policy uses in each batch: the served cases' weight, or what they spend."""
        groups = self.problem.per_case.label_key(GROUP).size or 1
        return np.bincount(self.groups, sum(self._taken(policy, each) for each in limit.usage), groups)

    def _with_overtime(self, policy: int) -> Iterator[_Overtime]:
        """Yield the policy's use of each limit that can be exceeded by paying for overtime.

        Each has the price, the use by cell (set of like cases), the use by batch, and the record of the limit's
        capacity.
        """
        for use in self.decisions[policy].allocation.limit_uses:
            if use.limit.price_cap:
                taken = sum(self._taken(policy, each) for each in use.limit.usage)
                yield _Overtime(float(use.limit.price_cap), np.asarray(taken), self.workload(policy, use.limit), use)

    def overtime(self, policy: int) -> Array:
        """Return the cost of work past the limits under the policy, for each cell (set of like cases).

        A batch's overtime is spread over its cases in proportion to what they use of the limit.
        """
        cost = np.zeros(len(self.cases))
        for price, taken, workload, use in self._with_overtime(policy):
            share_past = np.maximum(workload - use.slots, 0) / np.where(workload > 0, workload, 1)
            cost += price * share_past[self.groups] * taken
        return cost

    def _prices_paid(self, policy: int) -> Array:
        """Return what the scores that are bought for one case of each cell cost under the policy."""
        costs, decisions = self.problem.costs, self.decisions[policy]
        return np.asarray(decisions.bought @ [float(costs.price_of(x)) for x in costs.prices])[decisions.patterns]

    def charged(self, policy: int) -> Array:
        """Return what each cell is charged under the policy beyond the table of costs: overtime and prices."""
        return np.asarray(self.overtime(policy) + self._prices_paid(policy) * self.weights)

    def charges(self, policy: int, cells: Array | slice = slice(None)) -> list[Charge]:
        """Return the policy's overtime, and its purchases of each priced score, on these cells."""
        costs, decisions = self.problem.costs, self.decisions[policy]
        charges = [Charge("overtime", denoised(float(self.overtime(policy)[cells].sum())))]
        for column, bought in zip(costs.prices, decisions.bought.T, strict=True):
            weights = bought[decisions.patterns[cells]] * self.weights[cells]
            sizes = tuple(map(denoised, np.bincount(self.outcomes[cells], weights, len(costs.outcomes)).tolist()))
            charges.append(Charge("price", costs.price_of(column) * sum(sizes), column, sum(sizes), sizes))
        return charges

    def marginal_charges(self, policy: int) -> Array:
        """Return what one more case of each cell would be charged under the policy.

        That is the price of its scores, and overtime if its batch is already past a limit that has any.
        """
        cost = self._prices_paid(policy)
        for price, taken, workload, use in self._with_overtime(policy):
            is_over = use.is_exceeded_by(workload)
            cost += price * is_over[self.groups] * taken / np.maximum(self.weights, tolerances.TINY)
        return cost

    def displacement(self, policy: int, place_values: Mapping[Limit, Array | None]) -> Array:
        """Return what one more case of each cell (set of like cases) would cost by displacing another at a full limit.

        `place_values` has, for each limit, the gain of the last case served in each batch. The batch's mean use per
        case is taken off, so the costs add up to zero.
        """
        cost = np.zeros(len(self.cases))
        for use in self.decisions[policy].allocation.limit_uses:
            if (values := place_values.get(use.limit)) is not None and use.turns_away is not None:
                workload = self.workload(policy, use.limit)
                # Past the limit, one more case pays overtime and displaces nobody.
                is_full = use.turns_away & ~use.is_exceeded_by(workload)
                share = workload / np.maximum(np.bincount(self.groups, self.weights, len(workload)), tolerances.TINY)
                _, kinds = self.kinds([policy])
                taken = np.asarray(sum(self._taken(policy, each) for each in use.limit.usage))
                each_case = summed_by_kind(taken, kinds) / np.maximum(
                    summed_by_kind(self.weights, kinds), tolerances.TINY
                )
                cost += (values * is_full)[self.groups] * (each_case[kinds] - share[self.groups])
        return cost

    def are_alike(self, policy: int, other: int) -> bool:
        """Return whether two policies decide every case in the same way, and buy the same scores for it."""
        (cells, _), mine, theirs = self.kinds([policy, other]), self.decisions[policy], self.decisions[other]
        gaps = mine.shares[mine.patterns[cells]] - theirs.shares[theirs.patterns[cells]]
        buy_alike = (mine.bought[mine.patterns[cells]] == theirs.bought[theirs.patterns[cells]]).all()
        return bool(buy_alike and (np.abs(gaps) <= tolerances.RATES).all())

    def kinds(self, policies: Sequence[int]) -> tuple[Array, Array]:
        """Merge the cells (sets of like cases) into kinds, which agree in outcome and in what these policies did.

        Return the position of one cell of each kind, and the number of each cell's kind.
        """
        keys = self.outcomes
        for policy in policies:
            keys = keys * len(self.decisions[policy].shares) + self.decisions[policy].patterns
        _, kinds = distinct_keys(keys)
        return _one_of_each(kinds), kinds


def _one_of_each(kinds: Array) -> Array:
    """Return the position of one entry with each value in `kinds`, from 0 upwards: [1, 0, 1] gives [1, 2]."""
    cell_of_kind = np.empty(kinds.max() + 1, np.intp)
    cell_of_kind[kinds] = np.arange(len(kinds))
    return cell_of_kind


def tally_moments(
    problem: Problem,
    parts: Parts,
    allocations: Sequence[Allocation],
    segment: Term | Key | None = SEGMENT,
    *,
    for_intervals: bool = True,
) -> Moments:
    """Add up these rows in one pass, into the sums from which each policy's cost and its variance follow.

    They are by outcome, batch, segment and each allocation's decision. `segment` is the code of a column of segments,
    or any other key, or None for no segments. Unless `for_intervals`, the higher moments are left out.
    """
    per_case, size = problem.per_case, len(problem.per_case.cost_terms)
    product, nothing = _Products(problem), terms.number(0)
    first = [product(1, j) for j in range(size)]
    second = [product(2, j, k) if for_intervals else nothing for j in range(size) for k in range(size)]
    third = [product(3, *[j] * power) if for_intervals else nothing for j in range(size) for power in range(4)]
    amounts = [first[0] * terms.from_expression(amount) for amount in problem.constraints.amounts]
    distinct = list(dict.fromkeys([product(0), *first, *second, *third, *amounts]))

    # Without sampling weights, w b_0 is 1 for every case, and needs no search for its greatest value.
    weight = terms.number(1.0) if problem.sampling_weight is None else problem.sampling_weight
    extremes = [
        weight * term for term in per_case.cost_terms[1 if problem.sampling_weight is None else 0 :] if for_intervals
    ]
    purchases = [[each.uses(column) for column in problem.costs.prices] for each in allocations]
    own_keys = list(map(_key_with_purchases, allocations, purchases))
    decision_keys = {key.term: key for key in own_keys if key.term.constant is None}
    segment_key = per_case.label_key(segment) if isinstance(segment, Term) else segment or Key(nothing, 1)
    keys = [per_case.outcome_key, per_case.label_key(GROUP), segment_key, *decision_keys.values()]
    [tally] = problem.table.tally(Query(keys, distinct, extremes, problem.among(parts)))

    outcomes, groups, segments, *decision_codes = tally.keys
    codes_of = dict(zip(decision_keys, decision_codes, strict=True))
    sum_of = dict(zip(distinct, tally.sums, strict=True))
    to_population = problem.population.factors(parts)[outcomes]  # (cells,)

    def by_cell(products: Sequence[Term], weight_power: int, *shape: int) -> Array:
        """Return the tallied sums of these products, reweighted to the population's mix, with shape (cells, *shape).

        A cell is a row of the tally. `weight_power` is the power of the weight in the products.
        """
        sums: Array = np.array([sum_of[each] for each in products]) * to_population**weight_power
        return np.moveaxis(sums.reshape(*shape, -1), -1, 0)  # Each sum stays in one piece, which is quicker to add up.

    largest = np.vstack([np.ones((size - len(extremes), len(outcomes))), np.maximum(tally.highs, -tally.lows)])
    return Moments(
        problem,
        parts,
        keys,
        [
            _decisions(problem, each, bought, key, codes_of.get(key.term), groups)
            for each, bought, key in zip(allocations, purchases, own_keys, strict=True)
        ],
        outcomes,
        groups,
        segments,
        cases=sum_of[product(0)],
        first=by_cell(first, 1, size),
        second=by_cell(second, 2, size, size),
        third=by_cell(third, 3, size, 4),
        largest=(largest * to_population).T,
        amounts=by_cell(amounts, 1, len(amounts)),
        for_intervals=for_intervals,
    )


class _Products:
    """This makes terms for a power of the weight times some cost terms.

    Equal products are one term, so that each is summed once.
    """

    def __init__(self, problem: Problem) -> None:
        self._per_case, self._is_weighted = problem.per_case, problem.sampling_weight is not None
        self._made: dict[tuple[int, ...], Term] = {}

    def __call__(self, power: int, *cost_terms: int) -> Term:
        """Return the term for the weight to this power, times the cost terms at these positions."""
        power, factors = power if self._is_weighted else 0, sorted(j for j in cost_terms if j)
        if not factors:
            return self._per_case.powers[power]
        if (key := (power, *factors)) not in self._made:
            self._made[key] = self(power, *factors[:-1]) * self._per_case.cost_terms[factors[-1]]
        return self._made[key]


def _key_with_purchases(allocation: Allocation, purchases: Sequence[Term]) -> Key:
    """Return the allocation's key, with a binary digit added for each score that only some cases get."""
    key = allocation.key
    for bought in (each for each in purchases if each.constant is None):
        key = Key(key.term * 2 + bought, (key.size or 1) * 2)
    return key


def _decisions(
    problem: Problem, allocation: Allocation, purchases: Sequence[Term], key: Key, codes: Array | None, groups: Array
) -> Decisions:
    """Return the share of each action, and the cost of a case, under one allocation in each cell (set of like cases).

    `key` is from `_key_with_purchases`. `codes` has its value for each cell, and is None if all have the same. `groups`
    has each cell's batch.
    """
    if codes is None:
        codes = np.full(len(groups), int(key.term.constant or 0))
    # Under a capacity, the share of a last place and the worth of a place differ from group to group.
    pairs, patterns = distinct_keys(codes + (groups * (key.size or 1) if allocation.limit_uses else 0))
    pattern_groups, pattern_codes = np.divmod(pairs, key.size or 1)
    allocated, bought = pattern_codes, np.zeros((len(pairs), len(purchases)))
    for position, term in reversed(list(enumerate(purchases))):
        allocated, bought[:, position] = (
            np.divmod(allocated, 2) if term.constant is None else (allocated, term.constant)
        )
    shares = allocation.shares(allocated, pattern_groups)
    prices = np.tensordot(shares, problem.coefficients, 1)
    return Decisions(allocation, patterns, key, pattern_codes, bought, shares, prices)


def summed_by_kind(values: Array, kinds: Array) -> Array:
    """Add up the rows of `values` that have the same number in `kinds`, from shape (cells, ...) to (kinds, ...)."""
    columns = [np.bincount(kinds, column) for column in np.moveaxis(values, 0, -1).reshape(-1, len(values))]
    return np.stack(columns, axis=-1).reshape(-1, *values.shape[1:])


def exact_sums(sums: Array) -> Sums:
    """Return sums by action, outcome and term as fractions, without their last digits of floating-point noise."""
    return [[[denoised(value) for value in cell] for cell in row] for row in sums.tolist()]
