"""`--where`."""

import operator
from datetime import date, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from stakes import StakesError
from stakes.backends.numpy.store import Store
from stakes.core import terms
from stakes.core.conditions import parse_condition
from stakes.io.cases.layout import Layout, Selection
from stakes.io.loading import load_cases
from stakes.io.reading.options import ReadOptions


def numbered(columns):
    rows = range(len(next(iter(columns.values()))))
    return {**columns, "y": [1 for _ in rows], "row": list(rows)}


def loaded(source, where, **options):
    """The rows that are kept, and the number dropped."""
    selection = Selection(parse_condition(where, "--where"))
    with Store() as store:
        cases = load_cases(store, source, None, Layout("y", {"row": "--score"}), ReadOptions(**options), selection)
        return [row for block in store.blocks() for row in block.array(terms.column("row"))], cases.sources[0].dropped


def kept(source, where, **options):
    return loaded(source, where, **options)[0]


def as_file(folder, columns, separator=","):
    pl.DataFrame(numbered(columns)).write_csv(folder / "c.csv", separator=separator)
    return folder / "c.csv"


@pytest.mark.parametrize(
    ("cells", "where", "rows"),
    [
        (["North", " north ", "NORTH", "south"], "x == 'north'", [0, 1, 2]),
        (["Pe\u00f1a", "Pen\u0303a", "Pena"], "x != 'PEÑA'", [2]),
        (["1", "1.0", "TRUE", "yes", "no", "unknown"], "x == 1", [0, 1, 2, 3]),
        (["1", "0", "unknown", "No"], "x in (0, 1)", [0, 1, 3]),
        (["1", "0", "Yes"], "x == 'true'", [0, 2]),
        (["$1,200.50", "$999", "($1,500)"], "abs(x) > 1000", [0, 2]),
        (["1.200,5", "999", "0,5"], "x * 2 >= 1998", [0, 1]),
        (["5%", "7.5%", "10%"], "x <= 0.075", [0, 1]),
        (["31/01/2025", "01/02/2025", "02/01/2025"], "x >= '2025-01-31'", [0, 1]),
        (["1/31/2025 11:59 PM", "2/1/2025 0:01 AM", "1/2/2025 9:00 AM"], "x == '2025-01-31'", [0]),
        (["31 Jan 2025", "Feb 1, 2025", "20250202"], "x > '2025-01-31'", [1, 2]),
        (["45688", "45689", "1738454400"], "x > '2025-01-31'", [1, 2]),
        (["31-JAN-25 11.59.00.000000 PM", "1 février 2025"], "x > '2025-01-31'", [1]),
        (["EMEA", "NA", "APAC"], "x in ('NA', 'EMEA')", [0, 1]),
        (["3", None, "N/A", "1"], "x != '' and x > 2", [0]),
        (["12345678901234567890", "12345678901234567891"], "x == 12345678901234567891", [1]),
    ],
)
def test_values_as_users_save_them(tmp_path, cells, where, rows):
    assert kept(as_file(tmp_path, {"x": cells}), where) == rows


@pytest.mark.parametrize("kind", [dict, pl.DataFrame, pl.LazyFrame, pd.DataFrame])
@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ("single >= 0.7", [1, 2]),
        ("day < '2025-02-01' and at >= '2025-01-31'", [1]),
        ("day == at", [1, 2]),
        ("day > at", [0]),
        ("flag == 'yes' or count == 3", [0, 2]),
        ("count > single", [1, 2]),
    ],
)
def test_typed_columns(kind, where, rows):
    columns = {
        "single": np.array([0.6, 0.7, 0.8], np.float32),
        "day": [date(2025, 1, 30), date(2025, 1, 31), date(2025, 2, 1)],
        "at": [datetime(2025, 1, 29, 8), datetime(2025, 1, 31, 23), datetime(2025, 2, 1, 1)],
        "flag": [True, False, False],
        "count": [0, 2, 3],
    }
    assert kept(kind(numbered(columns)), where) == rows


def test_two_columns_of_text(tmp_path):
    path = as_file(
        tmp_path, {"a": ["0.50", "Bad", "1", "2025-01-31", "x"], "b": [".5", "bad", "yes", "31 Jan 2025", "1"]}
    )
    assert kept(path, "a == b") == [0, 1, 2, 3]


def test_a_workbook(tmp_path):
    columns = numbered({"x": [1.234, "2,5", 3], "day": [date(2025, 1, 31), date(2025, 2, 1), date(2025, 2, 2)]})
    with xlsxwriter.Workbook(tmp_path / "c.xlsx", {"default_date_format": "dd/mm/yy"}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["Claims"])
        for position, (name, cells) in enumerate(columns.items()):
            sheet.write_column(2, position, [name, *cells])
    assert kept(tmp_path / "c.xlsx", "x < 2.6 and day != '2025-02-01'") == [0]


OPERATORS = {"<": operator.lt, ">=": operator.ge, "==": operator.eq, "!=": operator.ne}
ROWS = [{"a": a, "b": b} for a in (None, 1, 2, 3) for b in (None, 1, 2, 3)]
TREES = st.recursive(
    st.tuples(st.sampled_from("ab"), st.sampled_from(list(OPERATORS)), st.sampled_from([1, 2, "b"])),
    lambda inner: st.tuples(inner, st.sampled_from(["and", "or", "and not", "or not"]), inner),
    max_leaves=4,
)


def written(tree):
    return f"({' '.join(map(written, tree))})" if isinstance(tree, tuple) else str(tree)


def answers(tree, row):
    """The set of truth values that it could have."""
    left, word, right = tree
    if word in OPERATORS:
        a, b = row[left], row.get(right, right)
        return {True, False} if None in (a, b) else {OPERATORS[word](a, b)}
    join = all if word.startswith("and") else any
    return {join([a, b != word.endswith("not")]) for a in answers(left, row) for b in answers(right, row)}


