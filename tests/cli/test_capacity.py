"""What is said of a capacity, on cases worked out by hand."""

import json
from pathlib import Path

import numpy as np
import pytest

import stakes

# 100 cases. Flagging the first 25 costs 5 + 15 x 5 = 80.
GRADES = ["1,0.9,20", "0,0.9,5", "1,0.6,10", "0,0.6,15", "1,0.1,5", "0,0.1,45"]
BASE = "evaluate c.csv --actual y --score s --frequency n --fp 1 --fn 5"


def write(shell, header, rows):
    shell.write("c.csv", "\n".join([header, *rows]))


def test_todays_decisions_are_not_thinned_to_fit(shell):
    write(shell, "y,s,n,today", [f"{row},{'pass' if ',0.1,' in row else 'flag'}" for row in GRADES])
    line = f"{BASE} --decision today --current today --capacity 25 --in-sample"
    found = shell.json(line)
    assert (found["today given"]["total_cost"], found["today given"]["workload"]["flag"]) == (45, 50)
    assert (found["recommended"], found["s tuned"]["savings"][-1]["total"]) == ("s calibrated", -35)
    text = shell.run(line).words
    assert "Flag at most 25 cases, highest s first" in text
    assert "it costs 35 cost units more on 100 cases (likely " in text
    assert "more) than today's policy, which exceeds the capacity" in text
    assert "50 cases got flag where there was room for 25" in text
    assert found["today given"]["description"] == "do as the column today says"


def test_decisions_that_fit_the_day_are_not_over_capacity_in_its_judged_half(shell):
    # Today flags two of the day's four cases, which are both judged.
    write(shell, "y,s,part,today", ["1,0.9,test,flag", "0,0.6,test,flag", "1,0.5,train,pass", "0,0.1,train,pass"])
    found = shell.json("evaluate c.csv --actual y --decision today --split part --capacity 2 --fp 1 --fn 5")
    assert (found["today given"]["total_cost"], found["today given"]["eligible"]) == (1, True)


def test_a_baseline_under_a_capacity_is_called_a_random_draw(shell):
    write(shell, "y,s,n", GRADES)
    found = shell.json(f"{BASE} --capacity 30% --in-sample")
    assert found["always flag"]["description"] == "flag a random 30%, and pass those left over"
    assert (found["reference"], found["always flag"]["total_cost"]) == ("always flag", 0.3 * 65 + 0.7 * 175)
    text = shell.run(f"{BASE} --capacity 30% --in-sample --vary fn --report m.md --report m.xlsx --report m.html").words
    assert 'against "flag a random 30%"' in text
    # Only the list of the names that programs use has it.
    assert "always flag" not in text and Path("m.md").read_text().count("always flag") == 1
    assert Path("m.html").read_text().count("always flag") == 1
    assert shell.json(f"{BASE} --capacity 30% --current 'flag a random 30%'")["reference"] == "always flag"
    assert "always flag" in shell.run(f"{BASE} --capacity 100 --in-sample --show policies").words


def test_a_capacity_is_for_the_stated_volume(shell):
    write(shell, "y,s,n", GRADES)
    line = f"{BASE} --capacity 250 --volume 1000 --in-sample"
    assert shell.json(f"{line} --save p.json")["s tuned"]["projected_cost"] == 800
    assert json.loads(Path("p.json").read_text())["capacity"]["limits"] == [{"action": "flag", "cases": 250}]
    words = shell.run(f"{line} --show workload").words
    assert "Flag at most 250 cases in 1,000" in words and "has room to flag 25 cases" in words


def test_the_judged_half_gets_half_of_the_places(shell):
    write(shell, "y,s,n,part", [f"{row},{part}" for part in ("train", "test") for row in GRADES])
    tuned = shell.json(f"{BASE} --capacity 50 --split part")["s tuned"]
    assert (tuned["total_cost"], tuned["capacity"][0]["slots"], tuned["capacity"][0]["scaled"]) == (80, 25, True)


def test_a_daily_share_is_rounded_on_the_whole_day(shell):
    # 10% of the day's ten cases is one place, of which the four judged cases get 0.4.
    write(shell, "y,s,n,part,day", ["1,0.9,1,test,a", "0,0.1,3,test,a", "1,0.9,1,train,a", "0,0.1,5,train,a"])
    assert shell.json(f"{BASE} --capacity 10% --per day --split part")["s tuned"]["total_cost"] == 0.6 * 5


def test_a_segment_of_a_saved_policy_gets_its_proportion_of_each_day(shell):
    write(shell, "y,s,n,day,area", [f"{row},1,{area}" for area in "ab" for row in GRADES])
    shell.run(f"{BASE} --capacity 50 --per day --in-sample --save p.json --choose 's tuned'")
    found = shell.json("evaluate c.csv --policy p.json --frequency n --by area --in-sample")
    assert [row["retuning_saves"] for row in found["drift"]] == [pytest.approx(0)] * 3


