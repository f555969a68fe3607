"""Spark against the local engine, which the other tests hold to hand arithmetic and brute force."""

import math
import re
from datetime import datetime, timedelta
from decimal import Decimal
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import stakes
from stakes import Costs
from stakes.backends.numpy.evaluator import evaluate
from stakes.backends.numpy.store import Store
from stakes.backends.spark import table
from stakes.backends.spark.expressions import column_name, with_terms
from stakes.backends.table import Key, Query
from stakes.core import terms
from stakes.core.errors import StakesError
from stakes.io.cases import folds
from stakes.io.cases.layout import ACTUAL, CLUSTER, GROUP, PART, SEGMENT, Layout
from stakes.io.loading import load_cases
from stakes.io.reading.options import DEFAULTS, ReadOptions
from stakes.io.spark import load_spark_cases

FLAT = Costs.binary(fp=1, fn=8)
BY_AMOUNT = Costs.binary(fp=12, tp=10, fn="0.6 * amount + 5")
THREE_ACTIONS = Costs.table({"pay": {0: 0, 1: 20}, "review": {0: 1.5, 1: 3}, "deny": {0: 6, 1: 0}})


def cases(rows, seed=0):
    random = np.random.default_rng(seed)
    y = random.random(rows) < 0.2
    log_odds = random.normal(size=rows) + 1.5 * y - 2.1
    score = 1 / (1 + np.exp(-log_odds))
    return pl.DataFrame(
        {
            "y": y.astype(int),
            "score": score,
            "rounded": score.round(1),
            "points": np.where(np.arange(rows) < 4, 1e30 * (-1.0) ** np.arange(rows), 600 - 40 * log_odds),
            "amount": random.lognormal(4, 1, rows).round(2),
            "weight": random.choice([0, 0.5, 1, 2.25], rows),
            "times": random.integers(0, 4, rows),
            "customer": [f"c{number}" for number in random.integers(0, rows // 5, rows)],
            "region": random.choice(["north", "South", "east"], rows),
            "opened": np.datetime64("2024-12-27", "us") + random.integers(0, 8 * 24, rows) * np.timedelta64(1, "h"),
            "set": random.choice(["train", "test"], rows),
            "today": np.where(score > 0.4, "flag", "pass"),
        }
    )


def close(value):
    """The same document, in which numbers may differ by the order of addition."""
    if isinstance(value, dict):
        return {key: close(item) for key, item in value.items()}
    if isinstance(value, list):
        return [close(item) for item in value]
    return pytest.approx(value, rel=1e-8, abs=1e-9) if type(value) in (int, float) else value


def assert_same_rules_and_costs(found, expected):
    """For tables past `exact_rows`, where AUC and the curves come from buckets."""
    found, expected = found.to_dict(), expected.to_dict()
    assert found["best"] == expected["best"]
    for mine, theirs in zip(found["policies"], expected["policies"], strict=True):
        assert mine["threshold"] == theirs["threshold"]
        for key in ("name", "basis", "total_cost", "cells", "savings", "tuning"):
            assert mine[key] == close(theirs[key])
    for mine, theirs in zip(found["models"], expected["models"], strict=True):
        assert abs(mine["auc"] - theirs["auc"]) <= mine["auc_bound"] + theirs["auc_bound"] + 1e-12 < 1e-3


@pytest.fixture(scope="module")
def small(on_spark):
    local = cases(1500)
    return local, on_spark(local)


@pytest.mark.parametrize(
    ("costs", "options"),
    [
        (FLAT, {"score": ["score", "rounded"], "decision": "today", "split": "set", "by": "region"}),
        (BY_AMOUNT, {"score": "score", "weight": "weight", "cluster": "customer", "seed": 3}),
        (THREE_ACTIONS, {"score": "rounded", "frequency": "times", "by": "opened:week"}),
        (BY_AMOUNT, {"score": "rounded", "capacity": 15, "per": "opened", "in_sample": True}),
    ],
    ids=["split and segments", "weights and clusters", "frequency and three actions", "daily capacity with ties"],
)
def test_whole_result_equals_the_local_one(small, costs, options):
    local, frame = small
    found, expected = (stakes.evaluate(each, costs, actual="y", **options).to_dict() for each in (frame, local))
    assert found == close(expected)


def test_three_classes_with_a_test_frame(on_spark):
    random, names = np.random.default_rng(1), ["cat", "dog", "fox"]
    chances = random.dirichlet([1, 1, 1], 2000)
    animals = [random.choice(names, p=row) for row in chances]
    local = pl.DataFrame({"animal": animals, **{f"p.{name}": chances[:, i] for i, name in enumerate(names)}})
    train, test = local[:1200], local[1200:].with_columns(pl.col("animal").str.to_uppercase())
    costs = Costs.table({a: {y: abs(i - j) * (j + 1) for j, y in enumerate(names)} for i, a in enumerate(names)})
    options = {"actual": "animal", "probabilities": "p.{}"}
    found = stakes.evaluate(on_spark(train), costs, test=on_spark(test), **options)
    assert found.to_dict() == close(stakes.evaluate(train, costs, test=test, **options).to_dict())


def test_cross_validation_with_outliers_past_the_exact_rows(on_spark):
    local, options = cases(12_000), {"actual": "y", "lower_is_positive": "points"}
    assert_same_rules_and_costs(*(stakes.evaluate(each, FLAT, **options) for each in (on_spark(local), local)))


def test_the_driver_gets_tallies_and_few_single_scores(spark, on_spark, monkeypatch, holds_nothing):
    local, received, single = cases(600_000).select("y", "score"), [], []
    frame, kind, tally = on_spark(local), type(spark.range(1)), table.SparkTable.tally
    settings, collect = spark.sql("SET").collect(), kind.collect

    def counting(self):
        received.append(len(rows := collect(self)))
        return rows

    def watching(self, *queries):
        tallies = tally(self, *queries)
        single.extend(len(x.rows) for x, q in zip(tallies, queries, strict=True) if any(not k.size for k in q.keys))
        return tallies

    monkeypatch.setattr(kind, "collect", counting)
    monkeypatch.setattr(table.SparkTable, "tally", watching)
    found, expected = (stakes.evaluate(x, FLAT, actual="y", score="score", in_sample=True) for x in (frame, local))
    assert_same_rules_and_costs(found, expected)
    assert 0 < sum(received) < len(local) / 6
    assert 0 < sum(single) < len(local) / 50
    assert spark.sql("SET").collect() == settings
    assert not frame.is_cached


def test_the_example_of_the_manual(spark, on_spark, tmp_path, monkeypatch):
    claims = cases(600).select("amount", fraud="y", claim_id=pl.int_range(600), score="score", opened="opened")
    on_spark(claims).createOrReplaceTempView("claims")
    on_spark(claims.drop("fraud")).createOrReplaceTempView("new_claims")
    page = (Path(__file__).parents[3] / "docs" / "how-to" / "spark.md").read_text()
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})
    expected = stakes.load_policy("policy.json").decide(claims)["decision"]
    assert [row.decision for row in spark.table("decisions").sort("claim_id").collect()] == expected.to_list()
    assert set(expected) == {"flag", "pass"}
    assert "the Spark frame" in Path("memo.html").read_text()


