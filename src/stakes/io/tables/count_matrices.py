"""This module reads the counts of a confusion matrix from a sheet, a printout, a frame or an array."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, NamedTuple

from stakes.core import limits
from stakes.core.arguments import Arg
from stakes.core.counts import CELLS, Counts, counts_from
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.labels import label_key, obvious_positive
from stakes.core.numbers import figure
from stakes.core.results import Caveat
from stakes.io.reading.layout import titles_and_totals
from stakes.io.tables import axes, bands, grids
from stakes.io.tables.axes import Axis
from stakes.io.tables.given_counts import CountsInput
from stakes.io.tables.grids import Grid
from stakes.io.tables.headings import RENAME_ADVICE
from stakes.io.tables.matrix import (
    Matrix,
    find_matrix,
    is_blank,
    is_margin_name,
    is_number,
    label_axes,
    place,
    read_numbers,
    unlabelled,
)

Numbers = list[list[Fraction]]

SAYS_SHARES = r"(?i)percent|\(%\)|\bin %|% of\b|proportion|(?<![a-z-])(?<!not )normali[sz]ed|(?:row|column)-normali"
_WHAT_COUNTS_ARE = (
    f"Give the numbers of cases or, for two classes, rates with {Arg.PREVALENCE}: "
    + Arg.COUNTS.given("'A: sensitivity=0.7 specificity=0.9'")
    + "."
)


class _Margins(NamedTuple):
    """These are the indices of a matrix's row and column of totals, with None for one that it lacks."""

    row: int | None
    column: int | None


@dataclass(frozen=True)
class MatrixOptions:
    """These options say what the user has stated about a confusion matrix.

    `rows` is what its rows are. `classes` are the labels that the user has named, in the costs or as positive. Where a
    matrix `is_one_of_several`, `rows` may be meant for the others, and its own titles prevail.
    """

    rows: Axis | None = None
    classes: Collection[str] = ()
    is_one_of_several: bool = False


def read_array(array: Any, wanted: MatrixOptions, model: str) -> CountsInput:
    """Return the counts of an unlabelled confusion matrix in a NumPy array or a list of lists, named `model`."""
    name = f"the matrix {quoted(model)}"
    return counts_of_matrix(matrix_of_array(array, name), Grid([], name, "."), None, wanted, model)


def matrix_of_array(array: Any, name: str) -> Matrix:
    """Return a NumPy array or a list of lists as a matrix without labels. `name` is for messages."""
    rows = [x.tolist() if hasattr(x, "tolist") else x for x in (array.tolist() if hasattr(array, "tolist") else array)]
    if not all(isinstance(row, list | tuple) for row in rows):
        raise StakesError(f"{name} must have rows and columns, but has one dimension.")
    grids.check_cells(sum(map(len, rows)), name)
    return unlabelled([list(map(grids.cell_text, row)) for row in rows], name)


def choose_positive(reported: list[str], stated: object, matrices: list[Counts]) -> tuple[object, list[Caveat]]:
    """Return the positive class and any caveat on it, from what the user `stated` and what printouts `reported`.

    Raise if they conflict. caret reports its first class unless it is told another, so the user may overrule that one.
    """
    classes = list(dict.fromkeys(label for each in matrices for row in (each.cells or {}).values() for label in row))
    obvious = obvious_positive(classes)
    expected = stated if stated is not None else reported[0] if obvious is None else classes[obvious]
    others = [label for label in reported if label_key(label) != label_key(expected)]
    if not others:
        return expected, []
    said = f"The printout calls {quoted(others[0])} the positive class"
    if stated is None:
        raise StakesError(
            f"{said}, which may be only caret's default. Name it with {Arg.POSITIVE}: {listing(classes)}."
        )
    if any(label_key(label) != label_key(classes[0]) for label in others):
        raise StakesError(f"{said}, but {Arg.POSITIVE} names {quoted(stated)}. Correct one, or remove that line.")
    note = f"{said}, as caret does by default. Here it is {quoted(stated)}, as --positive says."
    return stated, [Caveat("classes", note)]


def locate_matrix(grid: Grid, named: Collection[str]) -> Matrix:
    """Return the confusion matrix in a grid, whether it has labels or is a bare square. Raise if there is none.

    `named` are the classes and actions that the user has named.
    """
    rows = [row for row in grid.rows if len(titles_and_totals.filled(row)) > 1]
    cells = [titles_and_totals.filled(row) for row in rows]
    is_aligned = len({tuple(map(bool, row)) for row in rows}) == 1
    if is_aligned and len(cells) <= len(cells[0]) + 1 and all(is_number(cell) for row in cells for cell in row):
        has_header = len(cells) == len(cells[0]) + 1 and cells[0] == [str(n) for n in range(len(cells[0]))]
        titles = [
            cell
            for row in grid.rows
            if len(titles_and_totals.filled(row)) == 1
            for cell in titles_and_totals.filled(row)
        ]
        return replace(unlabelled(cells[has_header:], grid.source), titles=titles)
    matrix = find_matrix(grid, "counts")
    if matrix is None or not matrix.says:
        bands.refuse_bands(grid.rows, grid.source, named)
    if matrix is None or not any(is_number(cell) for row in matrix.cells for cell in row):
        raise StakesError(
            f"{grid.source} holds no counts that can be read. It needs the columns tp, fn, fp and tn, or two rates, or "
            f"a whole confusion matrix, with up to {limits.CLASSES} classes across the top and down the left. "
            f"{RENAME_ADVICE} For one row a case, use `evaluate`."
        )
    classes = {label_key(axes.split_label(label)[1]) for label in matrix.across}
    starts_with_counts = all(map(is_number, matrix.down)) and not classes & set(map(label_key, matrix.down))
    if is_aligned and starts_with_counts and len(matrix.down) > len(matrix.across) and not matrix.says:
        raise StakesError(
            f"{grid.source} has labels across the top, but none down the left. If it is a confusion matrix, add them. "
            f"{RENAME_ADVICE} {bands.ADVICE}"
        )
    return matrix


