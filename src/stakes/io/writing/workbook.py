"""This module writes cases as one sheet, each cell by its type, so that text never becomes a formula, link
or number.
"""

import math
import tempfile
from collections.abc import Callable, Iterable, Iterator
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Any

import polars as pl
import xlsxwriter
from xlsxwriter.exceptions import XlsxFileError

from stakes.core.errors import StakesError, quoted
from stakes.io.reading.formats.sheet_values import Padded
from stakes.io.reading.table import as_clock
from stakes.io.reading.zones import as_local_text
from stakes.io.widths import widened
from stakes.io.writing.layout import OutputLayout, require_flat, text_columns

MOST_ROWS = 1_048_575
MOST_COLUMNS = 16_384
MOST_CHARACTERS = 32_767
# Excel keeps 15 digits, so a longer whole or decimal number stays as it is only as text.
_DIGITS = 15
# Spreadsheets disagree on earlier days, since Excel takes 1900 for a leap year.
_FIRST_DAY = date(1900, 3, 1)
# The ticks in a millisecond, by time unit.
_TICKS = {"ms": 1, "us": 1_000, "ns": 1_000_000}
_TIME_FORMATS = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss", time: "hh:mm:ss", timedelta: "[h]:mm:ss"}


def write_workbook(path: Path, frames: Iterator[pl.DataFrame], layout: OutputLayout) -> None:
    """Write the frames to an .xlsx file as one sheet. Raise first if they are past Excel's limits."""
    _require_room(layout.rows or 0, MOST_ROWS, "rows under a header")
    _require_room(len(layout.headers), MOST_COLUMNS, "columns")
    # Rows wait as frames, so that too many are refused before the slow writing starts.
    held: list[pl.DataFrame] = []
    for frame in frames:
        held.append(frame)
        _require_room(sum(map(len, held)), MOST_ROWS, "rows under a header")
        require_flat(frame)
        for column in text_columns(frame):
            if (column.str.len_chars() > MOST_CHARACTERS).any():
                raise _no_room(MOST_CHARACTERS, f"characters in a cell, and {quoted(column.name)} has more")
    with tempfile.TemporaryDirectory(prefix="stakes-") as scratch:
        options = {"constant_memory": True, "tmpdir": scratch, "use_zip64": True}
        book = xlsxwriter.Workbook(path, options)
        _add_sheet(book, layout, held)
        try:
            book.close()
        except XlsxFileError as error:
            raise OSError(str(error)) from error


def _no_room(most: int, what: str) -> StakesError:
    """Return the error for output past Excel's limit of `most` rows, columns or characters."""
    return StakesError(f"Excel holds at most {most:,} {what}. Write .csv or .parquet instead.")


def _require_room(size: int, most: int, what: str) -> None:
    """Raise if `size` is past Excel's limit of `most`. `what` names the things that are counted."""
    if size > most:
        raise _no_room(most, what)


def _add_sheet(book: Any, layout: OutputLayout, frames: list[pl.DataFrame]) -> None:
    """Add the sheet "decisions" to the workbook, with a frozen header and every row of the frames."""
    sheet, bold = book.add_worksheet("decisions"), book.add_format({"bold": True})
    cells = _CellWriter(book, sheet)
    for position, header in enumerate(layout.headers):
        sheet.set_column(position, position, min(max(len(header) + 2, 12), 40))
        cells.text(0, position, header, bold)
    sheet.freeze_panes(1, 0)
    table = pl.concat(frames, rechunk=False)
    columns: list[Iterable[object]] = [_for_excel(as_local_text(column)) for column in table]
    for position, values in layout.mixed_columns().items():
        columns[position] = values
    for number, row in enumerate(zip(*columns, strict=True), 1):
        for position, value in enumerate(row):
            if value is not None:
                cells.writers.get(type(value), cells.text)(number, position, value)


def _for_excel(column: pl.Series) -> pl.Series:
    """Return the column in a form that Excel can hold: narrow floats widened, and some times as text.

    Excel's times have no zone, no sign and no part finer than a millisecond.
    """
    kind = column.dtype
    if not kind.is_temporal():
        return widened(column)
    is_finer = kind != pl.Date and (column.to_physical() % _TICKS[getattr(kind, "time_unit", "ns")] != 0).any()
    if kind == pl.Duration:
        return as_clock(column) if is_finer or (column.to_physical() < 0).any() else column
    if kind == pl.Time:
        return column.dt.to_string("%H:%M:%S%.f") if is_finer else column
    is_outside = not column.dt.year().is_between(1, 9999).all()
    return column.dt.to_string() if is_finer or is_outside or getattr(kind, "time_zone", None) else column


class _AllDigits(float):
    """This float is written with all its digits. XlsxWriter would use 16, and some doubles need 17."""

    def __format__(self, _: str) -> str:
        """Return the shortest text that reads back as the same double, whatever format is asked for."""
        return repr(float(self))


class _CellWriter:
    """This writes single cells to a sheet. `writers` has the method for each Python type."""

    def __init__(self, book: Any, sheet: Any) -> None:
        """Prepare to write to an XlsxWriter `sheet`, with number formats added to `book` as they are needed."""
        self._sheet = sheet
        self._style = cache(lambda pattern: book.add_format({"num_format": pattern}))
        self.writers: dict[type, Callable[[int, int, Any], object]] = {
            bool: sheet.write_boolean,
            int: self._write_integer,
            float: self._write_float,
            Decimal: self._write_decimal,
            Padded: self._write_padded,
            **dict.fromkeys(_TIME_FORMATS, self._write_time),
        }

    def text(self, row: int, column: int, value: Any, *style: Any) -> None:
        """Write any value as a text cell."""
        value = str(value)
        if value.startswith("<r>") and value.endswith("</r>"):  # XlsxWriter would copy this into the sheet as markup.
            self._sheet.write_rich_string(row, column, value[:1], value[1:2], value[2:], *style)
        else:
            self._sheet.write_string(row, column, value, *style)

    def _write_integer(self, row: int, column: int, value: int) -> None:
        """Write an integer as a number, or as text if it has more digits than Excel keeps."""
        (self._sheet.write_number if abs(value) < 10**_DIGITS else self.text)(row, column, value)

    def _write_padded(self, row: int, column: int, value: Padded) -> None:
        """Write an id as a number whose format shows its leading zeros, so that a lookup finds it in its own sheet."""
        self._sheet.write_number(row, column, value.number, self._style(value.pattern))

    def _write_float(self, row: int, column: int, value: float) -> None:
        """Write a float with all its digits, or as text if it is not finite."""
        if math.isfinite(value):
            self._sheet.write_number(row, column, _AllDigits(value))
        else:
            self.text(row, column, value)

    def _write_decimal(self, row: int, column: int, value: Decimal) -> None:
        """Write a decimal as a number, or as text if it has more digits than Excel keeps."""
        if abs(value) < 10**_DIGITS and Decimal(f"{value:.{_DIGITS}g}") == value:
            self._sheet.write_number(row, column, float(value))
        else:
            self.text(row, column, f"{value:f}")

    def _write_time(self, row: int, column: int, value: date | time | timedelta) -> None:
        """Write a date, time or duration in its format, or as text if it is a day before March 1900."""
        style = self._style(_TIME_FORMATS[type(value)])
        if isinstance(value, timedelta):
            self._sheet.write_number(row, column, value / timedelta(days=1), style)
        elif isinstance(value, date) and value.toordinal() < _FIRST_DAY.toordinal():
            self.text(row, column, value)
        else:
            self._sheet.write_datetime(row, column, value, style)
