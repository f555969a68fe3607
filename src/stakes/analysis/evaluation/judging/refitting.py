"""Tunes a new rule on a saved policy's scores, to tell what it would cost and whether the change would surely pay."""

from dataclasses import replace

import numpy as np

from stakes.analysis.evaluation.judging.scoring import Scoring
from stakes.analysis.fitting.candidates import Candidate, fit_candidate
from stakes.analysis.fitting.method import Fit, Method
from stakes.analysis.fitting.methods.combined import Combined
from stakes.analysis.fitting.methods.constrained import CalibratedWithinTargets
from stakes.analysis.fitting.methods.least_cost import Calibrated
from stakes.analysis.fitting.methods.thresholds import Stated, Tuned
from stakes.analysis.fitting.scored_model import ScoredModel
from stakes.analysis.inference.variance import Uncertainty
from stakes.analysis.problem.problem import Model, Problem
from stakes.core.costs import CostTable
from stakes.core.decider import Decider
from stakes.core.labels import find_label
from stakes.core.policy import PolicySpec
from stakes.core.results import Retuning
from stakes.io.cases.layout import FOLDS


class Refit:
    """This is a new rule on a saved policy's scores, fitted when created. It keeps any targets that the policy had.

    `candidate` is None if no rule could be fitted, and `misses_targets` says that the targets are why.
    """

    def __init__(self, problem: Problem, saved: PolicySpec) -> None:
        """Fit the rule to the problem's tuning rows, and to each fold."""
        # If the saved policy recorded no targets, the refitted cost in its promise ignored them, so this one must too.
        constraints = problem.constraints if saved.constraints.targets else problem.constraints.just_limits
        self._model: ScoredModel | None = refittable_model(replace(problem, constraints=constraints), saved)
        needs_other = constraints.targets and not saved.decider.second
        method = CalibratedWithinTargets() if needs_other else refitting_method(saved.decider)
        self.candidate = fit_candidate(method, self._model) if self._model else None
        lacks_scores = self._model and self._model.second and self._model.joint.has_both is not None
        self.misses_targets = bool(self._model and constraints.targets and not self.candidate and not lacks_scores)

    def cost(self) -> float | None:
        """Return the new rule's cost per case on the judged rows, with overtime but no fixed cost or pay, or None."""
        if self._model is None or self.candidate is None:
            return None
        return Scoring(self._model.problem.everyone, [self.candidate]).running_cost(0)

    def gain_over(self, old: Decider, z: float, least: float) -> Retuning | None:
        """Return what the new rule saves per case against the `old` one on the judged rows, or None without a rule.

        The saving is established if it is above zero by `z` standard errors, and is at least `least`.
        """
        if self._model is None or self.candidate is None:
            return None
        candidates = [Candidate("saved", None, Stated.name, Fit(old)), self.candidate]
        scoring = Scoring(self._model.problem.everyone, candidates, for_intervals=True)
        uncertainty = Uncertainty(scoring.moments_for_intervals, {1: None} if self.candidate.by_fold else {}, {})
        spread, cases = uncertainty.spread(1, 0), float(scoring.cases)
        saves, (down, up) = scoring.running_cost(0) - scoring.running_cost(1), spread.margins()
        is_established = saves >= least and saves * cases > spread.lower_margin(uncertainty.widened(z))
        before, now = ({x.score: float(x.cases or 0) for x in each.charges if x.score} for each in scoring.policies)
        dropped = next((column for column, bought in before.items() if now.get(column, 0) < bought / 10), None)
        return Retuning(saves, saves - down / cases, saves + up / cases, is_established, dropped)


def refitting_method(decider: Decider) -> Method:
    """Return the method for refitting a rule like this: `Combined`, `Tuned` for thresholds, or else `Calibrated`."""
    if decider.second:
        return Combined()
    return Tuned() if decider.rule.banded_score else Calibrated()


def refittable_model(problem: Problem, saved: PolicySpec) -> ScoredModel | None:
    """Return the scores that a saved policy reads as a model to fit; None without scores, or with too few cases."""
    if not saved.scores:
        return None
    model = Model(saved.model or saved.name, saved.scores)
    whole = replace(problem, models=[model])
    problem = whole.rest
    tuning, judged = (problem.totals.counts(parts) for parts in (problem.splits.tuning, problem.splits.judged))
    if np.sort(tuning)[-2] < FOLDS or np.count_nonzero(judged) < 2:
        return None
    if (second := saved.decider.second) is None:
        return ScoredModel(whole, model)
    can_calibrate = whole.has_cases_to_calibrate(second.score)
    return ScoredModel(whole, model).combined(replace(model, second=second.score)) if can_calibrate else None


def are_same_costs(saved: CostTable, costs: CostTable) -> bool:
    """Return whether two tables give every action and outcome the same cost, in whatever order the outcomes are."""
    places = [find_label(outcome, saved.outcomes) for outcome in costs.outcomes]
    are_same_prices = all(saved.price_of(column) == costs.price_of(column) for column in saved.prices)
    return (
        are_same_prices
        and len(saved.outcomes) == len(places)
        and all(
            (place := places[y]) is not None and saved.expanded[a][place] == costs.expanded[a][y]
            for a, y in costs.positions()
        )
    )
