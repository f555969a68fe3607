"""The page's first step, for a file with a row for each case, asks which columns are the outcome and the scores."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import Any

from stakes.api.options.common import Reading
from stakes.api.options.evaluation import RowChoice
from stakes.app.inputs import survey
from stakes.app.inputs.bands import BANDS, BandQuestions
from stakes.app.inputs.boxes import Box, Choice, menu, one_of, plain_choices
from stakes.app.inputs.folder import stamp
from stakes.app.inputs.form import Form, tag
from stakes.app.inputs.remarks import Remarks
from stakes.app.inputs.settings import ROW, Settings, Value, values_of
from stakes.app.inputs.typed_formulas import condition_text, with_numbers_read
from stakes.app.inputs.typed_numbers import Numbers, numbers_of
from stakes.app.inputs.wording import label_of
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.expression import Name, written
from stakes.core.labels import name_key, obvious_positive
from stakes.core.words import counted
from stakes.io.reading.glance import ColumnGlance, Kind
from stakes.io.reading.options import ReadOptions
from stakes.io.rows.keys import BY_POSITION
from stakes.render.layout.document import TextTable

CASES, ANOTHER_SCORE = "cases", "another-score"
_SCORES_OFFERED = 6
_PERIODS = ("week", "month")


def score_box(form: Form, column: str) -> str:
    """Return the form's key for the menu that says whether higher or lower values of a score column mean positive.

    The key depends on the outcome column and its positive label too, so that the user is asked again if those change.
    """
    outcome = [form["events"], form["event_rate"]] if form["holds"] == BANDS else [form["actual"], form["positive"]]
    return "score." + tag(repr((*outcome, name_key(column))))


@dataclass
class Cases:
    """What is known of a file of cases, and the questions about it. Each is None until the one before has an answer.

    Attributes:
        rows: How many rows were looked at, which may be fewer than the file has.
        size: The file's rows and columns, in words.
        outcomes: The labels of the outcome column, with the positive one first once it is picked.
        scores: For each column that is offered as a score, the menu of its direction.
        picked_scores: Those that are in use, in the order in which they were picked, which is that of the results.
        bands: The questions that take the place of `actual` and `positive` for a table of bands.
        another_score: The menu that adds a column to those.
        numbers: The reader of typed numbers, which knows the file's decimal mark.
    """

    sheets: Sequence[str] = ()
    rows: int = 0
    size: str = ""
    first_rows: TextTable | None = None
    columns: list[ColumnGlance] = field(default_factory=list)
    actual: Box | None = None
    positive: Box | None = None
    bands: BandQuestions | None = None
    outcomes: list[str] = field(default_factory=list)
    scores: list[Box] = field(default_factory=list)
    picked_scores: list[Box] = field(default_factory=list)
    another_score: Box | None = None
    numbers: Numbers = field(default_factory=Numbers)

    @property
    def names(self) -> list[str]:
        """The distinct names of the columns."""
        return list(dict.fromkeys(column.name for column in self.columns))

    @property
    def split(self) -> str | None:
        """The name of a column that seems to mark training and test rows, or None."""
        return next((column.name for column in self.columns if survey.is_split(column)), None)

    @property
    def has_bare_labels(self) -> bool:
        """Whether the outcome labels are a pair like 0 and 1, which mean nothing without their column's name."""
        return obvious_positive(self.outcomes) is not None

    @property
    def subject(self) -> str:
        """The subject of a heading such as "it is fraud". It is "it", or the outcome column's name if the labels are
        like 0 and 1, as in "default is 1".
        """
        return self.actual.value if self.actual and self.has_bare_labels else "it"

    def menu_of(self, column: str) -> Box | None:
        """Return the menu of a column that is in use as a score, or None if it is not."""
        return next((box for box in self.scores if box.value and name_key(box.label) == name_key(column)), None)

    def keywords(self) -> dict[str, Value]:
        """Return the arguments for `evaluate` that the user has picked so far, by keyword: `actual`, `positive`,
        `score` and `lower_is_positive`.
        """
        stated: dict[str, Value] = {box.name: box.value for box in (self.actual, self.positive) if box}
        stated |= {**self.bands.picked, "positive": self.bands.outcomes[0]} if self.bands else {}
        for keyword in ("score", "lower_is_positive"):
            stated[keyword] = [box.label for box in self.picked_scores if box.value == keyword]
        return {keyword: value for keyword, value in stated.items() if value}

    def choices(self) -> dict[str, Sequence[Choice]]:
        """Return the choices in the menus of the options `per`, `by` and `on`, by keyword.

        Each lists the columns. `per` and `by` add the week and month of each date column, and the join key `on` adds
        "Row by row".
        """
        dates = [column.name for column in self.columns if column.kind == Kind.DATES]
        periods = [Choice(f"{name}:{period}", f"{name}, by {period}") for name in dates for period in _PERIODS]
        groups = [*plain_choices(self.names), *periods]
        keys = [*plain_choices(self.names), Choice(BY_POSITION, "Row by row")]
        return {"per": groups, "by": groups, "on": keys}


