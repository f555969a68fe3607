"""This module adds up the cases by score, in bins that are split only where that could change an answer.

A cut's position is the first bin that it flags. So n bins have n + 1 positions: 0 flags everybody, and n nobody.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from stakes.analysis.tallies.binning import BUCKETS, coarser, distinct_keys, even_grid, open_grid, probability_grid
from stakes.backends.numpy.evaluator import evaluate
from stakes.backends.table import Array, Key, Query, Table, Tally
from stakes.core import terms, tolerances
from stakes.core.float32 import stray_twin
from stakes.core.terms import Term

# Up to this many rows get a bin for each score. A run of bins with more is divided into even buckets.
EXACT_ROWS = 50_000
_BUCKETS_IN_A_RUN = 1 << 13
_RUNS_IN_FIRST_ROUND = 8
_MORE_RUNS_EACH_ROUND = 2
# Where tallies are slow to fetch, as on Spark, the fine grid pays only with this many rows to a bucket.
_ROWS_IN_A_FINE_BUCKET = 64

# A run of bins, as the position of its first bin and the position after its last.
Run = tuple[int, int]


@dataclass(frozen=True)
class Bins:
    """These are sums over the cases in bins of rising score. No bin is empty."""

    lows: Array  # (bins,): the lowest score in each
    highs: Array  # (bins,): the highest
    rows: Array  # (bins,): the number of rows
    sums: Array  # (terms, an axis for each key, bins)

    @cached_property
    def divisible(self) -> Array:
        """Whether each bin holds more than one score, and so could be split."""
        return self.lows < self.highs

    def between(self, start: int, stop: int) -> "Bins":
        """Return the bins from `start` to before `stop`."""
        run = slice(start, stop)
        return Bins(self.lows[run], self.highs[run], self.rows[run], self.sums[..., run])


@dataclass(frozen=True)
class BinSource:
    """This says what a histogram adds up: each of `sums`, by `keys` and score, over the rows that meet `where`."""

    table: Table
    score: Term
    keys: Sequence[Key]
    sums: Sequence[Term]
    where: Term | None

    @property
    def exact_rows(self) -> int:
        """The most rows for which every distinct score gets a bin of its own."""
        return min(EXACT_ROWS, self.table.exact_rows)

    def query(self, bin_key: Key, inside: Term | None = None) -> Query:
        """Return the query for the sums by `bin_key`, a grid or the score itself, over the cases that meet `inside`."""
        extremes = [self.score] if bin_key.size else []
        return Query([*self.keys, bin_key], self.sums, extremes, terms.all_of(self.where, inside))

    def bins(self, tally: Tally) -> Bins:
        """Turn the answer to a `query` into bins of rising score, each with its range of scores, its rows and its sums.

        The tally has an entry for each combination of keys and bin that occurs, which is spread into a dense array.
        """
        *keys, bucket_or_score = tally.keys
        is_by_bucket = len(tally.lows) > 0
        if is_by_bucket:
            buckets, bin_of_entry = distinct_keys(bucket_or_score)
            lows, highs = np.full(len(buckets), np.inf), np.full(len(buckets), -np.inf)
            np.minimum.at(lows, bin_of_entry, tally.lows[0])
            np.maximum.at(highs, bin_of_entry, tally.highs[0])
        else:
            lows, bin_of_entry = np.unique(bucket_or_score, return_inverse=True)
            highs = lows
        sums = np.zeros((len(self.sums), *(key.size or 0 for key in self.keys), len(lows)))
        cell_of_entry = np.ravel_multi_index((*keys, bin_of_entry), sums.shape[1:])
        for of_term, values in zip(sums, tally.sums, strict=True):
            of_term.ravel()[cell_of_entry] = values
        return Bins(lows, highs, np.bincount(bin_of_entry, tally.rows), sums)


@dataclass(frozen=True)
class Histogram(Bins):
    """These are bins that can be split, by asking their `source` again.

    Until then, each lies in one bucket of each grid.
    """

    source: BinSource
    grid: Key
    coarse_grid: Key

    def position(self, cuts: Array) -> Array:
        """Return, for each threshold in `cuts`, the index of the first bin that has a score at or above it.

        As in a rule, a 32-bit score counts as the decimal that it stands for, so 0.699999988 reaches 0.7.
        """
        positions = np.searchsorted(self.highs, cuts)
        for index, cut in enumerate(cuts.tolist()):
            if twins := stray_twin(cut):
                stray, decided_as = twins
                is_flagged = decided_as >= cut
                stray_bin = positions[index] - 1 if is_flagged else positions[index]
                if 0 <= stray_bin < len(self.lows) and self.lows[stray_bin] == self.highs[stray_bin] == stray:
                    positions[index] += -1 if is_flagged else 1
        return positions

    def straddling(self, cuts: Sequence[float]) -> Array:
        """Mark the bins that have scores on both sides of one of these cuts."""
        straddles = np.zeros(len(self.lows), bool)
        for cut in cuts:
            straddles |= (self.lows < cut) & (cut <= self.highs)
        return straddles

    def settled(
        self,
        doubtful: Callable[["Histogram"], Array],
        scattered: Callable[["Histogram"], Array] | None = None,
        cuts: Sequence[float] = (),
        more_runs: int = 0,
    ) -> "Histogram":
        """Return the histogram with its bins split in rounds, until each that `doubtful` marks holds a single score.

        A round is one pass over the cases, and splits a few runs of adjacent bins. `more_runs` allows that many more
        runs in a round. The bins that `scattered` marks are split too, each by itself, as they are few and far apart. A
        bin that only straddles one of the `cuts` is parted there, and no further.
        """
        histogram = self
        most_runs = _RUNS_IN_FIRST_ROUND + more_runs
        exact_rows = math.ceil(self.source.exact_rows * _RUNS_IN_FIRST_ROUND / most_runs)
        while histogram.divisible.any():
            to_split = np.flatnonzero(doubtful(histogram) & histogram.divisible)
            runs = _runs(to_split, histogram.rows, most_runs, exact_rows) if len(to_split) else []
            runs += _outside(runs, scattered(histogram) & histogram.divisible) if scattered else []
            parted = _outside(runs, histogram.straddling(cuts))
            if not runs and not parted:
                break
            histogram = histogram._with_finer_bins(histogram._finer_bins(runs, exact_rows, parted, cuts))
            # Each round may be more thorough than the last, so that even a flat cost curve is settled in the end.
            exact_rows *= 2
            most_runs += _MORE_RUNS_EACH_ROUND
        return histogram

    def _with_finer_bins(self, finer: Mapping[Run, Bins]) -> "Histogram":
        """Return the histogram with the given finer bins in place of each run of bins."""
        pieces, done = [], 0
        for start, stop in sorted(finer):
            pieces.append(self.between(done, start))
            pieces.append(finer[start, stop])
            done = stop
        pieces.append(self.between(done, len(self.lows)))
        return replace(
            self,
            lows=np.concatenate([piece.lows for piece in pieces]),
            highs=np.concatenate([piece.highs for piece in pieces]),
            rows=np.concatenate([piece.rows for piece in pieces]),
            sums=np.concatenate([piece.sums for piece in pieces], axis=-1),
        )

    def _span(self, run: Run) -> tuple[float, float]:
        """Return the lowest and the highest score in a run of bins."""
        return float(self.lows[run[0]]), float(self.highs[run[1] - 1])

    def _inside(self, runs: Sequence[Run]) -> Term:
        """Return the term for whether a case's score is in one of these runs of bins."""
        score = self.source.score
        return terms.fold("or", [(score >= low) & (score <= high) for low, high in map(self._span, runs)])

    def _inside_or_near(self, runs: Sequence[Run]) -> Term:
        """Return a quick test that holds for every score in these runs of bins, and for some that are near them.

        One look in a table of even buckets is quicker than two comparisons for each of many runs.
        """
        if self.source.table.exact_rows < BUCKETS:  # The table would have to be sent to every executor.
            return self._inside(runs)
        spans = np.array([self._span(run) for run in runs])
        # With a margin at each end, for the scores beyond all the runs.
        margin = float(np.ptp(spans)) / 100
        low, high = float(spans.min()) - margin, float(spans.max()) + margin

        def bucket(score: Term) -> Term:
            """Return the term for a score's bucket on an even grid across all the runs."""
            return even_grid(terms.clip(score, low, high), low, high - low, BUCKETS).term

        is_near = np.zeros(BUCKETS, np.int8)
        for first, last in evaluate(bucket(terms.column("end")), {"end": spans.ravel()}).reshape(-1, 2):
            is_near[first : last + 1] = 1
        return terms.lookup(bucket(self.source.score), is_near) > 0

    def _finer_bins(
        self, runs: Sequence[Run], exact_rows: int, parted: Sequence[Run], cuts: Sequence[float]
    ) -> dict[Run, Bins]:
        """Return finer bins for each of the `runs` and `parted` runs of adjacent bins, from one pass over the cases.

        A run of up to `exact_rows` rows gets a bin for each score, and a longer one a grid of its own. The `parted` are
        divided only at the `cuts`.
        """
        source, score = self.source, self.source.score
        few = [run for run in runs if self.rows[slice(*run)].sum() <= exact_rows]
        asked: list[tuple[Sequence[Run], Query]] = []
        for run in (run for run in runs if run not in few):
            low, high = self._span(run)
            asked.append(
                ([run], source.query(even_grid(score, low, high - low, _BUCKETS_IN_A_RUN), self._inside([run])))
            )
        if few:
            near = self._inside_or_near(few) if len(few) > _RUNS_IN_FIRST_ROUND else None
            asked.append((few, source.query(Key(score), terms.all_of(near, self._inside(few)))))
        if parted:
            ends = [end for low, high in map(self._span, parted) for end in (low, math.nextafter(high, math.inf))]
            edges = tuple(sorted({*cuts, *ends}))
            between_edges = Key(terms.step(score, edges, tuple(range(len(edges) + 1))), len(edges) + 1)
            asked.append((parted, source.query(between_edges, self._inside_or_near(parted))))
        finer = {}
        for (own, _), tally in zip(asked, source.table.tally(*(query for _, query in asked)), strict=True):
            bins = source.bins(tally)
            for run in own:
                low, high = self._span(run)
                finer[run] = bins.between(int((bins.lows < low).sum()), int((bins.lows <= high).sum()))
        return finer


