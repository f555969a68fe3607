"""`stakes compare` on problems that can be checked by hand."""

import pytest

TWO_MODELS = "model,tp,fn,fp,tn,auc\nA,70,30,90,810,0.82\nB,60,40,40,860,0.77\n"
CROSSING = "compare --counts 'M: fp=22 fn=4' --counts 'N: fp=6 fn=8' --fp 10"
HOLD_OR_RELEASE = "cost.release = { invalid = 320, valid = 0 }\ncost.hold = { valid = 30, invalid = 0 }"


def savings(policy):
    return {saving["against"]: saving for saving in policy["savings"]}


def ranges(found):
    return [(each["low"], each["high"], each["best"]) for each in found["break_even"]["ranges"]]


def codes(found):
    return [caveat["code"] for caveat in found["caveats"]]


def test_each_cell_is_count_times_cost(shell):
    line = "compare --counts 'depot: tp=14 fn=4 fp=3 tn=19' --fp 180 --fn 40"
    depot = shell.json(line)["depot"]
    assert (depot["total_cost"], depot["cost_per_case"], depot["cases"]) == (700, 17.5, 40)
    assert [(cell["count"], cell["cost"]) for cell in depot["cells"]] == [(14, 0), (3, 540), (4, 160), (19, 0)]
    words = shell.run(line).words
    assert "3 x 180 = 540" in words
    assert words.count("Rows are decisions and columns are actual outcomes") == words.count("Decision \\ actual")


def test_a_right_decision_may_cost_something(shell):
    found = shell.json("compare --counts 'A: tp=8 fn=2 fp=12 tn=78' --tp 25 --fp 25 --fn 500")
    assert [found[name]["total_cost"] for name in ("A", "always flag", "always pass")] == [1500, 2500, 5000]
    assert (found["best"], savings(found["A"])["always pass"]["total"]) == (["A"], 3500)


def test_a_baseline_that_wins_is_the_headline(shell):
    rows = ["release,invalid,3", "hold,invalid,2", "hold,valid,2", "Release,Valid,13"]
    shell.write("k.csv", "model,action,actual,count\n" + "".join(f"observed,{row}\n" for row in rows))
    shell.write("c.toml", HOLD_OR_RELEASE)
    found = shell.json("compare k.csv --costs c.toml")
    assert [policy["total_cost"] for policy in found["policies"]] == [1020, 1600, 450]
    assert shell.run("compare k.csv --costs c.toml").out.startswith(
        "Hold every case. At these costs, observed is not worth using."
    )


def test_what_needs_unknown_counts_is_null(shell):
    shell.write("k.csv", "model,fp,fn,n\nA,20,4,1000\nB,8,8,1000\n")
    found = shell.json("compare k.csv --fp 15 --fn 120")
    assert (found["best"], found["A"]["cost_per_case"], found["B"]["total_cost"]) == (["A"], 0.78, 1080)
    assert found["A"]["metrics"]["accuracy"] == 0.976
    assert [found["A"]["metrics"]["sensitivity"], found["A"]["low"], found["always pass"]["total_cost"]] == [None] * 3
    shell.refuses("compare k.csv --fp 15 --fn 120 --tp 1", "'A'", "tp")


def test_costs_may_be_sums(shell):
    assert shell.json("compare --counts 'R: fp=7 fn=3 n=500' --fp '24 + 16' --fn 180")["R"]["cost_per_case"] == 1.64


def test_ties_are_exact(shell):
    found = shell.json("compare --counts 'A: fp=3 fn=0' --counts 'B: fp=0 fn=1' --fp 0.1 --fn 0.3")
    assert found["best"] == ["A", "B"]


def test_auc_and_cost_disagree_and_the_text_says_why(shell):
    shell.write("k.csv", TWO_MODELS)
    found = shell.json("compare k.csv --fp 30 --fn 120")
    assert [found["favoured_by"][name] for name in ("auc", "accuracy", "cost")] == [["A"], ["B"], ["B"]]
    assert [found["A"]["metrics"][name] for name in ("sensitivity", "specificity", "precision")] == [0.7, 0.9, 0.4375]
    trade = "B has 50 fewer false positives (saving 1,500) and 10 more false negatives (costing 1,200)"
    assert trade in shell.run("compare k.csv --fp 30 --fn 120").words
    assert (found["differences"], "unpaired" in codes(found)) == ([], True)
    assert found["A"]["low"] < 6300 < found["A"]["high"]


