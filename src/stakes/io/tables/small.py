"""This module reads small tables as records, whole and exactly. Delimited text needs neither Polars nor NumPy here."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import islice

from stakes.core import limits
from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, quoted
from stakes.core.labels import MISSING, name_key
from stakes.core.renaming import Renaming
from stakes.io.reading import notation
from stakes.io.reading.formats.decoding import TextFile
from stakes.io.reading.formats.delimited import SEPARATORS, DelimitedFile, declared_separator
from stakes.io.reading.headers import SEARCHED_ROWS, find_header, holds, position_of
from stakes.io.reading.layout import titles_and_totals
from stakes.io.reading.options import DEFAULTS, Column, ReadOptions
from stakes.io.reading.source.origin import TEXT, WORKBOOK, Origin
from stakes.io.tables.grids import Grid
from stakes.io.tables.headings import without_percent
from stakes.io.tables.printouts import is_command

MOST_ROWS = limits.COUNTED_POLICIES * limits.CLASSES
Record = dict[str, Fraction | str | None]


@dataclass(frozen=True)
class SmallTable:
    """This is a small table's headers, and its rows of text by their numbers in the source.

    A table that `is_turned` has as its rows what the source has as columns. The other fields are as in `InputTable`.
    """

    name: str
    headers: list[str]
    rows: dict[int, list[str]]
    notes: Sequence[str] = ()
    usual_mark: str | None = None
    advice: str = ""
    if_repeated: str = ""
    is_turned: bool = False

    @property
    def row_word(self) -> str:
        """What one of its rows is in the source, for a message."""
        return "column" if self.is_turned else "row"

    @property
    def column_word(self) -> str:
        """What one of its columns is in the source, for a message."""
        return "row" if self.is_turned else "column"

    def column(self, position: int) -> list[str]:
        """Return the cells under the header at this position."""
        return [row[position] for row in self.rows.values()]


@dataclass(frozen=True)
class Records:
    """These are the rows of a small `table`, each a dict by column.

    `columns` are the names asked for that the table has, and `other_columns` the rest of its headers.
    """

    table: SmallTable
    columns: list[str]
    other_columns: list[str]
    rows: list[Record]
    row_numbers: list[int]
    notes: list[str]

    def locate(self, index: int) -> str:
        """Return the words for where the record at `index` is in the source, such as "row 3"."""
        return f"{self.table.row_word} {self.row_numbers[index]}"


_NumberedRows = Iterator[tuple[int, list[str]]]


def open_small(origin: Origin, named: Sequence[str], options: ReadOptions) -> SmallTable:
    """Return the table whose header has the `named` columns, as the source spells them, under any new names."""
    if options.date_order or options.drop_missing:
        option = Arg.DATE_ORDER if options.date_order else Arg.DROP_MISSING
        raise StakesError(f"{option} has no effect on {origin.name}: it is for files of cases.")
    columns = [Column(name, "label", "required") for name in named]
    table, rows = (_text_rows if origin.format == TEXT else _table_rows)(origin, columns, options)
    table = _with_data_rows(table, rows, may_have_remarks=origin.format in (TEXT, WORKBOOK))
    return replace(table, headers=options.rename.applied_to(table.headers, origin.name))


def table_under(grid: Grid, header: int) -> SmallTable:
    """Return the table that the grid's row at index `header` heads."""
    rows = islice(enumerate(grid.rows, grid.first_row), header + 1, None)
    table = SmallTable(grid.source, grid.rows[header], {}, usual_mark=grid.usual_mark)
    return _with_data_rows(table, rows, may_have_remarks=True)


def renamed_grid(grid: Grid, renaming: Renaming) -> Grid:
    """Return the grid with its header under the new names. That is the first row with an old name, or the fullest."""
    if not renaming or not grid.rows:
        return grid
    rows = grid.rows[:SEARCHED_ROWS]
    header = find_header(rows, [Column(old, "label", Arg.RENAME) for old, _ in renaming.pairs])
    return replace(
        grid, rows=[*rows[:header], renaming.applied_to(rows[header], grid.source), *grid.rows[header + 1 :]]
    )


def read_records(
    source: object,
    required: Sequence[str],
    numbers: Sequence[str],
    texts: Sequence[str],
    options: ReadOptions = DEFAULTS,
    shares: Sequence[str] = (),
    meaning: Callable[[str], str] = str,
) -> Records:
    """Read a small table, with the columns in `numbers` as exact fractions and those in `texts` as text.

    The source may be a `SmallTable` that is already open. Only the `required` columns must be there, and `meaning`
    gives the name that a header stands for. The header of one of the `shares` may say that it holds percentages.
    Remarks and a last row of totals are left out.
    """
    table = source if isinstance(source, SmallTable) else open_small(Origin(source, options), required, options)
    asked = {name: Column(name, "label", "required") for name in [*required, *texts, *numbers]}
    headers = [_read_as(header, asked, shares, meaning) for header in table.headers]
    positions = {
        name: position_of(headers, column, table.name, table.advice, table.if_repeated)[0]
        for name, column in asked.items()
        if name in required or holds(headers, column)
    }
    rows, notes = dict(table.rows), list(table.notes)
    numeric = {name: position for name, position in positions.items() if name in numbers}
    values = _parse_number_columns(table, numeric, options.decimal)
    for name, position in numeric.items():
        header = table.headers[position]
        if header != without_percent(header) and not any("%" in cell for cell in table.column(position)):
            values[name] = _from_percent(values[name], f"{table.name}: {table.column_word} {quoted(header)}")
    *_, last = rows
    if titles_and_totals.looks_like_totals(rows[last]) and any(map(_ends_in_its_sum, values.values())):
        notes.append(f"Left out {table.row_word} {last} of {table.name}, which holds totals.")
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
    return Records(table, list(positions), others, records, list(rows), notes)


