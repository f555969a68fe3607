"""The usual spellings of a day."""

import re
from datetime import date

PERIODS = ("day", "week", "month")
# For Polars: the time that follows a date, also in SAS's 02JAN2024:10:30:00.
TIME_OF_DAY = r"(?i)([0-9])(?:T|,?\s+|:)[0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:[.,][0-9]+)?)?\s*(?:[ap]\.?m\.?)?\s*(?:Z|[A-Z]{3,4})?\s*(?:[+-][0-9]{2}(?::?[0-9]{2})?)?$"  # noqa: E501

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {
    spelling: number for number, name in enumerate(_MONTH_NAMES.split(), 1) for spelling in (name, name[:3], name[:4])
}
_WEEKDAY = r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? "
_YEAR, _DAY, _NAME = r"(?P<y>\d{4}|\d\d)", r"(?P<d>\d\d?)(?:st|nd|rd|th)?", r"(?P<m>[a-z]{3,9})\.?"
_CLEAR = [
    r"(?P<y>\d{4})([-/.])(?P<m>\d\d?|[a-z]{3})\2(?P<d>\d\d?)",
    r"(?P<y>\d{4})年(?P<m>\d\d?)月(?P<d>\d\d?)日",
    rf"{_DAY}\.?[-/ ]?{_NAME},?[-/ ]?{_YEAR}",
    rf"{_NAME}[-/ ]{_DAY},?[-/ ]{_YEAR}",
]
_COMPACT = r"(?P<y>\d{4})(?P<m>\d\d)(?P<d>\d\d)"
_WHOLE_MONTH = [r"(?P<y>\d{4})[-/m]?(?P<m>\d\d)", r"(?P<m>\d\d?)[-/.](?P<y>\d{4})", rf"{_NAME}[- ]?(?P<y>\d{{4}})"]
_EITHER_ORDER = r"(\d\d?)([-/])(\d\d?)\2(\d{4}|\d\d)|(\d\d?)(\.) ?(\d\d?)\. ?(\d{4})|(\d\d)(\.)(\d\d)\.(\d\d)"


def readings(text: str, period: str | None) -> dict[str, date]:
    """The day that a text means under each order, dmy and mdy, in which it is a day at all."""
    text = re.sub(_WEEKDAY, "", " ".join(text.lower().split()))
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
        return date(century + int(year), _MONTHS.get(month) or int(month), int(day))
    except ValueError:
        return None
