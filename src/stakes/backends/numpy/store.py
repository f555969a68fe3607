"""The store keeps the cases' columns on this machine: in memory up to a budget, and then in a temporary file.

The file has no name, and vanishes with the process.
"""

import os
import tempfile
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import IO, Any

import numpy as np

from stakes.backends.numpy.evaluator import Evaluator, OnDemand
from stakes.backends.numpy.grouping import running_tally
from stakes.backends.progress import progress
from stakes.backends.table import Array, Query, Tally
from stakes.core.errors import StakesError
from stakes.core.terms import Term

MEMORY_BYTES = 48 << 20
EXACT_ROWS = 250_000
_CHUNK_ROWS = 1 << 17
_SAMPLE_ROWS = 20_000
# With up to this many rows, NumPy takes longer to be called than to work, so the blocks are joined into one.
_FEW_ROWS = 4_000
_REUSED_BYTES = 30 << 20
# The number of threads in a pass. It is fixed, so that sums are added in the same order on every machine.
_LANES = 2


# A block is its number of rows, and its fields by name.
_Block = tuple[int, Mapping[str, Any]]


@dataclass(frozen=True)
class _Spilled:
    """This says where one field of a block is in the temporary file. `ends` has its least and its greatest value."""

    offset: int
    dtype: np.dtype[Any]
    ends: tuple[float, float]


