"""This module reads the usual spellings of a day, in several languages."""

import re
import unicodedata
from datetime import date
from functools import cache

from stakes.core.labels import DAY_OR_MONTH

# The names are in lower case and without accents. Polish and Russian have the form that follows a day's number.
_MONTHS = {
    "English": "january february march april may june july august september october november december",
    "German": "januar februar marz april mai juni juli august september oktober november dezember",
    "French": "janvier fevrier mars avril mai juin juillet aout septembre octobre novembre decembre",
    "Spanish": "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "Italian": "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "Portuguese": "janeiro fevereiro marco abril maio junho julho agosto setembro outubro novembro dezembro",
    "Dutch": "januari februari maart april mei juni juli augustus september oktober november december",
    "Swedish": "januari februari mars april maj juni juli augusti september oktober november december",
    "Danish": "januar februar marts april maj juni juli august september oktober november december",
    "Norwegian": "januar februar mars april mai juni juli august september oktober november desember",
    "Polish": "stycznia lutego marca kwietnia maja czerwca lipca sierpnia wrzesnia pazdziernika listopada grudnia",
    "Turkish": "ocak subat mart nisan mayis haziran temmuz agustos eylul ekim kasim aralik",
    "Russian": "января февраля марта апреля мая июня июля августа сентября октября ноября декабря",
}
_OTHER_SPELLINGS = {"janner": 1, "mrz": 3, "maerz": 3, "mrt": 3, "маи": 5, "setiembre": 9}
_WEEKDAYS = """
    monday tuesday wednesday thursday friday saturday sunday montag dienstag mittwoch donnerstag freitag samstag sonntag
    lundi mardi mercredi jeudi vendredi samedi dimanche lunes martes miercoles jueves viernes sabado domingo
    lunedi martedi mercoledi giovedi venerdi sabato domenica maandag dinsdag woensdag donderdag vrijdag zaterdag zondag
    segunda-feira terca-feira quarta-feira quinta-feira sexta-feira
"""

_SECONDS = r"[0-9]{2}(?:[.,:][0-9]+)?"
_CLOCKS = [
    # 10:30 or SAS's 02JAN2024:10:30:00, perhaps with the half of the day first, as in Chinese, Japanese and Korean.
    rf"(?:T|:|_|\.?,?\s+(?:(?:at|à|um|-)\s+|(?:[上下]午|午[前後]|오[전후])\s*)?)[0-9]{{1,2}}[:h][0-9]{{2}}(?::{_SECONDS})?",
    # Oracle's 10-JAN-24 08.16.49.000000000 PM, and DB2's 2024-01-10-20.16.49.000000.
    rf"(?:,?\s+|-)[0-9]{{1,2}}\.[0-9]{{2}}\.{_SECONDS}",
    r",?\s+[0-9]{1,2}\.[0-9]{2}$",
]
_ZONE = (
    r"(?:\s*(?:[A-Z]+(?:/[A-Z_]+)+|Z|[A-Z]{3,4}))?(?:\s*[+-][0-9]{1,2}(?::?[0-9]{2})?)?"
    r"(?:\s+[A-Z]{3,4}|\s*\[[^\]]*\]|\s*\([^)]*\))?"
)
# This matches the time after a date, in Polars and Spark. Group 1 is the date's last character. What follows the time
# is not matched, since C's ctime has the year there.
TIME_OF_DAY = rf"(?i)([0-9]|日|일)(?:{'|'.join(_CLOCKS)})(?:\s*[ap]\.?\s?m\.?)?{_ZONE}"
# As 20240131T0930. The groups are the year, the month and the day.
COMPACT_TIMESTAMP = r"^([0-9]{4})([0-9]{2})([0-9]{2})T[0-9]{4}.*"

