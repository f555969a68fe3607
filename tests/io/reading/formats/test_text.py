import csv
import gzip
import hashlib
import io
import random
import sys

import pytest

from stakes.core.errors import StakesError
from stakes.io.reading.formats import decoding
from stakes.io.reading.options import Dialect, ReadOptions

CLEAN = "y,s\nbad,0.9\ngood,0.2\nbad,0.4\n"
EXPECTED = {"y": ["bad", "good", "bad"], "s": [0.9, 0.2, 0.4]}

FORMS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "declared separator": "sep=;\n" + CLEAN.replace(",", ";"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "doubled cr": CLEAN.replace("\n", "\r\r\n"),
    "mixed line ends": "y,s\r\nbad,0.9\ngood,0.2\rbad,0.4",
    "end-of-file mark": CLEAN + "\x1a",
    "title": "Validation, March; final\n\n" + CLEAN,
    "title as wide as the table": "Model,forest\n" + CLEAN,
    "title with a stray quote": '"Final run\n' + CLEAN,
    "blank rows": "\ny,s\n\nbad,0.9\n,\ngood,0.2\n , \nbad,0.4\n\n\n",
    "empty trailing columns": CLEAN.replace("\n", ",,\n"),
    "trailing separator on rows only": "y,s\nbad,0.9,\ngood,0.2,\nbad,0.4,\n",
    "trailing cells left off": "y,s,note\nbad,0.9\ngood,0.2,x\nbad,0.4\n",
    "write.csv index": '"","y","s"\n"1","bad",0.9\n"2","good",0.2\n"3","bad",0.4\n',
    "write.table index": '"y","s"\n"1","bad",0.9\n"2","good",0.2\n"3","bad",0.4\n',
    "header case and spaces": CLEAN.replace("y,s", " Y , S "),
    "comma in a header": "y;s;Amount, EUR\nbad;0,9;1\ngood;0,2;1\nbad;0,4;1\n",
    "wrapped header": '"case\nid",y,s\n1,bad,0.9\n2,good,0.2\n3,bad,0.4\n',
    "padded quotes": 'note, y, s\n"a, b", "bad", 0.9\nc, "good", 0.2\nd, "bad", 0.4\n',
    "inch marks": 'tv,y,s\n40" set,bad,0.9\n50" set,good,0.2\nx,bad,0.4\n',
    "header repeated": "y,s\nbad,0.9\ny,s\ngood,0.2\nbad,0.4\n",
    "sql client": "y|s\n---|---\nbad|0.9\ngood|0.2\nbad|0.4\n\n(3 rows affected)\n",
    "sqlcmd": "y,s\r\n-,-\r\nbad,0.9\r\ngood,0.2\r\nbad,0.4\r\n\r\n(3 rows affected)\r\n",
    "sqlcmd, padded": "y   ,s  \n----,---\nbad ,0.9\ngood,0.2\nbad ,0.4\n",
    "long cell": f'y,s,note\nbad,0.9,{"x" * 200_000}\ngood,0.2,"{"y," * 200_000}"\nbad,0.4,5" disk\n',
    "long cell of many lines": 'y,s,note\nbad,0.9,"' + '""key"": 1,\n' * 40_000 + '"\ngood,0.2,\nbad,0.4,\n',
    "totals": CLEAN + "Total,1.5\n",
    "totals in another column": "id,y,s\n1,bad,0.9\n2,good,0.2\n3,bad,0.4\nGrand Total,,1.5\n\nMade by finance\n",
    "subtotals": "id,y,s\n1,bad,0.9\nTotal,,0.9\n2,good,0.2\n3,bad,0.4\nTotal,,0.6\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_each_layout_reads_as_the_clean_file(read, write, form):
    assert read(write(FORMS[form])).values == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"])
def test_encodings(read, write, encoding):
    path = write("y;s\r\ndéfaut;0,9\r\nremboursé;0,2\r\n", encoding=encoding)
    assert read(path).values == {"y": ["défaut", "remboursé"], "s": [0.9, 0.2]}


@pytest.mark.parametrize(
    ("label", "encoding"),
    [("плохой", "cp1251"), ("spłacony", "cp1250"), ("不正", "utf-8"), ("£30", "utf-8"), ("Raë Lülé ✅", "utf-8")],
)
def test_other_scripts(read, write, label, encoding):
    assert read(write(f"y,s\n{label},1\n", encoding=encoding)).values["y"] == [label]


def test_a_code_page_is_recognised_from_a_late_row_and_noted(read, write, small_chunks):
    result = read(write("y,s\n" + "ok,1\n" * 500 + "défaut réglé,2\n", encoding="cp1252"))
    assert result.values["y"][-1] == "défaut réglé"
    assert "--encoding" in result.reader.notes[0]


def test_options_override(read, write):
    path = write("y:s\nщи:1,234\n", encoding="koi8-r")
    assert read(path, encoding="koi8-r", separator=":", decimal=",").values == {"y": ["щи"], "s": [1.234]}


def test_a_wrong_encoding_is_refused(read, write):
    with pytest.raises(StakesError, match="`encoding="):
        read(write("y,s\né,1\n", encoding="cp1252"), encoding="utf-8")


@pytest.mark.parametrize("bad", [{"encoding": "zip"}, {"separator": ";;"}, {"decimal": "x"}, {"date_order": "ymd"}])
def test_bad_options(bad):
    with pytest.raises(StakesError, match=f"`{next(iter(bad))}=`"):
        ReadOptions(**bad)


def test_gzip_and_fingerprint(read, write):
    packed = gzip.compress(CLEAN.encode())
    result = read(write(packed, "cases.csv.gz"))
    assert result.values == EXPECTED
    assert result.reader.fingerprint() == hashlib.sha256(packed).hexdigest()
    with pytest.raises(StakesError, match="incomplete gzip"):
        read(write(packed[:-6], "cut.csv.gz"))


def test_standard_input_can_be_read_twice(read, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    result = read("-")
    assert (result.values, result.reader.name) == (EXPECTED, "standard input")
    assert result.reader.run(lambda batches: sum(batch.rows for batch in batches)) == 3


def test_json_lines(read, write):
    lines = '{"y": "bad", "s": 0.9}\n\n{"s": "0.2", "y": "good", "z": 1}\n{"y": "bad", "s": 4e-1}'
    result = read(write(lines, "cases.jsonl"), keep_all=True)
    assert result.values == EXPECTED
    assert result.batches[0].locate(1) == "row 3"
    assert result.batches[0].frame["z"].to_list() == [None, "1", None]


def test_json_lines_as_python_writes_numbers_that_are_not_finite(read, write):
    lines = '{"y": "a \\" NaN", "s": 0.9, "z": NaN}\r\n{"y": "Infinity", "s": 0.2, "z": [-Infinity], "t": NaN}\r\n'
    assert read(write(lines)).values == {"y": ['a " NaN', "Infinity"], "s": [0.9, 0.2]}
    with pytest.raises(StakesError, match="2 missing values"):
        read(write(lines), {"t": "number"})


def test_letters_past_the_part_that_is_examined_ask_for_the_encoding(read, write, small_chunks, monkeypatch):
    monkeypatch.setattr(decoding, "DETECTED_BYTES", 100)
    text = "y,s\n" + "ok,1\n" * 500 + "défaut,2\n"
    assert read(write(text)).values["y"][-1] == "défaut"
    with pytest.raises(StakesError, match="`encoding="):
        read(write(text, encoding="cp1252"))


def test_broken_json_names_its_row(read, write, small_chunks):
    with pytest.raises(StakesError, match="row 101 is not one JSON object"):
        read(write('{"y": 1, "s": 2}\n' * 100 + '{"y": 1, "s\n', "cases.jsonl"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n\n", "is empty"),
        ("y,s\n", "no rows"),
        ("Title\nid,y,score\n1,a,2\n", r"no column 's' \(--number\). Its columns are 'id', 'y', 'score'"),
        ("y s\n1 2\n", "`separator="),
        ("y,s,s\n1,2,3\n", "2 columns named 's'"),
        ("y,s\n1,0,9\n0,0,2\n", "row 2 has 3 cells"),
        ('y,s\n1,2\n"1,3\n0,4\n', "row 3 has a quotation mark"),
        ('n,y,s,m\na,1,0,b\n",1,2,b\nx"y"z,1,3,x"\n', "row 3 has a quotation mark"),
        ('[{"y": 1}]', "JSON array"),
        (b"\xd0\xcf\x11\xe0abc", r"Save it as \.xlsx"),
        (bytes(range(256)), "`encoding="),
    ],
)
def test_refusals(read, write, content, message):
    with pytest.raises(StakesError, match=message):
        read(write(content))


@pytest.mark.parametrize(("source", "message"), [("absent.csv", "no file"), ("s3://bucket/x", "only local files")])
def test_sources_that_are_not_local_files(read, source, message):
    with pytest.raises(StakesError, match=message):
        read(source)


@pytest.mark.parametrize("option", [{"sheet": "a"}, {"date_order": "dmy"}])
def test_options_without_effect(read, write, option):
    with pytest.raises(StakesError, match="has no effect"):
        read(write(CLEAN), **option)


@pytest.mark.parametrize("ragged", ["a,1,1,200.5,x", "a,1,1,200.5,", "a,1,5\na,1,1,200.5,x"])
@pytest.mark.parametrize("quote", ["", '"'])
def test_a_late_ragged_row_neither_shifts_cells_nor_drops_rows(read, write, small_chunks, ragged, quote):
    good = f"{quote}a{quote},1,5,x\n" * 300
    row = 302 + ragged.count("\n")
    with pytest.raises(StakesError, match=f"row {row} has 5 cells"):
        read(write(f"id,y,s,note\n{good}{ragged}\n{good}"))


def test_an_endless_row_is_refused(read, write, small_chunks, monkeypatch):
    monkeypatch.setattr(decoding, "LONGEST_ROW_BYTES", 2000)
    with pytest.raises(StakesError, match="longer than the limit"):
        read(write("y,s\n1," + "1" * 5000))


def test_a_title_that_is_the_name_of_the_only_column_wanted(read, write):
    assert read(write("Score,\nid,score\n7,0.5\n"), {"score": "number"}).values == {"score": [0.5]}


def test_a_totals_row_of_numeric_outcomes_is_left_out_and_noted(read, write, small_chunks):
    result = read(write("id,y,s\n7,1,0.5\n" + "7,0,0.5\n" * 299 + "Total,1,150\n"))
    assert result.values["s"] == [0.5] * 300
    assert "row 302" in result.reader.notes[0]


@pytest.mark.parametrize(
    "content",
    [
        "y,s\ntotal,1\npartial,2\nnone,3\ntotal,4\n",
        "y,s\npartial,1\npartial,2\npartial,3\ntotal,4\n",
        "firm,y,s\nA,1,1\nB,1,2\nC,0,3\nTotal,1,4\n",
        "firm,y,s\nA,bad,1\nB,good,2\nC,good,3\nTotal,bad,4\n",
    ],
)
def test_a_case_named_total_stays(read, write, content):
    assert read(write(content)).values["s"] == [1, 2, 3, 4]


def test_a_label_equal_to_its_header_stays(read, write):
    assert read(write("y\ny\nn\n"), {"y": "label"}).values["y"] == ["y", "n"]


def test_keep_all_gives_cells_as_typed(read, write):
    result = read(write("Title\nid;S;id\n007;0,50; x \n;;\n008;1,25;\n"), {"s": "number"}, keep_all=True)
    assert result.batches[0].frame.to_dict(as_series=False) == {
        "id": ["007", "008"],
        "S": ["0,50", "1,25"],
        "id_2": [" x ", None],
    }
    assert result.reader.headers == ["id", "S", "id"]
    assert result.reader.dialect == Dialect(";", ",")
    assert result.batches[0].locate(1) == "row 5"


@pytest.mark.parametrize("seed", range(12))
def test_any_written_table_comes_back_across_block_edges(read, write, small_chunks, seed):
    rng = random.Random(seed)
    notes = ["", "plain", "a,b;c", 'say "no"', "two\nlines\n", "été"][: rng.choice([2, 6])]
    rows = [(rng.choice(notes), rng.choice("abcdef"), rng.random(), rng.choice(notes)) for _ in range(400)]
    text = io.StringIO()
    writer = csv.writer(text, delimiter=rng.choice(",;\t|"), lineterminator=rng.choice(["\n", "\r\n"]))
    writer.writerows([("before", "y", "s", "after"), *rows])
    path = write(text.getvalue(), encoding=rng.choice(["utf-8", "utf-16"]))
    result = read(path)
    assert result.values == {"y": [row[1] for row in rows], "s": [row[2] for row in rows]}
    places = [batch.locate(index) for batch in result.batches for index in range(batch.rows)]
    assert places == [f"row {number}" for number in range(2, 402)]
    kept = [note or "" for batch in read(path, keep_all=True).batches for note in batch.frame["after"]]
    assert kept == [row[3] for row in rows]


@pytest.mark.parametrize(("header", "row"), [("y,s,note", "a,1\n"), ("y,s", "\na,1\n"), ("y,s", "a,1,\n")])
def test_short_blank_or_overlong_rows_do_not_need_the_slow_parser(read, write, small_chunks, monkeypatch, header, row):
    monkeypatch.delattr("stakes.io.reading.formats.delimited.DelimitedFile.rows")
    assert read(write(f"{header}\n{row * 500}")).values == {"y": ["a"] * 500, "s": [1] * 500}


@pytest.mark.parametrize("score", ["s", "1", "1e3"])
@pytest.mark.parametrize("between", ["", ",", "---,---", "y,{score}"])
def test_what_is_no_case_is_left_out_among_ever_new_labels(read, write, small_chunks, score, between):
    rows = [f"day {row // 20},{row}.5" for row in range(400)]
    lines = [f"y,{score}", *rows[:250], between.format(score=score), *rows[250:]]
    found = read(write("\n".join(lines) + "\n"), {"y": "label", score: "number"})
    assert found.values == {"y": [f"day {row // 20}" for row in range(400)], score: [row + 0.5 for row in range(400)]}
