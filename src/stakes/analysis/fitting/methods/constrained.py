"""The cheapest rule that keeps the targets as well as the limits."""

from dataclasses import replace
from fractions import Fraction

from stakes.analysis.constraints.prices import implied_price
from stakes.analysis.constraints.room import MISSED
from stakes.analysis.fitting.candidates import Candidate
from stakes.analysis.fitting.method import Fit, Method, Traits
from stakes.analysis.fitting.methods.least_cost import Calibrated
from stakes.analysis.fitting.methods.thresholds import tuned_fit
from stakes.analysis.fitting.scored_model import ScoredModel
from stakes.analysis.problem.problem import Problem
from stakes.analysis.problem.splits import Parts
from stakes.core import terms
from stakes.core.constraints import Constraints, Target
from stakes.core.rules import Bands


class Constrained(Calibrated):
    """It is the calibrated rule with a price on each constraint that binds.

    With two actions at constant costs any such rule is a cutoff, so the exact cheapest cutoff is taken. With costs that
    vary, a cutoff is tried only where prices fail, or overshoot because many cases tie.
    """

    name = "constrained"
    traits = Traits(follows_costs=True, keeps_targets=True)

    def is_offered(self, problem: Problem, model: ScoredModel) -> bool:
        return bool(problem.constraints.targets)

    def fit(self, problem: Problem, model: ScoredModel, rows: Parts) -> Fit | None:
        """None if no rule keeps the targets on these rows."""
        if model.is_all_cutoffs:
            return _cutoff(model, rows)
        priced = self.fit_within(problem.constraints, model, rows)
        prices = priced.prices
        if prices is None or not (prices.shortfall or prices.is_wasteful):
            return priced
        if model.has_cutoffs and (cutoff := _cutoff(model, rows)):
            shortfall = _shortfall_of_cutoff(model, rows)
            can_compare = not problem.constraints.in_batch and shortfall == prices.shortfall
            if shortfall < prices.shortfall or (can_compare and _expected_cost(model, cutoff) < prices.expected_cost):
                return cutoff
        return priced if prices.are_kept else None

    def fit_fold(self, problem: Problem, model: ScoredModel, rows: Parts, final: Fit) -> Fit | None:
        if final.decider.pricing:
            return super().fit_fold(problem, model, rows, final)
        return _shortened(model, tuned_fit(model, rows, problem.constraints.only(final.binding)))

    def nearest(self, model: ScoredModel, target: Target) -> float | None:
        """The best rate that one target can reach on the tuning rows, while the other constraints are kept."""
        problem, rates = model.problem, []
        if model.threshold_costs and model.has_cutoffs:
            rates.append(model.threshold_costs.reach(problem.splits.tuning, problem.constraints).nearest(target))
        if not model.is_all_cutoffs:
            solver = self.solver(problem.constraints, model, problem.splits.tuning)
            rates.append(solver.nearest(target, model.first_prices[self.name]))
        return (min if target.is_most else max)((rate for rate in rates if rate is not None), default=None)

    def times_the_cases(self, model: ScoredModel, fit: Fit) -> float | None:
        """How many times the tuning cases it would take to assure the targets. None if these did."""
        problem = model.problem
        if fit.prices:
            return fit.prices.room.times_the_cases(fit.prices.totals[..., None]) if fit.prices.shortfall else None
        assert model.threshold_costs
        reach = model.threshold_costs.reach(problem.splits.tuning, problem.constraints)
        return reach.room.times_the_cases(reach.totals) if reach.shortfalls.min() else None


class CalibratedWithinTargets(Constrained):
    """The rule that an evaluation recommends unless another is clearly cheaper, for where none is run in full.

    It is the calibrated one if that keeps the targets, and otherwise the constrained one.
    """

    name = Calibrated.name

    def fit(self, problem: Problem, model: ScoredModel, rows: Parts) -> Fit | None:
        if model.is_all_cutoffs:
            fit = self.fit_within(problem.constraints, model, rows)
            if fit.prices is None or not (fit.prices.shortfall or set(fit.binding) & set(problem.constraints.targets)):
                return fit
        return super().fit(problem, model, rows)


def method_within(candidate: Candidate, constraints: Constraints) -> Method:
    """The method that stands for a fitted rule under other constraints: its own, unless that might miss a target."""
    assert candidate.method
    keeps_them = candidate.traits.keeps_targets or not (constraints.targets and candidate.traits.follows_costs)
    return candidate.method if keeps_them and candidate.kind != Constrained.name else CalibratedWithinTargets()


def _shortfall_of_cutoff(model: ScoredModel, rows: Parts) -> float:
    assert model.threshold_costs
    return model.threshold_costs.allowance(rows, model.problem.constraints).shortfall


def _cutoff(model: ScoredModel, rows: Parts) -> Fit | None:
    if _shortfall_of_cutoff(model, rows) >= MISSED:
        return None
    fit = _shortened(model, tuned_fit(model, rows, model.problem.constraints))
    if len(fit.binding) != 1 or not model.is_all_cutoffs or (threshold := fit.decider.rule.threshold) is None:
        return fit
    [constraint], rule = fit.binding, model.least_cost(model.calibration.of(rows), rows)
    price = implied_price(rule, constraint, model.problem.roles.threshold_actions, threshold)
    return replace(fit, binding={constraint: None if price is None else Fraction(f"{price:.3g}")})


def _shortened(model: ScoredModel, fit: Fit) -> Fit:
    """Each cut is shortened within the gap below its score, so the rates and the cost stay as they were found."""
    assert model.grid and model.threshold_costs and isinstance(fit.decider.rule, Bands)
    rule = model.grid.shortened(fit.decider.rule, model.threshold_costs.histogram)
    return replace(fit, decider=replace(fit.decider, rule=rule), bands=rule.reached)


def _expected_cost(model: ScoredModel, fit: Fit) -> float:
    """Of a cutoff on the tuning rows, by the calibrated probabilities."""
    rows = model.problem.splits.tuning
    rule = model.least_cost(model.calibration.of(rows), rows)
    bundles = model.bundles(rule)
    [costs] = bundles.values([terms.select(fit.decider.rule.term, rule.expected)])
    return float(costs @ bundles.weights(rows).sum(axis=0))
