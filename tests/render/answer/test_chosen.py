"""The answer describes the rule that is saved, whichever that is."""

import json
import re
from pathlib import Path

import pytest

# Cutting at 0.3 makes 30 false alarms and 5 misses, which cost 30 + 25. At 0.7 they are 5 and 20, and cost 5 + 100.
GRADES = "y,s,t,n\n1,0.9,0.9,30\n0,0.9,0.1,5\n1,0.5,0.1,15\n0,0.5,0.9,25\n1,0.1,0.1,5\n0,0.1,0.1,120\n"
LINE = "evaluate grades.csv --actual y --score s --frequency n --fp 1 --fn 5 --unit EUR"


@pytest.fixture
def shell(shell):
    shell.write("grades.csv", GRADES)
    return shell


def test_the_answer_and_the_memo_are_of_the_saved_rule(shell):
    words = shell.run(f"{LINE} --threshold 0.7 --choose 0.7 --save rule.json --report memo.md").words
    assert json.loads(Path("rule.json").read_text())["name"] == "s stated @ 0.7"
    for text in (words, Path("memo.md").read_text()):
        assert "Flag when s is 0.7 or more; otherwise pass." in text
        assert "in place of the recommended rule, s. It costs 50 EUR more on 200 cases than that" in text
        assert "105 EUR on 200 cases" in text
    assert "s (recommended)" in words and "Holds" not in words


def test_it_says_every_constraint_that_the_chosen_rule_misses(shell):
    words = shell.run(f"{LINE} --threshold 0.7 --choose 0.7 --min-sensitivity 85%").words
    assert "It misses the minimum" in words and "60.0% of the positive cases caught, below the 85% required" in words
    limits = "--capacity 40 --realtime --min-precision 80% --in-sample"
    assert (
        "It exceeds the capacity and misses the minimum"
        in shell.run(f"{LINE} --threshold 0.3 --choose 0.3 {limits}").words
    )


def test_a_cutoff_picked_by_eye_is_never_recommended_or_sure(shell):
    found = shell.json(f"{LINE} --by-eye 0.3 --choose 0.3")
    assert (found["chosen"], found[found["chosen"]]["total_cost"]) == ("s stated @ 0.3", 55)
    assert found["recommended"] != found["chosen"] and found[found["chosen"]]["basis"] == "in-sample"
    assert "Sure? No. The cutoff was picked by eye" in shell.run(f"{LINE} --by-eye 0.3 --choose 0.3").words


def test_a_model_s_name_is_enough(shell):
    found = shell.json(f"{LINE} --score t --choose t")
    assert found[found["chosen"]]["model"] == "t" and found[found["chosen"]]["shortlisted"]
    assert shell.json(f"{LINE} --threshold 0.7 --current s")["reference"] == "s stated @ 0.7"
    shell.refuses(f"{LINE} --threshold 0.7 --threshold 0.3 --current s", "s stated @ 0.7", "s stated @ 0.3")


def test_choosing_the_recommended_rule_changes_nothing(shell):
    assert shell.run(f"{LINE} --choose s").out == shell.run(LINE).out


def test_a_rule_that_misses_by_far_is_not_said_to_miss_by_chance(shell):
    words = shell.run(f"{LINE} --capacity 10 --min-sensitivity 90% --in-sample").words
    assert "which misses the minimum" in words and "by chance" not in words


def test_a_threshold_of_many_digits_is_abbreviated_only_in_text(shell):
    line = "evaluate grades.csv --actual y --score s --frequency n --fp 85 --fn 500 --choose 's expected-cost'"
    assert shell.run(line).words.startswith("Flag when s is about 0.145299 or more")
    assert shell.json(line)["s expected-cost"]["threshold"] == 85 / 585


def test_a_rule_that_overfills_the_capacity_is_not_credited_with_the_room(shell):
    words = shell.run(f"{LINE} --threshold 0.3 --choose 0.3 --capacity 35 --realtime --in-sample").words
    assert "Here it cost 50 EUR less on 200 cases than that, but only with room" in words
    # 35 of its 75 get a place, and each of the other 40 forgoes (45 x 5 - 30) / 75, which is 104 in all.
    assert "Turning late arrivals away would make it 104 EUR on 200 cases worse" in words
    assert "Sure? No. The figures need more room" in words


