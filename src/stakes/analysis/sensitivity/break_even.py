"""Who wins as one or two of the inputs move."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise

from stakes.analysis.costing.pricing import cheapest
from stakes.analysis.costing.repricing import PREVALENCE, Repricer
from stakes.core.arguments import Arg
from stakes.core.costs import CostTable
from stakes.core.envelope import Line, lower_envelope
from stakes.core.errors import StakesError, listing, quoted, suggestion
from stakes.core.results import BreakEven, Range, WinnerMap

PolicyCosts = Mapping[str, Fraction]
Pricer = Callable[[CostTable, Fraction | None], PolicyCosts]

_SCAN_POINTS = 25
_BISECTIONS = 12
_MAP_POINTS, _SLOW_MAP_POINTS = 21, 9


def cell_parameter(cell: str) -> str:
    """A name that no expression can hold, since a column may be called `fn` too."""
    return f"`{cell}`"


@dataclass(frozen=True)
class Varied:
    """Something to vary. `span` is the stretch worth scanning or drawing. A cell is set through a new parameter."""

    name: str
    value: Fraction | None
    span: tuple[Fraction, Fraction]
    multiplier: bool = False
    is_cell: bool = False

    @property
    def parameter(self) -> str:
        return cell_parameter(self.name) if self.is_cell else self.name

    @property
    def bounds(self) -> tuple[Fraction | None, Fraction | None]:
        if self.name == PREVALENCE:
            return Fraction(0), Fraction(1)
        return None if self.span[0] < 0 else Fraction(0), None


class WhatIf:
    """The costs, with each of the named things made a parameter."""

    def __init__(self, repricer: Repricer, names: Sequence[str], pricer: Pricer | None = None) -> None:
        if len(names) > 2 or len(set(names)) < len(names):
            raise StakesError(f"{Arg.VARY} takes one name for break-even points, or two different ones for a map.")
        self.repricer, self.costs, self.retuned = repricer, repricer.costs, pricer is not None
        self.pricer = pricer or repricer.totals
        self.varied = [self._varied(name) for name in names]

    @property
    def thresholds(self) -> str:
        return "retuned" if self.retuned else "fixed"

    def at(self, *values: Fraction) -> PolicyCosts:
        settings = {varied.parameter: value for varied, value in zip(self.varied, values, strict=True)}
        prevalence = None if PREVALENCE in self.costs.parameters else settings.pop(PREVALENCE, None)
        return self.pricer(self.costs.with_values(settings), prevalence)

    def where_defined(self, *values: Fraction) -> PolicyCosts:
        """Nothing at values, not chosen by the user, for which a cost divides by zero."""
        try:
            return self.at(*values)
        except StakesError:
            return {}

    def _varied(self, name: str) -> Varied:
        costs, sides = self.costs, self.repricer.sides
        if name == PREVALENCE and name not in costs.parameters:
            return self._prevalence()
        multiplier, is_cell = False, name not in costs.parameters
        if is_cell:
            cells = {costs.cell_name(a, y): (a, y) for a, y in costs.positions()}
            if sides and len(costs.actions) == 2:
                cells |= {short: sides.cell(short) for short in ("fp", "fn", "tp", "tn")}
            if name not in cells:
                known = [*costs.parameters, *cells, PREVALENCE]
                raise StakesError(
                    f"{Arg.VARY} cannot vary {quoted(name)}.{suggestion(name, known)} It takes {listing(known)}."
                )
            multiplier = costs.mentions(*cells[name], costs.columns)
            self.costs = costs = costs.with_cell_as_parameter(*cells[name], cell_parameter(name))
        elif not costs.degree(name):
            raise StakesError(f"{Arg.VARY.given(name)} can have no effect: no cost uses that parameter.")
        parameter = costs.parameters[cell_parameter(name) if is_cell else name]
        if parameter.low is not None and parameter.high is not None and parameter.low < parameter.high:
            return Varied(name, parameter.value, (parameter.low, parameter.high))
        value = parameter.value or Fraction(1)
        span = min(value / 10, value * 4), max(value / 10, value * 4)
        return Varied(name, parameter.value, span, multiplier, is_cell)

    def _prevalence(self) -> Varied:
        repricer = self.repricer
        if repricer.sides is None:
            raise StakesError(
                f"{Arg.VARY.given('prevalence')} needs two outcomes, with {Arg.POSITIVE} naming the one whose share "
                "varies."
            )
        sizes = [repricer.outcome_sizes(entry.sums) for entry in repricer.entries.values() if not entry.baseline]
        if not all(found and all(found) for found in sizes):
            raise StakesError(
                f"{Arg.VARY.given('prevalence')} needs all four counts of every policy, and cases of both outcomes."
            )
        shares = {found[repricer.sides.positive] / sum(found) for found in sizes if found}
        low, high = min(shares) / 10, min(4 * max(shares), (1 + max(shares)) / 2)
        return Varied(PREVALENCE, min(shares) if max(shares) - min(shares) < 1e-9 else None, (low, high))

    def lines(self) -> dict[str, Line] | None:
        """Each policy's cost as a line in the one varied input; None if it is not straight."""
        if self.retuned or self.costs.degree(self.varied[0].parameter) > 1:
            return None
        start, end = self.at(Fraction(0)), self.at(Fraction(1))
        return {name: Line(start[name], end[name] - start[name]) for name in start if name in end}


