"""Confusion matrices as tools print and people save them. Most have tp = 70, fn = 30, fp = 90, tn = 810."""

import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import stakes
from stakes import Costs, StakesError

COSTS = Costs.binary(fp=1, fn=5)
R_TABLE = "      actual\npred   bad good\n  bad   70   90\n  good  30  810\n"
CARET = """> confusionMatrix(fitted, held_out$status, mode = "sens_spec")
Confusion Matrix and Statistics

          Reference
Prediction {0:>4} {1:>4}
      {0:>4}  {2:>3}  {3:>3}
      {1:>4}  {4:>3}  {5:>3}

               Accuracy : 0.88
                 95% CI : (0.8582, 0.8995)
    No Information Rate : 0.9
    P-Value [Acc > NIR] : 0.9827

                  Kappa : 0.4737

            Sensitivity : 0.7000
            Specificity : 0.9000

       'Positive' Class : {6}

>
"""
CARET_BAD = CARET.format("bad", "good", 70, 90, 30, 810, "bad")
CROSSTAB = (
    "Predicted    0    1   All\nActual\n0          810   90   900\n"
    "1           30   70   100\nAll        840  160  1000\n"
)
BAD, OUTCOMES = {"positive": "bad"}, {"counts_rows": "outcomes"}


def prefixed(prefix, text):
    return "".join(prefix + line for line in text.splitlines(keepends=True))


