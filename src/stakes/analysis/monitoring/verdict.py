"""Turns the alarms on a saved policy into one verdict and one piece of advice, for `monitor` and `evaluate` alike."""

from collections.abc import Set
from dataclasses import dataclass

from stakes.core.policy import PolicySpec
from stakes.core.results.alarms import SHIFTS, Advice, AlarmKind, Verdict


@dataclass(frozen=True)
class Evidence:
    """This is what is known for and against a saved policy.

    Attributes:
        alarms: The kinds of alarm that stand.
        is_judged: Whether there are outcomes to judge by, none of which seem still to come.
        is_whole: Whether those outcomes give the whole cost.
        has_gain: Whether another rule on the same scores is established to cost less.
        is_shift_unjudged: Whether the cases have changed since the last period that has outcomes.
        can_keep_constraints: Whether a new rule keeps the policy's constraints. None if none was tried.
        is_overridden: Whether the cost is too high only because the real decisions were not the policy's.
    """

    spec: PolicySpec
    alarms: Set[AlarmKind]
    is_judged: bool
    is_whole: bool = True
    has_gain: bool = False
    is_shift_unjudged: bool = False
    can_keep_constraints: bool | None = None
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
    def _is_model_in_doubt(self) -> bool:
        """Whether an alarm points at the scores themselves, and not at the cases' amounts or their number."""
        spec = self.spec
        goes_by_score_alone = {*spec.columns} <= {*spec.all_scores} and not spec.batch_limits
        of_model = {"scores", "ranking", "outcomes", "positives", *(["share"] if goes_by_score_alone else [])}
        return bool(spec.rule_scores and self.alarms & of_model)

    @property
    def advice(self) -> Advice:
        """What to do. Another cutoff is advised only where it can help, and never for a model that has broken."""
        misses_constraint = bool(self.alarms & {"target", "limit"})
        if "ranking" in self.alarms or ("scores" in self.alarms and self.is_shift_unjudged):
            return "check-model"
        if self.is_overridden and "scores" not in self.alarms:
            return "keep"
        if self.has_gain or (misses_constraint and self.can_keep_constraints):
            return "tune-again"
        if self._is_model_in_doubt:
            return "check-model"
        if misses_constraint:
            return "tune-again"
        is_pending = not self.is_judged or (self.verdict == "scores-changed" and self.is_shift_unjudged)
        return "wait" if is_pending else "keep"
