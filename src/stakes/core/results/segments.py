"""The policies by segment, and a saved one against its promise."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from stakes.core.numbers import Number
from stakes.core.results.policies import Metrics


@dataclass(frozen=True)
class SegmentPolicy:
    """One policy in one segment. Fixed costs belong to no segment.

    Attributes:
        name: The name of the policy.
        total_cost: Its cost there.
        cost_per_case: That cost for each case.
        saving: What it saves there against the result's `reference`.
        workload: By action, the number of cases that get it.
        metrics: Its confusion counts and rates there, as `Metrics`.
        impact_ratio: Its share of cases that are not flagged, over that of the segment where the share is highest.
            None with more than two outcomes, or if every case is flagged.
        impact_low: The lower end of the 95% interval of that ratio.
        impact_high: Its upper end.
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
    """The cases that have one value of a column of `by`.

    Attributes:
        by: The column.
        segment: That value.
        cases: How many there are.
        prevalence: Their share of positives.
        policies: A `SegmentPolicy` for each policy.
        small: Whether it is so small that a report leaves it out.
        pooled: Whether it stands for the small segments together.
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
    """A saved policy against its promise. All money is per case.

    `prevalence`, `calibration` and `ranking` add up to `gap`.

    Attributes:
        policy: The name of the policy.
        segment: The value of the column `by`. None for all cases.
        cases: The number of cases.
        promised: The cost that it promised.
        cost_per_case: Its cost now.
        low: The lower end of the 95% interval of `cost_per_case`.
        high: Its upper end.
        gap: `cost_per_case` minus `promised`.
        held: Whether any excess is within chance. None while outcomes seem still to arrive.
        prevalence: The part of the gap that another mix of outcomes explains.
        calibration: The part that fitting the rule again would mend.
        ranking: The part that comes from the scores ranking the cases better or worse.
        retuning_saves: What a rule fitted afresh to the same scores would save.
        has_unknown_constraints: Whether it was set for constraints that its file does not record, and that a rule
            fitted afresh therefore ignores.
        by: The column of the segment.
        small: Whether the segment is so small that a report leaves it out.
        pooled: Whether it stands for the small segments together.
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
    by: str | None = None
    small: bool = field(default=False, metadata={"json": False})
    pooled: bool = field(default=False, metadata={"json": False})
