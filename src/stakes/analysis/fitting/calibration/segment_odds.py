"""This module fits an offset to the calibrated log odds for each segment, with partial pooling.

With x a case's calibrated log odds, a case of segment g has the log odds x + d[g], and d[g] ~ N(0, t^2). For each
spread t on a grid, Newton's method finds the mode of every d[g], and Laplace's approximation gives

    log evidence(t) = sum over g of ( log likelihood(d[g]) - d[g]^2 / (2 t^2) - log(1 + t^2 I[g]) / 2 )

where I[g] is the sum of p (1 - p). The offsets are the modes, averaged over t by prior weight times evidence. So a
small segment stays near the common curve, and all do unless they are seen to differ.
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
from stakes.core import terms
from stakes.core.labels import label_key, name_key
from stakes.core.rules import EDGE, Probabilities
from stakes.core.truth import ByLabel
from stakes.io.cases.layout import TUNED_BY

# The grid of spreads t, and their prior weights. The first, with half the weight, says that no segment differs.
_SPREADS = np.array([0.0, 0.1, 0.2, 0.4, 0.8, 1.6])
_PRIORS = np.array([5.0, 1, 1, 1, 1, 1])
_NEWTON_STEPS, _LONGEST_STEP, _SETTLED = 50, 1.0, 1e-9
# Scores are merged where their calibrated log odds agree to this much, up to this far from even odds.
_BIN_WIDTH, _FARTHEST = 0.1, 12.0
# A segment with fewer cases gets the common rule, so a policy file names none that is near to being one person.
_FEWEST_CASES_FOR_OWN_FACTOR = 20
_DIGITS_OF_FACTOR = 3


@dataclass(frozen=True)
class _Cells:
    """This holds the tuning cases in cells: a cell is the cases of one part, segment, outcome and bin of the score.

    Each array has shape (cells,).
    """

    parts: Array
    segments: Array
    is_positive: Array
    cases: Array
    weights: Array
    scores: Array  # their mean, on the scale of the column


class SegmentOdds:
    """This fits and caches a factor on the calibrated odds for each segment of the `tune_by` column."""

    def __init__(self, problem: Problem, calibration: Calibration) -> None:
        self._problem, self._calibration = problem, calibration
        self._fitted: dict[Parts, Probabilities] = {}

    def of(self, rows: Parts) -> Probabilities:
        """Return the probabilities as calibrated on these rows, with each segment's factor on the odds."""
        if rows not in self._fitted:
            common = self._calibration.of(rows)
            self._fitted[rows] = replace(common, segment_odds=self._factors(common, rows))
        return self._fitted[rows]

    @cached_property
    def _labels(self) -> tuple[list[str], list[int]]:
        """The distinct segment labels, with spellings of one label merged, and each raw label's position among them."""
        labels = self._problem.cases.labels[TUNED_BY.value]
        by_key = {label_key(label): label for label in sorted(labels, key=name_key)}
        positions = {key: position for position, key in enumerate(by_key)}
        return list(by_key.values()), [positions[label_key(label)] for label in labels]

    @cached_property
    def _cells(self) -> _Cells:
        """The tuning cases, added up by part, segment, outcome and bin of the log odds. It takes a pass."""
        problem, per_case, (labels, positions) = self._problem, self._problem.per_case, self._labels
        final = self._calibration.of(problem.splits.tuning)
        chance = terms.clip(final.by_outcome[problem.positive or 0], EDGE, 1 - EDGE)
        log_odds = terms.clip(terms.apply("log", chance / (1.0 - chance)), -_FARTHEST, _FARTHEST)
        bins = Key(terms.apply("whole", (log_odds + _FARTHEST) / _BIN_WIDTH), round(2 * _FARTHEST / _BIN_WIDTH) + 1)
        keys = [per_case.part_key, per_case.outcome_key, Key(terms.lookup(TUNED_BY, positions), len(labels)), bins]
        sums = [per_case.powers[0], per_case.weight, per_case.weight * terms.column(final.scores[0].column)]
        [tally] = problem.table.tally(Query(keys, sums, (), problem.among(problem.splits.tuning)))
        (parts, outcomes, segments, _), (cases, weights, scores) = tally.keys, tally.sums
        return _Cells(parts, segments, outcomes == problem.positive, cases, weights, scores / weights)

    def _factors(self, common: Probabilities, rows: Parts) -> ByLabel:
        """Fit a factor on the `common` calibrated odds for each segment, by partial pooling on these rows.

        A segment with too few cases is left out, and so has the factor 1.
        """
        problem, cells, (labels, _) = self._problem, self._cells, self._labels
        own = np.isin(cells.parts, rows)
        segments, weights = cells.segments[own], cells.weights[own]
        chances = evaluate(common.by_outcome[problem.positive or 0], {common.scores[0].column: cells.scores[own]})
        # In the file's own mix of outcomes, where an offset is the same as in the population's.
        log_odds = logit(np.clip(chances, EDGE, 1 - EDGE)) - np.log(float(problem.population.odds(None, rows)))
        effect = problem.clustering.design_effect(rows, problem.positive or 0)
        counts = weights * weights.sum() / problem.totals.squares[rows, :].sum() / effect
        offsets = pooled_offsets(segments, log_odds, cells.is_positive[own], counts, len(labels))
        sizes = np.bincount(segments, cells.cases[own], len(labels))
        kept = [
            position
            for position in np.argsort(-sizes, kind="stable")
            if sizes[position] >= _FEWEST_CASES_FOR_OWN_FACTOR
        ]
        factors = tuple(float(f"{factor:.{_DIGITS_OF_FACTOR}g}") for factor in np.exp(offsets[kept]))
        return ByLabel(str(problem.tune_by), tuple(labels[position] for position in kept), factors, 1.0)


def pooled_offsets(segments: Array, log_odds: Array, is_positive: Array, counts: Array, size: int) -> Array:
    """Return each segment's offset to the log odds, shrunk towards zero by partial pooling.

    Each array has an entry for each set of like cases: its segment, calibrated log odds, outcome and number of cases.
    `size` is the number of segments.
    """

    def by_segment(values: Array) -> Array:
        """Return each segment's sum of `values`, one for each set of like cases, weighted by their counts."""
        return np.bincount(segments, counts * values, size)

    def log_likelihood(offsets: Array) -> float:
        """Return the log likelihood of the outcomes, with these offsets to the segments' log odds."""
        shifted = log_odds + offsets[segments]
        return float(counts @ (is_positive * shifted - np.logaddexp(0, shifted)))

    offsets = np.zeros(size)
    modes, evidence = [offsets], [log_likelihood(offsets)]
    for variance in _SPREADS[1:] ** 2:
        for _ in range(_NEWTON_STEPS):
            chances = expit(log_odds + offsets[segments])
            information = by_segment(chances * (1 - chances))
            step = (by_segment(is_positive - chances) - offsets / variance) / (information + 1 / variance)
            offsets = offsets + np.clip(step, -_LONGEST_STEP, _LONGEST_STEP)
            if np.abs(step).max() < _SETTLED:
                break
        penalty = (offsets**2 / variance + np.log1p(variance * information)).sum() / 2
        modes.append(offsets)
        evidence.append(log_likelihood(offsets) - penalty)
    weights = _PRIORS * np.exp(np.array(evidence) - max(evidence))
    return np.asarray(weights @ np.array(modes) / weights.sum())
