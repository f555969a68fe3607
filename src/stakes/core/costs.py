"""The table of what each action costs under each actual outcome."""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, Self

from stakes.core import expression, limits
from stakes.core.envelope import Line
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.expression import Call, Expression, Monomial, Name
from stakes.core.labels import find_label
from stakes.core.numbers import Number

FLAG, PASS = "flag", "pass"
POSITIVE, NEGATIVE = "positive", "negative"


def two_shares(share: Fraction, positive: int | None) -> list[Fraction]:
    """The positive outcome's share and the rest, in the order of the outcomes."""
    return [1 - share, share] if positive else [share, 1 - share]


@dataclass(frozen=True)
class Parameter:
    """A named estimate. It has no value only while it is the one being varied. `label` is what text calls it."""

    value: Fraction | None
    low: Fraction | None = None
    high: Fraction | None = None
    source: str | None = None
    label: str | None = None


@dataclass(frozen=True)
class Component:
    """One part of a cell, as the user stated it: a profit in a table of profits."""

    name: str | None
    text: str
    tree: Expression


@dataclass(frozen=True)
class Sides:
    """Where a two-outcome problem's roles are in its table. Actions in `order` suit ever higher scores."""

    positive: int
    order: tuple[int, ...]

    @property
    def negative(self) -> int:
        return 1 - self.positive

    @property
    def negative_first(self) -> list[int]:
        return [self.negative, self.positive]

    def cell(self, name: str) -> tuple[int, int]:
        """The action and outcome of `tp`, `fp`, `fn` or `tn`."""
        return self.order[-1 if name[1] == "p" else 0], self.positive if name in ("tp", "fn") else self.negative