@given(TREES)
def test_three_valued_logic(tree):
    frame, found = pl.DataFrame(numbered(pl.DataFrame(ROWS).to_dict())), [answers(tree, row) for row in ROWS]
    if {True, False} in found:
        with pytest.raises(StakesError, match=f"row {found.index({True, False}) + 1}: `where=` cannot be decided"):
            kept(frame, written(tree))
    if {True} in found:
        assert kept(frame, written(tree), drop_missing=True) == [i for i, each in enumerate(found) if each == {True}]
        assert loaded(frame, written(tree), drop_missing=True)[1] == found.count({True, False})


def test_rows_left_out_are_counted_and_not_checked(shell):
    rows = "bad,0.9,2025\ngood,0.2,2025\nunknown,oops,soon\n,,2024\nbad,0.4,2026\nodd,7%,2020\ngood,0.6,2026\nTotal,,\n"
    shell.write("c.csv", f"y,s,year\n{rows}")
    line = "evaluate c.csv --actual y --positive bad --score s --fp 1 --fn 5 --in-sample --where"
    found = shell.json(f"{line} \"y != 'unknown' and year >= 2025\"")
    assert (found["s tuned"]["threshold"], found["s tuned"]["total_cost"], found["dropped_rows"]) == (0.4, 1, 0)
    assert "--where left out 3 of the 7 rows of c.csv." in [caveat["message"] for caveat in found["caveats"]]
    shell.refuses(f"{line} 'year >= 2025' --drop-missing", "'soon' in row 4", "not a number")
    shell.refuses(f"{line} \"y != 'unknown'\"", "row 5", "missing value", "--drop-missing")
    shell.refuses(f"{line} \"y == 'odd' and y == 'bad' and year == 1\"", "leaves none")
    shell.refuses(f"{line} 'yaer > 1'", "--where", "Did you mean 'year'")


def test_a_division_by_zero_decides_nothing():
    with pytest.raises(StakesError, match=r"row 2.*divides by zero"):
        kept(numbered({"x": [1, 0]}), "1 / x > 0")
    assert kept(numbered({"x": [1, 0]}), "x != 0 and 1 / x > 0") == [0]


@pytest.mark.parametrize(
    ("cells", "where", "option", "readings"),
    [
        (["1.250", "800"], "x > 700", "decimal", {",": [0, 1], ".": [1]}),
        (["01/02/2025", "02/01/2025"], "x >= '2025-02-01'", "date_order", {"dmy": [0], "mdy": [1]}),
    ],
)
def test_a_doubtful_spelling_is_not_guessed(tmp_path, cells, where, option, readings):
    path = as_file(tmp_path, {"x": cells}, ";")
    with pytest.raises(StakesError, match=f"`{option}="):
        kept(path, where)
    assert {value: kept(path, where, **{option: value}) for value in readings} == readings


@pytest.mark.parametrize(
    ("cells", "where"),
    [
        (["1.250", "800", "3", "0,5"], "x > 1000"),
        (["02/01/2025", "01/02/2025", "01/03/2025", "01/13/2025"], "x > '2025-01-31'"),
    ],
)
def test_a_later_row_settles_a_doubtful_spelling(monkeypatch, cells, where):
    monkeypatch.setattr("stakes.io.reading.formats.frames.CHUNK_ROWS", 1)
    assert kept(numbered({"x": cells}), where) == [0]


def test_another_column_settles_the_decimal_mark(shell):
    shell.write("c.csv", "y;row;x\n1;0,0;1.250\n1;1,0;800\n")
    assert kept("c.csv", "x > 1000") == [0]


def test_a_large_file_gives_what_its_filtered_copy_gives(shell, monkeypatch):
    monkeypatch.setattr("stakes.io.reading.formats.decoding.BLOCK_BYTES", 1 << 18)
    random = np.random.default_rng(0)
    size = 300_000
    frame = pl.DataFrame({"s": random.random(size).round(3), "year": random.integers(2020, 2027, size)})
    frame = frame.with_columns(y=(pl.col("s") > random.random(size)).cast(int))
    frame.filter(pl.col("year") >= 2025).write_csv("part.csv")
    frame.with_columns(s=pl.when(pl.col("year") > 2020).then("s")).write_csv("all.csv")
    lines = Path("all.csv").read_text().splitlines()
    for place, line in {100_000: "s,year,y", 200_000: "---,----,-", 250_000: ",,", size + 4: "Total,,"}.items():
        lines.insert(place, line)
    shell.write("all.csv", "\n".join(lines))
    asked = "--actual y --score s --fp 1 --fn 5"
    found = shell.json(f"evaluate all.csv {asked} --where 'year >= 2025'")
    assert found["policies"] == shell.json(f"evaluate part.csv {asked}")["policies"]
    note = f"--where left out {(frame['year'] < 2025).sum():,} of the 300,000 rows of all.csv."
    assert note in [caveat["message"] for caveat in found["caveats"]]


def test_it_applies_to_the_test_file_and_to_the_labels_of_probabilities(shell):
    shell.write("c.csv", "y,p_1,p_0\n1,0.9,0.1\n0,0.2,0.8\n1,0.4,0.6\n0,0.6,0.4\n?,0.5,0.5\n")
    shell.write("t.csv", "y,p_1,p_0\n1,0.3,0.7\n0,0.1,0.9\n?,0.5,0.5\n")
    found = shell.json(
        "evaluate c.csv --test t.csv --actual y --probabilities 'p_{}' --fp 1 --fn 5 --where \"y != '?'\""
    )
    assert (found["p tuned"]["cases"], found["p tuned"]["total_cost"]) == (2, 5)
