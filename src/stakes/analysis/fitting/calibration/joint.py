"""This module calibrates two scores together, and measures how much the second still tells once the first is known.

docs/how-it-works/second-score.md states the method, and its letters are used here.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from stakes.analysis.fitting.calibration.calibration import Calibration
from stakes.analysis.fitting.calibration.curves import expit, logit
from stakes.analysis.problem.problem import Problem
from stakes.analysis.problem.splits import Parts
from stakes.backends.numpy.evaluator import evaluate
from stakes.backends.table import Array, Key, Query
from stakes.core import terms, tolerances
from stakes.core.rules import Probabilities, Score, SecondScore
from stakes.core.terms import Term

# The cases are added up on a grid with so many even steps in the log odds of each score.
_STEPS = 40
# An isotonic calibration can reach 0 or 1, whose log odds are infinite.
_LEAST_CHANCE = 1e-6
# The prior of each score's weight b or c. Few cases then give about the mean of two like scores.
_USUAL_WEIGHT, _SPREAD_OF_WEIGHT = 0.6, 0.6
# The prior standard deviations of the constant, of a change of slope in u, and of the product of the scaled u and v.
_SPREAD_OF_CONSTANT, _SPREAD_OF_BEND, _SPREAD_OF_PRODUCT = 10.0, 0.15, 0.1
_BENDS = np.array([-0.7, 0.7])  # in standard deviations of u
_BANDWIDTH = 0.5  # likewise, for the separation
_LEAST_SEPARATION = 1e-3
_MOST_ROUNDS, _SETTLED = 100, 1e-9


@dataclass(frozen=True)
class _Grid:
    """This holds the cases that have both scores, in the cells of a grid. The scores are turned."""

    weights: Array  # (parts, 2, cells): of the negatives, and of the positives
    scores: Array  # (2, cells): the mean of the first score and of the second
    points: tuple[Array, Array]  # for each score, its least and greatest value and its mean in each step, rising


@dataclass(frozen=True)
class _Design:
    """This says which functions of u and v the log odds are a weighted sum of.

    It holds the means and spreads of both.
    """

    means: Array
    spreads: Array

    def parts(self, u: Array) -> tuple[Array, Array]:
        """Return the terms' values at v = 0 and their slopes in v, each with shape (values of u, terms)."""
        (mean_u, mean_v), (spread_u, spread_v), nothing = self.means, self.spreads, np.zeros(len(u))
        scaled = (u - mean_u) / spread_u / spread_v
        bends = [np.maximum(np.sign(at) * (u - mean_u - at * spread_u), 0) for at in _BENDS]
        at_zero = [nothing + 1, u - mean_u, nothing - mean_v, -scaled * mean_v, *bends]
        return np.transpose(at_zero), np.transpose([nothing, nothing, nothing + 1, scaled, *(nothing for _ in bends)])

    @property
    def prior(self) -> tuple[Array, Array]:
        """The prior mean and standard deviation of each term's weight."""
        means = [self.means[0], _USUAL_WEIGHT, _USUAL_WEIGHT, 0, *(0 for _ in _BENDS)]
        spreads = [
            _SPREAD_OF_CONSTANT,
            *[_SPREAD_OF_WEIGHT] * 2,
            _SPREAD_OF_PRODUCT,
            *(_SPREAD_OF_BEND for _ in _BENDS),
        ]
        return np.array(means), np.array(spreads)


