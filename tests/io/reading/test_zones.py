"""Timestamps in zones that Polars does not have, such as +05:30."""

import os
from datetime import datetime

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

# In UTC. India is by then in the next day, and Newfoundland at the second time still in the day before.
INSTANTS = [datetime(2024, 3, 25, 20), datetime(2024, 3, 25, 2, 0, 0, 250_000)]
DAYS = {"+05:30": ["2024-03-26", "2024-03-25"], "-03:30": ["2024-03-25", "2024-03-24"]}


def cases(zone, unit="us", instants=INSTANTS):
    return pa.table({"s": [0.9, 0.2], "t": pa.array(instants, pa.timestamp(unit, zone))})


def saved(table, path):
    if path.suffix == ".parquet":
        pq.write_table(table, path)
    else:
        with (pa.ipc.new_file if path.suffix == ".arrow" else pa.ipc.new_stream)(path, table.schema) as writer:
            writer.write_table(table)
    return path


@pytest.mark.parametrize("zone", DAYS)
@pytest.mark.parametrize("kind", ["parquet", "arrow", "stream", "pyarrow", "pandas", "pandas on arrow"])
def test_the_day_is_that_in_the_zone(read, tmp_path, capfd, kind, zone):
    table = cases(zone)
    frames = {
        "pyarrow": table,
        "pandas": table.to_pandas(),
        "pandas on arrow": table.to_pandas(types_mapper=pd.ArrowDtype),
    }
    source = frames[kind] if kind in frames else saved(table, tmp_path / f"a.{kind}")
    assert read(source, {"s": "number"}).values == {"s": [0.9, 0.2]}
    result = read(source, {"t": "group"})
    assert (result.values, result.reader.notes) == ({"t": DAYS[zone]}, [])
    assert capfd.readouterr().err == ""
    assert "POLARS_IGNORE_TIMEZONE_PARSE_ERROR" not in os.environ


def test_parts_may_each_have_their_own_zone(read, tmp_path):
    for number, (zone, unit) in enumerate([("+05:30", "ns"), ("UTC", "us"), ("-03:30", "ms")]):
        saved(cases(zone, unit), tmp_path / f"{number}.parquet")
    assert read(tmp_path, {"t": "group"}).values["t"] == [*DAYS["+05:30"], *["2024-03-25"] * 2, *DAYS["-03:30"]]


def test_a_zone_that_is_not_known_is_named_where_it_matters(read, tmp_path):
    path = saved(cases("India Standard Time"), tmp_path / "a.parquet")
    assert read(path, {"s": "number"}).reader.notes == []
    result = read(path, {"t": "group"})
    assert result.values["t"] == ["2024-03-25"] * 2
    [note] = result.reader.notes
    assert "'India Standard Time'" in note and "UTC" in note


def test_parquet_output_keeps_the_zone(policy, tmp_path):
    table = cases("+05:30", instants=[INSTANTS[0], None])
    table = table.append_column("event", pa.StructArray.from_arrays([table["t"].combine_chunks()], ["at"]))
    policy.apply(saved(table, tmp_path / "a.parquet"), tmp_path / "out.parquet")
    written = pq.read_table(tmp_path / "out.parquet")
    assert written.select(["s", "t", "event"]).equals(table)
    assert written["decision"].to_pylist() == ["flag", "pass"]


def test_other_output_has_the_local_time_and_its_offset(policy, tmp_path):
    path = saved(cases("-03:30"), tmp_path / "a.parquet")
    expected = ["2024-03-25 16:30:00-03:30", "2024-03-24 22:30:00.250-03:30"]
    policy.apply(path, tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv")["t"].tolist() == expected
    policy.apply(path, tmp_path / "out.xlsx")
    assert [cell.value for cell in openpyxl.load_workbook(tmp_path / "out.xlsx").active["B"][1:]] == expected
