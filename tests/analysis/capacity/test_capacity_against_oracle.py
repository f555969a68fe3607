"""Limits on either action, with decision columns, splits and volumes, against exhaustive search."""

from dataclasses import replace
from fractions import Fraction

import oracle
import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import binary_costs, cases, frame

import stakes

pytestmark = pytest.mark.usefixtures("without_what_if")

ACTIONS = ("pass", "flag")
LIMITED, SLOTS, OVERTIME = st.integers(0, 1), st.integers(0, 4), st.sampled_from([None, None, Fraction(3, 2)])
WEIGHTS = (1, 1, 2, "1/2")


def close(value):
    return pytest.approx(float(value), rel=1e-9, abs=1e-9)


def as_float(threshold):
    return None if threshold is None else float(threshold)


def evaluate(table, costs, limited, slots, **options):
    capacity = {ACTIONS[limited]: slots}
    return stakes.evaluate(table, costs, actual="y", score="s", weight="w", capacity=capacity, **options)


def one_day(found):
    return [replace(c, day=0) for c in found]


@given(cases(weights=WEIGHTS), binary_costs(), LIMITED, SLOTS, OVERTIME)
def test_a_limit_on_either_action(tally_mode, found, priced, limited, slots, overtime):
    (costs, cost), capacity = priced, {"slots": slots, "overtime": overtime, "limited": limited}
    result = evaluate(frame(found), costs, limited, slots, overtime=overtime, per="day", in_sample=True, threshold=0.3)
    tuned, threshold = result["s tuned"], oracle.tuned_threshold(found, cost, **capacity)
    least = oracle.threshold_account(found, cost, threshold, **capacity)
    assert (tuned.threshold, tuned.total_cost, tuned.tuning.total_cost) == (as_float(threshold), *[close(least[0])] * 2)
    assert (tuned.tuning_metrics.tp, tuned.tuning_metrics.fp) == tuple(map(close, least[1:]))
    stated = oracle.threshold_account(found, cost, Fraction(3, 10), **capacity)[0]
    assert result["s stated @ 0.3"].total_cost == close(stated)


@given(cases(most=7, weights=WEIGHTS), cases(most=7, weights=WEIGHTS), binary_costs(), LIMITED, SLOTS, st.data())
def test_each_side_of_a_split_gets_its_proportion_of_the_places(tally_mode, train, test, priced, limited, slots, data):
    (costs, cost), per, own_file = priced, data.draw(st.sampled_from([None, "day"])), data.draw(st.booleans())
    train, test = (train, test) if per else (one_day(train), one_day(test))
    if own_file:
        result = evaluate(frame(train), costs, limited, slots, per=per, test=frame(test))
    else:
        table = {**frame(train + test), "part": ["train"] * len(train) + ["test"] * len(test)}
        result = evaluate(table, costs, limited, slots, per=per, split="part")
    tuning, judged = (
        {"slots": oracle.slots_of_part(part, part if own_file else train + test, slots), "limited": limited}
        for part in (train, test)
    )
    threshold = oracle.tuned_threshold(train, cost, **tuning)
    tuned = result["s tuned"]
    assert tuned.threshold == as_float(threshold)
    assert tuned.tuning.total_cost == close(oracle.threshold_account(train, cost, threshold, **tuning)[0])
    assert tuned.total_cost == close(oracle.threshold_account(test, cost, threshold, **judged)[0])
    assert tuned.capacity[0].slots == close(sum(judged["slots"].values()))
    assert result.policy_named("s tuned").capacity.limits[0].bound == slots


@given(cases(weights=WEIGHTS), binary_costs(), LIMITED, st.integers(0, 100), st.sampled_from([3, 100, 250]))
def test_a_count_is_the_capacity_of_the_volume(tally_mode, found, priced, limited, slots, volume):
    (costs, cost), found, size = priced, one_day(found), sum(c.weight for c in found)
    result = evaluate(frame(found), costs, limited, slots, volume=volume, in_sample=True)
    least, _ = oracle.best_thresholds(found, cost, slots=slots * size / volume, limited=limited)
    assert result["s tuned"].projected_cost == close(least * volume / size)


@given(cases(weights=WEIGHTS), binary_costs(), LIMITED, SLOTS, OVERTIME, st.data())
def test_decisions_already_made_are_costed_as_made(found, priced, limited, slots, overtime, data):
    (costs, cost), made = priced, data.draw(st.lists(LIMITED, min_size=len(found), max_size=len(found)))
    table = {**frame(found), "d": [ACTIONS[action] for action in made]}
    result = evaluate(table, costs, limited, slots, overtime=overtime, per="day", decision="d", in_sample=True)
    pairs = list(zip(found, made, strict=True))
    past = sum(max(sum(c.weight for c, a in pairs if (a, c.day) == (limited, day)) - slots, 0) for day in (0, 1))
    total = sum(c.weight * cost(action, c.outcome, c) for c, action in pairs) + past * (overtime or 0)
    over, today = past > 0 and overtime is None, result["d given"]
    assert (today.total_cost, today.eligible, today.within_capacity) == (close(total), not over, not over)
    assert ("over-capacity" in [caveat.code for caveat in result.caveats]) == over
    assert not (over and "d given" in result.best)


@given(cases(), binary_costs(per_case=False), st.integers(1, 10), st.integers(0, 3))
def test_floors_under_a_limit_on_passing(tally_mode, found, priced, tenths, slots):
    """Only at constant costs is the rule a cutoff, which is all that the oracle tries."""
    (costs, cost), floor = priced, Fraction(tenths, 10)
    result = evaluate(frame(found), costs, 0, slots, per="day", in_sample=True, min_precision=floor)
    least, _ = oracle.best_thresholds(found, cost, lambda tp, fp: tp >= floor * (tp + fp) > 0, slots=slots, limited=0)
    kept = [policy.total_cost for policy in result.policies if policy.rule == "constrained"]
    assert kept == ([] if least is None else [close(least)])