LISTED = "   actual  pred  count\n0  0  0  810\n1  0  1  90\n2  1  0  30\n3  1  1  70\n"
WEKA = "=== Confusion Matrix ===\n\n   a   b   <-- classified as\n 810  90 |   a = good\n  30  70 |   b = bad\n"
FORMS = {
    "printed frame": (LISTED, {}),
    "printed frame of R": ("  pred actual Freq\n1 bad bad 70\n2 good bad 30\n3 bad good 90\n4 good good 810\n", BAD),
    "printed frame without an index": ("n truth pred\n810 0 0\n90 0 1\n30 1 0\n70 1 1\n", {}),
    "value_counts": ("actual  pred\n0  0  810\n   1  90\n1  1  70\n   0  30\nName: count, dtype: int64\n", {}),
    "Weka": (WEKA, BAD),
    "randomForest": (
        "        OOB estimate of  error rate: 12%\nConfusion matrix:\n"
        "     bad good class.error\nbad   70   30         0.3\ngood  90  810         0.1\n",
        BAD,
    ),
    "textbook": (
        ",Disease present,Disease absent,Total\nTest positive,70,90,160\n"
        "Test negative,30,810,840\nTotal,100,900,1000\n",
        {"counts_rows": "decisions", "positive": "Disease present"},
    ),
    "table": (R_TABLE, BAD),
    "table without its first spaces": (R_TABLE.lstrip(), BAD),
    "table by outcome": ("      glm.pred\ny      bad good\n  bad   70   30\n  good  90  810\n", BAD),
    "table with one name": ("      \npred   bad good\n  bad   70   90\n  good  30  810\n", BAD),
    "table without names": ("      \n       bad good\n  bad   70   30\n  good  90  810\n", BAD | OUTCOMES),
    "table of a condition": ("       actual\n          0   1\n  FALSE 810  30\n  TRUE   90  70\n", {}),
    "table of actions": ("      actual\ndecision   0   1\n  flag  90  70\n  pass 810  30\n", {}),
    "useNA": (
        "      actual\npred   bad good <NA>\n  bad   70   90    0\n  good  30  810    0\n  <NA>   0    0    0\n",
        BAD,
    ),
    "addmargins": (
        "> addmargins(t)\n      actual\npred    bad good  Sum\n  bad    70   90  160\n  good   30  810  840\n"
        "  Sum   100  900 1000\n> mean(pred == actual)\n[1] 0.88\n",
        BAD,
    ),
    "one margin": (R_TABLE + "  Sum  100  900\n", BAD),
    "ftable": ("     actual bad good\npred\nbad          70   90\ngood         30  810\n", BAD),
    "labels with spaces": (
        "           true class\npredicted   bad risk good risk\n"
        "  bad risk        70        90\n  good risk       30       810\n",
        {"positive": "bad risk"},
    ),
    "labels that end in numbers": (
        "Truth\nPrediction class 1 class 2\nclass 1 70 90\nclass 2 30 810\n",
        {"positive": "class 1"},
    ),
    "signs": ("    truth\npred   -   +\n   - 810  30\n   +  90  70\n", {}),
    "R matrix": ("     [,1] [,2]\n[1,]  810   90\n[2,]   30   70\n", OUTCOMES),
    "caret": (CARET_BAD, {}),
    "caret in knitr": ("```\n" + prefixed("## ", CARET_BAD) + "```\n", BAD),
    "caret in comments": (prefixed("# ", CARET.format("No", "Yes", 810, 30, 90, 70, "Yes")), {}),
    "caret's default overruled": (CARET.format(0, 1, 810, 30, 90, 70, 0), {"positive": 1}),
    "caret without alignment": ("Reference\nPrediction 0 1\n0 810 30\n1 90 70\nAccuracy : 0.88\n", {}),
    "double-spaced": (R_TABLE.replace("\n", "\n\n"), BAD),
    "yardstick": (
        prefixed("#> ", "          Truth\nPrediction bad good\n      bad   70   90\n      good  30  810\n"),
        BAD,
    ),
    "mlr3": ("        truth\nresponse good bad\n    good  810  30\n    bad    90  70\n", BAD),
    "crosstab": (">>> pd.crosstab(y, p, margins=True)\n" + CROSSTAB + ">>> ", {}),
    "crosstab of arrays": ("Out[3]: \ncol_0    0   1\nrow_0\n0      810  90\n1       30  70\n", OUTCOMES),
    "crosstab from a notebook": ("Predicted\t0\t1\nActual\t\t\n0\t810\t90\n1\t30\t70\n", {}),
    "frame": ("0   1\n0  810  90\n1   30  70\n", OUTCOMES),
    "labelled frame": ("            Predicted No  Predicted Yes\nActual No    810   90\nActual Yes    30   70\n", {}),
    "frame with colons": ("Predicted: 0 Predicted: 1\nActual: 0 810 90\nActual: 1 30 70\n", {}),
    "two levels": (
        "           Predicted\n                  No Yes\nActual No        810  90\n       Yes        30  70\n",
        {},
    ),
    "print": ("Confusion matrix, without normalization\n[[810  90]\n [ 30  70]]\nAccuracy: 0.88\n", OUTCOMES),
    "print and report": (
        "[[810  90]\n [ 30  70]]\n              precision    recall  f1-score   support\n\n"
        "           0       0.96      0.90      0.93       900\n"
        "           1       0.44      0.70      0.54       100\n",
        OUTCOMES,
    ),
    "repr": ("In [2]: f([[1, 2], [3, 4]])\nOut[2]: array([[810,  90],\n       [ 30,  70]], dtype=int32)\n", OUTCOMES),
    "floats": ("[[8.1e+02 9.0e+01]\n [30.  70.]]", OUTCOMES),
    "list": ("[[np.int64(810), 30], [90, 70]]", {"counts_rows": "decisions"}),
    "first class positive": ("[[70, 30], [90, 810]]", {"positive": 0, **OUTCOMES}),
    "savetxt": ("8.100000000000000000e+02 9.000000000000000000e+01\n3.0e+01 7.0e+01\n", OUTCOMES),
    "bare CSV": ("810,90\n30,70\n", OUTCOMES),
    "to_csv without an index": ("0,1\n810,90\n30,70\n", OUTCOMES),
    "to_csv": ("Actual,0,1,All\n0,810,90,900\n1,30,70,100\nAll,840,160,1000\n", {}),
    "write.csv": ('"","bad","good"\n"bad",70,30\n"good",90,810\n', BAD | OUTCOMES),
    "write.table": ('"bad" "good"\n"bad" 70 30\n"good" 90 810\n', BAD | OUTCOMES),
    "no corner": ("bad\tgood\nbad\t70\t30\ngood\t90\t810\n", BAD | OUTCOMES),
    "prefixes": (
        ",Predicted Negative,Predicted Positive,Total\nActual Positive,30,70,100\nActual Negative,810,90,900\n",
        {},
    ),
    "corner": ("Model,forest\n\nTrue label \\ Predicted label,FALSE,TRUE\nFALSE,810,90\nTRUE,30,70\n", {}),
    "merged titles": (
        ";;Predicted;;Total\n;;no;yes;\nActual;no;810;90;900\n"
        ";yes;30;70;100\nTotal;;840;160;1 000\n\nFrom the May run\n",
        {},
    ),
    "Markdown": ("| actual | 0 | 1 |\n|---:|---:|---:|\n| 0 | 810 | 90 |\n| 1 | 30 | 70 |\n", {}),
    "fenced CSV": ("```csv\nactual,0,1\n0,810,90\n1,30,70\n```\n", {}),
    "after a command": (">>> tn, fp, fn, tp = m.ravel()\n>>> m\narray([[810, 90],\n       [ 30, 70]])\n", OUTCOMES),
    "labels last, without a header": ("Predicted 0,Predicted 1,\n810,90,Actual 0\n30,70,Actual 1\n", {}),
    "labels last": ("bad,good,predicted\n70,90,bad\n30,810,good\n", BAD),
    "as.data.frame": (
        '"","Prediction","Reference","Freq"\n"1","bad","bad",70\n"2","good","bad",30\n"3","bad","good",90\n'
        '"4","good","good",810\n',
        BAD,
    ),
    "GROUP BY": ("y_true,y_pred,n\n0,0,810\n0,1,90\n1,0,30\n1,1,70\n", {}),
}


