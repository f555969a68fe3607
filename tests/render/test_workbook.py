"""The workbook, as written and as LibreOffice calculates it."""

import subprocess

import numpy as np
import openpyxl
import pytest
from render.problems import HOSTILE, KINDS, SCALES, claims_costs, evaluated, simulated
from render.rates import RATES

CLAIMS_EDITS = {"review": 41.25, "recovery": 0.85, "Fixed cost of forest": 90, 'Cost of "pay" on fraud cases': 1.5}
EDITS = {
    "dear misses": ("counts", {"Cost of a miss": 300, "Fixed cost of A": 1000}),
    "blank": ("counts", {"Cost of a false alarm": None}),
    "filled in": ("unstated", {"miss": 41}),
    "unknown count": ("unstated", {"miss": 41, "Cost of a catch": 1}),
    "new claims": ("claims", CLAIMS_EDITS),
    "new rates": ("rates at a volume", {"Cost of a miss": 300, "Fixed cost of A": 100}),
    "new profit": ("profit", {'Profit of "accept" on valid cases': 300, "Fixed cost of forest": 20}),
}


@pytest.fixture(scope="module")
def books(results, program, tmp_path_factory):
    """Loads a workbook by name, as written or as recalculated. One run of LibreOffice serves all."""
    office, folder = program("soffice"), tmp_path_factory.mktemp("books")
    (folder / "edited").mkdir()
    for name, (kind, edits) in {**{kind: (kind, {}) for kind in (*KINDS, *SCALES, *RATES)}, **EDITS}.items():
        (RATES[kind]() if kind in RATES else results(kind)).report(folder / f"{name}.xlsx")
        book = openpyxl.load_workbook(folder / f"{name}.xlsx")
        inputs = {row[0].value: row[1] for row in reversed(list(book["Costs"].iter_rows())) if row[1].fill.fill_type}
        for label, value in edits.items():
            inputs[label].value = value
        # Saving drops the stored results, so that every formula has to be worked out.
        book.save(folder / "edited" / f"{name}.xlsx")
    command = [office, f"-env:UserInstallation={(folder / 'profile').as_uri()}", "--headless", "--convert-to", "xlsx"]
    files = sorted((folder / "edited").iterdir())
    subprocess.run([*command, "--outdir", folder / "calculated", *files], check=True, capture_output=True, timeout=300)
    return lambda name, where="calculated": openpyxl.load_workbook(folder / where / f"{name}.xlsx", data_only=True)


def table(sheet, header_row):
    headers, *rows = sheet.iter_rows(min_row=header_row, values_only=True)
    return {row[0]: dict(zip(headers, row, strict=True)) for row in rows if row[0] is not None}


@pytest.mark.parametrize("kind", [*KINDS, *SCALES, *RATES])
def test_the_formulas_give_the_reported_figures(books, kind):
    calculated = books(kind)
    for sheet in books(kind, "."):
        for cell in (cell for row in sheet.iter_rows() for cell in row if cell.value not in (None, "")):
            found = calculated[sheet.title][cell.coordinate].value
            expected = cell.value if isinstance(cell.value, str | bool) else pytest.approx(cell.value, 1e-9, 1e-7)
            assert found == expected, (sheet.title, cell.coordinate)


def test_the_answer_follows_a_cost(books):
    book = books("dear misses")
    rows = table(book["Answer"], 4)
    assert rows["A"]["Cost on the judged cases"] == 30 * 300 + 90 * 30 + 1000
    assert rows["A"]["Cost per 5,000 cases"] == pytest.approx(5 * (30 * 300 + 90 * 30) + 1000)
    assert rows["B"]["Cost a case"] == pytest.approx((45 * 300 + 20 * 30) / 1000)
    assert rows["B"]["Saving per 5,000 cases against pass every case"] == 5 * (55 * 300 - 20 * 30)
    assert (books("counts")["Answer"]["A1"].value, book["Answer"]["A1"].value) == ("Cheapest: B", "Cheapest: A")
    assert "not those reported" in book["Answer"]["A2"].value


def test_rates_follow_a_cost(books):
    rows = table(books("new rates")["Answer"], 4)
    assert rows["A"]["Cost per 10,000 cases"] == pytest.approx(20 * 300 + 1960 * 10 + 100)
    assert (rows["B"]["Cost a case"], rows["B"]["Standing"]) == (pytest.approx(0.006 * 300 + 0.049 * 10), "best")


def test_nothing_unknown_is_priced_as_zero(books):
    assert books("filled in")["Answer"]["A1"].value == "Cheapest: M"
    for name in ("blank", "unstated", "unknown count"):
        assert books(name)["Answer"]["A1"].value.startswith("No winner")
        assert books(name)["Answer"]["C5"].value == "unknown"


def test_per_case_costs_follow_as_a_run_on_the_rows_does(books):
    costs = claims_costs(41.25, 0.85, times=1.5, licence=90)
    rerun = evaluated(costs, score="forest", split="split", capacity={"review": 8}, per="day")
    rows = table(books("new claims")["Answer"], 4)
    names = {"always pay": "pay every case", "always deny": "deny every case"}
    for name, shown in {**names, "forest most-likely": "forest, cut at 0.5"}.items():
        assert rows[shown]["Cost on 750 cases (USD)"] == pytest.approx(float(rerun[name].total_cost))


def test_the_threshold_table_follows_a_profit(books):
    cases = {name: np.array(values)[1::2] for name, values in simulated().items()}
    sheet, gains = books("new profit")["Thresholds"], np.where(cases["outcome"] == "fraud", -400, 300)
    profits = {threshold: row["Profit per 50,000 cases"] for threshold, row in table(sheet, 20).items()}
    assert len(profits) > 80
    for threshold, profit in profits.items():
        accepted = cases["forest"] < (2 if threshold == "none flagged" else threshold)
        assert profit == pytest.approx(gains[accepted].sum() * 50_000 / 750 - 20)
    assert profits[sheet["B3"].value] == max(profits.values())


def test_labels_stay_text_and_there_are_charts(results, tmp_path):
    results("hostile").report(tmp_path / "memo.xlsx")
    book = openpyxl.load_workbook(tmp_path / "memo.xlsx")
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row if isinstance(cell.value, str)]
    assert {HOSTILE[1], "=SUM(A1)", "<r>_漢\\x1b[31m&amp;</r> "} <= {x.value for x in cells if x.data_type == "s"}
    assert not [x.value for x in cells if x.data_type == "f" and ("SUM(A1)" in x.value or "script" in x.value)]
    assert [len(book[name]._charts) for name in ("Answer", "Thresholds")] == [1, 1]
