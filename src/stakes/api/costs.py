"""`Costs` lets users state what each action costs, in Python or from a file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path as FilePath
from typing import Any, Literal, Self, TypedDict

from stakes.api.options.common import Reading
from stakes.api.options.declaration import documenting_options
from stakes.api.showing import Shown
from stakes.api.types import DecimalMark, Path, Quantity, Values
from stakes.core.arguments import Arg
from stakes.core.cost_document import from_document
from stakes.core.costs import FLAG, NEGATIVE, PASS, POSITIVE, CostTable, Parameter
from stakes.core.errors import StakesError, listing
from stakes.io.reading.options import ReadOptions
from stakes.io.toml_files import read_toml
from stakes.io.writing.outputs import Input, inputs_of
from stakes.render.layout.document import Section

_SHEET_SUFFIXES: Sequence[str] = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods")


class Estimate(TypedDict, total=False):
    """An uncertain parameter of the costs: its `value`, its range from `low` to `high`, and its `source`."""

    value: Quantity
    low: Quantity
    high: Quantity
    source: str


# A number, an expression, or named components that add up.
Cost = Quantity | Mapping[str, Quantity]
# Labels may be text, numbers or booleans, and `Mapping` has no way to allow any one of those as its key.
Cells = Mapping[Any, Mapping[Any, Cost]]
Parameters = Mapping[str, Quantity | Estimate]


@dataclass(frozen=True, repr=False)
class Costs(Shown, CostTable):
    """A table of what each action costs under each actual outcome.

    Make one with `binary`, `table`, `from_profit` or `load`.

    A cost is a number, an expression over parameters and columns such as `"0.6 * amount + 25"`, or a dictionary of
    named components. Print the costs to see them as a table. They keep their numbers exactly, as `Fraction`s.

    >>> Costs.binary(fp=25, fn="0.6 * amount", unit="USD")
    <Costs: tp=0, fp=25, fn=0.6 * amount, tn=0, in USD>

    Attributes:
        actions: The names of the actions.
        outcomes: The labels of the outcomes. Those of `binary` are "positive" and "negative" until it meets cases.
        cells: `cells[action][outcome]`, by position, lists that cell's components, each with its `name` and `text`.
        profit: Whether the cells are profits.
        parameters: By name, each with its `value`, `low`, `high` and `source`.
        fixed_costs: By model, the cost that is added once.
        prices: By column, the price of a score. Only the costs of a result or a policy have any.
        unit: The unit of the costs, such as "USD".
        scope: What the costs cover.
        omitted: Costs that were left out on purpose.
        shorthand: Whether they were stated as fp, fn, tp and tn.
        arrays: By cell, the values of a cost that was given as an array.
        inputs: The file that they came from, which no output may replace.
    """

    inputs: tuple[Input, ...] = field(default=(), compare=False)

    @classmethod
    def binary(
        cls,
        *,
        fp: Cost | Values | None,
        fn: Cost | Values | None,
        tp: Cost | Values | None = 0,
        tn: Cost | Values | None = 0,
        parameters: Parameters | None = None,
        fixed_cost: Mapping[str, Quantity] | None = None,
        unit: str | None = None,
        scope: str | None = None,
        omitted: Sequence[str] = (),
    ) -> Self:
        """State the costs of a yes-or-no decision, whose two actions are `flag` and `pass`.

        A cost may also be an array with a value for each case, or None if it is only to be varied.

        Args:
            fp: The cost of flagging a negative.
            fn: The cost of passing a positive.
            tp: The cost of flagging a positive.
            tn: The cost of passing a negative.
            parameters: The values of names in the costs: each a number, or a dictionary with "value" and any of
                "low", "high", "source" and "label".
            fixed_cost: `{model: cost}`, for a cost that is paid once and not for each case.
            unit: The unit of the costs, such as "USD".
            scope: What the costs cover, such as "per claim, first 12 months".
            omitted: Costs that were left out on purpose, for the memo to list.

        >>> Costs.binary(fp=30, fn="rate * amount", parameters={"rate": 0.6}).columns
        ('amount',)
        """
        cells: dict[str, object] = {"tp": tp, "fp": fp, "fn": fn, "tn": tn}
        named: dict[str, object] = dict(parameters or {})
        arrays = {}
        for name, cost in cells.items():
            if cost is None:
                cells[name], named = name, {name: Parameter(None), **named}
            elif hasattr(cost, "__len__") and not isinstance(cost, str | Mapping):
                from stakes.io.arrays import numbers

                cells[name], arrays[name] = name, numbers(cost, name).copy()
        if clash := arrays.keys() & named.keys():
            raise StakesError(f"{min(clash)} is an array, so no parameter may have that name.")
        rows = {
            FLAG: {POSITIVE: cells["tp"], NEGATIVE: cells["fp"]},
            PASS: {POSITIVE: cells["fn"], NEGATIVE: cells["tn"]},
        }
        details = _details(named, fixed_cost, unit, scope, omitted)
        return from_document(cls, {**details, "cost": rows}, shorthand=True, arrays=arrays)

    @classmethod
    def table(
        cls,
        costs: Cells,
        *,
        parameters: Parameters | None = None,
        fixed_cost: Mapping[str, Quantity] | None = None,
        unit: str | None = None,
        scope: str | None = None,
        omitted: Sequence[str] = (),
    ) -> Self:
        """State the costs of any actions under any outcomes.

        Args:
            costs: `{action: {actual outcome: cost}}`, with every cell given.
            parameters: The values of names in the costs: each a number, or a dictionary with "value" and any of
                "low", "high", "source" and "label".
            fixed_cost: `{model: cost}`, for a cost that is paid once and not for each case.
            unit: The unit of the costs, such as "USD".
            scope: What the costs cover, such as "per claim, first 12 months".
            omitted: Costs that were left out on purpose, for the memo to list.

        >>> Costs.table({"review": {"fraud": 25, "valid": 25}, "pay": {"fraud": "amount", "valid": 0}})
        <Costs: costs of 'review', 'pay' under 'fraud', 'valid'>
        """
        return from_document(cls, {**_details(parameters, fixed_cost, unit, scope, omitted), "cost": costs})

    @classmethod
    def from_profit(
        cls,
        profits: Cells,
        *,
        parameters: Parameters | None = None,
        fixed_cost: Mapping[str, Quantity] | None = None,
        unit: str | None = None,
        scope: str | None = None,
        omitted: Sequence[str] = (),
    ) -> Self:
        """State the profits of any actions under any outcomes.

        Text then speaks of profits, but a result's figures are still costs, so a profit is negative there.

        Args:
            profits: `{action: {actual outcome: profit}}`, with every cell given.
            parameters: The values of names in the costs: each a number, or a dictionary with "value" and any of
                "low", "high", "source" and "label".
            fixed_cost: `{model: cost}`, for a cost that is paid once and not for each case.
            unit: The unit of the costs, such as "USD".
            scope: What the costs cover, such as "per claim, first 12 months".
            omitted: Costs that were left out on purpose, for the memo to list.

        >>> Costs.from_profit({"mail": {1: 10, 0: -5}, "skip": {1: 0, 0: 0}}, unit="EUR")
        <Costs: profits of 'mail', 'skip' under '1', '0', in EUR>
        """
        return from_document(cls, {**_details(parameters, fixed_cost, unit, scope, omitted), "profit": profits})

    @classmethod
    @documenting_options(Reading)
    def load(
        cls,
        path: Path,
        *,
        rows: Literal["decisions", "outcomes"] | None = None,
        sheet: str | None = None,
        range: str | None = None,
        encoding: str | None = None,
        separator: str | None = None,
        decimal: DecimalMark | None = None,
        unit: str | None = None,
    ) -> Self:
        """Read costs or profits from a file.

        Args:
            path: A TOML costs file, or a CSV or xlsx sheet that has a labelled matrix or one row for each cell.
            rows: Whether the rows of a matrix are "decisions" or "outcomes", where its titles do not say.
            unit: The unit of the costs, such as "USD". If the file states one too, the two must agree.

        Returns:
            The costs that the file states.

        >>> with open("costs.toml", "w") as file:
        ...     print("cost.check = { bad = 5, good = 5 }", "cost.ship = { bad = 90, good = 0 }", sep="\\n", file=file)
        >>> Costs.load("costs.toml").actions
        ('check', 'ship')
        """
        if FilePath(path).suffix.lower() in _SHEET_SUFFIXES:
            from stakes.io.tables.cost_sheet import read_cost_sheet

            cost_sheet = read_cost_sheet(path, ReadOptions(sheet, encoding, separator, decimal, range=range), rows)
            document: dict[str, Any] = {"profit" if cost_sheet.profit else "cost": cost_sheet.cells}
        else:
            document = read_toml(FilePath(path), "a costs file", encoding)
            if rows or sheet or range or separator or decimal:
                raise StakesError(
                    f"{path} is TOML, so options for a sheet of costs, such as {Arg.ROWS}, have no effect."
                )
        if unit is not None and document.setdefault("unit", unit) != unit:
            raise StakesError(f"{Arg.UNIT} disagrees with the unit in {path}.")
        try:
            return replace(from_document(cls, document), inputs=inputs_of([path]))
        except StakesError as error:
            raise StakesError(f"{path}: {error.template}") from None

    def _summary(self) -> str:
        """Return the line for `repr`: tp, fp, fn and tn, or else the actions and outcomes, and then any unit."""
        unit = f", in {self.unit}" if self.unit else ""
        if not self.shorthand:
            noun = "profits" if self.profit else "costs"
            return f"{noun} of {listing(self.actions, 5)} under {listing(self.outcomes, 5)}{unit}"
        cells = {self.cell_name(a, y): " + ".join(x.text for x in self.cells[a][y]) for a, y in self.positions()}
        return ", ".join(f"{name}={text}" for name, text in cells.items()) + unit

    def _sections(self) -> list[Section]:
        """Return the one section that `print` shows, with the table of costs."""
        from stakes.render.sections.audit import costs_section

        return [costs_section(self)]


def require_costs(costs: object) -> CostTable:
    """Return `costs` if it is a `Costs`, and otherwise raise an error that says how to make one."""
    if not isinstance(costs, CostTable):
        raise StakesError(
            "costs must be a stakes.Costs, such as Costs.binary(fp=1, fn=5) or Costs.table({action: {outcome: cost}}). "
            "A bare matrix does not say which axis is the decision."
        )
    return costs


def _details(parameters: object, fixed_cost: object, unit: object, scope: object, omitted: object) -> dict[str, object]:
    """Return the arguments that are not None, as a dictionary under the keys that a costs file uses for them."""
    details = {"parameters": parameters, "fixed_cost": fixed_cost, "unit": unit, "scope": scope, "omitted": omitted}
    return {key: value for key, value in details.items() if value is not None}
