"""Finds each cost's leeway: how far it can move alone before another policy, or tuning again, does better."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from stakes.analysis.costing.pricing import cell_cost, cheapest
from stakes.analysis.costing.repricing import Repricer
from stakes.analysis.sensitivity.break_even import PolicyCosts, Varied, WhatIf, break_even, cell_parameter, envelope
from stakes.analysis.sensitivity.regret import Retuner
from stakes.core.costs import CostTable
from stakes.core.envelope import Line
from stakes.core.results import TOLERATED_REGRET, Leeway, Range, Retuned


@dataclass(frozen=True)
class _Plan:
    """Says how finely to search: the ratios to the stated value at which to tune again, and how often to bisect."""

    ratios: tuple[str, ...]
    halvings: int


_THOROUGH = _Plan(("1.05", "1.1", "1.17", "1.25", "1.37", "1.5", "1.75", "2", "3", "5", "10"), halvings=2)
_QUICK = _Plan(("1.5",), halvings=0)
_TRIES_FOR_THOROUGH = 20  # for each cost
# The rule is tuned again for at most this many costs.
_MOST_RETUNED = 12
# The significant digits of a value found between two that were tried.
_DIGITS = 3
_DOWN, _UP = -1, 1


class _Tried(NamedTuple):
    """Holds a value of a cost at which the rule was tuned again, and what that gained."""

    value: Fraction
    gain: float  # from tuning again at that value, as a share of the total


@dataclass(frozen=True)
class _MovableCost:
    """Holds one parameter or cell that can move, with its `leeway` while every policy's decisions stay fixed.

    `at` gives the cost table with just this one changed. `stated` is its range, if the user gave one.
    """

    leeway: Leeway
    at: Callable[[Fraction], CostTable]
    stated: tuple[Fraction, Fraction] | None = None


def leeway(repricer: Repricer, recommended: str, retuner: Retuner | None, at_ends: Sequence[Retuned]) -> list[Leeway]:
    """Return how far each parameter, and each cost stated without one, can move before the recommendation changes.

    The tightest come first. With a `retuner`, a range also ends where tuning the rule again would save too much, and
    only the 12 most pressing, at most, are returned. `at_ends` are the rules already tuned at the ends of the
    parameters' ranges.
    """
    parameters, cells = _movable_parameters(repricer, recommended), _movable_cells(repricer, recommended)
    if retuner is None:
        return sorted((each.leeway for each in (*parameters, *cells)), key=_relative_room)
    # Only a range that was checked is claimed, so with very many costs the least pressing are left out.
    by_need = sorted([*parameters, *cells], key=lambda each: (each.stated is None, _relative_room(each.leeway)))
    costs = by_need[: min(_MOST_RETUNED, retuner.tries // 2)]
    plan = _THOROUGH if retuner.tries >= _TRIES_FOR_THOROUGH * len(costs) else _QUICK
    gain_now = retuner.gain_now
    pairs = [[_Search.of(cost, direction, gain_now, plan) for direction in (_DOWN, _UP)] for cost in costs]
    _run_searches([search for pair in pairs for search in pair], retuner, at_ends)
    return sorted((up.narrowed(down.narrowed(down.cost.leeway)) for down, up in pairs), key=_relative_room)


def _run_searches(searches: Sequence["_Search"], retuner: Retuner, at_ends: Sequence[Retuned]) -> None:
    """Run to its end each search for how far one cost can move before tuning the rule again would save too much.

    All take a step together, so that the rules of a round are judged at once. `at_ends` are rules already tuned, whose
    savings are used again.
    """
    known_gains = {
        setting: rival.gain for rival in at_ends if len(rival.parameters) == 1 for setting in rival.parameters.items()
    }
    while tries := [(search, value) for search in searches if (value := search.next_value()) is not None]:
        fresh = [(search, value) for search, value in tries if (search.parameter, value) not in known_gains]
        fresh_gains = iter(retuner.gains([search.cost.at(value) for search, value in fresh]))
        for search, value in tries:
            setting = search.parameter, value
            search.record(value, known_gains[setting] if setting in known_gains else next(fresh_gains))


@dataclass
class _Search:
    """Walks from the stated value in one direction, until tuning again gains more than is tolerated."""

    cost: _MovableCost
    direction: int
    end: Fraction | None  # where another policy takes over, or the stated range ends
    steps: list[Fraction]  # the values still to try
    halvings: int
    safe: _Tried  # the furthest value whose gain was tolerated
    lost: _Tried | None = None  # the nearest whose gain was not
    by_chord: bool = False  # whether to interpolate in place of bisecting, where cases are too many

    @classmethod
    def of(cls, cost: _MovableCost, direction: int, gain_now: float, plan: _Plan) -> "_Search":
        """Start a search for how far one cost can move before tuning the rule again would save too much.

        It goes from the stated value, down for a `direction` of -1 and up for 1. `gain_now` is the share that tuning
        again saves at the stated value. If that is already too much, the search is over at once.
        """
        start = _Tried(Fraction(cost.leeway.value), gain_now)
        if gain_now > TOLERATED_REGRET:
            return cls(cost, direction, end=None, steps=[], halvings=0, safe=start, lost=start)
        end = _search_limit(cost, direction)
        steps = _steps(cost, direction, end, plan)
        return cls(cost, direction, end, steps, plan.halvings, safe=start, by_chord=not plan.halvings)

    @property
    def parameter(self) -> str:
        """The name of the parameter or cell that this search moves."""
        return self.cost.leeway.parameter

    def next_value(self) -> Fraction | None:
        """Take the next value of the cost at which to tune the rule again: a planned step, or else a bisection.

        It is None once the search is over.
        """
        if self.safe.value == self.end:
            return None
        if self.lost is None or self.by_chord:
            return self.steps.pop(0) if self.steps else None
        if not self.halvings:
            return None
        self.halvings -= 1
        return self._if_further((self.safe.value + self.lost.value) / 2)

    def _if_further(self, value: Fraction) -> Fraction | None:
        """Round a value of the cost to three digits, towards the stated one, and return it if that is still progress.

        It is None unless it lies beyond the furthest value found so far at which tuning again saves little.
        """
        rounded = _rounded(value, -self.direction)
        return rounded if (rounded - self.safe.value) * self.direction > 0 else None

    def record(self, value: Fraction, gain: float | None) -> None:
        """Note the share of the total that tuning the rule again saved at this value of the cost.

        The value becomes the furthest safe one if that `gain` is tolerated, and otherwise the nearest lost one. A gain
        of None, where the costs are undefined, drops all later steps.
        """
        if gain is None:
            self.steps, self.halvings = [], 0
        elif gain <= TOLERATED_REGRET:
            self.safe = _Tried(value, gain)
        else:
            self.lost = _Tried(value, gain)

    def narrowed(self, wide: Leeway) -> Leeway:
        """Narrow `wide`, the range over which a cost can move, to where tuning the rule again saves little.

        Only the end on this search's side moves. The range is unchanged if the search reached its end with no saving
        too large.
        """
        safe, lost = self.safe, self.lost
        if safe.value == self.end:
            return wide
        reach = safe.value
        if lost and self.by_chord:
            # The regret of a fixed rule is convex in a cost, so it lies below the chord between two of its values.
            share_of_chord = Fraction((TOLERATED_REGRET - safe.gain) / (lost.gain - safe.gain))
            further = self._if_further(safe.value + (lost.value - safe.value) * share_of_chord)
            reach = safe.value if further is None else further
        if self.direction == _UP:
            return replace(wide, high=reach, above=(), retune_above=lost is not None)
        return replace(wide, low=reach, below=(), retune_below=lost is not None)


def _search_limit(cost: _MovableCost, direction: int) -> Fraction | None:
    """Return how far to move a cost down (-1) or up (1): to where another policy becomes cheapest, or its range ends.

    It is None if there is neither.
    """
    takeover = cost.leeway.high if direction == _UP else cost.leeway.low
    if takeover is not None:
        return Fraction(takeover)
    if cost.stated is None:
        return None
    low, high = cost.stated
    return high if direction == _UP else low


def _steps(cost: _MovableCost, direction: int, end: Fraction | None, plan: _Plan) -> list[Fraction]:
    """Return the values of a cost at which to tune again, in turn: the stated value times or over the plan's ratios.

    They go in this `direction`, no further than `end`, which may be among them.
    """
    value = Fraction(cost.leeway.value)
    is_away_from_zero = (value > 0) == (direction == _UP)
    ratios = map(Fraction, plan.ratios if value else ())
    steps = [value * ratio if is_away_from_zero else value / ratio for ratio in ratios]
    if end is not None:
        before_end = [step for step in steps if (end - step) * direction > 0]
        if plan.halvings:
            steps = [*before_end, end]
        elif cost.stated is not None or not before_end:
            # The end has been tried already. If it is too far, the chord to a nearer step gives less away.
            steps = [end, *before_end]
    return [step for step in steps if step != value]


def _rounded(value: Fraction, direction: int) -> Fraction:
    """Round to three significant digits: up if `direction` is positive, and otherwise down."""
    unit = Fraction(10) ** (math.floor(math.log10(abs(value))) + 1 - _DIGITS) if value else Fraction(1)
    return (math.ceil if direction > 0 else math.floor)(value / unit) * unit


def _movable_parameters(repricer: Repricer, recommended: str) -> list[_MovableCost]:
    """Return each parameter that some cost uses, with how far it can move before another policy becomes the cheapest.

    The policies' decisions stay fixed. A change of winner outside the parameter's stated range is left out.
    """
    costs, movable = repricer.costs, []
    for name, parameter in costs.parameters.items():
        if not costs.degree(name):
            continue
        what_if = WhatIf(repricer, [name])
        [varied], lines = what_if.varied, what_if.lines()
        held = _leeway_within(
            varied, envelope(lines, varied.bounds) if lines else _open_ended_ranges(what_if), recommended
        )
        stated = None if parameter.low is None or parameter.high is None else (parameter.low, parameter.high)
        if stated and held.low is not None and held.low <= stated[0]:
            held = replace(held, low=None, below=())
        if stated and held.high is not None and held.high >= stated[1]:
            held = replace(held, high=None, above=())
        movable.append(_MovableCost(held, partial(_with_parameter, costs, name), stated))
    return movable


def _with_parameter(costs: CostTable, name: str, value: Fraction) -> CostTable:
    """Return the costs with one parameter set to this value."""
    return costs.with_values({name: value})


def _with_cell(costs: CostTable, action: int, outcome: int, value: Fraction) -> CostTable:
    """Return the costs with one cell set to this value or, if it differs from case to case, multiplied by it."""
    name = cell_parameter(costs.cell_name(action, outcome))
    return costs.with_cell_as_parameter(action, outcome, name).with_values({name: value})


def _movable_cells(repricer: Repricer, recommended: str) -> list[_MovableCost]:
    """Return each cell of the cost table that is not zero and uses no parameter, with how far its cost can move.

    That is until another policy becomes the cheapest, with all decisions fixed. A cell that varies by case is moved by
    a multiplier, whose stated value is 1.
    """
    costs, movable = repricer.costs, []
    totals = repricer.totals(costs)
    sign = -1 if costs.profit else 1
    for action, outcome in costs.positions():
        unit_cost = costs.unit_cost(action, outcome)
        if unit_cost == 0 or costs.mentions(action, outcome, costs.parameters):
            continue
        value = Fraction(1) if unit_cost is None else unit_cost * sign
        varied = Varied(costs.cell_name(action, outcome), value, (value, value), multiplier=unit_cost is None)
        lines = _lines_in_cell(repricer, totals, action, outcome, value)
        held = _leeway_within(varied, envelope(lines, varied.bounds), recommended)
        movable.append(_MovableCost(held, partial(_with_cell, costs, action, outcome)))
    return movable


def _lines_in_cell(
    repricer: Repricer, totals: PolicyCosts, action: int, outcome: int, value: Fraction
) -> dict[str, Line]:
    """Return each policy's total as a line in the cost x of one action and outcome.

    With c what a policy spends there at the stated `value`, it costs (total - c) + x c / value. Of the policies that
    spend nothing there, only the cheapest are kept.
    """
    cell = repricer.costs.expanded[action][outcome]
    lines, unaffected = {}, {}
    for name, total in totals.items():
        entry = repricer.entries[name]
        if in_cell := cell_cost(cell, entry.sums[action][outcome], repricer.cost_terms):
            spent = in_cell * entry.scale
            lines[name] = Line(total - spent, spent / value)
        else:
            unaffected[name] = total
    # Of the policies that never use the cell, only the cheapest can take over.
    lines |= {name: Line(unaffected[name], Fraction(0)) for name in cheapest(unaffected)}
    return {name: lines[name] for name in totals if name in lines}


def _open_ended_ranges(what_if: WhatIf) -> list[Range]:
    """Return the ranges of the varied input over which each policy is cheapest, with the two outer ends set to None."""
    first, *others = break_even(what_if).ranges
    ranges = [replace(first, low=None), *others]
    return [*ranges[:-1], replace(ranges[-1], high=None)]


def _leeway_within(varied: Varied, ranges: Sequence[Range], recommended: str) -> Leeway:
    """Return how far an input can move down and up from its stated value while `recommended` stays the cheapest.

    `ranges` says which policies win where. The result also names those that take over at each end.
    """
    value = varied.value or Fraction(0)
    lost = [each for each in ranges if recommended not in each.best]
    below = [each for each in lost if each.low is None or each.low < value]
    above = [each for each in lost if each.high is None or each.high > value]
    return Leeway(
        parameter=varied.name,
        value=value,
        multiplier=varied.multiplier,
        low=min(value, value if below[-1].high is None else below[-1].high) if below else None,
        high=max(value, value if above[0].low is None else above[0].low) if above else None,
        below=below[-1].best if below else (),
        above=above[0].best if above else (),
    )


def _relative_room(held: Leeway) -> float:
    """Return how far a cost can move to the nearer end of its range in `held`, as a share of its stated value.

    It is infinite if the range has no end.
    """
    moves = [abs(float(end - held.value)) for end in (held.low, held.high) if end is not None]
    return min(moves, default=float("inf")) / (abs(float(held.value)) or 1)
