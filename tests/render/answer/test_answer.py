"""The default answer says what to do, what that saves and whether it is sure, in words that need no manual."""

import json
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import stakes
from stakes.cli.simulated import COSTS, claims

CLAIMS = "evaluate claims.csv --actual outcome --positive fraud"
TWO = "--score old_model --score new_model"
OUR_WORDS = re.compile(
    r"\b(tuned|calibrated|expected-cost|most-likely|constrained|stated @|given|always \w+|baseline|policies"
    r"|(?<!This )floors?|established|interval|regret|leeway|held-out|cross-validated|DeLong|values of|cases that get)\b"
)
FILES = {
    "costs.toml": COSTS,
    "profit.toml": "profit.mail = { fraud = 40, valid = -5 }\nprofit.skip = { fraud = 0, valid = 0 }\n",
    "three.toml": "cost.approve = { fraud = 500, valid = 0 }\ncost.review = { fraud = 30, valid = 30 }\n"
    "cost.decline = { fraud = 0, valid = 120 }\n",
    "classes.toml": "cost.ship = { sound = 0, scratched = 8, cracked = 90 }\n"
    "cost.scrap = { sound = 20, scratched = 12, cracked = 0 }\n",
}
PROBLEMS = {
    "constant costs": (f"{CLAIMS} {TWO} --fp 85 --fn 500", r"Flag when new_model is 0\.1\d+ or more; otherwise pass"),
    "a queue": (f"{CLAIMS} {TWO} --costs costs.toml --capacity 15 --per day", "Investigate at most 15 cases a day"),
    "amounts": (f"{CLAIMS} {TWO} --costs costs.toml", "the cut for the case's amount; otherwise pay"),
    "profits": (f"{CLAIMS} {TWO} --costs profit.toml --volume 100000", r"Mail when new_model is 0\.1\d+ or more"),
    "three actions": (f"{CLAIMS} {TWO} --costs three.toml", "Approve when .* review when .* and decline when"),
    "points": (f"{CLAIMS} --lower-is-positive points --fp 85 --fn 500", r"Flag when points is 5\d\d or less"),
    "a floor": (f"{CLAIMS} {TWO} --fp 85 --fn 500 --min-sensitivity 90%", r"the 90% required \(sensitivity\)"),
    "today": (f"{CLAIMS} {TWO} --costs costs.toml --decision today --current today", "against today's policy"),
    "no use": (f"{CLAIMS} --score noise --fp 85 --fn 200", "Pass every case. At these costs, noise is not worth using"),
    "classes": ("evaluate parts.csv --actual state --probabilities p_{} --costs classes.toml", r"\(ship or scrap\)"),
}


@pytest.fixture(scope="module")
def cases():
    frame = claims()[::3]
    return frame.with_columns(noise=np.random.default_rng(0).random(len(frame)).round(3))


@pytest.fixture
def shell(shell, cases):
    cases.write_csv("claims.csv")
    for name, text in FILES.items():
        shell.write(name, text)
    return shell


def write_parts():
    random, states = np.random.default_rng(1), ("sound", "scratched", "cracked")
    chances = random.dirichlet([2, 0.5, 0.3], 600)
    parts = {f"p_{state}": chances[:, i] for i, state in enumerate(states)}
    pl.DataFrame({"state": [random.choice(states, p=row) for row in chances], **parts}).write_csv("parts.csv")


@pytest.mark.parametrize(("line", "action"), PROBLEMS.values(), ids=PROBLEMS)
def test_it_fits_a_screen_and_needs_no_manual(shell, line, action):
    write_parts()
    done = shell.run(line)
    lines = done.out.splitlines()
    assert len(lines) <= 36 and max(map(len, lines)) <= 80
    assert re.search(action, done.words)
    assert re.search(r"^  (Saves|Gains) .*^  Sure\? +(Yes|No)", done.out, re.MULTILINE | re.DOTALL)
    assert OUR_WORDS.findall(done.words.partition("More: --show")[0]) == []


