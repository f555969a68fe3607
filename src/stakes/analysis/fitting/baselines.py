"""This module makes the policies that need no model: one action for all, the best without a score, and hindsight."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from stakes.analysis.constraints.bundles import tally_bundles
from stakes.analysis.constraints.prices import Solver
from stakes.analysis.fitting.candidates import Candidate
from stakes.analysis.fitting.foreseeable_costs import ForeseeableCosts
from stakes.analysis.fitting.method import Fit, Traits, with_fallback
from stakes.analysis.problem.problem import Problem
from stakes.core import terms
from stakes.core.constraints import Constraints, Limit
from stakes.core.decider import Decider
from stakes.core.results import NO_SCORE
from stakes.core.rules import Always, LeastCost, Probabilities
from stakes.core.terms import Term


@dataclass(frozen=True)
class _Certainty(Probabilities):
    """These probabilities know each case's real `outcome`, out of so many `outcomes`: 1 for it, and 0 for the rest."""

    outcome: Term = field(kw_only=True)
    outcomes: int = field(kw_only=True)

    @cached_property
    def by_outcome(self) -> list[Term]:
        """The probability of each outcome, as a term: 1 for the case's real outcome, and otherwise 0."""
        return [terms.where(self.outcome.equals(outcome), 1.0, 0.0) for outcome in range(self.outcomes)]


class _Hindsight(LeastCost):
    """This rule takes each case's cheapest action, knowing its outcome. No real policy can cost less."""

    @property
    def is_baseline(self) -> bool:
        """Whether the rule treats all cases alike. It does not, although it reads no score."""
        return False

    def keeps_on_arrival(self, limit: Limit) -> bool:
        """Return whether the rule keeps this limit in each batch even where cases are decided as they arrive.

        It does if the limit has overtime, since to cost least of all it must know which cases would be overtime. Other
        limits cost nothing to exceed.
        """
        return limit.price_cap is not None

    def words(self, actions: Sequence[str]) -> str:
        """Return the fixed description of this rule: "take the cheapest action, knowing the outcome"."""
        return "take the cheapest action, knowing the outcome"


def baselines(problem: Problem, *, seeks_best: bool = True) -> list[Candidate]:
    """Return the baseline policies: always one action, for each action, and then the best rule without a score.

    The last is left out where it could not differ from the others, or without `seeks_best`.
    """
    fits = (Fit(with_fallback(problem.rest, Always(action))) for action in range(len(problem.costs.actions)))
    always = [
        Candidate(f"always {name}", None, "always", fit.after(problem.knock_outs), Traits(is_baseline=True))
        for name, fit in zip(problem.costs.actions, fits, strict=True)
    ]
    return [*always, *filter(None, [_without_score(problem.rest) if seeks_best else None])]


def _without_score(problem: Problem) -> Candidate | None:
    """Return the "no score" baseline, which takes each case's action of least expected cost at the base rates.

    It is None without per-case costs or constraints, or with only one outcome. It is fitted once, on all the tuning
    rows. That flatters it a little, so no saving against it is overstated.
    """
    rows, constraints = problem.splits.tuning, problem.constraints
    sizes = problem.totals.sizes(rows) * problem.population.factors(rows)
    if not (problem.costs.columns or constraints) or (sizes > 0).sum() < 2:
        return None
    chances = Probabilities((), problem.positive, shares=tuple((sizes / sizes.sum()).tolist()))
    rule = LeastCost(chances, ForeseeableCosts(problem).of(rows), problem.roles.preference)
    if rule.is_baseline and not constraints.columns:
        # It can only draw lots. A lot's share is known without any margin, and a batch can be drawn as it arrives.
        constraints = replace(constraints.seeing_batches, assure=None)
    fit = _fit_within(problem, rule, constraints)
    keeps_targets = fit is not None
    fit = fit or _fit_within(problem, rule, constraints.just_limits) or Fit(Decider(rule, rule))
    traits = Traits(is_baseline=True, keeps_targets=keeps_targets)
    return Candidate("no score", None, NO_SCORE, fit.after(problem.knock_outs), traits)


def _fit_within(problem: Problem, rule: LeastCost, constraints: Constraints) -> Fit | None:
    """Fit a rule without a score to the constraints, by prices or by drawing lots.

    Return None if it cannot keep them.
    """
    if not constraints.on_average:
        return Fit(Decider(rule, rule))
    bundles, rows = tally_bundles(problem, rule), problem.splits.tuning
    solver = Solver(problem, constraints, rule, bundles, rows, lambda priced: Decider(priced, priced))
    prices = solver.solve()
    if bundles.has_ties and (prices.is_wasteful or not prices.are_kept) and (by_lot := solver.by_lot()):
        return Fit(by_lot, binding=dict.fromkeys(constraints.on_average))
    return Fit(Decider(prices.rule, prices.rule), prices=prices, binding=prices.values) if prices.are_kept else None


def hindsight(problem: Problem) -> Candidate:
    """Return the "perfect" policy, which knows every outcome and so gives the least cost that the knock-outs allow."""
    certain = _Certainty((), problem.positive, outcome=problem.per_case.outcome, outcomes=len(problem.costs.outcomes))
    rule = _Hindsight(certain, problem.costs, problem.roles.preference)
    return Candidate(
        "perfect", None, "perfect", Fit(Decider(rule, rule)).after(problem.knock_outs), Traits(is_hindsight=True)
    )