def read_cases(form: Form, remarks: Remarks, *, has_bands: bool) -> Cases:
    """Inspect the form's file of cases, and return its columns with the menus for the outcome and the scores.

    Errors and unanswered questions are recorded in `remarks`, and the menus that depend on them are left out.
    """
    cases, path = Cases(numbers=numbers_of(form, {})), form.files[CASES]
    options = Reading.declared() | RowChoice.declared()
    settings = Settings(form, Remarks()).of(options)
    values: dict[str, Any] = values_of(settings)
    filled = {keyword: settings[keyword].given for keyword in values}
    with remarks.at_option(filled, CASES):
        cases.sheets = survey.sheets(path)
        if len(cases.sheets) > 1 and "sheet" not in values:
            remarks.needs["sheet"] = "Pick the sheet that holds the cases."
            return cases
        reading = ReadOptions.stated(**vars(Reading.from_keywords(values)))
        _record_survey(cases, found := survey.survey(path, reading))
        cases.numbers = numbers_of(form, dict.fromkeys(found.marks, f"the numbers of {PurePath(path).name}"))
        with remarks.at("outcomes"):
            cases.columns += _joined_columns(values.get("outcomes"), cases.names)
        if has_bands:
            _add_band_questions(cases, form, remarks)
            return cases
        cases.actual = _outcome_menu(form, cases.columns)
        if "outcomes" in values and "on" not in values:
            remarks.needs["on"] = "Say how the file of outcomes joins the cases."
        elif not cases.actual.value:
            remarks.needs["actual"] = "Pick the column of what really happened."
        elif not remarks.problems:
            joined = (values["outcomes"], values["on"], stamp(values["outcomes"])) if "outcomes" in values else None
            where = None
            with remarks.at("where"):
                where = with_numbers_read(condition_text(form["where"], cases.names), cases.numbers) or None
            with remarks.at_option(filled | ({"where": [where]} if where else {}), "actual"):
                labels = survey.outcome_labels(path, reading, cases.actual.value, where, joined)
                if len(labels) > 2 and (seen := _observed_rows_condition(form, cases.names, where)):
                    labels = survey.outcome_labels(path, reading, cases.actual.value, seen, joined)
                _add_outcome_questions(cases, form, remarks, sorted(labels, key=name_key))
    return cases


def _observed_rows_condition(form: Form, columns: Sequence[str], where: str | None) -> str | None:
    """Return the row filter `where`, narrowed to the rows whose outcome was observed.

    Those are the rows where today's decision is not the action that hides outcomes, such as declining a loan. It is
    None unless the form names both that action and the column of decisions.
    """
    action = form[f"action.{form['unobserved'].removeprefix(ROW)}"].replace("'", "''")
    if not action or form["current"] not in columns:
        return None
    has_outcome = f"{written(Name(form['current']))} != '{action}'"
    return f"{has_outcome} and ({where})" if where else has_outcome


