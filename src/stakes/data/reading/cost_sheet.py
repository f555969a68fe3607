"""A cost matrix kept in a sheet, with labelled rows and columns."""

import csv
import re
from dataclasses import dataclass
from fractions import Fraction
from statistics import mode
from typing import Literal

from stakes.core import limits
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.labels import label_key
from stakes.data.reading import exact, furniture, notation
from stakes.data.reading.decoding import TextFile
from stakes.data.reading.delimited import SEPARATORS, declared_separator, sniff, split_rows
from stakes.data.reading.options import DEFAULTS, ReadOptions
from stakes.data.reading.origin import TEXT, WORKBOOK, Origin

Axis = Literal["decisions", "outcomes"]
Grid = list[list[str]]
Values = dict[tuple[str, str], Fraction | str]

_WORDS: dict[Axis, str] = {
    "decisions": r"decisions?|actions?|predicted|predictions?",
    "outcomes": r"actuals?|outcomes?|truth|observed|true (?:class|label|state)",
}
_OTHER: dict[Axis, Axis] = {"decisions": "outcomes", "outcomes": "decisions"}
_ASK = "--costs-rows decisions or --costs-rows outcomes"
_REMARKS = r"(?i)notes?|remarks?|comments?"
_MOST_CELLS = 100_000


@dataclass(frozen=True)
class CostSheet:
    """`cells[action][outcome]` is a number, or the text of an expression."""

    cells: dict[str, dict[str, Fraction | str]]
    profit: bool


@dataclass(frozen=True)
class _Matrix:
    """Where the matrix stands in its grid."""

    header: int
    rows: list[int]
    label_column: int
    columns: list[int]


def read_cost_sheet(path: object, options: ReadOptions = DEFAULTS, rows: Axis | None = None) -> CostSheet:
    if rows not in (None, *_OTHER):
        raise StakesError(f"Give {_ASK}, not {quoted(rows)}.")
    origin = Origin(path, options)
    grid, usual_mark = _read_grid(origin, options)
    matrix = _find_matrix(grid, origin.name)
    down = _labels([grid[row][matrix.label_column] for row in matrix.rows], "row", origin.name)
    across = _labels([grid[matrix.header][column] for column in matrix.columns], "column", origin.name)
    axis = _orientation(grid, matrix, rows, origin.name)
    texts = {
        (row_label, column_label): grid[row][column]
        for row, row_label in zip(matrix.rows, down, strict=True)
        for column, column_label in zip(matrix.columns, across, strict=True)
    }
    cells: dict[str, dict[str, Fraction | str]] = {}
    values = _values(texts, origin.name, options.decimal, usual_mark)
    for labels, value in _without_totals(values, down, across).items():
        action, outcome = labels if axis == "decisions" else labels[::-1]
        cells.setdefault(action, {})[outcome] = value
    return CostSheet(cells, _states_profit(grid, matrix, origin.name))


def _read_grid(origin: Origin, options: ReadOptions) -> tuple[Grid, str | None]:
    if origin.format not in (TEXT, WORKBOOK):
        raise StakesError(f"{origin.name} is {origin.format}, but a cost matrix is read from CSV or .xlsx.")
    too_large = StakesError(f"{origin.name} is past the limit of {limits.COSTS_FILE_BYTES:,} bytes for a costs file.")
    unpacked, _ = next(origin.pieces(limits.COSTS_FILE_BYTES + 1, 0))
    if len(unpacked) > limits.COSTS_FILE_BYTES:
        raise too_large
    if origin.format == WORKBOOK:
        return _workbook_grid(origin, options.sheet), None
    file = TextFile(origin, options.encoding)
    text = "".join(file.decode(block.data) for block in file.blocks())
    lines = text.splitlines() or [""]
    separated = [line for line in lines[:100] if any(mark in line for mark in SEPARATORS)]
    try:
        separator = options.separator or declared_separator(lines[0]) or mode(map(sniff, separated or [""]))
        rows = [[cell.strip() for cell in row] for row in split_rows(text, separator, strict=True)]
    except csv.Error as error:
        raise StakesError(f"{origin.name} cannot be split into cells ({error}).") from error
    width = max(map(len, rows), default=0)
    _check_cells(len(rows) * width, origin.name)
    return [row + [""] * (width - len(row)) for row in rows], "." if separator == "," else None


