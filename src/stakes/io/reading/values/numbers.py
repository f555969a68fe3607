"""This module converts a column of numbers, in any type or spelling, to float64."""

import numpy as np
import numpy.typing as npt
import polars as pl

from stakes.core import limits
from stakes.core.column_kinds import Recorded
from stakes.core.errors import StakesError
from stakes.core.labels import BOOLEAN_WORDS
from stakes.io.reading import notation
from stakes.io.reading.notation import Convention
from stakes.io.reading.table import Chunk, holds_categories, holds_text, is_among, stored_numbers_name
from stakes.io.reading.values.vectors import element_not_named, is_vector
from stakes.io.widths import widened

Floats = npt.NDArray[np.float64]
_TRUE_AND_FALSE = {"true": 1.0, "false": 0.0}
_BOOLEANS = {word: float(x) for word, x in BOOLEAN_WORDS.items()} | {x: float(x) for x in ("0", "1", "0.0", "1.0")}


class NumberColumn:
    """A number column checks and converts one column's cells, chunk by chunk, and learns how they are written.

    `subject` names the column in messages, `decimal` is the mark that the user stated, and `recorded` is what a saved
    policy knows of the column.
    """

    # Whether any case may lack its number, and not only one that a knock-out decides.
    takes_gaps = False

    def __init__(
        self, position: int, subject: str, decimal: str | None, name: str = "COLUMN", recorded: Recorded | None = None
    ) -> None:
        """Prepare to read the column at `position` as floats. `decimal` is the decimal mark, if the user stated one.

        `subject` and `name` are for messages, and `recorded` says whether a saved policy knew the column as booleans.
        """
        self._name = name
        self._is_boolean = recorded is not None and recorded.kind == "boolean"
        self._form = Convention(subject, None, "numbers with true and false")
        self.position = position
        self.subject = subject
        self.style = notation.NumberStyle(subject, decimal)
        self.has_text = False

    @property
    def shortcut(self) -> type[pl.DataType] | None:
        """The Polars type, Float64 or Int64, to which the CSV parser may read this column directly, skipping text.

        It is None until the column has shown plain numbers, and with decimal commas. It is Int64 while the decimal mark
        is unknown, so that a cell which would show the mark fails to parse and is looked at.
        """
        if "plain" not in self.style.scale.proofs or self.style.known == ",":
            return None
        return pl.Float64 if self.style.known else pl.Int64

    def quick(self, chunk: Chunk) -> Floats | None:
        """Return this column of the chunk as floats by the fast path, or None if its cells need the full checks.

        They do if any is missing, out of range, or written in a way that earlier cells have not established.
        """
        values = self._cells(chunk)
        if values.dtype == pl.String:
            if self._stored in chunk.cells or "plain" not in self.style.scale.proofs:
                return None
            if self.style.known != "." and values.str.contains(".", literal=True).any():
                return None
            if self.style.known == ",":
                values = values.str.replace(",", ".", literal=True)
            values = values.cast(pl.Float64, strict=False)
        if values.has_nulls():
            return None
        numbers = _as_float64(values).to_numpy()
        return numbers if _in_range(numbers) else None

    def truths(self, chunk: Chunk) -> pl.Series | None:
        """If this column of the chunk is text such as "true" and "false", return it as 1.0 and 0.0, with null for other
        cells.

        Return None if it is not such a column.
        """
        cells = chunk.cells[str(self.position)]
        if not holds_text(cells):
            return None
        text, words = cells.cast(pl.String), _BOOLEANS if self._is_boolean else _TRUE_AND_FALSE
        # A stray TRUE among amounts is a fault.
        if not self._is_boolean and any(x.str.contains("[0-9]").any() for x in (text.head(20), text)):
            return None
        values = text.str.strip_chars().str.to_lowercase().replace_strict(words, default=None, return_dtype=pl.Float64)
        return values if values.count() or self._is_boolean else None

    def excused(self, chunk: Chunk) -> pl.Series:
        """Return a mask of the rows whose cell need not be a number. It is all false here, but a subclass may excuse
        some.
        """
        return pl.repeat(False, chunk.cells.height, eager=True)

    def missing(self, chunk: Chunk) -> pl.Series:
        """Return which cells are null, NaN or a word for a missing number."""
        values = self._cells(chunk)
        if values.dtype != pl.String:
            return _as_float64(values).is_nan().fill_null(True)
        numbers = values.cast(pl.Float64, strict=False)
        missing = is_among(values, notation.MISSING_NUMBER) if numbers.has_nulls() else numbers.is_nan()
        return missing & chunk.cells[self._stored].is_null() if self._stored in chunk.cells else missing

    def observe(self, chunk: Chunk) -> None:
        """Learn the column's decimal mark, currency and use of percentages from the chunk's text cells, none of them
        missing.

        Raise if a cell is no number, is too large, or conflicts with earlier ones.
        """
        text = self._text(chunk)
        if text is None:
            return
        self.has_text = True
        truths = self.truths(chunk)
        self._form.prove("numbers" if truths is None else "words", str(chunk.show(text, text.is_not_null())))
        if truths is not None:
            return
        style, plain = self.style, text.cast(pl.Float64, strict=False)
        if cell := chunk.show(text, plain.abs() > limits.MAGNITUDE):
            raise style.too_large(cell)
        if style.known != "." or plain.count() < text.count():
            self._observe_marks(chunk, text)
            signs = text.str.extract(f"({notation.CURRENCY})")
            for sign in signs.drop_nulls().unique(maintain_order=True):
                style.currency.prove(sign, str(chunk.show(text, signs == sign)))
        is_percent = text.str.ends_with("%") if plain.count() == text.count() else text.str.contains("%", literal=True)
        if cell := chunk.show(text, is_percent):
            style.scale.prove("percent", cell)
        if "plain" not in style.scale.proofs and (cell := chunk.show(text, ~is_percent & text.str.contains("[1-9]"))):
            style.scale.prove("plain", cell)

    def convert(self, chunk: Chunk, mark: str) -> Floats:
        """Return the cells, which `observe` has checked, as floats under this decimal mark.

        Raise if one is too large.
        """
        if (truths := self.truths(chunk)) is not None:
            if cell := chunk.show(self._cells(chunk), truths.is_null()):
                raise StakesError(f"{self.subject} has {cell}, which is neither true nor false.")
            return truths.to_numpy()
        cells, text = self._cells(chunk), self._text(chunk)
        values = _as_float64(cells) if cells.dtype != pl.String else chunk.cells.get_column(self._stored, default=None)
        if text is not None:
            values = parsed(text, mark) if values is None else values.fill_null(parsed(text, mark))
        assert values is not None
        numbers = values.to_numpy()
        if not _in_range(numbers):
            raise self.style.too_large(str(chunk.show(cells, pl.Series(~(np.abs(numbers) <= limits.MAGNITUDE)))))
        return numbers

    @property
    def _stored(self) -> str:
        """The name of a chunk's extra column, which has the exact number of each cell that a workbook stores as one."""
        return stored_numbers_name(self.position)

    def _observe_marks(self, chunk: Chunk, text: pl.Series) -> None:
        """Raise if a cell of `text` is no number, and record which decimal mark the cells prove or leave in doubt."""
        style = self.style
        if style.known and text.str.contains(notation.NUMBER[style.known]).all():
            return
        point, comma = (text.str.contains(notation.NUMBER[mark]) for mark in ".,")
        fits = point | comma if style.stated is None else point if style.stated == "." else comma
        if cell := chunk.show(text, ~fits):
            raise style.not_a_number(cell)
        for mark, proves in ((".", point & ~comma), (",", comma & ~point)):
            if cell := chunk.show(text, proves):
                style.prove(mark, cell)
        if not style.known:
            style.doubt = style.doubt or chunk.show(text, text.str.contains(notation.DOUBTFUL))

    def _cells(self, chunk: Chunk) -> pl.Series:
        """Return this column of the chunk, with categories as text. Raise if its type cannot hold numbers."""
        values = chunk.cells[str(self.position)]
        if is_vector(values.dtype):
            raise element_not_named(self.subject, self._name)
        if holds_categories(values):
            return values.cast(pl.String)
        if values.dtype.is_numeric() or values.dtype in (pl.String, pl.Boolean, pl.Null):
            return values
        raise StakesError(f"{self.subject} holds {values.dtype} values, not numbers.")

    def _text(self, chunk: Chunk) -> pl.Series | None:
        """Return the cells that are text, trimmed, with null for those stored as numbers. None if no cell is text."""
        text = self._cells(chunk)
        if text.dtype != pl.String:
            return None
        if self._stored in chunk.cells:
            text = text.set(chunk.cells[self._stored].is_not_null(), None)
        return text.str.strip_chars() if text.count() else None


