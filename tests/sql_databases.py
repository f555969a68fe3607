"""A database that runs an expression on some cases."""

from contextlib import closing
from dataclasses import dataclass

import polars as pl

TYPES = {
    pl.Float64: "DOUBLE PRECISION",
    pl.Float32: "FLOAT4",
    pl.Int64: "BIGINT",
    pl.Date: "DATE",
    pl.String: "TEXT",
    pl.Boolean: "BOOLEAN",
}


@dataclass
class Database:
    dialect: str
    connect: object
    error: type

    def values(self, expression, columns, settings=(), quoted=True, types=None):
        """The expression for each row, from inside a subquery, where users are likely to put it."""
        frame, mark = pl.DataFrame(columns), "`" if self.dialect == "mysql" else '"'
        kinds = {**TYPES, pl.Datetime: "DATETIME" if self.dialect == "mysql" else "TIMESTAMP"}
        fields = [
            f"{mark + name.replace(mark, mark * 2) + mark if quoted else name} "
            + ((types or {}).get(name) or kinds[kind.base_type()])
            for name, kind in frame.schema.items()
        ]
        if self.dialect == "sqlite":
            frame = frame.with_columns(pl.selectors.temporal().cast(pl.String))
        if self.dialect == "mysql":
            frame = frame.fill_nan(None)  # It has no NaN.
        slots = ", ".join(["?" if self.dialect in ("sqlite", "duckdb") else "%s"] * (frame.width + 1))
        with closing(self.connect()) as connection, closing(connection.cursor()) as cursor:
            cursor.execute(f"CREATE TEMPORARY TABLE cases (place INTEGER, {', '.join(fields)})")
            cursor.executemany(f"INSERT INTO cases VALUES ({slots})", frame.with_row_index("place").rows())
            for setting in settings:
                cursor.execute(setting)
            cursor.execute(f"SELECT decision FROM (SELECT *, {expression} AS decision FROM cases) AS t ORDER BY place")
            return [row[0] for row in cursor.fetchall()]

    def decide(self, policy, columns, tie_break=None, type=None, **options):
        return self.values(policy.sql(self.dialect, tie_break=tie_break, type=type), columns, **options)

    def check(self, policy, columns, **options):
        cases = pl.DataFrame(columns)
        tie_break = "id" if policy.capacity and "id" in cases else None
        expected = policy.decide(cases, tie_break=tie_break)["decision"].to_list()
        assert self.decide(policy, cases, tie_break, **options) == expected, policy.name
        return expected
