"""This module lays out the columns of a file of decisions, and refuses output that would not hold what the
input did.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, compress

import polars as pl

from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, quoted
from stakes.io.reading import notation
from stakes.io.reading.reader import Reader
from stakes.io.reading.table import holds_text

_STARTS_FORMULA = r"^\s*[=+@-]\s*\S"
# Digits with the punctuation of a phone number, a time or a range, or only signs, can call or refer to nothing.
_HARMLESS = r"(?i)^\s*(?:[+-][0-9 \u00a0().,/:-]*(?:(?:x|ext\.?) ?[0-9]+)?|[=+@ -]+|[+-]inf(?:inity)?)\s*$"


@dataclass(frozen=True)
class OutputLayout:
    """The layout of an output is the input's `reader`, and the names of the columns `added` after and `leading` its
    own.
    """

    reader: Reader
    added: Sequence[str]
    leading: Sequence[str] = ()
    # If only some rows are written, this has a mask for each batch. It is complete once the last frame is made.
    picked: Sequence[Iterable[bool]] | None = None

    @property
    def rows(self) -> int | None:
        """The number of rows that will be written, or None if that is not known at the start."""
        return self.reader.total_rows if self.picked is None else None

    def mixed_columns(self) -> Mapping[int, Sequence[object]]:
        """Return, by position, the typed cells of a sheet's columns of mixed types, for just the rows that
        are written.
        """
        columns, picked = self.reader.mixed_columns(), self.picked
        return columns if picked is None else {at: list(compress(x, chain(*picked))) for at, x in columns.items()}

    @property
    def headers(self) -> list[str]:
        """The headers of all the output's columns. They may repeat, as a frame's names cannot."""
        return [*self.leading, *self.reader.original_headers, *self.added]


def require_flat(frame: pl.DataFrame) -> None:
    """Raise if a column holds nested, binary or object values, which only Parquet can keep."""
    for name, kind in frame.schema.items():
        if kind.is_nested() or kind in (pl.Binary, pl.Object):
            raise StakesError(f"The column {quoted(name)} holds {kind} values, which only .parquet output can keep.")


def require_no_formula(text: pl.Series, place: str) -> None:
    """Raise if a spreadsheet would run one of the texts as a formula. `place` says where they are, for the message.

    CSV cannot mark a cell as text. Signed numbers and phone numbers are not formulas.
    """
    suspects = text.filter(text.str.contains(_STARTS_FORMULA))
    for pattern in (_HARMLESS, *notation.NUMBER.values()):
        suspects = suspects.filter(~suspects.str.strip_chars().str.contains(pattern))
    if len(suspects):
        raise StakesError(
            f"In CSV output, a spreadsheet would run {quoted(suspects[0])}, {place}, as a formula. "
            "Write .xlsx or .parquet, where it stays text."
        )


def require_ascii(text: pl.Series, guess: str, source: str) -> None:
    """Raise if a text has letters beyond ASCII, which would be wrong if the encoding `guess` is."""
    if len(others := text.filter(text.str.contains(r"[^\x00-\x7f]"))):
        raise StakesError(
            f"The encoding of {source} was guessed as {guess}, and if that is wrong, {quoted(others[0])} would be "
            f"written wrongly. Give it with {Arg.ENCODING}, such as cp1252 for Windows in western Europe."
        )


def text_columns(frame: pl.DataFrame) -> list[pl.Series]:
    """Return the frame's columns of strings or categories, as strings."""
    return [column.cast(pl.String) for column in frame if holds_text(column)]