def _read_as(header: str, asked: Collection[str], shares: Sequence[str], meaning: Callable[[str], str]) -> str:
    """Return the name among those `asked` for that a header stands for, or else the header itself."""
    bare = without_percent(header)
    name = name_key(meaning(bare))
    return name if name != name_key(header) and name in (asked if bare == header else shares) else header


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
    table, numbered = _table_rows(origin, [], options)
    rows = [row for _, row in islice(numbered, limits.CLASSES * limits.ACTIONS)]
    return Grid([table.headers, *rows], origin.name, table.usual_mark)


def _text_rows(origin: Origin, required: list[Column], options: ReadOptions) -> tuple[SmallTable, _NumberedRows]:
    """Return delimited text as a table that is still empty, and the rows for it, without importing Polars."""
    file = DelimitedFile(origin, required, options)

    def numbered_rows() -> _NumberedRows:
        """Yield each row's number in the file and its trimmed cells."""
        number = file.first_row
        for block in file.blocks():
            rows = file.rows(block.data, number)
            yield from enumerate(([cell.strip() for cell in row] for row in rows), number)
            number += len(rows)

    return SmallTable(origin.name, file.headers, {}, file.text.notes, file.usual_mark, file.advice), numbered_rows()


def _table_rows(origin: Origin, required: list[Column], options: ReadOptions) -> tuple[SmallTable, _NumberedRows]:
    """Return a frame, or a file that is not delimited text, as a table that is still empty, and the rows for it."""
    from stakes.io.reading.formats.opening import open_table
    from stakes.io.reading.table import text_rows

    table = open_table(origin, required, options, keep_all=True)
    width = len(table.headers)
    rows = (
        (int(number), row)
        for chunk in table.chunks(range(width))
        for number, row in zip(chunk.row_numbers, text_rows(chunk.cells, width), strict=True)
    )
    empty = SmallTable(origin.name, table.headers, {}, table.notes, table.usual_mark, table.advice, table.if_repeated)
    return empty, rows


def _with_data_rows(table: SmallTable, all_rows: _NumberedRows, *, may_have_remarks: bool) -> SmallTable:
    """Return the table with those rows that hold data, and with notes on the reading.

    Blank rows, dashes, code fences, repeated headers and closing remarks are left out. Raise if there are none, or too
    many.
    """
    numbered = list(islice(all_rows, MOST_ROWS + 1))
    if len(numbered) > MOST_ROWS:
        raise StakesError(f"{table.name} has more than {MOST_ROWS:,} rows, which is the limit for a table of counts.")
    notes = list(table.notes)
    if may_have_remarks:
        numbered = [(number, row) for number, row in numbered if titles_and_totals.filled(row) != ["```"]]
        footer = titles_and_totals.footer_start([row for _, row in numbered])
        for number, row in numbered[footer:]:
            notes.extend(f"Left out row {number} of {table.name}, a remark: {quoted(cell)}." for cell in row if cell)
        numbered = numbered[:footer]
    rows = {number: row for number, row in numbered if not titles_and_totals.is_decoration(row, table.headers)}
    if not rows:
        raise StakesError(f"{table.name} has no rows under its header.")
    return replace(table, rows=rows, notes=notes)


def _parse_number_columns(
    table: SmallTable, positions: dict[str, int], decimal: str | None
) -> dict[str, list[Fraction | None]]:
    """Return the exact values of the named columns at `positions`, with None for a missing one.

    `decimal` is the mark that the user stated.
    """
    rows, source, usual_mark = table.rows, table.name, table.usual_mark
    cells = {
        name: {number: row[p] for number, row in rows.items() if row[p].lower() not in notation.MISSING_NUMBER}
        for name, p in positions.items()
    }
    if decimal and all(isinstance(text, notation.Stored) for column in cells.values() for text in column.values()):
        raise StakesError(f"{Arg.DECIMAL} has no effect on {source}: no numbers are read from text.")
    styles = {
        name: notation.NumberStyle(f"{source}: {table.column_word} {quoted(name)}", decimal) for name in positions
    }
    for name, style in styles.items():
        notation.observe(style, ((text, f"{table.row_word} {number}") for number, text in cells[name].items()))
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
