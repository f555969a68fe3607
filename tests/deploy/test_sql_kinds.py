"""Each kind of column, in its usual types on each database, is decided as `apply` decides it."""

import itertools
import json
import math
from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal
from pathlib import Path

import polars as pl
import pytest
import sqlglot
from sql_kinds import VALUES, by_segment, knocking_out, trials
from sql_policies import expected_cost, threshold, with_capacity
from strategy_cases import THREE_WAYS, evaluate, new_loans
from suites import slow_except

import stakes
from stakes import Costs, StakesError
from stakes.deploy.sql import DIALECTS

# A type that only some databases have follows their dialects and a colon.
TYPES = {
    "counts": ["SMALLINT", "BIGINT", "DECIMAL(38, 10)", "NUMERIC(18, 6)", "DOUBLE PRECISION", "FLOAT4"],
    "rates": ["DECIMAL(38, 10)", "NUMERIC(18, 6)", "DOUBLE PRECISION", "FLOAT4"],
    "long ids": ["BIGINT", "DECIMAL(38, 10)"],
    "flags": ["BOOLEAN", "mysql: BIT(1)", "sqlite mysql duckdb: VARCHAR(5)"],
    "places": ["TEXT", "VARCHAR(20)", "CHAR(20)", 'postgres: TEXT COLLATE "C"', "mysql: TEXT COLLATE utf8mb4_bin"],
    "codes": ["VARCHAR(20)"],
    "numbers in text": ["VARCHAR(20)"],
    "days": ["DATE", "VARCHAR(10)"],
    "moments": ["postgres duckdb sqlite: TIMESTAMP", "postgres: TIMESTAMPTZ", "mysql: DATETIME(6)", "VARCHAR(30)"],
    "days in text": ["VARCHAR(20)"],
}


def types_of(name, database):
    entries = (each.rpartition(": ") for each in TYPES[name])
    return [kind for dialects, _, kind in entries if not dialects or database.dialect in dialects.split()]


def applied(policy, cases):
    """The action of each row, or None for one that is set aside."""
    cases = pl.DataFrame(cases).with_row_index("place")
    policy.apply(cases, "out.parquet", set_aside="aside.parquet", tie_break="place" if policy.capacity else None)
    return cases.join(pl.read_parquet("out.parquet"), "place", "left", maintain_order="left")["decision"].to_list()


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", slow_except(list(VALUES), ["flags", "codes"]))
def test_apply_gives_the_actions_worked_out_by_hand(name):
    cases, policies = trials(name)
    for text, (policy, expected) in policies.items():
        assert applied(policy, cases) == expected, text


@pytest.mark.parametrize("name", slow_except(list(VALUES), ["long ids", "codes", "days"]))
def test_each_kind_in_its_usual_types(database, name):
    cases, policies = trials(name)
    for kind, (text, (policy, expected)) in itertools.product(types_of(name, database), policies.items()):
        assert database.decide(policy, cases, types={"x": kind}) == expected, (kind, text)


@pytest.mark.parametrize("dialect", slow_except(DIALECTS, []))
def test_each_kind_parses_in_each_dialect(dialect):
    for name in VALUES:
        for text, (policy, _) in trials(name)[1].items():
            for per in [None, "x", "x:week", "x:month"][: 4 if VALUES[name][0] == "date" else 2]:
                tree = sqlglot.parse_one(with_capacity(policy, "5%", per).sql(dialect), dialect)
                assert {x.name.lower() for x in tree.find_all(sqlglot.exp.Column) if x.this.quoted} == {"x", "s"}, text


def test_nan_is_a_gap_and_not_the_largest_number(database):
    cases = {"x": [math.nan, 5.0], "s": [0.1, 0.1]}
    assert database.decide(knocking_out("x > 1"), cases) == [None, "flag"]
    assert database.decide(knocking_out("x == '' or x < 1"), cases) == ["flag", "pass"]


@pytest.mark.parametrize(
    "condition",
    slow_except(
        [
            "a == 1 and b == 'x'",
            "a == 1 or b == 'x'",
            "not (a == 1 and b != 'x')",
            "not (a > 0 or b == 'x') or c == 1",
            "(a == 0 or c == 0) and b != 'x'",
            "a == '' or (b == 'y' and not c == 1)",
            "a > c or b in ('', 'x')",
            "a != c",
        ],
        ["not (a > 0 or b == 'x') or c == 1"],
    ),
)
def test_a_gap_decides_nothing_that_the_rest_does_not(database, condition):
    rows = itertools.product([0, 1, None], ["x", "y", None], [False, True, None], [0.1, None])
    cases = pl.DataFrame(list(rows), ["a", "b", "c", "s"], orient="row")
    policy = knocking_out(condition)
    kinds = {"a": "number", "b": "text", "c": "boolean"}
    policy = replace(policy, column_kinds={name: kinds[name] for name in kinds if name in policy.columns})
    expected = applied(policy, cases)
    assert set(expected) == {"flag", "pass", None}
    assert database.decide(policy, cases) == expected


