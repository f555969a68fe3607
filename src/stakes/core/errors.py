"""The one error that bad input raises, and helpers that word it."""

from collections.abc import Iterable
from difflib import get_close_matches


class StakesError(ValueError):
    """Bad input. The message names the cause; the command prints it and exits with status 2."""


def quoted(name: object, longest: int = 60) -> str:
    """A user's name or value, cut short and with control characters escaped."""
    text = str(name)
    return repr(text if len(text) <= longest else text[:longest] + "...")


def listing(names: Iterable[object], most: int = 20) -> str:
    everything = list(names)
    shown = ", ".join(quoted(name) for name in everything[:most])
    return shown if len(everything) <= most else f"{shown} and {len(everything) - most:,} more"


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence to append to a message about a mistyped name; empty if nothing is close."""
    close = get_close_matches(name[:100], list(known), n=1)
    return f" Did you mean {quoted(close[0])}?" if close else ""
