"""This module reads a column that a condition compares, as numbers.

A bad cell is NaN and no error, because its row may be left out anyway.
"""

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl

from stakes.backends.table import Array
from stakes.core import limits
from stakes.core.arguments import Arg
from stakes.core.column_kinds import Recorded
from stakes.core.errors import StakesError
from stakes.core.labels import MISSING, label_key
from stakes.core.truth import Kind, Reading, label_number, read_label
from stakes.io.reading import notation
from stakes.io.reading.notation import ReadAgain
from stakes.io.reading.options import ReadOptions
from stakes.io.reading.table import Chunk, as_text, holds_text, holds_values, is_among, stored_numbers_name
from stakes.io.reading.values import dates
from stakes.io.reading.values.codes import GroupColumn, LabelColumn
from stakes.io.reading.values.numbers import NumberColumn
from stakes.io.reading.values.timestamps import days_of_numbers, without_time

# Where a cell may hold anything, a day's ordinal is multiplied by this, to keep it apart from numbers and labels.
_DAY_SCALE = 1e52


def by_distinct(text: pl.Series, value: Callable[[str], float]) -> Array:
    """Return `value(text)` for each cell, calling it once for each different text. A null counts as empty text."""
    text = text.fill_null("")
    distinct = text.unique()
    values = pl.Series([value(each) for each in distinct.to_list()], dtype=pl.Float64)
    return text.replace_strict(distinct, values, return_dtype=pl.Float64).to_numpy() if len(text) else np.empty(0)


