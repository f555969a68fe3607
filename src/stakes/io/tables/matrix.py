"""This module finds a matrix, its labels and its titles among the cells of a sheet."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise
from typing import Literal, TypeVar

from stakes.core import limits
from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, quoted
from stakes.core.labels import label_key
from stakes.io.reading import notation
from stakes.io.reading.layout import titles_and_totals
from stakes.io.tables import axes
from stakes.io.tables.axes import Axis
from stakes.io.tables.grids import Grid

Rows = list[list[str]]
Key = TypeVar("Key")

_REMARKS = r"(?i)notes?|remarks?|comments?|description|source"
_ROW_NUMBERS = r"(?i)|#|id|row|index|unnamed: 0"
_MOST_LINES = 2 * max(limits.ACTIONS, limits.CLASSES)
CORNER_ADVICE = ", or write 'decision \\ actual' or 'actual \\ decision' in the corner cell"


@dataclass(frozen=True)
class Matrix:
    """A matrix has its `cells[row][column]` as written, with the row labels `down` and the column labels `across`.

    `says` is what its titles make the rows: empty if they do not say, and both axes if they disagree. `titles` is the
    text above it.
    """

    down: list[str]
    across: list[str]
    cells: Rows
    says: frozenset[Axis] = frozenset()
    titles: Sequence[str] = ()
    is_labelled: bool = True
    is_listed: bool = False  # it was written with one line a cell


def unlabelled(cells: Rows, source: str) -> Matrix:
    """Return a square of counts as a matrix whose classes are 0, 1 and so on. Raise if it is not square."""
    if len(cells) < 2 or any(len(row) != len(cells) for row in cells):
        raise StakesError(f"Without labels, {source} must be a square of at least two rows and two columns.")
    limits.check_limit(len(cells), limits.CLASSES, f"classes in {source}")
    classes = [str(number) for number in range(len(cells))]
    return Matrix(classes, classes, cells, is_labelled=False)


def is_number(cell: str) -> bool:
    """Return whether the cell is a number, under either decimal mark."""
    return isinstance(cell, notation.Stored) or (len(cell) < 100 and bool(notation.marks_that_fit(cell)))


def is_margin_name(label: str) -> bool:
    """Return whether the label names totals: `Total`, R's `Sum`, pandas' `All`, `Row total` and the like."""
    bare = re.sub(rf"(?i)\b(?:rows?|columns?|col|{axes.AXIS_WORD})\b", "", label[:100]).strip(" _")
    return bare.lower() == "all" or bool(re.match(titles_and_totals.TOTALS, bare))


def is_aside(header: str, may_number_rows: bool) -> bool:
    """Return whether the header is that of a column of remarks, such as "Notes".

    With `may_number_rows`, a header of row numbers counts too, such as "#", "id" or an empty one.
    """
    return bool(re.fullmatch(_REMARKS, header) or (may_number_rows and re.fullmatch(_ROW_NUMBERS, header)))


def find_matrix(grid: Grid, holding: Literal["costs", "counts"]) -> Matrix | None:
    """Return the labelled matrix of costs or counts in a grid, or None if there is none.

    Its column labels are in the first row that fills two cells or more, out to the matrix's right edge.
    """
    cells = _with_labels_in_place(grid.rows)
    ends = {index: max(c for c, cell in enumerate(row) if cell) for index, row in enumerate(cells) if any(row)}
    full = [index for index in ends if len(titles_and_totals.filled(cells[index])) > 1]
    edge = max((ends[index] for index in full), default=0)
    header = next((index for index in full if ends[index] == edge and not _is_title_row(cells[index])), len(cells))
    end = header + 1 + titles_and_totals.footer_start(cells[header + 1 :])
    rows = [index for index in ends if header < index < end and not _is_title_row(cells[index])]
    if holding == "counts" and max(len(rows), edge) > _MOST_LINES:
        return None
    if len(rows) > _MOST_LINES:
        limits.check_limit(len(rows), max(limits.ACTIONS, limits.CLASSES), f"rows in {grid.source}")
    if holding == "counts" and rows[:1] == [header + 1] and _names_the_rows(cells[header + 1], cells[header]):
        rows.pop(0)
    used = {c: texts for c in range(edge + 1) if any(texts := [cells[row][c] for row in rows])}
    if len(used) > 2 and _is_side_title(next(iter(used.values()))):
        del used[min(used)]
    if not used:
        return None
    headers = cells[header]
    labels = _label_column(headers, used)
    down = used[labels]
    columns = [
        c
        for c in range(min(used), edge + 1)
        if c != labels and (c in used or headers[c]) and (headers[c] in down or not is_aside(headers[c], c < labels))
    ]
    if not columns:
        return None
    titles = [cell for row in cells[:header] for cell in row] + headers[: min(used)] + [headers[labels]]
    return Matrix(
        down=down,
        across=[headers[c] for c in columns],
        cells=[[cells[row][c] for c in columns] for row in rows],
        says=_titles_say(cells, header, rows, labels, columns),
        titles=titles_and_totals.filled(titles),
    )


def _with_labels_in_place(rows: Rows) -> Rows:
    """Return the rows with the labels moved to their usual places.

    That mends a `Total` that is merged with a title, a header without a corner cell, and row labels on the right.
    """
    cells = [list(row) for row in rows]
    for row, below in pairwise(cells):
        names = titles_and_totals.filled(row)
        if any(map(axes.is_title, names)) and all(axes.is_title(x) or is_margin_name(x) for x in names):
            for c, cell in enumerate(row):
                if is_margin_name(cell) and not below[c]:
                    row[c], below[c] = "", cell
        if len(row) > 2 and not row[0] and row[1] and is_margin_name(below[0]) and not below[1]:
            below[:2] = "", below[0]
    filled = [row for row in cells if any(row)]
    if len(filled) > 2 and filled[0] == [*(row[0] for row in filled[1:]), ""]:
        filled[0][:] = "", *filled[0][:-1]
    elif len(filled) > 2 and _has_labels_last(filled[0], filled[1:]):
        return [[row[-1], *row[:-1]] for row in cells]
    return cells


def _has_labels_last(header: list[str], body: Rows) -> bool:
    """Return whether the row labels stand in the last column, and not in the first."""
    is_headed = all(header[:-1]) and not header[-1] and not axes.corner_says(header[0])
    return is_headed and all(is_number(row[0]) and row[-1] and not is_number(row[-1]) for row in body)


def _names_the_rows(row: list[str], header: list[str]) -> bool:
    """Return whether the row under the header holds only the name of the rows, as pandas prints it.

    A class whose counts are blank does not count.
    """
    classes = {label_key(axes.split_label(label)[1]) for label in header}
    return not any(row[1:]) and label_key(axes.split_label(row[0])[1]) not in classes


def _is_title_row(row: list[str]) -> bool:
    """Return whether every filled cell of the row is a title of an axis, such as `Predicted`."""
    return all(map(axes.is_title, titles_and_totals.filled(row)))


def _is_side_title(column: list[str]) -> bool:
    """Return whether the column holds just one title of an axis, perhaps repeated, as to the left of the labels."""
    titles = set(titles_and_totals.filled(column))
    return len(titles) == 1 and axes.is_title(titles.pop()) and len(column) > 1


def _label_column(headers: list[str], used: Mapping[int, list[str]]) -> int:
    """Return the position of a matrix's column of row labels. `used` has the cells of each filled column, by position.

    It is the first, unless that one is only row numbers or has a header that names no axis, and exactly one other
    column looks like the labels.
    """
    first, *others = used
    numbered = used[first] in ([str(n + start) for n in range(len(used[first]))] for start in (0, 1))
    if len(others) < 2 or axes.corner_says(headers[first]) or not (headers[first] or numbered):
        return first

    def holds_labels(column: int) -> bool:
        """Return whether the column is headed as an axis or not at all, and holds labels and not a class's figures."""
        header, cells = headers[column], used[column]
        is_marked = axes.corner_says(header) or axes.is_title(header) or not header
        is_a_class = label_key(header) in ("1", *map(label_key, used[first])) or axes.split_label(header)[1] in cells
        return bool(is_marked) and not is_a_class and (not any(map(is_number, cells)) or set(cells) <= set(headers))

    marked = [column for column in others if holds_labels(column)]
    return marked[0] if len(marked) == 1 and (headers[marked[0]] or headers[first]) else first


