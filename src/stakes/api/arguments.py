"""What `compare` and `evaluate` do alike with their arguments."""

from collections.abc import Iterable, Mapping
from os import PathLike, fspath
from typing import Any, TypeVar

Item = TypeVar("Item")


def several(given: Item | Iterable[Item] | None) -> list[Item]:
    """An option that may be repeated, given once or as a list."""
    if given is None:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def call_text(function: str, source: object, arguments: Mapping[str, Any]) -> str:
    """The call as Python, for the audit trail. Data is named, never shown."""

    def shown(name: str, value: object) -> str:
        value = fspath(value) if isinstance(value, PathLike) else value
        items = value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else [value]
        return repr(value) if all(isinstance(item, str | int | float) for item in items) else name

    given = (f"{name}={shown(name, x)}" for name, x in arguments.items() if x is not None and x is not False)
    first = shown("", source) if isinstance(source, str | PathLike) else "cases" if function == "evaluate" else "counts"
    return f"stakes.{function}({', '.join([first, 'costs', *given])})"
