"""What can be said of each model's scores, whichever rule is used."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from stakes.analysis.evaluation import curves
from stakes.analysis.evaluation.scoring import Trial
from stakes.analysis.fitting.calibration import misfit, reliability
from stakes.analysis.fitting.candidates import ModelRules
from stakes.analysis.inference.auc import Auc, areas
from stakes.analysis.inference.variance import Uncertainty
from stakes.analysis.problem.problem import Model
from stakes.analysis.tallies.histogram import climb
from stakes.core.intervals import NORMAL_QUANTILE
from stakes.core.numbers import amount, figure, percent
from stakes.core.results import AucTest, Calibration, Caveat, ModelResult
from stakes.core.rules import Isotonic


def rank_models(trial: Trial, models: Sequence[ModelRules]) -> tuple[dict[str, Auc], list[AucTest]]:
    """Of the models, and of the scores that saved policies read."""
    study = trial.study
    if study.positive is None or not study.sizes(study.design.judged).all():
        return {}, []
    ladders = {rules.model.name: (rules.score, rules.survey.coarse) for rules in models if rules.survey}
    for candidate in trial.candidates:
        if candidate.model and candidate.scores and candidate.model not in ladders:
            [score], keys = candidate.scores, [study.part_key, study.outcome_key]
            alone = replace(study, models=[Model(candidate.model, candidate.scores)])
            grid = alone.are_probabilities(alone.models[0])
            ladders[candidate.model] = score, climb(study.table, score.term, grid, keys, [study.weight], study.where)
    return areas(study, study.positive, ladders)


def describe_model(
    trial: Trial, doubt: Uncertainty, rules: ModelRules, auc: Auc | None
) -> tuple[ModelResult, list[Caveat]]:
    name, study, found = rules.model.name, trial.study, rules.survey
    own = {each.kind: i for i, each in enumerate(trial.candidates) if each.model == name and not each.saved}
    result = ModelResult(name, rules.score.lower_is_positive, rules.probabilities)
    caveats = list(_score_caveats(rules, auc))
    if "calibrated" in own and (pricing := trial.candidates[own["calibrated"]].final.pricing):
        methods = {"isotonic" if isinstance(x, Isotonic) else "sigmoid" for x in pricing.probabilities.calibrators}
        result = replace(result, calibrator=" and ".join(sorted(methods)))
    if rules.probabilities:
        calibration, warnings = _calibration(trial, doubt, rules, own)
        result, caveats = replace(result, calibration=calibration), caveats + warnings
    if found is None or auc is None:
        return result, caveats
    tuned = [trial.candidates[own[kind]].bands for kind in ("tuned", "constrained") if kind in own]
    marked = [*rules.fixed_cuts, *(cut for bands in tuned if bands for cut in bands.cuts)]
    limited = {limit.action for limit in study.capacity.limits} if study.capacity else set()
    short, long = curves.cutoffs(found, marked, float(trial.fixed_costs.get(name, 0)))
    return replace(
        result,
        auc=auc.value,
        auc_low=auc.low,
        auc_high=auc.high,
        auc_bound=auc.bound,
        cutoff_actions=tuple(study.costs.actions[action] for action in study.threshold_actions),
        cutoffs_obey_capacity=found.limit is not None or limited.isdisjoint(study.threshold_actions),
        cutoffs=tuple(short),
        curve=tuple(long),
        roc=tuple(curves.roc(found)),
        decision_curve=tuple(curves.decision_curve(found)) if rules.probabilities else (),
        cost_curve=tuple(curves.cost_curve(found)),
    ), caveats


def _score_caveats(rules: ModelRules, auc: Auc | None) -> Iterator[Caveat]:
    name = rules.model.name
    if auc and (auc.value + auc.bound if auc.high is None else auc.high) < 0.5:
        advice = "leave out" if rules.score.lower_is_positive else "pass"
        how = "these few cases backwards" if auc.high is None and auc.value else "backwards"
        yield Caveat(
            "auc-below-half",
            f"{name} has an AUC of {figure(auc.value, 3)}: it ranks {how}, and has not been turned round. "
            f"Check --positive, or {advice} --lower-is-positive.",
        )
    if not rules.probabilities:
        why = "runs downwards" if rules.score.lower_is_positive else "has values outside 0 to 1"
        yield Caveat("not-probabilities", f"{name} {why}, so no rule reads it as a probability as it stands.")


def _calibration(
    trial: Trial, doubt: Uncertainty, rules: ModelRules, own: Mapping[str, int]
) -> tuple[Calibration, list[Caveat]]:
    """The scores are not trusted if they miss the observed rates near a cut, or if a fitted rule clearly beats them."""
    study, found = trial.study, rules.survey
    scored, fitted = own["expected-cost"], own["calibrated" if "calibrated" in own else "tuned"]
    theirs, ours = trial.policies[scored], trial.policies[fitted]
    cost = (theirs.total_cost or 0) - (ours.total_cost or 0)
    beaten = study.design.basis != "in-sample" or doubt.ledger.cases.sum() >= 1000
    beaten &= cost > doubt.spread(fitted, scored).margins(doubt.widened(NORMAL_QUANTILE))[0]
    cuts = rules.formula.cuts if rules.formula and not study.capacity else ()
    affects_decisions = cuts or not rules.formula or study.capacity
    wrong = misfit(found, cuts, doubt.design_effect(scored)) if found and affects_decisions else None
    calibration = Calibration(not (wrong or beaten), tuple(reliability(found)) if found else (), cost, ours.name)
    if calibration.trusted:
        return calibration, []
    message = (
        f"{rules.model.name} is miscalibrated where it affects the decision, so do not trust the cost formula with it."
    )
    if wrong:
        message += (
            f" Of {figure(wrong.cases)} cases scored {figure(wrong.predicted, 3)} on average, "
            f"{percent(wrong.observed)} were {study.costs.outcomes[study.positive or 0]}."
        )
    if cost > 0:
        size = f"{amount(cost)} {study.costs.unit or ''}".strip()
        message += f" Taking it at its word costs {size} more than {ours.name}."
    return calibration, [Caveat("miscalibrated", message)]
