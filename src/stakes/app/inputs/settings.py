"""This module shows a declared option as boxes, and reads them as its value. Its metavar mostly says which boxes."""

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
# For an option whose value is typed in several boxes, the format that joins them.
_JOINED = {"force": "{} if {}", "staff": "{}={}:{}", "test_from": "{}={}"}
_CONDITIONS = ("force", "where")
_FORMULAS, _WHOLE_NUMBERS = ("spend",), ("seed",)
ROW = "row "  # A menu of actions sends this and the number of the action's row.
# The box of a limit that a study states without an action, and so is for the stronger of two.
UNNAMED = "unnamed"
_UNNAMED_ACTION = "the stronger action"
_GONE, _NOT_ON_OFFER = "(gone)", "(not among the choices now)"
# The values in these menus are names that the user never sees.
NAMED_BY_THE_PAGE = ("current", "vary")


@dataclass(frozen=True)
class Offer:
    """What the menus can offer: columns, `actions` by the number of their row, and special `choices` by keyword."""

    columns: Sequence[str] = ()
    actions: Mapping[int, str] = field(default_factory=dict)
    choices: Mapping[str, Sequence[Choice]] = field(default_factory=dict)


@dataclass(frozen=True)
class Setting:
    """One option on the page: its boxes, and what they hold.

    Attributes:
        name: The keyword, after any prefix.
        lines: Its boxes, in lines. A repeatable option has a line for each value.
        given: Its values as the command would take them.
        value: Its value as Python takes it, or None if it is not set.
    """

    name: str
    keyword: str
    label: str
    hint: str
    lines: Sequence[Sequence[Box]]
    given: list[str]
    value: Value | None

    @property
    def is_touched(self) -> bool:
        """Whether any of the option's boxes is filled in."""
        return any(box.text for line in self.lines for box in line)


@dataclass(frozen=True)
class Fold:
    """A collapsible section of the page, with the options in it."""

    title: str
    settings: Sequence[Setting]

    @property
    def in_use(self) -> int:
        """How many of the section's options are filled in."""
        return sum(each.is_touched for each in self.settings)


