"""This module calibrates a model's scores on any set of rows."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stakes.analysis.fitting.calibration.sigmoid_and_isotonic import fit_isotonic, fit_sigmoid
from stakes.analysis.fitting.calibration.smooth import fit_smooth
from stakes.analysis.problem.problem import Model, Problem
from stakes.analysis.problem.splits import Parts
from stakes.analysis.tallies.histogram import Histogram, build_histogram
from stakes.backends.numpy.evaluator import evaluate
from stakes.backends.table import Array, Key
from stakes.core import terms
from stakes.core.rules import Calibrator, Probabilities, Score

METHODS = ("auto", "smooth", "isotonic", "sigmoid")


@dataclass(frozen=True)
class _Buckets:
    """This holds one score column's weights in coarse buckets, to calibrate it to the probability of `outcome`."""

    outcome: int
    lows: Array  # (buckets,): the lowest score of each
    scores: Array  # (buckets,): the middle of each, rising
    weights: Array  # (parts, 2, buckets): of the other outcomes, and of this one


class Calibration:
    """This fits and caches a model's calibrators. With more than two outcomes, each is calibrated against the rest.

    `histogram` is that of a two-outcome model's score, by part and outcome, with the weight as its first sum.
    """

    def __init__(self, problem: Problem, model: Model, histogram: Histogram | None) -> None:
        self._problem, self._model, self._histogram = problem, model, histogram
        self.method = "smooth" if problem.calibrate in (None, "auto") else problem.calibrate
        self._fitted: dict[Parts, Probabilities] = {}

    def of(self, rows: Parts) -> Probabilities:
        """Return the model's probabilities as calibrated on these rows. Each set of rows is fitted once."""
        if rows not in self._fitted:
            calibrators = tuple(self._fit(buckets, rows) for buckets in self._buckets)
            self._fitted[rows] = Probabilities(self._model.scores, self._problem.positive, calibrators)
        return self._fitted[rows]

    @property
    def lowest_scores(self) -> Array:
        """The lowest turned score in each of the buckets of a two-outcome model, rising."""
        return self._buckets[0].lows

    @cached_property
    def _buckets(self) -> list[_Buckets]:
        """For each score column, the weight of its outcome's cases and of the others, by fold and score bucket.

        The calibrators are fitted to these. With more than two outcomes, each column takes a pass.
        """
        problem, per_case = self._problem, self._problem.per_case
        if self._histogram and problem.sides:
            weights = self._histogram.sums[0][:, problem.sides.negative_first]
            return [_coarse_buckets(self._histogram, self._model.scores[0], problem.sides.positive, weights)]
        by_outcome = []
        for outcome, score in enumerate(self._model.scores):
            keys = [per_case.part_key, Key(terms.where(per_case.outcome.equals(outcome), 1, 0), 2)]
            histogram = build_histogram(problem.table, score.term, True, keys, [per_case.weight], problem.where)
            by_outcome.append(_coarse_buckets(histogram, score, outcome, histogram.sums[0]))
        return by_outcome

    def _fit(self, buckets: _Buckets, rows: Parts) -> Calibrator:
        """Fit one score's calibrator to these rows by the chosen method, for the population's mix of outcomes."""
        problem = self._problem
        weights = buckets.weights[rows, :].sum(axis=0)
        # Kish's effective cases, w sum(w) / sum(w^2), so that the smoothing does not depend on the weights' scale.
        counts = weights * weights.sum() / problem.totals.squares[rows, :].sum()
        used = counts.sum(axis=0) > 0
        scores, counts, odds = buckets.scores[used], counts[:, used], float(problem.population.odds(None, rows))
        are_probabilities = problem.totals.are_probabilities(self._model.scores)
        if self.method == "isotonic":
            return fit_isotonic(scores, counts, odds)
        if self.method == "sigmoid":
            return fit_sigmoid(scores, counts, odds, are_probabilities)
        counts = counts / problem.clustering.design_effect(rows, buckets.outcome)
        # The scores may have been made for another share of positives than these rows have.
        to_file = float(problem.population.odds(problem.scored_at, rows)) / odds
        return fit_smooth(scores, counts, odds, are_probabilities, to_file)


def _coarse_buckets(histogram: Histogram, score: Score, outcome: int, weights: Array) -> _Buckets:
    """Merge a histogram's bins to its coarse grid, so that a small table and a large one are calibrated alike."""
    buckets = evaluate(histogram.coarse_grid.term, {score.column: histogram.lows * score.turned(1.0)})
    starts = np.flatnonzero(np.diff(buckets, prepend=-1))
    lows, highs = histogram.lows[starts], np.maximum.reduceat(histogram.highs, starts)
    # A pile at exactly 0 or 1 stays there, with whatever is too near it to tell apart.
    middles = np.select([lows == 0, highs == 1], [0.0, 1.0], lows / 2 + highs / 2)
    return _Buckets(outcome, lows, middles, np.add.reduceat(weights, starts, axis=-1))
