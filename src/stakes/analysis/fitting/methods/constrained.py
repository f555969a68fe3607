"""This module fits the cheapest rule that keeps the targets as well as the limits."""

from dataclasses import dataclass, replace
from fractions import Fraction

from stakes.analysis.constraints.prices import implied_price
from stakes.analysis.constraints.room import MISSED
from stakes.analysis.fitting.candidates import Candidate
from stakes.analysis.fitting.method import Fit, Method, Traits, with_fallback
from stakes.analysis.fitting.methods.least_cost import Calibrated
from stakes.analysis.fitting.methods.thresholds import tuned_fit
from stakes.analysis.fitting.scored_model import ScoredModel
from stakes.analysis.problem.problem import Problem
from stakes.analysis.problem.splits import Parts
from stakes.core import terms
from stakes.core.constraints import Constraint, Constraints, Precision, Target
from stakes.core.rules import UNREACHED, Bands


class Constrained(Calibrated):
    """This method fits the calibrated rule with a price on each constraint that binds.

    With two actions at constant costs any such rule is a cutoff, so the exact cheapest cutoff is taken. With costs that
    vary, a cutoff is tried only where prices fail, or overshoot because many cases tie.
    """

    name = "constrained"
    traits = Traits(follows_costs=True, keeps_targets=True)

    def is_offered(self, problem: Problem, model: ScoredModel) -> bool:
        """Return whether there are any targets to keep."""
        return bool(problem.constraints.targets)

    def fit(self, problem: Problem, model: ScoredModel, rows: Parts) -> Fit | None:
        """Fit the cheapest rule that keeps the constraints on these rows. Return None if no rule keeps the targets."""
        if model.is_all_cutoffs:
            return _fit_cutoff(model, rows)
        priced = self.fit_within(problem.constraints, model, rows)
        prices = priced.prices
        if prices is None or not (prices.shortfall or prices.is_wasteful):
            return priced
        if model.has_cutoffs and (cutoff := _fit_cutoff(model, rows)):
            shortfall = shortfall_of_cutoff(model, rows)
            can_compare = not problem.constraints.in_batch and shortfall == prices.shortfall
            if shortfall < prices.shortfall or (can_compare and _expected_cost(model, cutoff) < prices.expected_cost):
                return cutoff
        return priced if prices.are_kept else None

    def fit_fold(self, problem: Problem, model: ScoredModel, rows: Parts, final: Fit) -> Fit | None:
        """Fit one fold's rule under just the constraints that bind the `final` rule, and in the same form as that.

        The form is either least expected cost with shadow prices, or a cutoff.
        """
        if final.decider.pricing:
            return super().fit_fold(problem, model, rows, final)
        return _with_short_thresholds(model, tuned_fit(model, rows, problem.constraints.only(final.binding)))

    def nearest(self, model: ScoredModel, target: Target) -> float | None:
        """Return the best rate that one target can reach on the tuning rows, while the other constraints are kept.

        It is None if the others cannot be kept, or the target then has no rate.
        """
        problem, rates = model.problem, []
        if model.threshold_costs and model.has_cutoffs:
            rates.append(
                model.threshold_costs.cutoff_totals(problem.splits.tuning, problem.constraints).nearest(target)
            )
        if not model.is_all_cutoffs:
            solver = self.solver(problem.constraints, model, problem.splits.tuning)
            rates.append(solver.nearest(target, model.first_prices[self.name]))
        return (min if target.is_upper_bound else max)((rate for rate in rates if rate is not None), default=None)

    def sample_factor_needed(self, model: ScoredModel, fit: Fit) -> float | None:
        """Return how many times the tuning cases it would take to keep the targets with the chance asked for.

        It is None if these cases were enough, or if no number that is tried would be.
        """
        problem = model.problem
        if fit.prices:
            return fit.prices.room.sample_factor_needed(fit.prices.totals[..., None]) if fit.prices.shortfall else None
        assert model.threshold_costs
        cutoffs = model.threshold_costs.cutoff_totals(problem.splits.tuning, problem.constraints)
        return cutoffs.room.sample_factor_needed(cutoffs.totals) if cutoffs.shortfalls.min() else None


