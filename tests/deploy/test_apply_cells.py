"""`apply` writes each cell as it found it, or refuses."""

from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from pathlib import Path

import openpyxl
import pandas as pd
import polars as pl
import pytest

from stakes import Costs, StakesError, evaluate


@pytest.fixture
def policy(make_policy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return make_policy()


def sheet(path):
    return list(openpyxl.load_workbook(path).active.values)


@pytest.mark.parametrize(
    ("name", "encoding", "mark"),
    [
        ("Peña", "cp1252", ""),
        ("Łódź", "cp1250", ""),
        ("Москва", "cp1251", ""),
        ("東京", "cp932", ""),
        *(("Peña", f"utf-{form}", mark) for form in ("8", "16-le", "16-be") for mark in ("", "\ufeff")),
        ("Peña", "utf-32-le", "\ufeff"),
        ("Smith", "utf-8", "\ufeff"),
    ],
)
@pytest.mark.parametrize("is_stated", [False, True])
def test_csv_goes_out_in_the_encoding_that_it_came_in(policy, name, encoding, mark, is_stated):
    Path("new.csv").write_bytes(f"{mark}name,s\n{name},0.9\n".encode(encoding))
    stated = encoding.removesuffix("-le").removesuffix("-be") if mark else encoding
    policy.apply("new.csv", "out.csv", encoding=stated if is_stated else None)
    assert Path("out.csv").read_bytes() == f"{mark}name,s,decision\n{name},0.9,flag\n".encode(encoding)


@pytest.mark.parametrize("content", ["name,s\nPeña,0.9\n", "año,s\n1,0.9\n"])
@pytest.mark.parametrize("output", ["out.xlsx", "out.parquet"])
def test_guessed_letters_are_not_converted(policy, content, output):
    Path("new.csv").write_bytes(content.encode("cp1252"))
    with pytest.raises(StakesError, match=r"guessed.*`encoding="):
        policy.apply("new.csv", output)
    policy.apply("new.csv", output, encoding="cp1252")
    written = pl.read_excel(output) if output == "out.xlsx" else pl.read_parquet(output)
    assert written.drop("decision").write_csv() == content


def test_letters_are_not_added_to_a_guessed_code_page(policy, make_policy):
    policy = make_policy(costs=Costs.table({"señalar": {0: 1, 1: 0}, "no": {0: 0, 1: 4}}))
    Path("new.csv").write_bytes("name,s\nPeña,0.9\n".encode("cp1252"))
    with pytest.raises(StakesError, match=r"'señalar'.*`encoding="):
        policy.apply("new.csv", "out.csv")
    with pytest.raises(StakesError, match="cp1251, which has no 'ñ'"):
        policy.apply("new.csv", "out.csv", encoding="cp1251")
    policy.apply("new.csv", "out.csv", encoding="cp1252")
    assert Path("out.csv").read_text("cp1252").endswith("Peña,0.9,señalar\n")


def test_parts_in_different_encodings_are_not_joined_on_a_guess(policy):
    Path("parts").mkdir()
    for encoding in ("cp1252", "utf-8"):
        Path(f"parts/{encoding}.csv").write_text("name,s\nPeña,0.9\n", encoding)
    with pytest.raises(StakesError, match="`encoding="):
        policy.apply("parts", "out.csv")


def test_spaces_stay_beside_a_cell_that_quotes_someone(policy):
    Path("new.csv").write_text('note,s\n"she said, ""no""",0.9\n  indented,0.9\n')
    policy.apply("new.csv", "out.csv")
    assert Path("out.csv").read_text() == 'note,s,decision\n"she said, ""no""",0.9,flag\n  indented,0.9,flag\n'


@pytest.mark.parametrize("text", ["=1+1", " =A1", "\t@SUM(A1)", "+A1", "-2+3+cmd|' /C calc'!A0", "-1*2", "=5"])
def test_a_formula_is_refused_in_csv_unless_it_came_from_csv(policy, text):
    cases = pl.DataFrame({"note": ["fine", text], "s": 0.9})
    cases.write_ndjson("new.jsonl")
    categories = [cases.cast({"note": kind}) for kind in (pl.Categorical, pl.Categorical(pl.Categories("notes")))]
    for source in (cases, *categories, cases.head(1).rename({"note": text}), "new.jsonl"):
        with pytest.raises(StakesError, match=r"formula.*\.xlsx"):
            policy.apply(source, "out.csv")
    assert not Path("out.csv").exists()
    policy.apply(cases, "out.xlsx")
    assert openpyxl.load_workbook("out.xlsx").active["A3"].data_type == "s"
    cases.write_csv("new.csv")
    policy.apply("new.csv", "out.csv")
    assert pl.read_csv("out.csv")["note"][1] == text


def test_signed_numbers_and_phone_numbers_are_not_formulas(policy):
    notes = ["-5", "+1.5e-3", "-1,200.50", "-$30", "-5%", "+44 20 7946 0958", "+1 (555) 010-9999 x12", "-", "--", "a=b"]
    policy.apply({"note": notes, "s": [0.9] * len(notes)}, "out.csv")
    assert pl.read_csv("out.csv")["note"].to_list() == notes


@pytest.mark.parametrize("first_day", [openpyxl.utils.datetime.WINDOWS_EPOCH, openpyxl.utils.datetime.MAC_EPOCH])
def test_the_cells_of_a_workbook(policy, first_day):
    rows = [
        ("s", "took", "at", "until", "mixed", "error", "word", "stamp", "flag"),
        (0.9, timedelta(hours=30), time(10, 30), datetime(9999, 12, 31), datetime(2024, 1, 2), "#N/A", "true"),
        (0.1, timedelta(hours=2), time(0, 0, 5), datetime(1905, 1, 1), "open", 5, "false"),
    ]
    rows[1:] = [(*row, "2024-01-02 10:30:00", True) for row in rows[1:]]
    book = openpyxl.Workbook()
    book.epoch = first_day
    book.active.append([])
    for row in rows:
        book.active.append([None, *row])
    book.save("new.xlsx")
    policy.apply("new.xlsx", "out.xlsx")
    assert [row[:-1] for row in sheet("out.xlsx")] == rows
    policy.apply("new.xlsx", "out.csv", range="B2:K9")
    assert Path("out.csv").read_text().splitlines()[1:] == [
        "0.9,30:00:00,10:30:00,9999-12-31,2024-01-02,#N/A,true,2024-01-02 10:30:00,true,flag",
        "0.1,02:00:00,00:00:05,1905-01-01,open,5,false,2024-01-02 10:30:00,true,pass",
    ]


def test_what_excel_cannot_hold_goes_as_text(policy):
    cells = {
        "s": (0.1 + 0.2, 0.1 + 0.2),
        "took": (timedelta(days=3), timedelta(days=3)),
        "early": (-timedelta(minutes=90), "-01:30:00"),
        "born": (date(1899, 1, 2), "1899-01-02"),
        "zoned": (datetime(2024, 1, 2, 3, tzinfo=UTC), "2024-01-02 03:00:00.000000+00:00"),
        "end": (datetime.max, "9999-12-31 23:59:59.999999"),
        "price": (Decimal("12.50"), 12.5),
        "long": (Decimal("1234567890.1234567"), "1234567890.1234567"),
    }
    policy.apply(pl.DataFrame({name: [given] for name, (given, _) in cells.items()}), "out.xlsx")
    assert sheet("out.xlsx")[1][:-1] == tuple(written for _, written in cells.values())


@pytest.mark.parametrize(
    ("index", "lines"),
    [
        (pd.Index(["007", "008"], name="id"), ["id,s,decision", "007,0.9,flag"]),
        (pd.RangeIndex(2, name="id"), ["id,s,decision", "0,0.9,flag"]),
        (pd.Index([17, 4]), ["index,s,decision", "17,0.9,flag"]),
        (pd.MultiIndex.from_tuples([(1, "a"), (2, "b")], names=[None, "k"]), ["index,k,s,decision", "1,a,0.9,flag"]),
        (pd.Index([0.9, 0.1], name="s"), ["s,decision", "0.9,flag"]),
        (None, ["s,decision", "0.9,flag"]),
    ],
)
def test_a_pandas_index_is_written(policy, index, lines):
    policy.apply(pd.DataFrame({"s": [0.9, 0.1]}, index), "out.csv")
    assert Path("out.csv").read_text().splitlines()[:2] == lines


def test_an_index_that_pandas_stores_without_a_column(policy, monkeypatch):
    monkeypatch.setattr("stakes.io.reading.formats.frames.CHUNK_ROWS", 1)
    pd.DataFrame({"s": [0.9] * 6}, pd.RangeIndex(10, 22, 2, name="id")).to_parquet("new.parquet")
    policy.apply("new.parquet", "out.parquet")
    assert pl.read_parquet("out.parquet")["id"].to_list() == [10, 12, 14, 16, 18, 20]


@pytest.mark.parametrize("zone", ["Europe/Paris", timezone(timedelta(hours=5, minutes=30))])
def test_pandas_times_keep_their_zone_and_length(policy, zone):
    at = pd.Timestamp("2024-01-02 00:30", tz=zone)
    policy.apply(pd.DataFrame({"s": [0.9], "at": [at], "took": [pd.Timedelta(hours=30)]}), "out.csv")
    _, written, took, _ = Path("out.csv").read_text().splitlines()[1].split(",")
    assert (pd.Timestamp(written).isoformat(), took) == (at.isoformat(), "30:00:00")


def test_a_vector_whose_element_is_the_score_is_written_whole(policy):
    cases = pl.DataFrame({"y": [0, 1], "p": [[0.8, 0.2], [0.1, 0.9]]})
    result = evaluate(cases, Costs.binary(fp=1, fn=4), actual="y", score="p[1]", in_sample=True)
    result.policy_named("p[1] tuned").apply(cases, "out.parquet")
    assert pl.read_parquet("out.parquet").equals(cases.with_columns(decision=pl.Series(["pass", "flag"])))
