"""Terms as SQL that does the same double-precision arithmetic as NumPy."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

from sqlglot import exp

from stakes.core import limits
from stakes.core.terms import Term

Node = Any  # SQLGlot's classes for expressions differ between its versions.

_ARITHMETIC = {"+": exp.Add, "-": exp.Sub, "*": exp.Mul}
_COMPARISONS = {">=": (exp.GTE, exp.LTE), ">": (exp.GT, exp.LT), "==": (exp.EQ, exp.EQ)}
_FUNCTIONS = {"abs": exp.Abs, "sqrt": exp.Sqrt, "exp": exp.Exp, "log": exp.Ln}
_DECIMAL_DIALECTS = ("postgres", "snowflake")
# Written out in full, a term of more nodes than this has its repeated parts named instead.
_MOST_INLINE_NODES = 4_000
_WORTH_A_NAME = 6


def identifier(name: str) -> Node:
    return exp.Column(this=exp.Identifier(this=name, quoted=True))


def integer(value: int) -> Node:
    return exp.Literal.number(value)


def text(value: str) -> Node:
    return exp.Literal.string(value)


def cast(node: Node, kind: str) -> Node:
    return exp.Cast(this=node, to=exp.DataType(this=exp.DataType.Type[kind.upper()]))


def case(branches: Sequence[tuple[Node, Node]], default: Node = None) -> Node:
    ifs = [exp.If(this=test, true=result) for test, result in branches]
    if isinstance(default, exp.Case):
        ifs, default = [*ifs, *default.args["ifs"]], default.args.get("default")
    return exp.Case(ifs=ifs, default=default) if ifs else default


def all_of(tests: Iterable[Node]) -> Node:
    return exp.and_(*(exp.Paren(this=x) if isinstance(x, exp.Or) else x for x in tests), copy=False, wrap=False)


def double(value: float, dialect: str) -> Node:
    """A literal that the database takes for exactly this double."""
    digits = repr(float(value) + 0.0).replace("e+", "e")
    if dialect in ("duckdb", "spark"):
        return _signed(digits if "e" in digits else digits.removesuffix(".0") + "e0")
    if dialect in ("bigquery", "postgres") or _is_short(value):
        return _signed(digits)
    return _as_binary_fraction(value) if dialect == "sqlite" else cast(text(digits), "double")


def _signed(digits: str) -> Node:
    literal = exp.Literal(this=digits.lstrip("-"), is_string=False)
    return exp.Neg(this=literal) if digits.startswith("-") else literal


def _is_short(value: float) -> bool:
    """Whether one division gives the double, and it is far enough from halfway to survive being rounded twice."""
    _, digits, exponent = Decimal(repr(float(value))).normalize().as_tuple()
    error = abs(Fraction(repr(float(value))) - Fraction(value))
    is_clear = len(digits) <= 15 and -22 <= int(exponent) <= 15 - len(digits) and error <= 0.49 * math.ulp(value)
    return is_clear or abs(value) == limits.MAGNITUDE


def _as_binary_fraction(value: float) -> Node:
    """SQLite can misread the last digit of a decimal, but scales a whole number by powers of two exactly."""
    mantissa, power = math.frexp(value)
    node, power = cast(integer(int(mantissa * 2**53)), "double"), power - 53
    while power:
        step = min(abs(power), 62)
        scale = integer(2**step)
        node = exp.Mul(this=node, expression=scale) if power > 0 else exp.Div(this=node, expression=scale, typed=True)
        power -= step if power > 0 else -step
    return _bracketed(node, (exp.Binary,))


def _bracketed(node: Node, kinds: tuple[type, ...]) -> Node:
    """A tuple of one is the same text as brackets, but SQLGlot keeps it on one line where it fits."""
    return exp.Tuple(expressions=[node]) if isinstance(node, kinds) else node


def translate(term: Term, dialect: str, labels: Sequence[str] | None = None) -> Node:
    """With `labels`, the term gives positions among them, and the SQL gives the label."""
    sizes: dict[Term, int] = {}
    uses: Counter[Term] = Counter()
    if _measure(term, sizes, uses) <= _MOST_INLINE_NODES:
        return _Writer(dialect, {}).result(term, labels)
    steps: dict[int, dict[str, Term]] = {}
    depths: dict[Term, int] = {}
    names: dict[Term, Node] = {}
    for part, size in sizes.items():  # Operands come before the terms that use them.
        depths[part] = max((depths[x] for x in part.operands), default=0)
        if part.operation == "column" or (uses[part] > 1 and size >= _WORTH_A_NAME):
            depths[part] += 1
            name = f"stakes_{len(names) + 1}"
            steps.setdefault(depths[part], {})[name] = part
            names[part] = exp.column(name, f"step_{depths[part]}" if dialect == "spark" else None)
    writer = _Writer(dialect, names)
    values = [{name: writer.spelled_out(x) for name, x in steps[depth].items()} for depth in sorted(steps)]
    result = writer.result(term, labels)
    return _in_lambdas(values, result) if dialect == "spark" else _in_subqueries(values, result, dialect)


def _in_subqueries(steps: Sequence[Mapping[str, Node]], result: Node, dialect: str) -> Node:
    source: Node = None
    for depth, step in enumerate(steps, 1):
        values = [exp.alias_(value, name, copy=False) for name, value in step.items()]
        query = exp.select(*values) if source is None else exp.select(exp.Star(), *values).from_(source, copy=False)
        if dialect in ("sqlite", "postgres"):
            query = query.limit(1, copy=False).offset(0, copy=False)  # Or the planner writes it all out again.
        source = query.subquery(f"step_{depth}", copy=False)
    return exp.Subquery(this=exp.select(result).from_(source, copy=False))


def _in_lambdas(steps: Sequence[Mapping[str, Node]], result: Node) -> Node:
    """Spark writes a subquery out in full again, and runs out of memory. It leaves a lambda's argument alone."""

    def call(function: str, *arguments: Node) -> Node:
        return exp.Anonymous(this=function, expressions=list(arguments))

    for depth, step in reversed(list(enumerate(steps, 1))):
        values = call("NAMED_STRUCT", *(node for name, value in step.items() for node in (text(name), value)))
        body = exp.Lambda(this=result, expressions=[exp.to_identifier(f"step_{depth}")])
        result = call("ELEMENT_AT", call("TRANSFORM", call("ARRAY", values), body), integer(1))
    return result


