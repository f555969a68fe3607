"""The decision curve's intervals, and the curve of a score that is no probability."""

import numpy as np
import pytest
from scipy import stats

from stakes import Costs, evaluate


def sample(rows, seed=0):
    random = np.random.default_rng(seed)
    y = random.random(rows) < 0.3
    marker = random.normal(1.5 * y)
    return random, {"y": y, "marker": marker, "s": stats.logistic.cdf(1.5 * marker - 2)}


@pytest.mark.parametrize("design", ["plain", "weight", "weight and amounts", "cluster", "prevalence"])
def test_in_a_large_sample_the_intervals_span_the_usual_standard_errors(design):
    random, cases = sample(6000)
    cases = {name: np.repeat(x, 4 if design == "cluster" else 1) for name, x in cases.items()}
    y, flagged, rows = cases["y"], cases["s"] >= 0.2, len(cases["y"])
    w = np.where(flagged, 1.0, 4.0) if "weight" in design else np.ones(rows)
    cases |= {"w": w, "c": np.arange(rows) // 4, "amount": random.uniform(1, 9, rows)}
    options = {"cluster": {"cluster": "c"}, "prevalence": {"prevalence": 0.1, "scored_at": 0.1}}.get(design)
    costs = Costs.binary(fp=1, fn="amount" if "amounts" in design else 4)
    point = vars(
        evaluate(cases, costs, actual="y", score="s", **options or {"weight": "w"}).models[0].decision_curve[20]
    )
    w = np.where(y, 0.1 / y.sum(), 0.9 / (~y).sum()) if design == "prevalence" else w / w.sum()
    values = {
        "net_benefit": flagged * np.where(y, 1, -1 / 4),
        "interventions_avoided": ~flagged * np.where(y, -400, 100),
    }
    for name, value in values.items():
        centre = np.where(y, value[y].mean(), value[~y].mean()) if design == "prevalence" else w @ value
        error = np.linalg.norm((w * (value - centre)).reshape(6000, -1).sum(axis=1))
        assert point[name] == pytest.approx(w @ value)
        # The allowance for skew only widens it.
        assert 1 <= (point[f"{name}_high"] - point[f"{name}_low"]) / (2 * 1.9599 * error) < 1.03


def test_a_marker_is_calibrated_on_the_tuning_rows_alone(shell):
    # On the tuning rows 600 points mean a risk of 60%, and 700 points of 10%. The judged rows are the other way round.
    rows = "1,600,600,train\n0,600,400,train\n1,700,100,train\n0,700,900,train\n"
    shell.write("c.csv", f"y,points,n,side\n{rows}1,600,10,test\n0,600,40,test\n1,700,30,test\n0,700,20,test\n")
    line = "evaluate c.csv --actual y --lower-is-positive points --frequency n --split side --show decision-curve"
    for options in ("", "--fp 1 --fn 3"):
        [model] = shell.json(f"{line} {options}")["models"]
        benefits = [model["decision_curve"][step]["net_benefit"] for step in (5, 25, 75)]
        assert benefits == pytest.approx([0.4 - 0.6 / 19, 0.1 - 0.4 / 3, 0])
        assert model["decision_curve_calibration"] == "held-out"
        assert "a calibration that was fitted on the tuning rows" in shell.run(f"{line} {options}").words


def test_each_fold_of_a_marker_is_decided_as_by_its_calibrated_rule(tally_mode):
    _, cases = sample(2000)
    cases["one"] = np.ones(2000)  # With a cost by case, the rule's threshold is not shortened.
    result = evaluate(cases, Costs.binary(fp="one", fn=3), actual="y", score="marker")
    point, counts = result.models[0].decision_curve[25], result["marker calibrated"].metrics
    assert point.net_benefit == pytest.approx((counts.tp - counts.fp / 3) / 2000, abs=point.bound + 1e-12)
    assert "for each fold, on the other folds" in str(
        evaluate(cases, actual="y", score="marker", show="decision-curve")
    )


def test_copies_of_a_case_in_one_cluster_do_not_narrow_the_interval_of_a_marker():
    _, cases = sample(3000)
    copied = {name: np.repeat(x, 3) for name, x in {**cases, "c": np.arange(3000)}.items()}
    once, thrice = (
        evaluate(x, actual="y", score="marker", show="decision-curve", **options).models[0].decision_curve[25]
        for x, options in ((cases, {}), (copied, {"cluster": "c"}))
    )
    width = once.net_benefit_high - once.net_benefit_low
    assert thrice.net_benefit_high - thrice.net_benefit_low == pytest.approx(width, rel=0.03)
