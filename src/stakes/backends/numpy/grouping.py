"""These classes group rows by keys and add them up, one block of rows at a time, to answer a `Query`."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from stakes.backends.numpy.evaluator import Evaluator, is_per_row
from stakes.backends.numpy.halves import halves
from stakes.backends.table import Array, Key, Query, Tally

# Keys are packed into one 64-bit integer, a word, as long as they have fewer combinations than this.
_MOST_PACKED_VALUES = 1 << 62
# A dense tally holds at most this many numbers.
_DENSE_NUMBERS = 1 << 23
# A sparse tally lets at least this many rows wait before it groups them.
_PENDING_ROWS = 1 << 19
# The hash table of `_positions` has at least this many slots for each key, and uses Fibonacci hashing.
_SLOTS_EACH = 8
_FIBONACCI = np.uint64(0x9E3779B97F4A7C15)
# `Scatter` looks for a crowded slot in blocks of many rows. It is one that has over this share of a small sample.
_MANY_ROWS = 5_000
_SAMPLED_ROWS = 64
_CROWDED_SHARE = 0.7


def _group_into_words(keys: Sequence[Key]) -> list[list[Key]]:
    """Split a query's grouping keys into consecutive lists, each of which can be packed into one 64-bit integer.

    Only keys with a known number of values can be packed. Any other key gets a list of its own.
    """
    words: list[list[Key]] = []
    for key in keys:
        if words and key.size and 0 < _combinations(words[-1]) * key.size < _MOST_PACKED_VALUES:
            words[-1].append(key)
        else:
            words.append([key])
    return words


def _combinations(word: Sequence[Key]) -> int:
    """Return the product of these grouping keys' numbers of possible values, or 0 if any of those is unknown."""
    return math.prod(key.size or 0 for key in word)


class _PackedKey(NamedTuple):
    """Each row's packed key is `common + rest`, where `rest` is below `span`."""

    common: int  # from the keys that are the same for all rows of the block
    span: int
    rest: Array | None  # from the keys that vary by row; None if none does


def _pack(word: Sequence[Key], block: Evaluator) -> _PackedKey:
    """Combine several grouping keys into one mixed-radix integer for each row. The first key is the most significant.

    The result is (common, span, rest), and a row's integer is `common + rest`. `common` comes from the keys that are
    constant in the block. `rest` is an array of values below `span`, or None if no key varies.
    """
    common, span, rest, stride = 0, 1, None, _combinations(word)
    for key in word:
        size = key.size or 1
        stride //= size
        digit = block(key.term)
        if not is_per_row(digit):
            common += int(digit) * stride
            continue
        span += (size - 1) * stride
        if rest is not None:
            rest = rest + np.multiply(digit, stride, dtype=rest.dtype, casting="unsafe")
        elif stride == 1:
            rest = digit
        else:
            rest = np.multiply(digit, stride, dtype=np.min_scalar_type(stride * size), casting="unsafe")
    return _PackedKey(common, span, rest.view(np.uint8) if rest is not None and rest.dtype == bool else rest)


def _unpack(word: Sequence[Key], packed: Array) -> list[Array]:
    """Split mixed-radix integers back into an array of values for each of the grouping keys in `word`.

    A key with an unknown number of values is never packed, so its array is returned as it is, in a list.
    """
    if word[0].size is None:
        return [packed]
    digits = []
    for key in reversed(word):
        packed, digit = np.divmod(packed, key.size or 1)
        digits.append(digit)
    return digits[::-1]


def _positions(keys: Array, distinct: Array) -> Array:
    """Return the position of each key in `distinct`, which rises and holds them all.

    A hash table gives most positions. Only the keys that collide in it are searched for.
    """
    bits = (_SLOTS_EACH * len(distinct)).bit_length()

    def slots(values: Array) -> Array:
        """Return the slot of each value in the hash table."""
        return np.asarray((values.view(np.uint64) * _FIBONACCI >> np.uint64(64 - bits)).view(np.int64))

    table = np.zeros(1 << bits, np.int32)
    table[slots(distinct)] = np.arange(len(distinct))
    positions = table.take(slots(keys)).astype(np.intp)
    [lost] = (distinct.take(positions) != keys).nonzero()
    positions[lost] = np.searchsorted(distinct, keys.take(lost))
    return positions