class Cells:
    """This reads the cells of one column as numbers, days or labels, whichever a condition compares them as.

    `texts` are those that the condition compares the column with. A row is chosen at once, so an ambiguous `1.234` or
    `01/02/2025` cannot wait for later rows. It is settled by looking ahead with `scan`: at the column and, for the
    decimal mark, at the numeric columns at `neighbours`.
    """

    def __init__(
        self,
        position: int,
        subject: str,
        options: ReadOptions,
        texts: Collection[str],
        scan: Callable[[Collection[int]], Iterable[Chunk]],
        usual_mark: str | None = ".",
        neighbours: Sequence[int] = (),
        recorded: Recorded | None = None,
    ) -> None:
        """Prepare to turn the column at `position` into the floats that a condition compares. `subject` names it in
        errors.

        `texts` are the labels that the condition names. `scan` gives the source's chunks again, to settle an ambiguous
        date order or decimal mark, for which the numeric columns at `neighbours` count too.
        """
        self._recorded = recorded
        self.position, self._subject, self._texts, self._scan = position, subject, texts, scan
        self.numbers = NumberColumn(position, subject, options.decimal, recorded=recorded)
        self.days = GroupColumn(position, subject, None, "day", options.date_order)
        self._usual_mark, self._neighbours = usual_mark, neighbours
        self._assumed_mark: str | None = None
        self._has_given_days = False

    def read(self, chunk: Chunk, kind: Kind) -> Array:
        """Return a float for each of this column's cells in the chunk, or NaN for one that cannot be read as `kind`
        asks.

        By `kind`, a number gives itself, a date its ordinal, and a label a hash. The kind "missing" gives 1 for a
        missing cell and 0 for any other.
        """
        cells = chunk.cells[str(self.position)]
        if not holds_values(cells):
            raise StakesError(f"{self._subject} holds {cells.dtype} values, which a condition cannot compare.")
        match kind:
            case "missing":
                return is_among(as_text(cells), notation.MISSING_NUMBER).to_numpy().astype(float)
            case "segment" | "label":
                return by_distinct(as_text(cells), lambda text: read_label(text, kind, self._texts, self._recorded))
            case "day" | "written day":
                return self._days(chunk, bare_numbers=kind == "day")
        values = self._numbers(chunk)
        if kind == "anything":
            values = np.where(np.isnan(values), _DAY_SCALE * self._days(chunk, bare_numbers=False), values)
        if kind != "number" and (unread := np.isnan(values)).any():
            values = values.copy()
            values[unread] = by_distinct(as_text(cells.filter(unread)), lambda text: self._word(text, kind))
        return values

    def _word(self, text: str, kind: Kind) -> float:
        """Return a float by which to compare a cell that is no number: 1 or 0 for a word for true or false, or else a
        hash.

        Return NaN if the cell is missing, or does not fit what a saved policy recorded of the column. Unless `kind` is
        "anything", text with a digit, such as "12 kg", is NaN too.
        """
        if self._recorded and self._recorded.respelt(text) is None:
            return np.nan
        return _word_number(text) if kind == "anything" else _word_number_without_digits(text)

    def _numbers(self, chunk: Chunk) -> Array:
        """Return the chunk's cells as numbers, with 1 and 0 for true and false, and NaN for any other cell."""
        if (truths := self.numbers.truths(chunk)) is not None:
            return truths.to_numpy()
        values = np.full(chunk.cells.height, np.nan)
        usable, part = numeric_part(chunk, self.numbers)
        if usable.any():
            self.numbers.observe(part)
            values[usable] = self.numbers.convert(part, self._mark())
        return values

    def _mark(self) -> str:
        """Return the column's decimal mark, looking ahead in the source if the cells so far are ambiguous."""
        style = self.numbers.style
        if style.doubt and not style.known and not self._assumed_mark:
            others = [NumberColumn(position, "", None) for position in self._neighbours]
            for chunk in self._scan({self.position, *self._neighbours}):
                self.numbers.observe(numeric_part(chunk, self.numbers)[1])
                if style.known:
                    break
                for other in others:
                    with suppress(StakesError):  # The reader reports such errors, if the row is kept.
                        other.observe(numeric_part(chunk, other)[1])
            self._assumed_mark = notation.shared_mark([other.style for other in others], self._usual_mark)
            notation.require_settled([style], self._assumed_mark)
        return style.known or self._assumed_mark or "."

    def _days(self, chunk: Chunk, *, bare_numbers: bool) -> Array:
        """Return each cell's day as an ordinal, or NaN. With `bare_numbers`, Excel serials and the like
        count as days.
        """
        values = np.full(chunk.cells.height, np.nan)
        usable, part = self._dated_part(chunk, bare_numbers)
        if not usable.any():
            return values
        if not self._settles_order(part):
            ahead = (self._dated_part(each, bare_numbers)[1] for each in self._scan([self.position]))
            if not any(map(self._settles_order, ahead)):
                self.days.require_settled()
        codes = self.days.convert(part)
        self._has_given_days = True
        values[usable] = np.array([date.fromisoformat(day).toordinal() for day in self.days.labels]).take(codes)
        return values

    def _settles_order(self, part: Chunk) -> bool:
        """Feed a chunk of dates to the date reader, and return whether it is now clear if the day or the month comes
        first.

        It is also clear if no date so far is ambiguous. Raise if the month proves to be first after days were given out
        the other way.
        """
        try:
            self.days.convert(part)
        except ReadAgain:
            if self._has_given_days:  # Dotted dates pass for day-first until one proves otherwise.
                raise StakesError(
                    f"{self._subject} has dates with the month first. Give {Arg.DATE_ORDER.given('mdy')}."
                ) from None
        try:
            self.days.require_settled()
        except StakesError:
            return False
        return True

    def _dated_part(self, chunk: Chunk, bare_numbers: bool) -> tuple[Array, Chunk]:
        """Return a mask of the rows whose cell is a date, and a chunk of just those cells.

        With `bare_numbers`, Excel serials and the like count as dates.
        """
        cells = chunk.cells[str(self.position)]
        if cells.dtype in (pl.Date, pl.Datetime):
            return _masked_column(chunk, self.position, cells.is_not_null())
        text = as_text(cells).str.strip_chars()
        if not bare_numbers:
            text = text.set(text.cast(pl.Float64, strict=False).is_not_null(), None)
        counted = days_of_numbers(text).is_not_null()
        spelt = by_distinct(without_time(text).set(counted, None), lambda each: len(dates.readings(each, "day"))) > 0
        return _masked_column(chunk, self.position, counted | pl.Series(spelt))


