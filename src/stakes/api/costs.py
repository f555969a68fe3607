"""The ways to state costs."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Self

from stakes.core import limits
from stakes.core.arguments import Arg
from stakes.core.cost_document import from_document
from stakes.core.costs import FLAG, NEGATIVE, PASS, POSITIVE, CostTable, Parameter
from stakes.core.errors import StakesError
from stakes.io.outputs import Input, inputs_of
from stakes.io.reading.options import ReadOptions


@dataclass(frozen=True, repr=False)
class Costs(CostTable):
    """What each action costs under each actual outcome.

    A cost is a number, an expression over parameters and columns such as `"0.6 * amount + 25"`, or a dictionary of
    named components. Every constructor also takes `parameters`, `fixed_cost`, `unit`, `scope` and `omitted`, which
    mean what they do in a costs file.
    """

    inputs: tuple[Input, ...] = field(default=(), compare=False)  # the file that they came from

    @classmethod
    def binary(cls, *, fp: Any, fn: Any, tp: Any = 0, tn: Any = 0, **details: Any) -> Self:
        """Costs for the actions `flag` and `pass`.

        A cost may also be an array with a value for each case, or None if it is only to be varied in `compare`.

        >>> Costs.binary(fp=30, fn=120).matrix()[1][0]
        Fraction(120, 1)
        """
        cells, arrays = {"tp": tp, "fp": fp, "fn": fn, "tn": tn}, {}
        for name, cost in cells.items():
            if cost is None:
                cells[name], details["parameters"] = name, {name: Parameter(None), **details.get("parameters", {})}
            elif hasattr(cost, "__len__") and not isinstance(cost, str | Mapping):
                from stakes.io.arrays import numbers

                cells[name], arrays[name] = name, numbers(cost, name).copy()
        if clash := arrays.keys() & details.get("parameters", {}).keys():
            raise StakesError(f"{min(clash)} is an array, so no parameter may have that name.")
        rows = {
            FLAG: {POSITIVE: cells["tp"], NEGATIVE: cells["fp"]},
            PASS: {POSITIVE: cells["fn"], NEGATIVE: cells["tn"]},
        }
        return from_document(cls, {**details, "cost": rows}, shorthand=True, arrays=arrays)

    @classmethod
    def table(cls, costs: Mapping[Any, Mapping[Any, Any]], **details: Any) -> Self:
        """Costs as `{action: {actual outcome: cost}}`."""
        return from_document(cls, {**details, "cost": costs})

    @classmethod
    def from_profit(cls, profits: Mapping[Any, Mapping[Any, Any]], **details: Any) -> Self:
        """Profits as `{action: {actual outcome: profit}}`."""
        return from_document(cls, {**details, "profit": profits})

    @classmethod
    def load(
        cls,
        path: str | PathLike[str],
        *,
        rows: Literal["decisions", "outcomes"] | None = None,
        sheet: str | None = None,
        range: str | None = None,
        encoding: str | None = None,
        separator: str | None = None,
        decimal: str | None = None,
        unit: str | None = None,
    ) -> Self:
        """A TOML costs file, or CSV or xlsx with a labelled matrix or with one row a cell.

        `rows` says what a sheet's rows are, where the sheet does not; `unit` is for a file that states none.
        """
        if Path(path).suffix.lower() in _SHEETS:
            from stakes.io.reading.cost_sheet import read_cost_sheet

            found = read_cost_sheet(path, ReadOptions(sheet, encoding, separator, decimal, range=range), rows)
            document: dict[str, Any] = {"profit" if found.profit else "cost": found.cells}
        elif rows or sheet or range or separator or decimal:
            raise StakesError(f"{path} is TOML, so options for a sheet of costs, such as {Arg.ROWS}, have no effect.")
        else:
            document = _read_toml(Path(path), encoding)
        if unit is not None and document.setdefault("unit", unit) != unit:
            raise StakesError(f"{Arg.UNIT} disagrees with the unit in {path}.")
        try:
            return replace(from_document(cls, document), inputs=inputs_of([path]))
        except StakesError as error:
            raise StakesError(f"{path}: {error.template}") from None

    def __repr__(self) -> str:
        from stakes.render.audit import costs_section
        from stakes.render.terminal import as_text

        return as_text([costs_section(self)])


_SHEETS: Sequence[str] = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods")


def _read_toml(path: Path, encoding: str | None) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            data = file.read(limits.COSTS_FILE_BYTES + 1)
    except OSError as error:
        raise StakesError(f"Cannot read {path}: {error.strerror}.") from None
    if len(data) > limits.COSTS_FILE_BYTES:
        raise StakesError(f"{path} is too large for a costs file: the limit is {limits.COSTS_FILE_BYTES:,} bytes.")
    try:
        return tomllib.loads(data.decode(encoding or "utf-8-sig"))
    except (UnicodeError, LookupError):
        raise StakesError(f"{path} is not {encoding or 'UTF-8'} text. Save it as UTF-8, as TOML requires.") from None
    except RecursionError:
        raise StakesError(f"{path} is nested too deeply for a costs file.") from None
    except ValueError as error:
        raise StakesError(f"{path} is not valid TOML: {error}.") from None
