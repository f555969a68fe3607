"""The action of least expected cost, after calibrating the scores for each segment."""

from stakes.analysis.fitting.calibration.bands import segment_bands
from stakes.analysis.fitting.least_cost_fits import least_cost_fit, priced_fit
from stakes.analysis.fitting.method import Fit, Method, Traits
from stakes.analysis.fitting.price_search import find_prices
from stakes.analysis.fitting.scored_model import ScoredModel
from stakes.analysis.fitting.shortfalls import MISSED
from stakes.analysis.problem.problem import Problem
from stakes.analysis.problem.splits import Parts


class Segmented(Method):
    name = "segmented"
    traits = Traits(follows_costs=True, weighs_each_case=True)

    def is_offered(self, problem: Problem, model: ScoredModel) -> bool:
        return problem.tune_by is not None and type(self) is type(segmented_method(problem))

    def fit(self, problem: Problem, model: ScoredModel, rows: Parts) -> Fit | None:
        least_cost = model.least_cost(model.segment_odds.of(rows), rows)
        return least_cost_fit(model, least_cost, segment_bands(problem, least_cost.probabilities, model.grid), rows)


class SegmentedWithinTargets(Segmented):
    traits = Traits(follows_costs=True, keeps_floors=True)

    def fit(self, problem: Problem, model: ScoredModel, rows: Parts) -> Fit | None:
        prices = find_prices(problem, model.least_cost(model.segment_odds.of(rows), rows), rows)
        return None if rows == problem.splits.tuning and prices.shortfall >= MISSED else priced_fit(model, prices)


def segmented_method(problem: Problem) -> Segmented:
    """A price cannot allow for what a batch's capacity does to the rates."""
    return SegmentedWithinTargets() if problem.targets and not problem.capacity else Segmented()
