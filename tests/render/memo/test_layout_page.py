"""The what-if box on a phone and on paper."""

import subprocess

import pytest
from render.browsing import enter
from render.problems import simulated

import stakes
from stakes import Costs

PHONE = {"width": 375, "height": 560}
# A4 less its margins is 178 mm.
PAPER = {"width": 672, "height": 994}
MODEL = "gradient_boosted_trees_with_merchant_features_retrained_2026_q3"
FRAUD, VALID = "confirmed_fraudulent_after_investigation", "legitimate_claim_paid_without_any_dispute"
STRONG, MILD = "refer_to_the_special_investigations_unit_for_review", "pay_the_claim_straight_through_without_delay"
IN_SIGHT = """(element) => {
  const { left, top, right, bottom } = element.getBoundingClientRect();
  const shows = (x, y) => element.contains(document.elementFromPoint(x, y));
  return shows(left + 3, top + 3) && shows(right - 3, bottom - 3);
}"""
CUT = """(tables) => tables
  .filter((table) => table.getBoundingClientRect().right > table.parentElement.getBoundingClientRect().right + 1)
  .map((table) => table.rows[0].innerText)"""


@pytest.fixture(scope="module")
def long_names():
    cases = simulated(400)
    cases |= {MODEL: cases["forest"], "outcome": [FRAUD if x == "fraud" else VALID for x in cases["outcome"]]}
    costs = Costs.table({STRONG: {FRAUD: 0, VALID: 1250000}, MILD: {FRAUD: 5000000, VALID: 0}}, unit="JPY")
    return stakes.evaluate(
        cases, costs, actual="outcome", positive=FRAUD, score=MODEL, split="split", by="region", volume=1000
    )


@pytest.mark.parametrize("kind", ["binary", "claims"])
def test_on_a_phone_the_total_is_in_sight_wherever_the_slider_is(panel, results, kind):
    page = panel(results(kind), viewport=PHONE)
    page.press("#slider", "End")
    # Every held-out fraud is let through, and the claims have a licence to pay as well.
    cases = simulated()
    rows = zip(cases["outcome"], cases["split"], cases["amount"], strict=True)
    frauds = [amount for outcome, split, amount in rows if (outcome, split) == ("fraud", "test")]
    expected = 120 * len(frauds) if kind == "binary" else 500 + sum(min(amount, 2000) for amount in frauds)
    for place, figures in (("end", ["#readout b"]), ("center", ["#readout b", "#live b"])):
        page.locator("#slider").evaluate("(slider, block) => slider.scrollIntoView({ block })", place)
        assert page.locator("#slider").evaluate(IN_SIGHT)
        for figure in (page.locator(selector).first for selector in figures):
            assert (figure.text_content(), figure.evaluate(IN_SIGHT)) == (f"{expected:,.0f}", True)


@pytest.mark.parametrize("width", [375, 1100])
def test_no_box_clips_its_number(panel, results, long_names, width):
    clipped = "(boxes) => boxes.filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.value)"
    page = panel(long_names, viewport={"width": width, "height": 800})
    assert page.locator("#panel [type=text]").evaluate_all(clipped) == []
    assert page.evaluate("document.documentElement.scrollWidth") == width
    page = panel(results("multi-class"), viewport={"width": width, "height": 800})
    enter(page, 'Cost of "low" on mid cases', "1250000000.75")
    assert page.locator("#panel [type=text]").evaluate_all(clipped) == []


def test_large_figures_cut_no_column_on_a_desk(panel, results):
    page = panel(results("binary"), viewport={"width": 1100, "height": 800})
    enter(page, "Cost of a miss", 1250000000)
    enter(page, "Cost of a false alarm", 1250000000)
    assert page.locator("#panel table").evaluate_all(CUT) == []


def test_long_names_cut_no_column_in_print(panel, long_names):
    page = panel(long_names, viewport=PAPER)
    page.emulate_media(media="print")
    page.evaluate("document.querySelectorAll('details').forEach((each) => { each.open = true; })")
    assert page.locator("#panel table:visible").count() == 3
    assert page.locator("table").evaluate_all(CUT) == []
    spilling = "(cells) => cells.filter((x) => x.scrollWidth > x.clientWidth + 1).map((x) => x.textContent)"
    assert page.locator("th, td").evaluate_all(spilling) == []
    assert page.evaluate("document.documentElement.scrollWidth") == PAPER["width"]


def test_print_keeps_the_banner_on_one_page(panel, long_names, program):
    page, reader = panel(long_names), program("pdftotext")
    enter(page, f'Cost of "{MILD}" on {FRAUD} cases', 9000000)
    enter(page, f'Cost of "{MILD}" on {VALID} cases', 1)
    page.evaluate("document.body.replaceChildren(document.createElement('div'), byId('panel'))")
    sheets = set()
    for above in (0, *range(820, 960, 20)):
        page.evaluate("(height) => { document.body.firstChild.style.height = `${height}px`; }", above)
        pdf = page.pdf(prefer_css_page_size=True)
        text = subprocess.run([reader, "-", "-"], input=pdf, capture_output=True, check=True).stdout.decode()
        words = " ".join(text.replace("\f", "<sheet>").split())
        first, last = (words[: words.index(part)].count("<sheet>") for part in ("Best choice", "Cost of each outcome"))
        assert first == last, above
        sheets.add(first)
    assert sheets == {0, 1}
