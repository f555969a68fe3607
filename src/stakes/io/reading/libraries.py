"""Which library a caller's frame or column belongs to.

narwhals tells without importing any of them. It is imported late itself, so that reading a file does not wait for it.
"""

from os import PathLike
from typing import Literal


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
