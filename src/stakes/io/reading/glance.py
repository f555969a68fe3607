"""This module looks at a file's first rows, to say what kind of values each column holds."""

from dataclasses import dataclass
from enum import StrEnum

import polars as pl

from stakes.core.labels import MISSING, label_key
from stakes.io.reading import notation
from stakes.io.reading.formats.opening import open_table
from stakes.io.reading.layout.tidying import tidy
from stakes.io.reading.options import ReadOptions
from stakes.io.reading.source.origin import Origin
from stakes.io.reading.table import InputTable, as_text, holds_values, is_among
from stakes.io.reading.values.dates import readings
from stakes.io.reading.values.numbers import parsed

_MOST_ROWS, _MOST_CELLS = 50_000, 1_000_000
_DATES_TRIED = 20


class Kind(StrEnum):
    """A kind says what a column's first rows hold."""

    TWO_VALUES = "two values"
    SHARES = "numbers from 0 to 1"
    NUMBERS = "numbers"
    DATES = "dates"
    TEXT = "text"
    ONE_VALUE = "one value"
    EMPTY = "empty"
    OTHER = "other"


@dataclass(frozen=True)
class ColumnGlance:
    """A column's name and kind are judged from its first rows. `values` lists its labels, if it has only one or two."""

    name: str
    kind: Kind
    values: tuple[str, ...] = ()


@dataclass(frozen=True)
class Glance:
    """A glance describes a file's columns from its first `rows` rows. Unless `is_whole`, later rows may differ."""

    columns: tuple[ColumnGlance, ...]
    rows: int
    is_whole: bool


def glance(path: str, options: ReadOptions) -> Glance:
    """Return a summary of a file's named columns, judged from its first rows: whether each holds two values, numbers,
    dates, text and so on.
    """
    table = open_table(Origin(path, options), (), options, keep_all=True)
    headers = options.rename.applied_to(table.headers, table.name)
    named = {position: name.strip() for position, name in enumerate(headers) if name.strip()}
    if not named:
        return Glance((), 0, is_whole=True)
    cells, is_whole = _first_rows(table)
    columns = (
        _describe_column(name, cells.get_column(str(at), default=pl.Series([], dtype=pl.String)))
        for at, name in named.items()
    )
    return Glance(tuple(columns), cells.height, is_whole)


def _first_rows(table: InputTable) -> tuple[pl.DataFrame, bool]:
    """Return the table's first rows without titles or totals, and whether those are all its rows."""
    most_rows = max(min(_MOST_ROWS, _MOST_CELLS // len(table.headers)), 1)
    pieces, rows = [], 0
    for chunk in table.chunks(range(len(table.headers))):
        pieces.append(tidy(chunk, table, {}, []).cells)
        rows += pieces[-1].height
        if rows > most_rows:
            break
    cells = pl.concat(pieces, how="diagonal_relaxed") if pieces else pl.DataFrame()
    return cells.head(most_rows), rows <= most_rows


def _describe_column(name: str, cells: pl.Series) -> ColumnGlance:
    """Return a column's name, what its cells hold (two values, numbers, dates and so on), and its labels if there are
    at most two.
    """
    if not holds_values(cells):
        return ColumnGlance(name, Kind.OTHER)
    text = as_text(cells).str.strip_chars()
    distinct = text.filter(~is_among(text, MISSING)).unique(maintain_order=True)
    labels: dict[str, str] = {}
    for value in distinct:
        labels.setdefault(label_key(value), value)
        if len(labels) > 2:
            return ColumnGlance(name, _kind_of_many(distinct))
    return ColumnGlance(
        name, (Kind.EMPTY, Kind.ONE_VALUE, Kind.TWO_VALUES)[len(labels)], tuple(sorted(labels.values()))
    )


def _kind_of_many(distinct: pl.Series) -> Kind:
    """Classify a column with over two `distinct` texts as numbers from 0 to 1, other numbers, dates or text."""
    present = distinct.filter(~is_among(distinct, notation.MISSING_NUMBER))
    for mark in ".,":
        if len(present) and present.str.contains(notation.NUMBER[mark]).all():
            return Kind.SHARES if parsed(present, mark).is_between(0, 1).all() else Kind.NUMBERS
    return Kind.DATES if all(readings(value, None) for value in distinct.head(_DATES_TRIED)) else Kind.TEXT
