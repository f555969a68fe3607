"""These helpers build nodes of SQLGlot's syntax trees, and spell doubles so that a database reads them back exactly."""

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
    """Return the SQL literal for a whole number."""
    return exp.Literal.number(value)


def numeral(digits: str) -> Node:
    """Return a numeric SQL literal with exactly this spelling, which may start with a minus sign."""
    literal = exp.Literal(this=digits.lstrip("-"), is_string=False)
    return exp.Neg(this=literal) if digits.startswith("-") else literal


def text(value: str) -> Node:
    """Return a SQL string literal for our own text. The user's text must go through `Dialect.label` instead."""
    return exp.Literal.string(value)


def call(function: str, *arguments: Node) -> Node:
    """Return a call of a SQL function, which SQLGlot writes under this very name and does not translate."""
    return exp.Anonymous(this=function, expressions=list(arguments))


def is_present(node: Node) -> Node:
    """Return the SQL test `node IS NOT NULL`."""
    return exp.Is(this=node, expression=exp.Not(this=exp.Null()))


def is_null(node: Node) -> Node:
    """Return the SQL test `node IS NULL`."""
    return exp.Is(this=node, expression=exp.Null())


def among(node: Node, literals: Sequence[Node]) -> Node:
    """Return the SQL test `node IN (literals)`, or `node = literal` if there is only one distinct literal."""
    distinct = list(dict.fromkeys(literals))
    return exp.In(this=node, expressions=distinct) if len(distinct) > 1 else exp.EQ(this=node, expression=distinct[0])


def negation(test: Node) -> Node:
    """Return the SQL for NOT `test`, where `a = b` becomes `a <> b`.

    Any other test is put in brackets, as a setting of MySQL's would otherwise negate just its first operand.
    """
    if isinstance(test, exp.EQ):
        return exp.NEQ(this=test.this, expression=test.expression)
    return exp.Not(this=bracketed(test, (exp.Expression,)))


def case(branches: Sequence[Branch], default: Node = None) -> Node:
    """Return a SQL CASE with these (WHEN, THEN) branches, or just `default` if there are none.

    A default that is itself such a CASE is merged in as further branches. None leaves out the ELSE.
    """
    ifs = [exp.If(this=test, true=result) for test, result in branches]
    if isinstance(default, exp.Case) and not default.this:
        ifs, default = [*ifs, *default.args["ifs"]], default.args.get("default")
    return exp.Case(ifs=ifs, default=default) if ifs else default


def all_of(tests: Iterable[Node]) -> Node:
    """Return the tests joined by AND. A very long chain is bracketed in groups, so that it does not nest too deeply."""
    parts = [exp.Paren(this=test) if isinstance(test, exp.Or) else test for test in tests]
    if len(parts) > _LONGEST_CHAIN:
        starts = range(0, len(parts), _LONGEST_CHAIN)
        return all_of(exp.Paren(this=all_of(parts[start : start + _LONGEST_CHAIN])) for start in starts)
    return exp.and_(*parts, copy=False, wrap=False)


def any_of(tests: Iterable[Node]) -> Node:
    """Return the tests joined by OR."""
    return exp.or_(*tests, copy=False, wrap=False)


def bracketed(node: Node, kinds: tuple[type, ...] = (exp.Binary,)) -> Node:
    """Return the node in brackets if it is of one of these `kinds`, and otherwise as it is."""
    # A tuple of one is the same text as brackets, but SQLGlot keeps it on one line where it fits.
    return exp.Tuple(expressions=[node]) if isinstance(node, kinds) else node


def digits(value: float) -> str:
    """Return the shortest decimal text that reads back as exactly this double."""
    return repr(float(value) + 0.0).replace("e+", "e")


def is_short(value: float) -> bool:
    """Return whether the double's decimal spelling is short enough for even a careless parser to read it exactly.

    It is if one multiplication or division by a power of ten gives the double, and the decimal is far enough from
    halfway between two doubles to survive being rounded twice.
    """
    _, figures, exponent = Decimal(repr(float(value))).normalize().as_tuple()
    error = abs(Fraction(repr(float(value))) - Fraction(value))
    is_clear = len(figures) <= 15 and -22 <= int(exponent) <= 15 - len(figures) and error <= 0.49 * math.ulp(value)
    return is_clear or abs(value) == limits.MAGNITUDE


def binary_fraction(value: float) -> Node:
    """Return SQL for exactly this double, as a whole number scaled by powers of two, which involves no rounding."""
    mantissa, power = math.frexp(value)
    node: Node = exp.cast(integer(int(mantissa * 2**53)), "double")
    power -= 53
    while power:
        step = min(abs(power), 62)
        scale = integer(2**step)
        node = exp.Mul(this=node, expression=scale) if power > 0 else exp.Div(this=node, expression=scale, typed=True)
        power -= step if power > 0 else -step
    return bracketed(node)
