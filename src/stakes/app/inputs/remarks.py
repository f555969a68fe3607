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
    """

    problems: dict[str, str] = field(default_factory=dict)
    needs: dict[str, str] = field(default_factory=dict)
    readings: dict[str, str] = field(default_factory=dict)

    @property
    def block_the_job(self) -> bool:
        """Whether any error or unanswered question keeps the analysis from running."""
        return bool(self.problems or self.needs)

    def echo(self, name: str, reading: str | None) -> None:
        """Record how the text in the named box was read, unless `reading` is None."""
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
        """Catch a `StakesError` in the block, and record it beside the option that it is about. See `place_of`."""
        try:
            yield
        except StakesError as error:
            self.problems[place_of(error, filled, otherwise)] = error.template


def place_of(error: StakesError, filled: Mapping[str, list[str]], otherwise: str) -> str:
    """Return the option that an error is about, or `otherwise`. `filled` has the values of the options that are set.

    An error tends to name its cause before its remedy, and a remedy is not set yet.
    """
    named = (name for name in error.arguments if name in filled)
    quoting = (name for name, values in filled.items() if any(quoted(x) in error.template for x in values))
    return next(named, None) or next(quoting, otherwise)
