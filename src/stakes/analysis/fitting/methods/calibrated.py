"""The action of least expected cost, after calibrating the scores."""

from stakes.analysis.fitting.calibration.bands import calibrated_bands
from stakes.analysis.fitting.least_cost_fits import LeastCostMethod
from stakes.analysis.fitting.method import Traits
from stakes.analysis.fitting.scored_model import ScoredModel
from stakes.analysis.problem.splits import Parts
from stakes.core.rules import Probabilities, Rule


class Calibrated(LeastCostMethod):
    name = "calibrated"
    traits = Traits(follows_costs=True, weighs_each_case=True)

    def probabilities(self, model: ScoredModel, rows: Parts) -> Probabilities:
        return model.calibration.of(rows)

    def as_bands(self, model: ScoredModel, probabilities: Probabilities) -> Rule | None:
        return calibrated_bands(model.problem, probabilities, model.grid)
