"""Constraints, alone and together, on cases so few that the cheapest rule can be worked out by hand."""

import pytest

import stakes
from stakes import Costs

# Four kinds of claim, 1,000 of each. To flag one costs 20, and to pass it is expected to cost 100, 3, 17.5 and 2.
# They hold 100, 300, 250 and 20 of the 670 positives.
KINDS = {"s": [0.1, 0.3, 0.25, 0.02], "amount": [1000, 10, 70, 100]}
CLAIMS = {
    "y": [1] * 4 + [0] * 4,
    **{name: values * 2 for name, values in KINDS.items()},
    "n": [100, 300, 250, 20, 900, 700, 750, 980],
}
# Cuts at 0.5, 0.25 and 0.15 flag 100, 200 and 300 of 500, and cost 490, 315 and 250 where a miss costs 10.
GRADES = {"y": [1] * 4 + [0] * 4, "s": [0.5, 0.25, 0.15, 0.02] * 2, "n": [50, 25, 15, 4, 50, 75, 85, 196]}
COUNTED = {"actual": "y", "score": "s", "frequency": "n", "in_sample": True}


def on_claims(**options):
    return stakes.evaluate(CLAIMS, Costs.binary(tp=20, fp=20, fn="amount"), **COUNTED, **options)


def on_grades(**options):
    return stakes.evaluate(GRADES, Costs.binary(fp=1, fn=10), **COUNTED, **options)


def decisions(policy, cases):
    return " ".join(policy.decide(cases)["decision"])


def words(result):
    return " ".join(str(result).split())


@pytest.mark.parametrize(
    "options", [{"min_sensitivity": 0.01}, {"max_share": "flag=30%", "capacity": "100%"}, {"capacity": 1000}], ids=str
)
def test_a_constraint_that_does_not_bind_changes_nothing_and_costs_nothing(options):
    result = on_claims(**options)
    assert decisions(result.policy_named("s calibrated"), KINDS | {"n": [1000] * 4}) == "flag pass pass pass"
    assert result[result.recommended].total_cost == 20_000 + 3_000 + 17_500 + 2_000
    assert {(each.binds, each.price, each.cost) for each in result.constraints} == {(False, 0, 0)}
    assert "It changes no decision, and costs nothing" in words(result)


def test_a_limit_that_leaves_the_model_no_room_is_not_said_to_cost_nothing():
    result = on_grades(capacity=0)
    assert (result.recommended, result.constraints[0].binds) == ("always pass", None)
    assert "There is no room to flag, so there is nothing for a model to decide" in words(
        result
    ) and "costs nothing" not in words(result)


def test_a_floor_is_met_with_the_positives_that_are_cheapest_to_add():
    # It takes 335. The third kind brings 250 at 10 each; the second would bring 300 at 56.67 each.
    result = on_claims(min_sensitivity=0.5)
    assert decisions(result.policy, KINDS) == "flag pass flag pass"
    [floor] = result.constraints
    assert (floor.binds, floor.cost, floor.kept) == (True, 2_500, True)
    assert (floor.used, floor.slack) == pytest.approx((350 / 670, 350 / 670 - 0.5))
    assert 10 < floor.price < 56.67
    assert f"treats missing one of the positive cases as costing {floor.price:g} cost units more" in words(result)


def test_a_capacity_and_a_budget_are_filled_together():
    # The gains are 32, 28, 23, 18 and 8. Two places alone would go to the first two, and 6 alone to the last three.
    cases = {"y": [1, 0, 1, 0, 1], "s": [0.5] * 5, "value": [100, 64, 50, 38, 18], "postage": [18, 4, 2, 1, 1]}
    costs = Costs.from_profit({"mail": {1: "value - postage", 0: "-postage"}, "skip": {1: 0, 0: 0}})
    limits = {"capacity": "mail=2", "budget": "mail=6", "spend": "postage"}
    result = stakes.evaluate(cases, costs, actual="y", score="s", in_sample=True, **limits)
    assert decisions(result.policy_named("s expected-cost"), cases) == "skip mail mail skip skip"


