"""Short ways to build SQLGlot's trees.

Spellings of a double that a database reads back exactly.
"""

import math
from collections.abc import Iterable, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

from sqlglot import exp

from stakes.core import limits

Node = Any  # SQLGlot's classes for expressions differ between its versions.
Branch = tuple[Node, Node]  # WHEN and THEN

# A database nests each AND of a chain inside the next, and SQLite stops at a depth of 1,000.
_LONGEST_CHAIN = 100


def integer(value: int) -> Node:
    return exp.Literal.number(value)


def numeral(digits: str) -> Node:
    literal = exp.Literal(this=digits.lstrip("-"), is_string=False)
    return exp.Neg(this=literal) if digits.startswith("-") else literal


def text(value: str) -> Node:
    """Text of our own. The user's goes through `Dialect.label`."""
    return exp.Literal.string(value)


def call(function: str, *arguments: Node) -> Node:
    """A function that SQLGlot writes as it is given."""
    return exp.Anonymous(this=function, expressions=list(arguments))


def is_present(node: Node) -> Node:
    return exp.Is(this=node, expression=exp.Not(this=exp.Null()))


def is_null(node: Node) -> Node:
    return exp.Is(this=node, expression=exp.Null())


def among(node: Node, literals: Sequence[Node]) -> Node:
    distinct = list(dict.fromkeys(literals))
    return exp.In(this=node, expressions=distinct) if len(distinct) > 1 else exp.EQ(this=node, expression=distinct[0])


def negation(test: Node) -> Node:
    """In brackets, as a setting of MySQL's would otherwise negate just the first operand."""
    if isinstance(test, exp.EQ):
        return exp.NEQ(this=test.this, expression=test.expression)
    return exp.Not(this=bracketed(test, (exp.Expression,)))


def case(branches: Sequence[Branch], default: Node = None) -> Node:
    ifs = [exp.If(this=test, true=result) for test, result in branches]
    if isinstance(default, exp.Case) and not default.this:
        ifs, default = [*ifs, *default.args["ifs"]], default.args.get("default")
    return exp.Case(ifs=ifs, default=default) if ifs else default


def all_of(tests: Iterable[Node]) -> Node:
    parts = [exp.Paren(this=test) if isinstance(test, exp.Or) else test for test in tests]
    if len(parts) > _LONGEST_CHAIN:
        starts = range(0, len(parts), _LONGEST_CHAIN)
        return all_of(exp.Paren(this=all_of(parts[start : start + _LONGEST_CHAIN])) for start in starts)
    return exp.and_(*parts, copy=False, wrap=False)


def any_of(tests: Iterable[Node]) -> Node:
    return exp.or_(*tests, copy=False, wrap=False)


def bracketed(node: Node, kinds: tuple[type, ...] = (exp.Binary,)) -> Node:
    """A tuple of one is the same text as brackets, but SQLGlot keeps it on one line where it fits."""
    return exp.Tuple(expressions=[node]) if isinstance(node, kinds) else node


def digits(value: float) -> str:
    return repr(float(value) + 0.0).replace("e+", "e")


def is_short(value: float) -> bool:
    """Whether one division gives the double, and it is far enough from halfway to survive being rounded twice."""
    _, figures, exponent = Decimal(repr(float(value))).normalize().as_tuple()
    error = abs(Fraction(repr(float(value))) - Fraction(value))
    is_clear = len(figures) <= 15 and -22 <= int(exponent) <= 15 - len(figures) and error <= 0.49 * math.ulp(value)
    return is_clear or abs(value) == limits.MAGNITUDE


def binary_fraction(value: float) -> Node:
    """A whole number scaled by powers of two, which involves no rounding."""
    mantissa, power = math.frexp(value)
    node: Node = exp.cast(integer(int(mantissa * 2**53)), "double")
    power -= 53
    while power:
        step = min(abs(power), 62)
        scale = integer(2**step)
        node = exp.Mul(this=node, expression=scale) if power > 0 else exp.Div(this=node, expression=scale, typed=True)
        power -= step if power > 0 else -step
    return bracketed(node)
