"""Typing a cost, key by key, in Chromium and in Firefox."""

import random
import re

import pytest
from render import firefox
from render.browsing import box, enter, totals

import stakes
from stakes import Costs, StakesError
from stakes.app.inputs.typed_numbers import Numbers
from stakes.io.reading import notation

FP = "Cost of a false alarm"
FP_BOX = f'[aria-label="{FP}"]'
STATE = f"""() => {{
  const field = document.querySelector('{FP_BOX}');
  const texts = (selector) => [...document.querySelectorAll(selector)].map((each) => each.textContent);
  return {{
    text: field.value,
    note: document.getElementById(field.getAttribute("aria-describedby"))?.textContent ?? "",
    invalid: field.getAttribute("aria-invalid") === "true",
    clipped: field.scrollWidth > field.clientWidth,
    lead: texts("#winner b")[0],
    menu: texts("#policy :checked")[0],
    inspected: texts("#inspected")[0],
    total: texts("#live b")[0],
    money: texts("#live b, #readout b, #ranking td + td, #confusion td:not(:last-child) small").join(" "),
  }};
}}"""
# A's total is 100 x fp + 1,200.
READ = {
    "7": ("", "1,900"),
    "0.5": ("", "1,250"),
    "0,5": ("Read as 0.5.", "1,250"),
    "12,50": ("Read as 12.5.", "2,450"),
    "0,125": ("Read as 0.125.", "1,212.50"),
    "50%": ("Read as 0.5.", "1,250"),
    "(40)": ("Read as -40.", "-2,800"),
    "\u221240": ("Read as -40.", "-2,800"),
    "1e3": ("Read as 1000.", "101,200"),
    "1.125": ("Read as 1.125, not 1125, going by the figures on this page.", "1,312.50"),
    "1,250": ("Read as 1250, not 1.25, going by the figures on this page.", "126,200"),
    "1 250": ("Read as 1250.", "126,200"),
    "1,250.50": ("Read as 1250.5.", "126,250"),
    "1.250,50": ("Read as 1250.5.", "126,250"),
    "1,250,000": ("Read as 1250000.", "125,001,200"),
    "123456789012": ("", "12,345,678,902,400"),
    "€40": ("Read as 40.", "5,200"),
    "40 EUR": ("Read as 40.", "5,200"),
}
REFUSED = {
    "1.250": "Could be 1250 or 1.25.",
    "50.000": "Could be 50000 or 50.",
    "1.2k": "Not a number.",
    "1.2.3": "Not a number.",
    "12 50": "Not a number.",
    "1/3": "Not a number.",
    "40-50": "Not a number.",
    "(-40)": "Not a number.",
    "-": "Not a number.",
    "<b>1</b>": "Not a number.",
    "$40": "This box is not in $.",
    "1e51": "Too large.",
    "1e-999": "Too near to zero.",
}


@pytest.fixture(scope="module")
def memo(tmp_path_factory):
    counts = ["A: tp=90 fn=10 fp=100 tn=800", "B: tp=10 fn=90 fp=5 tn=895"]
    path = tmp_path_factory.mktemp("typed") / "memo.html"
    stakes.compare(counts, Costs.binary(fp=30, fn=120, unit="EUR")).report(path)
    return path.as_uri()


class Chromium:
    """A Chromium page with the same methods as `Firefox`, so that one test can drive either."""

    def __init__(self, page):
        self._page, self.goto, self.back, self.evaluate = page, page.goto, page.go_back, page.evaluate

    def type(self, selector, text):
        self._page.fill(selector, "")
        self._page.keyboard.type(text)

    def choose(self, name):
        self._page.select_option("#policy", name)


@pytest.fixture(scope="module", params=["chromium", "firefox-esr"])
def window(request, program, tmp_path_factory):
    if request.param == "chromium":
        yield Chromium(request.getfixturevalue("browser").new_page(offline=True))
    else:
        with firefox.running(program(request.param), tmp_path_factory.mktemp("profile")) as window:
            yield window


def typed(window, text):
    """Type the text as the cost of a false alarm, and return the state of the page."""
    window.type(FP_BOX, text)
    state = window.evaluate(STATE)
    assert state["text"] == text
    return state


def test_a_number_is_priced_as_its_echo_says(window, memo):
    window.goto(memo)
    for text, (echo, total) in READ.items():
        state = typed(window, text)
        assert (text, state["note"], state["total"]) == (text, echo, total)
        assert not state["invalid"] and not state["clipped"], text


