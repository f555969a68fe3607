"""A threshold decides a 32-bit score, its 64-bit copy and its decimal alike."""

import json
import math
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import stakes
from stakes.core.float32 import twins

COSTS = stakes.Costs.binary(fp=7, fn=3)
CASES = {"y": [0, 0, 1, 1], "s": [0.1, 0.2, 0.8, 0.9]}


def widened(value):
    return float(np.float32(value))


def stated(threshold, **options):
    score = options or {"score": "s"}
    result = stakes.evaluate(CASES, COSTS, actual="y", in_sample=True, threshold=threshold, **score)
    return result.policy_named(next(each.name for each in result.policies if each.rule == "stated"))


def flags(policy, scores):
    return [each == "flag" for each in policy.decide({"s": scores})["decision"]]


@given(st.floats(-1e5, 1e5))
def test_twins_are_those_of_numpy(value):
    assert twins(value) == (widened(value), float(str(np.float32(value))))


@pytest.mark.parametrize("threshold", [k / 100 for k in range(1, 100, 6)])
def test_a_widened_score_reaches_its_threshold_and_the_next_double_does_not(threshold):
    below, above = math.nextafter(threshold, 0), math.nextafter(threshold, 1)
    scores = [threshold, widened(threshold), below, above]
    assert flags(stated(threshold), scores) == [True, True, False, True]
    assert flags(stated(threshold, lower_is_positive="s"), scores) == [True, True, True, False]


def test_a_threshold_just_above_a_score_passes_both_of_its_forms():
    assert flags(stated(0.4000000001), [0.4, widened(0.4), 0.41]) == [False, False, True]


def test_a_stored_threshold_of_32_bits_keeps_its_number_and_takes_the_decimal(tmp_path):
    document = json.loads((Path(__file__).parents[1] / "deploy/format-1/threshold.json").read_text())
    document["rule"]["steps"][0]["threshold"] = 0.4000000059604645
    (tmp_path / "p.json").write_text(json.dumps(document))
    policy = stakes.load_policy(tmp_path / "p.json")
    [column], [step] = policy.columns, document["rule"]["steps"]
    decided = policy.decide({column: [0.4, widened(0.4), 0.3999999]})["decision"]
    assert (policy.threshold, (decided == step["action"]).tolist()) == (0.4000000059604645, [True, True, False])


def test_each_segment_decides_both_forms_of_a_score_alike(tmp_path):
    document = json.loads((Path(__file__).parents[1] / "deploy/format-2/thresholds-by-segment.json").read_text())
    document["rule"] |= {"segments": {"a": [0.5], "b": [0.7], "c": [0.4000000001]}, "otherwise": [0.9]}
    (tmp_path / "p.json").write_text(json.dumps(document))
    policy = stakes.load_policy(tmp_path / "p.json")
    cases = [
        *[("a", 0.5, "flag"), ("a", widened(0.4), "pass"), ("a", widened(0.7), "flag")],
        *[("b", widened(0.7), "flag"), ("b", math.nextafter(0.7, 0), "pass")],
        *[("c", 0.4, "pass"), ("c", widened(0.4), "pass"), ("c", 0.41, "flag")],
        *[("d", widened(0.9), "flag"), ("d", widened(0.7), "pass")],
    ]
    shops, scores, expected = map(list, zip(*cases, strict=True))
    assert policy.decide({"shop": shops, "s": scores})["decision"].tolist() == expected
    assert [policy.decide_one({"shop": shop, "s": score}) for shop, score, _ in cases] == expected
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE t (shop TEXT, s REAL)")
        database.executemany("INSERT INTO t VALUES (?, ?)", zip(shops, scores, strict=True))
        assert [each for (each,) in database.execute(f"SELECT {policy.sql('sqlite')} FROM t")] == expected


def test_large_amounts_have_no_twins():
    cases = {"y": [0, 1], "s": [2345678.75, 2345678.8]}
    assert stakes.evaluate(cases, COSTS, actual="y", score="s", in_sample=True)["s tuned"].total_cost == 0


def test_widened_scores_give_the_same_costs_as_their_decimals():
    # 0.7 is where flagging starts to pay: 7 / (7 + 3).
    scores = [0.1, 0.7, 0.7, 0.7, 0.9]
    for form in (scores, list(map(widened, scores))):
        cases = {"y": [0, 1, 1, 1, 1], "s": form}
        result = stakes.evaluate(cases, COSTS, actual="y", score="s", in_sample=True, threshold=0.7, capacity=4)
        assert [result[name].total_cost for name in ("s stated @ 0.7", "s expected-cost", "s tuned")] == [0, 0, 0]
        assert [row.total_cost for row in result.models[0].cutoffs if row.threshold == 0.7] == [0]
