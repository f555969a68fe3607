"""Targets on an action's share and positive rate, and the chance that they hold."""

import re
from fractions import Fraction

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from strategies import binary_costs, cases, frame
from target_assurance import Setting, held

import stakes
from stakes import Costs
from stakes.backends.numpy.evaluator import evaluate
from stakes.cli.simulated import claims

# Cuts at 0.5, 0.25 and 0.15 flag 100, 200 and 300 of 500, with 50, 125 and 210 false alarms and 44, 19 and 4 misses.
GRADES = {"y": [1, 0] * 4, "s": np.repeat([0.5, 0.25, 0.15, 0.02], 2), "n": [50, 50, 25, 75, 15, 85, 4, 196]}
TENTHS = st.integers(0, 10).map(lambda k: Fraction(k, 10))
TRIAGE = Costs.table({"pay": {1: 500, 0: 0}, "review": {1: 30, 0: 30}, "deny": {1: 0, 0: 120}})


def graded(fn=10, **options):
    return stakes.evaluate(
        GRADES, Costs.binary(fp=1, fn=fn), actual="y", score="s", frequency="n", in_sample=True, **options
    )


def words(result):
    return " ".join(str(result).split())


@pytest.fixture(scope="module")
def fraud():
    return claims()[::6].select("amount", "day", y=pl.col("outcome") == "fraud", s="new_model")


def test_a_least_share_and_what_it_costs():
    result = graded(min_share={"pass": 0.6})
    assert (result.recommended, result["s constrained"].total_cost) == ("s constrained", 125 + 190)
    [target] = result.floors.targets
    assert (target.at_least, target.reached, target.kept, target.cost) == (0.6, 0.6, True, 315 - 250)
    assert '60.0% of the cases get "pass", against the 60% required, with none to spare' in words(result)
    # At 0.25, passing is expected to cost 2.5 and flagging 0.75.
    assert (
        'treats "pass" as costing 1.75 cost units less. Dropping the target would save a further 65 cost units on'
        in words(result)
    )


def test_each_target_has_its_own_cost():
    # At a miss of 2, the cuts cost 138, 163 and 218, and leave 11%, 6.3% and 2% bad among those passed.
    result = graded(2, max_positive_rate="pass=7%", min_share="pass=50%")
    assert {each.name: each.cost for each in result.floors.targets} == {
        "least share of pass": 0,
        "positive rate of pass": 163 - 138,
    }
    assert "It changes no decision, and costs nothing Target 6.3% of" in words(result)
    assert "less for others. Dropping the target would save a further 25 cost units on 500 cases" in words(result)


def test_two_floors_are_spoken_of_in_the_plural():
    assert words(graded(min_sensitivity=0.9, min_precision=0.6)).startswith("No rule was found that meets the minimums")


def test_a_conflict_shows_the_nearest_on_each_side():
    result = graded(2, min_share="pass=70%", max_positive_rate="pass=7%")
    assert (result.floors.enforced, result.floors.chance) == (False, None)
    assert words(result).startswith("No rule was found that meets the targets.")
    assert 'is "pass" for 60% of the cases, or else a positive rate of 11% among those that get "pass"' in words(result)


@given(
    cases(weights=(0, 1, 1, 2, "1/2")),
    binary_costs(per_case=False),
    st.dictionaries(st.sampled_from(["min_share", "max_share", "max_positive_rate"]), TENTHS, min_size=1, max_size=2),
    st.integers(0, 1),
    st.sampled_from([None, Fraction(1, 5)]),
)
def test_the_cutoff_is_the_cheapest_that_keeps_them(tally_mode, found, priced, targets, action, prevalence):
    costs, cost = priced
    if targets.get("min_share", 0) > targets.get("max_share", 1):
        return
    sizes = [sum(c.weight for c in found if c.outcome == y) for y in (0, 1)]
    factors = (
        [1, 1]
        if prevalence is None
        else [x * sum(sizes) / size for x, size in zip((1 - prevalence, prevalence), sizes, strict=True)]
    )
    weights, totals = [c.weight * factors[c.outcome] for c in found], []
    for level in {*(c.score for c in found if c.weight), 2}:
        own = [(c, w) for c, w in zip(found, weights, strict=True) if (c.score >= level) == action]
        size, positives = sum(w for _, w in own), sum(w * c.outcome for c, w in own)
        keeps_shares = targets.get("min_share", 0) <= size / sum(weights) <= targets.get("max_share", 1)
        if keeps_shares and positives <= targets.get("max_positive_rate", 1) * size:
            totals.append(sum(w * cost(c.score >= level, c.outcome, c) for c, w in zip(found, weights, strict=True)))
    options = {name: {("pass", "flag")[action]: bound} for name, bound in targets.items()}
    result = stakes.evaluate(
        frame(found), costs, actual="y", score="s", weight="w", prevalence=prevalence, in_sample=True, **options
    )
    if totals:
        assert result["s constrained"].total_cost == pytest.approx(float(min(totals)), abs=1e-9)
        assert result["s constrained"].meets_floors
    else:
        assert "floor-out-of-reach" in [caveat.code for caveat in result.caveats]