@dataclass
class _Totals:
    """These are the running totals of a query for each slot: the rows, the sums, and the least and greatest values.

    `rows` has shape (slots,), and the others have shape (terms, slots).
    """

    rows: Array
    sums: Array
    lows: Array
    highs: Array

    @classmethod
    def empty(cls, query: Query, size: int) -> "_Totals":
        """Return the starting totals of a query for `size` groups: zero counts and sums, and infinite extremes."""
        extremes = (len(query.extremes), size)
        sums = np.zeros((len(query.sums), size))
        return cls(np.zeros(size, np.int64), sums, np.full(extremes, np.inf), np.full(extremes, -np.inf))


class DenseTally:
    """This running tally has a slot for every possible combination of keys.

    A term is often one value for a whole block. Such blocks are only counted, and multiplied out at the end.
    """

    def __init__(self, query: Query) -> None:
        """Start empty totals for the query, with an entry for every possible combination of its grouping keys."""
        self.query = query
        self.totals = _Totals.empty(query, _combinations(query.keys))
        # Rows by slot, for each range of slots (start, span) and each set of values of the terms that were constant.
        self.counted: dict[tuple[int, int, tuple[float, ...]], Array] = {}

    def add(self, block: Evaluator) -> None:
        """Add a block of rows to the running count, sums, minima and maxima of each row's group."""
        start, span, index = _pack(self.query.keys, block)
        totals, values = self.totals, [block(term) for term in self.query.sums]
        kind = (start, span, tuple(0.0 if is_per_row(each) else float(each) for each in values))
        if kind not in self.counted:
            if len(self.counted) * span > _DENSE_NUMBERS // 4:
                self._multiply_out()
            self.counted[kind] = np.zeros(span, np.int64)
        slots, scatter = slice(start, start + span), None if index is None else Scatter(index)
        if scatter is None:
            self.counted[kind] += block.rows
        else:
            scatter.count(self.counted[kind])
        for total, each in zip(totals.sums, values, strict=True):
            if is_per_row(each) and scatter:
                scatter.add(total[slots], each)
            elif is_per_row(each):
                total[start] += each.sum()
        for low, high, term in zip(totals.lows, totals.highs, self.query.extremes, strict=True):
            if scatter:
                scatter.widen(low[slots], high[slots], block(term))
            else:
                least, greatest = block.ends(term)
                low[start], high[start] = min(low[start], least), max(high[start], greatest)

    def _multiply_out(self) -> None:
        """Add the deferred row counts to the totals, and clear them.

        A summed formula that is constant within a block is not added row by row. Its value times the count is added
        here.
        """
        for (start, span, values), counts in self.counted.items():
            self.totals.rows[start : start + span] += counts
            for total, value in zip(self.totals.sums, values, strict=True):
                if value:
                    total[start : start + span] += counts * value
        self.counted = {}

    def completed(self) -> _Totals:
        """Return each group's row count, sums, minima and maxima, after adding in the counts that were deferred."""
        self._multiply_out()
        return self.totals

    def finish(self, others: Sequence["DenseTally"]) -> Tally:
        """Merge in the other threads' totals, and return the counts, sums and extremes of the groups that have rows."""
        totals = self.completed()
        for theirs in (other.completed() for other in others):
            totals.rows += theirs.rows
            totals.sums += theirs.sums
            np.minimum(totals.lows, theirs.lows, out=totals.lows)
            np.maximum(totals.highs, theirs.highs, out=totals.highs)
        used = np.flatnonzero(totals.rows)
        keys = _unpack(self.query.keys, used) if self.query.keys else []
        return Tally(keys, totals.rows[used], totals.sums[:, used], totals.lows[:, used], totals.highs[:, used])