def test_two_dates_are_compared_by_day(database):
    cases = {"a": [datetime(2026, 1, 5, 9), datetime(2026, 1, 6, 9), None], "b": [date(2026, 1, 5)] * 3, "s": [0.1] * 3}
    for condition, kind in itertools.product(["a > b", "a != b"], ["date", "text"]):
        policy = knocking_out(condition, kinds={"a": "date", "b": kind})
        assert database.decide(policy, cases) == applied(policy, cases) == ["pass", "flag", None]


@pytest.mark.parametrize(
    ("kind", "per", "values", "sql_type"),
    [
        ("number", "x", [1, 1, 2, 10], "DECIMAL(38, 10)"),
        ("boolean", "x", [True, True, False, None], "BOOLEAN"),
        ("text", "x", ["New York", "new york\xa0\t", "Zurich", "Zürich"], "TEXT"),
        ("date", "x", [datetime(2026, 1, 4, 1), datetime(2026, 1, 4, 23), datetime(2026, 1, 5), None], None),
        ("date", "x:week", [date(2026, 12, 28), date(2027, 1, 3), date(2027, 1, 4), date(2026, 12, 27)], None),
        ("date", "x:month", ["2026-01-01", "2026-01-31 23:00", "2026-02-01", "2027-01-01"], None),
    ],
)
def test_groups_of_each_kind(database, kind, per, values, sql_type):
    policy = replace(with_capacity(threshold(), 1, per), column_kinds={"x": kind})
    last = None if values[-1] is None else "flag"
    found = database.decide(policy, {"s": [0.9, 0.8, 0.7, 0.6], "x": values}, types={"x": sql_type})
    assert found == ["flag", "pass", "flag", last]


def test_a_boolean_in_a_cost(database):
    # Flagging costs 0.8 x 1, and passing 0.2 x (2 + 10 vip).
    policy = replace(expected_cost(fp=1, fn="2 + 10 * vip"), column_kinds={"vip": "boolean"})
    assert database.decide(policy, {"s": [0.2] * 3, "vip": [True, False, None]}) == ["flag", "pass", None]


def test_scores_in_text(database):
    cases = {"s": ["0.75", "1e-3", "10", "NA", "0,75"]}
    assert database.decide(threshold(2), cases, type="s=text") == ["pass", "pass", "flag", None, None]


@pytest.mark.parametrize("column", ["VARCHAR(9) CHARACTER SET latin1", "VARCHAR(9)"])
@pytest.mark.parametrize("connection", ["latin1", "utf8mb3", "utf8mb4 COLLATE utf8mb4_unicode_ci"])
def test_labels_do_not_depend_on_the_connections_character_set(either_mysql, column, connection):
    cases = {"x": ["Zürich", "ZÜRICH\xa0", "Zurich"], "s": [0.1] * 3}
    options = {"settings": [f"SET NAMES {connection}"], "types": {"x": column}}
    for policy in (knocking_out("x == 'Zürich'"), by_segment(["Zürich", "Łódź"])):
        # So it is the same text in whichever encoding a client sends it.
        assert policy.sql("mysql").isascii()
        assert either_mysql.decide(policy, cases, **options) == ["flag", "flag", "pass"]


def test_an_older_policy_takes_the_kind_from_the_literal(database):
    cases, types = {"x": [0, 1, 10], "s": [0.1] * 3}, {"x": "DECIMAL(38, 10)"}
    for policy in (knocking_out("x == 0"), knocking_out("x == '0'"), by_segment(["0", "2.5"])):
        assert database.decide(policy, cases, types=types) == ["flag", "pass", "pass"]
    assert database.decide(by_segment(["007"]), {"x": ["007", "7"], "s": [0.1] * 2}) == ["flag", "pass"]


def test_knocked_out_cases_without_a_score_take_their_places(database):
    policy = with_capacity(knocking_out("x == 1"), "50%")
    # Four of the six can be decided, so there are two places, and the knock-out has one.
    cases = {"x": [0, 1, 0, 0, None, 0], "s": [0.8, None, 0.9, None, 0.99, 0.1]}
    assert database.decide(policy, cases) == applied(policy, cases) == ["pass", "flag", "flag", None, None, "pass"]


# Recording the kinds

CASES = pl.DataFrame(
    {
        "y": [0, 1, 0, 1],
        "s": [0.1, 0.9, 0.2, 0.8],
        "count": [0, 2, None, 1],
        "vip": [True, False, False, False],
        "prior": ["no", "yes", "no", "no"],
        "zip": ["007", "100", "200", "300"],
        "day": [date(2026, 1, day) for day in (5, 5, 6, 6)],
        "opened": ["31/01/2026"] * 4,
    }
)
CONDITIONS = ["count != '' and count > 5", "vip == 1", "prior == 1", "zip == '007'", "opened < '2020-01-01'"]
KINDS = {"s": "number", "count": "number", "vip": "boolean", "prior": "text", "zip": "text", "opened": "text"}


