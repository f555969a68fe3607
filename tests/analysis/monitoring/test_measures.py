"""The figures of `monitor`, by hand and against a plain calculation on the rows."""

import json
import math
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from monitored_cases import USUAL, blank_where, look, policy, weeks, without_outcomes, words

import stakes
from stakes import Costs, StakesError
from stakes.cli.simulated import claims

PASSED = pl.col("s") < 0.5


def test_a_week_by_hand():
    [week] = look(weeks((450, 150, 30, 370))).periods
    assert (week.period, week.cases, week.action_shares) == ("2026-W02", 1000, {"flag": 0.6, "pass": 0.4})
    assert week.psi == pytest.approx(0.1 * math.log(0.6 / 0.5) - 0.1 * math.log(0.4 / 0.5))
    assert (week.positives, week.expected_positives) == (480, 600 * 0.8 + 400 * 0.1)
    assert week.expected_cost_per_case == pytest.approx((600 * 0.2 + 5 * 400 * 0.1) / 1000)
    assert week.cost_per_case == pytest.approx((150 + 5 * 30) / 1000)
    caught, false_alarms = 450 / 480, 150 / 520
    assert (week.ks, week.gini, week.auc) == pytest.approx(
        [caught - false_alarms] * 2 + [(1 + caught - false_alarms) / 2]
    )


@pytest.mark.parametrize(
    ("every", "matures", "as_of", "mature"),
    [
        ("week", "0d", None, ["2026-W02"]),  # The latest date is a Monday, so its week has not ended.
        ("week", "7d", "2026-01-18", ["2026-W02"]),
        ("week", "1w", "2026-01-17", []),
        ("day", timedelta(days=7), None, ["2026-01-05"]),
        ("month", "30 days", date(2026, 3, 2), ["2026-01"]),
        ("month", "30d", "2026-03-01", []),
    ],
)
def test_a_period_is_mature_once_its_last_day_is_old_enough(every, matures, as_of, mature):
    found = look(weeks(USUAL, USUAL), every=every, matures=matures, as_of=as_of)
    assert [each.period for each in found.periods if each.is_mature] == mature
    assert [each.period for each in found.periods if each.cost_per_case is not None] == mature
    assert (found.verdict, found.advice) == (("holding", "keep") if mature else ("too-early", "wait"))


def test_every_figure_agrees_with_the_rows_under_a_capacity_a_knock_out_and_a_target():
    cases, costs = claims(), Costs.binary(tp=60, fp=85, fn="0.6 * amount")
    then, now = (cases.filter(pl.col("split") == side) for side in ("train", "test"))
    limits = {"capacity": 20, "per": "day", "min_precision": 0.3, "force": "pass if amount < 100"}
    saved = stakes.evaluate(then, costs, actual="outcome", positive="fraud", score="new_model", **limits).policy
    found = stakes.monitor(saved, now, date="day", every="week", matures="0d", by="region")
    fraud, flag = pl.col("outcome") == "fraud", pl.col("decision") == "flag"
    cost = pl.when(flag).then(pl.when(fraud).then(60).otherwise(85)).otherwise(fraud * 0.6 * pl.col("amount"))
    rows = saved.decide(now).with_columns(week=pl.col("day").dt.strftime("%G-W%V"), cost=cost)
    groups = [(x, rows.filter(week=x.period)) for x in found.periods] + [
        (x, rows.filter(region=x.segment)) for x in found.segments
    ]
    assert len(groups) == 5 + 4
    for measures, own in [*groups, (found.overall, rows)]:
        assert (measures.cases, measures.positives) == (len(own), own.filter(fraud).height)
        assert measures.cost_per_case == pytest.approx(own["cost"].mean())
        assert measures.action_shares["flag"] == pytest.approx(own.filter(flag).height / len(own))
        assert measures.constraints["precision"] == pytest.approx(
            own.filter(flag, fraud).height / own.filter(flag).height
        )
        bad, good = (own.filter(pl.col("amount") >= 100, x)["new_model"].to_numpy() for x in (fraud, ~fraud))
        assert measures.auc == pytest.approx((np.sign(bad[:, None] - good).mean() + 1) / 2, abs=5e-4)
    for week, own in groups[:5]:
        assert week.constraints["capacity of flag"] == pytest.approx(
            own.filter(flag).height / (20 * own["day"].n_unique())
        )


