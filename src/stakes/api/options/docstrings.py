"""The declared options, written into the docstring of a function that takes them."""

import inspect
import textwrap
from collections.abc import Callable
from typing import TypeVar

from stakes.api.options.declaration import Group, Option
from stakes.core.arguments import spelled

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
