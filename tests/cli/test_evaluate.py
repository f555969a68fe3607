"""`stakes evaluate` on a few cases at a time, worked out by hand."""

import pytest

FOUR = "y,s,amount\n1,0.2,1000\n0,0.1,10\n1,0.9,50\n0,0.6,10\n"
BASE = "evaluate c.csv --actual y --score s"


def codes(found):
    return [caveat["code"] for caveat in found["caveats"]]


def evaluate(shell, rows, options):
    shell.write("c.csv", rows)
    return shell.json(f"{BASE} {options}")


@pytest.mark.parametrize(
    ("rows", "costs", "threshold", "total", "auc"),
    [
        ("0,0.1\n1,0.2\n0,0.3\n0,1.0", "--fp 100 --fn 10", None, 10, 1 / 3),
        ("0,0.5\n0,0.5\n1,0.5\n1,0.5", "--fp 1 --fn 5", 0.5, 2, 0.5),
        ("0,0.1\n1,0.4\n0,0.6\n1,0.9", "--fp 1 --fn 1", 0.9, 1, 0.75),
        ("1,0.1\n1,0.3\n0,0.6\n0,0.8", "--fp 1 --fn 1", None, 2, 0),
        ("0,-3\n1,0\n1,7", "--fp 1 --fn 1", 0, 0, 1),
    ],
    ids=["nobody", "tied scores", "fewest flagged", "backwards", "threshold of zero"],
)
def test_tuned(shell, rows, costs, threshold, total, auc):
    found = evaluate(shell, f"y,s\n{rows}\n", f"{costs} --in-sample")
    tuned = found["s tuned"]
    assert (tuned["threshold"], tuned["total_cost"], tuned["metrics"]["auc"]) == (threshold, total, auc)
    assert (tuned["metrics"]["precision"] is None) == (threshold is None)
    assert ("auc-below-half" in codes(found)) == (auc < 0.5)


def test_swaps_from_likeliest_to_cheapest(shell):
    shell.write("k.toml", "cost.ship = { pass = 0, fail = 5 }\ncost.scrap = { pass = 3, fail = 0 }")
    rows = "y,s\npass,0.9\npass,0.7\nfail,0.6\npass,0.58\nfail,0.55\nfail,0.2\n"
    found = evaluate(shell, rows, "--positive pass --costs k.toml --in-sample")
    cheapest = found["s expected-cost"]
    assert (found["s most-likely"]["total_cost"], cheapest["threshold"], cheapest["total_cost"]) == (10, 0.625, 3)
    assert [tuple(swap.values()) for swap in cheapest["swaps"]] == [
        ("ship", "scrap", "pass", 1, -3),
        ("ship", "scrap", "fail", 2, 10),
    ]


def test_a_rule_is_judged_on_other_rows(shell):
    train, test = ["0,0.1", "0,0.3", "1,0.7", "1,0.9"], ["1,0.6", "0,0.8", "1,0.7"]
    rows = "y,s,part\n" + "".join(
        f"{row},{part}\n" for part, each in (("Train", train), ("test", test)) for row in each
    )
    found = evaluate(shell, rows, "--fp 1 --fn 5 --split part")
    tuned = found["s tuned"]
    assert (tuned["basis"], tuned["threshold"], tuned["total_cost"], tuned["cases"]) == ("held-out", 0.7, 6, 3)
    assert tuned["tuning"] == {"cases": 4, "total_cost": 0, "cost_per_case": 0}
    shell.write("t.csv", "\n".join(["y,s", *test]))
    assert evaluate(shell, "\n".join(["y,s", *train]), "--fp 1 --fn 5 --test t.csv") == found


def test_too_few_cases_to_cross_validate_are_labelled(shell):
    found = evaluate(shell, FOUR, "--fp 1 --fn 5")
    assert (found["s tuned"]["basis"], "in-sample" in codes(found)) == ("in-sample", True)


