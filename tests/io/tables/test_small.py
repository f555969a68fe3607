import subprocess
import sys
from fractions import Fraction
from itertools import permutations

import pytest

from stakes.core import limits
from stakes.core.errors import StakesError
from stakes.io.reading.options import ReadOptions
from stakes.io.tables import small
from stakes.io.tables.cost_sheet import read_cost_sheet
from stakes.io.tables.small import read_records

COUNTS = [
    {"model": "A", "threshold": Fraction(1, 10), "tp": 1200},
    {"model": "B", "threshold": None, "tp": 5},
]
COSTS = {"flag": {"good": 25, "bad": Fraction(1, 10)}, "pass": {"good": 0, "bad": "2 * amount"}}


def counts(source, **options):
    return read_records(source, ["model"], ["threshold", "tp", "fn"], ["model"], ReadOptions(**options))


def test_counts_from_text(write):
    records = counts(write("Results\n\nModel;Threshold;TP;owner\nA;0,1;1.200;x\n;;;\nB;NA;5;y\nTotal;;1.205;\n"))
    assert (records.rows, records.columns, records.other_columns) == (COUNTS, ["model", "threshold", "tp"], ["owner"])
    assert records.locate(1) == "row 6"
    assert "row 7" in records.notes[0]


def test_counts_from_a_workbook_and_a_frame(workbook):
    assert (
        counts(workbook(data=[["Title"], ["model", "threshold", "tp"], ["A", 0.1, 1200], ["B", None, 5]])).rows
        == COUNTS
    )
    assert counts({"model": ["A", "B"], "threshold": [0.1, float("nan")], "tp": [1200, 5]}).rows == COUNTS


def test_a_model_named_sum_stays(write):
    assert len(counts(write("model,tp\nA,1\nB,2\nSum,4\n")).rows) == 3


def test_refused_counts(write, monkeypatch):
    with pytest.raises(StakesError, match="no column 'model'"):
        counts(write("name,tp\nA,1\n"))
    with pytest.raises(StakesError, match="`drop_missing=` has no effect"):
        counts(write("model,tp\nA,1\n"), drop_missing=True)
    with pytest.raises(StakesError, match="'inf' in row 1"):
        counts({"model": ["A"], "tp": [float("inf")]})
    monkeypatch.setattr(small, "MOST_ROWS", 2)
    with pytest.raises(StakesError, match="more than 2 rows"):
        counts(write("model,tp\n" + "A,1\n" * 3))