def _word_number(text: str) -> float:
    """Return a float by which a word can be compared with others: 1 for "true" or "yes", 0 for "false" or "no", NaN for
    a missing value such as "NA", and for any other text a huge hash that no real number equals.
    """
    if text.strip().lower() in MISSING:
        return np.nan
    return {"0": 0.0, "1": 1.0}.get(label_key(text), label_number(text))


def _word_number_without_digits(text: str) -> float:
    """Return a float by which to compare a word in a column of numbers: 1 for "true" or "yes", 0 for "false" or "no",
    and for any other word a huge hash that no real number equals.

    Return NaN for a missing value such as "NA" or "?", and for text with a digit, such as "12 kg", which is a bad
    number.
    """
    return (
        np.nan if text.strip().lower() in notation.MISSING_NUMBER or any(map(str.isdigit, text)) else _word_number(text)
    )


def numeric_part(chunk: Chunk, column: NumberColumn) -> tuple[Array, Chunk]:
    """Return a mask of the rows whose cell in `column` is a usable number, and a chunk of just those cells."""
    cells = chunk.cells[str(column.position)]
    if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        return _masked_column(chunk, column.position, cells.cast(pl.Float64).abs() <= limits.MAGNITUDE)
    if not holds_text(cells):
        return np.zeros(len(cells), bool), replace(chunk, cells=pl.DataFrame({cells.name: []}), row_numbers=range(0))
    if (truths := column.truths(chunk)) is not None:
        return _masked_column(chunk, column.position, truths.is_not_null())
    text, stated = cells.cast(pl.String).str.strip_chars(), column.style.stated
    fits = text.cast(pl.Float64, strict=False).abs() <= limits.MAGNITUDE
    if fits.has_nulls() or stated == ",":
        patterns = [notation.NUMBER[mark] for mark in stated or ".,"]
        fits = fits.fill_null(True) & text.str.contains("|".join(patterns))
    stored = chunk.cells.get_column(stored_numbers_name(column.position), default=None)
    return _masked_column(chunk, column.position, fits if stored is None else fits | stored.is_not_null())


def _masked_column(chunk: Chunk, position: int, mask: pl.Series) -> tuple[Array, Chunk]:
    """Return the mask as an array, and a chunk of just the rows that it picks and the column at `position`."""
    mask, names = mask.fill_null(False), [x for x in (str(position), stored_numbers_name(position)) if x in chunk.cells]
    return mask.to_numpy(), replace(chunk, cells=chunk.cells.select(names)).keeping(mask)


class ConditionColumn(LabelColumn):
    """This converter gives a reader the numbers for a column that a rule's condition reads.

    A missing or bad cell is NaN, and a check on the row says whether that matters. With `drops`, a row whose cell is
    missing is left out.
    """

    def __init__(self, cells: Cells, subject: str, reading: Reading, *, drops: bool) -> None:
        """Prepare to turn a column's `cells` into the floats that a rule's condition compares.

        `reading` says whether to take them as numbers, days or labels. With `drops`, rows whose cell is missing are
        left out.
        """
        super().__init__(cells.position, subject, None)
        self.cells, self._kind, self._drops = cells, reading.kind, drops

    def quick(self, chunk: Chunk) -> Array | None:
        """Return the float that the condition compares for each row of the chunk, or None if any is NaN.

        That may be a blank row or a repeated header, which only the slow path leaves out.
        """
        values = self.convert(chunk)
        return None if np.isnan(values).any() else values

    def missing(self, chunk: Chunk) -> pl.Series:
        """Return which rows are to be left out for a missing value: none, unless the column `drops` them."""
        if not self._drops:
            return pl.repeat(False, chunk.cells.height, eager=True)
        return pl.Series(np.isnan(self.convert(chunk)) & (self.cells.read(chunk, "missing") > 0))

    def convert(self, chunk: Chunk) -> Array:
        """Return the number that the condition compares for each row, with NaN for a missing or bad cell."""
        return self.cells.read(chunk, self._kind)
