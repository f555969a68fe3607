"""Finds the cutoff that keeps the floors, targets and capacity, where there are no costs.

No cost is assumed. A bound that calls for flagging more, such as "catch 90%", is kept with the fewest false alarms. One
that calls for flagging less, such as a capacity, is kept with the fewest misses. A saved rule counts that one error.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from stakes.analysis.evaluation.operations.realtime import overflow
from stakes.analysis.evaluation.pipeline import Evaluation
from stakes.analysis.evaluation.ratios.cuts import cut_of, implied_within
from stakes.analysis.evaluation.request import Request
from stakes.analysis.fitting.methods.constrained import WithinBounds, calls_for_flags, shortfall_of_cutoff
from stakes.analysis.inference.confusions import at_cuts, of_policies
from stakes.analysis.inference.rates import FP, TP
from stakes.analysis.problem.problem import Problem
from stakes.analysis.tallies.histogram import at_or_above
from stakes.backends.table import Array
from stakes.core.constraints import Target
from stakes.core.costs import Component
from stakes.core.policy import PolicySpec
from stakes.core.results.ratios import Bounded, Cut

_ERRORS = {"fp": "false alarms", "fn": "misses"}
# If no cutoff flags as many cases as a capacity does, to within this share, the places run out among tied scores.
_SPLIT_SHARE = 0.01


@dataclass(frozen=True)
class _End:
    """This is each model's cutoff that keeps the bounds with the fewest of one error, judged side by side."""

    evaluation: Evaluation
    fills_places: bool

    @classmethod
    def of(cls, problem: Problem, error: str) -> "_End":
        """Fit and judge the rules. `error` is "fp" or "fn"."""
        assert problem.sides
        costs, counted = problem.costs, problem.sides.cell(error)
        cells = tuple(
            tuple((Component(None, str(one := int((a, y) == counted)), Fraction(one)),) for y in range(2))
            for a in range(2)
        )
        scope = f"No costs were stated, so this only counts {_ERRORS[error]}."
        counting = problem.with_costs(replace(costs, cells=cells, unit=_ERRORS[error], scope=scope))
        holding_back = [each for each in problem.constraints if not calls_for_flags(each)]
        fills = error == "fn" and all(each in problem.constraints.in_batch for each in holding_back)
        return cls(Evaluation(counting, Request(methods=[WithinBounds(fills)], states_savings=False)), fills)

    @property
    def positions(self) -> dict[str, int]:
        """The position of each model's rule, from the fewest errors to the most. A model may have none."""
        scoring = self.evaluation.scoring
        own = (at for at, each in enumerate(scoring.candidates) if each.method and each.model)
        return {str(scoring.candidates[at].model): at for at in sorted(own, key=scoring.running_cost)}

    def counts(self, model: str) -> Array:
        """Return the weight of the judged cases by action and outcome, under a model's rule."""
        return np.array(self.evaluation.scoring.sums[self.positions[model]], float)[..., 0]

    def cut(self, model: str) -> Cut:
        """Return a model's rule with its work on the judged cases.

        A plain cutoff has its own figures, which a reader can count again. Under a capacity they are by fold, and the
        ratio is that of the cutoff which flags as many cases.
        """
        evaluation, problem = self.evaluation, self.evaluation.problem
        [by_threshold] = (each.threshold_costs for each in evaluation.models if each.name == model)
        assert by_threshold
        threshold = evaluation.scoring.candidates[self.positions[model]].threshold
        cut = np.inf if threshold is None else by_threshold.score.turned(threshold)
        own = by_threshold.histogram.position(np.array([cut]))
        if not problem.constraints.in_batch:
            [table] = at_cuts(by_threshold, {problem.splits.judged: own})
            return cut_of(model, by_threshold, threshold, table, int(own[0]))
        [table] = of_policies(evaluation.uncertainty.moments, [self.positions[model]])
        from_each = at_or_above(by_threshold.weights(problem.splits.judged)).sum(axis=0)
        flagged = table.size((TP, FP))
        position = int(np.abs(from_each - flagged).argmin())
        threshold = by_threshold.threshold(position) if self.fills_places else threshold
        found = replace(cut_of(model, by_threshold, threshold, table, position), fills_places=self.fills_places)
        if abs(from_each[position] - flagged) <= _SPLIT_SHARE * flagged:
            return found
        if problem.constraints.per:
            return replace(found, draws_lots=True)
        last = int((from_each > flagged).sum()) - 1
        score = by_threshold.score.turned(float(by_threshold.histogram.lows[last]))
        return replace(found, implied=implied_within(by_threshold, last), draws_lots=True, last_score=score)

    def has_margin(self, model: str) -> bool:
        """Return whether a cutoff of the model keeps every bound with the chance that was asked for."""
        [own] = (each for each in self.evaluation.models if each.name == model)
        return not self.evaluation.problem.constraints.assure or not shortfall_of_cutoff(own, own.problem.splits.tuning)

    def nearest(self, target: Target) -> float | None:
        """Return the best rate that any model's cutoff can give a target, while the other bounds are kept."""
        rates = [rate for x in self.evaluation.models if (rate := WithinBounds().nearest(x, target)) is not None]
        return (min if target.is_upper_bound else max)(rates, default=None)


def bounded_rule(problem: Problem, actual: str, *, with_profile: bool) -> tuple[Bounded, PolicySpec | None]:
    """Return the cutoffs that keep the problem's constraints and, if those settle a rule, that rule as it is saved."""
    constraints = problem.constraints
    errors = {"fp" if calls_for_flags(each) else "fn" for each in constraints}
    ends = {error: _End.of(problem, error) for error in _ERRORS if error in errors}
    first = next(iter(ends.values()))
    model = next((name for name in first.positions if all(name in end.positions for end in ends.values())), None)
    if model is None:
        nearest = {target.name: first.nearest(target) for target in constraints.targets}
        return Bounded(None, None, None, None, nearest, constraints), None
    cuts: Mapping[str, Cut] = {error: end.cut(model) for error, end in ends.items()}
    stated = Bounded(None, None, None, None, {}, constraints, volume=problem.volume, has_margin=first.has_margin(model))
    if len({(cut.threshold, cut.fills_places) for cut in cuts.values()}) > 1:
        at_own_end = {
            x.name: _rate(x, ends["fp" if calls_for_flags(x) else "fn"].counts(model)) for x in constraints.targets
        }
        return replace(stated, strictest=cuts["fp"], loosest=cuts["fn"], rates=at_own_end), None
    candidate = first.evaluation.scoring.candidates[first.positions[model]]
    spec = first.evaluation.specs(actual, [candidate.name], with_profiles=with_profile)[candidate.name]
    rates = {target.name: _rate(target, first.counts(model)) for target in constraints.targets}
    on_arrival = [] if constraints.in_batch else constraints.limits
    overflows = tuple(overflow(first.evaluation.problem, candidate, limit) for limit in on_arrival)
    found = replace(stated, strictest=cuts.get("fp"), loosest=cuts.get("fn"), rule=next(iter(cuts.values())))
    return replace(found, description=spec.in_words, rates=rates, overflows=overflows), spec


def _rate(target: Target, counts: Array) -> float | None:
    """Return a target's rate, from the weights by action and outcome. It is None if no case counts towards it."""
    used, among = (
        sum(counts[x.action].sum() if x.outcome is None else counts[x.action, x.outcome] for x in usage)
        for usage in (target.usage, target.among)
    )
    return float(used / among) if among else None
