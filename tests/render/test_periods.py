"""A limit for each day, week or month is worded as such, and one for any other column by that column's name."""

from types import SimpleNamespace

import pytest

from stakes.core.results import Period
from stakes.render.wording.periods import each_period

NO_DATES = SimpleNamespace(period=None)


@pytest.mark.parametrize(
    ("per", "words"),
    [
        ("day", "a day"),
        ("Day", "a day"),
        ("date:day", "a day"),
        ("created:day", "a day"),
        ("week", "a week"),
        ("day:week", "a week"),
        ("opened:Month", "a month"),
        ("region", "for each region"),
        ("weekday", "for each weekday"),
        ("site:code", "for each site:code"),
    ],
)
def test_each_period(per, words):
    assert each_period(NO_DATES, per) == words


def test_a_column_of_dates_is_spoken_of_by_their_spacing():
    findings = SimpleNamespace(period=Period("week", "Application Date", 12, 100.0))
    assert each_period(findings, "Application Date") == "a week"
    assert each_period(findings, "region") == "for each region"
