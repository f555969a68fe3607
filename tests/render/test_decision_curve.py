"""The decision curve's words are about ratios of costs, and not about cutoffs under the stated costs."""

from matplotlib.figure import Figure

import stakes
from stakes import Costs, plot
from stakes.render.charts.scores import decision_curve


def evaluated(costs, counts=(30, 20, 5, 45)):
    cases = {"y": [1, 0, 1, 0], "s": [0.505, 0.505, 0.105, 0.105], "n": list(counts)}
    return stakes.evaluate(cases, costs, actual="y", score="s", frequency="n", in_sample=True)


def test_the_title_gives_the_cost_ratios_at_which_the_model_wins():
    # From 0.11 to 0.5 it flags the upper group. With a miss worth r false alarms that costs 20 + 5r, against 65 for
    # flagging all and 35r for none: a win from r = 0.5 / 0.5 to 0.89 / 0.11. Elsewhere it flags all or none.
    title = decision_curve(evaluated(Costs.binary(fp=1, fn=20)).exact).title
    assert title == "s beats flagging all or none if a miss costs 1 to 8.09 times as much as a false alarm"


def test_the_stated_costs_are_marked_net_of_the_right_decisions():
    # A false alarm costs 12 - 2 more than passing, and a miss 100 - 10 more than flagging.
    result = evaluated(Costs.binary(tp=10, fp=12, fn=100, tn=2))
    assert "Those are at 0.1, where a miss costs 9 times as much as a false alarm." in decision_curve(result.exact).note
    ax = plot.decision_curve(result, ax=Figure().add_subplot())
    assert [0.1, 0.1] in [list(line.get_xdata()) for line in ax.lines]


def test_costs_that_vary_by_case_have_no_mark(results):
    ax = plot.decision_curve(results("claims"), ax=Figure().add_subplot())
    assert [text.get_text() for text in ax.get_legend().get_texts()] == [
        "forest",
        "95% interval",
        "Flag all",
        "Flag none",
    ]


def test_a_score_that_tells_nothing_never_wins():
    title = decision_curve(evaluated(Costs.binary(fp=1, fn=4), counts=(10, 40, 10, 40)).exact).title
    assert title == "s does not beat both flagging all and flagging none at any of the costs shown"
