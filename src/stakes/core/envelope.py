"""The lower envelope of some straight lines says which of them is lowest where.

It gives the bands of probability, the break-even ranges of a cost, and the ranges of prevalence.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction


@dataclass(frozen=True)
class Line:
    """A straight line has the height `intercept + slope * x`."""

    intercept: Fraction
    slope: Fraction

    def at(self, x: Fraction) -> Fraction:
        """Return the height of the line at `x`."""
        return self.intercept + self.slope * x


@dataclass(frozen=True)
class Stretch:
    """A stretch is a range of x, from `low` to `high`, over which the same lines are lowest. None is unbounded.

    `lowest` has the positions of those lines, and has several only if they are identical.
    """

    low: Fraction | None
    high: Fraction | None
    lowest: tuple[int, ...]


def lower_envelope(lines: Sequence[Line], low: Fraction | None, high: Fraction | None) -> list[Stretch]:
    """Return the stretches of x over which each line is lowest, from left to right.

    Only x from `low` to `high` is covered, where None is unbounded. Stretches of zero length are left out.
    """
    positions: dict[Line, list[int]] = {}
    for position, line in enumerate(lines):
        positions.setdefault(line, []).append(position)

    hull: list[tuple[Fraction | None, Line]] = []
    for line in sorted(positions, key=lambda line: (-line.slope, line.intercept)):
        if hull and hull[-1][1].slope == line.slope:
            continue
        start = None
        while hull:
            previous_start, previous = hull[-1]
            start = (line.intercept - previous.intercept) / (previous.slope - line.slope)
            if previous_start is None or start > previous_start:
                break
            hull.pop()
        hull.append((start, line))

    stretches = []
    ends = [start for start, _ in hull[1:]] + [None]
    for (start, line), end in zip(hull, ends, strict=True):
        left = max((x for x in (start, low) if x is not None), default=None)
        right = min((x for x in (end, high) if x is not None), default=None)
        if left is None or right is None or left < right:
            stretches.append(Stretch(left, right, tuple(positions[line])))
    return stretches
