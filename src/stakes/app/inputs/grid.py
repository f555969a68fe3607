"""This module builds the boxes of the table of stakes (actions by outcomes), and of the lists under it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from stakes.app.inputs.boxes import Box, Choice, one_of, text_box
from stakes.app.inputs.form import Form, tag
from stakes.app.inputs.purposes import Purpose, purpose_of
from stakes.app.inputs.typed_numbers import is_number
from stakes.core.costs import FLAG, PASS
from stakes.core.labels import find_label, label_key

_KINDS = [Choice("cost", "Costs"), Choice("profit", "Profits")]
# These boxes of an estimate stand in a second row, which has no headings, so each shows its name as a placeholder.
_WITHOUT_HEADING = ("label", "source")
# The boxes that a costs file replaces.
NAMES = ("action", "cell", "estimate", "fixed", "kind", "unit", "ranges", "scope", "omitted", "acting")
_ERRORS = {"fn": "a miss", "fp": "a false alarm"}


def cell_box(row: int, outcome: str) -> str:
    """Return the name of the box for the cost of the action in this row under this outcome."""
    return f"cell.{row}.{tag(label_key(outcome))}"


@dataclass(frozen=True)
class Cell:
    """The boxes of one cost: its value, and the ends of its range. For a formula, the ends are multipliers."""

    outcome: str
    value: Box
    low: Box
    high: Box

    @property
    def is_formula(self) -> bool:
        """Whether the cost's box is filled in with something other than a plain number."""
        return bool(self.value.text) and not is_number(self.value.text)

    @property
    def has_range(self) -> bool:
        """Whether either end of a range is filled in."""
        return bool(self.low.text or self.high.text)


@dataclass(frozen=True)
class Row:
    """One action's row of the table. Its `number` identifies it, and stays when rows are renamed or removed."""

    number: int
    action: Box
    cells: Sequence[Cell]


@dataclass(frozen=True)
class Line:
    """One line in the list of named estimates or of fixed costs, with its boxes by part, such as "value"."""

    name: str
    boxes: dict[str, Box]

    @property
    def is_touched(self) -> bool:
        """Whether any box of the line is filled in."""
        return any(box.text for box in self.boxes.values())


@dataclass(frozen=True)
class Grid:
    """All the boxes that state the costs.

    Attributes:
        kind: Whether the table holds costs or profits.
        ranges: The tick box that shows the boxes for ranges.
        fixed: The lines of fixed costs.
        scope: What the figures cover.
        omitted: The costs that were left out on purpose.
        sides: The row of the action that is meant for a positive case, and that for any other, if they are known.
        acting: The menu that asks which is which, where the names of two actions do not say.
    """

    outcomes: Sequence[str]
    rows: Sequence[Row]
    kind: Box
    unit: Box
    ranges: Box
    estimates: Sequence[Line]
    fixed: Sequence[Line]
    scope: Box
    omitted: Box
    purpose: Purpose
    sides: tuple[Row, Row] | None
    acting: Box | None

    @property
    def actions(self) -> dict[int, str]:
        """The names of the actions, by the number of their row."""
        return {row.number: row.action.text for row in self.rows}

    @property
    def cells(self) -> list[Cell]:
        """Every cell, row by row."""
        return [cell for row in self.rows for cell in row.cells]

    @property
    def named_cells(self) -> dict[str, Cell]:
        """The cells "tp", "fp", "fn" and "tn", or none if the sides are not known."""
        cells = [cell for row in self.sides or () for cell in row.cells]
        return dict(zip(("tp", "fp", "fn", "tn"), cells, strict=False))

    @property
    def questions(self) -> list[tuple[str, Cell]]:
        """The purpose's questions, each with the cell that holds its answer. They ask for costs, and not profits."""
        cells = self.named_cells if self.kind.value == "cost" else {}
        return [(question, cells[name]) for name, question in self.purpose.questions.items() if name in cells]

    def error_in(self, cell: Cell) -> str | None:
        """Return "a miss" or "a false alarm" if the cell is known to be one, in a table of two actions."""
        cells = self.named_cells if len(self.rows) == 2 else {}
        return next((words for name, words in _ERRORS.items() if cells.get(name) == cell), None)

    def cell_called(self, name: str) -> Cell | None:
        """Return the cell whose box has this name, or that the command calls so, as it does "fn"."""
        return next((cell for cell in self.cells if cell.value.name == name), self.named_cells.get(name))

    @property
    def is_blank(self) -> bool:
        """Whether it is a table of two actions and two outcomes, and nothing has been typed in it or under it."""
        has_cells = any(cell.value.text or cell.has_range for cell in self.cells)
        has_extras = self.unit.text or self.notes_in_use or any(line.is_touched for line in self.estimates)
        return len(self.rows) == len(self.outcomes) == 2 and not (has_cells or has_extras)

    @property
    def has_ranges(self) -> bool:
        """Whether any cell has an end of a range filled in."""
        return any(cell.has_range for cell in self.cells)

    @property
    def notes_in_use(self) -> int:
        """How many extras under the cost table are filled in: one for each fixed cost, one for the scope, and one for
        the omitted costs.
        """
        return sum(line.is_touched for line in self.fixed) + bool(self.scope.text) + bool(self.omitted.text)


