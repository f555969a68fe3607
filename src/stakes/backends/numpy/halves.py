"""Long arrays in two threads, and in pieces that fit the cache."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Answer = TypeVar("Answer")

_CHUNK_ROWS = 1 << 17


def halves(work: Callable[[slice], Answer], rows: int) -> list[Answer]:
    """NumPy lets go of the interpreter lock, so a second core takes half."""
    if rows < 2 * _CHUNK_ROWS:
        return [work(slice(0, rows))]
    with ThreadPoolExecutor(1) as pool:
        second = pool.submit(work, slice(rows // 2, rows))
        return [work(slice(0, rows // 2)), second.result()]


def chunks(rows: slice) -> list[slice]:
    return [slice(start, min(start + _CHUNK_ROWS, rows.stop)) for start in range(rows.start, rows.stop, _CHUNK_ROWS)]


def by_chunk(work: Callable[[slice], Answer], rows: int) -> list[Answer]:
    return [answer for half in halves(lambda half: list(map(work, chunks(half))), rows) for answer in half]