def four_counts(source, costs=COSTS, **options):
    metrics = stakes.compare(source, costs, **options).policies[0].metrics
    return metrics.tp, metrics.fn, metrics.fp, metrics.tn


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        (tmp_path / "m.txt").write_bytes(text.encode(encoding))
        return tmp_path / "m.txt"

    return save


@pytest.mark.parametrize(("newline", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r\n", "utf-16")])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_counts(saved, form, newline, encoding):
    text, options = FORMS[form]
    assert four_counts(saved(text.replace("\n", newline), encoding), **options) == (70, 30, 90, 810)


def test_the_result_says_how_standard_input_was_read(shell, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(R_TABLE.encode())))
    found = shell.json("compare - --positive bad --fp 1 --fn 5")
    said = {caveat["code"]: caveat["message"] for caveat in found["caveats"]}
    assert (found["model"]["total_cost"], found["positive"]) == (240, "bad")
    assert "the rows are decisions and the columns are actual outcomes, as its titles say" in said["orientation"]
    assert "The positive class is 'bad'" in said["classes"]
    shell.write("m.txt", "[[810 90] [30 70]]")
    words = shell.run("compare m.txt --counts-rows outcomes --fp 1 --fn 5").words
    assert "rows are actual outcomes and the columns are decisions, as --counts-rows says" in words
    assert "its classes are '0', '1', in that order" in words


def test_several_files_are_several_models(shell):
    shell.write("forest.txt", CARET_BAD)
    shell.write("linear.csv", "actual,good,bad\ngood,880,20\nbad,40,60\n")
    found = shell.json("compare forest.txt linear.csv --fp 1 --fn 5")
    assert (found["forest"]["total_cost"], found["linear"]["total_cost"], found["best"]) == (240, 220, ["linear"])


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("[[810  90]\n [ 30  70]]", {}, "`counts_rows="),
        ("col_0    0   1\nrow_0\n0      810  90\n1       30  70\n", {}, "`counts_rows="),
        # To pandas this corner names the columns, and to a person the rows.
        ("Predicted    0   1\n0          810  90\n1           30  70\n", {}, "`counts_rows="),
        ("Predictions:\n     0   1\n0  810  90\n1   30  70\n", {}, "`counts_rows="),
        (R_TABLE, BAD | OUTCOMES, "its titles say otherwise"),
        (LISTED.replace("count", "k"), OUTCOMES, "one row a cell"),
        (LISTED + "\n" + R_TABLE, BAD, "2 matrices"),
        (LISTED, OUTCOMES, "`counts_rows=` has no effect"),
        (LISTED.replace("  30\n", "\n"), {}, "line 4"),
        (LISTED + "4  1  1  5\n", {}, "more than once"),
        (WEKA + "\n" + WEKA, BAD, "2 matrices"),
        (WEKA.replace(" 810", ""), BAD, "a whole row"),
        ("model,Sensitivity (%),Specificity (%)\nA,0.7,0.9\n", {}, "no number above 1"),
        (R_TABLE.replace("actual", "rf_pred"), BAD, "disagree"),
        (R_TABLE, {}, "`positive=`: 'bad', 'good'"),
        (R_TABLE, {"positive": "ugly"}, "'ugly'"),
        (R_TABLE, {"counts_rows": "up"}, "not 'up'"),
        (CARET.format(0, 1, 810, 30, 90, 70, 0), {}, "caret's default"),
        (CARET.format("a", "b", 810, 30, 90, 70, "b"), {"positive": "a"}, "calls 'b' the positive class"),
        ("       actual\n        bad good\n  FALSE  30  810\n  TRUE   70   90\n", BAD, "which decision is the flag"),
        (R_TABLE + "\n" + R_TABLE, BAD, "2 matrices"),
        ("[[1 2] [3 4]]\n[[1 2] [3 5]]", OUTCOMES, "2 matrices"),
        (R_TABLE.replace("810", "81O"), BAD, "line 4"),
        (R_TABLE.replace("810", ""), BAD, "no counts"),
        (R_TABLE.replace(" 90\n", " 90\n\n"), BAD, "line 5"),
        ("yes no\n70 30\n90 810\n", OUTCOMES, "no counts"),
        ("yes,no\n70,30\n90,810\n", OUTCOMES, "none down the left"),
        ("[[1 0 ... 0]\n ...\n [0 0 ... 1]]", OUTCOMES, r"'\.\.\.'"),
        ("   0  1  ...  9\n0  1  0  ...  0\n1  0  1  ...  0\n", OUTCOMES, r"'\.\.\.'"),
        ("[[1, 2, 3], [4, 5, 6]]", OUTCOMES, "square"),
        ("[[1, 0, 0], [0, 1, 0], [0, 0, 1]]", OUTCOMES, r"`Costs.binary\(fn=\)` are for two"),
        ("[[0, 0], [0, 0]]", OUTCOMES, "no cases"),
        ("[[1, -2], [3, 4]]", OUTCOMES, "negative"),
        ("[[0.9 0.1]\n [0.3 0.7]]", OUTCOMES, "not a count"),
        ("actual,0,1\n0,90%,10%\n1,30%,70%\n", {}, "not a count"),
        ("Normalized confusion matrix\n[[1. 0.]\n [0. 1.]]", OUTCOMES, "holds shares"),
        ("Percent of all cases\nactual,0,1\n0,81,9\n1,3,7\n", {}, "holds shares"),
        (CROSSTAB.replace("160", "161"), {}, "column '1' adds up to 160, but has 161"),
        ("actual,0,1,Total\n0,810,90,900\n1,30,70,101\n", {}, "row '1' adds up to 100, but has 101"),
        ("actual,0,1\n0,810,\n1,30,70\n", {}, "no count in row '0', column '1'"),
        ("actual,0,1\n0,,\n1,30,70\n", {}, "no count in row '0'"),
        ("actual 0 1\n0\n1 30 70\n", OUTCOMES, "no counts"),
        ("y,score\n" + "1,0.5\n" * 200, {}, "use `evaluate`"),
        ("model,action,actual,cuont\nA,flag,1,7\n", {}, "no column 'count'"),
        ("actual;0;1\n0;1.200;90\n1;30;70\n", {}, "`decimal="),
        ("model,tp,fn,fp,tn\nA,70,30,90,810\n", OUTCOMES, "`counts_rows=` has no effect"),
        ("name,tp,fn,fp,tn\nA,70,30,90,810\nB,60,40,40,860\n", {}, "no column 'model'"),
        pytest.param("[[1, 2], [3, 4]]" + " " * 2**20, OUTCOMES, "past the limit", id="too large"),
    ],
)
def test_refusals(saved, text, options, message):
    with pytest.raises(StakesError, match=message):
        stakes.compare(saved(text), COSTS, **options)


