"""The numbers that SAS, SPSS and Stata show as dates and times."""

from datetime import date, datetime, time, timedelta

import polars as pl
import pyreadstat
import pytest

WRITERS = {"sas": pyreadstat.write_xport, "stata": pyreadstat.write_dta, "spss": pyreadstat.write_sav}
DAY, MOMENT, CLOCK = date(2024, 3, 25), datetime(2024, 3, 25, 20, 16, 49), time(20, 16, 49)
# From 1 January 1960: 64 years, of which 16 have a leap day, and then 84 days.
DAYS = 64 * 365 + 16 + 84
CLOCK_SECONDS = 20 * 3600 + 16 * 60 + 49
SECONDS = DAYS * 86_400 + CLOCK_SECONDS
# SPSS counts from 14 October 1582, which is 137,775 days earlier.
SPSS_DAY = (DAYS + 137_775) * 86_400

SAS_DAYS = "DATE9. YYMMDD10. DDMMYYP10. MONYY7. YYMON7. YYMMN6. YYQ6. WORDDATE18. JULIAN7. YEAR4. NLDATE20. EURDFDD10."
SAS_MOMENTS = "DTDATE9. DTMONYY7. DTYEAR4. DTWKDATX29. DATETIME22.3 E8601DN10. E8601DZ25. NLDATM30. EURDFDT20. TOD8."
CASES = [
    *(("sas", each, DAYS, DAY) for each in SAS_DAYS.split()),
    *(("sas", each, SECONDS, MOMENT) for each in SAS_MOMENTS.split()),
    ("sas", "DATE9.", -1.5, date(1959, 12, 30)),
    ("sas", "DATE9.", 2_936_549, date(9999, 12, 31)),
    ("sas", "DATETIME22.3", SECONDS + 0.123, MOMENT.replace(microsecond=123_000)),
    ("sas", "TIME8.", CLOCK_SECONDS, CLOCK),
    ("sas", "TOD8.", CLOCK_SECONDS, CLOCK),
    ("sas", "TIME8.", 30 * 3600, timedelta(hours=30)),
    *(("stata", each, DAYS, DAY) for each in ("%td", "%d", "%tdDD/NN/CCYY", "%-tdMon_dd,_CCYY", "%dD_m_Y")),
    *(("stata", each, SECONDS * 1000, MOMENT) for each in ("%tc", "%tcCCYY-NN-DD_HH:MM:SS", "%tcHH:MM")),
    ("stata", "%tcHH:MM:SS", CLOCK_SECONDS * 1000, CLOCK),
    ("stata", "%tw", 64 * 52 + 12, DAY),
    ("stata", "%tm", 64 * 12 + 2, date(2024, 3, 1)),
    ("stata", "%tmCCYY-NN", -1, date(1959, 12, 1)),
    ("stata", "%tq", 64 * 4 + 1, date(2024, 4, 1)),
    ("stata", "%th", 64 * 2 + 1, date(2024, 7, 1)),
    *(("spss", each, SPSS_DAY, DAY) for each in ("DATE11", "EDATE10", "MOYR8", "QYR8", "WKYR10")),
    ("spss", "DATETIME20", SPSS_DAY + CLOCK_SECONDS, MOMENT),
    ("spss", "TIME8", CLOCK_SECONDS, CLOCK),
    ("spss", "DTIME11", 30 * 3600, timedelta(hours=30)),
    # These are no dates, or hold none.
    ("sas", "YEARBAND8.", 3, 3),
    ("sas", "DOLLAR12.2", DAYS, DAYS),
    ("sas", "DATE9.", SECONDS, SECONDS),
    ("stata", "%ty", 2024, 2024),
    ("stata", "%9.0g", DAYS, DAYS),
    ("spss", "WKDAY9", 2, 2),
]


def saved(program, display_format, values, path):
    frame = pl.DataFrame({"s": [0.9] * len(values), "t": pl.Series(values, dtype=pl.Float64)})
    WRITERS[program](frame, path, variable_format={"t": display_format})
    return path


@pytest.mark.parametrize(("program", "display_format", "stored", "expected"), CASES)
def test_each_format(read, tmp_path, program, display_format, stored, expected):
    path = saved(program, display_format, [stored, None], tmp_path / "a")
    found, missing = read(path, {"s": "number"}, keep_all=True).batches[0].frame["t"]
    assert (found, type(found), missing) == (expected, type(expected), None)


def test_a_timestamp_that_is_shown_as_a_day_is_grouped_and_written(read, policy, tmp_path):
    path = saved("sas", "DTDATE9.", [SECONDS], tmp_path / "a.xpt")
    assert read(path, {"t": "group"}).values["t"] == ["2024-03-25"]
    policy.apply(path, tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet")["t"].to_list() == [MOMENT]
    policy.apply(path, tmp_path / "out.csv")
    assert pl.read_csv(tmp_path / "out.csv", try_parse_dates=True)["t"].to_list() == [MOMENT]


def test_a_column_of_dates_may_be_empty(read, tmp_path):
    path = saved("stata", "%tm", [None], tmp_path / "a")
    assert read(path, {"s": "number"}, keep_all=True).batches[0].frame["t"].to_list() == [None]
