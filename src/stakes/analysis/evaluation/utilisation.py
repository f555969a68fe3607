"""How a capacity was used, and what more of it would bring."""

import numpy as np

from stakes.analysis.capacity.places import across
from stakes.analysis.evaluation.curves import HIDDEN_AMONG
from stakes.analysis.evaluation.scoring import Trial
from stakes.analysis.problem.problem import Study
from stakes.analysis.tallies.binning import open_grid
from stakes.analysis.tallies.histogram import thinned
from stakes.backends.table import Key, Query
from stakes.core import terms
from stakes.core.describe import random_draw
from stakes.core.numbers import figure
from stakes.core.results import CapacityCurve, CapacityUse, Caveat
from stakes.core.rules import Given

_CURVE_POINTS = 80
_ROUNDING = 1e-9


def capacity_use(trial: Trial, policy: int) -> tuple[CapacityUse, ...]:
    study, ledger, uses = trial.study, trial.ledger, []
    present, pool = np.unique(ledger.groups), study.pool(ledger.parts)
    hindsight = trial.candidates[policy].kind == "perfect"
    for pressure in ledger.decisions[policy].allocation.pressures:
        used, slots = ledger.workload(policy, pressure.limit.action)[present], pressure.slots[present]
        past = round(float(np.maximum(used - slots, 0).sum()), 6)
        values = None if hindsight else pressure.slot_values
        uses.append(
            CapacityUse(
                action=study.costs.actions[pressure.limit.action],
                limit=str(pressure.limit),
                per=study.capacity.per if study.capacity else None,
                groups=len(present),
                full_groups=int((used >= slots * (1 - _ROUNDING)).sum()),
                slots=round(float(slots.sum()), 9),
                scaled=pool.batch is not None and not np.allclose(pool.batch[present], pool.sizes[present]),
                used=round(float(used.sum()), 9),
                overtime_cases=0.0 if pressure.limit.overtime is None else past,
                shared_slots=round(pressure.shared, 9),
                ranked_by=pressure.ranked_by,
                slot_value=None if values is None else float(values[present].mean()),
                cutoff=None if hindsight else pressure.cutoff(),
            )
        )
    return tuple(uses)


def baseline_label(trial: Trial, policy: int) -> str | None:
    """`always decline` is not what a baseline does if only some of the cases can be declined."""
    study, candidate = trial.study, trial.candidates[policy]
    for limit in study.capacity.limits if study.capacity and candidate.kind == "always" else ():
        taken = trial.ledger.workload(policy, limit.action).sum()
        if study.capacity and candidate.final.is_bound_by(limit) and taken < trial.ledger.weight * (1 - _ROUNDING):
            return random_draw(study.capacity, limit, study.costs)
    return None


def over_capacity(study: Study, name: str, given: Given) -> Caveat | None:
    """Decisions already made are held against whole batches, since a part of one may pass its share by chance."""
    capacity, design = study.capacity, study.design
    if capacity is None:
        return None
    judged = study.pool(design.judged)
    whole = study.pool(design.judged if design.own_batch else design.parts)
    actions = len(study.costs.actions)
    [tally] = study.table.tally(Query([whole.group, Key(given.term, actions)], [whole.weight], (), whole.where))
    taken, counted = tally.dense(whole.groups, actions)[..., 0], judged.sizes > 0
    for limit in capacity.limits:
        used, slots = taken[counted, limit.action], whole.slots(limit)[counted]
        if limit.overtime is None and (over := used > slots * (1 + _ROUNDING)).any():
            where = f" for {over.sum():,} of {len(over):,} values of {capacity.per}" if capacity.per else ""
            return Caveat(
                "over-capacity",
                f"{name} exceeds the capacity{where}: {figure(used[over].sum())} cases got "
                f"{study.costs.actions[limit.action]} where there was room for {figure(slots[over].sum())}. "
                "Its decisions are costed as they were made, and it cannot be recommended.",
            )
    return None


def capacity_curve(trial: Trial) -> CapacityCurve | None:
    """For the cheapest policy that ranks by expected gain, as if all groups drew on one capacity."""
    study, design = trial.study, trial.study.design
    ranking = [i for i, candidate in enumerate(trial.candidates) if candidate.kind in ("expected-cost", "calibrated")]
    if study.capacity is None or len(study.capacity.limits) > 1 or not ranking:
        return None
    policy = min(ranking, key=lambda position: trial.policies[position].total_cost or 0)
    candidate, [limit] = trial.candidates[policy], study.capacity.limits
    deciders = candidate.when_judged(design)
    free = study.capacity.unlimited(len(study.costs.actions))
    gain = across(deciders, lambda decider: decider.priority(limit, free))
    instead = across(deciders, lambda decider: decider.overflow(free))
    saved = terms.select(
        instead, [study.realised(row - study.coefficients[limit.action]) for row in study.coefficients]
    )
    pool = study.pool(design.judged)
    key = open_grid(gain, study.table.sample(gain))
    [tally] = study.table.tally(Query([key], [pool.weight, pool.weight * saved], (), (gain > 0.0) & pool.where))
    if not len(tally.rows):
        return None
    sums, most = tally.sums[:, ::-1], min(_CURVE_POINTS, int(tally.rows.sum()) // (2 * HIDDEN_AMONG) + 1)
    points = np.concatenate([np.zeros((2, 1)), np.cumsum(sums, axis=1)], axis=1)[:, thinned(sums[:1], most)]
    slots = float(trial.ledger.decisions[policy].allocation.pressures[0].slots.sum())
    return CapacityCurve(candidate.name, study.costs.actions[limit.action], slots, *map(tuple, points.tolist()))
