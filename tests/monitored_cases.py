"""A small policy whose figures are known by hand, and later cases for it.

Of 1,000 cases, 500 score 0.8 and 400 of those are positive. The other 500 score 0.1, and 50 are positive. At 1 for a
false alarm and 5 for a miss, the rule flags the first half and promises (100 + 5 x 50) / 1,000 = 0.35 a case.
"""

from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

import stakes

USUAL = (400, 100, 50, 450)  # caught, false alarms, missed, rightly passed
COSTS = stakes.Costs.binary(fp=1, fn=5)
MONDAY = date(2026, 1, 5)  # of the week 2026-W02


def weeks(*counts, **columns):
    """One row for each of the four kinds of case in each week, with its number in `n`."""
    rows = [
        {"day": MONDAY + timedelta(weeks=week), "s": score, "y": outcome, "n": n}
        for week, own in enumerate(counts)
        for score, outcome, n in zip((0.8, 0.8, 0.1, 0.1), (1, 0, 1, 0), own, strict=True)
    ]
    return pl.DataFrame(rows).with_columns(**columns)


def policy(costs=COSTS, cases=None, **options):
    """It has been through a file, as a monitored policy has."""
    cases = weeks(USUAL) if cases is None else cases
    with TemporaryDirectory() as folder:
        path = Path(folder, "policy.json")
        stakes.evaluate(cases, costs, actual="y", score="s", frequency="n", in_sample=True, save=path, **options)
        return stakes.load_policy(path)


def look(cases, saved=None, **options):
    options = {"date": "day", "every": "week", "matures": "0d", "as_of": "2030-01-01", "frequency": "n", **options}
    return stakes.monitor(saved or policy(), cases, **options)


def without_outcomes(cases, saved=None, **options):
    return look(cases.drop("y"), saved, matures=None, as_of=None, **options)


def blank_where(cases, condition):
    return cases.with_columns(y=pl.when(~condition).then("y"))


def words(result):
    return " ".join(str(result).split())


def kinds(alarms):
    return [alarm.kind for alarm in alarms]