@dataclass(frozen=True)
class CostTable:
    """`cells[action][outcome]` lists the components that add up to that cell."""

    actions: tuple[str, ...]
    outcomes: tuple[str, ...]
    cells: tuple[tuple[tuple[Component, ...], ...], ...]
    profit: bool = False
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    fixed_costs: Mapping[str, Fraction] = field(default_factory=dict)
    unit: str | None = None
    scope: str | None = None
    omitted: tuple[str, ...] = ()
    shorthand: bool = False  # stated as fp, fn, tp and tn: the first action is flag, the first outcome positive
    arrays: Mapping[str, Any] = field(default_factory=dict, compare=False, repr=False)

    @property
    def generic(self) -> bool:
        """Whether the outcomes still wait for the labels of some data."""
        return self.shorthand and self.outcomes == (POSITIVE, NEGATIVE)

    def positions(self) -> Iterator[tuple[int, int]]:
        return ((action, outcome) for action in range(len(self.actions)) for outcome in range(len(self.outcomes)))

    def cell_name(self, action: int, outcome: int) -> str:
        if self.shorthand:
            return (("tp", "fp"), ("fn", "tn"))[action][outcome]
        return f"{self.actions[action]}.{self.outcomes[outcome]}"

    def stated(self, action: int, outcome: int) -> Expression:
        """The cell in the user's terms, with its parameters still named."""
        trees = tuple(component.tree for component in self.cells[action][outcome])
        return trees[0] if len(trees) == 1 else Call("+", trees)

    @cached_property
    def resolved(self) -> tuple[tuple[Expression, ...], ...]:
        """Each cell as a cost, with the parameters put in. Any name left is a column."""
        values = {}
        for name, parameter in self.parameters.items():
            if parameter.value is None:
                raise StakesError(f"The cost {quoted(name)} has no value. State it, or vary it in `compare`.")
            values[name] = parameter.value
        return tuple(
            tuple(self._resolve(action, outcome, values) for outcome in range(len(self.outcomes)))
            for action in range(len(self.actions))
        )

    def _resolve(self, action: int, outcome: int, values: Mapping[str, Fraction]) -> Expression:
        tree = self.stated(action, outcome)
        try:
            return expression.substitute(expression.negated(tree) if self.profit else tree, values)
        except StakesError as error:
            raise StakesError(
                f"Cannot work out the cost {quoted(self.cell_name(action, outcome))}: {error.template}"
            ) from None

    @cached_property
    def columns(self) -> tuple[str, ...]:
        named = (name for a, y in self.positions() for name in expression.names(self.stated(a, y)))
        return tuple(name for name in dict.fromkeys(named) if name not in self.parameters)

    @cached_property
    def expanded(self) -> tuple[tuple[dict[Monomial, Fraction], ...], ...]:
        return tuple(tuple(map(expression.expand, row)) for row in self.resolved)

    @cached_property
    def cost_terms(self) -> tuple[Monomial, ...]:
        """The per-case terms that the cells are made of. The constant 1 comes first."""
        terms = tuple(dict.fromkeys([(), *(term for row in self.expanded for cell in row for term in cell)]))
        limits.check_limit(len(terms) - 1, limits.PER_CASE_TERMS, "per-case terms in the costs")
        return terms

    def coefficients(self, cost_terms: Sequence[Monomial]) -> list[list[list[Fraction]]]:
        """Indexed by action, outcome and position in `cost_terms`."""
        return [[[cell.get(term, Fraction(0)) for term in cost_terms] for cell in row] for row in self.expanded]

    def unit_cost(self, action: int, outcome: int) -> Fraction | None:
        """None if it varies by case."""
        cell = self.resolved[action][outcome]
        return cell if isinstance(cell, Fraction) else None

    def matrix(self) -> list[list[Fraction]]:
        """The costs as numbers, for the jobs that have no cases to take columns from."""
        if self.columns:
            raise StakesError(
                f"These costs vary by case: {listing(self.columns)} is not among the parameters, so it is a column. "
                "Per-case costs need cases: use `evaluate`, or give it a value."
            )
        return [[cell[0] for cell in row] for row in self.coefficients([()])]

    @cached_property
    def least(self) -> Fraction:
        """The cheapest cell of constant costs."""
        return min(map(min, self.matrix()))

    def mentions(self, action: int, outcome: int, names: Container[str]) -> bool:
        return any(name in names for name in expression.names(self.stated(action, outcome)))

    def degree(self, *variables: str) -> int:
        return max(expression.degree(self.stated(a, y), frozenset(variables)) for a, y in self.positions())

    def with_values(self, values: Mapping[str, Fraction | None]) -> Self:
        changed = {name: replace(self.parameters.get(name, Parameter(None)), value=x) for name, x in values.items()}
        return replace(self, parameters={**self.parameters, **changed})

    def with_cell_as_parameter(self, action: int, outcome: int, name: str) -> Self:
        """The same costs, with one cell set by a new parameter. A per-case cell is multiplied by it instead."""
        tree = self.stated(action, outcome)
        per_case = self.mentions(action, outcome, self.columns)
        known = {key: entry.value for key, entry in self.parameters.items() if entry.value is not None}
        value = Fraction(1) if per_case else expression.substitute(tree, known)
        cell = (Component(None, name, Call("*", (Name(name), tree)) if per_case else Name(name)),)
        cells = tuple(
            tuple(cell if (a, y) == (action, outcome) else old for y, old in enumerate(row))
            for a, row in enumerate(self.cells)
        )
        parameter = Parameter(value if isinstance(value, Fraction) else None)
        return replace(self, cells=cells, parameters={**self.parameters, name: parameter})

    def with_surcharge(self, action: int, outcome: int | None, surcharge: Expression) -> Self:
        """The same costs, with the action dearer by this much under one outcome or, if that is None, under all."""
        added = expression.negated(surcharge) if self.profit else surcharge

        def dearer(y: int) -> tuple[Component]:
            tree = Call("+", (self.stated(action, y), added))
            return (Component(None, expression.written(tree), tree),)

        row = tuple(dearer(y) if outcome in (None, y) else cell for y, cell in enumerate(self.cells[action]))
        return replace(self, cells=(*self.cells[:action], row, *self.cells[action + 1 :]))

    def sides(self, positive: int, typical: Sequence[Sequence[Number]]) -> Sides:
        """Order the actions by how much better they suit a positive than a negative, at `typical` costs."""
        if len(self.actions) == 2:
            for high, low in ((FLAG, PASS), (self.outcomes[positive], self.outcomes[1 - positive])):
                flag, other = find_label(high, self.actions), find_label(low, self.actions)
                if flag is not None and other is not None and (self.shorthand or high != FLAG):
                    return Sides(positive, (other, flag))
        lean = [row[positive] - row[1 - positive] for row in typical]
        return Sides(positive, tuple(sorted(range(len(lean)), key=lambda action: (-lean[action], -action))))

    def lines(self, positive: int) -> list[Line]:
        """Each action's expected cost against the probability of the positive outcome."""
        return [Line(row[1 - positive], row[positive] - row[1 - positive]) for row in self.matrix()]
