"""`stakes compare` on the tables that people already have: by threshold, with named cells, or in JSON."""

import json
import subprocess
import sys

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

import stakes
from stakes import Costs, StakesError

COSTS, PRICED = Costs.binary(fp=1, fn=5), "--fp 1 --fn 5"
A, B = (30, 8, 12, 150), (20, 18, 2, 160)  # tp, fn, fp and tn
FRAME = pd.DataFrame([A, B], ["A", "B"], ["tp", "fn", "fp", "tn"])
LEAVE = "--counts-rows outcomes --positive leave"


def given(found):
    return {
        x["name"]: tuple(x["metrics"][cell] for cell in ("tp", "fn", "fp", "tn"))
        for x in found["policies"]
        if x["rule"] == "given"
    }


def read(shell, text, options=""):
    shell.write("m.txt", text)
    return shell.json(f"compare m.txt {PRICED} {options}")


def notes(found):
    return " ".join(caveat["message"] for caveat in found["caveats"])


def sheet(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save("m.xlsx")


@pytest.mark.parametrize(
    "text",
    [
        "tp,fn,fp,tn\n30,8,12,150\n",
        "True Positives;False_Negatives;FalsePositives;true negative (TN)\n30;8;12;150\n",
        "True Positives  False Negatives  False Positives  True Negatives\n30 8 12 150\n",
        "  tp fn fp  tn\n1 30  8 12 150\n",
        "Cell,Cases\nTrue Positives,30\nFalse Positives,12\nFalse Negatives,8\nTrue Negatives,150\nTotal,200\n",
        "```\ntp,fn,fp,tn\n30,8,12,150\n```\n",
        "TN,150\nFP,12\nFN,8\nTP,30\n",
        "Results\n\n,Cell,Meaning,Value,Cost\n0,TP,hit,30,0\n1,FP,alarm,12,1\n2,FN,miss,8,5\n3,TN,quiet,150,0\n",
        "Cell;Forest;Anteil\nTP;30;15,0%\nFP;12;6,0%\nFN;8;4,0%\nTN;150;75,0%\n",
        "Cell,Count,Weighted\nTP,30,0\nFP,12,12\nFN,8,40\nTN,150,0\n",
        "Accuracy: 0.9\nTrue Positives: 30\nFalse Positives: 12\nFalse Negatives: 8\nTrue Negatives: 150\n",
        "tp=30\nfp=12\nfn=8\nn=200\n",
        str(FRAME.loc["A"]),
        "| Cell | n |\n|---|---|\n| TP | 30 |\n| FP | 12 |\n| FN | 8 |\n| TN | 150 |\n",
        '{"tp": 30, "fn": 8, "fp": 12, "tn": 150, "params": {"depth": 3}}',
        '{\n "True Positives": 30,\n "false_negatives": 8,\n "FP": 12,\n "TN": 150\n}\n',
        "{'tp': np.int64(30), 'fn': 8, 'fp': 12, 'tn': 150}",
        ",True Positive,True Negative\nPredicted Positive,30,12\nPredicted Negative,8,150\n",
    ],
)
def test_one_policy_is_named_after_its_file(shell, text):
    assert given(read(shell, text)) == {"m": A}


@pytest.mark.parametrize(
    "text",
    [
        *(f(frame) for frame in (FRAME, FRAME.T) for f in (str, pd.DataFrame.to_csv, pd.DataFrame.to_json)),
        FRAME.to_json(orient="split"),
        FRAME.rename_axis("model").reset_index().to_json(),
        FRAME.rename_axis("model").reset_index().to_json(orient="records", indent=2),
        FRAME.rename_axis("model").reset_index().to_json(orient="records", lines=True),
        json.dumps(FRAME.rename_axis("model").reset_index().to_dict("list")),
        json.dumps({"run": 7, "results": FRAME.rename_axis("model").reset_index().to_dict("records")}),
        "model A B\ntp 30 20\nfn 8 18\nfp 12 2\ntn 150 160\n",
        "Model,A,B,Total\nAccuracy,0.9,0.9,\nTP,30,20,50\nFN,8,18,26\nFP,12,2,14\nTN,150,160,310\n",
    ],
)
def test_two_models_either_way_round(shell, text):
    assert given(read(shell, text)) == {"A": A, "B": B}


def test_frames_sheets_and_python_values(shell):
    named = FRAME.rename_axis("model").reset_index()
    FRAME.to_excel("across.xlsx")
    FRAME.T.to_excel("down.xlsx")
    down = pl.from_pandas(FRAME.T.reset_index())
    for source in (FRAME, FRAME.T, down, named.to_dict("records"), "across.xlsx", "down.xlsx"):
        assert given(stakes.compare(source, COSTS).to_dict()) == {"A": A, "B": B}
    matrix = {"labels": np.array(["stay", "leave"]), "matrix": np.array([[150, 12], [8, 30]])}
    assert given(stakes.compare(matrix, COSTS, positive="leave", counts_rows="outcomes").to_dict()) == {"model": A}
    assert given(stakes.compare(FRAME.loc["A"].to_dict(), COSTS).to_dict()) == {"model": A}


BY_THRESHOLD = FRAME.reset_index(drop=True).assign(threshold=[0.1 + 0.2, 0.7310585786300049])


@pytest.mark.parametrize(
    "text",
    [
        BY_THRESHOLD.to_csv(),
        BY_THRESHOLD.to_csv(sep=";", decimal=",", index=False),
        BY_THRESHOLD.to_string(float_format=repr).replace("np.float64", "").replace("(", "").replace(")", ""),
        BY_THRESHOLD.T.to_csv(),
        json.dumps(BY_THRESHOLD.to_dict()),
    ],
)
def test_rows_by_threshold_lose_only_their_noise(shell, text):
    found = read(shell, text)
    assert given(found) == {"m @ 0.3": A, "m @ 0.7310585786300049": B}
    assert found["m @ 0.3"]["threshold"] == 0.3


@pytest.mark.parametrize(
    "text",
    [
        '{"labels": ["stay", "leave"], "matrix": [[150, 12], [8, 30]]}',
        json.dumps({"confusion_matrix": [[30, 8], [12, 150]], "classes": ["leave", "stay"], "f1": 0.75}, indent=2),
        '```json\n{"labels": ["leave", "stay"], "matrix": [[30, 8], [12, 150]]}\n```\n',
        "Out[3]: {'labels': ['leave', 'stay'], 'matrix': [[30, 8], [12, 150]]}",
        '{"stay": {"stay": 150, "leave": 12}, "leave": {"leave": 30, "stay": 8}}',
        '{"columns": ["stay", "leave"], "index": ["stay", "leave"], "data": [[150, 12], [8, 30]]}',
    ],
)
def test_a_matrix_in_json_is_never_turned_by_guess(shell, text):
    assert given(read(shell, text, LEAVE)) == {"m": A}
    assert given(read(shell, text, LEAVE.replace("outcomes", "decisions"))) == {"m": (30, 12, 8, 150)}
    shell.refuses(f"compare m.txt {PRICED} --positive leave", "--counts-rows")
    shell.refuses(f"compare m.txt {PRICED} --counts-rows outcomes", "--positive")


def test_several_matrices_and_single_cells_in_json(shell):
    text = '{"labels": ["stay", "leave"], "A": [[150, 12], [8, 30]], "B": [[160, 2], [18, 20]]}'
    assert given(read(shell, text, LEAVE)) == {"A": A, "B": B}
    pairs = zip((1, 1, 0, 0), (1, 0, 1, 0), A, strict=True)
    assert given(read(shell, json.dumps([{"actual": y, "predicted": a, "count": n} for y, a, n in pairs]))) == {"m": A}


def test_columns_of_no_use_are_left_out_with_a_note(shell):
    found = read(shell, "model,tp,fn,fp,tn,f1,ROC-AUC,FPR,thresh,Fixed Cost\nA,30,8,12,150,0.75,0.9,0.07,0.5,100\n")
    assert (found["A"]["total_cost"], "'f1', 'ROC-AUC', 'FPR', 'thresh'" in notes(found)) == (152, True)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("Method,Hits,fn,fp,tn\nA,30,8,12,150\nB,20,18,2,160\n", "--rename method=model --rename Hits=tp"),
        ("Method Hits fn fp tn\nA 30 8 12 150\nB 20 18 2 160\n", "--rename Method=model --rename Hits=tp"),
        ("model,tp,fp,fn,tn\nA,30,8,12,150\nB,20,18,2,160\n", "--rename fp=fn --rename fn=fp"),
        (FRAME.rename_axis("name").reset_index().to_json(orient="records"), "--rename name=model"),
    ],
)
def test_renamed_columns(shell, text, options):
    assert given(read(shell, text, options)) == {"A": A, "B": B}


