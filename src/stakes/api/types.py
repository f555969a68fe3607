"""These are the types of the public signatures. None of them imports a numeric library."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from importlib import import_module
from os import PathLike
from typing import Any, Literal, Protocol


class Frame(Protocol):
    """A pandas, Polars, PyArrow or Spark frame."""

    @property
    def columns(self) -> Any:
        """The frame's columns. Having this attribute is what marks an object as a frame."""
        ...


class Values(Protocol):
    """One value for each case: a list, a NumPy or PyArrow array, or a pandas or Polars series."""

    def __len__(self) -> int: ...

    def __iter__(self) -> Iterator[Any]: ...


Path = str | PathLike[str]
Columns = Mapping[str, Values]
Rows = Path | Frame | Columns

Names = str | Iterable[str]
Label = str | int | float | bool
# A number, or text such as "0.05" or "5%".
Quantity = float | Fraction | str
# Such as "Method=model", or {"Method": "model"}.
Renames = str | Mapping[str, str] | Sequence[str]
# Such as "grade: low=1, high=2", or {"grade": {"low": 1, "high": 2}}.
Maps = str | Mapping[str, Mapping[Any, Label] | str] | Sequence[str]

DecimalMark = Literal[".", ","]
DateOrder = Literal["dmy", "mdy"]
Calibrator = Literal["auto", "smooth", "isotonic", "sigmoid"]
SqlDialect = Literal[
    "postgres",
    "mysql",
    "mariadb",
    "sqlite",
    "duckdb",
    "spark",
    "databricks",
    "bigquery",
    "snowflake",
    "redshift",
    "trino",
    "tsql",
    "oracle",
]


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
