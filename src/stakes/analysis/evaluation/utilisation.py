"""How a capacity was used, and what more of it would bring."""

from collections.abc import Sequence

import numpy as np

from stakes.analysis.capacity.places import across
from stakes.analysis.evaluation.scoring import Scoring
from stakes.analysis.evaluation.serving import COUNT_DECIMALS, saving_from_place
from stakes.analysis.problem.problem import Problem
from stakes.analysis.tallies.binning import open_grid
from stakes.analysis.tallies.histogram import below, thinned
from stakes.backends.table import Query
from stakes.core import tolerances
from stakes.core.capacity import Capacity, Decider
from stakes.core.describe import random_draw
from stakes.core.expression import written
from stakes.core.results import CapacityCurve, CapacityUse
from stakes.core.results.sizes import HIDDEN_AMONG

_CURVE_POINTS = 80
_OVERTIME_DECIMALS = 6


def capacity_use(scoring: Scoring, policy: int) -> tuple[CapacityUse, ...]:
    problem, moments, uses = scoring.problem, scoring.moments, []
    present = np.flatnonzero(np.bincount(moments.groups))  # the groups that have judged rows
    pool = problem.pool(moments.parts)
    hindsight = scoring.candidates[policy].traits.is_hindsight
    for use in moments.decisions[policy].allocation.limit_uses:
        used = moments.workload(policy, use.limit.action)[present]
        slots = use.slots[present]
        past_limit = round(float(np.maximum(used - slots, 0).sum()), _OVERTIME_DECIMALS)
        values = None if hindsight else use.slot_values()
        is_full = used >= slots * (1 - tolerances.PLACES_USED)
        is_full = is_full if use.turns_away is None else is_full | use.turns_away[present]
        uses.append(
            CapacityUse(
                action=problem.costs.actions[use.limit.action],
                limit=str(use.limit),
                per=problem.limits.per if problem.limits else None,
                groups=len(present),
                full_groups=int(is_full.sum()),
                slots=round(float(slots.sum()), COUNT_DECIMALS),
                scaled=pool.batch is not None and not np.allclose(pool.batch[present], pool.sizes[present]),
                used=round(float(used.sum()), COUNT_DECIMALS),
                overtime_cases=0.0 if use.limit.overtime is None else past_limit,
                shared_slots=round(use.shared, COUNT_DECIMALS),
                ranked_by=use.ranked_by,
                slot_value=None if values is None else float(values[present].mean()),
                cutoff=None if hindsight else use.cutoff(),
                spend=None if use.limit.spend is None else written(use.limit.spend),
            )
        )
    return tuple(uses)


def baseline_label(scoring: Scoring, policy: int) -> str | None:
    """`always decline` is not what a baseline does if only some of the cases can be declined."""
    problem, candidate = scoring.problem, scoring.candidates[policy]
    if not candidate.traits.is_baseline:
        return None
    action, knock_outs = int(candidate.final.rule.term.constant or 0), problem.knock_outs
    for use in scoring.moments.decisions[policy].allocation.limit_uses:
        if problem.limits and candidate.final.is_bound_by(use.limit):
            asking = problem.pool(scoring.moments.parts).total(use.limit.usage, candidate.final.term.equals(action))
            if scoring.moments.workload(policy, action).sum() < asking.sum() * (1 - tolerances.PLACES_USED):
                label = random_draw(problem.limits, use.limit, problem.costs)
                if len(problem.costs.actions) > 2 and (fallback := candidate.final.fallback) is not None:
                    label += f", {problem.costs.actions[fallback]} the rest"
                return label + ", knock-outs first" * bool(knock_outs)
    if any(rule.action != action for rule in knock_outs):
        return f"{problem.costs.actions[action]} all but the knock-outs"
    if problem.unseen and problem.unseen.action != action:
        return f"{problem.costs.actions[action]} every judged case"
    return None


def capacity_curve(scoring: Scoring) -> CapacityCurve | None:
    """For the cheapest policy that ranks by expected gain, as if all groups drew on one capacity."""
    problem, splits = scoring.problem, scoring.problem.splits
    ranking = [i for i, candidate in enumerate(scoring.candidates) if candidate.traits.weighs_each_case]
    if problem.capacity is None or len(problem.capacity.limits) > 1 or problem.capacity.budget or not ranking:
        return None
    policy = min(ranking, key=lambda position: scoring.policies[position].total_cost or 0)
    candidate = scoring.candidates[policy]
    [limit] = problem.capacity.limits
    workload, saving = _cumulative_savings(problem, candidate.when_judged(splits), problem.capacity)
    if not workload:
        return None
    slots = float(problem.rest.pool(splits.judged).slots(limit).sum())
    return CapacityCurve(candidate.name, problem.costs.actions[limit.action], slots, tuple(workload), tuple(saving))


def _cumulative_savings(
    problem: Problem, deciders: Sequence[Decider], capacity: Capacity
) -> tuple[list[float], list[float]]:
    """The judged cases with a gain, from the highest down: their weight so far, and what the action really saved."""
    [limit] = capacity.limits
    unlimited = capacity.unlimited(len(problem.costs.actions))
    gain = across(deciders, lambda decider: decider.priority(limit, unlimited))
    saving = saving_from_place(problem, deciders, limit, unlimited)

    pool = problem.rest.pool(problem.splits.judged)
    grid = open_grid(gain, problem.table.sample(gain))
    [tally] = problem.table.tally(Query([grid], [pool.weight, pool.weight * saving], (), (gain > 0.0) & pool.where))
    if not len(tally.rows):
        return [], []
    weights, savings = tally.sums[:, ::-1]  # (buckets,) each, from the highest gain down
    most_points = min(_CURVE_POINTS, int(tally.rows.sum()) // (2 * HIDDEN_AMONG) + 1)
    points = thinned(weights[None], most_points)
    return below(weights)[points].tolist(), below(savings)[points].tolist()
