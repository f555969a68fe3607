"""This module parses cost formulas into small trees, and works with those trees. A formula is never run as code."""

import re
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce

from stakes.core import limits
from stakes.core.errors import StakesError, quoted
from stakes.core.numbers import DECIMAL, exact, plain


@dataclass(frozen=True)
class Name:
    """A name in a formula refers to a parameter or a column."""

    text: str


@dataclass(frozen=True)
class Call:
    """A call applies a function: `+` or `*` (of any number of operands), `inverse` (1 / x), `min`, `max` or `abs`."""

    function: str
    operands: tuple["Expression", ...]


Expression = Fraction | Name | Call
# A product of per-case factors. The empty product is the constant 1.
Monomial = tuple[Name | Call, ...]

VALUE_TOKENS = rf"(?P<number>{DECIMAL})|(?P<name>[^\W\d]\w*)|`(?P<quoted>[^`]+)`"
_LONGEST_FRACTION_BITS = 4_000
_NAME_WITH_BRACKETS = "Put a name that has brackets in backticks, as in `Amount (EUR)`."
_HINTS = {
    ",": "Write numbers with a decimal point and no separators.",
    "%": "Write a percentage as a decimal, such as 0.08 for 8%.",
}
# Text such as 1,200.50, 0,5 or 1.200,50 could be one number. In 0,0.5 the comma can only separate two values.
_COULD_BE_ONE_NUMBER = re.compile(r"[1-9]\d{0,2},\d{3}\.\d*|\d+,\d+|\d{1,3}\.\d{3},\d+")
_QUOTED_OR_COMMA = re.compile(r"""`[^`]*`|'[^']*'|"[^"]*"|(?<=\d)(,)(?=\d)""")


def parse(text: str, where: str) -> Expression:
    """Return the tree of a formula that the user typed. `where` names its option or cell, for any error."""
    with explaining_failure(text, where):
        parser = Parser(text)
        tree = parser.sum(0)
        parser.finish()
    return tree


def with_separating_commas(text: str, read: Callable[[str, str], object] = parse) -> str:
    """Return a saved formula or condition, with a space after each comma between digits if `read` cannot parse it.

    In a saved policy such a comma always separates two values, but the parser may refuse `min(1,200,x)` as ambiguous.
    Text that parses is returned unchanged.
    """
    try:
        read(text, "the text")
    except StakesError:
        return _QUOTED_OR_COMMA.sub(lambda found: ", " if found[1] else found[0], text)
    return text


@contextmanager
def explaining_failure(text: str, where: str) -> Iterator[None]:
    """Return a context that starts the message of any `StakesError` in it with "Cannot read <where> = <text>".

    It wraps the parsing of `text`, and raises at once if that is too long.
    """
    if len(text) > limits.EXPRESSION_CHARACTERS:
        raise StakesError(f"{where} is too long: the limit is {limits.EXPRESSION_CHARACTERS:,} characters.")
    try:
        yield
    except StakesError as error:
        raise StakesError(f"Cannot read {where} = {quoted(text)}: {error.template}") from None


