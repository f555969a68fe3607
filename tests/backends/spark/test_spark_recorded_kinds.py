"""A Spark frame is read by the kinds that the policy records."""

from dataclasses import replace

import pytest
from sql_kinds import by_segment, knocking_out
from sql_policies import threshold, with_capacity

from stakes import StakesError


def decided(spark, policy, values):
    frame = spark.createDataFrame([(at, x, 0.1) for at, x in enumerate(values)], "at int, x string, s double")
    return [row["decision"] for row in sorted(policy.decide(frame).collect())]


def test_booleans_and_numbers_in_text(spark):
    for condition in ("x == 'true'", "x == 1"):
        assert decided(spark, knocking_out(condition, kinds={"x": "boolean"}), ["t", "f"]) == ["flag", "pass"]
    assert decided(spark, by_segment(["1"], {"x": "number"}), ["01", "10"]) == ["flag", "pass"]


@pytest.mark.parametrize("kinds", [{}, {"x": "date"}])
def test_a_bad_timestamp_in_one_day_is_refused(spark, kinds):
    policy = replace(with_capacity(threshold(), 1, "x"), column_kinds=kinds)
    with pytest.raises(StakesError, match=r"'soon'.*not a date"):
        decided(spark, policy, ["2026-04-01 09:00:00", "2026-04-01 10:00:00", "soon"])
