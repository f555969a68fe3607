"""Gives the tables and measures of scores that hold whatever the costs are. It fits no rule and reports no cost."""

from stakes.analysis.evaluation.caveats import problem_caveats, too_good_caveats
from stakes.analysis.evaluation.judging.aucs import backwards_caveats
from stakes.analysis.evaluation.models import curves
from stakes.analysis.evaluation.models.reportable import with_reportable
from stakes.analysis.evaluation.models.score_tables import cutoff_measures, gains, reliability_by_tenths
from stakes.analysis.evaluation.request import Request
from stakes.analysis.fitting.calibration.calibration import Calibration
from stakes.analysis.fitting.threshold_costs import ThresholdCosts, tally_threshold_costs
from stakes.analysis.inference.auc import Auc, aucs_and_tests
from stakes.analysis.problem.problem import Model, Problem
from stakes.core.numbers import denoised
from stakes.core.results import ScoreFindings, ScoreSummary
from stakes.io.cases.layout import FOLDS


def describe_scores(problem: Problem, request: Request) -> ScoreFindings:
    """Return each model's AUC, cutoff table, curves and gains, for a run without costs.

    The problem has two outcomes. Its costs are stand-ins, of which only the labels are read.
    """
    sides, splits = problem.sides, problem.splits
    assert sides is not None
    tallies = {model.name: tally_threshold_costs(problem, sides, model) for model in problem.models}
    aucs, tests = aucs_and_tests(problem, sides.positive, {name: (x.score, x.coarse) for name, x in tallies.items()})
    sizes = problem.totals.sizes(splits.judged) * problem.population.factors(splits.judged)
    caveats = (
        *too_good_caveats(problem, policies=()),
        # The in-sample caveat is about fitted rules. Here only curves are fitted, and each has its own note.
        *(each for each in problem_caveats(problem, request.in_sample) if each.code != "in-sample"),
        *(caveat for name, each in tallies.items() for caveat in backwards_caveats(name, each.score, aucs[name])),
    )
    return ScoreFindings(
        positive=problem.costs.outcomes[sides.positive],
        basis=splits.basis,
        cases=float(denoised(sizes.sum())),
        positives=float(denoised(sizes[sides.positive])),
        prevalence=problem.shares[sides.positive] if problem.shares else None,
        folds=FOLDS if splits.basis == "cross-validated" else None,
        seed=problem.seed,
        models=tuple(_score_summary(x, tallies[x.name], aucs[x.name], request) for x in problem.models),
        auc_tests=tuple(tests),
        caveats=caveats,
        sources=tuple(problem.cases.sources),
    )


def _score_summary(model: Model, unsplit: ThresholdCosts, auc: Auc, request: Request) -> ScoreSummary:
    """Return one model's AUC, rates by threshold, decision curve, cost curve and gains, none of which needs costs.

    `unsplit` is the histogram of its scores, whose bins are split here so that the tabulated thresholds are exact.
    """
    problem, score = unsplit.problem, unsplit.score
    stated = [score.turned(threshold) for threshold in request.thresholds]
    by_threshold = unsplit.tabulated(stated)
    are_probabilities = problem.totals.are_probabilities([score])
    calibration = Calibration(problem, model, unsplit.coarse)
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
