"""The memo of rates without n shows shares and costs per case, and no count or total."""

import openpyxl
from render.rates import RATES
from render.test_page import EVERY_POLICY, browser, enter, opened  # noqa: F401


def test_the_page_prices_shares(opened):  # noqa: F811
    page = opened(RATES["rates"]())
    shown = {name: (figures, cells) for name, figures, cells in page.evaluate(EVERY_POLICY)}
    assert shown["A"] == (["2.96", "6.84"], ["1.8%", "19.6%", "0.2%", "78.4%"])
    assert "Total" not in page.inner_text("body")
    enter(page, "Cost of a miss", 300)
    assert page.text_content("#winner b") == "Cheapest: B"


def test_the_page_spreads_a_fixed_cost_over_the_volume(opened):  # noqa: F811
    shown = {name: figures for name, figures, _ in opened(RATES["rates at a volume"]()).evaluate(EVERY_POLICY)}
    assert shown["A"] == ["30,000", "3", "68,000"]


def test_the_workbook_has_no_cases_or_totals(tmp_path):
    RATES["rates"]().report(tmp_path / "memo.xlsx")
    book = openpyxl.load_workbook(tmp_path / "memo.xlsx", data_only=True)
    rows = list(book["Answer"].iter_rows(min_row=5, max_row=8, max_col=5, values_only=True))
    assert rows[0] == ("A", "best", 2.96, 6.84, 2.96)
    assert all("a case" in heading.value for heading in book["Answer"][4][2:5])
    assert {row[3] for row in book["Ledger"].iter_rows(min_row=5, values_only=True)} == {"share of cases"}
