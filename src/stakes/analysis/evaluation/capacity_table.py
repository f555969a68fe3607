"""What one rule would have cost with a smaller or a larger capacity."""

import math
from collections.abc import Container, Sequence
from dataclasses import replace
from fractions import Fraction

from stakes.analysis.evaluation.batches import fewest_people
from stakes.analysis.evaluation.scoring import Scoring
from stakes.analysis.evaluation.serving import COUNT_DECIMALS, Served, served_at
from stakes.analysis.problem.problem import Problem
from stakes.core.capacity import Limit
from stakes.core.results import CapacityRow
from stakes.core.results.sizes import HIDDEN_AMONG

_ROWS_EACH_SIDE = 3
# The step between rows is the largest round number within this share of the stated capacity.
_WIDEST_STEP = Fraction(2, 5)


def capacity_table(scoring: Scoring, recommended: int, shortlist: Container[int]) -> tuple[CapacityRow, ...]:
    """Empty unless just one action has a limit, and that bears on some model's rule."""
    problem, capacity = scoring.problem, scoring.problem.capacity
    if capacity is None or len(capacity.limits) > 1:
        return ()
    [stated] = capacity.limits
    if (position := _limited_policy(scoring, stated, recommended, shortlist)) is None:
        return ()
    staff = problem.staff
    sizes = _teams(problem, stated, staff.cases) if staff else _sizes(stated)
    limits = [replace(stated, size=size) for size in sizes]
    served = served_at(problem, scoring.candidates[position].when_judged(problem.splits), problem.splits.judged, sizes)
    teams = [int(size / staff.cases) if staff else 0 for size in sizes]
    policy, batches = scoring.policies[position], problem.pool(problem.splits.judged).batches
    rows = (
        CapacityRow(
            policy=policy.name,
            capacity=limit.size,
            limit=str(limit),
            is_stated=limit == stated,
            used=round(each.used, COUNT_DECIMALS),
            total_cost=(policy.total_cost or 0) - saving,
            saving_per_batch=float(saving) / batches,
            staff=people if staff else None,
            small=small,
        )
        for limit, people, each, small in zip(limits, teams, served, _too_near(served), strict=True)
        for saving in [each.saving - served[0].saving - scoring.pay_of(people - teams[0])]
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
    sizes = dict.fromkeys([size, *below, *above, *([] if limit.is_share or limit.spend is not None else [size + 1])])
    return [each for each in sizes if each >= 0 and not (limit.is_share and each > 1)]


def _teams(problem: Problem, limit: Limit, cases_each: int) -> list[Fraction]:
    """The chosen size, then those of a few people fewer and more, and of nobody. The knock-outs must have their own."""
    changes = sorted(range(-_ROWS_EACH_SIDE, _ROWS_EACH_SIDE + 1), key=abs)
    sizes = dict.fromkeys([*(limit.size + change * cases_each for change in changes), Fraction(0)])
    least = fewest_people(problem) * cases_each
    return [size for size in sizes if size >= least]


def _step(limit: Limit) -> Fraction:
    """1, 2 or 5 times a power of ten."""
    widest = limit.size * _WIDEST_STEP
    if limit.spend is not None:
        widest = widest or Fraction(1)
    else:
        widest = (widest or Fraction(1, 100)) if limit.is_share else max(widest, Fraction(1))
    power = Fraction(10) ** (len(str(widest.numerator)) - len(str(widest.denominator)) - 1)
    return max(step for times in (1, 2, 5, 10, 20, 50) if (step := power * times) <= widest)


def _too_near(served: Sequence[Served]) -> list[bool]:
    """Which are within a few cases of an earlier one that is shown. The gap would give those cases away."""
    shown: list[float] = []
    too_near = []
    for each in served:
        too_near.append(any(0 < round(abs(each.cases - other), COUNT_DECIMALS) < HIDDEN_AMONG for other in shown))
        if not too_near[-1]:
            shown.append(each.cases)
    return too_near