def test_other_capacities_are_priced_under_the_chosen_rule(shell):
    """Under a target, the recommended rule is set again for each size. One that ignores the target must not be."""
    limits = "--capacity 40 --overtime 0.5 --max-share flag=20% --in-sample"
    found = shell.json(f"{LINE} {limits} --choose 's tuned'")
    # It flags 75 at any size, for 55 and 0.5 for each past the capacity.
    rows = {row["capacity"]: row["total_cost"] for row in found["capacity_table"]}
    assert rows == {size: 55 + 0.5 * max(75 - size, 0) for size in rows} and len(rows) > 4
    assert found["constraints"][0]["cost"] == 0.5 * 35


def test_a_chosen_rule_that_does_worse_than_today_s_says_how_sure_that_is(shell):
    words = shell.run(f"{LINE} --threshold 0.7 --threshold 0.3 --current 0.3 --choose 0.7").words
    assert "Saves nothing: it costs 50 EUR more on 200 cases (likely " in words
    assert ' more) than "s, cut at 0.3"' in words
    assert "Sure? Yes, with 95% confidence, that it does worse" in words


def test_a_cutoff_of_several_models_is_refused_with_just_those_names(shell):
    shell.refuses(f"{LINE} --score t --threshold 0.3 --choose 0.3", "any of 's stated @ 0.3', 't stated @ 0.3'.")


def test_a_later_check_spreads_a_fixed_cost_over_the_volume_that_it_was_for(shell):
    shell.write("costs.toml", "cost.flag = { 1 = 0, 0 = 1 }\ncost.pass = { 1 = 5, 0 = 0 }\nfixed_cost.s = 100")
    line = "evaluate grades.csv --actual y --score s --frequency n --costs costs.toml"
    shell.run(f"{line} --volume 2000 --save rule.json")
    # Ten times 55, and the fixed cost once.
    assert "650 cost units per 2,000 cases" in shell.run("evaluate grades.csv --frequency n --policy rule.json").words


def test_planned_overtime_is_no_missed_limit(shell):
    shell.run(f"{LINE} --capacity 40 --overtime 0.5 --in-sample --save rule.json")
    words = shell.run("evaluate grades.csv --frequency n --policy rule.json").words
    assert "Keep it." in words and "flag 75 cases, and overtime starts past 40" in words


def test_a_saved_rule_that_misses_is_not_given_up_for_a_dearer_one_without_a_model(shell):
    """Later it flags 75 of 100 cases, and still costs 30 + 25. To flag a random 40% costs 20 + 150."""
    shell.run(f"{LINE} --max-share flag=40% --in-sample --save rule.json")
    shell.write("later.csv", GRADES.replace("0.1,120", "0.1,20"))
    words = shell.run("evaluate later.csv --frequency n --policy rule.json --save again.json --report memo.md").words
    assert "It misses the target. Set a new rule" in words
    assert (
        'the best of the choices compared that meets the target, "flag a random 40%", costs as much as 1.7 EUR a case'
        in words
    )
    assert Path("memo.md").read_text().startswith("# The saved rule misses the target")
    rules = [json.loads(Path(name).read_text())["rule"] for name in ("rule.json", "again.json")]
    assert rules[0] == rules[1]


def test_a_floor_that_the_chosen_rule_breaks_is_not_said_to_cost_nothing(shell):
    """The cheapest cut catches 45 of 50."""
    result = shell.json(f"{LINE} --in-sample --min-sensitivity 99% --choose 's calibrated'")
    assert [(x["used"], x["binds"], x["cost"]) for x in result["constraints"]] == [(0.9, None, None)]


def test_a_limit_is_not_charged_with_a_floor_that_was_set_aside(shell):
    """With 35 places the cost is 5 + 100, and without a limit 30 + 25. A floor of 99% would make that 150."""
    result = shell.json(f"{LINE} --in-sample --min-sensitivity 99% --capacity 35")
    assert not result["floors"]["enforced"] and result["constraints"][0]["cost"] == pytest.approx(50)


def test_holds_does_not_vouch_for_a_saving_against_a_policy_that_breaks_a_constraint(shell):
    caution = 'the choice holds that far, but its saving against "s, cut at 0.7" may not'
    line = f"{LINE} --in-sample --threshold 0.7 --current 0.7"
    assert caution in shell.run(f"{line} --min-sensitivity 85%").words
    assert "holds that far" not in shell.run(line).words


