"""Numbers stored in 32 or 16 bits, as the doubles that their text gives: 0.4, not 0.4000000059604645."""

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
    return dtype.kind == "f" and dtype.itemsize < 8


def as_doubles(array: npt.NDArray[Any]) -> Doubles:
    """A narrow float becomes the shortest decimal that denotes it. Other numbers are cast, and doubles not copied."""
    if not is_narrow(array.dtype):
        return array.astype(np.float64, copy=False)
    if array.dtype.itemsize == 2:
        return np.asarray(_every_half()[array.astype(np.float16, copy=False).view(np.uint16)])
    singles = array.astype(np.float32, copy=False).ravel()
    doubles = np.empty(len(singles))
    with np.errstate(invalid="ignore"):
        for start in range(0, len(singles), _CHUNK):
            doubles[start : start + _CHUNK] = _shortest(singles[start : start + _CHUNK])
    return doubles.reshape(array.shape)


def widened(values: "pl.Series") -> "pl.Series":
    """As `as_doubles` for a narrow Polars column, with its nulls kept. Any other column comes back as it is."""
    import polars as pl

    if values.dtype not in (pl.Float32, pl.Float16):
        return values
    doubles = pl.Series(values.name, as_doubles(values.to_numpy()))
    return doubles.set(values.is_null(), None) if values.has_nulls() else doubles


def _shortest(singles: npt.NDArray[np.float32]) -> Doubles:
    """Let 10^-n be the largest power of ten within the gap between two neighbouring floats.

    The numbers that round to a float span one gap, so they hold at most one decimal of n - 1 places, which is then
    the shortest. Otherwise it is the nearest of n places. A whole number over 10^n is rounded just as its text is.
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
    """10^n for each sign and exponent. Where a double cannot hold it exactly, one too coarse for all but zero."""
    exponents = np.arange(512) % 256
    places = np.ceil((_EXPONENT_BIAS + _FRACTION_BITS - exponents) * np.log10(2)).astype(int).tolist()
    return np.array([float(10**n) if 1 <= n <= _EXACT_POWERS_OF_TEN else 1e-60 for n in places])


def _by_text(singles: npt.NDArray[np.float32]) -> Doubles:
    import polars as pl

    return pl.Series(singles).cast(pl.String).cast(pl.Float64).to_numpy()


@cache
def _every_half() -> Doubles:
    return np.array([float(np.format_float_scientific(x)) for x in np.arange(1 << 16, dtype=np.uint16).view("f2")])
