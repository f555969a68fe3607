"""This module finds the separator, header and rows of delimited text, with the standard library alone."""

import csv
import io
import re
from collections.abc import Collection, Iterator
from itertools import islice

from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, quoted
from stakes.io.reading.formats.decoding import LONGEST_ROW_BYTES, Block, TextFile
from stakes.io.reading.headers import SEARCHED_ROWS, find_header
from stakes.io.reading.options import Column, ReadOptions
from stakes.io.reading.source.origin import Origin

# Names hold commas more often than any of the others, so the comma comes last.
SEPARATORS = "\t;|,"

# The limit holds for the whole process, so it is only ever raised. It starts at 128 KB.
csv.field_size_limit(max(csv.field_size_limit(), LONGEST_ROW_BYTES))


def sniff(line: str) -> str:
    """Return the likeliest separator of a line's cells."""
    sniffer = csv.Sniffer()
    sniffer.preferred = list(SEPARATORS)
    # The added comma gives a line with a single cell an answer too.
    return sniffer.sniff(line[:1000].rstrip("\r\n") + ",", SEPARATORS).delimiter


def declared_separator(line: str) -> str | None:
    """Return the separator that a line such as Excel's `sep=;` declares, or None for any other line."""
    match = re.fullmatch(r'(?i)"?sep=([\t !#-/:-@^|~])"?[,;\t]*\s*', line)
    return match[1] if match else None


def has_padded_quotes(data: bytes, separator: str) -> bool:
    """Return whether a space stands between a separator and a quoted cell.

    A doubled quote does not count, since that is inside a cell.
    """
    if b'"' not in data or b" " not in data or (padding := f'{separator} "'.encode()) not in data:
        return False
    return bool(re.search(re.escape(padding) + rb'(?!["\r\n' + re.escape(separator.encode()) + b"])", data))


def split_rows(text: str, separator: str, strict: bool = False) -> Iterator[list[str]]:
    """Return an iterator over the cells of each row of the text. With `strict`, bad quoting raises `csv.Error`."""
    padded = has_padded_quotes(text.encode(), separator)
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=padded, strict=strict)


class DelimitedFile:
    """A delimited file is CSV or the like, whose separator and header are found on opening.

    `first_row` is the number of the row under the header, and `width` the number of cells in a row.
    """

    def __init__(self, origin: Origin, columns: Collection[Column], options: ReadOptions) -> None:
        """Open the file, and find the header that names `columns`, and its separator."""
        self.name = origin.name
        self.text = TextFile(origin, options.encoding)
        start = self.text.decode(next(self.text.blocks()).data)
        lines = list(islice(io.StringIO(start, newline=""), 2 * SEARCHED_ROWS)) or [""]
        if "\0" in lines[0]:
            raise StakesError(f"{self.name} is not a table in a known format. If it is text, give {Arg.ENCODING}.")
        stated = options.separator or declared_separator(lines[0])
        try:
            candidates = range(min(len(lines), SEARCHED_ROWS))
            index = find_header((_row_at(lines, i, stated or sniff(lines[i]))[0] for i in candidates), columns)
            self.separator = stated or sniff(lines[index])
            self.headers, end = _row_at(lines, index, self.separator)
            self.width = self._find_row_width("".join(lines[end:]))
        except csv.Error as error:
            raise StakesError(f"{self.name} cannot be split into columns ({error}). Give {Arg.SEPARATOR}.") from error
        self.first_row = index + 2
        self._ends_lines_with_cr = lines[end - 1].endswith("\r") and "\r\n" not in lines[end : end + 1]
        self._preamble_bytes = len("".join(lines[:end]).encode())

    @property
    def usual_mark(self) -> str | None:
        """The decimal mark to assume: a point if commas separate the cells, or else None, as either mark is usual."""
        return "." if self.separator == "," else None

    @property
    def advice(self) -> str:
        """The advice to give a separator, for an error about a column, or "" if the header looks properly split."""
        unsplit = len(self.headers) == 1 or any(mark in "".join(self.headers) for mark in SEPARATORS)
        return f" If cells are not separated by {quoted(self.separator)}, give {Arg.SEPARATOR}." if unsplit else ""

    def blocks(self) -> Iterator[Block]:
        """Yield the text under the header, in blocks of whole rows."""
        for number, block in enumerate(self.text.blocks()):
            data = block.data if number else block.data[self._preamble_bytes :]
            if self._ends_lines_with_cr:
                data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            yield block._replace(data=data)

    def rows(self, data: bytes, first_row: int) -> list[list[str]]:
        """Return the cells of each row of a block, padded to the header's width.

        Raise on a row with too many cells or a stray quote. `first_row` is the number of the block's first row, for
        that message.
        """
        named, rows = len(self.headers), list[list[str]]()
        try:
            for row in split_rows(self.text.decode(data), self.separator, strict=True):
                if any(map(str.strip, row[named:])) or (len(row) > self.width and any(map(str.strip, row))):
                    raise StakesError(
                        f"{self.name}: row {first_row + len(rows)} has {len(row)} cells, but the header has {named}. "
                        f"Put quotes around any value that holds {quoted(self.separator)}, or give {Arg.SEPARATOR}."
                    )
                rows.append(row[:named] + [""] * (named - len(row)))
        except csv.Error as error:
            raise StakesError(
                f"{self.name}: row {first_row + len(rows)} has a quotation mark that is not closed at the end of "
                'its cell. Inside a quoted cell, write it twice ("").'
            ) from error
        return rows

    def _find_row_width(self, sample: str) -> int:
        """Return how many cells a data row has, judged from `sample`, the text under the header.

        Some programs write more cells than the header names. If the extra one is R's row name, add an empty header for
        it.
        """
        rows = [row for row in split_rows(sample, self.separator) if any(row)]
        named = len(self.headers)
        if not rows or any(len(row) <= named for row in rows[:10]):
            return named
        # R's write.table quotes its row names and gives them no header.
        one_more = all(len(row) == named + 1 for row in rows) and any(row[-1].strip() for row in rows)
        if one_more and re.match(r'"\d+"', sample) and len({row[0] for row in rows}) == len(rows):
            self.headers.insert(0, "")
        return len(rows[0])


def _row_at(lines: list[str], index: int, separator: str) -> tuple[list[str], int]:
    """Return the cells of the row that starts on line `index`, and the index of the line after its end."""
    padded = has_padded_quotes(lines[index].encode(), separator)
    reader = csv.reader(islice(lines, index, None), delimiter=separator, skipinitialspace=padded)
    return next(reader, []), index + reader.line_num
