"""These classes turn columns of labels, groups and identifiers into integer codes."""

import re
from collections.abc import Sized
from datetime import date
from typing import Any

import numpy as np
import numpy.typing as npt
import polars as pl

from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, listing
from stakes.core.labels import MISSING, NO_OUTCOME, label_key, name_key
from stakes.io.reading.notation import MISSING_GROUP, Convention, ReadAgain
from stakes.io.reading.table import Chunk, as_text, holds_values, is_among
from stakes.io.reading.values import dates
from stakes.io.reading.values.repeats import RepeatFinder
from stakes.io.reading.values.timestamps import days_of_numbers, without_time

Codes = npt.NDArray[np.integer[Any]]
# Up to this many known values, comparing a column with each is the quickest way to code it.
_FEW = 4
# Up to this many known integers, a lookup table is tried.
_SHORT_RANGE = 256
# How many values decide whether a column holds dates.
_SAMPLE = 1000
# Up to this many known texts, casting to an enum is quicker than a join.
_SHORT_LIST = 2000
# Five digits in a row, or three numbers.
_LIKE_A_DATE = "[0-9]{5}|[0-9][^0-9]+[0-9]+[^0-9]+[0-9]"


def narrowed(codes: Codes, labels: Sized) -> Codes:
    """Return the codes in the smallest integer type that can index all the labels."""
    return codes.astype(np.min_scalar_type(len(labels)), copy=False)


