"""A score may be known only by its band, as in a table of deciles. A rule on it then names bands, and no cutoff."""

from collections.abc import Iterable
from dataclasses import dataclass

from stakes.core.labels import name_key
from stakes.core.numbers import plain
from stakes.core.words import series

# A longer run of bands is given by its two ends.
_MOST_NAMED = 6


@dataclass(frozen=True)
class NamedBands:
    """These are the bands of one column of scores.

    Attributes:
        column: The name of the column.
        values: The number that stands for each band, from the least to the greatest.
        names: What each band is called.
    """

    column: str
    values: tuple[float, ...]
    names: tuple[str, ...]

    @property
    def are_numbers(self) -> bool:
        """Whether each band is known only by a number, such as a rank or a mean, which could pass for a cutoff."""
        return tuple(map(plain, self.values)) == self.names

    def named(self, start: float | None, end: float | None, *, lower_is_positive: bool) -> str:
        """Return the bands from the cut `start` to before the cut `end` in words, such as "600-649 or 650-699".

        None is no cut at that end. The words are "none of the bands" if no band lies between them.
        """
        sign = -1 if lower_is_positive else 1
        names = [
            name
            for value, name in zip(self.values, self.names, strict=True)
            if (start is None or sign * value >= sign * start) and (end is None or sign * value < sign * end)
        ]
        if len(names) > _MOST_NAMED:
            return f"any band from {names[0]} to {names[-1]}"
        return series(names, "or") if names else "none of the bands"


def bands_of(column: str | None, known: Iterable[NamedBands]) -> NamedBands | None:
    """Return the bands of this column, or None if it has none among those that are `known`."""
    return next((each for each in known if name_key(each.column) == name_key(column)), None)
