"""What differs between databases. `vendors` says where each departs from the usual way."""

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
from stakes.core.labels import BOOLEAN_WORDS

_ONE_LINE = 160
_MOST_DIGITS = 38
NUMERAL = "^ *[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)? *$"
# Tabs, line ends and the non-breaking spaces, for a database that has no pattern for every kind of space.
OTHER_SPACES = "\t\n\r\xa0\u202f"


class Dialect:
    name: ClassVar[str]
    # The names that need no quotes, where the database changes their case and then minds it.
    plain_name: ClassVar[str | None] = None
    # Characters that no name can hold.
    not_in_names: ClassVar[str] = ""
    # Characters that a setting or a client may act on inside quotes. A label gives them by their codes.
    unsafe_in_text: ClassVar[str | None] = None
    extremes: ClassVar[Mapping[str, str]] = {"min": "LEAST", "max": "GREATEST"}
    substring_function: ClassVar[str] = "SUBSTR"
    scope: ClassVar[Scope] = Subqueries()
    nesting: ClassVar[Nesting] = Nesting(0, {})
    # A regular expression for a run of spaces of any kind, if the database can replace those.
    spaces: ClassVar[str | None] = None
    may_lower_only_ascii: ClassVar[bool] = False
    has_empty_text: ClassVar[bool] = True
    has_32_bit_numbers: ClassVar[bool] = True
    has_try_cast: ClassVar[bool] = False
    reads_booleans_in_text: ClassVar[bool] = False
    # The size of the longest statement that the vendor's manual allows by default, and what that counts.
    most: ClassVar[tuple[int, Literal["bytes", "characters"]] | None] = None

    def __init__(
        self,
        stored_names: Mapping[str, str] | None = None,
        kinds: Mapping[str, ColumnKind] | None = None,
        booleans_in_text: Collection[str] = (),
    ) -> None:
        """`stored_names` has the table's spelling of each name that it does not spell as the policy does."""
        self._stored_names, self._booleans_in_text = stored_names or {}, booleans_in_text
        self._kinds: dict[str, ColumnKind] = {**(kinds or {}), **dict.fromkeys(booleans_in_text, "boolean")}

    @cached_property
    def grammar(self) -> Any:
        return sqlglot.Dialect.get_or_raise(self.name)

    def write(self, node: Node) -> str:
        line: str = node.sql(self.grammar)
        if self.most and not self._fits(line):
            raise StakesError(
                f"This policy's SQL is {self._size(line):,} {self.most[1]} long, and {self.name} allows a statement "
                f"{self.most[0]:,}. Use `stakes apply`, or make a smaller rule: with fewer segments, or with "
                f"{Arg.CALIBRATE.given('sigmoid')}."
            )
        # To lay it out would change a name or a label that has a line break of its own.
        if len(line) <= _ONE_LINE or "\n" in line:
            return line
        lines = re.sub(r"\n *THEN ", " THEN ", node.sql(self.grammar, pretty=True, max_text_width=_ONE_LINE))
        return lines if self._fits(lines) else line

    def _size(self, written: str) -> int:
        return len(written.encode() if self.most and self.most[1] == "bytes" else written)

    def _fits(self, written: str) -> bool:
        return self.most is None or self._size(written) <= self.most[0]

    def kind(self, name: str) -> ColumnKind | None:
        return self._kinds.get(name)

    def unless(self, test: Node) -> Node:
        """True where the test is false or null."""
        return exp.Is(this=bracketed(test, (exp.Expression,)), expression=exp.Not(this=exp.true()))

    # Names and labels

    @staticmethod
    def fold(name: str) -> str:
        """How the database stores a name that was given without quotes."""
        return name.upper()

    @classmethod
    def folded_names(cls, names: Collection[str]) -> dict[str, str]:
        """Two columns that differ only in case must have been quoted, so they are left alone."""
        folded = {name: cls.fold(name) for name in names if cls.plain_name and re.fullmatch(cls.plain_name, name)}
        spellings = Counter(folded.values())
        return {name: stored for name, stored in folded.items() if spellings[stored] == 1}

    def column(self, name: str) -> Node:
        """Always in quotes, so that a reserved word such as `user` is a column too."""
        self._refuse_any("\0" + self.not_in_names, name, "name")
        column = exp.Column(this=exp.Identifier(this=self._stored_names.get(name, name), quoted=True))
        if name not in self._booleans_in_text or self.reads_booleans_in_text:
            return column
        key = type(self)(self._stored_names, {name: "text"}).key(name)
        return case([(among(key.copy(), self.spellings_of(value)), self.truth(value)) for value in (True, False)])

    def label(self, value: str) -> Node:
        self._refuse_any("\0", value, "label")
        pieces = re.split(f"({self.unsafe_in_text})", value) if self.unsafe_in_text else [value]
        parts = [self.character(ord(x)) if place % 2 else self.string(x) for place, x in enumerate(pieces) if x]
        return self.concatenated(parts) if len(parts) > 1 else parts[0] if parts else self.string("")

    def sought(self, value: str) -> Node:
        """A label that a column is compared with."""
        return self.label(value)

    def _refuse_any(self, characters: str, value: str, kind: str) -> None:
        if refused := next((x for x in characters if x in value), None):
            raise StakesError(f"{self.name} cannot hold {quoted(refused)} in a {kind}, as {quoted(value)} does.")

    def string(self, value: str) -> Node:
        return text(value)

    def character(self, code: int) -> Node:
        return call("CHR", integer(code))

    def concatenated(self, parts: Sequence[Node]) -> Node:
        return bracketed(reduce(lambda left, right: exp.DPipe(this=left, expression=right), parts))

    # Numbers

    def cast(self, node: Node, kind: str) -> Node:
        return exp.Cast(this=node, to=exp.DataType.build(kind))

    def count(self, cases: int) -> Node:
        return integer(cases)

    def double(self, value: float) -> Node:
        """A literal that is exactly this double when it meets one. Without an exponent it would be a decimal."""
        spelling = digits(value)
        return numeral(spelling if "e" in spelling else spelling.removesuffix(".0") + "e0")

    def lone_double(self, value: float) -> Node:
        """As `double`, where there may be no other double to give it its type."""
        return self.double(value)

    def constant(self, value: Fraction) -> Node:
        """A number of a condition, beside a column as it stands. A decimal column meets a decimal exactly."""
        if value.denominator == 1 and abs(value) < 10**_MOST_DIGITS:
            return numeral(str(value))
        spelling = digits(float(value))
        return numeral(spelling) if is_short(float(value)) and "e" not in spelling else self.double(float(value))

    def twin_of(self, value: Fraction) -> float | None:
        """The other number that a 32-bit column stores for this one, and that `apply` reads as this one."""
        stored, decimal = twins(float(value))
        return stored if self.has_32_bit_numbers and stored != decimal == float(value) else None

    def forms_of(self, value: Fraction) -> list[Node]:
        """What a numeric column equals if it holds this number."""
        twin = self.twin_of(value)
        return [self.constant(value), *([] if twin is None else [self.double(twin)])]

    def number(self, name: str) -> Node:
        """A column as a double. Text that is no number is null."""
        if self.kind(name) == "boolean":
            return self.cast(self.cast(self.boolean(name), "int"), "double")
        return self.parsed(name) if self.kind(name) == "text" else self.cast(self.column(name), "double")

    def parsed(self, name: str) -> Node:
        if self.has_try_cast:
            return exp.TryCast(this=self.plain_text(name), to=exp.DataType.build("double"), safe=True)
        return case([(self.matches_regex(self.plain_text(name), NUMERAL), self.cast(self.column(name), "double"))])

    def compared(self, name: str) -> Node:
        """A column beside a double, which widens it without being told."""
        return self.number(name) if self.kind(name) in ("boolean", "text") else self.column(name)

    def exactly(self, name: str) -> Node:
        """As `compared`, where a long whole number must keep its last digits."""
        return self.compared(name)

    def is_number(self, name: str) -> list[Node]:
        """A test for a database that would take text such as NA for zero, if the table had that among numbers."""
        return []

    def is_within(self, name: str, span: tuple[float, float]) -> Node:
        low, high = (integer(bound) if isinstance(bound, int) else self.double(bound) for bound in span)
        return exp.Between(this=self.number(name), low=low, high=high)

    def is_usable(self, name: str, span: tuple[float, float] | None = None) -> list[Node]:
        """Tests that the column holds a number. It always has bounds, since NaN counts as larger than any other."""
        if self.kind(name) == "boolean" and not span:
            return [is_present(self.boolean(name))]
        guards = [] if self.kind(name) in ("boolean", "text") else self.is_number(name)
        return [*guards, self.is_within(name, span or (-limits.MAGNITUDE, limits.MAGNITUDE))]

    # Booleans

    def boolean(self, name: str) -> Node:
        """A column of booleans, to compare with `truth`."""
        return self.column(name)

    def is_either(self, name: str, values: Collection[bool]) -> Node:
        """Whether a column of booleans has one of these values."""
        return among(self.boolean(name), [self.truth(value) for value in values])

    def lacks_boolean(self, name: str) -> Node:
        return is_null(self.column(name))

    def spellings_of(self, value: bool) -> list[Node]:
        """In text that is trimmed and in lower case."""
        digit = str(int(value))
        return list(map(text, [digit, f"{digit}.0", *(word for word, x in BOOLEAN_WORDS.items() if x == digit)]))

    def truth(self, value: bool) -> Node:
        return exp.Boolean(this=value)

    # Text

    def key(self, name: str, *, may_hold_spaces: bool = False) -> Node:
        """A column as `name_key` gives a label. Runs of spaces inside matter only beside a label that has a space."""
        value = self.plain_text(name) if self.kind(name) == "text" else self.as_text(name)
        if self.spaces:
            return exp.Lower(this=exp.Trim(this=self.replaced(value, self.spaces, " ")))
        if may_hold_spaces:
            value = self.with_plain_spaces(value)
            # Each space becomes a pair of marks, and the marks between two spaces cancel.
            for old, new in [(" ", "\x01\x02"), ("\x02\x01", ""), ("\x01\x02", " ")]:
                value = call("REPLACE", value, self.coded(old), self.coded(new))
            return exp.Lower(this=exp.Trim(this=value))
        return exp.Lower(this=self.trimmed(value))

    def replaced(self, node: Node, pattern: str, new: str) -> Node:
        return call("REGEXP_REPLACE", node, text(pattern), text(new))

    def coded(self, characters: str) -> Node:
        """Characters that cannot be seen, by their codes."""
        if not characters.strip(" "):
            return text(characters)
        return self.concatenated([self.character(ord(each)) for each in characters])

    def with_plain_spaces(self, node: Node) -> Node:
        return call("TRANSLATE", node, self.coded(OTHER_SPACES), text(" " * len(OTHER_SPACES)))

    def trimmed(self, node: Node) -> Node:
        return exp.Trim(this=self.with_plain_spaces(node))

    def without_last_zeros(self, node: Node) -> Node:
        return call("RTRIM", node, text("0"))

    def plain_text(self, name: str) -> Node:
        """A column that is known not to hold dates, as text."""
        return self.as_text(name)

    def as_text(self, name: str) -> Node:
        """A column of any type as text. Dates are in ISO 8601, whatever the session's settings."""
        return self.cast(self.column(name), "text")

    def matches(self, node: Node, glob: str) -> Node:
        """`glob` has `*`, `?` and sets of characters in square brackets."""
        pattern = f"^{glob}$".replace("?", ".").replace("*", ".*")
        return self.matches_regex(node, pattern)

    def matches_regex(self, node: Node, pattern: str) -> Node:
        return exp.RegexpLike(this=node, expression=text(pattern))

    def distinct(self, node: Node) -> Node:
        """Text that equals no other, where a collation could take two letters for one."""
        return node

    # Dates

    def day(self, name: str) -> Node:
        """Of a column of dates, of timestamps, or of either as ISO text."""
        return self.cast(self.column(name), "date")

    def day_of_iso(self, node: Node) -> Node:
        return self.cast(node, "date")

    def day_literal(self, day: date) -> Node:
        return self.day_of_iso(text(day.isoformat()))

    def week(self, day: Node) -> Node:
        """Equal for the days from one Monday to its Sunday, whatever the session's settings."""
        return call("DATE_TRUNC", text("week"), day)

    def month(self, day: Node) -> Node:
        """Equal for the days of one month."""
        return call("DATE_TRUNC", text("month"), day)

    # Windows

    def ordered(self, node: Node, descending: bool = False) -> Node:
        """Nulls compete for nothing, so they stay where the database puts them, which takes no extra words."""
        nulls = self.grammar.NULL_ORDERING
        first = nulls != "nulls_are_last" and (nulls == "nulls_are_small") != descending
        return exp.Ordered(this=node, desc=descending or None, nulls_first=first)
