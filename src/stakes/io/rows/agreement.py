"""A needed column that both files of a join have must say the same in both."""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from stakes.backends.table import Array
from stakes.core.errors import StakesError, quoted
from stakes.io.reading.headers import holds
from stakes.io.reading.options import Column
from stakes.io.reading.table import Chunk, as_text, holds_values
from stakes.io.rows.keys import Side
from stakes.io.rows.reader import only_rows

# A spreadsheet keeps 15 digits.
SAME_NUMBER = 1e-14


def disagreement(column: str, case: str, sources: Sequence[str], values: Sequence[str | None]) -> StakesError:
    shown = [f"{quoted(x) if x else 'empty'} in {source}" for source, x in zip(sources, values, strict=True)]
    return StakesError(
        f"Both files have the column {quoted(column)}, and they disagree: for {case} it is {' but '.join(shown)}. "
        "Remove or rename the one that should not be used."
    )


def differ(first: Array, second: Array) -> Array:
    """Of cells that were read as `anything`."""
    return ~np.isclose(first, second, rtol=SAME_NUMBER, atol=0, equal_nan=True)


def require_agreement(cases: Side, known: Side, needed: Sequence[Column], deciding: Sequence[Column]) -> None:
    """Those of the `needed` columns that are `deciding` which rows are used must also agree on the rows left out."""
    shared = [x for x in needed if holds(cases.reader.headers, x) and holds(known.reader.headers, x)]
    for column in dict.fromkeys(shared):
        partners = np.full(cases.rows, -1, np.int32)
        partners[cases.live.places] = cases.live.found_in(known.live)
        if column in deciding:
            is_only_row = cases.out.found_in(cases.live) < 0
            partners[cases.out.places[is_only_row]] = cases.out.found_in(known.live)[is_only_row]
        places = np.flatnonzero(partners >= 0)
        _compare([_Copy(cases, column), _Copy(known, column)], np.stack([places, partners.take(places)]))


class _Copy:
    """One file's copy of the column."""

    def __init__(self, side: Side, column: Column) -> None:
        self.side, self._cells = side, side.reader.cells_of(column)
        self.header = side.reader.headers[self._cells.position].strip()

    def hashes(self, places: Array) -> Array:
        return self._at(places, lambda chunk: self._text(chunk).hash().to_numpy())

    def values(self, places: Array) -> Array:
        return self._at(places, lambda chunk: self._cells.read(chunk, "anything"))

    def texts(self, places: Array) -> Array:
        return self._at(places, lambda chunk: self._text(chunk).to_numpy())

    def _text(self, chunk: Chunk) -> pl.Series:
        cells = chunk.cells[str(self._cells.position)]
        if not holds_values(cells):
            raise StakesError(f"{self.side.name} has {cells.dtype} values in {quoted(self.header)}. Remove it.")
        return as_text(cells).fill_null("")

    def _at(self, places: Array, read: Callable[[Chunk], Array]) -> Array:
        is_chosen = np.zeros(self.side.rows + 1, bool)
        is_chosen[places] = True
        chunks = only_rows(is_chosen)(self.side.reader.scan([self._cells.position]))
        values: Array = np.concatenate([read(chunk) for chunk in chunks if chunk.cells.height])
        ranks: Array = is_chosen.cumsum().take(places) - 1
        return values[ranks]


def _compare(copies: Sequence[_Copy], pairs: Array) -> None:
    """Only cells that are written differently have to be understood."""
    first, second = copies
    if pairs.size:
        pairs = pairs[:, first.hashes(pairs[0]) != second.hashes(pairs[1])]
    if pairs.size:
        pairs = pairs[:, differ(first.values(pairs[0]), second.values(pairs[1]))]
    if pairs.size:
        texts = [copy.texts(places[:1])[0] for copy, places in zip(copies, pairs, strict=True)]
        raise disagreement(first.header, first.side.case_at(int(pairs[0, 0])), [x.side.name for x in copies], texts)
