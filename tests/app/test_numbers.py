"""Every box reads a number in one way, says how where that is not plain, and refuses what could mean two things."""

import tomllib
from fractions import Fraction

import pytest

from stakes.app.inputs.cases import score_box
from stakes.app.inputs.grid import cell_box
from stakes.app.inputs.typed_formulas import as_typed, refuse_ranges, with_numbers_read
from stakes.app.inputs.typed_numbers import Numbers
from stakes.cli.simulated import COSTS
from stakes.core.errors import StakesError

MISS = cell_box(1, "fraud")
UNSETTLED, POINT, COMMA = Numbers(), Numbers({".": "a.csv"}), Numbers({",": "a.csv"})


def small_file(desk, text="y,s,amount\nfraud,9,100\nvalid,1,2000\n"):
    """By default, one whose numbers show no decimal mark."""
    desk.bring("cases", "a.csv", text)
    desk.edit({"actual": "y", "positive": "fraud"})
    desk.edit({score_box(desk.session.form, "s"): "score"})
    desk.state("fraud", "valid", 0, 85, 500, 0)
    return desk


@pytest.mark.parametrize(
    ("numbers", "text", "written", "echo"),
    [
        (UNSETTLED, "85", "85", None),
        (UNSETTLED, "-0.50", "-0.5", None),
        (UNSETTLED, "5%", "5%", None),
        (UNSETTLED, "2,5 %", "2.5%", "Read as 2.5%."),
        (UNSETTLED, "(40)", "-40", "Read as -40."),
        (UNSETTLED, "1,200.50", "1200.5", "Read as 1200.5."),
        (POINT, "0,5", "0.5", "Read as 0.5."),
        (POINT, "1,200", "1200", "Read as 1200, not 1.2, going by a.csv."),
        (POINT, "1.125", "1.125", "Read as 1.125, not 1125, going by a.csv."),
        (COMMA, "50.000", "50000", "Read as 50000, not 50, going by a.csv."),
        (COMMA, "1,200", "1.2", "Read as 1.2, not 1200, going by a.csv."),
        (COMMA, "1.1250", "1.125", None),
    ],
)
def test_a_typed_number(numbers, text, written, echo):
    typed = numbers.read(text)
    assert (typed.written, typed.echo(written)) == (written, echo)


@pytest.mark.parametrize(
    ("numbers", "text", "cause"),
    [
        (UNSETTLED, "1,250", "could be 1250 or 1.25, as its mark may separate thousands or decimals"),
        (UNSETTLED, "1.125", "Type 1125 or 1.1250"),
        (POINT, "50.000", "could be 50000 or 50"),
        (Numbers.among(["0,5"], POINT.proofs), "1,200", "a point in a.csv, but a comma in 0,5 on this page"),
        (POINT, "5-10", "looks like a range"),
        (POINT, "$85", "under Unit"),
        (POINT, "1e99", "too large"),
    ],
)
def test_a_doubtful_number_is_refused(numbers, text, cause):
    with pytest.raises(StakesError, match=cause):
        numbers.read(text)


@pytest.mark.parametrize(
    ("box", "place"),
    [
        (MISS, MISS),
        (f"{MISS}.high", MISS),
        ("estimate.0.value", "estimate.0"),
        ("fixed.0.amount", "fixed.0"),
        ("budget", "budget"),
        ("spend.0", "spend"),
        ("capacity.0", "capacity"),
        ("staff.cost", "staff"),
        ("threshold.0", "threshold"),
        ("volume", "volume"),
        ("cutoff", "cutoff"),
    ],
)
def test_every_box_reads_alike(empty, box, place):
    desk = small_file(empty)
    beside = {
        f"{MISS}.high": {f"{MISS}.low": "1"},
        "estimate.0.value": {"estimate.0.name": "loss"},
        "fixed.0.amount": {"fixed.0.model": "s"},
        "staff.cost": {"staff.action": "row 0", "staff.cases": "5"},
    }
    desk.edit({box: "50.000", **beside.get(box, {})})
    assert "could be 50000 or 50" in desk.errors()[place]
    desk.edit({cell_box(0, "fraud"): "0,5"})
    assert desk.errors() == {} and "Read as 50000, not 50, going by 0,5 on this page." in desk.page
    session = desk.session
    assert "50000" in (
        str(session.trial.cutoff) if box == "cutoff" else f"{session.job.keywords} {session.job.costs_toml}"
    )
    desk.edit({box: "5-10"})
    assert "range" in desk.errors()[place]


