"""Starting from a job: its questions, its constraints, a cost that is left open, and columns picked from a list."""

import json
import re
import shlex
from pathlib import Path

import pytest

from stakes.app.inputs.cases import score_box
from stakes.app.inputs.grid import cell_box

# Of 1,000 cases at each score, 500, 250, 200 and 50 are bad.
STEPS = "y,s,n\n" + "".join(f"bad,{bad / 1000},{bad}\ngood,{bad / 1000},{1000 - bad}\n" for bad in (500, 250, 200, 50))
MATRIX = "actual \\ predicted,bad,good\nbad,70,30\ngood,90,810\n"
JOBS = {
    "credit": ("decline", "approve", {"min_share", "max_positive_rate", "force"}),
    "queue": ("investigate", "pay", {"capacity", "per", "min_precision"}),
    "mailing": ("mail", "skip", {"capacity", "budget", "spend"}),
    "inspection": ("inspect", "release", {"capacity", "per", "min_sensitivity"}),
    "test": ("refer", "discharge", {"min_sensitivity", "min_specificity", "prevalence"}),
}


def start(desk, purpose):
    desk.edit({"purpose": purpose})
    desk.bring("cases", "c.csv", STEPS)
    desk.edit({"holds": "cases", "actual": "y", "frequency": "n", "in_sample": "on"})
    assert list(desk.session.inputs.remarks.needs) == ["positive"]
    desk.edit({"positive": "bad"})
    assert "score" in desk.session.inputs.remarks.needs
    desk.edit({score_box(desk.session.form, "s"): "score"})
    return desk


def answer_to(desk, words, text):
    """Types into the box of the one question that has these words, by the name that the page gives that box."""
    [name] = re.findall(rf'id="ask-[^"]*" name="([^"]*)" aria-label="[^"]*{words}', desk.page)
    desk.edit({name: text})


def roles(desk):
    found = re.findall(r'aria-label="(Cost of [^"]*)"(?:(?!</td>).)*?class="hint role">([^<]*)', desk.page, re.DOTALL)
    return dict(found)


def agrees_with_its_command(desk, shell):
    job = desk.session.job
    if job.costs:
        Path(job.costs_name).write_bytes(desk.save(job.costs_name))
    words = [word for line in job.command_lines() for word in line]
    return json.loads(shell.run(shlex.join([*words[1:], "--json"])).out) == desk.session.current.result.to_dict()


@pytest.mark.parametrize("purpose", JOBS)
def test_a_job_names_the_actions_supplies_no_cost_and_answers_without_any(empty, purpose):
    acting, other, constraints = JOBS[purpose]
    desk = start(empty, purpose)
    assert desk.table() == {acting: {"bad": "", "good": ""}, other: {"bad": "", "good": ""}}
    in_front = desk.page.partition('id="constraints"')[2].partition('id="stake-folds"')[0]
    assert set(re.findall(r'id="at-(\w+)"', in_front)) == constraints
    assert all(desk.page.count(f'id="at-{name}"') == 1 for name in constraints)
    assert desk.answer().title == "The best cutoff depends on how many false alarms one miss is worth"
    assert f"say “flag” for {acting}, and “pass” for {other}" in desk.page


@pytest.mark.parametrize(
    ("purpose", "answers", "catch"),
    [
        ("credit", {"goes bad": "70", "would have been repaid": "20"}, 0),
        ("queue", {"pay a fraud": "70", "proves honest": "20", "investigate a fraud": "4"}, 4),
        ("mailing", {"who would respond": "70", "does not respond": "20"}, 0),
        ("inspection", {"release a faulty": "70", "proves sound": "20", "repair or scrap": "4"}, 4),
        ("test", {"who has the condition": "70", "without it": "20"}, 0),
    ],
)
def test_the_answers_fill_the_table(empty, purpose, answers, catch):
    (acting, other, _), desk = JOBS[purpose], start(empty, purpose)
    for words, text in answers.items():
        answer_to(desk, words, text)
    assert desk.table() == {acting: {"bad": str(catch), "good": "20"}, other: {"bad": "70", "good": "0"}}
    assert roles(desk) == {f"Cost of {acting} if good": "a false alarm", f"Cost of {other} if bad": "a miss"}
    # Acting pays from 20 / 90, or 20 / 86, so on the first two scores: 750 catches, 1,250 false alarms and 250 misses.
    assert desk.answer().result["s tuned"].total_cost == 750 * catch + 1250 * 20 + 250 * 70
    for words in answers:
        answer_to(desk, words, "")
    assert desk.session.job.costs is None


def test_a_target_on_a_named_action_needs_no_costs(empty, shell):
    desk = start(empty, "credit")
    desk.edit({"max_positive_rate.1": "13%"})
    # Approving the last two scores gives 250 bad in 2,000, and the last three 500 in 3,000.
    assert desk.answer().result.bounded.rule.threshold == 0.25
    assert agrees_with_its_command(desk, shell)
    desk.edit({"force.0.action": "row 0", "force.0.condition": "s > 0.4"})
    assert desk.session.job is None and "For the answer without costs, clear “Knock-out”." in desk.page