def test_the_cases_that_made_the_rule_are_predicted_exactly_and_have_not_shifted():
    cases, costs = claims(), Costs.binary(tp=60, fp=85, fn="0.6 * amount")
    made = stakes.evaluate(cases, costs, actual="outcome", positive="fraud", lower_is_positive="points", in_sample=True)
    overall = stakes.monitor(made.policy, cases, date="day", matures="0d", as_of="2027-01-01").overall
    assert overall.psi == pytest.approx(0, abs=1e-9)
    assert overall.expected_positives == pytest.approx(overall.positives)
    assert overall.expected_cost_per_case == pytest.approx(overall.cost_per_case, rel=1e-6)
    [again] = stakes.evaluate(cases, policy=made.policy).drift
    assert (overall.cost_per_case, overall.low, overall.high) == pytest.approx(
        (again.cost_per_case, again.low, again.high)
    )


@pytest.mark.parametrize(
    ("floor", "then", "now"),
    [("sensitivity", 8 / 9, 450 / 480), ("specificity", 9 / 11, 370 / 520), ("precision", 0.8, 0.75)],
)
def test_each_floor_of_a_policy_from_a_file(floor, then, now):
    found = look(weeks((450, 150, 30, 370)), policy(**{f"min_{floor}": 0.5}))
    assert (found.promise.targets[floor], found.overall.constraints[floor]) == pytest.approx((then, now))


def test_a_segment_that_stands_out_is_named():
    shops = pl.concat(
        [weeks(USUAL, shop=pl.lit("a")), weeks(USUAL, shop=pl.lit("b")), weeks((400, 100, 250, 250), shop=pl.lit("c"))]
    )
    assert "Where shop is 'c', 650 cases have the outcome '1', and the scores predicted 450." in words(
        look(shops, by="shop")
    )
    assert not look(shops.head(8), by="shop").caveats


def test_overtime_is_in_the_real_and_the_predicted_cost():
    saved = policy(capacity=400, per="day", overtime=0.5)
    [week] = look(weeks(USUAL), saved).periods
    assert (week.cost_per_case, week.expected_cost_per_case) == pytest.approx([0.35 + 100 * 0.5 / 1000] * 2)
    assert week.constraints == {"capacity of flag": 1.25}


def test_a_limit_for_no_column_needs_its_batches_named():
    saved, cases = policy(capacity=600), weeks(USUAL, USUAL)
    with pytest.raises(StakesError, match="decided together"):
        look(cases, saved)
    assert [x.constraints["capacity of flag"] for x in look(cases, saved, per="day").periods] == pytest.approx(
        [5 / 6] * 2
    )


def test_a_loss_that_comes_with_the_outcome_is_predicted_from_its_mean(tmp_path):
    costs, loss = Costs.binary(fp=1, fn="loss"), 5.0 * pl.col("y")
    saved = policy(costs, weeks(USUAL, loss=loss), known_after="loss")
    cases = weeks(USUAL, USUAL, loss=loss).with_row_index("id")
    outcomes = cases.head(4).select("id", "y", "loss")
    found = look(cases.drop("y", "loss"), saved, outcomes=outcomes, on="id", as_of="2026-01-12")
    assert [(x.cost_per_case, x.expected_cost_per_case) for x in found.periods] == [(0.35, 0.35), (None, 0.35)]
    assert without_outcomes(cases.drop("loss"), saved).overall.expected_cost_per_case == 0.35


@pytest.mark.parametrize("hidden", [None, 0, 1])
def test_outcomes_of_an_unseen_action_are_ignored(hidden):
    cases = weeks(USUAL).with_columns(y=pl.when(PASSED).then(hidden).otherwise("y"))
    found = look(cases, seen="flag")
    assert (found.verdict, found.advice, found.retuning) == ("holding-where-seen", "keep", None)
    assert (found.overall.positives, found.overall.expected_positives) == (400, 400)
    assert (found.overall.cost_per_case, found.overall.auc) == (None, None)
    assert "whole cost is unknown" in words(found) and 'What became of those that got "pass" is not known' in words(
        found
    )


def test_an_action_that_always_costs_the_same_needs_no_outcomes():
    costs = Costs.table({"decline": {1: 1, 0: 1}, "approve": {1: 5, 0: 0}})
    found = look(blank_where(weeks(USUAL), ~PASSED), policy(costs), seen="approve")
    assert (found.verdict, found.overall.cost_per_case) == ("holding", (500 + 5 * 50) / 1000)


