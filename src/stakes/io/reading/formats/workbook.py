"""This module reads the sheets of an .xlsx workbook."""

import fnmatch
import re
import zipfile
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import timedelta
from functools import cached_property
from typing import Literal

import fastexcel
import polars as pl

from stakes.core import limits
from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.labels import name_key
from stakes.io.reading.formats.sheet_values import SheetColumn, error_cells, padded_cells, padding_styles, sheet_xml
from stakes.io.reading.headers import SEARCHED_ROWS, find_header, holds
from stakes.io.reading.options import RANGE_ADVICE, Column, ReadOptions, column_number, parse_range
from stakes.io.reading.source.origin import Origin
from stakes.io.reading.table import Chunk, InputTable, as_text, stored_numbers_name

MOST_CELLS = 50_000_000
# What a zip archive is, if it has a member of this name and is no .xlsx workbook.
_OTHER_ARCHIVES = {
    "xl/workbook.bin": "an .xlsb workbook",
    "META-INF/manifest.xml": "an OpenDocument file",
    "word/document.xml": "a Word document",
    "Index/Document.iwa": "a Numbers document",
    "*.npy": "a set of NumPy arrays",
}
# Read as a date, a duration falls soon after 1900. A later one is taken for a date without asking its format.
_LONGEST_DURATION = timedelta(days=7300)


