"""These tables read delimited text and JSON Lines. Every cell is read as text, so that no library guesses a type."""

import json
import re
from collections import deque
from collections.abc import Collection, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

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

_Types = Mapping[int, type[pl.DataType]]
_BLOCKS_AHEAD = 2
_TEXT_OR_NOT_FINITE = re.compile(rb'"(?:[^"\\]|\\.)*+"?|(NaN|-?Infinity)')


class _Parse(NamedTuple):
    """This is the result of a block's quick parse. `cells` is None if the block needs the careful one."""

    cells: pl.DataFrame | None
    may_hold_totals: bool


class DelimitedTable(InputTable):
    """This table reads CSV and the like: with Polars where a block is regular, and otherwise with Python's parser."""

    def __init__(self, origin: Origin, columns: Collection[Column], options: ReadOptions) -> None:
        """Open the file, and find its separator and the header that names `columns`."""
        self._file = file = DelimitedFile(origin, columns, options)
        self.name, self.headers, self.notes = file.name, file.headers, file.text.notes
        self.separator, self.usual_mark, self.advice = file.separator, file.usual_mark, file.advice
        self.encoding = file.text.encoding

    def chunks(self, positions: Collection[int]) -> Iterator[Chunk]:
        """Yield a chunk for each block of the file, with at least the columns at these positions."""
        row = self._file.first_row
        for block, (cells, may_hold_totals) in self._parsed_ahead(positions):
            whole = partial(self._all_columns, block.data, row)
            if cells is None:
                cells = whole()
                whole = partial(cells.clone)
            yield Chunk(cells, range(row, row + cells.height), block.progress, block.last, whole, may_hold_totals)
            row += cells.height

    def _parsed_ahead(self, positions: Collection[int]) -> Iterator[tuple[Block, _Parse]]:
        """Yield each block of the file's text with the result of `_parse`, its fast parse by Polars.

        The next blocks are parsed on threads while the caller works. The first block is left unparsed.
        """
        blocks = self._file.blocks()
        yield next(blocks), _Parse(None, True)  # The caller learns the shortcuts from the first block.
        pending: deque[tuple[Block, Future[_Parse]]] = deque()
        with ThreadPoolExecutor(_BLOCKS_AHEAD) as threads:
            for block in blocks:
                pending.append((block, threads.submit(self._parse, block, positions)))
                while pending and (block.last or len(pending) > _BLOCKS_AHEAD):
                    ready, parse = pending.popleft()
                    yield ready, parse.result()

    def _parse(self, block: Block, positions: Collection[int]) -> _Parse:
        """Parse a block of text with Polars, and return its columns at `positions` and whether it may hold a row of
        totals.

        The columns are None for the last block, and for one that needs Python's slower parser.
        """
        if block.last:
            return _Parse(None, True)  # It may end in remarks, which are told from cases by all their cells.
        has_hint = _has_stem_of_totals(block.data, self._file.separator)
        levels = range(min(titles_and_totals.LEVELS, len(self.headers)) if has_hint else 0)
        cells = self._regular_cells(block.data, {*levels, *positions}, self.shortcuts)
        may_hold_totals = cells is None or (has_hint and self._names_totals(cells.select(map(str, levels)), block.data))
        return _Parse(cells, may_hold_totals)

    def _names_totals(self, first_columns: pl.DataFrame, data: bytes) -> bool:
        """Return whether some row of the block of text `data` may be labelled like totals, as "North Total" is.

        `first_columns` are the block's leading columns, already parsed.
        """
        lead = first_columns.to_series()
        has_gaps = lead.has_nulls() or not str(lead.min()).strip()
        cells = self._regular_cells(data, range(len(self.headers)), {}) if has_gaps else first_columns
        return cells is None or total_names(cells.select(pl.col(pl.String))).count() > 0

    def _all_columns(self, data: bytes, first_row: int) -> pl.DataFrame:
        """Return every column of a block as text. `first_row` is the number of its first row, for errors."""
        positions = range(len(self.headers))
        if (cells := self._regular_cells(data, positions, {})) is not None:
            return cells
        # Python's parser is slower, but it names the row at fault, and it takes 5" as text.
        rows, schema = self._file.rows(data, first_row), dict.fromkeys(map(str, positions), pl.String)
        return pl.DataFrame(rows, schema=schema, orient="row").select(pl.all().replace("", None))

    def _regular_cells(self, data: bytes, positions: Collection[int], types: _Types) -> pl.DataFrame | None:
        """Return at least these columns of a block, parsed by Polars as text or to the given `types`.

        Return None for a block that Polars refuses or may have misread.
        """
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
    """This table reads JSON Lines, with a column of text for each key."""

    usual_mark = "."

    def __init__(self, origin: Origin, columns: Collection[Column], options: ReadOptions, every_key: bool) -> None:
        """Gather the keys as headers: from the whole file with `every_key`, or else until all `columns` are found."""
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
        """Yield a chunk for each block of lines, with the keys at these positions as columns of text."""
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
        """Yield each block of whole lines, with the number of its first row."""
        row = 1
        for block in self._text.blocks():
            data = _with_newlines(block.data)
            yield data, row
            row += data.count(b"\n")

    def _records(self, data: bytes, first_row: int) -> Iterator[dict[str, object]]:
        """Yield the object on each line of a block, and raise with the row's number if a line is not one."""
        for row, line in enumerate(self._text.decode(data).split("\n"), first_row):
            try:
                record = json.loads(line.strip() or "{}", parse_int=str)
            except (ValueError, RecursionError):
                record = None
            if not isinstance(record, dict):
                raise StakesError(f"{self.name}: row {row} is not one JSON object.")
            yield record


