"""What `compare`, `rule` and `evaluate` found. Every output only renders these.

All money here is a cost, so a profit is negative. None means undefined or unknown. Field names are the JSON keys.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from stakes.core.costs import CostTable
from stakes.core.numbers import Number

# A recommendation holds for costs at which tuning again gains at most this share.
TOLERATED_REGRET = 0.02

# Which cases judged the policies.
Basis = Literal["given", "held-out", "cross-validated", "in-sample"]


@dataclass(frozen=True)
class Caveat:
    code: str
    message: str


@dataclass(frozen=True)
class Cell:
    """`cost` is the cell's total; `unit_cost` is None where it varies by case."""

    action: str
    actual: str
    count: Number | None
    unit_cost: Number | None
    cost: Number | None


@dataclass(frozen=True)
class Metrics:
    """With more than two actions, a case counts as flagged when it gets any but the mildest."""

    tp: Number | None = None
    fn: Number | None = None
    fp: Number | None = None
    tn: Number | None = None
    accuracy: Number | None = None
    sensitivity: Number | None = None
    specificity: Number | None = None
    precision: Number | None = None
    flag_rate: Number | None = None
    auc: Number | None = None


@dataclass(frozen=True)
class Saving:
    """`share` of the other policy's cost, where that is positive; `projected` to the stated volume."""

    against: str
    total: Number | None
    per_case: Number | None
    share: Number | None = None
    projected: Number | None = None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Swap:
    from_: str
    to: str
    actual: str
    count: Number
    saving: Number


@dataclass(frozen=True)
class Band:
    """Between these scores or probabilities; None is unbounded. A boundary goes to the more positive side."""

    action: str
    low: Number | None
    high: Number | None


@dataclass(frozen=True)
class Tuning:
    """The final rule on the rows that tuned it."""

    cases: Number
    total_cost: Number
    cost_per_case: Number


@dataclass(frozen=True)
class Stability:
    """The middle 95% of thresholds over resamples, and the thresholds within 1% of the least tuning cost.

    An end is None where it means flagging nobody.
    """

    resampled_low: float | None
    resampled_high: float | None
    near_best_low: float | None
    near_best_high: float | None


@dataclass(frozen=True)
class CapacityUse:
    """One limit under one policy, summed over the groups.

    `slot_value` is the expected gain from one more place, averaged over the groups. `cutoff` is the fixed
    cutoff on `ranked_by` (`gain` or `score`) that fills the capacity on average; None if the limit does not bind.
    `scaled`: `slots` is the judged cases' proportion of the places of a whole file, group or volume.
    """

    action: str
    limit: str
    per: str | None
    groups: int
    full_groups: int
    slots: float
    scaled: bool
    used: float
    overtime_cases: float
    shared_slots: float
    ranked_by: str | None
    slot_value: float | None
    cutoff: float | None


@dataclass(frozen=True)
class PolicyResult:
    """`low` and `high` bound `total_cost`. `total_cost` is the cells, plus `fixed_cost` and `overtime_cost`.

    `threshold`, `tuning` and `tuning_metrics` are of the final rule. Under cross-validation the other figures come from
    one rule for each fold, which cut at `fold_thresholds`.

    A policy that is not `eligible` cannot be recommended. Text calls it by its `label`, where its name would mislead.
    """

    name: str
    model: str | None
    rule: str
    basis: str
    cases: Number | None
    total_cost: Number | None
    cost_per_case: Number | None
    projected_cost: Number | None
    fixed_cost: Number
    cells: tuple[Cell, ...]
    metrics: Metrics
    workload: Mapping[str, Number | None]
    threshold: Number | None = None
    low: float | None = None
    high: float | None = None
    overtime_cost: Number = 0
    savings: tuple[Saving, ...] = ()
    description: str | None = None
    reads: tuple[str, ...] = ()
    bands: tuple[Band, ...] = ()
    tied_thresholds: tuple[float | None, ...] = ()
    tuning: Tuning | None = None
    tuning_metrics: Metrics | None = None
    fold_thresholds: tuple[float | None, ...] = ()
    stability: Stability | None = None
    swaps: tuple[Swap, ...] = ()
    swaps_against: str | None = None
    capacity: tuple[CapacityUse, ...] = ()
    meets_floors: bool | None = None
    within_capacity: bool | None = None
    eligible: bool = True
    label: str | None = field(default=None, metadata={"json": False})
    missed_floors: Mapping[str, Number | None] = field(default_factory=dict, metadata={"json": False})

    @property
    def is_baseline(self) -> bool:
        """Whether it gives every case the same action."""
        return self.rule == "always"

    @property
    def is_hindsight(self) -> bool:
        """Whether it is the bound that knowing every outcome would reach, and so no choice."""
        return self.rule == "perfect"


@dataclass(frozen=True)
class Difference:
    """The cost of `against` minus that of `policy`. `cases_needed` estimates the sample that would settle it."""

    policy: str
    against: str
    total: Number
    low: float
    high: float
    established: bool
    same_decisions: bool
    cases_needed: int | None


