"""Where each database departs from `Dialect`."""

import re
from collections.abc import Collection, Sequence
from datetime import date
from functools import cached_property
from typing import Any, ClassVar

from sqlglot import exp
from sqlglot.dialects import sqlite

from stakes.backends.sql.dialect import NUMERAL, OTHER_SPACES, Dialect
from stakes.backends.sql.nodes import (
    Node,
    among,
    binary_fraction,
    call,
    case,
    digits,
    integer,
    is_null,
    is_short,
    numeral,
    text,
)
from stakes.backends.sql.scopes import CommonTables, JsonTables, Lambdas, Subqueries
from stakes.backends.sql.steps import CONDITIONS, Nesting

_ISO_DAY = "YYYY-MM-DD"
_MEGABYTE = 1 << 20
_UNICODE_SPACES = r"[\s\p{Z}]+"


def _type(spelling: str) -> Node:
    """A type that SQLGlot would spell otherwise."""
    return exp.DataType(this=exp.DataType.Type.USERDEFINED, kind=spelling)


def _lower_ascii(name: str) -> str:
    return "".join(x.lower() if x.isascii() else x for x in name)


class _WithoutIsTrue(Dialect):
    def unless(self, test: Node) -> Node:
        return is_null(case([(test, integer(1))]))


class _WithoutBooleans(Dialect):
    """Their columns of booleans hold 0 and 1."""

    def truth(self, value: bool) -> Node:
        return integer(int(value))


class _LooselyTyped(_WithoutBooleans):
    """They take any text for a number, with no error: true would be 0."""

    reads_booleans_in_text = True

    def boolean(self, name: str) -> Node:
        return case([(self.is_either(name, [value]), self.truth(value)) for value in (True, False)])

    def is_either(self, name: str, values: Collection[bool]) -> Node:
        key = self.distinct(exp.Lower(this=exp.Trim(this=self.plain_text(name))))
        return among(key, [spelling for value in values for spelling in self.spellings_of(value)])

    def lacks_boolean(self, name: str) -> Node:
        return self.unless(self.is_either(name, (True, False)))

    def number(self, name: str) -> Node:
        return self.cast(self.boolean(name), "double") if self.kind(name) == "boolean" else super().number(name)


class Postgres(Dialect):
    """The default. MySQL, and SQLite where there is no such column, take "score" for text and would decide on it.

    Neither knows `::`. Every test of a column and every count of places has it, so there the decision is an error.
    """

    name = "postgres"
    plain_name = r"[^\W\d][\w$]*"
    unsafe_in_text = r"\\"  # An escape if standard_conforming_strings is off.
    scope = CommonTables()
    fold = staticmethod(_lower_ascii)
    # Which spaces `\s` means, and which letters have a lower case, depends on the locale.
    spaces = r"[\s\u00a0\u2000-\u200a\u202f\u3000]+"
    may_lower_only_ascii = True

    def concatenated(self, parts: Sequence[Node]) -> Node:
        return call("CONCAT", *parts)  # In MySQL, || would be OR.

    def count(self, cases: int) -> Node:
        return exp.var(f"{cases}::BIGINT")

    def is_within(self, name: str, span: tuple[float, float]) -> Node:
        low, high = (exp.var(f"{digits(bound).removesuffix('.0')}::FLOAT8") for bound in span)
        return exp.Between(this=self.compared(name), low=low, high=high)

    def double(self, value: float) -> Node:
        return numeral(digits(value))

    def lone_double(self, value: float) -> Node:
        return self.cast(self.double(value), "double")

    def _as(self, name: str, kind: str) -> Node:
        return exp.var(f"{self.column(name).sql(self.grammar)}::{kind}")

    def boolean(self, name: str) -> Node:
        return self._as(name, "BOOLEAN")

    def lacks_boolean(self, name: str) -> Node:
        return is_null(self.boolean(name))

    def day(self, name: str) -> Node:
        return self._as(name, "DATE")

    def day_literal(self, day: date) -> Node:
        return exp.var(f"DATE '{day.isoformat()}'")

    def replaced(self, node: Node, pattern: str, new: str) -> Node:
        escaped = pattern.replace("\\", "\\\\")
        return call("REGEXP_REPLACE", node, exp.var(f"E'{escaped}'"), text(new), text("g"))

    def plain_text(self, name: str) -> Node:
        return self._as(name, "TEXT")

    def as_text(self, name: str) -> Node:
        """A cast follows DateStyle, and JSON does not."""
        return exp.JSONBExtractScalar(this=call("TO_JSONB", self.column(name)), expression=text("{}"))


