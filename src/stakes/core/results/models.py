"""These classes say what a model's scores can do, whichever rule uses them."""

from dataclasses import dataclass, field

from stakes.core.numbers import Number
from stakes.core.results.policies import Charge


@dataclass(frozen=True)
class CutoffRates:
    """These are the rates that one threshold gives on the judged cases, each from 0 to 1.

    Attributes:
        threshold: The score at which flagging starts, on the scale of the score's column. None stands for flagging
            nobody.
        flag_rate: The share of cases that are flagged.
        sensitivity: The share of positives that are flagged. None if there are no positives.
        false_positive_rate: The share of negatives that are flagged. None if there are no negatives.
        precision: The share of flagged cases that are positive. None if no case is flagged.
        positive_rate_passed: The share of passed cases that are positive, which lenders call the bad rate. None if no
            case is passed.
    """

    threshold: float | None
    flag_rate: float
    sensitivity: float | None
    false_positive_rate: float | None
    precision: float | None
    positive_rate_passed: float | None


@dataclass(frozen=True)
class CutoffMeasures(CutoffRates):
    """These are the rates that one threshold gives on the judged cases, each from 0 to 1, with their 95% intervals.

    An interval is None if its rate is, and in the row that flags nobody.

    Attributes:
        threshold: The score at which flagging starts, on the scale of the score's column. None stands for flagging
            nobody.
        flag_rate: The share of cases that are flagged.
        sensitivity: The share of positives that are flagged. None if there are no positives.
        false_positive_rate: The share of negatives that are flagged. None if there are no negatives.
        precision: The share of flagged cases that are positive. None if no case is flagged.
        positive_rate_passed: The share of passed cases that are positive, which lenders call the bad rate. None if no
            case is passed.
        stated: Whether the threshold is one that `threshold` named.
        specificity: The share of negatives that are passed. None if there are no negatives.
        npv: The negative predictive value: the share of passed cases that are negative. None if no case is passed.
        sensitivity_low: The lower end of the 95% interval of `sensitivity`.
        sensitivity_high: The upper end of the 95% interval of `sensitivity`.
        specificity_low: The lower end of the 95% interval of `specificity`.
        specificity_high: The upper end of the 95% interval of `specificity`.
        precision_low: The lower end of the 95% interval of `precision`.
        precision_high: The upper end of the 95% interval of `precision`.
        npv_low: The lower end of the 95% interval of `npv`.
        npv_high: The upper end of the 95% interval of `npv`.
    """

    stated: bool
    specificity: float | None
    npv: float | None
    sensitivity_low: float | None = None
    sensitivity_high: float | None = None
    specificity_low: float | None = None
    specificity_high: float | None = None
    precision_low: float | None = None
    precision_high: float | None = None
    npv_low: float | None = None
    npv_high: float | None = None


@dataclass(frozen=True)
class Cutoff(CutoffRates):
    """These are the rates and the cost that one threshold gives on the judged cases. Rates are from 0 to 1.

    Attributes:
        threshold: The score at which flagging starts, on the scale of the score's column. None stands for flagging
            nobody.
        flag_rate: The share of cases that are flagged.
        sensitivity: The share of positives that are flagged. None if there are no positives.
        false_positive_rate: The share of negatives that are flagged. None if there are no negatives.
        precision: The share of flagged cases that are positive. None if no case is flagged.
        positive_rate_passed: The share of passed cases that are positive, which lenders call the bad rate. None if no
            case is passed.
        total_cost: The cost on the judged cases, with the model's fixed cost and the `charges`.
        cost_per_case: `total_cost` divided by the number of judged cases.
        tuning_cost_per_case: The cost per case of the same threshold on the tuning rows.
        overtime_cost: The part of `total_cost` that is the extra price of the cases past a capacity.
        staff_cost: The part of `total_cost` that is the pay of the team.
        charges: A `Charge` for any overtime, for any pay, and for the score if it has a price.
        sums: `sums[action][outcome][term]` is the sum of one of `costs.cost_terms` over the cases with that action and
            outcome. Other costs can be priced from these without the cases.
        missed_targets: The names of the floors and targets that the threshold misses.
    """

    total_cost: float
    cost_per_case: float
    tuning_cost_per_case: float
    overtime_cost: float
    staff_cost: float
    charges: tuple[Charge, ...] = field(metadata={"json": False})
    sums: tuple[tuple[tuple[float, ...], ...], ...] = field(metadata={"json": False})
    missed_targets: tuple[str, ...] = field(default=(), metadata={"json": False})


