"""`--outcomes`. The cases are (1, 0.9), (0, 0.2), (1, 0.4) and (0, 0.6): the best cut is 0.4, at a cost of 1."""

import hashlib
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from stakes import Costs, StakesError, evaluate

SCORES, LABELS = "id,s\na,0.9\nb,0.2\nc,0.4\nd,0.6\n", "id,y\nd,0\nc,1\nb,0\na,1\n"
ASKED = "--actual y --score s --fp 1 --fn 5"
LINE = f"evaluate s.csv --outcomes y.csv --on id {ASKED} --in-sample"


@pytest.fixture
def files(shell):
    def write(scores=SCORES, labels=LABELS):
        shell.write("s.csv", scores)
        shell.write("y.csv", labels)
        return shell

    return write


def best(found):
    return found["s tuned"]["threshold"], found["s tuned"]["total_cost"], found["s tuned"]["cases"]


@pytest.mark.parametrize(
    ("scores", "labels"),
    [
        (SCORES, LABELS),
        (SCORES, "\ufeffOutcomes to date\r\n\r\nY;ID\r\nNo; d\r\nYes;c \r\n\r\nNo;b\r\nYes;a\r\n"),
        ("id,s\n1,0.9\n2,0.2\n3,0.4\n4,0.6\n", "id,y\n4.0,0\n3.0,1\n2.0,0\n1.0,1\n"),
        (SCORES, "id;y;s\nd;0;0,60\nc;1;0,4\nb;0;0,2\na;1;0,9\n"),
        (LABELS, SCORES),
    ],
)
def test_a_key(files, scores, labels):
    assert best(files(scores, labels).json(LINE)) == (0.4, 1, 4)


def test_each_file_has_its_own_decimal_mark(files):
    shell = files("id;s\na;0,9\nb;0,2\nc;0,4\nd;0,6\n", "id,y,loss\nd,0,1.000\nc,1,2.125\nb,0,1.000\na,1,1.250\n")
    assert shell.json(LINE.replace("--fn 5", "--fn loss"))["always pass"]["total_cost"] == 3.375


def test_the_names_of_probabilities_wait_for_the_joined_outcomes(files):
    shell = files("id,s_1,s_0\na,0.9,0.1\nb,0.2,0.8\nc,0.4,0.6\nd,0.6,0.4\n")
    assert best(shell.json(LINE.replace("--score s", "--probabilities 's_{}'"))) == (0.4, 1, 4)


def test_by_position(files):
    line = LINE.replace("--on id", "--on position")
    assert best(files(labels="y\n1\n0\n1\n0\n").json(line)) == (0.4, 1, 4)
    files(labels="y\n1\n0\n1\n").refuses(line, "s.csv has 4", "has 3")
    # A dropped outcome takes its own case with it, and shifts no other.
    shell = files(SCORES.replace("b,", "x,0.1\nb,"), "y\n1\n\n0\n1\n0\n")
    shell.refuses(line, "y.csv", "row 3")
    assert best(shell.json(f"{line} --drop-missing")) == (0.4, 1, 4)
    files("position,s\n1,0.9\n2,0.1\n", "position,y\n2,0\n1,1\n").refuses(line, "--on position=position")


@pytest.mark.parametrize(
    ("scores", "labels", "words"),
    [
        (SCORES, LABELS + "c,0\n", ["y.csv", "'c'", "rows 3 and 6"]),
        (SCORES + "a,0.3\n", LABELS, ["s.csv", "'a'", "rows 2 and 6"]),
        (SCORES + "K9,0.3\n", LABELS, ["s.csv has 1 row", "'K9'"]),
        (SCORES, LABELS + "K9,1\n", ["y.csv (--outcomes) has 1 row", "'K9'"]),
        (SCORES + ",0.3\n", LABELS, ["s.csv has no key", "row 6"]),
        (SCORES, LABELS.replace("c,1", "c,"), ["y.csv: column 'y'", "row 3"]),
        (SCORES, "key,y\na,1\n", ["y.csv has no column 'id' (--on)"]),
        ("key,s\na,1\n", LABELS, ["s.csv has no column 'id' (--on)"]),
        (SCORES, "id,label\na,1\n", ["s.csv lacks 'y'", "y.csv has no column 'y'"]),
        (SCORES, "id,y\n", ["no rows"]),
        (SCORES, "id,y\na,1\nc,1\n", ["'b', 'd'", "lists only the outcome '1'"]),
        (SCORES, "account,y\na,1\n", ["--on A=B"]),
        ("id,s,y\na,0.9,1\n", LABELS, ["--outcomes has no effect"]),
    ],
)
def test_refusals(files, scores, labels, words):
    files(scores, labels).refuses(LINE, *words)


