"""One sheet of cases. Each cell is written by its type, so text never turns into a formula, link or number."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import polars as pl
import xlsxwriter
from xlsxwriter.exceptions import XlsxFileError

from stakes.core.errors import StakesError, quoted
from stakes.data.widths import widened
from stakes.data.writing.formats import Layout, require_flat

MOST_ROWS = 1_048_575
MOST_COLUMNS = 16_384
MOST_CHARACTERS = 32_767
# Excel keeps 15 digits, so a longer whole number stays whole only as text.
_LONG = 10**15
_TIME_FORMATS = {pl.Date: "yyyy-mm-dd", pl.Datetime: "yyyy-mm-dd hh:mm:ss", pl.Time: "hh:mm:ss"}


def write_workbook(path: Path, frames: Iterator[pl.DataFrame], layout: Layout) -> None:
    _require_room(layout.rows or 0, MOST_ROWS, "rows under a header")
    _require_room(len(layout.headers), MOST_COLUMNS, "columns")
    # Rows wait as frames, so that too many are refused before the slow writing starts.
    held: list[pl.DataFrame] = []
    for frame in frames:
        held.append(pl.DataFrame({column.name: widened(column) for column in frame}))
        _require_room(sum(map(len, held)), MOST_ROWS, "rows under a header")
        require_flat(frame)
        for column in frame.select(pl.selectors.string()):
            if (column.str.len_chars() > MOST_CHARACTERS).any():
                raise _no_room(MOST_CHARACTERS, f"characters in a cell, and {quoted(column.name)} has more")
    with tempfile.TemporaryDirectory(prefix="stakes-") as scratch:
        options = {"constant_memory": True, "tmpdir": scratch, "remove_timezone": True, "use_zip64": True}
        book = xlsxwriter.Workbook(path, options)
        _fill(book, layout, held)
        try:
            book.close()
        except XlsxFileError as error:
            raise OSError(str(error)) from error


def _no_room(most: int, what: str) -> StakesError:
    return StakesError(f"Excel holds at most {most:,} {what}. Write .csv or .parquet instead.")


def _require_room(size: int, most: int, what: str) -> None:
    if size > most:
        raise _no_room(most, what)


def _fill(book: Any, layout: Layout, frames: list[pl.DataFrame]) -> None:
    sheet, bold = book.add_worksheet("decisions"), book.add_format({"bold": True})
    for position, header in enumerate(layout.headers):
        sheet.set_column(position, position, min(max(len(header) + 2, 12), 40))
        sheet.write_string(0, position, header, bold)
    sheet.freeze_panes(1, 0)
    writers = [_cell_writer(book, sheet, kind) for kind in frames[0].dtypes]
    rows = (row for frame in frames for row in frame.iter_rows())
    for number, row in enumerate(rows, 1):
        for position, value in enumerate(row):
            if value is not None:
                writers[position](number, position, value)


def _cell_writer(book: Any, sheet: Any, kind: pl.DataType) -> Callable[[int, int, Any], object]:
    def text(row: int, column: int, value: Any) -> None:
        value = str(value)
        if value.startswith("<r>") and value.endswith("</r>"):  # XlsxWriter would copy this into the sheet as markup.
            sheet.write_rich_string(row, column, value[:1], value[1:2], value[2:])
        else:
            sheet.write_string(row, column, value)

    def number(row: int, column: int, value: Any) -> None:
        fits = abs(value) < (float("inf") if isinstance(value, float) else _LONG)
        (sheet.write_number if fits else text)(row, column, value)

    if kind.is_numeric():
        return number
    if kind == pl.Boolean:
        return lambda row, column, value: sheet.write_boolean(row, column, value)
    for time, pattern in _TIME_FORMATS.items():
        if kind == time:
            style = book.add_format({"num_format": pattern})
            return lambda row, column, value: sheet.write_datetime(row, column, value, style)
    return text
