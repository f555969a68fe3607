"""The page's first step, for confusion matrices, shows how they were read and asks which class is positive."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

from stakes.api.options.common import Reading
from stakes.app.inputs import survey
from stakes.app.inputs.boxes import Box, one_of, plain_choices, text_box
from stakes.app.inputs.cases import CASES
from stakes.app.inputs.folder import safe_name
from stakes.app.inputs.form import Form
from stakes.app.inputs.remarks import Remarks, place_of
from stakes.app.inputs.settings import ROWS_OF_A_TABLE, Settings, Value, values_of
from stakes.app.inputs.wording import label_of
from stakes.core.costs import NEGATIVE, POSITIVE
from stakes.core.counts import Counts
from stakes.core.errors import StakesError
from stakes.core.labels import label_key
from stakes.core.numbers import exact, figure
from stakes.io.reading.options import ReadOptions
from stakes.io.tables.count_matrices import MatrixOptions
from stakes.io.tables.given_counts import for_later_files
from stakes.render.layout.document import TextTable

READING = {key: x for key, x in Reading.declared().items() if key not in ("drop_missing", "date_order", "map")}
_ROWS = "counts_rows"
_TABLES_SHOWN = 4


@dataclass(frozen=True)
class Paste:
    """The two boxes of a pasted confusion matrix: its `text`, and the name of its `model`."""

    text: Box
    model: Box

    @property
    def file_name(self) -> str:
        """The name of the file that the paste is saved in.

        It is the model's name, since `compare` names a model after its file.
        """
        return safe_name(re.sub(r"[\\/]", "_", self.model.text or self.model.placeholder) + ".txt")


def pastes(form: Form) -> list[Paste]:
    """Return the boxes for each matrix that can be pasted, or none if the counts come from a file."""

    def paste(number: int) -> Paste:
        """Return the boxes of the matrix at this position, from 0."""
        name = f"matrix.{number}"
        suffix = f" {number + 1}" if number > 0 else ""
        text = Box(name, f"Confusion matrix{suffix}", form.values.get(name, ""), "area")
        unnamed = f"model {number + 1}" if form.matrices > 1 else "the model"
        return Paste(text, text_box(form, f"{name}.model", f"Name of the model{suffix}", placeholder=unnamed))

    return [paste(number) for number in range(form.matrices)] if form.source == "paste" else []


@dataclass
class Matrices:
    """What is known of the confusion matrices, and the questions about them.

    Attributes:
        files: The path of each matrix, by the name of its box.
        rows: The question of what the rows are, if a matrix does not say.
        as_read: The first few matrices as they were understood, for the user to check.
        decisions: The actions in the matrices. It is empty where they are just the classes.
    """

    pastes: list[Paste]
    files: dict[str, str]
    sheets: Sequence[str] = ()
    rows: Box | None = None
    as_read: list[TextTable] = field(default_factory=list)
    positive: Box | None = None
    outcomes: list[str] = field(default_factory=list)
    decisions: list[str] = field(default_factory=list)

    def keywords(self) -> dict[str, Value]:
        """Return the arguments for `compare` that the user has picked so far: `counts_rows` and `positive`."""
        return {box.name: box.value for box in (self.rows, self.positive) if box and box.value}


def holds_counts(path: str) -> bool:
    """Return whether a file can be read as confusion counts.

    A matrix that does not say what its rows are must have the same labels on its rows and columns, since a few cases
    could otherwise pass for one.
    """
    for wanted in (MatrixOptions(), MatrixOptions("outcomes")):
        with suppress(StakesError):
            policies = survey.counts(path, ReadOptions(), wanted, PurePath(path).stem).policies
            tables = (counts.cells or {} for _, counts in policies)
            return wanted.rows is None or all(row.keys() == cells.keys() for cells in tables for row in cells.values())
    return False


def read_matrices(form: Form, remarks: Remarks) -> Matrices:
    """Read the pasted or uploaded confusion matrices, and return them with the questions that they raise, such as which
    class is positive.

    Errors and unanswered questions are recorded in `remarks`.
    """
    boxes = [each.text.name for each in pastes(form)] or [CASES]
    matrices = Matrices(pastes(form), {box: form.files[box] for box in boxes if box in form.files})
    settings = Settings(form, Remarks()).of(READING)
    values: dict[str, Any] = values_of(settings)
    policies: list[tuple[str, Counts]] = []
    for position, (box, path) in enumerate(matrices.files.items()):
        try:
            matrices.sheets = survey.sheets(path)
            options = ReadOptions.stated(**values)
            policies += _read_counts_file(
                matrices, form, remarks, path, for_later_files(options) if position else options
            )
        except StakesError as error:
            said = error.template.replace(path, "the matrix") if matrices.pastes else error.template
            remarks.problems[place_of(error, {key: settings[key].given for key in values}, box)] = said
    names = [paste.file_name.casefold() for paste in matrices.pastes]
    for position, paste in enumerate(matrices.pastes):
        if names[position] in names[:position]:
            remarks.problems[paste.model.name] = "Another model has that name."
    if not matrices.files:
        remarks.needs[boxes[0]] = "Paste a confusion matrix."
    elif not policies and not remarks.block_the_job:
        remarks.problems[boxes[0]] = "There are no counts under that header."
    elif not remarks.block_the_job:
        _add_class_question(matrices, form, remarks, policies)
    return matrices


def _read_counts_file(
    matrices: Matrices, form: Form, remarks: Remarks, path: str, options: ReadOptions
) -> list[tuple[str, Counts]]:
    """Return the (model name, confusion counts) pairs in one file.

    If the file does not say whether its rows are decisions or outcomes, add that question to `matrices`, and return []
    until the user has answered.
    """
    model = PurePath(path).stem
    try:
        return survey.counts(path, options, MatrixOptions(), model).policies
    except StakesError as error:
        if _ROWS not in error.arguments:
            raise
    matrices.rows = one_of(form, _ROWS, label_of(_ROWS), ROWS_OF_A_TABLE, "radios")
    if not matrices.rows.value:
        remarks.needs[_ROWS] = "Say what the rows of the matrix are."
        return []
    wanted = MatrixOptions("decisions" if matrices.rows.value == "decisions" else "outcomes")
    return survey.counts(path, options, wanted, model).policies


def _add_class_question(matrices: Matrices, form: Form, remarks: Remarks, policies: list[tuple[str, Counts]]) -> None:
    """Record the outcomes and decisions of the counts in `matrices`.

    If there are two classes, ask which is positive.
    """
    tables = [(model, counts.cells) for model, counts in policies if counts.cells]
    matrices.as_read = [_as_read(*table) for table in tables[:_TABLES_SHOWN]]
    if not tables:  # tp, fn, fp and tn say which outcome is which.
        matrices.outcomes = [POSITIVE, NEGATIVE]
        return
    classes = {label_key(y): str(y) for _, cells in tables for row in cells.values() for y in row}
    decisions = {label_key(action): str(action) for _, cells in tables for action in cells}
    matrices.outcomes = list(classes.values())
    matrices.decisions = [] if decisions.keys() <= classes.keys() else list(decisions.values())
    if len(classes) == 2:
        matrices.positive = box = one_of(
            form, "positive", label_of("positive"), plain_choices(classes.values()), "radios"
        )
        matrices.outcomes.sort(key=lambda label: label != box.value)
        if not box.value:
            remarks.needs["positive"] = "Pick the outcome that you want to catch."


def _as_read(model: str, cells: Any) -> TextTable:
    """Return a model's counts, `{action: {outcome: count}}`, as a table that shows how they were understood."""
    outcomes = list(dict.fromkeys(y for row in cells.values() for y in row))
    rows = [
        [f"Says {action}", *(figure(exact(row.get(y, 0), "A count")) for y in outcomes)]
        for action, row in cells.items()
    ]
    return TextTable([model, *(f"Really {y}" for y in outcomes)], rows)
