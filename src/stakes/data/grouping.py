"""Running tallies over blocks of rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from stakes.data.table import Array, Key, Query, Tally
from stakes.data.vector import Evaluator

_WORD = 1 << 62
_DENSE_NUMBERS = 1 << 22
_PENDING_ROWS = 1 << 19


def _words(keys: Sequence[Key]) -> list[list[Key]]:
    """Neighbouring keys of known size are packed into one integer."""
    words: list[list[Key]] = []
    for key in keys:
        if words and key.size and 0 < _size(words[-1]) * key.size < _WORD:
            words[-1].append(key)
        else:
            words.append([key])
    return words


def _size(word: Sequence[Key]) -> int:
    return math.prod(key.size or 0 for key in word)


def _pack(word: Sequence[Key], block: Evaluator) -> tuple[int, Any]:
    """The packed key as a part common to all rows, and the rest (None if there is none)."""
    common, rest, stride = 0, None, _size(word)
    for key in word:
        stride //= key.size or 1
        digit = block(key.term)
        if not np.ndim(digit):
            common += int(digit) * stride
        elif rest is None:
            narrow = np.min_scalar_type(stride * (key.size or 1))
            rest = digit if stride == 1 else np.multiply(digit, stride, dtype=narrow, casting="unsafe")
        else:
            rest = np.add(rest, np.multiply(digit, stride, dtype=rest.dtype, casting="unsafe"))
    return common, None if rest is None else rest.astype(np.intp, copy=False)


def _unpack(word: Sequence[Key], packed: Array) -> list[Array]:
    if word[0].size is None:
        return [packed]
    digits = []
    for key in reversed(word):
        packed, digit = np.divmod(packed, key.size or 1)
        digits.append(digit)
    return digits[::-1]


@dataclass
class _Totals:
    rows: Array
    sums: Array
    lows: Array
    highs: Array

    @classmethod
    def empty(cls, query: Query, size: int) -> "_Totals":
        extremes = (len(query.extremes), size)
        sums = np.zeros((len(query.sums), size))
        return cls(np.zeros(size, np.int64), sums, np.full(extremes, np.inf), np.full(extremes, -np.inf))


class DenseTally:
    """A slot for every possible key."""

    def __init__(self, query: Query) -> None:
        self.query = query
        self.totals = _Totals.empty(query, _size(query.keys))

    def add(self, block: Evaluator) -> None:
        start, index = _pack(self.query.keys, block)
        totals = self.totals
        counts = np.array([block.rows]) if index is None else np.bincount(index)
        span = slice(start, start + len(counts))
        totals.rows[span] += counts
        for total, term in zip(totals.sums, self.query.sums, strict=True):
            values = block(term)
            if not np.ndim(values):
                total[span] += counts * values
            else:
                total[span] += values.sum() if index is None else np.bincount(index, values)
        for low, high, term in zip(totals.lows, totals.highs, self.query.extremes, strict=True):
            values = block(term)
            if index is None:
                low[start], high[start] = min(low[start], np.min(values)), max(high[start], np.max(values))
            else:
                np.minimum.at(low[span], index, values)
                np.maximum.at(high[span], index, values)

    def finish(self, others: Sequence["DenseTally"]) -> Tally:
        totals = self.totals
        for other in others:
            totals.rows += other.totals.rows
            totals.sums += other.totals.sums
            np.minimum(totals.lows, other.totals.lows, out=totals.lows)
            np.maximum(totals.highs, other.totals.highs, out=totals.highs)
        used = np.flatnonzero(totals.rows)
        keys = _unpack(self.query.keys, used) if self.query.keys else []
        return Tally(keys, totals.rows[used], totals.sums[:, used], totals.lows[:, used], totals.highs[:, used])


class SparseTally:
    """Only the keys that occur. Rows wait in a list, which is grouped whenever it has doubled."""

    def __init__(self, query: Query) -> None:
        self.query, self.words = query, _words(query.keys)
        nothing = [np.zeros(0, np.intp if word[0].size else float) for word in self.words]
        self.pieces = [(nothing, _Totals.empty(query, 0))]
        self.pending = 0

    def add(self, block: Evaluator) -> None:
        def stacked(terms: Sequence[Any]) -> Array:
            values = np.empty((len(terms), block.rows))
            for row, term in zip(values, terms, strict=True):
                row[:] = block(term)
            return values

        words = []
        for word in self.words:
            if word[0].size is None:
                words.append(stacked([word[0].term])[0])
            else:
                common, rest = _pack(word, block)
                words.append(np.full(block.rows, common) if rest is None else rest + common)
        extremes = stacked(self.query.extremes)
        self.pieces.append(
            (words, _Totals(np.ones(block.rows, np.int64), stacked(self.query.sums), extremes, extremes))
        )
        self.pending += block.rows
        if self.pending > max(_PENDING_ROWS, len(self.pieces[0][1].rows)):
            self._group()

    def _group(self) -> None:
        words = [np.concatenate(word) for word in zip(*(words for words, _ in self.pieces), strict=True)]
        order = np.argsort(words[0]) if len(words) == 1 else np.lexsort(words[::-1])
        words = [word[order] for word in words]
        first = np.zeros(len(order), bool)
        first[:1] = True
        for word in words:
            first[1:] |= word[1:] != word[:-1]
        starts = np.flatnonzero(first)

        def reduced(function: np.ufunc, name: str) -> Array:
            values = np.concatenate([getattr(totals, name) for _, totals in self.pieces], axis=-1).take(order, axis=-1)
            return values if len(starts) == len(order) else function.reduceat(values, starts, axis=-1)

        totals = _Totals(
            reduced(np.add, "rows"), reduced(np.add, "sums"), reduced(np.minimum, "lows"), reduced(np.maximum, "highs")
        )
        self.pieces, self.pending = [([word[starts] for word in words], totals)], 0

    def finish(self, others: Sequence["SparseTally"]) -> Tally:
        self.pieces += [piece for other in others for piece in other.pieces]
        self._group()
        words, totals = self.pieces[0]
        keys = [digit for word, packed in zip(self.words, words, strict=True) for digit in _unpack(word, packed)]
        return Tally(keys, totals.rows, totals.sums, totals.lows, totals.highs)


def running_tally(query: Query, rows: int) -> DenseTally | SparseTally:
    """Dense, unless its slots would take much memory or far outnumber the table's rows."""
    slots = _size(query.keys)
    numbers = slots * (1 + len(query.sums) + 2 * len(query.extremes))
    dense = slots == 1 or (0 < slots <= 4 * rows + 1000 and numbers <= _DENSE_NUMBERS)
    return DenseTally(query) if dense else SparseTally(query)
