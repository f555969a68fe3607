"""This rule cuts one score at thresholds that differ from segment to segment."""

import operator
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from stakes.core import terms
from stakes.core.float32 import stray_twin
from stakes.core.rules.bands import UNREACHED, Bands
from stakes.core.rules.rule import Rule, Score
from stakes.core.terms import Term
from stakes.core.truth import ByLabel, Reading

# The rule's description spells out the thresholds of at most this many segments.
_MOST_SEGMENTS_IN_WORDS = 4


@dataclass(frozen=True)
class SegmentBands(Rule):
    """This rule has thresholds for each segment: `cuts[i]` maps a label to the score where `actions[i + 1]` starts.

    The cuts are on the turned score, on which higher is more positive. Every score passes a cut of minus `UNREACHED`.
    All the cuts have the same column and labels.
    """

    score: Score
    cuts: tuple[ByLabel, ...]
    actions: tuple[int, ...]

    @cached_property
    def term(self) -> Term:
        """The per-case formula for the index of the action, from the score and the thresholds of the case's segment."""
        return terms.first_that_holds([self._reaches(cut) for cut in self.cuts[::-1]], self.actions[::-1])

    def _reaches(self, cut: ByLabel) -> Term:
        """Return the per-case test that the score reaches its segment's cut.

        As in `Bands`, a score gets the same answer whether it was stored in 32 bits or as its decimal.
        """
        score, cuts = self.score.term, (*cut.values, cut.otherwise)
        strays = [(stray_twin(each) or (each,))[0] for each in cuts]

        def is_at(scores: Iterable[float]) -> Term:
            """Return the test that a case's score is the one given for its segment. The last is for any other."""
            *own, otherwise = scores
            return score.equals(cut._replace(values=tuple(own), otherwise=otherwise).term)

        reaches = score >= cut.term
        if any(map(operator.lt, strays, cuts)):
            reaches |= is_at(map(min, strays, cuts))
        if any(map(operator.gt, strays, cuts)):
            is_stray = is_at(x if x > own else -UNREACHED for x, own in zip(strays, cuts, strict=True))
            reaches &= terms.where(is_stray, 0, 1) > 0
        return reaches

    @property
    def columns(self) -> tuple[str, ...]:
        """The name of the score's column in a tuple. The column of segments is left out, as it is not numeric."""
        return (self.score.column,)

    @property
    def readings(self) -> tuple[Reading, ...]:
        """A tuple of one `Reading`, which asks for the column of segments to be read as labels."""
        return (self.cuts[0].reading,)

    @property
    def by_segment(self) -> dict[str | None, Bands]:
        """The rule of each segment as `Bands`, by label. The last entry, under None, is for any other label."""
        return {label: self._bands(cuts) for label, cuts in self._cuts_by_segment.items()}

    @property
    def _cuts_by_segment(self) -> dict[str | None, tuple[float, ...]]:
        """The rising cuts of each segment, by label. The last entry, under None, is for any other label."""
        by_label = zip(*((*cut.values, cut.otherwise) for cut in self.cuts), strict=True)
        return dict(zip((*self.cuts[0].labels, None), by_label, strict=True))

    def _bands(self, cuts: Sequence[float]) -> Bands:
        """Return the threshold rule for one segment, given its rising `cuts`, without any band that is empty."""
        spans = zip(self.actions, (-UNREACHED, *cuts), (*cuts, UNREACHED), strict=True)
        actions, starts = zip(*((action, low) for action, low, high in spans if low < high), strict=True)
        return Bands(self.score, starts[1:], actions)

    def takes(self, action: int) -> bool:
        """Return whether the action with this index is one of those that the rule's thresholds choose among."""
        return action in self.actions

    def priority(self, action: int) -> Score:
        """Return the score that ranks cases for this action when it is limited.

        The most positive scores go first for the top band's action, and the least positive for any other.
        """
        return self.score if action == self.actions[-1] else self.score.reversed

    def words(self, actions: Sequence[str]) -> str:
        """Return the rule in words, with each segment's thresholds and then those for any other segment.

        If the segments are many, it only says how many have thresholds of their own. `actions` has the actions' names.
        """
        column, by_segment = self.cuts[0].column, self.by_segment
        common = by_segment.pop(None).words(actions)
        if len(by_segment) > _MOST_SEGMENTS_IN_WORDS:
            own_cuts = f"at its own thresholds for each of {len(by_segment):,} values of {column}"
            return f"cut {self.score.column} {own_cuts}; for any other, {common}"
        own = [f"for {label}, {bands.words(actions)}" for label, bands in by_segment.items()]
        return f"go by {column}: " + "; ".join([*own, f"for any other, {common}"])

    def saved(self, actions: Sequence[str]) -> dict[str, object]:
        """Return the `rule` section of a policy file, with the thresholds of each segment and those for any other."""
        thresholds = {label: list(map(self.score.turned, cuts)) for label, cuts in self._cuts_by_segment.items()}
        return {
            "type": "thresholds-by-segment",
            "column": self.score.column,
            "comparison": "<=" if self.score.lower_is_positive else ">=",
            "actions": [actions[action] for action in self.actions],
            "by": self.cuts[0].column,
            "otherwise": thresholds.pop(None),
            "segments": thresholds,
        }