def _grid(span: tuple[Fraction, Fraction], points: int) -> list[Fraction]:
    return [span[0] + (span[1] - span[0]) * step / (points - 1) for step in range(points)]


def envelope(lines: Mapping[str, Line], bounds: tuple[Fraction | None, Fraction | None]) -> list[Range]:
    names = list(lines)
    return [
        Range(stretch.low, stretch.high, tuple(names[position] for position in stretch.lowest))
        for stretch in lower_envelope(list(lines.values()), *bounds)
    ]


def _scan(what_if: WhatIf, totals: Mapping[Fraction, PolicyCosts]) -> list[Range]:
    """The winners at the given points, with each change between neighbours narrowed by bisection."""
    points = sorted(totals)
    ranges = [Range(points[0], points[-1], cheapest(totals[points[0]]))]
    for left, right in pairwise(points):
        if (following := cheapest(totals[right])) == ranges[-1].best:
            continue
        for _ in range(_BISECTIONS):
            middle = (left + right) / 2
            left, right = (
                (middle, right) if cheapest(what_if.where_defined(middle)) == ranges[-1].best else (left, middle)
            )
        ranges[-1:] = [replace(ranges[-1], high=right), Range(right, points[-1], following)]
    return ranges


def break_even(what_if: WhatIf) -> BreakEven:
    [varied] = what_if.varied
    lines = what_if.lines()
    if lines is None:
        points = sorted({*_grid(varied.span, _SCAN_POINTS), varied.span[0] if varied.value is None else varied.value})
        totals = {x: found for x in points if (found := what_if.where_defined(x))} or {points[0]: what_if.at(points[0])}
        ranges = _scan(what_if, totals)
    else:
        if lost := [
            name for name, entry in what_if.repricer.entries.items() if name not in lines and not entry.baseline
        ]:
            raise StakesError(
                f"{Arg.VARY.given(varied.name)} prices a cell whose count is unknown for {listing(lost)}."
            )
        ranges = envelope(lines, varied.bounds)
        marks = [Fraction(x) for x in (*(found.high for found in ranges), varied.value) if x is not None]
        low = min([Fraction(0), *marks]) * Fraction(3, 2)
        high = varied.bounds[1] or max([Fraction(0), *marks]) * Fraction(3, 2) or Fraction(1)
        totals = {x: {name: line.at(x) for name, line in lines.items()} for x in (low, high)}
    names = [name for name in what_if.repricer.entries if all(name in found for found in totals.values())]
    return BreakEven(
        parameter=varied.name,
        value=varied.value,
        multiplier=varied.multiplier,
        thresholds=what_if.thresholds,
        exact=lines is not None,
        ranges=tuple(ranges),
        values=tuple(map(float, totals)),
        costs={name: tuple(float(found[name]) for found in totals.values()) for name in names},
    )


def winner_map(what_if: WhatIf) -> WinnerMap:
    x, y = what_if.varied
    slow = what_if.retuned or (
        what_if.costs.columns and max(what_if.costs.degree(varied.parameter) for varied in (x, y)) > 1
    )
    xs, ys = (_grid(varied.span, _SLOW_MAP_POINTS if slow else _MAP_POINTS) for varied in (x, y))
    best = tuple(tuple(cheapest(what_if.where_defined(across, up)) or ("undefined",) for across in xs) for up in ys)
    return WinnerMap(x.name, y.name, what_if.thresholds, tuple(map(float, xs)), tuple(map(float, ys)), best)
