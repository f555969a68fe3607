"""Sheets of an .xlsx workbook."""

import fnmatch
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Literal

import fastexcel
import polars as pl

from stakes.core import limits
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.labels import name_key
from stakes.data.reading.headers import SEARCHED_ROWS, find_header, holds
from stakes.data.reading.options import Column, ReadOptions
from stakes.data.reading.origin import Origin
from stakes.data.reading.ranges import column_number, parse_range
from stakes.data.reading.table import Chunk, Table, as_text, stored_numbers

MOST_CELLS = 50_000_000
_TIMESTAMP = r"^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d+)?$"


class Workbook:
    """With `--range`, every sheet is cut down to those cells, and starts at `first_row`."""

    def __init__(self, origin: Origin) -> None:
        self.name = origin.name
        self._range = parse_range(origin.range) if origin.range else None
        self.first_row = self._range.rows.start + 1 if self._range else 1
        with self._explaining_failure():
            with zipfile.ZipFile(origin.paths[0]) as archive:
                _check_size(archive, self.name)
            self._book = fastexcel.read_excel(origin.paths[0].read_bytes())

    def sheets(self, wanted: str | None) -> Iterator[tuple[str, pl.DataFrame]]:
        """The sheet asked for, or else each visible one that is not empty, as text from `first_row`."""
        names = self._book.sheet_names
        chosen = [name for name in names if wanted is None or name_key(name) == name_key(wanted)]
        if not chosen:
            raise StakesError(f"{self.name} has no sheet {quoted(wanted)} (--sheet). Its sheets are {listing(names)}.")
        for name in chosen:
            with self._explaining_failure():
                sheet = self._book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
                text = self._within_range(sheet)
            if text.height and (wanted is not None or sheet.visible == "visible"):
                yield name, text

    def cells(self, sheet: str, text: pl.DataFrame) -> pl.DataFrame:
        """Each column as text, beside its stored numbers.

        As text, fastexcel rounds numbers to nine decimals. As floats, it also converts text such as 1.234 and 007.
        As booleans, it gives null for exactly the cells that are text or dates, which tells the two apart.
        """
        floats, flags = self._load(sheet, "float"), self._load(sheet, "boolean")
        columns = {}
        for position, (words, values, flag) in enumerate(zip(text, floats, flags, strict=True)):
            is_number = flag.is_not_null() & ~words.is_in(["true", "false"])
            numbers = pl.select(pl.when(is_number).then(values)).to_series()
            columns[str(position)] = as_text(numbers).fill_null(words)
            columns[stored_numbers(position)] = numbers
        return pl.DataFrame(columns)

    def _load(self, sheet: str, dtype: Literal["float", "boolean"]) -> pl.DataFrame:
        with self._explaining_failure():
            return self._within_range(self._book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=dtype))

    def _within_range(self, sheet: fastexcel.ExcelSheet) -> pl.DataFrame:
        cells = sheet.to_polars()
        if self._range is None:
            return cells
        rows, columns = self._range.rows, self._range.columns
        # Empty columns on the left are not loaded, so a position in the frame is not one in the sheet.
        names = [column.name for column in sheet.selected_columns if column.absolute_index in columns]
        return cells.select(names)[rows.start : rows.stop] if names else pl.DataFrame()

    @contextmanager
    def _explaining_failure(self) -> Iterator[None]:
        try:
            yield
        except (zipfile.BadZipFile, zlib.error, fastexcel.FastExcelError, OSError) as error:
            raise StakesError(f"{self.name} is a damaged workbook: {str(error).partition(chr(10))[0]}") from error


def _check_size(archive: zipfile.ZipFile, name: str) -> None:
    if "xl/workbook.xml" not in archive.namelist():
        raise StakesError(f"{name} is a zip archive, not an .xlsx workbook. Unpack or convert it.")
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


class SheetTable(Table):
    def __init__(self, origin: Origin, columns: Collection[Column], options: ReadOptions) -> None:
        book = Workbook(origin)
        fitting: list[str] = []
        best = None
        within = f" in --range {options.range}" if options.range else ""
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
            raise StakesError(f"{origin.name} has these columns on the sheets {listing(fitting)}. Choose with --sheet.")
        _, sheet, text, index, self.headers = best
        self.name = origin.name
        self.advice = f" That is sheet {quoted(sheet)}{within}; --sheet names another."
        self._cells = book.cells(sheet, text)[index + 1 :]
        self._first_row = book.first_row + index + 1
        self.total_rows = self._cells.height

    def chunks(self, positions: Collection[int]) -> Iterator[Chunk]:
        rows = range(self._first_row, self._first_row + self._cells.height)
        yield Chunk(self._cells, rows, 1.0, last=True, whole=self._cells.clone)

    def original(self, cells: pl.DataFrame) -> pl.DataFrame:
        positions = range(len(self.headers))
        return super().original(
            pl.DataFrame({str(p): _typed(cells[str(p)], cells[stored_numbers(p)]) for p in positions})
        )


def _typed(text: pl.Series, numbers: pl.Series) -> pl.Series:
    """A column in the type that all its cells share; text if they share none."""
    present = text.drop_nulls()
    if present.is_empty():
        return text
    if numbers.count() == len(present):
        is_whole = ((numbers == numbers.floor()) & (numbers.abs() < 2**53)).all()
        return numbers.cast(pl.Int64) if is_whole else numbers
    if present.is_in(["true", "false"]).all():
        return text == "true"
    if present.str.contains(_TIMESTAMP).all():
        times = text.str.to_datetime("%Y-%m-%d %H:%M:%S%.f", strict=False)
        if times.count() == len(present):
            return times.dt.date() if present.str.ends_with(" 00:00:00").all() else times
    return text
