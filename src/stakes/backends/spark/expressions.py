"""This module writes terms, which are per-case formulas, as Spark SQL.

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
# A step function of up to this many cuts is written as a CASE, and one of more as a binary search.
_MOST_CUTS_IN_A_CASE = 8


def column_name(term: Term) -> str:
    """Return the name of the Spark column that holds a `column` or `code` term.

    The name needs no quotes, and keeps apart names that differ only in case.
    """
    return f"{term.operation}_{term.value.encode().hex()}"


def with_terms(frame: DataFrame, terms: Sequence[Term]) -> tuple[DataFrame, list[str]]:
    """Translate per-case formulas to Spark SQL, and return (frame, the SQL text of each formula).

    The returned frame has an extra column for each repeated subexpression, which those texts refer to.
    """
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
    """Return how many times each operand occurs in a SQL template such as "({0} + {1})", by the operand's id.

    `operands` has the id for each of the template's numbered placeholders.
    """
    times: Counter[int] = Counter()
    for position, operand in enumerate(operands):
        times[operand] += template.count(f"{{{position}}}")
    return times


class _Graph:
    """This graph numbers each distinct SQL formula once, as a node that comes after its operands.

    `nodes` maps a template, and the nodes that fill its fields, to the node's number.
    """

    def __init__(self) -> None:
        self.nodes: dict[tuple[str, tuple[int, ...]], int] = {}
        self._known: dict[Term, int] = {}

    def node(self, term: Term) -> int:
        """Return the id of the graph's node for a term's Spark SQL, first translating the term if it is new."""
        if term not in self._known:
            self._known[term] = self._translate(term)
        return self._known[term]

    def _add(self, template: str, *operands: int) -> int:
        """Return the number of the node for this SQL template and these operand nodes, adding it if it is new."""
        return self.nodes.setdefault((template, operands), len(self.nodes))

    def _as_double(self, term: Term) -> int:
        """Return the id of the node for a term's SQL as a DOUBLE, with a cast that turns a boolean into 1 or 0."""
        return self._add("CAST({0} AS DOUBLE)", self.node(term)) if term.operation in _TESTS else self.node(term)

    def _as_boolean(self, term: Term) -> int:
        """Return the id of the node for a term's SQL as a BOOLEAN. A numeric term is true unless it is 0."""
        if term.operation in AS_OPERAND:
            return self._as_boolean(term.operands[0])
        return self.node(term) if term.operation in _TESTS else self._add("({0} != 0D)", self.node(term))

    def _translate(self, term: Term) -> int:
        """Translate a term and its operands to Spark SQL, add them as nodes, and return the term's node id."""
        operation = term.operation
        if operation in AS_OPERAND:
            return self.node(term.operands[0])
        match operation:
            case "number":
                return self._add(_literal(term.value))
            case "column":
                return self._add(column_name(term))
            case "code":
                return self._add(f"CAST({column_name(term)} AS DOUBLE)")
            case "and" | "or":
                return self._add(f"({{0}} {_TESTS[operation]} {{1}})", *map(self._as_boolean, term.operands))
            case "where":
                return self._add(
                    "IF({0}, {1}, {2})", self._as_boolean(term.operands[0]), *map(self._as_double, term.operands[1:])
                )
        operands = [self._as_double(operand) for operand in term.operands]
        match operation:
            case ">=" | ">" | "==":
                return self._add(f"({{0}} {_TESTS[operation]} {{1}})", *operands)
            case "/":
                # Division by zero gives infinity or NaN, as in NumPy, where Spark would give null or fail.
                safe = term.operands[1].constant
                return self._add("({0} / {1})" if safe else "IF({1} = 0D, {0} * pow({1}, -1D), {0} / {1})", *operands)
            case "select":
                return self._add(_case_template("=", range(len(operands) - 2), _later_fields(operands)), *operands)
            case "lookup":
                return self._add(_lookup_template(term.value), *operands)
            case "step":
                return self._step(operands[0], *term.value)
            case "ramp":
                return self._ramp(operands[0], *term.value)
        return self._add(_FUNCTIONS[operation], *operands)

    def _step(self, value: int, cuts: Any, levels: Any) -> int:
        """Add the SQL for a step function of the node `value`, and return the new node's id.

        It gives `levels[i]`, where `i` is the number of the rising `cuts` that are at or below the value.
        """
        if len(cuts) <= _MOST_CUTS_IN_A_CASE:
            return self._add(_case_template("<", cuts, [_literal(level) for level in levels]), value)
        return self._add(_lookup_template(levels), self._cuts_passed(value, cuts))

    def _ramp(self, value: int, xs: Any, ys: Any, slopes: Any) -> int:
        """Return the node for a piecewise linear function of the node `value`, through the points (`xs`, `ys`)."""
        piece = self._cuts_passed(value, xs[1:])
        x, y, slope = (self._add(_lookup_template(table), piece) for table in (xs, ys, slopes))
        return self._add(f"({{2}} + (greatest({{0}}, {_literal(xs[0])}) - {{1}}) * {{3}})", value, x, y, slope)

    def _cuts_passed(self, value: int, cuts: Any) -> int:
        """Return the node for how many of the rising cuts the node `value` reaches, by a binary search in SQL."""
        if not len(cuts):
            return self._add("0")
        # Past the end of the cuts `get` gives null, which counts as false.
        strides = ", ".join(str(1 << bit) for bit in reversed(range(len(cuts).bit_length())))
        passes = f"x >= get({array_literal(cuts)}, done + stride - 1)"
        search = f"aggregate(array({strides}), 0, (done, stride) -> IF({passes}, done + stride, done))"
        return self._add(f"get(transform(array({{0}}), x -> {search}), 0)", value)


def _literal(value: float) -> str:
    """Return the Spark SQL literal for a double, which may be infinite or NaN."""
    return f"({float(value)!r}D)" if math.isfinite(value) else f"double('{float(value)}')"


def _later_fields(operands: Sequence[int]) -> list[str]:
    """Return the format placeholders "{1}", "{2}" and so on, one for every operand but the first."""
    return [f"{{{position}}}" for position in range(1, len(operands))]


def _case_template(comparison: str, marks: Any, results: Sequence[str]) -> str:
    """Return the template of a CASE that compares the field `{0}` with each of the numbers in `marks` in turn.

    It gives the result for the first mark that passes the comparison, or else the last result.
    """
    branches = [f"WHEN {{0}} {comparison} {_literal(mark)} THEN {x}" for mark, x in zip(marks, results, strict=False)]
    return f"CASE {' '.join(branches)} ELSE {results[-1]} END"


def array_literal(values: Any) -> str:
    """Return the SQL for a constant array of doubles.

    It is one string that Spark splits and folds into a constant, since a long list of literals is slow to plan.
    """
    return f"CAST(split('{','.join(map(repr, np.asarray(values, float).tolist()))}', ',') AS ARRAY<DOUBLE>)"


def _lookup_template(table: Any) -> str:
    """Return the SQL template for the entry of a constant table at the position in the field `{0}`."""
    values = np.asarray(table)
    if len(values) > 1000 and values.dtype.kind in "iu" and values.min() >= 0 and values.max() < 128:
        # A byte for each entry keeps a long table of folds light in every plan and task.
        entry = f"substring(X'{values.astype(np.uint8).tobytes().hex()}', try_cast({{0}} AS INT) + 1, 1)"
        return f"CAST(ascii(CAST({entry} AS STRING)) AS DOUBLE)"
    return f"get({array_literal(values)}, try_cast({{0}} AS INT))"
