"""How a capacity was used, and what more of it would bring."""

from collections.abc import Sequence

import numpy as np

from stakes.analysis.capacity.places import across
from stakes.analysis.evaluation.disclosure import HIDDEN_AMONG
from stakes.analysis.evaluation.scoring import Scoring
from stakes.analysis.problem.problem import Problem
from stakes.analysis.tallies.binning import open_grid
from stakes.analysis.tallies.histogram import below, thinned
from stakes.backends.table import Key, Query
from stakes.core import terms, tolerances
from stakes.core.capacity import Capacity, Decider, Limit
from stakes.core.describe import random_draw
from stakes.core.numbers import figure
from stakes.core.results import CapacityCurve, CapacityUse, Caveat
from stakes.core.rules import Rule
from stakes.core.terms import Term

_CURVE_POINTS = 80
# Shares of tied places leave rounding in sums that should be whole. These many decimals are reported.
COUNT_DECIMALS, _OVERTIME_DECIMALS = 9, 6


def capacity_use(scoring: Scoring, policy: int) -> tuple[CapacityUse, ...]:
    problem, moments, uses = scoring.problem, scoring.moments, []
    present = np.unique(moments.groups)  # the groups that have judged rows
    pool = problem.pool(moments.parts)
    hindsight = scoring.candidates[policy].traits.is_hindsight
    for use in moments.decisions[policy].allocation.limit_uses:
        used = moments.workload(policy, use.limit.action)[present]
        slots = use.slots[present]
        past_limit = round(float(np.maximum(used - slots, 0).sum()), _OVERTIME_DECIMALS)
        values = None if hindsight else use.slot_values
        uses.append(
            CapacityUse(
                action=problem.costs.actions[use.limit.action],
                limit=str(use.limit),
                per=problem.capacity.per if problem.capacity else None,
                groups=len(present),
                full_groups=int((used >= slots * (1 - tolerances.PLACES_USED)).sum()),
                slots=round(float(slots.sum()), COUNT_DECIMALS),
                scaled=pool.batch is not None and not np.allclose(pool.batch[present], pool.sizes[present]),
                used=round(float(used.sum()), COUNT_DECIMALS),
                overtime_cases=0.0 if use.limit.overtime is None else past_limit,
                shared_slots=round(use.shared, COUNT_DECIMALS),
                ranked_by=use.ranked_by,
                slot_value=None if values is None else float(values[present].mean()),
                cutoff=None if hindsight else use.cutoff(),
            )
        )
    return tuple(uses)


def baseline_label(scoring: Scoring, policy: int) -> str | None:
    """`always decline` is not what a baseline does if only some of the cases can be declined."""
    problem, candidate = scoring.problem, scoring.candidates[policy]
    if problem.capacity is None or not candidate.traits.is_baseline:
        return None
    for limit in problem.capacity.limits:
        taken = scoring.moments.workload(policy, limit.action).sum()
        if candidate.final.is_bound_by(limit) and taken < scoring.moments.weight * (1 - tolerances.PLACES_USED):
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
    taken = tally.dense(whole.groups, actions)[..., 0]  # (groups, actions)
    is_judged = judged.sizes > 0
    for limit in capacity.limits:
        used, slots = taken[is_judged, limit.action], whole.slots(limit)[is_judged]
        if limit.overtime is None and (over := used > slots * (1 + tolerances.PLACES_USED)).any():
            where = f" for {over.sum():,} of {len(over):,} values of {capacity.per}" if capacity.per else ""
            return Caveat(
                "over-capacity",
                f"{name} exceeds the capacity{where}: {figure(used[over].sum())} cases got "
                f"{problem.costs.actions[limit.action]} where there was room for {figure(slots[over].sum())}. "
                "Its decisions are costed as they were made, and it cannot be recommended.",
            )
    return None


def saving_from_place(problem: Problem, deciders: Sequence[Decider], limit: Limit, unlimited: Sequence[int]) -> Term:
    """A case's cost, under its own outcome, if it gets no place less that if it gets one."""
    prices = problem.coefficients
    overflow = across(deciders, lambda decider: decider.overflow(unlimited))
    return terms.select(overflow, [problem.per_case.realised(of_action - prices[limit.action]) for of_action in prices])


def capacity_curve(scoring: Scoring) -> CapacityCurve | None:
    """For the cheapest policy that ranks by expected gain, as if all groups drew on one capacity."""
    problem, splits = scoring.problem, scoring.problem.splits
    ranking = [i for i, candidate in enumerate(scoring.candidates) if candidate.traits.weighs_each_case]
    if problem.capacity is None or len(problem.capacity.limits) > 1 or not ranking:
        return None
    policy = min(ranking, key=lambda position: scoring.policies[position].total_cost or 0)
    candidate = scoring.candidates[policy]
    [limit] = problem.capacity.limits
    workload, saving = _cumulative_savings(problem, candidate.when_judged(splits), problem.capacity)
    if not workload:
        return None
    slots = float(scoring.moments.decisions[policy].allocation.limit_uses[0].slots.sum())
    return CapacityCurve(candidate.name, problem.costs.actions[limit.action], slots, tuple(workload), tuple(saving))


def _cumulative_savings(
    problem: Problem, deciders: Sequence[Decider], capacity: Capacity
) -> tuple[list[float], list[float]]:
    """The judged cases with a gain, from the highest down: their weight so far, and what the action really saved."""
    [limit] = capacity.limits
    unlimited = capacity.unlimited(len(problem.costs.actions))
    gain = across(deciders, lambda decider: decider.priority(limit, unlimited))
    saving = saving_from_place(problem, deciders, limit, unlimited)

    pool = problem.pool(problem.splits.judged)
    grid = open_grid(gain, problem.table.sample(gain))
    [tally] = problem.table.tally(Query([grid], [pool.weight, pool.weight * saving], (), (gain > 0.0) & pool.where))
    if not len(tally.rows):
        return [], []
    weights, savings = tally.sums[:, ::-1]  # (buckets,) each, from the highest gain down
    most_points = min(_CURVE_POINTS, int(tally.rows.sum()) // (2 * HIDDEN_AMONG) + 1)
    points = thinned(weights[None], most_points)
    return below(weights)[points].tolist(), below(savings)[points].tolist()