class LabelColumn:
    """A label column turns outcomes, actions or marks into codes, which index its `labels`.

    Python sees each distinct value once, and rows are coded in bulk. `subject` names the column in messages, and `most`
    limits the number of labels.
    """

    def __init__(self, position: int, subject: str, most: int | None) -> None:
        """Start with no labels. `subject` names the column in errors, and `most` limits its labels unless
        it is None.
        """
        self.position = position
        self.subject = subject
        self.labels: list[str] = []
        self._most = most
        self._repeats = RepeatFinder(position)
        self._by_key: dict[str, int] = {}
        # Each value met so far, as the source holds it, and its code.
        self._met = pl.Series()
        self._codes: Codes = np.empty(0, np.int32)

    def quick(self, chunk: Chunk) -> Codes | None:
        """Return the index into `labels` of each row's value, or None if any is null or has not been seen before."""
        can_compare_each = 0 < len(self._met) <= _FEW and chunk.cells[str(self.position)].dtype == pl.String
        if can_compare_each or (repeats := self._repeats.of(chunk)) is None:
            return self._look_up(self._values(chunk))
        codes = self._look_up(self._values(repeats.firsts))
        return None if codes is None else repeats.spread(narrowed(codes, self.labels))

    def missing(self, chunk: Chunk) -> pl.Series:
        """Return which rows of the chunk have no value in this column."""
        repeats = self._repeats.of(chunk)
        return pl.Series(repeats.spread(self._missing(repeats.firsts).to_numpy())) if repeats else self._missing(chunk)

    def convert(self, chunk: Chunk) -> Codes:
        """Return the index into `labels` of each row's value, adding any new labels. No value may be missing."""
        repeats = self._repeats.of(chunk)
        if repeats is None:
            return self._convert(chunk)
        return repeats.spread(narrowed(self._convert(repeats.firsts), self.labels))

    def _missing(self, chunk: Chunk) -> pl.Series:
        """Return which cells are null, NaN or a word for a missing value, looking at every row."""
        values = self._values(chunk)
        if values.dtype == pl.String:
            distinct = values.unique()
            return values.is_in(distinct.filter(is_among(distinct, self._missing_words())).implode()).fill_null(True)
        return values.is_nan().fill_null(True) if values.dtype.is_float() else values.is_null()

    def _convert(self, chunk: Chunk) -> Codes:
        """Return the index into `labels` of each row's value, adding any new labels.

        Unlike `convert`, it goes through every row, even if the values repeat.
        """
        values = self._values(chunk)
        codes = self._find(values)
        is_unmet = codes < 0
        unmet = values.filter(is_unmet) if len(self._met) else values
        new = unmet.unique(maintain_order=True)
        if values.dtype.is_integer() or values.dtype == pl.Boolean:
            new = new.sort()  # 0 and 1 then are their own codes.
        if len(new):
            new_codes = self._assign_codes(new, chunk).astype(np.int32)
            self._met = pl.concat([self._met, new]) if len(self._met) else new
            self._codes = np.concatenate([self._codes, new_codes])
            if len(self._met) <= _SHORT_LIST and (all_codes := self._look_up(values)) is not None:
                return all_codes
            codes[is_unmet] = _codes_of(unmet, new, new_codes)
        return codes

    def _missing_words(self) -> frozenset[str]:
        """Return the words, in lower case, that stand for a missing value in this column."""
        return MISSING

    def _forget(self) -> None:
        """Drop all labels and codes, before the column is read again in another way."""
        self.labels.clear()
        self._by_key.clear()
        self._met, self._codes = self._met[:0], self._codes[:0]

    def _values(self, chunk: Chunk) -> pl.Series:
        """Return this column of the chunk: numbers, booleans and dates as they are, and anything else as text.

        Raise if its type cannot hold labels.
        """
        values = chunk.cells[str(self.position)]
        if not holds_values(values):
            raise StakesError(f"{self.subject} holds {values.dtype} values, not labels.")
        as_is = values.dtype.is_integer() or values.dtype.is_float() or values.dtype in (pl.Boolean, pl.Date)
        return values if as_is else values.cast(pl.String)

    def _assign_codes(self, new: pl.Series, chunk: Chunk) -> Codes:
        """Return a code for each of the `new` distinct values, adding labels as needed. `chunk` is for messages."""
        return np.array([self._code(text) for text in as_text(new)])

    def _key(self, text: str) -> str:
        """Return a label's normalised text, which is the same for all its spellings, such as "1", "1.0" and "Yes"."""
        return label_key(text)

    def _code(self, text: str) -> int:
        """Return the index of a text in `labels`, and add it there unless a spelling of it is known. Raise on too many
        labels.
        """
        key = self._key(text)
        if key not in self._by_key:
            self._by_key[key] = len(self.labels)
            self.labels.append(key if re.fullmatch(r"[+-]?\d+[.,]0+", text.strip()) else text.strip())
            self._check_count(len(self.labels), self.labels)
        return self._by_key[key]

    def _check_count(self, count: int, examples: list[str]) -> None:
        """Raise, listing some `examples`, if `count` different labels are more than the column may have."""
        if self._most is not None and count > self._most:
            raise StakesError(
                f"{self.subject} has more than {self._most:,} different values, which is the limit. "
                f"They include {listing(examples[:6])}."
            )

    def _look_up(self, values: pl.Series) -> Codes | None:
        """Return each value's index into `labels` by the quickest method, or None if any is null or new."""
        if values.has_nulls() or not len(self._met):
            return None
        if values.dtype == pl.Boolean or (values.dtype.is_integer() and values.dtype != pl.Int128):
            codes = self._look_up_range(values) if len(self._met) <= _SHORT_RANGE else None
            if codes is not None:
                return codes
        if len(self._met) <= _FEW:
            return self._compare_each(values)
        codes = self._find(values)
        return codes if codes.min() >= 0 else None

    def _find(self, values: pl.Series) -> npt.NDArray[np.int32]:
        """Return each value's index into `labels`, or -1 for one that has not been seen before."""
        return _codes_of(values, self._met, self._codes) if len(self._met) else np.full(len(values), -1, np.int32)

    def _look_up_range(self, values: pl.Series) -> Codes | None:
        """Return the index into `labels` of each integer or boolean, through a lookup table over their range.

        Return None unless every integer from their least to their greatest has been seen before.
        """
        numbers: Codes = (values.cast(pl.UInt8) if values.dtype == pl.Boolean else values).to_numpy()
        low, high = int(numbers.min()), int(numbers.max())
        code_of = dict(zip(self._met.to_list(), self._codes.tolist(), strict=True))
        if high - low >= len(code_of) or any(value not in code_of for value in range(low, high + 1)):
            return None
        table = [code_of[value] for value in range(low, high + 1)]
        if table == list(range(low, high + 1)) and numbers.dtype != np.uint64:
            return numbers
        return np.array(table, np.int32).take(np.subtract(numbers, low, dtype=np.intp)) if high < 2**63 else None

    def _compare_each(self, values: pl.Series) -> Codes | None:
        """Return each value's index into `labels`, by testing the column for equality with each of the few known
        values.

        Return None if any value equals none of them.
        """
        codes, matched = np.zeros(len(values), np.uint8), 0
        for index, code in enumerate(self._codes.tolist()):
            is_equal = values == self._met[index : index + 1]
            matched += int(is_equal.sum())
            if code:
                codes += is_equal.cast(pl.UInt8).to_numpy() * np.uint8(code)
        return codes if matched == len(values) else None