@pytest.mark.parametrize("rows", [50_000, 100], ids=["by score", "by bucket"])
def test_under_amounts_a_price_picks_the_largest_expected_gains(fraud, monkeypatch, rows):
    monkeypatch.setattr("stakes.backends.numpy.store.EXACT_ROWS", rows)
    costs = Costs.binary(fp=85, tp=60, fn="0.6 * amount")
    result = stakes.evaluate(fraud, costs, actual="y", score="s", max_share="flag=5%", in_sample=True)
    # A capacity of the same size ranks the whole batch by the same gains, by other code.
    ranked = stakes.evaluate(fraud, costs, actual="y", score="s", capacity=100, in_sample=True).policy_named(
        "s calibrated"
    )
    assert (result.recommended, result["s constrained"].workload["flag"]) == ("s constrained", 100)
    assert result.policy.decide(fraud)["decision"].equals(ranked.decide(fraud)["decision"])
    assert "as if flag were" in result.policy.description


def test_a_priced_bad_rate_is_expected_to_cost_no_more_than_any_cutoff_that_is_as_safe(fraud):
    costs = Costs.binary(fp=85, fn="0.6 * amount")
    result = stakes.evaluate(fraud, costs, actual="y", score="s", max_positive_rate="pass=1%", in_sample=True)
    y, s, amount = (fraud[name].to_numpy() for name in ("y", "s", "amount"))
    chances = evaluate(result.policy.decider.pricing.probabilities.by_outcome[result.policy.positive], {"s": s})

    def expected(is_passed):
        return np.where(is_passed, 0.6 * amount * chances, 85 * (1 - chances)).sum()

    is_passed = (result.policy.decide(fraud)["decision"] == "pass").to_numpy()
    assert y[is_passed].mean() <= 0.01
    as_safe = (s <= cut for cut in np.unique(s) if chances[s <= cut].mean() <= min(chances[is_passed].mean(), 0.01))
    assert expected(is_passed) <= min(map(expected, as_safe))


@pytest.mark.parametrize(
    "targets",
    [
        {"max_share": "review=10%"},
        {"max_share": ["review=10%", "deny=3%"]},
        {"min_share": "deny=20%", "min_sensitivity": 0.9},
    ],
    ids=str,
)
def test_three_actions_give_bands_that_keep_them(fraud, targets):
    result = stakes.evaluate(fraud, TRIAGE, actual="y", score="s", in_sample=True, **targets)
    assert result.recommended == "s constrained" and result["s constrained"].meets_floors
    decided = result.policy.decide(fraud)
    assert dict(decided["decision"].value_counts().rows()) == {
        k: v for k, v in result["s constrained"].workload.items() if v
    }
    assert any(abs(each.reached - (each.at_most or each.at_least)) < 0.006 for each in result.floors.targets)
    assert re.match(r"\w+ when s is under [\d.]+, .* and deny when it is [\d.]+ or more\.", words(result))


def test_a_share_with_more_classes():
    random = np.random.default_rng(0)
    chances = random.dirichlet([2, 1, 1], 600)
    table = {
        "kind": [random.choice(list("abc"), p=row) for row in chances],
        **{f"p_{x}": chances[:, i] for i, x in enumerate("abc")},
    }
    costs = Costs.table({**{x: {y: 10 * (x != y) for y in "abc"} for x in "abc"}, "ask": dict.fromkeys("abc", 3)})
    result = stakes.evaluate(table, costs, actual="kind", probabilities="p_{}", max_share="ask=25%", in_sample=True)
    assert result["p constrained"].workload["ask"] == 150
    assert 'This target treats "ask" as costing' in words(result)


def test_a_rule_on_its_floor_holds_half_the_time_and_a_margin_raises_that(fraud):
    def run(**options):
        return stakes.evaluate(
            fraud, Costs.binary(fp=85, fn=100), actual="y", score="s", min_sensitivity=0.8, **options
        )

    plain, assured = run(), run(assure="90%")
    assert 0.4 < plain.floors.chance < 0.6 and 0.9 <= assured.floors.chance < 0.94
    assert assured.policy.threshold < plain.policy.threshold
    assert f"in the long run is {assured.floors.chance:.0%}" in words(assured)


def test_too_few_cases_to_assure_says_how_many_it_takes():
    # 60% are passed. For 58% at 90%, 0.02 - 0.5 / n = 1.2816 sqrt(0.58 x 0.42 / n), which gives n = 1,050.
    result = graded(min_share="pass=58%", max_share="pass=70%", assure=0.9)
    assert 1050 <= result.floors.cases_needed <= 1200
    assert "short of the 90% asked for. To leave that margin" in words(result)


