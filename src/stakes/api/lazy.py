"""Naming a slow library's types in a signature, without importing it until `typing.get_type_hints` asks."""

from importlib import import_module
from typing import Any


class LazyModule:
    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        if attribute.startswith("_"):  # Tools such as doctest probe everything in a module for these.
            raise AttributeError(attribute)
        return getattr(import_module(self._name), attribute)