def _workbook_grid(origin: Origin, sheet: str | None) -> Grid:
    from stakes.data.reading.table import text_rows
    from stakes.data.reading.workbook import Workbook

    book = Workbook(origin)
    sheets = dict(book.sheets(sheet))
    if len(sheets) > 1:
        raise StakesError(f"{origin.name} has the sheets {listing(sheets)}. Name the one with the costs: --sheet.")
    if not sheets:
        return []
    name, text = sheets.popitem()
    _check_cells(text.height * text.width, origin.name)
    return list(text_rows(book.cells(name, text), text.width))


def _check_cells(cells: int, source: str) -> None:
    limits.check_limit(cells, _MOST_CELLS, f"cells in {source}")


def _find_matrix(grid: Grid, source: str) -> _Matrix:
    """The labels across are the first row to fill two cells out to the matrix's right edge."""
    ends = {index: max(c for c, cell in enumerate(row) if cell) for index, row in enumerate(grid) if any(row)}
    full = [index for index in ends if len(furniture.filled(grid[index])) > 1]
    edge = max((ends[index] for index in full), default=0)
    header = next((index for index in full if ends[index] == edge and not _is_axis_title_row(grid[index])), len(grid))
    end = header + 1 + furniture.footer_start(grid[header + 1 :])
    rows = [index for index in ends if header < index < end and not _is_axis_title_row(grid[index])]
    used = [column for column in range(edge + 1) if any(grid[row][column] for row in rows)]
    if used and all(not grid[row][used[0]] or _is_axis_title(grid[row][used[0]]) for row in rows):
        used.pop(0)  # An axis title to the left of the labels.
    columns = [c for c in range(used[0] + 1, edge + 1) if c in used or grid[header][c]] if used else []
    columns = [column for column in columns if not re.fullmatch(_REMARKS, grid[header][column])]
    if len(rows) < 2 or len(columns) < 2:
        raise StakesError(
            f"{source} holds no cost matrix. It needs labels across the top, labels down the left, "
            "and at least two rows and two columns of costs."
        )
    return _Matrix(header, rows, used[0], columns)


def _is_axis_title(cell: str) -> bool:
    return bool(re.fullmatch(rf"(?i)(?:(?:{'|'.join(_WORDS.values())}|class|label)\W*)+", cell[:100]))


def _is_axis_title_row(row: list[str]) -> bool:
    return all(map(_is_axis_title, furniture.filled(row)))


def _axes(text: str) -> list[Axis]:
    """The axes that a text names, in order."""
    found = {axis: re.search(rf"(?i)(?<![a-z])(?:{words})(?![a-z])", text) for axis, words in _WORDS.items()}
    return [axis for _, axis in sorted((match.start(), axis) for axis, match in found.items() if match)]


def _labels(cells: list[str], kind: str, source: str) -> list[str]:
    if not all(cells):
        raise StakesError(f"{source} has a {kind} of costs without a label.")
    limits.check_limit(len(cells), max(limits.ACTIONS, limits.CLASSES), f"{kind}s in {source}")
    prefixed = [re.fullmatch(rf"(?i)(?:{'|'.join(_WORDS.values())})[\s:=_]+(.+)", cell) for cell in cells]
    labels = [match[1] for match in prefixed if match] if all(prefixed) else [str(cell) for cell in cells]
    keys = [label_key(label) for label in labels]
    for index, key in enumerate(keys):
        if key in keys[:index]:
            raise StakesError(f"{source} has two {kind}s labelled {quoted(labels[index])}.")
    return labels


def _orientation(grid: Grid, matrix: _Matrix, stated: Axis | None, source: str) -> Axis:
    """What the rows are. Each title says so by where it stands, and all must agree."""
    says: set[Axis] = set()
    for r, row in enumerate(grid[: matrix.rows[-1] + 1]):
        for c, cell in enumerate(row):
            is_left = c <= matrix.label_column
            if is_left and r >= matrix.header and r not in matrix.rows[: len(matrix.rows) * (c == matrix.label_column)]:
                says.update(_corner_says(cell))
            elif not is_left and r < matrix.header and _is_axis_title(cell) and len(_axes(cell)) == 1:
                says.add(_OTHER[_axes(cell)[0]])
    says.update(_shared_prefix([grid[row][matrix.label_column] for row in matrix.rows]))
    says.update(_OTHER[axis] for axis in _shared_prefix([grid[matrix.header][column] for column in matrix.columns]))
    if len(says) > 1:
        raise StakesError(f"The titles in {source} disagree on what its rows are. Remove them and give {_ASK}.")
    if stated and says - {stated}:
        raise StakesError(f"--costs-rows says that the rows of {source} are {stated}, but its titles say otherwise.")
    if not says and not stated:
        raise StakesError(
            f"{source} does not say whether its rows are decisions or actual outcomes. "
            f"Give {_ASK}, or write 'decision \\ actual' or 'actual \\ decision' in the corner cell."
        )
    return stated or says.pop()


