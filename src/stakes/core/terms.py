"""A term is a formula that has a value for each case, held as a tree.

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
    # These two have the value of their operand, which reads text once it has been turned into numbers. A database reads
    # the text itself, so their SQL is written from `value`.
    "condition",  # value: a Condition
    "by label",  # value: a ByLabel
]
# The operations whose value is just that of their operand.
AS_OPERAND = ("condition", "by label")


@dataclass(eq=False)
class Term:
    """A term is one node of a per-case formula. Python's operators build larger terms from it, and compute nothing.

    `Operation` says what `operands` and `value` hold. `uses` counts the terms that are built on this one, since the
    values of a term that is used only once need not be kept.
    """

    operation: Operation
    operands: tuple["Term", ...] = ()
    value: Any = None
    uses: int = field(default=0, init=False, repr=False)

    def __post_init__(self) -> None:
        """Add 1 to the `uses` count of each operand, by which an evaluator knows which values are worth caching."""
        for operand in self.operands:
            operand.uses += 1

    @property
    def constant(self) -> float | None:
        """The number, if this term is a literal number, and otherwise None."""
        return self.value if self.operation == "number" else None

    def __add__(self, other: "Operand") -> "Term":
        """Return the sum of the terms, simplified if a side is 0, or both are constants."""
        right = as_term(other)
        return self if right.constant == 0 else right if self.constant == 0 else _arithmetic("+", self, right)

    def __sub__(self, other: "Operand") -> "Term":
        right = as_term(other)
        return self if right.constant == 0 else _arithmetic("-", self, right)

    def __rsub__(self, other: float) -> "Term":
        return as_term(other) - self

    def __mul__(self, other: "Operand") -> "Term":
        """Return the product of the terms, simplified if a side is 0 or 1, or both are constants."""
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
        """Return the test that both terms hold. None stands for no further condition."""
        return self if other is None else apply("and", self, other)

    def __or__(self, other: "Term") -> "Term":
        """Return the test that either term holds."""
        return apply("or", self, other)

    def equals(self, other: "Operand") -> "Term":
        """Return the per-case test that this term equals `other`. (`==` on terms compares their identity.)

        Asking whether `where(test, a, b)` equals `a` gives just `test`, if `a` and `b` are different constants.
        """
        if self.operation == "where" and type(other) is int:
            test, yes, no = self.operands
            if yes.constant == other and no.constant not in (None, other):
                return test
        return apply("==", self, other)

    def __bool__(self) -> bool:
        """Raise, so that using a term in an `if` by mistake does not go unnoticed."""
        raise TypeError("A term has a value for each case, not one truth value.")


Operand = Term | float | Fraction


def number(value: float | Fraction) -> Term:
    """Return a term that has this value for every case. An int stays an int, and anything else becomes a float."""
    return Term("number", value=value if type(value) is int else float(value))


def column(name: str) -> Term:
    """Return a term that reads the numeric column of this name."""
    return Term("column", value=name)


def code(name: str) -> Term:
    """Return a term that reads a column of small integer codes, such as each case's outcome or fold."""
    return Term("code", value=name)


def as_term(operand: Operand) -> Term:
    """Return the operand itself if it is a term, and otherwise a constant term for that number."""
    return operand if isinstance(operand, Term) else number(operand)


def apply(operation: Operation, *operands: Operand) -> Term:
    """Return the term that applies the operation to these operands, without simplifying it."""
    return Term(operation, tuple(map(as_term, operands)))


def _arithmetic(operation: Operation, left: Term, right: Term) -> Term:
    """Return the term for `+`, `-` or `*` of two terms, worked out to a number if both are constants."""
    a, b = left.constant, right.constant
    if a is None or b is None:
        return apply(operation, left, right)
    return number(a + b if operation == "+" else a - b if operation == "-" else a * b)


def fold(operation: Operation, operands: Iterable[Operand]) -> Term:
    """Return the operands combined by one binary operation, as a balanced tree so that long lists stay shallow."""
    items = [as_term(operand) for operand in operands]
    if len(items) == 1:
        return items[0]
    middle = (len(items) + 1) // 2
    left, right = fold(operation, items[:middle]), fold(operation, items[middle:])
    return left + right if operation == "+" else left * right if operation == "*" else apply(operation, left, right)


def clip(term: Term, low: float, high: float) -> Term:
    """Return a term that is this one held within the range from `low` to `high`."""
    return apply("min", apply("max", term, low), high)


def where(condition: Term, yes: Operand, no: Operand) -> Term:
    """Return a term that is `yes` for the cases where the condition holds, and `no` for the others."""
    return apply("where", condition, yes, no)


def first_that_holds(tests: Sequence[Term], options: Sequence[int]) -> Term:
    """Return a term that gives `options[i]` for the first `tests[i]` that holds, or else the last option.

    There is one more option than there are tests.
    """
    chosen = number(options[-1])
    for test, option in zip(reversed(tests), reversed(options[:-1]), strict=True):
        chosen = where(test, option, chosen)
    return chosen


def select(index: Term, options: Sequence[Operand]) -> Term:
    """Return a term that gives `options[index]` for each case, where the options may be terms themselves."""
    terms = [as_term(option) for option in options]
    if all(term is terms[0] for term in terms):
        return terms[0]
    return terms[int(index.constant)] if index.constant is not None else apply("select", index, *terms)


def lookup(index: Term, table: Any) -> Term:
    """Return a term that gives `table[index]` for each case.

    `table` is a sequence or array of all ints or all floats.
    """
    if index.constant is not None or len(table) == 1:
        entry = table[int(index.constant or 0)]
        return number(entry.item() if hasattr(entry, "item") else entry)
    return Term("lookup", (index,), table)


def step(term: Term, cuts: Any, levels: Any) -> Term:
    """Return a step function of the term: `levels[i]`, where `i` is the number of the rising `cuts` that it reaches."""
    return Term("step", (term,), (cuts, levels)) if len(cuts) else lookup(number(0), levels)


def ramp(term: Term, xs: Sequence[float], ys: Sequence[float]) -> Term:
    """Return a piecewise linear function of the term, through the points (`xs`, `ys`) and level beyond them."""
    slopes = [(y1 - y0) / (x1 - x0) for x0, x1, y0, y1 in zip(xs, xs[1:], ys, ys[1:], strict=False)]
    return Term("ramp", (term,), (tuple(xs), tuple(ys), (*slopes, 0.0)))


def from_expression(tree: Expression) -> Term:
    """Return the term for a parsed cost formula. Every name that is left in the formula is read as a column."""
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
    """Return whether the expression is a reciprocal, which is how a divisor appears in a product."""
    return isinstance(tree, Call) and tree.function == "inverse"


def all_of(*conditions: Term | None) -> Term | None:
    """Return the test that all the conditions hold, ignoring any that are None. Return None if all of them are."""
    present = [condition for condition in conditions if condition is not None]
    return reduce(Term.__and__, present) if present else None
