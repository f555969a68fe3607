"""This module takes blank rows, repeated headers, totals and remarks out of the chunks of a table."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from stakes.core.errors import quoted
from stakes.io.reading.layout import titles_and_totals
from stakes.io.reading.layout.totals import find_totals, is_surely_total, total_names
from stakes.io.reading.table import Chunk, InputTable, first_filled

# How many rows at the end of a file are searched for remarks.
_FOOTER_ROWS = 30


def tidy(chunk: Chunk, table: InputTable, kinds: Mapping[int, str], notes: list[str]) -> Chunk:
    """Return the chunk without blank rows, dashes, repeated headers, totals and closing remarks, and with all the
    table's columns.

    A line is added to `notes` for each remark or row of totals. `kinds` maps each wanted column's position to "number",
    "label" and so on. A chunk of a format that has no such rows, such as Parquet, is returned unchanged.
    """
    if chunk.whole is None:
        return chunk
    table = chunk.part or table
    chunk = replace(chunk, cells=chunk.whole(), whole=None)
    cells = chunk.cells.select(map(str, table.own_positions))
    lead = first_filled(cells)
    keep = lead.is_not_null().to_numpy(writable=True)
    if cells.width == 1:  # With one column, a blank row among the cases is a missing value.
        keep[: np.flatnonzero(keep).max(initial=0) if chunk.last else None] = True

    for index in _true_indices(lead.str.contains(titles_and_totals.DASHES) | _may_repeat_header(cells, table.headers)):
        keep[index] = not titles_and_totals.is_decoration(cells.row(index), table.headers)

    if chunk.last and cells.width > 1 and keep.any():
        end = int(np.flatnonzero(keep)[-1]) + 1
        start = max(end - _FOOTER_ROWS, int(keep.argmax()))
        footer = start + titles_and_totals.footer_start(cells[start:end].rows())
        for remark in footer + np.flatnonzero(keep[footer:]):
            shown = quoted(lead[int(remark)])
            notes.append(f"Left out row {chunk.row_numbers[remark]} of {table.name}, a remark: {shown}.")
        keep[footer:] = False

    for index in _total_indices(chunk, cells, table, kinds):
        if keep[index]:
            keep[index] = False
            notes.append(f"Left out row {chunk.row_numbers[index]} of {table.name}, which holds totals.")
    return chunk.keeping(pl.Series(keep))


def _total_indices(chunk: Chunk, cells: pl.DataFrame, table: InputTable, kinds: Mapping[int, str]) -> list[int]:
    """Return the indices of the chunk's rows that hold totals or subtotals.

    A row labelled "Grand total" surely does. One labelled "Total" may be a case, so the whole table is then searched,
    once, for whether its figures add up.
    """
    names = total_names(cells)
    totals = [
        i
        for i in _true_indices(names.str.contains(titles_and_totals.SURELY_TOTALS))
        if is_surely_total(names[i], cells.row(i))
    ]
    if len(totals) < names.count():
        if (wanted := tuple(kinds.items())) not in table.found_totals:
            table.found_totals[wanted] = find_totals(table, kinds)
        totals += np.flatnonzero(np.isin(chunk.row_numbers, table.found_totals[wanted])).tolist()
    return sorted(totals)


def _true_indices(mask: pl.Series) -> list[int]:
    return mask.arg_true().to_list()


def _may_repeat_header(cells: pl.DataFrame, headers: list[str]) -> pl.Series:
    """Return which rows equal the header in its first and last named columns.

    Two names must match, because a column named `default` may well hold the value `default`.
    """
    named = [position for position, header in enumerate(headers) if header.strip()]
    first, last = (cells.to_series(p).str.strip_chars(' \ufeff"') == headers[p].strip() for p in (named[0], named[-1]))
    return first & last & (len(named) > 1)
