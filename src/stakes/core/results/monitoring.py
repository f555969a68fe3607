"""These classes hold what `monitor` found: whether a saved policy still works, and its figures over time."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from stakes.core.docstrings import with_inherited_attributes
from stakes.core.policy import PolicySpec
from stakes.core.results.alarms import Advice, Alarm, Verdict
from stakes.core.results.findings import Caveat, Source
from stakes.core.results.segments import Retuning

Every = Literal["day", "week", "month"]


@dataclass(frozen=True)
class Measures:
    """These are a policy's figures on some of the monitored cases. Costs leave out any fixed cost and a team's pay.

    Attributes:
        cases: The number of cases, or the sum of their weights.
        cases_per_batch: Their mean number in each group that shares the policy's limits. None without such groups.
        psi: The population stability index of the scores, against the cases that made the rule. None for a segment, or
            if the policy has no profile or reads no score.
        action_shares: By action, the share of the cases that got it.
        differing_cases: The number of cases whose real decision is not the policy's. None without `decision`.
        constraints: By the name of each of the policy's targets, its rate. By that of each limit, the share of it that
            was used. None where that cannot be known.
        expected_cost_per_case: The cost that the scores predict. None if the policy has nothing to predict it from.
        cases_with_outcomes: The number of cases whose outcome counts, or the sum of their weights.
        positives: How many of those are positive. None without outcomes, or unless there are just two.
        expected_positives: How many of those the scores predicted to be positive.
        cost_per_case: The real cost. None unless the cases are mature and their whole cost can be known. It cannot
            if outcomes seem still to be arriving.
        low: The lower end of the 95% interval of `cost_per_case`.
        high: The upper end of the 95% interval of `cost_per_case`.
        policy_cost_per_case: What the policy's own decisions would have cost. None without `decision`, or with `seen`.
        auc: The area under the ROC curve of the scores, among the cases that no knock-out decides. None unless the
            cases are mature, and every action's outcomes are known.
        gini: Twice `auc`, minus one.
        ks: The Kolmogorov-Smirnov distance between the scores of the positive and the negative cases.
        small: Whether there are so few cases that a report leaves their figures out.
    """

    cases: float
    cases_per_batch: float | None
    psi: float | None
    action_shares: Mapping[str, float]
    differing_cases: float | None
    constraints: Mapping[str, float | None]
    expected_cost_per_case: float | None
    cases_with_outcomes: float
    positives: float | None
    expected_positives: float | None
    cost_per_case: float | None
    low: float | None
    high: float | None
    policy_cost_per_case: float | None
    auc: float | None
    gini: float | None
    ks: float | None
    small: bool = field(metadata={"json": False})


@with_inherited_attributes
@dataclass(frozen=True)
class MonitoredPeriod(Measures):
    """These are a policy's figures for one day, week or month.

    Attributes:
        period: Its label, such as "2026-03-14", "2026-W11" or "2026-03".
        is_mature: Whether its last day is at least `matures` before `as_of`, so that its outcomes have all come.
        is_judged: Whether it is judged by its outcomes: it is mature, has nearly all, and none seem still to come.
    """

    period: str
    is_mature: bool
    is_judged: bool


@with_inherited_attributes
@dataclass(frozen=True)
class MonitoredSegment(Measures):
    """These are a policy's figures for one segment, over the periods of `overall`.

    Attributes:
        by: The name of the column of segments.
        segment: The value that the cases have in it.
    """

    by: str
    segment: str


@with_inherited_attributes
@dataclass(frozen=True)
class Stretch(Measures):
    """These are a policy's figures for a run of periods taken together.

    Attributes:
        first: The first period.
        last: The last period.
    """

    first: str
    last: str


@dataclass(frozen=True)
class Benchmarks:
    """These are the figures of the cases that made the rule, with which the later ones are compared.

    Attributes:
        cases: The number of those cases, or the sum of their weights.
        cost_per_case: The promised cost.
        low: The lower end of its 95% interval.
        high: The upper end of its 95% interval.
        expected_cost_per_case: The cost that the scores predict for those cases. None without a profile.
        action_shares: By action, the share of those cases that the saved rule gives it.
        targets: By the name of each target, the saved rule's rate on those cases.
        cases_per_batch: Their mean number in each group that shared the limits. None without such groups or a profile.
        auc: The area under the ROC curve of their scores.
    """

    cases: float
    cost_per_case: float
    low: float | None
    high: float | None
    expected_cost_per_case: float | None
    action_shares: Mapping[str, float]
    targets: Mapping[str, float]
    cases_per_batch: float | None
    auc: float | None


@dataclass(frozen=True)
class MonitorFindings:
    """The findings of `monitor` say whether a saved policy still works, and what to do about it.

    Attributes:
        verdict: "holding", "holding-where-seen" or "too-early", for which the command exits 0; or "missed" or
            "scores-changed", for which it exits 1.
        advice: "keep", "wait", "tune-again" or "check-model".
        since: The period in which the trouble behind "missed" or "scores-changed" most likely began. None otherwise.
        alarms: Each `Alarm` that still stands. Those behind the verdict come first.
        past_alarms: Each `Alarm` that has ended.
        overall: The figures behind the verdict. They are for the periods from `since` on, or else those since the
            last alarm ended, or else all. If any of those are judged by their outcomes, they are for just those.
        is_judged: Whether the periods of `overall` were judged by their outcomes.
        retuning: What tuning the rule again would save in the periods of `overall`. None unless they have all their
            outcomes, and enough of them for a rule that keeps the policy's targets.
        periods: The figures of each period that has cases, in order of time.
        segments: The figures of each segment of `by`.
        promise: The figures that the others are compared with.
        every: The length of a period: "day", "week" or "month".
        as_of: The day on which the outcomes were taken, written as 2026-01-31.
        matures: The number of days that an outcome takes to come. None without outcomes.
        seen: The only actions whose cases have outcomes. Empty if all have.
        audited_rows: The number of rows of a random audit of the other actions, in the periods of `overall`.
        caveats: A `Caveat` for each reason to take care with the findings.
        sources: A `Source` for each input that was read.
        is_overridden: Whether the real decisions missed, where the policy's own would have set off no alarm.
        policy: The policy that was monitored.
        reproduce: The command or the Python call that gave the findings.
        study: The job as the text of a study file, with bare names for its files. None if it had data that a study
            cannot hold.
    """

    verdict: Verdict
    advice: Advice
    since: str | None
    alarms: tuple[Alarm, ...]
    past_alarms: tuple[Alarm, ...]
    overall: Stretch
    is_judged: bool
    retuning: Retuning | None
    periods: tuple[MonitoredPeriod, ...]
    segments: tuple[MonitoredSegment, ...]
    promise: Benchmarks
    every: Every
    as_of: str
    matures: int | None
    seen: tuple[str, ...]
    audited_rows: float
    caveats: tuple[Caveat, ...]
    sources: tuple[Source, ...]
    is_overridden: bool
    policy: PolicySpec = field(metadata={"json": False})
    reproduce: str = field(default="", metadata={"json": False})
    study: str | None = field(default=None, metadata={"json": False})

    @property
    def is_alarm(self) -> bool:
        """Whether the verdict is "missed" or "scores-changed", for which the command exits 1."""
        return self.verdict in ("missed", "scores-changed")
