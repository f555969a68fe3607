"""The reader streams the cases of any file or frame as typed batches."""

import re
from collections.abc import Callable, Collection, Generator, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
import numpy.typing as npt
import polars as pl

from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, quoted
from stakes.core.label_maps import map_of
from stakes.io.reading.batches import Batch, join_short_batches
from stakes.io.reading.formats.opening import open_table
from stakes.io.reading.headers import holds, position_of
from stakes.io.reading.layout.tidying import tidy
from stakes.io.reading.layout.totals import SIZE
from stakes.io.reading.notation import ReadAgain, require_settled, shared_mark
from stakes.io.reading.options import DEFAULTS, Column, Dialect, Encoding, ReadOptions
from stakes.io.reading.source.origin import Origin
from stakes.io.reading.table import Chunk
from stakes.io.reading.values.codes import GroupColumn, IdColumn, LabelColumn, LabelsWithGaps
from stakes.io.reading.values.conditions import Cells, ConditionColumn
from stakes.io.reading.values.mapped import MappedCells
from stakes.io.reading.values.numbers import NumberColumn
from stakes.io.reading.values.vectors import with_elements

__all__ = ["Batch", "Reader"]

T = TypeVar("T")
Arrays = dict[str, npt.NDArray[Any]]
# How many rows a note or an error lists.
_ROWS_NAMED = 5
# A letter that no number is written with.
_WORD = re.compile(r"[^\W\d_eE]")


