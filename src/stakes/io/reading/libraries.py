"""This module tells which library a caller's frame or column belongs to, and imports the optional libraries.

narwhals can tell without importing any of them. It is imported late itself, so that reading a file does not wait for
it.
"""

from importlib import import_module
from os import PathLike
from typing import Any, Literal

from stakes.core.errors import StakesError
from stakes.io.reading.source.origin import Origin


def frame_library(source: object) -> Literal["pandas", "pyarrow", "spark"] | None:
    """Return the library whose frame this is, or None for anything else, such as a path, a dict or a Polars frame."""
    if isinstance(source, str | PathLike):
        return None
    from narwhals import dependencies as native

    if native.is_pandas_dataframe(source):
        return "pandas"
    if native.is_pyspark_dataframe(source) or native.is_pyspark_connect_dataframe(source):
        return "spark"
    if (pyarrow := native.get_pyarrow()) and isinstance(source, pyarrow.Table | pyarrow.RecordBatch):
        return "pyarrow"
    return None


def column_library(values: object) -> Literal["pandas", "pyarrow"] | None:
    """Return the library whose column this is, or None if it is neither a pandas nor a PyArrow column."""
    from narwhals import dependencies as native

    if (pandas := native.get_pandas()) and isinstance(values, pandas.Series | pandas.Index | pandas.Categorical):
        return "pandas"
    if (pyarrow := native.get_pyarrow()) and isinstance(values, pyarrow.Array | pyarrow.ChunkedArray):
        return "pyarrow"
    return None


def optional_module(name: str, origin: Origin) -> Any:
    """Import a library of the extra `formats` that `origin` needs, or raise an error that says how to install it."""
    try:
        return import_module(name)
    except ImportError as error:
        raise StakesError(
            f'{origin.name} is {origin.format}, which is read through {name}: pip install "stakes[formats]".'
        ) from error
