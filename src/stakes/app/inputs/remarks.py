"""What the page has to say of the inputs, and beside which box."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from stakes.core.errors import StakesError, quoted


@dataclass
class Remarks:
    """Each is by the name of a box, or of a group of boxes. A problem or a need holds the analysis back.

    Attributes:
        problems: The templates of errors.
        needs: What is yet to be said, which is nobody's mistake.
        readings: How a number was read, where that is not just as it was typed.
    """

    problems: dict[str, str] = field(default_factory=dict)
    needs: dict[str, str] = field(default_factory=dict)
    readings: dict[str, str] = field(default_factory=dict)

    @property
    def are_in_the_way(self) -> bool:
        return bool(self.problems or self.needs)

    def echo(self, name: str, reading: str | None) -> None:
        if reading:
            self.readings[name] = reading

    @contextmanager
    def at(self, name: str) -> Iterator[None]:
        """An error in the block ends it, and goes beside this box."""
        try:
            yield
        except StakesError as error:
            self.problems.setdefault(name, error.template)


def place_of(error: StakesError, filled: Mapping[str, list[str]], otherwise: str) -> str:
    """The option that an error is about. `filled` has the values of those that are set.

    An error tends to name its cause before its remedy, and a remedy is not set yet.
    """
    named = (name for name in error.arguments if name in filled)
    quoting = (name for name, values in filled.items() if any(quoted(x) in error.template for x in values))
    return next(named, None) or next(quoting, otherwise)
