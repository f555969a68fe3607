"""The cost table says what each action costs under each actual outcome."""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any, Self

from stakes.core import expression, limits
from stakes.core.arguments import Arg
from stakes.core.envelope import Line
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.expression import Call, Expression, Monomial, Name
from stakes.core.labels import find_label
from stakes.core.numbers import Number

FLAG, PASS = "flag", "pass"
POSITIVE, NEGATIVE = "positive", "negative"


def two_shares(share: Fraction, positive: int | None) -> list[Fraction]:
    """Return the shares of two outcomes as a list, with `share` at index `positive` and `1 - share` at the other.

    A `positive` of None counts as 0.
    """
    return [1 - share, share] if positive else [share, 1 - share]


def price_parameter(column: str) -> str:
    """Return the name of the parameter that holds a score's price, where that was given as a plain number."""
    return f"price.{column}"


@dataclass(frozen=True)
class Parameter:
    """A parameter is a named estimate that costs can refer to, with an optional range from `low` to `high`.

    `value` is None only while it is the one being varied. `source` says where the estimate came from, and `label` is
    what text calls it.
    """

    value: Fraction | None
    low: Fraction | None = None
    high: Fraction | None = None
    source: str | None = None
    label: str | None = None


@dataclass(frozen=True)
class Component:
    """A component is one part of a cell as the user stated it, so in a table of profits it is a profit.

    `text` is the formula as typed, and `tree` is the same once parsed. `name` is None if the cell is not split into
    named parts.
    """

    name: str | None
    text: str
    tree: Expression


@dataclass(frozen=True)
class Sides:
    """This says which of two outcomes is positive, and orders the actions from the mildest to the strongest.

    Both are given as positions in the cost table. Later actions in `order` suit higher scores.
    """

    positive: int
    order: tuple[int, ...]

    @property
    def negative(self) -> int:
        """The position of the negative outcome."""
        return 1 - self.positive

    @property
    def negative_first(self) -> list[int]:
        """The positions of the negative and then the positive outcome, for indexing arrays in that order."""
        return [self.negative, self.positive]

    def cell(self, name: str) -> tuple[int, int]:
        """Return the positions of the action and the outcome of the cell named `tp`, `fp`, `fn` or `tn`."""
        action = self.order[-1] if name in ("tp", "fp") else self.order[0]
        return action, self.positive if name in ("tp", "fn") else self.negative