def test_a_class_that_is_never_predicted_has_no_row(saved):
    assert four_counts(saved("      actual\npred   bad good\n  good 100  900\n"), **BAD) == (0, 100, 0, 900)
    assert four_counts(saved("      pred\nactual   0\n     0 900\n     1 100\n")) == (0, 100, 0, 900)


def test_a_hundred_cases_in_each_class_may_be_percentages():
    found = stakes.compare([[90, 10], [30, 70]], COSTS, **OUTCOMES)
    assert any("percentages" in caveat.message for caveat in found.caveats)


def unit_costs(classes, actions=None):
    return Costs.table({a: {y: int(i != j) for j, y in enumerate(classes)} for i, a in enumerate(actions or classes)})


def cells(result):
    return {(cell.action, cell.actual): cell.count for cell in result.policies[0].cells}


@pytest.mark.parametrize("name", ["Total", "All"])
def test_a_class_named_like_a_margin_stays_a_class(saved, name):
    costs, body = unit_costs(["none", "part", name]), [[50, 2, 1], [3, 20, 4], [0, 5, 9]]
    frame = pd.DataFrame(body, pd.Index(costs.outcomes, name="actual"), costs.outcomes)
    margins = f"actual,none,part,{name},{name}\nnone,50,2,1,53\npart,3,20,4,27\n{name},0,5,9,14\n{name},53,27,14,94\n"
    for text in (frame.to_csv(), margins):
        found = stakes.compare(saved(text), costs)
        assert (found["m"].cases, found["m"].total_cost, cells(found)["part", name]) == (94, 15, 5)
    assert four_counts(saved(f"actual,AML,{name}\nAML,5,5\n{name},5,7\n"), positive="AML") == (5, 5, 5, 7)
    with pytest.raises(StakesError, match="also holds the totals"):
        stakes.compare(saved(f"actual,none,part,{name}\nnone,5,1,6\npart,2,4,6\n{name},7,5,12\n"), costs)


