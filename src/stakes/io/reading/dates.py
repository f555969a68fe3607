"""The usual spellings of a day."""

import re
from datetime import date

from stakes.io.reading.date_words import is_weekday, month_named, unaccented

_SECONDS = r"[0-9]{2}(?:[.,:][0-9]+)?"
_CLOCKS = [
    # Also as in SAS's 02JAN2024:10:30:00, and with the half of the day first, as in Chinese, Japanese and Korean.
    rf"(?:T|:|_|\.?,?\s+(?:(?:at|à|um|-)\s+|(?:[上下]午|午[前後]|오[전후])\s*)?)[0-9]{{1,2}}[:h][0-9]{{2}}(?::{_SECONDS})?",
    # Oracle's 10-JAN-24 08.16.49.000000000 PM, and DB2's 2024-01-10-20.16.49.000000.
    rf"(?:,?\s+|-)[0-9]{{1,2}}\.[0-9]{{2}}\.{_SECONDS}",
    r",?\s+[0-9]{1,2}\.[0-9]{2}$",
]
_ZONE = (
    r"(?:\s*(?:[A-Z]+(?:/[A-Z_]+)+|Z|[A-Z]{3,4}))?(?:\s*[+-][0-9]{1,2}(?::?[0-9]{2})?)?"
    r"(?:\s+[A-Z]{3,4}|\s*\[[^\]]*\]|\s*\([^)]*\))?"
)
# For Polars and Spark: the time that follows a date, whose last digit is group 1. C's ctime has the year after it.
TIME_OF_DAY = rf"(?i)([0-9]|日|일)(?:{'|'.join(_CLOCKS)})(?:\s*[ap]\.?\s?m\.?)?{_ZONE}"
# As 20240131T0930. The groups are the year, the month and the day.
COMPACT_TIMESTAMP = r"^([0-9]{4})([0-9]{2})([0-9]{2})T[0-9]{4}.*"

_YEAR, _DAY, _NAME = r"(?P<y>\d{4}|\d\d)", r"(?P<d>\d\d?)(?:st|nd|rd|th|er|º)?", r"(?P<m>[^\W\d]{3,12})\.?"
_BETWEEN = r"(?:[-/. ]| del? | of )?"
_CLEAR = [
    r"(?P<y>\d{4})([-/]|\. ?)(?P<m>\d\d?|[^\W\d]{3,12})\2(?P<d>\d\d?)\.?",
    r"(?P<y>\d{4}) ?[年년] ?(?P<m>\d\d?) ?[月월] ?(?P<d>\d\d?) ?[日일]",
    rf"{_DAY}\.?{_BETWEEN}{_NAME},?{_BETWEEN}{_YEAR}(?: [\u0433r]\.?)?",
    rf"{_NAME}[-/ ]{_DAY},?[-/ ]{_YEAR}",
]
_COMPACT = r"(?P<y>\d{4})(?P<m>\d\d)(?P<d>\d\d)"
_WHOLE_MONTH = [r"(?P<y>\d{4})[-/m]?(?P<m>\d\d)", r"(?P<m>\d\d?)[-/.](?P<y>\d{4})", rf"{_NAME}[- ]?(?P<y>\d{{4}})"]
_EITHER_ORDER = r"(\d\d?)([-/])(\d\d?)\2(\d{4}|\d\d)|(\d\d?)(\.) ?(\d\d?)\. ?(\d{4})\.?|(\d\d)(\.)(\d\d)\.(\d\d)"


def readings(text: str, period: str | None) -> dict[str, date]:
    """The day that a text means under each order, dmy and mdy, in which it is a day at all."""
    text = " ".join(unaccented(text).split())
    first, _, rest = text.partition(" ")
    # `mar` may be a month or a weekday, so the whole text is tried first.
    return _readings(text, period) or (_readings(rest, period) if is_weekday(first.rstrip(".,")) else {})


def _readings(text: str, period: str | None) -> dict[str, date]:
    # 20240102 and 202401 could be any code, unless a period says that the column holds dates.
    for pattern in [*_CLEAR, *([_COMPACT] if period else []), *(_WHOLE_MONTH if period == "month" else [])]:
        if match := re.fullmatch(pattern, text):
            day = _day(match["y"], match["m"], match.groupdict().get("d", "1"))
            return {"dmy": day, "mdy": day} if day else {}
    if match := re.fullmatch(_EITHER_ORDER, text):
        first, _, second, year = (part for part in match.groups() if part)
        days = {"dmy": _day(year, second, first), "mdy": _day(year, first, second)}
        return {order: day for order, day in days.items() if day}
    return {}


def spell(day: date, period: str | None) -> str:
    if period == "week":
        year, week, _ = day.isocalendar()
        return f"{year:04}-W{week:02}"
    return day.isoformat()[:7] if period == "month" else day.isoformat()


def _day(year: str, month: str, day: str) -> date | None:
    century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
    try:
        return date(century + int(year), month_named(month) or int(month), int(day))
    except ValueError:
        return None
