"""Spellings of a double that a database reads back exactly."""

import math
from decimal import Decimal
from fractions import Fraction

from sqlglot import exp

from stakes.backends.sql.nodes import Node, bracketed, integer
from stakes.core import limits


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
