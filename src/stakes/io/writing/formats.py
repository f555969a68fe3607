"""This module picks the writer for a file of decisions, and writes CSV and Parquet."""

import gzip
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import chain
from pathlib import Path
from queue import Full, Queue
from typing import Any

import polars as pl
from polars.io.plugins import register_io_source

from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, listing, quoted
from stakes.io.reading.options import Dialect, Encoding
from stakes.io.reading.table import as_clock
from stakes.io.reading.zones import allowing_any_zone, as_local_text
from stakes.io.widths import widened
from stakes.io.writing.layout import OutputLayout, require_ascii, require_flat, require_no_formula, text_columns

_ROW_GROUP_CELLS = 1 << 20


Writer = Callable[[Path, Iterator[pl.DataFrame], OutputLayout], None]


def writer_for(output: Path, added_text: Sequence[str]) -> Writer:
    """Return the function that writes the format which the output's name asks for, or raise if there is none.

    `added_text` is what the output will hold beyond the cells of the input.
    """
    name, added = output.name.lower(), pl.Series(added_text, dtype=pl.String)
    if name.endswith(".parquet"):
        return partial(_write_unicode, _write_parquet)
    if name.endswith(".xlsx"):
        from stakes.io.writing.workbook import write_workbook

        return partial(_write_unicode, write_workbook)
    if not name.removesuffix(".gz").endswith((".csv", ".tsv")):
        raise StakesError(
            f"{Arg.OUTPUT.given(output)} must end in one of "
            f"{listing(['.csv', '.tsv', '.csv.gz', '.parquet', '.xlsx'])}."
        )
    require_no_formula(added, "the name of an action or an added column")
    return partial(
        _write_text, added=added, tabs=name.removesuffix(".gz").endswith(".tsv"), packed=name.endswith(".gz")
    )


def _write_unicode(write: Writer, path: Path, frames: Iterator[pl.DataFrame], layout: OutputLayout) -> None:
    """Write the frames with `write`, to a format in Unicode, refusing letters that rest on a guessed encoding."""
    write(path, _refusing_guessed_letters(frames, layout), layout)


def _refusing_guessed_letters(frames: Iterator[pl.DataFrame], layout: OutputLayout) -> Iterator[pl.DataFrame]:
    """Yield the frames unchanged, but raise on any text beyond ASCII if the input's encoding was only guessed."""
    reader = layout.reader
    guess = reader.encoding and reader.encoding.guess
    for frame in frames:
        if guess:
            for text in (pl.Series(reader.headers), *text_columns(frame.drop(layout.added))):
                require_ascii(text, guess, reader.name)
        yield frame


def _write_text(
    path: Path, frames: Iterator[pl.DataFrame], layout: OutputLayout, *, added: pl.Series, tabs: bool, packed: bool
) -> None:
    """Write the frames as CSV or TSV, in the input's own encoding and dialect if that was delimited text.

    Raise on nested values, on letters that rest on a guessed encoding, and on text from another format that a
    spreadsheet would run as a formula. `added` is the text that the output adds, such as the actions' names, and
    `packed` asks for gzip.
    """
    reader = layout.reader
    is_from_csv = reader.dialect is not None
    encoding = reader.encoding if is_from_csv and reader.encoding else Encoding()
    if encoding.guess == encoding.name:  # Right or wrong, the guess gives the input's own bytes back.
        require_ascii(added, encoding.name, reader.name)
    else:
        frames = _refusing_guessed_letters(frames, layout)
    if not is_from_csv:
        require_no_formula(pl.Series(layout.headers), "a header")
    first = next(frames)
    require_flat(first)
    dialect = reader.dialect or Dialect(",", ".")  # Its decimal mark is known only now.
    separator = "\t" if tabs else dialect.separator.replace("\t", ",")
    header = pl.DataFrame([[name or None for name in layout.headers]], orient="row")
    with gzip.open(path, "wb", compresslevel=3) if packed else path.open("wb") as file:
        file.write(_encoded("\ufeff" if encoding.has_byte_order_mark else "", encoding))
        for frame in chain([header, first], frames):
            for column in [] if is_from_csv else text_columns(frame.drop(layout.added, strict=False)):
                require_no_formula(column, f"in the column {quoted(column.name)}")
            frame = pl.DataFrame({column.name: _for_csv(column) for column in frame})
            text = frame.write_csv(include_header=False, separator=separator, decimal_comma=dialect.decimal == ",")
            file.write(_encoded(text, encoding))


def _for_csv(column: pl.Series) -> pl.Series:
    """Return the column in a form that CSV can hold: durations, times and unusual zones as text, and
    float16 widened.
    """
    if column.dtype == pl.Duration:
        return as_clock(column)
    if column.dtype == pl.Time:
        return column.dt.to_string("%H:%M:%S%.f")
    return widened(column) if column.dtype == pl.Float16 else as_local_text(column)


def _encoded(text: str, encoding: Encoding) -> bytes:
    """Return the text in the encoding, or raise an error that names the first character it lacks."""
    try:
        return text.encode(encoding.name)
    except UnicodeEncodeError as error:
        raise StakesError(
            f"CSV is written in the encoding of its input, {encoding.name}, which has no "
            f"{quoted(text[error.start])}. Write .xlsx or .parquet, or save the input as UTF-8."
        ) from None


def _write_parquet(path: Path, frames: Iterator[pl.DataFrame], layout: OutputLayout) -> None:
    """Stream the frames to a Parquet file.

    Polars pulls frames in its own threads. They are made in this one, where errors and Ctrl-C belong, and passed
    through a queue.
    """
    first = next(frames)
    waiting: Queue[pl.DataFrame | None] = Queue(1)

    def source(*_: Any) -> Iterator[pl.DataFrame]:
        """Yield the queue's frames to Polars, until None marks the end."""
        while (frame := waiting.get()) is not None:
            yield frame

    def hand_over(frame: pl.DataFrame | None) -> None:
        """Put a frame, or None for the end, on the queue. Wait for room unless the writing has stopped."""
        while not sink.done():
            with suppress(Full):
                return waiting.put(frame, timeout=0.1)

    with allowing_any_zone(), ThreadPoolExecutor(1) as thread:
        query = register_io_source(source, schema=first.schema)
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
