"""Turns the alarms on a saved policy into one verdict and one piece of advice, for `monitor` and `evaluate` alike."""

from collections.abc import Set
from dataclasses import dataclass

from stakes.core.results.monitoring import SHIFTS, AlarmKind
from stakes.core.results.segments import Advice, Verdict


@dataclass(frozen=True)
class Evidence:
    """This is what is known for and against a saved policy.

    Attributes:
        alarms: The kinds of alarm that stand.
        is_judged: Whether there are outcomes to judge by, none of which seem still to come.
        is_whole: Whether those outcomes give the whole cost.
        has_gain: Whether another rule on the same scores is established to cost less.
        ranks_worse: Whether the scores tell the outcomes apart clearly less well than they did.
        is_shift_unjudged: Whether the cases have changed since the last period that has outcomes.
        cannot_keep_targets: Whether a new rule was tried, and none keeps the policy's targets.
        is_overridden: Whether the cost is too high only because the real decisions were not the policy's.
    """

    alarms: Set[AlarmKind]
    is_judged: bool
    is_whole: bool = True
    has_gain: bool = False
    ranks_worse: bool = False
    is_shift_unjudged: bool = False
    cannot_keep_targets: bool = False
    is_overridden: bool = False

    @property
    def verdict(self) -> Verdict:
        """Whether the policy still works. A miss comes before a change in the cases, which is only a warning of one."""
        if self.alarms:
            return "missed" if self.alarms - SHIFTS else "scores-changed"
        if not self.is_judged:
            return "too-early"
        return "holding" if self.is_whole else "holding-where-seen"

    @property
    def advice(self) -> Advice:
        """What to do. Another cutoff is advised only where it is known to help, and never for a model in doubt."""
        have_scores_moved = bool(self.alarms & {"scores", "share"})
        misses_constraint = bool(self.alarms & {"target", "limit"})
        if self.ranks_worse or (have_scores_moved and self.is_shift_unjudged and self.alarms & {"scores"}):
            return "check-model"
        if self.is_overridden and not have_scores_moved:
            return "keep"
        if self.has_gain or (misses_constraint and not self.cannot_keep_targets):
            return "tune-again"
        if have_scores_moved or misses_constraint or self.alarms & {"outcomes", "positives"}:
            return "check-model"
        is_pending = not self.is_judged or (self.verdict == "scores-changed" and self.is_shift_unjudged)
        return "wait" if is_pending else "keep"