def test_options_that_need_each_other(files):
    shell = files()
    shell.refuses(f"evaluate s.csv {ASKED} --outcomes y.csv", "--on")
    shell.refuses(f"evaluate s.csv {ASKED} --on id", "--outcomes")
    shell.refuses(f"evaluate s.csv {ASKED} --outcomes y.csv --on position --test s.csv", "Join on a key")
    shell.refuses(f"evaluate - {ASKED} --outcomes - --on id", "only once")
    shell.refuses(f"{LINE} --save y.csv", "input")


def test_unmatched_rows_are_dropped_only_on_request(files):
    found = files(SCORES + "e,0.5\n,0.5\nh,0.5\n", LABELS + "f,1\n,1\nh,\n").json(f"{LINE} --drop-missing")
    assert (*best(found), found["dropped_rows"]) == (0.4, 1, 4, 5)


def test_a_condition_on_both_files(files):
    scores = "id,s,model\na,0.9,new\na,0.1,old\nb,0.2,new\nc,0.4,new\nd,0.6,new\ne,,new\nf,0.5,old\ng,0.5,new\n"
    labels = "id,y,seen\nd,0,new\nc,1,new\nb,0,new\na,1,new\ne,unknown,new\ng,7,old\nz,unknown,new\n"
    found = files(scores, labels).json(f"{LINE} --where \"model == 'new' and y != 'unknown' and seen == model\"")
    assert best(found) == (0.4, 1, 4)
    assert "--where left out 4 of the 8 rows of s.csv." in [caveat["message"] for caveat in found["caveats"]]
    files(labels=LABELS.replace("c,1", "c,")).refuses(f"{LINE} --where 'y < 2'", "y.csv (--outcomes), row 3", "missing")


def test_the_test_file_takes_its_outcomes_from_there_too(files):
    shell, line = files(labels=LABELS + "e,1\nf,0\n"), LINE.replace("--in-sample", "--test t.csv")
    shell.write("t.csv", "id,s\nf,0.1\ne,0.3\n")
    assert best(shell.json(line)) == (0.4, 5, 2)
    shell.write("t.csv", "id,s\nf,0.1\ne,0.3\na,0.9\n")
    shell.refuses(line, "'a'", "more than once")


def test_both_files_are_in_the_audit_trail(files, monkeypatch):
    shell = files()
    with open("s.csv") as scores:
        monkeypatch.setattr(sys, "stdin", scores)
        shell.run(f"{LINE.replace('s.csv', '-')} --report memo.md")
    memo = Path("memo.md").read_text(encoding="utf-8")
    for fact in ("y.csv, 4 rows", *(hashlib.sha256(Path(x).read_bytes()).hexdigest() for x in ("s.csv", "y.csv"))):
        assert fact in memo


def test_sheets_of_one_workbook(shell):
    def save(sheets):
        with xlsxwriter.Workbook("c.xlsx") as book:
            for name, text in sheets.items():
                pl.read_csv(text.encode()).write_excel(book, name)

    line = f"evaluate c.xlsx --outcomes c.xlsx --on id {ASKED} --in-sample"
    save({"scores": SCORES, "labels": LABELS})
    assert best(shell.json(line)) == (0.4, 1, 4)
    save({"old": SCORES, "new": SCORES, "labels": LABELS})
    shell.refuses(line, "--sheet")
    assert best(shell.json(f"{line} --sheet new")) == (0.4, 1, 4)


