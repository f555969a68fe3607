"""Plain paragraphs and tables. The terminal, Markdown and the page each lay these out and escape them."""

from collections.abc import Sequence
from dataclasses import dataclass

from stakes.core.costs import CostTable
from stakes.core.numbers import Number, amount, figure


@dataclass(frozen=True)
class TextTable:
    """The first `labels` columns are text; the others are figures. `marked` rows deserve emphasis."""

    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1
    marked: Sequence[int] = ()


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]


@dataclass(frozen=True)
class Facts:
    """A short label, and what it says. A line without a label belongs to the one before."""

    items: Sequence[tuple[str, str]]


Block = str | TextTable | Bullets | Facts


@dataclass(frozen=True)
class Section:
    """One that `is_lead` has the sentences that matter most."""

    title: str
    blocks: Sequence[Block]
    is_lead: bool = False


def without_empty_columns(table: TextTable) -> TextTable:
    keep = [
        i for i in range(len(table.headers)) if i < table.labels or any(row[i] not in ("-", "") for row in table.rows)
    ]
    rows = [[row[i] for i in keep] for row in table.rows]
    return TextTable([table.headers[i] for i in keep], rows, table.labels, table.marked)


@dataclass(frozen=True)
class Voice:
    """Speaks of costs or of profits, whichever the user stated."""

    costs: CostTable

    def either(self, of_costs: str, of_profits: str) -> str:
        return of_profits if self.costs.profit else of_costs

    @property
    def noun(self) -> str:
        return self.either("cost", "profit")

    @property
    def saving(self) -> str:
        return self.either("saving", "gain")

    @property
    def save(self) -> str:
        return self.either("save", "gain")

    def with_unit(self, size: str) -> str:
        """Costs without a unit are relative weights, and a bare figure could be taken for money or for cases."""
        unit = self.costs.unit or f"{self.noun} {'unit' if size == '1' else 'units'}"
        return f"{size} {unit}"

    def signed(self, cost: Number) -> Number:
        return -cost if self.costs.profit else cost

    def value(self, cost: Number | None) -> str:
        return amount(None if cost is None else self.signed(cost))

    def money(self, size: Number | None) -> str:
        """An amount that is already in the user's terms, with its unit."""
        return f"{amount(size)} {self.costs.unit}" if self.costs.unit else amount(size)

    def interval(self, low: Number | None, high: Number | None) -> str:
        """Of a cost."""
        return "-" if low is None or high is None else span(*sorted((self.signed(low), self.signed(high))))


def span(low: Number | None, high: Number | None) -> str:
    """Limits are rounded harder than the figures they bound."""
    return "-" if low is None or high is None else f"{figure(low, 3)} to {figure(high, 3)}"