class Parser:
    """This recursive descent parser reads arithmetic formulas. Each method consumes the tokens that it parses.

    `tokens` holds the kind and the text of each token still to be read, with the next one last. A method's `depth` is
    how deeply its part of the formula is nested.
    """

    token = re.compile(rf"\s*(?:{VALUE_TOKENS}|(?P<mark>\S))")
    grammar = "An expression has numbers, names, + - * /, brackets, min, max and abs."

    def __init__(self, text: str) -> None:
        """Split the text into tokens, and note each comma that could be part of one number, as in 1,200."""
        matches = list(self.token.finditer(text.rstrip()))[::-1]
        self.tokens = [(str(x.lastgroup), x[str(x.lastgroup)]) for x in matches]
        # The pairs of numbers that could be one number, by how many tokens are left once their comma is taken.
        self._joined_numbers = {
            left: joined
            for left, (after, comma, before) in enumerate(zip(matches, matches[1:], matches[2:], strict=False), 1)
            if before["number"] and _COULD_BE_ONE_NUMBER.fullmatch(joined := before["number"] + comma[0] + after[0])
        }
        self._last_name: str | None = None  # the last token read, if it was a name

    def finish(self) -> None:
        """Raise if any token is left unread."""
        if self.tokens:
            raise self.unexpected()

    def unexpected(self) -> StakesError:
        """Return the error that the next token, or the end of the text, is not expected there, with a hint."""
        if not self.tokens:
            return StakesError(f"it ends too early. {self.grammar}")
        kind, token = self.tokens[-1]
        hint = _HINTS.get(token, self.grammar)
        if kind == "name" and self._last_name:
            hint = f"Put a name that has spaces in backticks, as in `{self._last_name} {token}`."
        return StakesError(f"{quoted(token)} is not expected there. {hint}")

    def take(self, marks: Container[str]) -> str | None:
        """Consume and return the next token if it is one of these operators or brackets. Otherwise return None."""
        if self.tokens and self.tokens[-1][0] == "mark" and self.tokens[-1][1] in marks:
            self._last_name = None
            return self.tokens.pop()[1]
        return None

    def close(self) -> None:
        """Consume a closing bracket, and raise if the next token is not one."""
        if not self.take(")"):
            raise self.unexpected()

    def sum(self, depth: int) -> Expression:
        """Parse one or more products joined by `+` or `-`, which is a whole formula."""
        parts = [self.product(depth)]
        while sign := self.take("+-"):
            part = self.product(depth)
            parts.append(part if sign == "+" else negated(part))
        return parts[0] if len(parts) == 1 else Call("+", tuple(parts))

    def product(self, depth: int) -> Expression:
        """Parse one or more factors joined by `*` or `/`."""
        parts = [self.factor(depth)]
        while sign := self.take("*/"):
            part = self.factor(depth)
            parts.append(part if sign == "*" else Call("inverse", (part,)))
        return parts[0] if len(parts) == 1 else Call("*", tuple(parts))

    def check_depth(self, depth: int) -> None:
        """Raise if brackets, signs and calls are nested more deeply than is allowed."""
        if depth > limits.EXPRESSION_DEPTH:
            raise StakesError(f"it is nested too deeply; the limit is {limits.EXPRESSION_DEPTH} levels.")

    def take_comma(self) -> bool:
        """Consume a comma if one is next, and return whether it was. Raise if it is a thousands separator (1,000)."""
        if not self.take(","):
            return False
        if self.tokens and self.tokens[-1][0] == "number" and re.fullmatch(r"0\d\d(\.\d*)?", self.tokens[-1][1]):
            raise StakesError("write numbers without thousands separators.")
        return True

    def factor(self, depth: int) -> Expression:
        """Parse a number, a name, a function call, a formula in brackets, or any of those after a sign."""
        self.check_depth(depth)
        if sign := self.take("+-"):
            inner = self.factor(depth + 1)
            return inner if sign == "+" else negated(inner)
        if self.take("("):
            inner = self.sum(depth + 1)
            self.close()
            return inner
        if not self.tokens or self.tokens[-1][0] not in ("number", "name", "quoted"):
            raise self.unexpected()
        kind, text = self.tokens.pop()
        self._last_name = text if kind == "name" else None
        if kind == "number":
            return exact(text, quoted(text))
        return self.call(text, depth + 1) if kind == "name" and self.take("(") else Name(text)

    def call(self, function: str, depth: int) -> Expression:
        """Parse the arguments and closing bracket of `min`, `max` or `abs`, whose opening bracket has been read."""
        if function.lower() not in ("min", "max", "abs"):
            raise StakesError(f"{quoted(function)} is not a function here. {self.grammar} {_NAME_WITH_BRACKETS}")
        operands, joined = [self.sum(depth)], None
        while self.take_comma():
            joined = joined or self._joined_numbers.get(len(self.tokens))
            operands.append(self.sum(depth))
        self.close()
        # With just two values, the comma must be what separates them.
        if joined and len(operands) > 2:
            raise StakesError(
                f"{quoted(joined)} could be one number or two. {_HINTS[',']} Between two, put a space after the comma."
            )
        if (function.lower() == "abs") != (len(operands) == 1):
            raise StakesError("abs takes one value; min and max take two or more.")
        return Call(function.lower(), tuple(operands))


def negated(tree: Expression) -> Expression:
    """Return the formula multiplied by -1."""
    return -tree if isinstance(tree, Fraction) else Call("*", (Fraction(-1), tree))


def names(tree: Expression) -> Iterator[str]:
    """Yield every name of a parameter or column in the formula, as often as it occurs."""
    if isinstance(tree, Name):
        yield tree.text
    elif isinstance(tree, Call):
        for operand in tree.operands:
            yield from names(operand)


def renamed(tree: Expression, new_name: Callable[[str], str]) -> Expression:
    """Return a copy of the formula in which each name is replaced by `new_name(name)`."""
    if isinstance(tree, Call):
        return Call(tree.function, tuple(renamed(operand, new_name) for operand in tree.operands))
    return Name(new_name(tree.text)) if isinstance(tree, Name) else tree


def substitute(tree: Expression, values: Mapping[str, Expression]) -> Expression:
    """Return the formula with these values put in for names, and with every part that is then constant worked out."""
    if isinstance(tree, Name):
        return values.get(tree.text, tree)
    if isinstance(tree, Fraction):
        return tree
    operands = tuple(substitute(operand, values) for operand in tree.operands)
    numbers = [operand for operand in operands if isinstance(operand, Fraction)]
    return _apply_to_numbers(tree.function, numbers) if len(numbers) == len(operands) else Call(tree.function, operands)


