"""The threshold that is printed is the one that is judged, saved and run as SQL."""

import re
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from suites import slow_except

import stakes
from stakes import Costs
from stakes.core.numbers import plain

TWO = Costs.binary(fp=1, fn=5)
THREE = Costs.table({"approve": {1: 100, 0: 0}, "review": {1: 9, 0: 9}, "decline": {1: 0, 0: 23}})
SCORES = {
    "long": lambda p: p,
    "two decimals": lambda p: p.round(2),
    "points": lambda p: (500 + 30 * np.log(p / (1 - p))).round(),
    "falling points": lambda p: (500 - 30 * np.log(p / (1 - p))).round(),
    "32 bits": lambda p: p.astype(np.float32),
    "widened": lambda p: p.round(3).astype(np.float32).astype(float),
}
SETTINGS = {
    "plain": (TWO, {}),
    "prevalence": (TWO, {"prevalence": 0.1}),
    "floor": (TWO, {"min_sensitivity": 0.9}),
    # Room for every case, so that the thresholds alone decide.
    "capacity": (TWO, {"capacity": 1000}),
    "overtime": (TWO, {"capacity": 1000, "overtime": 2}),
    "bands": (THREE, {"min_sensitivity": 0.95}),
    "bands and capacity": (THREE, {"capacity": "review=1000", "min_sensitivity": 0.95}),
}