def _titles_say(cells: Rows, header: int, rows: list[int], labels: int, columns: list[int]) -> frozenset[Axis]:
    """Return whether a matrix's rows are "decisions" or "outcomes", by the titles above, beside and in its corner.

    The set is empty if they do not say, and has both if they disagree. `header` and `rows` are indices of rows of
    `cells`. `labels` and `columns` are positions of columns.
    """
    above = (row[c] for row in cells[:header] for c in columns)
    says = {axis for title in above for axis in axes.rows_by_column_title(title)}
    side = [c for c in range(min(labels, *columns)) if not re.fullmatch(_REMARKS, cells[header][c])]
    beside = [cells[row][c] for row in range(header, rows[-1] + 1) for c in side]
    between = [cells[row][labels] for row in range(header + 1, rows[-1]) if row not in rows]
    of_rows = {axis for title in (*beside, *between) for axis in axes.corner_says(title)}
    corner = axes.corner_says(cells[header][labels])
    if any(between) and axes.axis_of(cells[header][labels]) and corner != of_rows:
        corner = axes.rows_by_column_title(
            cells[header][labels]
        )  # pandas names the columns there, and the rows below it.
    return frozenset(says | of_rows | corner)


def _checked_labels(cells: Sequence[str], kind: str, source: str) -> tuple[Axis | None, list[str]]:
    """Check a matrix's row or column labels, and strip a word such as "actual" or "predicted" if all have it.

    Return the axis that the word names, or None, and the labels. Raise on a blank or repeated label, or too many.
    `kind` is "row" or "column".
    """
    if not all(cells):
        raise StakesError(f"{source} has a {kind} without a label.")
    limits.check_limit(len(cells), max(limits.ACTIONS, limits.CLASSES), f"{kind}s in {source}")
    axis, labels = axes.without_axis_word(cells)
    keys = [label_key(label) for label in labels]
    for index, key in enumerate(keys):
        if key in keys[:index]:
            raise StakesError(f"{source} has two {kind}s labelled {quoted(labels[index])}.")
    return axis, labels


