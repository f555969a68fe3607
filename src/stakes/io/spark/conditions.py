"""This module works out on Spark the values that a condition reads.

Text is reduced to its distinct values, which are read as in a local file.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl
from pyspark.sql import Column as Expression
from pyspark.sql import DataFrame, types
from pyspark.sql import functions as sql

from stakes.backends.spark.expressions import column_name, with_terms
from stakes.core import limits, terms
from stakes.core.errors import StakesError, quoted
from stakes.core.label_maps import map_of
from stakes.core.terms import Term
from stakes.core.truth import Reading, label_number
from stakes.io.reading.headers import position_of
from stakes.io.reading.options import Column, ReadOptions
from stakes.io.reading.values import dates
from stakes.io.reading.values.conditions import Cells
from stakes.io.spark.columns import DATED, DistinctChunk, Numbers, read_through, text_at, with_codes

_PLACE = terms.code("distinct text")
_NUMERIC = (types.NumericType, types.BooleanType)


def with_values(frame: DataFrame, values: Mapping[str, Term]) -> DataFrame:
    """Return the Spark frame with a column added for each per-row formula in `values`, named by its key there."""
    extended, texts = with_terms(frame, list(values.values()))
    return extended.selectExpr(*frame.columns, *(f"{x} AS {name}" for name, x in zip(values, texts, strict=True)))


def as_text(source: DataFrame, column: Column, name: str) -> Expression:
    """Return an expression on `by_position(source)` for a column as text, with empty text for null.

    Raise if its type has no plain text. `name` is the frame's, for messages.
    """
    position, _ = position_of(source.columns, column, name)
    kind = source.schema[position].dataType
    if not isinstance(kind, types.AtomicType | types.NullType) or isinstance(kind, types.BinaryType):
        raise StakesError(
            f"{name}: column {quoted(column.name)} ({column.option_and_hint}) holds {kind.simpleString()} values."
        )
    return text_at(position)


def with_places(frame: DataFrame, text: Expression, subject: str, most: int) -> tuple[DataFrame, list[str]]:
    """Collect the distinct values of the expression `text`, and return the frame and a list of them.

    The frame gains a column with each row's index in that list, for `looked_up`. Raise if there are more than `most`
    values.
    """
    texts = [each for (each,) in frame.select(text).distinct().take(most + 1)] or [""]
    if len(texts) > most:
        raise StakesError(f"{subject} has more than {most:,} different values, which is the limit on Spark.")
    return with_codes(
        frame.withColumn(column_name(_PLACE), text), column_name(_PLACE), texts, list(range(len(texts)))
    ), texts


def looked_up(frame: DataFrame, tables: Mapping[str, Sequence[float]]) -> DataFrame:
    """Return the frame with a column added for each of `tables`, holding the table's entry at each row's index.

    The indices are the column that `with_places` added, which is dropped.
    """
    values = {name: terms.lookup(_PLACE, np.asarray(table, float)) for name, table in tables.items()}
    return with_values(frame, values).drop(column_name(_PLACE))


class SparkReadings:
    """This adds to a frame the numeric columns that conditions read.

    `frame` is `by_position(source)` with the readings of each column that has been added.
    """

    def __init__(
        self, frame: DataFrame, source: DataFrame, name: str, readings: Sequence[Reading], options: ReadOptions
    ) -> None:
        """Prepare to add to `frame` the numeric columns that conditions compare, which `add` then does column by
        column.

        Each of `readings` names a column of the user's frame, `source`, and how to turn it into numbers. `name` is for
        messages.
        """
        self.frame, self._source, self._name, self._readings, self._options = frame, source, name, readings, options
        self.reads_text_dates = False

    def add(self, column: Column) -> None:
        """Add to `frame` a numeric column for each way that conditions read this column, such as by number, day or
        label.

        Spark converts a numeric column itself where it can. Otherwise the distinct texts are collected and converted
        locally.
        """
        position, _ = position_of(self._source.columns, column, self._name)
        kind, text = self._source.schema[position].dataType, as_text(self._source, column, self._name)
        readings = [each for each in self._readings if each.column == column.name]
        if isinstance(kind, _NUMERIC):
            number = Numbers(self._source, column, self._name).value
            usable = sql.when(sql.abs(number) <= limits.MAGNITUDE, number).otherwise(float("nan"))
            direct = dict.fromkeys(("number", "number or word", "anything"), usable)
            direct |= {"missing": number.isNull().cast("double"), "written day": sql.lit(float("nan"))}
            added = (direct[each.kind].alias(column_name(each.term)) for each in readings if each.kind in direct)
            self.frame = self.frame.select("*", *added)
            readings = [each for each in readings if each.kind not in direct]
        if isinstance(kind, DATED):
            text = sql.substring(text, 1, 10)
        elif all(each.kind in ("day", "missing") for each in readings):
            text = sql.regexp_replace(sql.trim(text), dates.TIME_OF_DAY, "$1")
        if readings:
            self._add_from_text(column, text, readings, isinstance(kind, DATED))

    def _add_from_text(self, column: Column, text: Expression, readings: list[Reading], is_dated: bool) -> None:
        """Add to `frame` a numeric column for each of `readings`, the ways in which conditions read `column`.

        The distinct values of `text` are collected and converted locally, so a stream is refused. `is_dated` says that
        the column has a date type, so that its dates do not count as read from text.
        """
        subject = f"{self._name}: column {quoted(column.name)} ({column.option})"
        if self.frame.isStreaming:
            raise StakesError(f"{subject} is read as text, which a stream cannot be. Decide in foreachBatch.")
        frame, texts = with_places(self.frame, text, subject, limits.SPARK_CONDITION_VALUES)
        chunk = DistinctChunk(pl.Series("0", texts).to_frame(), range(len(texts)), 1.0)
        tables = {}
        for reading in readings:
            if reading.kind == "segment" and (labels := map_of(column.name, self._options.map)):
                tables[column_name(reading.term)] = list(map(label_number, read_through(labels, texts, subject)))
                continue
            cells = Cells(0, subject, self._options, reading.texts, lambda _: [chunk], recorded=column.recorded)
            tables[column_name(reading.term)] = cells.read(chunk, reading.kind).tolist()
            self.reads_text_dates |= cells.days.has_text and not is_dated
        self.frame = looked_up(frame, tables)
