"""The command without costs, with one left open, and with ranges on them."""

import json
from pathlib import Path

import openpyxl
import polars as pl
import pytest

CASES = "y,s,n\n1,0.5,500\n0,0.5,500\n1,0.25,250\n0,0.25,750\n1,0.2,200\n0,0.2,800\n1,0.05,50\n0,0.05,950\n"
RUN = "evaluate c.csv --actual y --score s --frequency n --in-sample"


@pytest.fixture(autouse=True)
def cases(shell):
    shell.write("c.csv", CASES)


def test_the_answer_without_costs(shell):
    words = shell.run(f"{RUN} --current 0.25").words
    assert "Today's cutoff, to flag when s is 0.25 or more, treats a miss as worth about 3.5 false alarms" in words
    assert "flag 50.0% of the cases, 37.5% of them positive. That catches 75.0%" in words
    assert "5 false alarms 0.2 or more 75.0% 31.7% 95.0%" in words
    assert "20 false alarms always 100.0% 25.0% 100.0%" in words


def test_no_stand_in_cost_is_reported(shell):
    text = shell.run(f"{RUN} --min-sensitivity 70% --json").out
    assert "cost_per_case" not in text and "total_cost" not in text
    assert json.loads(text)["bounded"]["rule"]["threshold"] == 0.25


@pytest.mark.parametrize("costs", ["--fp 1", "--fn 5", "--tp 1", "--fp 1 --vary fp"])
def test_half_a_table_of_costs_is_refused(shell, costs):
    shell.refuses(f"{RUN} {costs}", "needs --f")


def test_no_rule_is_saved_without_costs_or_a_bound(shell):
    shell.refuses(f"{RUN} --save p.json --report m.md", "Without costs, no rule is the best")
    assert not Path("p.json").exists() and not Path("m.md").exists()


@pytest.mark.parametrize(("bound", "flagged"), [("--min-sensitivity 70%", 2), ("--capacity 25%", 1)])
def test_a_rule_without_costs_goes_to_work(shell, bound, flagged):
    shell.run(f"{RUN} {bound} --save p.json")
    shell.write("new.csv", "s\n0.5\n0.25\n0.2\n0.05\n")
    shell.run("apply p.json new.csv --output out.csv")
    assert pl.read_csv("out.csv")["decision"].to_list() == ["flag"] * flagged + ["pass"] * (4 - flagged)
    counted = "false alarms" if flagged == 2 else "misses"
    # 1,250 false alarms, or 500 misses, in 4,000 cases.
    again = shell.run("evaluate c.csv --policy p.json --frequency n").words
    assert f"{0.3125 if flagged == 2 else 0.125} {counted} a case" in again


@pytest.mark.parametrize("options", ["--current 0.25", "--fp 1 --vary fn"])
def test_every_kind_of_memo_is_written(shell, options):
    title = "treats a miss as worth about 3.5" if "current" in options else "depends on the cost of a miss"
    shell.run(f"{RUN} {options} --report m.html --report m.md --report m.xlsx")
    book = openpyxl.load_workbook("m.xlsx")
    assert book.sheetnames == ["Memo"] and title in book["Memo"]["A1"].value
    for name in ("m.html", "m.md"):
        assert title in Path(name).read_text() and f"{RUN} {options}" in Path(name).read_text()
    assert "<script" not in Path("m.html").read_text()


def test_a_cost_that_is_left_open(shell):
    found = json.loads(shell.run(f"{RUN} --fp 1 --vary fn --json").out)
    assert found["recommended"] is None and all(each["total_cost"] is None for each in found["policies"])
    rows = {row["value"]: row for row in found["by_value"]}
    # At 2, only the top step is flagged: 500 false alarms and 500 misses. At 5, all but the last: 2,050 and 50.
    assert [rows[x]["action_shares"]["flag"] for x in (0.5, 2, 5, 50)] == [0, 0.25, 0.75, 1]
    assert [rows[x]["cost_per_case"] * 4000 for x in (2, 5)] == pytest.approx([1500, 2300])
    first, middle, last = found["break_even"]["ranges"]
    assert (first["best"], middle["best"], last["best"]) == (["always pass"], ["s"], ["always flag"])
    assert (middle["low"], middle["high"]) == pytest.approx((1, 19), rel=0.03)
    shell.refuses(f"{RUN} --fp 1 --vary fn --save p.json", "--save needs a value for 'fn'")


def test_the_estimate_to_pin_down(shell):
    shell.write(
        "k.toml",
        '[cost.flag]\n1 = 0\n0 = "alarm"\n[cost.pass]\n1 = "miss"\n0 = 0\n[parameters]\n'
        "alarm = { value = 1, low = 0.95, high = 1.05 }\nmiss = { value = 5, low = 2, high = 10 }\n",
    )
    # If a miss is 2, the rule costs 2,050 + 100, and flagging only the top step 500 + 1,000.
    words = shell.run(f"{RUN} --costs k.toml").words
    assert '"miss". Knowing it could save up to a further 650' in words


def test_a_capacity_on_arrival_is_said_to_hold_only_on_average(shell):
    # Of the 40 cases that reach 0.5, 30 come on day 1 and 10 on day 2.
    shell.write("c.csv", "y,s,n,day\n1,0.5,20,a\n0,0.5,10,a\n1,0.5,5,b\n0,0.5,5,b\n1,0.1,5,a\n0,0.1,95,b\n")
    words = shell.run(f"{RUN} --capacity 20 --per day --realtime --report m.md").words
    assert "at most 20 cases flagged for each day on average" in words
    assert "exceeds the capacity for 1 of 2 values of day, by 10 at most" in words
    assert Path("m.md").read_text().startswith("# A rule on s keeps the capacity on average")


def test_the_title_does_not_claim_a_floor_that_the_judged_cases_miss(shell):
    shell.write("t.csv", "y,s,n\n1,0.5,10\n0,0.5,10\n1,0.05,90\n0,0.05,900\n")
    shell.run("evaluate c.csv --test t.csv --actual y --score s --frequency n --min-sensitivity 70% --report m.md")
    assert Path("m.md").read_text().startswith("# A rule on s is set for the target, but fell short in a fair test")


def test_an_open_cost_is_set_against_today_and_ignores_no_option(shell):
    rows = json.loads(shell.run(f"{RUN} --fn 100 --vary fp --current 0.5 --json").out)["by_value"]
    assert [rows[0]["value"], rows[-1]["value"]] == [1, 1000]
    # Today's cutoff has 500 errors of each kind.
    assert [row["current_cost_per_case"] for row in rows] == [500 * (100 + row["value"]) / 4000 for row in rows]
    for option in ("--volume 9", "--show gains"):
        shell.refuses(f"{RUN} --fp 1 --vary fn {option}", f"{option.removesuffix(' 9')} needs a value for 'fn'")
