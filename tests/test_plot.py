"""The charts as functions, given a result without costs or of another kind."""

import pytest
from matplotlib.figure import Figure

from stakes import Costs, StakesError, evaluate, plot, rule

CASES = {"y": [0, 0, 1, 1], "s": [0.1, 0.3, 0.7, 0.9]}


@pytest.fixture(scope="module")
def without_costs():
    return evaluate(CASES, actual="y", score="s", show="decision-curve")


@pytest.mark.parametrize("name", sorted(set(plot.__all__) - {"decision_curve"}))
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


def test_the_decision_curve_still_needs_probabilities():
    points = evaluate({**CASES, "s": [100, 300, 700, 900]}, actual="y", score="s", show="gains")
    with pytest.raises(StakesError, match="probabilities"):
        plot.decision_curve(points)


def test_a_chart_names_the_results_that_it_takes():
    with pytest.raises(StakesError, match="`compare` or `evaluate`, not a RuleResult"):
        plot.costs(rule(Costs.binary(fp=1, fn=5)))