def _outside(runs: Sequence[Run], marked: Array) -> list[Run]:
    """Return (i, i + 1) for each bin i that is `marked` and lies in none of the (start, stop) ranges in `runs`."""
    lone = np.flatnonzero(marked).tolist()
    return [(each, each + 1) for each in lone if not any(start <= each < stop for start, stop in runs)]


def build_histogram(
    table: Table, score: Term, probabilities: bool, keys: Sequence[Key], sums: Sequence[Term], where: Term | None
) -> Histogram:
    """Add up `sums` by `keys` and score in one pass: a bin for each score of a small table, or bucket of a large one.

    `probabilities` says whether the scores lie from 0 to 1.
    """
    source = BinSource(table, score, keys, sums, where)
    fine_grid = probability_grid(score) if probabilities else open_grid(score, table.sample(score))
    coarse_grid = coarser(fine_grid)
    tallies_are_dear = table.exact_rows < BUCKETS
    grid = coarse_grid if tallies_are_dear and table.rows < _ROWS_IN_A_FINE_BUCKET * BUCKETS else fine_grid
    [tally] = table.tally(source.query(Key(score) if table.rows <= source.exact_rows else grid))
    bins = source.bins(tally)
    return Histogram(bins.lows, bins.highs, bins.rows, bins.sums, source, grid, coarse_grid)


