"""Delimited text and JSON Lines. Every cell is read as text, so that no library guesses a type."""

import json
from collections.abc import Collection, Iterator
from functools import partial

import numpy as np
import polars as pl

from stakes.core.errors import StakesError
from stakes.data.reading.decoding import TextFile
from stakes.data.reading.delimited import DelimitedFile
from stakes.data.reading.headers import holds
from stakes.data.reading.options import Column, ReadOptions
from stakes.data.reading.origin import Origin
from stakes.data.reading.table import Chunk, Table


class DelimitedTable(Table):
    def __init__(self, origin: Origin, columns: Collection[Column], options: ReadOptions) -> None:
        self._file = file = DelimitedFile(origin, columns, options)
        self.name, self.headers, self.notes = file.name, file.headers, file.text.notes
        self.separator, self.usual_mark, self.advice = file.separator, file.usual_mark, file.advice

    def chunks(self, positions: Collection[int]) -> Iterator[Chunk]:
        row, some_suffice = self._file.first_row, len(positions) < self._file.width == len(self.headers)
        for data, progress, last in self._file.blocks():
            if self._file.ends_lines_with_cr:
                data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            cells = self._some_columns(data, positions) if some_suffice else None
            some_suffice = cells is not None
            whole = partial(self._all_columns, data, row)
            if cells is None:
                cells = whole()
            yield Chunk(cells, range(row, row + cells.height), progress, last, whole if some_suffice else cells.clone)
            row += cells.height

    def _scan(self, data: bytes) -> pl.LazyFrame:
        schema = {str(position): pl.String for position in range(self._file.width)}
        separator = self._file.separator
        return pl.scan_csv(data, has_header=False, schema=schema, separator=separator, missing_columns="insert")

    def _some_columns(self, data: bytes, positions: Collection[int]) -> pl.DataFrame | None:
        """Asked for some columns, Polars overlooks a row with too many cells. So this counts the separators."""
        if b'"' in data:
            return None
        final = self._file.width - 1
        try:
            cells = self._scan(data).select(str(position) for position in sorted({*positions, final})).collect()
        except pl.exceptions.PolarsError:
            return None
        separators = np.count_nonzero(np.frombuffer(data, np.uint8) == ord(self._file.separator))
        return cells if separators == final * cells.height and not cells[str(final)].has_nulls() else None

    def _all_columns(self, data: bytes, first_row: int) -> pl.DataFrame:
        names = [str(position) for position in range(len(self.headers))]
        has_padded_quotes = b'"' in data and f'{self.separator} "'.encode() in data
        if data and not has_padded_quotes:
            try:
                cells = self._scan(data).collect()
                if all(unnamed.null_count() == cells.height for unnamed in cells.drop(names)):
                    return cells.select(names)
            except pl.exceptions.PolarsError:
                pass  # Polars names no row. The slower parser does, and it also takes 5" as text.
        rows = self._file.rows(data, first_row)
        return pl.DataFrame(rows, schema=dict.fromkeys(names, pl.String), orient="row").select(
            pl.all().replace("", None)
        )


class JsonLinesTable(Table):
    usual_mark = "."

    def __init__(self, origin: Origin, columns: Collection[Column], options: ReadOptions, every_key: bool) -> None:
        self._text = TextFile(origin, options.encoding)
        self.name, self.notes = origin.name, self._text.notes
        keys: dict[str, object] = {}
        for data, row in self._numbered_blocks():
            for record in self._records(data, row):
                keys.update(record)
            self.headers = list(keys)
            if not every_key and all(holds(self.headers, column) for column in columns):
                break

    def chunks(self, positions: Collection[int]) -> Iterator[Chunk]:
        names = {self.headers[position]: str(position) for position in positions}
        row = 1
        for data, progress, last in self._text.blocks():
            data = _with_newlines(data)
            try:
                cells = pl.read_ndjson(data, schema=dict.fromkeys(names, pl.String)).rename(names)
            except pl.exceptions.PolarsError as error:
                list(self._records(data, row))  # Raises with the row, which Polars does not name.
                raise StakesError(f"{self.name} is not valid JSON Lines: {error}") from error
            lines = data.count(b"\n")
            if lines == cells.height:
                yield Chunk(cells, range(row, row + lines), progress, last)
            else:
                yield Chunk(cells, row + np.flatnonzero([bool(x.strip()) for x in data.split(b"\n")]), progress, last)
            row += lines

    def _numbered_blocks(self) -> Iterator[tuple[bytes, int]]:
        row = 1
        for block in self._text.blocks():
            data = _with_newlines(block.data)
            yield data, row
            row += data.count(b"\n")

    def _records(self, data: bytes, first_row: int) -> Iterator[dict[str, object]]:
        for row, line in enumerate(self._text.decode(data).split("\n"), first_row):
            try:
                record = json.loads(line.strip() or "{}", parse_constant=int)
            except (ValueError, RecursionError):
                record = None
            if not isinstance(record, dict):
                raise StakesError(f"{self.name}: row {row} is not one JSON object. A missing value is written null.")
            yield record


def _with_newlines(data: bytes) -> bytes:
    return data if b"\n" in data else data.replace(b"\r", b"\n")