@pytest.mark.parametrize("lists_everyone", [False, True])
def test_an_audit_makes_the_whole_cost_known(lists_everyone):
    """One in ten of the 500 passed cases is audited, and 6 of those 50 are positive."""
    cases = weeks((400, 100, 6, 44), w=pl.when(PASSED).then(10).otherwise(1))
    rest = cases.tail(1).with_columns(y=None, n=450, w=1)
    found = look(pl.concat([cases, rest], how="vertical_relaxed") if lists_everyone else cases, seen="flag", weight="w")
    assert (found.verdict, found.audited_rows, found.overall.cases, found.overall.psi) == ("holding", 50, 1000, 0)
    assert (found.overall.cost_per_case, found.overall.positives) == ((100 + 5 * 60) / 1000, 460)


def test_an_audit_whose_weights_do_not_add_up_is_refused():
    cases = weeks((400, 100, 6, 44), w=pl.when(PASSED).then(3).otherwise(1))
    rest = cases.tail(1).with_columns(y=None, n=450, w=1)
    with pytest.raises(StakesError, match=r"has 500 cases to judge that got 'pass'.*add up to 150"):
        look(pl.concat([cases, rest], how="vertical_relaxed"), seen="flag", weight="w")


def test_a_file_of_only_the_alerts_is_no_shift_and_no_miss():
    found = look(weeks(USUAL).filter(~PASSED), seen="flag")
    assert (found.verdict, found.overall.cost_per_case, found.overall.psi) == ("holding-where-seen", None, None)
    assert [caveat.code for caveat in found.caveats] == ["some-cases-only"]


def test_real_decisions_are_costed_and_counted():
    """In each week, 200 of the positives that the rule flags were passed."""
    overruled = weeks((200, 0, 0, 0), done=pl.lit("pass"))
    followed = weeks((200, 100, 50, 450), done=pl.when(PASSED).then(pl.lit("pass")).otherwise(pl.lit("flag")))
    found = look(pl.concat([overruled, followed]), decision="done")
    overall = found.overall
    assert (overall.differing_cases, overall.cost_per_case, overall.policy_cost_per_case) == (200, 1.35, 0.35)
    assert (found.verdict, found.advice, found.is_overridden) == ("missed", "keep", True)
    assert "look at the decisions that went against it" in words(found)


def test_three_classes_have_a_cost_and_a_psi_but_no_positives():
    def cases(wrong):
        chances = {f"p_{y}": np.where(np.repeat(list("abc"), 2) == y, 0.8, 0.1) for y in "abc"}
        return {"y": list("abbcca"), "n": [300 - wrong, wrong] * 3, "day": ["2026-01-05"] * 6, **chances}

    costs = Costs.table({f"to {a}": {y: int(a != y) for y in "abc"} for a in "abc"})
    saved = stakes.evaluate(cases(30), costs, actual="y", probabilities="p_{}", frequency="n", in_sample=True).policy
    healthy, broken = look(cases(30), saved), look(cases(90), saved)
    assert (healthy.verdict, healthy.overall.cost_per_case, healthy.overall.psi) == ("holding", 0.1, 0)
    assert (broken.verdict, broken.overall.cost_per_case, broken.overall.positives) == ("missed", 0.3, None)


def test_a_promise_without_the_unobserved_cases_is_compared_without_them():
    declined = pl.DataFrame({"day": [date(2026, 1, 5)], "s": [0.9], "y": [None], "n": [250], "today": ["flag"]})
    cases = pl.concat([weeks(USUAL, today=pl.lit("pass")), declined], how="vertical_relaxed")
    saved = policy(cases=cases, decision="today", current="today", unobserved="flag")
    found = look(cases, saved)
    assert (found.verdict, found.overall.cost_per_case, found.overall.action_shares["flag"]) == ("holding", 0.35, 0.6)
    assert "20.0% of these" in words(found)


@pytest.mark.parametrize("stored", sorted((Path(__file__).parents[2] / "deploy").glob("format-[12]/*.json")), ids=str)
def test_every_older_policy_is_monitored_and_told_what_it_lacks(stored):
    saved = stakes.load_policy(stored)
    labels = {"shop": "a", "today": "pass", "day": "2026-01-05", saved.actual: saved.costs.outcomes[0]}
    chance = 1 / len(saved.scores) if len(saved.scores) > 1 else 0.5
    row = (
        dict.fromkeys([*saved.table_columns, *saved.costs.columns], chance)
        | labels
        | {"opened": "2026-01-05", "n": 100}
    )
    per = {"per": "opened"} if saved.capacity and not saved.capacity.per else {}
    found = look(pl.DataFrame([row]), saved, date="opened", trust=saved.actual, **per)
    assert found.overall.psi is None and "no-profile" in [caveat.code for caveat in found.caveats]
    assert "goes without the PSI" in words(found)


