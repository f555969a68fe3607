"""This module reads costs from a sheet: a labelled matrix, or a table with one row for each cell."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction

from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, quoted
from stakes.io.reading import notation
from stakes.io.reading.layout import titles_and_totals
from stakes.io.reading.options import DEFAULTS, ReadOptions
from stakes.io.reading.source.origin import TEXT, WORKBOOK, Origin
from stakes.io.tables import axes, grids
from stakes.io.tables.axes import Axis
from stakes.io.tables.blocks import advising_range
from stakes.io.tables.cost_rows import CostRows, find_cost_rows
from stakes.io.tables.grids import Grid
from stakes.io.tables.matrix import CORNER_ADVICE, find_matrix, is_blank, label_axes, place, read_numbers

Pair = tuple[str, str]
Values = dict[Pair, Fraction | str]


@dataclass(frozen=True)
class CostSheet:
    """A cost sheet has, in `cells[action][outcome]`, a number or the text of an expression. They may be `profit`."""

    cells: dict[str, dict[str, Fraction | str]]
    profit: bool


def read_cost_sheet(path: object, options: ReadOptions = DEFAULTS, rows: Axis | None = None) -> CostSheet:
    """Read the costs in a CSV or .xlsx file. `rows` says what a matrix's rows are, if its titles do not."""
    axes.check_choice(rows, Arg.ROWS)
    origin = Origin(path, options)
    grid = _read_grid(origin, options)
    with advising_range(origin, options):
        listed = find_cost_rows(grid)
        if listed is None:
            return _from_matrix(grid, rows, options.decimal)
        if rows:
            raise StakesError(f"{Arg.ROWS} has no effect on {grid.source}, which has one row a cell.")
        return _from_rows(listed, grid, options.decimal)


def _read_grid(origin: Origin, options: ReadOptions) -> Grid:
    """Return a costs file as a rectangle of text. Raise if it is too large, or is not text or a workbook."""
    if origin.format not in (TEXT, WORKBOOK):
        raise StakesError(f"{origin.name} is {origin.format}, but a cost matrix is read from CSV or .xlsx.")
    grids.check_size(origin, "a costs file")
    if origin.format == WORKBOOK:
        return grids.workbook_grid(origin, options.sheet, "costs")
    return grids.text_grid(grids.whole_text(origin, options), origin.name, options.separator)


def _from_rows(listed: CostRows, grid: Grid, decimal: str | None) -> CostSheet:
    """Return the parsed costs or profits of a table that has one row for each pair of decision and outcome.

    `decimal` is the decimal mark that the user stated.
    """
    profit = _states_profit([*listed.titles, "profit" if listed.profit else "cost"], grid.source)
    return CostSheet(_by_action(_parse_cells(listed.cells, grid, decimal)), profit)


def _from_matrix(grid: Grid, stated: Axis | None, decimal: str | None) -> CostSheet:
    """Return the cost sheet for a grid that holds a labelled matrix. `stated` is what the user says its rows are."""
    matrix = find_matrix(grid, "costs")
    if matrix is None or len(matrix.down) < 2 or len(matrix.across) < 2:
        raise StakesError(
            f"{grid.source} holds no cost matrix. It needs labels across the top, labels down the left, "
            "and at least two rows and two columns of costs; or the columns decision, actual and cost."
        )
    matrix = label_axes(matrix, grid.source)
    axis = axes.settle_rows(matrix.says, stated, Arg.ROWS, grid.source, CORNER_ADVICE)
    texts = {
        (row, column): (text, place(row, column))
        for row, line in zip(matrix.down, matrix.cells, strict=True)
        for column, text in zip(matrix.across, line, strict=True)
    }
    values = _without_totals(_parse_cells(texts, grid, decimal), matrix.down, matrix.across)
    if axis == "outcomes":
        values = {(action, outcome): value for (outcome, action), value in values.items()}
    return CostSheet(_by_action(values), _states_profit(matrix.titles, grid.source))


def _by_action(values: Values) -> dict[str, dict[str, Fraction | str]]:
    """Return values keyed by (action, outcome) as nested dicts, by action and then by outcome."""
    cells: dict[str, dict[str, Fraction | str]] = {}
    for (action, outcome), value in values.items():
        cells.setdefault(action, {})[outcome] = value
    return cells


def _states_profit(titles: Sequence[str], source: str) -> bool:
    """Return whether the titles say that the cells are profits. Raise if they speak of costs too."""
    words = set(re.findall("[a-z]+", " ".join(titles).lower()))
    says_profit = bool(words & {"profit", "profits"})
    if says_profit and words & {"cost", "costs", "loss", "losses", "lost"}:
        raise StakesError(
            f"The titles in {source} speak of both profit and cost. Keep the word for what the cells hold."
        )
    return says_profit


def _without_totals(values: Values, down: list[str], across: list[str]) -> Values:
    """Return a matrix's values without a last row or column of totals. `down` and `across` are its labels.

    Such a line is a total, and not a total loss, if it is named so and adds up.
    """

    def is_total(label: str, lines: list[list[Fraction | str]]) -> bool:
        """Return whether the label names totals, and the last value of each line is the sum of two or more
        before it.
        """
        adds_up = all(line[-1] == sum(v for v in line[:-1] if isinstance(v, Fraction)) for line in lines)
        return len(lines[0]) > 2 and adds_up and bool(re.match(titles_and_totals.TOTALS, label))

    if is_total(down[-1], [[values[row, column] for row in down] for column in across]):
        down = down[:-1]
    if is_total(across[-1], [[values[row, column] for column in across] for row in down]):
        across = across[:-1]
    return {(row, column): values[row, column] for row in down for column in across}


def _parse_cells(cells: Mapping[Pair, tuple[str, str]], grid: Grid, decimal: str | None) -> Values:
    """Return each cost cell as an exact number, or else as the text of a formula, under the same keys.

    A cell is given as its text and the words that locate it. Raise on a blank, a bare percentage, or a formula with an
    unclear decimal mark.
    """
    source = grid.source
    for text, where in cells.values():
        if is_blank(text):
            raise StakesError(f"{source} has no cost in {where}. Write 0 if it costs nothing.")
        if "%" in text and notation.marks_that_fit(text):
            raise StakesError(f"{source} has {quoted(text)} in {where}. Say of what, as in 0.05 * amount.")
    numbers, mark = read_numbers({key: x for key, x in cells.items() if notation.marks_that_fit(x[0])}, grid, decimal)
    for key, (text, where) in cells.items():
        if mark == "," and key not in numbers and re.search(notation.DOUBTFUL, text):
            raise StakesError(
                f"{source} uses decimal commas, so the number in {quoted(text)} ({where}) is unclear. "
                "Write it as a fraction such as 6 / 10, or use decimal points throughout."
            )
    return {key: numbers.get(key, text) for key, (text, _) in cells.items()}
