"""These tables read Parquet, Arrow, Delta and Polars queries, a chunk at a time."""

import json
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any

import polars as pl

from stakes.core.errors import StakesError, quoted
from stakes.io.reading.formats.frames import chunk_rows
from stakes.io.reading.libraries import optional_module
from stakes.io.reading.source.folders import partitions
from stakes.io.reading.source.origin import DELTA, FRAME, PARQUET, Origin
from stakes.io.reading.source.signatures import ARROW_STREAM
from stakes.io.reading.table import Chunk, InputTable, stored_values_name
from stakes.io.reading.values.repeats import MANY_ROWS, PROBED_ROWS, is_repetitive, own_categories
from stakes.io.reading.zones import allowing_any_zone, as_local_text, foreign_zone

_CHUNKS_A_SLICE = 3
_NANOSECONDS = pl.Datetime("ns")
# These features of a Delta table bear only on its log, which deltalake reads. Polars reads the data files.
_LOG_FEATURES = {"v2Checkpoint", "vacuumProtocolCheck"}


class QueryTable(InputTable):
    """This table reads one Polars query, or several whose rows follow one another."""

    usual_mark = "."

    def __init__(self, origin: Origin) -> None:
        """Open the source as lazy Polars queries, and find their column names and, unless it is a frame, their row
        counts.
        """
        self.name = origin.name
        with self._explaining_failure(), allowing_any_zone():
            queries = self._open(origin)
            self.headers = list(dict.fromkeys(name for query in queries for name in query.collect_schema()))
            self._queries = queries
            self._heights: list[int | None] = [
                None if origin.format == FRAME else query.select(pl.len()).collect().item() for query in queries
            ]
        self.total_rows = None if origin.format == FRAME else sum(height or 0 for height in self._heights)

    def _open(self, origin: Origin) -> list[pl.LazyFrame]:
        """Return the lazy queries that give the source's rows, in order."""
        if isinstance(origin.source, pl.LazyFrame):
            return [origin.source]
        if origin.format == DELTA:
            return [_scan_delta(origin)]
        assert origin.format == ARROW_STREAM
        return [pl.read_ipc_stream(origin.paths[0]).lazy()]

    def _queries_for(self, names: Collection[str]) -> list[pl.LazyFrame]:
        """Return the lazy queries that give the source's rows. A subclass may adapt them to the columns in `names`."""
        return self._queries

    def chunks(self, positions: Collection[int]) -> Iterator[Chunk]:
        """Run the queries, and yield their rows in chunks with these columns, each in one type across all of them."""
        names, done = {str(position): self.headers[position] for position in positions}, 0
        with self._explaining_failure(), allowing_any_zone():
            queries = self._queries_for(names.values())
            schemas = [query.collect_schema() for query in queries]
            types = {
                name: self._shared_type(name, [schema[name] for schema in schemas if name in schema])
                for name in names.values()
            }
            for query, schema, height in zip(queries, schemas, self._heights, strict=True):
                columns = {key: _cast_column(schema, name, types[name]) for key, name in names.items()}
                for key, name in names.items():
                    self.note_zone(name, schema.get(name))
                    if foreign_zone(types[name]):
                        columns |= {stored_values_name(key): columns[key], key: _cast_column(schema, name, pl.String())}
                chosen = query.select(**columns)
                few = (
                    self._quicker_as_categories(chosen, [str(x) for x in self.categories if x in positions])
                    if height
                    else []
                )
                for cells in _collect_in_pieces(chosen, height, chunk_rows(len(positions)), few):
                    start, done = done, done + cells.height
                    progress = done / self.total_rows if self.total_rows else 0.0
                    yield Chunk(cells, range(start + 1, done + 1), progress, last=done == self.total_rows)

    def _quicker_as_categories(self, query: pl.LazyFrame, names: Sequence[str]) -> list[str]:
        """Return those of the named columns that are quicker to read as categories. Here there are none."""
        return []

    def _shared_type(self, name: str, types: Iterable[pl.DataType]) -> pl.DataType:
        """Return one Polars type that holds the values of the column `name`, given its type in each of the source's
        files.

        Numbers or dates get their common supertype, and other mixes become text. Raise on a mix with a nested or binary
        type.
        """
        first, *others = distinct = [kind for kind in dict.fromkeys(types) if kind != pl.Null] or [pl.Null()]
        if not others:
            return first
        if any(kind.is_nested() or kind == pl.Binary for kind in distinct):
            raise StakesError(
                f"In {self.name}, column {quoted(name)} is {first} in one part and {others[0]} in another."
            )
        if any(map(foreign_zone, distinct)):
            return pl.String()
        if all(kind.is_numeric() for kind in distinct) or all(kind in (pl.Date, pl.Datetime) for kind in distinct):
            return pl.concat([pl.DataFrame(schema={name: kind}) for kind in distinct], how="vertical_relaxed").dtypes[0]
        return pl.String()

    @contextmanager
    def _explaining_failure(self) -> Iterator[None]:
        """Turn a failure of Polars or of the disk inside the block into an error that names the source."""
        try:
            yield
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            raise StakesError(f"Cannot read {self.name}: {str(error).partition(chr(10))[0]}") from error