@dataclass(frozen=True)
class CostTable:
    """A cost table has a cell for each action and outcome. Methods take both as positions in `actions` and `outcomes`.

    `cells[action][outcome]` lists the components that add up to that cell. They are profits if `profit` is set.
    `fixed_costs` is by model. `unit`, `scope` and `omitted` are the user's notes on the currency, on what the costs
    cover and on what they leave out. `arrays` holds per-case costs that were given as arrays, under the names by which
    the cells refer to them. `prices` has, by the column of a score, what it costs to get that for one case. A price is
    a formula on the parameters, and is a cost even in a table of profits.
    """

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
    prices: Mapping[str, Expression] = field(default_factory=dict)

    @property
    def has_placeholder_outcomes(self) -> bool:
        """Whether the outcomes are still called "positive" and "negative", and not yet by the data's labels."""
        return self.shorthand and self.outcomes == (POSITIVE, NEGATIVE)

    def positions(self) -> Iterator[tuple[int, int]]:
        """Iterate over the positions (action, outcome) of all the cells, row by row."""
        return ((action, outcome) for action in range(len(self.actions)) for outcome in range(len(self.outcomes)))

    def cell_name(self, action: int, outcome: int) -> str:
        """Return what the user calls a cell: `fn` and the like in shorthand, and otherwise `action.outcome`."""
        if self.shorthand:
            return (("tp", "fp"), ("fn", "tn"))[action][outcome]
        return f"{self.actions[action]}.{self.outcomes[outcome]}"

    def stated(self, action: int, outcome: int) -> Expression:
        """Return a cell's formula as the user stated it: with its parameters still named, and a profit as a profit."""
        trees = tuple(component.tree for component in self.cells[action][outcome])
        return trees[0] if len(trees) == 1 else Call("+", trees)

    @cached_property
    def resolved(self) -> tuple[tuple[Expression, ...], ...]:
        """The formula of each cell as a cost, by action and outcome, with the parameters' values put in.

        Any name that is left is a column. Raises if a parameter has no value.
        """
        values = {}
        for name, parameter in self.parameters.items():
            if parameter.value is None:
                raise StakesError(f"The cost {quoted(name)} has no value. State it, or name it in {Arg.VARY}.")
            values[name] = parameter.value
        return tuple(
            tuple(self._resolve(action, outcome, values) for outcome in range(len(self.outcomes)))
            for action in range(len(self.actions))
        )

    def _resolve(self, action: int, outcome: int, values: Mapping[str, Fraction]) -> Expression:
        """Return one cell's formula as a cost, with these values put in for the parameters."""
        tree = self.stated(action, outcome)
        try:
            return expression.substitute(expression.negated(tree) if self.profit else tree, values)
        except StakesError as error:
            raise StakesError(
                f"Cannot work out the cost {quoted(self.cell_name(action, outcome))}: {error.template}"
            ) from None

    @cached_property
    def columns(self) -> tuple[str, ...]:
        """The names of the columns that the costs read, which are all the names that are not parameters."""
        named = (name for a, y in self.positions() for name in expression.names(self.stated(a, y)))
        return tuple(name for name in dict.fromkeys(named) if name not in self.parameters)

    @cached_property
    def expanded(self) -> tuple[tuple[dict[Monomial, Fraction], ...], ...]:
        """Each cell's cost multiplied out, by action and outcome, as a coefficient for each per-case product."""
        return tuple(tuple(map(expression.expand, row)) for row in self.resolved)

    @cached_property
    def cost_terms(self) -> tuple[Monomial, ...]:
        """The distinct per-case products that the cells are made of, such as 1 and `amount`.

        The constant 1 is first.
        """
        terms = tuple(dict.fromkeys([(), *(term for row in self.expanded for cell in row for term in cell)]))
        limits.check_limit(len(terms) - 1, limits.PER_CASE_TERMS, "per-case terms in the costs")
        return terms

    def coefficients(self, cost_terms: Sequence[Monomial]) -> list[list[list[Fraction]]]:
        """Return each cell's coefficient on each of `cost_terms`, indexed by action, outcome and term."""
        return [[[cell.get(term, Fraction(0)) for term in cost_terms] for cell in row] for row in self.expanded]

    def unit_cost(self, action: int, outcome: int) -> Fraction | None:
        """Return the cost of one case in this cell, or None if it varies by case."""
        cell = self.resolved[action][outcome]
        return cell if isinstance(cell, Fraction) else None

    def matrix(self) -> list[list[Fraction]]:
        """Return the costs as numbers, by action and outcome. Raise if any cost varies by case."""
        if self.columns:
            raise StakesError(
                f"These costs vary by case: {listing(self.columns)} is not among the parameters, so it is a column. "
                "Per-case costs need cases: use `evaluate`, or give it a value."
            )
        return [[cell[0] for cell in row] for row in self.coefficients([()])]

    @cached_property
    def least(self) -> Fraction:
        """The cost of the cheapest cell. Raises if any cost varies by case."""
        return min(map(min, self.matrix()))

    def mentions(self, action: int, outcome: int, names: Container[str]) -> bool:
        """Return whether a cell's formula refers to any of these parameters or columns."""
        return any(name in names for name in expression.names(self.stated(action, outcome)))

    @property
    def has_one_cost(self) -> bool:
        """Whether only one cell costs anything, as for a rule made without costs. Its size is then just a unit."""
        return sum(any(part.text != "0" for part in cell) for row in self.cells for cell in row) == 1

    def outcomes_reading(self, column: str) -> list[bool]:
        """Return whether some action's cost refers to the column, for each outcome."""
        actions = range(len(self.actions))
        return [any(self.mentions(a, y, [column]) for a in actions) for y in range(len(self.outcomes))]

    def degree(self, *variables: str) -> int:
        """Return 0 if no cell uses these names, 1 if every cell is linear in them together, and more otherwise."""
        trees = [*(self.stated(a, y) for a, y in self.positions()), *self.prices.values()]
        return max(expression.degree(tree, frozenset(variables)) for tree in trees)

    def price_of(self, column: str) -> Fraction:
        """Return the price of a score for one case, at the parameters' values. It is 0 for a score that has none."""
        values = {name: each.value for name, each in self.parameters.items() if each.value is not None}
        price = expression.substitute(self.prices.get(column, Fraction(0)), values)
        if not isinstance(price, Fraction):
            unknown = next(iter(expression.names(price)))
            raise StakesError(f"The price of {quoted(column)} needs {quoted(unknown)}, which has no value.")
        return price

    def with_prices(self, prices: Mapping[str, Expression]) -> Self:
        """Return a copy with these prices too. A plain number becomes a parameter, so that it can vary as costs do."""
        parameters, stated = dict(self.parameters), dict(self.prices)
        for column, price in prices.items():
            stated[column] = price
            if isinstance(price, Fraction):
                name = price_parameter(column)
                parameters[name], stated[column] = Parameter(price, label=f"price of {column}"), Name(name)
        return replace(self, parameters=parameters, prices=stated)

    def with_values(self, values: Mapping[str, Fraction | None]) -> Self:
        """Return a copy with these values for parameters, adding any that are new. None leaves one without a value."""
        changed = {name: replace(self.parameters.get(name, Parameter(None)), value=x) for name, x in values.items()}
        return replace(self, parameters={**self.parameters, **changed})

    def with_cell_as_parameter(self, action: int, outcome: int, name: str) -> Self:
        """Return a copy with the same costs, in which a new parameter called `name` sets one cell, so that it can vary.

        A cell that varies by case is multiplied by the parameter instead, whose value is then 1.
        """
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
        """Return a copy in which the action costs `surcharge` more under one outcome or, if that is None, under all."""
        added = expression.negated(surcharge) if self.profit else surcharge

        def surcharged_cell(y: int) -> tuple[Component]:
            """Return the action's cell for the outcome at position `y`, with the surcharge added."""
            tree = Call("+", (self.stated(action, y), added))
            return (Component(None, expression.written(tree), tree),)

        row = tuple(surcharged_cell(y) if outcome in (None, y) else cell for y, cell in enumerate(self.cells[action]))
        return replace(self, cells=(*self.cells[:action], row, *self.cells[action + 1 :]))

    def sides(self, positive: int, typical: Sequence[Sequence[Number]]) -> Sides:
        """Return the `Sides` for this positive outcome, which order the actions from the mildest to the strongest.

        An action is the stronger the better it suits a positive than a negative, at the `typical` costs (by action and
        outcome). Two actions that are named after the outcomes, or come from shorthand, are ordered by their names.
        """
        if len(self.actions) == 2:
            for high, low in ((FLAG, PASS), (self.outcomes[positive], self.outcomes[1 - positive])):
                flag, other = find_label(high, self.actions), find_label(low, self.actions)
                if flag is not None and other is not None and (self.shorthand or high != FLAG):
                    return Sides(positive, (other, flag))
        lean = [row[positive] - row[1 - positive] for row in typical]
        return Sides(positive, tuple(sorted(range(len(lean)), key=lambda action: (-lean[action], -action))))

    def lines(self, positive: int) -> list[Line]:
        """Return each action's expected cost as a straight line in the probability of the positive outcome."""
        return [Line(row[1 - positive], row[positive] - row[1 - positive]) for row in self.matrix()]
