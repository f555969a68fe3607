"""Each class here overrides `Dialect` where one database departs from the usual SQL."""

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


def _verbatim_type(spelling: str) -> Node:
    """Return a SQL type that is written with exactly this spelling, which SQLGlot would otherwise change."""
    return exp.DataType(this=exp.DataType.Type.USERDEFINED, kind=spelling)


def _lower_ascii(name: str) -> str:
    """Return the name with its ASCII letters in lower case, and all other letters unchanged."""
    return "".join(x.lower() if x.isascii() else x for x in name)


class _WithoutIsTrue(Dialect):
    """This is the base for databases that have no `IS NOT TRUE`."""

    def is_not_true(self, test: Node) -> Node:
        """Return a SQL test that is true where `test` is false or null, as `CASE WHEN test THEN 1 END IS NULL`."""
        return is_null(case([(test, integer(1))]))


class _WithoutBooleans(Dialect):
    """This is the base for databases that have no boolean type, whose columns of booleans hold 0 and 1."""

    def boolean_literal(self, value: bool) -> Node:
        """Return the SQL literal 1 for true or 0 for false."""
        return integer(int(value))


class _LooselyTyped(_WithoutBooleans):
    """This is the base for databases that take any text for a number without an error, so that 'true' would be 0.

    Booleans are therefore read by way of their text.
    """

    reads_booleans_in_text = True

    def boolean(self, name: str) -> Node:
        """Return a SQL CASE that reads the column's text, such as 'yes' or '0', as 1 or 0. Anything else gives null."""
        return case([(self.boolean_is_in(name, [value]), self.boolean_literal(value)) for value in (True, False)])

    def boolean_is_in(self, name: str, values: Collection[bool]) -> Node:
        """Return the SQL test that the column's text spells one of these booleans, as 'yes' does."""
        key = self.binary_collated(exp.Lower(this=exp.Trim(this=self.plain_text(name))))
        return among(key, [spelling for value in values for spelling in self.spellings_of(value)])

    def lacks_boolean(self, name: str) -> Node:
        """Return the SQL test that the column is null, or spells neither true nor false."""
        return self.is_not_true(self.boolean_is_in(name, (True, False)))

    def number(self, name: str) -> Node:
        """Return the SQL for a column as a double. A column of booleans is read from its text, as 1 or 0."""
        return self.cast(self.boolean(name), "double") if self.kind(name) == "boolean" else super().number(name)


class Postgres(Dialect):
    """This dialect is for PostgreSQL, and is the default.

    Run by mistake on MySQL, or on SQLite without such a column, its SQL would take "score" for text and decide on that.
    Neither knows `::`, so every test of a column and every count of places uses it, which makes the SQL fail there.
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
        """Return the SQL literal for a number of cases, as `200::BIGINT`."""
        return exp.var(f"{cases}::BIGINT")

    def is_within(self, name: str, span: tuple[float, float]) -> Node:
        """Return the SQL test that a column, as a number, is BETWEEN the ends of `span`, each cast to FLOAT8."""
        low, high = (exp.var(f"{digits(bound).removesuffix('.0')}::FLOAT8") for bound in span)
        return exp.Between(this=self.comparable_number(name), low=low, high=high)

    def double(self, value: float) -> Node:
        """Return the number as a bare SQL literal, with the fewest digits that read back as exactly this double."""
        return numeral(digits(value))

    def typed_double(self, value: float) -> Node:
        """Return the number as a SQL literal that is cast to a double, since a bare one would be a decimal."""
        return self.cast(self.double(value), "double")

    def _short_cast(self, name: str, kind: str) -> Node:
        """Return the SQL `column::kind`, which casts a column in PostgreSQL's own syntax."""
        return exp.var(f"{self.column(name).sql(self.grammar)}::{kind}")

    def boolean(self, name: str) -> Node:
        """Return the SQL `column::BOOLEAN` for the column of this name."""
        return self._short_cast(name, "BOOLEAN")

    def lacks_boolean(self, name: str) -> Node:
        """Return the SQL test that the column, cast to a boolean, is null."""
        return is_null(self.boolean(name))

    def day(self, name: str) -> Node:
        """Return the SQL `column::DATE` for the column of this name."""
        return self._short_cast(name, "DATE")

    def day_literal(self, day: date) -> Node:
        return exp.var(f"DATE '{day.isoformat()}'")

    def regex_replaced(self, node: Node, pattern: str, new: str) -> Node:
        escaped = pattern.replace("\\", "\\\\")
        return call("REGEXP_REPLACE", node, exp.var(f"E'{escaped}'"), text(new), text("g"))

    def plain_text(self, name: str) -> Node:
        """Return the SQL `column::TEXT`, for a column that is known not to hold dates."""
        return self._short_cast(name, "TEXT")

    def as_text(self, name: str) -> Node:
        """Return the SQL for a column as text, by way of JSON, since a cast would format dates by DateStyle."""
        return exp.JSONBExtractScalar(this=call("TO_JSONB", self.column(name)), expression=text("{}"))


