"""Every format looks the same to the reader: an `InputTable` that gives chunks of Polars columns."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from types import MappingProxyType

import numpy as np
import numpy.typing as npt
import polars as pl

from stakes.core.errors import quoted
from stakes.io.reading.batches import row_place
from stakes.io.reading.headers import unique_names
from stakes.io.reading.notation import Stored
from stakes.io.reading.options import Encoding
from stakes.io.reading.zones import unknown_zone
from stakes.io.widths import widened


@dataclass(frozen=True)
class Chunk:
    """A chunk holds consecutive rows of a table, with each column of `cells` named by its position.

    `progress` is the share of the source read so far. Where people lay a table out by hand, `whole` gives every column,
    to tell cases from totals and remarks. If the source has several files, `part` is the one that the row numbers count
    in. `last` says that the chunk ends its file.
    """

    cells: pl.DataFrame
    row_numbers: range | npt.NDArray[np.int64]
    progress: float
    last: bool = False
    whole: Callable[[], pl.DataFrame] | None = None
    may_hold_totals: bool = False
    part: "InputTable | None" = None

    def place(self, index: int) -> str:
        """Return the source's row number for the row at `index`, for a message: "12", or "12 of a.csv" in a folder."""
        return row_place(self.row_numbers[index], self.part.name if self.part else None)

    def keeping(self, mask: pl.Series) -> "Chunk":
        """Return the chunk with only the rows where `mask` is true."""
        if mask.all():
            return self
        numbers = self.row_numbers
        listed = np.arange(numbers.start, numbers.stop) if isinstance(numbers, range) else numbers
        return replace(self, cells=self.cells.filter(mask), row_numbers=listed[mask.to_numpy()], whole=None)

    def show(self, values: pl.Series, mask: pl.Series) -> str | None:
        """Return the first of `values` that `mask` picks, quoted and with its row, for a message.

        None if it picks none.
        """
        if not mask.any():
            return None
        index = mask.arg_true()[0]
        return f"{quoted(values[index])} in row {self.place(index)}"


class InputTable(ABC):
    """An input table is an opened file or frame of any format, which has headers and gives its rows in chunks.

    `usual_mark` is the decimal mark that goes with the format, if one does.
    """

    name: str
    headers: list[str]
    notes: Sequence[str] = ()
    total_rows: int | None = None
    separator: str | None = None
    usual_mark: str | None = None
    encoding: Encoding | None = None
    # These end the error for a column that is not found, and for one that is found twice.
    advice = if_repeated = ""
    # Columns that have proved plain so far, which text may be parsed to directly. `Chunk.whole` still gives text.
    shortcuts: Mapping[int, type[pl.DataType]] = MappingProxyType({})
    # Columns of text that may be given as categories, where that is quicker.
    categories: Collection[int] = ()

    @abstractmethod
    def chunks(self, positions: Collection[int]) -> Iterator[Chunk]:
        """Yield all the rows in order, with at least the columns at these positions."""

    def note_zone(self, name: str, kind: pl.DataType | None) -> None:
        """Add a note, once, if the column `name` is read in UTC because the time zone of its type is not known."""
        if zone := unknown_zone(kind):
            note = f"In {self.name}, column {quoted(name)} is read in UTC: its time zone {quoted(zone)} is not known."
            self.notes = list(dict.fromkeys([*self.notes, note]))

    def mixed_columns(self) -> Mapping[int, Sequence[object]]:
        """Return, by position, the cells of the columns that mix types, each as a Python value of its own type.

        Only a sheet has such columns, so here the result is empty.
        """
        return {}

    def shows_zeros(self, position: int) -> bool:
        """Return whether a column shows numbers with leading zeros. Only a sheet can, so here it is False."""
        return False

    @cached_property
    def found_totals(self) -> dict[tuple[tuple[int, str], ...], list[int]]:
        """A cache, empty at first, of the row numbers of the table's totals, since finding them takes a pass.

        Its key is the position and kind of each wanted column.
        """
        return {}

    @property
    def original_headers(self) -> list[str]:
        """The headers of the source's own columns, without any that were added for elements of vectors."""
        return self.headers

    @property
    def own_positions(self) -> Sequence[int]:
        """The position in a chunk of each of `headers`. For one file of a folder, it is the position in the whole."""
        return range(len(self.headers))

    def original(self, cells: pl.DataFrame) -> pl.DataFrame:
        """Return a chunk's cells as the source stores them, with every column under its own header."""
        names = enumerate(unique_names(self.headers))
        return pl.DataFrame(
            {name: cells.get_column(stored_values_name(at), default=cells[str(at)]) for at, name in names}
        )


