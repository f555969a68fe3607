"""Delimited text and JSON Lines. Every cell is read as text, so that no library guesses a type."""

import json
import re
from collections import deque
from collections.abc import Collection, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial

import numpy as np
import numpy.typing as npt
import polars as pl

from stakes.core.errors import StakesError
from stakes.io.reading.formats.decoding import Block, TextFile
from stakes.io.reading.formats.delimited import DelimitedFile, has_padded_quotes
from stakes.io.reading.headers import holds
from stakes.io.reading.layout import titles_and_totals
from stakes.io.reading.layout.totals import total_names
from stakes.io.reading.options import Column, ReadOptions
from stakes.io.reading.source.origin import Origin
from stakes.io.reading.table import Chunk, InputTable

# The cells, if the quick way gives them, and whether a row may hold totals.
_Parse = tuple[pl.DataFrame | None, bool]
_Types = Mapping[int, type[pl.DataType]]
_BLOCKS_AHEAD = 2
_TEXT_OR_NOT_FINITE = re.compile(rb'"(?:[^"\\]|\\.)*+"?|(NaN|-?Infinity)')


class DelimitedTable(InputTable):
    def __init__(self, origin: Origin, columns: Collection[Column], options: ReadOptions) -> None:
        self._file = file = DelimitedFile(origin, columns, options)
        self.name, self.headers, self.notes = file.name, file.headers, file.text.notes
        self.separator, self.usual_mark, self.advice = file.separator, file.usual_mark, file.advice
        self.encoding = file.text.encoding

    def chunks(self, positions: Collection[int]) -> Iterator[Chunk]:
        row = self._file.first_row
        for block, (cells, may_hold_totals) in self._parsed_ahead(positions):
            whole = partial(self._all_columns, block.data, row)
            if cells is None:
                cells = whole()
                whole = partial(cells.clone)
            yield Chunk(cells, range(row, row + cells.height), block.progress, block.last, whole, may_hold_totals)
            row += cells.height

    def _parsed_ahead(self, positions: Collection[int]) -> Iterator[tuple[Block, _Parse]]:
        """Each block with its quick parse, if that works. The next blocks are parsed while the caller works."""
        blocks = self._file.blocks()
        yield next(blocks), (None, True)  # The caller learns the shortcuts from the first block.
        pending: deque[tuple[Block, Future[_Parse]]] = deque()
        with ThreadPoolExecutor(_BLOCKS_AHEAD) as threads:
            for block in blocks:
                pending.append((block, threads.submit(self._parse, block, positions)))
                while pending and (block.last or len(pending) > _BLOCKS_AHEAD):
                    ready, parse = pending.popleft()
                    yield ready, parse.result()

    def _parse(self, block: Block, positions: Collection[int]) -> _Parse:
        if block.last:
            return None, True  # It may end in remarks, which are told from cases by all their cells.
        has_hint = _has_stem_of_totals(block.data, self._file.separator)
        levels = range(min(titles_and_totals.LEVELS, len(self.headers)) if has_hint else 0)
        cells = self._regular_cells(block.data, {*levels, *positions}, self.shortcuts)
        return cells, cells is None or (has_hint and self._names_totals(cells.select(map(str, levels)), block.data))

    def _names_totals(self, first_columns: pl.DataFrame, data: bytes) -> bool:
        """Whether some row has a name for totals. Such a row can look like any case."""
        lead = first_columns.to_series()
        has_gaps = lead.has_nulls() or not str(lead.min()).strip()
        cells = self._regular_cells(data, range(len(self.headers)), {}) if has_gaps else first_columns
        return cells is None or total_names(cells.select(pl.col(pl.String))).count() > 0

    def _all_columns(self, data: bytes, first_row: int) -> pl.DataFrame:
        positions = range(len(self.headers))
        if (cells := self._regular_cells(data, positions, {})) is not None:
            return cells
        # Python's parser is slower, but it names the row at fault, and it takes 5" as text.
        rows, schema = self._file.rows(data, first_row), dict.fromkeys(map(str, positions), pl.String)
        return pl.DataFrame(rows, schema=schema, orient="row").select(pl.all().replace("", None))

    def _regular_cells(self, data: bytes, positions: Collection[int], types: _Types) -> pl.DataFrame | None:
        """At least these columns, parsed by Polars. None for a block that it refuses or may have misread."""
        width, separator = self._file.width, self._file.separator
        if not data or has_padded_quotes(data, separator):
            return None
        final, unnamed = width - 1, [str(position) for position in range(len(self.headers), width)]
        chosen = range(width) if unnamed or b'"' in data else sorted({*positions, final})
        schema = {str(position): types.get(position, pl.String) for position in range(width)}
        # Polars takes the width from the first line, and the block's own may be short or blank.
        header = f"{separator.join(schema)}\n".encode()
        try:
            cells = pl.scan_csv(header + data, schema=schema, separator=separator).select(map(str, chosen)).collect()
        except pl.exceptions.PolarsError:
            return None
        if len(chosen) < width:
            # Asked for only some columns, Polars overlooks a row with too many cells.
            is_regular = _count(data, separator) == final * cells.height and not cells[str(final)].has_nulls()
        else:
            is_within_header = all(cells[name].null_count() == cells.height for name in unnamed)
            is_regular = is_within_header and _has_a_row_for_each_line(cells, data)
        return cells.drop(unnamed) if is_regular else None