def test_a_table_that_r_wraps(saved):
    rows = ["  alpha one    {}   {}", "  beta two     {}   {}", "  gamma        {}   {}"]
    left = "\n".join(row.format(*x) for row, x in zip(rows, [(9, 1), (2, 8), (3, 4)], strict=True))
    right = "\n".join(row.format(x, "") for row, x in zip(rows, [5, 6, 7], strict=True))
    text = f"     obs\npred  alpha one beta two\n{left}\n     obs\npred  gamma\n{right}\n"
    found = stakes.compare(saved(text), unit_costs(["alpha one", "beta two", "gamma"]))
    assert (found["m"].cases, found["m"].total_cost, cells(found)["beta two", "gamma"]) == (45, 21, 6)


def test_predicted_classes_lead_to_the_actions_that_suit_them(saved):
    costs = Costs.table({"lend": {"good": 0, "bad": 5}, "refuse": {"good": 1, "bad": 0}})
    found = stakes.compare(saved(R_TABLE), costs)
    assert (found["m"].total_cost, cells(found)["refuse", "good"]) == (240, 90)
    assert any("'bad' leads to 'refuse' and 'good' leads to 'lend'" in x.message for x in found.caveats)
    signs = saved(FORMS["prefixes"][0])
    assert stakes.compare(signs, costs, **BAD)["m"].total_cost == 240
    three = stakes.compare([[5, 1, 0], [0, 4, 2], [3, 0, 6]], unit_costs("012", "xyz"), **OUTCOMES)
    assert (cells(three)["x", "2"], three["model"].total_cost) == (3, 6)


def test_what_the_costs_cannot_place_is_refused(saved):
    rows = {"lend": {"good": 0, "bad": 5}, "ask": {"good": 0.5, "bad": 2}, "refuse": {"good": 1, "bad": 0}}
    with pytest.raises(StakesError, match="which prediction leads to which"):
        stakes.compare(saved(R_TABLE), Costs.table(rows))
    with pytest.raises(StakesError, match="the outcome '0', but the costs cover 'good', 'bad'"):
        stakes.compare([[810, 90], [30, 70]], Costs.table(rows), **BAD, **OUTCOMES)