def _cast_column(schema: pl.Schema, name: str, kind: pl.DataType) -> pl.Expr:
    """Return an expression for the column `name` in the type `kind`, or for nulls if the schema lacks it."""
    if name not in schema:
        return pl.repeat(None, pl.len(), dtype=kind)
    column = pl.nth(schema.names().index(name))
    if schema[name] == pl.Float32 and kind != pl.Float32:
        column = column.cast(pl.String)  # By way of text, it becomes its shortest decimal.
    if foreign_zone(schema[name]) and kind == pl.String:
        return column.map_batches(as_local_text, pl.String, is_elementwise=True)
    return column.cast(kind)


def _collect_in_pieces(
    query: pl.LazyFrame, height: int | None, rows: int, categories: Sequence[str]
) -> Iterator[pl.DataFrame]:
    """Run a query, and yield its result in frames of `rows` rows.

    `height` is its total of rows, or None if that is unknown. If it is known, the columns in `categories` come as
    categoricals.
    """
    if height is None:
        yield from query.collect_batches(chunk_size=rows)
        return
    # Polars' own stream reads ahead by row groups and threads, which can take gigabytes. A slice cannot.
    for start in range(0, height, _CHUNKS_A_SLICE * rows):
        casts = [pl.col(name).cast(own_categories()) for name in categories]
        yield from query.with_columns(casts).slice(start, _CHUNKS_A_SLICE * rows).collect().iter_slices(rows)


def _scan_delta(origin: Origin) -> pl.LazyFrame:
    """Return a query for the current version of a Delta table, and add that version's files to the origin."""
    deltalake = optional_module("deltalake", origin)
    assert origin.folder is not None

    class TableForPolars(deltalake.DeltaTable):  # type: ignore[name-defined,misc]
        """Polars refuses every feature that it has not heard of, so it is told only of those that concern it."""

        def protocol(self) -> Any:
            """Return the table's protocol without the reader features that concern only its log."""
            protocol = super().protocol()
            features = protocol.reader_features
            return protocol._replace(reader_features=features and [x for x in features if x not in _LOG_FEATURES])

    try:
        table = TableForPolars(origin.folder)
        # Some releases of Polars would give each such column as empty.
        if table.metadata().configuration.get("delta.columnMapping.mode", "none").lower() != "none":
            raise StakesError(f"Cannot read the Delta table {origin.name}: it uses column mapping. Save it as Parquet.")
        query = pl.scan_delta(table)
        query.collect_schema()
        files = sorted(map(Path, table.file_uris()))
    except deltalake.exceptions.DeltaError as error:
        raise StakesError(f"Cannot read the Delta table {origin.name}: {str(error).partition(chr(10))[0]}") from error
    # Rows can be deleted with no change to the data files, so the version's entry in the log counts too.
    origin.include([*files, *sorted((origin.folder / "_delta_log").glob(f"{table.version():020}.json"))])
    return query


@dataclass(frozen=True)
class _FileRun:
    """A run is a series of consecutive files with the same columns, both inside and in their folders' names."""

    files: list[Path]
    schema: dict[str, pl.DataType]
    partitions: dict[str, pl.DataType]
    is_parquet: bool
    is_retyped: bool = False

    def scan(self) -> pl.LazyFrame:
        """Return one lazy query over these Parquet or Arrow files, with the columns that folders such as `month=3`
        give.
        """
        # Polars marks both of these options as unstable, so only the files that need them depend on them.
        options: dict[str, Any] = {"hive_schema": self.partitions} if self.partitions else {}
        if self.is_retyped:
            options["schema"] = self.schema
        scan: Any = pl.scan_parquet if self.is_parquet else pl.scan_ipc
        query: pl.LazyFrame = scan(self.files, glob=False, hive_partitioning=bool(self.partitions), **options)
        return query

    def with_unclipped_timestamps(self, name: str) -> "_FileRun":
        """Return this group of files, set to read the column `name` in microseconds if nanoseconds could clip its
        timestamps.

        Polars gives Spark's INT96 timestamps in nanoseconds, where any year outside 1677 to 2262 becomes 2262.
        """
        kind = self.schema.get(name)
        if kind is None or not self.is_parquet or _in_microseconds(kind) == kind:
            return self
        coarser = replace(self, schema={**self.schema, name: _in_microseconds(kind)}, is_retyped=True)
        column = pl.nth(list(self.schema).index(name))
        try:
            coarser.scan().select(column).head(1).collect()
        except pl.exceptions.SchemaError:  # They are stored in nanoseconds, and so they fit.
            return self
        if kind.is_nested():
            return coarser
        is_clipped = self.scan().select((column.to_physical() == 2**63 - 1).any()).collect(engine="streaming").item()
        return coarser if is_clipped else self


