"""Outcomes that are short to the end of the file, and dips that later cases recover from."""

import polars as pl
import pytest

from stakes import Costs, StakesError, evaluate
from stakes.analysis.checks.time_order import are_periods, in_order_of_time

COSTS = Costs.binary(fp=1, fn=5)
ASKED = {"actual": "y", "score": "s", "frequency": "n"}
# Of a month: the positives and negatives that are scored high, and then those that are scored low.
USUAL, LATE, SAFER = (400, 100, 50, 450), (60, 440, 8, 492), (40, 10, 95, 855)
UNDERSAMPLED, OVERFITTED = (400, 10, 50, 45), (445, 2, 5, 53)


def months(*counts):
    cells = [(0.8, 1), (0.8, 0), (0.1, 1), (0.1, 0)]
    rows = [
        (f"2026-{month:02d}-15", "train" if month == 1 else "test", *cell, size)
        for month, sizes in enumerate(counts, 1)
        for cell, size in zip(cells, sizes, strict=True)
    ]
    return pl.DataFrame(rows, ["day", "part", "s", "y", "n"], orient="row")


@pytest.mark.parametrize("split", ["--test-from day=2026-02-01", "--split part", "--test later.csv"])
def test_the_judged_outcomes_have_not_come_in(shell, split):
    cases = months(USUAL, LATE)
    (cases[:4] if "later" in split else cases).write_csv("c.csv")
    cases[4:].write_csv("later.csv")
    line = f"evaluate c.csv --actual y --score s --frequency n --fp 1 --fn 5 {split}"
    shell.refuses(line, "Only 6.8%", "45.0%", "--where", "--trust 'y'")
    assert shell.json(f"{line} --trust y")["s tuned"]["total_cost"] == 440 + 5 * 8


def test_older_cases_can_be_judged():
    asked = {**ASKED, "test_from": "day=2026-02-01"}
    with pytest.raises(StakesError, match="still to arrive"):
        evaluate(cases := months(USUAL, USUAL, LATE, LATE), COSTS, **asked)
    assert evaluate(cases, COSTS, where="day < '2026-03-01'", **asked)["s tuned"].total_cost == 100 + 5 * 50


@pytest.mark.parametrize("last", [[LATE], [(240, 260, 30, 470), LATE]], ids=["a stop", "a fade"])
def test_just_the_last_days_are_late(shell, last):
    # All the judged months together have over two thirds of their positives.
    months(*[USUAL] * 9, *last).write_csv("c.csv")
    line = "evaluate c.csv --actual y --score s --frequency n --fp 1 --fn 5 --test-from day=2026-02-01"
    remedy = """--where "day < '2026-10-15'\""""
    shell.refuses(line, "judged cases from 2026-", f"{remedy}, or an earlier date if outcomes take longer. If all")
    assert shell.json(f"{line} {remedy}")["s tuned"]["total_cost"] == 8 * (100 + 5 * 50)


def test_the_split_must_move_if_no_judged_day_is_old_enough(shell):
    months(*[USUAL] * 6, LATE, LATE, LATE).write_csv("c.csv")
    line = "evaluate c.csv --actual y --score s --frequency n --fp 1 --fn 5"
    # A third of the months were judged, and so are two of the six that remain.
    remedies = ["""--where "day < '2026-07-15'\"""", "--test-from 'day=2026-05-15'"]
    shell.refuses(f"{line} --test-from day=2026-07-01", "leaves no cases to judge", *remedies)
    assert shell.json(f"{line} {' '.join(remedies)}")["s tuned"]["total_cost"] == 2 * (100 + 5 * 50)


def test_a_decision_column_alone_is_checked():
    cases = months(USUAL, LATE).with_columns(today=pl.col("s") > 0.5)
    with pytest.raises(StakesError, match="still to arrive"):
        evaluate(cases, COSTS, actual="y", decision="today", frequency="n", test_from="day=2026-02-01")


def test_a_few_last_cases_are_no_recovery():
    with pytest.raises(StakesError, match="still to arrive"):
        evaluate(months(USUAL, LATE, (3, 0, 0, 1)), COSTS, test_from="day=2026-02-01", **ASKED)


