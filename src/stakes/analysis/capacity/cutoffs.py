"""Where each group's places run out, found by narrowing rather than by sorting every case."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass

import numpy as np

from stakes.analysis.capacity.pool import Pool
from stakes.analysis.tallies.binning import even_grid
from stakes.backends.table import Array, Key, Query, Tally
from stakes.core import terms, tolerances
from stakes.core.terms import Term

# Below or above every priority. It is finite, since not every engine has a literal for infinity.
BEYOND = 1e300
# One round of narrowing shares this many buckets among the groups, within the two bounds for each.
_BUCKETS = 1 << 18
_FEWEST_BUCKETS_EACH, _MOST_BUCKETS_EACH = 8, 1 << 14


@dataclass(frozen=True)
class Cutoffs:
    """Cases above their group's level get a place, and those at it share what is left:

    share = (places - weight above the level) / weight at the level
    """

    levels: Array  # (groups,): the priority of the best case that is not fully served; -BEYOND where all are
    shares: Array  # (groups,): the share of a place for each case at the level
    tied: Array  # (groups,): the weight at the level, if that is of several rows; otherwise zero

    def share(self, group: Term, priority: Term) -> Term:
        """The share of a place that each case gets, if it asks for one."""
        level, share_if_tied = terms.lookup(group, self.levels), terms.lookup(group, self.shares)
        return terms.where(priority > level, 1.0, terms.where(priority < level, 0.0, share_if_tied))


@dataclass(frozen=True)
class _Brackets:
    """For each group, a range of priorities that holds its level. Each field has shape (groups,)."""

    lows: Array
    highs: Array
    weight_inside: Array
    rows_inside: Array
    weight_above: Array

    def narrow(self, tally: Tally, room: Array, is_open: Array) -> None:
        """Shrink each open bracket, in place, to its highest bucket that does not wholly fit in the group's `room`.

        `tally` is of the cases inside the brackets, by group and then by rising priority.
        """
        groups, weights = tally.keys[0], tally.sums[0]
        stops = np.flatnonzero(np.diff(groups, append=-1)) + 1
        for start, stop in zip([0, *stops[:-1]], stops, strict=True):
            group = groups[start]
            if not is_open[group]:
                continue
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


class _Search:
    """For the levels at which one set of places runs out."""

    def __init__(self, widest: _Brackets, slots: Array) -> None:
        self.brackets, self._slots = deepcopy(widest), slots
        self._room = slots * (1 + tolerances.FILLING_PLACES)
        self._is_full = widest.weight_inside > self._room

    @property
    def is_open(self) -> Array:
        """(groups,): whether the level is still in doubt."""
        return self._is_full & (self.brackets.lows < self.brackets.highs)

    def narrow(self, tally: Tally) -> None:
        self.brackets.narrow(tally, self._room, self.is_open)

    def cutoffs(self) -> Cutoffs:
        brackets, slots, is_full = self.brackets, self._slots, self._is_full
        places_left = slots - brackets.weight_above
        places_left = np.where(is_full & (places_left > slots * tolerances.FILLING_PLACES), places_left, 0)
        return Cutoffs(
            levels=np.where(is_full, brackets.lows, -BEYOND),
            shares=places_left / np.where(is_full, brackets.weight_inside, 1),
            tied=np.where(is_full & (brackets.rows_inside > 1), brackets.weight_inside, 0),
        )


def find_cutoffs(pool: Pool, priority: Term, eligible: Term | None, slots: Array) -> Cutoffs:
    """Fill each group's `slots` with its `eligible` cases, from the highest priority down."""
    [cutoffs] = find_cutoffs_for_each(pool, priority, eligible, [slots])
    return cutoffs


def find_cutoffs_for_each(pool: Pool, priority: Term, eligible: Term | None, choices: Sequence[Array]) -> list[Cutoffs]:
    """As `find_cutoffs` for each choice of slots, in no more passes than the hardest takes alone."""
    where = terms.all_of(pool.where, eligible)
    widest = _widest_brackets(pool, priority, where)
    searches = [_Search(widest, slots) for slots in choices]
    # All start from the same brackets, so one tally serves the first round.
    if (is_open := np.logical_or.reduce([search.is_open for search in searches])).any():
        [tally] = pool.table.tally(_query_inside(pool, priority, where, widest, is_open))
        for search in searches:
            search.narrow(tally)
    while unsettled := [search for search in searches if search.is_open.any()]:
        queries = (_query_inside(pool, priority, where, search.brackets, search.is_open) for search in unsettled)
        for search, tally in zip(unsettled, pool.table.tally(*queries), strict=True):
            search.narrow(tally)
    return [search.cutoffs() for search in searches]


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


def _query_inside(pool: Pool, priority: Term, where: Term | None, brackets: _Brackets, is_open: Array) -> Query:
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
    return Query([pool.group, key], [pool.weight], [priority], inside)
