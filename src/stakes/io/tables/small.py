"""This module reads small tables as records, whole and exactly. Delimited text needs neither Polars nor NumPy here."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice

from stakes.core import limits
from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, quoted
from stakes.core.labels import MISSING, name_key
from stakes.io.reading import notation
from stakes.io.reading.formats.decoding import TextFile
from stakes.io.reading.formats.delimited import SEPARATORS, DelimitedFile, declared_separator
from stakes.io.reading.headers import SEARCHED_ROWS, holds, position_of
from stakes.io.reading.layout import titles_and_totals
from stakes.io.reading.options import DEFAULTS, Column, ReadOptions
from stakes.io.reading.source.origin import TEXT, WORKBOOK, Origin
from stakes.io.tables.grids import Grid
from stakes.io.tables.printouts import is_command

MOST_ROWS = limits.COUNTED_POLICIES * limits.CLASSES
Record = dict[str, Fraction | str | None]


@dataclass(frozen=True)
class Records:
    """These are the rows of a small table, each a dict by column.

    `columns` are the names asked for that the table has, and `other_columns` the rest of its headers.
    """

    name: str
    columns: list[str]
    other_columns: list[str]
    rows: list[Record]
    row_numbers: list[int]
    notes: list[str]
    sha256: str | None

    def locate(self, index: int) -> str:
        """Return the words for where the record at `index` is in the source, such as "row 3"."""
        return f"row {self.row_numbers[index]}"


@dataclass(frozen=True)
class _HeadedRows:
    """This is a small table's headers and its numbered rows of text. The other fields are as in `InputTable`."""

    headers: list[str]
    rows: Iterator[tuple[int, list[str]]]
    notes: Sequence[str]
    usual_mark: str | None
    advice: str
    if_repeated: str = ""


def read_records(
    source: object,
    required: Sequence[str],
    numbers: Sequence[str],
    texts: Sequence[str],
    options: ReadOptions = DEFAULTS,
    shares: Sequence[str] = (),
) -> Records:
    """Read a small table, with the columns in `numbers` as exact fractions and those in `texts` as text.

    Only the `required` columns must be there. The header of one of the `shares` may say that it holds percentages.
    Remarks and a last row of totals are left out.
    """
    origin = source if isinstance(source, Origin) else Origin(source, options)
    if options.date_order or options.drop_missing:
        option = Arg.DATE_ORDER if options.date_order else Arg.DROP_MISSING
        raise StakesError(f"{option} has no effect on {origin.name}: it is for files of cases.")
    asked = {name: Column(name, "label", "required") for name in [*required, *texts, *numbers]}
    table = (_text_rows if origin.format == TEXT else _table_rows)(origin, [asked[name] for name in required], options)
    headers = [bare if name_key(bare := without_percent(x)) in shares else x for x in table.headers]
    positions = {
        name: position_of(headers, column, origin.name, table.advice, table.if_repeated)[0]
        for name, column in asked.items()
        if name in required or holds(headers, column)
    }
    rows, notes = _data_rows(table, origin)
    numeric = {name: position for name, position in positions.items() if name in numbers}
    values = _parse_number_columns(rows, numeric, origin.name, options.decimal, table.usual_mark)
    for name, position in numeric.items():
        if headers[position] != table.headers[position] and not any("%" in row[position] for row in rows.values()):
            values[name] = _from_percent(values[name], f"{origin.name}: column {quoted(table.headers[position])}")
    *_, last = rows
    if titles_and_totals.looks_like_totals(rows[last]) and any(map(_ends_in_its_sum, values.values())):
        notes.append(f"Left out row {last} of {origin.name}, which holds totals.")
        del rows[last]
    records: list[Record] = [
        {
            name: values[name][index] if name in numeric else _text_or_none(row[position])
            for name, position in positions.items()
        }
        for index, row in enumerate(rows.values())
    ]
    others = titles_and_totals.filled(
        [name for position, name in enumerate(table.headers) if position not in positions.values()]
    )
    return Records(origin.name, list(positions), others, records, list(rows), notes, origin.fingerprint())


def without_percent(header: str) -> str:
    """Return a header such as `Sensitivity (%)` or `Sensitivity, %` without its unit."""
    return re.sub(r"[ ,_]{0,3}(?:\( ?% ?\)|\[%\]|%) *$", "", header)


def _from_percent(column: list[Fraction | None], subject: str) -> list[Fraction | None]:
    """Return a column of percentages as shares. Raise if its largest is above 0 and at most 1, as they may be shares.

    A sheet stores a cell that shows 90% as 0.9, and people write shares under such a header too.
    """
    if 0 < max(value or 0 for value in column) <= 1:
        raise StakesError(
            f"{subject} has no number above 1, so it may hold shares or percentages. "
            "Take the % out of the header, and write 0.9 or 90% for nine in ten."
        )
    return [None if value is None else value / 100 for value in column]