class _StrictSQLite(sqlite.SQLite):
    """SQLite takes an unknown "name" for text, and would decide on that. An unknown `name` is an error."""

    class Tokenizer(sqlite.SQLite.Tokenizer):
        IDENTIFIERS: ClassVar = ["`"]


class SQLite(_LooselyTyped):
    name = "sqlite"
    extremes: ClassVar = {"min": "MIN", "max": "MAX"}
    may_lower_only_ascii = True
    has_32_bit_numbers = False
    most = (1_000_000_000, "bytes")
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

    @cached_property
    def grammar(self) -> Any:
        return _StrictSQLite()

    def double(self, value: float) -> Node:
        """SQLite can misread the last digit of a long decimal."""
        return numeral(digits(value)) if is_short(value) else binary_fraction(value)

    def compared(self, name: str) -> Node:
        return self.number(name)  # Or text would be compared as text.

    def is_number(self, name: str) -> list[Node]:
        return [exp.EQ(this=self._numeric(name), expression=self.column(name))]

    def exactly(self, name: str) -> Node:
        return self.number(name) if self.kind(name) in ("boolean", "text") else self._numeric(name)

    def _numeric(self, name: str) -> Node:
        return exp.Cast(this=self.column(name), to=_type("NUMERIC"))

    def parsed(self, name: str) -> Node:
        return case([(self.is_number(name)[0], self.cast(self.column(name), "double"))])

    def plain_text(self, name: str) -> Node:
        return self.column(name)

    def coded(self, characters: str) -> Node:
        return call("CHAR", *map(integer, map(ord, characters))) if characters.strip(" ") else text(characters)

    def with_plain_spaces(self, node: Node) -> Node:
        for space in OTHER_SPACES:
            node = call("REPLACE", node, self.coded(space), text(" "))
        return node

    def trimmed(self, node: Node) -> Node:
        return call("TRIM", node, self.coded(f" {OTHER_SPACES}"))

    def matches(self, node: Node, glob: str) -> Node:
        return exp.Glob(this=node, expression=text(glob))

    def week(self, day: Node) -> Node:
        return call("DATE", day, text("weekday 0"))

    def month(self, day: Node) -> Node:
        return call("DATE", day, text("start of month"))

    def day(self, name: str) -> Node:
        """Dates are ISO text here. DATE would move one with a zone to UTC, and take a number for a Julian day."""
        is_iso = self.matches(self.column(name), "????-??-??*")
        return case([(is_iso, call("DATE", call("SUBSTR", self.column(name), integer(1), integer(10))))])

    def day_of_iso(self, node: Node) -> Node:
        return node


class DuckDB(Dialect):
    name = "duckdb"
    spaces = _UNICODE_SPACES
    has_try_cast = True

    def boolean(self, name: str) -> Node:
        return self.cast(self.column(name), "boolean")

    def replaced(self, node: Node, pattern: str, new: str) -> Node:
        return call("REGEXP_REPLACE", node, text(pattern), text(new), text("g"))