def test_without_a_profile_the_rules_own_probabilities_predict(tmp_path):
    policy(choose="s expected-cost").save(path := tmp_path / "p.json")
    del (file := json.loads(path.read_text()))["promise"]["profile"]
    path.write_text(json.dumps(file))
    found = look(weeks((400, 100, 200, 300)), path)
    assert (found.overall.expected_positives, found.overall.expected_cost_per_case) == (450, 0.35)
    assert (found.verdict, found.overall.cost_per_case) == ("missed", 1.1)


def test_a_profile_has_sums_and_no_score_or_amount_of_a_case(tmp_path):
    cases = claims()[:400]
    costs = Costs.binary(fp=85, fn="amount")
    stakes.evaluate(cases, costs, actual="outcome", positive="fraud", score="new_model", save=tmp_path / "p.json")
    profile = json.loads((tmp_path / "p.json").read_text())["promise"]["profile"]
    by_band = np.sum([each for row in profile["cases"].values() for each in row.values()], axis=0)
    assert by_band[:-1].tolist() == np.bincount(np.searchsorted(profile["cuts"], cases["new_model"])).tolist()
    assert by_band[:-1].min() >= 20 and not set(profile["cuts"]) & set(cases["new_model"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda profile: profile.update(cuts=[0.5, 0.2]), "cuts must rise"),
        (lambda profile: profile.update(cuts=[]), "must have 2 bands"),
        (lambda profile: profile.update(score="other"), "not a score that the rule reads"),
        (lambda profile: profile["mean_costs"].pop("flag"), "mean_costs"),
    ],
)
def test_a_damaged_profile_is_refused(change, message, tmp_path):
    (saved := policy()).save(path := tmp_path / "p.json")
    assert stakes.load_policy(path) == saved
    change((file := json.loads(path.read_text()))["promise"]["profile"])
    path.write_text(json.dumps(file))
    with pytest.raises(StakesError, match=message):
        stakes.load_policy(path)


LOANS = Costs.from_profit({"approve": {0: "0.1 * amount", 1: "-loss"}, "decline": {0: 0, 1: 0}})


def loans(size=1.0, **columns):
    """Loans of 100 and 300 in equal numbers, of which a bad one loses half."""
    cases = pl.concat([weeks(USUAL, amount=size * amount) for amount in (100, 300)])
    return cases.with_columns(loss=pl.col("amount") * pl.col("y") / 2).with_columns(**columns)


@pytest.mark.parametrize("is_known", [PASSED, PASSED & (pl.col("y") == 1)])
def test_a_loan_that_was_declined_or_repaid_needs_no_loss(is_known):
    """Of 1,000 applicants, 450 earn 20 and 50 lose 100."""
    cases = blank_where(loans(loss=pl.when(is_known).then("loss")), ~PASSED)
    found = look(cases, policy(LOANS, loans(), known_after="loss"), seen="approve")
    assert (found.overall.cost_per_case, found.overall.expected_cost_per_case) == pytest.approx((-4, -4))


def test_a_loss_that_comes_with_the_outcome_is_predicted_from_the_loan():
    saved = policy(LOANS, loans(), known_after="loss")
    found = look(loans(0.7), saved)
    assert (found.overall.cost_per_case, found.overall.expected_cost_per_case) == pytest.approx((-2.8, -2.8))
    waiting = blank_where(loans(0.7, loss=pl.lit(None, pl.Float64)), pl.lit(True))
    assert look(waiting, saved, as_of="2026-01-05").overall.expected_cost_per_case == pytest.approx(-2.8)


def test_the_cost_of_an_unseen_action_needs_its_columns():
    costs = Costs.table({"decline": {1: "fee", 0: "fee"}, "approve": {1: 5, 0: 0}})
    cases = blank_where(weeks(USUAL, fee=pl.when(PASSED).then(1.0)), ~PASSED)
    with pytest.raises(StakesError, match=r"'fee'.*missing"):
        look(cases, policy(costs, weeks(USUAL, fee=1.0), threshold=0.5, choose="s stated @ 0.5"), seen="approve")


def test_an_audits_weights_may_come_with_its_outcomes():
    """One in ten of the 500 that pass is audited. The others have no row among the outcomes."""
    cases = pl.concat(
        [weeks((400, 100, 5, 45), w=pl.when(PASSED).then(10)), weeks((0, 0, 0, 450), w=None)], how="vertical_relaxed"
    )
    cases = cases.with_row_index("id")
    found = look(cases.drop("y", "w"), outcomes=cases.head(4).select("id", "y", "w"), on="id", seen="flag", weight="w")
    assert (found.overall.cases, found.overall.cost_per_case) == pytest.approx((1000, 0.35))
