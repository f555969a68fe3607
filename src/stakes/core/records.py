"""Frozen dataclasses that are quick to define.

`dataclass(frozen=True)` compiles six methods for each class, which for ours came to a quarter of a small run. Here only
`__init__` is compiled, and all classes share the rest.
"""

from dataclasses import FrozenInstanceError, dataclass, field, fields
from functools import cache
from operator import attrgetter
from typing import Any, TypeVar, dataclass_transform

Class = TypeVar("Class", bound=type)


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def record(cls: Class) -> Class:
    """As `dataclass(frozen=True)`, except that a `__repr__` is inherited like any other method."""
    methods: dict[str, Any] = {"__eq__": _equal, "__hash__": _hash, "__setattr__": _set_once, "__delattr__": _refuse}
    if not any("__repr__" in vars(base) for base in cls.__mro__[:-1]):
        methods["__repr__"] = _repr
    dataclass(repr=False, eq=False)(cls)
    for name, method in methods.items():
        setattr(cls, name, method)
    return cls


@cache
def _compared(cls: Any) -> "attrgetter[Any]":
    return attrgetter("__class__", *(each.name for each in fields(cls) if each.compare))


def _equal(self: Any, other: Any) -> Any:
    values = _compared(self.__class__)
    return values(self) == values(other) if other.__class__ is self.__class__ else NotImplemented


def _hash(self: Any) -> int:
    return hash(_compared(self.__class__)(self))


def _repr(self: Any) -> str:
    shown = (f"{each.name}={getattr(self, each.name)!r}" for each in fields(self) if each.repr)
    return f"{type(self).__qualname__}({', '.join(shown)})"


def _set_once(self: Any, name: str, value: object) -> None:
    """That is, by `__init__`."""
    if name in self.__dict__ or name not in self.__dataclass_fields__:
        _refuse(self, name)
    self.__dict__[name] = value


def _refuse(self: Any, name: str) -> None:
    raise FrozenInstanceError(f"cannot change field {name!r}")
