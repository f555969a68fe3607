"""Which library a caller's frame or column belongs to.

narwhals tells without importing any of them. It is imported late itself, so that reading a file does not wait for it.

The libraries of the extra `formats`.
"""

from importlib import import_module
from os import PathLike
from typing import Any, Literal

from stakes.core.errors import StakesError
from stakes.io.reading.source.origin import Origin


def frame_library(source: object) -> Literal["pandas", "pyarrow", "spark"] | None:
    """None for anything else, such as a path, a dict or a Polars frame."""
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
    from narwhals import dependencies as native

    if (pandas := native.get_pandas()) and isinstance(values, pandas.Series | pandas.Index | pandas.Categorical):
        return "pandas"
    if (pyarrow := native.get_pyarrow()) and isinstance(values, pyarrow.Array | pyarrow.ChunkedArray):
        return "pyarrow"
    return None


def optional_module(name: str, origin: Origin) -> Any:
    try:
        return import_module(name)
    except ImportError as error:
        raise StakesError(
            f'{origin.name} is {origin.format}, which is read through {name}: pip install "stakes[formats]".'
        ) from error
