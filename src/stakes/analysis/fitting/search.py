"""This module finds the cheapest cuts of a histogram, breaks their ties, and marks bins that may hide cheaper ones.

Actions are in order, for ever higher scores. Cut k parts action k from action k + 1: at position i, it gives the bins
from i on the later action. With extra[k, b] what bin b costs more under action k than under action k + 1:

    running[k, i] = sum over b < i of extra[k, b]
    cost of the cuts i_0 <= i_1 <= ... = cost of giving every case the last action + sum over k of running[k, i_k]

Dynamic programming finds the least of that sum, one cut after another:

    least[0, i] = running[0, i]
    least[k, i] = running[k, i] + min over j <= i of least[k - 1, j]

A tie goes to the highest cut, which flags the fewest cases: see `highest_of_cheapest`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from stakes.backends.table import Array
from stakes.core import tolerances

MERGED_BINS = 1024


def highest_of_cheapest(costs: Array, tolerance: float) -> int:
    """Return the highest of the positions whose cost is within `tolerance` of the least.

    This is how ties are broken.
    """
    equally_cheap = np.flatnonzero(costs <= costs.min() + tolerance)
    return int(equally_cheap[-1])


def highest_of_cheapest_by_row(costs: Array) -> Array:
    """Return, for each row of `costs`, the highest of the positions that have exactly its least cost."""
    last_position = costs.shape[1] - 1
    return np.asarray(last_position - costs[:, ::-1].argmin(axis=1))


class BinSums:
    """This holds sums by bin, of shape (rows, bins). Searches under many costs share it, and so merge its bins once."""

    def __init__(self, rows: Array) -> None:
        self.rows, self.bins = rows, int(rows.shape[1])

    @cached_property
    def merged_edges(self) -> Array:
        """The positions that divide the bins into `MERGED_BINS` runs of about equal length."""
        return np.linspace(0, self.bins, MERGED_BINS + 1).astype(np.intp)

    @cached_property
    def merged(self) -> "BinSums":
        """The same sums, with adjacent bins added up into `MERGED_BINS` coarse ones."""
        return BinSums(np.add.reduceat(self.rows, self.merged_edges[:-1], axis=1))


@dataclass(frozen=True)
class ByCut:
    """This is a table of costs of shape (cuts, bins), stored as the product `prices @ sums`.

    With constant costs the sums have two rows, however many cuts there are.
    """

    prices: Array  # (cuts, rows)
    sums: BinSums

    @classmethod
    def from_table(cls, table: Array) -> Self:
        """Wrap a table of costs by (cuts, bins) that is already worked out, as the identity matrix times that table."""
        return cls(np.eye(len(table)), BinSums(table))

    def row(self, cut: int, bins: slice = slice(None)) -> Array:
        """Return one cut's cost in each of these bins of the score: its row of the product `prices @ sums`."""
        [used] = self.prices[cut].nonzero()
        return np.asarray(np.einsum("r,rb->b", self.prices[cut, used], self.sums.rows[used, bins]))

    @property
    def merged(self) -> "ByCut":
        """The same table of costs by cut and bin, with adjacent bins added up into `MERGED_BINS` coarse ones."""
        return ByCut(self.prices, self.sums.merged)


@dataclass(frozen=True)
class _Window:
    """This is the range of positions, from `start` on, at which one cut may be best, with its running cost at each."""

    start: int
    running: Array

    @property
    def positions(self) -> slice:
        """The slice of cut positions that the window covers."""
        return slice(self.start, self.start + len(self.running))

    @property
    def bins(self) -> slice:
        """The slice of bins that lie between the window's positions."""
        return slice(self.start, self.start + len(self.running) - 1)

    def least_up_to(self, values: Array, other: "_Window") -> Array:
        """Return the running minimum of `values`, which are by position in this window, at each of the `other`'s.

        That is the least at or below the position, or infinity if there is none.
        """
        places = np.arange(len(other.running)) + (other.start - self.start + 1)
        return np.append(np.inf, np.minimum.accumulate(values)).take(places, mode="clip")

    def least_from(self, values: Array, other: "_Window") -> Array:
        """Return the reverse running minimum of `values`, given by position in this window, at each of the `other`'s.

        That is the least at or above the position, or infinity if there is none.
        """
        places = np.arange(len(other.running)) + (other.start - self.start)
        return np.append(np.minimum.accumulate(values[::-1])[::-1], np.inf).take(places, mode="clip")


