"""A surcharge is how a rule of least expected cost allows for a constraint."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction

from stakes.core import expression, terms
from stakes.core.costs import CostTable
from stakes.core.expression import Call, Expression
from stakes.core.numbers import plain
from stakes.core.terms import Term


@dataclass(frozen=True)
class Surcharge:
    """A surcharge is what a rule adds to a cost when it decides, so as to keep a constraint. Nobody pays it.

    It is `price` for each unit of `for_each`. It applies to `action` under `outcome` or, if that is None, under all
    outcomes.
    """

    action: int
    outcome: int | None
    price: Fraction
    for_each: Expression = Fraction(1)

    def words(self, costs: CostTable) -> str:
        """Return the surcharge as a clause that can follow "as if", such as "review were 3 dearer"."""
        text = f"{costs.actions[self.action]} were {plain(abs(self.price))} {'dearer' if self.price > 0 else 'cheaper'}"
        if self.for_each != 1:
            text += f" for each unit of {expression.written(self.for_each)}"
        return text if self.outcome is None else f"{text} where the outcome is {costs.outcomes[self.outcome]}"


def surcharged(costs: CostTable, surcharges: Iterable[Surcharge]) -> CostTable:
    """Return the costs with these surcharges added."""
    for each in surcharges:
        added = each.price if each.for_each == 1 else Call("*", (each.price, each.for_each))
        costs = costs.with_surcharge(each.action, each.outcome, added)
    return costs


def cell_terms(costs: CostTable) -> list[list[Term]]:
    """Return the costs as per-case formulas, by action and outcome. Equal cells share one."""
    shared = {cell: terms.from_expression(cell) for row in costs.resolved for cell in row}
    return [[shared[cell] for cell in row] for row in costs.resolved]