class JsonLinesTable(InputTable):
    usual_mark = "."

    def __init__(self, origin: Origin, columns: Collection[Column], options: ReadOptions, every_key: bool) -> None:
        self._text = TextFile(origin, options.encoding)
        self.name, self.notes, self.encoding = origin.name, self._text.notes, self._text.encoding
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
                cells = _json_cells(data, names)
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
                record = json.loads(line.strip() or "{}", parse_int=str)
            except (ValueError, RecursionError):
                record = None
            if not isinstance(record, dict):
                raise StakesError(f"{self.name}: row {row} is not one JSON object.")
            yield record


def _json_cells(data: bytes, names: Mapping[str, str]) -> pl.DataFrame:
    schema = dict.fromkeys(names, pl.String)
    try:
        return pl.read_ndjson(data, schema=schema).rename(names)
    except pl.exceptions.PolarsError:
        return pl.read_ndjson(b"\n".join(map(_with_quoted_nan, data.split(b"\n"))), schema=schema).rename(names)


def _with_quoted_nan(line: bytes) -> bytes:
    """Python writes NaN and Infinity bare, which JSON does not allow."""
    if b"NaN" not in line and b"Infinity" not in line:
        return line
    return _TEXT_OR_NOT_FINITE.sub(lambda match: b'"%b"' % match[1] if match[1] else match[0], line)


def _has_stem_of_totals(data: bytes, separator: str) -> bool:
    # Most files lack some letter of each word for totals, which takes next to no time to find out.
    stems = [stem for stem in titles_and_totals.TOTAL_STEMS if all(byte in data for byte in stem.encode())]
    if not any(_has_pairs_of(stem.encode(), data) for stem in stems):
        return False
    # Only at the start of a word, or a file of consumers would be searched row by row.
    before = rf'[\n\t" {pl.escape_regex(separator)}]'
    words = "|".join(f"{before}{x}|{x[1:]}[mM][eE]" if x.lower() == "sum" else x for x in stems)
    text = pl.Series(np.frombuffer(data, np.uint8)).implode().cast(pl.Binary).cast(pl.String, strict=False)
    return data[:3].lower() == b"sum" or text.str.contains(words).item() is not False


def _has_pairs_of(word: bytes, data: bytes) -> bool:
    """False if the word is surely absent. Comparing two bytes at a time is several times faster than searching."""

    def pairs(text: bytes) -> npt.NDArray[np.uint16]:
        return np.frombuffer(text, np.uint16, len(text) // 2)

    # The word starts at an even or at an odd offset.
    return any(all((pairs(data) == pair).any() for pair in pairs(word[start:])) for start in (0, 1))


def _has_a_row_for_each_line(cells: pl.DataFrame, data: bytes) -> bool:
    """After a misplaced quote, Polars can take whole rows for one cell. Cells that span lines get a stricter parser."""
    return b'"' not in data or cells.height == _count(data, "\n") + (not data.endswith(b"\n"))


def _count(data: bytes, character: str) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(character)))


def _with_newlines(data: bytes) -> bytes:
    data = data if b"\n" in data else data.replace(b"\r", b"\n")
    return data if data.endswith(b"\n") else data + b"\n"
