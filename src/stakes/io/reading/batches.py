"""What the reader hands out."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import numpy.typing as npt
import polars as pl

FEWEST_ROWS = 200_000


@dataclass(frozen=True)
class Batch:
    """Consecutive cases. The arrays may be read-only views of the source.

    `parts` has the file of each run of `row_numbers`, if the source has several.
    """

    columns: dict[str, npt.NDArray[Any]]
    rows: int
    row_numbers: Sequence[range | npt.NDArray[np.int64]]
    frame: pl.DataFrame | None = None
    parts: Sequence[str] = ()

    def locate(self, index: int) -> str:
        for run, numbers in enumerate(self.row_numbers):
            if index < len(numbers):
                return f"row {row_place(numbers[index], self.parts[run] if self.parts else None)}"
            index -= len(numbers)
        raise IndexError("the batch has no such row")


def row_place(number: object, part: str | None) -> str:
    return f"{number} of {part}" if part else str(number)


def gathered(batches: Iterable[Batch]) -> Iterator[Batch]:
    """Join the short batches that a wide file gives, so that work done once a batch stays cheap."""
    waiting: list[Batch] = []
    for batch in batches:
        waiting.append(batch)
        if sum(part.rows for part in waiting) >= FEWEST_ROWS:
            yield _joined(waiting)
            waiting = []
    if waiting:
        yield _joined(waiting)


def _joined(parts: list[Batch]) -> Batch:
    if len(parts) == 1:
        return parts[0]
    columns = {key: np.concatenate([part.columns[key] for part in parts]) for key in parts[0].columns}
    runs, files = [run for part in parts for run in part.row_numbers], [file for part in parts for file in part.parts]
    return Batch(columns, sum(part.rows for part in parts), runs, parts=files)