def policy_from(cases, costs=None, **options):
    options = {"actual": "y", "score": "s", "threshold": 0.5, "in_sample": True, **options}
    return stakes.evaluate(cases, costs or Costs.binary(fp=1, fn=5), **options).policy_named("s stated @ 0.5")


@pytest.mark.parametrize("form", slow_except(["frame", "csv", "parquet", "ndjson", "excel"], ["csv"]))
def test_the_kinds_are_recorded_however_the_file_was_saved(form):
    source = CASES if form == "frame" else f"cases.{form}".replace("excel", "xlsx")
    if form != "frame":
        getattr(CASES, f"write_{form}")(source)
    policy_from(source, force=[f"flag if {x}" for x in CONDITIONS], capacity=9, per="day:week").save("p.json")
    assert json.loads(Path("p.json").read_text())["column_kinds"] == {**KINDS, "day": "date"}
    assert stakes.load_policy("p.json").column_kinds == {**KINDS, "day": "date"}


def test_a_typed_column_keeps_its_type():
    cases = CASES.with_columns(pl.col("count").cast(str), pl.col("day").cast(str), fee=Decimal("2.5"))
    force = ["flag if count == ''", "flag if day < '2020-01-01'"]
    policy = policy_from(cases, Costs.binary(fp="fee", fn="5 + vip"), force=force)
    assert policy.column_kinds == {"s": "number", "count": "text", "day": "date"}
    result = stakes.evaluate(cases, Costs.binary(fp="fee", fn="5 + vip"), actual="y", score="s", in_sample=True)
    assert result.policy_named("s expected-cost").column_kinds == {"s": "number", "fee": "number", "vip": "boolean"}


# The option


def test_the_kind_can_be_stated(shell):
    policy = knocking_out("Vip == 1", kinds={"Vip": "number"})
    assert """WHEN "vip" = 1 THEN 'flag'""" in policy.sql()
    stated = policy.sql(type={"Vip": "boolean"})
    assert """WHEN "vip"::BOOLEAN = TRUE THEN 'flag'""" in stated
    assert policy.sql(type="vip=Boolean") == policy.sql(type=["Vip=boolean", "s=number"]) == stated
    policy.save("p.json")
    assert shell.run("sql p.json --type vip=boolean").out == stated + "\n"
    assert shell.json("sql p.json --type vip=boolean")["column_kinds"] == {"Vip": "boolean", "s": "number"}
    shell.refuses("sql p.json --type vip=bit", "--type", "'boolean'", "vip=bit")
    shell.refuses("sql p.json --type boolean", "--type", "a column")
    shell.refuses("sql p.json --type age=number", "'age'", "'Vip'")
    shell.refuses("sql p.json --type vip=text --type VIP=number", "twice")
    shell.refuses("sql p.json --type s=date", "'s' as a number")


def test_what_a_kind_cannot_settle_is_refused():
    with pytest.raises(StakesError, match=r"two numbers or two dates.*type='a=date'"):
        knocking_out("a == b").sql()
    with pytest.raises(StakesError, match=r"no plain number.*type='x=text'"):
        by_segment(["1,5"], {"x": "number"}).sql()


# Its size


def test_a_simple_rule_fits_a_screen():
    conditions = ["n_prev == 0", "vip == 1", "region == 'south'"]
    kinds = {"n_prev": "number", "vip": "boolean", "region": "text", "day": "date"}
    policy = with_capacity(knocking_out(*conditions, kinds=kinds), 10, "day")
    for dialect in DIALECTS:
        written = policy.sql(dialect)
        assert len(written.splitlines()) <= 40 and "#div/0!" not in written, dialect


@pytest.mark.parametrize("action", ["approve", "review", "decline"])
def test_a_band_is_ranked_by_its_own_part_of_the_curve(databases, action):
    policy = evaluate(THREE_WAYS, capacity=f"{action}=3", per="day").policy_named("score tuned")
    [curve], written = policy.decider.pricing.probabilities.calibrators, policy.sql("duckdb", tie_break="id")
    assert 0 < sum(repr(x) in written for x in curve.scores) < len(curve.scores)
    # With scores at each cut and each point of the curve, and at the ends of the scale.
    scores = [0.0, 1.0, *curve.scores, *policy.decider.rule.cuts]
    cases = new_loans().with_columns(score=pl.Series((scores * 240)[:240]))
    assert databases["duckdb"](written, cases) == policy.decide(cases, tie_break="id")["decision"].to_list()


@pytest.mark.parametrize(
    ("dialect", "most"), [("bigquery", "1,048,576"), ("snowflake", "1,048,576"), ("trino", "1,000,000")]
)
def test_sql_past_the_vendors_size_is_refused(dialect, most):
    assert len(threshold(labels=("no", "y" * 990_000)).sql(dialect)) > 990_000
    too_long = threshold(labels=("no", "y" * 1_050_000))
    with pytest.raises(StakesError, match=f"1,050,... .* {dialect} allows a statement {most}. Use `stakes apply`"):
        too_long.sql(dialect)
    assert len(too_long.sql("postgres")) > 1_050_000
