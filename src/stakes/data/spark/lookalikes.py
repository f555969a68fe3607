"""Columns of Spark frames that may hold the predicted class."""

from collections.abc import Mapping, Sequence

import numpy as np
from pyspark.sql import Column as Expression
from pyspark.sql import DataFrame, types
from pyspark.sql import functions as sql

from stakes.core import terms
from stakes.core.labels import label_key
from stakes.data.cases import Layout
from stakes.data.reading.headers import position_of
from stakes.data.reading.notation import MISSING
from stakes.data.reading.options import Column
from stakes.data.rows.keys import WHOLE_KEY
from stakes.data.rows.predicted import BINS, NO_LABEL, OTHER_LABEL, score_bin
from stakes.data.spark.columns import FIRST_ROWS, Numbers, by_position
from stakes.data.spark.conditions import with_values
from stakes.data.spark.expressions import stored
from stakes.data.table import Array

_LABEL_TYPES = (types.NumericType, types.BooleanType, types.StringType, types.CharType, types.VarcharType)


def count_lookalikes(
    frames: Mapping[str, DataFrame], layout: Layout, score: str, outcomes: Sequence[str]
) -> dict[str, Array]:
    """As `Cases.lookalikes`."""
    found: dict[str, Array] = {}
    for name, frame in frames.items():
        for position, counts in _count(frame, name, layout, score, outcomes).items():
            found[frame.columns[position]] = found.get(frame.columns[position], 0) + counts
    return found


def _count(frame: DataFrame, name: str, layout: Layout, score: str, outcomes: Sequence[str]) -> dict[int, Array]:
    def number(column: str) -> Expression:
        return Numbers(frame, Column(column, "number", ""), name).value

    actual, _ = position_of(frame.columns, layout.coded()["actual"], name)
    others = [i for i, each in enumerate(frame.schema) if i != actual and isinstance(each.dataType, _LABEL_TYPES)]
    first = by_position(frame).select(*(_place(position, outcomes) for position in others)).take(FIRST_ROWS)
    likely = [
        x for x, places in zip(others, zip(*first, strict=True), strict=True) if NO_LABEL < max(places) < OTHER_LABEL
    ]
    if not likely:
        return {}
    rows = by_position(frame).select(
        number(score).alias(stored(terms.column(score))),
        (sql.lit(1.0) if layout.frequency is None else number(layout.frequency)).alias("size"),
        _place(actual, outcomes).alias("outcome"),
        sql.array(*(_place(position, outcomes) for position in likely)).alias("labels"),
    )
    binned = with_values(rows.dropna().where("outcome IN (0, 1)"), {"bin": score_bin(score)})
    cells = binned.selectExpr("*", "posexplode(labels) AS (owner, label)").where(f"label != {NO_LABEL}")
    counts = np.zeros((len(likely), 2, OTHER_LABEL + 1, BINS))
    for owner, outcome, label, place, size in cells.groupBy("owner", "outcome", "label", "bin").sum("size").collect():
        counts[owner, outcome, label, int(place)] = size
    return {x: each[:, :OTHER_LABEL] for x, each in zip(likely, counts, strict=True) if not each[:, OTHER_LABEL].any()}


def _place(position: int, outcomes: Sequence[str]) -> Expression:
    """The position of a cell among the outcomes, NO_LABEL or OTHER_LABEL."""
    text = sql.regexp_replace(sql.lower(sql.trim(sql.col(f"given_{position}").cast("string"))), WHOLE_KEY, "$1")
    place = sql.when(text.isNull(), NO_LABEL)
    for index, outcome in enumerate(outcomes):
        words = {outcome.lower(), label_key(outcome), "true", "false", "yes", "no"}
        place = place.when(text.isin([word for word in words if label_key(word) == label_key(outcome)]), index)
    return place.when(text.isin(sorted(MISSING)), NO_LABEL).otherwise(OTHER_LABEL)
