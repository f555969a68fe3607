"""Terms evaluated with NumPy.

How many of some rising cuts each value reaches. A binary search is slow, as its branches cannot be predicted.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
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
    "sign": np.sign,
    "sqrt": np.sqrt,
    "exp": np.exp,
    "log": np.log,
}
_ARITHMETIC: dict[str, np.ufunc] = {"+": np.add, "-": np.subtract, "*": np.multiply}
# Picking rows out pays only among many, and if at most this share of them are wanted.
_MANY_ROWS, _FEW_WANTED = 5_000, 0.4


def is_per_row(values: object) -> bool:
    """As opposed to one value for all rows."""
    return isinstance(values, np.ndarray) and values.ndim > 0


def field(term: Term) -> str:
    """Where a `column` or `code` term finds its values. A user's column cannot clash with a code."""
    return f"{term.operation} {term.value}"


class Evaluator:
    """Evaluates terms on one block of rows, each distinct term once. A field may be one value for all rows."""

    def __init__(
        self, fields: Mapping[str, Any], rows: int, ends: Mapping[str, tuple[float, float]] | None = None
    ) -> None:
        self.fields, self.rows, self._ends = fields, rows, ends or {}
        self._known: dict[Term, Any] = {}
        self._positions: dict[Term, Any] = {}
        self._subsets: dict[Term, Evaluator | None] = {}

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
        """The rows where the condition holds; None if there are none. Of `a and b`, only those of `a` try `b`."""
        if condition is None:
            return self
        if condition not in self._subsets:
            if condition.operation == "and":
                first = self.subset(condition.operands[0])
                return first.subset(condition.operands[1]) if first else None
            holds = self._operand(condition)
            if not (holds.any() if is_per_row(holds) else holds):
                return None
            if not is_per_row(holds) or holds.all():
                return self
            self._subsets[condition] = self.at(holds.nonzero()[0])
        return self._subsets[condition]

    def at(self, chosen: Array) -> "Evaluator":
        return _Subset(self.fields, self._known, chosen)

    def _operand(self, term: Term) -> Any:
        return self(term) if term.uses > 1 or term in self._known else self._evaluate(term)

    def _evaluate(self, term: Term) -> Any:
        operation, operands = term.operation, term.operands
        if operation == "number":
            return term.value
        if operation in ("column", "code"):
            return self.fields[field(term)]
        if operation == "lookup":
            return np.asarray(term.value).take(self._position(operands[0]))
        first = self._operand(operands[0])
        if operation in _ARITHMETIC:
            second = self._operand(operands[1])
            if self._is_scratch(operands[0], first):
                return _ARITHMETIC[operation](first, second, out=first)
            if self._is_scratch(operands[1], second):
                return _ARITHMETIC[operation](first, second, out=second)
            # Codes are stored narrow, and would wrap around.
            wide = np.float64 if np.result_type(first, second).kind == "f" else np.intp
            return _ARITHMETIC[operation](first, second, dtype=wide)
        if operation in _FUNCTIONS:
            return _FUNCTIONS[operation](first, *map(self._operand, operands[1:]))
        if operation in terms.AS_OPERAND:
            return first
        if operation == "where":
            return self._where(first, *operands[1:])
        return self._choose(term, first) if len(operands) > 1 else _transform(term, first)

    def _is_scratch(self, term: Term, values: Any) -> bool:
        """Whether these doubles were just worked out, and nothing else has them."""
        is_fresh = term.operation in _ARITHMETIC or term.operation in _FUNCTIONS
        return is_fresh and term not in self._known and is_per_row(values) and values.dtype == np.float64

    def _position(self, term: Term) -> Any:
        """As an index. NumPy would otherwise widen a narrow code for every table that it looks in."""
        if term not in self._positions:
            self._positions[term] = np.asarray(self._operand(term)).astype(np.intp, copy=False)
        return self._positions[term]

    def _where(self, holds: Any, yes: Term, no: Term) -> Any:
        """A branch is evaluated only for the rows that take it, if those are few."""
        wanted = np.count_nonzero(holds) if is_per_row(holds) else self.rows * bool(holds)
        if wanted in (0, self.rows):
            return self._operand(yes if wanted else no)
        if self.rows < _MANY_ROWS or wanted > _FEW_WANTED * self.rows or not yes.operands:
            return _either(holds, self._operand(yes), self._operand(no))
        [chosen] = holds.nonzero()
        few, others = self.at(chosen)(yes), self._operand(no)
        values = np.array(np.broadcast_to(others, self.rows), np.promote_types(_type_of(few), _type_of(others)))
        values[chosen] = few
        return values

    def _choose(self, term: Term, first: Any) -> Any:
        """With one value for all rows, only the chosen branch is evaluated."""
        others, single = term.operands[1:], not is_per_row(first)
        match term.operation:
            case "and":
                return (self._operand(others[0]) if first else False) if single else first & self._operand(others[0])
            case "or":
                return (True if first else self._operand(others[0])) if single else first | self._operand(others[0])
        if single:
            return self._operand(others[int(first)])
        chosen = self._operand(others[0])
        for position, option in enumerate(others[1:], 1):
            chosen = _either(first == position, self._operand(option), chosen)
        return chosen


