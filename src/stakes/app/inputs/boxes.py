"""The controls of the page, as data for its templates."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from stakes.app.inputs.form import Form

Kind = Literal["text", "area", "menu", "radios", "tick", "file"]


class Choice(NamedTuple):
    value: str
    text: str
    group: str = ""


@dataclass(frozen=True)
class Box:
    """`label` is for a screen reader, and `before` is shown. `value` is as typed, or the name of the file."""

    name: str
    label: str
    value: str
    kind: Kind = "text"
    choices: Sequence[Choice] = ()
    before: str = ""
    placeholder: str = ""
    is_action_menu: bool = False

    @property
    def text(self) -> str:
        return self.value.strip()

    @property
    def shown(self) -> str:
        """What the user sees in it."""
        return next((each.text for each in self.choices if each.value == self.value), self.text)


def plain_choices(values: Iterable[str]) -> list[Choice]:
    return [Choice(value, value) for value in values]


def text_box(form: Form, name: str, label: str, default: str = "", *, before: str = "", placeholder: str = "") -> Box:
    return Box(name, label, form.values.get(name, default), before=before, placeholder=placeholder)


def menu(form: Form, name: str, label: str, choices: Sequence[Choice], *, blank: str = "", before: str = "") -> Box:
    """What was chosen stays, even if it is no longer on offer: the analysis will say what is wrong with it."""
    value = form.values.get(name, "")
    lost = [] if value in ("", *(each.value for each in choices)) else [Choice(value, value)]
    return Box(name, label, value, "menu", [Choice("", blank), *lost, *choices], before)


def one_of(form: Form, name: str, label: str, choices: Sequence[Choice], kind: Kind, default: str = "") -> Box:
    """For a question that must be asked again if its answer is no longer on offer."""
    value = form.values.get(name)
    return Box(name, label, next((each.value for each in choices if each.value == value), default), kind, choices)


def file_box(form: Form, name: str, label: str) -> Box:
    return Box(name, label, form.files.get(name, ""), "file")
