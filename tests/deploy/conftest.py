import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import polars as pl
import pytest
import sql_servers
from sql_databases import Database
from suites import library

import stakes


def on_sqlite(expression, frame):
    kinds = ["REAL" if kind.is_float() else "INTEGER" if kind.is_integer() else "TEXT" for kind in frame.dtypes]
    columns = ", ".join(f"[{name}] {kind}" for name, kind in zip(frame.columns, kinds, strict=True))
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE cases ({columns})")
        rows = frame.with_columns(pl.selectors.temporal().cast(pl.String)).rows()
        database.executemany(f"INSERT INTO cases VALUES ({', '.join('?' * frame.width)})", rows)
        return [row[0] for row in database.execute(f"SELECT {expression} FROM cases ORDER BY rowid")]


@pytest.fixture(scope="session")
def databases():
    """For each dialect, a function from an expression and a frame to the expression's values."""

    def on_duckdb(expression, frame):
        database.register("cases", frame.with_row_index("place").to_arrow())
        return [row[0] for row in database.execute(f"SELECT {expression} FROM cases ORDER BY place").fetchall()]

    with duckdb.connect(config={"threads": 1}) as database:
        database.execute("SET lambda_syntax = 'ENABLE_SINGLE_ARROW'")  # As older releases of SQLGlot write it.
        yield {"sqlite": on_sqlite, "duckdb": on_duckdb}


@pytest.fixture(scope="session")
def make_policy():
    """A policy of the given kind, from cases whose scores `s` run from 0 to 1."""
    random = np.random.default_rng(0)
    scores = random.random(200).round(2)
    cases = {"s": scores, "y": (random.random(200) < scores) * 1, "amount": random.integers(1, 99, 200)}
    cases["day"] = [f"2026-01-{day:02}" for day in random.integers(1, 29, 200)]

    def make(name="s stated @ 0.7", costs=None, **options):
        costs = costs or stakes.Costs.binary(fp=1, fn=4)
        result = stakes.evaluate(cases, costs, actual="y", score="s", threshold=0.7, in_sample=True, **options)
        return result.policy_named(name)

    return make


@pytest.fixture(scope="session")
def postgres():
    with sql_servers.postgres() as connect:
        yield Database("postgres", connect, library("psycopg").Error)


@pytest.fixture(scope="session")
def mariadb():
    with sql_servers.mariadb() as connect:
        yield Database("mysql", connect, library("pymysql").Error)


@pytest.fixture(scope="session")
def mysql():
    with sql_servers.mysql() as connect:
        yield Database("mysql", connect, library("pymysql").Error)


@pytest.fixture
def sqlite():
    return Database("sqlite", lambda: sqlite3.connect(":memory:"), sqlite3.Error)


@pytest.fixture(name="duckdb")
def in_duckdb():
    return Database("duckdb", lambda: duckdb.connect(config={"threads": 1}), duckdb.Error)


# These fixtures are looked up only as a test runs, which is too late for it to get their marker.
SERVERS = [pytest.param(name, marks=pytest.mark.database_server) for name in ("postgres", "mariadb", "mysql")]


@pytest.fixture(params=[*SERVERS, "sqlite", "duckdb"])
def database(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=SERVERS)
def server(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=SERVERS[1:])
def either_mysql(request):
    return request.getfixturevalue(request.param)
