"""This module widens 32-bit and 16-bit floats to the doubles that their text gives: 0.4, not 0.4000000059604645."""

from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
import numpy.typing as npt

if TYPE_CHECKING:
    import polars as pl

Doubles = npt.NDArray[np.float64]

_CHUNK = 1 << 14
_EXPONENT_BIAS, _FRACTION_BITS = 127, 23
_EXACT_POWERS_OF_TEN = 22


def is_narrow(dtype: np.dtype[Any]) -> bool:
    """Return whether the type is a float of fewer than 64 bits."""
    return dtype.kind == "f" and dtype.itemsize < 8


def as_doubles(array: npt.NDArray[Any]) -> Doubles:
    """Return the array as float64, in which a narrow float becomes the shortest decimal that denotes it.

    Other numbers are cast, and doubles are not copied.
    """
    if not is_narrow(array.dtype):
        return array.astype(np.float64, copy=False)
    if array.dtype.itemsize == 2:
        return np.asarray(_float16_table()[array.astype(np.float16, copy=False).view(np.uint16)])
    singles = array.astype(np.float32, copy=False).ravel()
    doubles = np.empty(len(singles))
    with np.errstate(invalid="ignore"):
        for start in range(0, len(singles), _CHUNK):
            doubles[start : start + _CHUNK] = _shortest_decimals(singles[start : start + _CHUNK])
    return doubles.reshape(array.shape)


def widened(values: "pl.Series") -> "pl.Series":
    """Return a Polars column of float32 or float16 as float64, by each value's shortest decimal: 0.4, not 0.4000000059.

    Nulls are kept, and a column of any other type is unchanged.
    """
    import polars as pl

    if values.dtype not in (pl.Float32, pl.Float16):
        return values
    doubles = pl.Series(values.name, as_doubles(values.to_numpy()))
    return doubles.set(values.is_null(), None) if values.has_nulls() else doubles


def _shortest_decimals(singles: npt.NDArray[np.float32]) -> Doubles:
    """Return each float32 as the double nearest to the shortest decimal that denotes it.

    Let 10^-n be the largest power of ten within the gap between two neighbouring floats. The numbers that round to a
    float span one gap, so they hold at most one decimal of n - 1 places, which is then the shortest. Otherwise it is
    the nearest of n places. A whole number over 10^n is rounded just as its text is.
    """
    fine = _scales().take((singles.view(np.uint32) >> _FRACTION_BITS).astype(np.intp))
    coarse, exact = fine / 10, singles.astype(np.float64)
    shorter = np.rint(exact * coarse) / coarse
    scale = np.where(shorter.astype(np.float32) == singles, coarse, fine)
    doubles = np.rint(exact * scale) / scale
    if (unsettled := doubles.astype(np.float32) != singles).any():
        doubles[unsettled] = _by_text(singles[unsettled])
    return doubles


@cache
def _scales() -> Doubles:
    """Return a table of 10^n, indexed by a float32's sign and exponent bits, where 10^-n is the largest power of ten
    within the spacing of such floats.

    Where n is not from 1 to 22, so that scaling would not be exact, the entry is a tiny number that works only for
    zero.
    """
    exponents = np.arange(512) % 256
    places = np.ceil((_EXPONENT_BIAS + _FRACTION_BITS - exponents) * np.log10(2)).astype(int).tolist()
    return np.array([float(10**n) if 1 <= n <= _EXACT_POWERS_OF_TEN else 1e-60 for n in places])


def _by_text(singles: npt.NDArray[np.float32]) -> Doubles:
    """Return float32 values as doubles by printing and parsing them, which is slow but always right."""
    import polars as pl

    return pl.Series(singles).cast(pl.String).cast(pl.Float64).to_numpy()


@cache
def _float16_table() -> Doubles:
    """Return a table, by bit pattern, of every float16 as the double of its shortest decimal."""
    return np.array([float(np.format_float_scientific(x)) for x in np.arange(1 << 16, dtype=np.uint16).view("f2")])
