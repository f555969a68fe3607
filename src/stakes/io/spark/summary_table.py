"""A summary table is small, so one in a Spark frame is brought to the driver and read like any other frame."""

import polars as pl
from pyspark.sql import DataFrame

from stakes.core import limits


def collected(frame: object) -> object:
    """Return a Spark frame's rows as a Polars frame, with one more than a summary table may have at most.

    Anything else is returned as it is.
    """
    if not isinstance(frame, DataFrame):
        return frame
    rows = [tuple(row) for row in frame.take(limits.SUMMARY_ROWS + 1)]
    return pl.DataFrame(rows, schema=frame.columns, orient="row", infer_schema_length=None)
