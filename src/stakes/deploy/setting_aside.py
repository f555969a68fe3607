"""Finding why a row cannot be decided, for a caller that wants the other rows decided all the same."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from stakes.backends.numpy.evaluator import Evaluator
from stakes.backends.table import Array
from stakes.core import limits
from stakes.core.arguments import as_option, spelled
from stakes.core.errors import quoted
from stakes.io.cases.layout import Check
from stakes.io.reading.reader import Arrays, Batch, Reader
from stakes.io.reading.table import Chunk
from stakes.io.reading.values.codes import GroupColumn
from stakes.io.reading.values.conditions import numeric_part
from stakes.io.reading.values.numbers import NumberColumn

_FAULTS = "faults"


class Faults:
    """The first reason why each row of a batch cannot be decided.

    `codes` count the `reasons` from 1, and are 0 for a sound row.
    """

    def __init__(self, rows: int) -> None:
        """Start a record of why each of this many rows cannot be decided, in which no row has a reason yet."""
        self.codes: Array = np.zeros(rows, np.uint16)
        self.reasons: list[str] = []

    def add(self, is_faulty: Array, reason: str) -> None:
        """Record `reason` as why the rows marked in `is_faulty` cannot be decided, unless they already have one."""
        if (is_new := is_faulty & self.is_sound).any():
            self.reasons.append(reason)
            self.codes[is_new] = len(self.reasons)

    def check(self, checks: Sequence[Check], batch: Batch) -> None:
        """Run the checks on the batch, and record a check's message as the reason for each row that fails it first."""
        block = Evaluator(batch.columns, batch.rows)
        for check in checks:
            self.add(~block.array(check.holds), spelled(check.message, as_option))

    @property
    def is_sound(self) -> Array:
        """The mask of the rows that have no fault."""
        return np.asarray(self.codes == 0)

    def reasons_by_row(self) -> pl.Series:
        """Return the reason why each faulty row cannot be decided, in row order. Other rows are left out."""
        return pl.Series(self.reasons, dtype=pl.String).gather(self.codes[~self.is_sound] - 1)


class SparingReader(Reader):
    """A reader that a missing or unreadable cell does not stop.

    `faults_of` gives those rows, whose values mean nothing.

    What is wrong with a whole column, such as two decimal marks, is still an error.
    """

    def _complete_rows(self, chunk: Chunk, gaps: object, whole: Collection[str]) -> Chunk:
        """Return the chunk unchanged, keeping the rows with missing values that the base class would refuse or drop."""
        return chunk

    def _convert(self, chunk: Chunk, done: Arrays) -> Arrays:
        """Return the chunk's columns as arrays by key, with zeros in each row that has a missing or unreadable value.

        An extra entry holds the `Faults`, which say why those rows are bad. `done` has the columns already converted.
        """
        faults = Faults(chunk.cells.height)
        for is_faulty, reason in self._bad_cells(chunk, done):
            faults.add(is_faulty, reason)
        is_sound, arrays = faults.is_sound, {key: np.zeros(chunk.cells.height) for key in self.columns}
        if is_sound.any():
            sound = super()._convert(chunk.keeping(pl.Series(is_sound)), {key: x[is_sound] for key, x in done.items()})
            for key, values in sound.items():
                arrays[key] = np.zeros(len(is_sound), values.dtype)
                arrays[key][is_sound] = values
        return arrays | {_FAULTS: np.array(faults)}

    def _bad_cells(self, chunk: Chunk, done: Collection[str]) -> Iterator[tuple[Array, str]]:
        """Yield (mask of rows, reason) for each way that a column's values can be bad: missing, no number, or no date.

        The columns in `done` are already converted, and are skipped.
        """
        for column in (column for key, column in self.columns.items() if key not in done):
            name = quoted(self.headers[self.source_position(column)].strip())
            if mapped := self.mapped.get(column.position):
                is_unknown, is_excused = mapped.is_unknown(chunk), self._is_knocked_out(column, chunk)
                is_unknown = is_unknown if is_excused is None else is_unknown & ~is_excused
                yield is_unknown.to_numpy(), f"{name} has a label that its map lacks."
            yield column.missing(chunk).to_numpy(), f"{name} has a missing value."
            if isinstance(column, NumberColumn):
                is_bad = ~column.excused(chunk).to_numpy() & ~numeric_part(chunk, column)[0]
                number = f"is not a number, or is past {limits.MAGNITUDE:g}"
                yield is_bad, f"{name} {number if column.truths(chunk) is None else 'is neither true nor false'}."
            elif isinstance(column, GroupColumn):
                yield column.non_dates(chunk).to_numpy(), f"{name} is not a date."


def faults_of(batch: Batch) -> Faults:
    """Remove from the batch, and return, the record of which rows had unreadable values and why.

    If the reader attached no such record, an empty one is returned.
    """
    found: Faults = batch.columns.pop(_FAULTS).item() if _FAULTS in batch.columns else Faults(batch.rows)
    return found


def rows_of(batch: Batch, is_kept: Array) -> Batch:
    """Return the batch with just the rows under the mask."""
    assert batch.frame is not None
    [numbers] = batch.row_numbers  # A batch that keeps every column is never joined to another.
    return replace(
        batch,
        columns={key: values[is_kept] for key, values in batch.columns.items()},
        rows=int(is_kept.sum()),
        row_numbers=[np.asarray(numbers)[is_kept]],
        frame=batch.frame.filter(pl.Series(is_kept)),
    )
