"""The charts as functions, given a result without costs or of another kind."""

import pytest
from matplotlib.figure import Figure

from stakes import Costs, StakesError, evaluate, plot, rule

CASES = {"y": [0, 0, 1, 1], "s": [0.1, 0.3, 0.7, 0.9]}
LABELS = {
    "roc": ("1 - specificity", "Sensitivity"),
    "precision_recall": ("Recall (sensitivity)", "Precision (PPV)"),
    "gains": ("Share of cases, likeliest positives first", "Cumulative share of positives"),
    "lift": ("Decile, likeliest positives first", "Lift"),
    "calibration": ("Predicted probability", "Observed proportion"),
    "decision_curve": ("Threshold probability", "Net benefit"),
    "interventions_avoided": ("Threshold probability", "Net interventions avoided per 100"),
    "cost_curve": ("False positive's share of the two error costs", "Expected cost per case"),
}


@pytest.fixture(scope="module")
def without_costs():
    return evaluate(CASES, actual="y", score="s", show="decision-curve")


@pytest.mark.parametrize("name", sorted(set(plot.__all__) - LABELS.keys()))
def test_a_chart_says_that_it_needs_costs(without_costs, name):
    with pytest.raises(StakesError, match="needs costs"):
        getattr(plot, name)(without_costs)


def test_the_decision_curve_needs_no_costs():
    cases = {"y": [0, 0, 1, 1], "weak": [0.6, 0.9, 0.7, 0.3], "s": [0.1, 0.3, 0.7, 0.9]}
    result = evaluate(cases, actual="y", score=["weak", "s"], show="decision-curve")
    # At 0.5 a false alarm cancels a catch. Of four cases, `s` catches two, and `weak` one with two false alarms.
    for model, expected in ((None, 2 / 4), ("weak", (1 - 2) / 4)):
        curve = plot.decision_curve(result, model, ax=Figure().subplots()).lines[0]
        assert dict(curve.get_xydata())[0.5] == pytest.approx(expected)


# Of 100 cases, 20 score 0.7 and hold 15 of the 25 positives. The other 80 score 0.1.
@pytest.mark.parametrize(
    ("name", "point"),
    [
        ("roc", (5 / 75, 15 / 25)),
        ("precision_recall", (15 / 25, 15 / 20)),
        ("gains", (0.2, 15 / 25)),
        ("lift", (2, 0.75 / 0.25)),
        ("calibration", (0.7, 0.75)),
        ("decision_curve", (0.2, (15 - 5 / 4) / 100)),
        ("interventions_avoided", (0.2, 70 - 10 * 4)),
        ("cost_curve", (0.4, (0.4 * 5 + 0.6 * 10) / 100)),
    ],
)
def test_a_chart_without_costs_has_the_usual_labels_and_the_right_points(name, point):
    cases = {"y": [1, 0, 1, 0], "s": [0.7, 0.7, 0.1, 0.1], "n": [15, 5, 10, 70]}
    result = evaluate(cases, actual="y", score="s", frequency="n", in_sample=True, show="gains")
    ax = getattr(plot, name)(result, ax=Figure().subplots())
    assert (ax.get_xlabel(), ax.get_ylabel()) == LABELS[name]
    assert pytest.approx(point) in [tuple(each) for line in ax.lines for each in line.get_xydata()]


def test_only_the_calibration_chart_needs_probabilities():
    points = evaluate({**CASES, "s": [100, 300, 700, 900]}, actual="y", score="s", show="gains")
    assert plot.decision_curve(points, ax=Figure().subplots()).has_data()
    with pytest.raises(StakesError, match="probabilities"):
        plot.calibration(points)


def test_a_chart_names_the_results_that_it_takes():
    with pytest.raises(StakesError, match="`compare` or `evaluate`, not a RuleResult"):
        plot.costs(rule(Costs.binary(fp=1, fn=5)))
