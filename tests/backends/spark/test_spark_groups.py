"""Segments and periods."""

import polars as pl
import pytest

import stakes
from stakes import Costs, StakesError
from stakes.backends.numpy.store import Store
from stakes.backends.table import Key, Query
from stakes.io.cases.layout import SEGMENT, Layout
from stakes.io.loading import load_cases
from stakes.io.reading.options import ReadOptions
from stakes.io.spark import load_spark_cases

# The first and last second of 13 January 2024, and the first of the next day. 19,735 days had passed since 1970.
SECONDS = [19_735 * 86_400 + second for second in (0, 86_399, 86_400)]
STAMPS = {
    "oracle": ["13-JAN-24 12.00.00.000000000 AM", "13-JAN-24 11.59.59.000000000 PM", "14-JAN-24 12.00.00.000000 AM"],
    "db2": ["2024-01-13-00.00.00.000000", "2024-01-13-23.59.59.000000", "2024-01-14-00.00.00.000000"],
    "words": ["13 janvier 2024 à 00:00", "Jan 13, 2024, 11:59\u202fPM", "14. Januar 2024 00:00"],
    "compact": ["20240113T000000Z", "20240113T235959Z", "20240114T000000Z"],
    "seconds:day": SECONDS,
    "doubles:day": [second + 0.5 for second in SECONDS],
    "text:day": [f" {second}.25" for second in SECONDS],
    "milliseconds:day": [second * 10**3 + 999 for second in SECONDS],
    "microseconds:day": [second * 10**6 + 999 for second in SECONDS],
    "nanoseconds:day": [second * 10**9 + 999_999_999 for second in SECONDS],
    "excel:day": [45304.0, 45304.99, 45305.0],
    "days:day": [20240113.0, 20240113.0, 20240114.0],
    "minutes:day": [202401130000, 202401132359, 202401140000],
    "clock:day": [20240113000000, 20240113235959, 20240114000000],
}


def sizes(load, frame, by, **options):
    with Store() as store:
        cases = load(store, frame, None, Layout("y", {}, by=[by]), ReadOptions(**options))
        labels = cases.labels["segment"]
        [tally] = cases.table.tally(Query([Key(SEGMENT, len(labels))]))
    return dict(zip(labels, tally.rows.tolist(), strict=True))


@pytest.fixture(scope="module")
def stamps(on_spark):
    local = pl.DataFrame({"y": [0, 1, 0], **{name.removesuffix(":day"): values for name, values in STAMPS.items()}})
    return local, on_spark(local)


@pytest.mark.parametrize("by", STAMPS)
def test_timestamps_are_cut_to_days(stamps, by):
    local, frame = stamps
    assert sizes(load_spark_cases, frame, by) == sizes(load_cases, local, by) == {"2024-01-13": 2, "2024-01-14": 1}


@pytest.mark.parametrize("stamp", ["1705104000 + id", "45304D + id / 86400", "string(1705104000000 + id * 1000)"])
def test_more_timestamps_than_the_driver_takes_are_one_day(spark, stamp):
    frame = spark.range(60_000).selectExpr("id % 2 AS y", f"{stamp} AS at")
    assert sizes(load_spark_cases, frame, "at:week") == {"2024-W02": 60_000}


def test_a_number_that_is_no_date_is_refused(spark):
    frame = spark.range(4).selectExpr("id % 2 AS y", "id / 4 AS s", "id + 7 AS at")
    with pytest.raises(StakesError, match="not a date"):
        stakes.evaluate(frame, Costs.binary(fp=1, fn=1), actual="y", score="s", by="at:day")


def test_na_is_a_segment_except_among_dates(on_spark):
    local = pl.DataFrame({"y": [0, 1, 0], "region": ["NA", "EU", "N/A"], "day": ["NA", "NA", "2024-01-13"]})
    for load, frame in ((load_spark_cases, on_spark(local)), (load_cases, local)):
        assert sizes(load, frame, "region", drop_missing=True) == {"NA": 1, "EU": 1}
        assert sizes(load, frame, "day", drop_missing=True) == {"2024-01-13": 1}
