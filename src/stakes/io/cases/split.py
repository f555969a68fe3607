"""These classes split the rows into those that tune the rules and those that judge them, by a mark or by date."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Self

from stakes.core import limits
from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.labels import find_label
from stakes.io.reading.options import Column

_USUAL_TRAIN_MARKS = ("train", "training")
_COLUMN_AND_DAY = re.compile(r"""\s*(.*?\S)\s*=\s*['"]?(\d{4}-\d\d-\d\d)['"]?\s*""")


@dataclass(frozen=True)
class MarkedSplit:
    """This split tunes on the rows whose column `name` holds the mark `train`, by default "train" or "training"."""

    name: str
    train: str | None = None

    @property
    def column(self) -> Column:
        """The request to the reader for the column that marks each row as one for training or for testing."""
        return Column(self.name, "label", Arg.SPLIT, limits.SEGMENTS)

    def tuning_codes(self, labels: Sequence[str]) -> list[int]:
        """Return the indices of those `labels` that mark a training row: the user's mark, or else "train" and
        "training".
        """
        marks = _USUAL_TRAIN_MARKS if self.train is None else [self.train]
        return [code for mark in marks if (code := find_label(mark, labels)) is not None]

    def require_both_sides(self, labels: Sequence[str]) -> None:
        """Raise unless exactly one of the split column's `labels` marks training rows, and another is left for test
        rows.
        """
        codes = self.tuning_codes(labels)
        if len(codes) == 1 < len(labels):
            return
        advice = (
            f" Name the mark of the tuning rows with {Arg.TRAIN}." if self.train is None and len(labels) > 1 else ""
        )
        needs = "one mark for the tuning rows" if len(codes) > 1 else f"rows marked {quoted(self.train or 'train')}"
        raise StakesError(
            f"{Arg.SPLIT} needs {needs} and other rows to judge on, but {quoted(self.name)} holds "
            f"{listing(labels)}.{advice}"
        )


@dataclass(frozen=True)
class DateSplit:
    """This split tunes on the rows whose date in the column `name` is before `first_judged`.

    The column is read as ISO days, which sort as text does.
    """

    name: str
    first_judged: str

    @classmethod
    def parse(cls, text: object) -> Self:
        """Return the split for a text such as `opened=2026-03-01`: a column of dates, and the first day of the test
        rows.
        """
        advice = f"{Arg.TEST_FROM} takes a column and a date with the year first, as in opened=2026-03-01"
        if not (match := _COLUMN_AND_DAY.fullmatch(text) if isinstance(text, str) else None) or match[1][-1] in "<>=":
            raise StakesError(f"{advice}, not {quoted(text)}.")
        try:
            return cls(match[1], date.fromisoformat(match[2]).isoformat())
        except ValueError:
            raise StakesError(f"{advice}. There is no day {quoted(match[2])}.") from None

    @property
    def column(self) -> Column:
        """The request to the reader for the column of dates that splits the rows, read as days."""
        return Column(self.name, "group", Arg.TEST_FROM, limits.DAYS, period="day")

    def tuning_codes(self, labels: Sequence[str]) -> list[int]:
        """Return the indices of those `labels`, which are ISO days, that come before the first day of the test rows."""
        return [code for code, day in enumerate(labels) if day < self.first_judged]

    def require_both_sides(self, labels: Sequence[str]) -> None:
        """Raise unless some of `labels`, which are ISO days, come before the first day of the test rows, and some do
        not.
        """
        if not 0 < (earlier := len(self.tuning_codes(labels))) < len(labels):
            raise StakesError(
                f"{Arg.TEST_FROM} leaves no rows to {'judge' if earlier else 'tune'} on: {quoted(self.name)} runs from "
                f"{min(labels)} to {max(labels)}, and the date is {self.first_judged}."
            )


Split = MarkedSplit | DateSplit
