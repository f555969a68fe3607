"""A policy asks for a priced score where a case needs it, and does not read it anywhere else."""

import json
import math
from datetime import date

import polars as pl
import pytest
from second_score_cases import TABLE, evaluated, words

import stakes
from stakes import StakesError

NEW = {"s": [0.02, 0.5, 0.5, 0.5], "t": [None, None, 0.9, 0.1]}
DECIDED = ["pass", "get t", "flag", "pass"]


@pytest.fixture(scope="module")
def policy(tmp_path_factory):
    evaluated(save=(path := tmp_path_factory.mktemp("saved") / "p.json"))
    return stakes.load_policy(path)


def one_by_one(policy, cases):
    return [policy.decide_one(case) for case in pl.DataFrame(cases, strict=False).to_dicts()]


def test_only_a_case_that_needs_the_score_waits_for_it(policy):
    decided = policy.decide(pl.DataFrame(NEW))
    assert decided["decision"].to_list() == one_by_one(policy, NEW) == DECIDED
    # A miss at 2%, and an error at about 10% with the price.
    assert decided["expected_cost"].to_list() == [pytest.approx(0.2, abs=0.03), None, *[pytest.approx(2, abs=0.2)] * 2]


def test_a_database_decides_alike(policy, database):
    assert database.decide(policy, {"s": [*NEW["s"], 0.02, 0.5], "t": [*NEW["t"], 55.0, 55.0]}) == [
        *DECIDED,
        "pass",
        None,
    ]


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
def test_the_column_need_not_be_there_yet(policy, tmp_path, suffix):
    cases, path = pl.DataFrame({"s": [0.02, 0.5, 0.5]}), tmp_path / f"new.{suffix}"
    getattr(cases, {"xlsx": "write_excel"}.get(suffix, f"write_{suffix}"))(path)
    applied = policy.apply(path, tmp_path / "out.csv")
    assert pl.read_csv(tmp_path / "out.csv")["decision"].to_list() == ["pass", "get t", "get t"]
    assert applied.waiting == {"t": 2} and "Get t for the 2 cases that need it, at 2 in all" in words(applied)
    assert (policy.decide_one({"s": 0.5}), policy.decide_one({"s": 0.5, "T": 0.9})) == ("get t", "flag")


@pytest.mark.parametrize("junk", ["pending", -999.0, 55.0, math.inf])
def test_a_score_that_is_not_needed_is_not_read(policy, junk):
    real = type(junk)(0.9)
    assert list(policy.decide({"s": [0.02, 0.5], "t": [junk, real]})["decision"]) == ["pass", "flag"]
    assert policy.decide_one({"s": 0.02, "t": junk}) == "pass"
    for decide in (lambda: policy.decide({"s": [0.5], "t": [junk]}), lambda: policy.decide_one({"s": 0.5, "t": junk})):
        with pytest.raises(StakesError, match="'t'"):
            decide()


def test_a_score_in_grades_is_awaited_too():
    graded = TABLE.with_columns(pl.col("t").replace_strict({0.1: "A", 0.9: "B"}))
    policy = evaluated(graded, map="t: A=1, B=2").policy
    cases = {"s": [0.02, 0.5, 0.5], "t": ["Z", None, "B"]}
    assert list(policy.decide(cases)["decision"]) == one_by_one(policy, cases) == ["pass", "get t", "flag"]
    with pytest.raises(StakesError, match="'t' is needed, but"):
        policy.decide({"s": [0.5], "t": ["Z"]})


def test_two_priced_scores_are_asked_for_in_turn():
    policy = evaluated(price={"s": 0.25, "t": 1}).policy
    cases = {"s": [None, 0.02, 0.5, 0.5], "t": [0.9, None, None, 0.9]}
    assert list(policy.decide(cases)["decision"]) == one_by_one(policy, cases) == ["get s", "pass", "get t", "flag"]


