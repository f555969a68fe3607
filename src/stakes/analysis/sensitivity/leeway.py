"""How far each cost can move alone before another policy, or tuning again, does better."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial

from stakes.analysis.costing.pricing import cell_cost, cheapest
from stakes.analysis.costing.repricing import Repricer
from stakes.analysis.sensitivity.break_even import Varied, WhatIf, break_even, cell_parameter, envelope
from stakes.analysis.sensitivity.retuner import Retuner
from stakes.core.costs import CostTable
from stakes.core.envelope import Line
from stakes.core.results import TOLERATED_REGRET, Leeway, Range, Retuned

# Ratios to the stated value at which the rule is tuned again, and how often the last step is then halved.
_THOROUGH = (("1.05", "1.1", "1.17", "1.25", "1.37", "1.5", "1.75", "2", "3", "5", "10"), 2)
_QUICK = (("1.5",), 0)
_TRIES_FOR_THOROUGH = 20
_MOST_RETUNED = 12
_DIGITS = 3


@dataclass(frozen=True)
class _Cost:
    """`at` gives the costs with just this one changed. `stated` is its range, if it has one."""

    leeway: Leeway
    at: Callable[[Fraction], CostTable]
    stated: tuple[Fraction, Fraction] | None = None


def leeway(repricer: Repricer, recommended: str, retuner: Retuner | None, at_ends: Sequence[Retuned]) -> list[Leeway]:
    """Of each parameter, and of each cost stated without one. The tightest come first."""
    parameters, cells = _parameters(repricer, recommended), _cells(repricer, recommended)
    if retuner is None:
        return sorted((each.leeway for each in (*parameters, *cells)), key=_room)
    # Only a range that was checked is claimed, so with very many costs the least pressing are left out.
    by_need = sorted([*parameters, *cells], key=lambda each: (each.stated is None, _room(each.leeway)))
    costs = by_need[: min(_MOST_RETUNED, retuner.tries // 2)]
    plan = _THOROUGH if retuner.tries >= _TRIES_FOR_THOROUGH * len(costs) else _QUICK
    now = retuner.gain_now
    pairs = [[_Search.of(cost, direction, now, *plan) for direction in (-1, 1)] for cost in costs]
    known = {pair: each.gain for each in at_ends if len(each.parameters) == 1 for pair in each.parameters.items()}
    while tries := [(search, x) for pair in pairs for search in pair if (x := search.next_value()) is not None]:
        fresh = [(search, x) for search, x in tries if (search.cost.leeway.parameter, x) not in known]
        gains = iter(retuner.gains([search.cost.at(x) for search, x in fresh]))
        for search, x in tries:
            search.record(x, known[key] if (key := (search.cost.leeway.parameter, x)) in known else next(gains))
    return sorted((up.narrowed(down.narrowed(down.cost.leeway)) for down, up in pairs), key=_room)


@dataclass
class _Search:
    """Walks from the stated value in one direction. `safe` and `lost` are each a value and the gain from tuning there.

    `end` is where the walk may stop: another policy takes over, or the stated range ends. `by_chord` stands in for the
    halvings where there are too many cases for them.
    """

    cost: _Cost
    direction: int
    end: Fraction | None
    steps: list[Fraction]
    halvings: int
    safe: tuple[Fraction, float]
    lost: tuple[Fraction, float] | None = None
    by_chord: bool = False

    @classmethod
    def of(cls, cost: _Cost, direction: int, gain_now: float, ratios: Sequence[str], halvings: int) -> "_Search":
        value, takeover = Fraction(cost.leeway.value), cost.leeway.high if direction > 0 else cost.leeway.low
        end = Fraction(takeover) if takeover is not None else cost.stated[direction > 0] if cost.stated else None
        outwards = (value > 0) == (direction > 0)
        steps = [value * ratio if outwards else value / ratio for ratio in map(Fraction, ratios) if value]
        if end is not None:
            before = [step for step in steps if (end - step) * direction > 0]
            reaches_end = cost.stated is not None or len(before) < len(steps) or bool(halvings) or not value
            steps = [*(before if halvings else []), end] if reaches_end else before
        steps = [step for step in steps if step != value]
        if gain_now > TOLERATED_REGRET:
            return cls(cost, direction, None, [], 0, (value, gain_now), (value, gain_now))
        return cls(cost, direction, end, steps, halvings, (value, gain_now), by_chord=not halvings)

    def next_value(self) -> Fraction | None:
        if self.lost is None:
            return self.steps.pop(0) if self.steps else None
        if not self.halvings:
            return None
        self.halvings -= 1
        middle = _rounded((self.safe[0] + self.lost[0]) / 2, -self.direction)
        return middle if (middle - self.safe[0]) * self.direction > 0 else None

    def record(self, value: Fraction, gain: float | None) -> None:
        if gain is None:
            self.steps, self.halvings = [], 0
        elif gain <= TOLERATED_REGRET:
            self.safe = value, gain
        else:
            self.lost = value, gain

    def narrowed(self, found: Leeway) -> Leeway:
        reach, gain = self.safe
        if reach == self.end:
            return found
        if self.lost and self.by_chord:
            # The regret of a fixed rule is convex in a cost, so it lies below the chord between two of its values.
            share = Fraction((TOLERATED_REGRET - gain) / (self.lost[1] - gain))
            further = _rounded(reach + (self.lost[0] - reach) * share, -self.direction)
            reach = further if (further - reach) * self.direction > 0 else reach
        seen = self.lost is not None
        if self.direction > 0:
            return replace(found, high=reach, above=(), retune_above=seen)
        return replace(found, low=reach, below=(), retune_below=seen)


def _rounded(value: Fraction, direction: int) -> Fraction:
    """To a few digits, up or down."""
    unit = Fraction(10) ** (math.floor(math.log10(abs(value))) + 1 - _DIGITS) if value else Fraction(1)
    return (math.ceil if direction > 0 else math.floor)(value / unit) * unit


def _parameters(repricer: Repricer, recommended: str) -> list[_Cost]:
    costs, found = repricer.costs, []
    for name, parameter in costs.parameters.items():
        if not costs.degree(name):
            continue
        what_if = WhatIf(repricer, [name])
        [varied], lines = what_if.varied, what_if.lines()
        held = _held(varied, envelope(lines, varied.bounds) if lines else _open_ended(what_if), recommended)
        stated = None if parameter.low is None or parameter.high is None else (parameter.low, parameter.high)
        if stated and held.low is not None and held.low <= stated[0]:
            held = replace(held, low=None, below=())
        if stated and held.high is not None and held.high >= stated[1]:
            held = replace(held, high=None, above=())
        found.append(_Cost(held, partial(_with_parameter, costs, name), stated))
    return found


def _with_parameter(costs: CostTable, name: str, value: Fraction) -> CostTable:
    return costs.with_values({name: value})


def _with_cell(costs: CostTable, action: int, outcome: int, value: Fraction) -> CostTable:
    name = cell_parameter(costs.cell_name(action, outcome))
    return costs.with_cell_as_parameter(action, outcome, name).with_values({name: value})


def _cells(repricer: Repricer, recommended: str) -> list[_Cost]:
    costs, found = repricer.costs, []
    totals, sign = repricer.totals(costs), -1 if costs.profit else 1
    entries = {name: repricer.entries[name] for name in totals}
    for a, y in costs.positions():
        unit_cost = costs.unit_cost(a, y)
        if unit_cost == 0 or costs.mentions(a, y, costs.parameters):
            continue
        value = Fraction(1) if unit_cost is None else unit_cost * sign
        lines, level = {}, dict(totals)
        for name, entry in entries.items():
            if part := cell_cost(costs.expanded[a][y], entry.sums[a][y], repricer.cost_terms):
                lines[name] = Line(level.pop(name) - part * entry.scale, part * entry.scale / value)
        # Of the policies that never use the cell, only the cheapest can take over.
        lines |= {name: Line(level[name], Fraction(0)) for name in cheapest(level)}
        lines = {name: lines[name] for name in totals if name in lines}
        varied = Varied(costs.cell_name(a, y), value, (value, value), unit_cost is None)
        held = _held(varied, envelope(lines, varied.bounds), recommended)
        found.append(_Cost(held, partial(_with_cell, costs, a, y)))
    return found


def _open_ended(what_if: WhatIf) -> list[Range]:
    first, *others = break_even(what_if).ranges
    ranges = [replace(first, low=None), *others]
    return [*ranges[:-1], replace(ranges[-1], high=None)]


def _held(varied: Varied, ranges: Sequence[Range], recommended: str) -> Leeway:
    value = varied.value or Fraction(0)
    lost = [found for found in ranges if recommended not in found.best]
    below = [found for found in lost if found.low is None or found.low < value]
    above = [found for found in lost if found.high is None or found.high > value]
    return Leeway(
        parameter=varied.name,
        value=value,
        multiplier=varied.multiplier,
        low=min(value, value if below[-1].high is None else below[-1].high) if below else None,
        high=max(value, value if above[0].low is None else above[0].low) if above else None,
        below=below[-1].best if below else (),
        above=above[0].best if above else (),
    )


def _room(found: Leeway) -> float:
    moves = [abs(float(end - found.value)) for end in (found.low, found.high) if end is not None]
    return min(moves, default=float("inf")) / (abs(float(found.value)) or 1)