class Reader:
    """A reader streams the `wanted` columns of a source, in order and in bounded memory.

    Numbers come as finite float64. Other kinds come as codes into `labels`, which stay the same from one run to
    the next. With `keep_all`, each batch also has a frame of every column as the source holds it, under
    `original_headers`.

    A subclass may change what is read: `columns` has the converter for each key of a batch, and `kinds` the kind of
    each position that is read from `table`. `left_out` gathers a note for each row that is no case, and each of
    `watchers` is shown the cells of the cases.
    """

    def __init__(
        self, source: object, wanted: Mapping[str, Column], options: ReadOptions = DEFAULTS, *, keep_all: bool = False
    ) -> None:
        """Open the source and find each wanted column in it. No rows are converted until `run`."""
        self.origin = Origin(source, options)
        written = [column.as_written(options.rename) for column in wanted.values()]
        self.table = with_elements(open_table(self.origin, written, options, keep_all), written)
        self.options, self._keep_all = options, keep_all
        self.name = self.origin.name
        self.headers = options.rename.applied_to(self.table.headers, self.name)
        self.original_headers = self.table.original_headers
        self.mapped: dict[int, MappedCells] = {}
        self._number_positions: list[int] = []
        self.absent = {key: x for key, x in wanted.items() if x.may_be_absent and not holds(self.headers, x)}
        wanted = {key: column for key, column in wanted.items() if key not in self.absent}
        self.columns = {key: self._plan(column) for key, column in wanted.items()}
        self.kinds = self._kinds_of(wanted)
        self.number_columns = [column for column in self.columns.values() if isinstance(column, NumberColumn)]
        self.group_columns = [column for column in self.columns.values() if isinstance(column, GroupColumn)]
        self._number_positions += [x.position for x in self.number_columns if x.position not in self.mapped]
        self._conditions = [column.cells for column in self.columns.values() if isinstance(column, ConditionColumn)]
        self._styles = [column.style for column in self.number_columns]
        self.left_out: list[str] = []
        self.watchers: list[Callable[[Chunk], None]] = []
        self.labels = {key: column.labels for key, column in self.columns.items() if isinstance(column, LabelColumn)}
        self.dropped = 0
        self.progress = 0.0

    def _kinds_of(self, asked: Mapping[str, Column]) -> dict[int, str]:
        """Return the kind of each position that `columns` read, other than for a condition. A mapped one has labels."""
        kinds = {key: SIZE if x.option == Arg.FREQUENCY else x.kind for key, x in asked.items() if not x.reading}
        plain = {self.columns[key].position: kinds[key] for key in self.columns if key in kinds}
        labelled = {each.source: "label" for each in self.mapped.values()}
        return labelled | {position: kind for position, kind in plain.items() if position not in self.mapped}

    def source_position(self, column: NumberColumn | LabelColumn) -> int:
        """Return the position among the headers of the column that a converter reads, through any map."""
        return self.mapped[column.position].source if column.position in self.mapped else column.position

    @property
    def total_rows(self) -> int | None:
        """The number of rows in the source, or None if it is not known yet."""
        return self.table.total_rows

    @property
    def notes(self) -> list[str]:
        """The notes for the user on how the source was read, and on the rows that were left out as no cases."""
        unlisted = len(self.left_out) - _ROWS_NAMED
        more = [f"Left out {unlisted:,} more such rows."] if unlisted > 0 else []
        of_maps = dict.fromkeys(note for each in self.mapped.values() for note in each.notes)
        return [*self.table.notes, *self.left_out[:_ROWS_NAMED], *more, *of_maps]

    @property
    def dialect(self) -> Dialect | None:
        """The separator of delimited text and the decimal mark of the rows read so far, or None for other formats."""
        separator = self.table.separator
        return Dialect(separator, self.options.decimal or self._shared_mark()) if separator else None

    @property
    def encoding(self) -> Encoding | None:
        """The encoding of a text file, or None if it is plain ASCII or not text."""
        return self.table.encoding

    @property
    def reads_text(self) -> dict[str, bool]:
        """A dict of whether any numbers (key "decimal") and any dates (key "date_order") have been parsed from text so
        far.

        Only then could the option of that name have had an effect.
        """
        numbers = [*self.number_columns, *(cells.numbers for cells in self._conditions)]
        days = [*(x for x in self.group_columns if x.holds_dates), *(cells.days for cells in self._conditions)]
        return {"decimal": any(x.has_text for x in numbers), "date_order": any(x.has_text for x in days)}

    def mixed_columns(self) -> Mapping[int, Sequence[object]]:
        """Return, by position, the cells of a sheet's columns that mix types or hold ids with leading zeros.

        They are known only after a run with `keep_all`.
        """
        return self.table.mixed_columns()

    def fingerprint(self) -> str | None:
        """Return the SHA-256 of the file's bytes, or of a dataset's files one after another, or None for a frame.

        A file that has changed since it was opened is refused, so the hash is that of the bytes that were read.
        """
        return self.origin.fingerprint()

    def run(self, consume: Callable[[Iterator[Batch]], T]) -> T:
        """Return what `consume` makes of the stream of batches.

        If late rows change how early ones must be read, the call is abandoned and `consume` is called again.
        """
        while True:
            self.dropped, self.progress, self.left_out = 0, 0.0, []
            self.table.categories = self._categories()
            try:
                with closing(self._batches()) as batches:
                    return consume(batches if self._keep_all else join_short_batches(batches))
            except ReadAgain:
                continue
            except Exception:
                self.origin.require_unchanged()  # A file that changed meanwhile is the likelier cause.
                raise
            finally:
                self.table.categories = ()

    def _plan(self, column: Column) -> NumberColumn | LabelColumn:
        """Find a wanted column among the headers, and return the converter that turns its cells into
        numbers or codes.
        """
        position, period = position_of(self.headers, column, self.name, self.table.advice, self.table.if_repeated)
        subject = f"{self.name}: column {quoted(self.headers[position].strip())} ({column.option_and_hint})"
        if column.is_mapped and (labels := map_of(column.name, self.options.map)):
            # Past the table's own positions, and past -1, which stands for no column.
            source, position = position, -2 - len(self.mapped)
            self.mapped[position] = MappedCells(labels, source, position, subject, column.kind == "number")
            column = replace(column, recorded=None)
        if reading := column.reading:
            neighbours, mark = self._number_positions, self.table.usual_mark
            cells = Cells(
                position, subject, self.options, reading.texts, self.table.chunks, mark, neighbours, column.recorded
            )
            return ConditionColumn(
                cells, subject, reading, drops=self.options.drop_missing and not column.may_be_missing
            )
        if column.kind == "number":
            return NumberColumn(position, subject, self.options.decimal, column.name, column.recorded)
        if column.kind == "group":
            return GroupColumn(position, subject, column.most, period, self.options.date_order, column.held_dates)
        if column.may_be_missing:
            return LabelsWithGaps(position, subject, column.most)
        return (IdColumn if column.kind == "id" else LabelColumn)(position, subject, column.most)

    @property
    def _positions(self) -> list[int]:
        """The positions in the table of the columns that are read, in order."""
        return sorted({*self.kinds, *(cells.position for cells in self._conditions)} - {*self.mapped})

    def _chunks(self, positions: Collection[int]) -> Iterator[Chunk]:
        """Return the table's chunks with these columns. A subclass may leave rows out here, before any is converted."""
        return self.table.chunks(positions)

    def _batches(self) -> Generator[Batch]:
        """Read the source once, and yield each chunk's cases as a checked and converted batch.

        Titles, totals and remarks are left out. A missing value is an error, unless `drop_missing` leaves its row out.
        """
        gaps, kept = _MissingValues(), 0
        positions = range(len(self.headers)) if self._keep_all else self._positions
        for chunk in self._chunks(positions):
            self.progress, chunk = chunk.progress, self._with_mapped_cells(chunk)
            # Remarks and totals can pass for cases, and so can any row if no column is read.
            is_doubtful = chunk.whole is not None and (chunk.last or chunk.may_hold_totals or not self.columns)
            is_doubtful |= any(chunk.cells[str(position)].has_nulls() for position in self.mapped)
            arrays = {} if is_doubtful or chunk.cells.is_empty() else self._convert_quickly(chunk)
            is_settled = len(arrays) == len(self.columns) and not is_doubtful
            if not is_settled:
                rows = chunk.cells.height
                if self._proves_all_rows_are_cases(arrays):
                    chunk = replace(chunk, whole=None)
                chunk = self._with_mapped_cells(tidy(chunk, self.table, self.kinds, self.left_out))
                chunk = self._complete_rows(chunk, gaps, arrays)
                arrays = arrays if chunk.cells.height == rows else {}
            if chunk.cells.is_empty() or (gaps.counts and not self.options.drop_missing):
                continue  # After a missing value, reading goes on only to count them all.
            if not is_settled:
                arrays = self._convert(chunk, arrays)
                self.table.shortcuts = self._shortcuts()
            if chunk.last and chunk.progress == 1:
                self._require_settled()
            kept += chunk.cells.height
            for watch in self.watchers:
                watch(chunk)
            frame = self.table.original(chunk.cells) if self._keep_all else None
            arrays |= {key: np.full(chunk.cells.height, column.gap) for key, column in self.absent.items()}
            yield Batch(arrays, chunk.cells.height, [chunk.row_numbers], frame, [chunk.part.name] if chunk.part else ())
        self.origin.require_unchanged()
        if gaps.counts and not (self.options.drop_missing and kept):
            raise gaps.error(self.options)
        if not kept:
            raise StakesError(f"{self.name} has no rows under its header.")
        self._require_settled()
        for each in (x for x in self.mapped.values() if x.labels.column in self.options.new_maps):
            each.refuse_slips()
        self.progress = 1.0

    def _with_mapped_cells(self, chunk: Chunk) -> Chunk:
        """Return the chunk with an extra column for each that is read through a map."""
        for each in self.mapped.values():
            chunk = each.added_to(chunk)
        return chunk

    def _proves_all_rows_are_cases(self, converted: Collection[str]) -> bool:
        """Return whether one of the `converted` columns is all numbers, under a header that is a word.

        The chunk then has no blank row, line of dashes or repeated header.
        """
        return any(
            isinstance(column := self.columns[key], NumberColumn)
            and column.position not in self.mapped
            and _WORD.search(self.table.headers[column.position])
            for key in converted
        )

    def _convert_quickly(self, chunk: Chunk) -> Arrays:
        """Return, by key, the converted arrays of those wanted columns that can take the fast path in this chunk.

        A column can if none of its cells is missing, a new label or a number in a new notation. The others are left
        out.
        """
        return {key: array for key, column in self.columns.items() if (array := column.quick(chunk)) is not None}

    def _complete_rows(self, chunk: Chunk, gaps: "_MissingValues", whole: Collection[str]) -> Chunk:
        """Return the chunk without the rows that miss a value, and count those in `gaps`.

        `whole` are the keys of the columns that are known to miss none.
        """
        for column in (x for x in self.columns.values() if x.position in self.mapped):
            self.mapped[column.position].require_known(chunk, self._is_knocked_out(column, chunk))
        masks: dict[str, pl.Series] = {}
        for column in (column for key, column in self.columns.items() if key not in whole):
            # One column may be read in two ways, as a score that a knock-out also tests is.
            masks[column.subject] = column.missing(chunk) | masks.get(column.subject, False)
        if not masks:
            return chunk
        incomplete = pl.select(pl.any_horizontal(masks.values())).to_series()
        for subject, mask in masks.items():
            gaps.add(subject, mask, chunk)
        self.dropped += int(incomplete.sum())
        return chunk.keeping(~incomplete)

    @staticmethod
    def _is_knocked_out(column: NumberColumn | LabelColumn, chunk: Chunk) -> pl.Series | None:
        """Return which rows need no number in this column because a knock-out decides them, or None if it has none."""
        return column.excused(chunk) if isinstance(column, NumberColumn) and not column.takes_gaps else None

    def _convert(self, chunk: Chunk, done: Arrays) -> Arrays:
        """Return an array for every wanted column of the chunk, checking and converting those not already `done`."""
        left = {key: column for key, column in self.columns.items() if key not in done}
        for column in left.values():
            if isinstance(column, NumberColumn):
                column.observe(chunk)
        mark = self._shared_mark()
        return done | {
            key: column.convert(chunk, column.style.choose(mark))
            if isinstance(column, NumberColumn)
            else column.convert(chunk)
            for key, column in left.items()
        }

    def _shortcuts(self) -> dict[int, type[pl.DataType]]:
        """Return, by position, the Polars type to which the CSV parser may read a numeric column directly, skipping
        text.

        Only columns that have so far held plain numbers, with no decimal comma or percent sign, are included.
        """
        as_typed = {column.position for column in self.columns.values() if isinstance(column, LabelColumn)}
        as_typed |= {*self.mapped, *(each.source for each in self.mapped.values())}
        plain = [] if self._keep_all else [column for column in self.number_columns if column.position not in as_typed]
        return {column.position: column.shortcut for column in plain if column.shortcut}

    def _categories(self) -> set[int]:
        """Return the positions of the columns that are read only as labels, and so may come as Polars categories."""
        plain = (LabelColumn, LabelsWithGaps, GroupColumn)
        labels = {column.position for column in self.columns.values() if type(column) in plain}
        others = {*self._number_positions, *(cells.position for cells in self._conditions)}
        return set() if self._keep_all else labels - others - {*self.mapped}

    def _shared_mark(self) -> str:
        """Return the decimal mark that the numeric columns agree on, or else the format's usual one, or
        else a point.
        """
        return shared_mark(self._styles, self.table.usual_mark) or "."

    def _require_settled(self) -> None:
        """Raise if a decimal mark or date order is still ambiguous, or if the user stated one that had no effect."""
        require_settled(self._styles, self.table.usual_mark)
        for group in self.group_columns:
            group.require_settled()
        if self.options.decimal and not self.reads_text["decimal"]:
            raise StakesError(f"{Arg.DECIMAL} has no effect on {self.name}: no numbers are read from text.")
        if self.options.date_order and not self.reads_text["date_order"]:
            raise StakesError(f"{Arg.DATE_ORDER} has no effect on {self.name}: no dates are read from text.")


