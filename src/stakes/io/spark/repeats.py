"""Columns of a small Spark frame in which every value comes equally often."""

from pyspark.sql import DataFrame, types
from pyspark.sql import functions as sql

from stakes.io.cases.layout import Layout
from stakes.io.cases.repeats import Repeats, is_nearly_whole
from stakes.io.reading.headers import holds, position_of
from stakes.io.spark.columns import by_position, text_at


def find_repeats(frame: DataFrame, name: str, layout: Layout) -> list[Repeats]:
    """In the columns that the layout does not read. It takes one job."""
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
