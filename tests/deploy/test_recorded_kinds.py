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
from stakes.core.knock_outs import KnockOut, KnockOuts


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
