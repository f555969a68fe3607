"""These functions check the plain arrays that a caller passes, and convert them to NumPy."""

from functools import partial
from typing import Any

import numpy as np

from stakes.backends.numpy.halves import by_chunk
from stakes.backends.table import Array
from stakes.core import limits
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.labels import label_key
from stakes.io.widths import as_doubles


def vector(values: Any, name: str) -> Array:
    """Return the values as a one-dimensional NumPy array, and raise if they have another shape, or are empty or masked.

    `name` is the argument's, for messages.
    """
    array = np.asarray(values)
    if array.ndim != 1:
        raise StakesError(f"{name} must have one value for each case, but its shape is {array.shape}.")
    if not len(array):
        raise StakesError(f"{name} is empty.")
    if np.ma.is_masked(values):
        raise StakesError(f"{name} has masked values.")
    return array


def floats(values: Any, name: str) -> Array:
    """Return one-dimensional values cast to float64, and raise if they are not numbers. NaN and infinities pass."""
    array = vector(values, name)
    try:
        if array.dtype.kind not in "biufO":
            raise TypeError
        return array.astype(np.float64, copy=False)
    except (TypeError, ValueError):
        raise StakesError(f"{name} must hold only numbers, with none missing.") from None


def require_finite(array: Array, name: str) -> tuple[float, float]:
    """Return the least and the greatest value, and raise if any is NaN, infinite or beyond ±`limits.MAGNITUDE`."""
    ends = np.array(by_chunk(lambda rows: (array[rows].min(), array[rows].max()), len(array)))
    low, high = float(ends.min()), float(ends.max())
    if not -limits.MAGNITUDE <= low <= high <= limits.MAGNITUDE:
        wrong = np.flatnonzero(~(np.abs(array) <= limits.MAGNITUDE))
        raise StakesError(
            f"{name} has {len(wrong):,} values that are NaN, infinite or past {limits.MAGNITUDE:g}; "
            f"the first is {array[wrong[0]]} at position {wrong[0]}."
        )
    return low, high


def numbers(values: Any, name: str) -> Array:
    """Return the values as finite doubles, or raise. A float32 is read as its shortest decimal, as in a file."""
    array = vector(values, name)
    array = as_doubles(array) if array.dtype.kind == "f" else floats(array, name)
    require_finite(array, name)
    return array


def _mark_first(labels: Array, first: Array, rows: slice) -> Array:
    """Set `first[rows]` to whether each label in the slice `rows` equals `labels[0]`, and return those that do not.

    If those are all alike, only one of them is returned.
    """
    first[rows] = labels[rows] == labels[0]
    other = labels[rows][first[rows].argmin() :][: int(not first[rows].all())]
    return other if not len(other) or (first[rows] | (labels[rows] == other[0])).all() else labels[rows][~first[rows]]


def two_labels(values: Any, name: str) -> tuple[list[str], Array]:
    """Return the distinct labels, with spellings of one label merged, and a mask of the cases that have the first.

    Raise if a value is missing, or if there are more labels than the limit on classes. Short of that, more than two are
    returned for the caller to refuse. `name` is the argument's, for messages.
    """
    array = vector(values, name)
    try:
        first = np.empty(len(array), bool)
        others = [each for each in by_chunk(partial(_mark_first, array, first), len(array)) if len(each)]
        if others and all((each == others[0][0]).all() for each in others):
            spellings, codes = [array[0], others[0][0]], None
        else:
            distinct, codes = np.unique(array.astype(str), return_inverse=True)
            spellings = list(distinct)
    except TypeError:
        raise StakesError(f"{name} has missing values.") from None
    labels: dict[str, str] = {}
    for spelling in map(str, spellings):
        if label_key(spelling) in ("nan", "none", "<na>", ""):
            raise StakesError(f"{name} has missing values ({quoted(spelling)}).")
        labels.setdefault(label_key(spelling), spelling)
    if len(labels) > limits.CLASSES:
        raise StakesError(
            f"{name} has {len(labels):,} labels, such as {listing(labels.values(), 3)}. Are those scores?"
        )
    if codes is not None:
        first = np.array([label_key(spelling) == next(iter(labels)) for spelling in spellings])[codes]
    return list(labels.values()), first
