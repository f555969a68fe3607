"""This module has a reader that can leave rows out before their values are checked."""

import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from stakes.backends.table import Array
from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, quoted
from stakes.core.labels import MISSING, label_key
from stakes.io.cases.predicted import NO_LABEL, OTHER_LABEL, SPELLINGS, Lookalike
from stakes.io.reading.formats.opening import open_table
from stakes.io.reading.headers import holds, position_of
from stakes.io.reading.layout.tidying import tidy
from stakes.io.reading.options import Column, ReadOptions
from stakes.io.reading.reader import Reader
from stakes.io.reading.source.origin import TEXT_PARTS, WORKBOOK, Origin
from stakes.io.reading.table import Chunk, as_text, holds_values
from stakes.io.reading.values.codes import LabelColumn
from stakes.io.reading.values.conditions import Cells, by_distinct

# This column counts the rows of a scan from 0. Row numbers will not do, as they start again in each file of a folder.
PLACE = "place"


class RowReader(Reader):
    """This reader can scan its rows unconverted and filter them, for conditions and joins.

    The `consulted` columns are found, at `positions`, but not converted. With `may_lack`, a column that is not there is
    no error, and its key is in `lacking`.
    """

    def __init__(
        self,
        source: object,
        wanted: Mapping[str, Column],
        consulted: Mapping[str, Column],
        options: ReadOptions,
        *,
        may_lack: bool = False,
    ) -> None:
        """Open the source, and find the `wanted` columns, which are converted, and the `consulted` ones, which a filter
        or a join reads as they are.

        With `may_lack`, a column that is not there is no error, and its key goes in `lacking`.
        """
        asked = {**wanted, **consulted}
        self._may_lack = may_lack
        super().__init__(source, _columns_to_ask_for(source, asked, options) if may_lack else asked, options)
        self.lacking = [key for key, column in asked.items() if not holds(self.headers, column)]
        self.positions = {key: self.columns[key].position for key in consulted if key not in self.lacking}
        for key in self.columns.keys() & {*consulted, *self.lacking}:
            del self.columns[key], self.labels[key]
        self.kinds = self._kinds_of(asked)
        if self.lacking and self.origin.format == WORKBOOK:  # Refuses a workbook with them on several sheets.
            open_table(
                self.origin,
                [x.as_written(options.rename) for key, x in asked.items() if key not in self.lacking],
                options,
                False,
            )
        self._stated = options
        self._chosen: Callable[[Iterator[Chunk]], Iterator[Chunk]] | None = None
        self._also: set[int] = set()

    def _plan(self, column: Column) -> Any:
        """Return the converter for a wanted column, or a placeholder for one that the source lacks and may lack."""
        is_lacking = self._may_lack and not holds(self.headers, column)
        return LabelColumn(-1, column.name, None) if is_lacking else super()._plan(column)

    def scan(self, more: Collection[int] = ()) -> Iterator[Chunk]:
        """Yield chunks of the rows that could be cases, unconverted, with the columns at the positions `more` too."""
        count = 0
        for chunk in self.table.chunks(sorted({*self._positions, *self._consulted, *more})):
            if chunk.whole and (chunk.last or chunk.may_hold_totals or self._may_hold_decoration(chunk)):
                chunk = tidy(chunk, self.table, self.kinds, self.left_out)
            chunk = replace(chunk, whole=None)
            if PLACE in self.columns:
                chunk = replace(chunk, cells=chunk.cells.with_row_index(PLACE, count))
            count += chunk.cells.height
            yield chunk

    def _may_hold_decoration(self, chunk: Chunk) -> bool:
        """Return whether some row may be blank, dashes or the header again, as far as the chunk's columns show."""
        cells = chunk.cells
        present = set(cells.columns)
        for position, name in enumerate(self.table.headers):
            if str(position) in present and cells.height:
                text, header = cells[str(position)], name.strip()
                like = rf'(?i)^[-=+\s]*$|^[\s"\ufeff]*{pl.escape_regex(header)}[\s"]*$'
                cells = cells.filter(
                    text.str.contains(like).fill_null(True) if text.dtype == pl.String else text.is_null()
                )
        return bool(cells.height)

    def give_places(self) -> None:
        """Add to all later chunks and batches the column PLACE, which counts the rows from 0."""
        self.columns[PLACE] = _Places(-1, PLACE, None)

    def choose(self, chosen: Callable[[Iterator[Chunk]], Iterator[Chunk]]) -> None:
        """Set a filter of chunks: later runs read only what `chosen` leaves of each `scan`."""
        self._chosen = chosen

    def _chunks(self, positions: Collection[int]) -> Iterator[Chunk]:
        """Return the chunks to convert: those of a filtered scan if a filter is set, or else the table's."""
        return self._chosen(self.scan()) if self._chosen else super()._chunks(positions)

    @property
    def _consulted(self) -> set[int]:
        """The positions of the columns that must stay as the source holds them, since a filter, a join or a check reads
        them.
        """
        return {*self.positions.values(), *self._also}

    def _shortcuts(self) -> dict[int, type[pl.DataType]]:
        """Return, by position, the Polars type to which the CSV parser may read a column of plain numbers directly.

        The columns that a filter or a join reads are left out, since they must stay text.
        """
        return {position: kind for position, kind in super()._shortcuts().items() if position not in self._consulted}

    def _categories(self) -> set[int]:
        """Return the positions of the label columns that may be read as Polars categories, less those that a filter or
        a join reads.
        """
        return super()._categories() - self._consulted

    def cells(self, key: str, texts: Collection[str]) -> Cells:
        """Return the `Cells` that turns the `--where` column with this key into floats for the condition to compare.

        `texts` are the labels that the condition names for it.
        """
        return self._cells_at(self.positions[key], Arg.WHERE, texts)

    def cells_of(self, column: Column) -> Cells:
        """Return the `Cells` that turns a column into floats, to compare it with the same column in another file.

        The caller must pass the column's position to `scan`.
        """
        return self._cells_at(position_of(self.headers, column, self.name)[0], "in both files", ())

    def only_label(self, key: str) -> str | None:
        """Scan the wanted column `key`, and return its label if it has just one, or else None."""
        labels: dict[str, str] = {}
        for chunk in self.scan() if key in self.columns else ():
            texts = (
                as_text(chunk.cells[str(self.source_position(self.columns[key]))]).drop_nulls().unique().head(SPELLINGS)
            )
            labels |= {label_key(text): text for text in texts if text.strip().lower() not in MISSING}
            if len(labels) > 1:
                return None
        return next(iter(labels.values()), None)

    def _cells_at(self, position: int, why: str, texts: Collection[str]) -> Cells:
        """Return the `Cells` that turns the column at a position into floats to be compared.

        `texts` are the labels that a condition names for it, and `why` says in messages what asked for it.
        """
        numbers = self._number_positions
        subject = f"{self.name}: column {quoted(self.headers[position].strip())} ({why})"
        return Cells(position, subject, self._stated, texts, self.table.chunks, self.table.usual_mark, numbers)

    def excuse(self, *, decimal: bool, date_order: bool) -> None:
        """Mark the options `decimal` or `date_order` as used elsewhere, so that it is no error if no column
        needs them.
        """
        options = self.options
        self.options = replace(
            options, decimal=None if decimal else options.decimal, date_order=None if date_order else options.date_order
        )

    def add_lookalikes(self, lookalikes: dict[str, Lookalike]) -> dict[str, str]:
        """Have later runs also give each column whose first rows hold one or two labels, as predictions would.

        Add those columns to `lookalikes`, and return their names by their keys in a batch.
        """
        names = {}
        for position, chunk in self._first_rows(range(len(self.headers))):
            name = self.headers[position].strip()
            lookalike = lookalikes.get(name) or Lookalike()
            column = _LookalikeColumn(position, lookalike)
            if NO_LABEL < column.convert(chunk).max(initial=NO_LABEL) < OTHER_LABEL:
                key = f"lookalike {id(self)} {position}"
                self.columns[key], names[key], lookalikes[name] = column, name, lookalike
                self._also.add(position)
        if self._chosen is None:
            self.choose(iter)
        return names

    def _first_rows(self, positions: Sequence[int]) -> list[tuple[int, Chunk]]:
        """Return each of the positions whose column can be read, with the first chunk of cases that holds it."""
        try:
            with closing(self.table.chunks(positions)) as chunks:  # type: ignore[type-var]
                first = next(tidy(chunk, self.table, self.kinds, []) for chunk in chunks)
        except StakesError:  # A frame may have a column that cannot be read, such as one of lists.
            return [pair for each in positions for pair in self._first_rows([each])] if len(positions) > 1 else []
        return [(position, first) for position in positions]


