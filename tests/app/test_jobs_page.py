"""Whole jobs in Chromium, from upload to download. The figures are those of the command."""

import json
from pathlib import Path

import openpyxl
import polars as pl

import stakes
from stakes.cli.simulated import COSTS

CLAIMS = "evaluate claims.csv --actual outcome --positive fraud --score new_model"
PLAIN = {"flag": {"fraud": 0, "valid": 85}, "pass": {"fraud": 500, "valid": 0}}


def test_a_file_of_scores(user, shell, cases):
    user.enter({"File of cases": Path("claims.csv")})
    assert "4,000 rows, 10 columns" in user.text("#at-cases")
    assert cases["claim_id"][0] in user.text("#first-rows")
    likely = user.page.locator("optgroup[label=Likely] option").all_text_contents()
    assert likely == ["outcome (fraud, valid)", "today (investigate, pay)"]

    assert user.box("What really happened").input_value() == ""
    user.enter({"What really happened": "outcome (fraud, valid)"})
    assert user.page.locator("[name=positive]:checked").count() == 0
    user.enter({"fraud": True})
    user.state(**PLAIN)
    assert user.text("#blocked") == "No answer yet. Say which way a score runs."

    user.enter({"new_model": "Higher means more likely fraud", "points": "Lower means more likely fraud"})
    user.press("Judge on the other rows")
    line = f"{CLAIMS} --lower-is-positive points --split split --fp 85 --fn 500"
    user.agrees_with(line)
    user.page.wait_for_selector("#plot-answer:not(.old) img")

    shell.run(f"{line} --save theirs.json --report theirs.xlsx")
    assert json.loads(user.save("Policy").read_text()) == json.loads(Path("theirs.json").read_text())
    ours, theirs = (openpyxl.load_workbook(x, data_only=True)["Ledger"] for x in (user.save("Workbook"), "theirs.xlsx"))
    assert list(ours.values) == list(theirs.values)
    memo = user.save("Memo").read_text()
    assert f"<h1>{user.text('#answer h1')}</h1>" in memo and "stakes evaluate claims.csv" in memo
    assert "stakes-app-" not in memo

    user.enter({"Database": "sqlite"})
    assert user.save("SQL").read_text() == shell.run("sql theirs.json --dialect sqlite").out
    cases.drop("outcome").tail(300).write_csv("new.csv")
    user.enter({"File of new cases": Path("new.csv")})
    shell.run("apply theirs.json new.csv -o theirs.csv")
    assert user.save("Save the decisions").read_text() == Path("theirs.csv").read_text()

    user.enter({"Cost of pass if fraud": 900})
    assert user.page.locator("#decided").count() == 0
    user.press("Decide new.csv with this rule")
    assert user.save("Save the decisions").read_text() != Path("theirs.csv").read_text()


def test_a_pasted_matrix(user, shell):
    user.press("Paste a confusion matrix")
    user.enter({"Confusion matrix": "\tbad\tgood\nbad\t70\t30\ngood\t90\t810\n", "Name of the model": "A"})
    assert user.text("#blocked") == "No answer yet. Say what the rows of the matrix are."
    user.enter({"Actual outcomes": True, "bad": True})
    assert user.text("#as-read") == "A Really bad Really good Says bad 70 90 Says good 30 810"
    user.press("Add another model's matrix")
    user.enter(
        {"Confusion matrix 2": "          Reference\nPrediction bad good\n      bad   55   20\n      good  45  880"}
    )
    user.state(**{"flag": {"bad": 0, "good": 30}, "pass": {"bad": 120, "good": 0}})

    # 20 x 30 + 45 x 120 and 90 x 30 + 30 x 120, against 100 x 120.
    assert user.text("#answer tbody tr").startswith("model 2 6,000 6,000 7.5% 55% 93.5% A 6,300 5,700")
    user.save("A.txt"), user.save("model 2.txt")
    user.agrees_with("compare A.txt 'model 2.txt' --counts-rows outcomes --positive bad --fp 30 --fn 120")
    assert "Counts hold no rule" in user.text("#deploy")
    assert "Use model 2" in user.save("Memo").read_text()


