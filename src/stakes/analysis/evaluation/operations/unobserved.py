"""Reports on the cases whose outcomes were never seen: how many there are, and when another action would pay."""

import math
from dataclasses import replace
from typing import NamedTuple

from stakes.analysis.evaluation.judged import JudgedEvaluation
from stakes.analysis.problem.problem import Problem
from stakes.core.constraints import ONE
from stakes.core.numbers import denoised
from stakes.core.results import Findings, UnobservedResult


class _Alternative(NamedTuple):
    """Holds another action for the cases without outcomes, and the rates of positives among them at which it pays.

    `break_even_rate` is None if it pays at every rate or at none, and `pays_below` then says whether it always does.
    """

    action: int
    break_even_rate: float | None
    pays_below: bool


def add_unobserved(evaluation: JudgedEvaluation, findings: Findings) -> Findings:
    """Add how many cases have no outcome, and the rate of positives among them at which another action would pay."""
    problem = evaluation.problem
    unseen, actions = problem.unseen, problem.costs.actions
    assert unseen
    by_action = problem.unseen_amount(ONE, problem.splits.judged)
    instead, rate, pays_below = _best_alternative(problem, unseen.action) if problem.sides else (None, None, None)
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


def _best_alternative(problem: Problem, today: int) -> _Alternative:
    """Return the best other action for the cases that got the action `today`, and so have no known outcome.

    That is the one which is cheaper over the widest range of their unknown rate of positives. It comes with the
    break-even rate, and whether it pays below that rate. Only milder actions are tried or, if today's is the mildest,
    stronger ones.

    With d[y] what today's action costs more than the other on outcome y, they break even at d[0] / (d[0] - d[1]).
    """
    assert problem.sides
    order, costs = problem.sides.order, problem.roles.mean_costs
    options: list[tuple[float, _Alternative]] = []  # The number is the width of the range of rates over which it pays.
    for other in order[: order.index(today)] or order[1:]:
        if_negative, if_positive = (float(costs[today][y] - costs[other][y]) for y in problem.sides.negative_first)
        if if_negative * if_positive < 0:
            rate, pays_below = if_negative / (if_negative - if_positive), if_negative > 0
            options.append((rate if pays_below else 1 - rate, _Alternative(other, rate, pays_below)))
        else:
            always_pays = if_negative + if_positive > 0
            options.append((math.inf if always_pays else -math.inf, _Alternative(other, None, always_pays)))
    return max(options, key=lambda option: option[0])[1]