def test_the_winner_can_depend_on_the_threshold(shell):
    rows = "C,0.2,32,8,24,136\nD,0.2,30,10,10,150\nC,0.5,25,15,8,152\nD,0.5,24,16,4,156\n"
    shell.write("k.csv", "model,threshold,tp,fn,fp,tn\n" + rows)
    found = shell.json("compare k.csv --fp 20 --fn 100")
    assert [policy["total_cost"] for policy in found["policies"][:4]] == [1280, 1200, 1660, 1680]
    assert (found["best"], "winner-depends-on-threshold" in codes(found)) == (["D @ 0.2"], True)


def test_one_missing_cell_follows_from_n(shell):
    found = shell.json("compare --counts 'screen: tp=30 fn=20 fp=33 n=200' --fp 2500 --fn 5000")
    assert (found["screen"]["metrics"]["tn"], savings(found["screen"])["always pass"]["per_case"]) == (117, 337.5)


def test_a_projection_adds_the_fixed_cost_once(shell):
    shell.write("k.csv", "model,tp,fn,fp,tn,fixed_cost\nold,5,5,10,80,0\nnew,9,1,10,80,1000\n")
    found = shell.json("compare k.csv --fp 10 --fn 100 --volume 10000")
    assert [(found[x]["total_cost"], found[x]["projected_cost"]) for x in ("old", "new")] == [
        (600, 60000),
        (1200, 21000),
    ]
    assert (found["best"], shell.json("compare k.csv --fp 10 --fn 100")["best"]) == (["new"], ["old"])


@pytest.mark.parametrize(
    "counts",
    [
        "--counts 'small: fp=5 fn=5 n=100' --counts 'large: fp=10 fn=10 n=1000'",
        "--counts 'small: tp=5 fn=5 fp=5 tn=85' --counts 'large: tp=19 fn=1 fp=5 tn=75'",
    ],
)
def test_different_cases_are_compared_per_case(shell, counts):
    found = shell.json(f"compare {counts} --fp 10 --fn 100")
    assert (found["best"], found["ranked_by"], "different-cases" in codes(found)) == (["large"], "cost_per_case", True)


@pytest.mark.parametrize("third", ["", "--counts 'K: fp=15 fn=6'"])
def test_break_even_points_lie_on_the_envelope(shell, third):
    line = f"{CROSSING} {third} --vary fn"
    assert ranges(shell.json(line)) == [(0, 40, ["N"]), (40, None, ["M"])]
    assert shell.json(line)["M"]["total_cost"] is None
    assert "N below 40 and M above 40" in shell.run(line).words


def test_break_even_prevalence(shell):
    # Per case, A costs 3 + 33p, B 4/3 + 140p/3, flagging all 30 - 30p, and passing all 120p.
    shell.write("k.csv", TWO_MODELS)
    assert ranges(shell.json("compare k.csv --fp 30 --fn 120 --vary prevalence")) == [
        (0, 1 / 55, ["always pass"]),
        (1 / 55, 5 / 41, ["B"]),
        (5 / 41, 3 / 7, ["A"]),
        (3 / 7, 1, ["always flag"]),
    ]


def test_leeway_and_map(shell):
    leeway = {each["parameter"]: each for each in shell.json(f"{CROSSING} --fn 50")["leeway"]}
    assert (leeway["fn"]["low"], leeway["fn"]["high"], leeway["fn"]["below"]) == (40, None, ["N"])
    assert (leeway["fp"]["low"], leeway["fp"]["high"]) == (None, 12.5)
    found = shell.json(f"{CROSSING} --fn 50 --vary fp --vary fn")["winner_map"]
    for fn, row in zip(found["y_values"], found["best"], strict=True):
        for fp, best in zip(found["x_values"], row, strict=True):
            assert abs(fn - 4 * fp) < 1e-9 or best == ["M" if fn > 4 * fp else "N"]


@pytest.mark.parametrize(
    ("loss", "extra"), [('"loss"', ""), ('"loss * rate"', "rate = { value = 1, low = 1, high = 1 }")]
)
def test_worst_regret_over_ranges(shell, loss, extra):
    # M - N = 16 alarm - 4 loss: at most 16 x 12 - 4 x 20 = 112, and at least 16 x 8 - 4 x 70 = -152.
    shell.write(
        "c.toml",
        f'cost.flag = {{ 1 = 0, 0 = "alarm" }}\ncost.pass = {{ 1 = {loss}, 0 = 0 }}\n[parameters]\n{extra}\n'
        "alarm = { value = 10, low = 8, high = 12 }\nloss = { value = 30, low = 20, high = 70 }",
    )
    counts = "--counts 'M: tp=6 fp=22 fn=4 tn=168' --counts 'N: tp=2 fp=6 fn=8 tn=184'"
    found = shell.json(f"compare {counts} --costs c.toml")["robustness"]
    # Passing all costs 10 loss, which beats M by up to 22 x 12 - 6 x 20 = 144.
    assert (found["worst_regret"]["M"], found["worst_regret"]["N"]) == (144, 152)
    assert (found["safest"], found["loses_to"], found["influence"][0]["parameter"]) == ("M", ["always pass"], "loss")


