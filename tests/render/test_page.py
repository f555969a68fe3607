"""The page in a real browser."""

# ruff: noqa: F811

from fractions import Fraction

import numpy as np
import pytest
from render.browsing import EVERY_POLICY, browser, by_plain_name, enter, opened, panel, totals  # noqa: F401
from render.problems import HOSTILE, claims_costs, evaluated, simulated

import stakes
from stakes import Costs
from stakes.core.numbers import amount, figure, percent
from stakes.render.layout.document import Voice

EVERY_STOP = """() => Array.from({ length: Number(slider.max) + 1 }, (_, i) => {
  slider.value = i;
  slider.dispatchEvent(new Event("input"));
  return document.querySelector("#live b").textContent;
})"""


def at_volume(total):
    """The profits are for 50,000 cases, from 750 that were judged, with a fixed cost of 300."""
    return (total - 300) * 50_000 / 750 + 300


def test_it_starts_at_the_reported_figures_and_fits_a_phone(opened, results, kind):
    result = results(kind)
    page, voice = opened(result, viewport={"width": 360, "height": 740}), Voice(result.costs)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.evaluate("[...document.images].every((image) => image.naturalWidth > 0 && image.alt)")
    policies = by_plain_name(result)
    winner = next((name for name, policy in policies.items() if policy.name == result.recommended), "Enter a number")
    assert winner in page.text_content("#winner b")
    shown = page.evaluate(EVERY_POLICY)
    assert len(shown) == len(result.policies)
    for name, figures, counts in shown:
        policy = policies[name]
        headline = getattr(policy, result.exact.ranked_by)
        assert figures[0] == voice.value(headline)
        if result.exact.ranked_by != "cost_per_case":
            assert figures[1] == voice.value(headline / result.volume if result.volume else policy.cost_per_case)
        assert counts == ["?" if cell.count is None else figure(cell.count) for cell in policy.cells]


@pytest.mark.parametrize("kind", ["cross-validated", "profit", "claims", "overtime"])
def test_every_stop_equals_python(panel, results, kind):
    result = results(kind)
    # To ten digits first, so that a float just under half a cent rounds as the exact sum does.
    costs = [at_volume(stop.total_cost) if kind == "profit" else stop.total_cost for stop in result.models[0].curve]
    expected = [Voice(result.costs).value(float(f"{cost:.10g}")) for cost in costs]
    assert panel(result).evaluate(EVERY_STOP) == expected


def test_the_keyboard_moves_to_a_threshold_that_matches_the_rows(panel, results):
    page, cases = panel(results("binary")), {name: np.array(x) for name, x in simulated().items()}
    enter(page, "Cost of a miss", 77.5)
    page.focus("#slider")
    page.keyboard.press("ArrowRight")
    threshold = float(page.text_content("#rule").split(">=")[1].split(",")[0])
    judged = cases["split"] == "test"
    flagged, fraud = cases["forest"][judged] >= threshold, cases["outcome"][judged] == "fraud"
    assert page.locator("#live b").first.text_content() == amount(
        30 * (flagged & ~fraud).sum() + 77.5 * (~flagged & fraud).sum()
    )
    assert page.locator("#confusion td:last-child b").first.text_content() == str(flagged.sum())
    assert "do worse on new ones" in page.text_content("#slider-note")


def test_edited_per_case_costs_equal_a_run_on_the_rows(panel):
    cases = simulated()
    cases["forest"] = np.select([cases["forest"] > 0.6, cases["forest"] > 0.2], ["deny", "review"], "pay").tolist()
    page = panel(evaluated(claims_costs(), cases, decision="forest"))
    edits = {"review": 41.25, "recovery": 0.85, "Fixed cost of forest": 90}
    edits |= {'Cost of "review" on valid cases (goodwill)': 3, 'Cost of "pay" on fraud cases': 1.5}
    for label, value in edits.items():
        enter(page, label, value)
    rerun = evaluated(claims_costs(41.25, 0.85, goodwill=3, times=1.5, licence=90), cases, decision="forest")
    shown = totals(page)
    # A new run sets these two again, where the page keeps their decisions.
    fixed = {name: x for name, x in by_plain_name(rerun).items() if x.rule not in ("perfect", "no-score")}
    assert len(fixed) == 4 and all(shown[name] == amount(x.total_cost) for name, x in fixed.items())
    assert page.get_by_label("cap", exact=True).count() == 0
    assert "To change cap, run stakes again. Its effect differs from case to case" in page.text_content("#panel")