def counts_of_matrix(matrix: Matrix, grid: Grid, decimal: str | None, wanted: MatrixOptions, model: str) -> CountsInput:
    """Return the checked counts of a matrix by action and outcome, without totals, and notes on how it was read.

    `grid` gives the source's name and usual decimal mark.
    """
    source, matrix = grid.source, _without_class_errors(matrix)
    # The labels of the rows repeat if they are really the first of the two columns for the axes.
    repeats = len(set(matrix.down)) < len(matrix.down)
    columns_named = [*matrix.titles[-1:], *matrix.across] if repeats else [] if matrix.says else matrix.across
    if len(columns_named) > 2 and set(map(axes.axis_of, columns_named)) >= axes.OTHER.keys():
        raise StakesError(
            f"{source} has the columns {listing(columns_named)}, which are not classes. With one row a cell, name the "
            f"column of counts 'count', or give {Arg.RENAME.given(quoted('NAME=count'))}. For one row a case, use "
            "`evaluate`."
        )
    if any(set(map(label_key, labels)) >= {*CELLS} for labels in (matrix.across, matrix.down)):
        raise StakesError(
            f"In {source}, tp, fn, fp and tn stand where a confusion matrix has its classes. Put them in the first "
            "line, as in 'model,tp,fn,fp,tn', with one line for each model under it."
        )
    if not matrix.says:
        rows_as_labelled = [
            ["", *matrix.across],
            *([x, *row] for x, row in zip(matrix.down, matrix.cells, strict=True)),
        ]
        bands.refuse_bands(rows_as_labelled, source, wanted.classes)
    margins = _find_margins(matrix, wanted.classes)
    numbers = _parse_counts(matrix, grid, decimal, margins)
    rows = [r for r in range(len(matrix.down)) if r != margins.row]
    columns = [c for c in range(len(matrix.across)) if c != margins.column]
    _check_margins(matrix, numbers, margins, source)
    # R's useNA adds a row and a column, whether or not any case lacks its class.
    rows = [r for r in rows if matrix.down[r] != "<NA>" or any(numbers[r])]
    columns = [c for c in columns if matrix.across[c] != "<NA>" or any(row[c] for row in numbers)]
    counts = [[numbers[r][c] for c in columns] for r in rows]
    if len(rows) * len(columns) < 2:
        raise StakesError(f"{source} holds no confusion matrix: apart from totals, it has at most one count.")
    down, across = [matrix.down[r] for r in rows], [matrix.across[c] for c in columns]
    matrix = label_axes(replace(matrix, down=down, across=across), source)
    advice = " (scikit-learn's confusion_matrix has outcomes as rows; caret, yardstick and mlr3 have decisions)"
    stated = None if matrix.is_listed or (matrix.says and wanted.is_one_of_several) else wanted.rows
    axis = axes.settle_rows(matrix.says, stated, Arg.COUNTS_ROWS, source, advice)
    actions, outcomes = (matrix.down, matrix.across) if axis == "decisions" else (matrix.across, matrix.down)
    by_action = counts if axis == "decisions" else list(map(list, zip(*counts, strict=True)))
    cells = {action: dict(zip(outcomes, row, strict=True)) for action, row in zip(actions, by_action, strict=True)}
    notes = []
    if not matrix.is_listed:
        notes.append(Caveat("orientation", _how_read(matrix, axis, source, margins != (None, None))))
    if any(all(sum(line) == 100 for line in lines) for lines in (counts, list(zip(*counts, strict=True)))):
        message = f"Each class in {source} has just 100 cases. If those are percentages, the results do not hold."
        notes.append(Caveat("input", f"{message} {_WHAT_COUNTS_ARE}"))
    takes_rows = axis == wanted.rows and not matrix.is_listed
    return CountsInput([(model, counts_from({"cells": cells}, source))], notes=notes, takes_rows=takes_rows)


def _without_class_errors(matrix: Matrix) -> Matrix:
    """Return the matrix without the last column `class.error` that R's randomForest prints, and marked as having the
    actual outcomes as its rows.

    A matrix without that column is returned unchanged.
    """
    if matrix.across[-1] != "class.error" or len(matrix.across) < 3:
        return matrix
    cells = [row[:-1] for row in matrix.cells]
    return replace(matrix, across=matrix.across[:-1], cells=cells, says=matrix.says | {"outcomes"})


