"""`decide_one` gives what `decide` gives, errors included."""

import pickle
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import stakes
from stakes import Costs, StakesError
from stakes.deploy.one_case import OneCase

RANDOM = np.random.default_rng(0)
CHANCE = RANDOM.beta(1, 3, 400).round(3)
CLASSES = RANDOM.dirichlet([2, 1, 1], 400)
CASES = pl.DataFrame(
    {
        "y": (RANDOM.random(400) < CHANCE).astype(int),
        "s": CHANCE,
        "points": (700 - 300 * CHANCE).round(),
        "amount": RANDOM.lognormal(4, 1, 400).round(2),
        "kind": [RANDOM.choice(list("abc"), p=row) for row in CLASSES],
        **{f"p_{name}": CLASSES[:, i] for i, name in enumerate("abc")},
    }
)
AMOUNTS = Costs.binary(fp=20, tp=5, fn="min(0.6 * amount, 200) + 10 / amount")
TRIAGE = Costs.table({"pay": {1: "amount", 0: 0}, "review": {1: 8, 0: 8}, "deny": {1: 0, 0: 30}})
SORTING = Costs.table({x: {y: 3 * abs(ord(x) - ord(y)) + (x > y) for y in "abc"} for x in "abc"})
BINARY = {"actual": "y", "score": "s", "lower_is_positive": "points"}
PROBLEMS = {
    "constant": (Costs.binary(fp=1, fn=4), BINARY),
    "amounts": (AMOUNTS, BINARY),
    "sigmoid": (AMOUNTS, {**BINARY, "calibrate": "sigmoid", "prevalence": 0.1}),
    "three actions": (TRIAGE, {**BINARY, "calibrate": "isotonic"}),
    "classes": (SORTING, {"actual": "kind", "probabilities": "p_{}"}),
}


def policy(costs=AMOUNTS, name="s calibrated", **options):
    return stakes.evaluate(CASES, costs, actual="y", score="s", **options).policy_named(name)


@pytest.mark.parametrize(("costs", "options"), PROBLEMS.values(), ids=PROBLEMS)
def test_every_rule_decides_each_case_as_in_a_frame(costs, options, monkeypatch):
    result = stakes.evaluate(CASES, costs, **options)
    monkeypatch.delattr(OneCase, "_as_a_frame")  # So that the quick way is the one under test.
    for each in map(result.policy_named, result.specs):
        assert [each.decide_one(case) for case in CASES.to_dicts()] == each.decide(CASES)["decision"].to_list()


@pytest.mark.parametrize("path", sorted(Path(__file__).with_name("format-1").glob("*.json")), ids=lambda x: x.stem)
def test_a_released_file_decides_alike_or_needs_a_batch(path):
    saved = stakes.load_policy(path)
    shares = RANDOM.dirichlet(np.ones(max(len(saved.scores), 2)), 50)
    frame = {name: RANDOM.lognormal(5, 1, 50) for name in saved.columns}
    frame |= {x.column: shares[:, i] * (1 if saved.probabilities else 800) for i, x in enumerate(saved.scores)}
    rows = pl.DataFrame({"id": range(50), **frame})
    if saved.capacity and any(map(saved.decider.is_bound_by, saved.capacity.limits)):
        with pytest.raises(StakesError, match="whole batch"):
            saved.decide_one(rows.row(0, named=True))
    else:
        assert list(map(saved.decide_one, rows.to_dicts())) == saved.decide(rows)["decision"].to_list()


@pytest.mark.parametrize(
    "case",
    [
        {"s": np.float32(0.7)},
        {"s": "0.7"},
        {"s": "70%"},
        {"s": Decimal("0.7")},
        {" S ": 0.7, "note": None},
        pd.Series({"s": 0.7, "name": "x"}),
    ],
    ids=str,
)
def test_a_value_on_the_threshold_is_flagged_however_it_is_written(case):
    cut = policy(Costs.binary(fp=1, fn=4), "s stated @ 0.7", threshold=0.7)
    assert (cut.decide_one(case), cut.decide_one({"s": 0.6999})) == ("flag", "pass")


@pytest.mark.parametrize(
    "case",
    [
        {"s": 0.5},
        {"s": None, "amount": 5},
        {"s": float("nan"), "amount": 5},
        {"s": 0.5, "amount": float("inf")},
        {"s": 50, "amount": 5},
        {"s": 0.5, "amount": 0},
        {"s": "high", "amount": 5},
    ],
    ids=str,
)
def test_a_bad_case_is_refused_in_the_same_words(case):
    rule = policy()
    with pytest.raises(StakesError) as of_frame:
        rule.decide({name: [value] for name, value in case.items()})
    with pytest.raises(StakesError) as of_one:
        rule.decide_one(case)
    assert str(of_one.value) == str(of_frame.value)


@pytest.mark.parametrize(
    "case", [{}, {"s": None, "amount": None}, 0.5, [0.5, 5], {"s": [0.1, 0.2], "amount": 5}], ids=str
)
def test_what_is_not_one_case_is_refused(case):
    with pytest.raises(StakesError):
        policy().decide_one(case)


def test_a_capacity_needs_a_batch_unless_overtime_takes_every_case():
    with pytest.raises(StakesError, match="may flag only so many"):
        policy(capacity=10).decide_one({"s": 0.9, "amount": 500})
    assert policy(name="s tuned", capacity=10, overtime=1).decide_one({"s": 0.99}) == "flag"


def test_a_policy_that_has_decided_can_still_be_pickled():
    rule, case = policy(), {"s": 0.9, "amount": 500}
    assert rule.decide_one(case) == pickle.loads(pickle.dumps(rule)).decide_one(case) == "flag"
