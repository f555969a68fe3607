"""Knock-outs, teams, deciding on arrival, segments and unseen outcomes, on cases that were worked out by hand."""

import numpy as np
import pytest
from strategy_cases import MIXES, evaluate, loans
from suites import slow_except

import stakes

# Cuts at 0.5, 0.25 and 0.15 flag 100, 200 and 300 cases, with 50, 125 and 210 false alarms and 44, 19 and 4 misses.
GRADED = "y,s,n\n1,0.5,50\n0,0.5,50\n1,0.25,25\n0,0.25,75\n1,0.15,15\n0,0.15,85\n1,0.02,4\n0,0.02,196\n"
ON_GRADED = "evaluate c.csv --actual y --score s --frequency n --fp 1 --fn 10 --in-sample"

# The young are all good, those with a record mostly bad, and the score alone separates the rest at 0.6.
APPLICANTS = """y,s,age,record,today,n
0,0.1,17,no,pass,20
1,0.1,40,yes,flag,30
0,0.1,40,yes,flag,10
0,0.1,40,no,pass,300
1,0.1,40,no,pass,3
1,0.6,40,no,flag,50
0,0.6,40,no,flag,50
"""
ON_APPLICANTS = "evaluate c.csv --actual y --score s --frequency n --fp 1 --fn 5 --in-sample"
FORCED = f"""{ON_APPLICANTS} --force 'flag if age < 18' --force "flag if record == 'yes'" """


def test_each_knock_out_is_set_against_the_score(shell):
    shell.write("c.csv", APPLICANTS)
    result = shell.json(FORCED + "--force 'flag if s > 0.5' --force 'pass if age > 200'")
    # 20 false alarms; 30 x 5 saved for 10 false alarms; the third is left alone by dropping the others.
    assert [(x["cases"], x["saving"]) for x in result["knock_outs"]][:2] == [(20, -20), (40, 140)]
    assert result["knock_outs"][3]["changes_nothing"]
    assert "knock-out-unused" in [caveat["code"] for caveat in result["caveats"]]


def test_the_answer_says_which_knock_outs_are_worth_it(shell):
    shell.write("c.csv", APPLICANTS)
    words = shell.run(FORCED).words
    assert words.startswith("First flag if age < 18. Of the rest, flag if record == 'yes'. For the other cases: flag")
    # 20 + 10 + 50 false alarms and 3 misses, against 20 + 10 false alarms and 53 misses.
    assert "Saves 200 cost units on 463 cases" in words
    assert 'against "pass all but the knock-outs"' in words
    rows = [line.split() for line in shell.run(FORCED).out.splitlines() if line.startswith("flag if")]
    assert [row[-1] for row in rows] == ["no", "yes"]


def test_decisions_that_go_against_a_knock_out_stay_as_made_and_cannot_be_recommended(shell):
    shell.write("c.csv", APPLICANTS)
    result = shell.json(FORCED + "--decision today --current today")
    assert (result["today given"]["total_cost"], result["today given"]["obeys_knock_outs"]) == (75, False)
    assert result[result["recommended"]]["total_cost"] == 95
    assert "goes against the knock-outs on 20 judged cases" in str(result["caveats"])


def test_a_target_counts_the_cases_that_are_knocked_out(shell):
    shell.write("c.csv", APPLICANTS)
    # With the 60 knocked out, flagging the 100 at 0.6 would pass only 303 of 463.
    kept = shell.json(FORCED + "--min-share pass=70%")["s constrained"]
    assert (kept["workload"]["pass"], kept["total_cost"]) == (403, 30 + 53 * 5)


def test_a_saved_policy_hands_its_knock_outs_to_a_fresh_rule(shell):
    shell.write("c.csv", APPLICANTS)
    shell.run(FORCED + "--save p.json")
    result = shell.json("evaluate c.csv --policy p.json --score s --frequency n --in-sample")
    assert (result["always pass"]["total_cost"], len(result["knock_outs"])) == (295, 2)


def test_a_gap_in_a_knock_outs_column(shell):
    shell.write("c.csv", APPLICANTS + "0,0.1,,no,pass,7\n")
    shell.refuses(FORCED, "row 9", "'age < 18' cannot be decided", "age != '' and")
    assert shell.json(FORCED + "--drop-missing")["always pass"]["cases"] == 463
    named = f"""{ON_APPLICANTS} --force "flag if age == ''" --force 'flag if age < 18' --drop-missing"""
    assert shell.json(named)["always pass"]["workload"]["flag"] == 27


