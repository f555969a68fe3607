"""Runs `evaluate` with a cost that has no value: it says what is best at each value, and recommends nothing.

Rules can be fitted only under numbers, so the cost has a stand-in meanwhile. No figure that rests on it is reported.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from fractions import Fraction

import numpy as np

from stakes.analysis.costing.pricing import unpriced
from stakes.analysis.evaluation.caveats import problem_caveats, too_good_caveats
from stakes.analysis.evaluation.judged import JudgedEvaluation
from stakes.analysis.evaluation.judging.aucs import backwards_caveats
from stakes.analysis.evaluation.policies.summary import empty_findings
from stakes.analysis.evaluation.policies.what_if import RefittingPricer
from stakes.analysis.evaluation.request import Request
from stakes.analysis.fitting.methods.least_cost import Calibrated
from stakes.analysis.fitting.methods.thresholds import MostLikely
from stakes.analysis.problem.problem import Problem
from stakes.analysis.sensitivity.break_even import PolicyCosts, WhatIf, break_even, winner_map
from stakes.core.costs import CostTable, Parameter
from stakes.core.describe import describe, words_by_band
from stakes.core.results import BestAtValue, Findings, PolicyResult

# Without a stated range, a cost runs between these multiples of the value at which it weighs as much as the others.
# A miss mostly costs more than a false alarm, so a cost of acting runs over their inverses.
_LEAST, _MOST = Fraction(1, 10), Fraction(100)
_MOST_ROWS = 10
# These are about the costs as they stand.
_CAVEATS_OF_COSTS = ("dominated", "never-worth-taking", "reversed", "errors-pay")


def open_costs(costs: CostTable | None, vary: Sequence[str]) -> list[str]:
    """Return those of the varied names that are parameters without a value."""
    return [name for name in vary if costs and name in costs.parameters and costs.parameters[name].value is None]


def with_stand_ins(costs: CostTable, names: Sequence[str]) -> CostTable:
    """Return the costs with each named parameter at the top of its range, or at 1 without one."""
    return costs.with_values({name: costs.parameters[name].high or Fraction(1) for name in names})


def findings_at_each_value(problem: Problem, request: Request, names: Sequence[str]) -> Findings:
    """Return which policy wins as the costs in `names` vary, and the best rule at some round values of a single one."""
    stated = problem.costs.with_values(dict.fromkeys(names))
    ranges = {name: _with_range(problem, name, names) for name in names}
    problem = problem.with_costs(with_stand_ins(replace(stated, parameters={**stated.parameters, **ranges}), names))
    is_refitted = bool(problem.models) or request.retune or bool(problem.constraints.limits)
    # Without constraints, the calibrated rule always stands for its model, so no other need be fitted at each value.
    is_plain = not (problem.constraints or request.current)
    methods = [Calibrated()] if is_plain else request.methods
    evaluation = JudgedEvaluation(problem, replace(request, retune=is_refitted, methods=methods))
    pricer = _OneRuleEach(RefittingPricer(problem, evaluation.request, evaluation.models, not is_plain))
    kept = _rules_by_name(evaluation)
    repricer = evaluation.scoring.repricer([evaluation.scoring.candidates[at].name for at in kept.values()])
    repricer = replace(repricer, entries=dict(zip(kept, repricer.entries.values(), strict=True)))
    what_if = WhatIf(repricer, request.vary, pricer if is_refitted else None)
    caveats = (
        *too_good_caveats(problem, policies=()),
        *(each for each in problem_caveats(problem, request.in_sample) if each.code not in _CAVEATS_OF_COSTS),
        *(
            x
            for m in evaluation.models
            for x in backwards_caveats(m.name, m.score, evaluation.aucs.by_model.get(m.name))
        ),
    )
    is_one = len(request.vary) == 1
    return replace(
        empty_findings(evaluation),
        costs=replace(problem.costs, parameters=stated.parameters),
        policies=tuple(_without_figures(evaluation, name, at, names) for name, at in kept.items()),
        varied=tuple(request.vary),
        break_even=replace(break_even(what_if), value=None) if is_one else None,
        winner_map=None if is_one else winner_map(what_if),
        by_value=tuple(pricer.best_at(names[0], x) for x in _round_values(*what_if.varied[0].span))
        if is_one and (problem.models or request.current)
        else (),
        caveats=caveats,
    )


def _with_range(problem: Problem, name: str, names: Sequence[str]) -> Parameter:
    """Return a parameter with the range to try it over: the stated one, or else one that suits the other costs."""
    parameter = problem.costs.parameters[name]
    if parameter.low is not None and parameter.high is not None:
        return parameter

    def mean_costs(value: int) -> np.ndarray:
        """Return each cell's mean cost with the parameter at this value, and any other open one at 1."""
        values = dict.fromkeys(names, Fraction(1)) | {name: Fraction(value)}
        return np.array(problem.with_costs(problem.costs.with_values(values)).roles.mean_costs, float)

    at_one, step = mean_costs(1), mean_costs(2) - mean_costs(1)
    others, each = np.abs(at_one - step).max(), np.abs(step).max()
    even = Fraction(f"{others / each:.1g}") if others and each else Fraction(1)
    if problem.sides and not step[problem.sides.order[0]].any():
        return replace(parameter, low=even / _MOST, high=even / _LEAST)
    return replace(parameter, low=_LEAST * even, high=_MOST * even)


