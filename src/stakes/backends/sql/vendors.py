"""Where each database departs from `Dialect`."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from sqlglot import exp
from sqlglot.dialects import sqlite

from stakes.backends.sql.dialect import Dialect
from stakes.backends.sql.doubles import binary_fraction, digits, is_short
from stakes.backends.sql.nodes import Node, call, integer, numeral, text
from stakes.backends.sql.scopes import CommonTables, JsonTables, Lambdas, Subqueries
from stakes.backends.sql.steps import CONDITIONS, Nesting

_ISO_DAY = "YYYY-MM-DD"


def _type(spelling: str) -> Node:
    """A type that SQLGlot would spell otherwise."""
    return exp.DataType(this=exp.DataType.Type.USERDEFINED, kind=spelling)


def _lower_ascii(name: str) -> str:
    return "".join(x.lower() if x.isascii() else x for x in name)


class Postgres(Dialect):
    """The default. MySQL, and SQLite where there is no such column, take "score" for text and would decide on it.

    Neither knows `::`. Every range check and every count of places has it, so there the decision is an error.
    """

    name = "postgres"
    plain_name = r"[^\W\d][\w$]*"
    unsafe_in_text = r"\\"  # An escape if standard_conforming_strings is off.
    scope = CommonTables()
    fold = staticmethod(_lower_ascii)

    def concatenated(self, parts: Sequence[Node]) -> Node:
        return call("CONCAT", *parts)  # In MySQL, || would be OR.

    def count(self, cases: int) -> Node:
        return exp.var(f"{cases}::BIGINT")

    def is_within(self, name: str, span: tuple[float, float]) -> Node:
        low, high = (exp.var(f"{digits(bound).removesuffix('.0')}::FLOAT8") for bound in span)
        return exp.Between(this=self.column(name), low=low, high=high)

    def double(self, value: float) -> Node:
        return numeral(digits(value))

    def lone_double(self, value: float) -> Node:
        return self.cast(self.double(value), "double")

    def as_text(self, name: str) -> Node:
        """A cast follows DateStyle, and JSON does not."""
        return exp.JSONBExtractScalar(this=call("TO_JSONB", self.column(name)), expression=text("{}"))


class _StrictSQLite(sqlite.SQLite):
    """SQLite takes an unknown "name" for text, and would decide on that. An unknown `name` is an error."""

    class Tokenizer(sqlite.SQLite.Tokenizer):
        IDENTIFIERS: ClassVar = ["`"]


class SQLite(Dialect):
    name = "sqlite"
    extremes: ClassVar = {"min": "MIN", "max": "MAX"}
    scope = CommonTables()
    # Before 3.46 the parser holds at most 100 tokens that it has yet to join. These are the ones before each operand.
    nesting = Nesting(
        42,
        {
            **dict.fromkeys(["+", "-", "*", *CONDITIONS], (1, 3)),
            **dict.fromkeys(["abs", "sqrt", "exp", "log"], (3,)),
            **dict.fromkeys(["min", "max"], (3, 5)),
            "/": (1, 5),
            "where": (4, 6, 4),
            "step": (4,),
            "ramp": (7,),
        },
    )

    def __init__(self, stored_names: Mapping[str, str] | None = None) -> None:
        super().__init__(stored_names)
        self.grammar = _StrictSQLite()

    def double(self, value: float) -> Node:
        """SQLite can misread the last digit of a long decimal."""
        return numeral(digits(value)) if is_short(value) else binary_fraction(value)

    def compared(self, name: str) -> Node:
        return self.number(name)  # Or text would be compared as text.

    def is_number(self, name: str) -> list[Node]:
        return [exp.EQ(this=self.number(name), expression=self.column(name))]

    def matches(self, node: Node, glob: str) -> Node:
        return exp.Glob(this=node, expression=text(glob))

    def week(self, day: Node) -> Node:
        return call("DATE", day, text("weekday 0"))


class DuckDB(Dialect):
    name = "duckdb"


class MySQL(Dialect):
    """Also MariaDB."""

    name = "mysql"
    unsafe_in_text = r"[\\\x01-\x1f]"  # Their escapes would be text under NO_BACKSLASH_ESCAPES.
    scope = JsonTables()

    def character(self, code: int) -> Node:
        return call("CHAR", exp.var(f"{code} USING ascii"))

    def concatenated(self, parts: Sequence[Node]) -> Node:
        return call("CONCAT", *parts)

    def is_number(self, name: str) -> list[Node]:
        return [self.matches_regex(self.as_text(name), "^ *[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)? *$")]

    def as_text(self, name: str) -> Node:
        """The connection's character set could turn different letters into the same question mark."""
        return exp.Cast(this=self.column(name), to=_type("CHAR CHARACTER SET utf8mb4"))

    def matches_regex(self, node: Node, pattern: str) -> Node:
        """MariaDB has no REGEXP_LIKE."""
        return exp.EQ(this=call("REGEXP_INSTR", node, text(pattern)), expression=integer(1))

    def distinct(self, node: Node) -> Node:
        return exp.Cast(this=node, to=_type("BINARY"))

    def week(self, day: Node) -> Node:
        return call("YEARWEEK", day, integer(3))