def test_the_demo_fits_48_lines(shell):
    done = shell.run("demo fresh")
    assert len(done.out.splitlines()) <= 48
    assert "USD a day" in done.words


def test_one_row_stands_for_each_model(shell):
    out = shell.run(f"{CLAIMS} {TWO} --costs costs.toml --decision today --current today --threshold 0.3").out
    table = out.partition("\nChoice ")[2].partition("\n\n")[0].splitlines()[1:]
    assert {row.partition("  ")[0] for row in table} - {""} == {
        *("new_model", "old_model", "new_model, cut at 0.5", "new_model, cut at 0.3", "old_model, cut at 0.3"),
        *("Today's policy", "Go by amount alone", "Pay every case"),
    }


@pytest.mark.parametrize("score", ["--score new_model", "--lower-is-positive points"])
@pytest.mark.parametrize("setting", ["", "--prevalence 3%"])
def test_the_cuts_by_amount_are_those_of_the_saved_rule(shell, score, setting):
    out = shell.run(f"{CLAIMS} {score} --costs costs.toml --save rule.json {setting}").out
    amounts, cuts = (
        re.search(rf"^{head} +(.*)", out, re.MULTILINE)[1].split() for head in ("If amount is", ".*score of")
    )
    column, policy = score.split()[1], stakes.load_policy("rule.json")
    tried = 0
    for amount, cut in zip(amounts, cuts, strict=True):
        if cut != "never":
            milder = float(cut) + 1 if column == "points" else float(cut) * 0.99
            pair = pl.DataFrame({column: [float(cut), milder], "amount": [float(amount.replace(",", ""))] * 2})
            assert policy.decide(pair)["decision"].to_list() == ["investigate", "pay"]
            tried += 1
    assert tried >= 4


def test_a_saved_rule_that_failed_is_to_be_tuned_again(shell, cases):
    shell.run(f"{CLAIMS} --score new_model --fp 85 --fn 500 --save rule.json")
    assert "kept its promise" in (words := shell.run("evaluate claims.csv --policy rule.json").words)
    assert "Keep it." in words
    cases.with_columns(pl.col("new_model") / 4).write_csv("later.csv")
    words = shell.run("evaluate later.csv --policy rule.json").words
    assert words.startswith("Warning: The scores of new_model are spread differently")
    assert "missed its promise" in words and "the scores no longer mean what they did. Tune it again." in words
    cases.with_columns(new_model=pl.col("noise")).write_csv("broken.csv")
    assert re.search(
        r"Have the model looked at, and the data that feed it\. "
        r"Meanwhile, replace it: \"pass every case\" would save [\d,]+ cost units on 4,000 cases\. "
        r"No new rule .* Pass every case\.",
        shell.run("evaluate broken.csv --policy rule.json").words,
    )


def test_only_a_caveat_that_could_change_the_decision_goes_on_top(shell, cases):
    assert not shell.run(f"{CLAIMS} {TWO} --costs costs.toml").out.startswith("Warning")
    assert "old_model is miscalibrated" in shell.run(f"{CLAIMS} {TWO} --fp 85 --fn 500 --show caveats").words
    cases.with_columns(leak=(pl.col("outcome") == "fraud") * 0.5 + pl.col("noise") / 4).write_csv("claims.csv")
    done = shell.run(f"{CLAIMS} --score leak --fp 85 --fn 500")
    assert done.out.startswith("Warning: leak tells the outcomes apart")
    assert "Sure? No, not until the warning above is cleared up" in done.words


def test_costs_with_the_wrong_sign_go_on_top(shell):
    assert shell.run(f"{CLAIMS} --score new_model --fp 85 --fn '0 - amount'").out.startswith("Warning: For most cases")