@pytest.mark.parametrize(
    ("text", "cost"),
    [
        ("y,s\nfraud,0.9\nvalid,0.1\n", 1200),
        ("y;s\nfraud;0,9\nvalid;0,1\n", Fraction(6, 5)),
        ("y,s,version\nfraud,9,1.2\nvalid,1,beta\n", None),
    ],
)
def test_the_file_settles_the_notation(empty, text, cost):
    small_file(empty, text).edit({MISS: "1,200"})
    assert (empty.session.job and empty.session.job.costs.matrix()[1][0]) == cost


@pytest.mark.parametrize(
    ("typed", "place", "cause"),
    [
        ({MISS: "5 - 10"}, MISS, "could be a range or a subtraction"),
        ({MISS: "5 to 10"}, MISS, "could be a range"),
        ({MISS: "0.4-0.8 * amount"}, MISS, "0.4-0.8 could be a range or a subtraction"),
        ({MISS: "min(amount, 1,200)"}, MISS, "Type 1200 or 1, 200"),
        ({MISS: "50.000 + amount"}, MISS, "could be 50000 or 50"),
        ({"where": "amount < 50.000"}, "where", "could be 50000 or 50"),
        ({"force.0.action": "row 0", "force.0.condition": "amount > 1.500"}, "force", "could be 1500 or 1.5"),
        ({"volume": "5%"}, "volume", "not a share"),
        ({"estimate.0.name": "Amount", "estimate.0.value": "3"}, "estimate.0", "have a column 'amount' too"),
    ],
)
def test_what_could_mean_two_things_is_refused(empty, typed, place, cause):
    small_file(empty).edit(typed)
    assert empty.session.job is None and cause in empty.errors()[place]


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("0,6 * amount + 1.200", "0.6 * amount + 1200"),
        ("(1-0.4) * max(0,5)", "(1-0.4) * max(0,5)"),
        ("`rate 1,200` * p[1] * 1e-3", "`rate 1,200` * p[1] * 1e-3"),
    ],
)
def test_the_numbers_within_a_formula(typed, read):
    refuse_ranges(typed)
    assert with_numbers_read(typed, COMMA) == read


def test_a_sum_is_echoed(empty):
    small_file(empty).edit({MISS: "100 / 8"})
    assert "Read as 12.5." in empty.page


@pytest.mark.parametrize(
    ("formula", "value"), [("1.125", 1.125), ("5-10", -5), ("(40)", 40), ("min(1,200) * 2.500", 2.5), ("2 * 1-3", -1)]
)
def test_a_costs_file_means_the_same_in_any_notation(empty, formula, value):
    small_file(empty, "y;s\nfraud;0,9\nvalid;0,1\n")
    rows = f'cost.flag = {{ fraud = "rate", valid = 85 }}\ncost.pass = {{ fraud = "{formula}", valid = 0 }}'
    empty.bring("costs-file", "costs.toml", f"parameters.rate = 2.375\n{rows}")
    assert empty.session.job.costs.matrix() == [[2.375, 85], [value, 0]]
    assert as_typed(as_typed(formula)) == as_typed(formula)


def test_the_labels_of_estimates_are_loaded_typed_and_saved(empty):
    small_file(empty).bring("costs-file", "costs.toml", COSTS)
    empty.edit({"estimate.1.label": "part of a fraud that we get back"})
    saved = tomllib.loads(empty.session.job.costs_toml)["parameters"]
    assert [each["label"] for each in saved.values()] == ["cost of a review", "part of a fraud that we get back"]