def _columns_to_ask_for(source: object, asked: Mapping[str, Column], options: ReadOptions) -> Mapping[str, Column]:
    """Return the `asked` columns, less those that the source lacks if it is a folder of text files.

    Such a folder raises on opening if it is asked for a column that it lacks.
    """
    if not isinstance(source, str | os.PathLike) or source == "-":
        return asked
    path = Path(source).expanduser()
    if (path.exists() and not path.is_dir()) or (origin := Origin(source, options)).format != TEXT_PARTS:
        return asked
    headers = list(map(options.rename.new_name, open_table(origin, [], options, False).headers))
    return {key: column for key, column in asked.items() if holds(headers, column)}


class UncheckedColumn(LabelColumn):
    """This is the base of the columns that are read beside the wanted ones, in which nothing is missing or an error."""

    def missing(self, chunk: Chunk) -> pl.Series:
        """Return False for every row, so that this column never has a row refused or dropped."""
        return pl.repeat(False, chunk.cells.height, eager=True)

    def quick(self, chunk: Chunk) -> Array:
        """Return the converted cells, since there is nothing to check first."""
        return self.convert(chunk)


class _Places(UncheckedColumn):
    """This column gives each row's place: its index in the scan, from 0."""

    def convert(self, chunk: Chunk) -> Array:
        """Return each row's index among all the data rows of its source, from 0."""
        return chunk.cells[PLACE].to_numpy()


class _LookalikeColumn(UncheckedColumn):
    """This column may hold predictions, and is coded by the labels of a `Lookalike`."""

    def __init__(self, position: int, lookalike: Lookalike) -> None:
        super().__init__(position, f"column {position}", None)
        self._lookalike = lookalike

    def convert(self, chunk: Chunk) -> Array:
        """Return 0 or 1 for each cell that has one of the column's two labels, NO_LABEL if it is missing, or else
        OTHER_LABEL.
        """
        cells = chunk.cells[str(self.position)]
        if not holds_values(cells) or any(part.n_unique() > SPELLINGS for part in (cells.head(1000), cells)):
            return np.full(len(cells), OTHER_LABEL, np.int8)
        return by_distinct(as_text(cells), self._lookalike.place).astype(np.int8)


def only_rows(is_chosen: Array) -> Callable[[Iterator[Chunk]], Iterator[Chunk]]:
    """Return a function that filters a stream of chunks, keeping each row whose index in the file is true in
    `is_chosen`.
    """
    return lambda chunks: (x.keeping(pl.Series(is_chosen.take(x.cells[PLACE].to_numpy(), mode="clip"))) for x in chunks)