@dataclass(frozen=True)
class AucTest:
    model: str
    against: str
    difference: float
    z: float | None
    p: float | None


@dataclass(frozen=True)
class Range:
    low: Number | None
    high: Number | None
    best: tuple[str, ...]


@dataclass(frozen=True)
class BreakEven:
    """`multiplier`: the values scale a per-case cost. `thresholds` is `fixed` or `retuned`.

    `costs` has each policy's ranking cost at each of `values`, for drawing.
    """

    parameter: str
    value: Number | None
    multiplier: bool
    thresholds: str
    exact: bool
    ranges: tuple[Range, ...]
    values: tuple[float, ...]
    costs: Mapping[str, tuple[float, ...]]


@dataclass(frozen=True)
class WinnerMap:
    """`best[row][column]` at `y_values[row]` and `x_values[column]`."""

    x: str
    y: str
    thresholds: str
    x_values: tuple[float, ...]
    y_values: tuple[float, ...]
    best: tuple[tuple[tuple[str, ...], ...], ...]


@dataclass(frozen=True)
class Leeway:
    """The recommendation holds from `low` to `high`. None: to the end of the stated range or, without one, of all.

    Past an end, the policies `below` or `above` take over. Where there are none, the end is as far as tuning again was
    shown to gain little; `retune_below` and `retune_above` say that further out it was seen to gain more.
    """

    parameter: str
    value: Number
    multiplier: bool
    low: Number | None
    high: Number | None
    below: tuple[str, ...]
    above: tuple[str, ...]
    retune_below: bool = False
    retune_above: bool = False


@dataclass(frozen=True)
class Influence:
    """Over one parameter's range: how far the best policy's saving swings, and the most it falls behind."""

    parameter: str
    swing: float
    worst_regret: float


@dataclass(frozen=True)
class Retuned:
    """The rule that `policy` becomes when tuned for these values, and what keeping the recommended one loses to it.

    `share` is that regret over the smaller of their two totals; None if that is zero.
    """

    parameters: Mapping[str, Number]
    policy: str
    threshold: float | None
    description: str
    total_cost: float
    regret: float
    share: float | None

    @property
    def gain(self) -> float:
        return float("inf") if self.share is None else self.share


@dataclass(frozen=True)
class Robustness:
    """Over every combination of the parameters' ranges. `loses_to` lists the baselines that can beat `safest`."""

    worst_regret: Mapping[str, float]
    safest: str
    loses_to: tuple[str, ...]
    influence: tuple[Influence, ...]
    exact: bool
    retuned: tuple[Retuned, ...] = ()


@dataclass(frozen=True)
class Cutoff:
    """One threshold on the judged rows. `sums[action][outcome][term]` add up `Findings.costs.cost_terms`."""

    threshold: float | None
    flag_rate: float
    sensitivity: float | None
    false_positive_rate: float | None
    precision: float | None
    positive_rate_passed: float | None
    total_cost: float
    cost_per_case: float
    tuning_cost_per_case: float
    overtime_cost: float
    sums: tuple[tuple[tuple[float, ...], ...], ...] = field(metadata={"json": False})


@dataclass(frozen=True)
class Reliability:
    """A group of cases with similar scores."""

    cases: float
    predicted: float
    observed: float


@dataclass(frozen=True)
class Calibration:
    """`cost` is what reading the scores as probabilities costs beyond the rule `against`."""

    trusted: bool
    groups: tuple[Reliability, ...]
    cost: Number | None
    against: str | None


@dataclass(frozen=True)
class NetBenefit:
    """`bound` is the most that `net_benefit` can be off, where very many scores were grouped."""

    threshold: float
    net_benefit: float | None
    treat_all: float | None
    bound: float


@dataclass(frozen=True)
class CostCurvePoint:
    """Cost per case when a false positive costs `fp_share` and a false negative 1 - `fp_share`."""

    fp_share: float
    tuned: float
    always_flag: float
    always_pass: float


@dataclass(frozen=True)
class ModelResult:
    """`cutoffs` has about twenty exact thresholds, from flagging all to flagging none. `curve` has up to about 170,
    with several cases between any two that are not a rule's own.

    Both choose between the two `cutoff_actions` (unflagged, flagged). `roc` is (false positive rate, sensitivity).
    """

    name: str
    lower_is_positive: bool = False
    probabilities: bool = True
    calibrator: str | None = None
    auc: float | None = None
    auc_low: float | None = None
    auc_high: float | None = None
    auc_bound: float = 0.0
    calibration: Calibration | None = None
    cutoff_actions: tuple[str, ...] = ()
    cutoffs_obey_capacity: bool = True
    cutoffs: tuple[Cutoff, ...] = ()
    curve: tuple[Cutoff, ...] = field(default=(), metadata={"json": False})
    roc: tuple[tuple[float, float], ...] = field(default=(), metadata={"json": False})
    decision_curve: tuple[NetBenefit, ...] = ()
    cost_curve: tuple[CostCurvePoint, ...] = ()


