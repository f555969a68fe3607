import random
from fractions import Fraction

import pytest

from stakes.core.errors import StakesError
from stakes.io.reading.options import Column, ReadOptions
from stakes.io.reading.reader import Reader
from stakes.io.tables.small import read_records

SPELLINGS = {
    "0,4": "0.4",
    ",5": "0.5",
    "90%": "0.9",
    "57.7 %": "0.577",
    "1,1%": "0.011",
    "$1,200.50": "1200.5",
    "1.200,50 €": "1200.5",
    "1\u00a0200,50": "1200.5",
    "1 200 300": "1200300",
    "CHF 1'200.50": "1200.5",
    "₹12,34,567.5": "1234567.5",
    "Rs.50": "50",
    "12,5 kr.": "12.5",
    "1,234,567": "1234567",
    "1.234.567": "1234567",
    "0,123": "0.123",
    "(1,200.50)": "-1200.5",
    "($30)": "-30",
    "$ (30.5)": "-30.5",
    "-$30": "-30",
    "$-30": "-30",
    "30.5-": "-30.5",
    "\u221230": "-30",
    "+7": "7",
    " $ - ": "0",
    "1.5E-03": "0.0015",
    "-1,5e-3": "-0.0015",
    "2e1%": "0.2",
    "30 EUR": "30",
}


def column(cells, separator=";"):
    return f"y{separator}s\n" + "".join(f'a{separator}"{cell}"\n' for cell in cells)


def exactly(path, **options):
    return [row["s"] for row in read_records(path, ["y"], ["s"], ["y"], ReadOptions(**options)).rows]


@pytest.fixture(params=["cases", "counts"])
def numbers(request, read):
    """The same column through the bulk reader and through the exact one."""
    if request.param == "cases":
        return lambda path, **options: read(path, **options).values["s"]
    return lambda path, **options: [float(value) for value in exactly(path, **options)]


@pytest.mark.parametrize(("text", "value"), SPELLINGS.items())
def test_spellings(read, write, text, value):
    path = write(column([text, "0"]))
    assert read(path).values["s"] == [float(value), 0]
    assert exactly(path) == [Fraction(value), 0]


def test_percentages_and_decimal_commas_are_correctly_rounded(read, write):
    rng = random.Random(0)
    digits = [rng.randrange(10**17) for _ in range(2000)]
    path = write(column(f"{n // 10**15},{n % 10**15:015}%" for n in digits))
    assert read(path).values["s"] == [float(Fraction(n, 10**17)) for n in digits]


@pytest.mark.parametrize(
    ("cells", "separator", "expected"),
    [
        (["1.234", "0,5"], ";", [1234, 0.5]),
        (["1.234", "0.5"], ";", [1.234, 0.5]),
        (["1,234", "0.5"], ";", [1234, 0.5]),
        (["1,234", "0,5"], ",", [1.234, 0.5]),
        (["1,234", "5"], ",", [1234, 5]),
        (["1.234", "5"], ",", [1.234, 5]),
    ],
)
def test_the_whole_column_decides(numbers, write, cells, separator, expected):
    assert numbers(write(column(cells, separator))) == expected


def test_a_column_that_cannot_decide_needs_the_option(numbers, write):
    path = write(column(["5", "1.234"]))
    with pytest.raises(StakesError, match=r"'1\.234' in row 3.*`decimal="):
        numbers(path)
    assert numbers(path, decimal=",") == [5, 1234]
    assert numbers(path, decimal=".") == [5, 1.234]


def test_a_neighbouring_column_decides(read, write):
    assert read(write("a;s\n1.200;0,5\n"), {"a": "number", "s": "number"}).values == {"a": [1200], "s": [0.5]}


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["0.5", "0,5"], "mixes decimal points and decimal commas"),
        (["40%", "40"], "mixes percentages"),
        (["$5", "€5"], "mixes currencies"),
        (["1", "high"], "'high' in row 3, which is not a number"),
        (["1,23,4"], "not a number"),
        (["-"], "not a number"),
        (["(-5)"], "not a number"),
        (["inf"], "'inf' in row 2"),
        (["1e51"], "within"),
        (["$1e60"], "within"),
        (["1e999999999"], "row 2"),
    ],
)
def test_refusals(numbers, write, cells, message):
    with pytest.raises(StakesError, match=message):
        numbers(write(column(cells)))


def test_a_stated_mark_is_not_overruled(numbers, write):
    with pytest.raises(StakesError, match="not a number with `decimal=','`"):
        numbers(write(column(["0.5"])), decimal=",")


def test_integers_that_turn_into_decimals_after_100000_rows(read, write):
    values = read(write("y,s\n" + "1,7\n" * 150_000 + "0,2.5\n" + "1,7\n" * 150_000)).values["s"]
    assert (len(values), values[150_000], sum(values)) == (300_001, 2.5, 2_100_002.5)


@pytest.mark.parametrize("usual", ["7", "0.5"])
@pytest.mark.parametrize(
    ("cell", "message"), [("high", "not a number"), ("inf", "finite"), ("NaN", "missing"), ("5%", "mixes")]
)
def test_a_late_odd_cell_is_not_nulled(read, write, small_chunks, usual, cell, message):
    good = f"1,{usual}\n" * 1000
    with pytest.raises(StakesError, match=f"(?=.*{message}).*row 1002"):
        read(write(f"y,s\n{good}1,{cell}\n{good}"))


def test_late_evidence_starts_the_consumer_again(write, small_chunks):
    path = write("y;s\n" + "1;1.200\n" * 500 + "1;0,5\n" + "1;1.200\n" * 500)
    calls = []

    def total(batches):
        calls.append(1)
        return sum(batch.columns["s"].sum() for batch in batches)

    assert Reader(path, {"s": Column("s", "number", "--score")}).run(total) == 1_200_000.5
    assert len(calls) == 2


@pytest.mark.parametrize("blank", ["", " ", "NA", "NULL", ".", "#N/A", "nan"])
def test_missing_values(read, write, blank):
    path = write(f"y,s\nbad,0.9\nodd,{blank}\n{blank},0.1\ngood,0.2\n")
    with pytest.raises(StakesError, match=r"'y'.*1 missing value, in row 4.*'s'.*in row 3.*`drop_missing="):
        read(path)
    result = read(path, drop_missing=True)
    assert result.values == {"y": ["bad", "good"], "s": [0.9, 0.2]}
    assert (result.reader.dropped, result.reader.labels["y"]) == (2, ["bad", "good"])
    assert result.batches[0].locate(1) == "row 5"


def test_missing_values_are_counted_to_the_end(read, write, small_chunks):
    with pytest.raises(StakesError, match=r"300 missing values, first in rows 3, 5, 7, 9, 11\."):
        read(write("y,s\n" + "1,0.5\n1,\n" * 300))


def test_dropping_every_row_is_an_error(read, write):
    with pytest.raises(StakesError, match="leaves no rows"):
        read(write("y,s\n1,\n"), drop_missing=True)


def test_a_blank_line_in_a_lone_column_is_a_missing_value(read, write):
    with pytest.raises(StakesError, match="1 missing value, in row 3"):
        read(write("s\n1\n\n2\n\n"), {"s": "number"})