def _how_read(matrix: Matrix, axis: Axis, source: str, has_margins: bool) -> str:
    """Return the note that tells the user whether a confusion matrix's rows were taken as decisions or outcomes
    (`axis`), and why.

    It also says if the matrix had no labels, or had totals (`has_margins`) that were left out.
    """
    words = {"decisions": "decisions", "outcomes": "actual outcomes"}
    why = "its titles say" if matrix.says else "--counts-rows says"
    text = f"In {source}, the rows are {words[axis]} and the columns are {words[axes.OTHER[axis]]}, as {why}."
    if not matrix.is_labelled:
        text += f" It has no labels, so its classes are {listing(matrix.down, 5)}, in that order."
    if has_margins:
        text += " Its totals add up, and are left out."
    return text


def _find_margins(matrix: Matrix, classes: Collection[str]) -> _Margins:
    """Return the indices of the row and the column of totals.

    A label such as Total is a class, and not totals, if it is among the `classes` that the user named.
    """
    named = set(map(label_key, classes))
    if len(matrix.down) == len(matrix.across) == 2:
        named |= set(map(label_key, matrix.down)) & set(map(label_key, matrix.across))

    def margin(labels: list[str]) -> int | None:
        """Return the index of the last or first label if it names totals and is no class, or else None."""
        keys = [label_key(axes.split_label(label)[1]) for label in labels]
        for position in (len(labels) - 1, 0):
            is_class = keys[position] in named and (position == 0 or keys[position] not in keys[:position])
            if len(labels) > 1 and is_margin_name(labels[position]) and not is_class:
                return position
        return None

    return _Margins(margin(matrix.down), margin(matrix.across))


def _parse_counts(matrix: Matrix, grid: Grid, decimal: str | None, margins: _Margins) -> Numbers:
    """Return the matrix's cells as whole numbers, totals included. Raise if any is not a count.

    A pivot table leaves its zeros blank, which is safe to assume only where totals confirm it.
    """
    source, texts = grid.source, {}
    for r, (row, line) in enumerate(zip(matrix.down, matrix.cells, strict=True)):
        for c, (column, text) in enumerate(zip(matrix.across, line, strict=True)):
            if not is_blank(text):
                texts[r, c] = text, place(row, column)
            elif None in margins:
                raise StakesError(
                    f"{source} has no count in {place(row, column)}. Write 0 if there are no such cases, "
                    "or remove whatever is not part of the matrix."
                )
    values, _ = read_numbers(texts, grid, decimal)
    may_be_a_table = matrix.is_labelled and not matrix.says and not set(matrix.down) & set(matrix.across)
    advice = f"{_WHAT_COUNTS_ARE} {RENAME_ADVICE}" if may_be_a_table else _WHAT_COUNTS_ARE
    for key, (text, where) in texts.items():
        if values[key] < 0:
            raise StakesError(f"{source} has {quoted(text)} in {where}, but a count cannot be negative.")
        if "%" in text or values[key].denominator != 1:
            raise StakesError(f"{source} has {quoted(text)} in {where}, which is not a count. {advice}")
    if title := next((title for title in matrix.titles if re.search(SAYS_SHARES, title)), None):
        raise StakesError(f"{source} says that it holds shares: {quoted(title.strip())}. {_WHAT_COUNTS_ARE}")
    numbers = [[values.get((r, c), Fraction(0)) for c in range(len(matrix.across))] for r in range(len(matrix.down))]
    if margins.row is not None and margins.column is not None and (margins.row, margins.column) not in values:
        numbers[margins.row][margins.column] = sum(numbers[margins.row], Fraction(0))
    return numbers


def _check_margins(matrix: Matrix, numbers: Numbers, margins: _Margins, source: str) -> None:
    """Raise if a row or column does not add up to its total, or if a class seems to hold the others' totals."""
    columns = [list(column) for column in zip(*numbers, strict=True)]
    for kind, lines, labels, crossing, margin in (
        ("column", columns, matrix.across, matrix.down, margins.row),
        ("row", numbers, matrix.down, matrix.across, margins.column),
    ):
        for label, line in zip(labels, lines, strict=True):
            if margin is not None and (total := sum(line) - line[margin]) != line[margin]:
                raise StakesError(
                    f"In {source}, {kind} {quoted(label)} adds up to {figure(total)}, but has {figure(line[margin])} "
                    f"under {quoted(crossing[margin])}. Correct the counts or, if that is a class, give it costs."
                )
    last_adds_up = all(len(line) > 2 and sum(line[:-1]) == line[-1] for line in (*numbers, *columns))
    if last_adds_up and margins == (None, None) and is_margin_name(matrix.down[-1]) and any(numbers[-1]):
        raise StakesError(
            f"In {source}, {quoted(matrix.down[-1])} is a class of the costs, but it also holds the totals of the "
            "others. If it is totals, remove them; if not, rename the class."
        )
