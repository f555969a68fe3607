"""`stakes compare` on a paper's sensitivity and specificity, and on counts at another prevalence."""

import numpy as np
import pytest

import stakes
from stakes import Costs, Counts

PAPER = "compare --counts 'A: sensitivity=0.9 specificity=80%{}' --fp 10 --fn 500"
SAMPLE = "compare --counts 'A: tp=70 fn=30 fp=90 tn=810' --fp 1 --fn 5"
Z = 1.959964


def said(found):
    return {caveat["code"]: caveat["message"] for caveat in found["caveats"]}


def test_without_n_there_is_only_a_cost_per_case(shell):
    # 0.02 x 0.1 x 500 + 0.98 x 0.2 x 10; flagging all costs 0.98 x 10.
    found = shell.json(PAPER.format("") + " --prevalence 2%")
    assert (found["A"]["cost_per_case"], found["ranked_by"], found["reference"]) == (
        2.96,
        "cost_per_case",
        "always flag",
    )
    assert [found["A"]["metrics"][name] for name in ("sensitivity", "specificity", "flag_rate")] == [0.9, 0.8, 0.214]
    assert [saving["per_case"] for saving in found["A"]["savings"]] == [6.84, 7.04]
    for policy in found["policies"]:
        unknown = [policy[name] for name in ("cases", "total_cost", "low", "high")] + list(policy["workload"].values())
        unknown += [cell[name] for cell in policy["cells"] for name in ("count", "cost")]
        unknown += [policy["metrics"][name] for name in ("tp", "fn", "fp", "tn")]
        unknown += [saving[name] for saving in policy["savings"] for name in ("total", "low", "high")]
        assert set(unknown) == {None}
    words = shell.run(PAPER.format("") + " --prevalence 2%").words
    assert ("19.6% x 10 = 1.96" in words, "Count x" in words, "Total" in words) == (True, False, False)


def test_rates_as_columns_and_in_python(shell):
    shell.write("k.csv", "Model,Sensitivity,Specificity\nA,90%,80%\nB,70%,95%\n")
    found = shell.json("compare k.csv --prevalence 0.02 --fp 10 --fn 500")
    assert (found["B"]["cost_per_case"], found["best"]) == (3.49, ["A"])
    rates = {"A": Counts(sensitivity=0.9, specificity=0.8)}
    assert stakes.compare(rates, Costs.binary(fp=10, fn=500), prevalence=0.02)["A"].cost_per_case == 2.96


def test_rates_beside_counts_are_left_alone(shell):
    shell.write("k.csv", "model,tp,fn,fp,tn,sensitivity,specificity_ci\nA,70,30,90,810,70 (60-79),88-92\n")
    assert shell.json("compare k.csv --fp 1 --fn 5")["A"]["total_cost"] == 240


def test_rates_and_counts_are_compared_per_case(shell):
    shell.write("k.csv", "model,tp,fn,fp,tn,sensitivity,specificity\nours,70,30,90,810,0.7,0.9\npaper,,,,,0.9,0.8\n")
    found = shell.json("compare k.csv --prevalence 0.02 --fp 10 --fn 500")
    assert [(found[x]["total_cost"], found[x]["cost_per_case"]) for x in ("ours", "paper")] == [
        (3980, 3.98),
        (None, 2.96),
    ]
    assert (found["best"], "different-cases" in said(found)) == (["paper"], True)


def test_a_volume_gives_a_projection_and_spreads_the_fixed_cost(shell):
    found = shell.json(PAPER.format(" fixed_cost=400") + " --prevalence 2% --volume 10000")["A"]
    assert [found[name] for name in ("projected_cost", "cost_per_case", "total_cost")] == [30_000, 3, None]
    assert [found["savings"][0][name] for name in ("projected", "per_case", "total")] == [68_000, 6.8, None]


def test_break_even_points_of_rates(shell):
    # A costs 2 + 48p, passing all 500p and flagging all 10 - 10p.
    ranges = shell.json(PAPER.format("") + " --prevalence 2% --vary prevalence")["break_even"]["ranges"]
    assert [(x["high"], x["best"]) for x in ranges] == [
        (1 / 226, ["always pass"]),
        (4 / 29, ["A"]),
        (1, ["always flag"]),
    ]
    # A costs 1.96 + 0.002 fn, passing all 0.02 fn and flagging all 9.8.
    found = shell.json("compare --counts 'A: sensitivity=0.9 specificity=0.8' --prevalence 2% --fp 10 --vary fn")
    assert [x["high"] for x in found["break_even"]["ranges"]] == [980 / 9, 3920, None]
    assert found["A"]["cost_per_case"] is None


