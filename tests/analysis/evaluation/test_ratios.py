"""Without costs: the best cutoff at each ratio, the ratio that a cutoff implies, and the rule that keeps a bound."""

import numpy as np
import pytest

import stakes
from stakes import StakesError

# The odds against a positive are 1, 3, 4 and 19.
STEPS = {"y": [1, 0] * 4, "s": np.repeat([0.5, 0.25, 0.2, 0.05], 2), "n": [500, 500, 250, 750, 200, 800, 50, 950]}


def sample(seed, size=400, shift=-1.5):
    """The score is the true probability."""
    random = np.random.default_rng(seed)
    risk = 1 / (1 + np.exp(-(shift + 1.5 * random.normal(size=size))))
    return {"y": (random.random(size) < risk) * 1, "s": risk, "noisy": risk + random.normal(0, 0.3, size)}


def errors(cases, flagged):
    """False alarms and misses."""
    return int((flagged & (cases["y"] == 0)).sum()), int((~flagged & (cases["y"] == 1)).sum())


def all_cuts(cases, score="s"):
    return {cut: errors(cases, cases[score] >= cut) for cut in [*cases[score], np.inf]}


@pytest.mark.parametrize("seed", range(4))
def test_no_cutoff_of_any_model_beats_the_one_for_a_ratio(seed):
    cases = sample(seed)
    result = stakes.evaluate(cases, actual="y", score=["noisy", "s"], in_sample=True)
    assert {1, 2, 5, 10, 20} <= {row.ratio for row in result.by_ratio}
    for row in result.by_ratio:
        flagged = cases[row.model] >= (np.inf if row.threshold is None else row.threshold)
        alarms, misses = errors(cases, flagged)
        least = min(fp + row.ratio * fn for score in ("s", "noisy") for fp, fn in all_cuts(cases, score).values())
        assert alarms + row.ratio * misses == pytest.approx(least)
        assert row.flag_rate == pytest.approx(flagged.mean())
        assert row.sensitivity == pytest.approx(1 - misses / cases["y"].sum())


def test_a_ratio_is_judged_on_the_rows_that_did_not_set_its_cutoff():
    tuning, judged = sample(1), sample(2)
    row = stakes.evaluate(tuning, actual="y", score="s", test=judged).by_ratio[2]
    cuts = all_cuts(tuning)
    alarms, misses = errors(tuning, tuning["s"] >= row.threshold)
    assert (row.ratio, alarms + 5 * misses) == (5, min(fp + 5 * fn for fp, fn in cuts.values()))
    assert row.flag_rate == pytest.approx((judged["s"] >= row.threshold).mean())


def test_the_ratios_reach_as_far_as_rare_or_common_positives_need():
    def ratios(shift):
        return [row.ratio for row in stakes.evaluate(sample(0, 20_000, shift), actual="y", score="s").by_ratio]

    assert ratios(-1.5) == [1, 2, 5, 10, 20]
    assert ratios(-6)[5] == 50
    assert ratios(2)[0] < 1


def test_each_model_wins_where_it_ranks_better():
    # "top" finds 300 positives and nothing else. "wide" clears 3,000 negatives and nothing else.
    cases = {"y": [1, 1, 0, 0], "top": [1, 0.1, 0.1, 0.1], "wide": [0.5, 0.5, 0.5, 0], "n": [300, 700, 2400, 3000]}
    result = stakes.evaluate(cases, actual="y", score=["top", "wide"], frequency="n", in_sample=True, trust="top")
    # They tie where 700 misses are worth 2,400 false alarms, at a ratio of 3.4.
    assert [(x.model, x.low, x.high) for x in result.best_models] == [("top", 1, 3), ("wide", 4, 20)]
    assert all(row.is_lead_sure for row in result.by_ratio)


def test_a_lead_between_models_that_are_alike_is_seldom_sure():
    def is_sure(seed):
        random, cases = np.random.default_rng(100 + seed), sample(seed)
        twins = {name: cases["s"] + random.normal(0, 0.1, 400) for name in "ab"}
        return stakes.evaluate(cases | twins, actual="y", score=["a", "b"]).by_ratio[2].is_lead_sure

    assert sum(map(is_sure, range(20))) <= 4


def test_a_cut_between_steps_implies_every_ratio_that_makes_it_the_best():
    result = stakes.evaluate(STEPS, actual="y", score="s", frequency="n", current="0.25")
    assert result.implied.ratio == pytest.approx(12**0.5, rel=0.01)
    assert 2.5 < result.implied.low < 3 and 4 < result.implied.high < 4.8
    today = result.current
    assert (today.flag_rate, today.sensitivity, today.precision) == pytest.approx((0.5, 0.75, 0.375))


def test_a_stated_prevalence_and_weights_scale_the_implied_ratio():
    def ratio(**options):
        return stakes.evaluate(STEPS | options.pop("more", {}), actual="y", score="s", frequency="n", **options).implied

    # The odds against a positive go from 3 to 9 overall.
    plain = ratio(threshold=0.25).ratio
    assert ratio(threshold=0.25, prevalence=0.1).ratio == pytest.approx(3 * plain)
    assert ratio(threshold=0.25, weight="w", more={"w": [1, 3] * 4}).ratio == pytest.approx(3 * plain)


