"""One pass over the judged rows, grouped by outcome and by what every policy did. All reported costs come from it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np

from stakes.analysis.capacity.places import Allocation
from stakes.analysis.costing.pricing import Sums
from stakes.analysis.problem.case_terms import as_terms
from stakes.analysis.problem.problem import Problem
from stakes.analysis.problem.splits import Parts
from stakes.backends.table import Array, Key, Query
from stakes.core import terms
from stakes.core.costs import CostTable
from stakes.core.errors import StakesError
from stakes.core.numbers import denoised
from stakes.core.terms import Term
from stakes.io.cases import GROUP, SEGMENT


@dataclass(frozen=True)
class Decisions:
    """One policy's. The cases of a cell follow `patterns[cell]`, which gives `shares` of them each action."""

    allocation: Allocation
    patterns: Array
    codes: Array
    shares: Array
    prices: Array  # by pattern, outcome and cost term


@dataclass(frozen=True)
class Moments:
    """By cell, with w a case's weight and b its cost terms: `first` sums w b, `second` sums w^2 b b', and `third`
    sums w^3 b^k for k from 0 to 3. `largest` bounds |w b| for a single case.
    """

    problem: Problem
    parts: Parts
    keys: Sequence[Key]
    outcomes: Array
    groups: Array
    segments: Array
    decisions: Sequence[Decisions]
    cases: Array
    first: Array
    second: Array
    third: Array
    largest: Array

    @cached_property
    def weight(self) -> float:
        return float(self.first[:, 0].sum())

    def sums(self, policy: int, first: Array | None = None, cells: Array | slice = slice(None)) -> Array:
        """By action, outcome and cost term."""
        first, decisions = (self.first if first is None else first)[cells], self.decisions[policy]
        by_pattern = np.zeros((len(decisions.shares), len(self.problem.costs.outcomes), first.shape[1]))
        np.add.at(by_pattern, (decisions.patterns[cells], self.outcomes[cells]), first)
        return np.asarray(np.einsum("pa,pyj->ayj", decisions.shares, by_pattern))

    def of_policy(self, policy: int, cells: Array, problem: Problem) -> "Moments":
        """Just one policy and some cells, which must be the rows of `problem`."""
        decisions = self.decisions[policy]
        by_cell: dict[str, Any] = {name: x[cells] for name, x in vars(self).items() if isinstance(x, np.ndarray)}
        return replace(
            self, problem=problem, decisions=[replace(decisions, patterns=decisions.patterns[cells])], **by_cell
        )

    def retally(self, costs: CostTable) -> list[Array]:
        """Every policy's sums over the terms of other costs."""
        problem = self.problem
        sums = [problem.per_case.weight * term for term in as_terms(costs.cost_terms)]
        [tally] = problem.table.tally(Query(self.keys, sums, (), problem.among(self.parts)))
        if not np.isfinite(tally.sums).all():
            raise StakesError("At one end of a parameter's range, a cost divides by zero for some case.")
        first = (tally.sums * problem.population.factors(self.parts)[self.outcomes]).T
        return [self.sums(policy, first) for policy in range(len(self.decisions))]

    def workload(self, policy: int, action: int) -> Array:
        """By group."""
        decisions, groups = self.decisions[policy], self.problem.per_case.label_key(GROUP).size or 1
        return np.bincount(self.groups, decisions.shares[decisions.patterns, action] * self.first[:, 0], groups)

    def overtime(self, policy: int) -> Array:
        """The overtime cost of each cell: a group's is spread over its cases that got the action."""
        decisions, cost = self.decisions[policy], np.zeros(len(self.cases))
        for use in decisions.allocation.limit_uses:
            if use.limit.overtime:
                used = self.workload(policy, use.limit.action)
                past = np.maximum(used - use.slots, 0) / np.where(used > 0, used, 1)
                taken = decisions.shares[decisions.patterns, use.limit.action] * self.first[:, 0]
                cost += float(use.limit.overtime) * past[self.groups] * taken
        return cost

    def kinds(self, policies: Sequence[int]) -> tuple[Array, Array]:
        """Cells alike in outcome and in what these policies did: one cell of each kind, and each cell's kind."""
        keys, size = self.outcomes, len(self.problem.costs.outcomes)
        for policy in policies:
            decisions = self.decisions[policy]
            keys, size = keys * len(decisions.shares) + decisions.patterns, size * len(decisions.shares)
        if size > 8 * len(keys):
            return np.unique(keys, return_index=True, return_inverse=True)[1:]
        examples = np.full(size, -1)
        examples[keys] = np.arange(len(keys))
        return examples[examples >= 0], (np.cumsum(examples >= 0) - 1)[keys]

    def marginal_overtime(self, policy: int) -> Array:
        """By cell: the overtime that one more of its cases would cost."""
        decisions, price = self.decisions[policy], np.zeros(len(self.cases))
        for use in decisions.allocation.limit_uses:
            if use.limit.overtime:
                over = self.workload(policy, use.limit.action) > use.slots
                taken = decisions.shares[decisions.patterns, use.limit.action]
                price += float(use.limit.overtime) * over[self.groups] * taken
        return price