class Store:
    """A store is a `Table` that holds cases in blocks of rows.

    A block's field is an array, or one value for all rows.
    """

    def __init__(self, *, spill: bool = True) -> None:
        """Start an empty store. Without `spill`, it keeps all rows in memory, however many there are."""
        self.rows = 0
        self.exact_rows = EXACT_ROWS
        self.cleanup = ExitStack()  # For what must live as long as the evaluation, such as rows held by Spark.
        self._blocks: list[_Block] = []
        self._room = MEMORY_BYTES if spill else float("inf")
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()
        # The same threads make every pass. glibc may give each new thread another heap, which then keeps what it freed.
        self._threads = ThreadPoolExecutor(_LANES - 1)
        self._sampled: _Block | None = None
        self._whole: _Block | None = None
        # Once glibc has freed a block this large, it keeps smaller ones for reuse, and stops faulting in fresh pages.
        np.empty(_REUSED_BYTES, np.uint8)

    def __enter__(self) -> "Store":
        return self

    def __exit__(self, *_: object) -> None:
        """Stop the threads, drop the rows, delete the temporary file, and close whatever is in `cleanup`."""
        self._threads.shutdown()
        self._blocks.clear()
        self._sampled = self._whole = None
        if self._file is not None:
            self._file.close()
        self.cleanup.close()

    def mark(self) -> int:
        """Return a checkpoint of the rows so far, which `rewind` can go back to."""
        return len(self._blocks)

    def rewind(self, mark: int) -> None:
        """Forget the rows that were appended since the checkpoint `mark` was taken."""
        del self._blocks[mark:]
        self._sampled = self._whole = None
        self.rows = sum(rows for rows, _ in self._blocks)

    def append(self, fields: Mapping[str, Any], rows: int) -> None:
        """Add `rows` rows with these fields: in memory if there is room, and otherwise to the temporary file."""
        size = sum(values.nbytes for values in fields.values() if np.ndim(values))
        keep = size <= self._room
        self._room -= size if keep else 0
        self.rows += rows
        self._sampled = self._whole = None
        for start in range(0, rows, _CHUNK_ROWS):
            chunk = {name: x[start : start + _CHUNK_ROWS] if np.ndim(x) else x for name, x in fields.items()}
            stored = chunk if keep else {name: self._write(x) if np.ndim(x) else x for name, x in chunk.items()}
            self._blocks.append((min(_CHUNK_ROWS, rows - start), stored))

    def _write(self, values: Array) -> _Spilled:
        """Append an array to the temporary file, and return where it is. Raise if the file cannot be written."""
        try:
            self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115 - closed on exit
            offset = self._file.seek(0, os.SEEK_END)
            self._file.write(np.ascontiguousarray(values).data)
            self._file.flush()
        except OSError as error:
            raise StakesError(
                f"Cannot keep the columns of this large input in {tempfile.gettempdir()}: {error.strerror}. "
                "Set TMPDIR to a folder with more room."
            ) from None
        return _Spilled(offset, values.dtype, (values.min(), values.max()))

    def _read(self, place: _Spilled, rows: int) -> Array:
        """Read an array of `rows` values back from its place in the temporary file."""
        values = np.empty(rows, place.dtype)
        file: Any = self._file
        with self._lock:
            file.seek(place.offset)
            file.readinto(values.data)
        return values

    def blocks(self, start: int = 0, step: int = 1) -> Iterator[Evaluator]:
        """Yield an evaluator for every `step`-th block from `start`, in the order that the rows were appended."""
        for rows, stored in self._fewest_blocks()[start::step]:
            ends = {name: place.ends for name, place in stored.items() if isinstance(place, _Spilled)}
            yield Evaluator(OnDemand(partial(self._field, stored, rows)), rows, ends)

    def _fewest_blocks(self) -> list[_Block]:
        """Return the blocks, joined into a single one if the table is small and all in memory."""
        if not 0 < self.rows <= _FEW_ROWS or self._file:
            return self._blocks
        self._whole = self._whole or self._joined(self._blocks, stride=1)
        return [self._whole]

    def _joined(self, blocks: Sequence[_Block], stride: int) -> _Block:
        """Return (number of rows, columns by name) for every `stride`-th row of these blocks of rows, concatenated.

        Each column is read only when it is first needed.
        """

        def read(name: str) -> Array:
            """Return the column of this name, as every `stride`-th row of each block, concatenated."""
            fields = (np.broadcast_to(self._field(stored, rows, name), rows) for rows, stored in blocks)
            return np.concatenate([values[::stride].copy() for values in fields])

        return sum(len(range(0, rows, stride)) for rows, _ in blocks), OnDemand(read)

    def tally(self, *queries: Query) -> list[Tally]:
        """Answer each query, a GROUP BY over the rows, with its groups' row counts, sums, minima and maxima.

        All the queries share one pass, which two threads divide between them if the table is large.
        """
        lanes = _LANES if self.rows > _CHUNK_ROWS else 1
        stop = threading.Event()
        run = partial(self._tally_lane, queries, lanes, stop)
        others = [self._threads.submit(run, lane, None) for lane in range(1, lanes)]
        try:
            with progress("Analysing") as advance:
                mine = run(0, advance)
                theirs = [other.result() for other in others]
        finally:
            stop.set()
            wait(others)
        return [tally.finish([lane[position] for lane in theirs]) for position, tally in enumerate(mine)]

    def _tally_lane(
        self,
        queries: Sequence[Query],
        lanes: int,
        stop: threading.Event,
        lane: int,
        advance: Callable[[float], None] | None,
    ) -> list[Any]:
        """Aggregate one thread's share of the blocks of rows, and return the partial totals for each query.

        The share is every `lanes`-th block, from the one at index `lane`. The work ends early once `stop` is set.
        `advance`, if given, is called with the fraction of it that is done.
        """
        tallies = [running_tally(query, self.rows) for query in queries]
        with np.errstate(all="ignore"):
            for done, block in enumerate(self.blocks(lane, lanes)):
                if stop.is_set():
                    break
                for query, tally in zip(queries, tallies, strict=True):
                    if chosen := block.subset(query.where):
                        tally.add(chosen)
                if advance:
                    advance(done * lanes / len(self._blocks))
        return tallies

    def sample(self, term: Term) -> Array:
        """Return a per-case formula's values on some thousands of rows from across the table."""
        return self.samples(term)[0]

    def samples(self, *terms: Term) -> list[Array]:
        """Return each term's values on some thousands of rows from across the table.

        The same rows are used each time.
        """
        if self._sampled is None:
            # An odd stride, because blocks alternate between outcomes.
            blocks = self._blocks[:: len(self._blocks) // 50 | 1]
            self._sampled = self._joined(blocks, stride=sum(rows for rows, _ in blocks) // _SAMPLE_ROWS + 1)
        rows, fields = self._sampled
        return list(map(Evaluator(fields, rows).array, terms))

    def _field(self, stored: Mapping[str, Any], rows: int, name: str) -> Any:
        """Return the column `name` of the block `stored`, reading it from the temporary file if it is not in memory."""
        return self._read(values, rows) if isinstance(values := stored[name], _Spilled) else values
