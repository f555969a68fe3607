"""Small pieces of English."""

from collections.abc import Iterable

from stakes.core.numbers import Number, figure


def series(items: Iterable[str], joint: str = "and") -> str:
    *most, last = items
    return f"{', '.join(most)} {joint} {last}" if most else last


def counted(count: Number, noun: str) -> str:
    return f"{figure(count)} {noun}{'' if count == 1 else 's'}"
