"""Which rows tune and which judge. Tuning on TUNING gives a cut of 0.4, which costs 5 on JUDGED."""

import polars as pl
import pytest
import xlsxwriter

TUNING, JUDGED = [(1, 0.9), (0, 0.2), (1, 0.4), (0, 0.6)], [(1, 0.3), (0, 0.1)]
ASKED = "--actual y --score s --fp 1 --fn 5"


def best(found):
    return found["s tuned"]["threshold"], found["s tuned"]["total_cost"], found["s tuned"]["cases"]


def marked(shell, tuning, judged):
    rows = [f"{mark},{y},{s}\n" for mark, part in ((judged, JUDGED), (tuning, TUNING)) for y, s in part]
    shell.write("c.csv", "part,y,s\n" + "".join(rows))
    return f"evaluate c.csv --split part {ASKED}"


@pytest.mark.parametrize(
    ("tuning", "judged", "option"),
    [
        ("Training", "Validation", ""),
        ("TRAIN", "test", ""),
        ("dev", "oot", "--train DEV"),
        ("1.0", "0.0", "--train 1"),
        ("0", "1", "--train 0"),
        ("test", "train", "--train test"),
    ],
)
def test_marks(shell, tuning, judged, option):
    assert best(shell.json(f"{marked(shell, tuning, judged)} {option}")) == (0.4, 5, 2)


@pytest.mark.parametrize(("tuning", "judged"), [("dev", "oot"), ("1", "0"), ("train", "training")])
def test_other_marks_are_not_guessed(shell, tuning, judged):
    shell.refuses(marked(shell, tuning, judged), "--train", f"'{tuning}'", f"'{judged}'")


def test_a_caveat_only_if_several_marks_are_judged(shell):
    line = f"{marked(shell, 'dev', 'oot')} --train dev"
    assert "judged together" not in shell.run(line).words
    with open("c.csv", "a") as file:
        file.write("later,0,0.1\n")
    assert "not marked 'dev' are judged together: 'oot', 'later'." in shell.run(line).words


def test_a_mark_must_have_an_effect(shell):
    shell.refuses(f"{marked(shell, 'train', 'test')} --train dev", "'dev'", "'train'")
    shell.refuses(f"evaluate c.csv {ASKED} --train train", "--split")


@pytest.fixture
def book(shell):
    with xlsxwriter.Workbook("c.xlsx") as book:
        both, later = book.add_worksheet("both"), book.add_worksheet("later")
        for sheet, column, rows in ((both, 1, TUNING), (both, 5, JUDGED), (later, 0, JUDGED)):
            for number, row in enumerate([("y", "s"), *rows], 1):
                sheet.write_row(number, column, row)
    pl.DataFrame(TUNING, ["y", "s"], orient="row").write_csv("c.csv")


@pytest.mark.parametrize(
    "parts",
    [
        "c.xlsx --sheet both --range B2:C6 --test-range F2:G4",
        "c.xlsx --sheet both --range B:C --test-sheet later",
        "c.csv --test c.xlsx --test-sheet both --test-range F:G",
        "c.csv --test c.xlsx --test-sheet later",
    ],
)
def test_parts_of_a_workbook(shell, book, parts):
    assert best(shell.json(f"evaluate {parts} {ASKED}")) == (0.4, 5, 2)


def test_a_test_range_is_a_batch_of_its_own(shell, book):
    line = f"evaluate c.xlsx --sheet both --range B:C --test-range F:G {ASKED} --capacity 1"
    assert shell.json(line)["always flag"]["workload"]["flag"] == 1


@pytest.mark.parametrize(
    ("parts", "word"),
    [
        ("c.xlsx --sheet both --range B:G --test-range F:G", "overlap"),
        ("c.xlsx --sheet both --test-range F:G", "overlap"),
        ("c.xlsx --test-sheet later", "--sheet"),
        ("c.xlsx --sheet later --test-sheet LATER", "different cells"),
        ("c.xlsx --sheet later --test-sheet nowhere", "(--test-sheet)"),
        ("c.xlsx --range B:C --test-range F2", "--test-range takes"),
        ("c.xlsx --range B:C --test-range F:G --in-sample", "only one"),
        ("c.csv --test c.csv --test-range F:G", "--test-range has no effect"),
        ("c.csv --range A:B", "--range has no effect"),
        ("- --range B:C --test-range F:G", "only once"),
    ],
)
def test_refusals(shell, book, parts, word):
    shell.refuses(f"evaluate {parts} {ASKED}", word)


def test_apply_takes_a_range(shell, book):
    shell.run(f"evaluate c.csv {ASKED} --in-sample --save p.json --choose 's tuned'")
    shell.run("apply p.json c.xlsx --sheet both --range B2:C5 -o out.csv")
    assert pl.read_csv("out.csv")["decision"].to_list() == ["flag", "pass", "flag"]


def test_a_sheet_of_costs_takes_a_range(shell):
    rows = [["Decision \\ actual", "good", "bad"], ["good", 0, 4], ["bad", 1, 0]]
    with xlsxwriter.Workbook("costs.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, [7, None, *row])
    assert shell.json("rule --costs costs.xlsx --costs-range C1:E3 --positive bad")["threshold"] == 0.2