def _record_survey(cases: Cases, found: survey.Survey) -> None:
    """Copy the file's columns, first rows and size from the survey into `cases`."""
    look = found.glance
    cases.columns, cases.first_rows, cases.rows = list(look.columns), found.first_rows, look.rows
    cases.size = (
        f"{'' if look.is_whole else 'over '}{counted(look.rows, 'row')}, {counted(len(look.columns), 'column')}"
    )


def _joined_columns(path: str | None, names: Sequence[str]) -> list[ColumnGlance]:
    """Return the columns of the file of outcomes at `path`, if there is one, that are not among `names`."""
    columns = survey.survey(path, ReadOptions()).glance.columns if path else ()
    return [column for column in columns if name_key(column.name) not in map(name_key, names)]


def _outcome_menu(form: Form, columns: Sequence[ColumnGlance]) -> Box:
    """Return the menu for picking the outcome column, with the likely columns first."""
    choices = [
        Choice(x.name, x.name + (f" ({', '.join(x.values)})" if x.values else ""), group)
        for group, is_likely in (("Likely", True), ("Other columns", False))
        for x in columns
        if survey.is_outcome(x) == is_likely
    ]
    return one_of(form, "actual", label_of("actual"), [Choice("", "Pick a column"), *choices], "menu")


def _add_outcome_questions(cases: Cases, form: Form, remarks: Remarks, labels: list[str]) -> None:
    """Record the outcome column's `labels` in `cases`, and raise if there are fewer than two.

    With exactly two, add the question of which is positive and, once that is answered, the menus of scores.
    """
    if len(labels) < 2:
        raise StakesError(f"{quoted(form['actual'])} holds only {listing(labels)}. A rule needs cases of both kinds.")
    cases.outcomes = labels
    if len(labels) > 2:
        return
    cases.positive = one_of(form, "positive", label_of("positive"), plain_choices(labels), "radios")
    if not (positive := cases.positive.value):
        remarks.needs["positive"] = "Pick the outcome that you want to catch."
        return
    cases.outcomes = sorted(labels, key=lambda label: label != positive)
    cases.scores, cases.another_score = _score_menus(form, cases, positive)


def _add_band_questions(cases: Cases, form: Form, remarks: Remarks) -> None:
    """Add the questions on a table of bands to `cases` and, once they are answered, the outcomes and score menus."""
    cases.bands = BandQuestions.of(form, cases.names, remarks)
    if not remarks.block_the_job:
        cases.outcomes = cases.bands.outcomes
        cases.scores, cases.another_score = _score_menus(form, cases, cases.outcomes[0])


def _score_menus(form: Form, cases: Cases, positive: str) -> tuple[list[Box], Box]:
    """Return a menu for each likely or requested score column, and one more menu that adds another column.

    A score's menu says whether higher or lower means more likely `positive`, and starts at "Not used".
    """
    taken = cases.bands.picked.values() if cases.bands else [form["actual"]]
    columns = [column for column in cases.columns if column.name not in taken]
    names = [x.name for x in columns if x.kind in (Kind.SHARES, Kind.NUMBERS, Kind.TWO_VALUES, Kind.TEXT)]
    names += [f"{x.name}[{element}]" for x in columns if x.kind == Kind.OTHER for element in (0, 1)]
    offered = [column.name for column in columns if cases.bands or survey.is_score(column)][:_SCORES_OFFERED]
    shown = [name for name in dict.fromkeys(names) if name in offered or score_box(form, name) in form.values]
    positive = f"{cases.subject} = {positive}" if cases.has_bare_labels else positive
    directions = [
        Choice("score", f"Higher means more likely {positive}"),
        Choice("lower_is_positive", f"Lower means more likely {positive}"),
    ]
    boxes = [one_of(form, score_box(form, name), name, [Choice("", "Not used"), *directions], "menu") for name in shown]
    order = {name: position for position, name in enumerate(form.values)}
    cases.picked_scores = sorted((box for box in boxes if box.value), key=lambda box: order[box.name])
    others = plain_choices(name for name in names if name not in shown)
    return boxes, replace(menu(form, ANOTHER_SCORE, "Another score", others, blank="Another column…"), value="")