def _measure(term: Term, sizes: dict[Term, int], uses: Counter[Term]) -> int:
    """The number of nodes in the term, written out in full."""
    if term not in sizes:
        pieces = len(term.value[0]) if term.operation in ("step", "ramp") else 1
        copies = 2 * pieces if term.operation == "ramp" else pieces
        for operand in term.operands:
            uses[operand] += copies
        sizes[term] = pieces + copies * sum(_measure(operand, sizes, uses) for operand in term.operands)
    return sizes[term]


class _Writer:
    def __init__(self, dialect: str, names: Mapping[Term, Node]) -> None:
        self.dialect, self.names = dialect, names

    def result(self, term: Term, labels: Sequence[str] | None) -> Node:
        """The term where it is the value of a CASE."""
        if term.operation == "number":
            return self._level(term.value, labels)
        if term.operation == "where":
            test, yes, no = term.operands
            return case([(self.node(test), self.result(yes, labels))], self.result(no, labels))
        if term.operation == "step":
            cuts, levels = term.value
            tests = [self._against(">=", term.operands[0], cut) for cut in cuts]
            branches = [(test, self._level(level, labels)) for test, level in zip(tests, levels[1:], strict=True)]
            return case(branches[::-1], self._level(levels[0], labels))
        return self.node(term)

    def node(self, term: Term) -> Node:
        return self.names[term].copy() if term in self.names else self.spelled_out(term)

    def spelled_out(self, term: Term) -> Node:
        operation, operands = term.operation, term.operands
        if operation in _ARITHMETIC:
            loose = (exp.Add, exp.Sub)
            left = _bracketed(self.node(operands[0]), loose if operation == "*" else ())
            right = _bracketed(self.node(operands[1]), (exp.Binary,) if operation == "*" else (*loose, exp.Neg))
            return _ARITHMETIC[operation](this=left, expression=right)
        if operation in _FUNCTIONS:
            return _FUNCTIONS[operation](this=self.node(operands[0]))
        if operation in _COMPARISONS:
            return self._comparison(operation, *operands)
        match operation:
            case "number":
                return double(term.value, self.dialect)
            case "column":
                return cast(identifier(term.value), "double")
            case "/":
                return self._quotient(*operands)
            case "and":
                return all_of(map(self.node, operands))
            case "or":
                return exp.or_(*map(self.node, operands), copy=False, wrap=False)
            case "min" | "max":
                # Databases differ on nulls here. None arrives, as a case with a null input gets no decision.
                name = operation if self.dialect == "sqlite" else "least" if operation == "min" else "greatest"
                return exp.Anonymous(this=name.upper(), expressions=[self.node(x) for x in operands])
            case "where" | "step":
                return self.result(term, None)
            case "ramp":
                return self._ramp(operands[0], *term.value)
        raise ValueError(f"A rule does not use the operation {operation}.")

    def _level(self, value: float, labels: Sequence[str] | None) -> Node:
        if labels is not None:
            return text(labels[int(value)])
        node = double(value, self.dialect)
        return cast(node, "double") if self.dialect in _DECIMAL_DIALECTS and not isinstance(node, exp.Cast) else node

    def _quotient(self, top: Term, bottom: Term) -> Node:
        divisor = self.node(bottom)
        if bottom.constant is None:
            divisor = exp.Nullif(this=divisor, expression=integer(0))
        # Both sides are doubles already, so SQLGlot is told to add no cast and no guard.
        typed = self.dialect in ("sqlite", "postgres")
        return exp.Div(this=_bracketed(self.node(top), (exp.Add, exp.Sub)), expression=divisor, typed=typed)

    def _comparison(self, operation: str, left: Term, right: Term) -> Node:
        if right.constant is not None:
            return self._against(operation, left, right.constant)
        if left.constant is not None:
            return self._against(operation, right, left.constant, mirrored=True)
        return _COMPARISONS[operation][0](this=self.node(left), expression=self.node(right))

    def _against(self, operation: str, term: Term, value: float, mirrored: bool = False) -> Node:
        if term.operation == "*" and term.operands[1].constant == -1 and term not in self.names:
            return self._against(operation, term.operands[0], -value, not mirrored)
        # Beside a double, a column is widened without being told; SQLite alone would compare text as text.
        is_bare = term.operation == "column" and term not in self.names and self.dialect != "sqlite"
        subject = identifier(term.value) if is_bare else self.node(term)
        return _COMPARISONS[operation][mirrored](this=subject, expression=double(value, self.dialect))

    def _ramp(self, term: Term, xs: Sequence[float], ys: Sequence[float], slopes: Sequence[float]) -> Node:
        branches = []
        for x, y, slope in zip(xs, ys, slopes, strict=True):
            line = self.node((term - x) * slope + y) if slope else self._level(y, None)
            branches.append((self._against(">=", term, x), line))
        return case(branches[::-1], self._level(ys[0], None))