def _as_float64(values: pl.Series) -> pl.Series:
    """Return a column of any numeric type as float64, with the values that the same figures in a CSV would give."""
    # By way of text, a decimal gives the float nearest to it, as the same figure in a CSV does.
    return (values.cast(pl.String) if values.dtype.is_decimal() else widened(values)).cast(pl.Float64)


def _in_range(numbers: Floats) -> bool:
    """Return whether all the numbers are finite and within the limit on magnitudes."""
    return bool(numbers.min(initial=0) >= -limits.MAGNITUDE and numbers.max(initial=0) <= limits.MAGNITUDE)


def parsed(text: pl.Series, mark: str) -> pl.Series:
    """Return texts that are numbers under this decimal mark as floats, as `notation.exact_value` does for one.

    Each cell is rewritten and parsed once, so 90% is exactly the float 0.9.
    """
    bare = text if mark == "." else text.str.replace_all(".", "", literal=True).str.replace(",", ".", literal=True)
    plain = bare.cast(pl.Float64, strict=False)
    if plain.count() == text.count():
        return plain
    cell = pl.col("cell")
    digits = cell.str.replace(notation.CURRENCY, "").str.extract(notation.DIGITS, 0)
    exponent = cell.str.extract(notation.EXPONENT).cast(pl.Int32).fill_null(0)
    rewritten = pl.concat_str(
        pl.when(cell.str.contains(notation.NEGATIVE)).then(pl.lit("-")).otherwise(pl.lit("")),
        digits.str.replace_all(f"[^0-9{mark}]", "").str.replace(",", ".", literal=True),
        pl.lit("e"),
        exponent - 2 * cell.str.contains("%", literal=True).cast(pl.Int32),
    )
    value = pl.when(cell.str.contains(notation.ACCOUNTING_ZERO)).then(0.0).otherwise(rewritten.cast(pl.Float64))
    return text.to_frame("cell").select(value).to_series()
