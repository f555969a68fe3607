"""A rule and its capacity, in words."""

from stakes.core.capacity import Capacity, Decider, Limit
from stakes.core.costs import CostTable
from stakes.core.expression import written
from stakes.core.labels import column_and_period
from stakes.core.numbers import amount
from stakes.core.words import series


def describe(decider: Decider, capacity: Capacity | None, costs: CostTable) -> str:
    """A clause that can follow "The rule is to"."""
    rest = _after_knock_outs(decider, capacity, costs)
    first = [each.words(costs.actions) for each in decider.knock_outs]
    return "; else ".join([*first, rest])


def _after_knock_outs(decider: Decider, capacity: Capacity | None, costs: CostTable) -> str:
    rule = decider.rule
    limits = [limit for limit in capacity.limits if rule.takes(limit.action)] if capacity else []
    if capacity is None or not limits:
        return rule.words(costs.actions)
    binding = [limit for limit in limits if decider.is_bound_by(limit)]
    if rule.is_baseline and binding:
        return f"{random_draw(capacity, binding[0], costs)}, and {_overflow(decider, capacity, costs)}"
    clauses = [_limit(decider, capacity, x, costs) for x in limits if x in binding or x.overtime is not None]
    if any(limit.overtime is None or len(costs.actions) > 2 for limit in binding):
        clauses.append(_overflow(decider, capacity, costs))
    return "; ".join([rule.words(costs.actions), *clauses])


def random_draw(capacity: Capacity, limit: Limit, costs: CostTable) -> str:
    """What a baseline comes to when its action is limited."""
    if limit.spend is not None:
        return f"{costs.actions[limit.action]} at random up to {limit}{_per(capacity)}"
    size = f"{limit}{'' if limit.is_share else ' cases' * (capacity.per is None)}"
    return f"{costs.actions[limit.action]} a random {size}{_per(capacity)}"


def _per(capacity: Capacity) -> str:
    if capacity.per is None:
        return ""
    column, period = column_and_period(capacity.per)
    return f" per {period or column}"


def _limit(decider: Decider, capacity: Capacity, limit: Limit, costs: CostTable) -> str:
    size = f"{limit}{' of' if limit.is_share else ''} cases{_per(capacity)}"
    action, rule = costs.actions[limit.action], decider.rule
    if limit.overtime is not None:
        worth = ", where the gain is larger" if rule.weighs_costs else ""
        return f"past {size}, {action} at {amount(limit.overtime)} more each{worth}"
    if decider.pricing and limit.spend is not None:
        order = "largest expected gain for the money first"
    elif decider.pricing and rule.banded_score and not decider.pricing.costs.columns:
        order = f"largest gain expected from {rule.banded_score.column} alone first"
    elif decider.pricing:
        order = "largest expected gain first"
    elif score := rule.priority(limit.action):
        order = f"{'lowest' if score.lower_is_positive else 'highest'} {score.column} first"
    else:
        order = "drawn at random"
    if limit.spend is not None:
        return f"{action} until {written(limit.spend)} would pass {limit}{_per(capacity) or ' in all'}, {order}"
    return f"{action} at most {size}, {order}"


def _overflow(decider: Decider, capacity: Capacity, costs: CostTable) -> str:
    """What becomes of the cases that get no place."""
    free = capacity.unlimited(len(costs.actions))
    if (action := decider.overflow(free).constant) is not None:
        return f"{costs.actions[int(action)]} those left over"
    best = "pays more" if costs.profit else "costs less"
    return f"{series((costs.actions[x] for x in free), 'or')} those left over, whichever {best} in expectation"
