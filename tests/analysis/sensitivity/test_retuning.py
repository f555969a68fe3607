"""What is claimed of other costs must survive tuning the rule again for them."""

import re

import numpy as np
import pytest
from suites import slow_except

import stakes
from stakes import Costs

GRADES = {"y": [1, 0] * 3, "s": [0.5, 0.5, 0.15, 0.15, 0.02, 0.02], "n": [50, 50, 15, 85, 2, 98]}


def graded(loss, times=1, **options):
    costs = Costs.table({"flag": {1: 0, 0: 1}, "pass": {1: "loss", 0: 0}}, parameters={"loss": loss})
    cases = {**GRADES, "n": [count * times for count in GRADES["n"]]}
    return stakes.evaluate(cases, costs, actual="y", score="s", frequency="n", in_sample=True, **options)


def simulated(seed, rows=3000):
    random = np.random.default_rng(seed)
    score = random.beta(1, 5, rows)
    return {"y": random.random(rows) < score, "s": score.round(3), "amount": random.lognormal(3, 1, rows).round(2)}


def test_regret_is_against_the_rule_tuned_for_those_costs():
    # At a loss of 20, the cut at 0.5 costs 50 + 17 x 20 = 390, and the cut at 0.15 costs 135 + 2 x 20 = 175.
    result = graded({"value": 4, "low": 2, "high": 20})
    found = result.robustness
    assert [(x.parameters, x.regret) for x in found.retuned] == [({"loss": 2}, 0), ({"loss": 20}, 215)]
    assert 0.02 < found.retuned[1].threshold <= 0.15 < found.retuned[0].threshold <= 0.5
    assert (found.worst_regret[result.recommended], found.influence[0].worst_regret) == (215, 215)
    assert re.search(r"loss = 20 \S+ 215 122.9%", " ".join(str(result.showing("ranges")).split()))
    assert 'with the estimate "loss" at 20, a new rule would save a further 215 cost units on 300 cases' in " ".join(
        str(result).split()
    )


@pytest.mark.parametrize("times", [1, 100_000], ids=["by halving", "by the chord"])
@pytest.mark.parametrize("loss", [4, {"value": 4, "low": 2, "high": 20}], ids=["no range", "a range"])
def test_the_leeway_ends_before_tuning_again_gains_two_percent(loss, times):
    # 50 + 17 x = 1.02 (135 + 2 x) at x = 5.862.
    [found] = [each for each in graded(loss, times).leeway if each.parameter == "loss"]
    assert (found.above, found.retune_above) == ((), True)
    assert (5.7 if times == 1 else 4) < found.high <= 5.862


def test_a_baseline_is_beaten_by_a_rule_tuned_for_the_end_of_the_range():
    # At 0.5 nobody is worth flagging. At 4, passing all costs 268 and the cut at 0.5 costs 118.
    result = graded({"value": 0.5, "low": 0.4, "high": 4})
    assert (result.recommended, result.robustness.retuned[1].regret) == ("always pass", 150)


def test_no_break_even_is_given_outside_the_stated_range():
    counts = {"A": stakes.Counts(tp=70, fn=30, fp=90, tn=810)}
    costs = Costs.binary(fp=1, fn="10 * rate", parameters={"rate": {"value": 0.5, "low": 0.3, "high": 0.9}})
    result = stakes.compare(counts, costs)
    # Unbounded, always flag takes over at 810 / 300 = 2.7, and always pass at 90 / 700.
    assert [(x.low, x.high) for x in result.leeway if x.parameter == "rate"] == [(None, None)]
    ranges = " ".join(str(result.showing("ranges")).split())
    assert '"rate" (now 0.5, range 0.3 to 0.9): the choice holds throughout.' in ranges
    wider = Costs.binary(fp=1, fn="10 * rate", parameters={"rate": {"value": 0.5, "low": 0.1, "high": 0.9}})
    assert [x.low for x in stakes.compare(counts, wider).leeway if x.parameter == "rate"] == [9 / 70]


@pytest.mark.parametrize("options", [{}, {"capacity": 400}, {"min_sensitivity": 0.7}, {"volume": 50_000}], ids=str)
@pytest.mark.parametrize("miss", slow_except(["loss", "loss * amount / 30"], ["loss"]))
def test_each_retuned_rule_is_the_one_that_a_run_at_those_costs_gives(tally_mode, miss, options):
    def run(**values):
        ranges = {"loss": {"value": 6, "low": 2, "high": 15}, "fee": {"value": 1, "low": 0.5, "high": 3}}
        costs = Costs.binary(fp="fee", fn=miss, parameters={"loss": 6, "fee": 1} | values if values else ranges)
        return stakes.evaluate(simulated(1, 600), costs, actual="y", score="s", **options)

    result = run()
    assert len(result.robustness.retuned) == 8
    for retuned in result.robustness.retuned[1::3]:
        again = run(**retuned.parameters)[retuned.policy]
        assert (retuned.threshold, retuned.description) == (again.threshold, again.description)
        assert retuned.total_cost == pytest.approx(float(getattr(again, result.ranked_by)))


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("per_case", [False, True])
def test_at_each_end_of_the_leeway_tuning_again_gains_at_most_two_percent(seed, per_case):
    cases = simulated(seed)
    size = cases["amount"] / 30 if per_case else 1

    def run(fp, fn):
        costs = Costs.binary(fp=fp, fn=f"{fn} * amount / 30" if per_case else fn)
        return stakes.evaluate(cases, costs, actual="y", score="s", in_sample=True)

    result = run(1, 5)
    flagged = result.policy.decide(cases)["decision"] == "flag"
    for found in result.leeway:
        for end in (float(found.low), float(found.high)):
            fp, fn = (end, 5) if found.parameter == "fp" else (1, end * (5 if per_case else 1))
            kept = np.where(flagged, fp * ~cases["y"], fn * size * cases["y"]).sum()
            assert kept <= 1.02 * float(run(fp, fn)[result.recommended].total_cost) + 1e-6


