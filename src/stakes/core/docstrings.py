"""This module completes the docstring of a class of results, which is what `help()` and the reference show."""

import inspect
from typing import TypeVar

Class = TypeVar("Class", bound=type)

_ATTRIBUTES = "\nAttributes:"


def with_inherited_attributes(cls: Class) -> Class:
    """Copy the `Attributes:` entries of a class's last base into its docstring, since `help()` shows only its own."""
    if cls.__doc__ and (base := cls.__bases__[-1].__doc__) and _ATTRIBUTES in (base := inspect.cleandoc(base)):
        inherited = base.split(_ATTRIBUTES)[1]
        cls.__doc__ = inspect.cleandoc(cls.__doc__).replace(_ATTRIBUTES, _ATTRIBUTES + inherited)
    return cls