def test_the_miss_is_not_guessed_from_the_order_of_renamed_actions(empty):
    desk = start(empty, "")
    desk.edit({"action.0": "lend", "action.1": "refuse"})
    assert roles(desk) == {} and desk.session.job is None and "Which action is meant for bad?" in desk.page
    desk.edit({"acting": "1", "capacity.1": "25%"})
    assert roles(desk) == {"Cost of lend if bad": "a miss", "Cost of refuse if good": "a false alarm"}
    assert desk.session.job.keywords["capacity"] == ["flag=25%"]


def test_the_questions_follow_actions_that_change_places(empty):
    desk = start(empty, "credit")
    desk.edit({"action.0": "approve", "action.1": "decline"})
    answer_to(desk, "goes bad", "70")
    assert desk.table() == {"approve": {"bad": "70", "good": "0"}, "decline": {"bad": "0", "good": ""}}


@pytest.mark.parametrize("purpose", ["", "credit"])
@pytest.mark.parametrize("names", [{}, {"action.0": "stop it", "action.1": "go"}])
def test_the_break_even_of_a_blank_cost_from_counts(empty, shell, purpose, names):
    empty.press("paste")
    empty.edit({"purpose": purpose, "matrix.0": MATRIX, "positive": "bad", **names})
    empty.state("bad", "good", 0, 30, "", 0)
    blank = cell_box(1, "bad")
    assert empty.session.job is None and f'data-button="break-even" data-on="{blank}"' in empty.page
    empty.press("break-even", blank)
    # The model costs 2,700 + 30x, against 100x for acting on none and 27,000 for acting on all.
    assert empty.answer() and "the model from 38.57 to 810" in empty.page
    assert agrees_with_its_command(empty, shell)


@pytest.mark.parametrize(
    ("kind", "cells", "words"),
    [
        # The model costs 70x + 3,900, against 7,000 for releasing all.
        ("cost", ("", 20, 70, 0), "the model below 44.29 and release every case above 44.29"),
        # It costs 3,900 + 810x, against 18,000 for inspecting all.
        ("cost", (0, 20, 70, ""), "the model below 17.41 and inspect every case above 17.41"),
        # It earns 6,300 + 90x, against 0 for releasing all and 9,000 + 900x for inspecting all.
        ("profit", (90, "", 0, 0), "the model from -70 to -3.333"),
    ],
)
def test_an_open_cell_does_not_turn_the_predictions_of_a_matrix_round(empty, kind, cells, words):
    empty.press("paste")
    empty.edit({"purpose": "inspection", "matrix.0": MATRIX, "positive": "bad", "kind": kind})
    empty.state("bad", "good", *cells)
    empty.press("break-even", blank := empty.session.inputs.may_be_left_open)
    if kind == "profit":
        assert empty.session.job is None and "A profit may be below zero" in empty.page
        empty.edit({f"{blank}.low": "-100", f"{blank}.high": "0"})
    assert words in empty.answer().opening.action[0]


def test_the_break_even_of_a_blank_answer_survives_a_new_name_and_a_value(empty, shell):
    desk = start(empty, "credit")
    answer_to(desk, "would have been repaid", "20")
    desk.press("break-even", cell_box(1, "bad"))
    desk.edit({"action.1": "lend"})
    assert desk.answer().title == "The best choice depends on the cost of a miss"
    # At 50, declining pays from 2 / 7, so only on the first score: 500 false alarms and 500 misses in 4,000 cases.
    by_value = {row.value: row.cost_per_case for row in desk.session.current.result.exact.by_value}
    assert by_value[50] == (500 * 20 + 500 * 50) / 4000
    assert agrees_with_its_command(desk, shell)
    answer_to(desk, "goes bad", "50")
    assert desk.answer().result.exact.varied == ("lend.bad",)


def test_blank_cells_are_marked_and_linked(empty):
    desk = start(empty, "")
    desk.state("bad", "good", 0, "", "", 0)
    assert re.findall(r'aria-label="([^"]*)" data-blank', desk.page) == ["Cost of flag if good", "Cost of pass if bad"]
    assert f'<a href="#at-{cell_box(0, "good")}">Fill in every cell' in desk.page


def test_columns_of_probabilities_need_no_pattern_in_their_names(empty, shell):
    rows = ["a,0.1,0.8,0.1"] * 20 + ["b,0.1,0.1,0.8"] * 20 + ["c,0.8,0.1,0.1"] * 20 + ["a,0.8,0.1,0.1"] * 3
    empty.bring("cases", "c.csv", text := "y,third,first,second\n" + "\n".join(rows))
    empty.edit({"actual": "y"})
    menus = [box.name for box in empty.session.inputs.chances.menus.values()]
    table = empty.session.inputs.grid.rows
    empty.edit({x.value.name: str(5 * (x.outcome != row.action.text)) for row in table for x in row.cells})
    empty.edit(dict(zip(menus, ["first", "second", "first"], strict=True)))
    assert empty.errors() == {"chances": "'first' is picked for two outcomes. Each needs a column of its own."}
    empty.edit({menus[2]: "third"})
    result = empty.answer().result
    assert result[result.recommended].total_cost == 3 * 5
    assert agrees_with_its_command(empty, shell)
    empty.bring("new-cases", "new.csv", text)
    assert empty.session.takeaway.decide().path.read_text().splitlines()[21].startswith("b,0.1,0.1,0.8,b")
