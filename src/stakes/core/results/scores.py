"""These classes hold what `evaluate` can say about scores when no costs are stated."""

from dataclasses import dataclass, field

from stakes.core.named_bands import NamedBands
from stakes.core.numbers import Number
from stakes.core.results.comparisons import AucTest
from stakes.core.results.findings import Caveat, Source
from stakes.core.results.models import CostCurvePoint, CutoffMeasures, Decile, NetBenefit, Reliability
from stakes.core.results.ratios import AtRatio, Bounded, Cut, Implied, RatioRange


@dataclass(frozen=True)
class Reportable:
    """These are the points of a `ScoreSummary` that lie so far apart that no single case can be read off them.

    Attributes:
        cutoffs: The rows of `cutoffs` that a report may show. Those of stated thresholds are always among them.
        gains: All of `gains`, or none.
        reliability: All of `reliability`, or none.
        roc: Points of the ROC curve. Like the other two curves, it is empty with under 50 cases.
        decision_curve: Points of the decision curve.
        cost_curve: Points of the cost curve.
    """

    cutoffs: tuple[CutoffMeasures, ...] = ()
    gains: tuple[Decile, ...] = ()
    reliability: tuple[Reliability, ...] = ()
    roc: tuple[tuple[float, float], ...] = ()
    decision_curve: tuple[NetBenefit, ...] = ()
    cost_curve: tuple[CostCurvePoint, ...] = ()


@dataclass(frozen=True)
class ScoreSummary:
    """This says how well one model's scores separate the outcomes.

    It is the part of a `ModelResult` that needs no costs.

    Attributes:
        name: The name of the model.
        lower_is_positive: Whether a lower score means that the positive outcome is more likely, as with credit points.
        probabilities: Whether all of the model's scores are from 0 to 1, and so can be read as probabilities.
        auc: The area under the model's ROC curve on the judged cases, with ties counted half.
        auc_low: The lower end of the 95% interval of `auc`. None if it cannot be estimated.
        auc_high: The upper end of the 95% interval of `auc`. None if it cannot be estimated.
        auc_bound: The most that `auc` can be off because very many scores were grouped into buckets. It is 0 if `auc`
            is exact.
        gini: The Gini coefficient, or accuracy ratio, as a share: `2 * auc - 1`.
        gini_low: The lower end of the 95% interval of `gini`. None if `auc_low` is None.
        gini_high: The upper end of the 95% interval of `gini`. None if `auc_high` is None.
        ks: The Kolmogorov-Smirnov distance, from 0 to 1: the widest gap, at any threshold and in either direction,
            between the share of positives and the share of negatives that are flagged.
        ks_bound: The most that `ks` can be too small because very many scores were grouped into buckets. It is 0 if
            `ks` is exact.
        cutoffs: `CutoffMeasures` at each round step of the score and at each stated threshold, from flagging every case
            to flagging none.
        decision_curve: A `NetBenefit` for each of a range of threshold probabilities from 0 to 1.
        decision_curve_calibration: For a score that is no probability, how the calibration that makes it one for
            `decision_curve` was fitted: on the other folds ("cross-validated"), on the tuning rows ("held-out") or on
            the judged cases themselves ("in-sample"). None if the scores were taken as they are.
        cost_curve: A `CostCurvePoint` for each of a range of ratios between the costs of the two errors.
        gains: A `Decile` for each tenth of the judged cases, starting with the scores that point most to the positive
            outcome.
        roc: The points of the ROC curve, as (false positive rate, sensitivity).
        reliability: A `Reliability` for each tenth of the judged cases, from the lowest scores. Empty unless
            `probabilities` is true.
        reportable: The parts of the tables and curves that a report may show, as `Reportable`.
    """

    name: str
    lower_is_positive: bool
    probabilities: bool
    auc: float
    auc_low: float | None
    auc_high: float | None
    auc_bound: float
    gini: float
    gini_low: float | None
    gini_high: float | None
    ks: float
    ks_bound: float
    cutoffs: tuple[CutoffMeasures, ...]
    decision_curve: tuple[NetBenefit, ...]
    decision_curve_calibration: str | None
    cost_curve: tuple[CostCurvePoint, ...]
    gains: tuple[Decile, ...]
    roc: tuple[tuple[float, float], ...] = field(metadata={"json": False})
    reliability: tuple[Reliability, ...] = field(metadata={"json": False})
    reportable: Reportable = field(default=Reportable(), metadata={"json": False})


@dataclass(frozen=True)
class ScoreFindings:
    """These are the findings of `evaluate` when no costs are stated.

    Attributes:
        positive: The name of the positive outcome.
        basis: "held-out" if only the held-out rows are judged. Otherwise all rows are judged, and this says how the
            thresholds of the cost curve were tuned: "cross-validated" or "in-sample".
        cases: The number of judged cases, or the sum of their weights.
        positives: The number of judged cases that are positive, after any reweighting.
        prevalence: The share of positives, from 0 to 1, that the cases were reweighted to. None if they were not
            reweighted.
        folds: The number of folds. None unless `basis` is "cross-validated".
        seed: The seed of the folds.
        implied: The number of false alarms that a miss is treated as worth, as `Implied`: by today's cutoff, or else by
            the rule that keeps the constraints, or else by the only stated threshold. None without any of those.
        current: Today's cutoff, as a `Cut`. None unless it was named.
        stated: A `Cut` for each model and stated threshold.
        bounded: The cutoffs that keep the floors, targets and capacity, as `Bounded`. None if none was stated.
        by_ratio: An `AtRatio` for each of 1, 2, 5, 10 and 20 false alarms for a miss. Higher ratios follow, until half
            of the positives are caught, and lower ones come first while over half of the cases are flagged.
        best_models: A `RatioRange` for each run of ratios at which the same model is the best. Empty with one model.
        models: A `ScoreSummary` for each model.
        auc_tests: An `AucTest` for each pair of models.
        caveats: A `Caveat` for each reason to take care with the result.
        sources: A `Source` for each input.
        bands: The names of the bands of each score that comes from a table of bands.
        is_weighted: Whether the cases have sampling weights.
        reproduce: The command or the call that gives this result again.
        study: The job as the text of a study file, with bare names for its files. None if it had data that a study
            cannot hold.
    """

    positive: str
    basis: str
    cases: float
    positives: float
    prevalence: Number | None
    folds: int | None
    seed: int
    implied: Implied | None
    current: Cut | None
    stated: tuple[Cut, ...]
    bounded: Bounded | None
    by_ratio: tuple[AtRatio, ...]
    best_models: tuple[RatioRange, ...]
    models: tuple[ScoreSummary, ...]
    auc_tests: tuple[AucTest, ...]
    caveats: tuple[Caveat, ...]
    sources: tuple[Source, ...] = field(metadata={"json": False})
    bands: tuple[NamedBands, ...] = field(default=(), metadata={"json": False})
    is_weighted: bool = field(default=False, metadata={"json": False})
    reproduce: str | None = field(default=None, metadata={"json": False})
    study: str | None = field(default=None, metadata={"json": False})
