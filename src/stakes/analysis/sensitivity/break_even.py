"""Finds which policy is cheapest as one or two of the costs, parameters or the prevalence move."""

from collections.abc import Container, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise
from typing import Protocol

from stakes.analysis.costing.pricing import cheapest
from stakes.analysis.costing.repricing import PREVALENCE, Repricer
from stakes.core import tolerances
from stakes.core.arguments import Arg
from stakes.core.costs import CostTable, price_parameter
from stakes.core.envelope import Line, lower_envelope
from stakes.core.errors import StakesError, listing, quoted, suggestion
from stakes.core.expression import names
from stakes.core.results import BreakEven, Range, WinnerMap

PolicyCosts = Mapping[str, Fraction]

# Where costs are not linear, this many values are scanned, and each change of winner is bisected this many times.
_SCAN_POINTS = 25
_BISECTIONS = 12
_POINTS_AT_ONCE = 9
# A span is wide if its top is this many times its bottom.
_WIDE = 1000
# A map of winners has this many values along each side, or fewer if each takes a pass.
_MAP_POINTS, _SLOW_MAP_POINTS = 21, 9
# Without a stated range, the span runs from the value divided by the first to the value times the second.
_TIMES_BELOW, _TIMES_ABOVE = 10, 4
# Exact lines are drawn out to this many times the furthest break-even or stated value.
_DRAWN_BEYOND = Fraction(3, 2)


class Pricer(Protocol):
    """Prices every policy under other costs, with its rule tuned again for them."""

    def totals(self, costs: CostTable, prevalence: Fraction | None) -> PolicyCosts:
        """Return each policy's cost by name, under these costs and at this prevalence.

        None keeps today's prevalence.
        """
        ...

    def ready_for(self, tables: Sequence[CostTable]) -> "Pricer":
        """Return a pricer that gives the same totals, and has already done the work that these tables can share."""


def cell_parameter(cell: str) -> str:
    """Return the name of the parameter that stands for a cell of the cost table while it is varied.

    No expression can hold such a name, which matters since a column may be called `fn` too.
    """
    return f"`{cell}`"


@dataclass(frozen=True)
class Varied:
    """Holds one input to vary: a parameter, a cell of the cost table, or the prevalence.

    Attributes:
        value: Its stated value, if it has one.
        span: The range worth scanning or drawing.
        multiplier: Whether the value multiplies a cost that differs from case to case.
        is_cell: Whether it is a cell, which is set through a new parameter.
    """

    name: str
    value: Fraction | None
    span: tuple[Fraction, Fraction]
    multiplier: bool = False
    is_cell: bool = False

    @property
    def parameter(self) -> str:
        """The name of the parameter that sets this input in the costs."""
        return cell_parameter(self.name) if self.is_cell else self.name

    @property
    def bounds(self) -> tuple[Fraction | None, Fraction | None]:
        """The least and the greatest value that this input can take, with None for no bound."""
        if self.name == PREVALENCE:
            return Fraction(0), Fraction(1)
        return None if self.span[0] < 0 else Fraction(0), None