class _StrictSQLite(sqlite.SQLite):
    """This SQLGlot dialect quotes SQLite's names in backticks, so that an unknown column is an error.

    SQLite takes an unknown "name" in double quotes for text, and would decide on that.
    """

    class Tokenizer(sqlite.SQLite.Tokenizer):
        IDENTIFIERS: ClassVar = ["`"]


class SQLite(_LooselyTyped):
    """This dialect is for SQLite."""

    name = "sqlite"
    extremes: ClassVar = {"min": "MIN", "max": "MAX"}
    may_lower_only_ascii = True
    has_32_bit_numbers = False
    statement_limit = (1_000_000_000, "bytes")
    scope = CommonTables()
    # Before 3.46, SQLite's parser can hold at most 100 pending tokens. These levels count those before each operand.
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
        """A SQLGlot dialect for SQLite that quotes names in backticks, so that an unknown column is an error."""
        return _StrictSQLite()

    def double(self, value: float) -> Node:
        """Return the SQL for exactly this double, as a decimal literal if that is short.

        SQLite can misread a long one, which is therefore written as an integer scaled by powers of two.
        """
        return numeral(digits(value)) if is_short(value) else binary_fraction(value)

    def comparable_number(self, name: str) -> Node:
        """Return the SQL for a column as a double. It is always cast, as SQLite would compare stored text as text."""
        return self.number(name)  # Or text would be compared as text.

    def is_number(self, name: str) -> list[Node]:
        """Return a list of one SQL test that the column holds a number: that a cast to NUMERIC leaves it equal."""
        return [exp.EQ(this=self._numeric(name), expression=self.column(name))]

    def exact_number(self, name: str) -> Node:
        """Return the SQL for a column as a number, cast to NUMERIC so that a long integer keeps its last digits.

        A column of booleans or text becomes a double instead.
        """
        return self.number(name) if self.kind(name) in ("boolean", "text") else self._numeric(name)

    def _numeric(self, name: str) -> Node:
        """Return the SQL that casts a column to NUMERIC, which keeps a whole number as an exact integer."""
        return exp.Cast(this=self.column(name), to=_verbatim_type("NUMERIC"))

    def text_as_number(self, name: str) -> Node:
        """Return the SQL for a text column as a double, which is null where the text is no number."""
        return case([(self.is_number(name)[0], self.cast(self.column(name), "double"))])

    def plain_text(self, name: str) -> Node:
        """Return the SQL for the column with no cast, since SQLite's text functions take a value of any type."""
        return self.column(name)

    def invisible_text(self, characters: str) -> Node:
        """Return the SQL for a string of invisible characters, as CHAR of their codes unless all are plain spaces."""
        return call("CHAR", *map(integer, map(ord, characters))) if characters.strip(" ") else text(characters)

    def with_plain_spaces(self, node: Node) -> Node:
        """Return nested SQL REPLACE calls that turn tabs, line ends and non-breaking spaces into plain spaces."""
        for space in OTHER_SPACES:
            node = call("REPLACE", node, self.invisible_text(space), text(" "))
        return node

    def trimmed(self, node: Node) -> Node:
        return call("TRIM", node, self.invisible_text(f" {OTHER_SPACES}"))

    def matches(self, node: Node, glob: str) -> Node:
        """Return the SQL test that the node's text matches the pattern, by GLOB."""
        return exp.Glob(this=node, expression=text(glob))

    def week(self, day: Node) -> Node:
        """Return the SQL for the Sunday that ends the day's week, which runs from Monday."""
        return call("DATE", day, text("weekday 0"))

    def month(self, day: Node) -> Node:
        """Return the SQL for the first day of the day's month."""
        return call("DATE", day, text("start of month"))

    def day(self, name: str) -> Node:
        """Return the SQL for the day of a column of ISO text, from its first ten characters. Anything else gives null.

        DATE on the whole value would move a time with a zone to UTC, and would take a number for a Julian day.
        """
        is_iso = self.matches(self.column(name), "????-??-??*")
        return case([(is_iso, call("DATE", call("SUBSTR", self.column(name), integer(1), integer(10))))])

    def day_of_iso(self, node: Node) -> Node:
        """Return the node unchanged, since SQLite keeps days as ISO text such as '2026-01-31'."""
        return node


