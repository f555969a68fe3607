"""This module sweeps the thresholds under constant costs and no weights, by sorting each class and counting.

With P positives and N negatives, of which TP and FP are at or above the threshold:

    cost = (c_tp - c_fn) TP + (c_fp - c_tn) FP + c_fn P + c_tn N
    AUC  = sum over the positives of (negatives below it + half of those level with it) / (P N)
"""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from stakes.analysis.fitting.sweep.results import Steps, SweepOptimum
from stakes.backends.numpy.halves import chunks, halves
from stakes.backends.table import Array
from stakes.core import limits, tolerances
from stakes.io.arrays import require_finite

_LEVELS_IN_A_WINDOW = 4096


class _Costs(NamedTuple):
    """These are the costs of a true positive, a false positive, a false negative and a true negative."""

    tp: float
    fp: float
    fn: float
    tn: float


class CountedSweep:
    """This finds the cheapest threshold and the AUC of unweighted cases under constant costs.

    `costs` are those of tp, fp, fn and tn. A level is a distinct score of the positives.
    """

    def __init__(self, scores: Array, positive: Array, costs: Sequence[float]) -> None:
        """Sort each class, count the errors at each distinct score of the positives, and work out the AUC."""
        self._costs = _Costs(*costs)
        by_half = halves(partial(_part_by_class, scores, positive), len(scores))
        # Each half's negatives stay a sorted array of their own: counts from the two simply add.
        self._negatives = [negatives for negatives, _ in by_half if len(negatives)]
        self._positives = np.concatenate([positives for _, positives in by_half])
        self._positives.sort()
        # Sorting leaves any NaN or infinity at an end, so only then are all the scores looked at.
        ends = np.concatenate([each[[0, -1]] for each in (self._positives, *self._negatives)])
        if not np.abs(ends).max() <= limits.MAGNITUDE:
            require_finite(scores, "y_score")
        self._positive_count = len(self._positives)
        self._negative_count = len(scores) - self._positive_count

        level_starts = np.flatnonzero(np.append(True, self._positives[1:] != self._positives[:-1]))
        self._levels = self._positives[level_starts]
        counts_by_half = halves(self._count_negatives, len(self._levels))
        negatives_below = np.concatenate([below for below, _ in counts_by_half])  # (levels,)
        negatives_tied = np.concatenate([tied for _, tied in counts_by_half])  # (levels,)
        # (levels + 1,): with the threshold at each level, and then flagging nobody.
        self._fn = np.append(level_starts, self._positive_count)
        self._tn = np.append(negatives_below, self._negative_count)

        # Pairs are counted twice over, so that the sum is an exact integer.
        positives_at_level = np.diff(self._fn)
        twice_in_order = int(positives_at_level @ (2 * negatives_below + negatives_tied))
        self.auc = twice_in_order / (2 * self._positive_count * self._negative_count)

    def _count_negatives(self, which: slice) -> tuple[Array, Array]:
        """Return how many negatives are below, and tied with, each of this slice of the positives' distinct scores."""
        below, tied = np.zeros((2, which.stop - which.start), np.int64)
        for start in range(0, len(below), _LEVELS_IN_A_WINDOW):
            part = slice(start, start + _LEVELS_IN_A_WINDOW)
            levels = self._levels[which][part]
            for negatives in self._negatives:
                # Searching a window that stays in the cache is several times faster than searching all.
                window_start = negatives.searchsorted(levels[0])
                window = negatives[window_start : negatives.searchsorted(levels[-1], "right")]
                below_in_window = window.searchsorted(levels)
                below[part] += below_in_window + window_start
                if len(window):
                    with_ties = np.flatnonzero(window.take(below_in_window, mode="clip") == levels)
                    at_or_below = window.searchsorted(levels[with_ties], "right")
                    tied[part][with_ties] += at_or_below - below_in_window[with_ties]
        return below, tied

    def _steps(self, scores: Array, fn: Array, tn: Array) -> Steps:
        """Return the cost and the counts with the threshold at each of these scores.

        `fn` and `tn` have an entry for each of the scores, and then one for flagging nobody.
        """
        costs = self._costs
        tp = self._positive_count - fn
        fp = self._negative_count - tn
        cost_of_flagging_nobody = costs.fn * self._positive_count + costs.tn * self._negative_count
        total_costs = (costs.tp - costs.fn) * tp + (costs.fp - costs.tn) * fp + cost_of_flagging_nobody
        return Steps(np.append(scores, np.inf), total_costs, tp, fp)

    def steps(self) -> Steps:
        """Return the cost and the counts with the threshold at every distinct score."""
        scores = np.unique(np.concatenate([self._positives, *self._negatives]))
        fn = self._positives.searchsorted(scores)
        tn = sum(negatives.searchsorted(scores) for negatives in self._negatives)
        return self._steps(scores, np.append(fn, self._positive_count), np.append(tn, self._negative_count))

    def optimum(self) -> SweepOptimum:
        """Return the equally cheap best thresholds, highest first, with the cost and the counts at the highest.

        Costs tie within the same tolerance as in `search.py`.
        """
        costs = self._costs
        # While flagging a negative costs something, the lowest flagged case is a positive.
        steps = self._steps(self._levels, self._fn, self._tn) if costs.fp > costs.tn else self.steps()
        size = abs(costs.fn - costs.tp) * self._positive_count + abs(costs.fp - costs.tn) * self._negative_count
        tolerance = tolerances.THRESHOLD_COSTS * size
        highest_first = np.flatnonzero(steps.total_costs <= steps.total_costs.min() + tolerance)[::-1]
        best = highest_first[0]
        return SweepOptimum(
            thresholds=steps.thresholds[highest_first],
            total_cost=float(steps.total_costs[best]),
            tp=float(steps.tp[best]),
            fp=float(steps.fp[best]),
            positives=self._positive_count,
            negatives=self._negative_count,
        )


def _part_by_class(scores: Array, positive: Array, rows: slice) -> tuple[Array, Array]:
    """Return the scores in these rows of the negatives, sorted, and of the positives, not yet sorted.

    The two fill one array from its two ends.
    """
    parted = np.empty(rows.stop - rows.start)
    front, back = 0, len(parted)
    for chunk in chunks(rows):
        negatives, positives = np.flatnonzero(~positive[chunk]), np.flatnonzero(positive[chunk])
        # In its default mode, `take` would write to a buffer first.
        scores[chunk].take(negatives, out=parted[front : front + len(negatives)], mode="clip")
        scores[chunk].take(positives, out=parted[back - len(positives) : back], mode="clip")
        front += len(negatives)
        back -= len(positives)
    parted[:front].sort()
    return parted[:front], parted[front:]
