"""What a classifier predicts by default: a threshold of 0.5, or the likeliest class."""

from stakes.analysis.fitting.fallback import with_fallback
from stakes.analysis.fitting.method import Fit, Method
from stakes.analysis.fitting.scored_model import ScoredModel
from stakes.analysis.problem.problem import Problem
from stakes.analysis.problem.splits import Parts
from stakes.core.decider import Decider
from stakes.core.rules import Likeliest


class MostLikely(Method):
    name = "most-likely"

    def learns(self, problem: Problem) -> bool:
        return False

    def fit(self, problem: Problem, model: ScoredModel, rows: Parts) -> Fit | None:
        if not model.are_probabilities:
            return None
        # Expected costs come along where they rank the cases, or where they make the rule read no other column.
        least_cost, are_constant = model.least_cost(model.as_scored, rows), not problem.costs.columns
        has_batch = bool(problem.constraints.in_batch)
        if problem.sides is None:
            likeliest = Likeliest(tuple(score.column for score in model.scores), problem.roles.suited_actions)
            return Fit(Decider(likeliest, least_cost if has_batch or are_constant else None))
        rule = model.cut_at(0.5)
        return Fit(Decider(rule, least_cost) if are_constant and not has_batch else with_fallback(problem, rule), rule)
