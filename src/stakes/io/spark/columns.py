"""This module reads one column of a Spark frame as the local reader would.

Numeric types and vectors give the same doubles. Timestamps are cut down to one value a day, so that few distinct texts
reach the local reader, which names the days.
"""

import json
import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from decimal import Decimal

import polars as pl
from pyspark.sql import Column as Expression
from pyspark.sql import DataFrame, types
from pyspark.sql import functions as sql

from stakes.core import limits
from stakes.core.arguments import Arg
from stakes.core.column_kinds import ColumnKind
from stakes.core.errors import StakesError, quoted
from stakes.core.label_maps import LabelMap, map_of
from stakes.core.labels import MISSING, NO_OUTCOME
from stakes.io.reading.headers import holds, position_of
from stakes.io.reading.notation import MISSING_GROUP, NotANumber, ReadAgain
from stakes.io.reading.options import Column
from stakes.io.reading.table import Chunk
from stakes.io.reading.values import dates
from stakes.io.reading.values.codes import GroupColumn, IdColumn, LabelColumn, LabelsWithGaps
from stakes.io.reading.values.vectors import MLLIB_FIELDS, element_not_named, split_element

DATED = (types.DateType, types.TimestampType, types.TimestampNTZType)
_TEXT = (types.StringType, types.CharType, types.VarcharType)
_FLOATS: dict[type, type[pl.DataType]] = {types.FloatType: pl.Float32, types.DoubleType: pl.Float64}
_SPACES = "".join(filter(str.isspace, map(chr, range(0x3001))))
# How many rows are collected to judge what a column holds.
FIRST_ROWS = 1_000
_KINDS: dict[ColumnKind, tuple[type, ...]] = {
    "number": (types.NumericType,),
    "boolean": (types.BooleanType,),
    "text": _TEXT,
    "date": DATED,
}

NUMERIC = (types.NumericType, types.BooleanType, types.NullType)
_DENSE = 1

_SECONDS_A_DAY = 86_400
# How much a numeric timestamp grows in a day, by its least size. In order: Unix nanoseconds and microseconds,
# 20240131235959, Unix milliseconds, 202401312359, and Unix seconds. Smaller numbers count days.
_STEPS = {
    10**17: _SECONDS_A_DAY * 10**9,
    10**14: _SECONDS_A_DAY * 10**6,
    10**13: 10**6,
    4 * 10**11: _SECONDS_A_DAY * 10**3,
    10**11: 10**4,
    10**8: _SECONDS_A_DAY,
}
_FIRST_SERIAL = 10_000


def by_position(frame: DataFrame) -> DataFrame:
    """Return the frame with its columns named given_0, given_1 and so on.

    The user's names may hold dots or backticks, or come twice.
    """
    return frame.toDF(*(f"given_{position}" for position in range(len(frame.columns))))


def kinds_in(frame: DataFrame, names: Iterable[str]) -> dict[str, ColumnKind]:
    """Return "number", "boolean", "text" or "date" for each named column, from its Spark type.

    A name that is no column of the frame, or one of another type, is skipped.
    """
    columns = (column for name in names if holds(frame.columns, column := Column(name, "label", "")))
    found = {x.name: frame.schema[position_of(frame.columns, x, "")[0]].dataType for x in columns}
    return {name: kind for name in found for kind, classes in _KINDS.items() if isinstance(found[name], classes)}


def text_at(position: int) -> Expression:
    """Return a Spark expression for the column at this position, named given_N, as text, with empty text for null."""
    return sql.coalesce(sql.col(f"given_{position}").cast("string"), sql.lit(""))


class _SparkColumn:
    """This is a wanted column that has been found in a Spark frame.

    `value` is an expression on `by_position(frame)`, and is null where the value is missing.
    """

    value: Expression
    mapped_texts: Sequence[str] = ()  # the distinct texts that have been read through a map

    def __init__(self, frame: DataFrame, column: Column, source: str) -> None:
        """Find the column among the frame's, or raise. `source` names the frame in messages."""
        position, self.period = position_of(frame.columns, column, source)
        self.subject = f"{source}: column {quoted(frame.columns[position].strip())} ({column.option_and_hint})"
        self.name, self.type = f"given_{position}", frame.schema[position].dataType
        self.given = sql.col(self.name)


