"""The action of least expected cost, taking the scores as probabilities."""

from stakes.analysis.fitting.least_cost_fits import LeastCostMethod
from stakes.analysis.fitting.method import Fit, Traits
from stakes.analysis.fitting.scored_model import ScoredModel
from stakes.analysis.problem.problem import Problem
from stakes.analysis.problem.splits import Parts
from stakes.core.rules import Probabilities, Rule


class ExpectedCost(LeastCostMethod):
    name = "expected-cost"
    traits = Traits(follows_costs=True, weighs_each_case=True)

    def learns(self, problem: Problem) -> bool:
        """Only the averages that stand in for costs known after the outcome, and the price of a limit."""
        return bool(problem.known_after or self.constraints(problem).on_average)

    def fit(self, problem: Problem, model: ScoredModel, rows: Parts) -> Fit | None:
        return super().fit(problem, model, rows) if model.are_probabilities else None

    def probabilities(self, model: ScoredModel, rows: Parts) -> Probabilities:
        return model.as_scored

    def as_bands(self, model: ScoredModel, probabilities: Probabilities) -> Rule | None:
        return model.bayes_bands
