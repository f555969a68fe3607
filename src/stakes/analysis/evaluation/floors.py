"""Floors on sensitivity, specificity and precision: who keeps them, and at what cost."""

from collections.abc import Sequence

import numpy as np

from stakes.analysis.evaluation.scoring import Scoring
from stakes.analysis.fitting.methods.constrained import Constrained, flagged_fallback
from stakes.analysis.fitting.methods.tuned import Tuned
from stakes.analysis.inference.proportions import wilson
from stakes.analysis.problem.problem import Problem
from stakes.core import tolerances
from stakes.core.numbers import Number, percent
from stakes.core.results import Caveat, Floors, PolicyResult
from stakes.core.words import series


def missed_floors(problem: Problem, policy: PolicyResult) -> dict[str, Number | None]:
    """The measures that are below their floor on the judged cases, or undefined."""
    values = {name: getattr(policy.metrics, name) for name in problem.floors}
    return {
        name: value
        for name, value in values.items()
        if value is None or value < problem.floors[name] - tolerances.RATES
    }


def passes_floors(scoring: Scoring, position: int) -> bool:
    """Whether the floors let a policy be recommended.

    A rule tuned to sit on a floor falls below it on about half of all samples, so it is barred only if its whole
    interval does. That allowance is not for bands whose flagged cases a capacity changes after they are tuned.
    """
    problem, policy = scoring.problem, scoring.policies[position]
    misses = missed_floors(problem, policy)
    changed_by_capacity = problem.capacity and len(problem.costs.actions) > 2 and flagged_fallback(problem) is None
    if not scoring.candidates[position].traits.keeps_floors or changed_by_capacity:
        return not misses
    return all(
        value is None or _upper_limit(float(value), _effective_cases(scoring, position, name)) >= problem.floors[name]
        for name, value in misses.items()
    )


def _effective_cases(scoring: Scoring, position: int, measure: str) -> float:
    """Kish's count of the cases that the measure is a share of."""
    moments, sides = scoring.moments, scoring.problem.sides
    assert sides is not None
    decisions = moments.decisions[position]
    counted = {
        "sensitivity": moments.outcomes == sides.positive,
        "specificity": moments.outcomes == sides.negative,
        "precision": 1 - decisions.share_given(sides.order[0]),
    }[measure]
    return float((counted @ moments.weights) ** 2 / (counted @ moments.second[:, 0, 0]))


def _upper_limit(share: float, cases: float) -> float:
    return float(wilson(np.array(share), np.array(cases))[1])


def floor_findings(scoring: Scoring, policies: Sequence[PolicyResult]) -> tuple[Floors | None, list[Caveat]]:
    """`policies` are the scored ones, with `eligible` and `meets_floors` filled in."""
    problem = scoring.problem
    if not problem.floors:
        return None, []
    wanted = series(f"{name} of at least {percent(floor)}" for name, floor in problem.floors.items())
    rules = {(policy.model, policy.rule): policy for policy in policies}
    costs: dict[str, Number | None] = {}
    caveats = []
    for model in problem.models:
        kept, free = rules.get((model.name, Constrained.name)), rules[model.name, Tuned.name]
        costs[model.name] = None if kept is None else (kept.total_cost or 0) - (free.total_cost or 0)
        if kept is None:
            caveats.append(Caveat("floor-out-of-reach", f"No threshold of {model.name} gives {wanted}."))
        elif misses := kept.missed_floors:
            has = series(f"no {name}" if x is None else f"{name} of {percent(x)}" for name, x in misses.items())
            excused = passes_floors(scoring, scoring.position(kept.name))
            why = "That miss could be chance." if excused else "That rules it out."
            message = f"{kept.name} was tuned for {wanted}, but on the judged cases it has {has}. {why}"
            caveats.append(Caveat("floor-missed", message))
    eligible = [position for position, policy in enumerate(policies) if policy.eligible]
    met = any(policies[position].meets_floors for position in eligible)
    return Floors(problem.floors, met, passes_floors(scoring, eligible[0]), costs), caveats
