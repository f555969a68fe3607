"""Reports what can be said of each model's scores, whichever rule is used."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from stakes.analysis.evaluation.judged import JudgedEvaluation
from stakes.analysis.evaluation.judging.aucs import backwards_caveats
from stakes.analysis.evaluation.judging.scoring import Scoring
from stakes.analysis.evaluation.models import curves
from stakes.analysis.evaluation.models.score_tables import cutoff_tables, gains
from stakes.analysis.fitting.calibration.reliability import miscalibration, reliability
from stakes.analysis.fitting.methods.constrained import Constrained
from stakes.analysis.fitting.methods.least_cost import Calibrated, ExpectedCost
from stakes.analysis.fitting.methods.thresholds import Tuned
from stakes.analysis.fitting.scored_model import ScoredModel
from stakes.analysis.inference.auc import Auc
from stakes.analysis.inference.variance import Uncertainty
from stakes.core.intervals import NORMAL_QUANTILE
from stakes.core.numbers import amount, figure, percent
from stakes.core.results import Calibration, Caveat, Findings, ModelResult


def add_models(evaluation: JudgedEvaluation, findings: Findings) -> Findings:
    """Add each model's AUC, calibration, curves and tables, and the tests between the AUCs."""
    scoring, (aucs, tests) = evaluation.scoring, evaluation.aucs
    described = [_describe_model(scoring, evaluation.uncertainty, x, aucs.get(x.name)) for x in evaluation.models]
    return replace(
        findings,
        models=tuple(model for model, _ in described),
        auc_tests=tuple(tests),
        caveats=tuple(caveat for _, caveats in described for caveat in caveats),
    )


def _describe_model(
    scoring: Scoring, uncertainty: Uncertainty, model: ScoredModel, auc: Auc | None
) -> tuple[ModelResult, list[Caveat]]:
    """Return one model's calibration, AUC, cutoff tables and curves, and the caveats on its scores."""
    name, problem, by_threshold = model.name, scoring.problem, model.threshold_costs
    own = scoring.positions_by_method(name)
    result = ModelResult(name, model.score.lower_is_positive, model.are_probabilities, model.calibration.method)
    caveats = list(_score_caveats(model, auc))
    if model.are_probabilities:
        calibration, warnings = _calibration(scoring, uncertainty, model, own)
        result, caveats = replace(result, calibration=calibration), caveats + warnings
    if by_threshold is None or auc is None:
        return result, caveats
    tuned = [scoring.candidates[own[kind]].fit.bands for kind in (Tuned.name, Constrained.name) if kind in own]
    marked = [*model.fixed_cuts, *(cut for bands in tuned if bands for cut in bands.cuts)]
    limited = set(problem.constraints.limited)
    # A rule that gives every case one action pays for no team and no score, but any other cutoff would.
    paid = (x for kind in (Calibrated.name, Tuned.name) for x in scoring.policies[own[kind]].charges)
    charges = list({x.name: x for x in paid if x.kind != "overtime"}.values())
    short, long = cutoff_tables(by_threshold, marked, float(scoring.fixed_costs.get(name, 0)), charges)
    return replace(
        result,
        **auc.result_fields(),
        cutoff_actions=tuple(problem.costs.actions[action] for action in problem.roles.threshold_actions),
        cutoffs_obey_capacity=bool(by_threshold.limits) or limited.isdisjoint(problem.roles.threshold_actions),
        cutoffs=tuple(short),
        curve=tuple(long),
        roc=tuple(curves.roc(by_threshold)),
        decision_curve=tuple(curves.decision_curve(by_threshold, model.calibration)),
        decision_curve_calibration=None if model.are_probabilities else problem.splits.basis,
        cost_curve=tuple(curves.cost_curve(by_threshold)),
        gains=tuple(gains(by_threshold)),
    ), caveats


def _score_caveats(model: ScoredModel, auc: Auc | None) -> Iterator[Caveat]:
    """Yield caveats if the model ranks backwards, or if its scores are not probabilities."""
    name = model.name
    yield from backwards_caveats(name, model.score, auc)
    if not model.are_probabilities:
        why = "runs downwards" if model.score.lower_is_positive else "has values outside 0 to 1"
        yield Caveat("not-probabilities", f"{name} {why}, so no rule reads it as a probability as it stands.")


def _calibration(
    scoring: Scoring, uncertainty: Uncertainty, model: ScoredModel, own: Mapping[str, int]
) -> tuple[Calibration, list[Caveat]]:
    """Test whether a model's scores can be trusted as probabilities, and return the result and a list of any caveat.

    They cannot if they miss the observed rates near a decision threshold, or if the rule on calibrated scores costs
    significantly less than the rule on raw ones. `own` has the position of each of the model's rules, by method.
    """
    problem, by_threshold = scoring.problem, model.threshold_costs
    scored, fitted = own[ExpectedCost.name], own[Calibrated.name]
    theirs, ours = scoring.policies[scored], scoring.policies[fitted]
    cost = (theirs.total_cost or 0) - (ours.total_cost or 0)
    beaten = problem.splits.basis != "in-sample" or uncertainty.moments.cases.sum() >= 1000
    beaten &= cost > uncertainty.spread(fitted, scored).lower_margin(uncertainty.widened(NORMAL_QUANTILE))
    cuts = model.bayes_bands.cuts if model.bayes_bands and not problem.constraints.in_batch else ()
    affects_decisions = cuts or not model.bayes_bands or problem.constraints.in_batch
    wrong = (
        miscalibration(by_threshold, cuts, uncertainty.design_effect(scored))
        if by_threshold and affects_decisions
        else None
    )
    calibration = Calibration(
        not (wrong or beaten), tuple(reliability(by_threshold)) if by_threshold else (), cost, ours.name
    )
    if calibration.trusted:
        return calibration, []
    # Without a cut, every part of the scores was tested, and the one that is off may decide nothing.
    where = " where it affects the decision" if cuts or beaten else ""
    message = f"{model.name} is miscalibrated{where}, so do not trust the cost formula with it."
    if wrong:
        message += (
            f" Of {figure(wrong.cases)} cases scored {figure(wrong.predicted, 3)} on average, "
            f"{percent(wrong.observed)} were {problem.costs.outcomes[problem.positive or 0]}."
        )
    if cost > 0:
        size = f"{amount(cost / scoring.cases)} {problem.costs.unit or ''}".strip()
        message += f" Taking it at its word costs {size} a case more than {ours.name}."
    return calibration, [Caveat("miscalibrated", message)]
