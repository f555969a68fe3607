"""Arrow, SAS, SPSS and Stata; vectors; and formats that are only named."""

import gzip
import io
import pickle
import sqlite3
import sys
import tarfile
import tempfile
import zipfile
from contextlib import closing
from datetime import date
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.orc
import pyreadstat
import pytest
from suites import absent

from stakes.core.errors import StakesError
from stakes.io.reading.formats import statistical
from stakes.io.reading.options import Column
from stakes.io.reading.reader import Reader

CASES = {"y": ["bad", "good", "bad"], "s": [0.9, 0.2, 0.4]}
WRITERS = {
    "csv": pl.DataFrame.write_csv,
    "parquet": pl.DataFrame.write_parquet,
    "arrow": pl.DataFrame.write_ipc,
    "arrow stream": pl.DataFrame.write_ipc_stream,
    "xlsx": pl.DataFrame.write_excel,
    "sav": pyreadstat.write_sav,
    "zsav": lambda frame, path: pyreadstat.write_sav(frame, path, compress=True),
    "dta": pyreadstat.write_dta,
    "old dta": lambda frame, path: pd.DataFrame(frame.to_dict(as_series=False)).to_stata(path, version=114),
    "xpt": pyreadstat.write_xport,
    "old xpt": lambda frame, path: pyreadstat.write_xport(frame, path, file_format_version=5),
}


@pytest.mark.parametrize("kind", WRITERS)
def test_each_format_from_a_file_and_from_standard_input(read, tmp_path, monkeypatch, kind):
    path = tmp_path / "año 1.data"
    WRITERS[kind](pl.DataFrame(CASES), path)
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(path.read_bytes())))
    named, piped = read(path), read("-", keep_all=True)
    assert named.values == piped.values == CASES
    assert named.reader.fingerprint() == piped.reader.fingerprint()
    assert piped.reader.run(lambda batches: sum(batch.rows for batch in batches)) == 3
    assert sys.platform != "linux" or not list(scratch.iterdir()), "a copy with a name would outlive a killed process"


@pytest.mark.parametrize("kind", [kind for kind in WRITERS if kind != "csv"])
def test_a_file_cut_short_is_refused(read, tmp_path, kind):
    WRITERS[kind](pl.DataFrame({"y": ["bad"] * 500, "s": np.linspace(0, 1, 500)}), path := tmp_path / "cut.data")
    path.write_bytes(path.read_bytes()[:-1001])
    with pytest.raises(StakesError, match=r"Cannot read|damaged"):
        read(path)


@pytest.mark.parametrize("kind", ["csv", "parquet", "xlsx"])
def test_a_file_that_changes_while_it_is_read_is_refused(tmp_path, kind):
    def replace_it(batches):
        next(batches)
        WRITERS[kind](pl.DataFrame({"s": [1, 2, 3, 4]}), path)
        list(batches)

    WRITERS[kind](pl.DataFrame(CASES), path := tmp_path / "cases.data")
    reader = Reader(path, {"s": Column("s", "number", "--score")}, keep_all=True)
    for step in (lambda: reader.run(replace_it), reader.fingerprint, lambda: reader.run(list)):
        with pytest.raises(StakesError, match="changed while it was being read"):
            step()


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta])
def test_value_labels(read, tmp_path, write):
    frame = pl.DataFrame({"y": [1, 2, 1], "s": [0.5, 99, 2], "day": [date(2024, 3, 25)] * 3})
    write(frame, tmp_path / "a", variable_value_labels={"y": {1: "défaut", 2: "paid"}, "s": {99: "None"}})
    result = read(tmp_path / "a", {"y": "label", "s": "number", "day:month": "group"}, keep_all=True)
    assert result.values == {"y": ["défaut", "paid", "défaut"], "s": [0.5, 99, 2], "day:month": ["2024-03"] * 3}
    assert result.batches[0].frame.row(1) == ("paid", 99, date(2024, 3, 25))
    assert read(tmp_path / "a", {"y": "number"}).values["y"] == [1, 2, 1]


def test_a_code_for_missing_is_missing_and_is_written_back(read, tmp_path):
    frame = pl.DataFrame({"s": [0.5, 0.25], "age": [99, 30]})
    pyreadstat.write_sav(frame, tmp_path / "a.sav", missing_ranges={"age": [99]})
    with pytest.raises(StakesError, match="1 missing value, in row 1"):
        read(tmp_path / "a.sav", {"age": "number"})
    assert read(tmp_path / "a.sav", {"s": "number"}, keep_all=True).batches[0].frame.equals(frame)


def test_a_file_that_does_not_state_its_encoding(read, tmp_path):
    pyreadstat.write_xport(pl.DataFrame({"y": ["Pe?a"], "s": [0.5]}), path := tmp_path / "a.xpt")
    path.write_bytes(path.read_bytes().replace(b"Pe?a", "Peña".encode("latin-1")))
    with pytest.raises(StakesError, match="`encoding="):
        read(path)
    assert read(path, encoding="latin_1").values["y"] == ["Peña"]


def test_the_floats_of_stata_are_their_decimals(read, tmp_path):
    pd.DataFrame({"s": np.float32([0.7, 0.1])}).to_stata(tmp_path / "a.dta")
    assert read(tmp_path / "a.dta", {"s": "number"}).values["s"] == [0.7, 0.1]


@pytest.fixture
def haven():
    folder = Path("/usr/lib/R/site-library/haven/examples")
    return folder if folder.is_dir() else absent("Debian's r-cran-haven, which has the samples,")


