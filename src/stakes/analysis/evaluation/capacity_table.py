"""What one rule would have cost with a smaller or a larger capacity.

Other limits change only who gets a place, so with s the share of one that a case gets:

    cost = a constant - sum of w s x (the case's saving from a place) + overtime
"""

import math
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from stakes.analysis.capacity.allocation import place_shares_at
from stakes.analysis.evaluation.disclosure import HIDDEN_AMONG
from stakes.analysis.evaluation.scoring import Scoring
from stakes.analysis.evaluation.utilisation import COUNT_DECIMALS, saving_from_place
from stakes.analysis.problem.problem import Problem
from stakes.backends.table import Query
from stakes.core.capacity import Capacity, Decider, Limit
from stakes.core.numbers import denoised
from stakes.core.results import CapacityRow

_ROWS_EACH_SIDE = 3
# The step between rows is the largest round number within this share of the stated capacity.
_WIDEST_STEP = Fraction(2, 5)


@dataclass(frozen=True)
class _Served:
    """The judged cases that get the limited action, under one limit."""

    weight: float
    cases: float
    saving: Fraction  # against their getting no place, less any overtime


def capacity_table(scoring: Scoring, recommended: int, shortlist: Container[int]) -> tuple[CapacityRow, ...]:
    """Empty unless just one action has a limit, and that bears on some model's rule."""
    problem, capacity = scoring.problem, scoring.problem.capacity
    if capacity is None or len(capacity.limits) > 1:
        return ()
    [stated] = capacity.limits
    if (position := _limited_policy(scoring, stated, recommended, shortlist)) is None:
        return ()
    sizes = _sizes(stated)
    limits = [replace(stated, size=size) for size in sizes]
    served = _served(problem, scoring.candidates[position].when_judged(problem.splits), capacity, limits)
    policy, batches = scoring.policies[position], problem.pool(problem.splits.judged).batches
    rows = (
        CapacityRow(
            policy=policy.name,
            capacity=limit.size,
            limit=str(limit),
            is_stated=limit == stated,
            used=round(each.weight, COUNT_DECIMALS),
            total_cost=(policy.total_cost or 0) - saving,
            saving_per_batch=float(saving) / batches,
            small=small,
        )
        for limit, each, small in zip(limits, served, _too_near(served), strict=True)
        for saving in [each.saving - served[0].saving]
    )
    return tuple(sorted(rows, key=lambda row: row.capacity))


def _limited_policy(scoring: Scoring, limit: Limit, recommended: int, shortlist: Container[int]) -> int | None:
    """The recommended one or, if that is a baseline or the limit is nothing to it, the best of a model."""

    def is_limited(position: int) -> bool:
        candidate = scoring.candidates[position]
        return candidate.model is not None and any(
            decider.is_bound_by(limit) or (decider.rule.takes(limit.action) and decider.pays_overtime(limit))
            for decider in candidate.when_judged(scoring.problem.splits)
        )

    def preference(position: int) -> tuple[bool, bool, Fraction]:
        return (
            position != recommended,
            position not in shortlist,
            getattr(scoring.policies[position], scoring.ranked_by),
        )

    return min(filter(is_limited, scoring.choices), key=preference, default=None)


def _sizes(limit: Limit) -> list[Fraction]:
    """The stated size, then round ones below and above it, then one more place."""
    size, step = limit.size, _step(limit)
    below = [step * (math.ceil(size / step) - steps) for steps in range(1, _ROWS_EACH_SIDE + 1)]
    above = [step * (math.floor(size / step) + steps) for steps in range(1, _ROWS_EACH_SIDE + 1)]
    sizes = dict.fromkeys([size, *below, *above, *([] if limit.is_share else [size + 1])])
    return [each for each in sizes if each >= 0 and not (limit.is_share and each > 1)]


def _step(limit: Limit) -> Fraction:
    """1, 2 or 5 times a power of ten."""
    widest = limit.size * _WIDEST_STEP
    widest = (widest or Fraction(1, 100)) if limit.is_share else max(widest, Fraction(1))
    power = Fraction(10) ** (len(str(widest.numerator)) - len(str(widest.denominator)) - 1)
    return max(step for times in (1, 2, 5, 10, 20, 50) if (step := power * times) <= widest)


def _served(
    problem: Problem, deciders: Sequence[Decider], capacity: Capacity, limits: Sequence[Limit]
) -> list[_Served]:
    """Under each of `limits`, which differ from the capacity's own only in size. They share their passes."""
    [stated], unlimited = capacity.limits, capacity.unlimited(len(problem.costs.actions))
    pool = problem.pool(problem.splits.judged)
    slots = [pool.slots(limit) for limit in limits]
    asks, shares = place_shares_at(deciders, stated, unlimited, pool, slots)
    saving = pool.weight * saving_from_place(problem, deciders, stated, unlimited)
    sums = [share * term for share in shares for term in (pool.weight, problem.per_case.powers[0], saving)]
    [tally] = problem.table.tally(Query([pool.group], sums, (), asks & pool.where))
    by_limit = tally.dense(pool.groups).T.reshape(len(limits), -1, pool.groups)
    served = []
    for places, (weights, cases, savings) in zip(slots, by_limit, strict=True):
        past_limit = round(float(np.maximum(weights - places, 0).sum()), COUNT_DECIMALS)
        overtime = (stated.overtime or 0) * denoised(past_limit)
        served.append(_Served(float(weights.sum()), float(cases.sum()), denoised(float(savings.sum())) - overtime))
    return served


def _too_near(served: Sequence[_Served]) -> list[bool]:
    """Which are within a few cases of an earlier one that is shown. The gap would give those cases away."""
    shown: list[float] = []
    too_near = []
    for each in served:
        too_near.append(any(0 < round(abs(each.cases - other), COUNT_DECIMALS) < HIDDEN_AMONG for other in shown))
        if not too_near[-1]:
            shown.append(each.cases)
    return too_near
