"""Turns a judged policy into the form that is saved, with its promise: what it did on the cases that judged it."""

from collections.abc import Container
from dataclasses import replace
from datetime import date
from fractions import Fraction

from stakes.analysis.checks.score_ranges import SeenScores
from stakes.analysis.evaluation.judging.refitting import refitting_method
from stakes.analysis.evaluation.judging.scoring import Scoring
from stakes.analysis.fitting.methods.constrained import Constrained
from stakes.analysis.problem.problem import Problem
from stakes.core.labels import column_key
from stakes.core.policy import PolicySpec, Promise
from stakes.core.profile import Profile
from stakes.core.results import PolicyResult
from stakes.core.rules import Score


def policy_spec(
    scoring: Scoring,
    policy: PolicyResult,
    auc: float | None,
    actual: str,
    probabilities: Container[tuple[Score, ...]],
    seen: SeenScores,
    profile: Profile | None,
) -> PolicySpec:
    """Return a judged policy in the form that is saved: its rule, costs, constraints and how it did when judged.

    `actual` is the outcome's column, `probabilities` has the scores of each model whose scores are from 0 to 1, and
    `seen` has the ranges of its scores.
    """
    problem, candidate = scoring.problem, scoring.candidates[scoring.position(policy.name)]
    fixed_costs = {model: cost for model, cost in scoring.fixed_costs.items() if model == candidate.model}
    decider = problem.for_new_cases(candidate.final)
    if decider.knock_outs:
        decider = replace(decider, knock_outs=decider.knock_outs.with_cutoffs(seen.cutoffs))
    prices = {column: x for column, x in problem.costs.prices.items() if decider.uses(column).constant != 0}
    spec = PolicySpec(
        name=candidate.name,
        model=candidate.model,
        kind=candidate.made_as,
        scores=candidate.scores,
        decider=decider,
        constraints=problem.constraints,
        costs=replace(problem.costs, fixed_costs=fixed_costs, prices=prices, arrays={}),
        actual=actual,
        positive=problem.positive,
        flag=problem.sides.order[-1] if problem.sides else None,
        promise=replace(_promise(scoring, policy, auc), profile=profile),
        probabilities=candidate.saved.probabilities if candidate.saved else candidate.scores in probabilities,
        volume=_stated_volume(problem) if problem.constraints.on_arrival and not problem.constraints.per else None,
        fixed_cost_volume=_cases_ranked_on(scoring) if any(fixed_costs.values()) else None,
        score_ranges=seen.ranges,
        bands=candidate.saved.bands if candidate.saved else problem.bands_of(candidate.scores),
    )
    kinds = {**(candidate.saved.column_kinds if candidate.saved else {}), **problem.cases.kinds}
    # The maps of the outcome and the costs are kept too, since later cases are judged by those.
    read = {*map(column_key, [*spec.columns, actual, *spec.costs.columns])}
    return replace(
        spec,
        column_kinds={name: kinds[name] for name in spec.table_columns if name in kinds},
        maps=tuple(each for each in problem.cases.maps if column_key(each.column) in read),
    )


def _stated_volume(problem: Problem) -> Fraction | None:
    """Return the number of cases that the user asked to project costs to, those without outcomes included, or None."""
    return problem.unseen.volume if problem.unseen else problem.volume


def _cases_ranked_on(scoring: Scoring) -> Fraction:
    """Return the number of cases over which a fixed cost was spread when the policies were ranked.

    That is the stated volume, or else the judged cases. Both include any cases without outcomes.
    """
    problem = scoring.problem
    judged = Fraction(round(scoring.cases * (1 + problem.unseen_per_seen))) if problem.unseen else scoring.cases
    return _stated_volume(problem) or judged


def _promise(scoring: Scoring, policy: PolicyResult, auc: float | None) -> Promise:
    """Return what the policy did on the judged cases, for later cases to be compared with.

    That is its cost per case with an interval, its shares of actions and outcomes, and its AUC. Costs leave out its
    fixed cost and a team's pay.
    """
    problem, position, cases = scoring.problem, scoring.position(policy.name), float(scoring.cases)
    judged = problem.splits.judged
    sizes = problem.totals.sizes(judged) * problem.population.factors(judged)
    own_rules = scoring.positions_by_method(policy.model)
    # Drift is measured against a refitted rule. That obeys the same targets, as the one fitted to later cases will.
    refitted = own_rules.get(refitting_method(scoring.candidates[position].final).name)
    if problem.constraints.targets:
        refitted = position if scoring.candidates[position].traits.follows_costs else own_rules.get(Constrained.name)
    apart = policy.fixed_cost + policy.staff_cost
    low, high = (None if end is None else float(end - apart) / cases for end in (policy.low, policy.high))
    unseen = problem.unseen_per_seen
    return Promise(
        date=date.today().isoformat(),
        source=" and ".join(source.name for source in problem.cases.sources),
        basis=policy.basis,
        cases=cases,
        cost_per_case=scoring.running_cost(position),
        low=low,
        high=high,
        action_shares=tuple(map(float, policy.action_shares.values())),
        outcome_shares=tuple((sizes / sizes.sum()).tolist()),
        auc=auc,
        refitted_cost_per_case=None if refitted is None else scoring.running_cost(refitted),
        unobserved_share=unseen / (1 + unseen),
    )
