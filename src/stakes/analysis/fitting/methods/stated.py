"""A threshold that the user gave. There is one such method for each, so it is not in the list."""

from stakes.analysis.fitting.fallback import with_fallback
from stakes.analysis.fitting.method import Fit, Method
from stakes.analysis.fitting.scored_model import ScoredModel
from stakes.analysis.problem.problem import Problem
from stakes.analysis.problem.splits import Parts
from stakes.core.numbers import plain
from stakes.core.records import record


@record
class Stated(Method):
    name = "stated"

    threshold: float

    def learns(self, problem: Problem) -> bool:
        return False

    def policy_name(self, model: str) -> str:
        return f"{model} {self.name} @ {plain(self.threshold)}"

    def fit(self, problem: Problem, model: ScoredModel, rows: Parts) -> Fit:
        rule = model.cut_at(model.score.turned(self.threshold))
        return Fit(with_fallback(problem, rule), rule)
