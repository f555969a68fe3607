"""This module lets a case go without a number: its score if a knock-out decides it, or one that has yet to come."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from stakes.backends.numpy.evaluator import Evaluator, field
from stakes.core import limits, terms
from stakes.core.terms import Term
from stakes.io.cases.layout import NO_SCORE, UNREADABLE, Layout
from stakes.io.reading.reader import Reader
from stakes.io.reading.table import Chunk, holds_text
from stakes.io.reading.values.conditions import ConditionColumn, numeric_part
from stakes.io.reading.values.mapped import MappedCells
from stakes.io.reading.values.numbers import Floats, NumberColumn


def excuse_scores(file: Reader, layout: Layout) -> None:
    """Have the reader accept a missing score in a row that a knock-out decides.

    Nothing changes unless it has all the knock-outs' columns, which one file of a join may not.
    """
    keys = [field(reading.term) for reading in layout.knock_outs.readings]
    conditions = {key: column for key in keys if isinstance(column := file.columns.get(key), ConditionColumn)}
    for key in (field(terms.column(name)) for name in layout.excused if len(conditions) == len(keys)):
        if isinstance(scores := file.columns.get(key), NumberColumn):
            file.columns[key] = _ExcusedScores(scores, conditions, layout.knock_outs.decides_case)


def allow_gaps(file: Reader, layout: Layout) -> None:
    """Have the reader fill each gap in the numeric columns that are `pending` in the layout."""
    for term, column in layout.uncoded().items():
        if column.is_pending and isinstance(numbers := file.columns.get(field(term)), NumberColumn):
            file.columns[field(term)] = NumbersWithGaps(numbers, column.gap)


def await_scores(file: Reader, columns: Sequence[str]) -> None:
    """Have the reader accept any cell in these columns of priced scores, which not every case needs."""
    for key in (field(terms.column(name)) for name in columns):
        if isinstance(scores := file.columns.get(key), NumberColumn):
            file.columns[key] = _AwaitedScores(scores, file.mapped.get(scores.position))


class _ExcusedScores(NumberColumn):
    """This column reads as `scores` does, except that a gap or a word in a knocked-out row becomes NO_SCORE.

    Chunks without such a cell take no longer.
    """

    gap = NO_SCORE

    def __init__(self, scores: NumberColumn, conditions: Mapping[str, ConditionColumn], is_knocked_out: Term) -> None:
        """Wrap the column `scores`, so that a row which a knock-out decides may lack a score.

        `conditions` read the columns that the test `is_knocked_out` needs, keyed by its names for them.
        """
        super().__init__(scores.position, scores.subject, None)
        self.style, self._scores = scores.style, scores
        self._conditions, self._is_knocked_out = conditions, is_knocked_out

    def quick(self, chunk: Chunk) -> Floats | None:
        """Return the scores if every cell is a plain number, in which case none needs excusing, or else None."""
        return self._scores.quick(chunk)

    def truths(self, chunk: Chunk) -> pl.Series | None:
        """Return the scores as 1 and 0 if they are booleans saved as text, or else None."""
        return self._scores.truths(chunk)

    def _lack_numbers(self, chunk: Chunk) -> pl.Series:
        """Return which rows have a gap or a word."""
        lacking, cells = self._scores.missing(chunk), chunk.cells[str(self.position)]
        if holds_text(cells) and (cells.cast(pl.String).cast(pl.Float64, strict=False).is_null() & ~lacking).any():
            lacking |= pl.Series(~numeric_part(chunk, self._scores)[0])
        return lacking

    def excused(self, chunk: Chunk) -> pl.Series:
        """Return which rows have no number for a score and are decided by a knock-out."""
        if not (lacking := self._lack_numbers(chunk)).any():
            return lacking
        block = Evaluator({key: column.convert(chunk) for key, column in self._conditions.items()}, len(lacking))
        return lacking & pl.Series(block.array(self._is_knocked_out))

    def missing(self, chunk: Chunk) -> pl.Series:
        """Return which rows miss a score and are not decided by a knock-out."""
        gaps = self._scores.missing(chunk)
        return gaps & ~self.excused(chunk) if gaps.any() else gaps

    def observe(self, chunk: Chunk) -> None:
        """Check that the scores are numbers and learn their decimal mark, skipping knocked-out rows without one."""
        self._scores.observe(chunk.keeping(~self.excused(chunk)))

    def convert(self, chunk: Chunk, mark: str) -> Floats:
        """Return the scores as floats under this decimal mark, with NO_SCORE for a knocked-out row that has none."""
        is_present = ~self.excused(chunk)
        values = np.full(len(is_present), self.gap)
        if is_present.any():
            values[is_present.to_numpy()] = self._scores.convert(chunk.keeping(is_present), mark)
        return values


class NumbersWithGaps(_ExcusedScores):
    """This column reads as the one that it wraps, except that every gap becomes one number."""

    takes_gaps = True

    def __init__(self, numbers: NumberColumn, gap: float) -> None:
        """Wrap the column `numbers`, so that it has `gap` in place of a missing value."""
        super().__init__(numbers, {}, terms.number(1))
        self.gap = gap

    def excused(self, chunk: Chunk) -> pl.Series:
        """Return which rows have a missing value. A word is still an error."""
        return self._scores.missing(chunk)


class _AwaitedScores(_ExcusedScores):
    """This column reads as the one that it wraps, except that a gap becomes NO_SCORE and any other fault UNREADABLE."""

    def __init__(self, scores: NumberColumn, mapped: MappedCells | None) -> None:
        """Wrap the column `scores`, which is read through `mapped` if it has a map."""
        super().__init__(scores, {}, terms.number(1))
        self._mapped = mapped

    def excused(self, chunk: Chunk) -> pl.Series:
        """Return which rows have no usable number."""
        cells = chunk.cells[str(self.position)]
        numbers = (cells.cast(pl.String) if holds_text(cells) else cells).cast(pl.Float64, strict=False)
        return self._lack_numbers(chunk) | (numbers.abs() > limits.MAGNITUDE).fill_null(False)

    def convert(self, chunk: Chunk, mark: str) -> Floats:
        """Return the scores as floats under this decimal mark."""
        values, is_gap = super().convert(chunk, mark), self._scores.missing(chunk)
        if self._mapped:
            is_gap &= ~self._mapped.is_unknown(chunk)
        values[(self.excused(chunk) & ~is_gap).to_numpy()] = UNREADABLE
        return values
