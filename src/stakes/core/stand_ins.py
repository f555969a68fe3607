"""A stand-in takes the place of a cost column that is known only after the outcome, in a cost that is foreseen."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction

from stakes.core import expression
from stakes.core.costs import Component, CostTable
from stakes.core.labels import find_label


@dataclass(frozen=True)
class StandIn:
    """This is a column's usual `value` or, if `per` names another column, its usual share of that."""

    value: Fraction
    per: str | None = None

    @property
    def tree(self) -> expression.Expression:
        """The stand-in as a formula."""
        return self.value if self.per is None else expression.Call("*", (self.value, expression.Name(self.per)))


# By column, and then by outcome.
StandIns = Mapping[str, Mapping[str, StandIn]]


def with_stand_ins(costs: CostTable, stand_ins: StandIns) -> CostTable:
    """Return the costs with each stand-in in place of its column, in the cells of its outcome."""
    if not stand_ins:
        return costs
    trees = [
        {
            column: each.tree
            for column, own in stand_ins.items()
            for outcome, each in own.items()
            if find_label(outcome, costs.outcomes) == y
        }
        for y in range(len(costs.outcomes))
    ]

    def foreseen(component: Component, outcome: int) -> Component:
        """Return one component of a cost, with this outcome's stand-ins in it."""
        tree = expression.substitute(component.tree, trees[outcome])
        return component if tree == component.tree else Component(component.name, expression.written(tree), tree)

    cells = tuple(tuple(tuple(foreseen(part, y) for part in cell) for y, cell in enumerate(row)) for row in costs.cells)
    return replace(costs, cells=cells)