class TSQL(Dialect):
    name = "tsql"
    # A backslash at the end of a line joins it to the next, and sqlcmd fills in $(name).
    unsafe_in_text = r"[\r\n]|\$(?=\()"
    substring_function = "SUBSTRING"
    # CASE may be nested ten deep, and NULLIF is a CASE.
    nesting = Nesting(6, {"/": (0, 1), "where": (1, 1, 1), "step": (1,), "ramp": (1,)})

    def string(self, value: str) -> Node:
        return exp.National(this=value)

    def character(self, code: int) -> Node:
        return call("NCHAR", integer(code))

    def is_number(self, name: str) -> list[Node]:
        """Empty text is zero. Other text is an error."""
        return [exp.GT(this=call("LEN", self.column(name)), expression=integer(0))]

    def as_text(self, name: str) -> Node:
        return call("CONVERT", _type("NVARCHAR(4000)"), self.column(name), integer(126))

    def matches(self, node: Node, glob: str) -> Node:
        return exp.Like(this=node, expression=text(glob.replace("?", "_").replace("*", "%")))

    def distinct(self, node: Node) -> Node:
        return exp.Collate(this=node, expression=exp.var("Latin1_General_BIN2"))

    def week(self, day: Node) -> Node:
        """Whole weeks since a Monday, which DATEFIRST does not move."""
        monday = self.cast(text("1900-01-01"), "date")
        days = call("DATEDIFF", exp.var("DAY"), monday, self.cast(day, "date"))
        return exp.Div(this=days, expression=integer(7), typed=True)


class Oracle(Dialect):
    name = "oracle"
    plain_name = r"[^\W\d_][\w$#]*"
    not_in_names = '"'
    unsafe_in_text = r"[&\r\n]"  # SQL*Plus asks for the value of &name, and ends a statement at a blank line.
    scope = Subqueries(one_row="DUAL")

    @staticmethod
    def fold(name: str) -> str:
        return "".join(x.upper() if len(x.upper()) == 1 else x for x in name)

    def cast(self, node: Node, kind: str) -> Node:
        """DOUBLE PRECISION is a decimal here."""
        return exp.Cast(this=node, to=_type("BINARY_DOUBLE")) if kind == "double" else super().cast(node, kind)

    def double(self, value: float) -> Node:
        return self.cast(numeral(digits(value)), "double")

    def as_text(self, name: str) -> Node:
        """A cast follows NLS_DATE_FORMAT, and JSON does not."""
        return call("JSON_VALUE", call("JSON_ARRAY", self.column(name)), text("$[0]"))

    def week(self, day: Node) -> Node:
        return call("TRUNC", call("TO_DATE", day, text(_ISO_DAY)), text("IW"))


class Snowflake(Dialect):
    name = "snowflake"
    plain_name = r"[A-Za-z_][A-Za-z0-9_$]*"

    def double(self, value: float) -> Node:
        return numeral(digits(value)) if is_short(value) else self.lone_double(value)

    def lone_double(self, value: float) -> Node:
        return self.cast(text(digits(value)), "double")

    def as_text(self, name: str) -> Node:
        """A cast follows the session's output formats. AS_DATE and its like give null for any other type."""
        days = (
            call("TO_CHAR", call(f"AS_{kind}", call("TO_VARIANT", self.column(name))), text(_ISO_DAY))
            for kind in ("DATE", "TIMESTAMP_NTZ", "TIMESTAMP_LTZ", "TIMESTAMP_TZ")
        )
        return call("COALESCE", *days, super().as_text(name))

    def week(self, day: Node) -> Node:
        """Whole weeks since a Monday, which WEEK_START does not move."""
        monday, date = (call("TO_DATE", x, text(_ISO_DAY)) for x in (text("1900-01-01"), day))
        return call("FLOOR", exp.Div(this=call("DATEDIFF", exp.var("DAY"), monday, date), expression=integer(7)))


class Redshift(Dialect):
    """It has no text for a date that ignores DateStyle. Under another style than ISO, a period gives null."""

    name = "redshift"
    plain_name = Postgres.plain_name
    unsafe_in_text = r"['\\\x01-\x1f]"  # SQLGlot escapes them with a backslash, which the manual does not promise.
    substring_function = "SUBSTRING"
    fold = staticmethod(_lower_ascii)

    def double(self, value: float) -> Node:
        """A bare number is a decimal of at most 38 digits."""
        return self.cast(text(digits(value)), "double")


class BigQuery(Dialect):
    name = "bigquery"
    not_in_names = "`\\"

    def double(self, value: float) -> Node:
        return numeral(digits(value))

    def week(self, day: Node) -> Node:
        return call("DATE_TRUNC", self.cast(day, "date"), exp.var("ISOWEEK"))


class Spark(Dialect):
    name = "spark"
    unsafe_in_text = r"\$(?=\{)"  # Spark fills in ${env:NAME} and the like before it parses.
    scope = Lambdas()


class Databricks(Spark):
    name = "databricks"


class Trino(Dialect):
    name = "trino"
    scope = Lambdas()


BY_NAME: dict[str, type[Dialect]] = {
    vendor.name: vendor
    for vendor in (
        Postgres,
        MySQL,
        SQLite,
        DuckDB,
        Spark,
        Databricks,
        BigQuery,
        Snowflake,
        Redshift,
        Trino,
        TSQL,
        Oracle,
    )
}