def test_three_actions_with_amounts_and_a_capacity(user, shell, cases):
    user.start_on_claims()
    user.enter({"Action 1": "investigate", "Action 2": "pay", "Unit": "EUR"})
    user.press("Add an action")
    user.page.keyboard.type("call")
    user.state(
        investigate={"fraud": 60, "valid": 85},
        pay={"fraud": "0.6 * amount", "valid": 0},
        call={"fraud": "10 + 0.3 * amount", "valid": 10},
    )
    user.enter({"Capacity: investigate": 5, "Limit is for each": "day", "Break down by": "region"})
    shell.write(
        "theirs.toml",
        'unit = "EUR"\ncost.investigate = { fraud = 60, valid = 85 }\n'
        'cost.pay = { fraud = "0.6 * amount", valid = 0 }\n'
        'cost.call = { fraud = "10 + 0.3 * amount", valid = 10 }',
    )
    user.save("Costs file")
    user.agrees_with(f"{CLAIMS} --costs theirs.toml --capacity investigate=5 --per day --by region --save theirs.json")
    assert "north" in user.text("#asked-for")

    user.enter({"File of new cases": Path("claims.csv")})
    decided = pl.read_csv(user.save("Save the decisions"))
    assert decided.filter(decision="investigate").group_by("day").len()["len"].max() == 5
    shell.run("apply theirs.json claims.csv -o theirs.csv")
    assert decided.equals(pl.read_csv("theirs.csv"))

    user.press("Remove investigate")
    assert "an action that has gone" in user.error_at("Capacity: (gone)")


def test_a_messy_workbook(user, cases):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Claims")
    for row in (["Claims, first quarter"], [], ["Claim", "Claim\namount", "Outcome", "Risk points"]):
        sheet.append(row)
    for number, (claim, amount, outcome, points) in enumerate(
        cases["claim_id", "amount", "outcome", "points"][:900].rows()
    ):
        sheet.append(
            [claim, f"${amount:,.2f}", outcome.title() + " " * (number % 2), "#N/A" if number == 7 else points]
        )
    sheet.append(["Grand total", 123456])
    book.save("messy.xlsx")

    user.enter({"File of cases": Path("messy.xlsx")})
    assert user.text("#blocked") == "No answer yet. Pick the sheet that holds the cases."
    user.enter({"Sheet": "Claims", "What really happened": "Outcome (Fraud, Valid)", "Fraud": True})
    user.enter({"Risk points": "Lower means more likely Fraud"})
    user.state(**{"flag": {"Fraud": 0, "Valid": "30,5"}, "pass": {"Fraud": "=0.6 * Claim amount", "Valid": 0}})
    assert "Read as 30.5." in user.text("#grid") and "Read as 0.6 * `Claim amount`." in user.text("#grid")
    assert "1 missing value, in row 11" in user.error_at("Risk points")

    user.page.locator(".error").get_by_role("link", name="Skip incomplete rows").click()
    user.page.keyboard.press("Space")
    user.agrees_with(
        "evaluate messy.xlsx --sheet Claims --actual Outcome --positive Fraud --lower-is-positive 'Risk points' "
        "--fp 30.5 --fn '0.6 * `Claim amount`' --drop-missing"
    )
    assert "Judged on 899 cases" in user.text("#answer")
    user.enter({"Format of the decisions": "Excel workbook", "File of new cases": Path("messy.xlsx")})
    assert "missing value" in user.error_at("File of new cases")


def test_the_demo_a_cutoff_and_a_pin(user, shell):
    user.press("Take the demo")
    user.save("Costs file"), user.save("claims.csv")
    user.agrees_with("demo")
    saves = user.text("#answer dd:first-of-type")

    user.press("Pin to compare")
    user.enter({"Capacity: investigate": 30})
    now = user.text("#answer dd:first-of-type")
    assert user.text("#pinned .marked") == "Capacity investigate=15 investigate=30"
    assert now != saves and f"Saves {saves} {now}" in user.text("#pinned")

    user.page.wait_for_selector("#plot-curve:not(.old) #slider")
    slider = user.box("Cutoff on the curve")
    slider.click(position={"x": slider.bounding_box()["width"] / 2, "y": 30})
    low, high = (float(slider.get_attribute(end)) for end in ("min", "max"))
    cutoff = user.box("Cutoff").input_value()
    assert abs(float(cutoff) - (low + high) / 2) < 0.02
    tried = user.text("#tried .marked")
    assert tried.startswith(f"new_model, cut at {cutoff} ") and "--threshold" not in user.command
    user.enter({"Cutoff": "0.25"})
    assert slider.input_value() == "0.25"
    user.enter({"Cutoff": cutoff})
    recommended = user.text("#answer h1")
    user.press("Use this cutoff")
    assert user.text("#answer h1") == f"The chosen rule: new_model, cut at {cutoff}"
    line = (
        "evaluate claims.csv --actual outcome --positive fraud --score old_model --score new_model "
        "--costs stakes-demo/costs.toml --split split --capacity 30 --per day"
    )
    user.agrees_with(f"{line} --by-eye {cutoff} --choose 'new_model stated @ {cutoff}'")
    assert json.loads(user.save("Policy").read_text())["name"] == f"new_model stated @ {cutoff}"

    user.box("Rule to use").select_option("old_model tuned")
    user.agrees_with(f"{line} --choose 'old_model tuned'")
    user.enter({"old_model": "Not used"})
    assert "no longer among the choices" in user.error_at("Rule to use") and not user.looks_current
    user.press("Go back to the recommended rule")
    assert user.text("#answer h1") == recommended and user.looks_current

    user.enter({"File of cases": Path("claims.csv"), "What really happened": "outcome (fraud, valid)", "fraud": True})
    assert user.box("Cost of flag if fraud").input_value() == ""


