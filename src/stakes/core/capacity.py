"""Limits on how often an action may be taken, and who gets the places."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from stakes.core import terms
from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.expression import Call, Expression
from stakes.core.numbers import exact, figure
from stakes.core.per_action import PerAction, values_by_action
from stakes.core.rules import Bands, LeastCost, Rule
from stakes.core.terms import Term


@dataclass(frozen=True)
class Limit:
    """At most `size` places, or that share of the cases. With `overtime`, more are allowed at that extra price each.

    A case that gets the action takes `usage` places, which must be above zero. `analysis.capacity` meets the limit
    within a batch; `priced` meets it on average, by a rule that needs no batch.
    """

    action: int
    size: Fraction
    is_share: bool
    overtime: Fraction | None = None
    usage: Expression = Fraction(1)

    def priced(self, rule: LeastCost, price: Fraction) -> LeastCost:
        """The rule, if each place cost this much more. A batch's cutoff is the price at which it just fills."""
        return replace(rule, costs=rule.costs.with_surcharge(self.action, Call("*", (price, self.usage))))

    @property
    def can_round_to_nothing(self) -> bool:
        """Whether a small batch gets no place at all, although a large one would."""
        return self.is_share and self.size > 0 and self.overtime is None

    def __str__(self) -> str:
        return f"{figure(100 * self.size, 12)}%" if self.is_share else figure(self.size)


@dataclass(frozen=True)
class Capacity:
    limits: tuple[Limit, ...]
    per: str | None = None

    def __post_init__(self) -> None:
        for limit in self.limits:
            if limit.usage != 1 and (len(self.limits) > 1 or limit.overtime is not None or limit.is_share):
                raise ValueError("A limit that cases use in different amounts must be one number, with no overtime.")

    def unlimited(self, actions: int) -> list[int]:
        return [action for action in range(actions) if all(limit.action != action for limit in self.limits)]


@dataclass(frozen=True)
class Decider:
    """A rule, with what it needs when an action is full.

    `pricing` gives expected costs. They rank the cases for a limited action and pick the next best action.
    Without it, cases are ranked by the rule's score if it has one, and those left over get `fallback`.
    """

    rule: Rule
    pricing: LeastCost | None = None
    fallback: int | None = None

    @property
    def columns(self) -> tuple[str, ...]:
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
            return self.pricing.gain(limit.action, unlimited) / terms.from_expression(limit.usage)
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


def least_cost_decider(least_cost: LeastCost, bands: Bands | None, capacity: Capacity | None) -> Decider:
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
