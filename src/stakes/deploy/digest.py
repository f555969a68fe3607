"""A digest of each row's values. Polars' own hash may change between versions, and decisions must not."""

from hashlib import blake2b

import numpy as np
import polars as pl

from stakes.backends.table import Array
from stakes.core.labels import name_key
from stakes.io.reading.table import holds_values
from stakes.io.reading.zones import as_local_text
from stakes.io.widths import widened


def row_digests(frame: pl.DataFrame) -> Array:
    """The same whatever the order of the columns, and whether a number is stored as one or as text."""
    total = np.zeros(frame.height, np.uint64)
    for column in frame:
        cells = _cells(widened(as_local_text(column)))
        total += _mixed(cells ^ _of_text(name_key(column.name))) * (cells != 0)
    return total


def _cells(values: pl.Series) -> Array:
    """Zero for an empty cell."""
    if not holds_values(values):
        values = pl.Series([None if value is None else repr(value) for value in values.to_list()], dtype=pl.String)
    if not (values.dtype.is_integer() or values.dtype.is_float()):
        values = values.cast(pl.String).str.strip_chars().replace("", None)
    numbers = values.cast(pl.Float64, strict=False)
    # Long identifiers would lose their last digits as doubles.
    is_number = (numbers.abs() < 2.0**53).fill_null(False)
    cells = _mixed(~(numbers.fill_null(0).to_numpy() + 0.0).view(np.uint64)) * is_number.to_numpy()
    is_text = ~is_number & values.is_not_null() & ~numbers.is_nan().fill_null(False)
    if is_text.any():
        text = values.filter(is_text).cast(pl.String)
        distinct = text.unique()
        digests = pl.Series(np.fromiter(map(_of_text, distinct.to_list()), np.uint64, len(distinct)))
        cells[is_text.to_numpy()] = text.replace_strict(distinct, digests).to_numpy()
    return np.asarray(cells)


def _of_text(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest())


def _mixed(bits: Array) -> Array:
    """The finaliser of SplitMix64."""
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB
    return np.asarray(bits ^ bits >> 31)