class DuckDB(Dialect):
    """This dialect is for DuckDB."""

    name = "duckdb"
    spaces = _UNICODE_SPACES
    has_try_cast = True

    def boolean(self, name: str) -> Node:
        """Return the SQL that casts the column of this name to a boolean."""
        return self.cast(self.column(name), "boolean")

    def regex_replaced(self, node: Node, pattern: str, new: str) -> Node:
        return call("REGEXP_REPLACE", node, text(pattern), text(new), text("g"))


class MySQL(_LooselyTyped):
    """This dialect is for MySQL and MariaDB."""

    name = "mysql"
    unsafe_in_text = r"[\\\x01-\x1f]"  # Their escapes would be text under NO_BACKSLASH_ESCAPES.
    scope = JsonTables()
    spaces = "[[:space:]]+"
    statement_limit = (16 * _MEGABYTE, "bytes")  # MariaDB's max_allowed_packet. MySQL's is larger.

    def character(self, code: int) -> Node:
        """Return the SQL for the ASCII character that has this code."""
        return call("CHAR", exp.var(f"{code} USING ascii"))

    def label_to_match(self, value: str) -> Node:
        """Return the SQL for a label to compare with, in ASCII, so that the connection's character set plays no part.

        Other letters are given by their UTF-8 bytes.
        """
        pieces = [piece for piece in re.split(r"([^\x00-\x7f]+)", value) if piece]
        parts = [self.label(x) if x.isascii() else exp.var(f"_utf8mb4 X'{x.encode().hex().upper()}'") for x in pieces]
        return parts[0] if len(parts) == 1 else self.concatenated(parts)

    def spellings_of(self, value: bool) -> list[Node]:
        """Return the SQL for the usual spellings of true or false, and for the character that a BIT(1) holds.

        Only a binary collation tells that character from empty text.
        """
        return [*super().spellings_of(value), self.character(int(value))]

    def without_last_zeros(self, node: Node) -> Node:
        """Return the SQL for the node's text without its trailing zeros, so that '1.00' becomes '1.'."""
        return exp.Trim(this=node, expression=text("0"), position="TRAILING")

    def concatenated(self, parts: Sequence[Node]) -> Node:
        return call("CONCAT", *parts)

    def is_number(self, name: str) -> list[Node]:
        """Return a list of one SQL test that the column's text spells a number, by a regular expression."""
        return [self.matches_regex(self.column(name), NUMERAL)]

    def as_text(self, name: str) -> Node:
        """Return the SQL for a column as UTF-8 text. The connection's character set could turn letters into '?'."""
        return exp.Cast(this=self.column(name), to=_verbatim_type("CHAR CHARACTER SET utf8mb4"))

    def matches_regex(self, node: Node, pattern: str) -> Node:
        """Return the SQL test that the text matches from its start, by REGEXP_INSTR, as MariaDB has no REGEXP_LIKE."""
        return exp.EQ(this=call("REGEXP_INSTR", node, text(pattern)), expression=integer(1))

    def binary_collated(self, node: Node) -> Node:
        """Return the SQL for the node's text under `utf8mb4_bin`, so that case and accents count in comparisons."""
        return exp.Collate(this=node, expression=exp.var("utf8mb4_bin"))

    def week(self, day: Node) -> Node:
        """Return the SQL for the ISO year and week number of the day, as one number."""
        return call("YEARWEEK", day, integer(3))

    def month(self, day: Node) -> Node:
        """Return the SQL for the last day of the day's month, which stands for that month."""
        return call("LAST_DAY", day)


