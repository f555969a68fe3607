"""From what is typed to the job, without a browser."""

import re
from contextlib import closing

import polars as pl
import pytest

from stakes.app.inputs.cases import score_box
from stakes.app.inputs.grid import cell_box
from stakes.app.inputs.steps import OPTIONS
from stakes.app.worker import JobRunner, Worker

CLAIMS = "evaluate claims.csv --actual outcome --positive fraud --score new_model --fp 85 --fn 500"


def test_every_declared_option_is_on_the_page(desk):
    shown = set(re.findall(r'id="at-(\w+)"', desk.page))
    assert OPTIONS.keys() - shown == {"sheet", "range"}, "those two are for a workbook"


@pytest.mark.parametrize(
    ("typed", "options"),
    [
        ({"capacity.0": "5%", "per": "day:week", "overtime.0": "9"}, "--capacity 5% --per day:week --overtime 9"),
        ({"budget": "900", "spend.0": "0.1 * amount", "per": "day"}, "--budget 900 --spend '0.1 * amount' --per day"),
        ({"staff.action": "row 0", "staff.cases": "5", "staff.cost": "99", "per": "day"}, "--staff 5:99 --per day"),
        ({"capacity.0": "5%", "realtime": "yes"}, "--capacity 5% --realtime"),
        (
            {"force.0.action": "row 1", "force.0.condition": "amount < 200", "tune_by": "region"},
            "--force 'pass if amount < 200' --tune-by region",
        ),
        ({"min_share.1": "90%", "assure": "0.8"}, "--min-share pass=90% --assure 0.8"),
        ({"test_from.column": "day", "test_from.date": "2026-02-01"}, "--test-from day=2026-02-01"),
        ({"by.0": "region", "by.2": "split", "seed": "3"}, "--by region --by split --seed 3"),
        ({"in_sample": "yes", "vary.0": "fn", "volume": "1000"}, "--in-sample --vary fn --volume 1000"),
        ({"where": "region != 'east'", "prevalence": "2%"}, "--where \"region != 'east'\" --prevalence 2%"),
        (
            {"threshold.0": "0.30", "current": "new_model stated @ 0.3"},
            "--threshold 0.3 --current 0.3",
        ),
    ],
)
def test_boxes_are_the_command_s_options(desk, shell, typed, options):
    desk.edit(typed)
    ours = desk.answer().result
    assert ours.to_dict() == {key: x for key, x in shell.json(f"{CLAIMS} {options}").items() if key in ours.to_dict()}
    assert desk.errors() == {}
    assert shell.json(ours.reproduce.removeprefix("stakes "))["policies"] == ours.to_dict()["policies"]


def test_every_choice_of_today_s_policy_names_one(desk, cases):
    desk.bring("policy.0", "old.json", desk.answer() and desk.save("policy.json").decode())
    desk.bring("cases", "claims.csv", cases.write_csv().replace("investigate", "flag").replace("pay", "pass"))
    desk.edit({"decision.0": "today", "threshold.0": "40%"})
    references = []
    for choice in desk.session.inputs.settings["current"].lines[0][0].choices[1:]:
        desk.edit({"current": choice.value})
        references.append(desk.answer().result[desk.session.current.result.reference].rule)
    assert references == ["given", "stated", "stated", "always", "always"]


def test_a_column_whose_name_starts_with_row_is_not_taken_for_an_action(desk, cases):
    desk.bring("cases", "claims.csv", cases.rename({"day": "row date"}).write_csv())
    desk.edit({"by.0": "row date:week"})
    assert desk.session.job.keywords["by"] == ["row date:week"]


def test_the_cost_of_staff_is_an_amount_and_not_a_share(desk):
    desk.edit({"staff.action": "row 0", "staff.cases": "5", "staff.cost": "9%"})
    assert desk.errors() == {"staff": "This box takes an amount, not a share such as 9%."}


def test_outcomes_can_come_from_a_second_file(empty, cases, shell):
    empty.bring("cases", "scores.csv", cases.drop("outcome").write_csv())
    empty.bring("outcomes", "later.csv", cases["claim_id", "outcome"].reverse().write_csv())
    assert list(empty.session.inputs.remarks.needs) == ["on"]
    empty.edit({"on": "claim_id", "actual": "outcome", "positive": "fraud"})
    empty.edit({score_box(empty.session.form, "new_model"): "score"})
    empty.state("fraud", "valid", 0, 85, 500, 0)
    assert empty.answer().result.to_dict()["policies"] == shell.json(CLAIMS)["policies"]


