"""What a model's scores can do, whichever rule uses them."""

from dataclasses import dataclass, field

from stakes.core.numbers import Number


@dataclass(frozen=True)
class CutoffRates:
    """What one threshold does to the judged rows.

    Attributes:
        threshold: On the scale of the score. None flags nobody.
        flag_rate: The share of cases that it flags.
        sensitivity: The share of positives that it flags.
        false_positive_rate: The share of negatives that it flags.
        precision: The share of flagged cases that are positive.
        positive_rate_passed: The share of passed cases that are positive.
    """

    threshold: float | None
    flag_rate: float
    sensitivity: float | None
    false_positive_rate: float | None
    precision: float | None
    positive_rate_passed: float | None


@dataclass(frozen=True)
class Cutoff(CutoffRates):
    """One threshold on the judged rows, with its cost.

    Attributes:
        threshold: On the scale of the score. None flags nobody.
        flag_rate: The share of cases that it flags.
        sensitivity: The share of positives that it flags.
        false_positive_rate: The share of negatives that it flags.
        precision: The share of flagged cases that are positive.
        positive_rate_passed: The share of passed cases that are positive.
        total_cost: Its cost on the judged rows.
        cost_per_case: That cost for each case.
        tuning_cost_per_case: Its cost for each case of the tuning rows.
        overtime_cost: The part of `total_cost` that is for cases past a capacity.
        staff_cost: The part that is the pay of the team.
        sums: `sums[action][outcome][term]` add up `costs.cost_terms`, so that other costs can be priced.
        missed_targets: The names of the floors and targets that it misses.
    """

    total_cost: float
    cost_per_case: float
    tuning_cost_per_case: float
    overtime_cost: float
    staff_cost: float
    sums: tuple[tuple[tuple[float, ...], ...], ...] = field(metadata={"json": False})
    missed_targets: tuple[str, ...] = field(default=(), metadata={"json": False})


@dataclass(frozen=True)
class Decile:
    """A tenth of the judged cases, by score. Cases that tie across a border are shared in proportion.

    Attributes:
        decile: From 1, whose scores point most to the positive outcome, to 10.
        cases: How many it holds, or their weight.
        positives: How many of them are positive.
        positive_rate: `positives` over `cases`.
        lift: That rate over the rate of all the judged cases.
        caught: The share of all positives that are in this tenth or an earlier one.
        small: Whether it rests on too few cases for a report to show.
    """

    decile: int
    cases: float
    positives: float
    positive_rate: float
    lift: float
    caught: float
    small: bool = field(default=False, metadata={"json": False})


@dataclass(frozen=True)
class Reliability:
    """A group of cases with similar scores.

    Attributes:
        cases: How many there are.
        predicted: Their mean probability.
        observed: Their share of positives.
    """

    cases: float
    predicted: float
    observed: float


@dataclass(frozen=True)
class Calibration:
    """Whether a model's scores can be read as probabilities.

    Attributes:
        trusted: False if they miss the observed rates near a cut, or if a fitted rule clearly beats them.
        groups: A `Reliability` for each group of similar scores.
        cost: What reading the scores as probabilities costs beyond the policy `against`.
        against: The name of the model's calibrated or tuned policy.
    """

    trusted: bool
    groups: tuple[Reliability, ...]
    cost: Number | None
    against: str | None


@dataclass(frozen=True)
class NetBenefit:
    """One point of a decision curve.

    Attributes:
        threshold: The probability from which to flag.
        net_benefit: (tp - fp * threshold / (1 - threshold)) / cases.
        treat_all: The net benefit of flagging every case.
        bound: The most that `net_benefit` can be off, where very many scores were grouped.
    """

    threshold: float
    net_benefit: float | None
    treat_all: float | None
    bound: float


@dataclass(frozen=True)
class CostCurvePoint:
    """Costs per case when a false positive costs `fp_share` and a false negative 1 - `fp_share`.

    Attributes:
        fp_share: From 0 to 1.
        tuned: The cost of the threshold tuned for those costs.
        always_flag: The cost of flagging every case.
        always_pass: The cost of passing every case.
    """

    fp_share: float
    tuned: float
    always_flag: float
    always_pass: float


@dataclass(frozen=True)
class ModelResult:
    """What one model's scores can do, whichever rule uses them.

    Attributes:
        name: The name of the model.
        lower_is_positive: Whether its score runs downwards.
        probabilities: Whether its scores can be probabilities.
        calibrator: The method of its calibrated rule, if it has one.
        auc: The area under its ROC curve, with ties counted half.
        auc_low: The lower end of the 95% interval of `auc`.
        auc_high: Its upper end.
        auc_bound: The most that `auc` can be off, where very many scores were grouped.
        calibration: Whether its probabilities hold, as `Calibration`.
        cutoff_actions: The actions that `cutoffs` and `curve` choose between: unflagged, then flagged.
        cutoffs_obey_capacity: Whether their figures allow for the capacity.
        cutoffs: A `Cutoff` at each round step and at each rule's threshold, from flagging all to flagging none.
        curve: Up to about 170, with several cases between any two that are not a rule's own.
        roc: The points of the ROC curve, as (false positive rate, sensitivity).
        decision_curve: A `NetBenefit` for each of a range of probabilities.
        cost_curve: A `CostCurvePoint` for each of a range of cost ratios.
        gains: A `Decile` for each tenth of the cases, the most positive first.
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
    gains: tuple[Decile, ...] = ()