def test_a_refusal_says_why_and_leaves_no_figure(window, memo):
    window.goto(memo)
    for text, reason in REFUSED.items():
        state = typed(window, text)
        assert state["invalid"] and state["note"].startswith(reason), text
        assert state["lead"] == "Cannot read the cost of a false alarm."
        assert not any(map(str.isdigit, state["money"])), text
    state = typed(window, "7")
    assert (state["invalid"], state["note"], state["lead"], state["total"]) == (False, "", "Cheapest: A", "1,900")


def test_the_controls_and_the_figures_agree_after_back(window, memo):
    window.goto(memo)
    window.choose("B")
    assert typed(window, "7")["total"] == "10,835"
    window.goto("about:blank")
    window.back()
    state = window.evaluate(STATE)
    # A browser may keep the page as it was left, or load it again.
    shown = state["menu"], state["inspected"], state["text"], state["total"]
    assert shown in {("B", "B", "7", "10,835"), ("A", "A", "30", "4,200")}


def test_the_wheel_does_not_change_a_cost(panel, results):
    page = panel(results("counts"), viewport={"width": 900, "height": 400})
    box(page, FP).click()
    # Chromium steps a number box only while something listens for the wheel, as an extension may.
    box(page, FP).evaluate("(field) => field.addEventListener('wheel', () => { window.wheeled = true; })")
    page.mouse.wheel(0, 120)
    page.wait_for_function("() => window.wheeled")
    assert box(page, FP).input_value() == "30"


@pytest.mark.parametrize("marks", ["", ".", ",", ".,"])
def test_the_page_reads_a_number_as_the_app_does(panel, results, marks):
    numbers = Numbers(dict.fromkeys(marks, "the file"))
    pieces = ["1", "12", "250", "000", "0", "5", ",", ",", ".", ".", " ", "'", "-", "%", "(", ")", "e", "$", "Fr."]
    draw = random.Random(0)
    texts = sorted({"".join(draw.choices(pieces, k=draw.randint(1, 6))).strip() for _ in range(20_000)} - {""})

    def expected(text):
        values = {notation.exact_value(text, mark) for mark in notation.marks_that_fit(text)}
        if not values:
            return None
        try:  # The app has a box of its own for the currency.
            value = values.pop() if len(values) == 1 else numbers.read(re.sub(r"\$|Fr\.", "", text).strip()).value
        except StakesError:
            return None
        return None if value and not 10**-49 < abs(value) < 10**50 else f"{value.numerator}/{value.denominator}"

    script = """([texts, proofs]) => texts.map((text) => readNumber(text, { ...data.notation, proofs }, null).number)
      .map((number) => number && `${number.top}/${number.bottom}`)"""
    read = dict(zip(texts, panel(results("counts")).evaluate(script, [texts, numbers.proofs]), strict=True))
    assert read == {text: expected(text) for text in texts}
    assert sum(map(bool, read.values())) > 1000


def test_a_value_outside_its_stated_range_is_marked_and_still_priced(panel):
    costs = Costs.table(
        {"flag": {"p": 0, "n": "review"}, "pass": {"p": 100, "n": 0}},
        parameters={"review": {"value": 25, "low": 10, "high": 90}},
    )
    page = panel(stakes.compare(["A: tp=9 fn=1 fp=2 tn=88"], costs, positive="p"))
    for value, outside in ((9.5, True), (10, False), (90, False), (91, True)):
        enter(page, "review", value)
        assert page.locator(".reading:visible").all_inner_texts() == ["Outside the stated range, 10 to 90."] * outside
        assert ("outside the stated range of review" in page.text_content("#winner")) is outside
        assert totals(page)["A"] == f"{100 + 2 * value:g}"
    page.click("#reset")
    assert page.locator(".reading:visible, .outside").count() == 0


def test_a_multiplier_takes_no_currency_and_a_refusal_clears_the_curve(panel, results):
    page = panel(results("claims"))
    assert "L" in page.get_attribute("#spark-line", "d")
    enter(page, 'Cost of "pay" on fraud cases', "$2")
    assert page.inner_text(".reading") == "This box is not in $. Type the number alone."
    assert "L" not in page.get_attribute("#spark-line", "d")
    assert set(totals(page).values()) == {"-"}
