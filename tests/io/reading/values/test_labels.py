from datetime import UTC, date, datetime

import numpy as np
import polars as pl
import pytest

from stakes.core.errors import StakesError
from stakes.io.reading.options import Column
from stakes.io.reading.reader import Reader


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
        "25-MAR-24 08.16.49.000000000 PM",
        "25-MAR-24 08.16.49,000 PM EUROPE/LONDON",
        "25.03.24 20:16:49,123 +01:00",
        "2024-03-25-20.16.49.000000",
        "Mar 25 2024  8:16:49:123PM",
        "Mon Mar 25 20:16:49 2024",
        "Mon Mar 25 20:16:49 CET 2024",
        "Mon Mar 25 2024 20:16:49 GMT+0100 (Central European Time)",
        "2024-03-25 20:16:49 +0000 UTC",
        "2024-03-25T20:16:49+01:00[Europe/Paris]",
        "20240325T201649Z",
        "25/Mar/2024:20:16:49 +0100",
        "March 25, 2024 at 8:16 PM",
        "25.3.2024 20.16",
        "25. März 2024 20:16 Uhr",
        "25-MRZ-24",
        "lundi 25 mars 2024 à 20h16",
        "lunes, 25 de marzo de 2024 8:16:49 p. m.",
        "25 mrt. 2024",
        "25 marca 2024 r.",
        "25 марта 2024",
        "2024/3/25 下午 08:16:49",
        "2024年3月25日 20:16",
        "2024. 3. 25. 오후 8:16:49",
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


def test_months_in_other_languages(spelled):
    names = ["ene", "févr.", "maart", "abr", "mag", "juin", "juil.", "août", "set", "Okt", "Kas\u0131m", "dez"]
    assert spelled([f"5 {name} 2024" for name in names], "group") == [f"2024-{month:02}-05" for month in range(1, 13)]
    with pytest.raises(StakesError, match="not a date"):
        spelled(["5 jui 2024"], "group", "g:day")


# 25 March 2024 is day 45,376 in Excel, and its last second is 1,711,411,199 in Unix time.
@pytest.mark.parametrize(
    "number", [45376, 45376.99, 1711411199.5, *(1711411199 * 1000**unit for unit in range(4)), 20240325235959]
)
@pytest.mark.parametrize("holder", [lambda x: x, str, lambda x: str(x).replace(".", ",")])
def test_a_bare_number_is_a_day_only_with_a_period(spelled, number, holder):
    assert spelled([holder(number)], "group", "g:day") == ["2024-03-25"]
    assert spelled([holder(number)], "group", "g:week") == ["2024-W13"]
    assert spelled([holder(number)], "group") == [str(holder(number))]


@pytest.mark.parametrize("number", [7, 19807, 23460, "1.71141E+12", -45376, 1e30])
def test_a_number_that_counts_from_another_day_is_refused(spelled, number):
    with pytest.raises(StakesError, match="not a date"):
        spelled([number], "group", "g:day")


def test_a_missing_number_is_no_day(read):
    assert read({"g": [45376.0, float("nan"), None]}, {"g:day": "group"}, drop_missing=True).reader.dropped == 2


def test_na_is_a_segment_but_no_day_and_no_outcome(read, spelled, small_chunks):
    assert spelled(["NA", "EMEA", "NA"], "group") == ["NA", "EMEA", "NA"]
    for values, kind in [(["NA", "bad"], "label"), (["", "EMEA"], "group"), (["NA"] * 99 + ["2024-01-02"], "group")]:
        assert read({"g": values}, {"g": kind}, drop_missing=True).values["g"] == values[-1:]


def test_a_literal_name_wins_over_a_period(read):
    assert read({"g": ["2024-01-02"], "g:month": ["x"]}, {"g:month": "group"}).values == {"g:month": ["x"]}


def test_day_and_month_order(spelled):
    with pytest.raises(StakesError, match=r"'01/02/2024' in row 1.*`date_order="):
        spelled(["01/02/2024"], "group")
    assert spelled(["01/02/2024"], "group", date_order="mdy") == ["2024-01-02"]
    assert spelled(["01.02.2024"], "group") == ["2024-02-01"]
    with pytest.raises(StakesError, match="mixes day-first and month-first"):
        spelled(["13/01/2024", "01/13/2024"], "group")
    with pytest.raises(StakesError, match="not a date with `date_order='dmy'`"):
        spelled(["01/13/2024"], "group", date_order="dmy")


def test_a_late_date_settles_the_order(read, small_chunks):
    result = read({"g": ["01/02/2024"] * 200 + ["01/13/2024"]}, {"g": "group"})
    assert result.reader.labels["g"] == ["2024-01-02", "2024-01-13"]
    assert result.values["g"] == ["2024-01-02"] * 200 + ["2024-01-13"]


def test_a_date_column_holds_only_dates(spelled):
    with pytest.raises(StakesError, match="'2024-02-30' in row 3, which is not a date"):
        spelled(["2024-02-01", "2024-02-02", "2024-02-30"], "group")
    assert spelled(["shift 1 10:30", "shift 1 11:30"], "group") == ["shift 1 10:30", "shift 1 11:30"]
