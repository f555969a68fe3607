"""The map of the rule, read as a person would: by the colour at a point, and the name in that colour."""

import numpy as np
import polars as pl
import pytest
import strategy_cases
from matplotlib.contour import ContourSet
from matplotlib.figure import Figure
from render.problems import claims_costs, evaluated
from strategy_cases import OFFERS, THREE_WAYS

from stakes import Costs, plot


def drawn(result):
    return plot.rule_map(result, ax=Figure().add_subplot())


def colour_at(ax, point):
    fills = (each for each in ax.collections if isinstance(each, ContourSet) and each.filled)
    [colour] = {tuple(each.get_facecolor()[0]) for each in fills if each.get_paths()[0].contains_point(point)}
    return colour


def action_at(ax, score, height):
    names = {colour_at(ax, text.get_position()): text.get_text() for text in ax.texts if text.get_weight() == "bold"}
    if key := ax.get_legend():
        entries = zip(key.legend_handles, key.get_texts(), strict=True)
        names |= {tuple(patch.get_facecolor()): text.get_text() for patch, text in entries}
    return names[colour_at(ax, (score, height))]


def amounts_on(ax):
    return {float(tick.get_text().replace(",", "")): tick.get_position()[1] for tick in ax.get_yticklabels()}


def test_the_border_is_where_the_costs_break_even():
    # A miss costs the amount and a false alarm 100, so a case is flagged from a score of 100 / (100 + amount).
    ax = drawn(evaluated(Costs.binary(fp=100, fn="amount"), score="forest", choose="forest expected-cost"))
    assert len(amounts_on(ax)) >= 4
    for amount, height in amounts_on(ax).items():
        cut = 100 / (100 + amount)
        assert [action_at(ax, cut + step, height) for step in (-0.005, 0.005)] == ["pass", "flag"]


def test_a_downward_score_is_decided_as_the_saved_rule_decides():
    result = evaluated(claims_costs(), score="points", lower_is_positive="points", in_sample=True)
    ax, seen = drawn(result), set()
    for amount, height in amounts_on(ax).items():
        for points in range(520, 800, 20):
            near = {result.policy.decide_one({"points": points + step, "amount": amount}) for step in (-2, 0, 2)}
            assert action_at(ax, points, height) in near
            seen |= near
    assert seen == {"pay", "review", "deny"}


def test_under_a_capacity_it_agrees_with_the_answers_table(results):
    ax, how = drawn(results("claims")), results("claims").exact.instructions
    assert ax.get_title("left").endswith("average day") and how.cuts != how.cuts_with_room
    for cuts in (cuts for cuts in how.cuts if cuts.amount in amounts_on(ax)):
        middles = np.convolve([0, *cuts.starts, 1], [0.5, 0.5], "valid")
        assert tuple(action_at(ax, score, amounts_on(ax)[cuts.amount]) for score in middles) == cuts.actions


def test_each_segment_has_its_own_strip():
    result = strategy_cases.evaluate(THREE_WAYS, strategy_cases.loans(2000), tune_by="region", choose="score segmented")
    ax = drawn(result)
    headings = {text.get_text(): text.get_position()[1] for text in ax.texts if text.get_weight() != "bold"}
    assert {"region: North", "region: south", "region: any other"} <= set(headings)
    scores = [0.011, 0.1, 0.3, 0.6, 0.99]
    decided = {}
    for heading, height in headings.items():
        cases = pl.DataFrame({"score": scores, "region": heading.removeprefix("region: ")})
        decided[heading] = result.policy.decide(cases)["decision"].to_list()
        assert [action_at(ax, score, height - 0.2) for score in scores] == decided[heading]
    assert decided["region: North"] != decided["region: south"]


@pytest.mark.parametrize(("limit", "action"), [(0.7, "decline (knock-out)"), (2, "decline")])
def test_a_knock_out_on_the_axes_is_drawn(limit, action):
    ax = drawn(
        strategy_cases.evaluate(OFFERS, force=[f"decline if score > {limit} and amount > 0", "review if vip == 1"])
    )
    assert {action_at(ax, 0.95, height) for height in amounts_on(ax).values()} == {action}
