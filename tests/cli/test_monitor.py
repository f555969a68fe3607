"""`stakes monitor` as a scheduler runs it: its status, the files that it reads, its refusals and its page."""

import json
import re
from pathlib import Path

import polars as pl
import pytest
from monitored_cases import USUAL, blank_where, look, policy, weeks

LINE = "monitor p.json now.csv --frequency n --date day"
RIPE = f"{LINE} --every week --matures 0d --as-of 2026-12-31"
BROKEN = (400, 100, 200, 300)


@pytest.fixture(autouse=True)
def files(shell):
    policy().save("p.json")
    weeks(USUAL, USUAL).write_csv("now.csv")


@pytest.mark.parametrize(
    ("counts", "status", "verdict", "opening"),
    [
        (
            USUAL,
            0,
            "holding",
            "The rule is holding. From 2026-W02 to 2026-W03 it cost 0.35 cost units a case, against 0.35",
        ),
        (
            BROKEN,
            1,
            "missed",
            "The rule has missed its promise since 2026-W03. In 2026-W03 it cost 1.1 cost units a case",
        ),
    ],
)
def test_the_text_the_json_and_the_status_agree(shell, counts, status, verdict, opening):
    (cases := weeks(USUAL, counts)).write_csv("now.csv")
    text, data = shell.attempt(RIPE), shell.attempt(f"{RIPE} --json")
    assert (text.status, data.status, json.loads(data.out)["verdict"]) == (status, status, verdict)
    assert text.words.startswith(opening) and max(map(len, text.out.splitlines())) <= 80
    assert json.loads(data.out)["periods"] == look(cases).to_dict()["periods"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("", ["outcomes in 'y'", "--matures 90d"]),
        ("--matures 90", ["--matures takes days or weeks"]),
        ("--matures 3m", ["--matures takes days or weeks"]),
        ("--matures 0d --as-of 01/04/2026", ["--as-of takes a date"]),
        ("--matures 0d --as-of 2026-02-30", ["--as-of takes a date"]),
        ("--matures 0d --every year", ["day, week or month"]),
        ("--seen flag", ["--seen", "needs --matures"]),
        ("--matures 0d --seen review", ["--seen names 'review'"]),
        ("--matures 0d --seen flag --seen pass", ["names every action"]),
        ("--matures 0d --trust s", ["--trust has no effect"]),
        ("--matures 0d --per day", ["--per has no effect"]),
        ("--matures 0d --on id", ["--on has no effect"]),
        ("--matures 0d --actual s", ["'s' holds '0.8'", "Leave an outcome"]),
        ("--matures 0d --report r.xlsx", ["must end in .html"]),
    ],
)
def test_a_wrong_or_idle_option_is_refused(shell, options, words):
    shell.refuses(f"{LINE} {options}", *words)


def test_the_dates_must_be_named_and_plausible(shell):
    shell.refuses("monitor p.json now.csv", "--date")
    shell.write("now.csv", "day,s,y,n\n2026-01-05,0.8,1,5\n9999-12-31,0.8,0,5\n")
    shell.refuses(f"{LINE} --matures 90d", "9999-12-31", "--as-of")


def test_more_periods_than_the_limit_are_refused(shell):
    weeks(*[USUAL] * 1001).write_csv("now.csv")
    shell.refuses(RIPE, "1,001 weeks", "--every")


def test_a_mature_case_needs_its_outcome(shell):
    blank_where(weeks(USUAL, USUAL), pl.col("day").dt.day() > 5).write_csv("now.csv")
    shell.refuses(RIPE, "1,000 cases in mature periods, first in 2026-W03", "--matures", "--drop-missing")
    assert [x["cost_per_case"] for x in shell.json(f"{RIPE} --drop-missing")["periods"]] == [0.35, None]
    blank_where(weeks(USUAL), pl.col("s") < 0.5).write_csv("now.csv")
    shell.refuses(f"{RIPE} --drop-missing", "--seen 'flag'")
    blank_where(weeks(USUAL), pl.col("y") == 0).write_csv("now.csv")
    shell.refuses(f"{RIPE} --drop-missing", "All the others have the outcome '1'")


def test_daily_files_with_outcomes_so_far_give_what_one_file_does(shell):
    cases = weeks(USUAL, BROKEN, USUAL).with_row_index("id")
    blank_where(cases, pl.col("id") >= 8).write_csv("now.csv")
    Path("daily").mkdir()
    for (day,), own in cases.drop("y").group_by("day"):
        own.write_csv(f"daily/{day}.csv")
    cases.head(8).select("id", "y").reverse().write_csv("outcomes.csv")
    options = "--frequency n --date day --every week --matures 1d --json"
    whole, joined = (
        json.loads(shell.attempt(f"monitor p.json {source} {options}").out)
        for source in ("now.csv", "daily --outcomes outcomes.csv --on id")
    )
    assert joined["periods"] == whole["periods"] and [x["cost_per_case"] for x in whole["periods"]] == [0.35, 1.1, None]


@pytest.mark.parametrize("gap", ["", "NA", " ", "NULL"])
def test_months_and_gaps_as_people_write_them(shell, gap):
    shell.write("now.csv", f"day;s;y;n\nJan 2026;0,8;yes;4\nJan 2026;0,1;no;6\nFeb 2026;0,8;{gap};5\n")
    found = shell.json(f"{LINE} --matures 0d")
    assert [(x["period"], x["cases"], x["positives"]) for x in found["periods"]] == [
        ("2026-01", 10, 4),
        ("2026-02", 5, None),
    ]


def test_the_page_has_each_measure_keeps_text_as_text_and_hides_small_groups(shell):
    shop = pl.when(pl.col("n") == 3).then(pl.lit("tiny")).otherwise(pl.lit("<script>$x$"))
    weeks(USUAL, (400, 3, 200, 300), USUAL, shop=shop).write_csv("now.csv")
    line = f"{LINE} --every week --matures 0d --by shop --report r.html"
    assert shell.attempt(line).status == 1
    page = Path("r.html").read_text()
    assert "<h1>The rule has missed its promise since 2026-W03</h1>" in page and "2026-W04*" in page
    assert len(re.findall('alt="Chart: ', page)) == 5 and "--report r.html" in page
    assert "<script" not in page and "&lt;script&gt;$x$" in page and not re.search("https?:", page)
    assert "tiny" not in page


def test_the_page_replaces_no_input(shell):
    Path("now.html").write_text(Path("now.csv").read_text())
    shell.refuses("monitor p.json now.html --date day --matures 0d --report now.html", "is an input")