def _in_microseconds(kind: Any) -> Any:
    """Return the Polars type with each naive nanosecond timestamp in it, at any depth, changed to microseconds."""
    if isinstance(kind, pl.List):
        return pl.List(_in_microseconds(kind.inner))
    if isinstance(kind, pl.Struct):
        return pl.Struct({field.name: _in_microseconds(field.dtype) for field in kind.fields})
    return pl.Datetime("us") if kind == _NANOSECONDS else kind


class FilesTable(QueryTable):
    """This table reads Parquet or Arrow files. A column that a file lacks is empty in its rows."""

    def _open(self, origin: Origin) -> list[pl.LazyFrame]:
        """Group consecutive Parquet or Arrow files with the same columns, and return a lazy query for each group."""
        is_parquet, files = origin.format == PARQUET, origin.paths
        scan: Any = pl.scan_parquet if is_parquet else pl.scan_ipc
        schemas = [list(scan(file, glob=False, hive_partitioning=False).collect_schema().items()) for file in files]
        folders = [partitions(file) if origin.folder else {} for file in files]
        keys = {key for each in folders for key in each}
        types = {key: _partition_type([each.get(key) for each in folders]) for key in keys}
        self._runs = []
        for (schema, names), run in groupby(zip(schemas, map(list, folders), files, strict=True), lambda x: x[:2]):
            inside = dict(schema)
            outside = {name: inside.get(name, types[name]) for name in names}
            self._runs.append(_FileRun([file for *_, file in run], inside, outside, is_parquet))
        self._index = _pandas_range_index(files[0], self._runs[0].schema) if is_parquet and not origin.folder else {}
        return self._queries_for(())

    def _queries_for(self, names: Collection[str]) -> list[pl.LazyFrame]:
        """Return a lazy query for each group of files that have the same columns.

        Timestamps in the columns `names` are read so that far years survive, and a named pandas range index becomes a
        column.
        """
        queries = []
        for run in self._runs:
            for name in names:
                run = run.with_unclipped_timestamps(name)
            queries.append(run.scan())
        for name, (start, step) in self._index.items():
            number = pl.nth(0).cast(pl.Int64) * step + start
            queries = [query.with_row_index(name).with_columns(number) for query in queries]
        return queries

    def _quicker_as_categories(self, query: pl.LazyFrame, names: Sequence[str]) -> list[str]:
        """Return those of the named columns that are repetitive text in a large Parquet source.

        Parquet stores such text as codes, and Polars hands those over as they are.
        """
        texts = [name for name in names if query.collect_schema()[name] == pl.String]
        if not (texts and self._runs[0].is_parquet and (self.total_rows or 0) > MANY_ROWS):
            return []
        first_rows = query.select(texts).head(PROBED_ROWS).collect()
        return [name for name in texts if is_repetitive(first_rows[name])]


def _partition_type(values: Sequence[str | None]) -> pl.DataType:
    """Return the type for a column whose values come from folder names such as `month=3`.

    It is the first of integer, float, date and boolean that keeps every value as it is written, or else text. So `007`
    stays text.
    """
    text = pl.Series(values, dtype=pl.String).drop_nulls()
    days = text.str.to_date("%Y-%m-%d", strict=False)
    for typed in (text.cast(pl.Int64, strict=False), text.cast(pl.Float64, strict=False), days):
        if typed.cast(pl.String).equals(text):
            return typed.dtype
    return pl.Boolean() if text.is_in(["true", "false"]).all() else pl.String()


def _pandas_range_index(file: Path, columns: Collection[str]) -> dict[str, tuple[int, int]]:
    """Return the start and step of each named pandas range index in a Parquet file, unless it is among `columns`.

    pandas stores an index of evenly spaced numbers, such as ids from 1, as only those two.
    """
    try:
        indexes = json.loads(pl.read_parquet_metadata(file)["pandas"])["index_columns"]
        named = [index for index in indexes if isinstance(index, dict) and index["name"] not in (None, *columns)]
        return {str(index["name"]): (int(index["start"]), int(index["step"])) for index in named}
    except (KeyError, TypeError, ValueError):
        return {}
