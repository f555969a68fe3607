"""Every output is built from these plain paragraphs and tables, which each format lays out and escapes itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from stakes.core.costs import CostTable
from stakes.core.numbers import Number, amount, figure


@dataclass(frozen=True)
class TextTable:
    """A table whose cells are already text.

    The first `labels` columns hold names, and the others figures. `marked` has the positions of the rows to emphasise.
    """

    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1
    marked: Sequence[int] = ()


@dataclass(frozen=True)
class Bullets:
    """A bulleted list."""

    items: Sequence[str]


@dataclass(frozen=True)
class Fact:
    """One labelled line, such as "Saves" and the saving. A line without a label continues the one before.

    `kind` is "verdict" for what the rule saves and how sure that is, and "leeway" for how far the costs may move.
    """

    label: str
    text: str
    kind: Literal["verdict", "leeway", "other"] = "other"


@dataclass(frozen=True)
class Facts:
    """A list of labelled lines."""

    items: Sequence[Fact]


Block = str | TextTable | Bullets | Facts


@dataclass(frozen=True)
class Section:
    """A run of paragraphs and tables under a title, which may be empty. `is_lead` marks the one that matters most."""

    title: str
    blocks: Sequence[Block]
    is_lead: bool = False


def without_empty_columns(table: TextTable) -> TextTable:
    """Return the table without the columns of figures in which every cell is blank or "-"."""
    keep = [
        i for i in range(len(table.headers)) if i < table.labels or any(row[i] not in ("-", "") for row in table.rows)
    ]
    rows = [[row[i] for i in keep] for row in table.rows]
    return TextTable([table.headers[i] for i in keep], rows, table.labels, table.marked)


@dataclass(frozen=True)
class Voice:
    """The wording and signs for money: as costs or as profits, whichever the user stated."""

    costs: CostTable

    def either(self, of_costs: str, of_profits: str) -> str:
        """Return the first text if the user stated costs, and the second if profits."""
        return of_profits if self.costs.profit else of_costs

    @property
    def noun(self) -> str:
        """The word "cost", or "profit"."""
        return self.either("cost", "profit")

    @property
    def saving(self) -> str:
        """The noun for doing better: "saving", or "gain"."""
        return self.either("saving", "gain")

    @property
    def save(self) -> str:
        """The verb for doing better: "save", or "gain"."""
        return self.either("save", "gain")

    def with_unit(self, size: str) -> str:
        """Return a written figure followed by the unit of money, or by "cost units" if none was stated.

        Costs without a unit are relative weights, and a bare figure could be taken for money or for cases.
        """
        unit = self.costs.unit or f"{self.noun} {'unit' if size == '1' else 'units'}"
        return f"{size} {unit}"

    def signed(self, cost: Number) -> Number:
        """Return a cost with the sign that the user expects, which is the opposite one for profits."""
        return -cost if self.costs.profit else cost

    def value(self, cost: Number | None) -> str:
        """Return a cost as text with no unit, negated if the user stated profits. None gives "-"."""
        return amount(None if cost is None else self.signed(cost))

    def money(self, size: Number | None) -> str:
        """Return an amount as text, followed by the unit if one was stated. Its sign is left as it is."""
        return f"{amount(size)} {self.costs.unit}" if self.costs.unit else amount(size)

    def interval(self, low: Number | None, high: Number | None) -> str:
        """Return a cost's interval as "low to high", negated if the user stated profits. An unknown end gives "-"."""
        return "-" if low is None or high is None else span(*sorted((self.signed(low), self.signed(high))))


def span(low: Number | None, high: Number | None) -> str:
    """Return an interval as "low to high", or "-" if an end is unknown. Its ends are rounded to three digits."""
    return "-" if low is None or high is None else f"{figure(low, 3)} to {figure(high, 3)}"
