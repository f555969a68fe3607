"""The reader hands out cases in batches, which this module defines and joins."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt
import polars as pl

# Shorter batches are joined until they have this many rows.
FEWEST_ROWS = 200_000


@dataclass(frozen=True)
class Batch:
    """A batch holds consecutive cases, as one array for each wanted column.

    The arrays may be read-only views of the source. `row_numbers` are the rows' numbers in the source, in runs, and
    `parts` has the file of each run if the source has several. `frame` has all the source's columns, if they were asked
    for.
    """

    columns: dict[str, npt.NDArray[Any]]
    rows: int
    row_numbers: Sequence[range | npt.NDArray[np.int64]]
    frame: pl.DataFrame | None = None
    parts: Sequence[str] = ()

    def locate(self, index: int) -> str:
        """Return where the case at `index` is in the source, for a message: "row 12", or "row 12 of a.csv"."""
        for run, numbers in enumerate(self.row_numbers):
            if index < len(numbers):
                return f"row {row_place(numbers[index], self.parts[run] if self.parts else None)}"
            index -= len(numbers)
        raise IndexError("the batch has no such row")


def row_place(number: object, part: str | None) -> str:
    """Return a row's number for a message: "12", or "12 of a.csv" if the name of its file is given as `part`."""
    return f"{number} of {part}" if part else str(number)


def join_short_batches(batches: Iterable[Batch]) -> Iterator[Batch]:
    """Yield the batches joined into ones of at least `FEWEST_ROWS` rows, apart from the last.

    A wide file gives short batches, and work that is done once a batch would then be slow.
    """
    waiting: list[Batch] = []
    for batch in batches:
        waiting.append(batch)
        if sum(part.rows for part in waiting) >= FEWEST_ROWS:
            yield _concatenate(waiting)
            waiting = []
    if waiting:
        yield _concatenate(waiting)


def _concatenate(parts: list[Batch]) -> Batch:
    """Return consecutive batches as one."""
    if len(parts) == 1:
        return parts[0]
    columns = {key: np.concatenate([part.columns[key] for part in parts]) for key in parts[0].columns}
    runs, files = [run for part in parts for run in part.row_numbers], [file for part in parts for file in part.parts]
    return Batch(columns, sum(part.rows for part in parts), runs, parts=files)