class Workbook:
    """A workbook loads the sheets of an .xlsx file.

    With `--range`, each is cut down to those cells from `first_row`.
    """

    def __init__(self, origin: Origin) -> None:
        """Open the workbook, and raise if it is damaged or too large."""
        self.name = origin.name
        self._origin = origin
        self._range = parse_range(origin.range) if origin.range else None
        self.first_row = self._range.rows.start + 1 if self._range else 1
        with self._explaining_failure():
            with zipfile.ZipFile(origin.paths[0]) as archive:
                _check_size(archive, self.name)
            self._book = fastexcel.read_excel(origin.paths[0].read_bytes())

    def sheets(self, wanted: str | None) -> Iterator[tuple[str, pl.DataFrame]]:
        """Yield the name and the cells, as text, of the `wanted` sheet, or else of each visible one.

        Skip empty ones.
        """
        names = self._book.sheet_names
        chosen = [name for name in names if wanted is None or name_key(name) == name_key(wanted)]
        if not chosen:
            raise StakesError(
                f"{self.name} has no sheet {quoted(wanted)} ({Arg.SHEET}). Its sheets are {listing(names)}."
            )
        for name in chosen:
            with self._explaining_failure():
                sheet = self._book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
                text = self._within_range(sheet)
            if text.height and (wanted is not None or sheet.visible == "visible"):
                yield name, text

    def cells(self, sheet: str, text: pl.DataFrame) -> pl.DataFrame:
        """Return a frame with two columns for each of a sheet's: its cells as unrounded text, and those that are stored
        as numbers as floats. `text` is what `sheets` gave.

        As text, fastexcel rounds numbers to nine decimals. As floats, it also converts text such as 1.234 and 007. As
        booleans, it gives null for exactly the cells that are text or dates, which tells the two apart.
        """
        floats, flags = self._load(sheet, "float"), self._load(sheet, "boolean")
        columns = {}
        for position, (words, values, flag) in enumerate(zip(text, floats, flags, strict=True)):
            is_number = flag.is_not_null() & ~words.is_in(["true", "false"])
            numbers = pl.select(pl.when(is_number).then(values)).to_series()
            columns[str(position)] = as_text(numbers).fill_null(words)
            columns[stored_numbers_name(position)] = numbers
        return pl.DataFrame(columns)

    def columns(self, sheet: str, cells: pl.DataFrame) -> list[SheetColumn]:
        """Return a sheet's `cells` as columns that tell booleans, dates, times, durations, errors and
        padded ids apart.
        """
        flags, spans = self._load(sheet, "boolean"), self._load(sheet, "duration")
        errors, paddings = self._errors(sheet, cells.height), self.paddings(sheet, cells.height)
        columns = []
        for position, (flag, span) in enumerate(zip(flags, spans, strict=True)):
            text, numbers, place = cells[str(position)], cells[stored_numbers_name(position)], int(span.name)
            text, flag = _with_cells(text, errors.get(place)), flag.set(numbers.is_not_null(), None)
            padding = _with_cells(text.clear(len(text)), paddings.get(place))
            columns.append(SheetColumn(text, numbers, flag, span, padding, self._holds_durations(sheet, place, span)))
        return columns

    def paddings(self, sheet: str, height: int) -> dict[int, dict[int, str]]:
        """Return the number format, such as "00000", of each cell that is shown with leading zeros, by column and then
        row.

        Only the `height` rows that are loaded count.
        """
        with self._explaining_failure(), zipfile.ZipFile(self._origin.paths[0]) as archive:
            styles = padding_styles(archive)
            return self._by_column(padded_cells(sheet_xml(archive, sheet), styles), height) if styles else {}

    def _errors(self, sheet: str, height: int) -> dict[int, dict[int, str]]:
        """Return the text of each error cell, such as #N/A, by column and row, in the `height` rows that are loaded."""
        with self._explaining_failure(), zipfile.ZipFile(self._origin.paths[0]) as archive:
            return self._by_column(error_cells(sheet_xml(archive, sheet)), height)

    def _by_column(self, cells: Iterable[tuple[int, int, str]], height: int) -> dict[int, dict[int, str]]:
        """Group (row, column, text) cells by column, and then by row counted from `first_row`.

        Cells outside the `height` loaded rows are dropped.
        """
        columns: dict[int, dict[int, str]] = {}
        for row, column, text in cells:
            if 0 <= (index := row + 1 - self.first_row) < height:
                columns.setdefault(column, {})[index] = text
        return columns

    def _holds_durations(self, sheet: str, place: int, spans: pl.Series) -> bool:
        """Return whether the sheet's column at `place`, whose values are `spans`, holds durations and not dates.

        Only a cell's format tells 30 hours from 1 January 1900, and only the type that fastexcel infers shows it.
        """
        is_doubtful = (spans < timedelta(0)) | spans.is_between(timedelta(days=1), _LONGEST_DURATION)
        if not is_doubtful.any():
            return False
        row = self.first_row - 1 + is_doubtful.arg_true()[0]
        with self._explaining_failure():
            cell = self._book.load_sheet(
                sheet, header_row=None, skip_rows=row, n_rows=1, use_columns=lambda each: each.absolute_index == place
            )
        return cell.selected_columns[0].dtype == "duration"

    def _load(self, sheet: str, dtype: Literal["float", "boolean", "duration"]) -> pl.DataFrame:
        """Return a sheet's cells within the range, all read as one type, with null where a cell cannot be."""
        with self._explaining_failure():
            return self._within_range(self._book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=dtype))

    def _within_range(self, sheet: fastexcel.ExcelSheet) -> pl.DataFrame:
        """Return a loaded sheet's cells within `--range`, or all of them without it.

        Each column is named by its place in the sheet, since empty ones on the left are not loaded.
        """
        cells = sheet.to_polars().rename({each.name: str(each.absolute_index) for each in sheet.selected_columns})
        if self._range is None:
            return cells
        rows, names = self._range.rows, [name for name in cells.columns if int(name) in self._range.columns]
        return cells.select(names)[rows.start : rows.stop] if names else pl.DataFrame()

    @contextmanager
    def _explaining_failure(self) -> Iterator[None]:
        """Turn a failure to unpack or parse inside the block into an error that calls the workbook damaged."""
        try:
            yield
        except (zipfile.BadZipFile, zlib.error, fastexcel.FastExcelError, OSError, KeyError, SyntaxError) as error:
            raise StakesError(f"{self.name} is a damaged workbook: {str(error).partition(chr(10))[0]}") from error


def _with_cells(text: pl.Series, cells: Mapping[int, str] | None) -> pl.Series:
    """Return the column with `cells`, which are texts by row, written over its own."""
    return text.clone().scatter(list(cells), list(cells.values())) if cells else text


