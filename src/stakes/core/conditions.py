"""This module parses conditions on a case, such as `amount > 100 and region in ('north', 'east')`, into trees.

A condition is never run as code.
"""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import date
from fractions import Fraction
from typing import Literal

from stakes.core import expression
from stakes.core.errors import StakesError, quoted
from stakes.core.expression import Call, Expression, Name


@dataclass(frozen=True)
class Comparison:
    """A comparison is one test within a condition. `left` always reads a column.

    Where `right` is text or a date, `left` is just a column. Text is compared only by `==` and `!=`.
    """

    left: Name | Call
    operator: str
    right: Expression | str | date

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the columns that either side reads, those of the left side first."""
        sides = (side for side in (self.left, self.right) if isinstance(side, Name | Call))
        return tuple(dict.fromkeys(name for side in sides for name in expression.names(side)))


@dataclass(frozen=True)
class Logic:
    """This joins conditions by `and` or `or`, or negates one. `x in (a, b)` is the `or` of `x == a` and `x == b`."""

    operator: Literal["and", "or", "not"]
    operands: tuple["Condition", ...]


Condition = Comparison | Logic
_Operand = Expression | str | date

# For each operator, the one that says the same once the two sides are swapped.
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}
_KEYWORDS = ("and", "or", "not", "in")
_DATE_LIKE = r"\d{4}[-/]\d\d?[-/]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4}"
_DATE_ADVICE = "Write a date in quotes, year first and with no time, as in '2025-01-31'."
_HINTS = {
    "=": "Write == to test for equality.",
    "<>": "Write != for 'differs from'.",
    "&": "Write the word and.",
    "|": "Write the word or.",
    **dict.fromkeys("'\"", "Its closing quote is missing."),
    **dict.fromkeys("\u2018\u2019\u201c\u201d", "Use straight quotes."),
}


def parse_condition(text: str, where: str) -> Condition:
    """Return the tree of a condition that the user typed. `where` names its option or place, for any error."""
    with expression.explaining_failure(text, where):
        parser = _Parser(text)
        tree = parser.disjunction(0)
        parser.finish()
    return tree


def comparisons(tree: Condition) -> Iterator[Comparison]:
    """Yield every comparison in the condition, from left to right."""
    if isinstance(tree, Comparison):
        yield tree
    else:
        for operand in tree.operands:
            yield from comparisons(operand)


def columns(tree: Condition) -> list[str]:
    """Return the names of the columns that the condition reads, each once."""
    return list(dict.fromkeys(name for each in comparisons(tree) for name in each.columns))


def without_ranking(tree: Condition, ranked: Collection[str], *, is_negated: bool = False) -> Condition | None:
    """Return the part of a condition that can hold without a test such as `<` or `>=` on the `ranked` columns.

    For the column `points`, that part of `points < 500 or age < 18` is `age < 18`. It is None if there is no such part.
    `is_negated` says that the condition stands under a `not`, where `and` and `or` swap their roles.
    """
    if isinstance(tree, Comparison):
        ranks = tree.operator not in ("==", "!=") and any(name in ranked for name in tree.columns)
        return None if ranks else tree
    is_negated ^= tree.operator == "not"
    parts = [without_ranking(each, ranked, is_negated=is_negated) for each in tree.operands]
    kept = tuple(each for each in parts if each is not None)
    needs_all = (tree.operator == "and") != is_negated
    return None if not kept or (needs_all and len(kept) < len(parts)) else Logic(tree.operator, kept)


class _Parser(expression.Parser):
    """This parser reads conditions. It leaves the arithmetic on each side of a comparison to its base class."""

    token = re.compile(
        rf"""\s*(?:(?P<text>'(?:[^']|'')*'|"(?:[^"]|"")*")|(?P<date>{_DATE_LIKE})"""
        rf"|{expression.VALUE_TOKENS}|(?P<mark>[<>=!]=|<>|\S))"
    )
    grammar = (
        "A condition compares columns, numbers, and text or ISO dates in quotes, by < <= > >= == != or in (...), "
        "and joins comparisons by and, or and not."
    )

    def __init__(self, text: str) -> None:
        """Split the text into tokens and mark the keywords. Raise if a date has no quotes."""
        super().__init__(text)
        for place, (kind, word) in enumerate(self.tokens):
            if kind == "date":  # As arithmetic, 2025-01-31 would be 1993.
                raise StakesError(f"{quoted(word)} has no quotes. {_DATE_ADVICE}")
            if kind == "name" and word.lower() in _KEYWORDS:
                self.tokens[place] = ("mark", word.lower())

    def unexpected(self) -> StakesError:
        """Return the error for an unexpected next token, with a hint for a common slip such as `=` for `==`."""
        if self.tokens and (hint := _HINTS.get(token := self.tokens[-1][1])):
            return StakesError(f"{quoted(token)} is not expected there. {hint}")
        return super().unexpected()

    def disjunction(self, depth: int) -> Condition:
        """Parse one or more conditions joined by `or`. `depth` is how deeply they are nested."""
        parts = [self.conjunction(depth)]
        while self.take(["or"]):
            parts.append(self.conjunction(depth))
        return _joined("or", parts)

    def conjunction(self, depth: int) -> Condition:
        """Parse one or more conditions joined by `and`. `depth` is how deeply they are nested."""
        parts = [self.simple_condition(depth)]
        while self.take(["and"]):
            parts.append(self.simple_condition(depth))
        return _joined("and", parts)

    def simple_condition(self, depth: int) -> Condition:
        """Parse a negation, a condition in brackets, an `in` test, or a chain of comparisons such as `1 < a < b`."""
        self.check_depth(depth)
        if self.take(["not"]):
            return Logic("not", (self.simple_condition(depth + 1),))
        if self.opens_condition():
            self.take("(")
            inner = self.disjunction(depth + 1)
            self.close()
            return inner
        left = self.operand(depth)
        is_negated = self.take(["not"])
        if self.take(["in"]):
            among = _joined("or", [_checked_comparison(left, "==", each) for each in self.value_list(depth)])
            return Logic("not", (among,)) if is_negated else among
        chain: list[Condition] = []
        while not is_negated and (operator := self.take(_MIRRORED)):
            right = self.operand(depth)
            chain.append(_checked_comparison(left, operator, right))
            left = right
        if not chain:
            raise self.unexpected()
        return _joined("and", chain)

    def opens_condition(self) -> bool:
        """Return whether the next token is a bracket around a condition, as in `(a > 1 or b > 1)`.

        The bracket of `(a + b) > 1` is not, since it holds only arithmetic.
        """
        level = 0
        for kind, text in reversed(self.tokens):
            mark = text if kind == "mark" else None
            level += (mark == "(") - (mark == ")")
            if level <= 0:
                break
            if mark in _MIRRORED or mark in _KEYWORDS:
                return True
        return False

    def value_list(self, depth: int) -> list[_Operand]:
        """Parse the bracketed list of values that follows `in`."""
        if not self.take("("):
            raise self.unexpected()
        items = [self.operand(depth)]
        while self.take_comma():
            items.append(self.operand(depth))
        self.close()
        return items

    def operand(self, depth: int) -> _Operand:
        """Parse one side of a comparison: an arithmetic expression, or text or an ISO date in quotes."""
        if not self.tokens or self.tokens[-1][0] != "text":
            return expression.substitute(self.sum(depth), {})
        written = self.tokens.pop()[1]
        text = written[1:-1].replace(written[0] * 2, written[0])
        if not re.fullmatch(rf"(?:{_DATE_LIKE})(?:[T ]\d\d?:.*)?", text.strip()):
            return text
        try:
            return date.fromisoformat(text.strip())
        except ValueError:
            raise StakesError(f"{quoted(text)} is not an ISO date. {_DATE_ADVICE}") from None


