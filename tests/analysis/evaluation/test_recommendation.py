"""Which policy is recommended, and how the text and the other outputs follow it."""

import numpy as np
import pytest
from scipy.special import expit

import stakes
from stakes import Costs
from stakes.render.memo.title import title

COSTS = Costs.binary(fp=1, fn=4)


def drawn(rows, seed):
    random = np.random.default_rng(seed)
    log_odds = random.normal(-1.5, 1.5, rows)
    y = (random.random(rows) < expit(log_odds)).astype(int)
    return {"y": y, "s": expit(log_odds), "t": expit(log_odds + random.normal(0, 0.3, rows))}


def run(cases, costs=COSTS, **options):
    return stakes.evaluate(cases, costs, **{"actual": "y", "score": "s", **options})


def answer(result):
    return " ".join(str(result).split())


def test_a_rule_that_leads_by_luck_is_best_but_passed_over(tmp_path):
    # In-sample, nothing is cheaper than the tuned threshold.
    result = run(drawn(400, 0), in_sample=True, save=tmp_path / "p.json")
    gap = result["s calibrated"].total_cost - result["s tuned"].total_cost
    assert (result.best, result.recommended, gap > 0) == (("s tuned",), "s calibrated", True)
    assert stakes.load_policy(tmp_path / "p.json").name == "s calibrated"
    assert {each.policy for each in result.differences} == {"s calibrated"}
    assert next(each.total for each in result.differences if each.against == "s tuned") == -gap
    assert answer(result).startswith(f"Flag when s is {result['s calibrated'].threshold} or more")
    assert "s, best cut on past cases" not in answer(result)  # It changes no decision, so it is only in the details.
    assert "s, best cut on past cases" in answer(result.showing("policies"))
    assert all(each.low < each.value < each.high and "s tuned" not in each.below + each.above for each in result.leeway)


def test_where_the_true_curve_is_a_step_many_cases_give_the_exact_threshold():
    random = np.random.default_rng(0)
    s = random.random(200_000).round(5)
    y = (random.random(200_000) < np.where(s >= 0.61803, 0.95, 0.001)).astype(int)
    result = run({"y": y, "s": s}, Costs.binary(fp=1, fn=30))
    assert (result.recommended, result.policy.threshold) == ("s tuned", pytest.approx(0.61803, abs=2e-5))


def test_a_rule_that_the_user_stated_is_recommended_only_if_it_was_cheaper():
    cases = drawn(400, 0)
    cheapest = run(cases, in_sample=True)["s tuned"].threshold
    assert run(cases, in_sample=True, threshold=cheapest).recommended == f"s stated @ {cheapest}"
    assert run(cases, in_sample=True, threshold=0.9).recommended == "s calibrated"
    assert run(cases, in_sample=True, current="s tuned").recommended == "s tuned"
    cases["today"] = (cases["s"] >= cheapest).astype(int)
    assert run(cases, in_sample=True, decision="today").recommended == "today given"


@pytest.mark.parametrize("seed", range(8))
def test_the_choice_is_the_cheapest_of_the_calibrated_rules_and_the_baselines(seed):
    cases = drawn(60, seed)
    cases["y"] = np.random.default_rng(seed).permutation(cases["y"]) if seed % 2 else cases["y"]
    result = run(cases, score=["s", "t"])
    shortlist = ["always flag", "always pass", "s calibrated", "t calibrated"]
    assert sorted(name for name in result if result[name].shortlisted) == shortlist
    assert result.recommended == min(shortlist, key=lambda name: result[name].total_cost)
    assert ("shown to beat" in title(result.exact)) == (
        result.recommended in shortlist[:2] and result.recommended not in result.best
    )


def test_a_floor_that_the_usual_rule_keeps_does_not_replace_it_by_a_tuned_one():
    result = run(drawn(600, 3), min_sensitivity=0.5)
    assert result["s calibrated"].meets_floors
    assert result["s calibrated"].total_cost < result["s constrained"].total_cost
    assert result.recommended == "s calibrated"
    assert "It changes no decision, and costs nothing" in answer(result)


def test_a_near_tie_says_the_most_that_the_other_would_lose():
    result = run(drawn(3_000, 1), score=["s", "t"])
    [lead] = [x for x in result.differences if x.against.endswith("calibrated")]
    assert not lead.established
    assert f"that instead is unlikely to lose more than {lead.high:.3g} cost units on 3,000 cases" in answer(result)
    assert "settle" not in answer(result)


def test_a_few_positives_do_not_hand_the_choice_to_the_cut_at_half():
    # No positive lies between the two cuts, so the standard error of their difference sees only the cheap negatives.
    cases = {"y": [1, 1, 0, 0, 0], "s": [0.8, 0.01, 0.8, 0.3, 0.01], "n": [6, 1, 2, 15, 400]}
    result = stakes.evaluate(cases, stakes.Costs.binary(fp=10, fn=500), actual="y", score="s", frequency="n")
    assert result["s most-likely"].total_cost < result["s calibrated"].total_cost
    assert result.recommended == "s calibrated"
