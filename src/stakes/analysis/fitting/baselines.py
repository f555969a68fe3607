"""The policies that need no model: one action for all, and the bound that hindsight would reach."""

from collections.abc import Sequence
from dataclasses import field
from functools import cached_property

from stakes.analysis.fitting.candidates import Candidate
from stakes.analysis.fitting.fallback import with_fallback
from stakes.analysis.fitting.method import Fit, Traits
from stakes.analysis.problem.problem import Problem
from stakes.core import terms
from stakes.core.capacity import Decider
from stakes.core.records import record
from stakes.core.rules import Always, LeastCost, Probabilities
from stakes.core.terms import Term


@record
class _Certainty(Probabilities):
    outcome: Term = field(kw_only=True)
    outcomes: int = field(kw_only=True)

    @cached_property
    def by_outcome(self) -> list[Term]:
        return [terms.where(self.outcome.equals(outcome), 1.0, 0.0) for outcome in range(self.outcomes)]


class _Hindsight(LeastCost):
    def words(self, actions: Sequence[str]) -> str:
        return "take the cheapest action, knowing the outcome"


def baselines(problem: Problem) -> list[Candidate]:
    limited = problem.with_limits(capacity=problem.limits).rest
    fits = (Fit(with_fallback(limited, Always(action))) for action in range(len(problem.costs.actions)))
    return [
        Candidate(f"always {name}", None, "always", fit.after(problem.knock_outs), Traits(is_baseline=True))
        for name, fit in zip(problem.costs.actions, fits, strict=True)
    ]


def hindsight(problem: Problem) -> Candidate:
    certain = _Certainty((), problem.positive, outcome=problem.per_case.outcome, outcomes=len(problem.costs.outcomes))
    rule = _Hindsight(certain, problem.costs, problem.roles.preference)
    return Candidate(
        "perfect", None, "perfect", Fit(Decider(rule, rule)).after(problem.knock_outs), Traits(is_hindsight=True)
    )
