"""The answer and everything that is taken away describe one rule, whichever the user picks."""

import html
import io
import json
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import openpyxl
import polars as pl
import pytest

from stakes.app.inputs.cases import score_box
from stakes.app.inputs.grid import cell_box


def cost_of(cases, cutoff, score="new_model"):
    """With 85 for a false alarm and 500 for a miss."""
    flagged, is_fraud = cases[score] >= cutoff, cases["outcome"] == "fraud"
    return 85 * (flagged & ~is_fraud).sum() + 500 * (~flagged & is_fraud).sum()


def use(desk, cutoff):
    desk.answer()
    desk.edit({"cutoff": cutoff})
    desk.press("use-cutoff")
    return desk.answer()


def menu(desk):
    options = re.search(r'<select id="choose".*?</select>', desk.page, re.S)[0]
    return {value: html.unescape(text) for value, text in re.findall(r'<option value="(.*?)".*?>(.*?)<', options)}


def test_a_cutoff_that_is_tried_leaves_the_answer_as_it_is(desk, cases):
    answered = desk.answer()
    desk.edit({"cutoff": "high"})
    assert "'high' is not a number" in desk.errors()["cutoff"] and desk.session.current is answered
    desk.edit({"cutoff": "0,3"})
    assert desk.answer() is answered and desk.session.next_job is None
    assert f'<td class="label">new_model, cut at 0.3</td><td>{cost_of(cases, 0.3) / 4000:.2f}</td>' in desk.page


def test_a_cutoff_in_use_is_the_rule_of_the_answer_the_policy_the_sql_and_the_decisions(desk, cases, shell):
    before, answered = desk.answer(), use(desk, "0.3")
    assert answered.title == "The chosen rule: new_model, cut at 0.3" and "picked by eye" in desk.page
    assert answered.result.recommended == before.result.recommended
    assert json.loads(desk.save("policy.json"))["name"] == "new_model stated @ 0.3"

    expected = ["flag" if score >= 0.3 else "pass" for score in cases["new_model"]]
    with closing(sqlite3.connect(":memory:")) as database:
        desk.edit({"dialect": "sqlite"})
        query = f"select {desk.save('policy.sql').decode()} from (select ? as new_model)"
        assert [database.execute(query, [x]).fetchone()[0] for x in (0.2999, 0.3)] == ["pass", "flag"]
    desk.bring("new-cases", "new.csv", cases.drop("outcome").write_csv())
    assert pl.read_csv(desk.session.takeaway.decide().path)["decision"].to_list() == expected

    assert "\\" not in answered.result.reproduce
    again = shell.json(answered.result.reproduce.removeprefix("stakes "))
    assert again[again["chosen"]]["total_cost"] == cost_of(cases, 0.3)

    desk.press("use-recommended")
    assert desk.session.job == before.job


@pytest.mark.slow
def test_the_reports_describe_that_rule_and_their_commands_run(desk, cases, shell):
    desk.edit({"action.0": "look into", "unit": "$"})
    title, printed = use(desk, "0.3").title, []
    memo, book = desk.save("memo.html").decode(), openpyxl.load_workbook(io.BytesIO(desk.save("memo.xlsx")))
    cells = [cell for sheet in book for row in sheet.values for cell in row if isinstance(cell, str)]
    assert f"<h1>{title}</h1>" in memo and title in cells
    for text in (memo, desk.page):
        printed += [
            html.unescape(x).replace("\\\n", "") for x in re.findall(r"<pre[^>]*>(stakes .*?)</pre>", text, re.S)
        ]
    printed += [cell for cell in cells if cell.startswith("stakes evaluate")]
    Path(name := desk.session.job.costs_name).write_bytes(desk.save(name))
    assert len(printed) == 3
    for command in printed:
        words = shell.run(command.removeprefix("stakes ")).words
        assert words.startswith("Look into when new_model is 0.3 or more") and f"{cost_of(cases, 0.3):,}" in words


