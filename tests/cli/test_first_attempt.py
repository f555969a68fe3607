"""The two helps, and what a command that lacks options is told."""

import re
import subprocess
import sys

import polars as pl
import pytest

from stakes.api.options.evaluation import EvaluateOptions
from stakes.cli.main import COMMANDS

ROWS = """id,day,outcome,risk,amount,won
a1,2026-01-01,bad,0.9,"1,200.50",1
a2,2026-01-02,good,0.2,30,0
a3,2026-01-03,good,0.4,45,NA
a4,2026-01-04,bad,0.7,8,1
"""


def told(shell, line):
    done = shell.attempt(line)
    assert (done.status, done.out) == (2, "")
    return " ".join(done.err.replace("\\\n", "").split())


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_the_short_help_fits_a_screen(shell, command):
    lines = shell.run(f"{command} -h").out.splitlines()
    assert len(lines) <= 24
    assert max(map(len, lines)) <= 80
    assert "--help" in lines[-1]


def test_the_long_help_has_every_option_under_its_purpose(shell):
    sections = dict(re.findall(r"^(\w.*):\n((?:  .*\n)+)", shell.run("evaluate --help").out, re.MULTILINE))
    for group in EvaluateOptions.groups():
        listed = re.findall(r"^  --([\w-]+)", sections[group.title], re.MULTILINE)
        assert [name.replace("-", "_") for name in listed if name not in ("json", "save-study")] == list(
            group.declared()
        )
    assert "--fp X" in sections["The costs"]


def test_the_short_help_imports_no_numeric_library():
    command = [sys.executable, "-X", "importtime", "-m", "stakes", "evaluate", "-h"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert not re.search(r"\| +(numpy|polars|scipy)$", imported, re.MULTILINE)


@pytest.mark.parametrize("name", ["c.csv", "c.parquet", "c.xlsx", "c.jsonl"])
def test_a_bare_attempt_lists_the_columns_and_all_that_is_missing(shell, name):
    frame = pl.read_csv(ROWS.encode(), null_values="NA")
    {"csv": frame.write_csv, "parquet": frame.write_parquet, "xlsx": frame.write_excel, "jsonl": frame.write_ndjson}[
        name[2:]
    ](name)
    text = told(shell, f"evaluate {name}")
    assert text.startswith("Error: evaluate still needs --actual, --positive, --score, --fp and --fn.")
    kinds = (
        "'outcome' 'bad' or 'good' 'won' '0' or '1' 'risk' numbers from 0 to 1 'amount' numbers 'day' dates 'id' text"
    )
    assert f"Column Holds {kinds}" in text
    assert "--lower-is-positive" in text
    assert text.endswith(
        f"stakes evaluate {name} --actual OUTCOME_COLUMN --positive POSITIVE_LABEL --score SCORE_COLUMN "
        "--fp YOUR_FP_COST --fn YOUR_FN_COST"
    )


@pytest.mark.parametrize(
    ("options", "missing"),
    [
        ("--actual outcome", "--positive, --score, --fp and --fn"),
        ("--actual won", "--score, --fp and --fn"),
        ("--actual won --score risk --fp 1", "--fn"),
        ("--actual outcome --positive bad --costs k.toml", "--score"),
        ("--actual won --show gains", "--score"),
        ("--score risk --fp 1 --fn 5", "--actual and --positive"),
    ],
)
def test_just_what_is_missing_is_named(shell, options, missing):
    shell.write("c.csv", ROWS)
    text = told(shell, f"evaluate c.csv {options}")
    assert f"still needs {missing}." in text
    assert f"stakes evaluate c.csv {options} --" in text


def test_the_completed_command_runs(shell):
    shell.write("my cases.csv", ROWS)
    command = told(shell, "evaluate --where 'risk > 0' -- 'my cases.csv'").split("capitals: stakes ")[1]
    for word in ("outcome", "bad", "risk", "1", "5"):
        command = re.sub(r"[A-Z]+(_[A-Z]+)+", word, command, count=1)
    assert shell.json(command.replace(" -- ", " ")) == shell.json(
        "evaluate 'my cases.csv' --where 'risk > 0' --actual outcome --positive bad --score risk --fp 1 --fn 5"
    )
    assert shell.attempt(command).status == 0


def test_a_mistyped_outcome_is_named_too(shell):
    shell.write("c.csv", ROWS)
    assert "'outcom', which is not among the columns" in told(shell, "evaluate c.csv --actual outcom")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("-", "Standard input was not read"),
        ("gone.csv", "gone.csv"),
        ("empty.csv", "empty"),
        ("header.csv", "'a', 'b' empty"),
        ("binary.csv", "not a table"),
        ("header.csv --sheet x", "--sheet has no effect"),
    ],
)
def test_a_file_that_cannot_be_listed_still_gets_the_command(shell, line, words):
    for name, content in {"empty.csv": "", "header.csv": "a,b\n", "binary.csv": "\x01\0\0\x02\x03"}.items():
        shell.write(name, content)
    text = told(shell, f"evaluate {line}")
    assert words in text.split("--actual:")[0]
    assert text.endswith("--fn YOUR_FN_COST")


def test_only_the_start_of_a_long_file_is_read_and_it_says_so(shell):
    shell.write("c.csv", "y,s\n" + "a,0.5\nb,0.25\n" * 40_000 + "c,1\n")
    assert "Holds, in the first 50,000 rows 'y' 'a' or 'b'" in told(shell, "evaluate c.csv")


def test_a_wide_file_is_listed_briefly(shell):
    pl.DataFrame({f"x{i}": [i, i + 1, i + 2 * (i % 2)] for i in range(2, 502)}).write_csv("c.csv")
    lines = shell.attempt("evaluate c.csv").err.splitlines()
    assert len(lines) < 45
    assert "c.csv has 500 columns:" in lines


def test_names_and_values_stay_text(shell):
    shell.write("c.csv", "\x1b[31my,s\n\x1b[2Ja,1\n\u202eb,2\n")
    err = shell.attempt("evaluate c.csv --where '\x1b[0m\n'").err
    assert not {"\x1b", "\u202e"} & set(err)
    assert "\\x1b[31my" in err


def test_compare_names_the_counts_and_the_costs_at_once(shell):
    shell.refuses("compare --fp 1", "--counts", "Also state --fn")