def label_axes(matrix: Matrix, source: str) -> Matrix:
    """Return the matrix with a word such as "actual" or "predicted" stripped from its row or column labels, if all have
    it.

    What the word shows the rows to be, decisions or outcomes, is added to `says`. Raise on a blank or repeated label.
    """
    of_rows, down = _checked_labels(matrix.down, "row", source)
    of_columns, across = _checked_labels(matrix.across, "column", source)
    says = {axis for axis in (of_rows, of_columns and axes.OTHER[of_columns]) if axis}
    return replace(matrix, down=down, across=across, says=matrix.says | says)


def read_numbers(
    cells: Mapping[Key, tuple[str, str]], grid: Grid, decimal: str | None
) -> tuple[dict[Key, Fraction], str | None]:
    """Return the exact value of each cell under its key, and the decimal mark if that is known.

    A cell is given as its text and the words that locate it. Raise unless all are numbers in one notation. `decimal` is
    the mark that the user stated.
    """
    if decimal and all(isinstance(text, notation.Stored) for text, _ in cells.values()):
        raise StakesError(f"{Arg.DECIMAL} has no effect on {grid.source}: no numbers are read from text.")
    style = notation.NumberStyle(grid.source, decimal)
    notation.observe(style, cells.values())
    notation.require_settled([style], grid.usual_mark)
    return {key: notation.value(text, style.known or grid.usual_mark) for key, (text, _) in cells.items()}, style.known


def is_blank(cell: str) -> bool:
    """Return whether the cell is empty, a dash or a word for a missing number."""
    return cell.lower() in notation.MISSING_NUMBER or cell == "-"


def place(row: str, column: str) -> str:
    """Return the words that locate a cell by its row and column labels, for a message."""
    return f"row {quoted(row)}, column {quoted(column)}"