class JointCalibration:
    """This fits and caches the calibration of two scores together, from each one's own.

    `has_both` is the test that a case has the second score, and is None if all have.
    """

    def __init__(self, problem: Problem, first: Calibration, second: Calibration, has_both: Term | None) -> None:
        self._problem, self._own, self.has_both = problem, (first, second), has_both
        self._fitted: dict[Parts, Probabilities] = {}

    def of(self, rows: Parts) -> Probabilities:
        """Return the probabilities by both scores, as calibrated on these rows. Each set of rows is fitted once."""
        if rows not in self._fitted:
            self._fitted[rows] = replace(self._own[0].of(rows), second=self._fit(rows))
        return self._fitted[rows]

    def _score(self, which: int) -> Score:
        """Return the first score for 0, and the second for 1."""
        return self._own[which].of(self._problem.splits.tuning).scores[0]

    def _log_odds(self, which: int, rows: Parts, turned: Array) -> Array:
        """Return the log odds that one score alone gives at these turned values, as calibrated on these rows."""
        [calibrator] = self._own[which].of(rows).calibrators
        chances = evaluate(calibrator.term(terms.column("score")), {"score": turned})
        return logit(np.clip(chances, _LEAST_CHANCE, 1 - _LEAST_CHANCE))

    def _step_key(self, which: int) -> Key:
        """Return the key of each case's step in one score's log odds."""
        lows = self._own[which].lowest_scores
        log_odds = self._log_odds(which, self._problem.splits.tuning, lows)
        steps = np.minimum((log_odds - log_odds[0]) / max(np.ptp(log_odds), tolerances.TINY) * _STEPS, _STEPS - 1)
        cuts = lows[np.flatnonzero(np.diff(steps.astype(np.intp))) + 1]
        return Key(terms.step(self._score(which).term, cuts, np.arange(len(cuts) + 1)), len(cuts) + 1)

    @cached_property
    def _grid(self) -> _Grid:
        """The tuning rows on the grid. It takes a pass."""
        problem, per_case, scores = self._problem, self._problem.per_case, [self._score(x).term for x in (0, 1)]
        assert problem.sides
        keys = [per_case.part_key, per_case.outcome_key, self._step_key(0), self._step_key(1)]
        sums = [per_case.weight, *(per_case.weight * each for each in scores)]
        where = terms.all_of(problem.among(problem.splits.tuning), self.has_both)
        [tally] = problem.table.tally(Query(keys, sums, scores, where))
        parts, outcomes, *steps = tally.keys
        _, cells = np.unique(steps[0] * (keys[3].size or 1) + steps[1], return_inverse=True)
        weights = np.zeros((len(problem.splits.parts), 2, cells.max() + 1))
        weights[parts, (outcomes == problem.sides.positive).astype(np.intp), cells] = tally.sums[0]

        def means(which: int, groups: Array) -> Array:
            """Return the mean of one score in each group that has cases."""
            sizes = np.bincount(groups, tally.sums[0])
            return np.asarray(np.bincount(groups, tally.sums[1 + which])[sizes > 0] / sizes[sizes > 0])

        first, second = (_shortened([tally.lows[x].min(), *means(x, steps[x]), tally.highs[x].max()]) for x in (0, 1))
        return _Grid(weights, np.array([means(0, cells), means(1, cells)]), (first, second))

    def _fit(self, rows: Parts) -> SecondScore:
        """Fit the log odds to these rows by logistic regression, for the population's mix of outcomes."""
        problem, grid = self._problem, self._grid
        # Kish's effective cases, so that the prior does not depend on the weights' scale.
        scale = problem.totals.sizes(rows).sum() / problem.totals.squares[rows, :].sum()
        counts = (
            grid.weights[rows, :].sum(axis=0) * scale / problem.clustering.design_effect(rows, problem.positive or 0)
        )
        u, v = (self._log_odds(which, rows, grid.scores[which]) for which in (0, 1))
        to_population = float(np.log(float(problem.population.odds(None, rows))))
        design = _design(np.array([u, v]), counts)
        at_zero, in_v = design.parts(u)
        weights, information = _logistic_weights(at_zero + in_v * v[:, None], counts, -to_population, *design.prior)
        log_odds = (at_zero + in_v * v[:, None]) @ weights

        first_points, second_points = grid.points
        u_at_points = self._log_odds(0, rows, first_points)
        intercepts, slopes = (_rounded(each @ weights) for each in design.parts(u_at_points))
        cases = counts[0] + counts[1] * np.exp(to_population)
        # Fitting alone makes a useless score seem to set the outcomes apart by about this much.
        variances = _divergences(u_at_points, u, log_odds, cases, design.spreads[0]) - 1 / information
        return SecondScore(
            self._score(1),
            tuple(second_points.tolist()),
            _rounded(self._log_odds(1, rows, second_points)),
            tuple(first_points.tolist()),
            intercepts,
            slopes,
            _rounded(np.sqrt(np.maximum(variances, _LEAST_SEPARATION**2))),
        )


def _design(log_odds: Array, counts: Array) -> _Design:
    """Return the design for these two rows of log odds, where each outcome counts for half in the means and spreads."""
    shares = (counts / np.maximum(counts.sum(axis=1, keepdims=True), tolerances.TINY)).sum(axis=0)
    means = np.average(log_odds, axis=1, weights=shares)
    spreads = np.sqrt(np.average((log_odds - means[:, None]) ** 2, axis=1, weights=shares))
    # A score that tells next to nothing must not be blown up into one that seems to.
    return _Design(means, np.maximum(spreads, 0.5))


def _logistic_weights(values: Array, counts: Array, offset: float, means: Array, spreads: Array) -> tuple[Array, float]:
    """Return the likeliest weights of the columns of `values` under a normal prior, and the information in the cases.

    `counts` has each row's negatives and positives. The information is the sum of p (1 - p).
    """

    def loss(weights: Array) -> float:
        """Return minus the log posterior."""
        log_odds = values @ weights + offset
        misfit = counts[0] @ np.logaddexp(0, log_odds) + counts[1] @ np.logaddexp(0, -log_odds)
        return float(misfit + (((weights - means) / spreads) ** 2).sum() / 2)

    weights, cases = means, counts.sum(axis=0)
    for _ in range(_MOST_ROUNDS):
        chances = expit(values @ weights + offset)
        information = cases * chances * (1 - chances)
        gradient = values.T @ (counts[1] - cases * chances) - (weights - means) / spreads**2
        step, before = np.linalg.solve(values.T * information @ values + np.diag(spreads**-2), gradient), loss(weights)
        while loss(weights + step) > before and np.abs(step).max() > _SETTLED:
            step /= 2
        weights = weights + step
        if np.abs(step).max() <= _SETTLED:
            break
    return weights, max(float(information.sum()), tolerances.TINY)


def _divergences(at: Array, u: Array, log_odds: Array, cases: Array, spread: float) -> Array:
    """Return d squared at each of some values of u: how much more the second score adds on a positive than a negative.

    It is a mean over the cells that are near in u. Each counts by its expected outcomes, which are steadier than its
    real ones.
    """
    has_cases = cases > 0
    u, log_odds, cases = u[has_cases], log_odds[has_cases], cases[has_cases]
    distances = ((at[:, None] - u) / (_BANDWIDTH * spread)) ** 2
    near = np.exp((distances.min(axis=1, keepdims=True) - distances) / 2) * cases
    on_positive, on_negative = (
        own @ (log_odds - u) / own.sum(axis=1) for own in (near * expit(log_odds), near * expit(-log_odds))
    )
    return np.asarray(on_positive - on_negative)


def _shortened(points: list[float]) -> Array:
    """Return the distinct points, rising, with as few digits as a policy file needs to tell them apart."""
    exact, short = (np.unique([float(f"{x:.{digits}g}") for x in points]) for digits in (13, 6))
    return short if len(short) == len(exact) else exact


def _rounded(values: Array) -> tuple[float, ...]:
    """Return log odds to five decimals, which is far finer than any sample can tell."""
    return tuple((np.round(values, 5) + 0.0).tolist())
