"""Typed columns on this machine: in memory up to a budget, and past it in a nameless temporary file."""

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
# Up to this many, NumPy takes longer to be called than to work, so the blocks are joined into one.
_FEW_ROWS = 4_000
_REUSED_BYTES = 30 << 20
# Fixed, so that sums are added in the same order on every machine.
_LANES = 2


# Its number of rows, and its fields.
_Block = tuple[int, Mapping[str, Any]]


@dataclass(frozen=True)
class _Spilled:
    offset: int
    dtype: np.dtype[Any]
    ends: tuple[float, float]


class Store:
    """A `Table` of blocks of rows. Within a block, a field is an array or one value for all rows."""

    def __init__(self, *, spill: bool = True) -> None:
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
        self._threads.shutdown()
        self._blocks.clear()
        self._sampled = self._whole = None
        if self._file is not None:
            self._file.close()
        self.cleanup.close()

    def mark(self) -> int:
        return len(self._blocks)

    def rewind(self, mark: int) -> None:
        """Forget the rows appended since `mark`."""
        del self._blocks[mark:]
        self._sampled = self._whole = None
        self.rows = sum(rows for rows, _ in self._blocks)

    def append(self, fields: Mapping[str, Any], rows: int) -> None:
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
        values = np.empty(rows, place.dtype)
        file: Any = self._file
        with self._lock:
            file.seek(place.offset)
            file.readinto(values.data)
        return values

    def blocks(self, start: int = 0, step: int = 1) -> Iterator[Evaluator]:
        """The rows in the order that they were appended."""
        for rows, stored in self._fewest_blocks()[start::step]:
            ends = {name: place.ends for name, place in stored.items() if isinstance(place, _Spilled)}
            yield Evaluator(OnDemand(partial(self._field, stored, rows)), rows, ends)

    def _fewest_blocks(self) -> list[_Block]:
        if not 0 < self.rows <= _FEW_ROWS or self._file:
            return self._blocks
        self._whole = self._whole or self._joined(self._blocks, stride=1)
        return [self._whole]

    def _joined(self, blocks: Sequence[_Block], stride: int) -> _Block:
        """Of every `stride`-th row."""

        def read(name: str) -> Array:
            fields = (np.broadcast_to(self._field(stored, rows, name), rows) for rows, stored in blocks)
            return np.concatenate([values[::stride].copy() for values in fields])

        return sum(len(range(0, rows, stride)) for rows, _ in blocks), OnDemand(read)

    def tally(self, *queries: Query) -> list[Tally]:
        lanes = _LANES if self.rows > _CHUNK_ROWS else 1
        stop = threading.Event()
        run = partial(self._run, queries, lanes, stop)
        others = [self._threads.submit(run, lane, None) for lane in range(1, lanes)]
        try:
            with progress("Analysing") as advance:
                mine = run(0, advance)
                theirs = [other.result() for other in others]
        finally:
            stop.set()
            wait(others)
        return [tally.finish([lane[position] for lane in theirs]) for position, tally in enumerate(mine)]

    def _run(
        self,
        queries: Sequence[Query],
        lanes: int,
        stop: threading.Event,
        lane: int,
        advance: Callable[[float], None] | None,
    ) -> list[Any]:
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
        return self.samples(term)[0]

    def samples(self, *terms: Term) -> list[Array]:
        if self._sampled is None:
            # An odd stride, because blocks alternate between outcomes.
            blocks = self._blocks[:: len(self._blocks) // 50 | 1]
            self._sampled = self._joined(blocks, stride=sum(rows for rows, _ in blocks) // _SAMPLE_ROWS + 1)
        rows, fields = self._sampled
        return list(map(Evaluator(fields, rows).array, terms))

    def _field(self, stored: Mapping[str, Any], rows: int, name: str) -> Any:
        return self._read(values, rows) if isinstance(values := stored[name], _Spilled) else values
