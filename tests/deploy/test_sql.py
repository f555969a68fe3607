"""The text of the SQL, the dialects that cannot be run here, and the command."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
import sqlglot
from sql_policies import LONG, PROBLEMS, fitted, long_policy, threshold, with_capacity
from sqlglot import exp
from suites import slow_except

import stakes
from stakes import Costs, StakesError
from stakes.deploy.sql import DIALECTS

ONLY_PARSED = ["bigquery", "snowflake", "redshift", "trino", "tsql", "oracle"]


def parsed(policy, dialect, **options):
    return sqlglot.parse_one(policy.sql(dialect, **options), dialect)


def test_a_threshold_reads_as_one_line():
    assert threshold().sql() == (
        """CASE WHEN "s" BETWEEN -1e50::FLOAT8 AND 1e50::FLOAT8 THEN """
        """CASE WHEN "s" >= 0.5 THEN 'flag' ELSE 'pass' END END"""
    )


def test_repeated_parts_are_written_once(databases):
    random, labels = np.random.default_rng(0), "abcdefgh"
    chances = random.dirichlet(np.ones(8), 400)
    cases = {f"p_{label}": chances[:, i] for i, label in enumerate(labels)}
    cases["y"] = [random.choice(list(labels), p=row) for row in chances]
    costs = Costs.table({a: {y: abs(ord(a) - ord(y)) for y in labels} for a in labels})
    result = stakes.evaluate(cases, costs, actual="y", probabilities="p_{}", calibrate="isotonic", in_sample=True)
    policy = result.policy_named("p calibrated")
    assert len(policy.sql()) < 50_000  # In full, its 8 curves would appear over 1,000 times each.
    for dialect, run in databases.items():
        assert run(policy.sql(dialect), pl.DataFrame(cases)) == policy.decide(cases)["decision"].tolist()


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("per", ["day", "day:week", "day:month"])
def test_each_dialect_parses(make_policy, dialect, per):
    costs = Costs.binary(fp="100 / amount", fn="min(amount, 50)")
    policy = with_capacity(make_policy("s calibrated", costs), "5%", per)
    names = {
        node.name.lower() for node in parsed(policy, dialect, tie_break="id").find_all(exp.Column) if node.this.quoted
    }
    assert names == {"s", "amount", "day", "id"}


@pytest.mark.parametrize("dialect", slow_except(ONLY_PARSED, ["tsql"]))
def test_a_parsed_dialect_decides_alike_once_translated_to_duckdb(databases, dialect):
    """This checks the formulas and the windows, not the vendor's functions for text and dates."""
    cases, policies = fitted("middle capacity")
    trials = [(cases, policy) for policy in policies]
    trials += [long_policy(name) for name in ("calibrated classes", "nested quotients")]
    for cases, policy in trials:
        whole = replace(policy, constraints=replace(policy.constraints, per=None))
        tree = parsed(whole, dialect, tie_break="id")
        for table in list(tree.find_all(exp.Table)):  # Oracle's DUAL
            table.parent.pop()
        for length in list(tree.find_all(exp.Length)):  # SQL Server takes the length of a number
            length.set("this", exp.cast(length.this, "text"))
        expected = whole.decide(cases, tie_break="id")["decision"].to_list()
        assert databases["duckdb"](tree.sql("duckdb"), cases) == expected, policy.name


def test_sql_server_never_nests_case_more_than_ten_deep():
    def depth(node):
        return 0 if node is None else isinstance(node, exp.Case | exp.Nullif) + depth(node.parent)

    policies = [long_policy(name)[1] for name in LONG if name != "many checks"]
    policies += [x for problem in PROBLEMS if "capacity" in problem for x in fitted(problem)[1]]
    for policy in policies:
        assert max(map(depth, parsed(policy, "tsql", tie_break="id").find_all(exp.Case, exp.Nullif))) <= 10


@pytest.mark.parametrize(
    ("dialect", "plain", "reserved"),
    [
        ("postgres", "riskscore", "user"),
        ("redshift", "riskscore", "user"),
        ("oracle", "RISKSCORE", "USER"),
        ("snowflake", "RISKSCORE", "USER"),
    ],
)
def test_plain_names_are_folded_as_the_database_folds_them(dialect, plain, reserved):
    for name, stored in [("RiskScore", plain), ("User", reserved), ("Risk Score", "Risk Score"), ("2nd", "2nd")]:
        assert f'"{stored}" >= ' in threshold(column=name).sql(dialect)
        assert f'"{name}" >= ' in threshold(column=name).sql(dialect, exact_names=True)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_name_is_parsed_back_whole(dialect):
    name = {"oracle": "a `b` [c] \\ --", "bigquery": 'a "b" [c] --'}.get(dialect, 'a "b" `c` [d] \\ --')
    assert {node.name for node in parsed(threshold(column=name), dialect).find_all(exp.Column)} == {name}


