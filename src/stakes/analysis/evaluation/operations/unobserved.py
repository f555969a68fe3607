"""What can be said of the cases whose outcomes were never seen: how many, and the rate at which another action pays."""

import math
from dataclasses import replace

from stakes.analysis.evaluation.judged import JudgedEvaluation
from stakes.analysis.problem.problem import Problem
from stakes.core.constraints import ONE
from stakes.core.numbers import denoised
from stakes.core.results import Findings, UnobservedResult


def add_unobserved(evaluation: JudgedEvaluation, findings: Findings) -> Findings:
    """Add how many cases have no outcome, and the rate of positives among them at which another action would pay."""
    problem = evaluation.problem
    unseen, actions = problem.unseen, problem.costs.actions
    assert unseen
    by_action = problem.unseen_amount(ONE, problem.splits.judged)
    instead, rate, pays_below = _first_to_pay(problem, unseen.action) if problem.sides else (None, None, None)
    result = UnobservedResult(
        action=actions[unseen.action],
        condition=unseen.knock_out.condition,
        cases=denoised(float(by_action.sum())),
        share=problem.unseen_per_seen / (1 + problem.unseen_per_seen),
        volume=unseen.volume,
        instead=None if instead is None else actions[instead],
        break_even_rate=rate,
        pays_below=pays_below,
        workload={name: denoised(cases) for name, cases in zip(actions, by_action.tolist(), strict=True)},
    )
    return replace(findings, unobserved=result)


def _first_to_pay(problem: Problem, today: int) -> tuple[int, float | None, bool]:
    """The action that is first to beat today's as the share of positives moves its way, and where it starts to.

    With d[y] what today's action costs more than the other on outcome y, they break even at d[0] / (d[0] - d[1]).
    Loosening means a milder action or, if today's is the mildest, a stronger one.
    """
    assert problem.sides
    order, costs = problem.sides.order, problem.roles.mean_costs
    options: list[tuple[float, int, float | None, bool]] = []  # each after the range of rates over which it pays
    for other in order[: order.index(today)] or order[1:]:
        if_negative, if_positive = (float(costs[today][y] - costs[other][y]) for y in problem.sides.negative_first)
        if if_negative * if_positive < 0:
            rate, pays_below = if_negative / (if_negative - if_positive), if_negative > 0
            options.append((rate if pays_below else 1 - rate, other, rate, pays_below))
        else:
            always_pays = if_negative + if_positive > 0
            options.append((math.inf if always_pays else -math.inf, other, None, always_pays))
    return max(options, key=lambda option: option[0])[1:]