def test_a_budget_over_two_actions_serves_the_highest_scores_of_the_one_that_a_threshold_takes(shell):
    costs = "cost.pay = { 1 = 10, 0 = 0 }\ncost.call = { 1 = 6, 0 = 0.5 }\ncost.stop = { 1 = 0, 0 = 6 }"
    shell.write("three.toml", costs)
    line = "evaluate grades.csv --actual y --score s --frequency n --costs three.toml --in-sample --threshold 0.3"
    done = shell.run(f"{line} --budget 70 --spend call=1 --spend stop=2 --choose 0.3 --save rule.json")
    for text in (done.words, shell.run("apply rule.json grades.csv -o out.csv").words):
        assert "highest s first" in text and "lowest" not in text


def test_a_lead_over_a_saved_rule_that_could_be_luck_is_no_reason_to_change(shell):
    # The saved rule on s again costs 55. One on t has as many misses and one false alarm fewer, among other cases.
    shell.run(f"{LINE} --in-sample --save rule.json")
    positives = "1,0.9,0.9,30\n1,0.5,0.9,10\n1,0.5,0.1,5\n1,0.1,0.9,5\n"
    negatives = "0,0.9,0.9,5\n0,0.5,0.9,9\n0,0.5,0.1,16\n0,0.1,0.9,15\n0,0.1,0.1,105\n"
    shell.write("later.csv", f"y,s,t,n\n{positives}{negatives}")
    words = shell.run("evaluate later.csv --frequency n --policy rule.json --score t").words
    assert "Keep it. Flag when s is" in words and "but so small a lead could be luck" in words
    assert "eplace it" not in words


def test_a_middle_action_is_not_said_to_catch(shell):
    costs = "cost.pay = { 1 = 10, 0 = 0 }\ncost.call = { 1 = 6, 0 = 0.5 }\ncost.stop = { 1 = 0, 0 = 6 }"
    shell.write("costs.toml", costs)
    words = shell.run("evaluate grades.csv --actual y --score s --frequency n --costs costs.toml --in-sample").words
    # Of 50 positives, the 30 at 0.9 are stopped and the 15 at 0.5 are called.
    assert 'Of all positive cases, 30% get "call" and 60% get "stop"' in words
    assert "caught" not in words and "catch" not in words


def test_the_cost_curve_is_set_against_what_the_saving_is(shell):
    shell.run(f"{LINE} --threshold 0.7 --current 0.7 --in-sample --report memo.html")
    # 55 and 105 on 200 cases. To flag them all would cost 150.
    assert "costs 0.275 EUR a case, against 0.525 for s, cut at 0.7" in Path("memo.html").read_text()


def test_a_model_is_measured_at_the_rule_that_stands_for_it(shell):
    # At 0.5, u flags five positives and nothing else. Its cheapest rule flags 45 positives and 60 negatives.
    rows = "1,0.9,0.9,5\n1,0.9,0.3,40\n0,0.9,0.3,30\n0,0.1,0.3,30\n1,0.1,0.01,5\n0,0.1,0.01,90\n"
    shell.write("two.csv", f"y,s,u,n\n{rows}")
    found = shell.json("evaluate two.csv --actual y --score s --score u --frequency n --fp 1 --fn 5 --in-sample")
    assert found["favoured_by"]["precision"] == found["favoured_by"]["specificity"] == ["s"]


def test_a_saved_rule_without_a_score_is_told_by_its_amounts(shell):
    """A tenth are positive, so flagging pays from 0.1 x amount = 0.9 x 10."""
    rows = [f"{y},{s},{amount},{n}" for y, n in ((1, 10), (0, 90)) for s in (1, 2) for amount in (20, 500)]
    shell.write("c.csv", "\n".join(["y,s,amount,n", *rows]))
    line = "evaluate c.csv --frequency n"
    shell.run(f"{line} --actual y --score s --fp 10 --fn amount --in-sample --choose 'no score' --save rule.json")
    words = shell.run(f"{line} --policy rule.json --choose rule.json").words
    assert re.search(r"Flag when amount is about 90(\.1)? or more, otherwise pass", words)