def test_pay_is_in_every_figure_of_a_team(shell):
    shell.write("c.csv", GRADED)
    result = shell.json(f"{ON_GRADED} --staff 100:100")
    assert [result["staffing"][key] for key in ("staff", "capacity", "pay", "total_cost")] == [2, 200, 200, 515]
    table = [(row["staff"], row["capacity"], row["total_cost"]) for row in result["capacity_table"]]
    assert table[:5] == [(0, 0, 940), (1, 100, 590), (2, 200, 515), (3, 300, 550), (4, 400, 650)]
    assert (result["always pass"]["total_cost"], result["always pass"]["staff_cost"]) == (940, 0)
    words = shell.run(f"{ON_GRADED} --staff 100:100").words
    assert "nobody would cost 425 cost units more on 500 cases, one fewer would cost 75 cost units more on" in words


def test_a_team_that_does_not_pay_is_nobody(shell):
    shell.write("c.csv", GRADED)
    result = shell.json(f"{ON_GRADED} --staff 100:451")  # The first person would save 450.
    assert (result["staffing"]["staff"], result["recommended"]) == (0, "always pass")


def test_a_team_is_large_enough_for_a_floor(shell):
    shell.write("c.csv", GRADED)
    # Two people catch 75 of 94, and three catch 90.
    assert shell.json(f"{ON_GRADED} --staff 100:100 --min-sensitivity 90%")["staffing"]["total_cost"] == 550


def test_a_team_of_hundreds_is_found_by_closing_in(shell):
    shell.write("c.csv", GRADED)
    assert shell.json(f"{ON_GRADED} --staff 1:1")["staffing"]["staff"] == 200


def test_a_budget_under_a_split_is_scaled(shell):
    rows = GRADED.splitlines()[1:]
    shell.write("c.csv", "y,s,n,part\n" + "".join(f"{row},{part}\n" for part in ("train", "test") for row in rows))
    result = shell.json(ON_GRADED.replace("--in-sample", "--split part --budget 800 --spend 2"))
    # Half of the cases get half of the money, which pays for 200.
    assert (result["s tuned"]["total_cost"], result["s tuned"]["capacity"][0]["used"]) == (315, 400)
    assert {row["capacity"]: row["total_cost"] for row in result["capacity_table"]}[400] == 490


def test_deciding_on_arrival_against_seeing_the_day(shell):
    # Monday has 30 cases at 0.8 and Tuesday 10. Each day also has 50 at 0.3, which are worth a place too.
    monday = "1,0.8,24,Mon\n0,0.8,6,Mon\n1,0.3,15,Mon\n0,0.3,35,Mon\n"
    tuesday = "1,0.8,8,Tue\n0,0.8,2,Tue\n1,0.3,15,Tue\n0,0.3,35,Tue\n"
    shell.write("c.csv", "y,s,n,day\n" + monday + tuesday)
    result = shell.json(f"{ON_GRADED} --capacity 20 --per day --realtime")
    assert result[result["recommended"]]["total_cost"] == 8 + 300
    [flow] = result["realtime"]["overflows"]
    assert [flow[key] for key in ("groups", "groups_over", "average_use", "largest_excess")] == [2, 1, 20, 10]
    # A place at 0.8 saves 7.8, and one at 0.3 saves 2.3. Monday turns ten away; a batch fills Tuesday's ten spare.
    assert result["realtime"]["turned_away_cost"] == pytest.approx(308 + 78)
    assert result["realtime"]["batch_cost"] == pytest.approx(308 + 78 - 23)
    assert (
        "exceeds the capacity on 1 of 2 days, by 10"
        in shell.run(f"{ON_GRADED} --capacity 20 --per day --realtime").words
    )
    with_overtime = shell.json(f"{ON_GRADED} --capacity 20 --per day --realtime --overtime 2")
    assert with_overtime["s tuned"]["total_cost"] == 308 + 20


SHOPS = (
    "shop,y,s,n\na,1,0.3,300\na,0,0.3,700\na,1,0.1,100\na,0,0.1,900\nb,1,0.3,50\nb,0,0.3,950\nb,1,0.1,15\nb,0,0.1,985\n"
)