def test_a_limit_on_passing_uses_the_score(shell):
    write(shell, "y,s", ["0,1", "0,2", "0,3", "1,4", "1,5", "1,6"])
    line = "evaluate c.csv --actual y --score s --fp 1 --fn 5 --capacity pass=2 --in-sample"
    tuned = shell.json(line)["s tuned"]
    assert (tuned["total_cost"], tuned["threshold"]) == (1, 4)
    assert tuned["description"].endswith("pass at most 2 cases, lowest s first; flag those left over")


def test_a_rule_that_would_pass_everyone_still_ranks_when_saved(shell):
    write(shell, "y,s", ["0,1", "0,2", "0,3", "1,4", "0,5", "0,6"])
    line = "evaluate c.csv --actual y --score s --fp 9 --fn 1 --capacity pass=3 --in-sample"
    tuned = shell.json(f"{line} --save p.json --choose 's tuned'")["s tuned"]
    assert (tuned["total_cost"], tuned["threshold"]) == (18, None)
    policy = stakes.load_policy("p.json")
    assert policy.description == "pass every case; pass at most 3 cases, lowest s first; flag those left over"
    assert policy.decide({"s": [9, 2, 1, 8, 3]})["decision"].tolist() == ["flag", "pass", "pass", "flag", "pass"]


def test_with_three_actions_the_tuned_rule_reads_the_score_alone():
    random = np.random.default_rng(0)
    score = random.beta(1, 6, 4000)
    cases = {"y": random.random(4000) < score, "s": score, "amount": random.lognormal(5, 1.2, 4000)}
    table = {"approve": {1: "amount", 0: 0}, "review": {1: 10, 0: 10}, "decline": {1: 0, 0: 200}}
    result = stakes.evaluate(cases, stakes.Costs.table(table), actual="y", score="s", capacity="review=200")
    policy = result.policy_named("s tuned")
    assert result["s tuned"].reads == ("s",)
    assert policy.description.endswith("approve or decline those left over, whichever costs less in expectation")
    decided = policy.decide({"s": score})["decision"]
    assert (decided == "review").sum() == 200
    assert score[decided == "review"].min() > score[decided == "approve"].max()
    assert result["s calibrated"].total_cost < 0.85 * result["s tuned"].total_cost


@pytest.mark.parametrize(
    ("option", "useless"),
    [("", True), ("--capacity 10%", False), ("--min-precision 50%", False), ("--capacity pass=90%", True)],
)
def test_a_free_action_makes_scores_useless_only_if_nothing_holds_it_back(shell, option, useless):
    write(shell, "y,s,n", GRADES)
    found = shell.json(f"evaluate c.csv --actual y --score s --frequency n --fp 0 --fn 1 --in-sample {option}")
    assert ("dominated" in [caveat["code"] for caveat in found["caveats"]]) == useless


def test_a_group_for_nearly_every_case_is_refused_unless_trusted(shell):
    write(shell, "y,s,at", [f"{i % 2},0.{i},{1704917809 + 1000 * i}" for i in range(10)])
    line = "evaluate c.csv --actual y --score s --fp 1 --fn 5 --capacity 2 --per at --in-sample"
    shell.refuses(line, "--per", "10 different values among 10 cases", "--trust")
    assert shell.json(f"{line} --trust at")["s tuned"]["capacity"][0]["groups"] == 10


def test_the_swing_is_against_todays_policy_even_when_that_is_over_capacity(shell):
    # Today misses 5 positives and the tuned rule 15, so the saving moves by 10 for each unit of loss.
    write(shell, "y,s,n,today", [f"{row},{'pass' if ',0.1,' in row else 'flag'}" for row in GRADES])
    costs = "parameters.loss = { value = 5, low = 4, high = 7 }\ncost.flag = { 1 = 0, 0 = 1 }\n"
    shell.write("k.toml", costs + "cost.pass = { 1 = 'loss', 0 = 0 }")
    line = "evaluate c.csv --actual y --score s --frequency n --costs k.toml --decision today --current today"
    assert shell.json(f"{line} --capacity 25 --in-sample")["robustness"]["influence"][0]["swing"] == 30


@pytest.mark.parametrize(("capacity", "said"), [("25", True), ("25%", False)])
def test_rows_left_out_give_up_their_places(shell, capacity, said):
    write(shell, "y,s,n", GRADES)
    found = shell.json(f"{BASE} --capacity {capacity} --where 's > 0.2' --in-sample")
    assert ("capacity-for-kept-rows" in [caveat["code"] for caveat in found["caveats"]]) == said
