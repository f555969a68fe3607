"""Terms evaluated with NumPy."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from stakes.backends.table import Array
from stakes.core import terms
from stakes.core.terms import Term

_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "/": np.divide,
    ">=": np.greater_equal,
    ">": np.greater,
    "==": np.equal,
    "min": np.minimum,
    "max": np.maximum,
    "abs": np.abs,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "log": np.log,
}
_ARITHMETIC: dict[str, np.ufunc] = {"+": np.add, "-": np.subtract, "*": np.multiply}
# Up to here, comparing with every cut is faster than a binary search, whose branches cannot be predicted.
_FEW_CUTS = 100


def is_per_row(values: object) -> bool:
    """As opposed to one value for all rows."""
    return isinstance(values, np.ndarray) and values.ndim > 0


def field(term: Term) -> str:
    """Where a `column` or `code` term finds its values. A user's column cannot clash with a code."""
    return f"{term.operation} {term.value}"


class Evaluator:
    """Evaluates terms on one block of rows, each distinct term once. A field may be one value for all rows."""

    def __init__(
        self,
        fields: Mapping[str, Any],
        rows: int,
        chosen: Array | None = None,
        ends: Mapping[str, tuple[float, float]] | None = None,
    ) -> None:
        self.fields, self.rows, self._chosen, self._ends = fields, rows, chosen, ends or {}
        self._known: dict[Term, Any] = {}
        self._subsets: dict[Term | None, Evaluator | None] = {}

    def __call__(self, term: Term) -> Any:
        """An array, or a single value where every row has the same."""
        if term not in self._known:
            self._known[term] = self._evaluate(term)
        return self._known[term]

    def array(self, term: Term) -> Array:
        with np.errstate(all="ignore"):
            return np.broadcast_to(self(term), self.rows)

    def ends(self, term: Term) -> tuple[float, float]:
        """The least and the greatest value. Where they are on record, the column is not read for them."""
        if term.operation == "column" and field(term) in self._ends:
            return self._ends[field(term)]
        return np.min(self(term)), np.max(self(term))

    def subset(self, condition: Term | None) -> "Evaluator | None":
        """The rows where the condition holds; None if there are none."""
        holds: Any = True if condition is None else self(condition)
        if not is_per_row(holds):
            return self if holds else None
        if condition not in self._subsets:
            [chosen] = holds.nonzero()
            self._subsets[condition] = Evaluator(self.fields, len(chosen), chosen) if len(chosen) else None
        return self._subsets[condition]

    def _operand(self, term: Term) -> Any:
        return self(term) if term.uses > 1 or term in self._known else self._evaluate(term)

    def _evaluate(self, term: Term) -> Any:
        operation, operands = term.operation, term.operands
        if operation == "number":
            return term.value
        if operation in ("column", "code"):
            values = self.fields[field(term)]
            return values if self._chosen is None or not is_per_row(values) else values.take(self._chosen)
        first = self._operand(operands[0])
        if operation in terms.AS_OPERAND:
            return first
        if operation in _FUNCTIONS:
            return _FUNCTIONS[operation](first, *map(self._operand, operands[1:]))
        if operation in _ARITHMETIC:
            second = self._operand(operands[1])
            # Codes are stored narrow, and would wrap around.
            wide = np.float64 if np.result_type(first, second).kind == "f" else np.intp
            return _ARITHMETIC[operation](first, second, dtype=wide)
        return self._choose(term, first) if len(operands) > 1 else _transform(term, first)

    def _choose(self, term: Term, first: Any) -> Any:
        """With one value for all rows, only the chosen branch is evaluated."""
        if term.operation == "where" and is_per_row(first) and not first.any():
            first = False
        others, single = term.operands[1:], not is_per_row(first)
        match term.operation:
            case "and":
                return (self._operand(others[0]) if first else False) if single else first & self._operand(others[0])
            case "or":
                return (True if first else self._operand(others[0])) if single else first | self._operand(others[0])
            case "where":
                return (
                    self._operand(others[0 if first else 1]) if single else np.where(first, *map(self._operand, others))
                )
        if single:
            return self._operand(others[int(first)])
        chosen = self._operand(others[0])
        for position, option in enumerate(others[1:], 1):
            chosen = np.where(first == position, self._operand(option), chosen)
        return chosen


def evaluate(term: Term, columns: Mapping[str, Array]) -> Array:
    """A term of just these numeric columns."""
    fields = {field(terms.column(name)): values for name, values in columns.items()}
    return Evaluator(fields, len(next(iter(columns.values())))).array(term)


def _transform(term: Term, values: Any) -> Any:
    match term.operation:
        case "whole":
            return np.asarray(values).astype(np.intp)
        case "lookup":
            return np.asarray(term.value).take(values)
        case "step":
            cuts, levels = term.value
            passed = _cuts_passed(values, cuts)
            return passed if isinstance(levels, tuple) and levels == (0, 1) else np.asarray(levels).take(passed)
    xs, ys, slopes = map(np.asarray, term.value)
    piece = _cuts_passed(values, xs[1:]).astype(np.intp)
    return ys.take(piece) + (np.maximum(values, xs[0]) - xs.take(piece)) * slopes.take(piece)


def _cuts_passed(values: Any, cuts: Any) -> Any:
    if not 0 < len(cuts) <= _FEW_CUTS or np.size(values) < 20 * len(cuts):
        return np.searchsorted(cuts, values, side="right")
    passed = (values >= cuts[0]).view(np.uint8)
    for cut in cuts[1:]:
        passed += (values >= cut).view(np.uint8)
    return passed
