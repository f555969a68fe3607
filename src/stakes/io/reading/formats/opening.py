"""This module picks the table that reads each format."""

from collections.abc import Collection

import polars as pl

from stakes.io.reading.formats.columnar import FilesTable, QueryTable
from stakes.io.reading.formats.frames import MemoryTable
from stakes.io.reading.formats.parts import PartsTable
from stakes.io.reading.formats.statistical import StatisticalTable
from stakes.io.reading.formats.text_tables import DelimitedTable, JsonLinesTable
from stakes.io.reading.options import Column, ReadOptions
from stakes.io.reading.source.origin import FRAME, TEXT_PARTS, Origin
from stakes.io.reading.source.signatures import ARROW, JSON_LINES, PARQUET, STATISTICAL, TEXT, WORKBOOK
from stakes.io.reading.table import InputTable


def open_table(origin: Origin, columns: Collection[Column], options: ReadOptions, keep_all: bool) -> InputTable:
    """Open a source as the table for its format.

    The wanted `columns` serve to find the header or the sheet. `keep_all` says that all the other columns will be read
    too.
    """
    if origin.format == TEXT:
        return DelimitedTable(origin, columns, options)
    if origin.format == JSON_LINES:
        return JsonLinesTable(origin, columns, options, every_key=keep_all)
    if origin.format == TEXT_PARTS:
        return PartsTable(origin, columns, options, lambda part, inside: open_table(part, inside, options, keep_all))
    if origin.format == WORKBOOK:
        from stakes.io.reading.formats.workbook import SheetTable

        return SheetTable(origin, columns, options)
    if origin.format in STATISTICAL:
        return StatisticalTable(origin, options, keep_all)
    if origin.format in (PARQUET, ARROW):
        return FilesTable(origin)
    if origin.format == FRAME and not isinstance(origin.source, pl.LazyFrame):
        return MemoryTable(origin)
    return QueryTable(origin)
