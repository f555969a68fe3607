"""The options by which a command states its costs. In Python the costs are a `Costs` object instead."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from stakes.api.options.declaration import Group, OnPage, option
from stakes.core.arguments import Arg


def _hidden_sheet_option(passed_as: Arg) -> Any:
    """Declare an option for reading a sheet of costs, which the help omits. An error names it when it is needed."""
    return option("TEXT", "", passed_as=passed_as)


@dataclass(frozen=True)
class CostOptions(Group):
    """The costs as the command takes them: the cells of a two-by-two table, or a file and how to read it."""

    title = "The costs"

    fp: str | None = option(
        "X",
        "Cost of flagging a negative. A number, or an expression such as '25 + 16'.",
        page=OnPage("Cost of a false alarm"),
    )
    fn: str | None = option(
        "X", "Cost of passing a positive. Such as 500 or '0.6 * amount'.", page=OnPage("Cost of a miss")
    )
    tp: str | None = option("X", "Cost of flagging a positive (default 0).")
    tn: str | None = option("X", "Cost of passing a negative (default 0).")
    unit: str | None = option("U", "The unit of the costs, such as USD.")
    costs: str | None = option(
        "FILE",
        f"A file of costs or profits, in place of {Arg.FP} and {Arg.FN}. TOML, CSV or xlsx.",
        page=OnPage("The table of stakes"),
    )
    costs_rows: str | None = option(
        "AXIS",
        "What the rows of a cost sheet are: decisions or outcomes.",
        page=OnPage("Rows of the costs", hint="For a sheet that does not say."),
        passed_as=Arg.ROWS,
    )
    costs_sheet: str | None = _hidden_sheet_option(Arg.SHEET)
    costs_range: str | None = _hidden_sheet_option(Arg.RANGE)
    costs_encoding: str | None = _hidden_sheet_option(Arg.ENCODING)
    costs_separator: str | None = _hidden_sheet_option(Arg.SEPARATOR)
    costs_decimal: str | None = _hidden_sheet_option(Arg.DECIMAL)

    @property
    def cells(self) -> dict[str, str]:
        """The text of each of the costs fp, fn, tp and tn that was given, by that name."""
        cells = {"fp": self.fp, "fn": self.fn, "tp": self.tp, "tn": self.tn}
        return {name: text for name, text in cells.items() if text is not None}

    @property
    def is_stated(self) -> bool:
        """Whether any cost, a unit or a file of costs is given, so that the costs must be complete."""
        return bool(self.cells) or self.unit is not None or self.costs is not None

    def missing(self, varied: Sequence[str] = ()) -> list[str]:
        """Return those of "fp" and "fn" that have yet to be given. One that is `varied` may be left out."""
        return [name for name in ("fp", "fn") if self.costs is None and name not in (*self.cells, *varied)]

    @classmethod
    def sheet_options(cls) -> dict[str, Arg]:
        """Return the keyword of each option about a sheet of costs, with the argument of `Costs.load` that it sets."""
        return {keyword: each.passed_as for keyword, each in cls.declared().items() if each.passed_as}
