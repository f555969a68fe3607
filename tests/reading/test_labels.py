from datetime import UTC, date, datetime

import numpy as np
import polars as pl
import pytest

from stakes.core.errors import StakesError
from stakes.data.reading.options import Column
from stakes.data.reading.reader import Reader


@pytest.fixture
def spelled(read):
    def spelled(values, kind, name="g", **options):
        return read({"g": values}, {name: kind}, **options).values[name]

    return spelled


def test_spellings_of_a_label_merge(spelled):
    assert spelled(["1.0", "TRUE", "Yes", "1", "no", "0"], "label") == ["1"] * 4 + ["no"] * 2
    assert spelled(["Bad ", "bad", "é", "e\u0301"], "label") == ["Bad", "Bad", "é", "é"]


def test_groups_merge_less_and_ids_only_trim(spelled):
    assert spelled(["North", "north ", "1", "1.0", "yes"], "group") == ["North", "North", "1", "1", "yes"]
    assert spelled([" a", "a", "A", "1", "1.0"], "id") == ["a", "a", "A", "1", "1.0"]


@pytest.mark.parametrize("kind", ["label", "group", "id"])
@pytest.mark.parametrize("dtype", [np.int8, np.uint64, np.int64, np.float32, str])
@pytest.mark.parametrize("values", [[1, 0], [0, 1], [5, 3, 100], list(range(20, 0, -1))])
def test_codes_hold_across_chunks(spelled, small_chunks, kind, dtype, values):
    column = [values[0]] * 60 + values * 30
    assert spelled(np.array(column).astype(dtype), kind) == [str(value) for value in column]


def test_booleans_and_negative_labels(spelled, small_chunks):
    assert spelled([True] * 60 + [False, True], "label") == ["true"] * 60 + ["false", "true"]
    assert spelled([-1, 1, 0] * 40, "label") == ["-1", "1", "0"] * 40


def test_unused_categories_are_not_labels(read):
    frame = pl.DataFrame({"y": pl.Series(["b", "b"], dtype=pl.Enum(["a", "b"]))})
    assert read(frame, {"y": "label"}).reader.labels == {"y": ["b"]}


@pytest.mark.parametrize("kind", ["label", "group", "id"])
def test_too_many_values(spelled, kind):
    with pytest.raises(StakesError, match=r"column 'g'.*more than 50 different values.*'0', '1'"):
        spelled(np.arange(100_000), kind, most=50)


def test_one_column_under_two_kinds(write, small_chunks):
    wanted = {"number": Column("x", "number", "--score"), "id": Column("x", "id", "--cluster")}
    reader = Reader(write("x\n" + "07\n7\n" * 500), wanted)
    assert reader.run(lambda batches: sum(batch.columns["number"].sum() for batch in batches)) == 7000
    assert reader.labels == {"id": ["07", "7"]}


@pytest.mark.parametrize(
    "day",
    [
        "2024-03-25",
        "2024/3/25",
        "25/03/2024",
        "3/25/24",
        "25.03.2024",
        "25MAR2024",
        "25MAR2024:10:30:00",
        "25-Mar-24",
        "March 25, 2024",
        "Monday, 25th March 2024",
        "2024-03-25T23:59:59.123Z",
        "2024-03-25 23:30:00-05:00",
        "3/25/2024 1:05 PM",
        date(2024, 3, 25),
        datetime(2024, 3, 25, 23, 30, tzinfo=UTC),
    ],
)
def test_days(spelled, day):
    assert spelled([day], "group") == ["2024-03-25"]
    assert spelled([day], "group", "g:week") == ["2024-W13"]
    assert spelled([day], "group", "G:Month") == ["2024-03"]


def test_compact_days_need_a_period(spelled):
    assert spelled([20241230], "group") == ["20241230"]
    assert spelled([20241230], "group", "g:week") == ["2025-W01"]


def test_a_literal_name_wins_over_a_period(read):
    assert read({"g": ["2024-01-02"], "g:month": ["x"]}, {"g:month": "group"}).values == {"g:month": ["x"]}


def test_day_and_month_order(spelled):
    with pytest.raises(StakesError, match=r"'01/02/2024' in row 1.*--date-order"):
        spelled(["01/02/2024"], "group")
    assert spelled(["01/02/2024"], "group", date_order="mdy") == ["2024-01-02"]
    assert spelled(["01.02.2024"], "group") == ["2024-02-01"]
    with pytest.raises(StakesError, match="mixes day-first and month-first"):
        spelled(["13/01/2024", "01/13/2024"], "group")
    with pytest.raises(StakesError, match="not a date with --date-order dmy"):
        spelled(["01/13/2024"], "group", date_order="dmy")


def test_a_late_date_settles_the_order(read, small_chunks):
    result = read({"g": ["01/02/2024"] * 200 + ["01/13/2024"]}, {"g": "group"})
    assert result.reader.labels["g"] == ["2024-01-02", "2024-01-13"]
    assert result.values["g"] == ["2024-01-02"] * 200 + ["2024-01-13"]


def test_a_date_column_holds_only_dates(spelled):
    with pytest.raises(StakesError, match="'2024-02-30' in row 3, which is not a date"):
        spelled(["2024-02-01", "2024-02-02", "2024-02-30"], "group")
    assert spelled(["shift 1 10:30", "shift 1 11:30"], "group") == ["shift 1 10:30", "shift 1 11:30"]
