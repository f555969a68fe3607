"""The table that reads each format."""

from collections.abc import Collection

import polars as pl

from stakes.data.reading.frames import LazyTable, MemoryTable
from stakes.data.reading.options import Column, ReadOptions
from stakes.data.reading.origin import JSON_LINES, PARQUET, TEXT, WORKBOOK, Origin
from stakes.data.reading.table import Table
from stakes.data.reading.text_tables import DelimitedTable, JsonLinesTable


def open_table(origin: Origin, columns: Collection[Column], options: ReadOptions, keep_all: bool) -> Table:
    if origin.format == TEXT:
        return DelimitedTable(origin, columns, options)
    if origin.format == JSON_LINES:
        return JsonLinesTable(origin, columns, options, every_key=keep_all)
    if origin.format == WORKBOOK:
        from stakes.data.reading.workbook import SheetTable

        return SheetTable(origin, columns, options)
    if origin.format == PARQUET or isinstance(origin.source, pl.LazyFrame):
        return LazyTable(origin)
    return MemoryTable(origin)
