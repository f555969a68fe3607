"""The action of least expected cost, where some actions carry a fixed price that keeps them to a target."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

from stakes.core.numbers import plain
from stakes.core.rules.least_cost import LeastCost
from stakes.core.rules.rule import Rule
from stakes.core.terms import Term
from stakes.core.words import series


@dataclass(frozen=True)
class Priced(Rule):
    """`prices` pairs an action with what is added to its cost when deciding. Nobody pays that."""

    least_cost: LeastCost
    prices: tuple[tuple[int, Fraction], ...]

    @cached_property
    def surcharged(self) -> LeastCost:
        costs = self.least_cost.costs
        for action, price in self.prices:
            costs = costs.with_surcharge(action, price)
        return replace(self.least_cost, costs=costs)

    @property
    def term(self) -> Term:
        return self.surcharged.term

    @property
    def columns(self) -> tuple[str, ...]:
        return self.least_cost.columns

    @property
    def surcharges(self) -> tuple[tuple[int, Fraction], ...]:
        return self.prices

    @property
    def weighs_costs(self) -> bool:
        return True

    def takes(self, action: int) -> bool:
        return self.least_cost.takes(action)

    def words(self, actions: Sequence[str]) -> str:
        changes = [
            f"{actions[action]} were {plain(abs(price))} {'dearer' if price > 0 else 'cheaper'}"
            for action, price in self.prices
        ]
        return f"{self.least_cost.words(actions)}, as if {series(changes)}"

    def saved(self, actions: Sequence[str]) -> dict[str, object]:
        return {"type": "priced", "prices": {actions[action]: price for action, price in self.prices}}
