"""`--gate` passes only a new model that is surely within the margin, and says why any other fails."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from gate import Setting

import stakes
from stakes import Costs, StakesError

# By outcome, today's decision and the new one. A false alarm costs 1 and a miss 5. Today's cost is 1,000 + 5 x 500 =
# 3,500 on 10,000 cases, and the new decisions add a false alarm for each of the `extra` cases.
HEAD = "evaluate c.csv --actual y --frequency n --decision today --current today"
DECISIONS = f"{HEAD} --decision new --fp 1 --fn 5"
SCORES = f"{HEAD} --score s --fp 1 --fn 5"


def write_cases(extra=0, times=1):
    rows = [(1, 1, 1, 4000), (0, 1, 1, 1000), (1, 0, 0, 500), (0, 0, 0, 4500 - extra), (0, 0, 1, extra)]
    lines = [f"{y},{old},{new},{0.1 + 0.7 * old:.1f},{0.1 + 0.7 * new:.1f},{n * times}" for y, old, new, n in rows if n]
    Path("c.csv").write_text("\n".join(["y,today,new,old,s,n", *lines]) + "\n", encoding="utf-8")


def gate_of(shell, line):
    """Also checks that the exit status goes with the verdict."""
    done = shell.attempt(f"{line} --json")
    assert done.out, done.err
    gate = json.loads(done.out)["gate"]
    assert (done.status, gate["passed"]) == ((0, True) if gate["verdict"] == "passed" else (1, False))
    return gate


def write_costs(shell, head="", kind="cost", shift=0):
    sign = -1 if kind == "profit" else 1
    flag, pass_ = ({"1": sign * (a + shift), "0": sign * (b + shift)} for a, b in ((0, 1), (5, 0)))
    cells = [
        f'{kind}.{action}."{y}" = {x}' for action, row in (("flag", flag), ("pass", pass_)) for y, x in row.items()
    ]
    shell.write("costs.toml", "\n".join([head, *cells]))
    return f"{HEAD} --costs costs.toml"


@pytest.mark.parametrize(
    ("extra", "verdict", "words"),
    [
        (20, "passed", "Passed, with 95% confidence: new costs 0.002 cost units a case more than today's policy"),
        (60, "too-few-cases", "too few cases to tell if it keeps within the margin: new costs 0.006 cost units"),
        (80, "too-few-cases", "too few cases to tell if it keeps within the margin: new costs 0.008 cost units"),
        (700, "dearer", "Failed, as it is surely dearer than the margin allows: new costs 0.07 cost units a case more"),
    ],
)
def test_the_verdict_follows_the_excess(shell, extra, verdict, words):
    write_cases(extra)
    gate = gate_of(shell, f"{DECISIONS} --gate 0.007")
    assert (gate["verdict"], gate["policy"], gate["against"]) == (verdict, "new given", "today given")
    assert (gate["excess"], gate["excess_per_case"], gate["allowed"]) == pytest.approx((extra, extra / 10_000, 70))
    # The excess is a count, so its upper limit is close to that of Poisson's score interval.
    assert gate["high"] == pytest.approx(extra + 1.92 + 1.96 * (extra + 0.96) ** 0.5, rel=0.01)
    assert gate["high_per_case"] == pytest.approx(gate["high"] / 10_000)
    assert words in shell.attempt(f"{DECISIONS} --gate 0.007 --report memo.md").words
    assert words in Path("memo.md").read_text(encoding="utf-8")


def test_more_cases_settle_it(shell):
    write_cases(60, times=100)
    assert gate_of(shell, f"{DECISIONS} --gate 2%")["passed"]


@pytest.mark.parametrize(("kind", "shift", "size"), [("cost", 0, 3500), ("cost", -1, 6500), ("profit", -1, 6500)])
def test_a_percentage_is_of_the_size_of_todays_cost_at_its_cautious_end(shell, kind, shift, size):
    write_cases(700)
    line = f"{write_costs(shell, kind=kind, shift=shift)} --decision new --gate 10%"
    gate = gate_of(shell, line)
    # Today's total has a variance of 1,000 + 25 x 500 - 3,500^2 / 10,000 = 12,275.
    assert gate["allowed"] == pytest.approx(0.1 * (size - 1.96 * 12_275**0.5), rel=0.005)
    assert (gate["excess"], gate["margin"], gate["is_share"], gate["passed"]) == (700, 0.1, True, False)
    said = "earns 0.07 profit units a case less" if kind == "profit" else "costs 0.07 cost units a case more"
    assert said in shell.attempt(line).words


def test_a_percentage_of_no_cost_allows_nothing(shell):
    write_cases()
    line = f"{write_costs(shell, shift=-0.35)} --decision new --gate"
    assert gate_of(shell, f"{line} 50%")["allowed"] == 0
    assert "A margin of 50% allows nothing, since today's cost may be zero" in shell.attempt(f"{line} 50%").words
    assert gate_of(shell, f"{line} 0.01")["passed"]


def test_a_margin_of_zero_is_a_gate(shell):
    write_cases(700)
    assert gate_of(shell, f"{DECISIONS} --gate 0")["verdict"] == "dearer"
    turned = DECISIONS.replace("--current today", "--current new")
    assert gate_of(shell, f"{turned} --gate 0")["passed"]


def test_fixed_costs_count_and_a_volume_spreads_them(shell):
    write_cases()
    line = f"{write_costs(shell, 'fixed_cost = { new = 3000, today = 2000 }')} --decision new --gate 2%"
    gate = gate_of(shell, line)
    assert (gate["verdict"], gate["excess"]) == ("dearer", 1000)
    gate = gate_of(shell, f"{line} --volume 1000000")
    assert (gate["verdict"], gate["excess_per_case"]) == ("passed", pytest.approx(0.001))
    assert gate["allowed"] == pytest.approx(0.02 * (3500 + 20 - 1.96 * 12_275**0.5), rel=0.005)


def test_weights_and_clusters_are_not_taken_for_more_cases(shell):
    write_cases(20)
    assert gate_of(shell, f"{DECISIONS} --gate 2%")["passed"]
    rows = pl.read_csv("c.csv").with_row_index("row")
    single = rows[np.repeat(rows["row"].to_numpy(), rows["n"].to_numpy())].with_row_index("at")
    single.with_columns(person=pl.col("at") // 20).write_csv("c.csv")
    clustered = gate_of(shell, f"{DECISIONS.replace('--frequency n', '--cluster person')} --gate 2%")
    single[::20].with_columns(n=20).write_csv("c.csv")
    weighted = gate_of(shell, f"{DECISIONS.replace('--frequency', '--weight')} --gate 2%")
    assert [(each["verdict"], each["excess"]) for each in (clustered, weighted)] == [("too-few-cases", 20)] * 2


def test_picking_the_best_of_several_widens_the_limit():
    random = np.random.default_rng(0)
    y = random.random(4000) < 0.3
    cases = {"y": y, **{name: y ^ (random.random(4000) < 0.2) for name in ["today", *"abcdef"]}}
    totals = {name: (cases[name] & ~y).sum() + 5 * (~cases[name] & y).sum() for name in ["today", *"abcdef"]}
    best = min("abcdef", key=totals.get)
    several, alone = (
        stakes.evaluate(
            cases, Costs.binary(fp=1, fn=5), actual="y", decision=["today", *names], current="today", gate=0
        )
        for names in ("abcdef", best)
    )
    assert (several.gate.policy, several.gate.excess) == (f"{best} given", totals[best] - totals["today"])
    assert several.gate.high - several.gate.excess > 1.2 * (alone.gate.high - alone.gate.excess)


@pytest.mark.parametrize("today", ["--score old --threshold 0.5 --current old", "--policy p.json --current p.json"])
def test_a_rule_on_todays_scores_cannot_pass_for_the_new_model(shell, today):
    write_cases(700)
    start = "evaluate c.csv --actual y --frequency n --fp 1 --fn 5"
    shell.run(f"{start} --score old --save p.json")
    also = "" if "--score" in today else "--score old"
    gate = gate_of(shell, f"{start} {today} {also} --score s --gate 2%")
    assert (gate["verdict"], gate["policy"].split()[0], gate["excess"]) == ("dearer", "s", 700)


def test_a_retrained_model_in_todays_column_is_refused_unless_its_rule_is_chosen(shell):
    write_cases(700)
    start = "evaluate c.csv --actual y --frequency n --fp 1 --fn 5 --score old"
    shell.run(f"{start} --save p.json")
    pl.read_csv("c.csv").with_columns(old=pl.col("s")).write_csv("c.csv")
    for today in ("--policy p.json --current p.json", "--current 0.5"):
        shell.refuses(f"{start} {today} --gate 2%", "today's policy reads 'old' too", "--choose")
        done = shell.run(f"{start} {today} --gate 2% --choose 'old calibrated'")
        assert "this tests the rule and not the model" in done.words


def test_a_pass_describes_and_saves_the_rule_that_passed_though_todays_is_cheaper(shell):
    write_cases(20)
    document = shell.json(f"{SCORES} --gate 2% --save p.json --report memo.md")
    assert (document["recommended"], document["chosen"]) == ("today given", "s calibrated")
    assert stakes.load_policy("p.json").name == document["gate"]["policy"] == "s calibrated"
    [saving] = (each for each in document["s calibrated"]["savings"] if each["against"] == "today given")
    assert document["gate"]["high"] == pytest.approx(-saving["low"])
    assert Path("memo.md").read_text(encoding="utf-8").splitlines()[0].endswith("passes the gate")
    assert "Chosen for the gate, in place of the recommended rule" in shell.run(f"{SCORES} --gate 2%").words


def test_a_failure_writes_the_reports_and_no_rule(shell):
    import openpyxl

    write_cases(700)
    shell.write("p.json", "the live rule")
    done = shell.attempt(f"{SCORES} --gate 2% --save p.json --report m.html --report m.xlsx --report m.md")
    assert (done.status, Path("p.json").read_text(encoding="utf-8")) == (1, "the live rule")
    assert "No rule is saved" in done.words and "p.json was not written" in done.err and "Saved" not in done.err
    assert "surely dearer" in Path("m.html").read_text(encoding="utf-8")
    assert "surely dearer" in str(list(openpyxl.load_workbook("m.xlsx").worksheets[0].values))
    assert Path("m.md").read_text(encoding="utf-8").startswith("# s does not pass the gate")


def test_python_gives_no_rule_after_a_failure(shell):
    write_cases(700)
    options = {"actual": "y", "frequency": "n", "score": "s", "decision": "today", "current": "today"}
    result = stakes.evaluate("c.csv", Costs.binary(fp=1, fn=5), **options, gate="2%", save="p.json", report="m.md")
    assert (result.gate.passed, Path("p.json").exists(), Path("m.md").exists()) == (False, False, True)
    with pytest.raises(StakesError, match="The gate failed"):
        _ = result.policy
    assert result.policy_named(result.gate.policy).name == "s calibrated"
    assert stakes.evaluate("c.csv", Costs.binary(fp=1, fn=5), **options, gate=0.1).policy.name == "s calibrated"


def test_the_chosen_policy_is_the_one_tested(shell):
    write_cases(700)
    line = f"{SCORES} --score old --gate 2%"
    assert gate_of(shell, line)["policy"] == "old calibrated"
    assert gate_of(shell, f"{line} --choose s")["verdict"] == "dearer"
    shell.refuses(f"{line} --choose today", "is today's policy")
    shell.refuses(f"{line} --choose 'always flag'", "is a baseline")


@pytest.mark.parametrize("how", ["--in-sample", "--by-eye 0.5 --choose 's stated @ 0.5'"])
def test_a_flattered_rule_does_not_pass(shell, how):
    write_cases()
    assert gate_of(shell, f"{SCORES} --gate 50% {how}")["verdict"] == "flattered"
    assert "helped to set its rule, which flatters it" in shell.attempt(f"{SCORES} --gate 50% {how}").words


def test_clusters_on_both_sides_of_a_split_flatter(shell):
    write_cases()
    rows = pl.read_csv("c.csv").with_columns(n=pl.col("n") // 50).join(pl.DataFrame({"who": range(50)}), how="cross")
    rows.join(pl.DataFrame({"part": ["train", "test"]}), how="cross").write_csv("c.csv")
    assert gate_of(shell, f"{SCORES} --gate 50% --split part")["passed"]
    assert gate_of(shell, f"{SCORES} --gate 50% --split part --cluster who")["verdict"] == "flattered"


@pytest.mark.parametrize(
    ("constraint", "words"),
    [
        ("--min-sensitivity 95%", "new misses the minimum"),
        ("--min-sensitivity 88.8% --assure 99%", "not sure to meet"),
        ("--capacity 10%", "new exceeds the capacity"),
        ("--force 'flag if n < 600'", "new breaks the knock-outs"),
    ],
)
def test_an_equal_model_that_breaks_a_constraint_does_not_pass(shell, constraint, words):
    write_cases()
    line = f"{DECISIONS} --gate 50% {constraint}"
    assert gate_of(shell, line)["verdict"] == "breaks-constraints"
    assert words in shell.attempt(line).words


def test_a_new_rule_is_costed_within_the_capacity(shell):
    write_cases()
    shell.write("later.csv", Path("c.csv").read_text(encoding="utf-8"))
    line = f"{SCORES} --gate 2% --capacity 25% --test later.csv"
    # Half of the 5,000 high scores lose their place: 2,000 more misses, and 500 fewer false alarms.
    gate = gate_of(shell, line)
    assert (gate["verdict"], gate["excess"]) == ("dearer", pytest.approx(9500))
    assert "than today's policy, which exceeds the capacity" in shell.attempt(line).words


def test_a_score_that_is_never_wrong_does_not_pass(shell):
    write_cases()
    pl.read_csv("c.csv").with_columns(s=0.1 + 0.7 * pl.col("y")).write_csv("c.csv")
    assert gate_of(shell, f"{SCORES} --gate 2%")["verdict"] == "figures-in-doubt"
    assert "cannot be judged until the warning on the figures" in shell.attempt(f"{SCORES} --gate 2%").words
    assert gate_of(shell, f"{SCORES} --gate 2% --trust s")["passed"]


def test_unobserved_cases_are_left_out_and_the_line_says_so(shell):
    shell.write("c.csv", "y,today,s,n\n,flag,0.9,999\n1,pass,0.8,400\n0,pass,0.8,100\n1,pass,0.1,50\n0,pass,0.1,450\n")
    line = f"{SCORES} --unobserved flag --gate 2%"
    # Today misses all 450 positives. The new rule misses 50, and has 100 false alarms.
    assert gate_of(shell, line)["excess_per_case"] == pytest.approx((350 - 2250) / 1000)
    assert "on the cases with known outcomes" in shell.run(line).words


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--score s --fp 1 --fn 5 --gate 2%", "--gate needs --current"),
        ("--score s --current 0.5 --gate 2%", "--gate needs costs"),
        ("--score s --decision today --current today --fp 1 --vary fn --gate 2%", "--gate needs a value for"),
        ("--decision today --current today --fp 1 --fn 5 --gate 2%", "no new model"),
        ("--score s --decision today --current today --fp 1 --fn 5 --gate -1%", "zero or more"),
        ("--score s --decision today --current today --fp 1 --fn 5 --gate ''", "must be a finite number"),
        ("--score s --decision today --current today --fp 1 --fn 5 --gate inf", "must be a finite number"),
    ],
)
def test_a_gate_that_cannot_be_judged_is_refused(shell, options, words):
    write_cases()
    shell.refuses(f"evaluate c.csv --actual y --frequency n {options}", words)


@pytest.mark.slow
@pytest.mark.parametrize("setting", [Setting("One"), Setting("Five", models=5), Setting("Wide", margin=0.2)], ids=str)
def test_a_model_at_the_margin_seldom_passes(setting):
    assert setting.pass_rate(5000, 200, is_equal=False) <= 0.05