@pytest.mark.parametrize("ansi", ["true", "false"])
def test_terms_agree_with_numpy(spark, on_spark, ansi):
    values = np.array([-3.5, -1.0, 0.0, 1e-300, 0.1, 1.0, 7.0, 99_999.9])
    x, cuts = terms.column("x"), np.arange(-2, 30) / 2
    place, doubled = terms.apply("whole", terms.apply("abs", x)), x
    for _ in range(40):
        doubled = doubled + doubled
    formulas = [
        doubled,
        terms.apply("max", 1.0 / x, 5.0),
        terms.apply("min", x / x, 5.0),
        terms.lookup(place, np.arange(100_000) / 7),
        terms.lookup(place, np.arange(100_000) % 5),
        terms.step(x, cuts, np.arange(33) * 3),
        terms.step(x, (0.0, 1.0), (2, 0, 1)),
        terms.ramp(x, cuts.tolist(), (cuts**2).tolist()),
        terms.ramp(x, [1.0], [0.25]),
        terms.select((x > 0.0) & (x <= 1.0) | x.equals(-1.0), [x * 2.0, terms.apply("sqrt", terms.apply("abs", x))]),
    ]
    frame, texts = with_terms(on_spark(pl.DataFrame({column_name(x): values})), formulas)
    spark.conf.set("spark.sql.ansi.enabled", ansi)
    try:
        found = np.array(frame.selectExpr(*texts).collect())
    finally:
        spark.conf.unset("spark.sql.ansi.enabled")
    expected = np.array([evaluate(formula, {"x": values}) for formula in formulas]).T
    np.testing.assert_array_equal(found[np.argsort(found[:, 0])], expected)


def loaded(load, frame, layout, codes, options=DEFAULTS):
    """The sum of each number, by the labels of the codes."""
    with Store() as store:
        found = load(store, frame, None, layout, options)
        keys = [Key(code, len(found.labels.get(code.value, range(5)))) for code in codes]
        [tally] = found.table.tally(Query(keys, [terms.column(name) for name in layout.numbers]))
    names = [
        np.take(found.labels.get(x.value, range(5)), key).tolist() for x, key in zip(codes, tally.keys, strict=True)
    ]
    sums = dict(zip(zip(*names, strict=True), tally.sums.T.tolist(), strict=True))
    return sums, (found.sources[0].rows, found.sources[0].dropped)


