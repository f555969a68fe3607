"""The cheapest threshold of one array of scores, without ordering the cases."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from stakes.analysis.fitting.search import CutSearch
from stakes.analysis.tallies.binning import BUCKETS, even_grid, open_grid, probability_grid
from stakes.analysis.tallies.histogram import at_or_above
from stakes.backends.numpy.evaluator import Evaluator, field
from stakes.backends.numpy.halves import by_chunk, chunks, halves
from stakes.backends.table import Array
from stakes.core import limits, terms, tolerances
from stakes.core.errors import StakesError
from stakes.core.terms import Term
from stakes.io.arrays import require_finite

_SCORE, _WEIGHT, _POSITIVE = map(terms.code, ("score", "weight", "positive"))


@dataclass(frozen=True)
class SweepOptimum:
    """`thresholds` are equally cheap, highest first, with infinity for flagging nobody. The rest is at the first."""

    thresholds: Array
    total_cost: float
    tp: float
    fp: float
    positives: float
    negatives: float


@dataclass(frozen=True)
class Steps:
    """At each distinct score, rising, and then at flagging nobody."""

    thresholds: Array
    total_costs: Array
    tp: Array
    fp: Array

    @property
    def auc(self) -> float:
        return float(-np.diff(self.fp) @ (self.tp[:-1] + self.tp[1:]) / 2 / self.tp[0] / self.fp[0])


class CountedSweep:
    """Constant costs, given as tp, fp, fn and tn, and no weights. Each class is sorted by itself."""

    def __init__(self, scores: Array, positive: Array, costs: Sequence[float]) -> None:
        def sort_half(rows: slice) -> tuple[Array, Array]:
            mine, filled = np.empty(rows.stop - rows.start), 0
            last = len(mine)
            for chunk in chunks(rows):
                negatives, positives = np.flatnonzero(~positive[chunk]), np.flatnonzero(positive[chunk])
                scores[chunk].take(negatives, out=mine[filled : filled + len(negatives)], mode="clip")
                scores[chunk].take(positives, out=mine[last - len(positives) : last], mode="clip")
                filled, last = filled + len(negatives), last - len(positives)
            mine[:filled].sort()
            return mine[:filled], mine[filled:]

        parts = halves(sort_half, len(scores))
        self.costs, self.negatives = costs, [negatives for negatives, _ in parts if len(negatives)]
        self.positives = np.concatenate([positives for _, positives in parts])
        self.positives.sort()
        ends = np.concatenate([each[[0, -1]] for each in (self.positives, *self.negatives)])
        if not np.abs(ends).max() <= limits.MAGNITUDE:
            require_finite(scores, "y_score")
        self.negative_count = len(scores) - len(self.positives)
        firsts = np.flatnonzero(np.append(True, self.positives[1:] != self.positives[:-1]))
        self._levels, self._missed = self.positives[firsts], np.append(firsts, len(self.positives))
        below, tied = (np.concatenate(x) for x in zip(*halves(self._place, len(firsts)), strict=True))
        self._passed = np.append(below, self.negative_count)
        pairs = 2 * len(self.positives) * self.negative_count
        self.auc = int(np.diff(self._missed) @ (2 * below + tied)) / pairs

    def _place(self, rows: slice) -> tuple[Array, Array]:
        """How many negatives are below, and level with, each distinct positive score."""
        below, tied = np.zeros((2, rows.stop - rows.start), np.int64)
        for start in range(0, len(below), 4096):
            part = slice(start, start + 4096)
            levels = self._levels[rows][part]
            for negatives in self.negatives:
                # Searching a window that stays in the cache is several times faster than searching all.
                first, last = negatives.searchsorted(levels[0]), negatives.searchsorted(levels[-1], "right")
                window = negatives[first:last]
                places = window.searchsorted(levels)
                below[part] += places + first
                if len(window) and (level := np.flatnonzero(window.take(places, mode="clip") == levels)).size:
                    tied[part][level] += window.searchsorted(levels[level], "right") - places[level]
        return below, tied

    def _steps(self, levels: Array, missed: Array, passed: Array) -> Steps:
        tp, fp, (caught, alarm, miss, clear) = len(self.positives) - missed, self.negative_count - passed, self.costs
        base = miss * len(self.positives) + clear * self.negative_count
        return Steps(np.append(levels, np.inf), (caught - miss) * tp + (alarm - clear) * fp + base, tp, fp)

    def steps(self) -> Steps:
        levels = np.unique(np.concatenate([self.positives, *self.negatives]))
        missed, passed = self.positives.searchsorted(levels), sum(each.searchsorted(levels) for each in self.negatives)
        return self._steps(levels, np.append(missed, len(self.positives)), np.append(passed, self.negative_count))

    def optimum(self) -> SweepOptimum:
        caught, alarm, miss, clear = self.costs
        # While flagging a negative costs something, the lowest flagged case is a positive.
        steps = self._steps(self._levels, self._missed, self._passed) if alarm > clear else self.steps()
        tolerance = tolerances.THRESHOLD_COSTS * (
            abs(miss - caught) * len(self.positives) + abs(alarm - clear) * self.negative_count
        )
        ties = np.flatnonzero(steps.total_costs <= steps.total_costs.min() + tolerance)[::-1]
        cost, tp, fp = (float(values[ties[0]]) for values in (steps.total_costs, steps.tp, steps.fp))
        return SweepOptimum(steps.thresholds[ties], cost, tp, fp, len(self.positives), self.negative_count)


def _grid(sample: Array, low: float, high: float) -> Term:
    """Even buckets are the quickest, but only where they spread the scores out."""
    if low < high:
        even = even_grid(_SCORE, low, high - low, BUCKETS).term
        if np.bincount(Evaluator({field(_SCORE): sample}, len(sample)).array(even) >> 4).max() < len(sample) / 20:
            return even
    return (probability_grid(_SCORE) if low >= 0 and high <= 1 else open_grid(_SCORE, sample)).term


class WeightedSweep:
    """Weights or per-case costs. Cases are summed in buckets, and sorted only in those that can hold the optimum."""

    def __init__(
        self, scores: Array, positive: Array, weights: Array | None, costs: Sequence[Term], columns: Mapping[str, Array]
    ) -> None:
        self.rows = len(scores)
        self.fields = {field(terms.column(name)): values for name, values in columns.items()}
        self.fields |= {field(_SCORE): scores, field(_POSITIVE): positive}
        self.weight = terms.number(1.0) if weights is None else _WEIGHT
        if weights is not None:
            self.fields[field(_WEIGHT)] = weights
        caught, alarm, miss, clear = costs
        self.if_passed = self.weight * terms.where(_POSITIVE, miss, clear)
        self.extra = self.weight * terms.where(_POSITIVE, miss - caught, clear - alarm)
        low, high = require_finite(scores, "y_score")
        self.grid = _grid(scores[:: self.rows // 20_000 + 1], low, high)
        self.buckets, self.sums = self._bucket_sums()

    def _block(self, rows: slice | Array) -> Evaluator:
        fields = {name: values[rows] for name, values in self.fields.items()}
        return Evaluator(fields, len(fields[field(_SCORE)]))

    def _bucket_sums(self) -> tuple[Array, Array]:
        """Each case's bucket; and by bucket, the extra cost of passing the cases that it hurts and that it helps."""
        buckets = np.empty(self.rows, np.uint16)

        def add_up(rows: slice) -> Array:
            sums = np.zeros(2 * BUCKETS)
            for chunk in chunks(rows):
                block = self._block(chunk)
                bucket, extra = block.array(self.grid), block.array(self.extra)
                buckets[chunk] = bucket
                np.add.at(sums, 2 * bucket + (extra < 0), extra)
            return sums

        return buckets, np.sum(halves(add_up, self.rows), axis=0).reshape(BUCKETS, 2)

    def optimum(self) -> SweepOptimum:
        buckets, sums = self.buckets, self.sums
        if not np.isfinite(sums).all():
            raise StakesError("For some case, a cost divides by zero or is too large.")
        doubtful = CutSearch(sums.sum(axis=1)[None], sums[None, :, 1]).doubtful(np.ones(BUCKETS, bool))
        rows = np.concatenate(
            by_chunk(lambda chunk: chunk.start + np.flatnonzero(doubtful.take(buckets[chunk])), self.rows)
        )
        rows = rows[self._block(rows).array(self.weight) > 0]
        near = self._block(rows)
        levels, firsts, level_of = np.unique(near.array(_SCORE), return_index=True, return_inverse=True)
        closed = np.flatnonzero(~doubtful & sums.any(axis=1))
        order = np.argsort(np.concatenate([buckets[rows[firsts]], closed]), kind="stable")
        extra = np.concatenate([np.bincount(level_of, near.array(self.extra), len(levels)), sums[closed].sum(axis=1)])
        slack = np.concatenate([np.zeros(len(levels)), sums[closed, 1]])
        thresholds = np.append(np.concatenate([levels, np.full(len(closed), np.nan)])[order], np.inf)
        ties = thresholds[CutSearch(extra[None, order], slack[None, order], allowed=~np.isnan(thresholds)).ties()[::-1]]
        totals = np.sum(by_chunk(partial(self._account, float(ties[0]) <= _SCORE), self.rows), axis=0)
        return SweepOptimum(ties, *totals.tolist())

    def _account(self, flagged: Term, rows: slice) -> list[float]:
        """The cost, tp, fp, positives and negatives of some rows."""
        block = self._block(rows)
        taken = block.subset(flagged)
        cost = block.array(self.if_passed).sum() - (taken.array(self.extra).sum() if taken else 0)
        return [cost, *(self._by_class(taken) if taken else (0, 0)), *self._by_class(block)]

    def _by_class(self, block: Evaluator) -> list[float]:
        weights, positive = block.array(self.weight), block.array(_POSITIVE)
        return [np.einsum("i,i->", weights, each) for each in (positive, ~positive)]

    def steps(self) -> Steps:
        # The caller's arrays are read in place, and they may have been changed since.
        with np.errstate(invalid="ignore"):
            buckets = self._block(slice(None)).array(self.grid)
        if not (np.array_equal(buckets, self.buckets) and np.array_equal(self._bucket_sums()[1], self.sums)):
            raise StakesError("The arrays have changed since `sweep` was called. Call it again.")
        block = self._block(np.flatnonzero(self._block(slice(None)).array(self.weight) > 0))
        levels, level_of = np.unique(block.array(_SCORE), return_inverse=True)
        weights, positive = block.array(self.weight), block.array(_POSITIVE)
        saved, tp, fp = (
            at_or_above(np.bincount(level_of, x))
            for x in (block.array(self.extra), weights * positive, weights * ~positive)
        )
        return Steps(np.append(levels, np.inf), block.array(self.if_passed).sum() - saved, tp, fp)
