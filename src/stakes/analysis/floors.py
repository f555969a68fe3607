"""Floors on sensitivity, specificity and precision: who keeps them, and at what cost."""

from collections.abc import Sequence

from stakes.analysis.study import Study
from stakes.core.numbers import Number, percent
from stakes.core.results import Caveat, Floors, PolicyResult
from stakes.core.words import series

_ROUNDING = 1e-12


def _shortfalls(study: Study, policy: PolicyResult) -> list[str]:
    values = {name: getattr(policy.metrics, name) for name in study.floors}
    return [
        f"{name} of {percent(value)}" if value is not None else f"no {name}"
        for name, value in values.items()
        if value is None or value < study.floors[name] - _ROUNDING
    ]


def meets_floors(study: Study, policy: PolicyResult) -> bool | None:
    """A constrained rule keeps them on its tuning rows, unless a capacity came after; others are checked as judged."""
    if not study.floors:
        return None
    by_design = policy.rule == "constrained" and not (study.capacity and len(study.costs.actions) > 2)
    return by_design or not _shortfalls(study, policy)


def floor_findings(study: Study, policies: Sequence[PolicyResult]) -> tuple[Floors | None, list[Caveat]]:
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
        elif missed := _shortfalls(study, kept):
            message = f"{kept.name} was tuned for {wanted}, but on the judged rows it has {series(missed)}."
            caveats.append(Caveat("floor-missed", message))
    met = any(policy.meets_floors for policy in policies if policy.rule != "perfect")
    return Floors(study.floors, met, costs), caveats