def test_amounts_stay_with_their_rows(shell):
    found = evaluate(shell, FOUR, "--tp 25 --fp 25 --fn amount --in-sample --threshold 0.9")
    assert [found[f"s {rule}"]["total_cost"] for rule in ("stated @ 0.9", "tuned", "expected-cost")] == [1025, 75, 50]
    assert found["s expected-cost"]["reads"] == ["s", "amount"]
    assert "For 2 of all 4 cases" in found["caveats"][codes(found).index("errors-pay")]["message"]


def test_an_action_that_no_case_is_worth_is_named(shell):
    rows = {"pay": ('"amount"', 0), "phone": (900, 900), "hold": (0, 20)}
    shell.write("k.toml", "".join(f"cost.{name} = {{ 1 = {bad}, 0 = {good} }}\n" for name, (bad, good) in rows.items()))
    assert "For no judged case is it worth choosing 'phone'." in str(evaluate(shell, FOUR, "--costs k.toml")["caveats"])


def test_a_daily_capacity_goes_to_the_largest_gains(shell):
    rows = "day,y,s,amount\n1,1,0.9,50\n1,1,0.4,900\n1,0,0.3,100\n2,0,0.05,100\n2,0,0.01,300\n"
    found = evaluate(shell, rows, "--tp 10 --fp 10 --fn amount --capacity 1 --per day --in-sample")
    policy = found["s expected-cost"]
    assert (policy["total_cost"], policy["workload"]) == (60, {"flag": 1, "pass": 4})
    # The gains are 35, 350 and 20 on day 1, and negative on day 2.
    [use] = policy["capacity"]
    assert (use["slots"], use["full_groups"], use["slot_value"], use["cutoff"]) == (2, 1, 17.5, 20)
    assert found["always flag"]["total_cost"] == pytest.approx(20 + 950 * 2 / 3)


def test_a_share_is_rounded_down_to_whole_places(shell):
    found = evaluate(shell, FOUR, "--fp 1 --fn 50 --capacity 70% --in-sample")
    assert found["s expected-cost"]["workload"]["flag"] == 2


def test_overtime_is_used_only_where_it_pays(shell):
    # The gains are 175, -24, 20 and -19, and there is no free place.
    found = evaluate(shell, FOUR, "--tp 25 --fp 25 --fn amount --capacity 0 --overtime 30 --in-sample")
    assert (found["s expected-cost"]["overtime_cost"], found["s expected-cost"]["total_cost"]) == (30, 105)
    assert found["always flag"]["total_cost"] == 220


def test_a_balanced_sample_of_a_rare_problem(shell):
    rows = "y,s\n1,0.8\n1,0.6\n0,0.65\n0,0.1\n"
    found = evaluate(shell, rows, "--fp 1 --fn 4 --prevalence 0.1 --in-sample")
    assert (found["s expected-cost"]["threshold"], found["s expected-cost"]["cost_per_case"]) == (9 / 13, 0.2)
    assert found["always pass"]["cost_per_case"] == 0.4
    assert [found["s most-likely"]["metrics"][x] for x in ("precision", "flag_rate")] == [2 / 11, 0.55]
    already = evaluate(shell, rows, "--fp 1 --fn 4 --prevalence 0.1 --scored-at 10% --in-sample")
    assert already["s expected-cost"]["threshold"] == 0.2


def test_a_scorecard_runs_downwards_only_when_told(shell):
    shell.write("c.csv", "y,points\n1,520\n1,580\n0,600\n0,700\n")
    found = shell.json("evaluate c.csv --actual y --lower-is-positive points --threshold 600 --fp 1 --fn 5 --in-sample")
    assert [
        (x["name"], x["threshold"], x["total_cost"]) for x in found["policies"] if x["rule"] in ("tuned", "stated")
    ] == [
        ("points tuned", 580, 0),
        ("points stated @ 600", 600, 1),
    ]
    assert found["points tuned"]["description"] == "flag when points <= 580, otherwise pass"