class SparseTally:
    """This running tally holds only the keys that occur.

    Rows wait in a list, which is grouped whenever it has doubled.
    """

    def __init__(self, query: Query) -> None:
        """Start empty totals for the query, which will have an entry only for each group that occurs."""
        self.query, self.words = query, _group_into_words(query.keys)
        nothing = [np.zeros(0, np.intp if word[0].size else float) for word in self.words]
        self.pieces = [(nothing, _Totals.empty(query, 0))]
        self.pending = 0
        # Where the only key is a number and all rows of a block add the same, just the keys are kept, under the values
        # that each row adds. They can then be sorted and counted, which is quicker than `argsort`.
        self.alike: dict[tuple[float, ...], list[Array]] = {}

    def add(self, block: Evaluator) -> None:
        """Buffer the grouping keys and values of a block of rows, and aggregate the buffer by key once it is large."""
        query = self.query
        if (
            [key.size for key in query.keys] == [None]
            and not query.extremes
            and not any(is_per_row(block(x)) for x in query.sums)
        ):
            self.alike.setdefault(tuple(float(block(x)) for x in query.sums), []).append(
                block.array(query.keys[0].term)
            )
            return
        words = []
        for word in self.words:
            if word[0].size is None:
                words.append(block.array(word[0].term).astype(np.float64))
            else:
                common, _, rest = _pack(word, block)
                words.append(
                    np.full(block.rows, common)
                    if rest is None
                    else np.add(rest, common, dtype=np.intp, casting="unsafe")
                )
        # Codes repeat, so a block of them shrinks at once. Other keys wait to be sorted together.
        if len(words) == 1 and self.words[0][0].size:
            ordered = np.sort(words[0])
            distinct = ordered[np.append(True, ordered[1:] != ordered[:-1])]
            words, totals = [distinct], self._totals_by_slot(block, _positions(words[0], distinct), len(distinct))
        else:
            sums, ends = (
                np.array([block.array(term) for term in terms], np.float64).reshape(-1, block.rows)
                for terms in (self.query.sums, self.query.extremes)
            )
            totals = _Totals(np.ones(block.rows, np.int64), sums, ends, ends)
        self.pieces.append((words, totals))
        self.pending += len(totals.rows)
        if self.pending > max(_PENDING_ROWS, len(self.pieces[0][1].rows)):
            self._group()

    def _totals_by_slot(self, block: Evaluator, slots: Array, size: int) -> _Totals:
        """Return the row count, sums, minima and maxima of a block for each of `size` groups.

        `slots` has the index of each row's group.
        """
        totals = _Totals.empty(self.query, size)
        scatter = Scatter(slots)
        scatter.count(totals.rows)
        for total, term in zip(totals.sums, self.query.sums, strict=True):
            if is_per_row(values := block(term)):
                scatter.add(total, values)
            else:
                total[:] = totals.rows * values
        for low, high, term in zip(totals.lows, totals.highs, self.query.extremes, strict=True):
            scatter.widen(low, high, block(term))
        return totals

    def _group(self) -> None:
        """Merge the buffered partial totals into one set, with an entry for each distinct grouping key, in order."""
        words = [np.concatenate(word) for word in zip(*(words for words, _ in self.pieces), strict=True)]
        order = np.argsort(words[-1])
        for word in words[-2::-1]:
            # NumPy sorts small integers by their digits, which is far quicker than `lexsort`.
            narrow = word.astype(np.min_scalar_type(word.max(initial=0))) if word.dtype.kind == "i" else word
            order = order.take(np.argsort(narrow.take(order), kind="stable"))
        words = [word[order] for word in words]
        first = np.zeros(len(order), bool)
        first[:1] = True
        for word in words:
            first[1:] |= word[1:] != word[:-1]
        starts = np.flatnonzero(first)

        def reduced(function: np.ufunc, name: str) -> Array:
            """Return one of the buffered totals ("rows", "sums", "lows" or "highs"), reduced by key with `function`."""
            values = np.concatenate([getattr(totals, name) for _, totals in self.pieces], axis=-1).take(order, axis=-1)
            return values if len(starts) == len(order) else function.reduceat(values, starts, axis=-1)

        totals = _Totals(
            reduced(np.add, "rows"), reduced(np.add, "sums"), reduced(np.minimum, "lows"), reduced(np.maximum, "highs")
        )
        self.pieces, self.pending = [([word[starts] for word in words], totals)], 0

    def finish(self, others: Sequence["SparseTally"]) -> Tally:
        """Merge in the other threads' totals, and return each group's count, sums and extremes, sorted by key."""
        pieces = [piece for each in (self, *others) for piece in each.pieces if len(piece[1].rows)]
        alike = {sums for each in (self, *others) for sums in each.alike}
        counted = [
            _count_distinct([x for each in (self, *others) for x in each.alike.get(sums, ())], sums)
            for sums in sorted(alike)
        ]
        if pieces or len(counted) != 1:
            self.pieces = [*pieces, *counted] or self.pieces
            self._group()
        else:
            self.pieces = counted
        words, totals = self.pieces[0]
        keys = [digit for word, packed in zip(self.words, words, strict=True) for digit in _unpack(word, packed)]
        return Tally(keys, totals.rows, totals.sums, totals.lows, totals.highs)