class Numbers(_SparkColumn):
    """This reads a numeric column, or one element of a vector, as doubles.

    `faults` are tests for a bad row, each with its message.
    """

    def __init__(self, frame: DataFrame, column: Column, source: str) -> None:
        """Build the expression for the column's doubles, and raise if its type is neither numeric nor a
        named element.
        """
        whole, index = split_element(frame.columns, column)
        super().__init__(frame, whole, source)
        self.faults: list[tuple[Expression, str]] = []
        if index is not None and is_vector(self.type):
            value, is_short = element(self.given, self.type, index)
            self.faults.append((is_short, f"{self.subject} has no element {index}. The first is 0."))
        elif index is not None:
            raise StakesError(f"{self.subject} holds {self.type.simpleString()} values, not vectors of numbers.")
        elif is_vector(self.type):
            raise element_not_named(self.subject, column.name)
        elif isinstance(self.type, NUMERIC):
            value = as_double(self.given, self.type)
        else:
            raise NotANumber(
                f"{self.subject} holds {self.type.simpleString()} values. Cast it to a numeric type, or read its "
                f"labels as numbers with {Arg.MAP}."
            )
        self.value = sql.nanvl(value, sql.lit(None))
        if column.is_pending:
            self.value = sql.coalesce(self.value, sql.lit(column.gap))


class _MappedNumbers(Numbers):
    """This reads a column's labels as numbers. Spark finds the distinct ones, and the map reads each."""

    def __init__(self, frame: DataFrame, column: Column, source: str, labels: LabelMap, *, is_excusable: bool) -> None:
        """Collect the labels. One that the map lacks is a fault or, if a knock-out may excuse it, a missing value."""
        _SparkColumn.__init__(self, frame, column, source)
        if (steps := labels.steps) and isinstance(self.type, NUMERIC):
            score = as_double(self.given, self.type)
            inside = zip(steps.cuts, steps.cuts[1:], steps.values[1:], strict=False)
            self.value = sql.coalesce(*(sql.when((score >= low) & (score < high), edge) for low, high, edge in inside))
            self.faults = []
            return
        if frame.isStreaming:
            raise StakesError(f"{self.subject} is read as text, which a stream cannot be. Decide in foreachBatch.")
        text, most = sql.coalesce(self.given.cast("string"), sql.lit("")), limits.SPARK_CONDITION_VALUES
        texts = [each for (each,) in by_position(frame).select(text).distinct().take(most + 1)]
        if len(texts) > most:
            raise StakesError(f"{self.subject} has more than {most:,} different values, which is the limit on Spark.")
        self.mapped_texts = texts
        numbers = {each: number for each in texts if not math.isnan(number := labels.number(each))}
        unknown = [] if is_excusable else sorted(x for x in texts if x not in numbers and not labels.is_gap(x))
        self.faults = [(text.isin(unknown), labels.lacking(self.subject, quoted(x)).template) for x in unknown[:1]]
        table = sql.from_json(sql.lit(json.dumps(numbers | dict.fromkeys(unknown, 0.0))), "map<string, double>")
        self.value = sql.try_element_at(table, text)
        if column.is_pending:
            self.value = sql.coalesce(self.value, sql.lit(column.gap))


def numbers_in(
    frame: DataFrame, column: Column, source: str, maps: Sequence[LabelMap], *, is_excusable: bool
) -> Numbers:
    """Return the reader of a numeric column, through its map if it has one among `maps`."""
    if labels := map_of(column.name, maps):
        return _MappedNumbers(frame, column, source, labels, is_excusable=is_excusable)
    return Numbers(frame, column, source)


def read_through(labels: LabelMap, texts: Sequence[str], subject: str) -> list[str]:
    """Return what a map reads each text as, with "" for a missing value. Raise for a label that it lacks."""
    for text in (each for each in texts if labels.read(each) is None and not labels.is_gap(each)):
        raise labels.lacking(subject, quoted(text))
    return [labels.read(text) or "" for text in texts]


class DistinctChunk(Chunk):
    """This chunk holds a Spark column's distinct values, so that the local reader's classes can read them."""

    def show(self, values: pl.Series, mask: pl.Series) -> str | None:
        """Return the first value that the mask picks, quoted, or None. A Spark frame has no row numbers to add."""
        return quoted(values.filter(mask)[0]) if mask.any() else None


