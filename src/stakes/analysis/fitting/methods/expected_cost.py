"""The action of least expected cost, taking the scores as probabilities."""

from stakes.analysis.fitting.method import Fit, Method, Traits
from stakes.analysis.fitting.scored_model import ScoredModel
from stakes.analysis.problem.problem import Problem
from stakes.analysis.problem.splits import Parts
from stakes.core.capacity import least_cost_decider


class ExpectedCost(Method):
    name = "expected-cost"
    traits = Traits(follows_costs=True, weighs_each_case=True)

    def learns(self, problem: Problem) -> bool:
        """Only the averages that stand in for costs known after the outcome."""
        return bool(problem.known_after)

    def fit(self, problem: Problem, model: ScoredModel, rows: Parts) -> Fit | None:
        if not model.are_probabilities:
            return None
        least_cost, bands = model.least_cost(model.as_scored, rows), model.bayes_bands
        return Fit(least_cost_decider(least_cost, bands, problem.capacity), bands)
