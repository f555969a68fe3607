"""The dates of SAS, SPSS and Stata. Each is stored as a number, and only its display format says what that counts.

pyreadstat knows only some formats. It takes lists of more, but keeps them for the whole process, and they cannot
overrule its own, where SAS's DTDATE counts days and not seconds.
"""

import re
from collections.abc import Callable
from datetime import date
from functools import partial

import polars as pl

from stakes.io.reading.signatures import SAS, SAS_TRANSPORT, SPSS, STATA

_SECONDS_A_DAY = 86_400
_FIRST_YEAR = 1960
_START, _SPSS_START, _UNIX_START = date(_FIRST_YEAR, 1, 1), date(1582, 10, 14), date(1970, 1, 1)

# It gives None if the numbers cannot be what their format says.
Conversion = Callable[[pl.Series], pl.Series | None]


def _timestamps(counts: pl.Series, start: date = _START, per_second: float = 1) -> pl.Series | None:
    seconds = counts / per_second + (start - _UNIX_START).total_seconds()
    first, last = ((day - _UNIX_START).total_seconds() for day in (date.min, date.max))
    if not seconds.is_between(first, last + _SECONDS_A_DAY, closed="left").all():
        return None
    # In two parts, because a double does not hold the microseconds of a far year.
    whole = seconds.floor()
    fraction = (counts - (whole - (start - _UNIX_START).total_seconds()) * per_second) / per_second
    return (whole.cast(pl.Int64) * 10**6 + (fraction * 10**6).round().cast(pl.Int64)).cast(pl.Datetime("us"))


def _days(counts: pl.Series, start: date = _START, per_day: int = 1) -> pl.Series | None:
    midnights = _timestamps(counts // per_day * _SECONDS_A_DAY, start)
    return None if midnights is None else midnights.dt.date()


def _durations(seconds: pl.Series) -> pl.Series | None:
    durations = (seconds * 10**6).round().cast(pl.Int64, strict=False).cast(pl.Duration("us"))
    return durations if durations.count() == seconds.count() else None


def _times(counts: pl.Series, otherwise: Conversion, per_second: int = 1) -> pl.Series | None:
    """A format that shows only the clock may stand on more than a time of day."""
    microseconds = (counts * (10**6 // per_second)).round()
    if not microseconds.is_between(0, _SECONDS_A_DAY * 10**6, closed="left").all():
        return otherwise(counts)
    return (microseconds.cast(pl.Int64) * 1000).cast(pl.Time)


def _periods(counts: pl.Series, a_year: int) -> pl.Series | None:
    """The first day of each. Stata's year has exactly 52 weeks, of which the first starts on 1 January."""
    if not (counts // a_year + _FIRST_YEAR).is_between(date.min.year, date.max.year).all():
        return None
    periods = pl.lit(counts).floor().cast(pl.Int64)
    year, period = periods // a_year + _FIRST_YEAR, periods % a_year
    if a_year == 52:
        return pl.select(pl.date(year, 1, 1) + pl.duration(weeks=period)).to_series()
    return pl.select(pl.date(year, period * (12 // a_year) + 1, 1)).to_series()


_SAS_WIDTH, _SAS_ISO = r"\d*\.?\d*", "(?:B|E|IS)8601"
_SAS_DAYS = (
    "DATE|DAY|DOWNAME|JULDAY|JULIAN|MONNAME|MONTH|MONYY|QTRR?|YEAR|YYMON|MINGUO|NENGO|HDATE|HEBDATE|PDJUL[GI]"
    "|(?:DDMMYY|MMDDYY|YYMMDD)[BCDNPS]?|(?:MMYY|YYMM|YYQR?)[CDNPS]?|(?:WEEK|WORD)DAT[EX]|WEEKDAY|(?:YY)?WEEK[UVW]"
    f"|{_SAS_ISO}DA|NLDATE[A-Z]*|[A-Z]{{3}}DF(?:DD|DE|DN|DWN|MN|MY|WDX|WKX)"
)
_SAS_TIMESTAMPS = (
    f"DATETIME|DATEAMPM|MDYAMPM|DT(?:DATE|MONYY|WKDATX|YEAR|YYQC)|{_SAS_ISO}(?:D[NTXZ]|LX)|NLDATM[A-Z]*|[A-Z]{{3}}DFDT"
)
_SAS_TIMES = f"TIME|TIMEAMPM|HHMM|{_SAS_ISO}(?:T[MXZ]|LZ)|NLTIM(?:E|AP)"
_SAS: dict[str, Conversion] = {
    f"(?i:{_SAS_DAYS}){_SAS_WIDTH}": _days,
    f"(?i:{_SAS_TIMESTAMPS}){_SAS_WIDTH}": _timestamps,
    f"(?i:{_SAS_TIMES}){_SAS_WIDTH}": partial(_times, otherwise=_durations),
    f"(?i:TOD){_SAS_WIDTH}": partial(_times, otherwise=_timestamps),
}
_SPSS: dict[str, Conversion] = {
    r"(?:[AEJS]?DATE|MOYR|QYR|WKYR)[\d.]*": partial(_days, start=_SPSS_START, per_day=_SECONDS_A_DAY),
    r"(?:DATETIME|YMDHMS)[\d.]*": partial(_timestamps, start=_SPSS_START),
    r"D?TIME[\d.]*": partial(_times, otherwise=_durations),
}
_stata_timestamps = partial(_timestamps, per_second=1000)
# The first that fits counts. The letters after the unit say only how it is shown.
_STATA: dict[str, Conversion] = {
    "%-?t?d.*": _days,
    "%-?t[cC][Hh].*": partial(_times, otherwise=_stata_timestamps, per_second=1000),
    "%-?t[cC].*": _stata_timestamps,
    "%-?tw.*": partial(_periods, a_year=52),
    "%-?tm.*": partial(_periods, a_year=12),
    "%-?tq.*": partial(_periods, a_year=4),
    "%-?th.*": partial(_periods, a_year=2),
}
_CONVERSIONS = {SAS: _SAS, SAS_TRANSPORT: _SAS, SPSS: _SPSS, STATA: _STATA}


def as_dates(numbers: pl.Series, file_format: str, display_format: str) -> pl.Series | None:
    """None if the format is no date's or time's, or if a number would fall outside the years 1 to 9999."""
    for pattern, convert in _CONVERSIONS[file_format].items():
        if re.fullmatch(pattern, display_format):
            return convert(numbers.cast(pl.Float64).fill_nan(None))
    return None