def tally_moments(problem: Problem, parts: Parts, allocations: Sequence[Allocation]) -> Moments:
    fixed = [problem.per_case.outcome_key, problem.per_case.label_key(GROUP), problem.per_case.label_key(SEGMENT)]
    varying = {each.key.term: each.key for each in allocations if each.key.term.constant is None}
    size = len(problem.per_case.cost_terms)

    @cache
    def moment(power: int, *factors: int) -> Term:
        used = [factor for factor in factors if factor]
        return (
            moment(power, *used[:-1]) * problem.per_case.cost_terms[used[-1]]
            if used
            else problem.per_case.powers[power]
        )

    @cache
    def shared(power: int, *factors: int) -> Term:
        """Without sampling weights every power is the same sum, which is then taken once."""
        return moment(power if problem.weight_column else 0, *sorted(factor for factor in factors if factor))

    first = [shared(1, j) for j in range(size)]
    second = [shared(2, j, k) for j in range(size) for k in range(size)]
    third = [shared(3, *[j] * power) for j in range(size) for power in range(4)]
    wanted = list(dict.fromkeys([shared(0), *first, *second, *third]))
    weight = terms.number(1.0) if problem.weight_column is None else terms.column(problem.weight_column)
    keys = [*fixed, *varying.values()]
    extremes = [weight * term for term in problem.per_case.cost_terms[0 if problem.weight_column else 1 :]]
    [tally] = problem.table.tally(Query(keys, wanted, extremes, problem.among(parts)))

    outcomes, groups, segments, *columns = tally.keys
    factors, codes = problem.population.factors(parts)[outcomes], dict(zip(varying, columns, strict=True))
    sums = dict(zip(wanted, tally.sums, strict=True))

    def gathered(found: Sequence[Term], power: int, *shape: int) -> Array:
        return np.reshape((np.array([sums[term] for term in found]) * factors**power).T, (len(outcomes), *shape))

    decisions = []
    for allocation in allocations:
        term, span = allocation.key.term, allocation.key.size or 1
        code = codes[term] if term in codes else np.full(len(outcomes), int(term.constant or 0))
        kinds, patterns = np.unique(code + (groups * span if allocation.limit_uses else 0), return_inverse=True)
        shares = allocation.shares(kinds % span, kinds // span)
        decisions.append(
            Decisions(allocation, patterns, kinds % span, shares, np.tensordot(shares, problem.coefficients, 1))
        )
    return Moments(
        problem,
        parts,
        keys,
        outcomes,
        groups,
        segments,
        decisions,
        cases=sums[shared(0)],
        first=gathered(first, 1, size),
        second=gathered(second, 2, size, size),
        third=gathered(third, 3, size, 4),
        largest=(
            np.vstack([np.ones((size - len(extremes), len(factors))), np.maximum(tally.highs, -tally.lows)]) * factors
        ).T,
    )


def summed(values: Array, kinds: Array) -> Array:
    """Rows added up by kind."""
    columns = [np.bincount(kinds, column) for column in values.reshape(len(values), -1).T]
    return np.stack(columns, axis=-1).reshape(-1, *values.shape[1:])


def exact_sums(sums: Array) -> Sums:
    return [[[denoised(value) for value in cell] for cell in row] for row in sums.tolist()]
