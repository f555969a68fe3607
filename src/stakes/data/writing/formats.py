"""The writer for each kind of file."""

import gzip
import re
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path
from queue import Full, Queue
from typing import Any

import polars as pl
from polars.io.plugins import register_io_source

from stakes.core.errors import StakesError, listing, quoted
from stakes.core.numbers import DECIMAL
from stakes.data.reading.options import Dialect

_ROW_GROUP_CELLS = 1 << 20


@dataclass(frozen=True)
class Layout:
    """`headers` may repeat, as a frame's names cannot. `dialect` is the input's, known after the first frame."""

    headers: Sequence[str]
    rows: int | None
    dialect: Callable[[], Dialect | None]


Writer = Callable[[Path, Iterator[pl.DataFrame], Layout], None]


def writer_for(output: Path, added_text: Sequence[str]) -> Writer:
    """`added_text` is what the output will hold beyond the cells of the input."""
    name = output.name.lower()
    if name.endswith(".parquet"):
        return _write_parquet
    if name.endswith(".xlsx"):
        from stakes.data.writing.workbook import write_workbook

        return write_workbook
    if not name.removesuffix(".gz").endswith((".csv", ".tsv")):
        raise StakesError(
            f"--output {output} must end in one of {listing(['.csv', '.tsv', '.csv.gz', '.parquet', '.xlsx'])}."
        )
    for text in added_text:
        if re.match(r"\s*[=+@-].", text) and not re.fullmatch(f"[+-]{DECIMAL}", text):
            raise StakesError(
                f"A spreadsheet would run {quoted(text)} in {output} as a formula. "
                "Write .xlsx or .parquet, where it stays text, or rename it."
            )
    return partial(_write_text, tabs=name.removesuffix(".gz").endswith(".tsv"), packed=name.endswith(".gz"))


def require_flat(frame: pl.DataFrame) -> None:
    for name, kind in frame.schema.items():
        if kind.is_nested() or kind in (pl.Binary, pl.Object):
            raise StakesError(f"The column {quoted(name)} holds {kind} values, which only .parquet output can keep.")


def _write_text(path: Path, frames: Iterator[pl.DataFrame], layout: Layout, *, tabs: bool, packed: bool) -> None:
    first = next(frames)
    require_flat(first)
    dialect = layout.dialect() or Dialect(",", ".")
    separator = "\t" if tabs else dialect.separator.replace("\t", ",")
    header = pl.DataFrame([[name or None for name in layout.headers]], orient="row")
    with gzip.open(path, "wb", compresslevel=3) if packed else path.open("wb") as file:
        for frame in chain([header, first], frames):
            frame = frame.with_columns(pl.selectors.duration().dt.to_string())
            text = frame.write_csv(include_header=False, separator=separator, decimal_comma=dialect.decimal == ",")
            file.write(text.encode())


def _write_parquet(path: Path, frames: Iterator[pl.DataFrame], layout: Layout) -> None:
    """Polars pulls frames in its own threads. They are made in this one, where errors and Ctrl-C belong."""
    first = next(frames)
    waiting: Queue[pl.DataFrame | None] = Queue(1)

    def source(*_: Any) -> Iterator[pl.DataFrame]:
        while (frame := waiting.get()) is not None:
            yield frame

    def hand_over(frame: pl.DataFrame | None) -> None:
        while not sink.done():
            with suppress(Full):
                return waiting.put(frame, timeout=0.1)

    query = register_io_source(source, schema=first.schema)
    with ThreadPoolExecutor(1) as thread:
        sink = thread.submit(query.sink_parquet, path, row_group_size=max(_ROW_GROUP_CELLS // first.width, 10_000))
        try:
            for frame in chain([first], frames):
                hand_over(frame)
                if sink.done():
                    break
        finally:
            hand_over(None)
    try:
        sink.result()
    except pl.exceptions.PolarsError as error:
        raise OSError(str(error).partition("\n")[0]) from error
