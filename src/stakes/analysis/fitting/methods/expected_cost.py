"""The action of least expected cost, taking the scores as probabilities."""

from stakes.analysis.fitting.least_cost_fits import least_cost_fit
from stakes.analysis.fitting.method import Fit, Method, Traits
from stakes.analysis.fitting.scored_model import ScoredModel
from stakes.analysis.problem.problem import Problem
from stakes.analysis.problem.splits import Parts


class ExpectedCost(Method):
    name = "expected-cost"
    traits = Traits(follows_costs=True, weighs_each_case=True)

    def learns(self, problem: Problem) -> bool:
        """Only the averages that stand in for costs known after the outcome, and the price of a limit."""
        return bool(problem.known_after or problem.realtime)

    def fit(self, problem: Problem, model: ScoredModel, rows: Parts) -> Fit | None:
        if not model.are_probabilities:
            return None
        return least_cost_fit(model, model.least_cost(model.as_scored, rows), model.bayes_bands, rows)
