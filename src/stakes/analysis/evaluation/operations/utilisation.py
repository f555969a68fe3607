"""Reports how a capacity or a team was used, and what more of it would bring."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from stakes.analysis.capacity.places import term_by_part
from stakes.analysis.evaluation.judged import JudgedEvaluation
from stakes.analysis.evaluation.judging.scoring import Scoring
from stakes.analysis.evaluation.judging.serving import COUNT_DECIMALS, lone_limit, saving_from_place
from stakes.analysis.problem.problem import Problem
from stakes.analysis.tallies.binning import open_grid
from stakes.analysis.tallies.histogram import below, thinned
from stakes.backends.table import Query
from stakes.core import tolerances
from stakes.core.constraints import Budget, Limit
from stakes.core.decider import Decider
from stakes.core.results import CapacityCurve, CapacityUse, Findings, Staffing
from stakes.core.results.sizes import HIDDEN_AMONG

_CURVE_POINTS = 80
_OVERTIME_DECIMALS = 6


def capacity_use(scoring: Scoring, policy: int) -> tuple[CapacityUse, ...]:
    """Return how the policy at this position used each stated capacity, budget or team on the judged rows.

    Each entry has the amount available and used, the number of full batches, the overtime, and the priority that a case
    needed to be served.
    """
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


def add_staffing(evaluation: JudgedEvaluation, findings: Findings) -> Findings:
    """Add the size and the pay of the team that the described policy needs, if the problem has a team."""
    if (team := evaluation.problem.constraints.team) is None:
        return findings
    people, policy = evaluation.scoring.people[evaluation.described], findings.policies[evaluation.described]
    staffing = Staffing(
        action=evaluation.problem.costs.actions[team.action],
        staff=people,
        capacity=people * team.cases_each,
        cases_each=team.cases_each,
        pay_each=team.pay,
        pay=policy.staff_cost,
        total_cost=policy.total_cost or 0,
        is_saved=team.is_fixed,
    )
    return replace(findings, staffing=staffing)


def add_capacity_curve(evaluation: JudgedEvaluation, findings: Findings) -> Findings:
    """Add the curve of the saving against the number of cases that get a limited action, or None if there is none."""
    return replace(findings, capacity_curve=_capacity_curve(evaluation.scoring))


def _capacity_curve(scoring: Scoring) -> CapacityCurve | None:
    """Return the saving against the number of cases served, as if all batches drew on one capacity.

    It is of the cheapest policy that ranks by expected gain. It is None unless there is one, with a single limit that
    counts cases.
    """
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
    """Return two running totals over the judged cases: their weight, and what the limited action really saved on them.

    Only cases that are expected to gain from it count, in falling order of that gain, and the totals are thinned to at
    most about 80 points. `deciders` has a rule for each fold or side of the split, or just one for all.
    """
    gain = term_by_part(deciders, lambda decider: decider.priority(limit.actions[0], problem.constraints))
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
