"""These methods give a threshold directly: the cheapest one, a classifier's default, or one that the user stated."""

from dataclasses import dataclass

from stakes.analysis.fitting.foreseeable_costs import average_costs
from stakes.analysis.fitting.method import Fit, Method, Traits, with_fallback
from stakes.analysis.fitting.scored_model import ScoredModel
from stakes.analysis.problem.problem import Problem
from stakes.analysis.problem.splits import Parts
from stakes.core.constraints import Constraints
from stakes.core.decider import Decider
from stakes.core.numbers import plain
from stakes.core.rules import LeastCost, Likeliest


class Tuned(Method):
    """This method finds the exact cheapest threshold, or bands, on the tuning rows."""

    name = "tuned"
    traits = Traits(follows_costs=True)

    def fit(self, problem: Problem, model: ScoredModel, rows: Parts) -> Fit | None:
        """Fit the cheapest thresholds on these rows, within the limits. Return None with more than two outcomes."""
        return tuned_fit(model, rows, model.threshold_costs.tuned_constraints) if model.threshold_costs else None

    def fit_fold(self, problem: Problem, model: ScoredModel, rows: Parts, final: Fit) -> Fit | None:
        """Fit a fold's cheapest thresholds, within just the constraints that bind the `final` rule."""
        return tuned_fit(model, rows, problem.constraints.only(final.binding))


def tuned_fit(model: ScoredModel, rows: Parts, kept: Constraints) -> Fit:
    """Fit the cheapest of the thresholds that keep the `kept` constraints on these rows, or that come nearest.

    If the search could not allow for the limits of a batch, the fit also ranks cases by expected cost to fill those.
    """
    problem, by_threshold = model.problem, model.threshold_costs
    assert by_threshold
    # Only the final rule's cost on its own rows is reported.
    optimum = by_threshold.optimum(rows, kept) if rows == problem.splits.tuning else None
    rule = optimum.rule if optimum else by_threshold.rule(rows, kept)
    ties, binding = (optimum.ties, dict.fromkeys(by_threshold.binding(kept))) if optimum else ((), {})
    if by_threshold.limits == problem.constraints.in_batch.limits:
        return Fit(with_fallback(problem, rule), rule.reached, optimum, ties, binding)
    # The search left the limits out. They are filled at average costs, so that the rule reads only the score.
    ranking = LeastCost(model.calibration.of(rows), average_costs(problem, rows), problem.roles.preference)
    return Fit(Decider(rule, ranking), rule.reached, ties=ties)


class MostLikely(Method):
    """This method gives what a classifier predicts by default: a threshold of 0.5, or the likeliest class."""

    name = "most-likely"

    def learns(self, problem: Problem) -> bool:
        """Return False, since no rows can change this rule."""
        return False

    def fit(self, problem: Problem, model: ScoredModel, rows: Parts) -> Fit | None:
        """Return the rule that predicts the likeliest outcome, or None if the scores are not probabilities."""
        if not model.are_probabilities:
            return None
        # The decider gets expected costs if a batch must be ranked by them, or if they need no further column.
        least_cost, are_constant = model.least_cost(model.as_scored, rows), not problem.costs.columns
        has_batch = bool(problem.constraints.in_batch)
        if problem.sides is None:
            likeliest = Likeliest(tuple(score.column for score in model.scores), problem.roles.suited_actions)
            return Fit(Decider(likeliest, least_cost if has_batch or are_constant else None))
        rule = model.cut_at(0.5)
        return Fit(Decider(rule, least_cost) if are_constant and not has_batch else with_fallback(problem, rule), rule)


@dataclass(frozen=True)
class Stated(Method):
    """This method gives a threshold that the user stated. There is one for each, so it is not among `METHODS`."""

    name = "stated"

    threshold: float

    def learns(self, problem: Problem) -> bool:
        """Return False, since no rows can change this rule."""
        return False

    @property
    def cut_in_name(self) -> str:
        """The threshold as it is written in the policy's name, such as the "0.3" of "score stated @ 0.3"."""
        return plain(self.threshold)

    def fit(self, problem: Problem, model: ScoredModel, rows: Parts) -> Fit:
        """Return the rule that cuts at the stated threshold, whatever the rows."""
        rule = model.cut_at(model.score.turned(self.threshold))
        return Fit(with_fallback(problem, rule), rule)
