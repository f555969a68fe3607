"""Spark decides each row by the SQL as `decide` does. Databricks' dialect is Spark's with other spellings."""

from dataclasses import replace
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from sql_kinds import knocking_out, trials
from sql_policies import STORED, expected_cost, long_policy, simulated, threshold, with_capacity

import stakes


@pytest.fixture
def values(spark, on_spark):
    def run(expressions, columns):
        """One query for all the expressions, since each query takes Spark a while."""
        on_spark(pl.DataFrame(columns).with_row_index("place")).createOrReplaceTempView("cases")
        fields = ", ".join(f"{expression} AS decision_{i}" for i, expression in enumerate(expressions))
        rows = spark.sql(f"SELECT {fields} FROM cases ORDER BY place").collect()
        return [list(column) for column in zip(*rows, strict=True)]

    return run


def check(values, policies, cases, dialect="spark"):
    orders = [{"tie_break": "id"} if policy.capacity else {} for policy in policies]
    expected = [x.decide(cases, **order)["decision"].to_list() for x, order in zip(policies, orders, strict=True)]
    assert values([x.sql(dialect, **order) for x, order in zip(policies, orders, strict=True)], cases) == expected


@pytest.mark.parametrize("dialect", ["spark", "databricks"])
def test_stored_policies(values, dialect):
    check(values, list(map(stakes.load_policy, STORED)), simulated(4, 90, 10), dialect)


def test_a_long_formula(values):
    cases, policy = long_policy("calibrated classes")
    check(values, [policy], cases)


def test_both_widths_at_the_threshold(values):
    scores = np.array([0.399, 0.4, 0.7, 0.701])
    cases = {"wide": scores, "narrow": scores.astype(np.float32)}
    policies = [x for name in cases for x in (threshold(0.7, name), threshold(0.4, name, lower_is_positive=True))]
    expected = [["pass", "pass", "flag", "flag"], ["flag", "flag", "pass", "pass"]]
    assert values([policy.sql("spark") for policy in policies], cases) == expected * 2


def test_periods(values):
    moments = pl.Series([datetime(2026, 12, 26) + timedelta(hours=13 * step) for step in range(40)])
    days = {"stamp": moments, "text": moments.cast(str), "number": moments.dt.strftime("%Y%m%d").cast(int)}
    cases = pl.DataFrame({"s": np.random.default_rng(0).uniform(0.5, 1, 40), "id": range(40), **days})
    pers = ["stamp", "stamp:week", "text:month", "number:week"]
    check(values, [with_capacity(threshold(), 1, per) for per in pers], cases)


def test_names_and_labels_stay_text(values):
    name, labels = 'a "b" `c` --', ["it's'); --\n \\", "ć ${spark.master}"]
    assert values([threshold(column=name, labels=labels).sql("spark")], {name: [0.1, 0.9]}) == [labels]


@pytest.mark.parametrize(
    ("name", "types"),
    [
        ("counts", ["INT", "DECIMAL(38, 10)", "DOUBLE"]),
        ("rates", ["DECIMAL(18, 6)", "FLOAT"]),
        ("long ids", ["BIGINT"]),
        ("flags", ["BOOLEAN"]),
        ("places", ["STRING"]),
        ("codes", ["STRING"]),
        ("numbers in text", ["STRING"]),
        ("days", ["DATE", "STRING"]),
        ("moments", ["TIMESTAMP", "TIMESTAMP_NTZ"]),
        ("days in text", ["STRING"]),
    ],
)
def test_each_kind_in_its_usual_types(spark, on_spark, name, types):
    cases, policies = trials(name)
    frame = on_spark(cases.with_columns(pl.col("x").cast(pl.String)).with_row_index("place"))
    for kind in types:
        typed = frame.selectExpr("place", "s", f"CAST(x AS {kind}) AS x")
        rows = sorted(typed.selectExpr("place", *(policy.sql("spark") for policy, _ in policies.values())).collect())
        found = dict(zip(policies, map(list, list(zip(*rows, strict=True))[1:]), strict=True))
        assert found == {text: expected for text, (_, expected) in policies.items()}, kind


def test_a_frames_kinds_are_recorded_and_a_boolean_may_be_in_a_cost(values, on_spark):
    cases = pl.DataFrame({"y": [0, 1, 0, 1], "s": [0.1, 0.9, 0.2, 0.2], "vip": [False, False, False, True], "zip": "1"})
    options = {"actual": "y", "score": "s", "in_sample": True, "force": "flag if zip == '2'"}
    result = stakes.evaluate(on_spark(cases), stakes.Costs.binary(fp=1, fn="2 + 10 * vip"), **options)
    policy = result.policy_named("s expected-cost")
    assert policy.column_kinds == {"s": "number", "vip": "boolean", "zip": "text"}
    assert values([policy.sql("spark")], cases) == [["pass", "flag", "pass", "flag"]]


@pytest.mark.parametrize("capacity", [None, 3])
def test_a_knocked_out_case_needs_no_score(values, on_spark, capacity):
    policy = expected_cost(fp=1, fn=4)
    policy = replace(policy, decider=policy.decider.with_knock_outs(knocking_out("new == 1").decider.knock_outs))
    policy = with_capacity(policy, capacity) if capacity else policy
    cases = pl.DataFrame({"id": range(4), "new": [1, 1, 0, 0], "s": [None, 9999.0, 0.75, 0.125]})
    rows = policy.decide(on_spark(cases)).sort("id").select("decision", "expected_cost").collect()
    assert list(map(tuple, rows)) == [("flag", None), ("flag", None), ("flag", 0.25), ("pass", 0.5)]
    check(values, [policy], cases)
    with pytest.raises(Exception, match="missing value"):
        policy.decide(on_spark(cases.with_columns(new=0, s=pl.Series([None, 0.5, 0.5, 0.5])))).collect()


def test_a_rule_on_points_refuses_probabilities(values, on_spark):
    policy, cases = replace(threshold(600), score_ranges={"s": (300, 850)}), pl.DataFrame({"s": [0.4, 900]})
    assert values([policy.sql("spark")], cases) == [[None, "flag"]]
    with pytest.raises(Exception, match="ran from 300 to 850"):
        policy.decide(on_spark(cases)).collect()
