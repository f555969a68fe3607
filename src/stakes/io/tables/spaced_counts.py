"""This module reads a table with one row for each policy whose cells are parted by spaces, as when it is typed."""

import csv
import io
import re
from collections.abc import Iterator, Sequence

from stakes.core.counts import CELLS, RATES
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.labels import name_key
from stakes.io.reading.options import ReadOptions
from stakes.io.reading.source.origin import Origin
from stakes.io.tables import grids
from stakes.io.tables.matrix import is_number
from stakes.io.tables.printouts import is_command
from stakes.io.tables.small import without_percent

_WORD = re.compile(r'"[^"]*"|\S+(?: \(%\))?')


class Tabbed(Origin):
    """This origin gives a file's cells as if tabs parted them. Its name, digest and line numbers stay the file's."""

    def __init__(self, spaced: Origin, rows: Sequence[Sequence[str]]) -> None:
        """Stand in for the space-separated source `spaced`, under its name, giving `rows` as tab-separated text."""
        vars(self).update(vars(spaced))
        self._spaced = spaced  # A copy of standard input lasts only as long as its origin.
        csv.writer(text := io.StringIO(), delimiter="\t", lineterminator="\n").writerows(rows)
        self._data = text.getvalue().encode()

    def pieces(self, first: int, later: int, index: int = 0) -> Iterator[tuple[bytes, float]]:
        """Yield the rows as one piece of tab-separated bytes, with the progress 1, whatever sizes are asked for."""
        yield self._data, 1.0


def heads_spaced_table(line: str) -> bool:
    """Return whether the line is the header of a table of counts or rates, with spaces between its names.

    Reports name rates in passing, as in "TP Rate  FP Rate", so two such words alone are not enough.
    """
    names = {name_key(without_percent(word)) for word in _words(line)}
    return names >= {*CELLS} or ("model" in names and len(names & {*CELLS, *RATES}) > 1)


def tabbed(origin: Origin, options: ReadOptions, heading: str) -> tuple[Tabbed, list[str]]:
    """Return a file whose cells are parted by spaces as a tab-separated origin, and its headers.

    `heading` is the line of the file that holds them.
    """
    grids.check_size(origin, "a table whose cells are parted by spaces")
    lines = ["" if is_command(line) else line.strip() for line in grids.whole_text(origin, options).splitlines()]
    start = next(number for number, line in enumerate(lines) if heading.strip() in line)
    headers = _words(lines[start])
    body = {number: line for number, line in enumerate(lines) if number > start and re.search(r"\w", line)}
    has_names = any(not is_number(_words(line)[0]) for line in body.values())
    if "model" not in map(name_key, headers) and has_names and name_key(headers[0]) in (*CELLS, *RATES):
        headers.insert(0, "model")  # pandas and R print no heading over the names of the rows.
    elif _are_numbered(list(body.values()), len(headers)):
        body = {number: line.split(maxsplit=1)[1] for number, line in body.items()}
    rows = {number: _split_line(line, headers, f"{origin.name}, line {number + 1}") for number, line in body.items()}
    rows[start] = headers
    return Tabbed(origin, [rows.get(number, []) for number in range(len(lines))]), headers


def _words(line: str) -> list[str]:
    """Return the words of a line. A quoted phrase is one word, and so is a name with "(%)" after it."""
    return [word.strip('"') for word in _WORD.findall(line)]


def _are_numbered(lines: Sequence[str], width: int) -> bool:
    """Return whether each row has its number before its name, counted from 0 as pandas does or from 1 as R does."""
    rows = list(map(_words, lines))
    if any(len(row) <= width or is_number(row[1]) for row in rows):
        return False
    return any([row[0] for row in rows] == [str(first + n) for n in range(len(rows))] for first in (0, 1))


def _split_line(line: str, headers: Sequence[str], where: str) -> list[str]:
    """Return a line's cells, one for each header, or raise if it cannot be split so.

    A model's name may have spaces, but may not then end in a number, which could as well be a count or the start of
    one.
    """
    words, columns = _words(line), re.split(r"\s{2,}|\t", line)
    spare = len(words) - len(headers)
    if len(columns) == len(headers):
        return [column.strip('"') for column in columns]
    if not spare:
        return words
    if spare > 0 and name_key(headers[0]) == "model" and not is_number(words[spare]):
        return [" ".join(words[: spare + 1]), *words[spare + 1 :]]
    raise StakesError(
        f"{where} does not have one value for each of {listing(headers)}: {quoted(line)}. "
        "If a name or a number holds a space, put commas between the cells of every line."
    )
