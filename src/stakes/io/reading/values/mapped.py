"""This module reads a column's cells through a map, into an extra column of the chunk that a converter then reads."""

from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from stakes.core.errors import StakesError
from stakes.core.label_maps import LabelMap
from stakes.io.reading.table import Chunk, as_text, holds_values

_MOST_SEEN = 2_000


@dataclass(frozen=True)
class MappedCells:
    """These are the cells of the column at `source`, as `labels` reads them. A chunk has them at `position`.

    The source's own cells stay, since a condition reads those and `apply` writes them. If the map has a `*`, `seen`
    gathers the labels that have been read.
    """

    labels: LabelMap
    source: int
    position: int
    subject: str
    as_numbers: bool
    seen: set[str] = field(default_factory=set, compare=False)

    def added_to(self, chunk: Chunk) -> Chunk:
        """Return the chunk with these cells too. One that is missing, or that the map lacks, is null."""
        texts = self._texts(chunk)
        cells = self._raw_scores(texts) if self.labels.steps else self._read(texts)
        return replace(chunk, cells=chunk.cells.with_columns(cells.alias(str(self.position))))

    def _read(self, texts: pl.Series) -> pl.Series:
        """Return what the map reads each text as. Python sees each distinct one once."""
        distinct = texts.unique()
        if self.labels.otherwise is not None and len(self.seen) < _MOST_SEEN:
            self.seen.update(distinct.head(_MOST_SEEN))
        if self.as_numbers:
            values = pl.Series(list(map(self.labels.number, distinct)), dtype=pl.Float64).fill_nan(None)
        else:
            values = pl.Series(list(map(self.labels.read, distinct)), dtype=pl.String)
        return texts.replace_strict(distinct, values) if len(texts) else values

    def _raw_scores(self, texts: pl.Series) -> pl.Series:
        """Return the edge of each cell's range. Raw scores are read in bulk, since nearly every one may differ."""
        steps, scores = self.labels.steps, texts.str.strip_chars().cast(pl.Float64, strict=False)
        if not (steps and self.as_numbers):
            return self._read(texts)
        edges = pl.Series(np.array(steps.values)[np.searchsorted(steps.cuts, scores.to_numpy(), side="right")])
        return edges.fill_nan(None).fill_null(self._read(texts.set(scores.is_not_null(), "")))

    def is_unknown(self, chunk: Chunk) -> pl.Series:
        """Return which rows have a label that the map lacks, in a chunk that has these cells."""
        texts, is_unread = self._texts(chunk), chunk.cells[str(self.position)].is_null()
        return texts.is_in([x for x in texts.filter(is_unread).unique() if not self.labels.is_gap(x)])

    def require_known(self, chunk: Chunk, is_excused: pl.Series | None = None) -> None:
        """Raise if a row that is not excused has a label that the map lacks."""
        is_unknown = self.is_unknown(chunk) if is_excused is None else self.is_unknown(chunk) & ~is_excused
        if cell := chunk.show(self._texts(chunk), is_unknown):
            raise self.labels.lacking(self.subject, cell)

    @property
    def notes(self) -> list[str]:
        """A note on which labels the map's `*` has covered."""
        return self.labels.notes_on_others(self.seen)

    def refuse_slips(self) -> None:
        """Raise if the map seems to misspell a label. That cannot be told if there were too many to keep them all."""
        if len(self.seen) < _MOST_SEEN:
            self.labels.refuse_slips(self.seen, self.subject)

    def _texts(self, chunk: Chunk) -> pl.Series:
        """Return the source's own cells as text, with "" for null."""
        cells = chunk.cells[str(self.source)]
        if not holds_values(cells):
            raise StakesError(f"{self.subject} holds {cells.dtype} values, not labels.")
        return as_text(cells).fill_null("")