class WhatIf:
    """Prices the policies at other values of one or two named inputs, by making each a parameter of the costs."""

    def __init__(
        self, repricer: Repricer, names: Sequence[str], pricer: Pricer | None = None, passed_over: Container[str] = ()
    ) -> None:
        """Set up the inputs to vary, or raise if `names` are not one or two that can be.

        `repricer` keeps each policy's decisions fixed. A `pricer` is used in its place, and tunes the rules again. The
        policies named in `passed_over` are priced, but never win.
        """
        if len(names) > 2 or len(set(names)) < len(names):
            raise StakesError(f"{Arg.VARY} takes one name for break-even points, or two different ones for a map.")
        self.repricer, self.costs, self.retuned = repricer, repricer.costs, pricer is not None
        self._pricer, self.passed_over = pricer, passed_over
        self.varied = [self._varied(name) for name in names]

    @property
    def thresholds(self) -> str:
        """The word for how rules are treated as the inputs move: "retuned" or "fixed"."""
        return "retuned" if self.retuned else "fixed"

    def _setting(self, values: Sequence[Fraction]) -> tuple[CostTable, Fraction | None]:
        """Return the costs at these values of the varied inputs, and the prevalence if that is one of them."""
        settings = {varied.parameter: value for varied, value in zip(self.varied, values, strict=True)}
        prevalence = None if PREVALENCE in self.costs.parameters else settings.pop(PREVALENCE, None)
        return self.costs.with_values(settings), prevalence

    def at(self, *values: Fraction) -> PolicyCosts:
        """Return each policy's cost at these values of the varied inputs. Raise if a cost is undefined there."""
        return (self._pricer or self.repricer).totals(*self._setting(values))

    def totals_where_defined(self, points: Sequence[Sequence[Fraction]]) -> list[PolicyCosts]:
        """Return the policies' costs, by name, at each point, which has a value for each varied input.

        Where a cost divides by zero the mapping is empty, and nothing is raised, since the user did not choose the
        point.
        """
        batches = (points[start : start + _POINTS_AT_ONCE] for start in range(0, len(points), _POINTS_AT_ONCE))
        return [totals for batch in batches for totals in self._totals_together(batch)]

    def _totals_together(self, points: Sequence[Sequence[Fraction]]) -> list[PolicyCosts]:
        """Return the policies' costs, by name, at a few values of the varied inputs, sharing the passes over the cases.

        The mapping is empty at a point where a cost is undefined.
        """
        settings, totals = {}, list[PolicyCosts]({} for _ in points)
        for position, point in enumerate(points):
            with suppress(StakesError):
                settings[position] = self._setting(point)
        tables = [costs for costs, prevalence in settings.values() if prevalence is None]
        pricer = self._pricer.ready_for(tables) if self._pricer else self.repricer
        for position, setting in settings.items():
            with suppress(StakesError):
                totals[position] = pricer.totals(*setting)
        return totals

    def winners(self, costs: PolicyCosts) -> tuple[str, ...]:
        """Return the names of the policies that tie for cheapest.

        Those in `passed_over` are left out, unless there are no others.
        """
        return cheapest({name: cost for name, cost in costs.items() if name not in self.passed_over} or costs)

    def _varied(self, name: str) -> Varied:
        """Return the named input to vary, with its value and span: a parameter, a cost or the prevalence.

        A cell of the cost table, such as `fp`, becomes a parameter of `self.costs`. Raise if the name cannot be varied.
        """
        costs, sides = self.costs, self.repricer.sides
        if name == PREVALENCE and name not in costs.parameters:
            return self._prevalence()
        multiplier, is_cell = False, name not in costs.parameters
        if is_cell:
            cells = {costs.cell_name(a, y): (a, y) for a, y in costs.positions()}
            if sides and len(costs.actions) == 2:
                cells |= {short: sides.cell(short) for short in ("fp", "fn", "tp", "tn")}
            if name not in cells and (column := next((x for x in costs.prices if price_parameter(x) == name), None)):
                parameters = listing(names(costs.prices[column]))
                raise StakesError(f"The price of {quoted(column)} is set by {parameters}, so give that to {Arg.VARY}.")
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
        ends = value / _TIMES_BELOW, value * _TIMES_ABOVE
        return Varied(name, parameter.value, (min(ends), max(ends)), multiplier, is_cell)

    def _prevalence(self) -> Varied:
        """Return the prevalence as an input to vary. Raise unless every policy has known counts of two outcomes."""
        repricer = self.repricer
        if repricer.sides is None:
            raise StakesError(
                f"{Arg.VARY.given('prevalence')} needs two outcomes, with {Arg.POSITIVE} naming the one whose share "
                "varies."
            )
        sizes = [repricer.outcome_sizes(entry.sums) for entry in repricer.entries.values() if not entry.baseline]
        if not all(by_outcome and all(by_outcome) for by_outcome in sizes):
            raise StakesError(
                f"{Arg.VARY.given('prevalence')} needs all four counts of every policy, and cases of both outcomes."
            )
        shares = {by_outcome[repricer.sides.positive] / sum(by_outcome) for by_outcome in sizes if by_outcome}
        least, most = min(shares), max(shares)
        halfway_to_one = (1 + most) / 2
        span = least / _TIMES_BELOW, min(_TIMES_ABOVE * most, halfway_to_one)
        return Varied(PREVALENCE, least if most - least < tolerances.PREVALENCES else None, span)

    def lines(self, *others: Fraction) -> dict[str, Line] | None:
        """Return each policy's cost as a straight line in the first varied input, with any second one held at `others`.

        It is None if the costs are not linear in that input, or if the rules are tuned again as it moves.
        """
        if self.retuned or self.costs.degree(self.varied[0].parameter) > 1:
            return None
        at_zero, at_one = self.at(Fraction(0), *others), self.at(Fraction(1), *others)
        return {name: Line(at_zero[name], at_one[name] - at_zero[name]) for name in at_zero if name in at_one}


def _grid(span: tuple[Fraction, Fraction], points: int) -> list[Fraction]:
    """Return this many values over the span, both ends included: evenly spaced or, over a wide one, evenly in ratio."""
    if span[0] > 0 and span[1] >= _WIDE * span[0]:
        ratio = float(span[1] / span[0])
        inner = (Fraction(f"{float(span[0]) * ratio ** (step / (points - 1)):.3g}") for step in range(1, points - 1))
        return [span[0], *inner, span[1]]
    return [span[0] + (span[1] - span[0]) * step / (points - 1) for step in range(points)]


