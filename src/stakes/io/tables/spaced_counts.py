"""This module reads tables of counts or rates whose cells are parted by spaces, as when they are typed or printed."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from statistics import mode

from stakes.core.counts import CELLS, RATE_PAIRS
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.renaming import Renaming
from stakes.io.reading.headers import SEARCHED_ROWS
from stakes.io.tables import grids
from stakes.io.tables.grids import Grid
from stakes.io.tables.headings import FIELDS, field_of, measures_in
from stakes.io.tables.matrix import is_blank, is_number
from stakes.io.tables.printouts import is_command, output_lines

_WORD = re.compile(r'(?i)"[^"]*"|(?:true|false) (?:posi|nega)tives?(?!\S| rate)|\S+(?: \(%\))?')
_REPORT_HEADER = re.compile(r"(?i)(?<!\S)precision +recall +(?:f1[- _]?score|f1) +support$")
_LONGEST_LINE = 2_000
_COMMAS = "If a name or a number holds a space, put commas between the cells of every line."


@dataclass(frozen=True)
class Printed:
    """This is a table that was found in console text. `read` gives its grid, and `rest` is the text without it.

    It is read only on demand, because what is printed beside a confusion matrix need not be readable.
    """

    read: Callable[[], Grid]
    rest: str


def heads_spaced_table(line: str, renaming: Renaming) -> bool:
    """Return whether the line is surely the header of a table of counts or rates, with spaces between its names.

    Reports name rates in passing, as in "TP Rate  FP Rate", so two such words alone are not enough.
    """
    names = {field_of(renaming.new_name(word)) for word in _words(line)}
    return names >= {*CELLS} or ("model" in names and len(names & {*CELLS, "sensitivity", "specificity"}) > 1)


def spaced_grid(text: str, heading: str, source: str) -> Grid:
    """Return the table under the line `heading` of the text as a grid, whose rows keep the numbers of their lines."""
    lines = ["" if is_command(line) else line.rstrip() for line in text.splitlines()]
    return _grid_under(lines, next(number for number, line in enumerate(lines) if heading.strip() in line), source)


def printed_table(text: str, source: str, renaming: Renaming) -> Printed | None:
    """Return the classification report, table of rates or list of named figures in console text, or None."""
    # A notebook shows a report that was not printed as a string in quotes.
    is_quoted = "support\\n\\n" in text
    lines = output_lines(text.replace("\\n", "\n").replace("'", " ") if is_quoted else text)
    if any(len(line) > _LONGEST_LINE for line in lines):
        return None
    return _report(lines, source) or _rates_across(lines, source, renaming) or _figures_down(lines, source)


def _without(lines: Sequence[str], numbers: Collection[int]) -> str:
    """Return the lines as a text, with those at these indices made blank."""
    return "\n".join("" if number in numbers else line for number, line in enumerate(lines))


def _label_and_figures(line: str, most: int | None = None) -> tuple[str, list[str]]:
    """Split a line into its label and the numbers with which it ends, of which there are at `most` so many."""
    words = [] if re.search(r"[;\t|]", line) else re.sub(r"[:=](?=\s*\d)", " ", line).split()
    size = len(list(takewhile(lambda word: is_number(word) or word.lower() == "nan", reversed(words[1:])))[:most])
    return " ".join(words[: len(words) - size]), words[len(words) - size :]


def _report(lines: Sequence[str], source: str) -> Printed | None:
    """Return the rows of every printed classification report, under one header, or None if there is none."""
    starts = [number for number, line in enumerate(lines) if _REPORT_HEADER.search(line)]
    if not starts or field_of(lines[starts[0]].split()[0]) in ("model", "threshold"):
        return None
    rows = {}
    for start in starts:
        for number in range(start + 1, len(lines)):
            label, figures = _label_and_figures(lines[number], 4)
            if len(figures) == 4 or (figures and label.lower() == "accuracy"):
                rows[number] = [label, *figures]
            elif label:
                break
    if not rows:
        return None
    rows[starts[0]] = ["", "precision", "recall", "f1-score", "support"]
    grid = [rows.get(number, []) for number in range(len(lines))]
    return Printed(lambda: grids.rectangle(grid, source, None), _without(lines, {*rows, *starts}))


def _rates_across(lines: Sequence[str], source: str, renaming: Renaming) -> Printed | None:
    """Return the table under the first line that names both errors or two rates and has numbers under it, or None."""
    for start, line in enumerate(lines[:SEARCHED_ROWS]):
        named = set() if re.search(r"[,;\t|]", line) else measures_in(map(renaming.new_name, _words(line)))
        if (named >= {"fp", "fn"} or all(named & {*pair} for pair in RATE_PAIRS)) and not _label_and_figures(line)[1]:
            below = (number for number in range(start + 1, len(lines)) if re.search(r"\w", lines[number]))
            if body := list(takewhile(lambda number: sum(map(is_number, lines[number].split())) > 1, below)):
                # A matrix may follow after a blank line, and its rows are numbers too.
                own = takewhile(lambda number: bool(lines[number]), range(body[0], body[-1] + 1))
                return Printed(partial(_grid_under, lines, start, source), _without(lines, {start, *own}))
    return None


def _figures_down(lines: Sequence[str], source: str) -> Printed | None:
    """Return the lines that each name a figure and give it for one model or more, as in `TP: 30`, or None.

    caret's statistics are not taken, because they are of its own choice of the positive class.
    """
    split = [_label_and_figures(line) for line in lines]
    named = [number for number, (label, figures) in enumerate(split) if figures and field_of(label) in FIELDS]
    if len(measures_in(split[number][0] for number in named)) < 2 or any("Pos Pred Value" in x for x in lines):
        return None
    first, last, width = named[0], named[-1], mode(len(split[number][1]) for number in named)
    while first and len(split[first - 1][1]) == width and not is_number(split[first - 1][0]):
        first -= 1
    while last + 1 < len(lines) and len(split[last + 1][1]) == width:
        last += 1
    body = [number for number in range(first, last + 1) if number in named or len(split[number][1]) == width]
    above = [number for number in range(first) if re.search(r"\w", lines[number])][-1:]

    def read() -> Grid:
        """Return the lines as a grid, under the names of the models if there are several."""
        for number in range(len(lines)):
            starts = (" ".join(lines[number].replace(":", " ").split()[:size]) for size in (1, 2))
            if len(split[number][1]) != width if number in named else {*map(field_of, starts)} & {*CELLS}:
                raise StakesError(
                    f"{source}, line {number + 1} does not have a name and then as many plain numbers as the other "
                    f"lines: {quoted(lines[number].strip())}. {_COMMAS}"
                )
        rows = {number: [split[number][0], *split[number][1]] for number in body}
        rows |= {number: _names_above(lines[number], width) for number in above}
        return grids.rectangle([rows.get(number, []) for number in range(len(lines))], source, None)

    return Printed(read, _without(lines, body))


def _names_above(line: str, width: int) -> list[str]:
    """Return a line as the corner and the headings of so many columns of figures, or [] if it is not that.

    Only a line that is indented may lack the corner, or the thousands of `TP 1 200` would pass for a column.
    """
    for names in (re.split(r"\s{2,}", line.strip()), _words(line)):
        if len(names) == width + 1:
            return names
        if len(names) == width and line.startswith(" "):
            return ["", *names]
    return []


def _grid_under(lines: Sequence[str], start: int, source: str) -> Grid:
    """Return the line at index `start` and all those under it as a grid, with an empty row for any other line."""
    body = {n: line.strip() for n, line in enumerate(lines) if n > start and re.search(r"\w", line)}
    headers, columns = _words(lines[start]), _columns(lines[start].strip())
    has_spare_words = any(len(_words(line)) < len(headers) for line in body.values())  # as with `ROC AUC`
    if has_spare_words and len(columns) > 1 and all(len(_columns(line)) == len(columns) for line in body.values()):
        headers = columns
    starts_with_figure = field_of(headers[0]) in FIELDS[1:]
    has_names = any(not is_number(first := _words(line)[0]) and not is_blank(first) for line in body.values())
    if starts_with_figure and has_names and "model" not in map(field_of, headers):
        headers.insert(0, "")  # pandas and R print no heading over the names of the rows.
    elif _are_numbered(list(body.values()), len(headers), starts_with_figure and lines[start].startswith(" ")):
        body = {number: line.split(maxsplit=1)[1] for number, line in body.items()}
    rows = {number: _split_line(line, headers, f"{source}, line {number + 1}") for number, line in body.items()}
    rows[start] = headers
    return grids.rectangle([rows.get(number, []) for number in range(len(lines))], source, None)


def _words(line: str) -> list[str]:
    """Return the words of a line. A quoted phrase is one word, as are `True positives` and a name with "(%)"."""
    return [word.strip('"') for word in _WORD.findall(line)]


def _columns(line: str) -> list[str]:
    """Return the parts of a line that tabs or runs of spaces set apart."""
    return [column.strip('"') for column in re.split(r"\s{2,}|\t", line)]


def _are_numbered(lines: Sequence[str], width: int, may_precede_figure: bool) -> bool:
    """Return whether each row starts with its number, counted from 0 as pandas does or from 1 as R does.

    Before a figure, a lone 1 could be that figure's thousands, unless the header shows that it `may_precede_figure`.
    """
    rows = list(map(_words, lines))
    if any(len(row) <= width for row in rows):
        return False
    if len(rows) == 1 and rows[0][0] == "1" and is_number(rows[0][1]) and not may_precede_figure:
        return False
    return any([row[0] for row in rows] == [str(first + n) for n in range(len(rows))] for first in (0, 1))


def _split_line(line: str, headers: Sequence[str], where: str) -> list[str]:
    """Return a line's cells, one for each header, or raise if it cannot be split so.

    A model's name may have spaces, but may not then end in a number, which could as well be a count or the start of
    one.
    """
    words, columns = _words(line), _columns(line)
    spare = len(words) - len(headers)
    if len(columns) == len(headers):
        return columns
    if not spare:
        return words
    if spare > 0 and field_of(headers[0]) not in FIELDS[1:] and not is_number(words[spare]):
        return [" ".join(words[: spare + 1]), *words[spare + 1 :]]
    raise StakesError(
        f"{where} does not have one value for each of {listing(filter(None, headers))}: {quoted(line)}. {_COMMAS}"
    )
