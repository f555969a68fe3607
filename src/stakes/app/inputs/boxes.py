"""The controls of the page, called boxes, are described here as data for its templates."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from stakes.app.inputs.form import Form

# "lines" wraps and grows. "area" does not wrap, since the columns of a pasted matrix must stay in line.
Kind = Literal["text", "lines", "area", "menu", "radios", "tick", "file"]


class Choice(NamedTuple):
    """One entry of a menu or of radio buttons: the `value` that it sends, the `text` shown, and its `group`."""

    value: str
    text: str
    group: str = ""


@dataclass(frozen=True)
class Box:
    """One control on the page, such as a text box, a menu or a file picker.

    Attributes:
        name: Its key in the form, and its id on the page.
        label: Its name for a screen reader, and for a question's heading.
        value: What was typed or picked, or the name of its file.
        before: Text that is shown in front of it.
        is_action_menu: Whether its values are the numbers of rows of costs, so that an action's name is its text.
    """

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
        """The box's value without surrounding spaces."""
        return self.value.strip()

    @property
    def shown(self) -> str:
        """The text that the user sees in the box: that of the picked choice, or else what was typed."""
        return next((each.text for each in self.choices if each.value == self.value), self.text)


def plain_choices(values: Iterable[str]) -> list[Choice]:
    """Return a choice for each value, shown as the value itself."""
    return [Choice(value, value) for value in values]


def text_box(form: Form, name: str, label: str, default: str = "", *, before: str = "", placeholder: str = "") -> Box:
    """Return a text box that holds what the form has under `name`, or `default` if it was never touched."""
    return Box(name, label, form.values.get(name, default), before=before, placeholder=placeholder)


def menu(
    form: Form,
    name: str,
    label: str,
    choices: Sequence[Choice],
    *,
    blank: str = "",
    before: str = "",
    gone: str | None = None,
) -> Box:
    """Return a drop-down menu of `choices`, after an empty choice whose text is `blank`.

    It holds the form's value for `name`. A value that is no longer among the choices is added to them, since the
    analysis will say what is wrong with it. It is shown as `gone`, or else as itself.
    """
    value = form.values.get(name, "")
    lost = [] if value in ("", *(each.value for each in choices)) else [Choice(value, gone or value)]
    return Box(name, label, value, "menu", [Choice("", blank), *lost, *choices], before)


def one_of(form: Form, name: str, label: str, choices: Sequence[Choice], kind: Kind, default: str = "") -> Box:
    """Return a menu or radio buttons whose value falls back to `default` if what was picked is no longer on offer."""
    value = form.values.get(name)
    return Box(name, label, next((each.value for each in choices if each.value == value), default), kind, choices)


def file_box(form: Form, name: str, label: str) -> Box:
    """Return a file picker that holds the path of the file uploaded under `name`, if there is one."""
    return Box(name, label, form.files.get(name, ""), "file")