def test_every_section_that_the_last_line_names_can_be_shown(shell):
    line = f"{CLAIMS} --score new_model --costs costs.toml --capacity 5 --per day"
    short = shell.run(line).words
    names = re.split(", | or ", re.search(r"More: --show (.*) or all;", short)[1])
    assert {"policies", "gains", "cutoffs", "swaps", "costs"} <= set(names)
    everything = shell.run(f"{line} --show all").words
    assert "More: --show" not in everything
    for name in names:
        added = shell.run(f"{line} --show {name}").words.removeprefix(short.partition("More:")[0]).partition("More:")[0]
        assert added.strip() and added.strip() in everything


def test_policies_lists_the_names_that_choose_takes(shell):
    line = f"{CLAIMS} --score new_model --fp 85 --fn 500"
    words = shell.run(f"{line} --show policies").words
    assert all(policy["name"] in words for policy in shell.json(line)["policies"])
    shell.refuses(f"{line} --show promise", "--show promise has nothing to show")
    shell.refuses(f"{line} --show polices", "policies")


def test_python_shows_the_same_sections(cases):
    costs, keywords = stakes.Costs.binary(fp=85, fn=500), {"actual": "outcome", "positive": "fraud"}
    result = stakes.evaluate(cases, costs, score="new_model", **keywords)
    assert "new_model tuned" not in str(result) and "result.showing(NAME)" in str(result)
    assert "new_model tuned" in str(result.showing("policies"))
    assert str(stakes.evaluate(cases, costs, score="new_model", show="policies", **keywords)) == str(
        result.showing("policies")
    )
    with pytest.raises(stakes.StakesError, match="`show=` takes"):
        result.showing("everything")


A = "--counts 'A: tp=70 fn=30 fp=90 tn=810' --fp 30 --fn 120"


@pytest.mark.parametrize(
    ("other", "verdict"),
    [
        ("B: tp=60 fn=40 fp=40 tn=860", "Whether it really beats A cannot be judged from separate counts"),
        ("B: tp=98 fn=2 fp=5 tn=895", "Its lead over A is also too large to be luck"),
    ],
)
def test_compare_says_whether_the_lead_can_be_judged(shell, other, verdict):
    words = shell.run(f"compare {A} --counts '{other}'").words
    assert words.startswith("Use B.") and verdict in words
    assert "Count x cost: A" in words and "What makes the difference" in words


def test_it_says_what_becomes_of_those_that_get_no_place(shell):
    # Declining costs 120 x (1 - p) and approving 500 x p, which meet at 120 / 620 = 0.1935.
    line = f"{CLAIMS} --score new_model --costs three.toml --capacity review=100"
    shell.run(f"{line} --save rule.json")
    words = shell.run(f"{line} --show rule").words
    cut = float(re.search(r"gets no place, decline when new_model is (\S+) or more; otherwise approve", words)[1])
    assert cut == pytest.approx(0.1935, abs=0.04)
    queue = [cut] * 300 + [cut - 0.002] * 300
    decided = stakes.load_policy("rule.json").decide(pl.DataFrame({"new_model": queue}))["decision"]
    assert set(decided[:300]) - {"review"} == {"decline"} and set(decided[300:]) - {"review"} == {"approve"}


def test_a_saved_rule_that_reads_an_amount_is_kept(shell):
    line = f"{CLAIMS} --score new_model --costs costs.toml"
    shell.run(f"{line} --in-sample --save rule.json")
    words = shell.run("evaluate claims.csv --policy rule.json").words
    assert "Keep it." in words and "Investigate from a score of" in words
    assert "Replace" not in shell.run(f"{line} --in-sample --policy rule.json").words


def test_a_column_named_as_one_of_our_policies_keeps_its_name(shell, cases):
    cases.with_columns(perfect=(pl.col("outcome") == "fraud") * 0.5 + pl.col("noise") / 4).write_csv("claims.csv")
    assert shell.run(f"{CLAIMS} --score perfect --fp 85 --fn 500").out.startswith("Warning: perfect tells")


def test_todays_cutoff_is_named_by_its_number(shell, cases):
    line = f"{CLAIMS} --lower-is-positive points --fp 85 --fn 500 --threshold 560 --threshold 60 --current 560"
    assert shell.json(line)["reference"] == "points stated @ 560"


