"""The exact cheapest threshold, or bands, on the tuning rows."""

from stakes.analysis.fitting.fallback import with_fallback
from stakes.analysis.fitting.foreseeable_costs import average_costs
from stakes.analysis.fitting.method import Fit, Method, Traits
from stakes.analysis.fitting.scored_model import ScoredModel
from stakes.analysis.problem.problem import Problem
from stakes.analysis.problem.splits import Parts
from stakes.core.capacity import Decider
from stakes.core.rules import Bands, LeastCost


class Tuned(Method):
    name = "tuned"
    traits = Traits(follows_costs=True)

    def fit(self, problem: Problem, model: ScoredModel, rows: Parts) -> Fit | None:
        by_threshold, floors = model.threshold_costs, self.traits.keeps_floors
        if by_threshold is None:
            return None
        # Only the final rule's cost on its own rows is reported.
        optimum = by_threshold.optimum(rows, floors) if rows == problem.splits.tuning else None
        rule = self.as_printed(optimum.rule if optimum else by_threshold.rule(rows, floors), model)
        ties = optimum.ties if optimum else ()
        if problem.capacity is None or by_threshold.limit is not None:
            return Fit(with_fallback(problem, rule), rule.reached, optimum, ties)
        # The search left the capacity out. It is filled at average costs, so that the rule reads only the score.
        ranking = LeastCost(model.calibration.of(rows), average_costs(problem, rows), problem.roles.preference)
        return Fit(Decider(rule, ranking), rule.reached, ties=ties)

    def as_printed(self, rule: Bands, model: ScoredModel) -> Bands:
        """A tuned threshold is the lowest flagged score itself, however long."""
        return rule
