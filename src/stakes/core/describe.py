"""These functions describe a rule and its limits in words."""

from collections.abc import Sequence

from stakes.core.constraints import Budget, Constraints, Limit
from stakes.core.costs import CostTable
from stakes.core.decider import Decider
from stakes.core.labels import period_or_column
from stakes.core.named_bands import NamedBands
from stakes.core.numbers import amount
from stakes.core.rules import Bands
from stakes.core.words import series


def describe(decider: Decider, constraints: Constraints, costs: CostTable, rule_words: str | None = None) -> str:
    """Return the whole policy in words, as a clause that can follow "The rule is to".

    It gives the knock-outs, the rule and its limits. `rule_words`, if given, replaces the rule's own description.
    """
    rest = _rule_and_limits_in_words(decider, decider.limits(constraints), costs, rule_words)
    first = [each.words(costs.actions) for each in decider.knock_outs]
    return "; else ".join([*first, rest])


def words_by_band(decider: Decider, costs: CostTable, bands: NamedBands | None) -> str | None:
    """Return the decider's rule in words that name the score's bands, or None unless it is thresholds on those."""
    return decider.rule.words_by_band(costs.actions, bands) if bands and isinstance(decider.rule, Bands) else None


def _rule_and_limits_in_words(decider: Decider, limits: Constraints, costs: CostTable, rule_words: str | None) -> str:
    """Return the rule in words, then a clause for each limit that affects it and one for the cases left over.

    `rule_words`, if given, replaces the rule's own description. A baseline that fills its limits by lot is described as
    a random draw instead.
    """
    if decider.rule.is_baseline and (drawn := drawn_at_random(decider, limits, costs)):
        return f"{random_draws(decider, drawn, limits.per)}, and {_left_over_in_words(decider, limits, costs)}"
    binding = decider.binding(limits)
    clauses = [
        _limit_in_words(decider, limits, limit)
        for limit in limits.limits
        if limit in binding or (decider.asks_for(limit) and decider.pays_overtime(limit))
    ]
    if any(limit.price_cap is None or len(costs.actions) > 2 for limit in binding):
        clauses.append(_left_over_in_words(decider, limits, costs) + _other_room_clause(decider, limits))
    return "; ".join([rule_words or decider.rule.words(costs.actions), *clauses])


def _other_room_clause(decider: Decider, limits: Constraints) -> str:
    """Return ", unless another limited action has room and is better", or "" where that cannot happen.

    It can only if several limited actions are optimised jointly, and the rule is not a baseline.
    """
    has_others = decider.needs_programme(limits) and not decider.rule.is_baseline
    return ", unless another limited action has room and is better" if has_others else ""


def drawn_at_random(decider: Decider, limits: Constraints, costs: CostTable) -> list[Limit]:
    """Return the capacities and budgets that a baseline rule, which treats all cases alike, would fill by lot.

    They are those that can turn a case away and, if there are expected costs, whose action is expected to save money.
    There are none if the cases can be ranked by what each would spend.
    """
    unlimited, pricing = limits.unlimited(len(costs.actions)), decider.pricing
    if pricing and limits.columns:  # The cases are then ranked by what each would spend.
        return []

    def is_wanted(action: int) -> bool:
        """Return whether the action is expected to cost less than every unlimited one. True without expected costs."""
        return pricing is None or (pricing.gain(action, unlimited).constant or 0) > 0

    return [limit for limit in limits.limits if decider.is_bound_by(limit) and any(map(is_wanted, limit.actions))]


def random_draws(decider: Decider, drawn: Sequence[Limit], per: str | None) -> str:
    """Return the words for a baseline that fills the `drawn` limits by lot, such as "review a random 20 per day"."""
    draws: dict[str, str] = {}
    for limit in sorted(drawn, key=lambda limit: limit.is_money):
        if not limit.is_money:
            unit = "" if limit.is_share or per else " cases"
            draws[limit.subject] = f"{limit.subject} a random {limit}{unit}{_per_group_words(per)}"
            continue
        taken = series(limit.labels.actions[action] for action in limit.actions if decider.rule.takes(action))
        draws[taken] = (
            f"{draws[taken]} within the budget"
            if taken in draws
            else f"{taken} at random up to {limit}{_per_group_words(per)}"
        )
    return series(draws.values())


def _per_group_words(per: str | None) -> str:
    """Return " per week" or " per region" for the column that a limit is `per`, or "" if that is None."""
    return "" if per is None else f" per {period_or_column(per)}"


def _limit_in_words(decider: Decider, limits: Constraints, limit: Limit) -> str:
    """Return the clause for one limit, such as "review at most 20 cases per day, highest score first"."""
    size = f"{limit}{' of' if limit.is_share else ''} cases{_per_group_words(limits.per)}"
    if limit.price_cap is not None:
        worth = ", where the gain is larger" if decider.weighs_costs else ""
        return f"past {size}, {limit.subject} at {amount(limit.price_cap)} more each{worth}"
    order = _order_in_words(decider, limits, limit)
    if isinstance(limit, Budget):
        spending = f"the spending ({limit.spending})" if len(limit.actions) > 1 else limit.spending
        return (
            f"{limit.subject} until {spending} would pass {limit}{_per_group_words(limits.per) or ' in all'}, {order}"
        )
    return f"{limit.subject} at most {size}, {order}"


def _order_in_words(decider: Decider, limits: Constraints, limit: Limit) -> str:
    """Return the words for which cases a capacity or budget serves first, such as "largest expected gain first"."""
    rule, pricing = decider.rule, decider.pricing
    if pricing is None:
        score = decider.score_ranked_by(limit)
        if score is None:
            return "drawn at random"
        return f"{'lowest' if score.lower_is_positive else 'highest'} {score.column} first"
    if decider.needs_programme(limits) and not limits.are_separate:
        return "chosen for the largest expected gain in all"
    if limit.is_money:
        return "largest expected gain for the money first"
    if rule.banded_score and not pricing.costs.columns:
        return f"largest gain expected from {rule.banded_score.column} alone first"
    return "largest expected gain first"


def _left_over_in_words(decider: Decider, limits: Constraints, costs: CostTable) -> str:
    """Return the words for what is done with the cases that a full limit turns away, such as "pass those left over"."""
    free = limits.unlimited(len(costs.actions))
    if (action := decider.overflow(free).constant) is not None:
        return f"{costs.actions[int(action)]} those left over"
    best = "pays more" if costs.profit else "costs less"
    # A rule of least expected cost names its surcharges itself. One of thresholds does not, so they are added here.
    as_if = decider.pricing.surcharge_words if decider.pricing and not decider.rule.weighs_costs else ""
    return f"{series((costs.actions[x] for x in free), 'or')} those left over, whichever {best} in expectation{as_if}"