def stored_values_name(position: int | str) -> str:
    """Return a name such as "3 as stored", for a chunk's extra column with the original values of the column at
    `position`.

    A chunk has one where it gives the column in another form, such as text, and output needs the original.
    """
    return f"{position} as stored"


def stored_numbers_name(position: int) -> str:
    """Return a name such as "3 as number", for a chunk's extra column with the numbers behind the text at `position`.

    A sheet's numeric cells have those, and so do the value labels of SAS, SPSS and Stata.
    """
    return f"{position} as number"


def holds_categories(cells: pl.Series) -> bool:
    """Return whether the column is categorical or an enum.

    Comparing types would not do: one with named categories does not equal `pl.Categorical`.
    """
    return isinstance(cells.dtype, pl.Categorical | pl.Enum)


def holds_text(cells: pl.Series) -> bool:
    """Return whether the column holds strings or categories."""
    return cells.dtype == pl.String or holds_categories(cells)


def holds_values(cells: pl.Series) -> bool:
    """Return whether the cells can be read as numbers, labels or dates: not nested, binary, objects or durations."""
    return not (cells.dtype.is_nested() or cells.dtype in (pl.Binary, pl.Object, pl.Duration))


def as_text(values: pl.Series) -> pl.Series:
    """Return the values as people write them: in full, and whole numbers without a point."""
    text = widened(values).cast(pl.String)
    return text.str.strip_suffix(".0") if values.dtype.is_float() else text


def as_clock(durations: pl.Series) -> pl.Series:
    """Return durations as the text that a spreadsheet shows and reads: 30:00:00 for thirty hours."""
    length = pl.col("length")
    rest = (length.abs() - pl.duration(hours=length.abs().dt.total_hours())).dt.total_nanoseconds().cast(pl.Time)
    text = pl.concat_str(
        pl.when(length.to_physical() < 0).then(pl.lit("-")).otherwise(pl.lit("")),
        length.abs().dt.total_hours().cast(pl.String).str.zfill(2),
        rest.dt.to_string(":%M:%S%.f"),
    )
    return durations.to_frame("length").select(text.alias(durations.name)).to_series()


def whole_as_integers(numbers: pl.Series) -> pl.Series:
    """Return a column of floats as integers if all are whole, or else unchanged.

    Some formats store every number as a double, and the id 7 should not be written 7.0.
    """
    is_whole = ((numbers == numbers.floor()) & (numbers.abs() < 2**53)).all()
    return numbers.cast(pl.Int64) if is_whole else numbers


def first_filled(cells: pl.DataFrame) -> pl.Series:
    """Return each row's first cell that holds any text, trimmed, or null for a blank row."""
    lead = cells.to_series().str.strip_chars()
    if not lead.has_nulls() and not (lead == "").any():
        return lead
    return cells.select(pl.coalesce(pl.all().str.strip_chars().replace("", None))).to_series()


def is_among(text: pl.Series, words: Collection[str]) -> pl.Series:
    """Return which cells are null or, apart from case and padding, one of the words."""
    return text.str.strip_chars().str.to_lowercase().is_in(list(words)).fill_null(True)


def text_rows(cells: pl.DataFrame, width: int) -> Iterator[list[str]]:
    """Yield the first `width` cells of each row as trimmed text, with "" for null.

    A cell that the source stores as a number is a `Stored` string, whose decimal mark is not in doubt.
    """
    texts, flags = [], []
    for position in range(width):
        values = cells[str(position)]
        if values.dtype.is_nested() or values.dtype in (pl.Binary, pl.Duration):
            values = pl.Series([str(values.dtype)] * len(values))
        texts.append(as_text(values).str.strip_chars().fill_null(""))
        stored = cells.get_column(stored_numbers_name(position), default=values)
        flags.append(stored.is_not_null() & stored.dtype.is_numeric())
    for row, marks in zip(zip(*texts, strict=True), zip(*flags, strict=True), strict=True):
        yield [Stored(text) if is_stored else text for text, is_stored in zip(row, marks, strict=True)]
