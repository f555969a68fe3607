"""Bad input raises just one kind of error, which is defined here with the helpers that word its messages."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

from stakes.core.arguments import Arg, Mention, Spelling, parts_of, renamed, spelled

OUT_OF_MEMORY = (
    "There is not enough memory. Free some, or use fewer rows. CSV and Parquet files take the least, as they are read "
    "in pieces."
)


class StakesError(ValueError):
    """This error reports bad input. The message names the cause, and the command prints it and exits with status 2.

    Attributes:
        arguments: The keywords that the message names, such as `("on", "outcomes")`.
        template: The message before those keywords are spelled for Python or the command, for use in a longer message.
    """

    def __init__(self, template: str) -> None:
        """Make the error from a message that may name arguments, as `f"{Arg.SEED}"` does."""
        super().__init__(spelled(template))
        self.template = template
        self.arguments = tuple(dict.fromkeys(part.name for part in parts_of(template) if isinstance(part, Mention)))

    def worded(self, spelling: Spelling) -> str:
        """Return the message with its arguments spelled as one front end names them, such as `--seed`."""
        return spelled(self.template, spelling)


@contextmanager
def renaming_arguments(names: dict[Arg, Arg]) -> Iterator[None]:
    """Rename the arguments in any `StakesError` that the block raises, from the keys of `names` to its values.

    This is for shared code that a caller reaches through other arguments, as `test_range` stands in for `range`.
    """
    try:
        yield
    except StakesError as error:
        raise StakesError(renamed(error.template, names)) from None


def quoted(name: object, longest: int = 60) -> str:
    """Return a user's name or value in quotes for a message, cut to `longest` characters and with controls escaped."""
    text = str(name)
    return repr(text if len(text) <= longest else text[:longest] + "...")


def listing(names: Iterable[object], most: int = 20) -> str:
    """Return the names in quotes and separated by commas, for a message.

    Those past the first `most` are only counted.
    """
    everything = list(names)
    shown = ", ".join(quoted(name) for name in everything[:most])
    return shown if len(everything) <= most else f"{shown} and {len(everything) - most:,} more"


def suggestion(name: str, known: Iterable[str]) -> str:
    """Return " Did you mean ...?" with the known name that is closest to a mistyped one, or "" if none is close."""
    close = get_close_matches(name[:100], list(known), n=1)
    return f" Did you mean {quoted(close[0])}?" if close else ""