def _json_cells(data: bytes, names: Mapping[str, str]) -> pl.DataFrame:
    """Return a block of JSON Lines as columns of text. `names` maps each wanted key to its column's name."""
    schema = dict.fromkeys(names, pl.String)
    try:
        return pl.read_ndjson(data, schema=schema).rename(names)
    except pl.exceptions.PolarsError:
        return pl.read_ndjson(b"\n".join(map(_with_quoted_nan, data.split(b"\n"))), schema=schema).rename(names)


def _with_quoted_nan(line: bytes) -> bytes:
    """Return a line with quotes around any bare NaN or Infinity, which Python writes but JSON does not allow."""
    if b"NaN" not in line and b"Infinity" not in line:
        return line
    return _TEXT_OR_NOT_FINITE.sub(lambda match: b'"%b"' % match[1] if match[1] else match[0], line)


def _has_stem_of_totals(data: bytes, separator: str) -> bool:
    """Return whether a block may contain a word for totals. This quick test may say yes wrongly, but never no."""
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
    """Return False if the word is surely absent from `data`, and True if it may be there.

    It looks only for each of the word's pairs of bytes, which is several times faster than searching for the word.
    """

    def pairs(text: bytes) -> npt.NDArray[np.uint16]:
        """Return the bytes as 16-bit numbers, one for each pair."""
        return np.frombuffer(text, np.uint16, len(text) // 2)

    # The word starts at an even or at an odd offset.
    return any(all((pairs(data) == pair).any() for pair in pairs(word[start:])) for start in (0, 1))


def _has_a_row_for_each_line(cells: pl.DataFrame, data: bytes) -> bool:
    """Return whether Polars parsed a row from each line of the block, as it must have if there are no quotes.

    After a misplaced quote, it can take whole rows for one cell. So cells that span lines get a stricter parser.
    """
    return b'"' not in data or cells.height == _count(data, "\n") + (not data.endswith(b"\n"))


def _count(data: bytes, character: str) -> int:
    """Return how often an ASCII character occurs in the bytes."""
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord(character)))


def _with_newlines(data: bytes) -> bytes:
    """Return the bytes with a final newline, and with newlines for carriage returns if lines end only in those."""
    data = data if b"\n" in data else data.replace(b"\r", b"\n")
    return data if data.endswith(b"\n") else data + b"\n"
