"""Folders, patterns and versioned tables."""

import gzip
import json
import sys
from datetime import date, datetime

import deltalake
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet
import pytest

from stakes.core.errors import StakesError

CASES = {"y": ["bad", "good", "bad"], "s": [0.9, 0.2, 0.4]}


@pytest.fixture
def folder(tmp_path):
    """Makes a folder from {path: bytes, or columns to write as Parquet}."""

    def folder(files):
        for name, content in files.items():
            path = tmp_path / "set" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content) if isinstance(content, bytes) else pl.DataFrame(content).write_parquet(path)
        return tmp_path / "set"

    return folder


def kept(result):
    return pl.concat(batch.frame for batch in result.batches)


@pytest.fixture
def delta(tmp_path):
    path = tmp_path / "delta table"
    deltalake.write_deltalake(path, pa.table({**CASES, "s": [0.0] * 3, "branch": ["007"] * 3}), partition_by="branch")
    deltalake.write_deltalake(path, pa.table({**CASES, "branch": ["007"] * 3}), mode="overwrite")
    return path


def test_a_delta_table_is_its_current_version(read, delta, small_chunks):
    before = read(delta, keep_all=True)
    assert (before.values, kept(before)["branch"].to_list()) == (CASES, ["007"] * 3)
    deltalake.DeltaTable(delta).delete("y = 'good'")
    after = read(delta)
    assert after.values == {"y": ["bad", "bad"], "s": [0.9, 0.4]}
    assert after.reader.fingerprint() != before.reader.fingerprint()


def test_a_delta_table_of_many_files_streams_in_one_order(read, tmp_path, small_chunks):
    for start in range(0, 900, 150):
        deltalake.write_deltalake(tmp_path / "t", pa.table({"s": range(start, start + 150)}), mode="append")
    first, second = (read(tmp_path / "t", {"s": "number"}).values["s"] for _ in range(2))
    assert first == second and sorted(first) == list(range(900))


def with_v2_checkpoint(path, features):
    """Leaves of the log only a checkpoint, whose list of files is in a sidecar, as the Delta protocol lays it out."""
    log, table = path / "_delta_log", deltalake.DeltaTable(path)
    table.create_checkpoint()
    [classic] = log.glob("*.checkpoint.parquet")
    actions = pa.parquet.read_table(classic)
    (sidecar := log / "_sidecars" / "016ae953-37a9-438e-8683-9a9a4a79a395.parquet").parent.mkdir()
    pa.parquet.write_table(actions.select(["add", "remove"]).filter(actions["add"].is_valid()), sidecar)
    first = map(json.loads, (log / f"{0:020}.json").read_text().splitlines())
    versions = {"minReaderVersion": 3, "minWriterVersion": 7}
    lines = [
        {"checkpointMetadata": {"version": table.version()}},
        {"protocol": {**versions, "readerFeatures": features, "writerFeatures": features}},
        next(action for action in first if "metaData" in action),
        {"sidecar": {"path": sidecar.name, "sizeInBytes": sidecar.stat().st_size, "modificationTime": 0}},
    ]
    for old in (classic, log / "_last_checkpoint", log / f"{0:020}.json"):
        old.unlink()
    checkpoint = log / f"{table.version():020}.checkpoint.80a083e8-7026-4e79-81be-64bd76c43a11.json"
    checkpoint.write_text("\n".join(map(json.dumps, lines)))
    return path


@pytest.mark.parametrize("others", [[], ["deletionVectors", "vacuumProtocolCheck"]])
def test_a_delta_table_with_a_v2_checkpoint(read, tmp_path, others):
    for scores in ([1, 2], [3]):
        rows = pa.table({"s": scores, "branch": ["007"] * len(scores)})
        deltalake.write_deltalake(tmp_path, rows, mode="append", partition_by="branch")
    result = read(with_v2_checkpoint(tmp_path, ["v2Checkpoint", *others]), {"s": "number"}, keep_all=True)
    assert sorted(kept(result).rows()) == [(1, "007"), (2, "007"), (3, "007")]


def test_a_delta_feature_that_is_not_known_is_still_refused(read, delta):
    with pytest.raises(StakesError, match="futureFeature"):
        read(with_v2_checkpoint(delta, ["v2Checkpoint", "futureFeature"]))


def test_a_delta_table_with_column_mapping_is_refused(read, tmp_path):
    deltalake.write_deltalake(tmp_path, pa.table({"s": [1]}), configuration={"delta.columnMapping.mode": "name"})
    with pytest.raises(StakesError, match="column mapping"):
        read(tmp_path, {"s": "number"})


@pytest.mark.parametrize("way", ["**/*.parquet", "branch=007", ".."])
def test_a_delta_table_is_never_read_as_plain_files(read, delta, way):
    with pytest.raises(StakesError, match="Delta table"):
        read(delta / way if way != ".." else delta.parent)


def test_a_delta_table_needs_the_extra(read, delta, monkeypatch):
    monkeypatch.setitem(sys.modules, "deltalake", None)
    with pytest.raises(StakesError, match=r"stakes\[formats\]"):
        read(delta)


def test_a_damaged_delta_log(read, folder):
    with pytest.raises(StakesError, match="Cannot read the Delta table"):
        read(folder({"_delta_log/00000000000000000000.json": b"{", "a.parquet": CASES}))