class MySQL(_LooselyTyped):
    """Also MariaDB."""

    name = "mysql"
    unsafe_in_text = r"[\\\x01-\x1f]"  # Their escapes would be text under NO_BACKSLASH_ESCAPES.
    scope = JsonTables()
    spaces = "[[:space:]]+"
    most = (16 * _MEGABYTE, "bytes")  # MariaDB's max_allowed_packet. MySQL's is larger.

    def character(self, code: int) -> Node:
        return call("CHAR", exp.var(f"{code} USING ascii"))

    def sought(self, value: str) -> Node:
        """In ASCII, with other letters by their bytes, so that the connection's character set plays no part."""
        pieces = [piece for piece in re.split(r"([^\x00-\x7f]+)", value) if piece]
        parts = [self.label(x) if x.isascii() else exp.var(f"_utf8mb4 X'{x.encode().hex().upper()}'") for x in pieces]
        return parts[0] if len(parts) == 1 else self.concatenated(parts)

    def spellings_of(self, value: bool) -> list[Node]:
        """BIT(1) is a character, which only a binary collation tells from empty text."""
        return [*super().spellings_of(value), self.character(int(value))]

    def without_last_zeros(self, node: Node) -> Node:
        return exp.Trim(this=node, expression=text("0"), position="TRAILING")

    def concatenated(self, parts: Sequence[Node]) -> Node:
        return call("CONCAT", *parts)

    def is_number(self, name: str) -> list[Node]:
        return [self.matches_regex(self.column(name), NUMERAL)]

    def as_text(self, name: str) -> Node:
        """The connection's character set could turn different letters into the same question mark."""
        return exp.Cast(this=self.column(name), to=_type("CHAR CHARACTER SET utf8mb4"))

    def matches_regex(self, node: Node, pattern: str) -> Node:
        """MariaDB has no REGEXP_LIKE."""
        return exp.EQ(this=call("REGEXP_INSTR", node, text(pattern)), expression=integer(1))

    def distinct(self, node: Node) -> Node:
        return exp.Collate(this=node, expression=exp.var("utf8mb4_bin"))

    def week(self, day: Node) -> Node:
        return call("YEARWEEK", day, integer(3))

    def month(self, day: Node) -> Node:
        return call("LAST_DAY", day)


class TSQL(_WithoutIsTrue, _WithoutBooleans):
    name = "tsql"
    # A backslash at the end of a line joins it to the next, and sqlcmd fills in $(name).
    unsafe_in_text = r"[\r\n]|\$(?=\()"
    substring_function = "SUBSTRING"
    # CASE may be nested ten deep, and NULLIF is a CASE.
    nesting = Nesting(6, {"/": (0, 1), "where": (1, 1, 1), "step": (1,), "ramp": (1,)})
    has_try_cast = True
    most = (128 * _MEGABYTE, "characters")  # 65,536 packets of 4 KB, at two bytes a character

    def string(self, value: str) -> Node:
        return exp.National(this=value)

    def character(self, code: int) -> Node:
        return call("NCHAR", integer(code))

    def is_number(self, name: str) -> list[Node]:
        """Empty text is zero. Other text is an error."""
        return [exp.GT(this=call("LEN", self.column(name)), expression=integer(0))]

    def as_text(self, name: str) -> Node:
        return call("CONVERT", _type("NVARCHAR(4000)"), self.column(name), integer(126))

    def with_plain_spaces(self, node: Node) -> Node:
        """Under another collation, REPLACE may pass over a control character."""
        return super().with_plain_spaces(self.distinct(node))

    def without_last_zeros(self, node: Node) -> Node:
        """Before 2022, RTRIM takes off only spaces."""
        spaced = call("REPLACE", call("REPLACE", node, text(" "), text("_")), text("0"), text(" "))
        return call("REPLACE", call("RTRIM", spaced), text(" "), text("0"))

    def month(self, day: Node) -> Node:
        return call("EOMONTH", day)

    def matches(self, node: Node, glob: str) -> Node:
        return exp.Like(this=node, expression=text(glob.replace("?", "_").replace("*", "%")))

    def distinct(self, node: Node) -> Node:
        return exp.Collate(this=node, expression=exp.var("Latin1_General_BIN2"))

    def week(self, day: Node) -> Node:
        """Whole weeks since a Monday, which DATEFIRST does not move."""
        monday = self.cast(text("1900-01-01"), "date")
        days = call("DATEDIFF", exp.var("DAY"), monday, day)
        return exp.Div(this=days, expression=integer(7), typed=True)


