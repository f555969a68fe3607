"""A column of text whose values repeat, as just the first row of each value."""

import weakref
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import numpy.typing as npt
import polars as pl

from stakes.io.reading.table import Chunk, holds_categories, holds_text

# Among fewer rows, it does not pay to look. This many of the first rows say whether values repeat.
MANY_ROWS, PROBED_ROWS = 20_000, 2_000


def is_repetitive(text: pl.Series) -> bool:
    return 2 * text.head(PROBED_ROWS).n_unique() < PROBED_ROWS


def own_categories() -> pl.DataType:
    """Not Polars' global ones, in which every value that was ever read would pile up."""
    return pl.Categorical(pl.Categories.random())


@dataclass(frozen=True)
class Repeats:
    firsts: Chunk  # in their order, and with their row numbers
    categories: npt.NDArray[np.intp]  # of each row of the whole chunk
    place_of_category: npt.NDArray[np.intp]  # among the `firsts`

    def spread(self, of_firsts: npt.NDArray[Any]) -> npt.NDArray[Any]:
        """From a value for each of the `firsts` to one for each row."""
        return of_firsts.take(self.place_of_category).take(self.categories)


class RepeatFinder:
    """For one column. A chunk may be asked about several times in a row, and is looked through once."""

    def __init__(self, position: int) -> None:
        self._name = str(position)
        self._last: tuple[weakref.ref[pl.DataFrame], Repeats | None] | None = None

    def of(self, chunk: Chunk) -> Repeats | None:
        if self._last is None or self._last[0]() is not chunk.cells:
            self._last = weakref.ref(chunk.cells), _repeats(chunk, chunk.cells[self._name])
        return self._last[1]


def _repeats(chunk: Chunk, cells: pl.Series) -> Repeats | None:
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
    return Repeats(own, categories, np.searchsorted(firsts, first_row).clip(max=len(firsts) - 1))
