import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from stakes.core.errors import StakesError

DATA = {"y": ["bad", "good", "bad"] * 100, "s": [index / 7 for index in range(300)]}


@pytest.mark.parametrize(
    "make", [dict, pl.DataFrame, pl.LazyFrame, pd.DataFrame, pa.table, lambda d: {k: np.array(d[k]) for k in d}]
)
def test_frames(read, small_chunks, make):
    result = read(make(DATA))
    assert result.values == DATA
    assert (result.reader.name, result.reader.fingerprint(), result.reader.dialect) == ("the frame", None, None)


def test_parquet_file_folder_and_pattern(read, tmp_path, small_chunks):
    frame = pl.DataFrame(DATA)
    frame.write_parquet(tmp_path / "all [1].parquet", row_group_size=70)
    for part in range(3):
        folder = tmp_path / "set" / f"part={part}"
        folder.mkdir(parents=True)
        frame.slice(100 * part, 100).write_parquet(folder / "data.parquet")
    (tmp_path / "set" / "_SUCCESS").touch()
    for source in ["all [1].parquet", "set", "set/*/*.parquet"]:
        result = read(tmp_path / source)
        assert (result.values, result.reader.total_rows, result.reader.progress) == (DATA, 300, 1)
    assert read(tmp_path / "set", {"part": "group"}).reader.labels == {"part": ["0", "1", "2"]}


def test_damaged_and_empty_parquet(read, write, tmp_path):
    pl.DataFrame(DATA).clear().write_parquet(tmp_path / "empty.parquet")
    with pytest.raises(StakesError, match="no rows"):
        read(tmp_path / "empty.parquet")
    pl.DataFrame(DATA).write_parquet(tmp_path / "whole.parquet")
    with pytest.raises(StakesError, match="Cannot read"):
        read(write((tmp_path / "whole.parquet").read_bytes()[:-20], "cut.parquet"))


def test_number_types(read):
    frame = pl.DataFrame({"f": np.float32([0.1]), "d": [Decimal("0.3")], "b": [True], "t": ["5%"]})
    assert read(frame, dict.fromkeys("fdbt", "number")).values == {
        "f": [0.1],
        "d": [0.3],
        "b": [1],
        "t": [0.05],
    }
    assert read({"s": [1, 2.5, "3"]}, {"s": "number"}).values["s"] == [1, 2.5, 3]


def test_keep_all_keeps_types(read):
    frame = pl.DataFrame({"^id.*$": [7, 8], "s": np.float32([0.5, np.nan]), "tags": [["a"], []]})
    for source in (frame, frame.lazy()):
        kept = read(source, {"s": "number"}, keep_all=True, drop_missing=True).batches[0].frame
        assert (kept.schema, kept.rows()) == (frame.schema, [(7, 0.5, ["a"])])


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ({"y": [1, 0], "s": [0.5, np.nan]}, {}, "1 missing value, in row 2"),
        ({"y": [1, np.nan], "s": [1, 2]}, {}, "1 missing value, in row 2"),
        ({"y": [1, 0], "s": np.ma.array([1, 2], mask=[0, 1])}, {}, "1 missing value, in row 2"),
        ({"y": [None], "s": [None]}, {}, "1 missing value"),
        ({"y": [1, 0], "s": [0.5, -np.inf]}, {}, "'-inf' in row 2"),
        ({"y": [1, 0], "s": [0.5]}, {}, "differ in length"),
        ({"y": [1], "s": np.ones((1, 2))}, {}, "one number or label a row"),
        ({"y": [1], "s": 0.5}, {}, "one number or label a row"),
        ({"y": [1], "s": np.array(["2024-01-01"], "M8[D]")}, {}, "not numbers"),
        ({"y": [], "s": []}, {}, "no rows"),
        ([1, 2], {}, "not list"),
        (DATA, {"separator": ";"}, "`separator=` has no effect"),
        (DATA, {"decimal": ","}, "`decimal=` has no effect"),
    ],
)
def test_refusals(read, source, options, message):
    with pytest.raises(StakesError, match=message):
        read(source, **options)


PANDAS_TYPES = """
import sys
if sys.argv[1] == "without":
    sys.modules["pyarrow"] = None
import pandas as pd
from stakes.io.reading.options import Column, ReadOptions
from stakes.io.reading.reader import Reader

frame = pd.DataFrame({
    "text": ["a", None, "b"],
    "object": pd.Series(["a", float("nan"), 2], dtype=object),
    "category": pd.Categorical(["b", None, "a"]),
    "integer": pd.array([2**60 + 1, None, 3], dtype="Int64"),
    "flag": pd.array([True, None, True], dtype="boolean"),
    "time": pd.to_datetime(["2024-01-01 23:30", None, "2024-01-02 00:30"]).tz_localize("America/New_York"),
})
reader = Reader(frame, {name: Column(name, "group", "--by") for name in frame}, ReadOptions(drop_missing=True))
(batch,) = reader.run(list)
print([[reader.labels[name][code] for code in batch.columns[name]] for name in frame], reader.dropped)
"""


@pytest.mark.parametrize("pyarrow", ["with", "without"])
def test_pandas_types(pyarrow):
    output = subprocess.run([sys.executable, "-c", PANDAS_TYPES, pyarrow], capture_output=True, text=True)
    labels = [["a", "b"], ["a", "2"], ["b", "a"], [str(2**60 + 1), "3"], ["true"] * 2, ["2024-01-01", "2024-01-02"]]
    assert output.stdout == f"{labels} 1\n", output.stderr


@pytest.mark.parametrize("kind", [pl.Categorical, pl.Categorical(pl.Categories("named")), "enum", "parquet"], ids=str)
def test_categories_read_as_their_text_does(read, tmp_path, small_chunks, monkeypatch, kind):
    text = pl.DataFrame(
        {
            "y": ["bad", "good"] * 200 + [" Bad", "late", "n/a", None] * 25 + ["late", "good"] * 100,
            "day": [f"{1 + row // 30}/01/2026" for row in range(700)],
            "s": ["0.5", "0.25"] * 350,
        }
    )
    if kind == "parquet":
        text.write_parquet(source := tmp_path / "cases.parquet")
    else:
        source = text.cast({x.name: pl.Enum(x.drop_nulls().unique()) if kind == "enum" else kind for x in text})
    kinds = {"y": "label", "day": "group", "s": "number"}
    found = read(source, kinds, drop_missing=True)
    assert found.values["y"] == ["bad", "good"] * 200 + ["bad", "late"] * 25 + ["late", "good"] * 100
    assert found.values == read(text, kinds, drop_missing=True).values
    with pytest.raises(StakesError, match="403"):
        read(source, kinds)


def test_a_long_array_of_text(read):
    labels = np.array(["bad", "güt", "b"] * 4001)
    assert read({"y": labels}, {"y": "label"}).values["y"] == labels.tolist()
