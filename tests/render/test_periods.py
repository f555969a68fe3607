import pytest

from stakes.render.periods import each_period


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
    assert each_period(per) == words
