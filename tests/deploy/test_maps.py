"""A policy keeps its maps and its bands, and every way of deciding reads new cases through them."""

import polars as pl
import pytest
from mapped_policies import COSTS, GRADES, TRIALS, by_grade, by_range, saved

import stakes
from stakes import StakesError


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", TRIALS)
def test_every_way_of_deciding_agrees(name, databases):
    make, columns, expected = TRIALS[name]
    policy, cases = make(), pl.DataFrame(columns, strict=False)
    policy.apply(cases.with_row_index("place"), "out.parquet", set_aside="aside.parquet")
    decided = dict(pl.read_parquet("out.parquet").select("place", "decision").rows())
    assert [decided.get(place) for place in range(cases.height)] == expected
    kinds = {"band": "number"} if name == "raw scores" else None
    for dialect, run in databases.items():
        assert run(policy.sql(dialect, type=kinds), cases) == expected, dialect
    for case, action in zip(cases.to_dicts(), expected, strict=True):
        if action:
            assert policy.decide_one(case) == action
        else:
            with pytest.raises(StakesError):
                policy.decide_one(case)


@pytest.mark.parametrize("name", TRIALS)
def test_every_database_agrees(name, database):
    make, columns, expected = TRIALS[name]
    kinds = {"band": "number"} if name == "raw scores" else None
    assert database.decide(make(), pl.DataFrame(columns, strict=False).to_dict(as_series=False), type=kinds) == expected


def test_a_capacity_is_shared_by_the_labels_that_a_map_merges(databases):
    cases = {**GRADES, "desk": ["a", "a", "b", "b", "c", "c"]}
    labels = ["grade: low=1, medium=2, high=3", "desk: a=x, b=x, c=y"]
    options = {"actual": "y", "score": "grade", "frequency": "n", "capacity": 1, "per": "desk", "threshold": 3}
    policy = saved(stakes.evaluate(cases, COSTS, map=labels, **options), "grade stated @ 3")
    new = pl.DataFrame({"grade": ["high"] * 3, "desk": ["a", "b", "c"], "id": [1, 2, 3]})
    assert policy.decide(new, tie_break="id")["decision"].to_list() == ["flag", "pass", "flag"]
    for dialect, run in databases.items():
        assert run(policy.sql(dialect, tie_break="id"), new) == ["flag", "pass", "flag"]


def test_apply_takes_other_names_and_labels_and_writes_the_file_as_it_was():
    by_grade().apply({"Note": ["C", "A"]}, "out.csv", rename={"note": "grade"}, map={"grade": {"A": 1, "C": 3}})
    assert pl.read_csv("out.csv").select("Note", "decision").rows() == [("C", "flag"), ("A", "pass")]


def test_a_policy_names_its_bands():
    assert by_range().description == "flag when band is <600 or 600-649, otherwise pass"
    assert by_grade().description == "flag when grade is high, otherwise pass"


def test_later_cases_are_judged_through_the_maps_of_the_score_and_the_outcome():
    cases = GRADES | {"y": ["fraud", "fine"] * 3, "day": ["2026-01-05"] * 6}
    labels = ["grade: low=1, medium=2, high=3", "y: fraud=1, *=0"]
    policy = saved(stakes.evaluate(cases, COSTS, actual="y", score="grade", frequency="n", map=labels))
    assert stakes.evaluate(cases, policy=policy, frequency="n").drift[0].cost_per_case == pytest.approx(0.32)
    found = stakes.monitor(policy, cases, date="day", every="day", matures="0d", frequency="n")
    assert (found.verdict, found.overall.cost_per_case) == ("holding", pytest.approx(0.32))
