"""This module sweeps the thresholds under weights or per-case costs.

It sums buckets of scores, and sorts only those that can hold the optimum.

A case's `extra` is its weight times what it costs more if passed than if flagged, as in `search.py`:

    cost = cost of passing every case - sum of extra over the cases at or above the threshold
"""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from stakes.analysis.fitting.search import ByCut, CutSearch
from stakes.analysis.fitting.sweep.results import Steps, SweepOptimum
from stakes.analysis.tallies.binning import BUCKETS, even_grid, open_grid, probability_grid
from stakes.analysis.tallies.histogram import at_or_above
from stakes.backends.numpy.evaluator import Evaluator, field
from stakes.backends.numpy.halves import by_chunk, chunks, halves
from stakes.backends.table import Array
from stakes.core import terms
from stakes.core.errors import StakesError
from stakes.core.terms import Term
from stakes.io.arrays import require_finite

_SCORE, _WEIGHT, _POSITIVE = map(terms.code, ("score", "weight", "positive"))
_SAMPLED_SCORES = 20_000
# An even grid is crowded if one stretch of this many buckets holds this share of the sample.
_STRETCH, _CROWDED = 16, 1 / 20


class _Totals(NamedTuple):
    """These are the total cost and the weighted counts of some cases at one threshold."""

    total_cost: float
    tp: float
    fp: float
    positives: float
    negatives: float


