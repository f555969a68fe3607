import zipfile
from datetime import date, datetime

import openpyxl
import polars as pl
import pytest

from stakes import Costs, evaluate
from stakes.core import limits
from stakes.core.errors import StakesError

ROWS = [["y", "s"], ["bad", 0.9], ["good", 0.2]]


def test_a_laid_out_sheet(read, workbook):
    rows = [[], [None, "Validation"], [], [None, "Y ", "S"], [None, 1, 0.9], [], [None, True, "0.4"], [None, 0, 0.2]]
    result = read(workbook(notes=[["Read me"]], data=[*rows, [None, "Total", 1.5]]))
    assert result.values == {"y": ["1", "1", "0"], "s": [0.9, 0.4, 0.2]}
    assert [result.batches[0].locate(index) for index in range(3)] == ["row 5", "row 7", "row 8"]


def test_stored_numbers_keep_every_digit_and_ignore_the_decimal_mark(read, workbook):
    rows = [["s"], [0.123456789012345], [1e-12], [1.234], ["1.234"], ["0,5"]]
    assert read(workbook(data=rows), {"s": "number"}).values["s"] == [0.123456789012345, 1e-12, 1.234, 1234, 0.5]


@pytest.mark.parametrize(("cell", "message"), [("high", "not a number"), ("#N/A", "missing"), (True, "not a number")])
def test_a_late_text_cell_is_not_nulled(read, workbook, cell, message):
    with pytest.raises(StakesError, match=f"(?=.*{message}).*row 1202"):
        read(workbook(data=[["y", "s"], *[[1, 0.5]] * 1200, [1, cell]]))


def test_choosing_a_sheet(read, workbook):
    path = workbook(train=ROWS, test=ROWS[:2])
    with pytest.raises(StakesError, match=r"'train', 'test'.*`sheet="):
        read(path)
    assert read(path, sheet="Test").values["s"] == [0.9]
    with pytest.raises(StakesError, match="no sheet 'other'"):
        read(path, sheet="other")


SIDE_BY_SIDE = [[], [None, "y", "s", None, "y", "s"], [None, 1, 0.9, None, 0, 0.1], [None, 0, 0.2, None, 1, 0.7]]


@pytest.mark.parametrize(
    ("cells", "scores"),
    [("B2:C4", [0.9, 0.2]), ("$E$2:$F$3", [0.1]), ("e:f", [0.1, 0.7]), ("A2:D", [0.9, 0.2]), ("C99:A1", [0.9, 0.2])],
)
def test_part_of_a_sheet(read, workbook, cells, scores):
    result = read(workbook(data=SIDE_BY_SIDE), range=cells, keep_all=True)
    assert result.values["s"] == scores
    assert result.batches[0].locate(0) == "row 3"


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ("B3:C4", "no column 'y'.* in `range='B3:C4'`"),
        ("X1:Z9", "empty in `range="),
        ("B2", "two corners"),
        ("B0:C4", "two corners"),
        ("data!B2:C4", "Name the sheet with `sheet="),
    ],
)
def test_a_range_that_misses_the_table(read, workbook, cells, message):
    with pytest.raises(StakesError, match=message):
        read(workbook(data=SIDE_BY_SIDE), range=cells)


def test_a_range_is_for_workbooks(read, write):
    with pytest.raises(StakesError, match="`range=` has no effect"):
        read(write("y,s\n1,0.5\n"), range="A1:B2")


def test_dates_and_kept_types(read, workbook):
    header = ["id", "n", "s", "flag", "day", "time"]
    row = ["007", 3, 0.5, True, date(2024, 1, 2), datetime(2024, 1, 2, 10, 30)]
    result = read(workbook(data=[header, row]), {"day": "group", "time:month": "group"}, keep_all=True)
    assert result.values == {"day": ["2024-01-02"], "time:month": ["2024-01"]}
    kept = result.batches[0].frame.row(0)
    assert [(value, type(value)) for value in kept] == [(value, type(value)) for value in row]


def test_the_unpacked_size_is_limited(read, workbook, monkeypatch):
    path = workbook(data=ROWS)
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/media/padding.bin", bytes(2_000_000))
    monkeypatch.setattr(limits, "WORKBOOK_UNPACKED_BYTES", 1_000_000)
    assert path.stat().st_size < 20_000
    with pytest.raises(StakesError, match="the limit for a workbook is 1,000,000"):
        read(path)