def envelope(lines: Mapping[str, Line], bounds: tuple[Fraction | None, Fraction | None]) -> list[Range]:
    """Return the ranges within the bounds over which each policy is the cheapest, given each one's cost as a line."""
    names = list(lines)
    return [
        Range(stretch.low, stretch.high, tuple(names[position] for position in stretch.lowest))
        for stretch in lower_envelope(list(lines.values()), *bounds)
    ]


def _scan(what_if: WhatIf, totals: Mapping[Fraction, PolicyCosts]) -> list[Range]:
    """Return the ranges of the varied input over which each policy is the cheapest.

    `totals` has the policies' costs at some points, and each change of winner between two points is found by bisection.
    """
    points = sorted(totals)
    ranges = [Range(points[0], points[-1], what_if.winners(totals[points[0]]))]
    for left, right in pairwise(points):
        if (following := what_if.winners(totals[right])) == ranges[-1].best:
            continue
        for _ in range(_BISECTIONS):
            middle = (left + right) / 2
            if what_if.winners(*what_if.totals_where_defined([[middle]])) == ranges[-1].best:
                left = middle
            else:
                right = middle
        ranges[-1:] = [replace(ranges[-1], high=right), Range(right, points[-1], following)]
    return ranges


def _scanned_totals(what_if: WhatIf) -> dict[Fraction, PolicyCosts]:
    """Return the policies' costs at even steps over the varied input's span, and at its stated value."""
    [varied] = what_if.varied
    points = sorted({*_grid(varied.span, _SCAN_POINTS), varied.span[0] if varied.value is None else varied.value})
    totals = {
        x: costs for x, costs in zip(points, what_if.totals_where_defined([[x] for x in points]), strict=True) if costs
    }
    # If the costs are defined nowhere, `at` says why.
    return totals or {points[0]: what_if.at(points[0])}


def _totals_at_drawn_ends(
    varied: Varied, lines: Mapping[str, Line], ranges: Sequence[Range]
) -> dict[Fraction, PolicyCosts]:
    """Return the policies' costs at the ends of a chart that shows 0, the stated value and every break-even point."""
    marks = [Fraction(x) for x in (0, *(each.high for each in ranges), varied.value) if x is not None]
    low = min(marks) * _DRAWN_BEYOND
    high = varied.bounds[1] or max(marks) * _DRAWN_BEYOND or Fraction(1)
    return {x: {name: line.at(x) for name, line in lines.items()} for x in (low, high)}


def break_even(what_if: WhatIf) -> BreakEven:
    """Return the ranges of the one varied input over which each policy wins, with costs to draw.

    They are exact, from the lower envelope, where each policy's cost is a line. Otherwise they come from a scan.
    """
    [varied], entries = what_if.varied, what_if.repricer.entries
    lines = what_if.lines()
    if lines is None:
        totals = _scanned_totals(what_if)
        ranges = _scan(what_if, totals)
    else:
        if unpriced := [name for name, entry in entries.items() if name not in lines and not entry.baseline]:
            raise StakesError(
                f"{Arg.VARY.given(varied.name)} prices a cell whose count is unknown for {listing(unpriced)}."
            )
        ranges = envelope({name: x for name, x in lines.items() if name not in what_if.passed_over}, varied.bounds)
        totals = _totals_at_drawn_ends(varied, lines, ranges)
    names = [name for name in entries if all(name in costs for costs in totals.values())]
    return BreakEven(
        parameter=varied.name,
        value=varied.value,
        multiplier=varied.multiplier,
        thresholds=what_if.thresholds,
        exact=lines is not None,
        ranges=tuple(ranges),
        values=tuple(map(float, totals)),
        costs={name: tuple(float(costs[name]) for costs in totals.values()) for name in names},
    )


def _map_row(what_if: WhatIf, xs: Sequence[Fraction], up: Fraction) -> list[PolicyCosts]:
    """Return the policies' costs along one row of the map: the first input at each of `xs`, and the second at `up`."""
    with suppress(StakesError):
        # A policy whose count of the varied cell is unknown has a cost at zero, but no line.
        if 0 not in xs and (lines := what_if.lines(up)):
            return [{name: line.at(across) for name, line in lines.items()} for across in xs]
    return what_if.totals_where_defined([(across, up) for across in xs])


def winner_map(what_if: WhatIf) -> WinnerMap:
    """Return the cheapest policies at each point of a grid over the two varied inputs."""
    x, y = what_if.varied
    slow = what_if.retuned or (
        what_if.costs.columns and max(what_if.costs.degree(varied.parameter) for varied in (x, y)) > 1
    )
    xs, ys = (_grid(varied.span, _SLOW_MAP_POINTS if slow else _MAP_POINTS) for varied in (x, y))
    best = tuple(tuple(what_if.winners(costs) or ("undefined",) for costs in _map_row(what_if, xs, up)) for up in ys)
    return WinnerMap(x.name, y.name, what_if.thresholds, tuple(map(float, xs)), tuple(map(float, ys)), best)