class TSQL(_WithoutIsTrue, _WithoutBooleans):
    """This dialect is for SQL Server."""

    name = "tsql"
    # A backslash at the end of a line joins it to the next, and sqlcmd fills in $(name).
    unsafe_in_text = r"[\r\n]|\$(?=\()"
    substring_function = "SUBSTRING"
    # CASE may be nested ten deep, and NULLIF is a CASE.
    nesting = Nesting(6, {"/": (0, 1), "where": (1, 1, 1), "step": (1,), "ramp": (1,)})
    has_try_cast = True
    statement_limit = (128 * _MEGABYTE, "characters")  # 65,536 packets of 4 KB, at two bytes a character

    def string(self, value: str) -> Node:
        """Return the text as a Unicode string literal, `N'...'`."""
        return exp.National(this=value)

    def character(self, code: int) -> Node:
        """Return the SQL `NCHAR(code)`, for the character that has this code point."""
        return call("NCHAR", integer(code))

    def is_number(self, name: str) -> list[Node]:
        """Return the SQL test that the column is not empty text, which would be read as zero.

        Other text is an error.
        """
        return [exp.GT(this=call("LEN", self.column(name)), expression=integer(0))]

    def as_text(self, name: str) -> Node:
        """Return the SQL that converts a column of any type to NVARCHAR, with dates in ISO 8601."""
        return call("CONVERT", _verbatim_type("NVARCHAR(4000)"), self.column(name), integer(126))

    def with_plain_spaces(self, node: Node) -> Node:
        """Return the SQL that turns other spaces into plain ones, under a binary collation.

        Under another collation, REPLACE may pass over a control character.
        """
        return super().with_plain_spaces(self.binary_collated(node))

    def without_last_zeros(self, node: Node) -> Node:
        """Return the SQL for text without trailing zeros, by way of spaces, as RTRIM took only those before 2022."""
        spaced = call("REPLACE", call("REPLACE", node, text(" "), text("_")), text("0"), text(" "))
        return call("REPLACE", call("RTRIM", spaced), text(" "), text("0"))

    def month(self, day: Node) -> Node:
        """Return the SQL for the last day of the day's month, which stands for that month."""
        return call("EOMONTH", day)

    def matches(self, node: Node, glob: str) -> Node:
        """Return the SQL test that the node's text matches the glob, which is translated to a LIKE pattern."""
        return exp.Like(this=node, expression=text(glob.replace("?", "_").replace("*", "%")))

    def binary_collated(self, node: Node) -> Node:
        """Return the SQL for the node's text under a binary collation, so that case and accents count."""
        return exp.Collate(this=node, expression=exp.var("Latin1_General_BIN2"))

    def week(self, day: Node) -> Node:
        """Return the SQL for the number of whole weeks since a fixed Monday, which DATEFIRST does not affect."""
        monday = self.cast(text("1900-01-01"), "date")
        days = call("DATEDIFF", exp.var("DAY"), monday, day)
        return exp.Div(this=days, expression=integer(7), typed=True)


class Oracle(_WithoutIsTrue, _WithoutBooleans):
    """This dialect is for Oracle."""

    name = "oracle"
    plain_name = r"[^\W\d_][\w$#]*"
    not_in_names = '"'
    unsafe_in_text = r"[&\r\n]"  # SQL*Plus asks for the value of &name, and ends a statement at a blank line.
    scope = Subqueries(one_row="DUAL")
    has_empty_text = False

    @staticmethod
    def fold(name: str) -> str:
        """Return an unquoted identifier as Oracle stores it: in upper case, but for letters whose capital is longer."""
        return "".join(x.upper() if len(x.upper()) == 1 else x for x in name)

    def cast(self, node: Node, kind: str) -> Node:
        """Return the SQL that casts the node to a type. A double is BINARY_DOUBLE, as DOUBLE PRECISION is a decimal."""
        return exp.Cast(this=node, to=_verbatim_type("BINARY_DOUBLE")) if kind == "double" else super().cast(node, kind)

    def double(self, value: float) -> Node:
        """Return the number as a SQL literal that is cast to BINARY_DOUBLE."""
        return self.cast(numeral(digits(value)), "double")

    def as_text(self, name: str) -> Node:
        """Return the SQL for a column as text, by way of JSON, since a cast would format dates by NLS_DATE_FORMAT."""
        return call("JSON_VALUE", call("JSON_ARRAY", self.column(name)), text("$[0]"))

    def week(self, day: Node) -> Node:
        """Return the SQL for the Monday that starts the day's ISO week."""
        return call("TRUNC", day, text("IW"))

    def month(self, day: Node) -> Node:
        """Return the SQL for the first day of the day's month."""
        return call("TRUNC", day, text("MM"))

    def day(self, name: str) -> Node:
        """Return the SQL for the day of a date column, truncated because Oracle's DATE has a time of day."""
        return call("TRUNC", self.column(name))

    def day_of_iso(self, node: Node) -> Node:
        """Return the SQL that turns text such as '2026-01-31' into a date, by TO_DATE."""
        return call("TO_DATE", node, text(_ISO_DAY))

    def character(self, code: int) -> Node:
        """Return the SQL for one character: by NCHR outside ASCII, where CHR gives a byte that may be no character."""
        return call("CHR" if code < 128 else "NCHR", integer(code))

    def plain_text(self, name: str) -> Node:
        """Return the SQL `TO_CHAR(column)`, for a column that is known not to hold dates."""
        return call("TO_CHAR", self.column(name))


