"""These methods take each case's action of least expected cost, with whatever prices the constraints call for."""

from abc import abstractmethod
from dataclasses import replace

import numpy as np

from stakes.analysis.capacity.allocation import allocate
from stakes.analysis.constraints.prices import MOST_CHECKS, Solver, with_prices
from stakes.analysis.fitting.calibration.bands import calibrated_bands, segment_bands
from stakes.analysis.fitting.method import Fit, Method, Traits
from stakes.analysis.fitting.scored_model import ScoredModel
from stakes.analysis.problem.problem import Problem
from stakes.analysis.problem.splits import Parts
from stakes.analysis.tallies.histogram import EXACT_ROWS
from stakes.backends.numpy.evaluator import evaluate
from stakes.core.constraints import Constraints
from stakes.core.decider import Decider
from stakes.core.rules import Bands, LeastCost, Probabilities, Rule

# With more rows than this, and so many of the rarest outcome, one fold moves the prices by less than bundles can tell.
_MANY_ROWS, _MANY_OF_AN_OUTCOME = 250_000, 2_000
# How often a rule that is only tried under other costs is checked against the rows of a small table.
_CHECKS_OF_A_TRIAL = 2


class LeastCostMethod(Method):
    """This is the base of the methods that take the action of least expected cost.

    They differ in how they turn scores into probabilities.
    """

    @abstractmethod
    def probabilities(self, model: ScoredModel, rows: Parts) -> Probabilities:
        """Return the way to turn the model's scores into probabilities, as fitted to these rows."""

    @abstractmethod
    def as_bands(self, model: ScoredModel, probabilities: Probabilities) -> Rule | None:
        """Return the rule of least expected cost by these probabilities as score thresholds, ignoring constraints.

        Return None if it cannot be written so.
        """

    def constraints(self, problem: Problem) -> Constraints:
        """Return the constraints that this method's rule is set to keep: all, or just the limits."""
        return problem.constraints if self.traits.keeps_targets else problem.constraints.just_limits

    def fit(self, problem: Problem, model: ScoredModel, rows: Parts) -> Fit | None:
        """Fit the rule to these rows. Return None if the method must keep the targets, and cannot."""
        fit = self.fit_within(self.constraints(problem), model, rows)
        return None if self.traits.keeps_targets and fit.prices and not fit.prices.are_kept else fit

    def fit_fold(self, problem: Problem, model: ScoredModel, rows: Parts, final: Fit) -> Fit | None:
        """Fit a fold's rule, pricing just the constraints that bind the `final` rule.

        A constraint that does not bind therefore changes nothing.
        """
        constraints = self.constraints(problem)
        constraints = constraints.only([*constraints.in_batch, *final.binding])
        if not (final.prices and final.binding):
            return self.fit_within(constraints, model, rows)
        # The folds' cases compete for the same places, and the fold with the highest price would take most of them.
        if not (_folds_reuse_final_prices(model, constraints) or _fills_a_batch(problem, final)):
            own = self.fit_within(constraints, model, rows)
            # A fold that cannot keep a target may have a vast price, and so fill batches that the final rule does not.
            if not constraints.in_batch or own.prices is None or own.prices.are_kept:
                return own
        rule = model.least_cost(self.probabilities(model, rows), rows)
        return self._as_fit(model, with_prices(rule, final.prices.values))

    def fit_within(self, constraints: Constraints, model: ScoredModel, rows: Parts) -> Fit:
        """Fit the rule that keeps these constraints on these rows or, if none does, the one that comes nearest."""
        if not constraints.on_average:
            return self._as_fit(model, model.least_cost(self.probabilities(model, rows), rows))
        prices = self.solver(constraints, model, rows).solve(model.first_prices.get(self.name))
        model.first_prices.setdefault(self.name, prices)
        return replace(self._as_fit(model, prices.rule), prices=prices, binding=prices.values)

    def solver(self, constraints: Constraints, model: ScoredModel, rows: Parts) -> Solver:
        """Return the solver that finds the prices at which this method's rule keeps the constraints on these rows."""
        rule = model.least_cost(self.probabilities(model, rows), rows)
        bundles = model.bundles(rule)
        checks = MOST_CHECKS if not model.is_trial else _CHECKS_OF_A_TRIAL if bundles.is_exact else 0
        return Solver(model.problem, constraints, rule, bundles, rows, lambda x: self._as_fit(model, x).decider, checks)

    def _as_fit(self, model: ScoredModel, rule: LeastCost) -> Fit:
        """Wrap a rule of least expected cost as a `Fit`, which decides by thresholds wherever the rule can be those.

        Thresholds are what is printed, and what people can apply by hand.
        """
        bands = _priced_bands(model, rule) if rule.surcharges else self.as_bands(model, rule.probabilities)
        bands = model.at_edges(bands) if isinstance(bands, Bands) else bands
        decider = Decider(rule, rule) if bands is None else Decider(bands, rule, is_least_cost=True)
        return Fit(decider, bands if isinstance(bands, Bands) else None)