def test_an_unstated_cost_is_asked_for_and_then_picks_the_winner(panel, results):
    page = panel(results("unstated"))
    # M costs 220 + 4 x miss and N costs 60 + 8 x miss.
    for miss, winner in ((39, "N"), (40, "M and N, tied"), (41, "M")):
        enter(page, "miss", miss)
        assert page.text_content("#winner b") == f"Cheapest: {winner}"
    enter(page, "Cost of a catch", 1)
    assert page.text_content("#winner b") == "No winner can be named."
    page.click("#reset")
    assert page.text_content("#winner b") == "Enter a number for miss."


def test_a_policy_below_a_floor_cannot_win(panel, results):
    page = panel(results("floors"))
    enter(page, "Cost of a miss", 0)
    page.focus("#slider")
    page.keyboard.press("End")
    assert "cannot win: misses the minimum" in page.text_content("#slider-note")
    assert page.text_content("#winner b") == "Cheapest within the floors: forest"


def test_figures_are_rounded_as_in_python(panel, results):
    random = np.random.default_rng(0)
    texts = ["0", "0.125", "1.0005", "10.005", "9999.995", "99999.5", "0.999", "0.99995", "0.001", "1/3", "1e18"]
    texts += [f"{random.integers(-99999, 99999)}e{power}" for power in random.integers(-12, 13, 400)]
    texts += ["1.5e-12", "-2.25e20", "1000", "-0.00001"]
    script = "(all) => all.map(Exact.of).map((x) => [amount(x), figure(x), figure(x, 6), percent(x)])"
    expected = [[amount(x), figure(x), figure(x, 6), percent(x)] for x in map(Fraction, texts)]
    assert panel(results("counts")).evaluate(script, texts) == expected


def test_it_reads_without_javascript(opened, results):
    page = opened(results("binary"), java_script_enabled=False)
    assert page.locator("#panel").is_hidden()
    assert page.locator("#needs-script").is_visible()
    assert amount(results("binary")["always flag"].total_cost) in page.text_content("body")


def test_labels_stay_text(opened, results):
    page = opened(results("hostile"))
    assert HOSTILE[0] in page.text_content("#rule")
    assert HOSTILE[0] in page.evaluate("document.body.innerText.replace(byId('panel').innerText, '')")
    assert page.locator("#confusion th").nth(1).text_content() == HOSTILE[1]
    assert (page.locator("script").count(), page.locator("img:not(figure img)").count()) == (2, 0)
    assert page.locator("a:not([href^='#'])").count() == 0


def test_thinned_stops_are_still_exact(panel, results, monkeypatch):
    monkeypatch.setattr("stakes.render.memo.payload._MOST_BYTES", 14_000)
    result = results("profit")
    page = panel(result)
    exact = {stop.threshold: amount(-at_volume(stop.total_cost)) for stop in result.models[0].curve}
    kept = [x and float(x) for x in page.evaluate("data.models[0].stops.map((stop) => stop.threshold)")]
    assert {result["forest tuned"].threshold, None} < set(kept) < set(exact)
    assert page.evaluate(EVERY_STOP) == [exact[threshold] for threshold in kept]


def test_a_parameter_inside_functions_without_columns_can_be_edited(panel):
    costs = Costs.table(
        {"flag": {"p": "abs(a - 10) / b", "n": "min(a, 4)"}, "pass": {"p": "max(a * a, 5)", "n": 0}},
        parameters={"a": 3, "b": 2},
    )
    page = panel(stakes.compare(["A: tp=1 fn=2 fp=3 tn=4"], costs, positive="p"))
    enter(page, "a", 6)
    assert totals(page)["A"] == str(1 * 2 + 2 * 36 + 3 * 4)
    enter(page, "b", 0)
    assert page.text_content("#winner b") == "No winner can be named."


def test_the_recommendation_holds_only_where_tuning_again_gains_little(panel):
    # The cut at 0.5 costs 50 + 17 fn and the cut at 0.15 costs 135 + 2 fn, which is 2% less from fn = 5.86.
    cases = {"y": [1, 0] * 3, "s": [5, 5, 2, 2, 1, 1], "n": [50, 50, 15, 85, 2, 98]}
    page = panel(stakes.evaluate(cases, Costs.binary(fp=1, fn=4), actual="y", score="s", frequency="n", in_sample=True))
    for value, holds in ((5, True), (8, False)):
        enter(page, "Cost of a miss", value)
        text = page.locator("#winner").inner_text()
        assert text.startswith("Best choice: s\n")
        assert ("The recommendation holds" in text, "may do better" in text) == (holds, not holds)