@pytest.mark.parametrize("way", ["", "data", "data/*.parquet"])
@pytest.mark.parametrize(("mark", "kind"), [("metadata/v1.metadata.json", "Iceberg"), (".hoodie/x.commit", "Hudi")])
def test_other_versioned_tables_are_refused(read, folder, mark, kind, way):
    with pytest.raises(StakesError, match=f"{kind} table"):
        read(folder({mark: b"{}", "data/a.parquet": CASES}) / way)


@pytest.mark.parametrize("way", ["", "**/*.parquet"])
def test_unfinished_and_stray_files_are_skipped(read, folder, way):
    stray = {"_SUCCESS": b"", ".a.crc": b"x", "Thumbs.db": b"x", "desktop.ini": b"x", "empty.parquet": b""}
    assert read(folder({"a.parquet": CASES, "_temporary/0/b.parquet": CASES, **stray}) / way).values == CASES


def test_partitions_keep_their_spelling(read, folder):
    first, second = "b=007/n=1/d=2024-01-02/t=a%3Ab", "b=12/n=__HIVE_DEFAULT_PARTITION__/d=2024-01-03/t=1.10"
    path = folder({f"{first}/a.parquet": {"s": [1]}, f"{second}/a.parquet": {"s": [2]}})
    assert kept(read(path, {"s": "number"}, keep_all=True)).rows() == [
        (1, "007", 1, date(2024, 1, 2), "a:b"),
        (2, "12", None, date(2024, 1, 3), "1.10"),
    ]


def test_parquet_parts_that_differ(read, folder):
    path = folder(
        {
            "a.parquet": {"y": [1], "s": np.float32([0.7]), "note": [None], "old": [5]},
            "b.parquet": {"note": [3], "s": [0.2], "y": np.int8([0])},
            "c.parquet": {"y": [1], "s": [1], "note": ["x"], "new": [[1]]},
        }
    )
    assert read(path).values == {"y": ["1", "0", "1"], "s": [0.7, 0.2, 1]}
    assert kept(read(path, keep_all=True)).rows() == [
        (1, 0.7, None, 5, None),
        (0, 0.2, "3", None, None),
        (1, 1, "x", None, [1]),
    ]
    with pytest.raises(StakesError, match=r"'old'.*2 missing values"):
        read(path, {"old": "number"})


def test_a_column_with_no_common_type_matters_only_if_it_is_read(read, folder):
    path = folder({"a.parquet": {**CASES, "x": [1, 2, 3]}, "b.parquet": {**CASES, "x": [[1], [], []]}})
    assert read(path).values["s"] == CASES["s"] * 2
    with pytest.raises(StakesError, match="'x' is Int64 in one part and List"):
        read(path, keep_all=True)


@pytest.mark.parametrize("as_spark_does", [True, False])
def test_timestamps_keep_their_year_and_their_nanoseconds(read, tmp_path, as_spark_does):
    days = [datetime(9999, 12, 31), datetime(1, 1, 1)]
    table = pa.table({"s": [1, 2], "to": days, "all": [days, []], "fine": pa.array([1, 2], pa.timestamp("ns"))})
    pyarrow.parquet.write_table(
        table, tmp_path / "a.parquet", use_deprecated_int96_timestamps=as_spark_does, store_schema=False
    )
    frame = kept(read(tmp_path / "a.parquet", {"s": "number"}, keep_all=True))
    assert (frame["to"].to_list(), frame["all"].to_list()) == (days, [days, []])
    assert frame["fine"].to_physical().to_list() == [1, 2]


def test_text_parts_however_each_was_saved(read, folder, small_chunks):
    path = folder(
        {
            "m=01/part-0.csv": b"y,s\nbad,0.9\nTotal,\n",
            "m=01/part-1.csv": b"y,s\n",
            "m=02/part-0.csv.gz": gzip.compress(b"\xef\xbb\xbfTitle\r\nnote,S,Y\r\n" + b"x,0.2,good\r\n" * 200),
            "m=02/part-1.csv": "y,s\r\nbad,0.4\r\n\r\n(1 row affected)\r\n".encode("utf-16"),
        }
    )
    expected = {"y": ["bad", *["good"] * 200, "bad"], "s": [0.9, *[0.2] * 200, 0.4]}
    assert read(path).values == read(path / "*" / "part-*").values == expected
    result = read(path, {"s": "number", "m": "group"}, keep_all=True)
    assert kept(result).unique(maintain_order=True).rows() == [
        ("bad", "0.9", "01", None),
        ("good", "0.2", "02", "x"),
        ("bad", "0.4", "02", None),
    ]
    assert result.batches[-1].locate(0) == "row 2 of m=02/part-1.csv"


def test_json_lines_parts(read, folder):
    path = folder({"a.json": b'{"y":"bad","s":0.9}\n', "b.json": b'{"s":0.2,"y":"good"}\n{"y":"bad","s":0.4}'})
    assert read(path).values == CASES


def test_a_later_part_settles_the_decimal_mark(read, folder):
    assert read(folder({"a.csv": b"y;s\n1;1.200\n", "b.csv": b"y;s\n0;0,5\n"})).values["s"] == [1200, 0.5]


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (b"bad,0.4\ngood,0.3\n", "b.csv in .* has no column 'y'"),
        (b"y,s\nbad,0.4\nbad,high\n", "'high' in row 3 of b.csv"),
        (b"y,s\nbad,\n", "in row 2 of b.csv"),
        (b"y;s\nbad;1\n", "separate their cells differently"),
        (CASES, "mixes formats"),
    ],
)
def test_a_faulty_part_is_named(read, folder, second, message):
    with pytest.raises(StakesError, match=message):
        read(folder({"a.csv": b"y,s\nbad,0.9\n", "b.csv": second}))
