"""This module reads a small file or frame as a rectangle of text, with no header picked out."""

import csv
import re
from dataclasses import dataclass
from numbers import Real
from statistics import mode
from typing import Any

from stakes.core import limits
from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, listing
from stakes.io.reading.formats.decoding import TextFile
from stakes.io.reading.formats.delimited import SEPARATORS, declared_separator, sniff, split_rows
from stakes.io.reading.notation import Stored
from stakes.io.reading.options import ReadOptions
from stakes.io.reading.source.origin import Origin

_MOST_CELLS = 100_000


@dataclass(frozen=True)
class Grid:
    """A grid is a rectangle of text cells. `usual_mark` is the decimal mark that goes with its format, if one does.

    `first_row` is the number by which a message calls the first row.
    """

    rows: list[list[str]]
    source: str
    usual_mark: str | None = None
    first_row: int = 1


def is_too_large(origin: Origin) -> bool:
    """Return whether the file unpacks to more bytes than a small table may have."""
    unpacked, _ = next(origin.pieces(limits.COSTS_FILE_BYTES + 1, 0))
    return len(unpacked) > limits.COSTS_FILE_BYTES


def check_size(origin: Origin, what: str) -> None:
    """Raise if the file is too large for a small table. `what` names its kind in the message."""
    if is_too_large(origin):
        raise StakesError(f"{origin.name} is past the limit of {limits.COSTS_FILE_BYTES:,} bytes for {what}.")


def whole_text(origin: Origin, options: ReadOptions) -> str:
    """Return all of a text file, decoded."""
    file = TextFile(origin, options.encoding)
    return "".join(file.decode(block.data) for block in file.blocks())


def text_grid(text: str, source: str, separator: str | None) -> Grid:
    """Return delimited text or a Markdown table as a grid. A `separator` of None is found from the text."""
    lines = text.splitlines() or [""]
    separated = [line for line in lines[:100] if any(mark in line for mark in SEPARATORS)]
    try:
        separator = separator or declared_separator(lines[0]) or mode(map(sniff, separated or [""]))
        rows = [[cell.strip() for cell in row] for row in split_rows(text, separator, strict=True)]
    except csv.Error as error:
        raise StakesError(f"{source} cannot be split into cells ({error}).") from error
    rows = [[] if _is_markdown_rule(row) or declared_separator(separator.join(row)) else row for row in rows]
    return rectangle(rows, source, "." if separator == "," else None)


def _is_markdown_rule(row: list[str]) -> bool:
    """Return whether the row is Markdown's line of dashes under a header, or a code fence."""
    return bool(re.fullmatch(r"[-=:+]*---[-=:+]*|```\w*", "".join(row)[:1000])) and "-" not in row


def workbook_grid(origin: Origin, sheet: str | None, what: str) -> Grid:
    """Return the named sheet of a workbook, or its only one, as a grid. `what` it holds is for the message."""
    from stakes.io.reading.formats.workbook import Workbook
    from stakes.io.reading.table import text_rows

    book = Workbook(origin)
    sheets = dict(book.sheets(sheet))
    if len(sheets) > 1:
        raise StakesError(f"{origin.name} has the sheets {listing(sheets)}. Name the one with the {what}: {Arg.SHEET}.")
    if not sheets:
        return Grid([], origin.name)
    name, text = sheets.popitem()
    check_cells(text.height * text.width, origin.name)
    return Grid(list(text_rows(book.cells(name, text), text.width)), origin.name, first_row=book.first_row)


def has_unnamed_labels(frame: Any) -> bool:
    """Return whether a pandas frame's index holds words, and has no name."""
    return frame.index.name is None and frame.index.inferred_type in ("string", "mixed-integer")


def pandas_grid(frame: Any, source: str) -> Grid:
    """Return a pandas frame as a grid, with the title of the columns above them and that of the rows in the corner."""
    check_cells(frame.size, source)
    index, columns = frame.index, frame.columns
    body = [list(map(cell_text, row)) for row in frame.astype(object).where(frame.notna(), None).to_numpy()]
    headers = ["" if str(name).startswith("Unnamed: ") else str(name) for name in columns.get_level_values(-1)]
    only_numbers_the_rows = type(index).__name__ == "RangeIndex" and index.name is None
    if only_numbers_the_rows and any(cell and not isinstance(cell, Stored) for row in body for cell in row):
        return rectangle([headers, *body], source, ".", first_row=0)
    rows = [[str(label), *row] for label, row in zip(index.get_level_values(-1), body, strict=True)]
    return rectangle([["", _axis_name(columns)], [_axis_name(index), *headers], *rows], source, ".", first_row=-1)


def _axis_name(index: Any) -> str:
    """Return the title of a pandas index: the outer level that all its labels share, or else its name, or ""."""
    outer = set(index.get_level_values(0)) if index.nlevels > 1 else set()
    name = outer.pop() if len(outer) == 1 else index.names[-1]
    return "" if name is None else str(name)


def cell_text(value: object) -> str:
    """Return a value as a cell's trimmed text, with "" for None.

    A number gives a `Stored` string, whose decimal mark is not in doubt.
    """
    text = "" if value is None else str(value).strip()
    is_number = isinstance(value, Real) and re.fullmatch(r"-?[0-9][0-9.e+-]*", text)
    return Stored(text) if is_number else text


def check_cells(cells: int, source: str) -> None:
    """Raise if this many cells are more than a small table may have."""
    limits.check_limit(cells, _MOST_CELLS, f"cells in {source}")


def rectangle(rows: list[list[str]], source: str, usual_mark: str | None, first_row: int = 1) -> Grid:
    """Return rows of any lengths as a grid, padded with empty cells."""
    width = max(map(len, rows), default=0)
    check_cells(len(rows) * width, source)
    return Grid([row + [""] * (width - len(row)) for row in rows], source, usual_mark, first_row)
