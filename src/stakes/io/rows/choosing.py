"""`--where`: the rows of a file or frame that meet a condition."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np
import polars as pl

from stakes.backends.numpy.evaluator import Evaluator, field
from stakes.backends.table import Array
from stakes.core.arguments import Arg
from stakes.core.errors import StakesError
from stakes.core.truth import FALSE, TRUE, Fault, Truth
from stakes.core.words import counted
from stakes.io.reading.options import Column
from stakes.io.reading.table import Chunk
from stakes.io.rows.reader import RowReader

_LEFT_OUT = "--where left out"


def consulted_columns(truth: Truth | None) -> dict[str, Column]:
    option = f"{Arg.WHERE}; text goes in quotes"  # A shell that eats them turns a value into an unknown column.
    return {_key(name): Column(name, "label", option) for name in (truth.columns if truth else ())}


def _key(name: str) -> str:
    return f"where {name}"


def left_out_note(source: str, left_out: int, rows: int) -> str:
    return f"{_LEFT_OUT} {left_out:,} of the {counted(rows, 'row')} of {source}."


def is_left_out_note(note: str) -> bool:
    return note.startswith(_LEFT_OUT)


def undecided(place: str, fault: Fault) -> StakesError:
    advice = f" Fill it in, name it in the condition ('' or 'NA'), or leave such rows out with {Arg.DROP_MISSING}."
    return StakesError(f"{place}: {Arg.WHERE} cannot be decided, because {fault.message}.{advice * fault.is_missing}")


def require_decided(truth: Truth, block: Evaluator, drop_missing: bool, locate: Callable[[int, str], str]) -> None:
    """`locate` names the cell of a row and a column."""
    for fault in truth.faults if block.array(truth.undecided).any() else ():
        if not (fault.is_missing and drop_missing) and (faulty := block.array(fault.holds)).any():
            raise undecided(locate(int(faulty.argmax()), fault.column), fault)


class Readings:
    """What a condition needs of those of its columns that one reader has."""

    def __init__(self, truth: Truth, reader: RowReader) -> None:
        held = [name for name in truth.columns if _key(name) in reader.positions]
        self.cells = {name: reader.cells(_key(name), truth.texts(name)) for name in held}
        self.fields = {field(each.term): each for each in truth.readings if each.column in self.cells}

    def of(self, chunk: Chunk) -> Mapping[str, Array]:
        """Each is worked out when first needed. Those of another reader's columns are NaN."""

        def read(name: str) -> Array:
            reading = self.fields.get(name)
            return self.cells[reading.column].read(chunk, reading.kind) if reading else np.array(np.nan)

        return _OnDemand(read)

    @property
    def reads_text(self) -> dict[str, bool]:
        cells = self.cells.values()
        return {"decimal": any(x.numbers.has_text for x in cells), "date_order": any(x.days.has_text for x in cells)}


class _OnDemand(dict[str, Array]):
    def __init__(self, read: Callable[[str], Array]) -> None:
        super().__init__()
        self._read = read

    def __missing__(self, name: str) -> Array:
        self[name] = self._read(name)
        return self[name]


class Where:
    """Has a reader keep only the rows that meet the condition, in its one pass, and counts the others."""

    def __init__(self, truth: Truth, reader: RowReader, drop_missing: bool) -> None:
        self._truth, self._reader, self._drop_missing = truth, reader, drop_missing
        self._readings = Readings(truth, reader)
        self.rows = self.left_out = self.dropped = 0
        reader.choose(self._chosen)

    @property
    def notes(self) -> list[str]:
        return [left_out_note(self._reader.name, self.left_out, self.rows)]

    def _chosen(self, chunks: Iterator[Chunk]) -> Iterator[Chunk]:
        self.rows = self.left_out = self.dropped = 0
        yield from map(self._kept, chunks)
        if self.rows and self.left_out + self.dropped == self.rows:
            raise StakesError(f"{Arg.WHERE} leaves none of the {counted(self.rows, 'row')} of {self._reader.name}.")

    def _kept(self, chunk: Chunk) -> Chunk:
        def locate(index: int, column: str) -> str:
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
