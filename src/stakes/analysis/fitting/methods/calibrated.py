"""The action of least expected cost, after calibrating the scores."""

from stakes.analysis.fitting.calibration.bands import calibrated_bands
from stakes.analysis.fitting.least_cost_fits import least_cost_fit
from stakes.analysis.fitting.method import Fit, Method, Traits
from stakes.analysis.fitting.scored_model import ScoredModel
from stakes.analysis.problem.problem import Problem
from stakes.analysis.problem.splits import Parts


class Calibrated(Method):
    name = "calibrated"
    traits = Traits(follows_costs=True, weighs_each_case=True)

    def fit(self, problem: Problem, model: ScoredModel, rows: Parts) -> Fit:
        least_cost = model.least_cost(model.calibration.of(rows), rows)
        bands = calibrated_bands(problem, least_cost.probabilities, model.grid)
        return least_cost_fit(model, least_cost, bands, rows)
