"""Whether the cases that judge a saved policy are too recent for their outcomes to be in."""

import math

import numpy as np

from stakes.analysis.costing.moments import Moments
from stakes.analysis.problem.problem import Problem
from stakes.backends.table import Array, Query
from stakes.core.labels import find_label
from stakes.core.policy import PolicySpec
from stakes.core.records import record
from stakes.core.rules import Probabilities

# An outcome is short if it has under this share of the cases that it should, and by this many standard errors.
_FAR_FEWER = 2 / 3
_STANDARD_ERRORS = 3


@record
class Shortage:
    """The share of the cases that have the outcome, and the share that should."""

    outcome: str
    seen: float
    expected: float


def promised_shares(problem: Problem, saved: PolicySpec) -> list[float]:
    """In the order of the problem's outcomes."""
    return [saved.promise.outcome_shares[find_label(y, saved.costs.outcomes) or 0] for y in problem.costs.outcomes]


def shortage(moments: Moments, saved: PolicySpec) -> Shortage | None:
    """From the moments of that one policy. A safer population shows in the scores too; late outcomes do not."""
    problem, promised = moments.problem, promised_shares(moments.problem, saved)
    if problem.outcomes_complete:
        return None
    seen = np.bincount(moments.outcomes, moments.first[:, 0], len(promised)) / moments.weight
    effective_cases = moments.weight**2 / float(moments.second[:, 0, 0].sum())
    commonest = int(np.argmax(promised))
    for outcome, label in enumerate(problem.costs.outcomes):
        expected = promised[outcome]
        if (outcome == commonest and outcome != problem.positive) or seen[outcome] >= _FAR_FEWER * expected:
            continue
        expected = _implied_by_workload(moments, saved, outcome, expected)
        if (scored := _mean_probabilities(moments, saved)) is not None:
            # Scores that fall far short even of what was seen are not probabilities, and predict nothing.
            expected = min(expected, scored[outcome]) if scored[outcome] >= _FAR_FEWER * seen[outcome] else expected
        error = _error_of_difference(expected, effective_cases, saved.promise.cases)
        if seen[outcome] < min(_FAR_FEWER * expected, expected - _STANDARD_ERRORS * error):
            return Shortage(label, float(seen[outcome]), float(expected))
    return None


def _error_of_difference(share: float, cases: float, other_cases: float) -> float:
    """The standard error of the gap between two samples' shares, if both have this one in truth."""
    return math.sqrt(max(share * (1 - share), 0) * (1 / cases + 1 / other_cases))


def _implied_by_workload(moments: Moments, saved: PolicySpec, outcome: int, share: float) -> float:
    """The outcome's promised share, lowered as far as a fall in the action that suits it could account for."""
    action, promise = moments.problem.roles.suited_actions[outcome], saved.promise
    taken = moments.sums(0)[..., 0]  # (actions, outcomes)
    then = min(promise.action_shares[action], 1.0)
    now = float(taken[action].sum()) / moments.weight
    if now >= then:
        return share
    in_proportion = share * now / then
    chance = _STANDARD_ERRORS * _error_of_difference(then, moments.cases.sum(), promise.cases)
    sensitivity = float(taken[action, outcome] / taken[:, outcome].sum()) if taken[:, outcome].any() else 0.0
    if then - now <= chance or sensitivity <= then or share >= 1:
        return in_proportion
    # If each outcome's cases are scored as before, the action's share moves this much with the outcome's.
    slope = (sensitivity - then) / (1 - share)
    return max(0.0, min(in_proportion, share - (then - now) / slope))


def _mean_probabilities(moments: Moments, saved: PolicySpec) -> Array | None:
    problem, pricing = moments.problem, saved.decider.pricing
    if pricing is None and not (saved.probabilities and saved.scores):
        return None
    chances = pricing.probabilities if pricing else Probabilities(saved.scores, saved.positive)
    outcomes = (pricing.costs if pricing else saved.costs).outcomes
    weight = problem.population.weight(moments.parts)
    sums = [weight * chances.by_outcome[find_label(label, outcomes) or 0] for label in problem.costs.outcomes]
    [tally] = problem.table.tally(Query((), [weight, *sums], (), problem.among(moments.parts)))
    return np.asarray(tally.sums[1:, 0] / tally.sums[0, 0])