def test_a_stray_cell_in_the_far_corner_is_refused(read, workbook):
    path = workbook(data=ROWS)
    book = openpyxl.load_workbook(path)
    book["data"]["XFD1048576"] = "x"
    book.save(path)
    with pytest.raises(StakesError, match="XFD1048576"):
        read(path)


def test_a_damaged_workbook(read, workbook, write):
    with pytest.raises(StakesError, match="damaged workbook"):
        read(write(workbook(data=ROWS).read_bytes()[:-40], "cut.xlsx"))


def formatted(path, *cells):
    """A sheet under a title, whose column `id` has these values and number formats."""
    book = openpyxl.Workbook()
    book.active["B1"], book.active["B3"], book.active["C3"] = "Claims", "id", "s"
    for row, (value, number_format) in enumerate(cells, 4):
        book.active.cell(row, 2, value).number_format = number_format
        book.active.cell(row, 3, 0.9)
    book.save(path)
    return path


@pytest.mark.parametrize(
    ("value", "number_format", "written"),
    [
        (123, "00000", "00123"),
        (0, "000", "000"),
        (1234567, "00000", "1234567"),
        (123, "[$-409]00000_ ;@", "00123"),
        (12345678, "000\\-00\\-0000", "012-34-5678"),
        (1234567, '000" "000', "1234 567"),
        (12.5, "00000", "12.5"),
        (-123, "00000", "-123"),
        (123, "0", "123"),
        (123, "000.00", "123"),
        (1234, "#,##0", "1234"),
        (0.25, "00%", "0.25"),
    ],
)
def test_apply_keeps_the_zeros_that_a_format_adds(policy, tmp_path, value, number_format, written):
    policy.apply(formatted(tmp_path / "a.xlsx", (value, number_format)), tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text().splitlines() == ["id,s,decision", f"{written},0.9,flag"]


@pytest.mark.parametrize("options", [{}, {"range": "B3:C"}])
def test_padded_ids_among_other_cells_in_each_output(read, policy, tmp_path, options):
    path = formatted(tmp_path / "a.xlsx", (123, "00000"), (None, "00000"), (45, "General"), ("A7", "00000"))
    policy.apply(path, tmp_path / "out.parquet", **options)
    assert pl.read_parquet(tmp_path / "out.parquet")["id"].to_list() == ["00123", None, "45", "A7"]
    policy.apply(path, tmp_path / "out.xlsx", **options)
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active["A"][1:]
    assert [cell.value for cell in cells] == [123, None, 45, "A7"]
    assert [cells[0].number_format, cells[2].number_format] == ["00000", "General"]


def test_a_padded_number_is_still_read_as_its_value(read, tmp_path):
    path = formatted(tmp_path / "a.xlsx", (45, "000"))
    assert read(path, {"id": "number"}, keep_all=True).values["id"] == [45]


@pytest.mark.parametrize(
    ("number_format", "keys"),
    [("00000", ["00120", "00000"]), ("00000", ["120", "0"]), ("000\\-00", ["001-20", "000-00"])],
)
def test_a_padded_key_matches_as_it_is_shown_and_as_it_is_stored(tmp_path, number_format, keys):
    path = formatted(tmp_path / "a.xlsx", (0, number_format), (120, number_format), ("A-07", "General"))
    outcomes = {"id": [*keys, "A-07"], "y": [1, 0, 0]}
    result = evaluate(path, Costs.binary(fp=1, fn=5), actual="y", score="s", outcomes=outcomes, on="id", in_sample=True)
    assert {each.name: each.total_cost for each in result.policies}["always flag"] == 2


def test_zeros_still_tell_keys_apart_where_the_sheet_shows_none(tmp_path):
    path = formatted(tmp_path / "a.xlsx", (17, "General"), ("018", "000"))
    outcomes = {"id": ["017", "018"], "y": [1, 0]}
    with pytest.raises(StakesError, match=r"is not in .*'17'"):
        evaluate(path, Costs.binary(fp=1, fn=5), actual="y", score="s", outcomes=outcomes, on="id", in_sample=True)