def test_with_many_ranges_sixteen_corners_are_tried():
    parameters = {name: {"value": 1, "low": 0.5, "high": 2} for name in "abcdef"}
    costs = Costs.binary(fp="a + b", fn="8 * (c + d) + e + f", parameters=parameters)
    retuned = stakes.evaluate(simulated(0, 400), costs, actual="y", score="s").robustness.retuned
    assert sorted(len(each.parameters) for each in retuned) == [1] * 12 + [4] * 16


def test_a_saved_rule_that_is_already_stale_has_no_leeway():
    saved = graded(4).policy_named("s tuned")
    costs = Costs.table({"flag": {1: 0, 0: 1}, "pass": {1: 10, 0: 0}})
    result = stakes.evaluate(GRADES, costs, policy=saved, frequency="n", in_sample=True)
    assert result.recommended == "s stated @ 0.5"
    assert all(x.low == x.value == x.high and x.retune_above for x in result.leeway)


def test_a_cost_can_be_varied_when_its_column_has_its_name():
    # Passing all costs 60 times the multiple, and the decisions made cost 5 + 10 times it.
    cases = {"y": [1, 1, 0, 0], "d": [1, 0, 1, 0], "fn": [50, 10, 7, 7]}
    for miss in ("fn", cases["fn"]):
        ranges = stakes.evaluate(
            cases, Costs.binary(fp=5, fn=miss), actual="y", decision="d", vary="fn"
        ).break_even.ranges
        assert [(x.high, x.best) for x in ranges[:2]] == [
            (0.1, ("always pass",)),
            (0.5, ("d given",)),
        ]


@pytest.mark.parametrize(
    "options",
    slow_except(
        [{}, {"capacity": 400}, {"capacity": "pass=1500"}, {"capacity": 100, "overtime": 2}, {"min_sensitivity": 0.9}],
        [{}, {"capacity": 100, "overtime": 2}],
    ),
    ids=str,
)
@pytest.mark.parametrize(
    "miss", slow_except(["loss", "loss * amount / 30 - 1", "loss * balance / 30"], ["loss", "loss * balance / 30"])
)
def test_every_point_of_a_scan_costs_what_a_run_at_that_value_does(tally_mode, miss, options):
    cases = simulated(2, 2500)
    cases |= {"s": cases["s"] + np.arange(2500) * 1e-7, "balance": cases["amount"] - 15}  # Four in ten are negative.

    def run(loss, **more):
        costs = Costs.binary(fp=1, fn=miss, parameters={"loss": loss})
        return stakes.evaluate(cases, costs, actual="y", score="s", **options, **more)

    scan = run(6, vary="loss", retune=True).break_even
    # A scan finds every price on the bundles that were made for the stated costs, and a new run makes its own.
    # With these few cases in so coarse a grid, a handful of large balances then change sides.
    is_on_bundles = tally_mode == "by bucket" and "min_sensitivity" in options and miss != "loss"
    for point in (1, 9, 20):
        again = run(scan.values[point])
        for name, costs in scan.costs.items():
            tolerance = 0.03 if is_on_bundles and name == "s constrained" else 1e-6
            assert costs[point] == pytest.approx(again[name].total_cost, rel=tolerance)


@pytest.mark.slow
def test_on_the_grid_of_a_large_table_a_scan_under_a_floor_is_close_to_a_new_run():
    cases = simulated(3, 60_000)
    cases["balance"] = cases["amount"] - 15

    def run(loss, **more):
        costs = Costs.binary(fp=1, fn="loss * balance / 30", parameters={"loss": loss})
        return stakes.evaluate(cases, costs, actual="y", score="s", min_sensitivity=0.9, **more)

    scan = run(6, vary="loss", retune=True).break_even
    for point in (1, 9, 20):
        again = run(scan.values[point])["s constrained"]
        assert scan.costs["s constrained"][point] == pytest.approx(again.total_cost, rel=0.003)


def test_a_very_wide_range_does_not_narrow_the_leeway_of_a_large_input():
    def low_end(low):
        result = graded({"value": 6, "low": low, "high": 9}, times=1000)
        return next(each.low for each in result.leeway if each.parameter == "loss")

    # The middle grade is worth flagging from a loss of 85 / 15. At 4, flagging it costs 143 against 118.
    assert low_end(0.01) == low_end(4) == 5.82