def _folds_reuse_final_prices(model: ScoredModel, constraints: Constraints) -> bool:
    """Return whether each fold's rule takes the final rule's shadow prices, as its own would be slow and hardly differ.

    That is so for a very large table, and for a quick trial of other costs with several constraints or many rows.
    """
    problem = model.problem
    if model.is_trial and (len(constraints) > 1 or problem.table.rows > EXACT_ROWS):
        return True
    return problem.table.rows > _MANY_ROWS and problem.totals.counts(problem.splits.tuning).min() >= _MANY_OF_AN_OUTCOME


def _fills_a_batch(problem: Problem, fit: Fit) -> bool:
    """Return whether a limit turns away any tuning case for which this rule asks for a place."""
    pool, actions = problem.pool(problem.splits.tuning), len(problem.costs.actions)
    return any(use.runs_out for use in allocate([fit.decider], actions, problem.constraints, pool).limit_uses)


def _priced_bands(model: ScoredModel, rule: LeastCost) -> Bands | None:
    """Rewrite a rule of least expected cost that has shadow prices as rounded thresholds on the score.

    Return None if the rule reads anything but that one score.
    """
    score, bins = model.score, model.score_bins
    if rule.columns != (score.column,) or rule.readings or bins is None or model.grid is None:
        return None
    actions = evaluate(rule.term, {score.column: -bins.lows if score.lower_is_positive else bins.lows})
    starts = np.flatnonzero(np.diff(actions)) + 1
    bands = Bands(score, tuple(bins.lows[starts].tolist()), tuple(actions[np.append(0, starts)].tolist()))
    return model.grid.shortened(bands, bins)


class ExpectedCost(LeastCostMethod):
    """This method takes the action of least expected cost, reading the scores as probabilities as they stand."""

    name = "expected-cost"
    traits = Traits(follows_costs=True, weighs_each_case=True)

    def learns(self, problem: Problem) -> bool:
        """Return whether anything is fitted: averages for costs known after the outcome, or the price of a limit."""
        return bool(problem.known_after or self.constraints(problem).on_average)

    def fit(self, problem: Problem, model: ScoredModel, rows: Parts) -> Fit | None:
        """Fit the rule to these rows, or return None if the scores are not probabilities."""
        return super().fit(problem, model, rows) if model.are_probabilities else None

    def probabilities(self, model: ScoredModel, rows: Parts) -> Probabilities:
        """Return the scores themselves as the probabilities, whatever the rows."""
        return model.as_scored

    def as_bands(self, model: ScoredModel, probabilities: Probabilities) -> Rule | None:
        """Return the thresholds that follow from the costs alone, or None if the rule cannot be written so."""
        return model.bayes_bands


class Calibrated(LeastCostMethod):
    """This method takes the action of least expected cost, after calibrating the scores."""

    name = "calibrated"
    traits = Traits(follows_costs=True, weighs_each_case=True)

    def probabilities(self, model: ScoredModel, rows: Parts) -> Probabilities:
        """Return the model's probabilities as calibrated on these rows."""
        return model.calibration.of(rows)

    def as_bands(self, model: ScoredModel, probabilities: Probabilities) -> Rule | None:
        """Return the calibrated rule as thresholds on the raw score, or None if it cannot be written so."""
        return calibrated_bands(model.problem, probabilities, model.grid)


class Segmented(LeastCostMethod):
    """This method takes the action of least expected cost, after calibrating the scores for each segment.

    It keeps any targets.
    """

    name = "segmented"
    traits = Traits(follows_costs=True, weighs_each_case=True, keeps_targets=True)

    def is_offered(self, problem: Problem, model: ScoredModel) -> bool:
        """Return whether the user named a column of segments to tune by."""
        return problem.tune_by is not None

    def probabilities(self, model: ScoredModel, rows: Parts) -> Probabilities:
        """Return the model's probabilities as calibrated on these rows, with each segment's own odds."""
        return model.segment_odds.of(rows)

    def as_bands(self, model: ScoredModel, probabilities: Probabilities) -> Rule | None:
        """Return the rule as thresholds for each segment, or None if it cannot be written so."""
        return segment_bands(model.problem, probabilities, model.grid)
