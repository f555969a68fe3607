"""Sums by score. Many scores share a bin at first; a bin is split only where that could change an answer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from stakes.analysis.tallies.binning import BUCKETS, coarser, even_grid, open_grid, probability_grid
from stakes.backends.table import Array, Key, Query, Table, Tally
from stakes.core import terms, tolerances
from stakes.core.float32 import stray_twin
from stakes.core.terms import Term

EXACT_ROWS = 50_000
_SUBDIVISIONS = 1 << 13
_RANGES = 8


@dataclass(frozen=True)
class Histogram:
    """Bins in rising order, each holding the scores from `lows` to `highs`.

    `sums` is indexed by term, then by each of `keys`, then by bin.
    """

    table: Table
    score: Term
    grid: Key
    coarse_grid: Key
    keys: Sequence[Key]
    terms: Sequence[Term]
    where: Term | None
    lows: Array
    highs: Array
    rows: Array
    sums: Array

    def position(self, cuts: Array) -> Array:
        """The first bin that each cut flags. As in a rule, a score that was widened from 32 bits is its decimal."""
        positions = np.searchsorted(self.highs, cuts)
        for index, cut in enumerate(cuts.tolist()):
            if pair := stray_twin(cut):
                stray, flagged = pair[0], pair[1] >= cut
                bin_index = positions[index] - flagged
                if 0 <= bin_index < len(self.lows) and self.lows[bin_index] == self.highs[bin_index] == stray:
                    positions[index] += -1 if flagged else 1
        return positions

    def straddling(self, cuts: Sequence[float]) -> Array:
        """Which bins have scores on both sides of a cut."""
        found = np.zeros(len(self.lows), bool)
        for cut in cuts:
            found |= (self.lows < cut) & (cut <= self.highs)
        return found

    def settled(self, doubtful: Callable[["Histogram"], Array]) -> "Histogram":
        """Split bins until each of the doubtful ones holds a single score."""
        histogram, exact_rows, ranges = self, min(EXACT_ROWS, self.table.exact_rows), _RANGES
        while (histogram.lows < histogram.highs).any():
            open_bins = np.flatnonzero(doubtful(histogram) & (histogram.lows < histogram.highs))
            if not len(open_bins):
                break
            histogram = histogram._split(_runs(open_bins, histogram.rows, ranges, exact_rows), exact_rows)
            # Each round may be more thorough than the last, so that even a flat cost curve is settled in the end.
            exact_rows, ranges = 2 * exact_rows, ranges + 2
        return histogram

    def _split(self, runs: Sequence[tuple[int, int]], exact_rows: int) -> "Histogram":
        queries = []
        for start, stop in runs:
            low, high = float(self.lows[start]), float(self.highs[stop - 1])
            few = self.rows[start:stop].sum() <= exact_rows
            key = Key(self.score) if few else even_grid(self.score, low, high - low, _SUBDIVISIONS)
            queries.append(self._query(key, (self.score >= low) & (self.score <= high)))
        tallies = iter(self.table.tally(*queries))
        pieces: list[Sequence[Array]] = []
        done = 0
        for start, stop in runs:
            pieces += [self._between(done, start), self._bins(next(tallies))]
            done = stop
        pieces.append(self._between(done, len(self.lows)))
        lows, highs, rows, sums = (np.concatenate(arrays, axis=-1) for arrays in zip(*pieces, strict=True))
        return replace(self, lows=lows, highs=highs, rows=rows, sums=sums)

    def _between(self, start: int, stop: int) -> list[Array]:
        return [values[..., start:stop] for values in (self.lows, self.highs, self.rows, self.sums)]

    def _query(self, key: Key, inside: Term | None) -> Query:
        extremes = [self.score] if key.size else []
        return Query([*self.keys, key], self.terms, extremes, terms.all_of(self.where, inside))

    def _bins(self, tally: Tally) -> list[Array]:
        *keys, last = tally.keys
        if len(tally.lows):
            bin_index = (np.cumsum(np.bincount(last) > 0) - 1)[last]
            lows, highs = np.full(bin_index.max() + 1, np.inf), np.full(bin_index.max() + 1, -np.inf)
            np.minimum.at(lows, bin_index, tally.lows[0])
            np.maximum.at(highs, bin_index, tally.highs[0])
        else:
            lows, bin_index = np.unique(last, return_inverse=True)
            highs = lows
        sums = np.zeros((len(self.terms), *(key.size or 0 for key in self.keys), len(lows)))
        places = np.ravel_multi_index((*keys, bin_index), sums.shape[1:])
        for row, values in zip(sums, tally.sums, strict=True):
            row.ravel()[places] = values
        return [lows, highs, np.bincount(bin_index, tally.rows), sums]


def build_histogram(
    table: Table, score: Term, probabilities: bool, keys: Sequence[Key], sums: Sequence[Term], where: Term | None
) -> Histogram:
    """A bin for each score of a small table, or for each bucket of a large one."""
    grid = probability_grid(score) if probabilities else open_grid(score, table.sample(score))
    coarse, nothing = coarser(grid), np.zeros(0)
    # Where tallies are dear to fetch, the fine grid would bring back about as many entries as there are rows.
    grid = coarse if table.exact_rows < BUCKETS and table.rows < 64 * BUCKETS else grid
    histogram = Histogram(table, score, grid, coarse, keys, sums, where, nothing, nothing, nothing, nothing)
    key = Key(score) if table.rows <= min(EXACT_ROWS, table.exact_rows) else grid
    lows, highs, rows, found = histogram._bins(*table.tally(histogram._query(key, None)))
    return replace(histogram, lows=lows, highs=highs, rows=rows, sums=found)


def _runs(bins: Array, rows: Array, most: int, exact_rows: int) -> list[tuple[int, int]]:
    """At most `most` runs that cover the bins, leaving out the widest gaps. A narrow gap is not worth a query."""
    before = np.concatenate([[0], np.cumsum(rows)])
    gaps = before[bins[1:]] - before[bins[:-1] + 1]
    widest = np.argsort(-gaps, kind="stable")[: most - 1]
    breaks = np.sort(widest[gaps[widest] > exact_rows // most])
    starts, stops = bins[np.concatenate([[0], breaks + 1])], np.append(bins[breaks], bins[-1]) + 1
    return list(zip(starts.tolist(), stops.tolist(), strict=True))


def at_or_above(values: Array) -> Array:
    """For each cut, from below the first bin to above the last, the sum of the bins that it flags."""
    sums = np.zeros((*values.shape[:-1], values.shape[-1] + 1))
    sums[..., -2::-1] = np.cumsum(values[..., ::-1], axis=-1)
    return sums


def thinned(weights: Array, most: int) -> Array:
    """Up to about `most` cuts that divide each outcome evenly. `weights` is by outcome and bin."""
    used = np.flatnonzero(weights.sum(axis=0) > 0)
    if len(used) > most:
        shares = (weights[:, used] / np.maximum(weights.sum(axis=1, keepdims=True), tolerances.TINY)).sum(axis=0)
        progress = np.cumsum(shares) - shares
        used = used[np.unique(np.searchsorted(progress, np.linspace(0, progress[-1], most)))]
    return np.append(used, weights.shape[1])
