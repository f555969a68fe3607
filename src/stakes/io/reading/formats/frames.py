"""This module reads frames that are in memory: Polars, pandas, PyArrow or a dict of columns."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import nullcontext
from typing import Any

import numpy as np
import polars as pl

from stakes.core.errors import StakesError, quoted
from stakes.core.labels import name_key
from stakes.io.reading.libraries import column_library, frame_library
from stakes.io.reading.source.origin import Origin
from stakes.io.reading.table import Chunk, InputTable
from stakes.io.reading.zones import allowing_any_zone, as_local_text, polars_has
from stakes.io.widths import as_doubles

CHUNK_ROWS = 1 << 19
CHUNK_CELLS = 1 << 21
_TEXTS_AT_ONCE = 5_000
_LIST_TYPES: dict[frozenset[type], type[pl.DataType]] = {
    frozenset([int]): pl.Int64,
    frozenset([float]): pl.Float64,
    frozenset([int, float]): pl.Float64,
    frozenset([str]): pl.String,
}


def chunk_rows(columns: int) -> int:
    """Return how many rows a chunk should have when it has this many columns."""
    return max(1, min(CHUNK_ROWS, CHUNK_CELLS // max(columns, 1)))


def chunks_of(cells: pl.DataFrame) -> Iterator[Chunk]:
    """Yield a frame's rows as chunks, numbered from 1."""
    total, size = cells.height, chunk_rows(cells.width)
    for start in range(0, total, size):
        end = min(start + size, total)
        yield Chunk(cells[start:end], range(start + 1, end + 1), end / total, last=end == total)


class MemoryTable(InputTable):
    """This table reads a frame or a dict in memory, and converts each column to Polars when it is first needed."""

    usual_mark = "."

    def __init__(self, origin: Origin) -> None:
        """Find the names and columns of the origin's frame, without converting any yet."""
        self.name = origin.name
        named = _named_columns(origin.source)
        self.headers = [str(name) for name, _ in named]
        self._columns = [values for _, values in named]
        self._converted: dict[int, pl.Series] = {}

    def chunks(self, positions: Collection[int]) -> Iterator[Chunk]:
        """Yield the frame's rows in chunks with these columns. Raise if the columns differ in length."""
        columns = {str(position): self._series(position) for position in positions}
        if len({len(values) for values in columns.values()}) > 1:
            lengths = ", ".join(f"{quoted(self.headers[p])} has {len(columns[str(p)]):,}" for p in positions)
            raise StakesError(f"The columns of {self.name} differ in length: {lengths}.")
        cells = pl.DataFrame(columns)
        self.total_rows = cells.height
        yield from chunks_of(cells)

    def _series(self, position: int) -> pl.Series:
        """Return the column at a position as a Polars series, converting it only once."""
        if position not in self._converted:
            try:
                values = _to_series(self._columns[position])
                self._converted[position] = as_local_text(values)
                self.note_zone(self.headers[position], values.dtype)
            except (TypeError, ValueError, OverflowError, pl.exceptions.PolarsError) as error:
                name = quoted(self.headers[position])
                raise StakesError(f"Column {name} of {self.name} must hold one number or label a row.") from error
        return self._converted[position]


def _named_columns(frame: Any) -> list[tuple[object, Any]]:
    """Return the name and values of each column of a frame or dict, with a pandas index's named levels first."""
    if isinstance(frame, pl.DataFrame):
        return [(column.name, column) for column in frame]
    if isinstance(frame, Mapping):
        return list(frame.items())
    library = frame_library(frame)
    if library == "pandas":
        levels = [(name, level) for level, name in enumerate(frame.index.names) if name is not None]
        taken = {name_key(name) for name in frame.columns}
        index = [(name, frame.index.get_level_values(level)) for name, level in levels if name_key(name) not in taken]
        return [*index, *frame.items()]
    if library == "pyarrow":
        return list(zip(frame.schema.names, frame.columns, strict=True))
    raise StakesError(
        f"Expected a path, a pandas, Polars or PyArrow frame, or a dict of columns, not {type(frame).__name__}."
    )


def unnamed_index(frame: Any) -> list[pl.Series]:
    """Return the unnamed levels of a pandas index, which are not read as columns.

    The list is empty for other frames, and for an index that only numbers the rows from 0.
    """
    if frame_library(frame) != "pandas":
        return []
    import pandas

    if frame.index.equals(pandas.RangeIndex(len(frame))):
        return []
    index = frame.index
    return [_to_series(index.get_level_values(level)) for level, name in enumerate(index.names) if name is None]