def _check_size(archive: zipfile.ZipFile, name: str) -> None:
    """Raise unless the archive is an .xlsx workbook within the limits on unpacked bytes and on cells."""
    if "xl/workbook.xml" not in archive.namelist():
        kinds = (what for member, what in _OTHER_ARCHIVES.items() if fnmatch.filter(archive.namelist(), member))
        raise StakesError(f"{name} is {next(kinds, 'a zip archive')}, not an .xlsx workbook. Unpack or convert it.")
    size = sum(member.file_size for member in archive.infolist())
    if size > limits.WORKBOOK_UNPACKED_BYTES:
        raise StakesError(
            f"{name} unpacks to {size:,} bytes, and the limit for a workbook is "
            f"{limits.WORKBOOK_UNPACKED_BYTES:,}. Save the sheet as CSV."
        )
    # A sheet is loaded as a full rectangle, so one stray cell far from the table would exhaust memory.
    for member in fnmatch.filter(archive.namelist(), "xl/worksheets/*.xml"):
        with archive.open(member) as sheet:
            corner = re.search(rb'dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"', sheet.read(4096))
        if corner and int(corner[2]) * column_number(corner[1].decode()) > MOST_CELLS:
            raise StakesError(
                f"{name} has a sheet that reaches cell {(corner[1] + corner[2]).decode()}, and the limit is "
                f"{MOST_CELLS:,} cells. Delete the rows and columns beyond the table, or save it as CSV."
            )


class SheetTable(InputTable):
    """This table reads the sheet of a workbook that has the wanted columns, as a single chunk."""

    if_repeated = RANGE_ADVICE

    def __init__(self, origin: Origin, columns: Collection[Column], options: ReadOptions) -> None:
        """Load the sheet whose header has the most of `columns`, and raise if several sheets have them all."""
        book = Workbook(origin)
        fitting: list[str] = []
        best = None
        within = f" in {Arg.RANGE.given(options.range)}" if options.range else ""
        for sheet, text in book.sheets(options.sheet):
            rows = [[cell or "" for cell in row] for row in text.head(SEARCHED_ROWS).rows()]
            index = find_header(rows, columns)
            held = sum(holds(rows[index], column) for column in columns)
            if held == len(columns):
                fitting.append(sheet)
            if best is None or held > best[0]:
                best = held, sheet, text, index, rows[index]
        if best is None:
            raise StakesError(f"{origin.name} is empty{within}.")
        if len(fitting) > 1:
            raise StakesError(
                f"{origin.name} has these columns on the sheets {listing(fitting)}. Choose with {Arg.SHEET}."
            )
        _, sheet, text, index, self.headers = best
        self.name = origin.name
        self.advice = f" That is sheet {quoted(sheet)}{within}; {Arg.SHEET} names another."
        self._book, self._sheet, self._whole = book, sheet, book.cells(sheet, text)
        self._cells = self._whole.with_row_index("row")[index + 1 :]
        self._places = [int(name) for name in text.columns]
        self._mixed: dict[int, SheetColumn] = {}
        self._first_row = book.first_row + index + 1
        self.total_rows = self._cells.height

    def chunks(self, positions: Collection[int]) -> Iterator[Chunk]:
        """Yield all the rows under the header as one chunk, with every column whatever `positions` asks for."""
        rows = range(self._first_row, self._first_row + self._cells.height)
        yield Chunk(self._cells, rows, 1.0, last=True, whole=self._cells.clone)

    def original(self, cells: pl.DataFrame) -> pl.DataFrame:
        """Return a chunk's rows under their own headers, each column in its cells' shared type or else as text."""
        columns = [column.at(cells["row"]) for column in self._stored]
        typed = [column.typed() for column in columns]
        self._mixed = {position: column for position, column in enumerate(columns) if typed[position] is None}
        filled = [column.as_text() if each is None else each for column, each in zip(columns, typed, strict=True)]
        return super().original(pl.DataFrame({str(position): each for position, each in enumerate(filled)}))

    def mixed_columns(self) -> Mapping[int, Sequence[object]]:
        """Return, by position, the cells of the columns that mix types or show leading zeros, each as a value of its
        own type.

        They cover the rows of the last call of `original`, which had to give those columns as text.
        """
        return {position: column.values() for position, column in self._mixed.items()}

    def shows_zeros(self, position: int) -> bool:
        """Return whether the column at a position has a number whose format adds leading zeros."""
        rows = self._book.paddings(self._sheet, self._whole.height).get(self._places[position], ())
        return self._whole[stored_numbers_name(position)].gather(list(rows)).count() > 0

    @cached_property
    def _stored(self) -> list[SheetColumn]:
        """The sheet's columns with each cell's own type, which are loaded only when needed for output."""
        return self._book.columns(self._sheet, self._whole)
