"""The cheapest cuts of a histogram, how a tie between them is broken, and the bins that could hide cheaper ones.

Actions are in order, for ever higher scores. Cut k parts action k from action k + 1: at position i, it gives the bins
from i on the later action. With extra[k, b] what bin b costs more under action k than under action k + 1:

    running[k, i] = sum over b < i of extra[k, b]
    cost of the cuts i_0 <= i_1 <= ... = cost of giving every case the last action + sum over k of running[k, i_k]

Dynamic programming finds the least of that sum, one cut after another:

    least[0, i] = running[0, i]
    least[k, i] = running[k, i] + min over j <= i of least[k - 1, j]

A tie goes to the highest cut, which flags the fewest cases: see `highest_of_cheapest`.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stakes.backends.table import Array
from stakes.core import tolerances


def highest_of_cheapest(costs: Array, tolerance: float) -> int:
    """Breaks a tie between thresholds: of the positions within `tolerance` of the least cost, the highest wins."""
    equally_cheap = np.flatnonzero(costs <= costs.min() + tolerance)
    return int(equally_cheap[-1])


def highest_of_cheapest_by_row(costs: Array) -> Array:
    """From (rows, positions) to (rows,): the same choice for each row, but among exactly equal costs only."""
    last_position = costs.shape[1] - 1
    return np.asarray(last_position - costs[:, ::-1].argmin(axis=1))


@dataclass(frozen=True)
class CutSearch:
    """There is one more position than there are bins. Without `allowed`, the first cut may fall anywhere."""

    extra: Array  # (cuts, bins)
    slack: Array  # (cuts, bins): as `extra`, but adding up just the cases for which it is negative
    allowed: Array | None = None  # (positions,): where the first cut may fall
    hopeful: Array | None = None  # (positions,): where it may, or might if the bin that starts there were split

    @cached_property
    def running(self) -> Array:
        """(cuts, positions)."""
        cuts, bins = self.extra.shape
        running = np.zeros((cuts, bins + 1))
        running[:, 1:] = np.cumsum(self.extra, axis=1, dtype=np.longdouble)
        return running

    @cached_property
    def tolerance(self) -> float:
        """Costs this near are tied. Rounding grows with the cases' own |extra|, which add up to `size` at most."""
        size = float(np.abs(self.extra).sum() + 2 * np.abs(self.slack).sum())
        return tolerances.THRESHOLD_COSTS * size

    @cached_property
    def _least_by_cut(self) -> list[Array]:
        return _least_up_to_each_cut(self.running, self.allowed)

    @cached_property
    def least(self) -> float:
        """What the cheapest cuts add to the cost of giving every case the last action."""
        return float(self._least_by_cut[-1].min())

    def cuts(self) -> list[int]:
        """The cheapest positions. The last cut is chosen first, and each earlier one at or below the one after it."""
        last_first, stop = [], None
        for least in reversed(self._least_by_cut):
            position = highest_of_cheapest(least[:stop], self.tolerance)
            last_first.append(position)
            stop = position + 1
        return last_first[::-1]

    def ties(self) -> Array:
        """With one cut, every position that is as cheap as the best, rising. `cuts` takes the last."""
        return np.flatnonzero(self._least_by_cut[0] <= self.least + self.tolerance)

    def doubtful(self, divisible: Array) -> Array:
        """(bins,): those inside or at the edge of which a cut could be as cheap as the best.

        A cut inside bin i does best if just the cases with a negative extra lie below it, so it adds at least
        running[k, i] + slack[k, i]. The same dynamic programme on those bounds, run from both ends, bounds the cost
        of any cuts of which the k-th is in bin i.
        """
        bounds = self.running.copy()
        bounds[:, :-1] += self.slack * divisible
        up_to_cut = _least_up_to_each_cut(bounds, self.hopeful)
        after_cut = np.zeros(bounds.shape[1])  # by position: the least that the later cuts add, at or above it
        could_be_best = np.zeros(bounds.shape[1], bool)
        for cut in reversed(range(len(bounds))):
            is_possible = up_to_cut[cut] < np.inf
            could_be_best |= is_possible & (up_to_cut[cut] + after_cut <= self.least + self.tolerance)
            from_cut_on = bounds[cut] + after_cut
            after_cut = np.minimum.accumulate(from_cut_on[::-1])[::-1]
        return np.asarray(could_be_best[:-1] & self._matters())

    def _matters(self) -> Array:
        """(bins,): those whose cases change the cost, or inside which the first cut stops being allowed."""
        matters: Array = (self.extra != 0).any(axis=0) | (self.slack != 0).any(axis=0)
        if self.allowed is not None and self.hopeful is not None:
            matters |= self.hopeful[:-1] & ~self.allowed[1:]
        return matters


def _least_up_to_each_cut(running: Array, allowed: Array | None) -> list[Array]:
    """least[k, i] of the formula, for each k. It is infinite where the first cut has no allowed position."""
    least = [running[0] if allowed is None else np.where(allowed, running[0], np.inf)]
    for of_cut in running[1:]:
        least.append(of_cut + np.minimum.accumulate(least[-1]))
    return least
