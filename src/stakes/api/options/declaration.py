"""How an option is declared: as a field of a frozen dataclass, which is its group.

The declared options, written into the docstring of a function that takes them.
"""

import inspect
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

from stakes.api.arguments import several
from stakes.core.arguments import spelled


class Option(NamedTuple):
    """What a front end shows of an option.

    Attributes:
        metavar: What `help` calls the value. None for a flag.
        help: One line. It names other options by `Arg`, for each front end to spell.
        in_python: What `help()` adds to that line.
        is_repeatable: Whether the command takes it more than once.
    """

    metavar: str | None
    help: str
    in_python: str = ""
    is_repeatable: bool = False

    @property
    def names_a_column(self) -> bool:
        return self.metavar == "COL"


def option(metavar: str, help: str, in_python: str = "", *, default: Any = None, repeatable: bool = False) -> Any:
    """A field that holds its value as it was given."""
    return field(default=default, metadata={"option": Option(metavar, help, in_python, repeatable)})


def repeated(metavar: str, help: str, in_python: str = "") -> Any:
    """A field that takes one value or a list, and holds a tuple."""
    return option(metavar, help, f"{in_python} One, or a list.".lstrip(), default=(), repeatable=True)


def flag(help: str) -> bool:
    return field(default=False, metadata={"option": Option(None, help)})


@dataclass(frozen=True)
class Group:
    """Options with one purpose, which `title` names. Their fields are in the order that they are shown in."""

    title: ClassVar[str]

    @classmethod
    def declared(cls) -> dict[str, Option]:
        """By keyword."""
        return {each.name: each.metadata["option"] for each in fields(cls)}

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any]) -> Self:
        """From those of the keywords that belong to this group."""
        values = {
            each.name: tuple(several(keywords[each.name])) if each.default == () else keywords[each.name]
            for each in fields(cls)
            if each.name in keywords
        }
        return cls(**values)


Function = TypeVar("Function", bound=Callable[..., object])

_RETURNS = "\n\nReturns:"


def explaining(*groups: type[Group]) -> Callable[[Function], Function]:
    """Add the function's keywords from these groups to its `Args:`, which must be followed by `Returns:`."""

    def explain(function: Function) -> Function:
        if function.__doc__:  # `python -OO` has none.
            keywords = inspect.signature(function).parameters
            options = {name: each for group in groups for name, each in group.declared().items() if name in keywords}
            arguments, rest = inspect.cleandoc(function.__doc__).split(_RETURNS)
            function.__doc__ = "\n".join([arguments, *map(_entry, options, options.values())]) + _RETURNS + rest
        return function

    return explain


def _entry(name: str, option: Option) -> str:
    heading = name if option.metavar is None else f"{name} ({option.metavar})"
    text = spelled(f"{heading}: {option.help} {option.in_python}")
    return textwrap.fill(text, 116, initial_indent=" " * 4, subsequent_indent=" " * 8, break_on_hyphens=False)
