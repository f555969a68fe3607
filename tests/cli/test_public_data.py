"""Figures for the public data sets, from a separate brute-force computation or as published."""

import polars as pl
import pytest


def totals(found, *names):
    return [found[name]["total_cost"] for name in names]


def test_german_credit(shell, public_data):
    line = f"evaluate {public_data}/german_credit_scores.csv --actual outcome --positive bad"
    line += " --score logistic --score forest --split split --fp 1 --fn 5"
    found = shell.json(line)
    assert totals(found, "logistic tuned", "logistic expected-cost", "logistic most-likely") == [294, 269, 469]
    assert totals(found, "forest expected-cost", "always flag", "always pass") == [260, 350, 750]
    assert found["logistic tuned"]["threshold"] == 0.198038
    assert [model["auc"] for model in found["models"]] == pytest.approx([0.7702, 0.7757], abs=5e-5)
    assert (found["best"], found["recommended"]) == (["forest expected-cost"], "forest calibrated")
    ours = found["forest calibrated"]
    judged = pl.read_csv(public_data / "german_credit_scores.csv").filter(split="test")
    flagged, bad = judged["forest"] >= ours["threshold"], judged["outcome"] == "bad"
    assert ours["total_cost"] == (flagged & ~bad).sum() + 5 * (~flagged & bad).sum()
    verdicts = {each["against"]: each["established"] for each in found["differences"]}
    assert (verdicts["logistic calibrated"], verdicts["forest most-likely"]) == (False, True)


def test_card_defaults(shell, public_data):
    line = f"evaluate {public_data}/card_default_scores.csv --actual outcome --positive default --split split"
    found = shell.json(f"{line} --score naive_bayes --fp 1 --fn 5")
    assert totals(found, "naive_bayes tuned", "naive_bayes expected-cost") == [9510, 11011]
    assert (found["models"][0]["calibration"]["cost"], found["caveats"][0]["code"]) == (
        11011 - found["naive_bayes calibrated"]["total_cost"],
        "miscalibrated",
    )
    found = shell.json(f"{line} --score forest --fp 2000 --fn '0.5 * max(amount, 0)'")
    assert totals(found, "forest tuned", "forest expected-cost") == [22605365, 13991507.5]
    assert "the best cut on the score alone, forest tuned" in found["diagnosis"][0] and "(38." in found["diagnosis"][0]
    assert "For 590 of all" in shell.run(f"{line} --score forest --fp 2000 --fn '0.5 * amount' --show caveats").words


def test_four_classes(shell, public_data):
    rows = {"VF": (0, 1, 5, 10), "F": (1, 0, 5, 5), "M": (1, 1, 0, 1), "L": (1, 1, 1, 0)}
    shell.write("k.toml", "".join(f"cost.{a}.{y} = {x}\n" for a in rows for y, x in zip(rows, rows[a], strict=True)))
    found = shell.json(f"evaluate {public_data}/hpc_cv.csv --actual obs --probabilities {{}} --costs k.toml")
    assert totals(found, "model most-likely", "model expected-cost", "always M") == [2463, 1638, 3055]


def test_published_net_benefit(shell, public_data):
    found = shell.json(
        f"evaluate {public_data}/dcurves_binary.csv --actual cancer --score cancerpredmarker --fp 1 --fn 3"
    )
    curve = {row["threshold"]: (row["net_benefit"], row["treat_all"]) for row in found["models"][0]["decision_curve"]}
    assert (curve[0.25], curve[1]) == (pytest.approx((0.064, -0.1466667), abs=1e-7), (None, None))


def decision_curve(shell, public_data, options):
    found = shell.json(f"evaluate {public_data}/dcurves_binary.csv --actual cancer {options}")
    return {row["threshold"]: row for row in found["models"][0]["decision_curve"]}


def test_published_interventions_avoided(shell, public_data):
    # As R's dcurves gives them, in MSKCC-Epi-Bio/dcurves: r_results/univ_canc_famhist/interventions_avoided.csv.
    published = {0.05: -131.333333, 0.13: 1.589744, 0.25: 41.466667, 0.5: 63.066667}
    curve = decision_curve(shell, public_data, "--score famhistory --show decision-curve")
    assert {at: curve[at]["interventions_avoided"] for at in published} == pytest.approx(published, abs=1e-6)


def test_published_curve_of_a_raw_marker(shell, public_data):
    # The same repository's dca_tut_bin_int_df.csv, which fits a logistic curve to all the cases.
    published = {0.05: (0.0947368, 0), 0.15: (0.0466667, 33.1111), 0.25: (0.016, 48.8), 0.35: (0.0067692, 61.2571)}
    alike = decision_curve(shell, public_data, "--score marker --in-sample --calibrate sigmoid --fp 1 --fn 3")
    by_fold = decision_curve(shell, public_data, "--score marker --show decision-curve")
    for at, (benefit, avoided) in published.items():
        # The fit here is to Platt's smoothed targets, which may move two of the 750 cases across a threshold.
        assert alike[at]["net_benefit"] == pytest.approx(benefit, abs=2 / 750)
        assert alike[at]["interventions_avoided"] == pytest.approx(avoided, abs=200 / 750 * (1 - at) / at)
        assert by_fold[at]["net_benefit_low"] < benefit < by_fold[at]["net_benefit_high"]
