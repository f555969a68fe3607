"""A declared option as boxes, and what they hold as that option's value. Mostly its metavar says which boxes."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from stakes.api.options.declaration import Option
from stakes.app.inputs.boxes import Box, Choice, file_box, menu, plain_choices, text_box
from stakes.app.inputs.form import Form
from stakes.app.inputs.remarks import Remarks
from stakes.app.inputs.typed_formulas import condition_text, echo_of, refuse_ranges, with_numbers_read
from stakes.app.inputs.typed_numbers import Numbers, is_number
from stakes.app.inputs.wording import hint_of, label_of
from stakes.core.errors import StakesError, quoted

Value = str | bool | int | list[str]

ROWS_OF_A_TABLE = [Choice("decisions", "Decisions or predictions"), Choice("outcomes", "Actual outcomes")]
_FIXED_CHOICES = {
    "calibrate": plain_choices(["smooth", "isotonic", "sigmoid"]),
    "date_order": [Choice("dmy", "Day first"), Choice("mdy", "Month first")],
    "decimal": [Choice(".", "Point: 1,200.50"), Choice(",", "Comma: 1.200,50")],
    "rows": ROWS_OF_A_TABLE,
}
# How the boxes of a line make one value.
_JOINED = {"force": "{} if {}", "staff": "{}={}:{}", "test_from": "{}={}"}
_CONDITIONS = ("force", "where")
_FORMULAS, _WHOLE_NUMBERS = ("spend",), ("seed",)
ROW, _GONE = "row ", "(gone)"


@dataclass(frozen=True)
class Offer:
    """What there is to choose from. `actions` are by the number of their row, and `choices` by keyword."""

    columns: Sequence[str] = ()
    actions: Mapping[int, str] = field(default_factory=dict)
    choices: Mapping[str, Sequence[Choice]] = field(default_factory=dict)


@dataclass(frozen=True)
class Setting:
    """`given` has its values as the command would take them. `name` is the keyword, after any prefix."""

    name: str
    keyword: str
    label: str
    hint: str
    lines: Sequence[Sequence[Box]]
    given: list[str]
    value: Value | None

    @property
    def is_touched(self) -> bool:
        return any(box.text for line in self.lines for box in line)


@dataclass(frozen=True)
class Fold:
    title: str
    settings: Sequence[Setting]

    @property
    def in_use(self) -> int:
        return sum(each.is_touched for each in self.settings)


@dataclass(frozen=True)
class Settings:
    """Makes them. `prefix` sets apart a second use of the same options, as for reading another file."""

    form: Form
    remarks: Remarks
    offer: Offer = field(default_factory=Offer)
    prefix: str = ""
    numbers: Numbers = field(default_factory=Numbers)

    def of(self, options: Mapping[str, Option]) -> dict[str, Setting]:
        return {keyword: self._setting(keyword, option) for keyword, option in options.items()}

    def _setting(self, keyword: str, option: Option) -> Setting:
        name, label, metavar = self.prefix + keyword, label_of(keyword), option.metavar or ""
        if option.is_by_action:
            lines = [self._for_each_action(name, label)]
        else:
            names = self.form.lines(name) if option.is_repeatable else [name]
            lines = [self._line(each, keyword, metavar) for each in names]
        given, value = list[str](), None
        with self.remarks.at(name):
            if option.is_by_action:
                given = [f"{box.before}={self._read(box, keyword, option)}" for box in lines[0] if box.text]
            else:
                given = list(self._joined(name, keyword, option, lines))
            value = _value(keyword, option, given)
        return Setting(name, keyword, label, hint_of(option), lines, given, value)

    def _for_each_action(self, name: str, label: str) -> list[Box]:
        """What was typed for an action that has gone stays in sight, so that a limit is never dropped unseen."""
        actions = {f"{name}.{row}": action for row, action in self.offer.actions.items()}
        typed = (key for key in self.form.values if re.fullmatch(rf"{name}\.\d+", key) and self.form[key])
        if gone := [key for key in typed if key not in actions and actions]:
            self.remarks.problems[name] = "One of these is for an action that has gone. Move it, or clear it."
        actions |= dict.fromkeys(gone, _GONE)
        return [text_box(self.form, key, f"{label}: {action}", before=action) for key, action in actions.items()]

    def _line(self, name: str, keyword: str, metavar: str) -> list[Box]:
        form, label, columns = self.form, label_of(keyword), plain_choices(self.offer.columns)

        def part(key: str, before: str, placeholder: str = "") -> Box:
            return text_box(form, f"{name}.{key}", f"{label}: {key}", before=before, placeholder=placeholder)

        def action(before: str = "") -> Box:
            return replace(self._action(f"{name}.action", f"{label}: action"), before=before)

        match keyword:
            case "force":
                return [action(), part("condition", "if", "age < 18")]
            case "staff":
                return [action("Action"), part("cases", "Cases for one person"), part("cost", "Cost of that person")]
            case "test_from":
                return [menu(form, f"{name}.column", f"{label}: column", columns), part("date", "from", "YYYY-MM-DD")]
        match metavar:
            case "":
                return [Box(name, label, form[name], "tick")]
            case "FILE":
                return [file_box(form, name, label)]
            case "ACTION":
                return [self._action(name, label)]
        choices = {**_FIXED_CHOICES, **self.offer.choices}.get(keyword, columns if metavar == "COL" else None)
        return [text_box(form, name, label) if choices is None else menu(form, name, label, choices)]

    def _action(self, name: str, label: str) -> Box:
        """It holds the number of the row, so that it follows a change of name."""
        choices = [Choice(f"{ROW}{row}", action) for row, action in self.offer.actions.items()]
        if (value := self.form[name]) and value not in dict(each[:2] for each in choices):
            if choices:
                self.remarks.problems[name.partition(".")[0]] = "That action has gone. Pick another, or none."
            choices.append(Choice(value, _GONE))
        return replace(menu(self.form, name, label, choices), is_action_menu=True)

    def _read(self, box: Box, keyword: str, option: Option) -> str:
        """What the box holds, as the command takes it."""
        if box.kind != "text" or not box.text:
            return box.shown if box.is_action_menu else box.text
        if keyword in _CONDITIONS:
            text = condition_text(box.text, self.offer.columns)
        elif keyword in _FORMULAS and not is_number(box.text):
            refuse_ranges(text := box.text)
        elif option.takes_numbers:
            typed = self.numbers.read(box.text, may_be_share=option.takes_a_share)
            self.remarks.echo(box.name, typed.echo(typed.written))
            return typed.written
        else:
            return box.text
        read = with_numbers_read(text, self.numbers)
        self.remarks.echo(box.name, echo_of(text, read))
        return read

    def _joined(self, name: str, keyword: str, option: Option, lines: Sequence[Sequence[Box]]) -> Iterator[str]:
        for line in lines:
            parts = [self._read(box, keyword, option) for box in line]
            if all(parts):
                yield _JOINED.get(keyword, "{}").format(*parts)
            elif any(parts):
                self.remarks.needs[name] = f"Fill in every part of “{label_of(keyword)}”, or none."


def _value(keyword: str, option: Option, given: list[str]) -> Value | None:
    if not given:
        return None
    if option.metavar is None or option.is_repeatable:
        return given if option.is_repeatable else True
    if keyword not in _WHOLE_NUMBERS:
        return given[0]
    if not (given[0].isdecimal() and len(given[0]) < 16):
        raise StakesError(f"This must be a whole number, 0 or more and of up to 15 digits, not {quoted(given[0])}.")
    return int(given[0])


def values_of(settings: Mapping[str, Setting]) -> dict[str, Value]:
    """By keyword, those that are set."""
    return {keyword: each.value for keyword, each in settings.items() if each.value is not None}


def folded(titles: Mapping[str, Sequence[str]], settings: Mapping[str, Setting]) -> list[Fold]:
    folds = (Fold(title, [settings[x] for x in keywords if x in settings]) for title, keywords in titles.items())
    return [fold for fold in folds if fold.settings]