def test_part_of_a_day_does_not_overflow_by_itself(shell):
    # Each day has just 20 cases at 0.8, but 15 of Monday's and 5 of Tuesday's are judged.
    sizes = {("Mon", "test"): 15, ("Mon", "train"): 5, ("Tue", "test"): 5, ("Tue", "train"): 15}
    rows = [f"1,0.8,{n},{day},{part}\n0,0.01,{50 - n},{day},{part}\n" for (day, part), n in sizes.items()]
    shell.write("c.csv", "y,s,n,day,part\n" + "".join(rows))
    result = shell.json(ON_GRADED.replace("--in-sample", "--split part --capacity 20 --per day --realtime"))
    assert (result["realtime"]["overflows"][0]["groups_over"], result["realtime"]["turned_away_cost"]) == (0, 0)


def test_a_table_of_teams_has_none_too_small_for_the_knock_outs(shell):
    shell.write("c.csv", APPLICANTS)
    assert shell.json(FORCED + "--staff 50:20")["capacity_table"][0]["staff"] == 2


def test_a_small_or_new_segment_gets_the_common_rule(shell):
    shell.write("c.csv", SHOPS + "tiny,0,0.3,12\n")
    result = shell.json(f"{ON_APPLICANTS} --tune-by shop --save p.json")
    # Shop a flags 0.3 for 700 + 100 x 5, shop b flags nothing for 65 x 5, and the common rule flags the 12.
    assert (result["recommended"], result["s segmented"]["total_cost"]) == ("s segmented", 1537)
    policy = stakes.load_policy("p.json")
    assert "tiny" not in policy.description
    decisions = [policy.decide_one({"s": 0.3, "shop": shop}) for shop in (" A", "b", "tiny", "new", None)]
    assert decisions == ["flag", "pass", "flag", "flag", "flag"]


def test_segments_that_do_not_differ_do_not_get_their_own_rules():
    shops = np.random.default_rng(0).integers(0, 10, 3000)
    result = evaluate(MIXES["segments"][0], loans(3000).with_columns(shop=shops), tune_by="shop", in_sample=False)
    assert result.recommended == "score calibrated"
    assert result["score segmented"].total_cost == pytest.approx(result["score calibrated"].total_cost, rel=0.015)


# Today flags from 0.7. Those 30 have no outcome and no amount.
SEEN = "y,s,today,g,n\n,0.9,flag,a,10\n,0.8,flag,b,20\n"
SEEN += "1,0.5,pass,a,10\n0,0.5,pass,b,10\n0,0.1,pass,a,20\n0,0.1,pass,b,30\n"
UNSEEN = f"{ON_APPLICANTS} --decision today --current today --unobserved flag"


def test_no_outcome_is_made_up_for_the_cases_that_were_not_seen(shell):
    shell.write("c.csv", SEEN)
    result = shell.json(UNSEEN + " --save p.json")
    assert [result["s tuned"][key] for key in ("cases", "total_cost")] == [70, 10]
    assert [result["unobserved"][key] for key in ("cases", "share")] == [30, pytest.approx(0.3)]
    assert result["unobserved"]["break_even_rate"] == pytest.approx(1 / 6)
    # The rule only tightens, whatever the score.
    policy = stakes.load_policy("p.json")
    assert [policy.decide_one({"s": 0.01, "today": today}) for today in ("flag", "pass")] == ["flag", "pass"]
    assert policy.promise.action_shares == pytest.approx((0.5, 0.5))
    # An outcome that was filled in for them is not believed.
    shell.write("c.csv", SEEN.replace("\n,", "\n0,"))
    assert shell.json(UNSEEN)["s tuned"]["total_cost"] == 10


@pytest.mark.parametrize("today", ["--threshold 0.7 --current 0.7", "--decision today --current 'today given'"])
def test_todays_policy_as_a_threshold_or_as_labels(shell, today):
    shell.write("c.csv", SEEN.replace("flag", "1").replace("pass", "0"))
    result = shell.json(f"{ON_APPLICANTS} {today} --unobserved flag")
    assert (result["unobserved"]["cases"], result[result["reference"]]["total_cost"]) == (30, 50)


