"""Options drawn together at random, on awkward data: each gives a sound result or our own error."""

import json
import random

import numpy as np
import pytest
from suites import slow_except

import stakes
from stakes import Costs, StakesError

CELLS = [0, 0, 1, 5, -2, "amount", "k * amount + 1", "min(amount, k)", "k * j", "1 / (j - 1)"]
PARAMETERS = {"k": {"value": 2, "low": 0, "high": 9}, "j": 0.25}
OPTIONS = {"weight": "w", "frequency": "f", "cluster": "c", "by": "g", "volume": 1000, "decision": "d", "vary": "k"}
TWO_OUTCOME_OPTIONS = {"prevalence": 0.05, "threshold": 0.3, "min_precision": 0.6, "calibrate": "isotonic"}


def problem(seed):
    pick, draw = random.Random(seed), np.random.default_rng(seed)
    rows, classes = pick.choice([6, 40, 200]), pick.choice([2, 2, 3])
    chances = draw.dirichlet([pick.choice([0.1, 2])] * classes, rows)
    cases = {
        "y": (draw.random((rows, 1)) > chances.cumsum(axis=1)[:, :-1]).sum(axis=1),
        "s": pick.choice([chances[:, 1], chances[:, 1].round(), np.full(rows, 0.5), chances[:, 1] * 1e6 - 5]),
        "amount": pick.choice([draw.lognormal(2, 2, rows), draw.integers(-2, 5, rows), np.zeros(rows)]),
        "w": draw.lognormal(0, 3, rows),
        **{name: draw.integers(0, most, rows) for name, most in {"f": 4, "c": 7, "g": 3, "d": classes}.items()},
        **{f"p{y}": chances[:, y] for y in range(classes)},
    }
    table = {f"act{a}": {y: pick.choice(CELLS) for y in range(classes)} for a in range(pick.choice([2, 2, 3]))}
    costs = pick.choice([Costs.table, Costs.from_profit])(table, parameters=PARAMETERS)
    possible = OPTIONS | (TWO_OUTCOME_OPTIONS if classes == 2 else {})
    options = {name: value for name, value in possible.items() if pick.random() < 0.25}
    options |= {"score": "s"} if classes == 2 else {"probabilities": "p{}"}
    if pick.random() < 0.4:
        options |= {"capacity": {action: pick.choice([0, 3, "10%"]) for action in costs.actions[1:]}, "per": "g"}
    return cases, costs, options, pick


def some_targets(costs, pick):
    names = ["min_share", "max_share", *["max_positive_rate"] * (len(costs.outcomes) == 2)]
    bounds = {"min_share": [0, 0.2, 0.4], "max_share": [0.4, 0.8, 1], "max_positive_rate": [0, 0.3, 0.6]}
    targets = {
        name: {pick.choice(costs.actions): pick.choice(bounds[name])}
        for name in pick.sample(names, pick.choice([1, 2]))
    }
    return {**targets, "assure": pick.choice([None, 0.8])}


def more_limits(costs, options, pick):
    """Beside any capacities that the options have."""
    last, limits = costs.actions[-1], {}
    if pick.random() < 0.6:
        spenders = costs.actions[pick.choice([1, -1]) :]
        limits |= {"budget": pick.choice([0, 7, 1e4]), "spend": {x: pick.choice([2, "w", "c"]) for x in spenders}}
    if pick.random() < 0.3:
        limits["staff"] = f"{last}={pick.choice([1, 10])}:{pick.choice([0, 3])}"
    if ("staff" in limits or "capacity" in options) and pick.random() < 0.3:
        limits["overtime"] = {last: pick.choice([0, 1.5])}
    if (limits or "capacity" in options) and pick.random() < 0.4:
        limits["realtime"] = True
    return limits | ({"force": f"{pick.choice(costs.actions)} if c == 0"} if pick.random() < 0.2 else {})


def before_pay(policy):
    return policy.total_cost - policy.staff_cost


# All that may be refused: what has no meaning, whatever the cases are like.
REFUSALS = ("one class", "no cost uses", "knock-outs alone exceed")


@pytest.mark.parametrize("seed", slow_except(range(160), range(0, 160, 8)))
def test_a_result_or_a_refusal(seed, tmp_path):
    cases, costs, options, pick = problem(seed)
    options |= some_targets(costs, pick) if seed >= 50 and (seed < 80 or seed % 3) else {}
    options |= more_limits(costs, options, pick) if seed >= 80 else {}
    if "prevalence" in options:  # The cases are whole batches.
        options = ({"trust": "g"} if "per" in options else {"volume": len(cases["y"])}) | options
    try:
        result = stakes.evaluate(cases, costs, actual="y", **options)
    except StakesError as error:
        assert any(reason in str(error) for reason in REFUSALS)
        return
    json.dumps(result.to_dict(), allow_nan=False)
    assert max(map(len, str(result).splitlines())) <= 80
    for policy in result.policies[:-1]:
        slack = 1e-7 * (1 + abs(policy.total_cost))
        assert policy.low - slack <= policy.total_cost <= policy.high + slack
        assert policy.within_capacity is False or before_pay(result["perfect"]) - slack <= before_pay(policy)
    chosen = pick.choice(list(result.specs))
    result.policy_named(chosen).save(tmp_path / "policy.json")
    again = stakes.evaluate(
        cases,
        policy=tmp_path / "policy.json",
        **{x: options.get(x) for x in ("weight", "frequency", "prevalence", "volume", "trust")},
    )
    if result[chosen].tuning is None:
        assert float(again.policies[0].total_cost) == pytest.approx(float(result[chosen].total_cost))


def test_a_column_cannot_be_both_a_count_of_cases_and_a_cost_of_each_under_cross_validation():
    cases, costs = {"y": [1, 0, 1, 0], "s": [0.8, 0.3, 0.4, 0.1], "n": [10, 20, 30, 40]}, Costs.binary(fp=1, fn="n")
    options = {"actual": "y", "score": "s", "frequency": "n"}
    assert stakes.evaluate(cases, costs, in_sample=True, **options)["always pass"].total_cost == 10 * 10 + 30 * 30
    with pytest.raises(StakesError, match="copy it to a column of its own"):
        stakes.evaluate(cases, costs, **options)
