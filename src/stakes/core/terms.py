"""Per-case formulas as trees.

A rule or a sum is written once as a `Term`. NumPy, Spark and SQL each translate the same tree, which is why
they agree at the threshold.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import reduce
from typing import Any, Literal

from stakes.core.expression import Call, Expression, Name

Operation = Literal[
    "number",  # value: an int or a float
    "column",  # value: the name of a numeric column
    "code",  # value: the name of a column of small integers, such as the outcome or the fold
    "+",
    "-",
    "*",
    "/",
    ">=",
    ">",
    "==",
    "and",
    "or",
    "min",
    "max",
    "abs",
    "sign",
    "sqrt",
    "exp",
    "log",
    "whole",  # a number that is not negative, rounded down to an integer
    "where",  # condition, value if true, value if false
    "select",  # index, then one option for each value of the index
    "lookup",  # value: a table; the operand is the position in it
    "step",  # value: (cuts, levels); the level is levels[number of cuts <= operand]
    "ramp",  # value: (xs, ys, slopes); ys[i] + (x - xs[i]) * slopes[i] for the last xs[i] <= x; ys[0] below xs[0]
    # Just the operand, which reads text as numbers. SQL reads the text itself, and so is written from the value.
    "condition",  # value: a Condition
    "by label",  # value: a ByLabel
]
AS_OPERAND = ("condition", "by label")


@dataclass(eq=False)
class Term:
    """`uses` counts the terms built on this one. Values of a term used once need not be kept."""

    operation: Operation
    operands: tuple["Term", ...] = ()
    value: Any = None
    uses: int = field(default=0, init=False, repr=False)

    def __post_init__(self) -> None:
        for operand in self.operands:
            operand.uses += 1

    @property
    def constant(self) -> float | None:
        return self.value if self.operation == "number" else None

    def __add__(self, other: "Operand") -> "Term":
        right = as_term(other)
        return self if right.constant == 0 else right if self.constant == 0 else _arithmetic("+", self, right)

    def __sub__(self, other: "Operand") -> "Term":
        right = as_term(other)
        return self if right.constant == 0 else _arithmetic("-", self, right)

    def __rsub__(self, other: float) -> "Term":
        return as_term(other) - self

    def __mul__(self, other: "Operand") -> "Term":
        right = as_term(other)
        if 0 in (self.constant, right.constant):
            return number(0)
        return self if right.constant == 1 else right if self.constant == 1 else _arithmetic("*", self, right)

    def __truediv__(self, other: "Operand") -> "Term":
        return self if as_term(other).constant == 1 else apply("/", self, other)

    def __rtruediv__(self, other: float) -> "Term":
        return apply("/", other, self)

    def __ge__(self, other: "Operand") -> "Term":
        return apply(">=", self, other)

    def __gt__(self, other: "Operand") -> "Term":
        return apply(">", self, other)

    def __le__(self, other: "Operand") -> "Term":
        return apply(">=", other, self)

    def __lt__(self, other: "Operand") -> "Term":
        return apply(">", other, self)

    def __and__(self, other: "Term | None") -> "Term":
        return self if other is None else apply("and", self, other)

    def __or__(self, other: "Term") -> "Term":
        return apply("or", self, other)

    def equals(self, other: "Operand") -> "Term":
        if self.operation == "where" and type(other) is int:
            test, yes, no = self.operands
            if yes.constant == other and no.constant not in (None, other):
                return test
        return apply("==", self, other)

    def __bool__(self) -> bool:
        raise TypeError("A term has a value for each case, not one truth value.")


Operand = Term | float | Fraction


def number(value: float | Fraction) -> Term:
    return Term("number", value=value if type(value) is int else float(value))


def column(name: str) -> Term:
    return Term("column", value=name)


def code(name: str) -> Term:
    return Term("code", value=name)


def as_term(operand: Operand) -> Term:
    return operand if isinstance(operand, Term) else number(operand)


def apply(operation: Operation, *operands: Operand) -> Term:
    return Term(operation, tuple(map(as_term, operands)))


def _arithmetic(operation: Operation, left: Term, right: Term) -> Term:
    a, b = left.constant, right.constant
    if a is None or b is None:
        return apply(operation, left, right)
    return number(a + b if operation == "+" else a - b if operation == "-" else a * b)


def fold(operation: Operation, operands: Iterable[Operand]) -> Term:
    """One operation over many operands, as a balanced tree so that long lists stay shallow."""
    items = [as_term(operand) for operand in operands]
    if len(items) == 1:
        return items[0]
    middle = (len(items) + 1) // 2
    left, right = fold(operation, items[:middle]), fold(operation, items[middle:])
    return left + right if operation == "+" else left * right if operation == "*" else apply(operation, left, right)


def clip(term: Term, low: float, high: float) -> Term:
    return apply("min", apply("max", term, low), high)


def where(condition: Term, yes: Operand, no: Operand) -> Term:
    return apply("where", condition, yes, no)


def first_that_holds(tests: Sequence[Term], options: Sequence[int]) -> Term:
    """The option of the first test that holds, or else the last option."""
    chosen = number(options[-1])
    for test, option in zip(reversed(tests), reversed(options[:-1]), strict=True):
        chosen = where(test, option, chosen)
    return chosen


def select(index: Term, options: Sequence[Operand]) -> Term:
    terms = [as_term(option) for option in options]
    if all(term is terms[0] for term in terms):
        return terms[0]
    return terms[int(index.constant)] if index.constant is not None else apply("select", index, *terms)


def lookup(index: Term, table: Any) -> Term:
    """`table` is a sequence or array of all integers or all floats."""
    if index.constant is not None or len(table) == 1:
        entry = table[int(index.constant or 0)]
        return number(entry.item() if hasattr(entry, "item") else entry)
    return Term("lookup", (index,), table)


def step(term: Term, cuts: Any, levels: Any) -> Term:
    return Term("step", (term,), (cuts, levels)) if len(cuts) else lookup(number(0), levels)


def ramp(term: Term, xs: Sequence[float], ys: Sequence[float]) -> Term:
    """Straight lines between the points, and level beyond them."""
    slopes = [(y1 - y0) / (x1 - x0) for x0, x1, y0, y1 in zip(xs, xs[1:], ys, ys[1:], strict=False)]
    return Term("ramp", (term,), (tuple(xs), tuple(ys), (*slopes, 0.0)))


def from_expression(tree: Expression) -> Term:
    """An expression whose remaining names are all columns."""
    if isinstance(tree, Fraction):
        return number(tree)
    if isinstance(tree, Name):
        return column(tree.text)
    if tree.function == "*":
        divisors = [part.operands[0] for part in tree.operands if _is_inverse(part) and isinstance(part, Call)]
        factors = [part for part in tree.operands if not _is_inverse(part)] or [Fraction(1)]
        product = fold("*", map(from_expression, factors))
        return product / fold("*", map(from_expression, divisors)) if divisors else product
    operands = [from_expression(operand) for operand in tree.operands]
    match tree.function:
        case "inverse":
            return 1.0 / operands[0]
        case "abs":
            return apply("abs", operands[0])
        case _:
            return fold("+" if tree.function == "+" else "min" if tree.function == "min" else "max", operands)


def _is_inverse(tree: Expression) -> bool:
    return isinstance(tree, Call) and tree.function == "inverse"


def all_of(*conditions: Term | None) -> Term | None:
    present = [condition for condition in conditions if condition is not None]
    return reduce(Term.__and__, present) if present else None
