"""Each policy of the menu shows its own rule and figures, and the banner says no more than is known."""

from dataclasses import replace

import numpy as np
import pytest
from render.browsing import by_plain_name, enter
from render.problems import evaluated, simulated

import stakes
from stakes import Costs
from stakes.render.reports import write_report

FN = "Cost of a miss"
EVERY_RULE = """() => data.policies.map((_, i) => {
  menu.selectedIndex = i;
  menu.dispatchEvent(new Event("change"));
  return [menu.value, byId("inspected").textContent, byId("rule").textContent];
})"""


class Altered:
    """Findings that a test has changed, as far as `panel` needs a result."""

    def __init__(self, findings):
        self.report = lambda path: write_report(findings, path)


def cost_on_rows(flagged, fp, fn, held_out=True):
    """Return the cost, worked out by hand, of flagging the simulated cases that the function `flagged` picks."""
    cases = {name: np.array(column) for name, column in simulated().items()}
    flags, fraud, judged = flagged(cases), cases["outcome"] == "fraud", (cases["split"] == "test") | (not held_out)
    return fp * (flags & ~fraud & judged).sum() + fn * (~flags & fraud & judged).sum()


def total(page):
    return page.locator("#live b").first.text_content()


@pytest.mark.parametrize("kind", ["binary", "claims", "overtime", "multi-class", "drift"])
def test_every_policy_shows_its_own_rule(panel, results, kind):
    result = results(kind)
    shown = panel(result).evaluate(EVERY_RULE)
    assert len(shown) == len(result.policies)
    assert shown == [[name, name, f"Rule: {by_plain_name(result)[name].description}."] for name, _, _ in shown]


def test_a_rule_whose_threshold_is_no_stop_keeps_its_rule_and_total(panel, results):
    findings = results("cross-validated").exact
    policy, [model] = findings["points calibrated"], findings.models
    curve = tuple(stop for stop in model.curve if stop.threshold != policy.threshold)
    page = panel(Altered(replace(findings, models=(replace(model, curve=curve),))))
    page.select_option("#policy", "points")
    assert page.text_content("#rule") == f"Rule: flag when points <= {policy.threshold:g}, otherwise pass."
    assert total(page) == f"{float(policy.total_cost):g}"
    note = page.text_content("#slider-note")
    assert "The slider does not show this rule" in note and not any(map(str.isdigit, note))
    assert page.get_attribute("#slider", "aria-valuetext") == "not in use"


def test_the_slider_stands_at_a_calibrated_rule(panel, results):
    page, cut = panel(results("binary")), results("binary")["linear calibrated"].threshold
    page.select_option("#policy", "linear")
    assert page.get_attribute("#slider", "aria-valuetext") == f"flag when linear >= {cut}, otherwise pass"
    assert total(page) == f"{cost_on_rows(lambda cases: cases['linear'] >= cut, 30, 120):,}"


def test_a_rule_that_flags_nobody_stands_at_the_last_stop(panel):
    cases = {"y": [1, 0, 1, 0], "s": [2, 2, 1, 1], "n": [10, 40, 5, 45]}
    page = panel(stakes.evaluate(cases, Costs.binary(fp=9, fn=2), actual="y", score="s", frequency="n", in_sample=True))
    page.select_option("#policy", "s, best cut on past cases")
    assert (page.get_attribute("#slider", "aria-valuetext"), total(page)) == ("pass every case", "30")


def test_cross_validation_is_explained(panel, results):
    page, cut = panel(results("cross-validated")), results("cross-validated")["points tuned"].threshold
    page.select_option("#policy", "points, best cut on past cases")
    on_all_rows = cost_on_rows(lambda cases: cases["points"] <= cut, 1, 5, held_out=False)
    assert "decided by a rule set on the other parts" in page.text_content("#slider-note")
    assert f"it costs {on_all_rows} on 1,500 cases," in page.text_content("#slider-note")


def test_a_stop_under_a_capacity_says_so(panel):
    page = panel(evaluated(Costs.binary(fp=30, fn=120), score="forest", split="split", capacity=100))
    page.press("#slider", "Home")
    assert page.text_content("#rule").endswith("otherwise pass; the capacity applies.")
    # The held-out half of the cases has half of the places.
    assert page.locator("#confusion td:last-child b").first.text_content() == "50"


def test_a_rule_that_was_passed_over_is_named_when_it_is_ahead(panel, results):
    page, result = panel(results("profit")), results("profit")
    enter(page, 'Profit of "accept" on fraud cases', -150)
    assert page.text_content("#winner b") == "Best choice: forest"
    # A declined valid case forgoes 90.5 and an accepted fraud loses 150. The ranking is at 50,000 cases, from 750.
    cuts = {name: policy.threshold for name, policy in by_plain_name(result).items() if policy.model}
    costs = {name: cost_on_rows(lambda cases, x=x: cases["forest"] >= x, 90.5, 150) for name, x in cuts.items()}
    rival = min(costs, key=costs.get)
    lead = f"{(costs['forest'] - costs[rival]) * 50_000 / 750:,.0f} GBP per 50,000 cases"
    assert f"{rival}, which was passed over, is ahead by {lead}" in page.text_content("#winner")
    assert "stay those made under the reported profits" in page.text_content("#slider-note")


def test_a_threshold_picked_by_hand_is_not_called_the_best_choice(panel, results):
    page = panel(results("binary"))
    enter(page, FN, 40)
    page.select_option("#policy", "forest, cut at 0.5")
    page.press("#slider", "ArrowLeft")
    own = float(page.text_content("#rule").split(">=")[1].split(",")[0])
    cuts = (results("binary")["forest calibrated"].threshold, own)
    chosen, picked = (cost_on_rows(lambda cases, x=x: cases["forest"] >= x, 30, 40) for x in cuts)
    assert (
        page.text_content("#winner b") == f"Your threshold is ahead of forest by {chosen - picked:,} EUR on 750 cases"
    )
    assert "picked it by looking at these same cases" in page.text_content("#winner")
