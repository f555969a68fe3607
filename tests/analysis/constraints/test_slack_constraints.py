"""A constraint that the recommended rule already keeps changes nothing, and costs nothing."""

import math
import random

import pytest
from constraint_problems import THREE_ACTIONS, TWO_ACTIONS, Claims, as_options

import stakes


def kept_constraints(claims, policy, rows, pick):
    """Options that the policy's decisions keep on these rows, by a little or by much."""
    given, y = claims.given(policy), claims.columns["y"]
    room = pick.choice([0.01, 0.1, 0.5])
    own, positives = given[rows].sum(axis=0), y[rows] @ given[rows]
    action = pick.choice(range(1, len(claims.actions)))
    name, flagged = claims.actions[action], own[1:].sum()
    targets = [
        ("min_sensitivity", None, positives[1:].sum() / positives.sum() * (1 - room)),
        ("min_specificity", None, (own[0] - positives[0]) / (own - positives).sum() * (1 - room)),
        ("min_precision", None, positives[1:].sum() / flagged * (1 - room)),
        ("min_share", "pay", own[0] / own.sum() * (1 - room)),
        ("max_share", name, min(own[action] / own.sum() * (1 + room), 1)),
        ("max_positive_rate", "pay", positives[0] / own[0] * (1 + room)),
    ]
    # No fold's rule, and no side of a split, would fill these.
    places = math.ceil(2 * given[:, action].sum()) + 20
    limits = [
        {"capacity": {name: places}},
        {"capacity": {name: places}, "overtime": 30},
        {"capacity": dict.fromkeys(claims.actions[1:], "100%"), "per": "day"},
        {"budget": {name: 40 * places}, "spend": "fee"},
        {"budget": {name: 40 * places}, "spend": "fee", "capacity": {name: places}},
        {"capacity": {name: math.ceil(given[rows, action].mean() * len(y) * (1 + room))}, "realtime": True},
    ]
    return as_options(pick.sample(targets, pick.choice([0, 1, 1, 2]))) | pick.choice([{}, *limits])


@pytest.mark.parametrize("seed", range(24))
def test_the_rule_stays_and_the_constraint_costs_nothing(seed):
    pick = random.Random(seed)
    claims = Claims.drawn(seed, 1200, pick.choice([TWO_ACTIONS, THREE_ACTIONS]), has_amounts=pick.random() < 0.6)
    judging = pick.choice([{}, {}, {"in_sample": True}, {"split": "part"}])

    def evaluate(**options):
        return stakes.evaluate(claims.columns, claims.costs, actual="y", score="s", **judging, **options)

    free = evaluate()
    tuning_rows = claims.columns["part"] == "train" if "split" in judging else slice(None)
    constraints = kept_constraints(claims, free.policy, tuning_rows, pick) or {"min_sensitivity": "1%"}
    held = evaluate(**constraints)

    assert held.recommended == free.recommended
    assert held[held.recommended].total_cost == pytest.approx(free[free.recommended].total_cost, rel=1e-12)
    assert (claims.given(held.policy) == claims.given(free.policy)).all()
    assert held.constraints and {(each.binds, each.price, each.cost) for each in held.constraints} == {(False, 0, 0)}


@pytest.mark.parametrize("has_amounts", [True, False])
@pytest.mark.parametrize("judging", [{}, {"split": "part"}], ids=["folds", "split"])
def test_a_slack_constraint_changes_nothing_beside_one_that_binds(has_amounts, judging):
    claims = Claims.drawn(1, 1500, THREE_ACTIONS if has_amounts else TWO_ACTIONS, has_amounts)
    options = {"actual": "y", "score": "s", "min_sensitivity": "90%", **judging}
    alone = stakes.evaluate(claims.columns, claims.costs, **options)
    beside = stakes.evaluate(claims.columns, claims.costs, **options, min_share="pay=20%", capacity="investigate=100%")
    assert alone.recommended == beside.recommended == "s constrained"
    assert beside["s constrained"].total_cost == pytest.approx(alone["s constrained"].total_cost, rel=1e-12)
    assert {each.name: each.binds for each in beside.constraints} == {
        "capacity of investigate": False,
        "sensitivity": True,
        "least share of pay": False,
    }


def test_a_baseline_changes_only_if_it_breaks_the_constraint():
    claims = Claims.drawn(2, 3000, TWO_ACTIONS)

    def baseline(**options):
        result = stakes.evaluate(claims.columns, claims.costs, actual="y", score="s", **options)
        return result[result.reference]

    free = baseline()
    assert free.name == "no score" and 0.05 < free.metrics.sensitivity < 0.4
    assert baseline(min_sensitivity="1%").total_cost == free.total_cost
    held = baseline(min_sensitivity="50%")
    assert held.name == "no score" and held.total_cost > free.total_cost
    assert held.metrics.sensitivity == pytest.approx(0.5, abs=0.005)
