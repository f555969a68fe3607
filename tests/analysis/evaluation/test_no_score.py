"""The saving is against the best choice that needs no model, which may read amounts and keeps the constraints."""

import pytest

import stakes
from stakes import Costs

# 1,000 claims of 1,000 and 1,000 of 10. A tenth of each are positive: 12% at one score, and 8% at the other.
CLAIMS = {
    "y": [1] * 4 + [0] * 4,
    "s": [0.12, 0.08] * 4,
    "amount": [1000, 1000, 10, 10] * 2,
    "n": [60, 40, 60, 40, 440, 460, 440, 460],
}
BY_AMOUNT, CONSTANT = Costs.binary(tp=20, fp=20, fn="amount"), Costs.binary(tp=20, fp=20, fn=100)


def run(costs, **options):
    return stakes.evaluate(CLAIMS, costs, actual="y", score="s", frequency="n", in_sample=True, **options)


def words(result):
    return " ".join(str(result).split())


def test_a_model_gets_no_credit_for_what_the_amount_saves():
    result = run(BY_AMOUNT)
    assert (result.reference, result.recommended) == ("no score", "no score")
    assert result["no score"].total_cost == 1000 * 20 + 100 * 10
    assert "Flag when amount is about 200 or more" in words(result)
    assert {saving.against: saving.total for saving in result["s calibrated"].savings} == {
        "no score": 0,
        "always flag": 40_000 - 21_000,
        "always pass": 101_000 - 21_000,
    }


def test_it_fills_a_capacity_with_the_largest_amounts():
    # It flags half the large claims. The score finds the half with 60 of their 100 positives.
    result = run(BY_AMOUNT, capacity=500)
    assert result["no score"].total_cost == 500 * 20 + 50 * 1000 + 100 * 10
    assert result[result.recommended].total_cost == result["no score"].total_cost - 10 * 1000
    assert 'against "go by amount alone", the best choice without a model' in words(result)


def test_it_is_described_as_it_decides_within_its_limit():
    # Any amount from 200 is worth a flag, but the 195 places go to those from 810 to 1,000.
    cases = {"y": [1] + [0] * 9, "s": [0.9] + [0.1] * 9}
    cases = {name: values * 100 for name, values in cases.items()} | {
        "amount": [10 * (1 + i // 10) for i in range(1000)]
    }
    said = words(stakes.evaluate(cases, BY_AMOUNT, actual="y", score="s", capacity=195, in_sample=True))
    assert "would usually flag when amount is about 810 or more, otherwise pass" in said


def test_under_a_floor_it_flags_just_enough_and_not_every_case():
    # All the large claims, and a fifth of the small ones by lot.
    result = run(BY_AMOUNT, min_sensitivity=0.6)
    assert result["no score"].total_cost == pytest.approx(1200 * 20 + 80 * 10)
    assert (result.reference, result["no score"].meets_floors) == ("no score", True)


def test_with_constant_costs_it_can_only_draw_lots():
    result = run(CONSTANT, min_sensitivity=0.6)
    assert result["no score"].total_cost == pytest.approx(1200 * 20 + 80 * 100)
    assert 'against "pass a random 40%, flag the rest"' in words(result)
    decided = result.policy_named("no score").decide({"id": list(range(50))})["decision"]
    assert list(decided).count("flag") == 30


@pytest.mark.parametrize("options", [{}, {"max_share": "flag=90%"}, {"capacity": 500}], ids=str)
def test_it_is_left_out_where_it_is_one_action_for_all(options):
    result = run(CONSTANT, **options)
    assert "no score" not in [policy.name for policy in result.policies]
    assert result.reference == "always pass"


def test_it_reads_the_share_of_positives_of_the_stated_prevalence():
    # At 1%, even a claim of 1,000 is expected to cost only 10 if it is passed.
    assert run(BY_AMOUNT, prevalence=0.01).reference == "always pass"
