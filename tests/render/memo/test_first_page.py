"""The first screen and the first printed page hold the answer and one chart, and can be sent alone."""

import subprocess

import pytest

LAPTOP = {"width": 1280, "height": 800}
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
    assert "The evidence" in second and "1 The evidence" not in first


def test_the_full_tables_are_folded(opened, results):
    page = opened(results("binary"), viewport=LAPTOP)
    assert page.locator("#appendix table").count() > 5
    assert page.locator("#appendix table:visible").count() == 0
    page.get_by_text("Gains of forest").click()
    assert page.locator("#appendix table:visible tbody tr").count() == 10