def _runs(bins: Array, rows: Array, most: int, exact_rows: int) -> list[Run]:
    """Return at most `most` (start, stop) ranges of bins that cover the listed `bins`, skipping the widest gaps.

    `bins` rise, and `rows` has the number of rows in every bin of the histogram. A gap of up to `exact_rows // most`
    rows is not worth skipping.
    """
    rows_before = np.concatenate([[0], np.cumsum(rows)])
    gaps = rows_before[bins[1:]] - rows_before[bins[:-1] + 1]  # gaps[j]: the rows between bins[j] and bins[j + 1]
    widest = np.argsort(-gaps, kind="stable")[: most - 1]
    left_out = np.sort(widest[gaps[widest] > exact_rows // most])
    starts = bins[np.concatenate([[0], left_out + 1])]
    stops = np.append(bins[left_out], bins[-1]) + 1
    return list(zip(starts.tolist(), stops.tolist(), strict=True))


def at_or_above(values: Array) -> Array:
    """Return the cumulative sums from the top along the last axis, ending in zero: [1, 2, 3] gives [6, 5, 3, 0].

    For values by bin of the score, entry i is what a cut at position i flags.
    """
    sums = np.zeros((*values.shape[:-1], values.shape[-1] + 1))
    sums[..., -2::-1] = np.cumsum(values[..., ::-1], axis=-1)
    return sums


def below(values: Array) -> Array:
    """Return the cumulative sums along the last axis, starting from zero: [1, 2, 3] gives [0, 1, 3, 6].

    For values by bin of the score, entry i is what a cut at position i leaves unflagged.
    """
    return at_or_above(values[..., ::-1])[..., ::-1]


def balanced_shares(weights: Array) -> Array:
    """Return each bin's share of each outcome, added over the outcomes, so that a rare one counts as a common one does.

    `weights` has shape (outcomes, bins).
    """
    return np.asarray((weights / np.maximum(weights.sum(axis=1, keepdims=True), tolerances.TINY)).sum(axis=0))


def thinned(weights: Array, most: int) -> Array:
    """Return up to about `most` bin positions at even quantiles of the cases, with every outcome counting equally.

    `weights` has shape (outcomes, bins). The first position is the first bin with any weight. The last is one past the
    final bin, where a cut flags nobody.
    """
    positions = np.flatnonzero(weights.sum(axis=0) > 0)
    if len(positions) > most:
        shares = balanced_shares(weights)[positions]
        share_before = np.cumsum(shares) - shares
        even_steps = np.linspace(0, share_before[-1], most)
        positions = positions[np.unique(np.searchsorted(share_before, even_steps))]
    return np.append(positions, weights.shape[1])