class Labels(_SparkColumn):
    """This reads a column of labels: Spark finds its distinct texts, and the local reader's classes code them."""

    def __init__(
        self, frame: DataFrame, column: Column, source: str, date_order: str | None, labels: LabelMap | None = None
    ) -> None:
        """Build the expression for the column's text, with dates cut to days. Raise if its type cannot hold labels."""
        super().__init__(frame, column, source)
        if not isinstance(self.type, (*NUMERIC, *_TEXT, *DATED)):
            raise StakesError(f"{self.subject} holds {self.type.simpleString()} values, not labels.")
        self.most = column.most or 0
        self.is_text = isinstance(self.type, _TEXT)
        self.reads_text_dates = False
        self.value = self.given.cast("string")
        if self.is_text:
            self.value = self._trimmed(MISSING)
        elif type(self.type) in _FLOATS:
            self.value = sql.when(~sql.isnan(self.given), self.value)
        self._map = labels
        if labels:
            named = {label.strip().lower() for label, _ in labels.pairs}
            self.value = self._trimmed(MISSING - named)
            if "" in named:
                self.value = sql.when(self.given.isNull(), "").otherwise(self.value)
        self._reader = (IdColumn if column.kind == "id" else LabelColumn)(0, self.subject, column.most)
        if column.is_pending:
            self.value = sql.coalesce(self.value, sql.lit(NO_OUTCOME))
            self._reader = LabelsWithGaps(0, self.subject, column.most)
        if column.kind == "group":
            self._reader = GroupColumn(0, self.subject, column.most, self.period, date_order, column.held_dates)
            self._reader.holds_dates = (not labels and self._cut_to_days(frame)) or None
            if self.is_text and not (self.reads_text_dates or labels):
                self.value = self._trimmed(MISSING_GROUP)

    def _trimmed(self, missing: frozenset[str]) -> Expression:
        """Return an expression for the column as trimmed text, with null for the words in `missing`."""
        trimmed = sql.btrim(self.given.cast("string"), sql.lit(_SPACES))
        return sql.when(~sql.lower(trimmed).isin(sorted(missing)), trimmed)

    def _cut_to_days(self, frame: DataFrame) -> bool:
        """Drop the time of day from `value` if the column holds dates, and return whether it does.

        That leaves few distinct values to gather.
        """
        if isinstance(self.type, DATED):
            self.value = self.given.cast("date").cast("string")
            return True
        if self.is_text:
            day = without_time(self.value)
            self.reads_text_dates = bool(self.period) or _mostly_dates(by_position(frame).select(day.alias("day")))
            self.value = day if self.reads_text_dates else self.value
        if self.period and (self.is_text or isinstance(self.type, types.NumericType)):
            self.value = sql.coalesce(start_of_day(self.name, is_text=self.is_text).cast("string"), self.value)
        return self.reads_text_dates or bool(self.period)

    def codes(self, texts: Sequence[str]) -> tuple[list[int], list[str]]:
        """Return an integer code for each of the column's distinct `texts`, and the list of labels that the codes
        index.

        Spellings of one label share a code, and so do dates in one period.
        """
        values = pl.Series("0", texts, pl.String)
        if self._map:
            self.mapped_texts = texts
            values = pl.Series("0", read_through(self._map, texts, self.subject), pl.String)
        elif type(self.type) in _FLOATS and not self.period:
            values = values.replace(NO_OUTCOME, None).cast(_FLOATS[type(self.type)])
        elif isinstance(self.type, types.DecimalType):
            values = pl.Series("0", [text and f"{Decimal(text):f}" for text in texts])
        chunk = DistinctChunk(values.to_frame(), range(len(texts)), 1.0)
        # The first reading may end by learning that dates have the month first.
        with suppress(ReadAgain):
            self._reader.convert(chunk)
        codes = self._reader.convert(chunk)
        if isinstance(self._reader, GroupColumn):
            self._reader.require_settled()
        return codes.tolist(), self._reader.labels


def _mostly_dates(texts: DataFrame) -> bool:
    """Return whether most of the distinct texts in the first rows of a one-column frame are dates."""
    first = {text for (text,) in texts.dropna().take(FIRST_ROWS)}
    return 2 * sum(bool(dates.readings(text, None)) for text in first) > len(first)