@dataclass(frozen=True)
class SegmentPolicy:
    """Fixed costs belong to no segment. `saving` is against `Findings.reference`."""

    name: str
    total_cost: Number
    cost_per_case: Number | None
    saving: Number
    workload: Mapping[str, Number | None]
    metrics: Metrics


@dataclass(frozen=True)
class Segment:
    """A report leaves out the `small` segments, and shows one that is `pooled` from them."""

    segment: str
    cases: Number
    prevalence: Number | None
    policies: tuple[SegmentPolicy, ...]
    small: bool = field(default=False, metadata={"json": False})
    pooled: bool = field(default=False, metadata={"json": False})


@dataclass(frozen=True)
class CapacityCurve:
    """What taking the `workload` cases of highest expected gain saved, against not taking the action at all."""

    policy: str
    action: str
    slots: float
    workload: tuple[float, ...]
    saving: tuple[float, ...]


@dataclass(frozen=True)
class Drift:
    """A saved policy against its promise, per case; `segment` is None for all cases.

    `prevalence`, `calibration` and `ranking` add up to `gap`. `held` is None while outcomes seem still to arrive.
    `small` and `pooled` are as for a segment.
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
    small: bool = field(default=False, metadata={"json": False})
    pooled: bool = field(default=False, metadata={"json": False})


@dataclass(frozen=True)
class Floors:
    """`cost` is what keeping the floors costs each model beyond its tuned rule; None where no threshold can.

    `met`: an eligible policy keeps them on the judged cases. `enforced`: one does, or misses only as chance might, so
    that those below a floor cannot be recommended.
    """

    floors: Mapping[str, Number]
    met: bool
    enforced: bool
    cost: Mapping[str, Number | None]


@dataclass(frozen=True)
class Source:
    """The input, for the audit trail. `sha256` is of the bytes that were read."""

    name: str
    rows: int | None = None
    dropped: int = 0
    sha256: str | None = None


@dataclass(frozen=True)
class Findings:
    """The outcome of `compare` or `evaluate`.

    `recommended` is the one of `best` that the text speaks of. `reference` is the current policy, or else the
    cheapest baseline. `ranked_by` is the field of the policies that picked `best`.
    """

    command: str
    costs: CostTable
    positive: str | None
    flag: str | None
    basis: str
    policies: tuple[PolicyResult, ...]
    best: tuple[str, ...]
    recommended: str | None
    reference: str | None
    ranked_by: str
    favoured_by: Mapping[str, tuple[str, ...]]
    caveats: tuple[Caveat, ...]
    diagnosis: tuple[str, ...] = ()
    volume: Number | None = None
    prevalence: Number | None = None
    folds: int | None = None
    seed: int | None = None
    differences: tuple[Difference, ...] = ()
    auc_tests: tuple[AucTest, ...] = ()
    break_even: BreakEven | None = None
    winner_map: WinnerMap | None = None
    leeway: tuple[Leeway, ...] = ()
    leeway_retuned: bool = field(default=False, metadata={"json": False})  # whether it allows for tuning again
    robustness: Robustness | None = None
    models: tuple[ModelResult, ...] = ()
    by: str | None = None
    segments: tuple[Segment, ...] = ()
    pooled_segments: tuple[Segment, ...] = field(default=(), metadata={"json": False})
    capacity_curve: CapacityCurve | None = None
    floors: Floors | None = None
    drift: tuple[Drift, ...] = ()
    pooled_drift: tuple[Drift, ...] = field(default=(), metadata={"json": False})
    sources: tuple[Source, ...] = field(default=(), metadata={"json": False})
    reproduce: str | None = field(default=None, metadata={"json": False})
    # By policy: sums[action][outcome][term] of `costs.cost_terms`, from which a page can price other costs.
    sums: Mapping[str, tuple[tuple[tuple[float | None, ...], ...], ...]] = field(
        default_factory=dict, metadata={"json": False}
    )

    def __getitem__(self, name: str) -> PolicyResult:
        """The policy of this name, or that text calls so."""
        for policy in self.policies:
            if name in (policy.name, policy.label or policy.name):
                return policy
        raise KeyError(f"{name!r} is not one of {[policy.name for policy in self.policies]}")


@dataclass(frozen=True)
class RuleFindings:
    """The outcome of `rule`: bands of the probability of `positive`."""

    costs: CostTable
    positive: str | None
    threshold: Number | None
    bands: tuple[Band, ...]
    never: tuple[str, ...]
    assumptions: tuple[str, ...]
    caveats: tuple[Caveat, ...]
    probability: Mapping[str, Number] | None = None
    expected_cost: Mapping[str, Number] | None = None
    best: tuple[str, ...] | None = None
