"""A rule in words."""

from stakes.core.capacity import Capacity, Decider, Limit
from stakes.core.costs import CostTable
from stakes.core.numbers import amount, figure, plain
from stakes.core.rules import Always, Bands, Given, LeastCost, Likeliest
from stakes.core.words import series


def describe(decider: Decider, capacity: Capacity | None, costs: CostTable, kind: str) -> str:
    """A clause that can follow "The rule is to"."""
    rule = decider.rule
    limits = [limit for limit in capacity.limits if limit.action in rule.actions] if capacity else []
    if capacity is None or not limits:
        return _rule(decider, costs, kind)
    binding = [limit for limit in limits if decider.is_bound_by(limit)]
    if isinstance(rule, Always) and binding:
        return f"{random_draw(capacity, binding[0], costs)}, and {_overflow(decider, capacity, costs)}"
    clauses = [_limit(decider, capacity, x, costs) for x in limits if x in binding or x.overtime is not None]
    if any(limit.overtime is None or len(costs.actions) > 2 for limit in binding):
        clauses.append(_overflow(decider, capacity, costs))
    return "; ".join([_rule(decider, costs, kind), *clauses])


def random_draw(capacity: Capacity, limit: Limit, costs: CostTable) -> str:
    """What a baseline comes to when its action is limited."""
    size = f"{limit}{'' if limit.is_share else ' cases' * (capacity.per is None)}"
    return f"{costs.actions[limit.action]} a random {size}" + (f" per {capacity.per}" if capacity.per else "")


def _rule(decider: Decider, costs: CostTable, kind: str) -> str:
    rule, actions = decider.rule, costs.actions
    match rule:
        case Always():
            return f"{actions[rule.action]} every case"
        case Given():
            return f"do as the column {rule.column} says"
        case Likeliest():
            return "act on the likeliest outcome"
        case Bands():
            rule = rule.reached
            # A tuned threshold is a case's own score, so rounding it could move that case.
            shown = [rule.score.turned(cut) for cut in rule.cuts]
            cuts = [plain(cut) if kind in ("tuned", "constrained", "stated") else figure(cut, 6) for cut in shown]
            sign = "<=" if rule.score.lower_is_positive else ">="
            tests = [
                f"{actions[action]} when {rule.score.column} {sign} {cut}"
                for cut, action in zip(cuts, rule.actions[1:], strict=True)
            ]
            mildest = actions[rule.actions[0]]
            return f"{', else '.join(tests[::-1])}, otherwise {mildest}" if tests else f"{mildest} every case"
    if kind == "perfect":
        return "take the cheapest action, knowing the outcome"
    scores, calibrated = len(rule.probabilities.scores), "calibrated " * bool(rule.probabilities.calibrators)
    chances = f"{calibrated}{rule.columns[0]}" if scores == 1 else f"the {calibrated}probabilities"
    return f"take the action of least expected cost, given {series([chances, *rule.columns[scores:]])}"


def _limit(decider: Decider, capacity: Capacity, limit: Limit, costs: CostTable) -> str:
    size = f"{limit}{' of' if limit.is_share else ''} cases" + (f" per {capacity.per}" if capacity.per else "")
    action, rule = costs.actions[limit.action], decider.rule
    if limit.overtime is not None:
        worth = ", where the gain is larger" if isinstance(rule, LeastCost) else ""
        return f"past {size}, {action} at {amount(limit.overtime)} more each{worth}"
    if decider.pricing and isinstance(rule, Bands) and not decider.pricing.costs.columns:
        order = f"largest gain expected from {rule.score.column} alone first"
    elif decider.pricing:
        order = "largest expected gain first"
    elif isinstance(rule, Bands) and rule.cuts:
        highest = (limit.action == rule.actions[-1]) != rule.score.lower_is_positive
        order = f"{'highest' if highest else 'lowest'} {rule.score.column} first"
    else:
        order = "drawn at random"
    return f"{action} at most {size}, {order}"


def _overflow(decider: Decider, capacity: Capacity, costs: CostTable) -> str:
    """What becomes of the cases that get no place."""
    free = capacity.unlimited(len(costs.actions))
    if (action := decider.overflow(free).constant) is not None:
        return f"{costs.actions[int(action)]} those left over"
    best = "pays more" if costs.profit else "costs less"
    return f"{series((costs.actions[x] for x in free), 'or')} those left over, whichever {best} in expectation"