class Oracle(_WithoutIsTrue, _WithoutBooleans):
    name = "oracle"
    plain_name = r"[^\W\d_][\w$#]*"
    not_in_names = '"'
    unsafe_in_text = r"[&\r\n]"  # SQL*Plus asks for the value of &name, and ends a statement at a blank line.
    scope = Subqueries(one_row="DUAL")
    has_empty_text = False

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
        return call("TRUNC", day, text("IW"))

    def month(self, day: Node) -> Node:
        return call("TRUNC", day, text("MM"))

    def day(self, name: str) -> Node:
        """A DATE has a time of day here."""
        return call("TRUNC", self.column(name))

    def day_of_iso(self, node: Node) -> Node:
        return call("TO_DATE", node, text(_ISO_DAY))

    def character(self, code: int) -> Node:
        """CHR gives a byte, which past ASCII may be no character."""
        return call("CHR" if code < 128 else "NCHR", integer(code))

    def plain_text(self, name: str) -> Node:
        return call("TO_CHAR", self.column(name))


class Snowflake(_WithoutIsTrue):
    name = "snowflake"
    plain_name = r"[A-Za-z_][A-Za-z0-9_$]*"
    has_32_bit_numbers = False
    has_try_cast = True
    most = (_MEGABYTE, "bytes")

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
        monday = self.day_of_iso(text("1900-01-01"))
        return call("FLOOR", exp.Div(this=call("DATEDIFF", exp.var("DAY"), monday, day), expression=integer(7)))

    def day_of_iso(self, node: Node) -> Node:
        return call("TO_DATE", node, text(_ISO_DAY))

    def plain_text(self, name: str) -> Node:
        return self.cast(self.column(name), "text")


class Redshift(Dialect):
    """It has no text for a date that ignores DateStyle. Under another style than ISO, a period gives null."""

    name = "redshift"
    plain_name = Postgres.plain_name
    unsafe_in_text = r"['\\\x01-\x1f]"  # SQLGlot escapes them with a backslash, which the manual does not promise.
    substring_function = "SUBSTRING"
    fold = staticmethod(_lower_ascii)
    most = (16 * _MEGABYTE, "bytes")

    def character(self, code: int) -> Node:
        """CHR is only for ASCII."""
        return super().character(code) if code < 128 else text(chr(code))

    def double(self, value: float) -> Node:
        """A bare number is a decimal of at most 38 digits."""
        return self.cast(text(digits(value)), "double")


class BigQuery(Dialect):
    name = "bigquery"
    not_in_names = "`\\"
    spaces = _UNICODE_SPACES
    has_32_bit_numbers = False
    has_try_cast = True
    most = (_MEGABYTE, "bytes")

    def double(self, value: float) -> Node:
        return numeral(digits(value))

    def week(self, day: Node) -> Node:
        return call("DATE_TRUNC", day, exp.var("ISOWEEK"))

    def month(self, day: Node) -> Node:
        return call("DATE_TRUNC", day, exp.var("MONTH"))


class Spark(Dialect):
    name = "spark"
    unsafe_in_text = r"\$(?=\{)"  # Spark fills in ${env:NAME} and the like before it parses.
    scope = Lambdas()
    spaces = _UNICODE_SPACES
    has_try_cast = True

    def without_last_zeros(self, node: Node) -> Node:
        return exp.Trim(this=node, expression=text("0"), position="TRAILING")


class Databricks(Spark):
    name = "databricks"


class Trino(_WithoutIsTrue):
    name = "trino"
    spaces = _UNICODE_SPACES
    has_try_cast = True
    most = (1_000_000, "characters")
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
