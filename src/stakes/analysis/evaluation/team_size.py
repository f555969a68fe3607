"""Chooses the size of team that costs least, pay included, on the tuning rows."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import numpy as np

from stakes.analysis.evaluation.contenders import combined_model
from stakes.analysis.evaluation.judging.batches import fewest_people, people_needed
from stakes.analysis.evaluation.judging.compliance import Compliance
from stakes.analysis.evaluation.judging.scoring import Scoring
from stakes.analysis.evaluation.judging.serving import lone_limit, served_at
from stakes.analysis.fitting.candidates import Candidate
from stakes.analysis.fitting.methods.combined import Combined
from stakes.analysis.fitting.methods.constrained import CalibratedWithinTargets
from stakes.analysis.fitting.methods.least_cost import Calibrated
from stakes.analysis.fitting.scored_model import ScoredModel
from stakes.analysis.problem.problem import Problem
from stakes.core import terms, tolerances
from stakes.core.constraints import NO_CONSTRAINTS, Constraints, Team

# Up to this many sizes of team are all tried. Past it, a grid of them closes in on the cheapest. The grid is smaller
# if each size is slow (on many rows, or with a rule to fit), and smallest if each takes passes of its own.
_SIZES_AT_ONCE, _SIZES_AT_ONCE_IF_SLOW, _SIZES_AT_ONCE_IF_APART = 64, 12, 7
_FEW_ROWS = 100_000

# Gives the cost before pay at each of some sizes of team. It is infinite where the targets cannot be kept.
_CostOfTeams = Callable[[Sequence[int]], list[float]]


class _CheapestTeam(NamedTuple):
    """Holds the least cost with pay that a search found, and the smallest team that has it."""

    cost: float
    people: int


def with_team(problem: Problem, team: Team, saved: Sequence[Candidate], fixed_costs: Mapping[str, Fraction]) -> Problem:
    """Return the problem with its team of staff at the size that costs least, pay included, on the tuning rows.

    The size is that for whichever model or `saved` rule comes out cheapest. `fixed_costs` is by model.
    """
    # Policies are ranked on the volume or the judged cases, so the tuning rows bear their share of a fixed cost.
    tuning, judged = (problem.totals.sizes(rows).sum() for rows in (problem.splits.tuning, problem.splits.judged))
    shares = {model: cost * Fraction(tuning / float(problem.volume or judged)) for model, cost in fixed_costs.items()}
    search = _Search(problem.with_constraints(problem.constraints.seeing_batches), team, shares)
    # The calibration is the same for any team.
    models = [ScoredModel(problem.with_constraints(NO_CONSTRAINTS), model) for model in problem.models]
    models += filter(None, [combined_model(problem, models)])
    found = [*map(search.for_model, models), *map(search.for_rule, saved)]
    if math.isinf(min(found).cost):  # No team keeps the targets, so they are set aside.
        found = [search.for_rule(search.calibrated(model)) for model in models]
    return problem.with_constraints(problem.constraints.replacing(team, team.with_people(min(found).people)))


@dataclass(frozen=True)
class _Search:
    """Searches for the cheapest size of team for a model or a rule, on the tuning rows."""

    problem: Problem
    team: Team
    fixed_costs: Mapping[str, Fraction]

    def _constraints(self, people: int) -> Constraints:
        """Return the problem's constraints with a team of this many people."""
        return self.problem.constraints.replacing(self.team, self.team.with_people(people))

    def _staffed(self, people: int) -> Problem:
        """Return the problem with a team of this many people."""
        return self.problem.with_constraints(self._constraints(people))

    def calibrated(self, model: ScoredModel) -> Candidate:
        """Fit the model's calibrated rule on the tuning rows, and return it as a candidate."""
        method = Combined(keeps_to_known_scores=False) if model.second else Calibrated()
        fit = method.fit_within(
            self.problem.constraints.just_limits, model.on(self.problem), self.problem.splits.tuning
        )
        return Candidate(model.name, model.name, "", fit.after(self.problem.knock_outs))

    def for_model(self, model: ScoredModel) -> _CheapestTeam:
        """Return the least cost with pay, and the number of people for it, of a model's rule that keeps the targets.

        The team stays as it would be without the targets, if the calibrated rule then keeps them. Otherwise a rule is
        fitted for each size tried.
        """
        calibrated = self.calibrated(model)
        cost, people = self.for_rule(calibrated)
        staffed = self._staffed(people)
        scoring = Scoring(staffed, [calibrated])
        if Compliance(scoring, staffed.constraints.on_average).is_kept_in_tuning(0):
            return _CheapestTeam(cost, people)
        everyone = people_needed(self.problem, terms.number(self.team.action))
        return self._cheapest(partial(self._costs_within_targets, model), everyone, _SIZES_AT_ONCE_IF_SLOW)

    def for_rule(self, candidate: Candidate) -> _CheapestTeam:
        """Return the least cost with pay, and the number of people for it, of a rule that is the same at every size."""
        problem, rows = self.problem, self.problem.splits.tuning
        if lone_limit(problem) is None:
            # When another limit is full, its cases may come to this team.
            everyone = people_needed(problem, terms.number(self.team.action))
            return self._cheapest(partial(self._costs_one_by_one, candidate), everyone, _SIZES_AT_ONCE_IF_APART)
        without_anyone = _cost_before_pay(self._staffed(0), candidate, self.fixed_costs)

        def costs(teams: Sequence[int]) -> list[float]:
            """Return the rule's total cost before pay with each of these numbers of people, all worked out together."""
            sizes = [self.team.with_people(people).bound for people in (0, *teams)]
            nobody, *served = served_at(problem, [candidate.final], rows, sizes)
            return [without_anyone - float(team.saving - nobody.saving) for team in served]

        at_once = _SIZES_AT_ONCE if problem.table.rows <= _FEW_ROWS else _SIZES_AT_ONCE_IF_SLOW
        return self._cheapest(costs, people_needed(problem, candidate.final.term), at_once)

    def _costs_one_by_one(self, candidate: Candidate, teams: Sequence[int]) -> list[float]:
        """Return the rule's total cost on the tuning rows, before pay, with each of these numbers of people."""
        return [_cost_before_pay(self._staffed(people), candidate, self.fixed_costs) for people in teams]

    def _costs_within_targets(self, model: ScoredModel, teams: Sequence[int]) -> list[float]:
        """Return the cost before pay at each size of team, with a rule fitted for that size to keep the targets."""

        def cost(people: int) -> float:
            """Return the cost before pay of the rule fitted for this team, or infinity if none keeps the targets."""
            staffed = self._staffed(people)
            method = Combined() if model.second else CalibratedWithinTargets()
            fit = method.fit(staffed.rest, model.on(staffed), staffed.splits.tuning)
            if fit is None:
                return math.inf
            return _cost_before_pay(
                staffed, Candidate(model.name, model.name, "", fit.after(staffed.knock_outs)), self.fixed_costs
            )

        return list(map(cost, teams))

    def _cheapest(self, costs: _CostOfTeams, most: int, at_once: int) -> _CheapestTeam:
        """Return the least cost with pay, and the number of people for it. `costs` gives the costs before pay.

        The search runs from the fewest people that the knock-outs need up to `most`, and tries `at_once` sizes in each
        round.
        """
        pay = float(self.team.pay) * self.problem.pool(self.problem.splits.tuning).batches
        fewest = fewest_people(self.problem)
        return _grid_search(costs, pay, fewest, max(most, fewest), at_once)


