"""Taking blank rows, repeated headers, totals and remarks out of a chunk."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from stakes.core.errors import quoted
from stakes.data.reading import furniture
from stakes.data.reading.table import Chunk, Table

_FOOTER_ROWS = 30
# A word that starts more rows of a chunk than this is data.
_MOST_TOTALS = 1000


def tidy(chunk: Chunk, table: Table, kinds: Mapping[int, str], notes: list[str]) -> Chunk:
    """The chunk's cases alone. `kinds` has the kind of column wanted at each position."""
    if chunk.whole is None:
        return chunk
    chunk = replace(chunk, cells=chunk.whole(), whole=None)
    cells = chunk.cells.select(str(position) for position in range(len(table.headers)))
    lead = _first_filled(cells)
    keep = lead.is_not_null().to_numpy(writable=True)
    if cells.width == 1:  # With one column, a blank row among the cases is a missing value.
        keep[: np.flatnonzero(keep).max(initial=0) if chunk.last else None] = True

    for index in _where(lead.str.contains(furniture.RULE) | _may_repeat_header(cells, table.headers)):
        keep[index] = not furniture.is_decoration(cells.row(index), table.headers)

    if chunk.last and cells.width > 1 and keep.any():
        end = int(np.flatnonzero(keep)[-1]) + 1
        start = max(end - _FOOTER_ROWS, int(keep.argmax()))
        footer = start + furniture.footer_start(cells[start:end].rows())
        for remark in footer + np.flatnonzero(keep[footer:]):
            shown = quoted(lead[int(remark)])
            notes.append(f"Left out row {chunk.row_numbers[remark]} of {table.name}, a remark: {shown}.")
        keep[footer:] = False

    worded = [index for index in _where(lead.str.contains(furniture.TOTALS)) if keep[index]]
    if 0 < len(worded) <= _MOST_TOTALS:
        kept = np.flatnonzero(keep)
        totals = _totals(cells, lead, worded, {int(kept[0]), int(kept[-1])}, kinds)
        keep[totals] = False
        notes.extend(
            f"Left out row {chunk.row_numbers[index]} of {table.name}, which holds totals." for index in totals
        )
    return chunk.keeping(pl.Series(keep))


def _where(mask: pl.Series) -> list[int]:
    return mask.arg_true().to_list()


def _may_repeat_header(cells: pl.DataFrame, headers: list[str]) -> pl.Series:
    """Needs two names to match, because a column named `default` may well hold the value `default`."""
    named = [position for position, header in enumerate(headers) if header.strip()]
    first, last = (cells.to_series(p).str.strip_chars(' \ufeff"') == headers[p].strip() for p in (named[0], named[-1]))
    return first & last & (len(named) > 1)


def _first_filled(cells: pl.DataFrame) -> pl.Series:
    lead = cells.to_series().str.strip_chars()
    if not lead.has_nulls() and not (lead == "").any():
        return lead
    return cells.select(pl.coalesce(pl.all().str.strip_chars().replace("", None))).to_series()


def _totals(
    cells: pl.DataFrame, lead: pl.Series, worded: list[int], edges: set[int], kinds: Mapping[int, str]
) -> list[int]:
    """Of the rows that start with a word for totals, those that are no case: a total loss or the firm Total is one."""
    by_word: dict[str, list[int]] = {}
    for index in worded:
        by_word.setdefault(lead[index].lower(), []).append(index)
    totals = []
    for word, indexes in by_word.items():
        rows = cells[indexes].rows()
        if not all(map(furniture.looks_like_totals, rows)):
            continue
        all_have_gaps = all(any(not (row[position] or "").strip() for position in kinds) for row in rows)
        stands_alone = len(rows) == 1 and indexes[0] in edges and not _has_usual_labels(cells, rows[0], word, kinds)
        if all_have_gaps or stands_alone or re.match(furniture.SURELY_TOTALS, word):
            totals.extend(indexes)
    return sorted(totals)


def _has_usual_labels(cells: pl.DataFrame, row: tuple[str | None, ...], word: str, kinds: Mapping[int, str]) -> bool:
    """Whether a row's outcomes are those of a case. A sum of 0/1 outcomes is 1 only if a single other row has a 1."""
    usual = []
    for position in (position for position, kind in kinds.items() if kind == "label"):
        column, label = cells.to_series(position), row[position] or ""
        is_second_class = label.strip().lower() == word and column.drop_nulls().n_unique() <= 2
        usual.append(is_second_class or (column == label).sum() > 2)
    return bool(usual) and all(usual)
