"""The page, the workbook and the charts describe the chosen rule, with money on the headline's scale."""

# ruff: noqa: F811

import re

import numpy as np
import openpyxl
import pytest
from matplotlib.figure import Figure
from render.browsing import browser, enter, opened, panel  # noqa: F401
from render.problems import evaluated, simulated

from stakes import Costs, plot

CHOSEN = "forest, cut at 0.3"
# By problem: the scale's words, its cases, and the fixed cost. There are 1,500 cases in 10 days, and 750 are judged.
SCALES = {
    "volume": ("per 100,000 cases", 100_000, 20_000),
    "daily": ("a day", 150, 0),
    "judged cases": ("on 750 cases", 750, 0),
}


def by_hand(kind, miss=120):
    """The cost of the cut at 0.3, and its saving against the cheaper of flagging all and passing all."""
    cases = {name: np.array(column)[1::2] for name, column in simulated().items()}
    flagged, fraud = cases["forest"] >= 0.3, cases["outcome"] == "fraud"
    _, size, fixed_cost = SCALES[kind]
    cost = (30 * (flagged & ~fraud).sum() + miss * (~flagged & fraud).sum()) * size / 750 + fixed_cost
    assert 30 * (~fraud).sum() < 120 * fraud.sum()
    return cost, 30 * (~fraud).sum() * size / 750 - cost


def number(text):
    return float(text.replace(",", ""))


@pytest.mark.parametrize("kind", SCALES)
def test_the_box_starts_from_the_chosen_rule_on_the_headlines_scale(panel, results, kind):
    page, (words, size, _) = panel(results(kind)), SCALES[kind]
    assert page.text_content("#inspected") == CHOSEN
    assert page.text_content("#policy :checked") == f"{CHOSEN} (chosen)"
    assert "forest (recommended)" in page.locator("#ranking td.label").all_inner_texts()
    assert f'The chosen rule, "{CHOSEN}", is behind by' in page.text_content("#winner")
    labels = [f"Cost {words}", "Cost a case", f'Saving {words} against "flag every case"']
    assert page.locator("#live dt").all_inner_texts() == labels
    assert page.get_attribute("#slider", "aria-valuetext").startswith("flag when forest >= 0.3,")
    for miss in (120, 200):
        enter(page, "Loss on a fraud" if kind == "daily" else "Cost of a miss", miss)
        cost, saving = by_hand(kind, miss)
        shown = list(map(number, page.locator("#live b").all_inner_texts()))
        assert shown == pytest.approx([cost, cost / size, saving], rel=1e-3)
        assert number(page.text_content("#ranking .inspected td + td")) == shown[0]


@pytest.mark.parametrize("kind", SCALES)
def test_the_workbook_starts_from_the_chosen_rule_on_the_headlines_scale(results, kind, tmp_path):
    results(kind).report(tmp_path / "memo.xlsx")
    book, (words, size, _) = openpyxl.load_workbook(tmp_path / "memo.xlsx", data_only=True), SCALES[kind]
    sheet, (cost, saving) = book["Answer"], by_hand(kind)
    assert re.fullmatch(f"Chosen: {CHOSEN}. (Cheapest|Best choice): forest", sheet["A1"].value)
    assert (sheet["C4"].value, sheet["A5"].value) == (f"Cost {words} (EUR)", CHOSEN)
    assert [cell.value for cell in sheet[5][2:5]] == pytest.approx([cost, saving, cost / size])
    [row] = (row for row in book["Thresholds"].iter_rows(min_row=21, values_only=True) if row[0] == 0.3)
    assert row[4:7] == pytest.approx((cost, cost / size, saving))


@pytest.mark.parametrize("kind", SCALES)
def test_the_charts_mark_the_chosen_rule_on_the_headlines_scale(results, kind):
    (words, size, _), (cost, saving) = SCALES[kind], by_hand(kind)
    for chart, noun, expected in ((plot.costs, "Cost", cost), (plot.savings, "Saving", saving)):
        ax = chart(results(kind), ax=Figure().add_subplot())
        assert ax.get_xlabel() == f"{noun} {words} (EUR)"
        [row] = (x.get_position()[1] for x in ax.texts if x.get_text() == f"{CHOSEN} (chosen)")
        assert ax.patches[round(row)].get_width() == pytest.approx(expected)
        assert ax.get_title("left").startswith(CHOSEN)
    [dot] = (x for x in plot.threshold_cost(results(kind), ax=Figure().add_subplot()).lines if x.get_marker() == "o")
    assert dot.get_xydata()[0] == pytest.approx([0.3, cost / size])


def test_a_varied_cost_has_its_label_and_the_headlines_scale(results):
    ax = plot.break_even(results("daily"), ax=Figure().add_subplot())
    assert (ax.get_xlabel(), ax.get_ylabel()) == ("Loss on a fraud", "Cost a day (EUR)")
    place = [text.get_text() for text in ax.get_legend().get_texts()].index(f"{CHOSEN} (chosen)")
    losses, costs = ax.lines[place].get_data()
    assert costs[-1] == pytest.approx(by_hand("daily", losses[-1])[0])


def test_the_box_says_where_the_capacity_can_be_changed(panel, results):
    text = panel(results("claims")).text_content("#limits")
    assert '"stakes app"' in text and text.endswith("another figure in --capacity review=8.")
    assert panel(results("binary")).locator("#limits").count() == 0


def test_no_figure_has_the_noise_of_floating_point(panel):
    cases = simulated(400)
    cases["forest"] = cases["forest"] / 1.17
    page = panel(evaluated(Costs.binary(fp="1/3", fn=1.1), cases, score="forest", split="split"))
    script = """() => Array.from({ length: Number(slider.max) + 1 }, (_, i) => {
      slider.value = i;
      slider.dispatchEvent(new Event("input"));
      return byId("panel").innerText + boxes.map((box) => box.field.value).join(" ");
    }).join(" ")"""
    assert re.findall(r"\d{10,}|\de-\d+", page.evaluate(script)) == []
    page.select_option("#policy", "forest, scores as they are")
    # The costs break even at (1/3) / (1/3 + 1.1), which is 10/43.
    assert page.text_content("#rule") == "Rule: flag when forest >= about 0.232558, otherwise pass."