def test_cases_without_an_outcome_need_no_costs(empty, cases, shell):
    outcome = pl.when(pl.col("today") == "pay").then("outcome").otherwise(pl.lit("unknown"))
    empty.bring("cases", "seen.csv", cases.with_columns(outcome=outcome).write_csv())
    empty.edit({"actual": "outcome"})
    empty.edit({"action.0": "investigate", "action.1": "pay", "decision.0": "today"})
    assert empty.session.inputs.grid.outcomes == ["fraud", "unknown", "valid"]
    empty.edit({"current": "today", "unobserved": "row 0", "positive": "fraud"})
    empty.edit({score_box(empty.session.form, "new_model"): "score"})
    empty.state("fraud", "valid", 0, 85, 500, 0)
    shell.write("costs.toml", "cost.investigate = { fraud = 0, valid = 85 }\ncost.pay = { fraud = 500, valid = 0 }")
    theirs = shell.json(
        "evaluate seen.csv --actual outcome --positive fraud --score new_model --costs costs.toml "
        "--decision today --current today --unobserved investigate"
    )
    assert empty.answer().result.to_dict()["policies"] == theirs["policies"]


def test_a_rare_outcome_gets_its_column_until_its_rows_are_left_out(empty):
    empty.bring("cases", "a.csv", "y,s\n" + "bad,0.9\ngood,0.1\n" * 30_000 + "open,0.5\n")
    empty.edit({"actual": "y"})
    assert empty.session.inputs.grid.outcomes == ["bad", "good", "open"]
    empty.edit({"where": "y != 'open'", "positive": "good"})
    assert empty.session.inputs.grid.outcomes == ["good", "bad"]


def test_a_file_replaced_under_its_own_name_is_read_again(desk, cases):
    with closing(JobRunner(lambda task, share: None)) as runner:
        assert runner.run(desk.session.job)["always pass"].cases == 4000
        desk.bring("cases", "claims.csv", cases.head(1000).write_csv())
        assert runner.run(desk.session.job)["always pass"].cases == 1000


def test_an_analysis_tells_its_progress_and_gives_way_to_a_newer_job(desk, monkeypatch):
    tasks, tell = [], Worker._on_progress

    def type_meanwhile(worker, task, share):
        tell(worker, task, share)
        tasks.append(worker.progress[0])
        desk.state("fraud", "valid", 0, 85, 900, 0)

    monkeypatch.setattr(Worker, "_on_progress", type_meanwhile)
    assert desk.answer() is None and desk.session.next_job
    assert set(tasks) == {"Reading"}, "a reading goes on for other costs, and the analysis stops"
    assert "--fn 900" in desk.answer().result.reproduce and "Analysing" in tasks


@pytest.mark.parametrize(
    ("typed", "place", "cause"),
    [
        ({"per": "day"}, "per", "has no meaning without Capacity"),
        ({"split": "split", "in_sample": "yes"}, "split", "Give only one of"),
        ({"by.0": "claim_id"}, "by", "claim_id"),
        ({"force.0.action": "row 0", "force.0.condition": "amount >"}, "force", "ends too early"),
        ({"force.0.action": "row 7", "force.0.condition": "amount > 1"}, "force", "That action has gone"),
        ({"budget": "1", "spend.0": "2", "spend.1": "2"}, "budget", "every action"),
        ({"seed": "1.5"}, "seed", "whole number"),
        ({"separator": "ab"}, "separator", "takes one character"),
        ({"actual": "claim_id"}, "actual", "claim_id"),
        ({"action.1": "Flag"}, "action.1", "Another action is called 'Flag'"),
        ({cell_box(1, "fraud"): "60%"}, cell_box(1, "fraud"), "Say what it is 60% of"),
        ({cell_box(1, "fraud"): "1 / 0"}, "costs", "divides by zero"),
        ({cell_box(1, "fraud"): "region"}, "costs", "'region'"),
        (
            {cell_box(0, "valid") + ".low": "90", cell_box(0, "valid") + ".high": "99"},
            cell_box(0, "valid"),
            "from at most 85 to at least 85",
        ),
        ({"estimate.0.name": "a", "estimate.0.value": "x"}, "estimate.0", "'x' is not a number"),
    ],
)
def test_an_error_goes_beside_its_box(desk, typed, place, cause):
    desk.edit(typed)
    assert desk.answer() is None
    assert list(desk.errors()) == [place] and cause in desk.errors()[place]