def drawn(kind, seed, rows=800):
    random = np.random.default_rng(seed)
    chances = 1 / (1 + np.exp(1.2 - 1.5 * random.normal(size=rows)))
    outcomes = (random.random(rows) < chances**1.2).astype(int)
    return {"y": outcomes, "s": SCORES[kind](chances), "part": np.array(["train", "test"] * (rows // 2))}


def evaluated(kind, cases, costs=TWO, **options):
    falling = {"lower_is_positive": "s"} if kind == "falling points" else {}
    return stakes.evaluate(cases, costs, actual="y", score="s", split="part", **falling, **options)


def in_sqlite(decision, scores):
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE TABLE cases (s REAL)")
        database.executemany("INSERT INTO cases VALUES (?)", [[score] for score in scores.tolist()])
        return [action for action, _ in database.execute(f"SELECT {decision}, rowid FROM cases ORDER BY 2")]


def typed(policy, falling):
    """What a user would write from the bands."""
    mildest, *others = policy.bands[::-1] if falling else policy.bands
    tests = [f"s <= {plain(band.high)}" if falling else f"s >= {plain(band.low)}" for band in others]
    whens = [f"WHEN {test} THEN '{band.action}'" for test, band in zip(tests, others, strict=True)]
    return tests, f"CASE WHEN 0 THEN NULL {' '.join(whens[::-1])} ELSE '{mildest.action}' END"


@pytest.mark.parametrize(("seed", "kind"), list(enumerate(SCORES)))
@pytest.mark.parametrize("setting", slow_except(SETTINGS, ["plain", "bands and capacity"]))
def test_printed_is_judged_is_saved(setting, kind, seed, tmp_path):
    (costs, options), cases = SETTINGS[setting], drawn(kind, seed)
    result = evaluated(kind, cases, costs, **options)
    is_judged = cases["part"] == "test"
    scores, outcomes = cases["s"][is_judged], cases["y"][is_judged]
    cutting = [policy for policy in result.policies if policy.bands]
    assert {"tuned", "calibrated"} <= {policy.rule for policy in cutting}
    for policy in cutting:
        tests, by_hand = typed(policy, kind == "falling points")
        decisions = in_sqlite(by_hand, scores)
        assert re.findall(r"s [<>]= [^ ,]+", policy.description) in (tests[::-1], [])
        assert policy.threshold is None or tests[0].endswith(" " + plain(policy.threshold))

        for cell in policy.cells:
            has_outcome = outcomes == int(cell.actual)
            everyone = sum(other.count for other in policy.cells if other.actual == cell.actual)
            assert cell.count / everyone == pytest.approx((np.array(decisions)[has_outcome] == cell.action).mean())

        result.policy_named(policy.name).save(tmp_path / "policy.json")
        saved = stakes.load_policy(tmp_path / "policy.json")
        assert saved.decide({"s": scores})["decision"].tolist() == decisions
        assert in_sqlite(saved.sql("sqlite"), scores) == decisions


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["two decimals", "points", "falling points"])
def test_on_a_grid_the_calibrated_cut_is_its_first_value_that_is_worth_flagging(kind, seed):
    cases = drawn(kind, seed)
    # A flag pays from the score at which the saved calibration reaches the break-even probability.
    pricing = evaluated(kind, cases).policy_named("s calibrated").decider.pricing
    [curve], break_even = pricing.probabilities.calibrators, stakes.rule(pricing.costs).threshold
    exact = np.interp(break_even, curve.probabilities, curve.scores) * (-1 if kind == "falling points" else 1)
    if kind == "two decimals":
        expected = min(k / 100 for k in range(101) if k / 100 >= exact)
    else:
        expected = np.floor(exact) if kind == "falling points" else np.ceil(exact)
    assert exact != expected
    assert evaluated(kind, cases)["s calibrated"].threshold == expected
    assert evaluated(kind, cases, capacity=20).policy_named("s calibrated").threshold == expected
    assert evaluated(kind, cases, capacity=20, overtime=1).policy_named("s calibrated").threshold == expected


@pytest.mark.parametrize("kind", ["long", "32 bits", "widened"])
def test_the_rules_that_are_recommended_have_short_cuts(tally_mode, kind):
    result = evaluated(kind, drawn(kind, 0), capacity=600, min_sensitivity=0.8)
    assert len(plain(result["s tuned"].threshold)) > 7
    assert all(len(plain(result[name].threshold)) <= 7 for name in ("s calibrated", "s constrained"))


@pytest.mark.parametrize(
    ("below", "own", "cut"),
    [
        (0.1, 0.2345678912, 0.234),
        (0.2345, 0.2345678912, 0.23456),
        (0.1, 0.25, 0.25),
        (1000, 1234.5678, 1234),
        (-0.5, -0.2345678912, -0.235),
        # 0.7 would miss this 32-bit number, and 0.699 is as long as any score is kept.
        (0.5, float(np.float32(0.7)), 0.699),
    ],
)
def test_a_constrained_cut_is_shortened_within_the_gap_below_its_score(below, own, cut):
    cases = {"y": [0, 0, 1, 1], "s": [below, below, own, own + 0.0625]}
    result = stakes.evaluate(cases, TWO, actual="y", score="s", in_sample=True, min_sensitivity=1)
    assert (result["s tuned"].threshold, result["s constrained"].threshold) == (own, cut)
    assert result["s constrained"].total_cost == 0


def test_the_threshold_of_the_formula_is_printed_in_full():
    cases = {"y": [0, 1, 0, 1], "s": [0.1, 0.1666668, 0.3, 0.9]}
    policy = stakes.evaluate(cases, TWO, actual="y", score="s", in_sample=True)["s expected-cost"]
    assert (policy.threshold, policy.metrics.tp) == (1 / 6, 2)
    assert policy.description == "flag when s >= 0.16666666666666666, otherwise pass"


def test_a_band_that_no_score_can_fall_in_is_left_out():
    # Reviewing suits chances from 0.45 to 0.55, and the two grades have chances near 0.1 and 0.9.
    costs = Costs.table({"approve": {1: 100, 0: 0}, "review": {1: 45, 0: 45}, "decline": {1: 0, 0: 100}})
    cases = {"y": [0, 1, 0, 1], "s": [3, 3, 4, 4], "n": [90, 10, 10, 90]}
    policy = stakes.evaluate(cases, costs, actual="y", score="s", frequency="n", in_sample=True)["s calibrated"]
    assert policy.description == "decline when s >= 4, otherwise approve"