@pytest.mark.parametrize("kind", ["sensitivity", "approval and bad rate"])
def test_an_assured_rule_holds_that_often(kind):
    assert held(Setting(kind, 1_000, 0.8), runs=60).share >= 0.7  # The standard error is 0.05.


def test_the_memo_bars_a_threshold_that_misses_a_target(tmp_path):
    graded(min_share="pass=60%", report=[tmp_path / "m.html", tmp_path / "m.xlsx", tmp_path / "m.md"])
    page = (tmp_path / "m.html").read_text()
    assert '"threshold":"0.15","charges":[],"barred":"misses a target"' in page
    assert '"threshold":"0.5","charges":[],"barred":null' in page


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"min_share": 0.6}, "must name its action"),
        ({"min_share": "approve=60%"}, "the actions are"),
        ({"min_share": "pass=60"}, "from 0 to 1"),
        ({"min_share": "pass=60%", "max_share": "pass=50%"}, "is above"),
        ({"min_share": ["pass=60%", "flag=50%"]}, "more than all the cases"),
        ({"max_share": ["pass=60%", "flag=30%"]}, "leaves some cases with none"),
        ({"assure": 0.9}, "no effect without a floor or a target"),
        ({"min_share": "pass=60%", "assure": 0.1}, "at least 50%"),
        ({"min_share": "pass=60%", "assure": 1}, "below 1"),
    ],
    ids=str,
)
def test_refusals(options, message):
    with pytest.raises(stakes.StakesError, match=message):
        graded(**options)


def test_a_target_on_one_action_goes_with_a_capacity_on_another(fraud):
    options = {"max_share": "deny=3%", "capacity": "review=50", "in_sample": True}
    result = stakes.evaluate(fraud, TRIAGE, actual="y", score="s", **options)
    counts = dict(result.policy.decide(fraud)["decision"].value_counts().rows())
    assert counts["review"] == 50 and 55 <= counts["deny"] <= 0.03 * len(fraud) == 60


def test_a_saved_priced_rule_can_be_checked_under_a_capacity(fraud):
    priced = stakes.evaluate(fraud, Costs.binary(fp=85, fn="amount"), actual="y", score="s", max_share="flag=5%").policy
    assert stakes.evaluate(fraud, policy=priced, capacity=50)["s stated"].workload["flag"] == 50


def later(shift, **options):
    """The grades twice: to tune on, and then with `shift` of the lowest negatives moved up to 0.25."""
    moved = np.add(GRADES["n"], [0, 0, 0, shift, 0, 0, 0, -shift])
    both = {
        "y": GRADES["y"] * 2,
        "s": [*GRADES["s"]] * 2,
        "n": [*GRADES["n"], *moved],
        "part": ["train"] * 8 + ["test"] * 8,
    }
    return stakes.evaluate(
        both,
        Costs.binary(fp=1, fn=10),
        actual="y",
        score="s",
        frequency="n",
        split="part",
        min_share="pass=55%",
        **options,
    )


def test_after_a_split_the_chance_goes_by_the_judged_cases():
    # 270 of the 500 are passed: z = (0.54 - 0.55 - 0.001) / sqrt(0.55 x 0.45 / 500) = -0.494.
    assert later(30).floors.chance == pytest.approx(0.3105, abs=1e-3)


def test_a_rule_that_slips_later_is_not_swapped_for_one_that_ignores_the_target():
    # Passing all, or all below 0.5, would break the second target.
    result = later(60, max_share="pass=62%")
    assert (result.recommended, result["s constrained"].workload["pass"], result.floors.enforced) == (
        "s constrained",
        240,
        False,
    )
    assert words(result).startswith(
        "The rule below met the targets on the cases that set it, but not on those that judged it."
    )


def test_a_rule_that_slipped_is_not_offered_as_what_tuning_again_would_gain():
    result = later(60)
    assert (result.recommended, result["s constrained"].eligible) == ("s most-likely", False)
    assert result.robustness is None or not result.robustness.retuned
    assert "a new rule did" not in words(result)


def test_a_saved_rule_is_checked_against_its_own_targets():
    saved = graded(min_share="pass=60%").policy

    def again(cases, **options):
        return words(stakes.evaluate(cases, policy=saved, frequency="n", **options))

    assert "Keep it. Flag when" in again(GRADES) == again(GRADES, min_share="pass=60%")
    drifted = {**GRADES, "s": np.repeat([0.5, 0.25, 0.3, 0.02], 2)}
    assert "is not holding" in again(drifted) and "It misses the target" in again(drifted)
    assert "it misses the target" not in again(drifted, min_share="pass=40%")


def test_approving_nobody_is_no_assurance():
    # No grade is under 2% bad, so only a cut below every score keeps 1%.
    result = graded(max_positive_rate="pass=1%", assure=0.9)
    assert (result.recommended, result.floors.chance) == ("always flag", 1)
    assert "Within the target, s is not worth using" in words(result)
