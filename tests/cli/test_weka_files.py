"""Weka's own files are refused by name, with the way to get what they hold into a form that is read."""

import pytest

ARFF = "@RELATION weather\n@attribute s real\n@attribute y {0,1}\n@data\n0.9,1\n0.2,0\n"


@pytest.mark.parametrize("command", ["compare {}", "evaluate {} --actual y --score s"])
@pytest.mark.parametrize(
    ("name", "text"),
    [("w.txt", ARFF), ("w.csv", "% Title\r\n%\r\n\r\n" + ARFF), ("w.arff", "% A long description.\n" * 400 + ARFF)],
    ids=["bare", "comments", "long comments"],
)
def test_arff(shell, command, name, text):
    shell.write(name, text)
    shell.refuses(command.format(name) + " --fp 1 --fn 5", "ARFF", "CSV")


@pytest.mark.parametrize("option", ["", "--costs-rows outcomes"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("c.txt", "% Rows\tColumns\n2\t2\n% Matrix elements\n0.0\t1.0\t\n5.0\t0.0\t\n"),
        ("c.txt", "2 2\n0 1\n5 0\n"),
        ("c.cost", "[0 1; 5 0]"),
    ],
)
def test_cost_files(shell, name, text, option):
    shell.write(name, text)
    shell.refuses(f"rule --costs {name} {option}", "Weka", "actual \\ predicted")


def test_the_advice_gives_the_same_costs(shell):
    shell.write("c.csv", "actual \\ predicted,good,bad\ngood,0,1\nbad,4,0\n")
    assert shell.json("rule --costs c.csv --positive bad")["threshold"] == 0.2


def test_a_name_alone_refuses_nothing(shell):
    shell.write("c.cost", "cost.flag = { 1 = 0, 0 = 1 }\ncost.pass = { 1 = 5, 0 = 0 }")
    shell.write("k.arff", "model,fp,fn\nA,12,8\n")
    assert shell.json("compare k.arff --costs c.cost")["A"]["total_cost"] == 52