def test_the_work_gives_both_sides_of_the_cutoff(shell):
    shell.write("loans.csv", "y,s,n\nbad,2,30\ngood,2,20\nbad,1,3\ngood,1,147\n")
    words = shell.run("evaluate loans.csv --actual y --positive bad --score s --frequency n --fp 1 --fn 5 --in-sample")
    assert "flag 50 of 200 cases (25%), 60% of them bad; pass the other 75%, 2.0% of them bad" in words.words


def test_a_rule_that_was_passed_over_does_not_win_under_vary(shell):
    line = f"{CLAIMS} --score old_model --costs costs.toml --split split --vary recovered"
    found = shell.json(line)["break_even"]
    winners = {name for stretch in found["ranges"] for name in stretch["best"]}
    assert winners == {"always pay", "old_model calibrated", "always investigate"}
    assert "old_model tuned" in found["costs"]


def test_larger_amounts_are_not_blamed_on_the_model(shell, cases):
    shell.run(f"{CLAIMS} --score new_model --costs costs.toml --capacity 2 --per day --save rule.json")
    cases.with_columns(pl.col("amount") * 3).write_csv("dearer.csv")
    words = shell.run("evaluate dearer.csv --policy rule.json").words
    assert "missed its promise" in words and "a change in the number of cases, or in the values of amount" in words
    assert "less well" not in words


def test_a_dead_model_is_named_although_the_amounts_keep_the_promise(shell, cases):
    shell.run(f"{CLAIMS} --score new_model --costs costs.toml --save rule.json")
    cases.with_columns(pl.col("new_model").shuffle(0), pl.col("amount") * 0.3).write_csv("dead.csv")
    words = shell.run("evaluate dead.csv --policy rule.json").words
    assert re.match(r"Warning: The scores of new_model .* AUC has fallen from 0\.8\d to 0\.[45]\d", words)


def test_a_useless_score_is_not_credited_with_what_the_amount_saves(shell, cases):
    cases.with_columns(pl.col("amount") ** 1.2).write_csv("claims.csv")
    words = shell.run(f"{CLAIMS} --score noise --costs costs.toml").words
    assert words.startswith("Warning: The scores of noise tell the outcomes apart no better than chance")
    assert "it saves by going on amount" in words


def test_the_price_of_a_floor_is_against_the_answer_without_it(shell):
    line = f"{CLAIMS} --score new_model --fp 85 --fn 500 --split split"
    free, kept = (shell.json(line + more) for more in ("", " --min-sensitivity 90%"))
    price = kept[kept["recommended"]]["total_cost"] - free[free["recommended"]]["total_cost"]
    assert (
        f"Dropping the minimum would save a further {price:,} cost units on"
        in shell.run(f"{line} --min-sensitivity 90%").words
    )


def test_compare_says_what_switching_saves(shell):
    # A costs 90 x 30 + 30 x 120 = 6,300, and B 40 x 30 + 40 x 120 = 6,000.
    assert (
        "That is 300 cost units more than A" in shell.run(f"compare {A} --counts 'B: tp=60 fn=40 fp=40 tn=860'").words
    )


def test_a_rule_that_keeps_a_floor_is_not_outdone_by_one_that_ignores_it(shell):
    line = f"{CLAIMS} --score new_model --fp 85 --fn 500"
    shell.run(f"{line} --min-sensitivity 90% --save rule.json")
    words = shell.run("evaluate claims.csv --policy rule.json").words
    assert "Keep it." in words and "new rule" not in words and "afresh" not in words
    assert "against the 90% required" in words and "is not checked" not in words
    # A file of an older format does not record the floor.
    saved = json.loads(Path("rule.json").read_text())
    del saved["targets"], saved["column_kinds"], saved["scores"][0]["range"], saved["promise"]["profile"]
    shell.write("old.json", json.dumps(saved | {"format": 1}))
    assert (
        "set for a minimum, a target or a limit, which is not checked" in shell.run(f"{line} --policy old.json").words
    )