def test_leeway_of_a_curved_cost_steps_over_a_division_by_zero(shell):
    # M wins while a miss costs over 40, and 33 / (1 - r) = 40 at r = 0.175. The scan reaches r = 1.
    shell.write(
        "c.toml", 'cost.flag = { 1 = 0, 0 = 10 }\ncost.pass = { 1 = "33 / (1 - r)", 0 = 0 }\nparameters.r = 0.25'
    )
    found = shell.json("compare --counts 'M: fp=22 fn=4' --counts 'N: fp=6 fn=8' --costs c.toml")
    [rate] = (each for each in found["leeway"] if each["parameter"] == "r")
    assert (rate["low"], rate["high"]) == (pytest.approx(0.175, abs=1e-4), None)


def test_no_observed_miss_still_leaves_room_for_some(shell):
    perfect = shell.json("compare --counts 'A: tp=5 fn=0 fp=0 tn=995' --fp 1 --fn 100")["A"]
    assert perfect["low"] == 0
    assert 300 <= perfect["high"] <= 400  # the rule of three gives 3 misses


def test_profits_are_negative_costs_in_json_only(shell):
    shell.write("c.toml", "profit.mail = { buys = 10, ignores = -5 }\nprofit.skip = { buys = 0, ignores = 0 }")
    line = "compare --counts 'A: tp=30 fn=10 fp=20 tn=140' --costs c.toml --positive buys"
    assert shell.json(line)["A"]["total_cost"] == -200
    assert savings(shell.json(line)["A"])["always skip"]["share"] is None
    words = shell.run(line).words
    assert (
        words.startswith("Use A. Gains 200 profit units on 200 cases")
        and "Earns 1 profit unit a case, up from 0" in words
    )


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--counts 'A: tp=8 fn=2 fp=12 tn=78 n=99' --fp 1 --fn 5", ["99", "100"]),
        ("--counts 'A: fn=-2 fp=12' --fp 1 --fn 5", ["fn", "negative"]),
        ("--counts 'A: fn=2 fpp=12' --fp 1 --fn 5", ["'fpp'", "'fp'"]),
        ("--counts 'A: fn=2 fn=3 fp=1' --fp 1 --fn 5", ["once"]),
        ("--counts 'A: fn=2 fp=1,200' --fp 1 --fn 5", ["'1,200'"]),
        ("--counts 'A: fn=2' --fp 1 --fn 5", ["no fp"]),
        ("--counts 'A: fn=2 fp=1' --counts 'A: fn=1 fp=1' --fp 1 --fn 5", ["More than one", "'A'"]),
        ("--counts 'A: fn=2 fp=1' --fp 1", ["--fn", "default"]),
        ("--counts 'A: fn=2 fp=1' --fp 1 --fp 2 --fn 5", ["--fp", "2 times"]),
        ("--counts 'A: fn=2 fp=1' --fp 1 --fn amount", ["'amount'", "evaluate"]),
        ("--counts 'A: fn=2 fp=1' --fp 1 --fn 5 --volume 100", ["--volume", "needs n"]),
        ("--counts 'A: fn=2 fp=1' --fp 1 --fn 5 --vary tp", ["unknown"]),
        ("--counts 'A: fn=2 fp=1' --fp 1 --fn 5 --vary fnn", ["'fnn'", "'fn'"]),
        ("--counts 'A: fn=2 fp=1' --fp 1 --fn 5 --positive bad", ["--positive"]),
        ("--counts 'A: fn=2 fp=1' --fp 1 --fn 5 --sheet one", ["--sheet"]),
        ("--counts 'A: fn=2 fp=1' --fp 1 --fn 5 --report memo.pdf", ["memo.pdf", ".html"]),
        ("--counts 'A: fn=2 fp=1' --costs c.toml", ["--positive", "invalid"]),
        ("typo.csv --fp 1 --fn 5", ["'fixed_cots'", "'fixed_cost'"]),
        ("empty.csv --fp 1 --fn 5", ["empty.csv", "empty"]),
        ("--fp 1 --fn 5", ["COUNTS"]),
    ],
)
def test_refusals(shell, arguments, words):
    shell.write("c.toml", HOLD_OR_RELEASE)
    shell.write("typo.csv", "model,fp,fn,fixed_cots\nA,1,1,5\n")
    shell.write("empty.csv", "")
    shell.refuses(f"compare {arguments}", *words)