def test_labels_from_a_sas_catalog(read, write, haven, monkeypatch):
    """Only SAS writes catalogs, so pyreadstat's answer for one is supplied. The column's format is BEST12."""
    path = write((haven / "iris.sas7bdat").read_bytes(), "iris.sas7bdat")
    write(b"catalog", "formats.sas7bcat")
    catalog = SimpleNamespace(value_labels={"BEST": {5.1: "first"}})
    monkeypatch.setattr(pyreadstat, "read_sas7bcat", lambda *_, **__: (None, catalog))
    assert read(path, {"Sepal_Length": "label"}).values["Sepal_Length"][:2] == ["first", "4.9"]


@pytest.mark.parametrize("name", ["iris.sas7bdat", "iris.sav", "iris.dta"])
def test_files_written_by_the_programs_themselves(read, haven, name):
    length = {"iris.sas7bdat": "Sepal_Length", "iris.sav": "Sepal.Length", "iris.dta": "sepallength"}[name]
    values = read(haven / name, {"species": "label", length: "number"}).values
    assert (values["species"].count("setosa"), values[length][:3]) == (50, [5.1, 4.9, 4.7])
    assert sum(values[length]) == pytest.approx(876.5)


@pytest.mark.parametrize("kind", ["sav", "xpt"])
def test_statistical_files_have_a_limit_and_need_the_extra(read, tmp_path, monkeypatch, kind):
    WRITERS[kind](pl.DataFrame(CASES), tmp_path / "a")
    monkeypatch.setattr(statistical, "MOST_CELLS", 5)
    with pytest.raises(StakesError, match="limit of 5 cells"):
        read(tmp_path / "a")
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(StakesError, match=r"stakes\[formats\]"):
        read(tmp_path / "a")


def _sqlite(path):
    with closing(sqlite3.connect(path)) as database:
        database.execute("CREATE TABLE cases (y)")


def _tar(path):
    with tarfile.open(path, "w:gz") as archive:
        archive.addfile(tarfile.TarInfo("cases.csv"))


def _open_document(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("META-INF/manifest.xml", "")


@pytest.mark.parametrize(
    ("write", "named"),
    [
        (lambda path: pyarrow.orc.write_table(pa.table(CASES), path), "ORC"),
        (lambda path: pl.DataFrame(CASES).write_avro(path), "Avro"),
        (lambda path: np.save(path, [1.0]), "NumPy array"),
        (lambda path: path.write_bytes(pickle.dumps(CASES)), "pickle"),
        (lambda path: path.write_bytes(gzip.compress(b"X\n\0\0\0\3\0\4")), "R data"),
        (lambda path: path.write_bytes(gzip.compress(b"PAR1\x15\x04")), "Parquet compressed with gzip"),
        (lambda path: path.write_text("<html><table>"), "web page"),
        (lambda path: path.write_bytes(b"\x07\x99" + bytes(50)), "binary file"),
        (_sqlite, "SQLite"),
        (_tar, "tar archive"),
        (_open_document, "OpenDocument"),
    ],
)
def test_other_formats_are_named(read, tmp_path, write, named):
    write(tmp_path / "cases.npy")
    with pytest.raises(StakesError, match=named) as error:
        read(tmp_path / "cases.npy")
    assert "encoding" not in str(error.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le"])
@pytest.mark.parametrize("first", ["ORC", "ORCID", "PARENT", "Object", "FEA1", "X"])
def test_a_header_that_starts_like_a_signature_is_text(read, write, first, encoding):
    assert read(write(f"{first},s\n1,0.5\n", encoding=encoding), {"s": "number"}).values["s"] == [0.5]


def test_an_element_of_a_vector_from_mllib(read, tmp_path):
    fields = {"type": pl.Int8, "size": pl.Int32, "indices": pl.List(pl.Int32), "values": pl.List(pl.Float64)}
    rows = [(1, None, None, [0.3, 0.7]), (0, 2, [1], [1.0]), (0, 2, [0], [1.0]), (0, 2, [0, 1], [0.6, 0.4])]
    vectors = pl.DataFrame(rows, fields, orient="row").to_struct("probability")
    vectors.to_frame().write_parquet(path := tmp_path / "a.parquet")
    assert read(path, {"probability[1]": "number", "probability[0]": "number"}).values == {
        "probability[1]": [0.7, 1, 0, 0.4],
        "probability[0]": [0.3, 0, 1, 0.6],
    }
    with pytest.raises(StakesError, match=r"positive class.*'probability\[1\]'"):
        read(path, {"probability": "number"})
    with pytest.raises(StakesError, match="no element 2 in row 1"):
        read(path, {"probability[2]": "number"})
    with pytest.raises(StakesError, match="1 missing value, in row 5"):
        read(vectors.extend_constant(None, 1).to_frame(), {"probability[1]": "number"})


@pytest.mark.parametrize(
    "frame",
    [
        pl.DataFrame({"p": np.float32([[1, 0], [0.3, 0.7]])}),
        pd.DataFrame({"p": list(np.float32([[1, 0], [0.3, 0.7]]))}),
        {"p": [[1, 0], [0.3, 0.7]]},
        {"p": [[9, 9], [9, 9]], "p[1]": [0, 0.7]},
    ],
)
def test_an_element_of_a_list(read, frame):
    assert read(frame, {"p[1]": "number"}).values["p[1]"] == [0, 0.7]


def test_a_plain_column_has_no_elements(read):
    with pytest.raises(StakesError, match="not vectors"):
        read(CASES, {"s[1]": "number"})