class _MissingValues:
    """This counts the missing values of each column, and keeps the first rows that have them."""

    def __init__(self) -> None:
        self.counts: dict[str, int] = {}
        self._rows: dict[str, list[str]] = {}

    def add(self, subject: str, mask: pl.Series, chunk: Chunk) -> None:
        """Count the rows of a chunk that `mask` marks as missing in the column that `subject` names."""
        if mask.any():
            self.counts[subject] = self.counts.get(subject, 0) + int(mask.sum())
            rows = self._rows.setdefault(subject, [])
            rows.extend(chunk.place(index) for index in mask.arg_true().head(_ROWS_NAMED - len(rows)))

    def error(self, options: ReadOptions) -> StakesError:
        """Return the error that lists each column's missing values, and says what to do about them."""
        sentences = [
            f"{subject} has 1 missing value, in row {self._rows[subject][0]}."
            if count == 1
            else f"{subject} has {count:,} missing values, {'first ' if count > _ROWS_NAMED else ''}"
            f"in rows {', '.join(self._rows[subject])}."
            for subject, count in self.counts.items()
        ]
        advice = (
            f"Fill them in, or leave those rows out with {Arg.DROP_MISSING}." if options.may_drop else "Fill them in."
        )
        return StakesError(
            " ".join([*sentences, f"{Arg.DROP_MISSING} leaves no rows." if options.drop_missing else advice])
            + options.set_aside_advice
        )
