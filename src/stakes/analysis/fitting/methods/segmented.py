"""The action of least expected cost, after calibrating the scores for each segment. It keeps any targets."""

from stakes.analysis.fitting.calibration.bands import segment_bands
from stakes.analysis.fitting.least_cost_fits import LeastCostMethod
from stakes.analysis.fitting.method import Traits
from stakes.analysis.fitting.scored_model import ScoredModel
from stakes.analysis.problem.problem import Problem
from stakes.analysis.problem.splits import Parts
from stakes.core.rules import Probabilities, Rule


class Segmented(LeastCostMethod):
    name = "segmented"
    traits = Traits(follows_costs=True, weighs_each_case=True, keeps_targets=True)

    def is_offered(self, problem: Problem, model: ScoredModel) -> bool:
        return problem.tune_by is not None

    def probabilities(self, model: ScoredModel, rows: Parts) -> Probabilities:
        return model.segment_odds.of(rows)

    def as_bands(self, model: ScoredModel, probabilities: Probabilities) -> Rule | None:
        return segment_bands(model.problem, probabilities, model.grid)