def test_shares_places_and_ratios_count_the_cases_that_were_not_seen(shell):
    shell.write("c.csv", SEEN)
    # Flagging the 20 at 0.5 passes 71% of the seen cases, but only half of all.
    assert shell.json(UNSEEN + " --min-share pass=60%")["s constrained"]["workload"]["flag"] == 0
    assert shell.json(UNSEEN + " --capacity 40%")["s tuned"]["workload"]["flag"] == 10
    assert shell.json(UNSEEN + " --volume 1000")["s tuned"]["projected_cost"] == 100
    by_group = {x["segment"]: x["policies"] for x in shell.json(UNSEEN + " --by g")["segments"]}
    today = {group: next(x for x in rows if x["name"] == "today given") for group, rows in by_group.items()}
    assert today["b"]["impact_ratio"] == pytest.approx((40 / 60) / (30 / 40))


def test_dropping_the_cases_without_outcomes_is_not_the_advice(shell):
    shell.write("c.csv", SEEN)
    forgotten = UNSEEN.removesuffix("--unobserved flag")
    shell.refuses(forgotten, "name that action with --unobserved")
    assert shell.run(forgotten + "--drop-missing").words.startswith(
        "Warning: Every case that was not dropped got 'pass'"
    )


def test_outcomes_from_a_file_that_has_only_the_approved(shell):
    shell.write("c.csv", "id,s,today\n1,0.9,flag\n2,0.6,pass\n3,0.5,pass\n4,0.3,pass\n5,0.1,pass\n6,0.2,pass\n")
    shell.write("y.csv", "id,y\n2,1\n3,1\n4,0\n5,0\n6,0\n")
    result = shell.json(UNSEEN.replace("--frequency n", "--outcomes y.csv --on id --where 's != 0.2'"))
    assert result["s tuned"]["savings"][-1]["total"] == 10
    assert [x["message"] for x in result["caveats"] if x["code"] == "input"] == [
        "--where left out 1 of the 6 rows of c.csv."
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--force 'n > 3'", "an action, the word if and a condition"),
        ("--force 'hold if n > 3'", "--force names 'hold'"),
        ("--force 'flag if y == 1'", "not known when a case is decided"),
        ("--force 'flag if s > 0'", "that the knock-outs leave to the score hold no cases"),
        ("--force 'flag if height > 2'", "height"),
        ("--budget 10", "Say with --spend"),
        ("--spend n", "--spend has no effect without --budget"),
        ("--budget 10% --spend n", "an amount of zero or more"),
        ("--budget 10 --spend 0", "must be above zero"),
        ("--budget 10 --spend n --overtime 2", "--overtime has no meaning"),
        ("--staff 100", "as in 40:300"),
        ("--staff 0:5", "a whole number above zero"),
        ("--realtime", "--realtime has no effect"),
        ("--tune-by s:week", "cannot take dates"),
        ("--unobserved flag", "needs --current"),
        ("--unobserved flag --current 'always pass'", "a column of --decision, a --threshold, or a --policy"),
        ("--unobserved flag --threshold 0.9 --current 0.9", "to no case"),
        ("--unobserved flag --threshold 0.5 --current 0.5 --prevalence 0.1", "A prevalence cannot go with"),
        ("--unobserved flag --threshold 0.5 --current 0.5 --min-sensitivity 0.5", "sensitivity cannot be known"),
    ],
)
def test_what_has_no_meaning_is_refused_with_the_reason(shell, options, message):
    shell.write("c.csv", GRADED)
    shell.refuses(f"{ON_GRADED} {options}", message)


@pytest.mark.parametrize("mix", slow_except(MIXES, list(MIXES)[::2]))
def test_every_output_of_a_cross_validated_mix(mix, tmp_path):
    costs, options = MIXES[mix]
    reports = [tmp_path / name for name in ("m.md", "m.xlsx")]
    result = evaluate(costs, **options, in_sample=False, by="prior", report=reports, show="all")
    chosen = result[result.recommended]
    assert chosen.total_cost == pytest.approx(sum(each.cost for each in (*chosen.cells, *chosen.charges)))
    assert chosen.low < chosen.total_cost < chosen.high
    assert ("What the knock-outs are worth" in reports[0].read_text()) == ("force" in options)
    assert "Judged on 400 cases" in str(result)
