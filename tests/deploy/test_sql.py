import itertools
import math
import sqlite3
from dataclasses import replace
from datetime import datetime

import numpy as np
import polars as pl
import pytest
import sqlglot
from sqlglot import exp

import stakes
from stakes import Costs, StakesError
from stakes.core import terms
from stakes.core.capacity import Decider
from stakes.render.sql import DIALECTS
from stakes.render.sql_terms import double, translate

BY_AMOUNT = Costs.binary(fp="100 / amount", fn="min(amount, 50)")


@pytest.fixture(params=["sqlite", "duckdb"])
def run(request, databases):
    def run(policy, columns, **options):
        return databases[request.param](policy.sql(request.param, **options), pl.DataFrame(columns))

    return run


def test_a_threshold_reads_as_one_line(make_policy):
    assert make_policy("s expected-cost").sql() == (
        """CASE WHEN "s" BETWEEN 0 AND 1 THEN CASE WHEN "s" >= 0.2 THEN 'flag' ELSE 'pass' END END"""
    )


def test_at_the_threshold_and_without_a_score(make_policy, run):
    scores = [0.7, math.nextafter(0.7, 0), None, math.nan]
    assert run(make_policy(), {"s": scores}) == ["flag", "pass", None, None]


def test_single_precision_scores_are_widened_as_in_decide(make_policy, run):
    scores = {"s": np.array([0.7, 0.71], np.float32)}  # The first is 0.69999999.
    assert run(make_policy(), scores) == make_policy().decide(scores)["decision"].tolist() == ["pass", "flag"]


@pytest.mark.parametrize("dialect", ["sqlite", "duckdb"])
def test_every_double_is_read_exactly(dialect, databases):
    random = np.random.default_rng(0)
    values = [
        *random.random(150),
        *random.random(150).round(7),
        *random.normal(size=100) * 10.0 ** random.integers(-300, 49, 100),
    ]
    values = [float(value) for value in [*values, 5e-324, 1e23, 0.0, -3.0]]
    tests = " + ".join(
        f"CASE WHEN i = {i} AND x = {double(x, dialect).sql(dialect)} THEN 1 ELSE 0 END" for i, x in enumerate(values)
    )
    assert databases[dialect](tests, pl.DataFrame({"i": range(len(values)), "x": values})) == [1] * len(values)


@pytest.mark.parametrize("dialect", ["sqlite", "duckdb"])
def test_or_keeps_its_brackets_inside_and(dialect, databases):
    a, b, c = (terms.column(name) > 0.5 for name in "abc")
    rows = list(itertools.product([0, 1], repeat=3))
    cases = pl.DataFrame(rows, list("abc"), orient="row")
    for test, expected in [
        ((a | b) & c, [(x | y) & z for x, y, z in rows]),
        (a & (b | c), [x & (y | z) for x, y, z in rows]),
        (a | (b & c), [x | (y & z) for x, y, z in rows]),
    ]:
        assert databases[dialect](translate(terms.where(test, 1, 0), dialect).sql(dialect), cases) == expected


def test_what_apply_would_refuse_gets_null(make_policy, run):
    policy = make_policy("s expected-cost", BY_AMOUNT)
    cases = {"s": [0.1, 0.1, 70.0, 0.5, 0.5], "amount": [30, 29, 30, None, 0]}
    # 0.1 x 30 = 0.9 x 100 / 30, which whole-number division would miss.
    assert run(policy, cases) == ["flag", "pass", None, None, None]


def test_a_null_takes_no_place_and_makes_none(make_policy, run):
    cases = {"s": [None, 0.9, 0.8, 0.75, math.nan, 0.99], "id": [1, 2, 3, 4, 5, None]}
    assert run(make_policy(capacity="50%"), cases, tie_break="id") == [None, "flag", "pass", "pass", None, None]


