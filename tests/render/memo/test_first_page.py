"""The first screen and the first printed page hold the answer and one chart, and can be sent alone."""

import subprocess

import pytest
from strategy_cases import result_of

LAPTOP = {"width": 1280, "height": 800}
PHONE = {"width": 375, "height": 667}
THREE_ACTIONS = ["a target beside a capacity", "knock-outs and a capacity", "a budget for two actions"]
KINDS = ["binary", "claims", "profit", "floors", "multi-class", "drift", "counts"]


@pytest.mark.parametrize("kind", KINDS)
def test_the_answer_and_one_chart_come_first(opened, results, program, kind):
    page = opened(results(kind), viewport=LAPTOP)
    answer = page.locator("#answer")
    assert answer.evaluate("(answer) => answer.getBoundingClientRect().bottom") <= LAPTOP["height"]
    assert answer.locator("img").count() == 1
    assert {"Sure?"} <= set(answer.locator("dt").all_inner_texts())

    pdf = page.pdf(prefer_css_page_size=True)
    text = subprocess.run([program("pdftotext"), "-", "-"], input=pdf, capture_output=True, check=True).stdout.decode()
    first, second, *_ = (" ".join(sheet.split()) for sheet in text.split("\f"))
    assert "Sure?" in first and "Judged on" in first and "s assumed" in first
    chapter = " ".join(page.locator("h2").first.evaluate("(h2) => [...h2.childNodes].map((x) => x.textContent)"))
    assert second.startswith(chapter) and chapter not in first


@pytest.mark.parametrize("mix", THREE_ACTIONS)
def test_with_three_actions_the_answer_is_one_printed_page(opened, program, mix):
    pdf = opened(result_of(mix)).pdf(prefer_css_page_size=True)
    text = subprocess.run([program("pdftotext"), "-", "-"], input=pdf, capture_output=True, check=True).stdout.decode()
    assert text.split("\f")[1].split()[:3] == ["1", "The", "rule"]


@pytest.mark.parametrize("mix", THREE_ACTIONS)
def test_with_three_actions_the_verdict_is_on_a_phones_first_screen(panel, mix):
    page = panel(result_of(mix), viewport=PHONE)
    for label in ("Saves", "Sure?"):
        place = page.locator(f"#answer dt:text-is('{label}') + dd").bounding_box()
        assert place["y"] + place["height"] <= PHONE["height"]
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_on_a_phone_the_saving_of_a_chosen_rule_comes_before_the_other_facts(panel, results):
    page = panel(results("volume"), viewport=PHONE)
    tops = [page.locator(f"#answer dt:text-is('{label}')").bounding_box()["y"] for label in ("Saves", "Sure?", "Costs")]
    assert tops == sorted(tops)


def test_the_full_tables_are_folded(opened, results):
    page = opened(results("binary"), viewport=LAPTOP)
    assert page.locator("#appendix table").count() > 5
    assert page.locator("#appendix table:visible").count() == 0
    page.get_by_text("Gains of forest").click()
    assert page.locator("#appendix table:visible tbody tr").count() == 10
