"""This rule cuts one score into bands at thresholds, with an action for each band."""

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
    """This rule gives `actions[i]` to the scores from `cuts[i - 1]`, inclusive, up to `cuts[i]`.

    The cuts rise, and are on the turned score, on which higher is more positive.
    """

    score: Score
    cuts: tuple[float, ...]
    actions: tuple[int, ...]

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.score.column,) if self.cuts else ()

    @cached_property
    def term(self) -> Term:
        action = terms.step(self.score.term, self.cuts, self.actions)
        # A score must get the same action whether it was stored in 32 bits or as its decimal.
        for stray, meant in filter(None, map(stray_twin, self.cuts)):
            action = terms.where(self.score.term.equals(stray), self.actions[bisect_right(self.cuts, meant)], action)
        return action

    @property
    def reached(self) -> "Bands":
        """The same rule without its last band, if that starts at `UNREACHED` and so holds no score."""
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
        """Each threshold, on the scale of the column, with the action that starts there. The most positive is first."""
        return list(zip(map(self.score.turned, self.cuts), self.actions[1:], strict=True))[::-1]

    @property
    def _comparison(self) -> str:
        """The operator by which a score reaches a threshold: ">=", or "<=" if lower scores are more positive."""
        return "<=" if self.score.lower_is_positive else ">="