def test_sqlite_decides_on_neither_text_nor_a_missing_column(make_policy, databases):
    expression, sqlite = make_policy().sql("sqlite"), databases["sqlite"]
    assert sqlite(expression, pl.DataFrame({"s": ["0.75", "1e-3", "", "NA"]})) == ["flag", "pass", None, None]
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        sqlite(expression, pl.DataFrame({"other": [1]}))


@pytest.mark.parametrize(
    ("per", "groups", "expected"),
    [
        ("day", ["North", " north ", "South", "NORTH"], "flag pass flag pass"),
        ("day", [datetime(2026, 1, d, h) for d, h in [(4, 1), (4, 23), (5, 0), (5, 9)]], "flag pass flag pass"),
        ("day:week", ["2026-12-28", "2027-01-03T23:00", "2027-01-04", "2026-12-27"], "flag pass flag flag"),
        ("day:month", ["2026-01-01", "2026-01-31 10:00", "2027-01-01", "2026-02-01"], "flag pass flag flag"),
    ],
)
def test_groups_are_those_of_decide(make_policy, run, per, groups, expected):
    policy, cases = make_policy(capacity=1, per=per), {"s": [0.99, 0.9, 0.8, 0.7], "day": groups}
    assert run(policy, cases) == policy.decide(cases)["decision"].tolist() == expected.split()


def test_names_and_labels_stay_text(make_policy, databases):
    column, label = 'a "b" `c` \\ --', "it's'); DROP TABLE cases;\n \\ --\\"
    policy = make_policy(costs=Costs.table({label: {0: 1, 1: 0}, "no": {0: 0, 1: 4}}))
    rule = replace(policy.decider.rule, score=replace(policy.scores[0], column=column))
    policy = replace(policy, decider=Decider(rule), scores=(rule.score,))
    for dialect, run in databases.items():
        assert run(policy.sql(dialect), pl.DataFrame({column: [0.9, 0.1]})) == [label, "no"]
    for dialect in DIALECTS:
        tree = sqlglot.parse_one(policy.sql(dialect), dialect)
        assert {node.name for node in tree.find_all(exp.Column)} == {column}
        assert {node.this for node in tree.find_all(exp.Literal) if node.is_string} == {label, "no"}


def test_repeated_parts_are_written_once(run):
    random, labels = np.random.default_rng(0), "abcdefgh"
    chances = random.dirichlet(np.ones(8), 400)
    cases = {f"p_{label}": chances[:, i] for i, label in enumerate(labels)}
    cases["y"] = [random.choice(list(labels), p=row) for row in chances]
    costs = Costs.table({a: {y: abs(ord(a) - ord(y)) for y in labels} for a in labels})
    result = stakes.evaluate(cases, costs, actual="y", probabilities="p_{}", calibrate="isotonic", in_sample=True)
    policy = result.policy_named("p calibrated")
    assert len(policy.sql()) < 50_000  # In full, its 8 curves would appear over 1,000 times each.
    assert run(policy, cases) == policy.decide(cases)["decision"].tolist()


@pytest.mark.parametrize("dialect", DIALECTS)
def test_each_dialect_parses(make_policy, dialect):
    policy = make_policy("s calibrated", BY_AMOUNT, capacity="5%", per="day:week", overtime=3)
    tree = sqlglot.parse_one(policy.sql(dialect, tie_break="id"), dialect)
    assert {node.name for node in tree.find_all(exp.Column)} == {"s", "amount", "day", "id"}


def test_a_rule_without_a_ranking_needs_a_tie_break(make_policy):
    with pytest.raises(StakesError, match="--tie-break"):
        make_policy("always flag", capacity=3).sql()


def test_the_command(make_policy, shell):
    make_policy().save("p.json")
    assert shell.run("sql p.json --dialect PostgreSQL").out == make_policy().sql() + "\n"
    assert shell.json("sql p.json --dialect spark")["sql"] == make_policy().sql("spark")
    shell.refuses("sql p.json --dialect oracle", "oracle", "snowflake")
    shell.refuses("sql p.json --tie-break id", "no effect")
    shell.refuses("sql none.json", "none.json")