def _count_distinct(keys: Sequence[Array], sums: Sequence[float]) -> tuple[list[Array], _Totals]:
    """Group rows by one numeric key, where every row adds the same `sums`, and return ([distinct keys], totals).

    `keys` has an array for each block of rows. The distinct keys rise, and the totals have the count of each and that
    count times each of `sums`.
    """
    ordered = np.concatenate(keys, dtype=np.float64)
    ordered.partition(len(ordered) // 2)
    halves(lambda half: ordered[half].sort(), len(ordered))
    is_new = ordered[1:] != ordered[:-1]
    rows = np.broadcast_to(1, len(ordered))
    if not is_new.all():
        starts = np.flatnonzero(np.append(True, is_new))
        ordered, rows = ordered.take(starts), np.diff(starts, append=len(ordered))
    no_extremes = np.empty((0, len(rows)))
    return [ordered], _Totals(rows, np.outer(sums, rows), no_extremes, no_extremes)


def running_tally(query: Query, rows: int) -> DenseTally | SparseTally:
    """Return an empty accumulator for a GROUP BY query on a table of this many rows.

    It is dense, with an entry for every possible group, unless those are unknown, would take much memory or far
    outnumber the rows. Then it is sparse.
    """
    slots = _combinations(query.keys)
    numbers = slots * (1 + len(query.sums) + 2 * len(query.extremes))
    dense = slots == 1 or (0 < slots <= 4 * rows + 1000 and numbers <= _DENSE_NUMBERS)
    return DenseTally(query) if dense else SparseTally(query)


class Scatter:
    """A scatter adds the rows of a block into arrays of totals, each row into its own slot.

    Consecutive writes to one slot wait for each other, so a crowded slot, which has most of the rows, is summed apart.
    """

    def __init__(self, slots: Array) -> None:
        """Prepare to add rows into totals by group, where `slots` has the index of each row's group.

        If most rows are in one group, they are split off, since it is quicker to sum them apart.
        """
        self._crowded = _crowded_slot(slots)
        if self._crowded is not None:
            is_other = slots != self._crowded
            [self._others], self._crowded_row = is_other.nonzero(), int(is_other.argmin())
            self._crowd, slots = len(slots) - len(self._others), slots.take(self._others)
        self._slots = slots.astype(np.intp, copy=False)

    def count(self, totals: Array) -> None:
        """Add the number of rows in each group to that group's entry of `totals`, in place."""
        if self._crowded is not None:
            totals[self._crowded] += self._crowd
        self._add_uncrowded(totals, None)

    def add(self, totals: Array, values: Array) -> None:
        """Add each row's value to the entry of `totals` for that row's group, in place."""
        if self._crowded is not None:
            totals[self._crowded] += self._crowd_only(values, 0).sum()
            values = values.take(self._others)
        self._add_uncrowded(totals, values)

    def widen(self, lows: Array, highs: Array, values: Any) -> None:
        """Update each group's running minimum in `lows` and maximum in `highs` with its rows' values, in place."""
        # `at` is fast only with values of the very type that it writes.
        values = np.asarray(values, np.float64)
        if (slot := self._crowded) is not None:
            crowd = self._crowd_only(values, values[self._crowded_row]) if values.ndim else values
            lows[slot], highs[slot] = np.minimum(lows[slot], crowd.min()), np.maximum(highs[slot], crowd.max())
            values = values.take(self._others) if values.ndim else values
        np.minimum.at(lows, self._slots, values)
        np.maximum.at(highs, self._slots, values)

    def _crowd_only(self, values: Array, for_others: float) -> Array:
        """Return a copy of the values with `for_others` in every row outside the group that has most rows."""
        values = values.astype(np.float64)
        values[self._others] = for_others
        return values

    def _add_uncrowded(self, totals: Array, values: Array | None) -> None:
        """Add each row's value to its group's entry of `totals`, in place. If `values` is None, each row adds 1.

        If one group has most of the rows, those are summed elsewhere, and `values` has only the other rows.
        """
        # `bincount` lets the other thread run meanwhile, but it also writes every empty slot.
        if len(totals) < len(self._slots):
            totals += np.bincount(self._slots, values, len(totals))
        else:
            np.add.at(totals, self._slots, np.asarray(1 if values is None else values, totals.dtype))


def _crowded_slot(slots: Array) -> int | None:
    """Return the group index that makes up over 70% of a small sample of `slots`, which has one for each row.

    Return None if none does, or if the rows are few.
    """
    if len(slots) < _MANY_ROWS:
        return None
    sample = np.sort(slots[:: len(slots) // _SAMPLED_ROWS])
    middle = sample[len(sample) // 2]
    return int(middle) if np.count_nonzero(sample == middle) > _CROWDED_SHARE * len(sample) else None
