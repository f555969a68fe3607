"""`Policy.decide` on Spark against `Policy.decide` on the same rows in Polars."""

from datetime import date

import numpy as np
import polars as pl
import pytest

import stakes
from stakes import Costs
from stakes.core.errors import StakesError

BY_AMOUNT = Costs.binary(fp=12, tp=10, fn="amount")
THREE_ACTIONS = Costs.table({"pay": {0: 0, 1: 20}, "it's {review}": {0: 1.5, 1: 3}, "deny": {0: 6, 1: 0}})


@pytest.fixture(scope="module")
def local():
    random, rows = np.random.default_rng(0), 2000
    score = random.beta(1, 3, rows).round(1)
    return pl.DataFrame(
        {
            "claim.id": random.permutation(rows),
            "y": (random.random(rows) < score).astype(int),
            "score": score,
            "amount": random.choice([20.0, 50.0, 200.0], rows),
            "day": [date(2024, 3, day) for day in random.integers(1, 13, rows)],
        }
    ).with_columns(reference=pl.col("claim.id").cast(pl.String))


@pytest.fixture(scope="module")
def frame(local, on_spark):
    return on_spark(local)


def fitted(local, costs, rule, **options):
    result = stakes.evaluate(local, costs, actual="y", score="score", in_sample=True, **options)
    return result.policy_named(rule if rule.startswith("always") else f"score {rule}")


def fetched(frame):
    return pl.DataFrame([tuple(row) for row in frame.collect()], frame.columns, orient="row").sort("claim.id")


@pytest.mark.parametrize(
    ("costs", "rule", "options", "tie_break"),
    [
        (THREE_ACTIONS, "tuned", {}, None),
        (BY_AMOUNT, "calibrated", {}, None),
        (BY_AMOUNT, "calibrated", {"capacity": "10%", "per": "day"}, "claim.id"),
        (THREE_ACTIONS, "expected-cost", {"capacity": {"it's {review}": 300, "deny": 50}}, "reference"),
        (BY_AMOUNT, "always flag", {"capacity": 7}, "claim.id"),
    ],
    ids=["bands", "calibrated", "daily capacity", "two limits", "no ranking"],
)
def test_decisions_equal_the_local_ones(local, frame, costs, rule, options, tie_break):
    policy = fitted(local, costs, rule, **options)
    expected = policy.decide(local, tie_break=tie_break).sort("claim.id")
    assert expected["decision"].n_unique() > 1
    assert fetched(policy.decide(frame, tie_break=tie_break)).equals(expected)


def test_identical_rows_fill_a_capacity_exactly(spark, local, holds_nothing):
    policy = fitted(local, Costs.binary(fp=1, fn=9), "tuned", capacity=100)
    twins = spark.range(0, 1000, 1, 3).selectExpr("IF(id < 30, 0.9D, 0.8D) AS score", "map(1, 2) AS extra")
    counts = policy.decide(twins).groupBy("score", "decision").count().collect()
    assert sorted(map(tuple, counts)) == [(0.8, "flag", 70), (0.8, "pass", 900), (0.9, "flag", 30)]
    assert policy.decide(twins.limit(0)).collect() == []


@pytest.mark.parametrize(
    ("score", "message"),
    [("double('nan')", "'score' .* has a missing value"), ("1.5D", "'score' is read as a probability")],
)
def test_without_a_capacity_a_bad_row_fails_the_job_that_reaches_it(spark, local, failed_job, score, message):
    bad = spark.range(4).selectExpr(f"IF(id = 2, {score}, 0.5D) AS score", "50 AS amount")
    decided = fitted(local, BY_AMOUNT, "expected-cost").decide(bad)
    with pytest.raises(failed_job, match=message):
        decided.where("decision = 'flag'").count()


def test_bad_input_is_refused(local, frame):
    free, limited = (fitted(local, BY_AMOUNT, "expected-cost", capacity=size) for size in (None, 5))
    gaps = frame.selectExpr("score", "amount", "nullif(y, 0) AS gap", "date_format(day, 'dd/MM/yyyy') AS text")
    for policy, cases, tie_break, message in [
        (free, frame.drop("amount"), None, "has no column 'amount'"),
        (free, frame.withColumnRenamed("y", "Decision"), None, "already has a column 'Decision'"),
        (free, frame, "y", "`tie_break=` has no effect"),
        (limited, gaps.selectExpr("score", "gap AS amount"), None, r"'amount' .* has 1,\d\d\d missing values"),
        (limited, gaps, "gap", r"'gap' \(`tie_break=`\) has a missing value"),
        (limited, gaps, "text", "sorts wrongly"),
    ]:
        with pytest.raises(StakesError, match=message):
            policy.decide(cases, tie_break=tie_break)


def test_a_share_that_gives_no_place(local, on_spark):
    policy = fitted(local, BY_AMOUNT, "always flag", capacity="50%", per="day")
    cases = pl.DataFrame({"day": ["a", "a", "b"], "score": 0.5, "amount": 20.0})
    with pytest.warns(UserWarning, match="where day is 'b'"):
        policy.decide(on_spark(cases))
    with pytest.raises(stakes.StakesError, match="50% rounds down to no place"):
        policy.decide(on_spark(cases.tail(2)))