def _cost_before_pay(problem: Problem, candidate: Candidate, fixed_costs: Mapping[str, Fraction]) -> float:
    """Return the candidate's total cost on the tuning rows, without the team's pay."""
    [policy] = Scoring(problem, [candidate], fixed_costs, on_tuning_rows=True).policies
    return float((policy.total_cost or 0) - policy.staff_cost)


def _grid_search(costs: _CostOfTeams, pay: float, fewest: int, most: int, at_once: int) -> _CheapestTeam:
    """Find the cheapest team of `fewest` to `most` people, by narrowing a grid of `at_once` sizes around the best.

    `costs` leaves out pay, which is `pay` for each person.
    """
    known: dict[int, float] = {}
    while True:
        grid = np.unique(np.linspace(fewest, most, at_once).round().astype(int)).tolist()
        untried = [people for people in grid if people not in known]
        known |= {people: cost + pay * people for people, cost in zip(untried, costs(untried), strict=True)}
        least = min(known.values())
        best = min(people for people, cost in known.items() if cost <= least + tolerances.POLICY_TOTALS * abs(least))
        if len(grid) == most - fewest + 1 or math.isinf(least):
            return _CheapestTeam(least, best)
        fewest = max((people for people in known if people < best), default=best)
        most = min((people for people in known if people > best), default=best)
