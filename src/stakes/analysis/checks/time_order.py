"""Tells whether the segments of a column are periods of time, and in which order they came."""

import re
from collections.abc import Sequence

from stakes.core.labels import name_key
from stakes.io.reading.values.dates import month_named, unaccented

_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d")
_WORDS_OF_TIME = re.compile("day|date|week|month|quarter|year|period|vintage|cohort|time")


def are_periods(column: str, labels: Sequence[str]) -> bool:
    """Return whether a column's labels are periods, going by its name or by a year or a month in every label."""
    return bool(_WORDS_OF_TIME.search(name_key(column))) or all(_YEAR.search(x) or _months(x) for x in labels)


def in_order_of_time(labels: Sequence[str]) -> list[int]:
    """Return the positions of these periods from the earliest to the latest, or none if their order is in doubt."""
    places = [_time_sort_key(label) for label in labels]
    if not all(places):
        return []
    # Without a year, periods such as 11, 12 and 1 may run over the new year. Then they have a gap in their numbers.
    numbers = {
        place[0] for label, place in zip(labels, places, strict=True) if len(place) == 1 and not _YEAR.search(label)
    }
    if numbers and max(numbers) - min(numbers) >= len(numbers):
        return []
    return sorted(range(len(labels)), key=places.__getitem__)


def _time_sort_key(label: str) -> list[int]:
    """Return numbers that sort labels such as 2026-W05, Q1 2026, 31JAN2026 or Mar-26.

    There are none for a label whose order is in doubt, such as 01/02/2026.
    """
    years, months = [int(year) for year in _YEAR.findall(label)[:1]], _months(label)
    numbers = [int(digits) for digits in re.findall(r"\d+", _YEAR.sub(" ", label, count=1))]
    if len(numbers) > 1 and not _YEAR.match(label):
        return []
    return [*years, *months, *numbers] if years else [*numbers, *months]


def _months(label: str) -> list[int]:
    """Return the number of each month that the label names in words."""
    return [month for word in re.findall(r"[^\W\d]+", unaccented(label)) if (month := month_named(word))]