def test_the_implied_ratio_rests_on_outcomes_and_not_on_the_scale_of_the_score():
    cases = sample(3, 5000)
    cases["points"] = 600 - 50 * np.log(cases["s"] / (1 - cases["s"]))
    by_risk = stakes.evaluate(cases, actual="y", score="s", current="0.5").implied
    by_points = stakes.evaluate(cases, actual="y", lower_is_positive="points", current="600").implied
    assert by_points.ratio == pytest.approx(by_risk.ratio, rel=0.02)


@pytest.mark.parametrize(("size", "cut"), [(500, 0.25), (5000, 0.1)])
def test_the_interval_of_the_implied_ratio_covers(size, cut):
    found = [stakes.evaluate(sample(x, size), actual="y", score="s", current=str(cut)).implied for x in range(40)]
    assert sum(each.low <= (1 - cut) / cut <= each.high for each in found) >= 35


@pytest.mark.parametrize("seed", range(3))
def test_a_floor_is_kept_with_the_fewest_errors_of_the_other_kind(seed):
    cases = sample(seed)
    cuts, positives = all_cuts(cases).values(), cases["y"].sum()

    def of_rule(**bound):
        policy = stakes.evaluate(cases, actual="y", score="s", in_sample=True, **bound).policy
        return errors(cases, np.asarray(policy.decide(cases)["decision"]) == "flag")

    alarms, misses = of_rule(min_sensitivity=0.9)
    assert misses <= 0.1 * positives and alarms == min(fp for fp, fn in cuts if fn <= 0.1 * positives)
    alarms, misses = of_rule(min_precision=0.6)
    assert positives - misses >= 0.6 * (positives - misses + alarms)
    assert misses == min(fn for fp, fn in cuts if positives - fn >= 0.6 * (positives - fn + fp))
    assert of_rule(capacity="10%") == errors(cases, cases["s"] >= np.sort(cases["s"])[-40])


def test_bounds_of_both_kinds_leave_a_range_or_nothing():
    def bounded(**bounds):
        return stakes.evaluate(STEPS, actual="y", score="s", frequency="n", in_sample=True, **bounds)

    result = bounded(min_sensitivity=0.5, max_share={"flag": 0.8})
    assert (result.bounded.strictest.threshold, result.bounded.loosest.threshold) == (0.5, 0.2)
    assert result.implied is None
    with pytest.raises(StakesError, match="a range of rules, so there is no one rule"):
        _ = result.policy
    assert bounded(min_sensitivity=0.7, max_share={"flag": 0.6}).bounded.rule.threshold == 0.25
    result = bounded(min_sensitivity=0.9, max_share={"flag": 0.6})
    assert "With the rest kept, the best is sensitivity of 75" in " ".join(str(result).split())
    with pytest.raises(StakesError, match="No cutoff keeps the targets"):
        _ = result.policy


def test_today_must_be_one_cutoff():
    cases = sample(0)
    with pytest.raises(StakesError, match=r"Name one of 's stated @ 0\.3', 'noisy stated @ 0\.3'"):
        stakes.evaluate(cases, actual="y", score=["s", "noisy"], current="0.3")
    result = stakes.evaluate(cases, actual="y", score=["s", "noisy"], current="noisy stated @ 0.3")
    assert result.current.flag_rate == (cases["noisy"] >= 0.3).mean()
    with pytest.raises(StakesError, match="Give today's threshold, as a number"):
        stakes.evaluate(cases, actual="y", score="s", current="s")


def test_under_cross_validation_the_figures_are_those_of_the_printed_cutoff():
    cases = sample(5, 300)
    result = stakes.evaluate(cases, actual="y", score="s", min_sensitivity=0.8)
    for row in (*result.by_ratio, result.bounded.rule):
        flagged = cases["s"] >= row.threshold
        assert (row.flag_rate, row.sensitivity) == pytest.approx((flagged.mean(), flagged[cases["y"] == 1].mean()))


def test_a_range_under_a_daily_capacity_keeps_the_floor_within_it():
    cases = sample(6, 2000) | {"day": np.arange(2000) % 100}
    bounded = stakes.evaluate(
        cases, actual="y", score="s", min_sensitivity=0.6, capacity=7, per="day", in_sample=True
    ).bounded
    by_day = np.argsort(-cases["s"].reshape(20, 100), axis=0).argsort(axis=0).ravel()
    flagged = (by_day < 7) & (cases["s"] >= bounded.strictest.threshold)
    assert 0.6 <= flagged[cases["y"] == 1].mean() == pytest.approx(bounded.strictest.sensitivity)
    assert bounded.loosest.fills_places and bounded.loosest.flag_rate == 0.35


def test_a_margin_that_does_not_fit_the_capacity_is_not_claimed():
    def words(**bounds):
        result = stakes.evaluate(STEPS, actual="y", score="s", frequency="n", in_sample=True, assure=0.99, **bounds)
        return " ".join(str(result).split())

    # Half of the cases hold 75% of the 1,000 positives, which is under one standard error above the floor.
    assert "no cutoff leaves the margin" in words(min_sensitivity=0.74, capacity="50%")
    assert "with a margin for a 99.0% chance" in words(min_sensitivity=0.6, capacity="50%")