@pytest.mark.parametrize("kind", [dict, pl.DataFrame, pl.LazyFrame, pd.DataFrame])
def test_frames_give_what_their_join_gives(kind, monkeypatch):
    monkeypatch.setattr("stakes.io.reading.formats.frames.CHUNK_ROWS", 64)
    random = np.random.default_rng(0)
    scores = {"id": np.arange(500), "s": random.random(500)}
    known = {"y": random.random(500) < scores["s"], "amount": random.integers(1, 9, 500), "region": np.arange(500) % 3}
    order = random.permutation(500)
    outcomes = {"id": order.astype(str), **{name: values[order] for name, values in known.items()}}
    costs, asked = Costs.binary(fp=2, fn="amount"), {"actual": "y", "score": "s", "by": "region"}
    joined = evaluate(kind(scores), costs, outcomes=kind(outcomes), on="id", **asked)
    assert joined.to_dict() == evaluate({**scores, **known}, costs, **asked).to_dict()


def test_the_limit(files, monkeypatch):
    monkeypatch.setattr("stakes.core.limits.JOINED_ROWS", 3)
    files().refuses(LINE, "more than 3 rows")


def test_a_file_that_changes_between_the_passes(files, monkeypatch):
    from stakes.io.rows.joining import Joined

    shell, run = files(), Joined.run
    monkeypatch.setattr(
        Joined, "run", lambda *given: shell.write("y.csv", "id,y\na,1\nb,0\nc,1\nd,0\n\n") or run(*given)
    )
    with pytest.raises(StakesError, match="changed while"):
        evaluate("s.csv", Costs.binary(fp=1, fn=5), outcomes="y.csv", on="id", actual="y", score="s")


def test_folders_of_text_files(shell):
    parts = {
        "s/1.csv": "id,s\na,0.9\nb,0.2\n",
        "s/2.csv": "s,id\n0.4,c\n0.6,d\n",
        "y/1.csv": "id,y\nd,0\nc,1\n",
        "y/2.csv": "id,y\nb,0\na,1\n",
    }
    for name, text in parts.items():
        Path(name).parent.mkdir(exist_ok=True)
        shell.write(name, text)
    line = f"evaluate s --outcomes 'y/*.csv' --on id {ASKED} --in-sample"
    assert best(shell.json(line)) == (0.4, 1, 4)
    shell.write("y/3.csv", "id,y\nc,0\n")
    shell.refuses(line, "'c'", "1.csv", "3.csv")


def with_column(text, name, cells):
    return "".join(f"{line},{cell}\n" for line, cell in zip(text.splitlines(), [name, *cells], strict=True))


@pytest.mark.parametrize(
    ("ours", "theirs", "more", "words"),
    [
        ("1234", "4521", "--weight x", "the key 'c' it is '3' in s.csv but '5' in y.csv"),
        ("nnns", "snns", "--by x", "the key 'a' it is 'n' in s.csv but 's' in y.csv"),
        (["1", "", "1", "1"], "1111", "--weight x --drop-missing", "the key 'b' it is empty in s.csv but '1'"),
        ("1011", "1111", "--where 'x == 1'", "the key 'b' it is '0' in s.csv but '1'"),
    ],
)
def test_a_needed_column_on_which_the_files_disagree(files, ours, theirs, more, words):
    shell = files(with_column(SCORES, "x", ours), with_column(LABELS, "X", theirs))
    shell.refuses(f"{LINE} {more}", "column 'x'", words)
    assert best(shell.json(LINE)) == (0.4, 1, 4)


def test_a_stale_outcome(files):
    shell = files(with_column(SCORES, "y", "1000"), with_column(LABELS, "x", "nnss"))
    shell.refuses(f"{LINE} --by x", "column 'y'", "the key 'c' it is '0' in s.csv but '1'")
    shell.refuses(f"{LINE} --by x".replace("--on id", "--on position"), "row 2 of s.csv it is '1'")


def test_one_value_in_two_spellings_agrees(files):
    scores = with_column(with_column(SCORES, "y", ["Yes", "No", "Yes", "No"]), "day", ["2025-01-31"] * 4)
    labels = with_column(with_column(LABELS, "day", ["31/01/2025"] * 4), "w", "1111")
    assert best(files(scores, labels).json(f"{LINE} --by day --weight w")) == (0.4, 1, 4)