def possible_headers(origin: Origin, options: ReadOptions) -> Iterator[list[str]]:
    """Yield each row that may name the columns, to tell one layout from another before the table is read."""
    if origin.format == TEXT:
        file = TextFile(origin, options.encoding)
        lines = file.decode(next(file.blocks()).data).splitlines()[:SEARCHED_ROWS] or [""]
        marks = re.escape(options.separator or declared_separator(lines[0]) or SEPARATORS)
        yield from (
            [cell.strip(' "') for cell in re.split(f"[{marks}]", line[:10_000])]
            for line in lines
            if not is_command(line)
        )
    elif origin.format == WORKBOOK:
        from stakes.io.reading.formats.workbook import Workbook

        for _, text in Workbook(origin).sheets(options.sheet):
            yield from ([(cell or "").strip() for cell in row] for row in text.head(SEARCHED_ROWS).rows())
    else:
        from stakes.io.reading.formats.opening import open_table

        yield open_table(origin, [], options, keep_all=True).headers


def plain_grid(origin: Origin, options: ReadOptions) -> Grid:
    """Return the header and rows of a frame, or of a file with typed columns, as a rectangle of text.

    Reading stops after far more rows than a confusion matrix can have.
    """
    table = _table_rows(origin, [], options)
    rows = [row for _, row in islice(table.rows, limits.CLASSES * limits.ACTIONS)]
    return Grid([table.headers, *rows], origin.name, table.usual_mark)


def _text_rows(origin: Origin, required: list[Column], options: ReadOptions) -> _HeadedRows:
    """Return the headers and rows of delimited text, without importing Polars."""
    file = DelimitedFile(origin, required, options)

    def numbered_rows() -> Iterator[tuple[int, list[str]]]:
        """Yield each row's number in the file and its trimmed cells."""
        number = file.first_row
        for block in file.blocks():
            rows = file.rows(block.data, number)
            yield from enumerate(([cell.strip() for cell in row] for row in rows), number)
            number += len(rows)

    return _HeadedRows(file.headers, numbered_rows(), file.text.notes, file.usual_mark, file.advice)


def _table_rows(origin: Origin, required: list[Column], options: ReadOptions) -> _HeadedRows:
    """Return the headers and rows, as text, of a frame or of a file in any format but delimited text."""
    from stakes.io.reading.formats.opening import open_table
    from stakes.io.reading.table import text_rows

    table = open_table(origin, required, options, keep_all=True)
    width = len(table.headers)
    rows = (
        (int(number), row)
        for chunk in table.chunks(range(width))
        for number, row in zip(chunk.row_numbers, text_rows(chunk.cells, width), strict=True)
    )
    return _HeadedRows(table.headers, rows, table.notes, table.usual_mark, table.advice, table.if_repeated)


def _data_rows(table: _HeadedRows, origin: Origin) -> tuple[dict[int, list[str]], list[str]]:
    """Return the rows that hold data, by row number, and the notes on the reading.

    Blank rows, dashes, repeated headers and closing remarks are left out. Raise if there are none, or too many.
    """
    numbered = list(islice(table.rows, MOST_ROWS + 1))
    if len(numbered) > MOST_ROWS:
        raise StakesError(f"{origin.name} has more than {MOST_ROWS:,} rows, which is the limit for a table of counts.")
    notes = list(table.notes)
    if origin.format in (TEXT, WORKBOOK):
        footer = titles_and_totals.footer_start([row for _, row in numbered])
        for number, row in numbered[footer:]:
            notes.extend(f"Left out row {number} of {origin.name}, a remark: {quoted(cell)}." for cell in row if cell)
        numbered = numbered[:footer]
    rows = {number: row for number, row in numbered if not titles_and_totals.is_decoration(row, table.headers)}
    if not rows:
        raise StakesError(f"{origin.name} has no rows under its header.")
    return rows, notes


def _parse_number_columns(
    rows: dict[int, list[str]], positions: dict[str, int], source: str, decimal: str | None, usual_mark: str | None
) -> dict[str, list[Fraction | None]]:
    """Return the exact values of the named columns at `positions`, with None for a missing one.

    `decimal` is the mark that the user stated, and `usual_mark` the format's.
    """
    cells = {
        name: {number: row[p] for number, row in rows.items() if row[p].lower() not in notation.MISSING_NUMBER}
        for name, p in positions.items()
    }
    if decimal and all(isinstance(text, notation.Stored) for column in cells.values() for text in column.values()):
        raise StakesError(f"{Arg.DECIMAL} has no effect on {source}: no numbers are read from text.")
    styles = {name: notation.NumberStyle(f"{source}: column {quoted(name)}", decimal) for name in positions}
    for name, style in styles.items():
        notation.observe(style, ((text, f"row {number}") for number, text in cells[name].items()))
    notation.require_settled(styles.values(), usual_mark)
    shared = notation.shared_mark(styles.values(), usual_mark)
    return {
        name: [notation.value(column[row], styles[name].known or shared) if row in column else None for row in rows]
        for name, column in cells.items()
    }


def _text_or_none(cell: str) -> str | None:
    """Return the cell as a plain string, or None if it is empty or a word for a missing value."""
    return None if cell.lower() in MISSING else str(cell)


def _ends_in_its_sum(column: list[Fraction | None]) -> bool:
    """Return whether the last value is the sum of the others, and not zero.

    That tells a row of totals from a model that is named Sum or Total.
    """
    return bool(column[-1]) and column[-1] == sum(value or 0 for value in column[:-1])
