"""Who bears a policy, by each of several columns."""

import numpy as np
import polars as pl
import pytest

import stakes
from stakes.analysis.inference.proportions import ratio_to_highest, wilson
from stakes.cli.simulated import claims

COSTS = stakes.Costs.binary(fp=1, fn=5)
GROUPS = {
    "g": list("aabbb"),
    "y": [0, 1, 0, 0, 1],
    "d": ["pass", "flag", "pass", "flag", "flag"],
    "n": [80, 20, 40, 40, 20],
}


def impact(cases=GROUPS, **options):
    result = stakes.evaluate(cases, COSTS, actual="y", decision="d", by="g", **options)
    rows = {segment.segment: segment.policies[0] for segment in result.segments}
    return {name: (row.impact_ratio, row.impact_low, row.impact_high) for name, row in rows.items()}


def test_one_group_is_passed_half_as_often():
    found = impact(frequency="n")
    # On the log scale the standard error is sqrt(0.6 / 40 + 0.2 / 80) = 0.132, which gives about 0.386 to 0.648.
    assert found["b"] == pytest.approx((0.5, 0.386, 0.648), abs=0.015)
    assert found["a"] == (1, 1, 1)


def test_wilson_agrees_with_newcombe():
    # Newcombe (1998), Statistics in Medicine 17, 857-872, table II: 81 of 263.
    assert wilson(np.array(81 / 263), np.array(263)) == pytest.approx((0.2553, 0.3662), abs=5e-5)


def test_weights_and_clusters_widen_it():
    rows = pl.DataFrame(GROUPS).select(pl.all().repeat_by("n").explode(empty_as_null=False))
    plain = impact(rows)["b"]
    fourfold = pl.concat([rows.with_row_index("customer")] * 4)
    assert impact(fourfold, cluster="customer")["b"] == pytest.approx(plain)
    assert impact(fourfold, trust="customer")["b"][1] > plain[1]
    assert impact(rows.with_columns(w=pl.lit(7)), weight="w")["b"] == pytest.approx(plain)


def test_a_tiny_segment_does_not_set_the_standard():
    cases = {name: [*values, extra] for (name, values), extra in zip(GROUPS.items(), ("c", 0, "pass", 2), strict=True)}
    found = impact(cases, frequency="n")
    assert (found["a"][0], found["b"][0], found["c"][0]) == (1, 0.5, 1.25)


@pytest.mark.parametrize("truth", [[0.7] * 8, [0.9, 0.5], [0.1, 0.1, 0.05, 0.1], [0.98, 0.97, 0.8]], ids=str)
@pytest.mark.parametrize("size", [30, 1000])
def test_the_interval_holds_although_the_highest_is_picked(truth, size):
    random, truth = np.random.default_rng(0), np.array(truth)
    held = []
    for _ in range(500):
        low, high = ratio_to_highest(random.binomial(size, truth) / size, np.full(len(truth), size), truth > 0)
        held.append((low <= truth / truth.max()) & (truth / truth.max() <= high))
    assert np.mean(held, axis=0).min() >= 0.93


def test_each_column_is_taken_by_itself(tmp_path):
    cases = claims()[::4].with_columns(large=pl.col("amount") > 1000)
    options = {"actual": "outcome", "positive": "fraud", "capacity": 4, "per": "day", "overtime": 1}
    saved = stakes.evaluate(cases, COSTS, score="new_model", **options).policy
    columns = ["region", "day:month", "large"]
    together = stakes.evaluate(cases, policy=saved, by=columns, in_sample=True, report=tmp_path / "m.html")
    apart = [stakes.evaluate(cases, policy=saved, by=column, in_sample=True) for column in columns]
    for table, same in (("segments", pl.lit(True)), ("drift", pl.col("by").is_not_null())):
        expected = pl.concat([each.to_frame(table).filter(same) for each in apart])
        found = together.to_frame(table).filter(same)
        assert found.to_dicts() == [pytest.approx(row) for row in expected.to_dicts()]
    text = str(together)
    assert all(f"By {column}\n" in text for column in columns)
    assert " ".join(text.split()).count("The impact ratio is") == 2 and max(map(len, text.splitlines())) <= 80


def test_a_column_cannot_be_named_twice():
    with pytest.raises(stakes.StakesError, match="same column twice"):
        stakes.evaluate(GROUPS, COSTS, actual="y", decision="d", by=["g", "G"])