def _to_series(values: Any) -> pl.Series:
    """Return a column from any library, or a list, as a Polars series. Raise TypeError if it is no column."""
    if isinstance(values, pl.Series):
        return _from_objects(values.to_list()) if values.dtype == pl.Object else values
    library = column_library(values)
    if library == "pyarrow":
        return _from_arrow(values)
    if library == "pandas":
        import pandas

        return _from_pandas(pandas.Series(values))
    if isinstance(values, str | bytes | Mapping | set) or getattr(values, "ndim", 1) != 1:
        raise TypeError("not a column")
    if isinstance(values, np.ma.MaskedArray):
        return _to_series(values.data).scatter(np.flatnonzero(np.ma.getmaskarray(values)), None)
    if isinstance(values, np.ndarray) and values.dtype.kind == "M":
        return pl.Series(values if values.dtype in ("M8[D]", "M8[ns]") else values.astype("M8[us]"))
    if isinstance(values, np.ndarray) and values.dtype.kind == "m":
        return pl.Series(values if values.dtype == "m8[ns]" else values.astype("m8[us]"))
    if isinstance(values, np.ndarray) and values.dtype.kind == "U" and len(values):
        # Polars makes a Python string of each, which is three times as quick if few are held at once.
        pieces = (values[start : start + _TEXTS_AT_ONCE] for start in range(0, len(values), _TEXTS_AT_ONCE))
        return pl.concat(pl.Series(piece.tolist()) for piece in pieces).rechunk()
    if isinstance(values, np.ndarray) and values.dtype.kind in "biufU":
        return pl.Series(values.astype(values.dtype.newbyteorder("="), copy=False))
    return _from_objects(list(values))


def _from_arrow(values: Any) -> pl.Series:
    """Return a PyArrow array as a Polars series, whatever its time zone."""
    has_zone = "tz=" in str(values.type)  # At any depth of a nested type.
    with allowing_any_zone() if has_zone else nullcontext():
        return pl.Series(values)


def _from_pandas(column: Any) -> pl.Series:
    """Return a pandas series as a Polars one.

    Polars' own conversion would need PyArrow for all but plain NumPy columns.
    """
    dtype = column.dtype
    if dtype.name == "category":
        codes = pl.Series(column.cat.codes.to_numpy()).replace(-1, None)
        return _to_series(dtype.categories).gather(codes)
    if getattr(dtype, "storage", None) == "pyarrow":
        return _from_arrow(column.array.__arrow_array__())
    if getattr(dtype, "tz", None):
        if polars_has(str(dtype.tz)):
            instants = _to_series(column.dt.tz_convert(None).to_numpy()).dt.replace_time_zone("UTC")
            return instants.dt.convert_time_zone(str(dtype.tz))
        # Polars has no zone for a bare offset. As text, each time keeps it.
        return _from_objects(column.astype(str).astype(object).where(column.notna(), None).tolist())
    if dtype.kind in "biufMm" and isinstance(dtype, np.dtype):
        return _to_series(column.to_numpy())
    if dtype.kind in "biuf" and hasattr(dtype, "numpy_dtype"):
        filled = column.to_numpy(dtype=dtype.numpy_dtype, na_value=0)
        return _to_series(np.ma.MaskedArray(filled, column.isna().to_numpy()))
    return _from_objects(column.astype(object).where(column.notna(), None).tolist())


def _from_objects(values: list[Any]) -> pl.Series:
    """Return a list of Python values as a Polars series.

    A mix of types becomes text, because Polars would null or round what does not fit the first.
    """
    kinds = set(map(type, values)) - {type(None)}
    if any(issubclass(kind, np.generic) for kind in kinds):
        values = [_python_scalar(value) if isinstance(value, np.generic) else value for value in values]
        kinds = set(map(type, values)) - {type(None)}
    if kinds and kinds <= {list, tuple, np.ndarray}:
        lists = [None if value is None else _python_list(value) for value in values]
        # Left to infer the type, Polars would cut every later number down to that of the first list.
        inner = _LIST_TYPES.get(frozenset(type(item) for each in lists if each for item in each) - {type(None)})
        if inner:
            return pl.Series(lists, dtype=pl.List(inner))
    if kinds == {int, float} and all(abs(value) <= 2**53 for value in values if isinstance(value, int)):
        return pl.Series(values, dtype=pl.Float64)
    if kinds in ({str}, {int}, {float}, {bool}) or [kind.__name__ for kind in kinds] in (
        ["date"],
        ["datetime"],
        ["timedelta"],
    ):
        return pl.Series(values)
    return pl.Series([None if value is None else str(value) for value in values], dtype=pl.String)


def _python_scalar(value: np.generic) -> object:
    """Return a NumPy scalar as a Python value. A float of any width becomes its shortest decimal."""
    return float(str(value)) if isinstance(value, np.floating) else value.item()


def _python_list(values: Any) -> list[Any]:
    """Return a list, tuple or NumPy array as a list of plain Python values."""
    if not isinstance(values, np.ndarray):
        return [_python_scalar(value) if isinstance(value, np.generic) else value for value in values]
    return list((as_doubles(values) if values.dtype.kind == "f" else values).tolist())