class CalibratedWithinTargets(Constrained):
    """This method fits the calibrated rule if that keeps the targets, and otherwise the constrained one.

    An evaluation recommends that rule unless another is clearly cheaper, so it stands in where none is run in full.
    """

    name = Calibrated.name

    def fit(self, problem: Problem, model: ScoredModel, rows: Parts) -> Fit | None:
        """Fit the calibrated rule or, if that misses a target, the constrained one.

        Return None if no rule keeps them.
        """
        if model.is_all_cutoffs:
            fit = self.fit_within(problem.constraints, model, rows)
            if fit.prices is None or not (fit.prices.shortfall or set(fit.binding) & set(problem.constraints.targets)):
                return fit
        return super().fit(problem, model, rows)


@dataclass(frozen=True)
class WithinBounds(Constrained):
    """This method fits the cutoff that keeps the constraints, under costs that only count one of the two errors.

    With `fills_places`, only a capacity holds the rule back, so it has no cutoff and uses every place.
    """

    fills_places: bool = False

    def is_offered(self, problem: Problem, model: ScoredModel) -> bool:
        """Return True: it is the only method of such an evaluation."""
        return True

    def learns(self, problem: Problem) -> bool:
        """Return whether the rule has a cutoff to learn."""
        return not self.fills_places

    def fit(self, problem: Problem, model: ScoredModel, rows: Parts) -> Fit | None:
        """Fit the cutoff, or return None if none keeps the constraints."""
        if problem.constraints.targets and shortfall_of_cutoff(model, rows) >= MISSED:
            return None
        if self.fills_places:
            rule = Bands(model.score, (-UNREACHED,), problem.roles.threshold_actions)
            return Fit(with_fallback(problem, rule), rule)
        return _with_short_thresholds(model, tuned_fit(model, rows, problem.constraints))


def calls_for_flags(constraint: Constraint) -> bool:
    """Return whether a constraint on two actions is kept by flagging more cases, and not by flagging fewer."""
    counts_flags = constraint.usage[0].action != constraint.labels.mildest
    return not isinstance(constraint, Precision) and counts_flags != constraint.is_upper_bound


def method_within(candidate: Candidate, constraints: Constraints) -> Method:
    """Return the method with which to fit a candidate again under other constraints.

    That is its own method, unless it is the constrained one, or one that follows the costs but ignores these targets.
    Then it is `CalibratedWithinTargets`.
    """
    assert candidate.method
    keeps_them = candidate.traits.keeps_targets or not (constraints.targets and candidate.traits.follows_costs)
    return candidate.method if keeps_them and candidate.kind != Constrained.name else CalibratedWithinTargets()


def shortfall_of_cutoff(model: ScoredModel, rows: Parts) -> float:
    """Return how far the best cutoff is from keeping the constraints on these rows. Zero means that one keeps them."""
    assert model.threshold_costs
    return model.threshold_costs.feasible_cuts(rows, model.problem.constraints).shortfall


def _fit_cutoff(model: ScoredModel, rows: Parts) -> Fit | None:
    """Fit the cheapest cutoff that keeps the constraints on these rows, or return None if every cutoff misses one.

    Where just one constraint binds, the fit also has the price that the cutoff implies for it.
    """
    if shortfall_of_cutoff(model, rows) >= MISSED:
        return None
    fit = _with_short_thresholds(model, tuned_fit(model, rows, model.problem.constraints))
    if len(fit.binding) != 1 or not model.is_all_cutoffs or (threshold := fit.decider.rule.threshold) is None:
        return fit
    [constraint], rule = fit.binding, model.least_cost(model.calibration.of(rows), rows)
    price = implied_price(rule, constraint, model.problem.roles.threshold_actions, threshold)
    return replace(fit, binding={constraint: None if price is None else Fraction(f"{price:.3g}")})


def _with_short_thresholds(model: ScoredModel, fit: Fit) -> Fit:
    """Return the fit with its thresholds rounded to few digits.

    Each stays above the next lower score in the data, so the rates and the cost stay as they were found.
    """
    assert model.grid and model.threshold_costs and isinstance(fit.decider.rule, Bands)
    rule = model.grid.shortened(fit.decider.rule, model.threshold_costs.histogram)
    return replace(fit, decider=replace(fit.decider, rule=rule), bands=rule.reached)


def _expected_cost(model: ScoredModel, fit: Fit) -> float:
    """Return the expected cost of a fitted cutoff on the tuning rows, by the calibrated probabilities."""
    rows = model.problem.splits.tuning
    rule = model.least_cost(model.calibration.of(rows), rows)
    bundles = model.bundles(rule)
    [costs] = bundles.values([terms.select(fit.decider.rule.term, rule.expected)])
    return float(costs @ bundles.weights(rows).sum(axis=0))
