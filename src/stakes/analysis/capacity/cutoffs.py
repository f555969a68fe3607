"""Where each group's places run out, found by narrowing rather than by sorting every case."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stakes.analysis.tallies.binning import even_grid
from stakes.backends.table import Array, Key, Query, Table
from stakes.core import terms, tolerances
from stakes.core.capacity import Limit
from stakes.core.terms import Term

# Below or above every priority. It is finite, since not every engine has a literal for infinity.
BEYOND = 1e300
_BUCKETS = 1 << 18


@dataclass(frozen=True)
class Pool:
    """Cases that share a capacity, within each group. `whole`: they are unweighted, so places are whole numbers.

    A capacity belongs to a batch. Where these cases are only part of it, or a sample of it, `batch` has its size for
    each group, and they get their proportion of its places.
    """

    table: Table
    group: Key
    weight: Term
    where: Term | None
    whole: bool
    batch: Array | None = None

    @property
    def groups(self) -> int:
        return self.group.size or 1

    @cached_property
    def sizes(self) -> Array:
        [tally] = self.table.tally(Query([self.group], [self.weight], (), self.where))
        return tally.dense(self.groups)[:, 0]

    def slots(self, limit: Limit) -> Array:
        """By group."""
        batch = self.sizes if self.batch is None else self.batch
        if not limit.is_share:
            places = np.full(self.groups, float(limit.size))
        elif self.whole:
            places = np.array([int(size) * limit.size // 1 for size in batch], float)
        else:
            return self.sizes * float(limit.size)
        return np.asarray(places * (self.sizes / np.where(batch > 0, batch, 1)))


@dataclass(frozen=True)
class Cutoffs:
    """By group: cases above `levels` get a place, and the `tied` weight at it gets `shares` of a place each.

    So a level is the priority of the best case that is not fully served; -BEYOND where all are.
    """

    levels: Array
    shares: Array
    tied: Array


def find_cutoffs(pool: Pool, priority: Term, eligible: Term | None, slots: Array) -> Cutoffs:
    where, group = terms.all_of(pool.where, eligible), pool.group
    [first] = pool.table.tally(Query([group], [pool.weight], [priority], where))
    lows, highs = np.full(pool.groups, BEYOND), np.full(pool.groups, -BEYOND)
    inside, rows, above = np.zeros(pool.groups), np.zeros(pool.groups), np.zeros(pool.groups)
    [at] = first.keys
    lows[at], highs[at], inside[at], rows[at] = first.lows[0], first.highs[0], first.sums[0], first.rows
    room = slots * (1 + tolerances.FILLING_PLACES)
    full = inside > room
    while (unsure := full & (lows < highs)).any():
        low = terms.lookup(group.term, np.where(unsure, lows, BEYOND))
        high = terms.lookup(group.term, highs)
        if rows[unsure].sum() <= pool.table.exact_rows:
            key = Key(priority)
        else:
            buckets = int(np.clip(min(_BUCKETS, pool.table.exact_rows) // pool.groups, 8, 1 << 14))
            key = even_grid(priority, low, high - low, buckets)
        between = terms.all_of(where, priority >= low, priority <= high)
        [tally] = pool.table.tally(Query([group, key], [pool.weight], [priority], between))
        owners, weights = tally.keys[0], tally.sums[0]
        ends = np.flatnonzero(np.diff(owners, append=-1)) + 1
        for start, stop in zip([0, *ends[:-1]], ends, strict=True):
            owner, taken = owners[start], np.cumsum(weights[start:stop][::-1])
            count = min(int(np.searchsorted(taken, room[owner] - above[owner], "right")), len(taken) - 1)
            cell = stop - 1 - count
            above[owner] += taken[count - 1] if count else 0
            lows[owner], highs[owner] = tally.lows[0, cell], tally.highs[0, cell]
            inside[owner], rows[owner] = weights[cell], tally.rows[cell]
    left = np.where(full & (slots - above > slots * tolerances.FILLING_PLACES), slots - above, 0)
    return Cutoffs(
        np.where(full, lows, -BEYOND), left / np.where(full, inside, 1), np.where(full & (rows > 1), inside, 0)
    )
