"""The action of least expected cost, where some actions carry a fixed price that keeps them to a target or a limit."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property

from stakes.core.expression import Call, Expression, written
from stakes.core.numbers import plain
from stakes.core.records import record
from stakes.core.rules.least_cost import LeastCost
from stakes.core.rules.rule import Rule
from stakes.core.terms import Term
from stakes.core.truth import Reading
from stakes.core.words import series


@record
class Priced(Rule):
    """`prices` pairs an action with what is added to its cost when deciding. Nobody pays that.

    `spend` pairs an action with its spending, if its price is for each unit of that and not for each case.
    """

    least_cost: LeastCost
    prices: tuple[tuple[int, Fraction], ...]
    spend: tuple[tuple[int, Expression], ...] = ()

    @cached_property
    def surcharged(self) -> LeastCost:
        costs = self.least_cost.costs
        for action, price in self.prices:
            spend = dict(self.spend).get(action)
            costs = costs.with_surcharge(action, price if spend is None else Call("*", (price, spend)))
        return replace(self.least_cost, costs=costs)

    @property
    def term(self) -> Term:
        return self.surcharged.term

    @property
    def columns(self) -> tuple[str, ...]:
        return self.surcharged.columns

    @property
    def readings(self) -> tuple[Reading, ...]:
        return self.least_cost.readings

    @property
    def surcharges(self) -> tuple[tuple[int, Fraction], ...]:
        return self.prices

    @property
    def spending(self) -> tuple[tuple[int, Expression], ...]:
        return self.spend

    @property
    def weighs_costs(self) -> bool:
        return True

    def takes(self, action: int) -> bool:
        return self.least_cost.takes(action)

    def words(self, actions: Sequence[str]) -> str:
        times = {action: f" for each unit of {written(spend)}" for action, spend in self.spend}
        changes = [
            f"{actions[action]} were {plain(abs(price))} {'dearer' if price > 0 else 'cheaper'}{times.get(action, '')}"
            for action, price in self.prices
        ]
        return f"{self.least_cost.words(actions)}, as if {series(changes)}"

    def saved(self, actions: Sequence[str]) -> dict[str, object]:
        return {
            "type": "priced",
            "prices": {actions[action]: price for action, price in self.prices},
            "for_each": {actions[action]: written(spend) for action, spend in self.spend},
        }
