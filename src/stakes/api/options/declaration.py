"""How an option is declared: once, as a field of a frozen dataclass that groups options by purpose.

The command's option, its line in `help()` and its box in the app are all made from that field.
"""

import inspect
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from enum import StrEnum
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

from stakes.api.arguments import as_list
from stakes.core.arguments import Arg, spelled

Function = TypeVar("Function", bound=Callable[..., object])

_RETURNS = "\n\nReturns:"

# A metavar is also the type of an option's value, from which the app makes the right boxes.
_BY_ACTION = {"[ACTION=]N", "[ACTION=]X", "[ACTION=]EXPR", "ACTION=P"}
_SHARES = {"P", "Q", "T", "ACTION=P", "[ACTION=]N"}
_NUMBERS = {"N", "X", "CASES:COST", *_BY_ACTION, *_SHARES}


class PageFold(StrEnum):
    """The titles of the collapsible sections in which the app offers options, in the page's order."""

    FILE = "How the file is read"
    ROWS = "Which rows and columns"
    LIMITS = "Capacity, budget and staff"
    TARGETS = "Targets"
    KNOCK_OUTS = "Knock-outs"
    TODAY = "Today's policy"
    SECOND_SCORE = "A score that has a price, or two together"
    SEGMENTS = "Segments"
    JUDGING = "How the rule is judged"
    SAMPLING = "How the cases were sampled"
    BREAK_EVEN = "Break-even and volume"


class OnPage(NamedTuple):
    """How the app shows an option. Every field has a default, so an option appears there without any of this.

    Attributes:
        label: What the page calls it. The default is its keyword in words.
        fold: The collapsible section that holds it. The default is one with the title of its group.
        position: Its place in that section, from 1. The default is after those that have one.
        hint: Shown in place of a line of help that speaks of the command's syntax, or says no more than the label.
    """

    label: str | None = None
    fold: PageFold | None = None
    position: int | None = None
    hint: str | None = None


_PAGE_DEFAULTS = OnPage()


class Option(NamedTuple):
    """What the front ends (Python, the command and the app) show of an option.

    Attributes:
        metavar: What the help calls the value, such as COL. None for a flag.
        help: One line. It names other options by `Arg`, for each front end to spell. Empty hides the option.
        in_python: What `help()` adds to that line.
        is_repeatable: Whether the command takes it more than once.
        page: How the app shows it.
        passed_as: For an option about a sheet of costs, the keyword of `Costs.load` that it sets.
    """

    metavar: str | None
    help: str
    in_python: str = ""
    is_repeatable: bool = False
    page: OnPage = _PAGE_DEFAULTS
    passed_as: Arg | None = None

    @property
    def names_a_column(self) -> bool:
        """Whether the option's value is the name of a column of the cases."""
        return self.metavar == "COL"

    @property
    def is_by_action(self) -> bool:
        """Whether the option takes a separate value for each action, as in `--capacity review=200`."""
        return self.is_repeatable and self.metavar in _BY_ACTION

    @property
    def takes_numbers(self) -> bool:
        """Whether the option's value is made of numbers, or is a formula that may be just a number."""
        return self.metavar in _NUMBERS

    @property
    def takes_a_share(self) -> bool:
        """Whether the option's number may be written as a percentage, such as 5%."""
        return self.metavar in _SHARES


def option(
    metavar: str,
    help: str,
    in_python: str = "",
    *,
    default: Any = None,
    repeatable: bool = False,
    page: OnPage = _PAGE_DEFAULTS,
    passed_as: Arg | None = None,
) -> Any:
    """Declare an option, as a dataclass field with this default, whose metadata tells each front end how to show it.

    `metavar` names its value in the help, `in_python` is extra help for Python, `page` places it in the app, and
    `passed_as` is the keyword of `Costs.load` that it sets, if any.
    """
    return field(default=default, metadata={"option": Option(metavar, help, in_python, repeatable, page, passed_as)})


def repeated(metavar: str, help: str, in_python: str = "", *, page: OnPage = _PAGE_DEFAULTS) -> Any:
    """Declare an option that takes one value or a list, as a dataclass field that holds a tuple."""
    return option(metavar, help, f"{in_python} One, or a list.".lstrip(), default=(), repeatable=True, page=page)


def flag(help: str, *, page: OnPage = _PAGE_DEFAULTS) -> bool:
    """Declare an option that takes no value, as a dataclass field that is False by default."""
    return field(default=False, metadata={"option": Option(None, help, page=page)})


@dataclass(frozen=True)
class Group:
    """The base of a group of options with one purpose, which `title` names. Help lists them in the fields' order."""

    title: ClassVar[str]

    @classmethod
    def declared(cls) -> dict[str, Option]:
        """Return the declaration of each of the group's options, by its Python keyword."""
        return {each.name: each.metadata["option"] for each in fields(cls)}

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any]) -> Self:
        """Build the group from the keywords that belong to it, and ignore the others."""
        values = {
            each.name: tuple(as_list(keywords[each.name])) if each.default == () else keywords[each.name]
            for each in fields(cls)
            if each.name in keywords
        }
        return cls(**values)


def documenting_options(*groups: type[Group]) -> Callable[[Function], Function]:
    """Return a decorator that documents those of a function's keywords that these groups declare.

    It appends them to the `Args:` of the function's docstring, which must be followed by `Returns:`.
    """

    def explain(function: Function) -> Function:
        """Add the declared keywords to the function's docstring, and return the function."""
        if function.__doc__:  # `python -OO` has none.
            keywords = inspect.signature(function).parameters
            options = {name: each for group in groups for name, each in group.declared().items() if name in keywords}
            arguments, rest = inspect.cleandoc(function.__doc__).split(_RETURNS)
            function.__doc__ = (
                "\n".join([arguments, *map(_docstring_entry, options, options.values())]) + _RETURNS + rest
            )
        return function

    return explain


def _docstring_entry(name: str, option: Option) -> str:
    """Return the option's help as an indented, wrapped entry of a docstring's `Args:`."""
    heading = name if option.metavar is None else f"{name} ({option.metavar})"
    text = spelled(f"{heading}: {option.help} {option.in_python}")
    return textwrap.fill(text, 116, initial_indent=" " * 4, subsequent_indent=" " * 8, break_on_hyphens=False)
