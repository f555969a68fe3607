"""Where each group's places run out, found by narrowing rather than by sorting every case."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stakes.analysis.tallies.binning import even_grid
from stakes.backends.table import Array, Key, Query, Table, Tally
from stakes.core import terms, tolerances
from stakes.core.capacity import Limit
from stakes.core.terms import Term

# Below or above every priority. It is finite, since not every engine has a literal for infinity.
BEYOND = 1e300
# One round of narrowing shares this many buckets among the groups, within the two bounds for each.
_BUCKETS = 1 << 18
_FEWEST_BUCKETS_EACH, _MOST_BUCKETS_EACH = 8, 1 << 14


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
        """(groups,): the weight of the cases."""
        [tally] = self.table.tally(Query([self.group], [self.weight], (), self.where))
        return tally.dense(self.groups)[:, 0]

    def slots(self, limit: Limit) -> Array:
        """(groups,): the places of the whole batch, times the share of the batch that these cases are."""
        batch = self.sizes if self.batch is None else self.batch
        if not limit.is_share:
            places = np.full(self.groups, float(limit.size))
        elif self.whole:
            places = np.array([int(size) * limit.size // 1 for size in batch], float)
        else:
            return self.sizes * float(limit.size)
        share_of_batch = self.sizes / np.where(batch > 0, batch, 1)
        return np.asarray(places * share_of_batch)


@dataclass(frozen=True)
class Cutoffs:
    """Cases above their group's level get a place, and those at it share what is left:

    share = (places - weight above the level) / weight at the level
    """

    levels: Array  # (groups,): the priority of the best case that is not fully served; -BEYOND where all are
    shares: Array  # (groups,): the share of a place for each case at the level
    tied: Array  # (groups,): the weight at the level, if that is of several rows; otherwise zero


@dataclass(frozen=True)
class _Brackets:
    """For each group, a range of priorities that holds its level. Each field has shape (groups,)."""

    lows: Array
    highs: Array
    weight_inside: Array
    rows_inside: Array
    weight_above: Array

    def narrow(self, tally: Tally, room: Array) -> None:
        """Shrink each bracket, in place, to its highest bucket that does not wholly fit in the group's `room`.

        `tally` is of the cases inside the brackets, by group and then by rising priority.
        """
        groups, weights = tally.keys[0], tally.sums[0]
        stops = np.flatnonzero(np.diff(groups, append=-1)) + 1
        for start, stop in zip([0, *stops[:-1]], stops, strict=True):
            group = groups[start]
            weight_from_top = np.cumsum(weights[start:stop][::-1])
            room_left = room[group] - self.weight_above[group]
            buckets_served = int(np.searchsorted(weight_from_top, room_left, "right"))
            # The bracket as a whole does not fit, though added up in this order it may seem to.
            buckets_served = min(buckets_served, len(weight_from_top) - 1)
            if buckets_served:
                self.weight_above[group] += weight_from_top[buckets_served - 1]
            entry = stop - 1 - buckets_served
            self.lows[group] = tally.lows[0, entry]
            self.highs[group] = tally.highs[0, entry]
            self.weight_inside[group] = weights[entry]
            self.rows_inside[group] = tally.rows[entry]


def find_cutoffs(pool: Pool, priority: Term, eligible: Term | None, slots: Array) -> Cutoffs:
    """Fill each group's `slots` with its `eligible` cases, from the highest priority down."""
    where = terms.all_of(pool.where, eligible)
    brackets = _widest_brackets(pool, priority, where)
    room = slots * (1 + tolerances.FILLING_PLACES)
    is_full = brackets.weight_inside > room
    while (is_open := is_full & (brackets.lows < brackets.highs)).any():
        brackets.narrow(_tally_inside(pool, priority, where, brackets, is_open), room)

    places_left = slots - brackets.weight_above
    places_left = np.where(is_full & (places_left > slots * tolerances.FILLING_PLACES), places_left, 0)
    return Cutoffs(
        levels=np.where(is_full, brackets.lows, -BEYOND),
        shares=places_left / np.where(is_full, brackets.weight_inside, 1),
        tied=np.where(is_full & (brackets.rows_inside > 1), brackets.weight_inside, 0),
    )


def _widest_brackets(pool: Pool, priority: Term, where: Term | None) -> _Brackets:
    """Each holds all the cases of its group."""
    [tally] = pool.table.tally(Query([pool.group], [pool.weight], [priority], where))
    [present] = tally.keys

    def by_group(values: Array, if_absent: float) -> Array:
        dense = np.full(pool.groups, if_absent)
        dense[present] = values
        return dense

    return _Brackets(
        lows=by_group(tally.lows[0], BEYOND),
        highs=by_group(tally.highs[0], -BEYOND),
        weight_inside=by_group(tally.sums[0], 0.0),
        rows_inside=by_group(tally.rows, 0.0),
        weight_above=np.zeros(pool.groups),
    )


def _tally_inside(pool: Pool, priority: Term, where: Term | None, brackets: _Brackets, is_open: Array) -> Tally:
    """The cases inside the open brackets: by priority if they are few, and otherwise by bucket."""
    low = terms.lookup(pool.group.term, np.where(is_open, brackets.lows, BEYOND))
    high = terms.lookup(pool.group.term, brackets.highs)
    if brackets.rows_inside[is_open].sum() <= pool.table.exact_rows:
        key = Key(priority)
    else:
        buckets_each = min(_BUCKETS, pool.table.exact_rows) // pool.groups
        buckets_each = int(np.clip(buckets_each, _FEWEST_BUCKETS_EACH, _MOST_BUCKETS_EACH))
        key = even_grid(priority, low, high - low, buckets_each)
    inside = terms.all_of(where, priority >= low, priority <= high)
    [tally] = pool.table.tally(Query([pool.group, key], [pool.weight], [priority], inside))
    return tally