@pytest.mark.parametrize(("dialect", "name"), [("oracle", 'a"b'), ("bigquery", "a`b"), ("postgres", "a\0b")])
def test_a_name_that_the_database_cannot_hold_is_refused(dialect, name):
    with pytest.raises(StakesError, match=f"{dialect} cannot hold"):
        threshold(column=name).sql(dialect)


@pytest.mark.parametrize(
    ("dialect", "label", "written"),
    [
        ("tsql", "it's ć", "N'it''s ć'"),
        ("tsql", "a\\\nb $(c)", "(N'a\\' + NCHAR(10) + N'b ' + NCHAR(36) + N'(c)')"),
        ("oracle", "R&D's", "('R' || CHR(38) || 'D''s')"),
        ("redshift", "a\\'", "('a' || CHR(92) || CHR(39))"),
        ("trino", "a\\'", "'a\\'''"),
        ("snowflake", "a\\'", r"'a\\\''"),
        ("bigquery", "a\\'", r"'a\\\''"),
    ],
)
def test_labels_stay_text(dialect, label, written):
    assert f"THEN {written}" in threshold(labels=("no", label)).sql(dialect)


@pytest.mark.parametrize(
    ("dialect", "free_of_settings"),
    [
        ("tsql", ["CONVERT(NVARCHAR(4000), [day], 126)", "DATEDIFF(DAY, CAST('1900-01-01' AS DATE)"]),
        ("oracle", ["JSON_VALUE(JSON_ARRAY(\"DAY\"), '$[0]')", "'IW'"]),
        ("snowflake", ["TO_CHAR(AS_DATE(TO_VARIANT(\"DAY\")), 'YYYY-MM-DD')", "DATEDIFF(DAY, TO_DATE('1900-01-01'"]),
        ("bigquery", ["ISOWEEK"]),
    ],
)
def test_weeks_name_their_own_format_and_first_day(dialect, free_of_settings):
    expression = "".join(with_capacity(threshold(), 1, "day:week").sql(dialect).split())
    assert [piece for piece in free_of_settings if "".join(piece.split()) not in expression] == []


def test_a_rule_without_a_ranking_needs_a_tie_break(make_policy):
    with pytest.raises(StakesError, match="`tie_break="):
        make_policy("always flag", capacity=3).sql()


def test_the_command(make_policy, shell):
    make_policy().save("p.json")
    assert shell.run("sql p.json --dialect PostgreSQL").out == make_policy().sql() + "\n"
    assert shell.json("sql p.json --dialect spark")["sql"] == make_policy().sql("spark")
    assert shell.json("sql p.json --dialect MariaDB")["dialect"] == "mysql"
    assert [name for name in DIALECTS if name not in shell.run("sql --help").out] == []
    shell.refuses("sql p.json --dialect db2", "db2", "snowflake")
    assert '"s"' in shell.run("sql p.json --dialect oracle --exact-names").out
    shell.refuses("sql p.json --dialect duckdb --exact-names", "no effect")
    shell.refuses("sql p.json --tie-break id", "no effect")
    shell.refuses("sql none.json", "none.json")


@pytest.mark.parametrize("encoding", ["cp1252", "ascii", "utf-8"])
def test_redirected_sql_is_utf8_whatever_the_system_uses(make_policy, tmp_path, encoding):
    policy = make_policy(costs=Costs.table({"odrzuć é": {0: 1, 1: 0}, "no": {0: 0, 1: 4}}))
    policy.save(tmp_path / "p.json")
    command = [sys.executable, "-m", "stakes", "sql", tmp_path / "p.json"]
    done = subprocess.run(command, env={**os.environ, "PYTHONIOENCODING": encoding}, capture_output=True, check=True)
    assert "'odrzuć é'" in policy.sql()
    assert done.stdout == f"{policy.sql()}\n".encode()


def test_a_terminal_gets_escapes_and_a_warning(make_policy, shell, monkeypatch):
    make_policy(costs=Costs.table({"\x1b[31mred": {0: 1, 1: 0}, "no": {0: 0, 1: 4}})).save("p.json")
    assert "\x1b[31mred" in shell.run("sql p.json").out
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    done = shell.run("sql p.json")
    assert r"\x1b[31mred" in done.out and "do not copy" in done.err
