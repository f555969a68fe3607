"""Inputs that look like evidence and are not; and their honest twins, which must be left alone."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import stakes
from stakes import Costs, StakesError

PLAIN = Costs.binary(fp=1, fn=5)


def codes(result):
    return [caveat.code for caveat in result.caveats]


def words(result):
    return " ".join(str(result).split())


def world(seed=0, rows=3000, shift=0.0):
    random = np.random.default_rng(seed)
    chance = 1 / (1 + np.exp(2 - shift - 1.3 * random.normal(size=rows)))
    return random, {"y": (random.random(rows) < chance) * 1, "s": chance}


def with_odd_cells(values, cells):
    values[cells] = 37.0
    return values


COLUMNS = {
    "zero for the good": (True, lambda r, y: y * r.lognormal(6, 1, len(y))),
    "one odd cell": (True, lambda r, y: with_odd_cells(y * r.lognormal(6, 1, len(y)), np.flatnonzero(y == 0)[:1])),
    "twenty odd cells": (True, lambda r, y: with_odd_cells(y * r.lognormal(6, 1, len(y)), np.flatnonzero(y == 0)[:20])),
    "half of the bad lose nothing": (True, lambda r, y: y * (r.random(len(y)) < 0.5) * r.lognormal(6, 1, len(y))),
    "a flat fee for the good": (True, lambda r, y: np.where(y, r.lognormal(6, 1, len(y)), 25)),
    "a sign": (True, lambda r, y: np.where(y, -1, 1) * r.lognormal(6, 1, len(y))),
    "a sign that some bad lack": (
        True,
        lambda r, y: np.where(y * (r.random(len(y)) < 0.85), -1, 1) * r.gamma(2, 99, len(y)),
    ),
    "small costs against large": (
        True,
        lambda r, y: np.where(y, r.uniform(200, 900, len(y)), r.uniform(1, 30, len(y))),
    ),
    "unrelated": (False, lambda r, y: r.lognormal(6, 1, len(y))),
    "informative, at an AUC of 0.96": (False, lambda r, y: r.lognormal(6 + 2.5 * y, 1)),
    "often zero": (False, lambda r, y: (r.random(len(y)) < 0.1 + 0.4 * y) * r.lognormal(6, 1, len(y))),
    "refunds among the good": (
        False,
        lambda r, y: np.where((r.random(len(y)) < 0.1) * (1 - y), -1, 1) * r.gamma(2, 99, len(y)),
    ),
    "one price for all": (False, lambda r, y: np.full(len(y), 50.0)),
}


@pytest.mark.parametrize("kind", COLUMNS)
def test_a_cost_column_that_gives_the_outcome_away(tally_mode, kind):
    (random, cases), (leaks, make) = world(), COLUMNS[kind]
    cases["loss"] = make(random, cases["y"])
    result = stakes.evaluate(cases, Costs.binary(fp=85, fn="loss"), actual="y", score="s", in_sample=True)
    assert ("known-after-outcome" in codes(result), "loss" in result["s calibrated"].reads) == (leaks, not leaks)


def test_two_columns_that_give_it_away_together():
    random, cases = world()
    lent = random.lognormal(8, 1, len(cases["y"]))
    cases |= {"lent": lent, "repaid": lent * np.where(cases["y"], 0.6, 1.1)}
    costs = Costs.from_profit({"approve": {1: "repaid - lent", 0: "repaid - lent"}, "decline": {1: 0, 0: 0}})
    assert stakes.evaluate(cases, costs, actual="y", score="s")["s calibrated"].reads == ("s",)


def test_a_trusted_column_is_read_and_a_saved_rule_may_not_read_a_doubted_one():
    _, cases = world()
    cases["loss"] = cases["y"] * 500.0
    trusted = stakes.evaluate(cases, Costs.binary(fp=85, fn="loss"), actual="y", score="s", trust="loss")
    assert "known-after-outcome" not in codes(trusted)
    with pytest.raises(StakesError, match=r"'loss'.*gives the outcome away"):
        stakes.evaluate(cases, policy=trusted.policy_named("s calibrated"))
    with pytest.raises(StakesError, match="`trust='y'` has no effect"):
        stakes.evaluate(cases, PLAIN, actual="y", score="s", trust="y")


def declined(seed=0, hide=True, by_chance=False):
    random, cases = world(seed)
    flagged = random.random(len(cases["s"])) < 0.2 if by_chance else cases["s"] >= 0.3
    return {**cases, "y": cases["y"] * ~(flagged & hide), "today": np.where(flagged, "flag", "pass")}


@pytest.mark.parametrize(
    "options",
    [
        {"score": "s", "decision": "today", "current": "today"},
        {"decision": "today"},
        {"score": "s", "threshold": 0.3, "current": "s stated @ 0.3"},
    ],
    ids=["with a score", "alone", "as a threshold"],
)
def test_outcomes_of_the_declined_that_were_never_seen(options):
    with pytest.raises(StakesError, match=r"none had the outcome '1'.*never to have been seen"):
        stakes.evaluate(declined(), PLAIN, actual="y", **options)
    assert stakes.evaluate(declined(), PLAIN, actual="y", trust=options.get("decision", "s"), **options).recommended
    assert stakes.evaluate(declined(hide=False), PLAIN, actual="y", **options).recommended


def test_unseen_outcomes_where_the_positive_class_is_the_good_one():
    cases = declined()
    cases = {"y": 1 - cases["y"], "s": 1 - cases["s"], "today": np.where(cases["today"] == "flag", "pass", "flag")}
    with pytest.raises(StakesError, match="none had the outcome '0'"):
        stakes.evaluate(cases, PLAIN, actual="y", score="s", decision="today")


def test_unseen_outcomes_under_a_saved_rule():
    saved = stakes.evaluate(world(1)[1], PLAIN, actual="y", score="s", threshold=0.3).policy_named("s stated @ 0.3")
    with pytest.raises(StakesError, match="never to have been seen"):
        stakes.evaluate(declined(), policy=saved)


@pytest.mark.parametrize("seed", range(5))
def test_a_wild_score_or_a_useless_policy_is_not_taken_for_unseen_outcomes(seed):
    random, rare = world(seed, 20_000, shift=-4)
    overconfident = {**rare, "s": rare["s"] ** 0.05, "today": np.where(rare["s"] > 0.01, "flag", "pass")}
    useless = {**rare, "today": random.choice(["flag", "pass"], 20_000, p=[0.2, 0.8])}
    for cases in (overconfident, useless):
        assert stakes.evaluate(cases, PLAIN, actual="y", score="s", decision="today", in_sample=True).recommended


def test_a_policy_that_never_misses_is_questioned():
    _, cases = world()
    cases = {"y": cases["y"] * (cases["s"] > 0.2), "today": np.where(cases["s"] > 0.2, "flag", "pass")}
    assert "never-missed" in codes(stakes.evaluate(cases, PLAIN, actual="y", decision="today"))


@pytest.fixture(scope="module", params=["s tuned", "s expected-cost", "s calibrated"])
def promise(request):
    cases = world(rows=10_000)[1]
    return stakes.evaluate(cases, PLAIN, actual="y", score="s", calibrate="auto").policy_named(request.param)


def test_no_promise_is_kept_by_outcomes_that_have_yet_to_arrive(promise, tmp_path):
    random, cases = world(1, 10_000)
    result = stakes.evaluate({**cases, "y": cases["y"] * (random.random(10_000) < 0.4)}, policy=promise)
    assert (result.drift[0].held, "outcomes-late" in codes(result)) == (None, True)
    result.report(tmp_path / "m.html")
    assert "kept its promise" not in words(result) + (tmp_path / "m.html").read_text()
    assert words(result).startswith("Warning: Only") and "It is too early to say" in words(result)


def test_only_the_last_month_is_late(promise):
    random, cases = world(1, 10_000)
    month = np.arange(10_000) // 2500
    cases = {**cases, "month": month, "y": cases["y"] * ((month < 3) | (random.random(10_000) < 0.3))}
    result = stakes.evaluate(cases, policy=promise, by="month")
    assert [row.held is None for row in result.drift] == [True, False, False, False, True]


@pytest.mark.parametrize("shift", [0, -1, -2])
def test_a_safer_population_is_not_late(promise, shift):
    result = stakes.evaluate(world(1, 10_000, shift)[1], policy=promise)
    assert (result.drift[0].held, "outcomes-late" in codes(result)) == (True, False)


def test_a_perfect_separation_is_questioned_first():
    _, cases = world()
    result = stakes.evaluate({**cases, "y": cases["s"] > 0.5}, PLAIN, actual="y", score="s")
    assert codes(result)[0] == "too-good" and words(result).startswith("Warning: s tells the outcomes apart")
    assert "too-good" in codes(stakes.evaluate({**cases, "d": cases["y"]}, PLAIN, actual="y", decision="d"))
    assert "too-good" not in codes(stakes.evaluate(cases, PLAIN, actual="y", score="s"))
    assert "too-good" not in codes(stakes.evaluate({"y": [0, 1], "s": [0.1, 0.9]}, PLAIN, actual="y", score="s"))


@pytest.mark.parametrize(("counts", "backwards"), [([98, 102, 102, 98], False), ([60, 140, 140, 60], True)])
def test_only_an_auc_surely_below_half_ranks_backwards(counts, backwards):
    cases = {"y": [1, 0, 1, 0], "s": [0.51, 0.51, 0.49, 0.49], "n": counts}
    assert ("auc-below-half" in codes(stakes.evaluate(cases, PLAIN, actual="y", score="s", frequency="n"))) == backwards


def test_clusters_on_both_sides_of_a_split():
    _, cases = world(rows=400)
    cases["part"] = ["train"] * 200 + ["test"] * 200
    for size, found in ((4, []), (3, ["1 of the 68 judged clusters"])):
        result = stakes.evaluate(
            {**cases, "c": np.arange(400) // size}, PLAIN, actual="y", score="s", split="part", cluster="c"
        )
        assert [x.message[:27] for x in result.caveats if x.code == "clusters-span-split"] == found


def test_a_saved_rule_is_costed_on_one_class(shell):
    shell.write("c.csv", "y,s\n0,0.1\n0,0.3\n1,0.7\n1,0.9\n")
    shell.run("evaluate c.csv --actual y --score s --fp 2 --fn 5 --in-sample --save p.json --choose 's tuned'")
    for outcome, total in ((0, 2), (1, 10)):
        shell.write("later.csv", "y,s\n" + "".join(f"{outcome},{score}\n" for score in (0.2, 0.8, 0.4)))
        found = shell.json("evaluate later.csv --policy p.json --report m.html --report m.xlsx")
        assert (found["policies"][0]["total_cost"], found["policies"][0]["metrics"]["auc"]) == (total, None)
        assert "one-class" in [caveat["code"] for caveat in found["caveats"]]
    shell.refuses("evaluate later.csv --policy p.json --prevalence 10%", "--prevalence", "one class")


@pytest.mark.parametrize(
    ("rows", "option", "total"),
    [
        ("0,flag\n0,pass\n0,flag", "", 4),
        ("Yes,Yes\nYes,No", "", 5),
        ("good,bad\ngood,good", "--positive bad", 2),
        ("bad,bad\nbad,good", "--positive bad", 5),
    ],
)
def test_a_decision_column_is_costed_on_one_class(shell, rows, option, total):
    shell.write("c.csv", f"y,d\n{rows}\n")
    assert (
        shell.json(f"evaluate c.csv --actual y --decision d --fp 2 --fn 5 {option}")["d given"]["total_cost"] == total
    )


def test_one_class_does_not_say_whether_it_is_the_positive_one(shell):
    shell.write("c.csv", "y,d\ngood,flag\ngood,pass\n")
    shell.refuses("evaluate c.csv --actual y --decision d --fp 2 --fn 5", "--positive")


def test_a_column_of_identifiers_is_no_segment(shell):
    shell.write("c.csv", "id,y,s\n" + "".join(f"AX-{i},{i % 2},0.{i}\n" for i in range(6)))
    done = shell.attempt("evaluate c.csv --actual y --score s --fp 1 --fn 5 --by id")
    assert (done.status, "--by" in done.err, "AX-" in done.err) == (2, True, False)


def test_reports_pool_the_segments_of_under_five_cases(shell):
    _, cases = world(rows=300)
    # Lima is in the one segment where the rule loses, and so would be named by a caveat.
    rows = [*zip(cases["y"], cases["s"], ["north", "south"] * 150, strict=True), (1, 0.001, "Lima"), (0, 0.99, "Oslo")]
    shell.write("c.csv", "y,s,town\n" + "".join(f"{y},{s},{town}\n" for y, s, town in rows))
    shell.run("evaluate c.csv --actual y --score s --fp 1 --fn 5 --save p.json --choose 's tuned'")
    found = shell.json("evaluate c.csv --policy p.json --score s --by town --report m.md --report m.html")
    assert [row["segment"] for row in found["segments"]] == ["Lima", "north", "Oslo", "south"]
    for text in (Path("m.md").read_text(), Path("m.html").read_text()):
        assert ("Lima" in text, "Oslo" in text, "north" in text) == (False, False, True)
    assert "| (2 segments of under 5 cases) | 2 | 3 |" in Path("m.md").read_text()


@pytest.mark.parametrize(
    ("asked", "held", "offered"),
    [
        ("y_true", "y_pred", False),
        ("default", "default_pred", False),
        ("default", "pdefault", False),
        ("bad", "P_BAD", False),
        ("true_label", "pred_label", False),
        ("outcome_obs", "outcome_hat", False),
        ("outcom", "outcome", True),
    ],
)
def test_a_prediction_is_never_offered_as_the_outcome(asked, held, offered):
    with pytest.raises(StakesError, match="has no column") as error:
        stakes.evaluate({held: [0, 1], "s": [0.1, 0.9]}, PLAIN, actual=asked, score="s")
    assert ("Did you mean" in str(error.value)) == offered


def test_copies_of_one_case_are_not_evidence_of_miscalibration():
    _, cases = world(2, 300)
    copies = {name: np.repeat(values, 20) for name, values in {**cases, "c": np.arange(300)}.items()}
    assert "miscalibrated" not in codes(stakes.evaluate(cases, PLAIN, actual="y", score="s"))
    assert "miscalibrated" in codes(stakes.evaluate(copies, PLAIN, actual="y", score="s", trust="c"))
    assert "miscalibrated" not in codes(stakes.evaluate(copies, PLAIN, actual="y", score="s", cluster="c"))


def test_a_realised_profit_with_many_cures_is_still_known_only_afterwards():
    random, cases = world()
    loses = np.where(cases["y"], random.random(3000) < 0.85, random.random(3000) < 0.15)
    cases["result"] = np.where(loses, -1, 1) * random.lognormal(6, 1, 3000)
    costs = Costs.from_profit({"approve": {1: "result", 0: "result"}, "decline": {1: 0, 0: 0}})
    assert stakes.evaluate(cases, costs, actual="y", score="s")["s calibrated"].reads == ("s",)


def test_a_few_overrides_do_not_hide_unseen_outcomes():
    random, real = np.random.default_rng(0).random(3000), declined(hide=False)

    def run(share_seen):
        y = real["y"] * ((real["today"] == "pass") | (random < share_seen))
        return stakes.evaluate({**real, "y": y}, PLAIN, actual="y", score="s", decision="today")

    with pytest.raises(StakesError, match="never to have been seen"):
        run(0.06)
    assert ("outcomes-unseen" in codes(run(0.2)), "outcomes-unseen" in codes(run(1))) == (True, False)


def test_half_as_many_bad_applicants_are_not_late_outcomes(promise):
    random, cases = world(1, 20_000)
    kept = (cases["y"] == 0) | (random.random(20_000) < 0.4)
    assert stakes.evaluate({name: values[kept] for name, values in cases.items()}, policy=promise).drift[0].held


def test_outcomes_can_be_vouched_for_as_complete(promise):
    random, cases = world(1, 10_000)
    late = {**cases, "y": cases["y"] * (random.random(10_000) < 0.4)}
    assert stakes.evaluate(late, policy=promise, trust="y").drift[0].held


def test_a_promised_share_that_rounds_past_one_is_checked(promise):
    everyone = replace(promise, promise=replace(promise.promise, action_shares=(1 + 1e-15, 0.0)))
    random, cases = world(1, 2000)
    assert stakes.evaluate({**cases, "y": cases["y"] * (random.random(2000) < 0.4)}, policy=everyone).drift


def test_a_score_of_one_half_throughout_is_the_same_when_turned():
    random, cases = world()
    cases |= {"s": np.full(3000, 0.5), "hunch": cases["y"] ^ (random.random(3000) < 0.1)}
    assert stakes.evaluate(cases, PLAIN, actual="y", score="s").models[0].auc == 0.5
