"""One policy's confusion table, laid over the costs."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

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

    @property
    def sizes(self) -> list[Number | None]:
        """The number of cases of each outcome."""
        return [known_sum(*column) for column in zip(*self.counts, strict=True)]

    def always(self, costs: CostTable, action: int) -> "CountTable":
        """The same cases, all given one action."""
        sizes = [None if size is None else Fraction(size) for size in self.sizes]
        nobody: list[Fraction | None] = [Fraction(0)] * len(sizes)
        counts = [sizes if row == action else nobody for row in range(len(self.counts))]
        return CountTable(f"always {costs.actions[action]}", None, counts, self.cases, constant=action)

    def spread(self, values: Sequence[Sequence[Fraction]]) -> Spread | None:
        """Of the sum over cases of `values[action][outcome]`. None unless every count is a known whole number."""
        pairs = [pair for row in zip(self.counts, values, strict=True) for pair in zip(*row, strict=True)]
        known = [(count, value) for count, value in pairs if count is not None and count.denominator == 1]
        if len(known) < len(pairs) or not self.cases:
            return None
        mean = sum(count * value for count, value in known) / self.cases
        steps = [(int(count), float(value - mean)) for count, value in known]
        return Spread(
            variance=sum(count * step**2 for count, step in steps),
            third=sum(count * step**3 for count, step in steps),
            unseen_down=max(-step for _, step in steps),
            unseen_up=max(step for _, step in steps),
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
