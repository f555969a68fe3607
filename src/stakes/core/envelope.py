"""Which line is lowest where: probability bands, break-even ranges and prevalence ranges alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction


@dataclass(frozen=True)
class Line:
    intercept: Fraction
    slope: Fraction

    def at(self, x: Fraction) -> Fraction:
        return self.intercept + self.slope * x


@dataclass(frozen=True)
class Stretch:
    """From `low` to `high` (None is unbounded), the lines at positions `lowest` are the same and lowest."""

    low: Fraction | None
    high: Fraction | None
    lowest: tuple[int, ...]


def lower_envelope(lines: Sequence[Line], low: Fraction | None, high: Fraction | None) -> list[Stretch]:
    """The stretches of positive length, from left to right."""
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