def test_columns_are_read_as_the_local_reader_reads_them(on_spark):
    local = pl.DataFrame(
        {
            "Out`come": ["1", " 1.0", "0", "no", "1", "N/A", "0"],
            "the  Score": pl.Series([0.1, 0.2, 0.3, 0.4, 0.5, 0.6, math.nan], dtype=pl.Float32),
            "a.b": [Decimal("0.10"), Decimal("2.30"), *[Decimal("7.00")] * 5],
            "day": ["01/02/2024 10:30", "01/02/2024 11:45", "01/13/2024 9:00", "02/01/2024 0:01", *["1/2/2024"] * 3],
            "when": [datetime(2024, 1, 31, 23) + timedelta(hours=hours) for hours in range(7)],
            "id": [1.0, 1.0, 1e7, 2.5, 2.5, 3.0, 3.0],
        }
    )
    layout = Layout("out`come", {"The score": "--score", "a.b": "x"}, per="day", by=["when:month"], cluster="id")
    arguments = layout, [ACTUAL, GROUP, SEGMENT, CLUSTER], ReadOptions(drop_missing=True)
    found = loaded(load_spark_cases, on_spark(local), *arguments)
    assert found == loaded(load_cases, local, *arguments)
    assert found[0]["1", "2024-01-02", "2024-01", "1"] == [0.1, 0.1]
    assert found[1] == (5, 2)


@pytest.mark.parametrize("kind", ["rows", "frequency", "cluster"])
def test_folds_of_a_large_table(on_spark, monkeypatch, kind):
    """Every score is tied, and the rows are more than `SORTED_CASES`."""
    for module in ("folds", "loading"):
        monkeypatch.setattr(f"stakes.io.spark.{module}.SORTED_CASES", 100)
    rows = np.arange(10_000)
    local = pl.DataFrame({"y": rows % 2, "n": np.where(rows % 2, 3.0, 1e6) ** (kind == "frequency"), "c": rows % 20})
    extra = {"rows": {}, "frequency": {"frequency": "n"}, "cluster": {"cluster": "c"}}[kind]
    layout, frame = Layout("y", {"n": "--score"}, cross_validate=True, **extra), on_spark(local)
    if kind == "cluster":
        sums, _ = loaded(load_spark_cases, frame, layout, [CLUSTER, PART])
        assert sorted(part for _, part in sums) == sorted([*range(folds.FOLDS)] * 4)
        return
    with Store() as store:
        found = load_spark_cases(store, frame, None, layout, DEFAULTS).table
        query = Query([Key(ACTUAL, 2), Key(PART, 5)], [terms.column("n")])
        sizes = found.tally(query)[0].dense(2, 5)[..., 0]
        again = table.SparkTable(found.frame.unpersist(blocking=True), found.rows).tally(query)[0].dense(2, 5)[..., 0]
    totals = local.group_by("y").sum().sort("y")["n"].to_numpy()[:, None]
    assert (sizes == again).all() and (sizes.sum(axis=1, keepdims=True) == totals).all()
    deviations = np.abs(sizes - totals / 5) / np.sqrt(totals * 0.16)
    assert deviations.max() < 4 and (deviations.max(axis=1) > 0.1).all()


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ("IF(times = 0, double('nan'), score) AS s", {}, r"'s' \(`score=`\) has 3\d\d missing values.*`drop_missing=`"),
        ("CAST(NULL AS DOUBLE) AS s", {"drop_missing": True}, "leaves no rows"),
        ("double('inf') AS s", {"drop_missing": True}, r"'s' \(`score=`\) is infinite"),
        ("-score AS s", {"weight": "s"}, "weight in 's' is negative. Rows affected: 1,500 of 1,500"),
        ("score AS s", {"by": "amount"}, r"'amount' \(`by=`\) has more than 1,000 different values"),
        ("score AS s", {"split": "region"}, "`split=` needs rows marked 'train'"),
        ("region AS s", {}, "holds string values. Cast it"),
        ("score AS t", {}, "has no column 's'"),
        ("score AS s", {"separator": ";"}, "`separator=` has no effect"),
        ("score AS s", {"date_order": "dmy"}, "`date_order=` has no effect"),
        ("score AS s", {"test": {"y": [0, 1]}}, "`test=` must be one too"),
        ("score AS s", {"costs": Costs.binary(fp=1, fn=np.ones(1500))}, "'fn' is an array"),
    ],
)
def test_bad_input_is_refused(small, change, options, message):
    with pytest.raises(StakesError, match=message):
        stakes.evaluate(small[1].selectExpr("*", change), **{"costs": FLAT, "actual": "y", "score": "s", **options})


def test_too_many_values_are_not_fetched(spark):
    frame = spark.range(60_000).selectExpr("id AS y", "id / 60000 AS s")
    with pytest.raises(StakesError, match=r"'y' \(`actual=`\) has more than 50 different values, which is .*t.$"):
        stakes.evaluate(frame, FLAT, actual="y", score="s")
