"""Spark's numeric types and vectors, as the doubles that the local reader would give."""

from pyspark.sql import Column as Expression
from pyspark.sql import functions as sql
from pyspark.sql import types

from stakes.io.reading.vectors import MLLIB_FIELDS

NUMERIC = (types.NumericType, types.BooleanType, types.NullType)
_DENSE = 1


def as_double(value: Expression, kind: types.DataType) -> Expression:
    """By way of text, a decimal or a 32-bit float gives the double that the same figure in a CSV does."""
    if isinstance(kind, types.FloatType):
        return _shortest_decimal(value)
    return (value.cast("string") if isinstance(kind, types.DecimalType) else value).cast("double")


def _shortest_decimal(single: Expression) -> Expression:
    """Before version 19, Java writes needless digits for floats from 2^25, and for some powers of two up to 2^-27."""
    exact = single.cast("double")
    size = sql.abs(exact)
    value = sql.when(
        size.between(2.0**-126, 2.0**-27) | size.between(2.0**25, 2.0**128), _fewest_digits(single, exact)
    ).otherwise(single.cast("string"))
    return value.cast("double")


def _fewest_digits(single: Expression, exact: Expression) -> Expression:
    """Six digits stand for any fewer, and nine always suffice."""
    *shorter, longest = (sql.format_string(f"%.{digits - 1}e", exact) for digits in range(6, 10))
    return sql.coalesce(*(sql.when(text.cast("float") == single, text) for text in shorter), longest)


def is_vector(kind: types.DataType) -> bool:
    """An array of numbers, or MLlib's vector, which is a plain struct once another tool has copied it."""
    if isinstance(kind, types.ArrayType):
        return isinstance(kind.elementType, types.NumericType)
    plain = kind.sqlType() if isinstance(kind, types.UserDefinedType) else kind
    return isinstance(plain, types.StructType) and plain.names == MLLIB_FIELDS


def element(vector: Expression, kind: types.DataType, index: int) -> tuple[Expression, Expression]:
    """The double at an index, or zero past the end; and whether it is past the end."""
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