def _corner_says(cell: str) -> list[Axis]:
    """`rows \\ columns`, or the name of the rows alone. Arrows or the words rows and columns overrule the order."""
    axes = _axes(cell)
    across = re.search(r"(?i)→|->|\bcolumns?\b|\bacross\b", cell)
    down = re.search(r"(?i)↓|\brows?\b|\bdown\b", cell)
    if across and (not down or across.start() < down.start()):
        return [_OTHER[axes[0]]] if len(axes) == 1 or (axes and down) else []
    if len(axes) == 2 and not down and not re.search(r"[\\/|]", cell):
        return []  # "Actual vs predicted" does not say which is which.
    if len(axes) == 1 and not down and not _is_axis_title(re.sub(r"(?i)\(.*\)|(?:cost|profit)s?\W*", "", cell[:100])):
        return []  # Nor does "Cost of each outcome".
    return axes[:1]


def _shared_prefix(labels: list[str]) -> list[Axis]:
    """The axis that labels such as `actual good` and `actual bad` name."""
    return [axis for axis, words in _WORDS.items() if all(re.match(rf"(?i)(?:{words})[\s:=_]+.", x) for x in labels)]


def _states_profit(grid: Grid, matrix: _Matrix, source: str) -> bool:
    titles = [cell for row in grid[: matrix.header] for cell in row] + grid[matrix.header][: matrix.label_column + 1]
    words = set(re.findall("[a-z]+", " ".join(titles).lower()))
    says_profit = bool(words & {"profit", "profits"})
    if says_profit and words & {"cost", "costs", "loss", "losses", "lost"}:
        raise StakesError(
            f"The titles in {source} speak of both profit and cost. Keep the word for what the cells hold."
        )
    return says_profit


def _without_totals(values: Values, down: list[str], across: list[str]) -> Values:
    """A last row or column is a total, and not a total loss, if it is named so and adds up."""

    def is_total(label: str, lines: list[list[Fraction | str]]) -> bool:
        adds_up = all(line[-1] == sum(v for v in line[:-1] if isinstance(v, Fraction)) for line in lines)
        return len(lines[0]) > 2 and adds_up and bool(re.match(furniture.TOTALS, label))

    if is_total(down[-1], [[values[row, column] for row in down] for column in across]):
        down = down[:-1]
    if is_total(across[-1], [[values[row, column] for column in across] for row in down]):
        across = across[:-1]
    return {(row, column): values[row, column] for row in down for column in across}


def _values(texts: dict[tuple[str, str], str], source: str, decimal: str | None, usual_mark: str | None) -> Values:
    places = {(row, column): f"row {quoted(row)}, column {quoted(column)}" for row, column in texts}
    for key, text in texts.items():
        if text.lower() in notation.MISSING_NUMBER or text == "-":
            raise StakesError(f"{source} has no cost in {places[key]}. Write 0 if it costs nothing.")
    numbers = {key: text for key, text in texts.items() if notation.marks_that_fit(text)}
    for key, text in numbers.items():
        if "%" in text:
            raise StakesError(f"{source} has {quoted(text)} in {places[key]}. Say of what, as in 0.05 * amount.")
    if decimal and all(isinstance(text, exact.Stored) for text in numbers.values()):
        raise StakesError(f"--decimal has no effect on {source}: no numbers are read from text.")
    style = notation.NumberStyle(source, decimal)
    exact.observe(style, ((text, places[key]) for key, text in numbers.items()))
    notation.require_settled([style], usual_mark)
    for key, text in texts.items():
        if style.known == "," and key not in numbers and re.search(notation.DOUBTFUL, text):
            raise StakesError(
                f"{source} uses decimal commas, so the number in {quoted(text)} ({places[key]}) is unclear. "
                "Write it as a fraction such as 6 / 10, or use decimal points throughout."
            )
    return {
        key: exact.value(text, style.known or usual_mark) if key in numbers else text for key, text in texts.items()
    }
