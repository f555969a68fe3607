"""Limits in cases or money on a file that lacks some of each batch, and on one that lacks only whole batches."""

import polars as pl
import pytest

from stakes import Costs, StakesError, evaluate

COSTS = Costs.binary(fp=1, fn=5)
ASKED = {"actual": "y", "score": "s", "frequency": "n", "in_sample": True}
ONE_DAY = [(0.8, 1, 400), (0.8, 0, 100), (0.1, 1, 50), (0.1, 0, 450)]
DAYS = pl.DataFrame(
    [(f"2026-{day}", era, *row) for day, era in (("01-30", 1), ("01-31", 1), ("02-01", 2)) for row in ONE_DAY],
    ["day", "era", "s", "y", "n"],
    orient="row",
)


@pytest.mark.parametrize(
    "limit", ["--capacity 100", "--budget 100 --spend 2", "--staff 10:5", "--capacity 9 --realtime"]
)
def test_a_prevalence_does_not_say_how_full_a_batch_is(shell, limit):
    DAYS.write_csv("c.csv")
    line = f"evaluate c.csv --actual y --score s --frequency n --fp 1 --fn 5 --prevalence 2% {limit}"
    daily = f"{line} --per day --volume 9000"
    shell.refuses(daily, "--weight", "--trust 'day'")
    assert ("--capacity 5%" in shell.attempt(daily).err) == ("--capacity" in limit)
    shell.refuses(line, "--weight", "--volume")


@pytest.mark.parametrize(
    ("settled", "flagged"),
    [
        ({"capacity": 100, "per": "day", "trust": "day"}, 300),
        ({"capacity": 100, "per": "day", "weight": "era"}, 300),
        ({"capacity": 100, "volume": 30_000}, 10),  # The 3,000 cases are a tenth of a batch.
        ({"capacity": "5%", "per": "day"}, 150),
        ({"capacity": 0, "per": "day"}, 0),
    ],
    ids=str,
)
def test_what_settles_the_size_of_a_batch(settled, flagged):
    policy = evaluate(DAYS, COSTS, prevalence=0.2, **ASKED, **settled)["s tuned"]
    assert float(policy.action_shares["flag"] * policy.cases) == pytest.approx(flagged)


def test_a_team_is_sized_for_the_volume():
    """Of 100 cases, 50 score 0.8. Ten of them save 8 x 5 - 2 for a pay of 5, and ten of the others lose 9 - 5."""
    result = evaluate(DAYS, COSTS, staff="10:5", volume=100, **ASKED)
    assert result.staffing.staff == 5
    assert result[result.recommended].projected_cost == pytest.approx(10 + 5 * 5 + 5 * 5)


def test_a_saved_capacity_is_no_exception():
    saved = evaluate(DAYS, COSTS, capacity=100, per="day", **ASKED).policy_named("s tuned")
    with pytest.raises(StakesError, match="`weight=`"):
        evaluate(DAYS, policy=saved, frequency="n", prevalence=0.02)


def test_a_thinned_day_is_no_scale_for_money():
    asked = {**ASKED, "prevalence": 0.2, "capacity": "5%", "per": "day"}
    assert evaluate(DAYS, COSTS, **asked).period is None
    assert evaluate(DAYS, COSTS, trust="day", **asked).period.unit == "day"


def warns(cases, **options):
    caveats = evaluate(cases, COSTS, capacity=100, **ASKED | options).caveats
    return "capacity-for-kept-rows" in [caveat.code for caveat in caveats]


@pytest.mark.parametrize(
    ("where", "per", "is_split"),
    [
        ("day < '2026-02-01'", "day", False),
        ("era == 1", "day", False),
        ("day < '2026-02-01'", "day:month", False),
        ("day > '2026-01-30'", "day:month", True),
        ("day < '2026-02-01' and n > 50", "day", True),
        ("day < '2026-02-01'", None, True),
    ],
)
def test_whole_days_that_are_left_out_take_no_places(where, per, is_split):
    assert warns(DAYS, where=where, per=per) == is_split


@pytest.mark.parametrize(
    ("column", "gaps", "is_split"),
    [("y", pl.col("era") == 2, False), ("y", pl.col("n") == 50, True), ("day", pl.col("era") == 2, True)],
    ids=["a day's outcomes", "some outcomes of each day", "some days are unknown"],
)
def test_nor_do_whole_days_that_are_dropped_for_gaps(column, gaps, is_split):
    assert warns(DAYS.with_columns(pl.when(~gaps).then(column)), per="day", drop_missing=True) == is_split


@pytest.mark.parametrize(("gaps", "is_split"), [(10, False), (11, True)])
def test_a_few_rows_with_gaps_get_no_warning(gaps, is_split):
    rows = range(1000)
    cases = {"y": [None if x < gaps else x % 3 == 0 for x in rows], "s": [x % 7 for x in rows], "n": [1] * 1000}
    assert warns(cases, drop_missing=True) == is_split


@pytest.mark.parametrize(("rows", "is_split"), [(5, False), (6, True)])
def test_nor_do_a_few_rows_beside_whole_days(rows, is_split):
    """The day that is kept has 500 cases."""
    ids = range(1000)
    cases = {"id": list(ids), "y": [x % 3 == 0 for x in ids], "s": [x % 7 for x in ids], "n": [1] * 1000}
    cases["day"] = ["2026-01-01"] * 500 + ["2026-01-02"] * 500
    assert warns(cases, per="day", where=f"id >= {rows} and id < 500") == is_split


def test_a_few_gaps_are_many_beside_a_small_judged_part():
    rows = range(1000)
    cases = {"y": [None if x >= 995 else x % 3 == 0 for x in rows], "s": [x % 7 for x in rows], "n": [1] * 1000}
    cases["part"] = ["train"] * 900 + ["test"] * 100
    assert not warns(cases, drop_missing=True)
    assert warns(cases, drop_missing=True, split="part", in_sample=False)
