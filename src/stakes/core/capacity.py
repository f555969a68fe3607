"""Limits on how often an action may be taken, and who gets the places."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property

from stakes.core import expression, terms, tolerances
from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.expression import Expression
from stakes.core.knock_outs import NONE, KnockOuts
from stakes.core.numbers import exact, figure
from stakes.core.per_action import PerAction, values_by_action
from stakes.core.records import record
from stakes.core.rules import LeastCost, Rule
from stakes.core.terms import Term
from stakes.core.truth import Reading


@record
class Limit:
    """At most `size` places, or that share of the cases. With `overtime`, more are allowed at that extra price each.

    With `spend` it is a budget: `size` is money, of which a case that gets the action takes that much.
    """

    action: int
    size: Fraction
    is_share: bool
    overtime: Fraction | None = None
    spend: Expression | None = None

    @cached_property
    def usage(self) -> Term:
        """The places that one case takes."""
        return terms.number(1) if self.spend is None else terms.from_expression(self.spend)

    def per_place(self, gain: Term) -> Term:
        """A case that spends nothing ranks by its gain, ahead of those that spend."""
        return gain if self.spend is None else gain / terms.apply("max", self.usage, tolerances.NO_SPENDING)

    @property
    def can_round_to_nothing(self) -> bool:
        """Whether a small batch gets no place at all, although a large one would."""
        return self.is_share and self.size > 0 and self.overtime is None

    def __str__(self) -> str:
        return f"{figure(100 * self.size, 12)}%" if self.is_share else figure(self.size, 12)


@record
class Capacity:
    limits: tuple[Limit, ...]
    per: str | None = None

    @property
    def budget(self) -> Limit | None:
        """A budget is never one of several limits."""
        return self.limits[0] if self.limits[0].spend is not None else None

    @property
    def columns(self) -> tuple[str, ...]:
        """Those that the spending reads."""
        spends = (limit.spend for limit in self.limits if limit.spend is not None)
        return tuple(dict.fromkeys(name for spend in spends for name in expression.names(spend)))

    def of_size(self, size: Fraction) -> "Capacity":
        """Of one limit."""
        [limit] = self.limits
        return replace(self, limits=(replace(limit, size=size),))

    def unlimited(self, actions: int) -> list[int]:
        return [action for action in range(actions) if all(limit.action != action for limit in self.limits)]


@record
class Decider:
    """A rule, with the knock-outs that come before it and what it needs when an action is full.

    `pricing` gives expected costs. They rank the cases for a limited action and pick the next best action.
    Without it, cases are ranked by the rule's score if it has one, and those left over get `fallback`.
    A case that a knock-out decides takes its place first, and is never turned away.
    """

    rule: Rule
    pricing: LeastCost | None = None
    fallback: int | None = None
    knock_outs: KnockOuts = NONE

    @cached_property
    def term(self) -> Term:
        """Each case's action, before any capacity."""
        return self.knock_outs.before(self.rule.term)

    @property
    def readings(self) -> tuple[Reading, ...]:
        priced = self.pricing.readings if self.pricing else ()
        return tuple(dict.fromkeys([*self.knock_outs.readings, *self.rule.readings, *priced]))

    def reads(self, capacity: Capacity | None) -> tuple[str, ...]:
        """Every column that a decision under this capacity needs."""
        for_capacity = (*capacity.columns, *filter(None, [capacity.per])) if capacity else ()
        return tuple(dict.fromkeys([*self.columns, *(each.column for each in self.readings), *for_capacity]))

    @property
    def columns(self) -> tuple[str, ...]:
        """Those that it reads as numbers."""
        return tuple(dict.fromkeys([*self.rule.columns, *(self.pricing.columns if self.pricing else ())]))

    def needs_transport(self, capacity: Capacity) -> bool:
        """Whether the limits interact, so that the whole batch is one optimisation."""
        return self.rule.weighs_costs and len(capacity.limits) > 1

    def is_bound_by(self, limit: Limit) -> bool:
        """Whether the limit can turn a case away. It cannot undo decisions that were already made."""
        return self.rule.takes(limit.action) and not self.rule.is_already_made and not self.pays_overtime(limit)

    def pays_overtime(self, limit: Limit) -> bool:
        """A rule that does not weigh costs keeps its decisions past the limit, and pays for them."""
        return limit.overtime is not None and not self.rule.weighs_costs

    def priority(self, limit: Limit, unlimited: Sequence[int]) -> Term:
        """Among the cases that the rule gives the limited action, the highest go first."""
        if self.pricing:
            return limit.per_place(self.pricing.gain(limit.action, unlimited))
        score = self.rule.priority(limit.action)
        return score.term if score else terms.number(0.0)

    def overflow(self, unlimited: Sequence[int]) -> Term:
        """The action for a case that gets no place."""
        if self.pricing:
            return self.pricing.choice(unlimited)
        return terms.number(unlimited[0] if self.fallback is None else self.fallback)


