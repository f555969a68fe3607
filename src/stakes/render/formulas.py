"""Cost terms as a person would write them, with no more brackets than they need."""

from collections.abc import Sequence
from fractions import Fraction

from stakes.core.expression import Call, Expression, Monomial, Name, names, written


def term_name(term: Monomial, columns: Sequence[str]) -> str:
    """Its factors come in the order of `columns`."""
    return _product(sorted(term, key=lambda factor: columns.index(next(names(factor)))))


def _text(tree: Expression) -> str:
    if isinstance(tree, Fraction | Name):
        return written(tree)
    if tree.function == "+":
        first, *rest = map(_text, tree.operands)
        return first + "".join(f" - {part[1:]}" if part.startswith("-") else f" + {part}" for part in rest)
    if tree.function in ("*", "inverse"):
        return _product(tree.operands if tree.function == "*" else [tree])
    return f"{tree.function}({', '.join(map(_text, tree.operands))})"


def _product(factors: Sequence[Expression]) -> str:
    if len(factors) > 1 and factors[0] == -1:
        return "-" + _product(factors[1:])
    divisors = [part.operands[0] for part in factors if isinstance(part, Call) and part.function == "inverse"]
    others = [part for part in factors if not (isinstance(part, Call) and part.function == "inverse")]
    top = " * ".join(_bracketed(part, "+") for part in others) or "1"
    return " / ".join([top, *(_bracketed(part, "+", "*", "inverse") for part in divisors)])


def _bracketed(tree: Expression, *loose: str) -> str:
    return f"({_text(tree)})" if isinstance(tree, Call) and tree.function in loose else _text(tree)
