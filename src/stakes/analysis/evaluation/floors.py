"""Floors on sensitivity, specificity and precision: who keeps them, and at what cost."""

import math
from collections.abc import Sequence

from stakes.analysis.evaluation.scoring import Trial
from stakes.analysis.fitting.rationed_bands import flagged_fallback
from stakes.analysis.problem.problem import Study
from stakes.core.intervals import NORMAL_QUANTILE
from stakes.core.numbers import Number, percent
from stakes.core.results import Caveat, Floors, PolicyResult
from stakes.core.words import series

_ROUNDING = 1e-12


def _misses(study: Study, policy: PolicyResult) -> dict[str, Number | None]:
    """The measures that are below their floor on the judged cases, or undefined."""
    values = {name: getattr(policy.metrics, name) for name in study.floors}
    return {name: value for name, value in values.items() if value is None or value < study.floors[name] - _ROUNDING}


def meets_floors(study: Study, policy: PolicyResult) -> bool | None:
    return not _misses(study, policy) if study.floors else None


def passes_floors(trial: Trial, position: int) -> bool:
    """Whether the floors let a policy be recommended.

    A rule tuned to sit on a floor falls below it on about half of all samples, so it is barred only if its whole
    interval does. That allowance is not for bands whose flagged cases a capacity changes after they are tuned.
    """
    study, policy = trial.study, trial.policies[position]
    misses = _misses(study, policy)
    changed_by_capacity = study.capacity and len(study.costs.actions) > 2 and flagged_fallback(study) is None
    if policy.rule != "constrained" or changed_by_capacity:
        return not misses
    return all(
        value is None or _upper_limit(float(value), _effective_cases(trial, position, name)) >= study.floors[name]
        for name, value in misses.items()
    )


def _effective_cases(trial: Trial, position: int, measure: str) -> float:
    """Kish's count of the cases that the measure is a share of."""
    ledger, sides = trial.ledger, trial.study.sides
    assert sides is not None
    decisions = ledger.decisions[position]
    counted = {
        "sensitivity": ledger.outcomes == sides.positive,
        "specificity": ledger.outcomes == sides.negative,
        "precision": 1 - decisions.shares[decisions.patterns, sides.order[0]],
    }[measure]
    return float((counted @ ledger.first[:, 0]) ** 2 / (counted @ ledger.second[:, 0, 0]))


def _upper_limit(share: float, cases: float) -> float:
    """Of Wilson's 95% interval."""
    z = NORMAL_QUANTILE
    spread = z * math.sqrt(cases * share * (1 - share) + z * z / 4)
    return (cases * share + z * z / 2 + spread) / (cases + z * z)


def floor_findings(trial: Trial, policies: Sequence[PolicyResult]) -> tuple[Floors | None, list[Caveat]]:
    """`policies` are the trial's, with `eligible` and `meets_floors` filled in."""
    study = trial.study
    if not study.floors:
        return None, []
    wanted = series(f"{name} of at least {percent(floor)}" for name, floor in study.floors.items())
    rules = {(policy.model, policy.rule): policy for policy in policies}
    costs: dict[str, Number | None] = {}
    caveats = []
    for model in study.models:
        kept, free = rules.get((model.name, "constrained")), rules[model.name, "tuned"]
        costs[model.name] = None if kept is None else (kept.total_cost or 0) - (free.total_cost or 0)
        if kept is None:
            caveats.append(Caveat("floor-out-of-reach", f"No threshold of {model.name} gives {wanted}."))
        elif misses := _misses(study, kept):
            has = series(f"no {name}" if x is None else f"{name} of {percent(x)}" for name, x in misses.items())
            excused = passes_floors(trial, trial.position(kept.name))
            why = "That miss could be chance." if excused else "That rules it out."
            message = f"{kept.name} was tuned for {wanted}, but on the judged cases it has {has}. {why}"
            caveats.append(Caveat("floor-missed", message))
    eligible = [position for position, policy in enumerate(policies) if policy.eligible]
    met = any(policies[position].meets_floors for position in eligible)
    return Floors(study.floors, met, passes_floors(trial, eligible[0]), costs), caveats