class _Subset(Evaluator):
    """Some rows of a block. What is known of all its rows is picked out, and not worked out again."""

    def __init__(self, fields: Mapping[str, Any], known: Mapping[Term, Any], chosen: Array) -> None:
        super().__init__(OnDemand(lambda name: _picked(fields[name], chosen)), len(chosen))
        self._of_all, self._chosen = known, chosen

    def _evaluate(self, term: Term) -> Any:
        if term.operands and term in self._of_all:
            return _picked(self._of_all[term], self._chosen)
        return super()._evaluate(term)


class OnDemand(dict[str, Any]):
    """Fields that are each read when a term first needs them."""

    def __init__(self, read: Callable[[str], Any]) -> None:
        super().__init__()
        self._read = read

    def __missing__(self, name: str) -> Any:
        self[name] = self._read(name)
        return self[name]


def _picked(values: Any, chosen: Array) -> Any:
    return values.take(chosen) if is_per_row(values) else values


def _type_of(values: Any) -> np.dtype[Any]:
    """Actions and codes fit in a byte, which is quicker to choose among."""
    return np.dtype(np.uint8) if type(values) is int and 0 <= values < 256 else np.asarray(values).dtype


def _either(holds: Array, yes: Any, no: Any) -> Array:
    if _type_of(yes) == _type_of(no) == np.uint8:
        # Bytes wrap around, so this is exact. Unlike `np.where`, it has no branch to mispredict.
        yes, no = np.asarray(yes, np.uint8), np.asarray(no, np.uint8)
        return np.asarray(holds.view(np.uint8) * np.subtract(yes, no) + no)
    return np.asarray(np.where(holds, yes, no))


def evaluate(term: Term, columns: Mapping[str, Array]) -> Array:
    """A term of just these numeric columns."""
    fields = {field(terms.column(name)): values for name, values in columns.items()}
    values: Array = Evaluator(fields, len(next(iter(columns.values())))).array(term)
    return np.asarray(values, np.intp) if values.dtype == np.uint8 else values


def _transform(term: Term, values: Any) -> Any:
    match term.operation:
        case "whole":
            return np.asarray(values).astype(np.intp)
        case "step":
            cuts, levels = term.value
            passed = cuts_passed(values, cuts)
            is_two_codes = isinstance(levels, tuple) and len(levels) == 2 and type(levels[0]) is int
            if is_two_codes and is_per_row(passed) and passed.dtype == np.uint8:
                return _either(passed.view(bool), levels[1], levels[0])
            return np.asarray(levels).take(passed)
    xs, ys, slopes = term.value
    piece = cuts_passed(values, xs[1:]).astype(np.intp, copy=False)
    line = np.maximum(values, xs[0]) - np.asarray(xs).take(piece)
    line *= np.asarray(slopes).take(piece)
    line += np.asarray(ys).take(piece)
    return line


# Up to here, each cut is compared with every value. Up to the second, a table of buckets is tried.
_FEW_CUTS, _MOST_CUTS_IN_A_TABLE = 12, 2_000
_BUCKETS, _VALUES_FOR_A_TABLE = 1 << 13, 20_000


@dataclass(frozen=True)
class _Buckets:
    """Even buckets from the first cut to the last. No higher value has a lower bucket, however it is rounded."""

    low: float
    scale: float

    def of(self, values: Array) -> Array:
        scaled = (values - self.low) * self.scale
        return np.asarray(np.clip(scaled, 0, _BUCKETS - 1, out=scaled).astype(np.intp))


@lru_cache(maxsize=256)
def _table(cuts: tuple[float, ...]) -> tuple[_Buckets, Array]:
    """By bucket: the cuts that all its values reach, or -1 if it holds a cut."""
    buckets = _Buckets(cuts[0], (_BUCKETS - 1) / (cuts[-1] - cuts[0]))
    holds = np.bincount(buckets.of(np.array(cuts)), minlength=_BUCKETS)
    return buckets, np.where(holds > 0, -1, np.cumsum(holds))


def cuts_passed(values: Any, cuts: Any) -> Any:
    if np.size(values) >= 20 * len(cuts) and 0 < len(cuts) <= _FEW_CUTS:
        passed = (values >= cuts[0]).view(np.uint8)
        for cut in cuts[1:]:
            passed += (values >= cut).view(np.uint8)
        return passed
    has_table = isinstance(cuts, tuple) and 0 < len(cuts) <= _MOST_CUTS_IN_A_TABLE and cuts[-1] - cuts[0] > 1e-100
    if not has_table or np.size(values) < _VALUES_FOR_A_TABLE:
        return np.searchsorted(cuts, values, side="right")
    buckets, table = _table(cuts)
    passed = table.take(buckets.of(values), mode="clip")
    [near_a_cut] = (passed < 0).nonzero()
    passed[near_a_cut] = np.searchsorted(cuts, values.take(near_a_cut), side="right")
    return passed