def _codes_of(values: pl.Series, known: pl.Series, codes: Codes) -> npt.NDArray[np.int32]:
    """Return the code of each value, or -1 if it is not among the `known` values, whose codes are `codes`."""
    if len(known) <= _SHORT_LIST and values.dtype == known.dtype == pl.String and not known.has_nulls():
        positions = values.cast(pl.Enum(known), strict=False).to_physical().cast(pl.Int32).fill_null(len(known))
        return np.append(codes.astype(np.int32), np.int32(-1)).take(positions.to_numpy())
    if values.dtype == known.dtype == pl.Date and not (values.has_nulls() or known.has_nulls()):
        days, known_days = values.to_physical().to_numpy(), known.to_physical().to_numpy()
        # With a spare entry at each end, for the days outside those known.
        before = int(known_days.min()) - 1
        by_day = np.full(int(known_days.max()) - before + 2, -1, np.int32)
        by_day[known_days - before] = codes
        return np.asarray(by_day.take(np.subtract(days, before, dtype=np.intp), mode="clip"))
    # An inner join hashes the shorter side, which matters with millions known.
    pairs = values.to_frame("value").with_row_index().join(pl.DataFrame({"value": known, "code": codes}), on="value")
    matched_codes = np.full(len(values), -1, np.int32)
    matched_codes[pairs["index"].to_numpy()] = pairs["code"].to_numpy()
    return matched_codes


def _mostly_dates(texts: pl.Series) -> bool:
    """Return whether more than half of the texts are dates."""
    counts = texts.alias("text").value_counts().rows()
    return bool(2 * sum(count for text, count in counts if dates.readings(text, None)) > len(texts))


class LabelsWithGaps(LabelColumn):
    """This column codes outcomes that may not have come yet. A missing one gets the label NO_OUTCOME."""

    @property
    def gap(self) -> int:
        """The code of a missing outcome."""
        return self._code(NO_OUTCOME)

    def missing(self, chunk: Chunk) -> pl.Series:
        """Return False for every row, so that no row is refused or dropped for want of an outcome."""
        return pl.repeat(False, chunk.cells.height, eager=True)

    def convert(self, chunk: Chunk) -> Codes:
        """Return the index into `labels` of each row's value, or the `gap` if it has none."""
        is_present = ~super().missing(chunk)
        if is_present.all():
            return super().convert(chunk)
        codes = np.full(len(is_present), self.gap, np.int32)
        if is_present.any():
            codes[is_present.to_numpy()] = self._convert(chunk.keeping(is_present))
        return codes


class IdColumn(LabelColumn):
    """An id column codes identifiers, which may number millions: they are only trimmed, and never handled
    one by one.
    """

    def _values(self, chunk: Chunk) -> pl.Series:
        """Return this column of the chunk, with any text trimmed."""
        values = super()._values(chunk)
        return values.str.strip_chars() if values.dtype == pl.String else values

    def _assign_codes(self, new: pl.Series, chunk: Chunk) -> Codes:
        """Add the `new` distinct ids to `labels` in bulk, and return their codes."""
        start = len(self.labels)
        self._check_count(start + len(new), self.labels[:6] + as_text(new.head(6)).to_list())
        self.labels.extend(as_text(new).to_list())
        return np.arange(start, len(self.labels))