def test_a_renaming_is_for_the_first_file_and_any_other_with_the_column(shell):
    shell.write("a.csv", "Method,tp,fn,fp,tn\nA,30,8,12,150\n")
    shell.write("b.csv", "Method,tp,fn,fp,tn\nB,20,18,2,160\n")
    shell.write("c.txt", "      pred\nactual   0   1\n     0 150  12\n     1   8  30\n")
    assert given(shell.json(f"compare a.csv c.txt b.csv {PRICED} --rename Method=model")) == {"A": A, "c": A, "B": B}
    shell.refuses(f"compare c.txt a.csv {PRICED} --rename Method=model", "--rename has no effect")
    shell.refuses(f"compare --counts 'A: fp=1 fn=1' {PRICED} --rename Method=model", "--rename has no effect")
    with pytest.raises(StakesError, match="`rename=` has no effect"):
        stakes.compare([[150, 12], [8, 30]], COSTS, counts_rows="outcomes", rename="a=b")
    frame = FRAME.rename_axis("name").reset_index()
    assert given(stakes.compare(frame, COSTS, rename={"name": "model"}).to_dict()) == {"A": A, "B": B}


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("Run,Models,fp,fn\nx,A,1,2\ny,B,3,4\n", "", ["--rename 'Models=model'"]),
        ("Models,threshold,fp,fn\nA,0.3,1,2\nB,0.5,3,4\n", "", ["--rename 'Models=model'"]),
        ("Cutoff,fp,fn\n0.3,1,2\n0.5,3,4\n", "", ["--rename 'Cutoff=threshold'"]),
        ("threshold,fp,fn\n0.5,1,2\n0.5,3,4\n", "", ["no distinct thresholds"]),
        ("threshold,fp,fn\n0.3,1,2\n,3,4\n0.7,0,9\n", "", ["row 3 has no 'threshold'"]),
        ('Result: {"labels": [1, 0], "matrix": [[30, 8], [12, 150]]}', "--counts-rows outcomes", ["not plain JSON"]),
        ("tp,fn,fpp,tn\n1,2,3,4\n", "", ["--rename 'fpp=fp'"]),
        ("model,precision,recall,prevalance\nA,0.5,0.5,0.5\n", "--prevalence 1%", ["'prevalance=prevalence'"]),
        ("model,hits,misses\nA,1,2\n", "", ["--rename"]),
        ("y,guess,k\n1,1,30\n1,0,8\n0,1,12\n0,0,150\n", "--rename y=actual --rename guess=action", ["'NAME=count'"]),
        ("Method,fp,fn\nA,1,2\n", "--rename Metod=model", ["no column 'Metod'", "'Method'"]),
        ("actual,0,1\n0,150,12\n1,8,30\n", "--rename Method=model", ["no column 'Method'"]),
        ('{"matrix": [[150, 12], [8, 30]]}', "--rename a=b", ["--rename has no effect"]),
        ("tp,fn,fp,tn\n15%,4%,6%,75%\n", "", ["shares"]),
        ("model,tp,fn,fp,tn\nA,0.79,0.21,0.07,0.93\n", "", ["shares"]),
        ("Cell,Percent\nTP,15\nFN,4\nFP,6\nTN,75\n", "", ["'Percent'"]),
        ("Cell,Cost\nTP,0\nFN,5\nFP,1\nTN,0\n", "", ["'Cost'"]),
        ("TP,30,20\nFN,8,18\nFP,12,2\nTN,150,160\n", "", ["name above its column"]),
        ("Cell Cases\nTP 1 300\nFN 2 100\nFP 1 200\nTN 9 150\n", "", ["name above its column"]),
        ("tp fn fp tn\n1 200 30 90 810\n", "", ["line 2"]),
        ("TP: 1,300\nFN: 8\nFP: 12\nTN: 150\n", "", ["--decimal"]),
        ("TP: 30 (15%)\nFN: 8\nFP: 12\nTN: 150\n", "", ["line 1"]),
        ("model,cell,count\nA,FP,1\nA,FN,2\nB,FP,3\nB,FN,4\n", "", ["more than one row for 'fp'"]),
        ('{"tp": 30, "fn": 8,\n "fp": 12,}', "", ["not valid JSON", "line 2"]),
        ('{"fn": 8, "fp": 12, "fn": 9}', "", ["'fn' twice"]),
        ('{"order": [1, 0], "matrix": [[30, 8], [12, 150]]}', "--counts-rows outcomes", ["'order'", "'labels'"]),
        ('{"labels": ["a"], "matrix": [[30, 8], [12, 150]]}', "--counts-rows outcomes", ["list of 2"]),
        ('{"a": {"a": 1, "b": 2}, "b": {"a": 3, "b": 4}}', "", ["outer keys"]),
        ('{"precision": [0.5, 1], "recall": [1, 0], "threshold": [0.1]}', "", ["differ in length"]),
    ],
)
def test_refusals(shell, text, options, words):
    shell.write("m.txt", text)
    shell.refuses(f"compare m.txt {PRICED} {options}", *words)


