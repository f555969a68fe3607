"""This engine evaluates terms for a single case in plain Python, where a NumPy call would cost more than its work."""

import math
import operator
from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from stakes.core.terms import AS_OPERAND, Term


def _where(condition: bool, yes: float, no: float) -> float:
    """Return `yes` if the condition holds, and otherwise `no`."""
    return yes if condition else no


def _select(index: float, *options: float) -> float:
    """Return the option at position `index`."""
    return options[int(index)]


def _lookup(table: Sequence[float], index: float) -> float:
    """Return the entry of the table at position `index`."""
    return table[int(index)]


def _step(table: Sequence[Sequence[float]], value: float) -> float:
    """Return a step function at the value. `table` is (cuts, levels), with the cuts in rising order.

    The result is `levels[i]`, where `i` is the number of cuts that are at or below the value.
    """
    cuts, levels = table
    return levels[bisect_right(cuts, value)]


def _ramp(table: Sequence[Sequence[float]], value: float) -> float:
    """Return a piecewise linear function at the value. `table` is (xs, ys, slopes), and it is level below `xs[0]`."""
    xs, ys, slopes = table
    piece = bisect_right(xs, value, 1) - 1
    return ys[piece] + (max(value, xs[0]) - xs[piece]) * slopes[piece]


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    ">=": operator.ge,
    ">": operator.gt,
    "==": operator.eq,
    "and": operator.and_,
    "or": operator.or_,
    "min": min,
    "max": max,
    "abs": abs,
    "sqrt": math.sqrt,
    "exp": math.exp,
    "log": math.log,
    "whole": int,
    "where": _where,
    "select": _select,
}
_WITH_TABLE: dict[str, Callable[..., Any]] = {"lookup": _lookup, "step": _step, "ramp": _ramp}


class Program:
    """A program is terms compiled to a list of steps, each of which fills one slot from earlier ones.

    The first slots hold the columns. Both sides of a choice are worked out. Where NumPy would give an infinity or NaN,
    a run may raise an `ArithmeticError` or a `ValueError`.
    """

    def __init__(self, columns: Sequence[str], results: Sequence[Term]) -> None:
        """Compile the terms in `results`. `columns` names the inputs, in the order in which `run` takes them."""
        self._columns = list(columns)
        self._slots: list[Any] = [None] * len(columns)
        # Each step has its slot, its function, and the slots of its first, its second and any further operands.
        self._steps: list[tuple[int, Callable[..., Any], int, int | None, tuple[int, ...]]] = []
        known: dict[Term, int] = {}
        self._results = [self._slot_of(term, known) for term in results]

    def _slot_of(self, term: Term, known: dict[Term, int]) -> int:
        """Compile a term, and return the index at which a run keeps its value in the list of intermediate values.

        Instructions are appended for the term and its operands, except those in `known`, which has the index of each
        term that is already compiled.
        """
        if term.operation == "column":
            return self._columns.index(term.value)
        if term.operation in AS_OPERAND:
            return self._slot_of(term.operands[0], known)
        if term not in known:
            operands = [self._slot_of(operand, known) for operand in term.operands]
            known[term] = len(self._slots)
            self._slots.append(term.constant)
            if operands:
                function = _FUNCTIONS.get(term.operation) or partial(_WITH_TABLE[term.operation], term.value)
                second = operands[1] if len(operands) > 1 else None
                self._steps.append((known[term], function, operands[0], second, tuple(operands[2:])))
        return known[term]

    def run(self, values: list[float]) -> list[Any]:
        """Return the value of each compiled term for one case, given that case's value in each column."""
        slots = self._slots.copy()
        slots[: len(values)] = values
        # Unpacking a list of operands at every step would double the time.
        for slot, function, first, second, others in self._steps:
            if second is None:
                slots[slot] = function(slots[first])
            elif not others:
                slots[slot] = function(slots[first], slots[second])
            else:
                slots[slot] = function(slots[first], slots[second], *[slots[each] for each in others])
        return [slots[each] for each in self._results]
