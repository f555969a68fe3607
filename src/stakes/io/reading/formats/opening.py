"""This module picks the table that reads each format."""

from collections.abc import Collection

import polars as pl

from stakes.io.reading.options import Column, ReadOptions
from stakes.io.reading.source.origin import FRAME, TEXT_PARTS, Origin
from stakes.io.reading.source.signatures import ARROW, JSON_LINES, PARQUET, STATISTICAL, TEXT, WORKBOOK
from stakes.io.reading.table import InputTable


def open_table(origin: Origin, columns: Collection[Column], options: ReadOptions, keep_all: bool) -> InputTable:
    """Open a source as the table for its format.

    The wanted `columns` serve to find the header or the sheet. `keep_all` says that all the other columns will be read
    too.
    """
    # A run reads one or two formats, so each is imported only when it is met.
    if origin.format == TEXT:
        from stakes.io.reading.formats.text_tables import DelimitedTable

        return DelimitedTable(origin, columns, options)
    if origin.format == JSON_LINES:
        from stakes.io.reading.formats.text_tables import JsonLinesTable

        return JsonLinesTable(origin, columns, options, every_key=keep_all)
    if origin.format == TEXT_PARTS:
        from stakes.io.reading.formats.parts import PartsTable

        return PartsTable(origin, columns, options, lambda part, inside: open_table(part, inside, options, keep_all))
    if origin.format == WORKBOOK:
        from stakes.io.reading.formats.workbook import SheetTable

        return SheetTable(origin, columns, options)
    if origin.format in STATISTICAL:
        from stakes.io.reading.formats.statistical import StatisticalTable

        return StatisticalTable(origin, options, keep_all)
    if origin.format == FRAME and not isinstance(origin.source, pl.LazyFrame):
        from stakes.io.reading.formats.frames import MemoryTable

        return MemoryTable(origin)
    from stakes.io.reading.formats.columnar import FilesTable, QueryTable

    return FilesTable(origin) if origin.format in (PARQUET, ARROW) else QueryTable(origin)
