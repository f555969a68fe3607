"""What can be said of the cases whose outcomes were never seen: how many, and the rate at which another action pays."""

from stakes.analysis.problem.problem import Problem
from stakes.core.numbers import denoised
from stakes.core.results import UnobservedResult


def unobserved_result(problem: Problem) -> UnobservedResult | None:
    """With d[y] what today's action costs more than the other on outcome y, they break even at d[0] / (d[0] - d[1])."""
    unseen, sides, actions = problem.unseen, problem.sides, problem.costs.actions
    if unseen is None:
        return None
    instead = rate = pays_below = None
    if sides:
        instead = sides.order[-1] if unseen.action == sides.order[0] else sides.order[0]
        today, other = (problem.roles.mean_costs[action] for action in (unseen.action, instead))
        if_negative, if_positive = (float(today[y] - other[y]) for y in sides.negative_first)
        rate = if_negative / (if_negative - if_positive) if if_negative * if_positive < 0 else None
        pays_below = if_negative > 0 if rate is not None else if_negative + if_positive > 0
    return UnobservedResult(
        action=actions[unseen.action],
        condition=unseen.knock_out.condition,
        cases=denoised(float(unseen.among(problem.splits, problem.splits.judged)[0])),
        share=problem.unseen_per_seen / (1 + problem.unseen_per_seen),
        volume=unseen.volume,
        instead=None if instead is None else actions[instead],
        break_even_rate=rate,
        pays_below=pays_below,
    )
