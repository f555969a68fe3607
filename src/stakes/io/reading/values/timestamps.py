"""This module cuts whole columns of timestamps down to days, so that Python sees each day once and not each row."""

from datetime import date

import polars as pl

from stakes.io.reading.values import dates

_EPOCH, _EXCEL_EPOCH = date(1970, 1, 1), date(1899, 12, 30)
# SAS, Stata and R count from other days than Excel and Unix. Their numbers fall outside these years, and so fail.
_FIRST_DAY, _YEARS_AHEAD = date(1990, 1, 1), 5
_SECONDS_A_DAY = 86_400
_ISO = r"^[0-9]{4}-[0-9]{2}-[0-9]{2}[ T][0-9]{2}:[0-9]{2}:[0-9]{2}(?:\.[0-9]+)?(?:Z|[+-][0-9:]+)?$"


def without_time(text: pl.Series) -> pl.Series:
    """Return the texts without any time of day that follows a date."""
    if not (text.str.len_bytes() > len("2024-01-31")).any():
        return text
    if text.head(1).str.contains(_ISO).all() and text.str.contains(_ISO).all():  # Several times quicker.
        return text.str.head(len("2024-01-31"))
    text = text.str.strip_chars().str.replace(dates.TIME_OF_DAY, "${1}")
    return text.str.replace(dates.COMPACT_TIMESTAMP, "${1}-${2}-${3}")


def days_of_numbers(values: pl.Series) -> pl.Series:
    """Return the day of each Excel serial, Unix time in UTC or number such as 20240131235959, and null for others.

    A serial or a Unix time counts only if it falls between 1990 and five years from now.
    """
    if values.dtype == pl.String:
        whole = values.str.strip_chars().str.extract(r"^([0-9]{5,19})(?:[.,][0-9]*)?$").cast(pl.Int64, strict=False)
    else:
        whole = values.cast(pl.Int64, strict=False)
    number = pl.col("number")
    first, last = ((day - _EPOCH).days for day in (_FIRST_DAY, date(date.today().year + _YEARS_AHEAD, 12, 31)))
    counts = [number - (_EPOCH - _EXCEL_EPOCH).days, *(number // (_SECONDS_A_DAY * 1000**unit) for unit in range(4))]
    counted = pl.coalesce(pl.when(days.is_between(first, last)).then(days) for days in counts).cast(pl.Date)
    written = pl.coalesce(
        pl.when(number.is_between(19_000_101 * clock, 29_991_232 * clock)).then(number // clock)
        for clock in (1, 10**4, 10**6)
    )
    day = pl.coalesce(counted, written.cast(pl.String).str.to_date("%Y%m%d", strict=False))
    return whole.to_frame("number").select(day).to_series()
