"""This module speeds up a column of text whose values repeat, by finding just the first row of each value."""

import weakref
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import numpy.typing as npt
import polars as pl

from stakes.io.reading.table import Chunk, holds_categories, holds_text

# Looking for repeats pays only from MANY_ROWS rows. The first PROBED_ROWS rows show whether there are enough.
MANY_ROWS, PROBED_ROWS = 20_000, 2_000


def is_repetitive(text: pl.Series) -> bool:
    """Return whether the column's first `PROBED_ROWS` rows hold fewer than half that many different values."""
    return 2 * text.head(PROBED_ROWS).n_unique() < PROBED_ROWS


def own_categories() -> pl.DataType:
    """Return a categorical type with categories of its own.

    In Polars' global categories, every value that was ever read would pile up.
    """
    return pl.Categorical(pl.Categories.random())


@dataclass(frozen=True)
class DistinctRows:
    """This holds the first row of each value in a chunk's column, and the way back from those to all its rows."""

    firsts: Chunk  # in their order, and with their row numbers
    categories: npt.NDArray[np.intp]  # of each row of the whole chunk
    place_of_category: npt.NDArray[np.intp]  # among the `firsts`

    def spread(self, per_first: npt.NDArray[Any]) -> npt.NDArray[Any]:
        """Expand an array with one result for each distinct value, in the order of `firsts`, to one for each row of the
        chunk.
        """
        return per_first.take(self.place_of_category).take(self.categories)


class RepeatFinder:
    """This finds the distinct rows of one column, and remembers the last chunk, which is often asked about again."""

    def __init__(self, position: int) -> None:
        self._name = str(position)
        self._last: tuple[weakref.ref[pl.DataFrame], DistinctRows | None] | None = None

    def of(self, chunk: Chunk) -> DistinctRows | None:
        """Return the first row of each distinct value in this column of the chunk, with the map from all its rows to
        those.

        Return None if the column is not long and repetitive text. The answer for the last chunk is cached.
        """
        if self._last is None or self._last[0]() is not chunk.cells:
            self._last = weakref.ref(chunk.cells), _distinct_rows(chunk, chunk.cells[self._name])
        return self._last[1]


def _distinct_rows(chunk: Chunk, cells: pl.Series) -> DistinctRows | None:
    """Return the first row of each distinct value in `cells`, a column of the chunk, with the map from all rows to
    those.

    Return None if `cells` are not long and repetitive text.
    """
    if len(cells) < MANY_ROWS or not holds_text(cells) or not is_repetitive(cells):
        return None
    codes = (cells if holds_categories(cells) else cells.cast(own_categories())).to_physical()
    if codes.has_nulls():
        codes = (codes.cast(pl.Int64) + 1).fill_null(0)
    categories, rows = codes.to_numpy().astype(np.intp), len(cells)
    first_row = np.full(categories.max() + 1, rows)
    np.minimum.at(first_row, categories, np.arange(rows))
    firsts = np.sort(first_row[first_row < rows])
    numbers = chunk.row_numbers
    numbers = firsts + numbers.start if isinstance(numbers, range) else numbers[firsts]
    own = replace(chunk, cells=cells.gather(firsts).to_frame(), row_numbers=numbers, whole=None)
    return DistinctRows(own, categories, np.searchsorted(firsts, first_row).clip(max=len(firsts) - 1))
