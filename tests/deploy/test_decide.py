import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from stakes import Costs, StakesError

CASES = {"id": ["007", "008"], "s": [0.5, 0.1]}


@pytest.mark.parametrize("make", [dict, pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table, pa.record_batch])
def test_the_same_kind_of_frame_comes_back(make_policy, make):
    frame = make(CASES)
    decided = make_policy("s expected-cost").decide(frame)
    assert type(decided) is type(frame)
    rows = pl.DataFrame(decided) if make is not pl.LazyFrame else decided.collect()
    assert rows.columns == ["id", "s", "decision", "expected_cost"]
    assert rows["decision"].to_list() == ["flag", "pass"]
    assert rows["expected_cost"].to_list() == pytest.approx([0.5 * 1, 0.1 * 4])


def test_a_pandas_frame_keeps_its_index_and_is_not_changed(make_policy):
    frame = pd.DataFrame({"s": [0.7, 0.1], "tags": [[1], {}]}, index=["x", "x"])
    for policy in (make_policy(), make_policy(capacity=1)):
        decided = policy.decide(frame)
        assert list(decided["decision"].items()) == [("x", "flag"), ("x", "pass")]
        assert list(frame) == ["s", "tags"]


def test_a_column_is_never_replaced(make_policy):
    policy, frame = make_policy("s expected-cost"), {**CASES, "Decision": ["a", "b"]}
    with pytest.raises(StakesError, match="already has a column 'decision'"):
        policy.decide(frame)
    assert list(policy.decide(frame, decision_column="new", cost_column="price")) == [*frame, "new", "price"]
    with pytest.raises(StakesError, match="no effect"):
        make_policy().decide(CASES, cost_column="price")


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("s expected-cost", {}),
        ("s tuned", {}),
        ("s most-likely", {"capacity": 5}),
        ("s calibrated", {"calibrate": "sigmoid"}),
        ("s calibrated", {"calibrate": "isotonic"}),
    ],
)
def test_a_rule_made_from_probabilities_refuses_percentages(make_policy, name, options):
    with pytest.raises(StakesError, match=r"row 2.*outside 0 to 1"):
        make_policy(name, **options).decide({"s": [0.5, 50]})


def test_a_plain_threshold_lets_a_score_stray(make_policy):
    assert list(make_policy("s tuned").decide({"s": [-0.01, 1.01]})["decision"]) == ["pass", "flag"]


def test_a_missing_value_gets_no_default(make_policy):
    with pytest.raises(StakesError, match=r"'s'.*1 missing value, in row 2. Fill them in.$"):
        make_policy().decide(pd.DataFrame({"s": [0.5, None]}))


def test_a_capacity_ranks_by_gain_and_stops_at_none(make_policy):
    policy = make_policy("s expected-cost", Costs.binary(fp=10, tp=10, fn="amount"), capacity=2, per="day")
    cases = {"s": [0.9, 0.2, 0.5, 0.9, 0.1], "amount": [20, 500, 100, 20, 20], "day": [1, 1, 1, 2, 2]}
    decided = policy.decide(cases)
    assert " ".join(decided["decision"]) == "pass flag flag flag pass"
    assert decided["expected_cost"] == pytest.approx([18, 10, 10, 10, 2])


@pytest.mark.parametrize(
    "order",
    [
        ["10", "9", "100", "2"],
        ["9007199254740994", "9007199254740993", "9007199254740995", "9007199254740992"],
        ["1.5", "-1e3", "7", "-2"],
        ["C10", "B9", "C2", "A"],
        ["2026-02-01", "2026-01-31 23:00", "2027-01-01", "2026-01-31 08:00"],
        pd.Categorical(["c", "b", "d", "a"], ["d", "c", "b", "a"]),
    ],
)
def test_ties_go_to_the_lowest(make_policy, order):
    decided = make_policy(capacity=2).decide({"s": [0.8] * 4, "id": order}, tie_break="ID")
    assert " ".join(decided["decision"]) == "pass flag pass flag"


@pytest.mark.parametrize(
    ("order", "message"),
    [([1, None], "row 2.*missing"), (["31/01/2026", "01/02/2026"], "sort wrongly"), (["1,5", "10,5"], "sort wrongly")],
)
def test_a_tie_break_must_have_an_order(make_policy, order, message):
    with pytest.raises(StakesError, match=message):
        make_policy(capacity=1).decide({"s": [0.8, 0.9], "id": order}, tie_break="id")


def test_identical_rows_still_fill_the_capacity_exactly(make_policy):
    assert " ".join(make_policy(capacity="50%").decide({"s": [0.8] * 5})["decision"]) == "flag flag pass pass pass"


def test_the_draw_favours_neither_early_nor_late_cases(make_policy):
    decided = make_policy("always flag", capacity=1000).decide({"id": np.arange(10_000)})
    tenths = (decided["decision"] == "flag").reshape(10, -1).sum(axis=1)
    assert tenths.sum() == 1000
    assert 65 < tenths.min() <= tenths.max() < 135


def test_the_repr_gives_the_rule_and_the_promise(make_policy):
    shown = " ".join(str(make_policy()).split())
    assert "flag when s >= 0.7, otherwise pass" in shown
    assert "200 cases" in shown


def test_a_batch_too_small_for_any_place_is_refused(make_policy):
    policy = make_policy(capacity="30%")
    with pytest.raises(StakesError, match=r"30% rounds down to no place in this batch of 3 cases.*at least 4 cases"):
        policy.decide({"s": [0.99, 0.98, 0.97]})
    assert list(policy.decide({"s": [0.99, 0.98, 0.97, 0.96]})["decision"]) == ["flag", "pass", "pass", "pass"]
    with pytest.raises(StakesError, match="any day: the largest has 3 cases"):
        make_policy(capacity="30%", per="day").decide({"s": [0.9] * 5, "day": list("aaabb")})


@pytest.mark.parametrize(
    ("options", "decision"), [({"capacity": "0%"}, "pass"), ({"capacity": "30%", "overtime": 1}, "flag")]
)
def test_no_place_is_meant_under_a_share_of_zero_and_harmless_with_overtime(make_policy, options, decision):
    assert list(make_policy(**options).decide({"s": [0.99]})["decision"]) == [decision]


def test_groups_without_a_place_are_named(make_policy, tmp_path):
    policy, cases = make_policy(capacity="50%", per="day"), {"s": [0.9, 0.8, 0.9, 0.9], "day": list("aacb")}
    caveat = policy.apply(cases, tmp_path / "out.csv").caveats[0]
    with pytest.warns(UserWarning) as warned:
        policy.decide(cases)
    ours = [(str(each.message), each.filename) for each in warned if each.category is UserWarning]
    assert ours == [(caveat.message, __file__)]
    assert caveat.code == "no-place"
    assert "where day is 'b', 'c'" in caveat.message and "fewer than 2 cases" in caveat.message
    assert pl.read_csv(tmp_path / "out.csv")["decision"].to_list() == ["flag", "pass", "pass", "pass"]