class Snowflake(_WithoutIsTrue):
    """This dialect is for Snowflake."""

    name = "snowflake"
    plain_name = r"[A-Za-z_][A-Za-z0-9_$]*"
    has_32_bit_numbers = False
    has_try_cast = True
    statement_limit = (_MEGABYTE, "bytes")

    def double(self, value: float) -> Node:
        """Return the SQL for exactly this double: a bare literal if it is short, and otherwise a cast from text."""
        return numeral(digits(value)) if is_short(value) else self.typed_double(value)

    def typed_double(self, value: float) -> Node:
        """Return the SQL for exactly this double, as its digits in quotes cast to a double."""
        return self.cast(text(digits(value)), "double")

    def as_text(self, name: str) -> Node:
        """Return the SQL for a column as text, with a date or a timestamp as its ISO day.

        A plain cast would follow the session's output formats. AS_DATE and its like give null for any other type.
        """
        days = (
            call("TO_CHAR", call(f"AS_{kind}", call("TO_VARIANT", self.column(name))), text(_ISO_DAY))
            for kind in ("DATE", "TIMESTAMP_NTZ", "TIMESTAMP_LTZ", "TIMESTAMP_TZ")
        )
        return call("COALESCE", *days, super().as_text(name))

    def week(self, day: Node) -> Node:
        """Return the SQL for the number of whole weeks since a fixed Monday, which WEEK_START does not affect."""
        monday = self.day_of_iso(text("1900-01-01"))
        return call("FLOOR", exp.Div(this=call("DATEDIFF", exp.var("DAY"), monday, day), expression=integer(7)))

    def day_of_iso(self, node: Node) -> Node:
        """Return the SQL that turns text such as '2026-01-31' into a date, by TO_DATE."""
        return call("TO_DATE", node, text(_ISO_DAY))

    def plain_text(self, name: str) -> Node:
        """Return the SQL that casts a column to text, where the column is known not to hold dates."""
        return self.cast(self.column(name), "text")


class Redshift(Dialect):
    """This dialect is for Amazon Redshift.

    Redshift cannot turn a date into text that ignores DateStyle. Under a style other than ISO, a period gives null.
    """

    name = "redshift"
    plain_name = Postgres.plain_name
    unsafe_in_text = r"['\\\x01-\x1f]"  # SQLGlot escapes them with a backslash, which the manual does not promise.
    substring_function = "SUBSTRING"
    fold = staticmethod(_lower_ascii)
    statement_limit = (16 * _MEGABYTE, "bytes")

    def character(self, code: int) -> Node:
        """Return the SQL for one character. CHR takes only ASCII, so any other is written in quotes."""
        return super().character(code) if code < 128 else text(chr(code))

    def double(self, value: float) -> Node:
        """Return the SQL for exactly this double, cast from text, as a bare number is a decimal of up to 38 digits."""
        return self.cast(text(digits(value)), "double")


class BigQuery(Dialect):
    """This dialect is for BigQuery."""

    name = "bigquery"
    not_in_names = "`\\"
    spaces = _UNICODE_SPACES
    has_32_bit_numbers = False
    has_try_cast = True
    statement_limit = (_MEGABYTE, "bytes")

    def double(self, value: float) -> Node:
        """Return the number as a bare SQL literal, with the fewest digits that read back as exactly this double."""
        return numeral(digits(value))

    def week(self, day: Node) -> Node:
        """Return the SQL for the Monday that starts the day's ISO week."""
        return call("DATE_TRUNC", day, exp.var("ISOWEEK"))

    def month(self, day: Node) -> Node:
        """Return the SQL for the first day of the day's month."""
        return call("DATE_TRUNC", day, exp.var("MONTH"))


class Spark(Dialect):
    """This dialect is for Spark SQL."""

    name = "spark"
    unsafe_in_text = r"\$(?=\{)"  # Spark fills in ${env:NAME} and the like before it parses.
    scope = Lambdas()
    spaces = _UNICODE_SPACES
    has_try_cast = True

    def without_last_zeros(self, node: Node) -> Node:
        """Return the SQL for the node's text without its trailing zeros, so that '1.00' becomes '1.'."""
        return exp.Trim(this=node, expression=text("0"), position="TRAILING")


class Databricks(Spark):
    """This dialect is for Databricks, and differs from Spark's only in the SQLGlot dialect that writes it."""

    name = "databricks"


class Trino(_WithoutIsTrue):
    """This dialect is for Trino."""

    name = "trino"
    spaces = _UNICODE_SPACES
    has_try_cast = True
    statement_limit = (1_000_000, "characters")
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