def test_a_saved_rule_is_judged_and_monitored_on_the_scores_that_it_bought(policy):
    later = TABLE.with_columns(t=pl.when(pl.col("s") > 0.1).then("t"), day=date(2026, 1, 5))
    [row] = stakes.evaluate(later, policy=policy, frequency="n").drift
    found = stakes.monitor(policy, later, date="day", matures="0d", as_of="2026-03-01", frequency="n")
    assert (row.cost_per_case, row.verdict) == (found.overall.cost_per_case, found.verdict) == (1.1, "holding")
    assert found.overall.expected_cost_per_case == pytest.approx(1.1, abs=0.02)
    assert stakes.evaluate(later, policy=policy, frequency="n", price="t=2").policies[0].total_cost == 3200
    with pytest.raises(StakesError, match="needs 't' for this case"):
        stakes.evaluate(later.with_columns(t=None), policy=policy, frequency="n")


def test_a_few_cases_that_could_not_get_the_score_may_be_dropped(policy):
    rows = TABLE.select(pl.exclude("n").repeat_by("n").explode()).with_columns(day=date(2026, 1, 5))
    failed, watch = rows.tail(1).with_columns(t=None), {"date": "day", "matures": "0d", "as_of": "2026-03-01"}
    few, many = (pl.concat([rows, *[failed] * count], how="vertical_relaxed") for count in (20, 200))
    with pytest.raises(StakesError, match=r"row 2001.*drop_missing"):
        stakes.monitor(policy, few, **watch)
    result = stakes.evaluate(few, policy=policy, drop_missing=True)
    assert result.policies[0].total_cost == 2200 and "Dropped 20 rows" in words(result)
    assert stakes.monitor(policy, few, **watch, drop_missing=True).overall.cost_per_case == 1.1
    assert "'t' could not be had for 1.0% of the cases" in words(result)
    weighted = few.with_columns(w=pl.when(pl.col("t").is_null()).then(10).otherwise(1))
    for cases, weight in ((many, None), (weighted, "w")):
        with pytest.raises(StakesError, match=r"for 9\.1% of the cases"):
            stakes.monitor(policy, cases, **watch, weight=weight, drop_missing=True)
    coded = few.with_columns(pl.col("t").fill_null(-1))
    assert stakes.monitor(policy, coded, **watch, drop_missing=True).overall.cost_per_case == 1.1


def test_people_who_follow_the_rule_pay_for_the_scores_that_it_bought(policy):
    made = pl.when((pl.col("s") > 0.1) & (pl.col("t") > 0.5)).then(pl.lit("flag")).otherwise(pl.lit("pass"))
    had_all = TABLE.with_columns(made=made)
    at_work = had_all.with_columns(t=pl.when(pl.col("s") > 0.1).then("t"))
    for cases, options, total, note in (
        (at_work, {}, 2200, "pay for 't' wherever the saved rule buys it"),
        (had_all, {}, 2200, "pay for 't' wherever the saved rule buys it"),
        (had_all, {"current": "made"}, 1200, "pay nothing for 't'"),
        (had_all, {"price": "made=0"}, 1200, ""),
        (at_work, {"price": "made=2"}, 5200, ""),
    ):
        result = stakes.evaluate(cases, policy=policy, frequency="n", decision="made", **options)
        assert result["made given"].total_cost == total and note in words(result) and "overrul" not in words(result)


def test_the_advice_points_at_a_bought_score_that_has_gone_bad(policy):
    # Now t says nothing, so to stop buying it for half of the cases saves 0.5 a case.
    later = TABLE.with_columns(n=pl.Series([5, 495, 15, 485, 250, 250, 250, 250]) * 5, day=date(2026, 1, 5))
    found = stakes.monitor(policy, later, date="day", matures="0d", as_of="2026-03-01", frequency="n")
    assert found.retuning.stops_buying == "t" and found.retuning.saves == pytest.approx(0.5, abs=0.05)
    assert "would all but stop buying t" in words(found)
    assert stakes.evaluate(later, policy=policy, frequency="n").drift[0].retuning_stops_buying == "t"


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("slopes", [1], "a value of each curve"),
        ("scores", [0.9, 0.1], "must rise"),
        ("separations", [0, 1], "above zero"),
    ],
)
def test_a_damaged_file_is_refused(policy, tmp_path, key, value, message):
    policy.save(path := tmp_path / "p.json")
    document = json.loads(path.read_text())
    document["expected_cost"]["second_score"][key] = value
    path.write_text(json.dumps(document))
    with pytest.raises(StakesError, match=message):
        stakes.load_policy(path)