def test_with_n_the_intervals_say_what_they_rest_on(shell):
    found = shell.json(PAPER.format(" n=5000") + " --prevalence 2%")
    assert (found["A"]["total_cost"], found["A"]["metrics"]["fn"]) == (14_800, 10)
    assert found["A"]["low"] < 14_800 < found["A"]["high"]
    assert "100 positives and 4,900 negatives" in said(found)["counts-from-rates"]


def test_a_study_with_its_own_prevalence_is_as_its_counts(shell):
    study = shell.json(PAPER.format(" n=400 prevalence=50%") + " --prevalence 2%")["A"]
    counts = shell.json("compare --counts 'A: tp=180 fn=20 fp=40 tn=160' --fp 10 --fn 500 --prevalence 2%")["A"]
    assert study == counts
    assert shell.json(PAPER.format(" prevalence=50%"))["A"]["cost_per_case"] == 26


def test_counts_are_reweighted(shell):
    # 20 positives, of which 30% are missed; 980 negatives, of which 10% are flagged.
    found = shell.json(SAMPLE + " --prevalence 2%")
    assert [found[name]["total_cost"] for name in ("A", "always pass", "always flag")] == [128, 100, 980]
    assert (found["prevalence"], "100 positives and 900 negatives" in said(found)["reweighted"]) == (0.02, True)
    # Two binomials, each times its cost and its weight. A score interval is a little wider than the normal one.
    deviation = (100 * 0.3 * 0.7 * (5 * 20 / 100) ** 2 + 900 * 0.1 * 0.9 * (980 / 900) ** 2) ** 0.5
    assert 1 < (found["A"]["high"] - found["A"]["low"]) / (2 * Z * deviation) < 1.05


def test_a_reweighted_interval_covers_the_true_cost():
    random, costs, covered = np.random.default_rng(0), Costs.binary(fp=10, fn=500), 0
    for fn, fp in zip(random.binomial(40, 0.1, 300), random.binomial(200, 0.2, 300), strict=True):
        found = stakes.compare({"A": Counts(tp=40 - fn, fn=fn, fp=fp, tn=200 - fp)}, costs, prevalence=0.02)["A"]
        covered += found.low <= 240 * 2.96 <= found.high
    assert 0.93 <= covered / 300 <= 0.995


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("'A: sensitivity=0.9 specificity=0.8'", ["--prevalence"]),
        ("'A: sensitivity=0.9' --prevalence 2%", ["specificity"]),
        ("'A: sensitivity=90 specificity=80' --prevalence 2%", ["sensitivity", "percentage"]),
        ("'A: sensitivity=0.9 specificity=0.8 tp=9' --prevalence 2%", ["not both"]),
        ("'A: sensitivity=0.9 specificity=0.8 n=0' --prevalence 2%", ["no cases"]),
        ("'A: sensitivity=0.9 specificity=0.8 fixed_cost=5' --prevalence 2%", ["fixed cost", "--volume"]),
        ("'A: sensitivity=0.9 specificity=0.8' --prevalence 1", ["--prevalence", "below 1"]),
        ("'A: fp=9 fn=3 n=100' --prevalence 2%", ["--prevalence", "all four counts"]),
        ("'A: tp=0 fn=0 fp=9 tn=3' --prevalence 2%", ["--prevalence", "both outcomes"]),
        ("'A: tp=1 fn=1 fp=9 tn=3 prevalence=2%'", ["--prevalence"]),
    ],
)
def test_refusals(shell, arguments, words):
    shell.refuses(f"compare --counts {arguments} --fp 10 --fn 500", *words)


def test_a_prevalence_needs_two_outcomes_and_the_positive_one(shell):
    shell.write("m.csv", "actual,a,b\na,8,2\nb,1,9\n")
    shell.write("two.csv", "decision,a,b\na,0,5\nb,1,0\n")
    shell.write("three.csv", "decision,a,b,c\na,0,5,1\nb,1,0,1\n")
    shell.refuses("compare m.csv --costs two.csv --prevalence 0.1", "--positive")
    shell.refuses("compare m.csv --costs three.csv --prevalence 0.1", "two outcomes")
    # Of 20 cases, 2 are b and a tenth of them are missed; 18 are a and a fifth of them are flagged.
    assert shell.json("compare m.csv --costs two.csv --prevalence 0.1 --positive b")["m"]["total_cost"] == 4.6
