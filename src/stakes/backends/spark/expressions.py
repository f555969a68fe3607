"""Terms as Spark SQL.

They are built as text because a tree of `Column` objects costs several calls to the JVM for each node. Every value is
a DOUBLE or a BOOLEAN and no operation can fail, so the result is the same with ANSI mode on or off.
"""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from pyspark.sql import DataFrame

from stakes.backends.subexpressions import in_steps, repeated_parts
from stakes.core.terms import AS_OPERAND, Term

_TESTS = {">=": ">=", ">": ">", "==": "=", "and": "AND", "or": "OR"}
_FUNCTIONS = {
    "+": "({0} + {1})",
    "-": "({0} - {1})",
    "*": "({0} * {1})",
    "max": "greatest({0}, {1})",
    # Spark ranks NaN above every number, so `least` would hide it.
    "min": "(-greatest(-{0}, -{1}))",
    "abs": "abs({0})",
    "sign": "signum({0})",
    "sqrt": "sqrt({0})",
    "exp": "exp({0})",
    "log": "ln({0})",
    "whole": "CAST(floor({0}) AS DOUBLE)",
}
_FEW = 8


def stored(term: Term) -> str:
    """The Spark column of a `column` or `code` term. It needs no quotes, and keeps names apart that differ in case."""
    return f"{term.operation}_{term.value.encode().hex()}"


def with_terms(frame: DataFrame, terms: Sequence[Term]) -> tuple[DataFrame, list[str]]:
    """SQL for each term, and the frame to use it on: one with a column for each part that is used more than once."""
    graph = _Graph()
    roots = [graph.node(term) for term in terms]
    operands_of = {node: _times_written(template, operands) for (template, operands), node in graph.nodes.items()}
    shared = [node for node in repeated_parts(operands_of, roots) if operands_of[node]]
    names = {node: f"shared_{len(frame.columns)}_{node}" for node in shared}
    texts: dict[int, str] = {}
    for (template, operands), node in graph.nodes.items():
        texts[node] = template.format(*(names.get(operand, texts[operand]) for operand in operands))
    for step in in_steps(operands_of, names):
        frame = frame.selectExpr("*", *(f"{texts[node]} AS {names[node]}" for node in step))
    return frame, [names.get(root, texts[root]) for root in roots]


def _times_written(template: str, operands: Sequence[int]) -> Counter[int]:
    times: Counter[int] = Counter()
    for position, operand in enumerate(operands):
        times[operand] += template.count(f"{{{position}}}")
    return times


class _Graph:
    """Each distinct formula once, after its operands: a template, and the nodes that fill it."""

    def __init__(self) -> None:
        self.nodes: dict[tuple[str, tuple[int, ...]], int] = {}
        self._known: dict[Term, int] = {}

    def node(self, term: Term) -> int:
        if term not in self._known:
            self._known[term] = self._translate(term)
        return self._known[term]

    def _add(self, template: str, *operands: int) -> int:
        return self.nodes.setdefault((template, operands), len(self.nodes))

    def _number(self, term: Term) -> int:
        return self._add("CAST({0} AS DOUBLE)", self.node(term)) if term.operation in _TESTS else self.node(term)

    def _test(self, term: Term) -> int:
        """A choice among tests, such as one for each fold, is a number here."""
        if term.operation in AS_OPERAND:
            return self._test(term.operands[0])
        return self.node(term) if term.operation in _TESTS else self._add("({0} != 0D)", self.node(term))

    def _translate(self, term: Term) -> int:
        operation = term.operation
        if operation in AS_OPERAND:
            return self.node(term.operands[0])
        match operation:
            case "number":
                return self._add(_literal(term.value))
            case "column":
                return self._add(stored(term))
            case "code":
                return self._add(f"CAST({stored(term)} AS DOUBLE)")
            case "and" | "or":
                return self._add(f"({{0}} {_TESTS[operation]} {{1}})", *map(self._test, term.operands))
            case "where":
                return self._add(
                    "IF({0}, {1}, {2})", self._test(term.operands[0]), *map(self._number, term.operands[1:])
                )
        operands = [self._number(operand) for operand in term.operands]
        match operation:
            case ">=" | ">" | "==":
                return self._add(f"({{0}} {_TESTS[operation]} {{1}})", *operands)
            case "/":
                # Division by zero gives infinity or NaN, as in NumPy, where Spark would give null or fail.
                safe = term.operands[1].constant
                return self._add("({0} / {1})" if safe else "IF({1} = 0D, {0} * pow({1}, -1D), {0} / {1})", *operands)
            case "select":
                return self._add(_cases("=", range(len(operands) - 2), _slots(operands)), *operands)
            case "lookup":
                return self._add(_entry(term.value), *operands)
            case "step":
                return self._step(operands[0], *term.value)
            case "ramp":
                return self._ramp(operands[0], *term.value)
        return self._add(_FUNCTIONS[operation], *operands)

    def _step(self, value: int, cuts: Any, levels: Any) -> int:
        if len(cuts) <= _FEW:
            return self._add(_cases("<", cuts, [_literal(level) for level in levels]), value)
        return self._add(_entry(levels), self._cuts_passed(value, cuts))

    def _ramp(self, value: int, xs: Any, ys: Any, slopes: Any) -> int:
        piece = self._cuts_passed(value, xs[1:])
        x, y, slope = (self._add(_entry(table), piece) for table in (xs, ys, slopes))
        return self._add(f"({{2}} + (greatest({{0}}, {_literal(xs[0])}) - {{1}}) * {{3}})", value, x, y, slope)

    def _cuts_passed(self, value: int, cuts: Any) -> int:
        """A binary search. Past the end of the cuts `get` gives null, which counts as false."""
        if not len(cuts):
            return self._add("0")
        strides = ", ".join(str(1 << bit) for bit in reversed(range(len(cuts).bit_length())))
        passes = f"x >= get({array_literal(cuts)}, done + stride - 1)"
        search = f"aggregate(array({strides}), 0, (done, stride) -> IF({passes}, done + stride, done))"
        return self._add(f"get(transform(array({{0}}), x -> {search}), 0)", value)


def _literal(value: float) -> str:
    return f"({float(value)!r}D)" if math.isfinite(value) else f"double('{float(value)}')"


def _slots(operands: Sequence[int]) -> list[str]:
    return [f"{{{position}}}" for position in range(1, len(operands))]


def _cases(comparison: str, marks: Any, results: Sequence[str]) -> str:
    """The result for the first mark with which the first operand passes the comparison, or else the last result."""
    branches = [f"WHEN {{0}} {comparison} {_literal(mark)} THEN {x}" for mark, x in zip(marks, results, strict=False)]
    return f"CASE {' '.join(branches)} ELSE {results[-1]} END"


def array_literal(values: Any) -> str:
    """One string that Spark folds into one constant. A long list of literals is slow to plan."""
    return f"CAST(split('{','.join(map(repr, np.asarray(values, float).tolist()))}', ',') AS ARRAY<DOUBLE>)"


def _entry(table: Any) -> str:
    values = np.asarray(table)
    if len(values) > 1000 and values.dtype.kind in "iu" and values.min() >= 0 and values.max() < 128:
        # A byte for each entry keeps a long table of folds light in every plan and task.
        entry = f"substring(X'{values.astype(np.uint8).tobytes().hex()}', try_cast({{0}} AS INT) + 1, 1)"
        return f"CAST(ascii(CAST({entry} AS STRING)) AS DOUBLE)"
    return f"get({array_literal(values)}, try_cast({{0}} AS INT))"
