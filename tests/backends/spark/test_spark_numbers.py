"""Scores in 32 bits, and in MLlib's vectors."""

import numpy as np
import polars as pl
import pytest

import stakes
from stakes import Costs, StakesError

COSTS = Costs.binary(fp=7, fn=3)


def test_a_float_is_read_as_its_shortest_decimal(on_spark):
    from pyspark.sql import functions, types

    from stakes.io.spark.columns import as_double

    bits = np.random.default_rng(0).integers(1 << 23, 255 << 23, 20_000).astype(np.uint32)
    edges = np.float32([0, -0.4, 0.7, 2**-27, 2**-12, 2**25, 2**30, -75497472, 3.4028235e38, 1e-40, np.inf])
    singles = np.concatenate([bits.view(np.float32), edges])
    frame = on_spark(pl.DataFrame({"x": singles}).with_row_index().cast({"index": pl.Int32}))
    found = frame.sort("index").select(as_double(functions.col("x"), types.FloatType())).collect()
    assert [x for (x,) in found] == [float(np.format_float_scientific(x, unique=True)) for x in singles]


def test_floats_get_the_results_and_decisions_of_their_doubles(on_spark):
    # As doubles, the 32-bit 0.4 is over 0.4, and the 32-bit 0.7 is under the threshold of 7 / (7 + 3).
    doubles = pl.DataFrame({"y": [0, 1, 1, 1] * 5, "s": [0.1, 0.4, 0.7, 0.9] * 5})
    singles = on_spark(doubles.cast({"s": pl.Float32}))
    result = stakes.evaluate(singles, COSTS, actual="y", score="s", in_sample=True)
    assert (result["s tuned"].threshold, result["s expected-cost"].total_cost) == (0.4, 5 * 3)
    decided = result.policy_named("s expected-cost").decide(singles)
    assert decided.schema["s"] == singles.schema["s"]
    assert [row.decision for row in decided.distinct().sort("s").collect()] == ["pass", "pass", "flag", "flag"]


@pytest.fixture(scope="module")
def predictions(spark):
    from pyspark.ml.classification import LogisticRegression
    from pyspark.ml.functions import array_to_vector

    cases = spark.range(0, 200, 1, 2).selectExpr("id", "double(id * 7 % 200 < id) AS label", "array(id / 200) AS x")
    cases = cases.withColumn("features", array_to_vector("x"))
    return LogisticRegression(maxIter=5).fit(cases).transform(cases)


@pytest.mark.parametrize("options", [{"score": "probability[1]"}, {"probabilities": "probability[{}]"}], ids=str)
def test_an_element_of_the_vector_of_mllib(predictions, options):
    rows = predictions.sort("id").collect()
    y, p = np.array([row.label for row in rows]), np.array([row.probability[1] for row in rows])
    result = stakes.evaluate(predictions, COSTS, actual="label", in_sample=True, **options)
    [name] = [name for name in result.specs if name.endswith("expected-cost")]
    assert result[name].total_cost == np.where(p >= 0.7, 7 * (1 - y), 3 * y).sum()
    decided = result.policy_named(name).decide(predictions).sort("id").collect()
    assert [row.decision == "flag" for row in decided] == (p >= 0.7).tolist()
    assert 0 < (p >= 0.7).sum() < len(p)


def policy_on(name, **options):
    cases = {"y": [0, 1], name: [0.1, 0.9]}
    result = stakes.evaluate(cases, COSTS, actual="y", score=name, in_sample=True, **options)
    return result.policy_named(f"{name} expected-cost")


def test_sparse_vectors_arrays_and_a_column_of_that_very_name(spark):
    def sparse(index):
        return f"named_struct('type', 0Y, 'size', 2, 'indices', array({index}), 'values', array(1D))"

    frame = spark.range(2).selectExpr(
        f"{sparse('int(id)')} AS sparse", "array(0F, 0.7F * id) AS listed", "id AS `taken[1]`", "array(1, 1) AS taken"
    )
    for name in ("sparse[1]", "listed[1]", "taken[1]"):
        assert [row.decision for row in policy_on(name).decide(frame).collect()] == ["pass", "flag"]


@pytest.mark.parametrize(
    ("score", "message"),
    [
        ("probability", r"holds vectors.*positive class.*'probability\[1\]'"),
        ("probability[2]", "has no element 2"),
        ("prediction[1]", "holds double values, not vectors"),
        ("chance[1]", "has no column 'chance"),
    ],
)
def test_an_element_is_never_guessed(predictions, score, message):
    with pytest.raises(StakesError, match=message):
        stakes.evaluate(predictions, COSTS, actual="label", score=score, drop_missing=True)


def test_decide_refuses_a_short_or_missing_vector(predictions, failed_job):
    with pytest.raises(failed_job, match="has no element 2"):
        policy_on("probability[2]").decide(predictions).collect()
    gaps = predictions.selectExpr("IF(id = 3, NULL, probability) AS probability")
    with pytest.raises(StakesError, match="has 1 missing value"):
        policy_on("probability[1]", capacity=1).decide(gaps)