def test_the_menu_gives_cutoffs_and_costs_on_the_headline_s_scale(desk, cases):
    desk.edit({"threshold.0": "0.3", "volume": "40000"})
    cutoff = desk.answer().result["new_model tuned"].threshold
    entries, frauds = menu(desk), (cases["outcome"] == "fraud").sum()
    assert entries["always pass"] == f"Pass every case: costs {10 * 500 * frauds:,} cost units per 40,000 cases"
    assert entries["new_model stated @ 0.3"].startswith(f"new_model, cut at 0.3: costs {10 * cost_of(cases, 0.3):,} ")
    assert f": cutoff {cutoff}, costs " in entries["new_model tuned"]
    assert not re.search(r"\d\.\d{9}|\de-\d", re.sub("<.*?>", " ", desk.page))

    desk.edit({"choose": "always pass"})
    assert desk.answer().title == "The chosen rule: pass every case"
    assert use(desk, "30%").result.chosen == "new_model stated @ 0.3"
    assert "picked by eye" not in desk.page, "it was stated beforehand"


def test_the_menu_marks_a_recommended_rule_that_narrowly_misses_a_floor(empty):
    """A cut at 0.8 catches 90 of 100 frauds where it is tuned, and 85 of 100 where it is judged."""
    rows = ["split,outcome,s"]
    for part, caught in (("train", 90), ("test", 85)):
        rows += [f"{part},fraud,0.8"] * caught + [f"{part},fraud,0.2"] * (100 - caught)
        rows += [f"{part},valid,0.8"] * 200 + [f"{part},valid,0.2"] * 700
    empty.bring("cases", "claims.csv", "\n".join(rows))
    empty.edit({"actual": "outcome", "positive": "fraud"})
    empty.edit({score_box(empty.session.form, "s"): "score"})
    empty.state("fraud", "valid", 0, 1, 1, 0)
    empty.edit({"split": "split", "min_sensitivity": "90%"})
    empty.answer()
    assert "(misses the minimum, perhaps by chance)" in menu(empty)[""]


def test_the_menu_gives_both_cutoffs_of_three_actions(desk):
    desk.press("add-action")
    desk.edit({"action.2": "call", cell_box(2, "fraud"): "200", cell_box(2, "valid"): "15"})
    desk.answer()
    # Calling beats passing from 15 / (15 + 300), and flagging beats calling from 70 / (70 + 200).
    assert ": cutoffs 0.047619 and 0.259259, costs " in menu(desk)["new_model expected-cost"]


def test_a_rule_that_has_gone_holds_the_answer_back(desk, cases):
    use(desk, "0.3")
    form = desk.session.form
    desk.edit({score_box(form, "new_model"): "", score_box(form, "old_model"): "score"})
    assert desk.answer() is None and "no longer among the choices" in desk.errors()["choose"]
    assert "Go back to the recommended rule</button>" in desk.page
    desk.press("use-recommended")
    assert desk.answer().result.chosen is None

    desk.edit({"choose": "always pass"})
    desk.bring("cases", "other.csv", cases.head(500).write_csv())
    assert "choose" not in desk.session.job.keywords, "it was chosen on other cases"


def test_rows_can_be_set_aside_and_a_columns_kind_stated(desk):
    use(desk, "0.3")
    desk.bring("new-cases", "new.csv", "id,new_model\n1,0.9\n2,\n")
    desk.edit({"out-set_aside": "on", "out-type.0": "new_model=text", "dialect": "duckdb"})
    desk.session.record_decisions(decided := desk.session.takeaway.decide())
    desk.edit({})
    assert pl.read_csv(decided.path).rows() == [(1, 0.9, "flag")]
    assert "1 row could not be decided" in desk.page and "Save the rows set aside" in desk.page
    assert pl.read_csv(desk.save("new-set-aside.csv")).rows() == [(2, None, "'new_model' has a missing value.")]
    assert b"TRY_CAST" in desk.save("policy.sql")
