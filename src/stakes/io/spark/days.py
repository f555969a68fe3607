"""Timestamps cut down to one value a day, so that few distinct texts reach the local reader, which names the days."""

from pyspark.sql import Column as Expression
from pyspark.sql import functions as sql

from stakes.io.reading import dates

_DAY = 86_400
# From what size a number has what step from day to day: Unix nanoseconds and microseconds, 20240131235959, Unix
# milliseconds, 202401312359, and Unix seconds. Smaller numbers count days.
_STEPS = {
    10**17: _DAY * 10**9,
    10**14: _DAY * 10**6,
    10**13: 10**6,
    4 * 10**11: _DAY * 10**3,
    10**11: 10**4,
    10**8: _DAY,
}
_FIRST_SERIAL = 10_000


def without_time(text: Expression) -> Expression:
    # (?U) gives Java the same classes of spaces and letters as Polars has.
    text = sql.regexp_replace(text, f"(?U){dates.TIME_OF_DAY}", "$1")
    return sql.regexp_replace(text, dates.COMPACT_TIMESTAMP, "$1-$2-$3")


def start_of_day(name: str, *, is_text: bool) -> Expression:
    """For an Excel serial, a Unix time or the like in column `name`, the first such number of its day. Else null."""
    number = rf"regexp_extract({name}, r'(?U)^\s*([0-9]{{5,19}})(?:[.,][0-9]*)?\s*$')" if is_text else name
    whole = sql.expr(f"try_cast({number} AS BIGINT)")
    step = sql.coalesce(*(sql.when(whole >= size, step) for size, step in _STEPS.items()), sql.lit(1))
    return sql.when(whole >= _FIRST_SERIAL, whole - whole % step)
