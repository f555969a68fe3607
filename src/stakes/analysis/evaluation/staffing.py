"""The team that costs least with its pay, on the tuning rows."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np

from stakes.analysis.evaluation.batches import fewest_people, people_needed
from stakes.analysis.evaluation.scoring import Scoring
from stakes.analysis.evaluation.serving import served_at
from stakes.analysis.fitting.candidates import Candidate
from stakes.analysis.fitting.methods.calibrated import Calibrated
from stakes.analysis.fitting.methods.constrained import Constrained
from stakes.analysis.fitting.scored_model import ScoredModel
from stakes.analysis.problem.problem import Model, Problem
from stakes.core import terms, tolerances
from stakes.core.results import PolicyResult, Staffing

# Up to this many sizes of team are all tried. Past it, a grid of them closes in on the cheapest.
_SIZES_AT_ONCE, _SIZES_AT_ONCE_IF_DEAR = 64, 12
_FEW_ROWS = 100_000

# From sizes of team to what each costs before pay; infinite where the targets cannot be kept.
_CostOfTeams = Callable[[Sequence[int]], list[float]]


def with_team(problem: Problem, saved: Sequence[Candidate], fixed_costs: Mapping[str, Fraction]) -> Problem:
    """The problem with its capacity at the team's size. That is the one that suits the best model or saved rule."""
    assert problem.staff
    in_batch = _in_batch(problem, 0)
    fewest = fewest_people(in_batch)
    searches = [_of_model(in_batch, model, fixed_costs) for model in problem.models]
    searches += [_of_rule(in_batch, candidate, fixed_costs) for candidate in saved]
    pay = float(problem.staff.pay) * in_batch.pool(problem.splits.tuning).batches
    at_once = _SIZES_AT_ONCE if problem.table.rows <= _FEW_ROWS else _SIZES_AT_ONCE_IF_DEAR
    cost, people = min(_cheapest(costs, pay, fewest, max(most, fewest), at_once) for costs, most in searches)
    if math.isinf(cost):  # No team keeps the targets, so they are set aside.
        team = with_team(replace(problem, targets=(), assure=None), saved, fixed_costs).limits
    else:
        team = _in_batch(problem, people).capacity
    return problem.with_limits(realtime=team) if problem.realtime else problem.with_limits(capacity=team)


def _in_batch(problem: Problem, people: int) -> Problem:
    assert problem.limits and problem.staff
    return problem.with_limits(capacity=problem.limits.of_size(Fraction(people * problem.staff.cases)))


def _of_model(problem: Problem, model: Model, fixed_costs: Mapping[str, Fraction]) -> tuple[_CostOfTeams, int]:
    assert problem.staff
    # Its calibration is the same for any team.
    scored = ScoredModel(problem.with_limits(), model)
    if problem.targets and problem.first_cut_decides_targets:
        everyone = people_needed(problem, terms.number(problem.staff.action))
        return partial(_within_targets, problem, scored, fixed_costs), everyone
    fit = Calibrated().fit(problem.rest, scored.on(problem), problem.splits.tuning)
    return _of_rule(problem, Candidate(model.name, model.name, "", fit.after(problem.knock_outs)), fixed_costs)


def _of_rule(problem: Problem, candidate: Candidate, fixed_costs: Mapping[str, Fraction]) -> tuple[_CostOfTeams, int]:
    """Also the most people that it could keep busy."""
    assert problem.staff
    without_anyone, each = _before_pay(problem, candidate, fixed_costs), problem.staff.cases

    def costs(teams: Sequence[int]) -> list[float]:
        sizes = [Fraction(people * each) for people in (0, *teams)]
        nobody, *served = served_at(problem, [candidate.final], problem.splits.tuning, sizes)
        return [without_anyone - float(team.saving - nobody.saving) for team in served]

    return costs, people_needed(problem, candidate.final.term)


def _within_targets(
    problem: Problem, model: ScoredModel, fixed_costs: Mapping[str, Fraction], teams: Sequence[int]
) -> list[float]:
    """The rule that keeps them depends on the team, so it is fitted for each."""

    def cost(people: int) -> float:
        staffed = _in_batch(problem, people)
        if (fit := Constrained().fit(staffed.rest, model.on(staffed), problem.splits.tuning)) is None:
            return math.inf
        return _before_pay(staffed, Candidate(model.name, model.name, "", fit.after(problem.knock_outs)), fixed_costs)

    return list(map(cost, teams))


def _before_pay(problem: Problem, candidate: Candidate, fixed_costs: Mapping[str, Fraction]) -> float:
    [policy] = Scoring(problem, [candidate], fixed_costs, on_tuning_rows=True).policies
    return float((policy.total_cost or 0) - policy.staff_cost)


def _cheapest(costs: _CostOfTeams, pay: float, fewest: int, most: int, at_once: int) -> tuple[float, int]:
    """The least cost with pay, and the smallest team that has it."""
    known: dict[int, float] = {}
    while True:
        grid = np.unique(np.linspace(fewest, most, at_once).round().astype(int)).tolist()
        untried = [people for people in grid if people not in known]
        known |= {people: cost + pay * people for people, cost in zip(untried, costs(untried), strict=True)}
        least = min(known.values())
        best = min(people for people, cost in known.items() if cost <= least + tolerances.POLICY_TOTALS * abs(least))
        if len(grid) == most - fewest + 1 or math.isinf(least):
            return least, best
        fewest = max((people for people in known if people < best), default=best)
        most = min((people for people in known if people > best), default=best)


def staffing(scoring: Scoring, recommended: int, policy: PolicyResult) -> Staffing | None:
    if (staff := scoring.problem.staff) is None:
        return None
    people = scoring.people[recommended]
    return Staffing(
        action=scoring.problem.costs.actions[staff.action],
        staff=people,
        capacity=people * staff.cases,
        cases_each=staff.cases,
        pay_each=staff.pay,
        pay=policy.staff_cost,
        total_cost=policy.total_cost or 0,
    )