@dataclass(frozen=True)
class Settings:
    """Builds the `Setting` of each option from the form, and records errors in `remarks`.

    `prefix` sets apart a second use of the same options, as for reading another file.
    """

    form: Form
    remarks: Remarks
    offer: Offer = field(default_factory=Offer)
    prefix: str = ""
    numbers: Numbers = field(default_factory=Numbers)

    def of(self, options: Mapping[str, Option]) -> dict[str, Setting]:
        """Return the boxes and value of each of these declared options, by keyword."""
        return {keyword: self._setting(keyword, option) for keyword, option in options.items()}

    def _setting(self, keyword: str, option: Option) -> Setting:
        """Build one option's boxes, and read its value from them."""
        name, label, metavar = self.prefix + keyword, label_of(keyword), option.metavar or ""
        if option.is_by_action:
            lines = [self._box_for_each_action(name, label)]
        else:
            names = self.form.lines(name) if option.is_repeatable else [name]
            lines = [self._line(each, keyword, metavar) for each in names]
        given, value = list[str](), None
        with self.remarks.at(name):
            if option.is_by_action:
                named = ((box, "" if box.name.endswith(UNNAMED) else f"{box.before}=") for box in lines[0] if box.text)
                given = [prefix + self._read(box, keyword, option) for box, prefix in named]
            else:
                given = list(self._joined(name, keyword, option, lines))
            value = _value(keyword, option, given)
        return Setting(name, keyword, label, hint_of(option), lines, given, value)

    def _box_for_each_action(self, name: str, label: str) -> list[Box]:
        """Return a text box for each action, for an option such as the capacity.

        What was typed for an action that has gone stays in sight as an error, so that a limit is never dropped unseen.
        """
        actions = {f"{name}.{row}": action for row, action in self.offer.actions.items()}
        typed = (key for key in self.form.values if re.fullmatch(rf"{name}\.\d+", key) and self.form[key])
        if gone := [key for key in typed if key not in actions and actions]:
            self.remarks.problems[name] = "One of these is for an action that has gone. Move it, or clear it."
        actions |= dict.fromkeys(gone, _GONE)
        actions |= {unnamed: _UNNAMED_ACTION} if self.form[unnamed := f"{name}.{UNNAMED}"] else {}
        return [text_box(self.form, key, f"{label}: {action}", before=action) for key, action in actions.items()]

    def _line(self, name: str, keyword: str, metavar: str) -> list[Box]:
        """Return the input controls for one value of the option `keyword`, with form keys that start with `name`.

        Most options have one, whose kind follows from the command line's `metavar`, such as a file picker for FILE.
        `force`, `staff` and `test_from` have one for each part of the value.
        """
        form, label, columns = self.form, label_of(keyword), plain_choices(self.offer.columns)

        def part(key: str, before: str, placeholder: str = "") -> Box:
            """Return the text box for one part of an option's value, such as the "condition" of `force`.

            `key` names the part, and `before` is text to show in front of the box.
            """
            return text_box(form, f"{name}.{key}", f"{label}: {key}", before=before, placeholder=placeholder)

        def action(before: str = "") -> Box:
            """Return the menu that picks the action in an option's value, with the text `before` in front of it."""
            return replace(self._action_menu(f"{name}.action", f"{label}: action", keyword), before=before)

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
                return [self._action_menu(name, label, keyword)]
        choices = {**_FIXED_CHOICES, **self.offer.choices}.get(keyword, columns if metavar == "COL" else None)
        if choices is None:
            return [text_box(form, name, label)]
        return [menu(form, name, label, choices, gone=_NOT_ON_OFFER if keyword in NAMED_BY_THE_PAGE else None)]

    def _action_menu(self, name: str, label: str, keyword: str) -> Box:
        """Return a menu of the actions, and record an error for option `keyword` if the picked one has been removed.

        The menu's value holds the action's row number, so that it survives a change of name.
        """
        choices = [Choice(f"{ROW}{row}", action) for row, action in self.offer.actions.items()]
        if (value := self.form[name]) and value not in dict(each[:2] for each in choices):
            if choices:
                self.remarks.problems[self.prefix + keyword] = "That action has gone. Pick another, or none."
            choices.append(Choice(value, _GONE))
        return replace(menu(self.form, name, label, choices), is_action_menu=True)

    def _read(self, box: Box, keyword: str, option: Option) -> str:
        """Return what a box holds as the command would take it, and record how any number in it was read."""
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
        """Yield an option's value from each line of boxes, with the parts joined as on the command line, such as
        "decline if age < 18".

        An empty line is skipped. A half-filled one is too, and a request to finish it is recorded under `name`.
        """
        for line in lines:
            parts = [self._read(box, keyword, option) for box in line]
            if keyword == "staff" and all(parts[1:]) and not parts[0] and len(self.offer.actions) == 2:
                yield ":".join(parts[1:])
            elif all(parts):
                yield _JOINED.get(keyword, "{}").format(*parts)
            elif any(parts):
                self.remarks.needs[name] = f"Fill in every part of “{label_of(keyword)}”, or none."


def _value(keyword: str, option: Option, given: list[str]) -> Value | None:
    """Convert the texts `given` for an option to its value in Python, or to None if there are none.

    That is a list for a repeatable option, True for a flag, an integer for the seed, and otherwise the one text. Raise
    if a seed is not a whole number.
    """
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
    """Return the values of the options that are set, by keyword."""
    return {keyword: each.value for keyword, each in settings.items() if each.value is not None}


def folded(titles: Mapping[str, Sequence[str]], settings: Mapping[str, Setting]) -> list[Fold]:
    """Arrange the settings into collapsible sections, and drop empty ones.

    `titles` has the keywords under each title.
    """
    folds = (Fold(title, [settings[x] for x in keywords if x in settings]) for title, keywords in titles.items())
    return [fold for fold in folds if fold.settings]
