"""The boxes of the table of stakes: decisions by outcomes, and what stands under it."""

from collections.abc import Sequence
from dataclasses import dataclass

from stakes.app.inputs.boxes import Box, Choice, one_of, text_box
from stakes.app.inputs.form import Form, tag
from stakes.app.inputs.typed_numbers import is_number
from stakes.core.costs import FLAG, PASS
from stakes.core.labels import find_label, label_key

_KINDS = [Choice("cost", "Costs"), Choice("profit", "Profits")]
# These stand in a second row under an estimate's figures, and so name themselves.
_WITHOUT_HEADING = ("label", "source")
# The boxes that a costs file replaces.
NAMES = ("action", "cell", "estimate", "fixed", "kind", "unit", "ranges", "scope", "omitted")


def cell_box(row: int, outcome: str) -> str:
    return f"cell.{row}.{tag(label_key(outcome))}"


@dataclass(frozen=True)
class Cell:
    """The range of a formula is one of multipliers."""

    outcome: str
    value: Box
    low: Box
    high: Box

    @property
    def is_formula(self) -> bool:
        return bool(self.value.text) and not is_number(self.value.text)

    @property
    def has_range(self) -> bool:
        return bool(self.low.text or self.high.text)


@dataclass(frozen=True)
class Row:
    number: int
    action: Box
    cells: Sequence[Cell]


@dataclass(frozen=True)
class Line:
    """Of a list: an estimate, or a fixed cost."""

    name: str
    boxes: dict[str, Box]

    @property
    def is_touched(self) -> bool:
        return any(box.text for box in self.boxes.values())


@dataclass(frozen=True)
class Grid:
    outcomes: Sequence[str]
    rows: Sequence[Row]
    kind: Box
    unit: Box
    ranges: Box
    estimates: Sequence[Line]
    fixed: Sequence[Line]
    scope: Box
    omitted: Box

    @property
    def actions(self) -> dict[int, str]:
        return {row.number: row.action.text for row in self.rows}

    @property
    def has_ranges(self) -> bool:
        return any(cell.has_range for row in self.rows for cell in row.cells)

    @property
    def notes_in_use(self) -> int:
        return sum(line.is_touched for line in self.fixed) + bool(self.scope.text) + bool(self.omitted.text)


def grid_of(form: Form, found: Sequence[str], decisions: Sequence[str] = ()) -> Grid:
    """`found` are the outcomes of the cases. A costs file may have priced more than those."""
    outcomes = list(found)
    if all(find_label(label, form.outcomes) is not None for label in found):
        outcomes += [label for label in form.outcomes if find_label(label, found) is None]
    defaults = list(decisions) or (outcomes if len(outcomes) > 2 else [FLAG, PASS])
    names = _offered(form, defaults) if form.actions is None else dict.fromkeys(form.actions, "")
    kind = one_of(form, "kind", "The table holds", _KINDS, "radios", "cost")
    return Grid(
        outcomes,
        [_row(form, place, *row, outcomes, kind.value) for place, row in enumerate(names.items(), 1)],
        kind,
        unit=text_box(form, "unit", "Unit", placeholder="optional"),
        ranges=Box("ranges", "Give ranges", form["ranges"], "tick"),
        estimates=[
            _line(form, x, "Estimate", "name", "value", "low", "high", "label", "source")
            for x in form.lines("estimate")
        ],
        fixed=[_line(form, name, "Fixed cost", "model", "amount") for name in form.lines("fixed")],
        scope=text_box(form, "scope", "What the figures cover", placeholder="per claim, first 12 months"),
        omitted=Box("omitted", "Left out on purpose, one a line", form.values.get("omitted", ""), "area"),
    )


def _offered(form: Form, defaults: Sequence[str]) -> dict[int, str]:
    """By number, the rows for these actions. One that the user has named stays when its class goes."""
    offered = {form.row_for(action): action for action in defaults}
    named = {row: "" for row in form.offered_rows.values() if row not in offered and f"action.{row}" in form.values}
    starts = tuple(f"{box}.{row}." for row in offered for box in ("action", "cell"))
    is_in_use = any(f"{name}.".startswith(starts) for name in form.values)
    # Two actions of the user's own make a table, which needs no empty rows beside them.
    return named | offered if is_in_use or len(named) < 2 else named


def _row(form: Form, place: int, number: int, default: str, outcomes: Sequence[str], noun: str) -> Row:
    action = text_box(form, f"action.{number}", f"Action {place}", default, placeholder="Name it")

    def cell(outcome: str) -> Cell:
        name, label = cell_box(number, outcome), f"{noun.capitalize()} of {action.text or action.label} if {outcome}"
        ends = (text_box(form, f"{name}.{end}", f"{label}: {end}", placeholder=end) for end in ("low", "high"))
        return Cell(outcome, text_box(form, name, label), *ends)

    return Row(number, action, list(map(cell, outcomes)))


def _line(form: Form, name: str, noun: str, *parts: str) -> Line:
    label = f"{noun} {int(name.rpartition('.')[2]) + 1}"

    def box(part: str) -> Box:
        return text_box(form, f"{name}.{part}", f"{label}: {part}", placeholder=part * (part in _WITHOUT_HEADING))

    return Line(name, {part: box(part) for part in parts})