def test_a_costs_file_that_fails_changes_nothing_and_can_be_tried_again(desk):
    job = desk.session.job
    desk.bring("costs-file", "loans.toml", "cost.a = { bad = 1, good = 2 }\ncost.b = { bad = 3, good = 0 }")
    assert "loans.toml covers 'bad', 'good'" in desk.errors()["costs-file"] and desk.session.job == job
    desk.bring("costs-file", "costs.csv", ",check,pay\nfraud,1,(2)\nvalid,3,4\n")
    assert "Rows of the costs" in desk.errors()["costs-file"] and desk.session.job == job
    desk.edit({"costs-rows": "outcomes"})
    desk.press("load-costs")
    costs = desk.session.job.costs
    assert (costs.actions, costs.matrix(), desk.errors()) == (("check", "pay"), [[1, 3], [-2, 4]], {})


@pytest.mark.parametrize("names", [{}, {"action.0": "treat", "action.1": "wait"}])
@pytest.mark.parametrize(
    ("text", "outcomes"),
    [
        ("model,tp,fn,fp,tn\nA,70,30,90,810\n", ("positive", "negative")),
        ("actual \\ predicted,1,0\n1,70,30\n0,90,810\n", ("1", "0")),
    ],
)
def test_a_file_of_counts(empty, text, outcomes, names):
    empty.bring("cases", "A.csv", text)
    empty.edit({"positive": outcomes[0], **names})
    empty.state(*outcomes, 0, 30, 120, 0)
    assert empty.answer().result["A"].total_cost == 90 * 30 + 30 * 120


def test_a_few_cases_in_whole_numbers_are_not_taken_for_a_matrix(empty):
    empty.bring("cases", "few.csv", "id,bad,points\n1,0,700\n2,1,500\n3,0,650\n")
    assert empty.session.inputs.cases.names == ["id", "bad", "points"]


def test_a_knock_out_names_a_column_as_the_file_does(empty, cases):
    frame = cases.rename({"amount": "Claim amount"}).with_columns(note=pl.lit("Claim amount"))
    empty.bring("cases", "claims.csv", frame.write_csv())
    empty.edit({"actual": "outcome", "positive": "fraud"})
    empty.edit({score_box(empty.session.form, "new_model"): "score"})
    empty.state("fraud", "valid", 0, 85, 500, 0)
    empty.edit({"force.0.action": "row 1", "force.0.condition": "Claim amount < 200 and note == 'Claim amount'"})
    assert empty.answer().opening.action[0].startswith("First pass if Claim amount < 200 and note == 'Claim amount'.")


def test_a_note_calls_an_option_by_its_label(empty):
    empty.press("paste")
    empty.edit({"matrix.0": "actual \\ predicted,1,0\n1,70,30\n0,10,90\n", "positive": "1"})
    empty.state("1", "0", 0, 30, 120, 0)
    assert empty.answer() and "rates with “Share of positives in real life”: a table under the headings" in empty.page


def test_counts_typed_with_spaces_have_two_outcomes(empty):
    empty.press("paste")
    empty.edit({"matrix.0": "model tp fn fp tn\nA 70 30 90 810\nB 55 45 20 880"})
    empty.state("positive", "negative", 0, 30, 120, 0)
    assert empty.answer().result["B"].total_cost == 20 * 30 + 45 * 120


def test_a_filter_on_rows_names_a_column_as_the_file_does(empty, cases):
    empty.bring("cases", "claims.csv", cases.rename({"amount": "Claim amount"}).write_csv())
    empty.edit({"actual": "outcome", "positive": "fraud", "where": "Claim amount > 200"})
    empty.edit({score_box(empty.session.form, "new_model"): "score"})
    empty.state("fraud", "valid", 0, 85, 500, 0)
    assert empty.errors() == {}
    assert empty.answer().result.policies[0].cases == (cases["amount"] > 200).sum()


@pytest.mark.parametrize("choice", ["", "new_model tuned"])
def test_the_page_has_one_chart_of_cost_against_threshold_whichever_rule_is_chosen(desk, choice):
    desk.edit({score_box(desk.session.form, "old_model"): "score"})
    desk.edit({"choose": choice})
    answered = desk.answer()
    assert len(answered.plain.models) == 2
    assert [place for place, chart in answered.charts.items() if "Along the curve" in chart.note] == ["curve"]