class GroupColumn(LabelColumn):
    """A group column codes segments, or dates by their day, week or month (`period`).

    A column in which most values are dates must hold only dates. So must one that `held_dates` when a policy was made,
    unless it now has only short labels, such as 1 or Monday. `order` is "dmy" or "mdy" if the user stated it.
    `holds_dates` is None until the cells have shown whether it does.
    """

    def __init__(
        self,
        position: int,
        subject: str,
        most: int | None,
        period: str | None,
        order: str | None,
        held_dates: bool = False,
    ) -> None:
        """Prepare to code a column of segments or dates, with at most `most` labels. `subject` names it in errors.

        `period` groups dates by "day", "week" or "month", and `order` is "dmy" or "mdy" if the user stated it.
        `held_dates` says that the column held dates when a saved policy was made.
        """
        super().__init__(position, subject, most)
        self._held_dates = held_dates
        self.holds_dates = True if period else None
        self.has_text = False
        self._period = period
        self._order = Convention(subject, order, "day-first and month-first dates")
        self._is_dotted = False

    def require_settled(self) -> None:
        """Raise if a date such as 01/02/2024 could have the day or the month first, and nothing has shown which.

        Dates with dots, such as 01.02.2024, pass as having the day first.
        """
        # Nobody writes the month first with dots.
        if self._order.doubt and not self._order.known and not self._is_dotted:
            raise StakesError(
                f"{self.subject} has {self._order.doubt}, which could have the day or the month first. "
                f"Give {Arg.DATE_ORDER.given('dmy')} or {Arg.DATE_ORDER.given('mdy')}."
            )

    def non_dates(self, chunk: Chunk) -> pl.Series:
        """Return which cells are not dates although the column must hold only dates."""
        text = as_text(self._values(chunk))
        distinct = text.drop_nulls().unique().to_list() if self.holds_dates else []
        return text.is_in([each for each in distinct if not dates.readings(each, self._period)]).fill_null(False)

    def _values(self, chunk: Chunk) -> pl.Series:
        """Return this column of the chunk, without the time of day if it holds dates.

        If it is not yet known whether it does, these cells decide that.
        """
        values = chunk.cells[str(self.position)]
        if values.dtype in (pl.Date, pl.Datetime):
            self.holds_dates = True
            return values.dt.date()
        values = super()._values(chunk)
        self.has_text |= values.dtype == pl.String
        if self._held_dates and not self._period:
            self._look_for_a_date(values)
        if self.holds_dates is None:
            self._learn_if_dates(values)
        if not self.holds_dates:
            return values
        values = without_time(values) if values.dtype == pl.String else values
        if not self._period:
            return values
        # A bare number is a day only if a period says that the column holds dates.
        values = values.fill_nan(None) if values.dtype.is_float() else values
        distinct = values.unique()
        days = days_of_numbers(distinct)
        if values.dtype == pl.String and not days.count():
            return values
        return values.replace_strict(
            distinct, days.cast(pl.String).fill_null(as_text(distinct)), return_dtype=pl.String
        )

    def _look_for_a_date(self, values: pl.Series) -> None:
        """Treat the column as days from now on if any value resembles a date.

        If earlier rows were already coded as plain labels, forget those and raise ReadAgain.
        """
        if as_text(values.unique()).str.contains(_LIKE_A_DATE).any():
            self.holds_dates, self._period = True, "day"
            if self.labels:
                self._forget()
                raise ReadAgain

    def _learn_if_dates(self, values: pl.Series) -> None:
        """Set `holds_dates` by whether most of the values are dates.

        If they are, and earlier rows were already coded as plain labels, forget those and raise ReadAgain.
        """
        if values.dtype != pl.String:
            self.holds_dates = False
            return
        distinct = values.unique(maintain_order=True)
        days = without_time(distinct.filter(~is_among(distinct, MISSING)))
        if len(days):
            # All the timestamps of one day are a single day, which one bad cell would otherwise outvote.
            self.holds_dates = any(_mostly_dates(x.head(_SAMPLE)) for x in (days.unique(maintain_order=True), days))
        if self.holds_dates and self.labels:  # NA has been a segment so far, but among dates it is missing.
            self._forget()
            raise ReadAgain

    def _missing_words(self) -> frozenset[str]:
        """Return the words for a missing value. NA is one among dates, but among segments it may be a name."""
        return MISSING if self.holds_dates else MISSING_GROUP

    def _key(self, text: str) -> str:
        """Return the form in which spellings of one segment are equal: 1.0 is 1, but "yes" is not "true"."""
        return label_key(text) if re.match(r"\s*[+-]?\d", text) else name_key(text)

    def _assign_codes(self, new: pl.Series, chunk: Chunk) -> Codes:
        """Return a code for each of the `new` distinct values, where dates get the code of their day, week or month."""
        if not self.holds_dates:
            return super()._assign_codes(new, chunk)
        days = [self._read_date(text, chunk) for text in as_text(new)]
        try:
            order = self._order.choose("dmy")
        except ReadAgain:
            self._forget()
            raise
        return np.array([self._code(dates.spell(day[order], self._period)) for day in days])

    def _read_date(self, text: str, chunk: Chunk) -> dict[str, date]:
        """Return the day that a text means under each order that fits it, keyed by "dmy" and "mdy". Raise if it is no
        date.

        Record too whether it proves which order the column has, or leaves that in doubt.
        """

        def cell() -> str:
            """Return the text, quoted and with its first row, for a message."""
            values = as_text(self._values(chunk))
            return str(chunk.show(values, values == text))

        days, order = dates.readings(text, self._period), self._order
        if not days or (order.stated and order.stated not in days):
            under = f" with {Arg.DATE_ORDER.given(order.stated)}" if days else " such as 2024-01-31"
            raise StakesError(f"{self.subject} has {cell()}, which is not a date{under}.")
        if len(days) == 1 and not days.keys() & order.proofs.keys():
            order.prove(next(iter(days)), cell())
        elif len(set(days.values())) == 2 and not order.doubt:
            order.doubt, self._is_dotted = cell(), "." in text
        return days
