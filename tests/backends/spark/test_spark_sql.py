"""Spark decides each row by the SQL as `decide` does. Databricks' dialect is Spark's with other spellings."""

from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from sql_policies import STORED, long_policy, simulated, threshold, with_capacity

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
