"""These helpers work on long arrays in two threads, and in chunks that fit the processor's cache."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Answer = TypeVar("Answer")

_CHUNK_ROWS = 1 << 17


def halves(work: Callable[[slice], Answer], rows: int) -> list[Answer]:
    """Call `work` on each half of the rows in a thread of its own, and return the answers in order.

    NumPy releases the interpreter lock, so a second core takes half. Few rows get just one call.
    """
    if rows < 2 * _CHUNK_ROWS:
        return [work(slice(0, rows))]
    with ThreadPoolExecutor(1) as pool:
        second = pool.submit(work, slice(rows // 2, rows))
        return [work(slice(0, rows // 2)), second.result()]


def chunks(rows: slice) -> list[slice]:
    """Split a slice of rows into consecutive slices that fit the processor's cache."""
    return [slice(start, min(start + _CHUNK_ROWS, rows.stop)) for start in range(rows.start, rows.stop, _CHUNK_ROWS)]


def by_chunk(work: Callable[[slice], Answer], rows: int) -> list[Answer]:
    """Call `work` on each cache-sized chunk of the rows, in up to two threads, and return the answers in order."""
    return [answer for half in halves(lambda half: list(map(work, chunks(half))), rows) for answer in half]
