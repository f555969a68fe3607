"""One policy's confusion table, laid over the costs."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from stakes.core.costs import CostTable, Sides
from stakes.core.counts import CELLS, Counts, count_of
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.intervals import Spread
from stakes.core.labels import find_label
from stakes.core.numbers import Number, exact, known_sum, plain


@dataclass(frozen=True)
class CountTable:
    name: str
    model: str | None
    counts: list[list[Fraction | None]]
    cases: Fraction | None
    stated: Counts | None = None
    constant: int | None = None  # a baseline's action

    @property
    def sums(self) -> list[list[list[Fraction | None]]]:
        return [[[count] for count in row] for row in self.counts]

    @cached_property
    def sizes(self) -> list[Number | None]:
        """The number of cases of each outcome."""
        return [known_sum(*column) for column in zip(*self.counts, strict=True)]

    def always(self, costs: CostTable, action: int) -> "CountTable":
        """The same cases, all given one action."""
        sizes = [None if size is None else Fraction(size) for size in self.sizes]
        nobody: list[Fraction | None] = [Fraction(0)] * len(sizes)
        counts = [sizes if row == action else nobody for row in range(len(self.counts))]
        return CountTable(f"always {costs.actions[action]}", None, counts, self.cases, constant=action)

    @cached_property
    def _reachable(self) -> list[tuple[int, int, int]] | None:
        """The action, outcome and count of each cell that a case could fall in; None unless all are whole numbers."""
        if any(count is None or count.denominator != 1 for row in self.counts for count in row):
            return None
        rows = range(len(self.counts)) if self.constant is None else [self.constant]
        return [(a, y, int(count or 0)) for a in rows for y, count in enumerate(self.counts[a])]

    def spread(self, costs: Sequence[Sequence[float]], against: Sequence[float] | None = None) -> Spread | None:
        """Of the total cost or, given a baseline's row of costs, of the saving against it."""
        if self._reachable is None or not self.cases:
            return None
        values = [(n, costs[a][y] if against is None else against[y] - costs[a][y]) for a, y, n in self._reachable]
        mean = sum(count * value for count, value in values) / float(self.cases)
        return Spread(
            variance=sum(count * (value - mean) ** 2 for count, value in values),
            third=sum(count * (value - mean) ** 3 for count, value in values),
            unseen_down=mean - min(value for _, value in values),
            unseen_up=max(value for _, value in values) - mean,
        )


def lay_over(model: str, stated: Counts, costs: CostTable, sides: Sides | None) -> CountTable:
    name = model if stated.threshold is None else f"{model} @ {plain(exact(stated.threshold, 'threshold'))}"
    known = stated.completed()
    counts: list[list[Fraction | None]] = [[Fraction(0)] * len(costs.outcomes) for _ in costs.actions]
    if stated.cells is not None:
        seen = set()
        for action, row in stated.cells.items():
            for outcome, count in row.items():
                a, y = _place(name, action, costs.actions, "action"), _place(name, outcome, costs.outcomes, "outcome")
                if (a, y) in seen:
                    raise StakesError(f"{quoted(name)} has two counts for {quoted(action)} and {quoted(outcome)}.")
                seen.add((a, y))
                counts[a][y] = count_of(count, "count")
    elif len(costs.actions) > 2 or len(costs.outcomes) > 2:
        raise StakesError(
            f"{quoted(name)} has tp, fn, fp and tn, but the costs are not two by two. Give one row a cell, "
            "with the columns model, action, actual and count."
        )
    elif sides is None:
        raise StakesError(
            f"To price tp, fn, fp and tn, name the positive outcome with --positive: {listing(costs.outcomes)}."
        )
    else:
        for cell in CELLS:
            a, y = sides.cell(cell)
            counts[a][y] = known[cell]
    return CountTable(name, model, counts, known["n"], stated)


def _place(policy: str, label: str, labels: Sequence[str], kind: str) -> int:
    position = find_label(label, labels)
    if position is None:
        raise StakesError(f"{quoted(policy)} has the {kind} {quoted(label)}, but the costs cover {listing(labels)}.")
    return position
