"""The one error that bad input raises, and helpers that word it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

from stakes.core.arguments import Arg, Mention, Spelling, parts_of, renamed, spelled

OUT_OF_MEMORY = (
    "There is not enough memory. Free some, or use fewer rows. CSV and Parquet files take the least, as they are read "
    "in pieces."
)


class StakesError(ValueError):
    """Bad input. The message names the cause; the command prints it and exits with status 2.

    Attributes:
        arguments: The keywords that the message names, such as `("on", "outcomes")`.
        template: The message with those not yet spelled, for making a longer message of it.
    """

    def __init__(self, template: str) -> None:
        super().__init__(spelled(template))
        self.template = template
        self.arguments = tuple(dict.fromkeys(part.name for part in parts_of(template) if isinstance(part, Mention)))

    def worded(self, spelling: Spelling) -> str:
        """The message for a front end that has its own names for the arguments."""
        return spelled(self.template, spelling)


@contextmanager
def known_as(names: dict[Arg, Arg]) -> Iterator[None]:
    """For shared code that a caller reaches through other arguments, as `test_range` stands in for `range`."""
    try:
        yield
    except StakesError as error:
        raise StakesError(renamed(error.template, names)) from None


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
