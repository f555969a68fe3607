"""Each chart can be drawn on the user's axes, and says why when it does not apply."""

import io

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure

from stakes import Costs, StakesError, plot
from stakes.render.charts.scores import sweep_chart

CURVES = {"roc", "precision_recall", "gains", "lift", "decision_curve", "interventions_avoided", "cost_curve"}
OF_SCORES = {"rule_map", "costs", "savings", "threshold_cost", "calibration", *CURVES}
APPLY = {
    "binary": OF_SCORES,
    "cross-validated": OF_SCORES - {"calibration"},
    "claims": OF_SCORES | {"capacity", "regret", "winner_map"},
    "multi-class": {"costs", "savings"},
    "drift": {"costs", "savings", "drift"},
    "different cases": {"costs"},
    "unstated": {"break_even"},
}


def axes():
    return Figure().add_subplot()


@pytest.mark.parametrize("kind", APPLY)
def test_each_chart_draws_or_says_what_it_needs(results, kind):
    settings = dict(dict.items(matplotlib.rcParams))
    for name in plot.__all__:
        ax = axes()
        if name in APPLY[kind]:
            assert getattr(plot, name)(results(kind), ax=ax) is ax
            assert ax.has_data() and ax.get_title("left")
        else:
            with pytest.raises(StakesError, match=r"needs|different cases"):
                getattr(plot, name)(results(kind), ax=ax)
            assert not ax.has_data()
    assert dict(dict.items(matplotlib.rcParams)) == settings


def test_a_model_can_be_named(results):
    assert plot.threshold_cost(results("binary"), "linear", ax=axes()).get_xlabel() == "Threshold on linear"
    with pytest.raises(StakesError, match="'tree' is not a model"):
        plot.roc(results("binary"), "tree", ax=axes())


def test_the_line_of_equal_cost_has_the_slope_of_the_costs(results):
    result = results("binary")
    m = result["always flag"].metrics
    [line] = [line for line in plot.roc(result, ax=axes()).lines if hasattr(line, "get_slope")]
    assert line.get_slope() == pytest.approx(30 * m.fp / (120 * m.tp))


def test_bars_and_crossings_are_where_arithmetic_puts_them(results):
    # Passing all 100 positives costs 12,000, B 6,000 and A 6,300. The volume is five times that, and A has 200 fixed.
    assert [bar.get_width() for bar in plot.savings(results("counts"), ax=axes()).patches] == [30_000, 28_300]
    dots = [line for line in plot.break_even(results("unstated"), ax=axes()).lines if line.get_marker() == "o"]
    assert [line.get_xydata().tolist() for line in dots] == [[[40, 380]]]


def test_dollar_signs_are_not_mathematics():
    costs = Costs.binary(fp=1, fn=5, unit="$\\frac{$")
    ax = sweep_chart(np.array([0.1, 0.6]), np.array([5.0, 3.0, 9.0]), 0.6, 3.0, costs, axes())
    ax.figure.savefig(io.BytesIO(), format="svg")
    assert ax.get_ylabel() == "Total cost ($\\frac{$)"


def test_a_sweep_of_profits_is_drawn_as_profits():
    costs = Costs.from_profit({"a": {"x": 0, "y": 0}, "b": {"x": 1, "y": -1}})
    ax = sweep_chart(np.array([0.1, 0.6]), np.array([5.0, 3.0, -9.0]), None, -9.0, costs, axes())
    assert ax.lines[0].get_ydata().tolist() == [-5, -3]
    assert ax.get_title("left") == "Profit is greatest with nobody flagged: 9"