def grid_of(form: Form, found: Sequence[str], decisions: Sequence[str] = ()) -> Grid:
    """Build the input boxes of the cost table (actions by outcomes) and of the lists under it, filled from the form.

    `found` are the outcomes in the data; a costs file may have priced more. `decisions` are the actions in a confusion
    matrix, which become the default rows.
    """
    outcomes = list(found)
    if all(find_label(label, form.outcomes) is not None for label in found):
        outcomes += [label for label in form.outcomes if find_label(label, found) is None]
    defaults = list(decisions) or (outcomes if len(outcomes) > 2 else [FLAG, PASS])
    names = _default_rows(form, defaults) if form.actions is None else dict.fromkeys(form.actions, "")
    purpose = purpose_of(form)
    if not decisions and len(outcomes) == 2:
        called = dict(zip(defaults, purpose.actions, strict=True))
        names = {row: called.get(action, action) for row, action in names.items()}
    kind = one_of(form, "kind", "The table holds", _KINDS, "radios", "cost")
    rows = [_row(form, place, *row, outcomes, kind.value) for place, row in enumerate(names.items(), 1)]
    sides, acting = _sides(form, rows, outcomes, purpose) if len(outcomes) == 2 else (None, None)
    grid = Grid(
        outcomes,
        rows,
        kind,
        unit=text_box(form, "unit", "Unit", placeholder="optional"),
        ranges=Box("ranges", "Give ranges", form["ranges"], "tick"),
        estimates=_lines(form, "estimate", "Estimate", ("name", "value", "low", "high", "label", "source")),
        fixed=_lines(form, "fixed", "Fixed cost", ("model", "amount")),
        scope=text_box(form, "scope", "What the figures cover", placeholder="per claim, first 12 months"),
        omitted=Box("omitted", "Left out on purpose, one a line", form.values.get("omitted", ""), "lines"),
        purpose=purpose,
        sides=sides,
        acting=acting,
    )
    return _with_zeros(form, grid)


def _sides(
    form: Form, rows: Sequence[Row], outcomes: Sequence[str], purpose: Purpose
) -> tuple[tuple[Row, Row] | None, Box | None]:
    """Return the rows that are meant for a positive and for a negative case, if known, and any menu that asks.

    A row's position does not say, since the user may have typed the actions in either order.
    """
    by_name = {label_key(row.action.text): row for row in rows}
    for first, second in (purpose.actions, (FLAG, PASS), outcomes):
        if (acting := by_name.get(label_key(first))) and (other := by_name.get(label_key(second))):
            return (acting, other), None
    if len(rows) != 2:
        return None, None
    choices = [Choice(str(row.number), row.action.text or row.action.label) for row in rows]
    # An action that a purpose named keeps its part under a new name, until the menu says otherwise.
    named = (x.value for x in choices if purpose.questions and x.value == str(form.offered_rows.get(label_key(FLAG))))
    label = f"Which action is meant for {outcomes[0]}?"
    box = one_of(form, "acting", label, [Choice("", "Not said"), *choices], "menu", next(named, ""))
    if not box.value:
        return None, box
    return ((rows[0], rows[1]) if box.value == choices[0].value else (rows[1], rows[0])), box


def _with_zeros(form: Form, grid: Grid) -> Grid:
    """Return the table with 0 in each untouched cell that its purpose does not ask for, once a question has an answer.

    Those are right decisions, from which the questions count. Until then the table is empty, and so needs no costs.
    """
    asked = [cell for name, cell in grid.named_cells.items() if name in grid.purpose.questions]
    if not any(cell.value.text for cell in asked):
        return grid
    rest = [cell for cell in grid.named_cells.values() if cell not in asked and cell.value.name not in form.values]

    def filled(row: Row) -> Row:
        """Return the row with those of its cells at 0."""
        return replace(
            row, cells=[replace(x, value=replace(x.value, value="0")) if x in rest else x for x in row.cells]
        )

    sides = grid.sides and (filled(grid.sides[0]), filled(grid.sides[1]))
    return replace(grid, rows=list(map(filled, grid.rows)), sides=sides)


def _default_rows(form: Form, defaults: Sequence[str]) -> dict[int, str]:
    """Return the rows of a cost table to which none has been added or removed, as {row number: suggested action}.

    They are the `defaults`, after any other rows that the user has named, which map to "". Untouched defaults are
    dropped if the user has named two such rows.
    """
    offered = {form.row_for(action): action for action in defaults}
    named = {row: "" for row in form.offered_rows.values() if row not in offered and f"action.{row}" in form.values}
    starts = tuple(f"{box}.{row}." for row in offered for box in ("action", "cell"))
    is_in_use = any(f"{name}.".startswith(starts) for name in form.values)
    # Two actions of the user's own make a table, which needs no empty rows beside them.
    return named | offered if is_in_use or len(named) < 2 else named


def _row(form: Form, place: int, number: int, default: str, outcomes: Sequence[str], noun: str) -> Row:
    """Build the boxes of one action's row.

    `place` is its position from 1, `number` its lasting id, `default` its suggested name, and `noun` "cost" or
    "profit".
    """
    action = text_box(form, f"action.{number}", f"Action {place}", default, placeholder="Name it")

    def cell(outcome: str) -> Cell:
        """Build the boxes for this action's cost under one outcome."""
        name, label = cell_box(number, outcome), f"{noun.capitalize()} of {action.text or action.label} if {outcome}"
        ends = (text_box(form, f"{name}.{end}", f"{label}: {end}", placeholder=end) for end in ("low", "high"))
        return Cell(outcome, text_box(form, name, label), *ends)

    return Row(number, action, list(map(cell, outcomes)))


def _lines(form: Form, list_name: str, noun: str, parts: Sequence[str]) -> list[Line]:
    """Return the lines of the form's repeatable input `list_name`, each with a text box for every one of `parts`.

    With the `noun` "Estimate", a box is labelled like "Estimate 1: value".
    """
    lines = []
    for number, name in enumerate(form.lines(list_name), 1):
        boxes = {}
        for part in parts:
            placeholder = part if part in _WITHOUT_HEADING else ""
            boxes[part] = text_box(form, f"{name}.{part}", f"{noun} {number}: {part}", placeholder=placeholder)
        lines.append(Line(name, boxes))
    return lines