@pytest.mark.parametrize("rows", ["", "--counts-rows decisions"])
@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("band,accounts,bads\n1,100,50\n2,100,25\n3,100,10\n", "--events 'bads' and --frequency 'accounts'"),
        ("Band;Accounts;Bad rate\nA;100;50%\nB;100;25%\n", "--event-rate 'Bad rate' and --frequency 'Accounts'"),
        ("Decile,Goods,Bads,Total\n1,50,50,100\n2,75,25,100\n", "--events 'Bads' and --frequency 'Total'"),
        ("decile n events\n1 100 50\n2 100 25\n3 100 10\n", "--events 'events' and --frequency 'n'"),
        ("Klasse,Konten,Ausfall\n1,100,50\n2,100,25\n3,100,10\n", "--events and --frequency"),
    ],
)
def test_a_table_of_bands_is_sent_to_evaluate(shell, text, advice, rows):
    shell.write("m.txt", text)
    shell.refuses(f"compare m.txt {PRICED} {rows}", "stakes evaluate", advice)


def test_a_matrix_with_bads_and_a_total_is_no_table_of_bands(shell):
    for labels in (("bad", "good"), ("flag", "pass")):
        text = ",bad,good,Total\n{},30,12,42\n{},8,150,158\n".format(*labels)
        assert given(read(shell, text, "--counts-rows decisions --positive bad")) == {"m": A}