@dataclass(frozen=True)
class Decile:
    """A decile is a tenth of the judged cases, by score. Cases that tie across a border are shared in proportion.

    Attributes:
        decile: The number of the tenth, from 1 to 10. The scores of tenth 1 point most to the positive outcome.
        cases: The number of cases in the tenth, or the sum of their weights.
        positives: The number of those cases that are positive.
        positive_rate: `positives` divided by `cases`.
        lift: `positive_rate` divided by the share of positives among all the judged cases.
        caught: The share of all positives that are in this tenth or an earlier one.
        small: Whether the figures rest on too few cases for a report to show them.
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
    """This compares the predicted with the observed share of positives, in one group of cases with similar scores.

    Attributes:
        cases: The number of cases in the group.
        predicted: The mean probability that the model gave them.
        observed: The share of them that are positive.
    """

    cases: float
    predicted: float
    observed: float


@dataclass(frozen=True)
class Calibration:
    """This says whether a model's scores can be taken as probabilities, and what it costs to take them so.

    Attributes:
        trusted: Whether the scores can be taken as probabilities. It is false if they miss the observed rates near a
            threshold, or if the calibrated rule is clearly cheaper than taking them as they are.
        groups: A `Reliability` for each group of similar scores.
        cost: How much more it costs on the judged cases to take the scores as probabilities than to use the policy
            `against`. It is negative if that is cheaper.
        against: The name of the model's calibrated policy.
    """

    trusted: bool
    groups: tuple[Reliability, ...]
    cost: Number | None
    against: str | None


@dataclass(frozen=True)
class NetBenefit:
    """This is one point of a decision curve: the net benefit of flagging from one probability.

    Attributes:
        threshold: The probability at or above which a case is flagged.
        net_benefit: The net benefit in true positives per case: `(tp - fp * threshold / (1 - threshold)) / cases`. None
            at a threshold of 1.
        treat_all: The net benefit of flagging every case. None at a threshold of 1.
        bound: The most that `net_benefit` can be off because very many scores were grouped into buckets. It is 0 if
            `net_benefit` is exact.
        net_benefit_low: The lower end of the 95% interval of `net_benefit`. None at a threshold of 1.
        net_benefit_high: The upper end of the 95% interval of `net_benefit`. None at a threshold of 1.
        interventions_avoided: The net number of needless flags that are avoided per 100 cases, against flagging every
            case: `100 * (net_benefit - treat_all) * (1 - threshold) / threshold`. None at a threshold of 0 or 1.
        interventions_avoided_low: The lower end of the 95% interval of `interventions_avoided`. None if that is None.
        interventions_avoided_high: The upper end of the 95% interval of `interventions_avoided`. None if that is None.
    """

    threshold: float
    net_benefit: float | None
    treat_all: float | None
    bound: float
    net_benefit_low: float | None = None
    net_benefit_high: float | None = None
    interventions_avoided: float | None = None
    interventions_avoided_low: float | None = None
    interventions_avoided_high: float | None = None


@dataclass(frozen=True)
class CostCurvePoint:
    """This is one point of a cost curve, where a false positive costs `fp_share` and a false negative 1 - `fp_share`.

    Attributes:
        fp_share: The cost of a false positive as a share of the two errors' costs together, from 0 to 1.
        tuned: The cost per case of the threshold that is tuned for those costs.
        always_flag: The cost per case of flagging every case.
        always_pass: The cost per case of passing every case.
    """

    fp_share: float
    tuned: float
    always_flag: float
    always_pass: float


@dataclass(frozen=True)
class ModelResult:
    """This says what one model's scores can do, whichever rule uses them.

    Attributes:
        name: The name of the model.
        lower_is_positive: Whether a lower score means that the positive outcome is more likely, as with credit points.
        probabilities: Whether all of the model's scores are from 0 to 1, and so can be read as probabilities.
        calibrator: The method that corrects the scores for the model's calibrated rule: "smooth", "sigmoid" or
            "isotonic". None if it has no such rule.
        auc: The area under the model's ROC curve on the judged cases, with ties counted half. None if it is undefined,
            as with more than two outcomes.
        auc_low: The lower end of the 95% interval of `auc`. None if it cannot be estimated.
        auc_high: The upper end of the 95% interval of `auc`. None if it cannot be estimated.
        auc_bound: The most that `auc` can be off because very many scores were grouped into buckets. It is 0 if `auc`
            is exact.
        gini: The Gini coefficient, or accuracy ratio, as a share: `2 * auc - 1`. None if `auc` is None.
        gini_low: The lower end of the 95% interval of `gini`. None if `auc_low` is None.
        gini_high: The upper end of the 95% interval of `gini`. None if `auc_high` is None.
        ks: The Kolmogorov-Smirnov distance, from 0 to 1: the widest gap, at any threshold and in either direction,
            between the share of positives and the share of negatives that are flagged. None if `auc` is None.
        ks_bound: The most that `ks` can be too small because very many scores were grouped into buckets. It is 0 if
            `ks` is exact.
        calibration: Whether the scores hold as probabilities, as `Calibration`. None unless `probabilities` is true.
        cutoff_actions: The names of the two actions that `cutoffs` and `curve` choose between: first that of the passed
            cases, and then that of the flagged ones.
        cutoffs_obey_capacity: Whether the figures of `cutoffs` and `curve` allow for the capacity. It is also true if
            neither action has a limit.
        cutoffs: A `Cutoff` at each round step of the score and at each rule's threshold, from flagging every case to
            flagging none.
        curve: A finer list of up to about 170 `Cutoff`s, for drawing. Several cases lie between any two that are not a
            rule's own, so that no single case can be read off it.
        roc: The points of the ROC curve, as (false positive rate, sensitivity).
        decision_curve: A `NetBenefit` for each of a range of thresholds from 0 to 1. Empty if `auc` is None.
        decision_curve_calibration: For a score that is no probability, how the calibration that makes it one for
            `decision_curve` was fitted: on the other folds ("cross-validated"), on the tuning rows ("held-out") or on
            the judged cases themselves ("in-sample"). None if the scores were taken as they are.
        cost_curve: A `CostCurvePoint` for each of a range of ratios between the costs of the two errors.
        gains: A `Decile` for each tenth of the judged cases, starting with the scores that point most to the positive
            outcome.
    """

    name: str
    lower_is_positive: bool = False
    probabilities: bool = True
    calibrator: str | None = None
    auc: float | None = None
    auc_low: float | None = None
    auc_high: float | None = None
    auc_bound: float = 0.0
    gini: float | None = None
    gini_low: float | None = None
    gini_high: float | None = None
    ks: float | None = None
    ks_bound: float = 0.0
    calibration: Calibration | None = None
    cutoff_actions: tuple[str, ...] = ()
    cutoffs_obey_capacity: bool = True
    cutoffs: tuple[Cutoff, ...] = ()
    curve: tuple[Cutoff, ...] = field(default=(), metadata={"json": False})
    roc: tuple[tuple[float, float], ...] = field(default=(), metadata={"json": False})
    decision_curve: tuple[NetBenefit, ...] = ()
    decision_curve_calibration: str | None = None
    cost_curve: tuple[CostCurvePoint, ...] = ()
    gains: tuple[Decile, ...] = ()
