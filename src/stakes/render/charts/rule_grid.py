"""This module works out what the map of a rule shows: the action that the rule gives at each point of a fine grid."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from stakes.backends.numpy.case_grid import case_grid
from stakes.backends.numpy.evaluator import evaluate
from stakes.backends.table import Array
from stakes.core import terms
from stakes.core.knock_outs import KnockOut
from stakes.core.results import Cuts, Findings, Instructions

_SCORE_STEPS, _AMOUNT_STEPS, _STRIP_ROWS = 500, 300, 21
_MOST_PANELS, _MOST_STRIPS = 5, 8
# Past these ratios of the largest to the least, an even scale would squeeze the small values out of sight.
_WIDE_AMOUNTS, _WIDE_CUTS = 8, 40
# A cut below this probability also needs a logarithmic scale to be seen.
_SMALL_CUT = 0.02


class Region(NamedTuple):
    """What a region of the map stands for: an action, and whether it is a knock-out that gives it."""

    action: str
    is_knock_out: bool


@dataclass(frozen=True)
class Axis:
    """The range of one axis of the map, and whether it is logarithmic."""

    low: float
    high: float
    is_logarithmic: bool = False

    def values(self, count: int) -> Array:
        """Return `count` values that are evenly spread along the axis as it is drawn."""
        return (
            np.geomspace(self.low, self.high, count) if self.is_logarithmic else np.linspace(self.low, self.high, count)
        )

    def share_of(self, value: float) -> float:
        """Return how far along the axis a value is drawn, from 0 to 1."""
        if self.is_logarithmic:
            return math.log(value / self.low) / math.log(self.high / self.low)
        return (value - self.low) / (self.high - self.low)


@dataclass(frozen=True)
class Panel:
    """The map of one segment. A `segment` of None is any other, or all.

    `codes` has a row for each amount and a column for each score, and `RuleGrid.meaning` reads a code.
    """

    segment: str | None
    codes: Array


@dataclass(frozen=True)
class RuleGrid:
    """The axes and panels of the map of the described rule.

    Its axes come from the answer's table and the slider's stops, so it shows no more of the cases than they do.
    """

    findings: Findings
    how: Instructions

    @cached_property
    def listed_amounts(self) -> list[float]:
        """The amounts, such as sizes of a loan, at which the answer's table gives the rule's thresholds, from the
        least.
        """
        return sorted({cuts.amount for cuts in self.how.cuts if cuts.amount is not None})

    @cached_property
    def amounts(self) -> Axis | None:
        """The range of the map's vertical axis, for the column (such as a loan's amount) that moves the rule's
        thresholds.

        It is None if the thresholds are listed for fewer than two amounts.
        """
        if len(self.listed_amounts) < 2:
            return None
        low, high = self.listed_amounts[0], self.listed_amounts[-1]
        if low > 0 and high / low >= _WIDE_AMOUNTS:
            margin = (high / low) ** 0.1
            return Axis(low / margin, high * margin, is_logarithmic=True)
        margin = (high - low) / 10
        return Axis(max(low - margin, low / 2) if low >= 0 else low - margin, high + margin)

    @cached_property
    def scores(self) -> Axis:
        """The range of the map's horizontal axis, the score. It is 0 to 1 for probabilities, and otherwise covers the
        rule's thresholds and the model's scores.

        It is logarithmic if thresholds on a probability are very small or far apart.
        """
        cuts = [start for each in self.how.cuts for start in each.starts]
        model = self.findings[self.findings.described or ""].model
        stops = (stop.threshold for each in self.findings.models if each.name == model for stop in each.curve)
        known = [*cuts, *(stop for stop in stops if stop is not None)]
        if all(0 <= score <= 1 for score in known):
            least = min(filter(None, cuts), default=1)
            if least < _SMALL_CUT or max(cuts, default=0) / least > _WIDE_CUTS:
                return Axis(10 ** math.floor(math.log10(least / 2)), 1, is_logarithmic=True)
            return Axis(0, 1)
        margin = (max(known) - min(known) or abs(known[0])) / 10
        return Axis(min(known) - margin, max(known) + margin)

    @cached_property
    def drawn_knock_outs(self) -> list[KnockOut]:
        """The knock-outs that the map can show, which are those that read only the numbers on its axes."""
        on_axes = {self.how.score, self.how.amounts[0]} if self.amounts else set()
        return [
            rule
            for rule in self.how.decider.knock_outs
            if all(each.column in on_axes and each.kind == "number" for each in rule.truth.inputs)
        ]

    @cached_property
    def _by_segment(self) -> dict[str | None, Cuts]:
        """For each segment, one of the rule's sets of score thresholds: the last, if it has one for each amount."""
        return {cuts.segment: cuts for cuts in self.how.cuts}

    @property
    def leaves_out_segments(self) -> bool:
        """Whether the rule has more segments than the map has panels."""
        return len(self.panels) < len(self._by_segment) or self.how.has_more_segments

    @cached_property
    def panels(self) -> list[Panel]:
        """The panels of the rule's map, one for each of the largest segments, from the largest.

        Each holds a grid of the rule's action, with a row for each amount and a column for each score.
        """
        shown = list(self._by_segment.items())[: _MOST_PANELS if self.amounts else _MOST_STRIPS]
        if self.amounts is None:
            return [Panel(segment, self._strip(cuts)) for segment, cuts in shown]
        amounts = self.amounts.values(_AMOUNT_STEPS if len(shown) == 1 else _AMOUNT_STEPS // 3)
        return [Panel(segment, self._codes_by_amount(segment, amounts)) for segment, _ in shown]

    @property
    def shows_knock_out(self) -> bool:
        """Whether a knock-out decides any point of the map."""
        return any(self.meaning(int(panel.codes.max())).is_knock_out for panel in self.panels)

    @property
    def _decisions(self) -> list[str]:
        """The names of the actions, and then of getting a second score if the rule may."""
        actions = self.findings.costs.actions
        return [*actions, *(name for name in self.how.decisions if name not in actions)]

    def meaning(self, code: int) -> Region:
        """Return the (action, is_knock_out) that an integer in a panel's grid stands for.

        A code is the action's index, plus the number of actions if a knock-out gives it rather than the score.
        """
        actions = self._decisions
        return Region(actions[code % len(actions)], code >= len(actions))

    def _strip(self, cuts: Cuts) -> Array:
        """Return the grid of action indices for a panel in which only the score matters.

        It has a column for each step of the score, and its rows are all the same.
        """
        way = -1 if self.how.lower_is_positive else 1
        bands = np.searchsorted(way * np.array(cuts.starts), way * self.scores.values(_SCORE_STEPS), "right")
        codes = np.array([self._decisions.index(action) for action in cuts.actions])
        return np.tile(codes[bands], (_STRIP_ROWS, 1))

    def _codes_by_amount(self, segment: str | None, amounts: Array) -> Array:
        """Return the code of the rule's action for a segment, with a row for each amount and a column for
        each score.
        """
        how = self.how
        axes = {how.amounts[0]: amounts, str(how.score): self.scores.values(_SCORE_STEPS)}
        cases = case_grid(how.decider.rule, segment, how.held, axes)
        code = how.usual_action if how.first_step is None else how.first_step
        for rule in reversed(self.drawn_knock_outs):
            code = terms.where(rule.holds, rule.action + len(self._decisions), code)
        return evaluate(code, cases).reshape(len(amounts), -1)