def _round_values(low: Fraction, high: Fraction) -> list[Fraction]:
    """Return up to ten round values from `low` to `high`: 1, 2, 5, 10 and so on, or else five even steps."""
    if low > 0 and high >= 20 * low:
        powers = range(math.floor(math.log10(low)), math.floor(math.log10(high)) + 1)
        values = [x for power in powers for digit in (1, 2, 5) if low <= (x := digit * Fraction(10) ** power) <= high]
        return values[:: -(-len(values) // _MOST_ROWS)]
    return list(dict.fromkeys(low + (high - low) * step / 4 for step in range(5)))


def _rules_by_name(evaluation: JudgedEvaluation) -> dict[str, int]:
    """Return the position of each eligible policy that competes, by the name that it has at every value.

    Of a model's rules that follow the costs, only one competes, under the model's name: luck would otherwise pick a
    different one at each value.
    """
    candidates, kept = evaluation.scoring.candidates, dict[str, int]()
    for at in sorted(evaluation.eligibility.eligible, key=lambda at: candidates[at].kind != Calibrated.name):
        candidate = candidates[at]
        if candidate.kind != MostLikely.name:
            kept.setdefault(
                candidate.model if candidate.model and candidate.traits.follows_costs else candidate.name, at
            )
    return dict(sorted(kept.items(), key=lambda item: item[1]))


def _without_figures(evaluation: JudgedEvaluation, name: str, position: int, names: Sequence[str]) -> PolicyResult:
    """Return a policy without the figures that rest on a stand-in. One that follows the costs has none left."""
    policy = replace(
        unpriced(evaluation.standing[position], evaluation.problem.costs, names), name=name, shortlisted=True
    )
    if not evaluation.scoring.candidates[position].traits.follows_costs:
        return policy
    metrics = replace(policy.metrics, **{each.name: None for each in fields(policy.metrics)})
    return replace(policy, threshold=None, cells=(), metrics=metrics, workload={}, action_shares={})


@dataclass(frozen=True)
class _OneRuleEach:
    """Prices the policies fitted again under other costs, with one rule for each model."""

    pricer: RefittingPricer

    def totals(self, costs: CostTable, prevalence: Fraction | None) -> PolicyCosts:
        """Return the cost of each competing policy by name, under these costs and at this prevalence."""
        return self._costs(self.pricer.judged(costs, prevalence))

    def ready_for(self, tables: Sequence[CostTable]) -> "_OneRuleEach":
        """Return a pricer whose models have read the rows once for all these cost tables."""
        return _OneRuleEach(self.pricer.ready_for(tables))

    @staticmethod
    def _costs(evaluation: JudgedEvaluation) -> dict[str, Fraction]:
        """Return the cost that ranks each competing policy. A model that ties with a baseline is put just behind."""
        scoring, kept = evaluation.scoring, _rules_by_name(evaluation)
        costs = {name: getattr(scoring.policies[at], scoring.ranked_by) for name, at in kept.items()}
        of_baselines = {costs[name] for name, at in kept.items() if scoring.policies[at].is_baseline}
        is_idle = {name: not scoring.policies[kept[name]].is_baseline and costs[name] in of_baselines for name in kept}
        return {name: cost + abs(cost) * is_idle[name] / 10**9 for name, cost in costs.items()}

    def best_at(self, name: str, value: Fraction) -> BestAtValue:
        """Return the cheapest policy when the parameter has this value, with its rule and its work."""
        evaluation = self.pricer.judged(self.pricer.problem.costs.with_values({name: value}), None)
        costs, problem = self._costs(evaluation), evaluation.problem
        position = _rules_by_name(evaluation)[best := min(costs, key=costs.__getitem__)]
        candidate, policy = evaluation.scoring.candidates[position], evaluation.scoring.policies[position]
        by_bands = words_by_band(candidate.final, problem.costs, problem.bands_of(candidate.scores))
        today = next((x for x in evaluation.scoring.policies if x.name == evaluation.current), None)
        return BestAtValue(
            value=value,
            policy=best,
            description=describe(candidate.final, problem.constraints, problem.costs, by_bands),
            threshold=candidate.threshold,
            cost_per_case=policy.cost_per_case,
            action_shares=policy.action_shares,
            sensitivity=policy.metrics.sensitivity,
            current_cost_per_case=today.cost_per_case if today else None,
        )
