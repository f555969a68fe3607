"""This module reads printouts that are no table with labels: Weka's matrix, and lists with a line for each cell."""

import re
from itertools import takewhile

from stakes.core.errors import StakesError, quoted
from stakes.io.tables import axes
from stakes.io.tables.matrix import Matrix

NAMES_FOR_A_COUNT = ("count", "counts", "count(*)", "freq", "frequency", "cases", "len", "size", "n")
_WEKA_HEADER = re.compile(r"<-- classified as$")
_WEKA_ROW = re.compile(r"([\d. ]+)\| +[a-z]+ = (.+)")
_SERIES_END = re.compile(r"\bdtype: [iI]nt\d+$")


def weka_matrices(lines: list[str], source: str) -> list[Matrix]:
    """Return each confusion matrix that is printed in Weka's style among the lines."""
    matrices = []
    for number, line in enumerate(lines):
        if _WEKA_HEADER.search(line):
            rows = list(takewhile(bool, map(_WEKA_ROW.fullmatch, lines[number + 1 :])))
            classes, cells = [row[2] for row in rows if row], [row[1].split() for row in rows if row]
            if not cells or any(len(row) != len(cells) for row in cells):
                raise StakesError(f"{source}, line {number + 1}: Weka's matrix needs a whole row for each class.")
            matrices.append(Matrix(classes, classes, cells, frozenset({"outcomes"})))
    return matrices


def listed_matrices(lines: list[str], source: str) -> list[Matrix]:
    """Return each confusion matrix that is printed with a line for each cell.

    That is a frame with a column for each axis and one of counts, or pandas' `value_counts` of two columns.
    """
    matrices, is_series = [], any(map(_SERIES_END.search, lines))
    for number, line in enumerate(lines):
        names = [] if re.search(r"[,;\t|]", line) else line.lower().split()
        counted = [place for place, name in enumerate(names) if name in NAMES_FOR_A_COUNT]
        if (counted or (is_series and len(names) == 2)) and len(places := axes.axis_columns(names)) == 2:
            body = list(takewhile(lambda x: x and not _SERIES_END.search(x), lines[number + 1 :]))
            is_title = any(name in ("of", "by", "vs", "vs.", "and", "x") or name.endswith(":") for name in names)
            if is_title or not body or not re.search("[0-9]", body[0]):
                continue
            if len(names) > 3:
                raise _unreadable(source, number, line)
            rows = _split_listed_rows(body, number + 1, source, has_index=bool(counted))
            matrices.append(
                _pivoted(rows, places["decisions"], places["outcomes"], counted[0] if counted else 2, source)
            )
    return matrices


def _split_listed_rows(lines: list[str], start: int, source: str, *, has_index: bool) -> list[list[str]]:
    """Return each line as its two labels and its count, without any row number. `start` is the first line's index.

    A pandas series, which has no such index, leaves out a first label that repeats the one above.
    """
    rows: list[list[str]] = []
    is_numbered = has_index and all(re.fullmatch("[0-9]+", line.split()[0]) for line in lines)
    for index, line in enumerate(lines, start):
        row = line.split()
        if is_numbered and len(lines[0].split()) == 4:
            row = row[1:]
        elif rows and len(row) == 2 and not has_index and line.startswith(" "):
            row = [rows[-1][0], *row]
        if len(row) != 3:
            raise _unreadable(source, index, line)
        rows.append(row)
    return rows


def _pivoted(rows: list[list[str]], decision: int, outcome: int, count: int, source: str) -> Matrix:
    """Return rows of single cells as a matrix with decisions down, and 0 for a cell that is not listed.

    `decision`, `outcome` and `count` are positions within a row.
    """
    cells = {(row[decision], row[outcome]): row[count] for row in rows}
    if len(cells) < len(rows):
        raise StakesError(f"{source} lists the same decision and outcome more than once.")
    down, across = (list(dict.fromkeys(pair[axis] for pair in cells)) for axis in (0, 1))
    return Matrix(
        down, across, [[cells.get((a, y), "0") for y in across] for a in down], frozenset({"decisions"}), is_listed=True
    )


def _unreadable(source: str, index: int, line: str) -> StakesError:
    """Return the error for a line that is not a decision, an outcome and a count."""
    return StakesError(
        f"{source} lists one cell a line, but line {index + 1} is not just a decision, an outcome and a count: "
        f"{quoted(line.strip())}. Save the table as CSV."
    )
