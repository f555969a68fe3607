"""What differs between databases. `vendors` says where each departs from the usual way."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import reduce
from typing import Any, ClassVar

import sqlglot
from sqlglot import exp

from stakes.backends.sql.doubles import digits
from stakes.backends.sql.nodes import Node, bracketed, call, integer, numeral, text
from stakes.backends.sql.scopes import Scope, Subqueries
from stakes.backends.sql.steps import Nesting
from stakes.core.errors import StakesError, quoted

_ONE_LINE = 160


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

    def __init__(self, stored_names: Mapping[str, str] | None = None) -> None:
        """`stored_names` has the table's spelling of each name that it does not spell as the policy does."""
        self._stored_names = stored_names or {}
        self.grammar: Any = sqlglot.Dialect.get_or_raise(self.name)

    def write(self, node: Node) -> str:
        line: str = node.sql(self.grammar)
        return line if len(line) <= _ONE_LINE else str(node.sql(self.grammar, pretty=True, max_text_width=_ONE_LINE))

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
        return exp.Column(this=exp.Identifier(this=self._stored_names.get(name, name), quoted=True))

    def label(self, value: str) -> Node:
        self._refuse_any("\0", value, "label")
        pieces = re.split(f"({self.unsafe_in_text})", value) if self.unsafe_in_text else [value]
        parts = [self.character(ord(x)) if place % 2 else self.string(x) for place, x in enumerate(pieces) if x]
        return parts[0] if len(parts) == 1 else self.concatenated(parts)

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

    def number(self, name: str) -> Node:
        return self.cast(self.column(name), "double")

    def compared(self, name: str) -> Node:
        """A column beside a double, which widens it without being told."""
        return self.column(name)

    def is_number(self, name: str) -> list[Node]:
        """Tests for a database that would cast text such as NA to zero."""
        return []

    def is_within(self, name: str, span: tuple[float, float]) -> Node:
        low, high = (integer(bound) if isinstance(bound, int) else self.double(bound) for bound in span)
        return exp.Between(this=self.number(name), low=low, high=high)

    # Groups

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

    def week(self, day: Node) -> Node:
        """Equal for the days from one Monday to its Sunday, whatever the session's settings. `day` is ISO text."""
        return call("DATE_TRUNC", text("week"), self.cast(day, "date"))

    def ordered(self, node: Node, descending: bool = False) -> Node:
        """Nulls compete for nothing, so they stay where the database puts them, which takes no extra words."""
        nulls = self.grammar.NULL_ORDERING
        first = nulls != "nulls_are_last" and (nulls == "nulls_are_small") != descending
        return exp.Ordered(this=node, desc=descending or None, nulls_first=first)
