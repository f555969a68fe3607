"""This module finds where each group's places run out, by narrowing a range rather than by sorting every case."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stakes.analysis.capacity.pool import Pool
from stakes.analysis.tallies.binning import even_grid, open_grid
from stakes.backends.table import Array, Key, Query, Tally
from stakes.core import terms, tolerances
from stakes.core.terms import Term

# Below or above every priority. It is finite, since not every engine has a literal for infinity.
BEYOND = 1e300
# One round of narrowing shares this many buckets among the groups, within the two bounds for each.
_BUCKETS, _ROWS_IN_A_BUCKET = 1 << 17, 32
_FEWEST_BUCKETS_EACH, _MOST_BUCKETS_EACH = 8, 1 << 14
# A table with at most this many rows is tallied by priority at once, without narrowing.
_ROWS_TO_SORT = 20_000
# The first round looks only at the highest priorities: this many times the places, and this share of the cases more.
_TIMES_THE_PLACES, _SHARE_TO_SPARE = 1.5, 0.02
# It looks at all the cases if that would be most of them anyway, or if the sample is too small to tell.
_MOST_SHARE_ABOVE_FLOOR, _FEWEST_SAMPLED = 0.6, 500
_ONE_GROUP = Key(terms.number(0), 1)


@dataclass(frozen=True)
class Cutoffs:
    """This says where one limit's places run out in each group.

    Cases above their group's level get a place, and those at it share what is left:

        share = (places - weight above the level) / weight at the level
    """

    levels: Array  # (groups,): the priority of the best case that is not fully served; -BEYOND where all are
    shares: Array  # (groups,): the share of a place for each case at the level
    tied: Array  # (groups,): the weight at the level, if that is of several rows; otherwise zero
    room: Array  # (groups,): the same as `shares`, before any rounding down to whole cases

    def share(self, group: Term, priority: Term) -> Term:
        """Return the term for the chance that a case is served under the limit, if it asks to be.

        That is 1 if its `priority` is above its group's cutoff, 0 if it is below, and the share that there is room for
        if it ties.
        """
        level, share_if_tied = terms.lookup(group, self.levels), terms.lookup(group, self.shares)
        return terms.where(priority >= level, terms.where(priority > level, 1.0, share_if_tied), 0.0)


@dataclass(frozen=True)
class Ranking:
    """This asks where the places run out, if a pool's `eligible` cases are served from the highest priority down.

    Each of `choices` is one number of places to try, with an entry for each group. With `pooled`, a last cutoff is
    found too: where all groups together would fill all of the first choice.
    """

    pool: Pool
    priority: Term
    eligible: Term | None
    choices: Sequence[Array]
    pooled: bool = False

    @cached_property
    def where(self) -> Term | None:
        """The condition for the cases that are in the pool and eligible, or None if all are."""
        return terms.all_of(self.pool.where, self.eligible)


class _Search:
    """This narrows down the priority, called the level, at which one set of places runs out in each group.

    Each array has shape (groups,). A group's bracket is a range of priorities that holds its level.
    """

    def __init__(self, ranking: Ranking, where: Term | None, group: Key, slots: Array, tally: Tally) -> None:
        """Start the search for the priority at which each group's capacity, `slots`, runs out, and narrow it once.

        `tally` is of all the cases that meet `where`, by group and then by rising priority.
        """
        self._ranking, self._where, self._group, self._slots = ranking, where, group, slots
        self._room = slots * (1 + tolerances.FILLING_PLACES)
        self.is_full = np.bincount(tally.keys[0], tally.sums[0], len(slots)) > self._room
        self._lows, self._highs = np.full(len(slots), -BEYOND), np.full(len(slots), BEYOND)
        self._weight_inside, self._rows_inside, self._weight_above = np.zeros((3, len(slots)))
        self.narrow(tally)

    @property
    def is_open(self) -> Array:
        """Whether each group is over capacity, with the priority at which that runs out still known only to a range."""
        return np.asarray(self.is_full & (self._lows < self._highs))

    def query(self) -> Query:
        """Return the query for the weight of the cases in the range of priorities that holds each unsettled cutoff.

        It groups them by exact priority if they are few, or else by bucket.
        """
        pool, priority, group, is_open = self._ranking.pool, self._ranking.priority, self._group, self.is_open
        low = terms.lookup(group.term, np.where(is_open, self._lows, BEYOND))
        high = terms.lookup(group.term, self._highs)
        is_few = self._rows_inside[is_open].sum() <= pool.table.exact_rows
        key = Key(priority) if is_few else even_grid(priority, low, high - low, _buckets_each(pool, group))
        return Query(
            [group, key], [pool.weight], [priority], terms.all_of(self._where, priority >= low, priority <= high)
        )

    def narrow(self, tally: Tally) -> None:
        """Shrink the range that holds each group's cutoff to its highest bucket that the capacity cannot wholly serve.

        `tally` is of the cases inside those ranges, by group and then by rising priority.
        """
        [entries] = self.is_open[tally.keys[0]].nonzero()
        if not len(entries):
            return
        groups, weights = tally.keys[0][entries], tally.sums[0, entries]
        starts = np.flatnonzero(np.diff(groups, prepend=-1))
        stops, own = np.append(starts[1:], len(groups)), groups[starts]
        from_top = _sums_from_top(weights, starts, stops)
        fitting = np.add.reduceat(from_top <= (self._room - self._weight_above)[groups], starts, dtype=np.intp)
        # The bracket as a whole does not fit, though added up in this order it may seem to.
        last = np.maximum(stops - 1 - fitting, starts)
        self._weight_above[own] += np.where(last + 1 < stops, from_top.take(last + 1, mode="clip"), 0)
        self._lows[own], self._highs[own] = tally.lows[0, entries[last]], tally.highs[0, entries[last]]
        self._weight_inside[own], self._rows_inside[own] = weights[last], tally.rows[entries[last]]

    def cutoffs(self) -> Cutoffs:
        """Return the priority at which each group's capacity runs out, and the share of the cases tied there that fit.

        Call it once the search has ended in every group.
        """
        slots, is_full = self._slots, self.is_full
        places_left = slots - self._weight_above
        places_left = np.where(is_full & (places_left > slots * tolerances.FILLING_PLACES), places_left, 0)
        shares = places_left / np.where(is_full, self._weight_inside, 1)
        return Cutoffs(
            levels=np.where(is_full, self._lows, -BEYOND),
            shares=shares,
            tied=np.where(is_full & (self._rows_inside > 1), self._weight_inside, 0),
            room=shares,
        )


def _sums_from_top(weights: Array, starts: Array, stops: Array) -> Array:
    """Return the reverse cumulative sums of the weights within each run: a run of [1, 2, 3] gives [6, 5, 3].

    The runs go from `starts` to before `stops`. Those of like length are added up side by side.
    """
    sums, lengths = np.empty(len(weights)), stops - starts
    widths = 1 << np.ceil(np.log2(lengths)).astype(np.intp)
    for width in set(widths.tolist()):
        places = stops[widths == width, None] - 1 - np.arange(width)  # (runs, width), from the top down
        is_own = places >= starts[widths == width, None]
        sums[places[is_own]] = weights.take(places, mode="clip").cumsum(axis=1)[is_own]
    return sums


def find_cutoffs(rankings: Sequence[Ranking]) -> list[list[Cutoffs]]:
    """Return the priority at which each group's capacity runs out, if cases are served from the highest priority down.

    The result is by ranking, and then by each capacity in its `choices`. The rankings are all of one table, and take no
    more passes than the hardest does alone.
    """
    if not rankings:
        return []
    table = rankings[0].pool.table
    samples = _samples(rankings)
    floors = [_safe_floor(ranking, sample) for ranking, sample in zip(rankings, samples, strict=True)]
    searches = _first_round(rankings, samples, floors)
    # Where a group ran out of cases above the floor, some below it may get a place.
    if unsafe := [i for i, floor in enumerate(floors) if floor is not None and not _all_full(rankings[i], searches[i])]:
        again = _first_round([rankings[i] for i in unsafe], [samples[i] for i in unsafe], [None] * len(unsafe))
        for position, own in zip(unsafe, again, strict=True):
            searches[position] = own
    while unsettled := [search for own in searches for search in own if search.is_open.any()]:
        for search, tally in zip(unsettled, table.tally(*(search.query() for search in unsettled)), strict=True):
            search.narrow(tally)
    return [[search.cutoffs() for search in own] for own in searches]


def _samples(rankings: Sequence[Ranking]) -> list[Array | None]:
    """Return a sample of each ranking's priorities in its pool, with -BEYOND, the lowest, for an ineligible case.

    Each is None if the table is small enough to sort whole.
    """
    table = rankings[0].pool.table
    if table.rows <= min(table.exact_rows, _ROWS_TO_SORT):
        return [None] * len(rankings)

    def marked(ranking: Ranking) -> Term:
        """Return the term for a case's priority: -BEYOND if it is not eligible, and BEYOND if it is outside
        the pool.
        """
        own = ranking.priority if ranking.eligible is None else terms.where(ranking.eligible, ranking.priority, -BEYOND)
        return own if ranking.pool.where is None else terms.where(ranking.pool.where, own, BEYOND)

    return [sample[sample < BEYOND] for sample in table.samples(*map(marked, rankings))]


def _safe_floor(ranking: Ranking, sample: Array | None) -> float | None:
    """Return a priority below which the sample shows that no case is likely to be served, so a query can skip them.

    It is None if that would leave out few cases, if the sample is too small, or if all the priorities are the same.
    """
    if sample is None or len(sample) < _FEWEST_SAMPLED or ranking.priority.constant is not None:
        return None
    sizes = ranking.pool.sizes
    needed = np.max(ranking.choices, axis=0)[sizes > 0] / sizes[sizes > 0]
    kept = _TIMES_THE_PLACES * float(needed.max()) + _SHARE_TO_SPARE
    floor = float(np.quantile(sample, 1 - kept, method="lower")) if kept < _MOST_SHARE_ABOVE_FLOOR else -BEYOND
    return floor if floor > sample.min() else None


def _all_full(ranking: Ranking, searches: Sequence[_Search]) -> bool:
    """Return whether the capacity ran out in every group that has cases, for each capacity that the ranking tries."""
    has_cases = ranking.pool.sizes > 0
    return all(search.is_full[has_cases].all() for search in searches[: len(ranking.choices)])


def _first_round(
    rankings: Sequence[Ranking], samples: Sequence[Array | None], floors: Sequence[float | None]
) -> list[list[_Search]]:
    """Start the searches for where capacity runs out, in one pass that skips the cases below each ranking's floor.

    The result is by ranking, and then by capacity tried. All groups have the same buckets of priority, set from the
    `samples`, so that one tally starts every search of a ranking.
    """
    queries = []
    for ranking, sample, floor in zip(rankings, samples, floors, strict=True):
        pool, priority = ranking.pool, ranking.priority
        if priority.constant is not None:
            key = _ONE_GROUP
        elif sample is None:
            key = Key(priority)
        else:
            ranked = sample[sample > -BEYOND] if floor is None else sample[sample >= floor]
            key = open_grid(priority, ranked if len(ranked) else np.zeros(1), _buckets_each(pool, pool.group))
        where = terms.all_of(ranking.where, None if floor is None else priority >= floor)
        queries.append(Query([pool.group, key], [pool.weight], [priority], where))
    searches = []
    for ranking, query, tally in zip(rankings, queries, rankings[0].pool.table.tally(*queries), strict=True):
        searches.append([_Search(ranking, query.where, ranking.pool.group, slots, tally) for slots in ranking.choices])
        if ranking.pooled:
            slots = ranking.choices[0].sum(keepdims=True)
            searches[-1].append(_Search(ranking, query.where, _ONE_GROUP, slots, _as_one_group(tally)))
    return searches


def _buckets_each(pool: Pool, group: Key) -> int:
    """Return how many buckets of priority each group gets in one round of narrowing."""
    each = min(_BUCKETS, pool.table.exact_rows, pool.table.rows // _ROWS_IN_A_BUCKET) // (group.size or 1)
    return int(np.clip(each, _FEWEST_BUCKETS_EACH, _MOST_BUCKETS_EACH))


def _as_one_group(tally: Tally) -> Tally:
    """Merge a tally by group and bucket of priority into one in which all the cases are group 0."""
    buckets, bucket_of_entry = np.unique(tally.keys[1], return_inverse=True)
    lows, highs = np.full(len(buckets), np.inf), np.full(len(buckets), -np.inf)
    np.minimum.at(lows, bucket_of_entry, tally.lows[0])
    np.maximum.at(highs, bucket_of_entry, tally.highs[0])
    rows, weights = (np.bincount(bucket_of_entry, each) for each in (tally.rows, tally.sums[0]))
    return Tally([np.zeros(len(buckets), np.intp), buckets], rows, weights[None], lows[None], highs[None])
