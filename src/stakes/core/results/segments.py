"""These classes say how the policies do in each segment, and whether a saved policy kept its promise."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from stakes.core.numbers import Number
from stakes.core.policy import PolicySpec
from stakes.core.results.alarms import COSTS, Advice, Alarm, Verdict
from stakes.core.results.policies import Metrics


@dataclass(frozen=True)
class SegmentPolicy:
    """This says how one policy did in one segment. Fixed costs belong to no segment, and are left out.

    Attributes:
        name: The name of the policy.
        total_cost: The policy's cost on the judged cases of the segment.
        cost_per_case: `total_cost` divided by the number of those cases. None if there are none.
        saving: What the policy saves on those cases against the result's `reference`.
        workload: For each action, the number of the segment's cases that get it.
        metrics: The policy's confusion counts and rates in the segment, as `Metrics`.
        impact_ratio: The share of the segment's cases that are not flagged, divided by the same share in the segment
            where it is highest. None with more than two outcomes, or if every case is flagged.
        impact_low: The lower end of the 95% interval of `impact_ratio`. None if it cannot be estimated.
        impact_high: The upper end of the 95% interval of `impact_ratio`. None if it cannot be estimated.
    """

    name: str
    total_cost: Number
    cost_per_case: Number | None
    saving: Number
    workload: Mapping[str, Number | None]
    metrics: Metrics
    impact_ratio: float | None = None
    impact_low: float | None = None
    impact_high: float | None = None


@dataclass(frozen=True)
class Segment:
    """A segment is the judged cases that have one value in a column that `by` names.

    Attributes:
        by: The name of the column.
        segment: The value that the cases have in that column.
        cases: The number of judged cases in the segment, or the sum of their weights.
        prevalence: The share of those cases that are positive. None with more than two outcomes.
        policies: A `SegmentPolicy` for each policy.
        small: Whether the segment has so few cases that a report leaves it out.
        pooled: Whether this entry stands for all the small segments together.
    """

    by: str
    segment: str
    cases: Number
    prevalence: Number | None
    policies: tuple[SegmentPolicy, ...]
    small: bool = field(default=False, metadata={"json": False})
    pooled: bool = field(default=False, metadata={"json": False})


@dataclass(frozen=True)
class Drift:
    """This compares a saved policy's cost on new cases with the cost that it promised. All money is per case.

    Where all three are known, `prevalence`, `calibration` and `ranking` add up to `gap`.

    Attributes:
        policy: The name of the policy.
        segment: The value of the column `by` that the cases have. None in the entry for all the cases.
        cases: The number of judged cases, or the sum of their weights.
        promised: The cost per case that the policy had when it was saved.
        cost_per_case: The policy's cost per case on these cases.
        low: The lower end of the 95% interval of `cost_per_case`.
        high: The upper end of the 95% interval of `cost_per_case`.
        gap: `cost_per_case` minus `promised`. It is above zero if the policy now costs more.
        held: Whether the promise held: `gap` is not above zero by more than chance could explain. None while it seems
            that some outcomes have yet to arrive.
        prevalence: The part of `gap` that a change in the mix of outcomes explains. None if it cannot be worked out.
        calibration: The part of `gap` that fitting the rule again would remove. None if it cannot be worked out.
        ranking: The part of `gap` that comes from the scores ranking the cases better or worse than before. None if it
            cannot be worked out.
        retuning_saves: What a rule that is fitted afresh to the same scores would save per case. None if no such rule
            can be fitted.
        has_unknown_constraints: Whether the policy was tuned for constraints that its file does not record. A rule that
            is fitted afresh ignores those.
        has_other_limits: Whether it is judged under a capacity or budget that it was not made for.
        are_outcomes_trusted: Whether the user vouched that all the outcomes have come.
        is_retuning_established: Whether `retuning_saves` is sure enough, and large enough, to act on.
        retuning_stops_buying: The column of a priced score that a rule fitted afresh would all but stop buying, if any.
        by: The name of the column of segments. None in the entry for all the cases.
        psi: The population stability index of the scores, against the cases that made the rule. None for a segment, or
            if the policy has no profile or reads no score.
        verdict: As in `monitor`: "holding", "too-early", "missed" or "scores-changed". It assumes that all the outcomes
            have come, unless they seem not to have. It can be "missed" although the promise `held`, where the outcomes
            are clearly worse than the scores predicted. None for a segment.
        advice: As in `monitor`: "keep", "wait", "tune-again" or "check-model". None for a segment.
        alarms: The alarms of `monitor` that all these cases together set off. They name no periods.
        saved: The saved policy. None for a segment.
        small: Whether the segment has so few cases that a report leaves it out.
        pooled: Whether this entry stands for all the small segments together.
    """

    policy: str
    segment: str | None
    cases: Number
    promised: float
    cost_per_case: float
    low: float
    high: float
    gap: float
    held: bool | None
    prevalence: float | None
    calibration: float | None
    ranking: float | None
    retuning_saves: float | None
    has_unknown_constraints: bool = field(default=False, metadata={"json": False})
    has_other_limits: bool = field(default=False, metadata={"json": False})
    are_outcomes_trusted: bool = field(default=False, metadata={"json": False})
    is_retuning_established: bool = field(default=False, metadata={"json": False})
    retuning_stops_buying: str | None = field(default=None, metadata={"json": False})
    by: str | None = None
    psi: float | None = None
    verdict: Verdict | None = None
    advice: Advice | None = None
    alarms: tuple[Alarm, ...] = field(default=(), metadata={"json": False})
    saved: PolicySpec | None = field(default=None, metadata={"json": False})
    small: bool = field(default=False, metadata={"json": False})
    pooled: bool = field(default=False, metadata={"json": False})

    @property
    def has_kept_promise(self) -> bool | None:
        """Whether it has kept its cost, and nothing else makes the verdict a miss. None while outcomes are awaited."""
        return self.has_kept_cost and self.verdict != "missed"

    @property
    def has_kept_cost(self) -> bool | None:
        """Whether the promise `held`, and no alarm on the cost says otherwise. None while outcomes are awaited."""
        return self.held and not any(alarm.kind in COSTS for alarm in self.alarms)


@dataclass(frozen=True)
class Retuning:
    """This says what a rule that is tuned again on the same scores would save per case, by cross-validation.

    Attributes:
        saves: The saving against the saved policy's own decisions. It is negative if the new rule costs more.
        low: The lower end of its 95% interval.
        high: The upper end of its 95% interval.
        established: Whether the saving is sure enough, and large enough, to act on.
        stops_buying: The column of a priced score that the new rule buys under a tenth as often as the saved one. None
            if there is no such score.
    """

    saves: float
    low: float
    high: float
    established: bool
    stops_buying: str | None = None
