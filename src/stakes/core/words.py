"""These helpers put lists and counts into English."""

from collections.abc import Iterable

from stakes.core.numbers import Number, figure


def series(items: Iterable[str], joint: str = "and") -> str:
    """Return the items as a list in words, such as "a, b and c". `joint` is the word before the last."""
    *most, last = items
    return f"{', '.join(most)} {joint} {last}" if most else last


def counted(count: Number, noun: str) -> str:
    """Return a count with its noun, which is made plural where needed, such as "1 case" or "1,200 cases"."""
    return f"{figure(count)} {noun}{'' if count == 1 else 's'}"


def capital(text: str) -> str:
    """Return the text with a capital first letter, unless its first word already has a capital, as eMail does."""
    return text[0].upper() + text[1:] if text.partition(" ")[0].islower() else text
