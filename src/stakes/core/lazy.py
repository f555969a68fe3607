"""This module lets an annotation name a type from a module that is slow to import, without importing it."""

from importlib import import_module
from typing import Any


class LazyModule:
    """A stand-in for a slow module, so that a signature can name its types without importing it.

    The import happens when an attribute is read, as by `typing.get_type_hints`.
    """

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        """Import the module, and return its public attribute of this name."""
        if attribute.startswith("_"):  # Tools such as doctest probe everything in a module for these.
            raise AttributeError(attribute)
        return getattr(import_module(self._name), attribute)
