"""How a capacity was used, and what more of it would bring."""

import numpy as np

from stakes.analysis.capacity.places import across
from stakes.analysis.evaluation.disclosure import HIDDEN_AMONG
from stakes.analysis.evaluation.scoring import Scoring
from stakes.analysis.problem.problem import Problem
from stakes.analysis.tallies.binning import open_grid
from stakes.analysis.tallies.histogram import thinned
from stakes.backends.table import Key, Query
from stakes.core import terms, tolerances
from stakes.core.describe import random_draw
from stakes.core.numbers import figure
from stakes.core.results import CapacityCurve, CapacityUse, Caveat
from stakes.core.rules import Rule

_CURVE_POINTS = 80


def capacity_use(scoring: Scoring, policy: int) -> tuple[CapacityUse, ...]:
    problem, moments, uses = scoring.problem, scoring.moments, []
    present, pool = np.unique(moments.groups), problem.pool(moments.parts)
    hindsight = scoring.candidates[policy].traits.is_hindsight
    for use in moments.decisions[policy].allocation.limit_uses:
        used, slots = moments.workload(policy, use.limit.action)[present], use.slots[present]
        past = round(float(np.maximum(used - slots, 0).sum()), 6)
        values = None if hindsight else use.slot_values
        uses.append(
            CapacityUse(
                action=problem.costs.actions[use.limit.action],
                limit=str(use.limit),
                per=problem.capacity.per if problem.capacity else None,
                groups=len(present),
                full_groups=int((used >= slots * (1 - tolerances.PLACES_USED)).sum()),
                slots=round(float(slots.sum()), 9),
                scaled=pool.batch is not None and not np.allclose(pool.batch[present], pool.sizes[present]),
                used=round(float(used.sum()), 9),
                overtime_cases=0.0 if use.limit.overtime is None else past,
                shared_slots=round(use.shared, 9),
                ranked_by=use.ranked_by,
                slot_value=None if values is None else float(values[present].mean()),
                cutoff=None if hindsight else use.cutoff(),
            )
        )
    return tuple(uses)


def baseline_label(scoring: Scoring, policy: int) -> str | None:
    """`always decline` is not what a baseline does if only some of the cases can be declined."""
    problem, candidate = scoring.problem, scoring.candidates[policy]
    for limit in problem.capacity.limits if problem.capacity and candidate.traits.is_baseline else ():
        taken = scoring.moments.workload(policy, limit.action).sum()
        if (
            problem.capacity
            and candidate.final.is_bound_by(limit)
            and taken < scoring.moments.weight * (1 - tolerances.PLACES_USED)
        ):
            return random_draw(problem.capacity, limit, problem.costs)
    return None


def over_capacity(problem: Problem, name: str, given: Rule) -> Caveat | None:
    """Decisions already made are held against whole batches, since a part of one may pass its share by chance."""
    capacity, splits = problem.capacity, problem.splits
    if capacity is None:
        return None
    judged = problem.pool(splits.judged)
    whole = problem.pool(splits.judged if splits.own_batch else splits.parts)
    actions = len(problem.costs.actions)
    [tally] = problem.table.tally(Query([whole.group, Key(given.term, actions)], [whole.weight], (), whole.where))
    taken, counted = tally.dense(whole.groups, actions)[..., 0], judged.sizes > 0
    for limit in capacity.limits:
        used, slots = taken[counted, limit.action], whole.slots(limit)[counted]
        if limit.overtime is None and (over := used > slots * (1 + tolerances.PLACES_USED)).any():
            where = f" for {over.sum():,} of {len(over):,} values of {capacity.per}" if capacity.per else ""
            return Caveat(
                "over-capacity",
                f"{name} exceeds the capacity{where}: {figure(used[over].sum())} cases got "
                f"{problem.costs.actions[limit.action]} where there was room for {figure(slots[over].sum())}. "
                "Its decisions are costed as they were made, and it cannot be recommended.",
            )
    return None


def capacity_curve(scoring: Scoring) -> CapacityCurve | None:
    """For the cheapest policy that ranks by expected gain, as if all groups drew on one capacity."""
    problem, splits = scoring.problem, scoring.problem.splits
    ranking = [i for i, candidate in enumerate(scoring.candidates) if candidate.traits.weighs_each_case]
    if problem.capacity is None or len(problem.capacity.limits) > 1 or not ranking:
        return None
    policy = min(ranking, key=lambda position: scoring.policies[position].total_cost or 0)
    candidate, [limit] = scoring.candidates[policy], problem.capacity.limits
    deciders = candidate.when_judged(splits)
    free = problem.capacity.unlimited(len(problem.costs.actions))
    gain = across(deciders, lambda decider: decider.priority(limit, free))
    instead = across(deciders, lambda decider: decider.overflow(free))
    saved = terms.select(
        instead, [problem.per_case.realised(row - problem.coefficients[limit.action]) for row in problem.coefficients]
    )
    pool = problem.pool(splits.judged)
    key = open_grid(gain, problem.table.sample(gain))
    [tally] = problem.table.tally(Query([key], [pool.weight, pool.weight * saved], (), (gain > 0.0) & pool.where))
    if not len(tally.rows):
        return None
    sums, most = tally.sums[:, ::-1], min(_CURVE_POINTS, int(tally.rows.sum()) // (2 * HIDDEN_AMONG) + 1)
    points = np.concatenate([np.zeros((2, 1)), np.cumsum(sums, axis=1)], axis=1)[:, thinned(sums[:1], most)]
    slots = float(scoring.moments.decisions[policy].allocation.limit_uses[0].slots.sum())
    return CapacityCurve(candidate.name, problem.costs.actions[limit.action], slots, *map(tuple, points.tolist()))