def _grid(sample: Array, low: float, high: float) -> Term:
    """Return the term for a score's bucket, given a `sample` of the scores and their range.

    Even buckets are the quickest, so they are used wherever they spread the scores out.
    """
    if low < high:
        even = even_grid(_SCORE, low, high - low, BUCKETS).term
        buckets = Evaluator({field(_SCORE): sample}, len(sample)).array(even)
        if np.bincount(buckets // _STRETCH).max() / len(sample) < _CROWDED:
            return even
    return (probability_grid(_SCORE) if low >= 0 and high <= 1 else open_grid(_SCORE, sample)).term


class WeightedSweep:
    """This finds the cheapest threshold of cases that have weights or costs of their own.

    `costs` are those of tp, fp, fn and tn, and may read the `columns`.
    """

    def __init__(
        self, scores: Array, positive: Array, weights: Array | None, costs: Sequence[Term], columns: Mapping[str, Array]
    ) -> None:
        """Add up, by bucket of the score, what the cases cost more if passed than if flagged.

        Raise unless the scores are finite. `costs` are those of tp, fp, fn and tn, and may read the `columns`.
        """
        self._rows = len(scores)
        self._fields = {field(terms.column(name)): values for name, values in columns.items()}
        self._fields |= {field(_SCORE): scores, field(_POSITIVE): positive}
        self._weight = terms.number(1.0) if weights is None else _WEIGHT
        if weights is not None:
            self._fields[field(_WEIGHT)] = weights
        cost_tp, cost_fp, cost_fn, cost_tn = costs
        self._cost_if_passed = self._weight * terms.where(_POSITIVE, cost_fn, cost_tn)
        self._extra = self._weight * terms.where(_POSITIVE, cost_fn - cost_tp, cost_tn - cost_fp)
        low, high = require_finite(scores, "y_score")
        self._grid = _grid(scores[:: self._rows // _SAMPLED_SCORES + 1], low, high)
        self._bucket_of_case, self._extra_by_sign = self._sum_buckets()

    def _block(self, rows: slice | Array) -> Evaluator:
        """Return an evaluator of terms on just these rows."""
        fields = {name: values[rows] for name, values in self._fields.items()}
        return Evaluator(fields, len(fields[field(_SCORE)]))

    def _sum_buckets(self) -> tuple[Array, Array]:
        """Return each case's bucket, and each bucket's sum of the positive and of the negative extra costs.

        An extra cost is what a case costs more if passed than if flagged. The shapes are (cases,) and (buckets, 2).
        """
        bucket_of_case = np.empty(self._rows, np.uint16)

        def add_up(rows: slice) -> Array:
            """Record the score bucket of each of these rows, and add up what they cost more if passed than if flagged.

            The sums that are returned are by bucket and then by the sign of that difference, in one flat array.
            """
            sums = np.zeros(2 * BUCKETS)
            for chunk in chunks(rows):
                block = self._block(chunk)
                bucket, extra = block.array(self._grid), block.array(self._extra)
                bucket_of_case[chunk] = bucket
                np.add.at(sums, 2 * bucket + (extra < 0), extra)
            return sums

        return bucket_of_case, np.sum(halves(add_up, self._rows), axis=0).reshape(BUCKETS, 2)

    def optimum(self) -> SweepOptimum:
        """Return the equally cheap best thresholds, highest first, with the cost and weighted counts at the highest.

        Raise if some case's cost is not finite.
        """
        if not np.isfinite(self._extra_by_sign).all():
            raise StakesError("For some case, a cost divides by zero or is too large.")
        thresholds, search = self._search_by_score()
        highest_first = thresholds[search.ties()[::-1]]
        is_flagged = float(highest_first[0]) <= _SCORE
        totals = np.sum(by_chunk(partial(self._totals, is_flagged), self._rows), axis=0)
        return SweepOptimum(highest_first, *totals.tolist())

    def _search_by_score(self) -> tuple[Array, CutSearch]:
        """Return the candidate thresholds in rising order, and an exact search for the cheapest of them.

        The search has a bin for each score in the buckets that could hold the optimum, and one for each other bucket.
        No cut may fall at the latter, whose threshold is NaN.
        """
        bucket_extra = self._extra_by_sign.sum(axis=1)
        bucket_slack = self._extra_by_sign[:, 1]
        is_doubtful = CutSearch(ByCut.from_table(bucket_extra[None]), ByCut.from_table(bucket_slack[None])).doubtful(
            np.ones(BUCKETS, bool)
        )
        whole_buckets = np.flatnonzero(~is_doubtful & self._extra_by_sign.any(axis=1))

        rows = self._rows_in(is_doubtful)
        doubtful_cases = self._block(rows)
        scores, first_with_score, score_of_case = np.unique(
            doubtful_cases.array(_SCORE), return_index=True, return_inverse=True
        )
        score_extra = np.bincount(score_of_case, doubtful_cases.array(self._extra), len(scores))
        bucket_of_score = self._bucket_of_case[rows[first_with_score]]
        rising = np.argsort(np.concatenate([bucket_of_score, whole_buckets]), kind="stable")

        def merged(of_scores: Array, of_whole_buckets: Array) -> Array:
            """Interleave the values of the single scores and of the whole buckets, in rising order of score."""
            return np.asarray(np.concatenate([of_scores, of_whole_buckets])[rising])

        extra = merged(score_extra, bucket_extra[whole_buckets])
        slack = merged(np.zeros(len(scores)), bucket_slack[whole_buckets])
        thresholds = np.append(merged(scores, np.full(len(whole_buckets), np.nan)), np.inf)
        return thresholds, CutSearch(
            ByCut.from_table(extra[None]), ByCut.from_table(slack[None]), allowed=~np.isnan(thresholds)
        )

    def _rows_in(self, is_wanted: Array) -> Array:
        """Return the rows in the buckets that `is_wanted` marks, except those of weight zero, which make no
        threshold.
        """

        def in_chunk(chunk: slice) -> Array:
            """Return the rows of this chunk that are in a wanted bucket."""
            return np.asarray(chunk.start + np.flatnonzero(is_wanted.take(self._bucket_of_case[chunk])))

        rows = np.concatenate(by_chunk(in_chunk, self._rows))
        return np.asarray(rows[self._block(rows).array(self._weight) > 0])

    def _totals(self, is_flagged: Term, rows: slice) -> _Totals:
        """Return the cost and the weighted counts of these rows, when those that meet `is_flagged` are flagged."""
        block = self._block(rows)
        flagged = block.subset(is_flagged)
        cost_of_passing_all = block.array(self._cost_if_passed).sum()
        saved = flagged.array(self._extra).sum() if flagged else 0
        tp, fp = self._weight_by_class(flagged) if flagged else (0, 0)
        positives, negatives = self._weight_by_class(block)
        return _Totals(cost_of_passing_all - saved, tp, fp, positives, negatives)

    def _weight_by_class(self, block: Evaluator) -> tuple[float, float]:
        """Return the total weight of the positives in the block, and that of the negatives."""
        weights, positive = block.array(self._weight), block.array(_POSITIVE)
        return np.einsum("i,i->", weights, positive), np.einsum("i,i->", weights, ~positive)

    def steps(self) -> Steps:
        """Return the cost and the counts with the threshold at every distinct score. This sorts all the cases."""
        self._require_unchanged()
        block = self._block(np.flatnonzero(self._block(slice(None)).array(self._weight) > 0))
        scores, score_of_case = np.unique(block.array(_SCORE), return_inverse=True)

        def of_flagged(values: Array) -> Array:
            """Return the sum of these per-case values over the cases that each threshold flags."""
            return at_or_above(np.bincount(score_of_case, values))

        weights, positive = block.array(self._weight), block.array(_POSITIVE)
        total_costs = block.array(self._cost_if_passed).sum() - of_flagged(block.array(self._extra))
        tp = of_flagged(weights * positive)
        fp = of_flagged(weights * ~positive)
        return Steps(np.append(scores, np.inf), total_costs, tp, fp)

    def _require_unchanged(self) -> None:
        """Raise if the caller's arrays, which are read in place, have been changed since the sweep was made."""
        with np.errstate(invalid="ignore"):
            buckets = self._block(slice(None)).array(self._grid)
        # The buckets come first, since a score that has left the grid cannot be summed.
        if not (
            np.array_equal(buckets, self._bucket_of_case)
            and np.array_equal(self._sum_buckets()[1], self._extra_by_sign)
        ):
            raise StakesError("The arrays have changed since `sweep` was called. Call it again.")
