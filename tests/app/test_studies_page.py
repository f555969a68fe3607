"""Studies and saved policies, in a real browser."""

from pathlib import Path

import polars as pl
import pytest

pytestmark = pytest.mark.browser

CLAIMS = "evaluate claims.csv --actual outcome --positive fraud --score new_model --fp 85 --fn 500"
OPEN = "Study or saved policy to open"


def test_a_saved_study_comes_back_with_its_capacity(user, cases):
    user.start_on_claims()
    user.state(flag={"fraud": 0, "valid": 85}, **{"pass": {"fraud": 500, "valid": 0}})
    user.enter({"Capacity: flag": 100})
    assert user.text("#saved") == "Unsaved work"
    study = user.save("Save the study")
    user.page.wait_for_selector("#saved:text-is('Saved')")
    user.enter({OPEN: study})
    assert user.text("#start h2") == "claims.csv"
    user.enter({"File for claims.csv": Path("claims.csv")})
    user.agrees_with(f"{CLAIMS} --capacity 100")


def test_a_saved_policy_is_watched_on_cases_whose_last_outcomes_are_missing(user, shell, cases):
    shell.run(f"{CLAIMS} --save p.json")
    is_late = pl.col("day").cast(pl.String) >= "2026-02-05"
    cases.with_columns(outcome=pl.when(~is_late).then("outcome")).write_csv("later.csv")
    user.enter({OPEN: Path("p.json")})
    user.enter({"File for the cases": Path("later.csv"), "Date of each case": "day", "Period": "week"})
    user.press("Review the rule")
    assert "Outcomes come within" in user.text("#error-review")
    user.enter({"Outcomes come within": "7d"})
    user.press("Review the rule")
    printed = shell.run("monitor p.json later.csv --date day --every week --matures 7d").words
    assert user.page.locator("#reviewed p").first.inner_text() in printed
    assert "The rule is holding" in user.save("Save the review, with its charts").read_text()
    user.enter({"Period": "day"})
    assert user.text("#reviewed") == ""