def with_codes(frame: DataFrame, name: str, texts: Sequence[str], codes: Sequence[int]) -> DataFrame:
    """Return the frame with each of `texts` in the column `name` replaced by its code.

    The dictionary is sent as JSON, which needs no Python worker.
    """
    lists = sql.from_json(sql.lit(json.dumps({"text": texts, "code": codes})), "text array<string>, code array<int>")
    one_row = frame.sparkSession.range(0, 1, 1, 1).select(lists.alias("lists"))
    pairs = one_row.selectExpr("inline(arrays_zip(lists.text, lists.code)) AS (text, code)")
    joined = frame.join(sql.broadcast(pairs), sql.col(name) == sql.col("text"), "left")
    return joined.drop(name, "text").withColumnRenamed("code", name)


def as_double(value: Expression, kind: types.DataType) -> Expression:
    """Return an expression for a numeric value as a double.

    A decimal or a 32-bit float goes by way of text, to give the double that the same figure in a CSV does.
    """
    if isinstance(kind, types.FloatType):
        return _shortest_decimal(value)
    return (value.cast("string") if isinstance(kind, types.DecimalType) else value).cast("double")


def _shortest_decimal(single: Expression) -> Expression:
    """Return an expression for a 32-bit float as the double of its shortest decimal.

    A plain cast to text will not do: before version 19, Java writes needless digits for floats from 2^25, and for some
    powers of two up to 2^-27.
    """
    exact = single.cast("double")
    size = sql.abs(exact)
    value = sql.when(
        size.between(2.0**-126, 2.0**-27) | size.between(2.0**25, 2.0**128), _fewest_digits(single, exact)
    ).otherwise(single.cast("string"))
    return value.cast("double")


def _fewest_digits(single: Expression, exact: Expression) -> Expression:
    """Return an expression for the shortest text that reads back as the float `single`, whose double is `exact`.

    Six digits stand for any fewer, and nine always suffice.
    """
    *shorter, longest = (sql.format_string(f"%.{digits - 1}e", exact) for digits in range(6, 10))
    return sql.coalesce(*(sql.when(text.cast("float") == single, text) for text in shorter), longest)


def is_vector(kind: types.DataType) -> bool:
    """Return whether the type is an array of numbers or MLlib's vector, which other tools copy as a plain struct."""
    if isinstance(kind, types.ArrayType):
        return isinstance(kind.elementType, types.NumericType)
    plain = kind.sqlType() if isinstance(kind, types.UserDefinedType) else kind
    return isinstance(plain, types.StructType) and plain.names == MLLIB_FIELDS


def element(vector: Expression, kind: types.DataType, index: int) -> tuple[Expression, Expression]:
    """Return two Spark expressions: a vector's element at `index` as a double, and whether the vector is too short for
    it.

    The element is then zero. The vector may be an array, or MLlib's dense or sparse one.
    """
    if isinstance(kind, types.ArrayType):
        value, size = as_double(sql.get(vector, index), kind.elementType), sql.size(vector)
    else:
        parts = sql.unwrap_udt(vector) if isinstance(kind, types.UserDefinedType) else vector
        is_dense = parts["type"] == _DENSE
        place = sql.array_position(parts["indices"], index).cast("int") - 1
        sparse = sql.when(place < 0, 0.0).otherwise(sql.get(parts["values"], place))
        value = sql.when(is_dense, sql.get(parts["values"], index)).otherwise(sparse)
        size = sql.when(is_dense, sql.size(parts["values"])).otherwise(parts["size"])
    is_short = vector.isNotNull() & (size <= index)
    return sql.when(is_short, 0.0).otherwise(value), is_short


def without_time(text: Expression) -> Expression:
    """Return an expression for the text without any time of day that follows a date."""
    # (?U) gives Java the same classes of spaces and letters as Polars has.
    text = sql.regexp_replace(text, f"(?U){dates.TIME_OF_DAY}", "$1")
    return sql.regexp_replace(text, dates.COMPACT_TIMESTAMP, "$1-$2-$3")


def start_of_day(name: str, *, is_text: bool) -> Expression:
    """Return an expression that rounds an Excel serial, a Unix time or the like down to the start of its day.

    It reads the column `name`, and is null for any other value.
    """
    number = rf"regexp_extract({name}, r'(?U)^\s*([0-9]{{5,19}})(?:[.,][0-9]*)?\s*$')" if is_text else name
    whole = sql.expr(f"try_cast({number} AS BIGINT)")
    step = sql.coalesce(*(sql.when(whole >= size, step) for size, step in _STEPS.items()), sql.lit(1))
    return sql.when(whole >= _FIRST_SERIAL, whole - whole % step)
