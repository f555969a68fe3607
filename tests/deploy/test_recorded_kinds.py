"""New cases are read as what the policy's own cases held, however they were saved."""

from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sql_kinds import by_segment, knocking_out
from sql_policies import expected_cost, threshold, with_capacity

import stakes
from stakes import StakesError
from stakes.core.decider import Decider
from stakes.core.rules import Score, SegmentBands
from stakes.core.truth import ByLabel


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def applied(policy, **columns):
    """A letter for each row of a CSV file: F is flagged, p is passed, and - is set aside."""
    cases = pl.DataFrame(columns).with_row_index("place")
    cases.write_csv("new.csv")
    policy.apply("new.csv", "out.csv", set_aside="aside.csv")
    decisions = dict(pl.read_csv("out.csv").select("place", "decision").rows())
    return "".join({"flag": "F", "pass": "p", None: "-"}[decisions.get(place)] for place in cases["place"])


ONE_DAY = ["2026-04-01 09:00:00", "2026-04-01 10:00:00", "2026-04-01 11:00:00"]


@pytest.mark.parametrize("kinds", [{}, {"x": "date"}])
@pytest.mark.parametrize("bad", ["soon", "0000-00-00 00:00:00"])
def test_a_bad_timestamp_does_not_split_a_day(kinds, bad):
    policy = replace(with_capacity(threshold(), 1, "x"), column_kinds=kinds)
    assert applied(policy, x=[*ONE_DAY, bad], s=[0.7, 0.9, 0.8, 0.95]) == "pFp-"
    with pytest.raises(StakesError, match="row 5, which is not a date"):
        policy.apply("new.csv", "out.csv")


def test_a_column_recorded_as_dates_holds_only_dates():
    policy = replace(with_capacity(threshold(), 1, "x"), column_kinds={"x": "date"})
    assert applied(policy, x=["soon", "later", "2026-04-01"], s=[0.9] * 3) == "--F"
    # Two Unix times of one day, and then plain labels.
    assert applied(policy, x=[1775034000, 1775037600], s=[0.8, 0.9]) == "pF"
    assert applied(policy, x=["mon", "mon", "tue"], s=[0.8, 0.9, 0.7]) == "pFF"


def test_evaluate_refuses_a_bad_timestamp_in_one_day():
    cases = {"x": [*ONE_DAY, "soon"], "s": [0.1, 0.9, 0.2, 0.8], "y": [0, 1, 0, 1]}
    with pytest.raises(StakesError, match=r"'soon'.*not a date"):
        stakes.evaluate(cases, stakes.Costs.binary(fp=1, fn=5), actual="y", score="s", capacity=1, per="x")


@pytest.mark.parametrize("tie_break", [None, "x"])
@pytest.mark.parametrize("output", ["csv", "parquet"])
def test_ties_among_timestamps_at_an_offset(tie_break, output):
    # In India, the last of these is on the next day.
    moments = pa.array([datetime(2026, 4, 1, hour, tzinfo=UTC) for hour in (9, 8, 19)], pa.timestamp("us", "+05:30"))
    pq.write_table(pa.table({"x": moments, "s": [0.9] * 3}), "new.parquet")
    policy = with_capacity(threshold(), 1, "x")
    summary = policy.apply("new.parquet", f"out.{output}", tie_break=tie_break, set_aside=f"aside.{output}")
    assert (summary.tied_cases, summary.workload[1].cases) == (2, 2)
    if tie_break and output == "csv":
        assert pl.read_csv("out.csv")["decision"].to_list() == ["pass", "flag", "flag"]


WORDS = ["t", " F", "Y", "n", "TRUE", "no", "1", "0", "vrai", "2"]


@pytest.mark.parametrize("condition", ["x == 'true'", "x == 1", "x > 0", "x != 'false'"])
def test_a_boolean_is_read_in_its_usual_spellings_and_no_other(condition):
    policy = knocking_out(condition, kinds={"x": "boolean"})
    assert applied(policy, x=WORDS, s=0.1) == "FpFpFpFp--"
    assert [policy.decide_one({"x": word, "s": 0.1}) for word in "tf"] == ["flag", "pass"]
    with pytest.raises(StakesError, match="The row has 'vrai' in 'x'"):
        policy.apply("new.csv", "out.csv")
    with pytest.raises(StakesError, match="cannot be decided"):
        policy.decide_one({"x": "vrai", "s": 0.1})


