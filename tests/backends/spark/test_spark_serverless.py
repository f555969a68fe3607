"""Where nothing may be cached, and there are no RDDs, context or settings."""

import numpy as np
import polars as pl
import pytest
from pyspark.errors import AnalysisException

import stakes
from stakes import Costs, StakesError
from stakes.backends.numpy.store import Store
from stakes.backends.spark.table import SparkTable
from stakes.backends.table import Key, Query
from stakes.core import terms
from stakes.io.cases.layout import PART, Layout
from stakes.io.reading.options import DEFAULTS
from stakes.io.spark import load_spark_cases

COSTS = Costs.binary(fp=1, fn=4)


@pytest.fixture
def serverless(spark, monkeypatch):
    def refuse(*_):
        raise AnalysisException("[NOT_SUPPORTED_WITH_SERVERLESS] This is not supported on serverless compute.")

    kind = type(spark.range(1))
    for name in ("persist", "unpersist", "cache", "checkpoint", "localCheckpoint"):
        monkeypatch.setattr(kind, name, refuse)
    monkeypatch.setattr(kind, "rdd", property(refuse))
    monkeypatch.setattr(type(spark.conf), "set", refuse)


@pytest.fixture(scope="module")
def local():
    random = np.random.default_rng(0)
    scores = random.random(400).round(1)
    return pl.DataFrame({"id": np.arange(400), "y": (random.random(400) < scores).astype(int), "s": scores})


def test_results_and_decisions_equal_the_local_ones(serverless, on_spark, local):
    frame = on_spark(local)
    found, expected = (stakes.evaluate(each, COSTS, actual="y", score="s") for each in (frame, local))
    assert [(x.name, x.threshold, x.total_cost) for x in found.policies] == [
        (x.name, x.threshold, x.total_cost) for x in expected.policies
    ]
    policy = stakes.evaluate(local, COSTS, actual="y", score="s", capacity=50, in_sample=True).policy
    flagged = policy.decide(frame, tie_break="id").where("decision = 'flag'").collect()
    assert {row.id for row in flagged} == set(local.sort(-pl.col("s"), "id")["id"][:50])


@pytest.mark.parametrize("frequency", [None, "n"])
def test_large_folds_do_not_depend_on_the_partitions(serverless, spark, monkeypatch, frequency):
    for module in ("folds", "loading"):
        monkeypatch.setattr(f"stakes.io.spark.{module}.SORTED_CASES", 100)
    layout = Layout("y", {"s": "--score", "n": "--frequency"}, frequency=frequency, cross_validate=True)
    sums = []
    for partitions in (1, 3):
        frame = spark.range(0, 5000, 1, partitions).selectExpr("id % 2 AS y", "id % 3 AS s", "1 AS n")
        with Store() as store:
            table = load_spark_cases(store, frame, None, layout, DEFAULTS).table
            sums.append(table.tally(Query([Key(PART, 5)], [terms.column("n"), terms.column("s")]))[0].sums)
    assert (sums[0] == sums[1]).all()
    assert np.abs(sums[0][0] - 1000).max() < 4 * np.sqrt(5000 * 0.2 * 0.8)


def test_a_source_that_changes_between_passes_is_refused(serverless, spark, local, tmp_path, monkeypatch):
    path, tally = tmp_path / "cases.csv", SparkTable.tally
    local.write_csv(path)

    def then_change(self, *queries):
        tallies = tally(self, *queries)
        local.with_columns(s=pl.col("s").shift(1, fill_value=0.5)).write_csv(path)
        return tallies

    monkeypatch.setattr(SparkTable, "tally", then_change)
    frame = spark.read.csv(str(path), "id int, y int, s double", header=True)
    with pytest.raises(StakesError, match="gave other rows when it was read again"):
        stakes.evaluate(frame, COSTS, actual="y", score="s", in_sample=True)


def test_a_capacity_is_not_shared_out_over_rows_that_change(spark, local):
    """Even where the rows can be held, the frame that `decide` returns computes them again."""
    policy = stakes.evaluate(local, COSTS, actual="y", score="s", capacity=50, in_sample=True).policy
    frame = spark.range(200).selectExpr("double(reflect('java.lang.Math', 'random')) AS s")
    with pytest.raises(StakesError, match="gave other rows when it was read again"):
        policy.decide(frame)
