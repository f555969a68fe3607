"""`Dialect` writes the pieces of SQL that differ between databases. `vendors` overrides it where one is unusual."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from datetime import date
from fractions import Fraction
from functools import cached_property, reduce
from typing import Any, ClassVar, Literal

import sqlglot
from sqlglot import exp

from stakes.backends.sql.nodes import (
    Node,
    among,
    bracketed,
    call,
    case,
    digits,
    integer,
    is_null,
    is_present,
    is_short,
    numeral,
    text,
)
from stakes.backends.sql.scopes import Scope, Subqueries
from stakes.backends.sql.steps import Nesting
from stakes.core import limits
from stakes.core.arguments import Arg
from stakes.core.column_kinds import ColumnKind
from stakes.core.errors import StakesError, quoted
from stakes.core.float32 import twins
from stakes.core.label_maps import LabelMap
from stakes.core.labels import BOOLEAN_WORDS

# SQL that is longer than this many characters is laid out over several lines.
_ONE_LINE = 160
# The most digits that a decimal literal may have.
_MOST_DIGITS = 38
# The regular expression for text that spells a number.
NUMERAL = "^ *[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)? *$"
# Tabs, line ends and the non-breaking spaces, for a database that has no pattern for every kind of space.
OTHER_SPACES = "\t\n\r\xa0\u202f"


class Dialect:
    """A dialect builds SQL nodes in one database's way.

    A parameter `name` is a column's name as the policy spells it.
    """

    name: ClassVar[str]
    # The pattern of names that need no quotes, for a database that folds their case and is then case-sensitive.
    plain_name: ClassVar[str | None] = None
    # Characters that no name can hold.
    not_in_names: ClassVar[str] = ""
    # The pattern of characters that a setting or a client may act on inside quotes. A label gives them by their codes.
    unsafe_in_text: ClassVar[str | None] = None
    extremes: ClassVar[Mapping[str, str]] = {"min": "LEAST", "max": "GREATEST"}
    substring_function: ClassVar[str] = "SUBSTR"
    scope: ClassVar[Scope] = Subqueries()
    nesting: ClassVar[Nesting] = Nesting(0, {})
    # A regular expression for a run of spaces of any kind, if the database can replace those.
    spaces: ClassVar[str | None] = None
    # Whether LOWER may leave letters outside ASCII as they are.
    may_lower_only_ascii: ClassVar[bool] = False
    # Whether empty text differs from null.
    has_empty_text: ClassVar[bool] = True
    has_32_bit_numbers: ClassVar[bool] = True
    has_try_cast: ClassVar[bool] = False
    # Whether `boolean` already understands text such as "yes", so that `column` need not convert it.
    reads_booleans_in_text: ClassVar[bool] = False
    # The size of the longest statement that the vendor's manual allows by default, and what that counts.
    statement_limit: ClassVar[tuple[int, Literal["bytes", "characters"]] | None] = None

    def __init__(
        self,
        stored_names: Mapping[str, str] | None = None,
        kinds: Mapping[str, ColumnKind] | None = None,
        booleans_in_text: Collection[str] = (),
        maps: Sequence[LabelMap] = (),
    ) -> None:
        """Set up the writer of one database's SQL, with what is known of the columns of the table that it will run on.

        `stored_names` has the table's spelling of each name that it does not spell as the policy does. `kinds` says
        what each column holds, where that is known. `booleans_in_text` names the text columns that hold booleans.
        `maps` are those through which the policy reads some of the columns.
        """
        self.maps = maps
        self._stored_names, self._booleans_in_text = stored_names or {}, booleans_in_text
        self._kinds: dict[str, ColumnKind] = {**(kinds or {}), **dict.fromkeys(booleans_in_text, "boolean")}

    @cached_property
    def grammar(self) -> Any:
        """SQLGlot's own dialect for this database, which turns nodes into text."""
        return sqlglot.Dialect.get_or_raise(self.name)

    def write(self, node: Node) -> str:
        """Return the node as SQL text, on several lines if it is long. Raise if it is too long for the database."""
        line: str = node.sql(self.grammar)
        if self.statement_limit and not self._fits(line):
            most, unit = self.statement_limit
            raise StakesError(
                f"This policy's SQL is {self._size(line):,} {unit} long, and {self.name} allows a statement "
                f"{most:,}. Use `stakes apply`, or make a smaller rule: with fewer segments, or with "
                f"{Arg.CALIBRATE.given('sigmoid')}."
            )
        # To lay it out would change a name or a label that has a line break of its own.
        if len(line) <= _ONE_LINE or "\n" in line:
            return line
        lines = re.sub(r"\n *THEN ", " THEN ", node.sql(self.grammar, pretty=True, max_text_width=_ONE_LINE))
        return lines if self._fits(lines) else line

    def _size(self, written: str) -> int:
        """Return the length of the SQL text in the unit that the database limits: bytes or characters."""
        return len(written.encode() if self.statement_limit and self.statement_limit[1] == "bytes" else written)

    def _fits(self, written: str) -> bool:
        """Return whether the SQL text is within the database's limit on the length of a statement, if it has one."""
        return self.statement_limit is None or self._size(written) <= self.statement_limit[0]

    def kind(self, name: str) -> ColumnKind | None:
        """Return what the column holds: "number", "boolean", "text" or "date". None means that it is not known."""
        return self._kinds.get(name)

    def is_not_true(self, test: Node) -> Node:
        """Return a SQL test that is true where `test` is false or null."""
        return exp.Is(this=bracketed(test, (exp.Expression,)), expression=exp.Not(this=exp.true()))

    # Names and labels

    @staticmethod
    def fold(name: str) -> str:
        """Return an unquoted identifier in the letter case in which the database stores it: upper case by default."""
        return name.upper()

    @classmethod
    def folded_names(cls, names: Collection[str]) -> dict[str, str]:
        """Return the database's spelling of each name whose case it would change, if it was given without quotes.

        Two columns that differ only in case must have been quoted, so they are left out.
        """
        folded = {name: cls.fold(name) for name in names if cls.plain_name and re.fullmatch(cls.plain_name, name)}
        spellings = Counter(folded.values())
        return {name: stored for name, stored in folded.items() if spellings[stored] == 1}

    def column(self, name: str) -> Node:
        """Return the SQL for a column, converted to a boolean if it is text that holds booleans.

        The name is always in quotes, so that a reserved word such as `user` can be a column too.
        """
        self._refuse_any("\0" + self.not_in_names, name, "name")
        column = exp.Column(this=exp.Identifier(this=self._stored_names.get(name, name), quoted=True))
        if name not in self._booleans_in_text or self.reads_booleans_in_text:
            return column
        key = type(self)(self._stored_names, {name: "text"}).key(name)
        return case(
            [(among(key.copy(), self.spellings_of(value)), self.boolean_literal(value)) for value in (True, False)]
        )

    def label(self, value: str) -> Node:
        """Return a SQL string expression for text that came from the user, such as the name of an action.

        A character that is unsafe in quotes is concatenated in by its code, as with CHR. Raise for a NUL character.
        """
        self._refuse_any("\0", value, "label")
        pieces = re.split(f"({self.unsafe_in_text})", value) if self.unsafe_in_text else [value]
        parts = [self.character(ord(x)) if place % 2 else self.string(x) for place, x in enumerate(pieces) if x]
        return self.concatenated(parts) if len(parts) > 1 else parts[0] if parts else self.string("")

    def label_to_match(self, value: str) -> Node:
        """Return the SQL for a label that a column is compared with, as opposed to one that is output."""
        return self.label(value)

    def _refuse_any(self, characters: str, value: str, kind: str) -> None:
        """Raise if the value has any of these characters. `kind` is "name" or "label", for the message."""
        if refused := next((x for x in characters if x in value), None):
            raise StakesError(f"{self.name} cannot hold {quoted(refused)} in a {kind}, as {quoted(value)} does.")

    def string(self, value: str) -> Node:
        """Return a SQL string literal, for text that has no unsafe characters."""
        return text(value)

    def character(self, code: int) -> Node:
        """Return the SQL for the single character that has this code point."""
        return call("CHR", integer(code))

    def concatenated(self, parts: Sequence[Node]) -> Node:
        """Return the SQL that joins these pieces of text together."""
        return bracketed(reduce(lambda left, right: exp.DPipe(this=left, expression=right), parts))

    # Numbers

    def cast(self, node: Node, kind: str) -> Node:
        """Return the SQL that casts the node to a type, which `kind` names in SQLGlot's terms, such as "double"."""
        return exp.Cast(this=node, to=exp.DataType.build(kind))

    def count(self, cases: int) -> Node:
        """Return the SQL literal for a number of cases, such as the size of a capacity."""
        return integer(cases)

    def double(self, value: float) -> Node:
        """Return a SQL literal that is exactly this double when it is compared or combined with another double.

        By default it has an exponent, without which it would be a decimal.
        """
        spelling = digits(value)
        return numeral(spelling if "e" in spelling else spelling.removesuffix(".0") + "e0")

    def typed_double(self, value: float) -> Node:
        """Return the SQL for exactly this double, where there may be no other double to give it its type."""
        return self.double(value)

    def constant(self, value: Fraction) -> Node:
        """Return the SQL literal for a number in a condition, which is compared with a column that is not cast.

        It is written as a decimal where that is safe, so that a decimal column is compared exactly.
        """
        if value.denominator == 1 and abs(value) < 10**_MOST_DIGITS:
            return numeral(str(value))
        spelling = digits(float(value))
        return numeral(spelling) if is_short(float(value)) and "e" not in spelling else self.double(float(value))

    def twin_of(self, value: Fraction) -> float | None:
        """Return the value rounded to a 32-bit float, such as 0.699999988... for 0.7, so that SQL can match that too.

        Return None if rounding changes nothing, if the value is too long or too large to be recovered from 32 bits, or
        if the database has no 32-bit floats.
        """
        stored, decimal = twins(float(value))
        return stored if self.has_32_bit_numbers and stored != decimal == float(value) else None

    def forms_of(self, value: Fraction) -> list[Node]:
        """Return the literals that a numeric column may equal if it holds this value: itself and any 32-bit form."""
        twin = self.twin_of(value)
        return [self.constant(value), *([] if twin is None else [self.double(twin)])]

    def number(self, name: str) -> Node:
        """Return the SQL for a column as a double. If it is known to be text, a non-numeric value gives null."""
        if self.kind(name) == "boolean":
            return self.cast(self.cast(self.boolean(name), "int"), "double")
        return self.text_as_number(name) if self.kind(name) == "text" else self.cast(self.column(name), "double")

    def text_as_number(self, name: str) -> Node:
        """Return the SQL for a text column as a double, which is null where the text is no number."""
        if self.has_try_cast:
            return exp.TryCast(this=self.plain_text(name), to=exp.DataType.build("double"), safe=True)
        return case([(self.matches_regex(self.plain_text(name), NUMERAL), self.cast(self.column(name), "double"))])

    def comparable_number(self, name: str) -> Node:
        """Return the SQL for a column that is to be compared with a double.

        A numeric column needs no cast there, since the comparison widens it.
        """
        return self.number(name) if self.kind(name) in ("boolean", "text") else self.column(name)

    def exact_number(self, name: str) -> Node:
        """Return the SQL for a column as a number to compare, so that a long integer keeps its last digits."""
        return self.comparable_number(name)

    def is_number(self, name: str) -> list[Node]:
        """Return SQL tests that a supposedly numeric column holds a number, and not text such as NA.

        The list is empty, except for a database that would take such text for zero.
        """
        return []

    def is_within(self, name: str, span: tuple[float, float]) -> Node:
        """Return the SQL test that a column, as a number, is within the span (low, high), ends included."""
        low, high = (integer(bound) if isinstance(bound, int) else self.double(bound) for bound in span)
        return exp.Between(this=self.number(name), low=low, high=high)

    def is_usable(self, name: str, span: tuple[float, float] | None = None) -> list[Node]:
        """Return SQL tests that all hold if the column has a number within `span`, which is (low, high).

        Without a span the bounds are -1e50 and 1e50, which rules out null, NaN and infinity.
        """
        if self.kind(name) == "boolean" and not span:
            return [is_present(self.boolean(name))]
        guards = [] if self.kind(name) in ("boolean", "text") else self.is_number(name)
        return [*guards, self.is_within(name, span or (-limits.MAGNITUDE, limits.MAGNITUDE))]

    # Booleans

    def boolean(self, name: str) -> Node:
        """Return the SQL for a column of booleans, in the form that can be compared with a boolean literal."""
        return self.column(name)

    def boolean_is_in(self, name: str, values: Collection[bool]) -> Node:
        """Return the SQL test that a column of booleans has one of these values."""
        return among(self.boolean(name), [self.boolean_literal(value) for value in values])

    def lacks_boolean(self, name: str) -> Node:
        """Return the SQL test that a column of booleans is neither true nor false, as when it is null."""
        return is_null(self.column(name))

    def spellings_of(self, value: bool) -> list[Node]:
        """Return SQL literals for the ways to spell true or false, such as '1' and 'yes', trimmed and in lower case."""
        digit = str(int(value))
        return list(map(text, [digit, f"{digit}.0", *(word for word, x in BOOLEAN_WORDS.items() if x == digit)]))

    def boolean_literal(self, value: bool) -> Node:
        """Return the SQL literal for true or false."""
        return exp.Boolean(this=value)

    # Text

    def key(self, name: str, *, may_hold_spaces: bool = False) -> Node:
        """Return the SQL for the column `name` as text that is trimmed and in lower case, for comparing with labels.

        With `may_hold_spaces`, runs of spaces inside the text are sure to become one space too. Without it, only some
        databases do that.
        """
        value = self.plain_text(name) if self.kind(name) == "text" else self.as_text(name)
        if self.spaces:
            return exp.Lower(this=exp.Trim(this=self.regex_replaced(value, self.spaces, " ")))
        if may_hold_spaces:
            value = self.with_plain_spaces(value)
            # Each space becomes a pair of marks, and the marks between two spaces cancel.
            for old, new in [(" ", "\x01\x02"), ("\x02\x01", ""), ("\x01\x02", " ")]:
                value = call("REPLACE", value, self.invisible_text(old), self.invisible_text(new))
            return exp.Lower(this=exp.Trim(this=value))
        return exp.Lower(this=self.trimmed(value))

    def regex_replaced(self, node: Node, pattern: str, new: str) -> Node:
        """Return the SQL that replaces every match of the regular expression in the node's text with `new`."""
        return call("REGEXP_REPLACE", node, text(pattern), text(new))

    def invisible_text(self, characters: str) -> Node:
        """Return the SQL for a string of invisible characters, by their codes unless all are plain spaces."""
        if not characters.strip(" "):
            return text(characters)
        return self.concatenated([self.character(ord(each)) for each in characters])

    def with_plain_spaces(self, node: Node) -> Node:
        """Return the SQL for the node's text with tabs, line ends and non-breaking spaces turned into plain spaces."""
        return call("TRANSLATE", node, self.invisible_text(OTHER_SPACES), text(" " * len(OTHER_SPACES)))

    def trimmed(self, node: Node) -> Node:
        """Return the SQL for the node's text without spaces, tabs, line ends or non-breaking spaces at either end."""
        return exp.Trim(this=self.with_plain_spaces(node))

    def without_last_zeros(self, node: Node) -> Node:
        """Return the SQL for the node's text without its trailing zeros, so that '1.00' becomes '1.'."""
        return call("RTRIM", node, text("0"))

    def plain_text(self, name: str) -> Node:
        """Return the SQL for a column as text, where the column is known not to hold dates."""
        return self.as_text(name)

    def as_text(self, name: str) -> Node:
        """Return the SQL for a column of any type as text. Dates are in ISO 8601, whatever the session's settings."""
        return self.cast(self.column(name), "text")

    def matches(self, node: Node, glob: str) -> Node:
        """Return the SQL test that all of the node's text matches `glob`, which may have `*`, `?` and `[sets]`."""
        pattern = f"^{glob}$".replace("?", ".").replace("*", ".*")
        return self.matches_regex(node, pattern)

    def matches_regex(self, node: Node, pattern: str) -> Node:
        """Return the SQL test that the node's text matches a regular expression that is anchored at its start."""
        return exp.RegexpLike(this=node, expression=text(pattern))

    def binary_collated(self, node: Node) -> Node:
        """Return the SQL for the node's text under a collation that takes no two different letters for the same one."""
        return node

    # Dates

    def day(self, name: str) -> Node:
        """Return the SQL for the day of a column that holds dates, timestamps, or either as ISO text."""
        return self.cast(self.column(name), "date")

    def day_of_iso(self, node: Node) -> Node:
        """Return the SQL that turns text such as '2026-01-31' into a day."""
        return self.cast(node, "date")

    def day_literal(self, day: date) -> Node:
        """Return the SQL for a fixed day, in the form that can be compared with a column's `day`."""
        return self.day_of_iso(text(day.isoformat()))

    def week(self, day: Node) -> Node:
        """Return SQL that has one value for the days from a Monday to its Sunday, whatever the session's settings."""
        return call("DATE_TRUNC", text("week"), day)

    def month(self, day: Node) -> Node:
        """Return SQL whose value is the same for all days of one calendar month."""
        return call("DATE_TRUNC", text("month"), day)

    # Windows

    def ordered(self, node: Node, descending: bool = False) -> Node:
        """Return an ORDER BY item for the node, which leaves nulls wherever the database puts them by default.

        No NULLS FIRST or NULLS LAST is written, since a row with a null gets no decision and so its rank does not
        matter.
        """
        nulls = self.grammar.NULL_ORDERING
        first = nulls != "nulls_are_last" and (nulls == "nulls_are_small") != descending
        return exp.Ordered(this=node, desc=descending or None, nulls_first=first)
