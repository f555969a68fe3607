"""`stakes compare` on precision and recall, which fix the false alarms only together with a prevalence."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import precision_recall_curve

import stakes
from stakes import Costs, Counts

COSTS = Costs.binary(fp=1, fn=5)


def said(found):
    return " ".join(x["message"] for x in found["caveats"] if x["code"] == "counts-from-rates")


@pytest.mark.parametrize(
    "text",
    [
        "threshold,precision,recall,f1,support\n0.2,0.25,0.9,0.39,100\n0.4,0.5,0.8,0.62,100\n",
        "Threshold;Precision (%);Sensitivity %\n0,2;25;90\n0,4;50;80\n",
        "threshold precision recall\n0.2 25% 90%\n0.4 50% 80%\n",
        "   threshold  precision  recall\n0        0.2       0.25     0.9\n1        0.4       0.50     0.8\n",
        "threshold,0.2,0.4\nprecision,0.25,0.5\nrecall,0.9,0.8\n",
        '{"threshold": [0.2, 0.4], "precision": [0.25, 0.5], "recall": [0.9, 0.8]}',
    ],
)
def test_rows_by_threshold(shell, text):
    # Of 1,000 cases, 270 false alarms and 10 misses; and 80 and 20.
    shell.write("m.txt", text)
    found = shell.json("compare m.txt --fp 1 --fn 5 --prevalence 10%")
    assert [found[f"m @ {cut}"]["cost_per_case"] for cut in (0.2, 0.4)] == [0.32, 0.18]
    assert "taken as measured at 10.0% positive" in shell.run("compare m.txt --fp 1 --fn 5 --prevalence 10%").words


def test_a_study_has_its_own_prevalence(shell):
    # Of 100 positives and 100 negatives, 80 and 20 are flagged. At 10%: 0.9 x 0.2 + 0.1 x 0.2 x 5.
    line = "compare --counts 'A: precision=0.8 recall=0.8 prevalence=50%' --fp 1 --fn 5"
    assert shell.json(line)["A"]["cost_per_case"] == 0.6
    found = shell.json(line + " --prevalence 10%")
    assert (found["A"]["cost_per_case"], found["A"]["metrics"]["specificity"]) == (0.28, 0.8)
    assert ("50.0% for A" in said(found), "assumed to hold at 10.0%" in said(found)) == (True, True)


def test_a_specificity_comes_before_a_precision(shell):
    shell.write("m.csv", "model,recall,specificity,precision\nA,0.9,0.8,0.99\nB,0.8,,0.5\n")
    found = shell.json("compare m.csv --fp 1 --fn 5 --prevalence 10%")
    assert [found[name]["cost_per_case"] for name in "AB"] == [0.23, 0.18]
    result = stakes.compare({"A": Counts(precision=0.5, recall=0.8, n=1000)}, COSTS, prevalence=0.1)
    assert result["A"].total_cost == 180


def test_a_whole_curve_costs_what_its_cases_do():
    random = np.random.default_rng(1)
    actual = np.arange(30) < 7
    score = random.random(30) + actual
    precision, recall, cuts = precision_recall_curve(actual, score)
    curve = pd.DataFrame({"threshold": [*cuts, 3], "precision": precision, "recall": recall})
    policies = stakes.compare(curve, COSTS, prevalence=7 / 30).policies[: len(curve)]
    for policy, cut in zip(policies, curve.threshold, strict=True):
        cost = ((score >= cut) & ~actual).sum() + 5 * ((score < cut) & actual).sum()
        assert (policy.threshold, policy.cost_per_case) == (cut, pytest.approx(cost / 30))
    assert stakes.compare(curve, COSTS, prevalence=0.233).policies[0].metrics.specificity < 0.002
    assert stakes.compare(curve, COSTS, prevalence=0.234).policies[0].metrics.specificity == 0


@pytest.mark.parametrize(
    ("counts", "words"),
    [
        ("precision=0.5 recall=0.8", ["--prevalence"]),
        ("precision=0.2 recall=0.9 prevalence=50%", ["cannot have", "0.4737"]),
        ("precision=0 recall=0 prevalence=50%", ["false alarms unknown"]),
        ("precision=0 recall=0.5 prevalence=50%", ["impossible"]),
        ("precision=0.5 recall=0 prevalence=50%", ["impossible"]),
        ("precision=50 recall=80 prevalence=50%", ["percentage"]),
        ("precision=0.5 specificity=0.8", ["'recall'"]),
        ("recall=0.5 sensitivity=0.6 precision=0.8", ["not both"]),
        ("recall=0.5 specificity=0.6 precision=0.8", ["not both"]),
    ],
)
def test_refusals(shell, counts, words):
    shell.refuses(f"compare --counts 'A: {counts}' --fp 1 --fn 5", *words)
