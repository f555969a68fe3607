"""This rule cuts one score into bands at thresholds, with an action for each band."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from stakes.core import limits, terms
from stakes.core.float32 import stray_twin
from stakes.core.named_bands import NamedBands
from stakes.core.numbers import plain
from stakes.core.rules.rule import Rule, Score
from stakes.core.terms import Term

# A cut above every score. It flags nobody, but still says which way to rank the cases for a limited action. Its
# negative flags everybody, likewise.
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
        """The name of the score's column in a tuple, which is empty if the rule has no thresholds."""
        return (self.score.column,) if self.cuts else ()

    @cached_property
    def term(self) -> Term:
        """The per-case formula for the index of the action of the band that the case's score falls in."""
        action = terms.step(self.score.term, self.cuts, self.actions)
        # A score must get the same action whether it was stored in 32 bits or as its decimal.
        for stray, meant in filter(None, map(stray_twin, self.cuts)):
            action = terms.where(self.score.term.equals(stray), self.actions[bisect_right(self.cuts, meant)], action)
        return action

    @property
    def reached(self) -> "Bands":
        """The same rule without its top band, if that starts at `UNREACHED`, a threshold above every score."""
        return replace(self, cuts=self.cuts[:-1], actions=self.actions[:-1]) if UNREACHED in self.cuts else self

    @property
    def threshold(self) -> float | None:
        """The rule's threshold, on the score column's scale. None unless it has just one that a score can reach."""
        cuts = self.reached.cuts
        return self.score.turned(cuts[0]) if len(cuts) == 1 and cuts[0] != -UNREACHED else None

    @property
    def banded_score(self) -> Score:
        """The score that the rule's thresholds are applied to."""
        return self.score

    def takes(self, action: int) -> bool:
        """Return whether any of the rule's bands of scores gets the action with this index."""
        return action in self.actions

    def priority(self, action: int) -> Score | None:
        """Return the score that ranks cases for this action when it is limited, or None if the rule has no thresholds.

        The most positive scores go first for the top band's action, and the least positive for any other.
        """
        if not self.cuts:
            return None
        return self.score if action == self.actions[-1] else self.score.reversed

    def words(self, actions: Sequence[str]) -> str:
        """Return the rule in words, such as "decline when score >= 0.8, otherwise pass". `actions` has the names."""
        if self.cuts == (-UNREACHED,):
            return f"{actions[self.actions[1]]} every case that there is room for"
        tests = [
            f"{actions[action]} when {self.score.column} {self._comparison} {plain(threshold)}"
            for threshold, action in self.reached.steps
        ]
        mildest = actions[self.actions[0]]
        return f"{', else '.join(tests)}, otherwise {mildest}" if tests else f"{mildest} every case"

    def words_by_band(self, actions: Sequence[str], bands: NamedBands) -> str | None:
        """Return the rule in words that name the score's `bands`, or None if it gives them all one action."""
        starts = [threshold for threshold, _ in self.reached.steps]
        tests = [
            f"{actions[action]} when {self.score.column} is "
            + bands.named(start, end, lower_is_positive=self.score.lower_is_positive)
            for (start, action), end in zip(self.reached.steps, [None, *starts], strict=False)
        ]
        return (
            f"{', else '.join(tests)}, otherwise {actions[self.actions[0]]}"
            if tests and -UNREACHED not in self.cuts
            else None
        )

    def saved(self, actions: Sequence[str]) -> dict[str, object]:
        """Return the `rule` section of a policy file: the column, each threshold with its action, and the default."""
        return {
            "type": "thresholds",
            "column": self.score.column,
            "comparison": self._comparison,
            "steps": [{"threshold": threshold, "action": actions[action]} for threshold, action in self.steps],
            "otherwise": actions[self.actions[0]],
        }

    @property
    def steps(self) -> list[tuple[float, int]]:
        """A pair of each threshold, on the column's scale, and the index of the action that starts there.

        The threshold for the most positive scores is first.
        """
        return list(zip(map(self.score.turned, self.cuts), self.actions[1:], strict=True))[::-1]

    @property
    def _comparison(self) -> str:
        """The operator by which a score reaches a threshold: ">=", or "<=" if lower scores are more positive."""
        return "<=" if self.score.lower_is_positive else ">="