def test_boolean_segments_and_costs_are_read_alike():
    assert applied(by_segment(["true"], {"x": "boolean"}), x=WORDS, s=0.1) == "FpFpFpFp--"
    # Flagging costs 0.8 x 1, and passing 0.2 x (2 + 10 x).
    policy = expected_cost(fp=1, fn="2 + 10 * x")
    assert applied(replace(policy, column_kinds={"x": "boolean"}), x=WORDS, s=0.2) == "FpFpFpFp--"
    assert applied(policy, x=["True", "false", None, "t"], s=0.2) == "Fp--"
    assert applied(policy, x=["1", "0", "true"], s=0.2) == "Fp-"


def test_letters_stay_labels_in_text():
    assert applied(knocking_out("x == 'true'", kinds={"x": "text"}), x=["t", "true"], s=0.1) == "pF"


@pytest.mark.parametrize("condition", ["x == 0", "x == '0'"])
def test_a_word_among_numbers_is_not_decided(condition):
    policy = knocking_out("x == 'unknown'", condition, kinds={"x": "number"})
    assert applied(policy, x=["00", "1", "zero", "Unknown", "false"], s=0.1) == "Fp-FF"


def test_numbered_segments_match_by_value():
    policy = by_segment(["1", "2.50"], {"x": "number"})
    assert applied(policy, x=["01", "1.000", "2.5", "2.50", "10", "other"], s=0.1) == "FFFFpp"
    assert policy.decide_one({"x": "01", "s": 0.1}) == policy.decide_one({"x": 2.5, "s": 0.1}) == "flag"


def test_a_boolean_in_a_cost_is_the_same_from_text():
    cases = pl.DataFrame({"y": [0, 1, 0, 1], "s": [0.1, 0.1, 0.2, 0.8], "vip": [True, True, False, False]})
    cases.write_csv("cases.csv")
    costs = stakes.Costs.binary(fp=1, fn="2 + 10 * vip")
    policy = stakes.evaluate("cases.csv", costs, actual="y", score="s", in_sample=True).policy_named("s expected-cost")
    # Only the first case is decided wrongly.
    assert (policy.promise.cost_per_case, policy.column_kinds["vip"]) == (0.25, "boolean")


def test_a_saved_policy_is_judged_as_it_decides():
    Path("later.csv").write_text("y,s,x\n1,0.1,t\n0,0.1,f\n1,0.9,f\n0,0.2,f\n")
    policy = knocking_out("x == 'true'", kinds={"x": "boolean"})
    result = stakes.evaluate("later.csv", actual="y", policy=policy)
    assert result.policy.promise.cost_per_case == 0 and result.policy.column_kinds["x"] == "boolean"


def test_a_knocked_out_case_may_have_a_word_for_its_score():
    assert applied(knocking_out("x == 1"), x=[1, 0, 0, 1], s=["no hit", "no hit", "0.1", None]) == "F-pF"
    assert knocking_out("x == 1").decide_one({"x": 1, "s": "no hit"}) == "flag"


def test_an_impossible_date_is_quoted_and_not_taken_for_a_gap():
    Path("new.csv").write_text("x,s\n2026-02-30,0.1\n")
    with pytest.raises(StakesError, match=r"'x' is not the .* Correct it. The row has '2026-02-30' in 'x'"):
        knocking_out("x != '' and x >= '2026-01-01'").apply("new.csv", "out.csv")


def test_true_without_quotes_gets_a_hint():
    with pytest.raises(StakesError, match="put it in quotes"):
        knocking_out("x == true").decide({"x": [True], "s": [0.1]})