def _apply_to_numbers(function: str, numbers: list[Fraction]) -> Fraction:
    """Return the exact result of a formula's function, such as `+` or `min`, on these numbers."""
    match function:
        case "+":
            return reduce(lambda left, right: _require_workable(left + right), numbers)
        case "*":
            return reduce(lambda left, right: _require_workable(left * right), numbers)
        case "inverse":
            if not numbers[0]:
                raise StakesError("it divides by zero.")
            return _require_workable(1 / numbers[0])
        case "abs":
            return abs(numbers[0])
        case _:
            return min(numbers) if function == "min" else max(numbers)


def _require_workable(number: Fraction) -> Fraction:
    """Return the number, but raise if it is too large, or its denominator is too long to compute with."""
    if abs(number) > limits.MAGNITUDE or number.denominator.bit_length() > _LONGEST_FRACTION_BITS:
        raise StakesError(f"it gives a number past the limit of {limits.MAGNITUDE:g}, or too small to work with.")
    return number


def expand(tree: Expression) -> dict[Monomial, Fraction]:
    """Multiply the formula out, and return the coefficient of each product of names in it.

    `2 * (amount + 3)` gives `{(amount,): 2, (): 6}`, where the empty product is the constant. A call other than `+` or
    `*`, such as `min`, stays whole as one factor.
    """
    if isinstance(tree, Fraction):
        return {(): tree}
    if isinstance(tree, Name) or tree.function not in ("+", "*"):
        return {(tree,): Fraction(1)}
    expanded = expand(tree.operands[0])
    for operand in map(expand, tree.operands[1:]):
        if tree.function == "+":
            pieces = [*expanded.items(), *operand.items()]
        else:
            pieces = [
                (tuple(sorted(left + right, key=repr)), _require_workable(a * b))
                for left, a in expanded.items()
                for right, b in operand.items()
            ]
        expanded = {}
        for monomial, coefficient in pieces:
            expanded[monomial] = expanded.get(monomial, Fraction(0)) + coefficient
        limits.check_limit(len(expanded.keys() - {()}), limits.PER_CASE_TERMS, "per-case terms in a cost")
    return expanded


def degree(tree: Expression, variables: frozenset[str]) -> int:
    """Return 0 if the formula has none of the variables, 1 if it is linear in them together, and more otherwise."""
    if not isinstance(tree, Call):
        return int(isinstance(tree, Name) and tree.text in variables)
    degrees = [degree(operand, variables) for operand in tree.operands]
    if tree.function == "+":
        return max(degrees)
    if tree.function == "*":
        return sum(degrees)
    return 2 if any(degrees) else 0


def written(tree: Expression) -> str:
    """Return the formula as text that parses back to the same value."""
    if isinstance(tree, Fraction):
        text = plain(tree)
        return text if Fraction(text) == tree else f"({tree})"
    if isinstance(tree, Name):
        return tree.text if re.fullmatch(r"[^\W\d]\w*", tree.text) else f"`{tree.text}`"
    if tree.function in ("min", "max", "abs"):
        return f"{tree.function}({', '.join(map(written, tree.operands))})"
    if tree.function != "+":
        return _written_product(tree.operands if tree.function == "*" else [tree])
    first, *rest = (_bracketed(operand, "+") for operand in tree.operands)
    return first + "".join(f" - {part[1:]}" if part.startswith("-") else f" + {part}" for part in rest)


def _written_product(factors: Sequence[Expression]) -> str:
    """Return a product as text, with a leading -1 written as a minus sign, and reciprocals written as divisions."""
    if len(factors) > 1 and factors[0] == -1:
        match factors[1:]:
            case [Call("*", inner)] if not written(factors[1]).startswith("-"):
                return "-" + _written_product(inner)
        return "-" + _written_product(factors[1:])
    divisors = [part.operands[0] for part in factors if isinstance(part, Call) and part.function == "inverse"]
    others = [part for part in factors if not (isinstance(part, Call) and part.function == "inverse")]
    top = " * ".join(_bracketed(part, "+", "*") for part in others) or "1"
    return " / ".join([top, *(_bracketed(part, "+", "*", "inverse") for part in divisors)])


def _bracketed(tree: Expression, *loose: str) -> str:
    """Return the formula as text, in brackets if its outermost operator is one of `loose`, such as "+"."""
    return f"({written(tree)})" if isinstance(tree, Call) and tree.function in loose else written(tree)


def only_adds(tree: Expression, name: str, variables: frozenset[str]) -> bool:
    """Return whether `name` enters the formula only by addition, perhaps times a factor that has no variables.

    That is, it is never multiplied by one of the `variables`, itself included, nor put inside a function.
    """
    if not isinstance(tree, Call) or name not in names(tree):
        return True
    varying = [operand for operand in tree.operands if degree(operand, variables)]
    straight = tree.function == "+" or (tree.function == "*" and len(varying) == 1)
    return straight and all(only_adds(operand, name, variables) for operand in varying)
