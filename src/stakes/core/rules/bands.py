"""Thresholds on one score."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from stakes.core import limits, terms
from stakes.core.float32 import stray_twin
from stakes.core.numbers import plain
from stakes.core.rules.rule import Rule, Score
from stakes.core.terms import Term

# A cut above every score. It flags nobody, but still says which way to rank the cases for a limited action.
UNREACHED = limits.MAGNITUDE


@dataclass(frozen=True)
class Bands(Rule):
    """`actions[i]` from `cuts[i - 1]`, inclusive, up to `cuts[i]`. Cuts rise, on the turned score."""

    score: Score
    cuts: tuple[float, ...]
    actions: tuple[int, ...]

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.score.column,) if self.cuts else ()

    @cached_property
    def term(self) -> Term:
        action = terms.step(self.score.term, self.cuts, self.actions)
        for stray, meant in filter(None, map(stray_twin, self.cuts)):
            action = terms.where(self.score.term.equals(stray), self.actions[bisect_right(self.cuts, meant)], action)
        return action

    @property
    def reached(self) -> "Bands":
        """Without a last band that no score reaches."""
        return replace(self, cuts=self.cuts[:-1], actions=self.actions[:-1]) if UNREACHED in self.cuts else self

    @property
    def threshold(self) -> float | None:
        cuts = self.reached.cuts
        return self.score.turned(cuts[0]) if len(cuts) == 1 else None

    @property
    def banded_score(self) -> Score:
        return self.score

    def takes(self, action: int) -> bool:
        return action in self.actions

    def priority(self, action: int) -> Score | None:
        if not self.cuts:
            return None
        return self.score if action == self.actions[-1] else self.score.reversed

    def words(self, actions: Sequence[str]) -> str:
        tests = [
            f"{actions[action]} when {self.score.column} {self._comparison} {plain(threshold)}"
            for threshold, action in self.reached.steps
        ]
        mildest = actions[self.actions[0]]
        return f"{', else '.join(tests)}, otherwise {mildest}" if tests else f"{mildest} every case"

    def saved(self, actions: Sequence[str]) -> dict[str, object]:
        return {
            "type": "thresholds",
            "column": self.score.column,
            "comparison": self._comparison,
            "steps": [{"threshold": threshold, "action": actions[action]} for threshold, action in self.steps],
            "otherwise": actions[self.actions[0]],
        }

    @property
    def steps(self) -> list[tuple[float, int]]:
        """Each threshold, on the scale of the column, with its action. The most positive comes first."""
        return list(zip(map(self.score.turned, self.cuts), self.actions[1:], strict=True))[::-1]

    @property
    def _comparison(self) -> str:
        return "<=" if self.score.lower_is_positive else ">="