def test_two_offers_share_one_budget():
    # A small offer is expected to gain 38, 8, 4 and -1, and a big one 90, 15, 5 and -7.5.
    cases = {"y": [1, 0, 1, 0], "s": [0.5] * 4, "value": [400, 100, 60, 10]}
    costs = Costs.from_profit(
        {"none": {1: 0, 0: 0}, "small": {1: "0.2 * value - 2", 0: -2}, "big": {1: "0.5 * value - 10", 0: -10}}
    )
    result = stakes.evaluate(
        cases, costs, actual="y", score="s", in_sample=True, budget=14, spend={"small": 2, "big": 10}
    )
    policy = result.policy_named("s expected-cost")
    assert decisions(policy, cases) == "big small small none"
    with pytest.raises(stakes.StakesError, match="realtime"):
        policy.sql("duckdb")


def test_a_team_is_sized_within_a_budget():
    # Each person flags 100, which saves 450, 175 and then 65, for a pay of 50. The budget stops at 200 flags.
    assert on_grades(staff="100:50").staffing.staff == 3
    result = on_grades(staff="100:50", budget=400, spend=2)
    assert (result.staffing.staff, result[result.recommended].total_cost) == (2, 315 + 2 * 50)


def test_what_a_floor_costs_includes_the_people_that_it_takes():
    # At 200 each, one person pays: 490 + 200. Catching 70% of the 94 positives takes two: 315 + 400.
    result = on_grades(staff="100:200", min_sensitivity=0.7)
    floor = result.constraints[-1]
    assert (result.staffing.staff, floor.binds, floor.cost) == (2, True, 715 - 690)


def test_more_room_is_valued_with_the_rule_set_again_for_the_floor():
    # The first kind fills 1,000 places. Half the positives take another 1,000 at least, so 1,500 is too few.
    result = on_claims(capacity=2000, min_sensitivity=0.5)
    costs = {row.capacity: row.total_cost for row in result.capacity_table}
    assert all(row.is_tuned_again for row in result.capacity_table) and min(costs) > 1000
    assert costs[2000] == costs[2500] == 45_000


def test_the_targets_of_a_saved_rule_are_not_called_free():
    saved = on_claims(min_sensitivity=0.5, capacity=2000).policy
    result = stakes.evaluate(CLAIMS, policy=saved, frequency="n")
    assert (result.constraints[-1].binds, result.constraints[-1].cost) == (None, None)


def test_a_saved_rule_that_misses_its_targets_is_not_simply_kept():
    # Now 24 of the 200 that it passes are positive, and no grade is under 3%.
    saved = on_grades(min_share="pass=35%", max_positive_rate="pass=3%").policy
    later = GRADES | {"n": [50, 25, 15, 24, 50, 75, 85, 176]}
    said = words(stakes.evaluate(later, policy=saved, score="s", frequency="n", in_sample=True))
    assert "It misses the targets too" in said and "so the saved rule stands for now" in said
    assert "Keep it" not in said and "eplace it" not in said


def test_a_saved_rule_on_arrival_holds_its_rivals_to_its_limit(tmp_path):
    on_grades(capacity=200, realtime=True).policy.save(tmp_path / "p.json")
    again = stakes.evaluate(GRADES, policy=tmp_path / "p.json", score="s", frequency="n", in_sample=True)
    # Without the limit, a fresh rule would flag 300 and cost 250.
    assert min(policy.total_cost for policy in again.policies if policy.eligible) == 315
    assert [(each.name, each.bound, each.used) for each in again.constraints] == [("capacity of flag", 200, 200)]


def test_a_saved_team_is_paid_when_it_is_checked(tmp_path):
    on_grades(staff="100:100").policy.save(tmp_path / "p.json")
    again = stakes.evaluate(GRADES, policy=tmp_path / "p.json", frequency="n")
    assert (again.staffing.staff, again[again.recommended].total_cost) == (2, 315 + 2 * 100)


def test_saved_rules_with_different_bounds_need_one_to_be_stated(tmp_path):
    for share in (60, 70):
        on_grades(min_share=f"pass={share}%").policy.save(tmp_path / f"{share}.json")
    both = {"policy": [tmp_path / "60.json", tmp_path / "70.json"], "frequency": "n"}
    with pytest.raises(stakes.StakesError, match="different bounds on the least share of pass"):
        stakes.evaluate(GRADES, **both)
    result = stakes.evaluate(GRADES, min_share="pass=60%", **both)
    assert result[result.recommended].total_cost == 315