def test_a_knocked_out_code_has_no_expected_cost():
    cases = {"points": [500, 500, 800, 800], "y": [1, 0, 1, 0], "n": [60, 40, 5, 395], "x": [0] * 4}
    options = {"lower_is_positive": "points", "frequency": "n", "force": "flag if x == 1", "in_sample": True}
    result = stakes.evaluate(cases, stakes.Costs.binary(fp=1, fn=5), actual="y", **options)
    decided = result.policy_named("points calibrated").decide(pl.DataFrame({"points": [9999, -1, 450], "x": 1}))
    assert decided["expected_cost"].is_null().to_list() == [True, True, False]


# Caveats


def caveats(policy, code, **columns):
    return [each.message for each in policy.apply(pl.DataFrame(columns), "out.csv").caveats if each.code == code]


def test_scores_far_from_the_range_are_remarked_on():
    policy = replace(knocking_out("x == 1"), score_ranges={"s": (400, 800)}, probabilities=False)
    [scale] = caveats(policy, "far-from-range", s=[*range(110, 200), *[600] * 90], x=0)
    assert "90 cases (50" in scale and "400 to 800" in scale and "another scale" in scale
    [code] = caveats(policy, "far-from-range", s=[1100] * 5 + [600] * 995, x=0)
    assert "5 cases" in code and "is 1100" in code and "knock-out" in code
    assert not caveats(policy, "far-from-range", s=[9999] * 50 + [600] * 50, x=[1] * 50 + [0] * 50)
    assert not caveats(policy, "far-from-range", s=[350, 850] * 50 + [2000], x=0)


def test_many_unknown_segments_are_named():
    policy = by_segment(["01", "10"], {"x": "text"})
    [message] = caveats(policy, "unknown-segments", x=["1", "1", "2", "10"], s=0.1)
    assert "3 cases (75" in message and "'1'" in message and "'2'" in message and "'01'" in message
    assert not caveats(policy, "unknown-segments", x=["01"] * 19 + ["2"], s=0.1)


# In SQL


def test_booleans_in_text(database):
    cases = {"x": ["t", " F", "Y", "false", "1", "", "vrai", None], "s": [0.2] * 8}
    expected = ["flag", "pass", "flag", "pass", "flag", None, None, None]
    priced = replace(expected_cost(fp=1, fn="2 + 10 * x"), column_kinds={"x": "boolean"})
    for policy in (knocking_out("x == 'true'", kinds={"x": "boolean"}), priced):
        assert database.decide(policy, cases, type="x=text") == expected
        if database.dialect in ("mysql", "sqlite"):
            assert database.decide(policy, cases) == expected


@pytest.mark.parametrize("collation", ["utf8mb4_unicode_ci", "utf8mb4_general_ci"])
def test_a_blank_is_no_bit(either_mysql, collation):
    policy, cases = knocking_out("x == 'true'", kinds={"x": "boolean"}), {"x": ["", "true"], "s": [0.1] * 2}
    assert either_mysql.decide(policy, cases, types={"x": f"VARCHAR(9) COLLATE {collation}"}) == [None, "flag"]


def test_a_score_is_no_boolean():
    with pytest.raises(StakesError, match="'s' is the rule's score"):
        threshold().sql(type="s=boolean")


def test_the_last_day_and_a_narrow_space_in_text(database):
    policy = knocking_out("x >= '2026-01-01'", "y == 'a b'", kinds={"x": "text", "y": "text"})
    cases = {"x": ["9999-12-31", "2025-01-01", "2025-01-01"], "y": ["c", "a\u202fb\u202f", "c"], "s": [0.1] * 3}
    assert database.decide(policy, cases) == ["flag", "flag", "pass"]


def test_segments_on_a_falling_score_are_cut_as_they_are_worded(database):
    cuts = ByLabel("x", ("a",), (-630.0,), -600.0)
    rule = SegmentBands(Score("s", lower_is_positive=True), (cuts,), (0, 1))
    policy = replace(threshold(), decider=Decider(rule), probabilities=False)
    assert "-630" not in policy.sql(database.dialect)
    assert database.decide(policy, {"x": list("aabb"), "s": [630, 631, 600, 601]}) == ["flag", "pass"] * 2
