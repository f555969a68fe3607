"""How a capacity was used, and what more of it would bring."""

from collections.abc import Sequence

import numpy as np

from stakes.analysis.capacity.places import across
from stakes.analysis.evaluation.judging.scoring import Scoring
from stakes.analysis.evaluation.operations.serving import COUNT_DECIMALS, lone_limit, saving_from_place
from stakes.analysis.problem.problem import Problem
from stakes.analysis.tallies.binning import open_grid
from stakes.analysis.tallies.histogram import below, thinned
from stakes.backends.table import Query
from stakes.core import tolerances
from stakes.core.constraints import Budget, Limit
from stakes.core.decider import Decider
from stakes.core.describe import drawn_at_random, random_draws
from stakes.core.results import CapacityCurve, CapacityUse
from stakes.core.results.sizes import HIDDEN_AMONG
from stakes.core.words import series

_CURVE_POINTS = 80
_OVERTIME_DECIMALS = 6


def capacity_use(scoring: Scoring, policy: int) -> tuple[CapacityUse, ...]:
    problem, moments, uses = scoring.problem, scoring.moments, []
    present = np.flatnonzero(np.bincount(moments.groups))  # the groups that have judged rows
    pool = problem.pool(moments.parts)
    hindsight = scoring.candidates[policy].traits.is_hindsight
    # The quotas of a rule without a score come after the stated limits, and are no capacity.
    for use in moments.decisions[policy].allocation.limit_uses[: len(problem.constraints.limits)]:
        used = moments.workload(policy, use.limit)[present]
        slots = use.slots[present]
        past_limit = round(float(np.maximum(used - slots, 0).sum()), _OVERTIME_DECIMALS)
        values = None if hindsight else use.slot_values
        is_full = used >= slots * (1 - tolerances.PLACES_USED)
        is_full = is_full if use.turns_away is None else is_full | use.turns_away[present]
        uses.append(
            CapacityUse(
                action=use.limit.subject,
                limit=str(use.limit),
                per=problem.constraints.per,
                groups=len(present),
                full_groups=int(is_full.sum()),
                slots=round(float(slots.sum()), COUNT_DECIMALS),
                scaled=pool.batch is not None and not np.allclose(pool.batch[present], pool.sizes[present]),
                used=round(float(used.sum()), COUNT_DECIMALS),
                overtime_cases=0.0 if use.limit.price_cap is None else past_limit,
                shared_slots=round(use.shared, COUNT_DECIMALS),
                ranked_by=use.ranked_by,
                slot_value=None if values is None else float(values[present].mean()),
                cutoff=None if hindsight else use.cutoff(),
                spend=use.limit.spending if isinstance(use.limit, Budget) else None,
            )
        )
    return tuple(uses)


def baseline_label(scoring: Scoring, policy: int) -> str | None:
    """`always decline` is not what a baseline does if only some of the cases can be declined."""
    problem, candidate = scoring.problem, scoring.candidates[policy]
    if not candidate.traits.is_baseline:
        return None
    decider, actions, knock_outs = candidate.final, problem.costs.actions, problem.knock_outs
    limits = decider.limits(problem.constraints)
    if decider.pricing and (columns := dict.fromkeys([*decider.columns, *limits.columns])):
        return f"go by {series(columns)} alone"
    uses = scoring.moments.decisions[policy].allocation.limit_uses
    is_full = {use.limit for use in uses if use.turns_away is not None and use.turns_away.any()}
    if drawn := [limit for limit in drawn_at_random(decider, limits, problem.costs) if limit in is_full]:
        label = random_draws(decider, drawn, limits.per)
        rest = decider.overflow(limits.unlimited(len(actions))).constant
        # Of two actions, it goes without saying that the rest get the milder one.
        if rest is not None and (len(actions) > 2 or (problem.sides and rest != problem.sides.order[0])):
            label += f", {actions[int(rest)]} the rest"
        return f"{label}, knock-outs first" if knock_outs else label
    action = int(decider.rule.term.constant or 0)
    if any(rule.action != action for rule in knock_outs):
        return f"{actions[action]} all but the knock-outs"
    if problem.unseen and problem.unseen.action != action:
        return f"{actions[action]} every judged case"
    return None


def capacity_curve(scoring: Scoring) -> CapacityCurve | None:
    """For the cheapest policy that ranks by expected gain, as if all groups drew on one capacity."""
    problem, splits = scoring.problem, scoring.problem.splits
    ranking = [i for i, candidate in enumerate(scoring.candidates) if candidate.traits.weighs_each_case]
    if (limit := lone_limit(problem)) is None or limit.is_money or not ranking:
        return None
    policy = min(ranking, key=lambda position: scoring.policies[position].total_cost or 0)
    candidate = scoring.candidates[policy]
    workload, saving = _cumulative_savings(problem, candidate.when_judged(splits), limit)
    if not workload:
        return None
    slots = float(problem.rest.pool(splits.judged).slots(limit).sum())
    return CapacityCurve(candidate.name, limit.subject, slots, tuple(workload), tuple(saving))


def _cumulative_savings(problem: Problem, deciders: Sequence[Decider], limit: Limit) -> tuple[list[float], list[float]]:
    """The judged cases with a gain, from the highest down: their weight so far, and what the action really saved."""
    gain = across(deciders, lambda decider: decider.priority(limit.actions[0], problem.constraints))
    saving = saving_from_place(problem, deciders, limit)

    pool = problem.rest.pool(problem.splits.judged)
    grid = open_grid(gain, problem.table.sample(gain))
    [tally] = problem.table.tally(Query([grid], [pool.weight, pool.weight * saving], (), (gain > 0.0) & pool.where))
    if not len(tally.rows):
        return [], []
    weights, savings = tally.sums[:, ::-1]  # (buckets,) each, from the highest gain down
    most_points = min(_CURVE_POINTS, int(tally.rows.sum()) // (2 * HIDDEN_AMONG) + 1)
    points = thinned(weights[None], most_points)
    return below(weights)[points].tolist(), below(savings)[points].tolist()