def _joined(operator: Literal["and", "or"], parts: list[Condition]) -> Condition:
    """Return the conditions joined by the operator, or the condition itself if there is just one."""
    return parts[0] if len(parts) == 1 else Logic(operator, tuple(parts))


def _checked_comparison(left: _Operand, operator: str, right: _Operand) -> Comparison:
    """Return a `Comparison` that has a column on its left, swapping the sides and mirroring the operator if need be.

    Raise if neither side has a column, if text is compared by order, or if text or a date is compared with arithmetic.
    A whole number too long for a double becomes text, where it is tested for equality with a column.
    """
    if not isinstance(left, Name | Call):
        if not isinstance(right, Name | Call):
            raise StakesError("a comparison names no column. A name with spaces goes in `backticks`, not in quotes.")
        return _checked_comparison(right, _MIRRORED[operator], left)
    is_equality = operator in ("==", "!=")
    if isinstance(right, str | date) and not isinstance(left, Name):
        raise StakesError(f"{quoted(right)} is in quotes, so it can be compared only with a column as it stands.")
    if isinstance(right, str) and not is_equality:
        raise StakesError(f"{quoted(right)} is text, which has no order. Write a number without quotes. {_DATE_ADVICE}")
    # As doubles, two long identifiers could be the same number.
    is_identifier = isinstance(right, Fraction) and right.denominator == 1 and abs(right) >= 2**53
    return Comparison(left, operator, str(right) if is_identifier and is_equality and isinstance(left, Name) else right)
