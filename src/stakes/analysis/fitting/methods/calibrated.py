"""The action of least expected cost, after calibrating the scores."""

import math

from stakes.analysis.costing.bayes_rule import probability_bands
from stakes.analysis.fitting.method import Fit, Method, Traits
from stakes.analysis.fitting.scored_model import ScoredModel
from stakes.analysis.problem.problem import Problem
from stakes.analysis.problem.splits import Parts
from stakes.core.capacity import Decider
from stakes.core.rules import Bands, Probabilities


class Calibrated(Method):
    name = "calibrated"
    traits = Traits(follows_costs=True, weighs_each_case=True)

    def is_offered(self, problem: Problem, model: ScoredModel) -> bool:
        return bool(problem.calibrate or problem.costs.columns or problem.capacity or not problem.sides)

    def fit(self, problem: Problem, model: ScoredModel, rows: Parts) -> Fit:
        least_cost = model.least_cost(model.calibration.of(rows), rows)
        bands = _as_bands(problem, least_cost.probabilities)
        return Fit(Decider(bands if bands and not problem.capacity else least_cost, least_cost), bands)


def _as_bands(problem: Problem, probabilities: Probabilities) -> Bands | None:
    """Under constant costs and two outcomes, each band of probability is a band of the score."""
    if not problem.sides or problem.costs.columns:
        return None
    [score], [calibrator] = probabilities.scores, probabilities.calibrators
    cuts: list[float] = []
    actions: list[int] = []
    for action, low, _ in probability_bands(problem.costs, problem.sides):
        cut = calibrator.lowest_score_with(low) if low else -math.inf
        if cut == -math.inf:
            cuts, actions = [], [action]
        elif cut < math.inf:
            cuts, actions = [*cuts, cut], [*actions, action]
    return Bands(score, tuple(cuts), tuple(actions), computed=True)
