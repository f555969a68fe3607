"""This module checks that a needed column which both files of a join have says the same in both."""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from stakes.backends.table import Array
from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, quoted
from stakes.io.reading.headers import holds
from stakes.io.reading.options import Column
from stakes.io.reading.table import Chunk, as_text, holds_values
from stakes.io.rows.keys import Side
from stakes.io.rows.reader import only_rows

# Numbers within this relative difference are the same, since a spreadsheet keeps only 15 digits.
SAME_NUMBER = 1e-14


def disagreement(column: str, case: str, sources: Sequence[str], values: Sequence[str | None]) -> StakesError:
    """Return the error for a column whose `values` for one case differ between the two `sources`."""
    shown = [f"{quoted(x) if x else 'empty'} in {source}" for source, x in zip(sources, values, strict=True)]
    return StakesError(
        f"Both files have the column {quoted(column)}, and they disagree: for {case} it is {' but '.join(shown)}. "
        f"Remove the one that should not be used or, if that is the first file's, read it under another name with "
        f"{Arg.RENAME}."
    )


def differ(first: Array, second: Array) -> Array:
    """Return a mask of where two float arrays differ by more than rounding in the 15th digit or so. NaN equals NaN."""
    return ~np.isclose(first, second, rtol=SAME_NUMBER, atol=0, equal_nan=True)


def require_agreement(cases: Side, known: Side, needed: Sequence[Column], deciding: Sequence[Column]) -> None:
    """Raise if a `needed` column that both the cases and the outcomes (`known`) have differs for a pair of rows.

    The columns that are `deciding` which rows are used must also agree on the rows that are left out.
    """
    shared = [x for x in needed if holds(cases.reader.headers, x) and holds(known.reader.headers, x)]
    for column in dict.fromkeys(shared):
        partners = np.full(cases.rows, -1, np.int32)
        partners[cases.live.places] = cases.live.found_in(known.live)
        if column in deciding:
            is_only_row = cases.out.found_in(cases.live) < 0
            partners[cases.out.places[is_only_row]] = cases.out.found_in(known.live)[is_only_row]
        places = np.flatnonzero(partners >= 0)
        _require_equal(
            [_ColumnCopy(cases, column), _ColumnCopy(known, column)], np.stack([places, partners.take(places)])
        )


class _ColumnCopy:
    """This reads one file's copy of a shared column at chosen places, which count the file's rows from 0."""

    def __init__(self, side: Side, column: Column) -> None:
        """Find the column in one file of a join, `side`, to compare it with the other file's copy."""
        self.side, self._cells = side, side.reader.cells_of(column)
        self.header = side.reader.headers[self._cells.position].strip()

    def hashes(self, places: Array) -> Array:
        """Return a hash of this column's text in each of the file's rows whose indices are `places`."""
        return self._read_at(places, lambda chunk: self._text(chunk).hash().to_numpy())

    def values(self, places: Array) -> Array:
        """Return this column's cells in the rows whose indices are `places`, as floats that are equal for equal
        numbers, days or labels, however they are written.
        """
        return self._read_at(places, lambda chunk: self._cells.read(chunk, "anything"))

    def texts(self, places: Array) -> Array:
        """Return this column's text in each of the file's rows whose indices are `places`."""
        return self._read_at(places, lambda chunk: self._text(chunk).to_numpy())

    def _text(self, chunk: Chunk) -> pl.Series:
        """Return the chunk's cells as text, with "" for null. Raise if their type cannot be compared."""
        cells = chunk.cells[str(self._cells.position)]
        if not holds_values(cells):
            raise StakesError(f"{self.side.name} has {cells.dtype} values in {quoted(self.header)}. Remove it.")
        return as_text(cells).fill_null("")

    def _read_at(self, places: Array, read: Callable[[Chunk], Array]) -> Array:
        """Scan the file, and return what `read` gives for the rows whose indices are `places`, in that order.

        `read` turns a chunk into an array with a value for each row.
        """
        is_chosen = np.zeros(self.side.rows + 1, bool)
        is_chosen[places] = True
        chunks = only_rows(is_chosen)(self.side.reader.scan([self._cells.position]))
        values: Array = np.concatenate([read(chunk) for chunk in chunks if chunk.cells.height])
        ranks: Array = is_chosen.cumsum().take(places) - 1
        return values[ranks]


def _require_equal(copies: Sequence[_ColumnCopy], pairs: Array) -> None:
    """Raise if a column that both files of a join have differs between them for some pair of joined rows.

    `copies` is the column in each file. `pairs` has the shape (2, pairs), and holds the row indices in each file. Only
    cells that are written differently have to be parsed.
    """
    first, second = copies
    if pairs.size:
        pairs = pairs[:, first.hashes(pairs[0]) != second.hashes(pairs[1])]
    if pairs.size:
        pairs = pairs[:, differ(first.values(pairs[0]), second.values(pairs[1]))]
    if pairs.size:
        texts = [copy.texts(places[:1])[0] for copy, places in zip(copies, pairs, strict=True)]
        raise disagreement(first.header, first.side.case_at(int(pairs[0, 0])), [x.side.name for x in copies], texts)