def test_a_pivot_table_and_part_of_a_sheet(shell):
    book = openpyxl.Workbook()
    rows = [
        ["Count of id", "Predicted"],
        ["Row Labels", 0, 1, "Grand Total", None, "model", "fp", "fn"],
        [0, 900, None, 900, None, "A", 2, 3],
        [1, 30, 70, 100],
        ["Grand Total", 930, 70, 1000],
    ]
    for row in rows:
        book.active.append(row)
    book.save("book.xlsx")
    assert shell.json("compare book.xlsx --range A1:D5 --fp 1 --fn 5")["book"]["total_cost"] == 150
    assert shell.json("compare book.xlsx --range F2:H3 --fp 1 --fn 5")["A"]["total_cost"] == 17
    shell.refuses("compare --counts 'A: fp=1 fn=1' --range A1:B2 --fp 1 --fn 5", "--range", "no effect")


def test_frames_and_arrays(tmp_path):
    actual, predicted = (np.repeat(x, [70, 30, 90, 810]) for x in ([1, 1, 0, 0], [1, 0, 1, 0]))
    crosstab = pd.crosstab(actual, predicted, rownames=["truth"], colnames=["model"], margins=True)
    labelled = pd.read_csv(io.StringIO(FORMS["prefixes"][0]))
    matrix = np.array([[810, 90], [30, 70]])
    crosstab.to_excel(tmp_path / "m.xlsx")
    for source in (crosstab, crosstab.T, labelled, pl.from_pandas(labelled), tmp_path / "m.xlsx"):
        assert four_counts(source) == (70, 30, 90, 810)
    for source in (matrix, matrix * 1.0, matrix.tolist(), list(matrix), pd.DataFrame(matrix), {"A": matrix}):
        assert four_counts(source, **OUTCOMES) == (70, 30, 90, 810)
        with pytest.raises(StakesError, match="`counts_rows="):
            stakes.compare(source, COSTS)
    both = stakes.compare({"A": crosstab, "B": [[880, 20], [40, 60]]}, COSTS, **OUTCOMES)
    assert (both["A"].total_cost, both["B"].total_cost) == (240, 220)
    for wrong in (matrix.ravel(), matrix / 1000, matrix > 50, np.ones((2, 2, 2)), [[1, None], [2, 3]], [[], []]):
        with pytest.raises(StakesError):
            stakes.compare(wrong, COSTS, **OUTCOMES)


NAMES = [
    ["0", "1", "2", "3", "4", "5"],
    ["1", "2", "3", "4", "5", "6"],
    ["low risk", "high risk", "b", "c 1", "d", "e"],
]


@settings(max_examples=25)
@given(data=st.data(), size=st.integers(2, 6), names=st.sampled_from(NAMES), most=st.sampled_from([2, 3000]))
def test_whatever_pandas_and_numpy_print_is_read_back(tmp_path_factory, data, size, names, most):
    counts = np.reshape(data.draw(st.lists(st.integers(0, most), min_size=size**2, max_size=size**2)), (size, size))
    counts[0, 0] += 1
    names, path = names[:size], tmp_path_factory.mktemp("printed") / "m.txt"
    frame = pd.DataFrame(counts, names, names)
    titled = frame.rename_axis(index="true label", columns="predicted")
    printed = [str(frame), str(titled), titled.to_string(line_width=30), titled.to_csv(), frame.to_csv(sep="\t")]
    for text, classes in [*((x, names) for x in printed), *((f(counts), NAMES[0][:size]) for f in (str, repr))]:
        path.write_text(text)
        expected = {(a, y): counts[j, i] for i, a in enumerate(classes) for j, y in enumerate(classes)}
        assert cells(stakes.compare(path, unit_costs(classes), **OUTCOMES)) == expected, text


PIECES = [
    *'[],;\t|"\n\n  -+%#>\\.',
    "0",
    "1",
    "70",
    "1e999",
    "0.5",
    "Total",
    "All",
    "pred",
    "actual",
    "...",
    "<NA>",
    "[,1]",
]


@settings(max_examples=400)
@given(
    form=st.sampled_from(list(FORMS.values())),
    edits=st.lists(st.tuples(st.integers(0, 200), st.integers(0, 12), st.sampled_from(["", *PIECES])), max_size=5),
)
def test_a_damaged_matrix_gives_a_result_or_our_own_error(tmp_path_factory, form, edits):
    text, options = form
    for start, length, piece in edits:
        start %= len(text) + 1
        text = text[:start] + piece + text[start + length :]
    path = tmp_path_factory.getbasetemp() / "damaged.txt"
    path.write_text(text)
    try:
        counts = four_counts(path, **options)
    except StakesError as error:
        assert str(error)
    else:
        assert min(counts) >= 0 < sum(counts)