@pytest.mark.parametrize(
    ("counts", "split"),
    [
        ((USUAL, SAFER), {"test_from": "day=2026-02-01"}),
        ((USUAL, LATE, LATE, USUAL), {"test_from": "day=2026-02-01"}),
        ((*[USUAL] * 8, SAFER), {"test_from": "day=2026-02-01"}),
        ((*[USUAL, LATE] * 5, USUAL, (200, 300, 25, 475)), {"test_from": "day=2026-02-01"}),
        ((UNDERSAMPLED, USUAL), {"split": "part"}),
        ((OVERFITTED, (300, 100, 150, 450)), {"split": "part"}),
    ],
    ids=[
        "safer cases",
        "a dip",
        "safer at the end",
        "as low as it often is",
        "undersampled for tuning",
        "and overfitted there",
    ],
)
def test_other_reasons_for_fewer_positives_after_a_split(counts, split):
    assert evaluate(months(*counts), COSTS, **ASKED, **split)["s tuned"].cases == sum(map(sum, counts[1:]))


@pytest.fixture(scope="module")
def saved():
    return evaluate(months(USUAL), COSTS, **ASKED).policy_named("s tuned")


@pytest.mark.parametrize(
    ("counts", "withheld"),
    [
        ((LATE, USUAL, USUAL), []),
        ((LATE, LATE, USUAL), []),
        ((USUAL, LATE, LATE), [None, "2026-02", "2026-03"]),
        ((LATE, USUAL, LATE), [None, "2026-03"]),
    ],
)
def test_lateness_runs_to_the_end_of_the_file(saved, counts, withheld):
    result = evaluate(months(*counts), policy=saved, frequency="n", by="day:month")
    assert [row.segment for row in result.drift if row.held is None] == withheld
    assert ("outcomes-late" in [caveat.code for caveat in result.caveats]) == bool(withheld)


@pytest.mark.parametrize(("last", "held"), [(LATE, None), (USUAL, True)])
def test_a_split_by_date_shows_a_saved_rule_its_last_days(saved, last, held):
    result = evaluate(months(*[USUAL] * 9, last), policy=saved, frequency="n", test_from="day=2026-02-01")
    assert result.drift[0].held is held
    assert any(x.code == "outcomes-late" and "cases from 2026-" in x.message for x in result.caveats) == (not held)


@pytest.mark.parametrize("by", [None, "part", "day:month"])
def test_the_caveat_asks_for_periods_unless_it_has_them(saved, by):
    result = evaluate(months(USUAL, LATE, LATE), policy=saved, frequency="n", by=by)
    [caveat] = [each for each in result.caveats if each.code == "outcomes-late"]
    assert ("--by DATE:month" in caveat.message) == (by != "day:month")


@pytest.mark.parametrize(
    ("column", "labels", "is_late"),
    [("region", ["east", "north", "west"], False), ("month", ["Nov", "Dec", "Jan"], True)],
)
def test_only_a_period_is_late_and_any_may_be_last_if_the_order_is_in_doubt(saved, column, labels, is_late):
    cases = months(USUAL, USUAL, LATE).with_columns(pl.Series(column, [x for x in labels for _ in range(4)]))
    assert (evaluate(cases, policy=saved, frequency="n", by=column).drift[0].held is None) == is_late


@pytest.mark.parametrize(
    "labels",
    [
        ["2025-12-31", "2026-01-02", "2026-01-10"],
        ["2025-W52", "2026-W2", "2026-W10"],
        ["Q4 2025", "Q1 2026", "Q2 2026"],
        ["31DEC2025", "31JAN2026", "28FEB2026"],
        ["Dec-25", "Jan-26", "Feb-26"],
        ["202512", "202601", "202602"],
        ["Februar", "März", "April"],
        ["9", "10", "11"],
    ],
    ids=lambda labels: labels[0],
)
def test_the_order_of_periods(labels):
    assert are_periods("period", labels)
    assert in_order_of_time([labels[2], labels[0], labels[1]]) == [1, 2, 0]


@pytest.mark.parametrize("labels", [["01/02/2026", "02/01/2026"], ["11", "12", "1"], ["early", "late"]])
def test_an_order_that_is_in_doubt(labels):
    assert in_order_of_time(labels) == []