def test_decisions_segments_and_the_current_policy(shell):
    rows = "y,s,old,area\nbad,0.9,good,10\nbad,0.8,bad,9\ngood,0.1,bad,9\ngood,0.7,good,10\n"
    found = evaluate(shell, rows, "--positive bad --decision old --current old --by area --fp 1 --fn 5 --in-sample")
    assert (found["old given"]["total_cost"], found["reference"]) == (6, "old given")
    assert found["s tuned"]["savings"][-1]["total"] == 6
    assert found["s tuned"]["swaps_against"] == "old given"
    by_area = [
        (x["segment"], x["policies"][0]["saving"], x["policies"][0]["workload"]["flag"]) for x in found["segments"]
    ]
    assert by_area == [("9", 1, 1), ("10", 5, 1)]


def test_a_column_for_each_of_two_classes(shell):
    shell.write("c.csv", "y,Prob[ok],Prob[bad]\nbad,0.1,0.9\nok,0.7,0.3\n")
    found = shell.json("evaluate c.csv --actual y --positive bad --probabilities Prob[{}] --fp 1 --fn 5")
    assert (found["Prob tuned"]["threshold"], found["Prob expected-cost"]["total_cost"]) == (0.9, 1)


def test_a_fixed_cost_is_charged_to_its_model(shell):
    costs = "cost.flag = { 1 = 0, 0 = 1 }\ncost.pass = { 1 = 5, 0 = 0 }\n"
    shell.write("k.toml", costs + "fixed_cost.s = 100")
    found = evaluate(shell, FOUR, "--costs k.toml --in-sample --volume 4000")
    assert (found["s tuned"]["total_cost"], found["s tuned"]["projected_cost"]) == (101, 1100)
    assert (found["always flag"]["projected_cost"], found["best"][0]) == (2000, "s tuned")
    shell.write("k.toml", costs + "fixed_cost.ss = 100")
    shell.refuses(f"{BASE} --costs k.toml", "'ss'", "'s'")


def test_vary_with_thresholds_fixed_or_tuned_again(shell):
    # Fixed at 0.2, the tuned rule always costs 1; tuned again, it costs min(fn, 1), and flagging nobody 2 fn.
    fixed = evaluate(shell, FOUR, "--fp 1 --fn 2 --in-sample --vary fn --threshold 0.2")["break_even"]
    assert [(x["high"], x["best"]) for x in fixed["ranges"]] == [(0.5, ["always pass"]), (None, ["s stated @ 0.2"])]
    assert set(fixed["costs"]["s tuned"]) == {1}
    again = evaluate(shell, FOUR, "--fp 1 --fn 2 --in-sample --vary fn --retune")["break_even"]
    assert (fixed["thresholds"], again["thresholds"]) == ("fixed", "retuned")
    assert again["costs"]["s tuned"] == pytest.approx([min(fn, 1) for fn in again["values"]])


def test_vary_a_cap_inside_a_per_case_cost(shell):
    costs = 'cost.flag = { 1 = 0, 0 = 300 }\ncost.pass = { 1 = "min(amount, cap)", 0 = 0 }\nparameters.cap = 100'
    shell.write("k.toml", costs)
    shell.write("c.csv", "y,amount,d\n1,1000,1\n1,50,1\n0,10,1\n0,10,0\n")
    first, second = shell.json("evaluate c.csv --actual y --decision d --costs k.toml --vary cap")["break_even"][
        "ranges"
    ]
    assert (first["best"], second["best"], first["high"]) == (
        ["always pass"],
        ["d given"],
        pytest.approx(250, rel=1e-4),
    )


def test_dropped_rows_are_counted(shell):
    found = evaluate(shell, "y,s\n1,0.9\n0,\n0,0.5\n", "--fp 1 --fn 5 --drop-missing")
    assert (found["dropped_rows"], found["s tuned"]["cases"], "dropped-rows" in codes(found)) == (1, 2, True)


