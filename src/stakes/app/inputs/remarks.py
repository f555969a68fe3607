"""`Remarks` collects what the page has to say about the inputs, and beside which box."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from stakes.core.errors import StakesError, quoted


@dataclass
class Remarks:
    """The errors, requests and notes to show, each by the name of its box or group of boxes.

    Attributes:
        problems: The templates of errors.
        needs: Requests for what has yet to be filled in, which is nobody's mistake.
        readings: How a number was read, where that is not just as it was typed.
        blanks: The cells of the table that still need a value.
    """

    problems: dict[str, str] = field(default_factory=dict)
    needs: dict[str, str] = field(default_factory=dict)
    readings: dict[str, str] = field(default_factory=dict)
    blanks: list[str] = field(default_factory=list)

    @property
    def block_the_job(self) -> bool:
        """Whether any error or unanswered question keeps the analysis from running."""
        return bool(self.problems or self.needs)

    def echo(self, name: str, reading: str | None) -> None:
        """Record a note such as "Read as 1200.", to show beside the box `name`. A `reading` of None records nothing."""
        if reading:
            self.readings[name] = reading

    @contextmanager
    def at(self, name: str) -> Iterator[None]:
        """Catch a `StakesError` in the block, and record it beside the named box, unless that has an error already."""
        try:
            yield
        except StakesError as error:
            self.problems.setdefault(name, error.template)

    @contextmanager
    def at_option(self, filled: Mapping[str, list[str]], otherwise: str) -> Iterator[None]:
        """Catch a `StakesError` in the block, and record it beside the option that it is about, or else under
        `otherwise`.

        `filled` has the values of the options that are set, by keyword. Only those can be blamed.
        """
        try:
            yield
        except StakesError as error:
            self.problems[place_of(error, filled, otherwise)] = error.template


def place_of(error: StakesError, filled: Mapping[str, list[str]], otherwise: str) -> str:
    """Return the keyword of the option that an error is about, or `otherwise` if none is found.

    `filled` has the values of the options that are set. The first of those that the error names is taken, or else the
    first whose value it quotes. An option that is not set is likely named only as a remedy.
    """
    named = (name for name in error.arguments if name in filled)
    quoting = (name for name, values in filled.items() if any(quoted(x) in error.template for x in values))
    return next(named, None) or next(quoting, otherwise)
