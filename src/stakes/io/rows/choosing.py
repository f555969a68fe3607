"""This module carries out `--where`: it keeps the rows of a file or frame that meet a condition."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np
import polars as pl

from stakes.backends.numpy.evaluator import Evaluator, OnDemand, field
from stakes.backends.table import Array
from stakes.core.arguments import Arg
from stakes.core.errors import StakesError
from stakes.core.truth import FALSE, TRUE, Fault, Truth
from stakes.core.words import counted
from stakes.io.reading.options import QUOTING_HINT, Column
from stakes.io.reading.table import Chunk
from stakes.io.rows.reader import RowReader


def consulted_columns(truth: Truth | None) -> dict[str, Column]:
    """Return the columns that the `--where` condition `truth` reads, keyed "where NAME". Empty if there is no
    condition.
    """
    names = truth.columns if truth else ()
    return {_reader_key(name): Column(name, "label", Arg.WHERE, hint=QUOTING_HINT) for name in names}


def _reader_key(name: str) -> str:
    """Return "where NAME", the key under which a reader keeps a column that the `--where` condition reads."""
    return f"where {name}"


def left_out_note(source: str, left_out: int, rows: int) -> str:
    """Return the note that says how many of a source's rows `--where` left out."""
    return f"--where left out {left_out:,} of the {counted(rows, 'row')} of {source}."


def undecided(place: str, fault: Fault) -> StakesError:
    """Return the error for a condition that cannot be decided at `place`, because of a missing or bad cell."""
    advice = f" Fill it in, name it in the condition ('' or 'NA'), or leave such rows out with {Arg.DROP_MISSING}."
    message = f"{place}: {Arg.WHERE} cannot be decided, because {fault.message}."
    return StakesError(message + advice if fault.is_missing else message)


def require_decided(truth: Truth, block: Evaluator, drop_missing: bool, locate: Callable[[int, str], str]) -> None:
    """Raise if a bad cell leaves the `--where` condition (`truth`) neither true nor false for a row of `block`.

    A missing cell that does so raises too, unless `drop_missing`. `locate` gives the words for a cell, from its row's
    index and its column's name.
    """
    for fault in truth.faults if block.array(truth.undecided).any() else ():
        if not (fault.is_missing and drop_missing) and (faulty := block.array(fault.holds)).any():
            raise undecided(locate(int(faulty.argmax()), fault.column), fault)


class Readings:
    """This works out the values that a condition needs, from those of its columns that one reader has."""

    def __init__(self, truth: Truth, reader: RowReader) -> None:
        """Prepare to read as floats those columns of the `--where` condition (`truth`) that the reader has."""
        held = [name for name in truth.columns if _reader_key(name) in reader.positions]
        self.cells = {name: reader.cells(_reader_key(name), truth.texts(name)) for name in held}
        self.fields = {field(each.term): each for each in truth.readings if each.column in self.cells}

    def of(self, chunk: Chunk) -> Mapping[str, Array]:
        """Return a lazy mapping from the name of each input of the `--where` condition to its floats for the chunk's
        rows.

        An input whose column is in the other file of a join is NaN.
        """

        def read(name: str) -> Array:
            """Return the chunk's floats for the condition's input `name`, or a single NaN if this file lacks its
            column.
            """
            reading = self.fields.get(name)
            return self.cells[reading.column].read(chunk, reading.kind) if reading else np.array(np.nan)

        return OnDemand(read)

    @property
    def reads_text(self) -> dict[str, bool]:
        """Whether the condition has read numbers (under "decimal") and dates (under "date_order") from text so far."""
        cells = self.cells.values()
        return {"decimal": any(x.numbers.has_text for x in cells), "date_order": any(x.days.has_text for x in cells)}


class Where:
    """This filter has a reader keep only the rows that meet a condition, in its one pass.

    Of all `rows`, it counts those `left_out` as failing it, and those `dropped` as undecided.
    """

    def __init__(self, truth: Truth, reader: RowReader, drop_missing: bool) -> None:
        """Have the reader keep only the rows that meet the `--where` condition, `truth`.

        With `drop_missing`, a row for which a missing value leaves it undecided is dropped, and is no error.
        """
        self._truth, self._reader, self._drop_missing = truth, reader, drop_missing
        self._readings = Readings(truth, reader)
        self.rows = self.left_out = self.dropped = 0
        reader.choose(self._filter_chunks)

    @property
    def notes(self) -> list[str]:
        """The note on how many rows the condition left out, in a list."""
        return [left_out_note(self._reader.name, self.left_out, self.rows)]

    def _filter_chunks(self, chunks: Iterator[Chunk]) -> Iterator[Chunk]:
        """Yield each chunk with only the rows that meet the condition, and raise at the end if none did."""
        self.rows = self.left_out = self.dropped = 0
        yield from map(self._filter_chunk, chunks)
        if self.rows and self.left_out + self.dropped == self.rows:
            raise StakesError(f"{Arg.WHERE} leaves none of the {counted(self.rows, 'row')} of {self._reader.name}.")

    def _filter_chunk(self, chunk: Chunk) -> Chunk:
        """Return the chunk with only the rows that meet the condition, and count the others."""

        def locate(index: int, column: str) -> str:
            """Return the words for the source, a cell's text and its row, for an error."""
            cells = chunk.cells[str(self._readings.cells[column].position)]
            shown = chunk.show(cells.cast(pl.String).fill_null(""), pl.Series(np.arange(len(cells)) == index))
            return f"{self._reader.name} has {shown}"

        block = Evaluator(self._readings.of(chunk), chunk.cells.height)
        require_decided(self._truth, block, self._drop_missing, locate)
        truth = block.array(self._truth.term)
        self.rows += len(truth)
        self.left_out += int((truth == FALSE).sum())
        self.dropped += int(block.array(self._truth.undecided).sum())
        self._reader.excuse(**self._readings.reads_text)
        return chunk.keeping(pl.Series(truth == TRUE))
