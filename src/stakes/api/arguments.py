"""These helpers handle the arguments of `compare` and `evaluate` alike."""

from collections.abc import Iterable, Mapping
from os import PathLike, fspath
from typing import Any, TypeVar

Item = TypeVar("Item")


def as_list(given: Item | Iterable[Item] | None) -> list[Item]:
    """Return a repeatable option as a list, whether it was given as one value, several, or None."""
    if given is None:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def python_call_text(function: str, sources: Mapping[str, object], arguments: Mapping[str, Any]) -> str:
    """Return the Python call to `stakes.<function>` that reproduces a run, for the audit trail.

    `sources` are its positional arguments, by name. Data is named and never shown, and keyword `arguments` that are
    None or False are left out.
    """

    def shown(name: str, value: object) -> str:
        """Return an argument's value as Python text, or its `name` if the value may be data, such as a frame.

        A path, text or a number is written out, as is a list, tuple or dictionary of text and numbers.
        """
        value = fspath(value) if isinstance(value, PathLike) else value
        items = value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else [value]
        return repr(value) if all(isinstance(item, str | int | float) for item in items) else name

    given = (f"{name}={shown(name, x)}" for name, x in arguments.items() if x is not None and x is not False)
    first = (shown(name, each) if isinstance(each, str | PathLike) else name for name, each in sources.items())
    return f"stakes.{function}({', '.join([*first, *given])})"