def test_errors_on_a_sheet_of_two_tables_name_the_range(shell):
    sheet([["threshold", "fp", "fn"], [0.5, 12, 8], [], ["Second run"], ["threshold", "fp", "fn"], [0.5, 2, 18]])
    shell.refuses(f"compare m.xlsx {PRICED}", "--range")
    assert shell.json(f"compare m.xlsx {PRICED} --range A1:C2")["m @ 0.5"]["total_cost"] == 52
    sheet([[*row, None, *row] for row in (["decision", "a", "b"], ["x", 0, 1], ["y", 5, 0])])
    shell.refuses("rule --costs m.xlsx", "--costs-range")


def test_text_and_json_need_no_numeric_library(shell):
    texts = {
        "a.json": '[{"tp": 30, "fn": 8, "fp": 12, "tn": 150}]',
        "b.csv": "TP,30\nFN,8\nFP,12\nTN,150\n",
        "c.txt": "precision recall f1-score support\n0 0.95 0.93 0.94 162\n1 0.71 0.79 0.75 38\n",
    }
    for name, text in texts.items():
        shell.write(name, text)
    program = (
        f"import sys, stakes; stakes.compare({ {x: x for x in texts} }, stakes.Costs.binary(fp=1, fn=5));"
        "print({'numpy', 'polars'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
