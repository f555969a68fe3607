"""What the app gets from the command that starts it, which it may not import."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Command:
    """`quoted` writes lines of words for the user's shell. `simulated` gives the demo's cases and its costs file."""

    quoted: Callable[..., str]
    simulated: Callable[[], tuple[bytes, str]]
