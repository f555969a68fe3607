"""The first step for a file with a row for each case: its columns, and which are the outcome and the scores."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import Any

from stakes.api.options.common import Reading
from stakes.api.options.evaluation import RowChoice
from stakes.app.inputs import survey
from stakes.app.inputs import survey as likely
from stakes.app.inputs.boxes import Box, Choice, menu, one_of, plain_choices
from stakes.app.inputs.folder import stamp
from stakes.app.inputs.form import Form, tag
from stakes.app.inputs.remarks import Remarks, place_of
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
    """A direction is said of one outcome, so it is asked again for another."""
    return "score." + tag(repr((form["actual"], form["positive"], name_key(column))))


@dataclass
class Cases:
    """As far as the file could be read. Each question is asked once the one before it has an answer."""

    sheets: Sequence[str] = ()
    rows: int = 0
    size: str = ""
    first_rows: TextTable | None = None
    columns: list[ColumnGlance] = field(default_factory=list)
    actual: Box | None = None
    positive: Box | None = None
    outcomes: list[str] = field(default_factory=list)
    scores: list[Box] = field(default_factory=list)
    another_score: Box | None = None
    numbers: Numbers = field(default_factory=Numbers)

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(column.name for column in self.columns))

    @property
    def split(self) -> str | None:
        """A column that seems to part the rows."""
        return next((column.name for column in self.columns if likely.is_split(column)), None)

    @property
    def subject(self) -> str:
        """Of "it is fraud". A label such as 1 says nothing without its column."""
        return self.actual.value if self.actual and obvious_positive(self.outcomes) is not None else "it"

    def keywords(self) -> dict[str, Value]:
        stated: dict[str, Value] = {box.name: box.value for box in (self.actual, self.positive) if box}
        for keyword in ("score", "lower_is_positive"):
            stated[keyword] = [box.label for box in self.scores if box.value == keyword]
        return {keyword: value for keyword, value in stated.items() if value}

    def choices(self) -> dict[str, Sequence[Choice]]:
        """For the options that take more, or less, than any column."""
        dates = [column.name for column in self.columns if column.kind == Kind.DATES]
        periods = [Choice(f"{name}:{period}", f"{name}, by {period}") for name in dates for period in _PERIODS]
        groups = [*plain_choices(self.names), *periods]
        keys = [*plain_choices(self.names), Choice(BY_POSITION, "Row by row")]
        return {"per": groups, "by": groups, "on": keys}


def read_cases(form: Form, remarks: Remarks) -> Cases:
    cases, path = Cases(numbers=numbers_of(form, {})), form.files[CASES]
    options = Reading.declared() | RowChoice.declared()
    settings = Settings(form, Remarks()).of(options)
    values: dict[str, Any] = values_of(settings)
    filled = {keyword: settings[keyword].given for keyword in values}
    with _placing(remarks, filled, CASES):
        cases.sheets = survey.sheets(path)
        if len(cases.sheets) > 1 and "sheet" not in values:
            remarks.needs["sheet"] = "Pick the sheet that holds the cases."
            return cases
        reading = ReadOptions(**vars(Reading.from_keywords(values)))
        _describe(cases, found := survey.survey(path, reading))
        cases.numbers = numbers_of(form, dict.fromkeys(found.marks, f"the numbers of {PurePath(path).name}"))
        with remarks.at("outcomes"):
            cases.columns += _joined_columns(values.get("outcomes"), cases.names)
        cases.actual = _actual(form, cases.columns)
        if "outcomes" in values and "on" not in values:
            remarks.needs["on"] = "Say how the file of outcomes joins the cases."
        elif not cases.actual.value:
            remarks.needs["actual"] = "Pick the column of what really happened."
        elif not remarks.problems:
            joined = (values["outcomes"], values["on"], stamp(values["outcomes"])) if "outcomes" in values else None
            where = None
            with remarks.at("where"):
                where = with_numbers_read(condition_text(form["where"], cases.names), cases.numbers) or None
            with _placing(remarks, filled | ({"where": [where]} if where else {}), "actual"):
                labels = survey.outcome_labels(path, reading, cases.actual.value, where, joined)
                if len(labels) > 2 and (seen := _seen_rows(form, cases.names, where)):
                    labels = survey.outcome_labels(path, reading, cases.actual.value, seen, joined)
                _ask_of_outcomes(cases, form, remarks, sorted(labels, key=name_key))
    return cases


@contextmanager
def _placing(remarks: Remarks, filled: Mapping[str, list[str]], otherwise: str) -> Iterator[None]:
    try:
        yield
    except StakesError as error:
        remarks.problems[place_of(error, filled, otherwise)] = error.template


def _seen_rows(form: Form, columns: Sequence[str], where: str | None) -> str | None:
    """The condition for having an outcome. Among the other rows a label such as `rejected` needs no costs."""
    action = form[f"action.{form['unobserved'].removeprefix(ROW)}"].replace("'", "''")
    if not action or form["current"] not in columns:
        return None
    return f"{written(Name(form['current']))} != '{action}'" + f" and ({where})" * bool(where)


def _describe(cases: Cases, found: survey.Survey) -> None:
    look = found.glance
    cases.columns, cases.first_rows, cases.rows = list(look.columns), found.first_rows, look.rows
    cases.size = (
        f"{'' if look.is_whole else 'over '}{counted(look.rows, 'row')}, {counted(len(look.columns), 'column')}"
    )


def _joined_columns(path: str | None, names: Sequence[str]) -> list[ColumnGlance]:
    columns = survey.survey(path, ReadOptions()).glance.columns if path else ()
    return [column for column in columns if name_key(column.name) not in map(name_key, names)]


def _actual(form: Form, columns: Sequence[ColumnGlance]) -> Box:
    choices = [
        Choice(x.name, x.name + (f" ({', '.join(x.values)})" if x.values else ""), group)
        for group, is_likely in (("Likely", True), ("Other columns", False))
        for x in columns
        if likely.is_outcome(x) == is_likely
    ]
    return one_of(form, "actual", label_of("actual"), [Choice("", "Pick a column"), *choices], "menu")


def _ask_of_outcomes(cases: Cases, form: Form, remarks: Remarks, labels: list[str]) -> None:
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
    cases.scores, cases.another_score = _scores(form, cases, positive)


def _scores(form: Form, cases: Cases, positive: str) -> tuple[list[Box], Box]:
    """The likely ones and those that were asked for, each with no direction until the user gives one."""
    columns = [column for column in cases.columns if column.name != form["actual"]]
    names = [x.name for x in columns if x.kind in (Kind.SHARES, Kind.NUMBERS, Kind.TWO_VALUES, Kind.TEXT)]
    names += [f"{x.name}[{element}]" for x in columns if x.kind == Kind.OTHER for element in (0, 1)]
    offered = [column.name for column in columns if likely.is_score(column)][:_SCORES_OFFERED]
    shown = [name for name in dict.fromkeys(names) if name in offered or score_box(form, name) in form.values]
    positive = positive if cases.subject == "it" else f"{cases.subject} = {positive}"
    directions = [
        Choice("score", f"Higher means more likely {positive}"),
        Choice("lower_is_positive", f"Lower means more likely {positive}"),
    ]
    boxes = [one_of(form, score_box(form, name), name, [Choice("", "Not used"), *directions], "menu") for name in shown]
    others = plain_choices(name for name in names if name not in shown)
    return boxes, replace(menu(form, ANOTHER_SCORE, "Another score", others, blank="Another column…"), value="")
