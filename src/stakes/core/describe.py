"""A rule in words."""

from stakes.core.capacity import Capacity, Decider, Limit
from stakes.core.costs import CostTable
from stakes.core.numbers import amount, figure, plain
from stakes.core.rules import Always, Bands, Given, LeastCost, Likeliest
from stakes.core.words import series


def describe(decider: Decider, capacity: Capacity | None, costs: CostTable, kind: str) -> str:
    """A clause that can follow "The rule is to"."""
    rule = decider.rule
    clauses = [_rule(decider, costs, kind)]
    for limit in capacity.limits if capacity else ():
        if capacity and limit.action in rule.actions:
            clauses.append(_limit(decider, capacity, limit, costs))
    return "; ".join(clauses)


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
    if decider.pricing:
        order = "largest expected gain first"
    else:
        order = "in order of score" if isinstance(rule, Bands) and rule.cuts else "drawn at random"
    return f"{action} at most {size}, {order}"