def test_a_printout_needs_no_numeric_library(shell):
    shell.write("m.txt", CARET_BAD)
    program = (
        "import sys, stakes; stakes.compare('m.txt', stakes.Costs.binary(fp=1, fn=5));"
        "print({'numpy', 'polars'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True, cwd=Path.cwd()) == "set()\n"


def test_the_option_is_for_the_matrices_that_do_not_say(shell):
    for name, text in {"bare": "[[810 90] [30 70]]", "r": CARET.format(0, 1, 810, 30, 90, 70, 1)}.items():
        shell.write(f"{name}.txt", text)
        shell.write(f"{name}2.txt", text)
    found = shell.json("compare bare.txt r.txt --counts-rows outcomes --fp 1 --fn 5")
    assert (found["bare"]["total_cost"], found["r"]["total_cost"]) == (240, 240)
    shell.refuses("compare r.txt r2.txt --counts-rows outcomes --fp 1 --fn 5", "--counts-rows has no effect")


@pytest.mark.parametrize("row", ["A,70,90", "A,70%,90%"])
def test_rates_under_headers_that_say_percent(saved, row):
    result = stakes.compare(saved(f"Model,Sensitivity (%),Specificity %\n{row}\n"), COSTS, prevalence=0.1)
    assert float(result["A"].cost_per_case) == pytest.approx(0.24)


def test_two_tables_on_a_sheet_are_told_of_range(shell):
    for name, rows in {
        "m.xlsx": [["actual", 0, 1], [0, 810, 90], [1, 30, 70]],
        "c.xlsx": [["y", "s"], [1, 0.9]],
    }.items():
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append([*row, None, *row])
        book.save(name)
    shell.refuses("compare m.xlsx --fp 1 --fn 5", "--range")
    assert shell.json("compare m.xlsx --range E:G --fp 1 --fn 5")["m"]["total_cost"] == 240
    shell.refuses("evaluate c.xlsx --actual y --score s --fp 1 --fn 5", "--range")


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("model tp fn fp tn\nA 70 30 90 810\nB 55 45 20 880\n", "A"),
        ("Results\n\nModel  FP  TN   TP FN\n-----\nrandom forest 90 810 70 30\nB 20 880 55 45", "random forest"),
        ("model    tp  fn  fp   tn\nmodel 2  70  30  90  810\nB        55  45  20  880\n", "model 2"),
        ('model tp fn fp tn\n"model 2" 70 30 90 810\nB 55 45 20 880\n', "model 2"),
        (">>> counts\n  model  tp  fn  fp   tn\n0     A  70  30  90  810\n1     B  55  45  20  880\n", "A"),
        ("   tp  fn  fp   tn\nA  70  30  90  810\nB  55  45  20  880\n", "A"),
        ("model tp fn fp tn\nA\t70\t30\t90\t810\nB\t55\t45\t20\t880\n", "A"),
    ],
)
def test_counts_that_are_parted_by_spaces(shell, text, name):
    shell.write("counts.txt", text)
    result = stakes.compare(Path("counts.txt"), Costs.binary(fp=30, fn=120))
    assert (result[name].total_cost, result["B"].total_cost) == (90 * 30 + 30 * 120, 20 * 30 + 45 * 120)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("model tp fn fp tn\nA 1 200 30 90 810\n", "line 2 does not have one value for each"),
        ("model tp fn fp tn\nA 70 30 90 810\nB 55 45 20\n", "line 3 does not have one value for each"),
        ("model tp fn fp tn\nA 70 30 90 810\n\nB 55 x 20 880\n", "'x' in row 4"),
        ("model A B\ntp 70 55\nfn 30\nfp 90 20\ntn 810 880\n", "line 3 does not have a name and then as many"),
    ],
)
def test_counts_that_spaces_leave_in_doubt_are_refused(shell, text, cause):
    shell.write("counts.txt", text)
    with pytest.raises(StakesError, match=cause):
        stakes.compare(Path("counts.txt"), Costs.binary(fp=30, fn=120))