def needs_expected_costs(capacity: Capacity | None) -> bool:
    """Whether bands of the score cannot stand in for least expected cost: they weigh no overtime and no other limit."""
    return capacity is not None and (len(capacity.limits) > 1 or capacity.limits[0].overtime is not None)


def least_cost_decider(least_cost: LeastCost, bands: Rule | None, capacity: Capacity | None) -> Decider:
    """`bands` is the same rule as thresholds, if it can be. They are what is printed, so they decide if able."""
    return Decider(least_cost if bands is None or needs_expected_costs(capacity) else bands, least_cost)


def parse_capacity(
    capacity: PerAction | None, per: str | None, overtime: PerAction | None, actions: Sequence[str], default: int | None
) -> Capacity | None:
    """`default` is the action that a bare number limits, where only one makes sense."""
    sizes = values_by_action(capacity, Arg.CAPACITY, actions, default)
    prices = values_by_action(overtime, Arg.OVERTIME, actions, next(iter(sizes)) if len(sizes) == 1 else default)
    if not sizes:
        return None
    if unlimited := [actions[action] for action in prices if action not in sizes]:
        raise StakesError(f"{Arg.OVERTIME} prices {listing(unlimited)}, which has no {Arg.CAPACITY}.")
    if len(sizes) == len(actions):
        raise StakesError(
            f"{Arg.CAPACITY} limits every action, so some cases could get none. Leave one without a limit."
        )
    return Capacity(tuple(_limit(action, sizes[action], prices.get(action)) for action in sorted(sizes)), per)


def parse_budget(budget: PerAction, spend: Expression, actions: Sequence[str], default: int | None) -> Limit:
    sizes = values_by_action(budget, Arg.BUDGET, actions, default)
    if len(sizes) != 1:
        raise StakesError(f"{Arg.BUDGET} is for one action, since {Arg.SPEND} says what one action spends.")
    [(action, size)] = sizes.items()
    if str(size).strip().endswith("%") or (money := exact(size, Arg.BUDGET)) < 0:
        raise StakesError(f"{Arg.BUDGET} must be an amount of zero or more, not {quoted(size)}.")
    return Limit(action, money, False, spend=spend)


def _limit(action: int, size: object, overtime: object) -> Limit:
    is_share = isinstance(size, str) and size.strip().endswith("%")
    number = exact(size, Arg.CAPACITY)
    if number < 0 or (number > 1 if is_share else number.denominator != 1):
        raise StakesError(f"{Arg.CAPACITY} must be a whole number of cases or a share such as 5%, not {quoted(size)}.")
    price = None if overtime is None else exact(overtime, Arg.OVERTIME)
    if price is not None and price < 0:
        raise StakesError(
            f"{Arg.OVERTIME} is an extra price for each case past capacity; it cannot be {quoted(overtime)}."
        )
    return Limit(action, number, is_share, price)
