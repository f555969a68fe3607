"""Runs `evaluate` without costs: what each cutoff does and implies, and the measures that hold whatever they are."""

from stakes.analysis.evaluation.caveats import capacity_caveats, problem_caveats, too_good_caveats
from stakes.analysis.evaluation.judging.aucs import backwards_caveats
from stakes.analysis.evaluation.models import curves
from stakes.analysis.evaluation.models.reportable import with_reportable
from stakes.analysis.evaluation.models.score_tables import cutoff_measures, gains, reliability_by_tenths
from stakes.analysis.evaluation.ratios.bounded import bounded_rule
from stakes.analysis.evaluation.ratios.by_ratio import best_by_ratio
from stakes.analysis.evaluation.ratios.cuts import stated_cuts, todays_cut
from stakes.analysis.evaluation.request import Request
from stakes.analysis.fitting.calibration.calibration import Calibration
from stakes.analysis.fitting.threshold_costs import ThresholdCosts, tally_threshold_costs
from stakes.analysis.inference.auc import Auc, aucs_and_tests
from stakes.analysis.problem.problem import Model, Problem
from stakes.core.constraints import NO_CONSTRAINTS
from stakes.core.numbers import denoised
from stakes.core.policy import PolicySpec
from stakes.core.results import ScoreFindings, ScoreSummary
from stakes.io.cases.layout import FOLDS


def describe_scores(
    problem: Problem, request: Request, actual: str, *, with_profile: bool
) -> tuple[ScoreFindings, PolicySpec | None]:
    """Return the findings of a run without costs and, if its constraints settle a rule, that rule as it is saved.

    The problem has two outcomes. Its costs are stand-ins, of which only the labels are read.
    """
    has_bounds = any(True for _ in problem.constraints)
    bounded, spec = bounded_rule(problem, actual, with_profile=with_profile) if has_bounds else (None, None)
    of_capacity = list(capacity_caveats(problem, (), request.splits_batches))
    problem = problem.with_constraints(NO_CONSTRAINTS)
    sides, splits = problem.sides, problem.splits
    assert sides is not None
    tallies = {model.name: tally_threshold_costs(problem, sides, model) for model in problem.models}
    aucs, tests = aucs_and_tests(problem, sides.positive, {name: (x.score, x.coarse) for name, x in tallies.items()})
    sizes = problem.totals.sizes(splits.judged) * problem.population.factors(splits.judged)
    caveats = (
        *too_good_caveats(problem, policies=()),
        *of_capacity,
        # The answer and each curve say in their own words which cases set their cutoffs.
        *(each for each in problem_caveats(problem, request.in_sample) if each.code != "in-sample"),
        *(caveat for name, each in tallies.items() for caveat in backwards_caveats(name, each.score, aucs[name])),
    )
    tabulated = {name: x.tabulated(list(map(x.score.turned, request.thresholds))) for name, x in tallies.items()}
    stated = [cut for name, each in tabulated.items() for cut in stated_cuts(name, each, request.thresholds)]
    current = None if request.current is None else todays_cut(stated, request.current)
    main = current or (bounded.rule if bounded else stated[0] if len(stated) == 1 else None)
    by_ratio, best_models = best_by_ratio(tallies)
    findings = ScoreFindings(
        positive=problem.costs.outcomes[sides.positive],
        basis=splits.basis,
        cases=float(denoised(sizes.sum())),
        positives=float(denoised(sizes[sides.positive])),
        prevalence=problem.shares[sides.positive] if problem.shares else None,
        folds=FOLDS if splits.basis == "cross-validated" else None,
        seed=problem.seed,
        implied=main.implied if main else None,
        current=current,
        stated=tuple(stated),
        bounded=bounded,
        by_ratio=tuple(by_ratio),
        best_models=tuple(best_models),
        models=tuple(_score_summary(x, tabulated[x.name], aucs[x.name], request) for x in problem.models),
        auc_tests=tuple(tests),
        caveats=caveats,
        sources=tuple(problem.cases.sources),
        bands=tuple(problem.bands),
        is_weighted=problem.sampling_weight is not None,
    )
    return findings, spec


def _score_summary(model: Model, by_threshold: ThresholdCosts, auc: Auc, request: Request) -> ScoreSummary:
    """Return one model's AUC, rates by threshold, decision curve, cost curve and gains, none of which needs costs.

    `by_threshold` is the histogram of its scores, whose bins are split so that the tabulated thresholds are exact.
    """
    problem, score = by_threshold.problem, by_threshold.score
    stated = [score.turned(threshold) for threshold in request.thresholds]
    are_probabilities = problem.totals.are_probabilities([score])
    calibration = Calibration(problem, model, by_threshold.coarse)
    summary = ScoreSummary(
        name=model.name,
        lower_is_positive=score.lower_is_positive,
        probabilities=are_probabilities,
        **auc.result_fields(),
        cutoffs=tuple(cutoff_measures(by_threshold, stated)),
        decision_curve=tuple(curves.decision_curve(by_threshold, calibration)),
        decision_curve_calibration=None if are_probabilities else problem.splits.basis,
        cost_curve=tuple(curves.cost_curve(by_threshold)),
        gains=tuple(gains(by_threshold)),
        roc=tuple(curves.roc(by_threshold)),
        reliability=tuple(reliability_by_tenths(by_threshold)) if are_probabilities else (),
    )
    return with_reportable(summary, by_threshold, calibration)