def test_files_as_people_save_them(shell, tmp_path):
    text = "Validation März;\r\n;\r\nY;S\r\nbad;0,9\r\ngood;0,2\r\n;\r\nBad ;0,4\r\nGOOD;0,6\r\n"
    (tmp_path / "c.csv").write_bytes(text.encode("cp1252"))
    tuned = shell.json(f"{BASE} --positive bad --fp 1 --fn 5")["s tuned"]
    assert (tuned["cases"], tuned["threshold"], tuned["total_cost"]) == (4, 0.4, 1)
    found = evaluate(shell, 'y,s,amount\nYes,90%,"$1,200.50"\nNo,20%,$30.00\nYes,40%,$99.50\n', "--fp 25 --fn amount")
    assert (found["always pass"]["total_cost"], found["s tuned"]["threshold"]) == (1300, 0.4)


@pytest.mark.parametrize(
    ("rows", "options", "words"),
    [
        ("y,s\nfraud,0.9\nlegit,0.2", "", ["--positive", "fraud", "legit"]),
        ("y,s\nbad,0.9\ngood,0.2\npending,0.5", "--positive bad", ["pending"]),
        ("y,s\nbad,0.9\ngood,0.2", "--positive evil", ["'evil'", "'bad'"]),
        ("y,s\n1,0.9\n1,0.2", "", ["one class"]),
        ("y,s\n1,0.9\n0,\n0,0.5", "", ["'s'", "--drop-missing"]),
        ("y,s\n1,inf\n0,0.5", "", ["'s'", "inf"]),
        ("y,risk\n1,0.9\n0,0.2", "", ["'s'", "'risk'"]),
        ("y,s", "", ["no rows"]),
        (FOUR, "--tp 'open(amount)'", ["open"]),
        (FOUR, "--tp '1 / (amount - 50)'", ["row 4", "divides by zero"]),
        (FOUR, "--tp amont", ["'amont'", "'amount'"]),
        (FOUR, "--split amount", ["train"]),
        (FOUR, "--split amount --in-sample", ["--split", "--in-sample"]),
        (FOUR, "--frequency s --in-sample", ["row 2", "frequency"]),
        (FOUR + "1,0.5,-1", "--weight amount", ["row 6", "negative"]),
        (FOUR, "--per amount", ["--per", "--capacity"]),
        (FOUR, "--overtime 5", ["--overtime", "--capacity"]),
        (FOUR, "--capacity 0.05", ["5%"]),
        (FOUR, "--capacity review=1", ["'review'", "'flag'"]),
        (FOUR, "--capacity flag=1 --capacity pass=1", ["every action"]),
        (FOUR, "--capacity 1 --vary prevalence", ["--retune"]),
        (FOUR, "--prevalence 1", ["--prevalence"]),
        (FOUR, "--retune", ["--vary"]),
        (FOUR, "--choose other", ["--choose", "'s tuned'"]),
        (FOUR, "--current s", ["--current", "'s tuned'"]),
        (FOUR, "--decision amount", ["--decision", "'flag'"]),
        (FOUR, "--known-after amount", ["--known-after"]),
        (FOUR, "--save c.csv", ["input"]),
        (FOUR, "--report nowhere/memo.html", ["folder"]),
        (FOUR, "--show everything", ["cutoffs"]),
        (FOUR, " ".join(f"--score s{i}" for i in range(20)), ["models", "limit"]),
    ],
)
def test_refusals(shell, rows, options, words):
    shell.write("c.csv", rows + "\n")
    shell.refuses(f"{BASE} --fp 1 --fn 5 {options}", *words)


def test_refusals_with_more_classes(shell):
    shell.write("k.toml", "cost.a = { a = 0, b = 1, c = 1 }\ncost.b = { a = 1, b = 0, c = 1 }")
    shell.write("c.csv", "y,a,b,c\na,0.33,0.33,0.33\nb,0.2,0.2,0.2\n")
    line = "evaluate c.csv --actual y --costs k.toml"
    shell.refuses(f"{line} --probabilities {{}}", "row 3", "add up to one")
    shell.refuses(f"{line} --score a", "--probabilities")
    shell.refuses(f"{line} --probabilities {{}} --prevalence 0.1", "--prevalence", "two outcomes")
    shell.refuses(f"{line} --probabilities p", "{}")