_YEAR, _DAY, _NAME = r"(?P<y>\d{4}|\d\d)", r"(?P<d>\d\d?)(?:st|nd|rd|th|er|º)?", r"(?P<m>[^\W\d]{3,12})\.?"
_BETWEEN = r"(?:[-/. ]| del? | of )?"
_UNAMBIGUOUS = [
    r"(?P<y>\d{4})([-/]|\. ?)(?P<m>\d\d?|[^\W\d]{3,12})\2(?P<d>\d\d?)\.?",
    r"(?P<y>\d{4}) ?[年년] ?(?P<m>\d\d?) ?[月월] ?(?P<d>\d\d?) ?[日일]",
    rf"{_DAY}\.?{_BETWEEN}{_NAME},?{_BETWEEN}{_YEAR}(?: [\u0433r]\.?)?",
    rf"{_NAME}[-/ ]{_DAY},?[-/ ]{_YEAR}",
]
_COMPACT = r"(?P<y>\d{4})(?P<m>\d\d)(?P<d>\d\d)"
_WHOLE_MONTH = [r"(?P<y>\d{4})[-/m]?(?P<m>\d\d)", r"(?P<m>\d\d?)[-/.](?P<y>\d{4})", rf"{_NAME}[- ]?(?P<y>\d{{4}})"]
_EITHER_ORDER = r"(\d\d?)([-/])(\d\d?)\2(\d{4}|\d\d)|(\d\d?)(\.) ?(\d\d?)\. ?(\d{4})\.?|(\d\d)(\.)(\d\d)\.(\d\d)"


def unaccented(text: str) -> str:
    """Return the text in lower case and without accents."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFD", text.lower().replace("\u0131", "i"))
    return unicodedata.normalize("NFC", "".join(letter for letter in letters if not unicodedata.combining(letter)))


@cache
def month_named(word: str) -> int | None:
    """Return the number of the month whose name starts with `word`, in any known language.

    Return None if the word is shorter than three letters, or fits no month or several.
    """
    names = [(name, number) for year in _MONTHS.values() for number, name in enumerate(year.split(), 1)]
    months = {number for name, number in [*names, *_OTHER_SPELLINGS.items()] if name.startswith(word)}
    return months.pop() if len(word) >= 3 and len(months) == 1 else None


def is_weekday(word: str) -> bool:
    """Return whether the word is a weekday's name in a known language, or its first two or more letters."""
    return len(word) >= 2 and any(name.startswith(word) for name in _WEEKDAYS.split())


def readings(text: str, period: str | None) -> dict[str, date]:
    """Parse a date, and return the day that it means with the day first (key "dmy") and with the month first ("mdy").

    An order in which it is no valid day is left out, so the result is empty if it is no date. With a `period`, 20240102
    counts as a date too, and with "month" so does 2024-01.
    """
    text = " ".join(unaccented(text).split())
    first, _, rest = text.partition(" ")
    # `mar` may be a month or a weekday, so the whole text is tried first.
    return _days_by_order(text, period) or (_days_by_order(rest, period) if is_weekday(first.rstrip(".,")) else {})


def _days_by_order(text: str, period: str | None) -> dict[str, date]:
    """Parse a date, and return its day under each order that fits it, keyed by "dmy" and "mdy". No date gives {}.

    The text must be in lower case, with no weekday before it. With a `period`, 20240102 counts as a date too.
    """
    # 20240102 and 202401 could be any code, unless a period says that the column holds dates.
    whole_months = _WHOLE_MONTH if period in ("month", DAY_OR_MONTH) else []
    for pattern in [*_UNAMBIGUOUS, *([_COMPACT] if period else []), *whole_months]:
        if match := re.fullmatch(pattern, text):
            day = _day(match["y"], match["m"], match.groupdict().get("d", "1"))
            return {"dmy": day, "mdy": day} if day else {}
    if match := re.fullmatch(_EITHER_ORDER, text):
        first, _, second, year = (part for part in match.groups() if part)
        days = {"dmy": _day(year, second, first), "mdy": _day(year, first, second)}
        return {order: day for order, day in days.items() if day}
    return {}


def spell(day: date, period: str | None) -> str:
    """Return the label of a day's period: 2024-W05 for "week", 2024-01 for "month", or else 2024-01-31."""
    if period == "week":
        year, week, _ = day.isocalendar()
        return f"{year:04}-W{week:02}"
    return day.isoformat()[:7] if period == "month" else day.isoformat()


def _day(year: str, month: str, day: str) -> date | None:
    """Return the date with these parts, or None if there is none. The month may be a name, and the year two digits."""
    century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
    try:
        return date(century + int(year), month_named(month) or int(month), int(day))
    except ValueError:
        return None