def test_text_needs_no_numeric_library(write):
    program = (
        "import sys; from stakes.io.tables.small import read_records;"
        "read_records(sys.argv[1], ['model'], ['tp'], []); print({'numpy', 'polars'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program, write("model,tp\nA,1\n")], text=True) == "set()\n"


BY_DECISION = "good,bad\nflag,25,0.1\npass,0,2 * amount\n"
BY_OUTCOME = "flag,pass\ngood,25,0\nbad,0.1,2 * amount\n"


@pytest.mark.parametrize(
    "content",
    [
        "decision \\ actual," + BY_DECISION,
        "Actual / Predicted," + BY_OUTCOME,
        "action," + BY_DECISION,
        "outcome," + BY_OUTCOME,
        "actual →," + BY_DECISION,
        "columns: actual / rows: decision," + BY_DECISION,
        "Costs of each decision, 2024\n\n,Actual,\n," + BY_DECISION + "\nAgreed with finance\n",
        ",,Predicted,\n,,flag,pass\nActual,good,25,0\n,bad,0.1,2 * amount\n",
        ",actual good,actual bad\nflag,25,0.1\npass,0,2 * amount\n",
        "Costs, in EUR\ndecision;good;bad\nflag;25 €;0,1 €\npass;0;2 * amount\n",
        "decision,good,bad,Notes\nflag,25,0.1,checked\npass,0,2 * amount,\n",
        "Reference \\ Prediction," + BY_OUTCOME,
        "response \\ truth," + BY_DECISION,
        "truth/response," + BY_OUTCOME,
        "estimate," + BY_DECISION,
        "True label \\ Predicted label," + BY_OUTCOME,
        "y_true," + BY_OUTCOME,
        "Predicted outcome," + BY_DECISION,
        ",truth,\nresponse," + BY_DECISION,
        "Cost,good (actual),bad (actual)\nflag,25,0.1\npass,0,2 * amount\n",
        "sep=;\ndecision;good;bad\nflag;25;0,1\npass;0;2 * amount\n",
        "good,bad,decision\n25,0.1,flag\n0,2 * amount,pass\n",
        "bad,decision,good\n0.1,flag,25\n2 * amount,pass,0\n",
        '"","decision","good","bad"\n"1","flag",25,0.1\n"2","pass",0,"2 * amount"\n',
        "Notes,ID,actual,flag,pass\nmost,7,good,25,0\n,9,bad,0.1,2 * amount\n",
    ],
)
def test_a_sheet_says_which_axis_is_the_decision(write, content):
    sheet = read_cost_sheet(write(content))
    assert (sheet.cells, sheet.profit) == (COSTS, False)


CELLS = [("flag", "good", "25"), ("flag", "bad", "0.1"), ("pass", "good", "0"), ("pass", "bad", "2 * amount")]


@pytest.mark.parametrize("order", list(permutations(range(3))))
@pytest.mark.parametrize(
    ("headers", "profit"),
    [
        (("estimate", "truth", "cost"), False),
        (("response", "truth", "loss"), False),
        (("prediction", "response", "Cost (EUR)"), False),
        (("Prediction", "Reference", "unit_cost"), False),
        (("y_pred", "y_true", "cost"), False),
        (("action", "state of nature", "payoff"), True),
        (("decision", "actual", "profit"), True),
    ],
)
def test_costs_with_one_row_a_cell(write, headers, profit, order):
    sheet = read_cost_sheet(write("".join(",".join(row[c] for c in order) + "\n" for row in (headers, *CELLS))))
    assert (sheet.cells, sheet.profit) == (COSTS, profit)


def test_one_row_a_cell_among_titles_row_numbers_and_notes(workbook):
    rows = [[number, *cell[:2], cell[2], "see p. 4"] for number, cell in enumerate(CELLS, 1)]
    book = workbook(costs=[["Costs, 2025"], [], [None, "decision", "actual", "cost", "reference"], *rows])
    assert read_cost_sheet(book).cells == COSTS


@pytest.mark.parametrize(("good", "bad"), [("good", "bad"), ("0", "1")])
def test_a_list_of_the_errors_alone(write, good, bad):
    sheet = read_cost_sheet(write(f"truth,estimate,cost\n{good},{bad},1\n{bad},{good},5\n"))
    assert sheet.cells == {bad: {good: 1, bad: 0}, good: {bad: 5, good: 0}}


def test_a_matrix_with_the_words_of_such_a_table_stays_a_matrix(write):
    assert read_cost_sheet(write("decision,win,loss\nbet,0,1\nfold,0,5\n")).cells["fold"] == {"win": 0, "loss": 5}
    sheet = read_cost_sheet(write("Outcome,No action,Action\ngood,0,1\nbad,5,1\n"))
    assert sheet.cells == {"No action": {"good": 0, "bad": 5}, "Action": {"good": 1, "bad": 1}}
    sheet = read_cost_sheet(write("Cost,good,bad\nflag,1,1\npass,1,5\n"), rows="decisions")
    assert sheet.cells["pass"] == {"good": 1, "bad": 5}


def test_costs_in_part_of_a_sheet(workbook):
    rows = [["Staff", 12, None, "decision", "good", "bad"], ["Rent", 3, None, "flag", 25, 0.1]]
    book = workbook(costs=[*rows, [None, None, None, "pass", 0, "2 * amount"]])
    assert read_cost_sheet(book, ReadOptions(range="D1:F3")).cells == COSTS


def test_a_cost_matrix_in_a_workbook(workbook):
    rows = [["Profit per case"], [], [None, "good", "bad"], ["flag", 25, 0.1], ["pass", 0, "2 * amount"]]
    sheet = read_cost_sheet(workbook(costs=rows, empty=[]), rows="decisions")
    assert (sheet.cells, sheet.profit) == (COSTS, True)


def test_the_option_gives_the_orientation(write):
    assert read_cost_sheet(write("," + BY_OUTCOME), rows="outcomes").cells == COSTS


def test_totals_are_left_out_but_a_total_loss_is_not(write):
    assert list(read_cost_sheet(write("decision,a,b\nx,1,2\ny,3,4\nTotal,4,6\n")).cells) == ["x", "y"]
    assert read_cost_sheet(write("decision,no,part,total\nx,1,2,9\ny,3,4,7\n")).cells["x"]["total"] == 9


@pytest.mark.parametrize(
    ("content", "rows", "message"),
    [
        ("," + BY_DECISION, None, "`rows="),
        ("Cost of each outcome\n," + BY_DECISION, None, "`rows="),
        ("Cost of each outcome," + BY_DECISION, None, "`rows="),
        ("actual vs predicted," + BY_DECISION, None, "`rows="),
        ("decision," + BY_DECISION, "outcomes", "`rows="),
        (",decision,\ndecision," + BY_DECISION, None, "disagree"),
        ("Profit and cost\ndecision," + BY_DECISION, None, "both profit and cost"),
        ("decision,good,bad\nflag,25,\npass,0,1\n", None, "no cost in row 'flag', column 'bad'"),
        ("decision,good,Good\nflag,1,2\npass,0,1\n", None, "two columns labelled"),
        ("decision;good;bad\nflag;1.200;2\npass;0;1\n", None, "`decimal="),
        ("decision;good;bad\nflag;0,5;2\npass;0;1.200 * x\n", None, "decimal commas"),
        ("decision,good,bad\nflag,5%,2\npass,0,1\n", None, "Say of what"),
        ("response," + BY_DECISION, None, "`rows="),
        ("truth,estimate,cost\na,b,1\nb,a,5\n", "outcomes", "no effect"),
        ("from,to,cost\na,b,1\nb,a,5\n", "outcomes", "one row a cell"),
        ("x,y,cost\n0,1,1\n1,0,5\n", "outcomes", "one row a cell"),
        ("truth,estimate,value\na,b,1\nb,a,5\n", None, "either cost or profit"),
        ("truth,estimate,lost profit\na,b,1\nb,a,5\n", None, "either cost or profit"),
        ("truth,estimate,cost,profit\na,b,1,0\nb,a,5,0\n", None, "either cost or profit"),
        ("truth,estimate,cost,fee\na,b,1,2\nb,a,5,2\n", None, "numbers under 'fee'"),
        ("truth,estimate,cost\na,b,1\nb,a,5\nA,B,2\n", None, "row 4 repeats"),
        ("truth,estimate,cost\na,b,1\nb,a,\n", None, "no cost in row 3"),
        ("Profits\ntruth,estimate,cost\na,b,1\nb,a,5\n", None, "both profit and cost"),
        ("decision,good\nflag,1\n", None, "no cost matrix"),
        ("\n", None, "no cost matrix"),
        pytest.param("x" * (limits.COSTS_FILE_BYTES + 1), None, "past the limit", id="too large"),
    ],
)
def test_refused_cost_sheets(write, content, rows, message):
    with pytest.raises(StakesError, match=message):
        read_cost_sheet(write(content), rows=rows)