def test_profits_with_a_range_and_a_costs_file(user, shell, cases):
    user.start_on_claims()
    user.enter({"Profits": True, "Action 1": "check", "Give ranges": True})
    user.state("Profit", **{"check": {"fraud": "amount", "valid": -85}, "pass": {"fraud": 0, "valid": 0}})
    user.enter({"Profit of check if valid: low": -100, "Profit of check if valid: high": -50})
    shell.write(
        "theirs.toml",
        'parameters."profit of check if valid" = { value = -85, low = -100, high = -50, '
        'label = "profit of check if valid" }\n'
        'profit.check = { fraud = "amount", valid = "`profit of check if valid`" }\n'
        "profit.pass = { fraud = 0, valid = 0 }",
    )
    user.save("Costs file")
    user.agrees_with(f"{CLAIMS} --costs theirs.toml")
    assert "Ledger" in openpyxl.load_workbook(user.save("Workbook"))

    shell.write("costs.toml", COSTS)
    user.enter({"Load a costs file": Path("costs.toml")})
    assert user.box("Cost of investigate if valid").input_value() == "review + 25"
    saved = user.save("Costs file")
    assert shell.json(f"{CLAIMS} --costs {saved}") == shell.json(f"{CLAIMS} --costs costs.toml")
    user.agrees_with(f"{CLAIMS} --costs costs.toml")


def test_three_outcomes(user, shell):
    shares = [(0.7, 0.2, 0.1), (0.2, 0.6, 0.2), (0.1, 0.3, 0.6)]
    rows = [("abc"[(i + (i % 7 == 0)) % 3], *shares[i % 3]) for i in range(210)]
    pl.DataFrame(rows, ["class", "p_a", "p_b", "p_c"], orient="row").write_parquet("three.parquet")
    user.enter({"File of cases": Path("three.parquet"), "What really happened": "class"})
    user.press("Use p_a, p_b, p_c")
    assert user.box("Probability of b").input_value() == "p_b"
    user.state(**{action: {y: 5 * (y != action) for y in "abc"} for action in "abc"})
    # One case in seven is wrong, at 5 each.
    assert "0.7143 cost units a case" in user.text("#answer")
    user.agrees_with(f"evaluate three.parquet --actual class --probabilities p_{{}} --costs {user.save('Costs file')}")


def test_a_case_can_be_tried_beside_the_map_of_the_rule(user, cases):
    user.start_on_claims()
    user.state(flag={"fraud": 0, "valid": 85}, **{"pass": {"fraud": "0.6 * amount", "valid": 0}})
    user.page.locator("#plot-map").scroll_into_view_if_needed()
    user.page.wait_for_selector("#plot-map img")
    policy = stakes.load_policy(user.save("Policy"))
    # Passing costs 0.6 x 2,000 x the chance, and flagging 85 x the rest, so they meet near 0.066.
    for score, wanted in [(0.02, "pass"), (0.2, "flag")]:
        user.enter({"new_model of the case": score, "amount of the case": 2000})
        assert user.text(".try-case-result b") == f"Decision: {wanted}"
        assert policy.decide_one({"new_model": score, "amount": 2000}) == wanted
    # The file has decimal points. An amount of 2 would be passed.
    user.enter({"amount of the case": "2,000"})
    assert user.text(".try-case-result b") == "Decision: flag"
    assert "Read as 2000, not 2, going by the numbers of claims.csv." in user.text(".try-case")
    user.enter({"amount of the case": "50.000"})
    assert "Could be 50000 or 50." in user.text(".try-case")