@dataclass(frozen=True)
class CutSearch:
    """This searches a histogram for the cheapest cuts, by dynamic programming.

    `extra` has what each bin costs more below each cut than above it. There is one more position than there are bins.
    Without `allowed`, the first cut may fall anywhere.

    Among many bins, a search of a few merged ones first says in which window each cut can lie.
    """

    extra: ByCut
    slack: ByCut  # as `extra`, but adding up just the cases for which it is negative; or a bound below that
    allowed: Array | None = None  # (positions,): where the first cut may fall
    maybe_allowed: Array | None = None  # (positions,): where it may, or might if the bin that starts there were split

    @property
    def _bins(self) -> int:
        """The number of bins."""
        return self.extra.sums.bins

    def running(self, cut: int, bins: slice = slice(None)) -> Array:
        """Return what one cut adds to the cost at each position among these bins, starting from zero at the first.

        It is the cumulative sum of what each bin costs more under the action below the cut than under that above.
        """
        return np.append(0.0, np.cumsum(self.extra.row(cut, bins), dtype=np.longdouble).astype(float))

    @cached_property
    def _merged(self) -> "tuple[CutSearch, Array] | None":
        """A coarse version of this search, with adjacent bins merged, and the position here of each of its bins' edges.

        It is None if there are few bins already.
        """
        if self._bins <= 2 * MERGED_BINS:
            return None
        edges = self.extra.sums.merged_edges
        allowed = None if self.allowed is None else self.allowed[edges]
        maybe_allowed = None if self.maybe_allowed is None else np.logical_or.reduceat(self.maybe_allowed, edges)
        return CutSearch(self.extra.merged, self.slack.merged, allowed, maybe_allowed), edges

    @cached_property
    def _windows(self) -> list[_Window]:
        """For each cut, the range of positions at which it can be best, with what it adds to the cost at each.

        With many bins, a search on coarser ones narrows the ranges first.
        """
        cuts = range(len(self.extra.prices))
        if self._merged is None:
            return [_Window(0, self.running(cut)) for cut in cuts]
        merged, edges = self._merged
        windows = []
        for cut, own in zip(cuts, merged._could_be_best(np.ones(MERGED_BINS, bool), len(cuts) + 1), strict=True):
            first, last = np.flatnonzero(own)[[0, -1]]
            bins = slice(int(edges[first]), int(edges[min(last + 1, MERGED_BINS)]))
            windows.append(_Window(bins.start, merged._windows[cut].running[first] + self.running(cut, bins)))
        return windows

    @cached_property
    def tolerance(self) -> float:
        """The difference in cost below which two cuts are tied.

        Rounding error grows with the sum of the cases' absolute differences in cost, so it is a tiny share of a bound
        on that sum.
        """
        if self._merged:
            return self._merged[0].tolerance
        cuts = range(len(self.extra.prices))
        size = sum(np.abs(self.extra.row(cut)).sum() + 2 * np.abs(self.slack.row(cut)).sum() for cut in cuts)
        return tolerances.THRESHOLD_COSTS * float(size)

    def _least_up_to_each_cut(self, running: Sequence[Array], allowed: Array | None) -> list[Array]:
        """Return by dynamic programming, for each cut k and position i, the least cost of cuts 0 to k with cut k at i.

        `running` has what each cut adds at each position in its window. The cost is infinite where the first cut has no
        `allowed` position.
        """
        windows = self._windows
        least = [running[0] if allowed is None else np.where(allowed[windows[0].positions], running[0], np.inf)]
        for (before, window), of_cut in zip(pairwise(windows), running[1:], strict=True):
            least.append(of_cut + before.least_up_to(least[-1], window))
        return least

    @cached_property
    def _least_by_cut(self) -> list[Array]:
        """The dynamic programme's table: for each cut k and position i, the least cost of cuts 0 to k with cut k at i.

        Each array covers just that cut's window of positions.
        """
        return self._least_up_to_each_cut([window.running for window in self._windows], self.allowed)

    @cached_property
    def least(self) -> float:
        """The amount that the cheapest cuts add to the cost of giving every case the last action."""
        return float(self._least_by_cut[-1].min())

    def cuts(self) -> list[int]:
        """Return the cheapest position of each cut, the highest if several tie.

        The last cut is chosen first, and each earlier one at or below the one after it.
        """
        last_first = [self._bins]
        for window, least in zip(self._windows[::-1], self._least_by_cut[::-1], strict=True):
            last_first.append(
                window.start + highest_of_cheapest(least[: last_first[-1] + 1 - window.start], self.tolerance)
            )
        return last_first[:0:-1]

    def ties(self) -> Array:
        """Return every position that is as cheap as the best, rising, in a search for one cut.

        `cuts` takes the last.
        """
        return self._windows[0].start + np.flatnonzero(self._least_by_cut[0] <= self.least + self.tolerance)

    def _could_be_best(self, divisible: Array, tolerances_allowed: int = 1) -> list[Array]:
        """Mark, for each cut, the positions in its window where it could be best, or inside whose bin it could be.

        `divisible` marks the bins with several scores. A cut inside bin i does best if just the cases that are cheaper
        below the cut lie there, so it adds at least running[k, i] + slack[k, i]. The same dynamic programme on those
        bounds, run from both ends, bounds the cost of any cuts of which the k-th is in bin i. That must be within
        `tolerances_allowed` tolerances of the least.
        """
        windows, enough = self._windows, self.least + tolerances_allowed * self.tolerance
        bounds = [
            x.running + np.append(self.slack.row(k, x.bins) * divisible[x.bins], 0) for k, x in enumerate(windows)
        ]
        up_to_cut = self._least_up_to_each_cut(bounds, self.maybe_allowed)
        after_cut = np.zeros(len(bounds[-1]))  # by position: the least that the later cuts add, at or above it
        last_first = []
        for cut in reversed(range(len(windows))):
            cost = up_to_cut[cut] + after_cut
            last_first.append((cost < np.inf) & (cost <= enough))
            if cut:
                after_cut = windows[cut].least_from(bounds[cut] + after_cut, windows[cut - 1])
        return last_first[::-1]

    def doubtful(self, divisible: Array) -> Array:
        """Mark the bins inside or at the edge of which a cut could be as cheap as the best, so that they can be split.

        `divisible` marks the bins that hold more than one score.
        """
        doubtful = np.zeros(self._bins, bool)
        for window, could_be_best in zip(self._windows, self._could_be_best(divisible), strict=True):
            doubtful[window.bins] |= could_be_best[:-1] & self._matters(window.bins)
        return doubtful

    def _matters(self, bins: slice) -> Array:
        """Mark those of these bins that are worth splitting, because it matters where a cut falls among their cases.

        Either their cases change the cost, or the constraints stop allowing the first cut somewhere inside them.
        """
        matters: Array = np.zeros(bins.stop - bins.start, bool)
        for table in (self.extra, self.slack):
            matters |= (table.sums.rows[table.prices.any(axis=0), bins] != 0).any(axis=0)
        if self.allowed is not None and self.maybe_allowed is not None:
            matters |= self.maybe_allowed[bins] & ~self.allowed[1:][bins]
        return matters
