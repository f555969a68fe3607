"""`--test-from`: tune on the past, and judge on what came after."""

from datetime import date, datetime

import polars as pl
import pytest

import stakes

DAYS = [date(2026, *day) for day in ((1, 5), (3, 1), (1, 20), (2, 11), (3, 19), (2, 28), (4, 2))]
CASES = pl.DataFrame({"day": DAYS, "y": [0, 1, 1, 0, 0, 1, 1], "s": [0.2, 0.5, 0.6, 0.4, 0.7, 0.8, 0.9]})
LINE = "evaluate c.csv --actual y --score s --fp 1 --fn 5"


def judged(cases, test_from="day=2026-03-01", **options):
    costs = stakes.Costs.binary(fp=1, fn=5)
    return stakes.evaluate(cases, costs, actual="y", score="s", **{"test_from": test_from, **options})


@pytest.mark.parametrize(
    "days",
    [
        DAYS,
        [datetime(day.year, day.month, day.day, 23, 59) for day in DAYS],
        [f"{day:%Y-%m-%d} 00:00" for day in DAYS],
        [f"{day:%d/%m/%Y}" for day in DAYS],
        [f"{day:%m/%d/%Y}" for day in DAYS],
        [f"{day:%d %b %Y}" for day in DAYS],
    ],
)
def test_the_date_itself_is_judged(days):
    # The four earlier cases part at 0.6. Of the later three, that misses the 0.5 and flags the 0.7 in vain.
    tuned = judged(CASES.with_columns(day=pl.Series(days)))["s tuned"]
    assert (tuned.threshold, tuned.basis, tuned.cases, tuned.total_cost) == (0.6, "held-out", 3, 6)


def test_it_equals_a_split_by_marks():
    from stakes.cli.simulated import claims

    cases = claims()[::5].select("day", "amount", "region", y=pl.col("outcome") == "fraud", s="new_model")
    marked = cases.with_columns(
        part=pl.when(pl.col("day").cast(pl.String) < "2026-02-10").then(pl.lit("train")).otherwise(pl.lit("later"))
    )
    more = {"capacity": 3, "per": "day", "by": "day:week"}
    by_date, by_mark = judged(cases, "day=2026-02-10", **more), judged(marked, None, split="part", **more)
    assert by_date.to_dict() == by_mark.to_dict() | {"judged_from": "2026-02-10"}
    assert "from 2026-02-10 on" in (words := " ".join(str(by_date).split())) and "set on earlier ones" in words


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--test-from day=2026-05-01", "leaves no rows to judge on: 'day' runs from 2026-01-05 to 2026-04-02"),
        ("--test-from day=2026-01-05", "leaves no rows to tune on"),
        ("--test-from day=01/03/2026", "a date with the year first"),
        ("--test-from 'day>=2026-03-01'", "as in opened=2026-03-01"),
        ("--test-from day=2026-02-30", "There is no day"),
        ("--test-from s=2026-03-01", "which is not a date"),
        ("--test-from date=2026-03-01", "has no column 'date' (--test-from)"),
        ("--test-from day=2026-03-01 --in-sample", "Give only one of"),
        ("--test-from day=2026-03-01 --train old", "--train has no effect"),
    ],
)
def test_refusals(shell, options, words):
    CASES.write_csv("c.csv")
    shell.refuses(f"{LINE} {options}", words)


def test_a_case_with_no_date_is_on_neither_side(shell):
    shell.write("c.csv", CASES.write_csv() + ",1,0.1\n")
    shell.refuses(f"{LINE} --test-from day=2026-03-01", "--drop-missing")
    assert shell.json(f"{LINE} --test-from day=2026-03-01 --drop-missing")["s tuned"]["total_cost"] == 6
