"""The options by which a command states its costs. In Python the costs are a `Costs` object instead."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import TYPE_CHECKING, Any

from stakes.api.arguments import as_list
from stakes.api.options.declaration import Group, OnPage, option
from stakes.core.arguments import Arg, mention
from stakes.core.cost_document import from_document
from stakes.core.errors import StakesError, renaming_arguments

if TYPE_CHECKING:
    from stakes.api.costs import Costs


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

    def as_costs(self, varied: Sequence[str] = ()) -> "Costs | None":
        """Return the costs that the options state, or None if they state none. A cost that is `varied` may be open."""
        from stakes.api.costs import Costs

        cells, sheet_options = self.cells, self.sheet_options()
        reading = {keyword: value for keyword in sheet_options if (value := getattr(self, keyword)) is not None}
        if self.costs is not None and cells:
            raise StakesError(f"Give either {Arg.COSTS} or {mention(next(iter(cells)))}, not both.")
        if isinstance(self.costs, str | PathLike):
            with renaming_arguments({passed_as: Arg[name.upper()] for name, passed_as in sheet_options.items()}):
                return Costs.load(self.costs, unit=self.unit, **{sheet_options[x].keyword: reading[x] for x in reading})
        if reading:
            raise StakesError(f"{mention(next(iter(reading)))} has no effect without a file in {Arg.COSTS}.")
        if self.costs is not None:
            return _costs_in_hand(self.costs, self.unit)
        if not self.is_stated and not {"fp", "fn"} & set(varied):
            return None
        if missing := self.missing(varied):
            raise StakesError(
                f"State {' and '.join(map(mention, missing))}, or give {Arg.COSTS.given('FILE')}. Neither error cost "
                "has a default."
            )
        return Costs.binary(fp=self.fp, fn=self.fn, tp=cells.get("tp", 0), tn=cells.get("tn", 0), unit=self.unit)

    @classmethod
    def sheet_options(cls) -> dict[str, Arg]:
        """Return the keyword of each option about a sheet of costs, with the argument of `Costs.load` that it sets."""
        return {keyword: each.passed_as for keyword, each in cls.declared().items() if each.passed_as}


def take_costs(keywords: dict[str, Any]) -> "Costs | None":
    """Remove the options that state the costs from `keywords`, and return the costs, or None if they state none."""
    stated = CostOptions(**{name: keywords.pop(name) for name in CostOptions.declared() if name in keywords})
    return stated.as_costs(as_list(keywords.get("vary")))


def _costs_in_hand(given: object, unit: str | None) -> "Costs":
    """Return the costs of a study's table, or a `Costs` that was given in their place, with this unit."""
    from stakes.api.costs import Costs

    costs = given if isinstance(given, Costs) else from_document(Costs, given if isinstance(given, Mapping) else {})
    if unit is not None and costs.unit not in (None, unit):
        raise StakesError(f"{Arg.UNIT} disagrees with the unit of the costs.")
    return replace(costs, unit=costs.unit or unit)
