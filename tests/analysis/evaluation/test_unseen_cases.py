"""With `unobserved`, shares are of all the cases, and knock-outs decide those without outcomes too."""

import polars as pl
import pytest

import stakes
from stakes import Costs

# Cuts at 0.25 and 0.15 flag 100 and 200 of the 400 that today's policy passes.
SEEN = pl.DataFrame(
    {
        "y": [1, 1, 1, 0, 0, 0],
        "s": [0.25, 0.15, 0.02] * 2,
        "today": "pass",
        "amount": 100,
        "n": [25, 15, 4, 75, 85, 196],
    }
)
COUNTED = {"actual": "y", "score": "s", "frequency": "n"}
TODAY = {"decision": "today", "current": "today", "unobserved": "flag"}


def with_unseen(*groups):
    """Each group is an amount and a number of cases that were flagged."""
    amounts, sizes = zip(*groups, strict=True)
    unseen = pl.DataFrame({"y": None, "s": 0.5, "today": "flag", "amount": amounts, "n": sizes})
    return pl.concat([SEEN, unseen], how="vertical_relaxed")


def run(cases, **options):
    return stakes.evaluate(cases, Costs.binary(fp=1, fn=5), **COUNTED, **options)


def test_a_share_is_of_all_the_cases():
    result = run(with_unseen((100, 200)), **TODAY, in_sample=True)
    assert {row.threshold: row.flag_rate for row in result.models[0].cutoffs}[0.25] == pytest.approx(300 / 600)
    assert result[result.recommended].metrics.flag_rate == pytest.approx(300 / 600)


def test_the_tuning_rows_have_their_own_share_of_unseen_cases():
    # The cut at 0.25 passes 300 of 600 where it is set, and 300 of 640 where it is judged.
    targets = {"min_share": "pass=48%", "max_positive_rate": "pass=7%"}
    result = run(with_unseen((100, 200)), test=with_unseen((100, 240)), **TODAY, **targets)
    assert result["s constrained"].total_cost == 75 + 19 * 5
    assert result["s constrained"].rates["least share of pass"] == pytest.approx(300 / 640)
    assert "floor-out-of-reach" not in [caveat.code for caveat in result.caveats]


def test_a_knock_out_decides_and_counts_the_cases_without_outcomes():
    result = run(with_unseen((100, 170), (5000, 30)), **TODAY, force="pass if amount > 2000", in_sample=True)
    new = {"s": [0.5, 0.5], "today": ["flag", "flag"], "amount": [5000, 100]}
    assert list(result.policy_named("s tuned").decide(new)["decision"]) == ["pass", "flag"]
    [knock_out] = [each for each in result.knock_outs if "amount" in each.condition]
    assert (knock_out.cases, knock_out.unseen_cases, knock_out.unseen_changed) == (0, 30, 30)
    assert result["s tuned"].metrics.flag_rate == pytest.approx((170 + 100) / 600)


def test_a_new_knock_out_does_not_change_what_todays_decisions_were():
    options = {"force": "pass if amount > 2000", "min_share": "pass=70%", "by": "today", "in_sample": True}
    today = run(with_unseen((100, 170), (5000, 30)), **TODAY, **options)["today given"]
    assert today.metrics.flag_rate == pytest.approx(200 / 600)
    assert (today.meets_floors, today.obeys_knock_outs, today.eligible) == (False, False, False)


def test_gaps_that_a_new_knock_out_would_explain_point_to_a_column_of_decisions():
    cases = with_unseen((100, 170), (5000, 30)).drop("today")
    with pytest.raises(stakes.StakesError, match="taken to have the same knock-outs"):
        run(cases, threshold=0.4, current="0.4", unobserved="flag", force="pass if amount > 2000")


def test_todays_policy_may_be_a_threshold_behind_knock_outs():
    # The 40 large claims scored low, and have no outcome only because of the knock-out.
    large = pl.DataFrame({"y": None, "s": 0.02, "today": "flag", "amount": 5000, "n": 40})
    cases = pl.concat([with_unseen((100, 160)), large], how="vertical_relaxed").drop("today")
    result = run(cases, threshold=0.4, current="0.4", unobserved="flag", force="flag if amount > 2000", in_sample=True)
    assert (result.unobserved.cases, result[result.reference].total_cost) == (200, 44 * 5)
    assert result[result.recommended].metrics.flag_rate == pytest.approx(300 / 600)


def test_the_break_even_for_loosening_is_that_of_the_action_that_pays_first():
    # Declining costs nothing. Approving pays below 150 / 750 bad, and a review below 110 / 240.
    costs = Costs.table({"approve": {1: 600, 0: -150}, "review": {1: 130, 0: -110}, "decline": {1: 0, 0: 0}})
    cases = with_unseen((100, 200)).with_columns(pl.col("today").replace({"flag": "decline", "pass": "approve"}))
    result = stakes.evaluate(cases, costs, **COUNTED, **TODAY | {"unobserved": "decline"}, in_sample=True)
    assert (result.unobserved.instead, result.unobserved.break_even_rate) == ("review", pytest.approx(110 / 240))


def test_todays_decisions_are_not_charged_for_the_places_of_a_new_knock_out():
    # Today flags 10 of the cases that are seen, and pays the 30 unseen ones that the knock-out would flag.
    seen = {"y": [1, 0, 1, 0], "s": [0.8, 0.6, 0.3, 0.1], "today": ["flag", "flag", "ask", "ask"], "n": [6, 4, 5, 45]}
    unseen = pl.DataFrame({"y": None, "s": 0.05, "today": "pay", "n": 30, "amount": 5000})
    cases = pl.concat([pl.DataFrame(seen).with_columns(amount=100), unseen], how="vertical_relaxed")
    costs = Costs.table({"pay": {1: 9, 0: 0}, "ask": {1: 5, 0: 1}, "flag": {1: 2, 0: 2}})
    options = {**COUNTED, **TODAY, "unobserved": "pay", "force": "flag if amount > 2000", "capacity": "flag=35"}
    result = stakes.evaluate(cases, costs, **options, in_sample=True)
    assert result["today given"].within_capacity
    [caveat] = (each.message for each in result.caveats if each.code == "disobeys-knock-outs")
    assert "on 30 unseen cases" in caveat
