"""This module looks at a Spark frame's other columns, for signs of trouble.

One may hold the predicted class, or have every value equally often, as the ids of stacked predictions do.
"""

from collections.abc import Mapping, Sequence

from pyspark.sql import Column as Expression
from pyspark.sql import DataFrame, types
from pyspark.sql import functions as sql

from stakes.backends.spark.expressions import column_name
from stakes.core import terms
from stakes.core.labels import find_label
from stakes.io.cases.layout import Layout
from stakes.io.cases.predicted import NO_LABEL, OTHER_LABEL, SPELLINGS, Lookalike, score_bin
from stakes.io.cases.repeats import Repeats, is_nearly_whole
from stakes.io.reading.headers import holds, position_of
from stakes.io.reading.options import Column
from stakes.io.spark.columns import FIRST_ROWS, Numbers, by_position, text_at
from stakes.io.spark.conditions import with_values

_LABEL_TYPES = (types.NumericType, types.BooleanType, types.StringType, types.CharType, types.VarcharType)


def count_lookalikes(
    frames: Mapping[str, DataFrame], layout: Layout, score: str, top: float, outcomes: Sequence[str]
) -> dict[str, Lookalike]:
    """Search Spark frames for columns of one or two labels, which may hold the predicted class.

    Return, by column name, its labels and its counts of cases by outcome, label and bin of the column `score`. `top` is
    the end of the score's scale.
    """
    lookalikes: dict[str, Lookalike] = {}
    others = set()
    for name, frame in frames.items():
        for column, outcome, label, place, size in _count_by_bin(frame, name, layout, score, top):
            if (y := find_label(outcome, outcomes)) is not None:
                lookalike = lookalikes.get(column) or lookalikes.setdefault(column, Lookalike())
                if (own := lookalike.place(label)) == OTHER_LABEL:
                    others.add(column)
                elif own != NO_LABEL:
                    lookalike.counts[y, own, int(place)] += size
    return {name: each for name, each in lookalikes.items() if name not in others and each.counts.any()}


def _count_by_bin(
    frame: DataFrame, name: str, layout: Layout, score: str, top: float
) -> list[tuple[str, str, str, float, float]]:
    """Return (column, outcome, label, score bin, cases) for each column whose first rows hold one or two labels."""

    def number(column: str) -> Expression:
        """Return an expression for the named column as doubles."""
        return Numbers(frame, Column(column, "number", ""), name).value

    actual, _ = position_of(frame.columns, layout.coded()["actual"], name)
    others = [i for i, each in enumerate(frame.schema) if i != actual and isinstance(each.dataType, _LABEL_TYPES)]
    first = by_position(frame).select(*map(text_at, others)).take(FIRST_ROWS)
    likely = [
        position
        for position, texts in zip(others, zip(*first, strict=True), strict=True)
        if NO_LABEL < max(map(Lookalike().place, set(texts))) < OTHER_LABEL
    ]
    if likely:  # Later rows may hold any number of texts, which must not all be collected.
        [sizes] = by_position(frame).select(*(sql.approx_count_distinct(text_at(x)) for x in likely)).collect()
        likely = [position for position, size in zip(likely, sizes, strict=True) if size <= SPELLINGS]
    if not likely:
        return []
    rows = by_position(frame).select(
        number(score).alias(column_name(terms.column(score))),
        (sql.lit(1.0) if layout.frequency is None else number(layout.frequency)).alias("size"),
        text_at(actual).alias("outcome"),
        sql.array(*map(text_at, likely)).alias("labels"),
    )
    binned = with_values(rows.dropna(), {"bin": score_bin(score, top)})
    cells = binned.selectExpr("*", "posexplode(labels) AS (owner, label)").groupBy("owner", "outcome", "label", "bin")
    return [(frame.columns[likely[owner]], *rest) for owner, *rest in cells.sum("size").collect()]


def find_repeats(frame: DataFrame, name: str, layout: Layout) -> list[Repeats]:
    """Describe each unused column of a Spark frame whose values nearly all occur equally often, and more than once.

    The ids of cases do that when several sets of predictions are stacked. It takes one Spark job.
    """
    read = [*layout.coded().values(), *layout.uncoded().values()]
    others = [
        position
        for position, each in enumerate(frame.schema)
        if isinstance(each.dataType, types.AtomicType) and not any(holds([each.name], column) for column in read)
    ]
    if not others:
        return []
    actual, _ = position_of(frame.columns, layout.coded()["actual"], name)
    texts = sql.array(*(sql.trim(text_at(position)) for position in others))
    rows = by_position(frame).select(text_at(actual).alias("outcome"), sql.posexplode(texts).alias("owner", "text"))
    # A value that has several outcomes gets none.
    only_outcome = sql.expr("IF(min(outcome) = max(outcome), min(outcome), NULL) AS outcome")
    values = rows.groupBy("owner", "text").agg(sql.expr("count(*) AS times"), only_outcome)
    try:
        kinds = values.groupBy("owner", "times", "outcome").count().collect()
    # A column that nobody asked for need not be fit to work out. Spark 3.5 reports that by an error of Py4J, which
    # a Connect client lacks, so the class cannot be named.
    except Exception:
        return []
    found = []
    for owner, position in enumerate(others):
        own = [row for row in kinds if row["owner"] == owner]
        times = max((row["times"] for row in own), default=1)
        distinct, cases = sum(row["count"] for row in own), sum(row["count"] * row["times"] for row in own)
        if times > 1 and is_nearly_whole(cases, times * distinct):
            counts = tuple(row["count"] for row in own if row["times"] == times)
            by_outcome = () if any(row["outcome"] is None for row in own) else counts
            found.append(Repeats(frame.columns[position].strip(), distinct, times, cases, by_outcome))
    return found
