"""What can be said of scores when no costs are stated."""

from dataclasses import dataclass, field

from stakes.core.numbers import Number
from stakes.core.results.comparisons import AucTest
from stakes.core.results.findings import Caveat, Source
from stakes.core.results.models import CostCurvePoint, CutoffRates, Decile, NetBenefit


@dataclass(frozen=True)
class ScoreSummary:
    """The part of a `ModelResult` that needs no costs.

    Attributes:
        name: The name of the model.
        lower_is_positive: Whether its score runs downwards.
        probabilities: Whether its scores can be probabilities.
        auc: The area under its ROC curve, with ties counted half.
        auc_low: The lower end of the 95% interval of `auc`.
        auc_high: Its upper end.
        auc_bound: The most that `auc` can be off, where very many scores were grouped.
        cutoffs: `CutoffRates` at each round step and stated threshold, from flagging all to flagging none.
        decision_curve: A `NetBenefit` for each of a range of probabilities.
        cost_curve: A `CostCurvePoint` for each of a range of cost ratios.
        gains: A `Decile` for each tenth of the cases, the most positive first.
    """

    name: str
    lower_is_positive: bool
    probabilities: bool
    auc: float
    auc_low: float | None
    auc_high: float | None
    auc_bound: float
    cutoffs: tuple[CutoffRates, ...]
    decision_curve: tuple[NetBenefit, ...]
    cost_curve: tuple[CostCurvePoint, ...]
    gains: tuple[Decile, ...]


@dataclass(frozen=True)
class ScoreFindings:
    """What `evaluate` found without costs.

    Attributes:
        positive: The positive outcome.
        basis: "held-out" if only those rows are judged. Otherwise all are, and it says how the cost curve was tuned:
            "cross-validated" or "in-sample".
        cases: The number of judged cases, or their weight.
        positives: How many of them are positive, after any reweighting.
        prevalence: The share of positives that the cases were reweighted to.
        folds: The number of folds, under cross-validation.
        seed: The seed of the folds.
        models: A `ScoreSummary` for each model.
        auc_tests: An `AucTest` for each two models.
        caveats: Each `Caveat`.
        sources: A `Source` for each input.
    """

    positive: str
    basis: str
    cases: float
    positives: float
    prevalence: Number | None
    folds: int | None
    seed: int
    models: tuple[ScoreSummary, ...]
    auc_tests: tuple[AucTest, ...]
    caveats: tuple[Caveat, ...]
    sources: tuple[Source, ...] = field(metadata={"json": False})
