"""The AUC of each model on the judged cases, and the tests between models."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from stakes.analysis.evaluation.judging.scoring import Scoring
from stakes.analysis.fitting.scored_model import ScoredModel
from stakes.analysis.inference.auc import Auc, areas
from stakes.analysis.problem.problem import Model
from stakes.analysis.tallies.histogram import build_histogram
from stakes.core.results import AucTest


class Aucs(NamedTuple):
    """Each model's AUC by name, and a test of the difference between each two."""

    by_model: dict[str, Auc]
    tests: list[AucTest]


def measure_aucs(scoring: Scoring, models: Sequence[ScoredModel]) -> Aucs:
    """Of the models, and of the scores that saved policies read."""
    problem = scoring.problem.rest
    if problem.positive is None or not problem.totals.sizes(problem.splits.judged).all():
        return Aucs({}, [])
    histograms = {model.name: (model.score, model.threshold_costs.coarse) for model in models if model.threshold_costs}
    for candidate in scoring.candidates:
        if candidate.model and candidate.scores and candidate.model not in histograms:
            [score], keys = candidate.scores, [problem.per_case.part_key, problem.per_case.outcome_key]
            alone = replace(scoring.problem, models=[Model(candidate.model, candidate.scores)])
            grid = alone.totals.are_probabilities(alone.models[0].scores)
            histograms[candidate.model] = (
                score,
                build_histogram(problem.table, score.term, grid, keys, [problem.per_case.weight], problem.where),
            )
    return Aucs(*areas(problem, problem.positive, histograms))
