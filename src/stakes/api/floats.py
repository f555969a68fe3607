"""This module turns the exact figures of findings into floats, which users can format and give to NumPy or `json`."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from fractions import Fraction
from functools import cache
from operator import is_
from typing import Any, get_args


def float_fields(record: Any) -> dict[str, Any]:
    """Return the fields of a dataclass of `core.results` by name, with every figure in them as the nearest float."""
    values = dict(vars(record))
    for name in _figure_fields(record.__class__):
        if values[name] is not None:
            values[name] = _as_floats(values[name])
    return values


def _as_floats(value: Any) -> Any:
    """Return a number, sequence, mapping or dataclass with its figures as floats. Lists become tuples."""
    kind = type(value)
    if kind is Fraction:
        return value.numerator / value.denominator
    if kind is float or value is None:
        return value
    if kind is tuple or kind is list:
        return tuple(map(_as_floats, value))
    if is_dataclass(kind):
        converted = float_fields(value)
        if all(map(is_, converted.values(), vars(value).values())):
            return value
        copy = object.__new__(kind)  # A frozen class's own `__init__` is slow, and a comparison may make 20,000.
        vars(copy).update(converted)
        return copy
    if isinstance(value, Mapping):
        return {key: _as_floats(item) for key, item in value.items()}
    return float(value)  # An int, or one of NumPy's numbers.


@cache
def _figure_fields(kind: Any) -> list[str]:
    """Return the names of a dataclass's fields whose types hold floats or nested results, and so need converting."""
    return [field.name for field in fields(kind) if _holds_figures(field.type)]


def _holds_figures(hint: Any) -> bool:
    """Return whether a type hint is, or contains, `float` or a dataclass of `core.results`."""
    is_findings = is_dataclass(hint) and hint.__module__.startswith("stakes.core.results")
    return hint is float or is_findings or any(map(_holds_figures, get_args(hint)))
