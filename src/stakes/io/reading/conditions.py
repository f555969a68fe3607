"""A column that a rule's condition reads, among the wanted columns of a reader."""

import numpy as np
import polars as pl

from stakes.backends.table import Array
from stakes.core.truth import Reading
from stakes.io.reading.cells import Cells
from stakes.io.reading.codes import LabelColumn
from stakes.io.reading.table import Chunk


class ConditionColumn(LabelColumn):
    """A missing or bad cell is NaN, and a check on the row says whether that matters. With `drops`, its row goes."""

    def __init__(self, cells: Cells, subject: str, reading: Reading, *, drops: bool) -> None:
        super().__init__(cells.position, subject, None)
        self.cells, self._kind, self._drops = cells, reading.kind, drops

    def quick(self, chunk: Chunk) -> Array | None:
        """A gap may be a blank row or a repeated header, which only the slow path leaves out."""
        values = self.convert(chunk)
        return None if np.isnan(values).any() else values

    def missing(self, chunk: Chunk) -> pl.Series:
        if not self._drops:
            return pl.repeat(False, chunk.cells.height, eager=True)
        return pl.Series(np.isnan(self.convert(chunk)) & (self.cells.read(chunk, "missing") > 0))

    def convert(self, chunk: Chunk) -> Array:
        return self.cells.read(chunk, self._kind)
