"""Parquet files, and frames from Polars, pandas, PyArrow or a dict."""

import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
import polars as pl

from stakes.core.errors import StakesError, quoted
from stakes.data.reading.origin import Origin
from stakes.data.reading.table import Chunk, Table

CHUNK_ROWS = 1 << 19
CHUNK_CELLS = 1 << 21
_CHUNKS_A_SLICE = 4


def _chunk_rows(columns: int) -> int:
    return max(1, min(CHUNK_ROWS, CHUNK_CELLS // max(columns, 1)))


class LazyTable(Table):
    """Parquet or a Polars query, run a chunk at a time."""

    usual_mark = "."

    def __init__(self, origin: Origin) -> None:
        self.name = origin.name
        with self._explaining_failure():
            if isinstance(origin.source, pl.LazyFrame):
                self._query = origin.source
            else:
                self._query = pl.scan_parquet(origin.paths, glob=False, hive_partitioning=origin.is_dataset)
                self.total_rows = self._query.select(pl.len()).collect().item()
            self.headers = self._query.collect_schema().names()

    def chunks(self, positions: Collection[int]) -> Iterator[Chunk]:
        query = self._query.select(pl.nth(position).alias(str(position)) for position in positions)
        done = 0
        with self._explaining_failure():
            for cells in self._frames(query, _chunk_rows(len(positions))):
                start, done = done, done + cells.height
                progress = done / self.total_rows if self.total_rows else 0.0
                yield Chunk(cells, range(start + 1, done + 1), progress, last=done == self.total_rows)

    def _frames(self, query: pl.LazyFrame, rows: int) -> Iterator[pl.DataFrame]:
        if self.total_rows is None:
            yield from query.collect_batches(chunk_size=rows)
            return
        # Polars' own stream reads ahead by row groups and threads, which can take gigabytes. A slice cannot.
        for start in range(0, self.total_rows, _CHUNKS_A_SLICE * rows):
            yield from query.slice(start, _CHUNKS_A_SLICE * rows).collect().iter_slices(rows)

    @contextmanager
    def _explaining_failure(self) -> Iterator[None]:
        try:
            yield
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            raise StakesError(f"Cannot read {self.name}: {str(error).partition(chr(10))[0]}") from error


class MemoryTable(Table):
    usual_mark = "."

    def __init__(self, origin: Origin) -> None:
        self.name = origin.name
        named = _named_columns(origin.source)
        self.headers = [str(name) for name, _ in named]
        self._columns = [values for _, values in named]
        self._converted: dict[int, pl.Series] = {}

    def chunks(self, positions: Collection[int]) -> Iterator[Chunk]:
        columns = {str(position): self._series(position) for position in positions}
        if len({len(values) for values in columns.values()}) > 1:
            lengths = ", ".join(f"{quoted(self.headers[p])} has {len(columns[str(p)]):,}" for p in positions)
            raise StakesError(f"The columns of {self.name} differ in length: {lengths}.")
        cells, size = pl.DataFrame(columns), _chunk_rows(len(positions))
        self.total_rows = total = cells.height
        for start in range(0, total, size):
            end = min(start + size, total)
            yield Chunk(cells[start:end], range(start + 1, end + 1), end / total, last=end == total)

    def _series(self, position: int) -> pl.Series:
        if position not in self._converted:
            try:
                self._converted[position] = _to_series(self._columns[position])
            except (TypeError, ValueError, OverflowError, pl.exceptions.PolarsError) as error:
                name = quoted(self.headers[position])
                raise StakesError(f"Column {name} of {self.name} must hold one number or label a row.") from error
        return self._converted[position]


def _is_instance(value: object, module: str, *classes: str) -> bool:
    """As `isinstance`, without importing a library that the caller has not."""
    library = sys.modules.get(module)
    return library is not None and isinstance(value, tuple(getattr(library, name) for name in classes))


def _named_columns(frame: Any) -> list[tuple[object, Any]]:
    if isinstance(frame, pl.DataFrame):
        return [(column.name, column) for column in frame]
    if isinstance(frame, Mapping) or _is_instance(frame, "pandas", "DataFrame"):
        return list(frame.items())
    if _is_instance(frame, "pyarrow", "Table", "RecordBatch"):
        return list(zip(frame.schema.names, frame.columns, strict=True))
    raise StakesError(
        f"Expected a path, a pandas, Polars or PyArrow frame, or a dict of columns, not {type(frame).__name__}."
    )


def _to_series(values: Any) -> pl.Series:
    if isinstance(values, pl.Series):
        return _from_objects(values.to_list()) if values.dtype == pl.Object else values
    if _is_instance(values, "pyarrow", "Array", "ChunkedArray"):
        return pl.Series(values)
    if _is_instance(values, "pandas", "Series", "Index", "Categorical"):
        return _from_pandas(sys.modules["pandas"].Series(values))
    if isinstance(values, str | bytes | Mapping | set) or getattr(values, "ndim", 1) != 1:
        raise TypeError("not a column")
    if isinstance(values, np.ma.MaskedArray):
        return _to_series(values.data).scatter(np.flatnonzero(np.ma.getmaskarray(values)), None)
    if isinstance(values, np.ndarray) and values.dtype.kind == "M":
        return pl.Series(values if values.dtype in ("M8[D]", "M8[ns]") else values.astype("M8[us]"))
    if isinstance(values, np.ndarray) and values.dtype.kind in "biufU":
        return pl.Series(values.astype(values.dtype.newbyteorder("="), copy=False))
    return _from_objects(list(values))


def _from_pandas(column: Any) -> pl.Series:
    """Polars' own conversion needs PyArrow for all but plain NumPy columns."""
    dtype = column.dtype
    if dtype.name == "category":
        codes = pl.Series(column.cat.codes.to_numpy()).replace(-1, None)
        return _to_series(dtype.categories).gather(codes)
    if getattr(dtype, "storage", None) == "pyarrow":
        return pl.Series(column.array.__arrow_array__())
    if getattr(dtype, "tz", None):
        return _to_series(column.dt.tz_localize(None).to_numpy())
    if dtype.kind in "biufM" and isinstance(dtype, np.dtype):
        return _to_series(column.to_numpy())
    if dtype.kind in "biuf" and hasattr(dtype, "numpy_dtype"):
        filled = column.to_numpy(dtype=dtype.numpy_dtype, na_value=0)
        return _to_series(np.ma.MaskedArray(filled, column.isna().to_numpy()))
    return _from_objects(column.astype(object).where(column.notna(), None).tolist())


def _from_objects(values: list[Any]) -> pl.Series:
    """Python values. A mix of types becomes text, because Polars would null or round what does not fit the first."""
    kinds = {type(value) for value in values} - {type(None)}
    if any(issubclass(kind, np.generic) for kind in kinds):
        values = [_plain(value) if isinstance(value, np.generic) else value for value in values]
        kinds = {type(value) for value in values} - {type(None)}
    if kinds & {list, tuple, dict, set, np.ndarray}:
        raise TypeError("nested values")
    if kinds == {int, float}:
        return pl.Series(values, dtype=pl.Float64)
    if kinds in ({str}, {int}, {float}, {bool}) or [kind.__name__ for kind in kinds] in (["date"], ["datetime"]):
        return pl.Series(values)
    return pl.Series([None if value is None else str(value) for value in values], dtype=pl.String)


def _plain(value: np.generic) -> object:
    """NumPy prints a float of any width as its shortest decimal."""
    return float(str(value)) if isinstance(value, np.floating) else value.item()
