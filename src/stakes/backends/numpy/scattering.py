"""Adding a block's rows into their slots."""

from typing import Any

import numpy as np

from stakes.backends.table import Array

# Rows that follow each other into one slot wait for each other. So a slot that has most of many rows is summed apart.
_MANY_ROWS, _SAMPLED_ROWS, _MOST = 5_000, 64, 0.7


class Scatter:
    """`slots` has a small integer for each row."""

    def __init__(self, slots: Array) -> None:
        self._crowded = _crowded_slot(slots)
        if self._crowded is not None:
            is_other = slots != self._crowded
            [self._others], self._crowded_row = is_other.nonzero(), int(is_other.argmin())
            self._crowd, slots = len(slots) - len(self._others), slots.take(self._others)
        self._slots = slots.astype(np.intp, copy=False)

    def count(self, totals: Array) -> None:
        if self._crowded is not None:
            totals[self._crowded] += self._crowd
        self._add(totals, None)

    def add(self, totals: Array, values: Array) -> None:
        if self._crowded is not None:
            totals[self._crowded] += self._of_crowd(values, 0).sum()
            values = values.take(self._others)
        self._add(totals, values)

    def widen(self, lows: Array, highs: Array, values: Any) -> None:
        # `at` is fast only with values of the very type that it writes.
        values = np.asarray(values, np.float64)
        if (slot := self._crowded) is not None:
            crowd = self._of_crowd(values, values[self._crowded_row]) if values.ndim else values
            lows[slot], highs[slot] = np.minimum(lows[slot], crowd.min()), np.maximum(highs[slot], crowd.max())
            values = values.take(self._others) if values.ndim else values
        np.minimum.at(lows, self._slots, values)
        np.maximum.at(highs, self._slots, values)

    def _of_crowd(self, values: Array, for_others: float) -> Array:
        values = values.astype(np.float64)
        values[self._others] = for_others
        return values

    def _add(self, totals: Array, values: Array | None) -> None:
        # `bincount` lets the other thread run meanwhile, but it also writes every empty slot.
        if len(totals) < len(self._slots):
            totals += np.bincount(self._slots, values, len(totals))
        else:
            np.add.at(totals, self._slots, np.asarray(1 if values is None else values, totals.dtype))


def _crowded_slot(slots: Array) -> int | None:
    if len(slots) < _MANY_ROWS:
        return None
    sample = np.sort(slots[:: len(slots) // _SAMPLED_ROWS])
    middle = sample[len(sample) // 2]
    return int(middle) if np.count_nonzero(sample == middle) > _MOST * len(sample) else None
