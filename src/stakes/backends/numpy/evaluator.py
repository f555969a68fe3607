"""This engine evaluates terms, which are per-case formulas, on a block of rows with NumPy."""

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
# Evaluating a branch on just the rows that take it pays only in a block of many rows, and if few of them take it.
_MANY_ROWS = 5_000
_FEW_WANTED = 0.4  # as a share of the block
# With this few cuts, `cuts_passed` compares every value with each cut.
_FEW_CUTS = 12
# With more, it looks values up in a table of buckets, unless the cuts are too many or the values too few.
_MOST_CUTS_IN_A_TABLE = 2_000
_VALUES_FOR_A_TABLE = 20_000
_BUCKETS = 1 << 13


def is_per_row(values: object) -> bool:
    """Return whether these are an array with a value for each row, and not one value for all rows."""
    return isinstance(values, np.ndarray) and values.ndim > 0


def field(term: Term) -> str:
    """Return the dictionary key for the data that a `column` or `code` term reads, such as "column amount".

    The prefix keeps a user's column from clashing with an internal code, such as that of the fold.
    """
    return f"{term.operation} {term.value}"


class Evaluator:
    """An evaluator works out terms on one block of rows, each distinct term once."""

    def __init__(
        self, fields: Mapping[str, Any], rows: int, ends: Mapping[str, tuple[float, float]] | None = None
    ) -> None:
        """Set up the evaluation of formulas on `rows` rows, whose columns are in `fields`, each an array or a constant.

        `ends` has the least and the greatest value of each column for which those are already known.
        """
        self.fields, self.rows, self._ends = fields, rows, ends or {}
        self._known: dict[Term, Any] = {}
        self._positions: dict[Term, Any] = {}
        self._subsets: dict[Term, Evaluator | None] = {}

    def __call__(self, term: Term) -> Any:
        """Return the term's values and cache them: an array, or a single value where every row has the same."""
        if term not in self._known:
            self._known[term] = self._evaluate(term)
        return self._known[term]

    def array(self, term: Term) -> Array:
        """Return the term's values as a read-only array with one entry for each row, without NumPy's warnings."""
        with np.errstate(all="ignore"):
            return np.broadcast_to(self(term), self.rows)

    def ends(self, term: Term) -> tuple[float, float]:
        """Return the term's least and greatest value. A column is not read for them if they are already on record."""
        if term.operation == "column" and field(term) in self._ends:
            return self._ends[field(term)]
        return np.min(self(term)), np.max(self(term))

    def subset(self, condition: Term | None) -> "Evaluator | None":
        """Return an evaluator of the rows where the condition holds, or None if there are none.

        A condition of None keeps every row. For `a and b`, `b` is evaluated only on the rows where `a` holds.
        """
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
        """Return an evaluator of just the rows at these positions."""
        return _Subset(self.fields, self._known, chosen)

    def _operand(self, term: Term) -> Any:
        """Return the values of an operand, and cache them only if other terms use it too."""
        return self(term) if term.uses > 1 or term in self._known else self._evaluate(term)

    def _evaluate(self, term: Term) -> Any:
        """Work out the term's values from its operands, without looking in the cache for the term itself."""
        operation, operands = term.operation, term.operands
        if operation == "number":
            return term.value
        if operation in ("column", "code"):
            return self.fields[field(term)]
        if operation == "lookup":
            return np.asarray(term.value).take(self._as_index(operands[0]))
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
        return self._short_circuit(term, first) if len(operands) > 1 else _apply_unary(term, first)

    def _is_scratch(self, term: Term, values: Any) -> bool:
        """Return whether the values are a fresh array of doubles that nothing else holds, so can be overwritten."""
        is_fresh = term.operation in _ARITHMETIC or term.operation in _FUNCTIONS
        return is_fresh and term not in self._known and is_per_row(values) and values.dtype == np.float64

    def _as_index(self, term: Term) -> Any:
        """Return the term's values as an index array, and cache that.

        NumPy would otherwise widen a narrow code again for every table that it is looked up in.
        """
        if term not in self._positions:
            self._positions[term] = np.asarray(self._operand(term)).astype(np.intp, copy=False)
        return self._positions[term]

    def _where(self, holds: Any, yes: Term, no: Term) -> Any:
        """Return the values of `yes` where `holds` is true, and those of `no` elsewhere.

        If few rows take `yes`, it is evaluated only for those.
        """
        if not is_per_row(holds):
            return self._operand(yes if holds else no)
        wanted = np.count_nonzero(holds)
        if wanted in (0, self.rows):
            return self._operand(yes if wanted else no)
        if self.rows < _MANY_ROWS or wanted > _FEW_WANTED * self.rows or not yes.operands:
            return _fast_where(holds, self._operand(yes), self._operand(no))
        [chosen] = holds.nonzero()
        few, others = self.at(chosen)(yes), self._operand(no)
        values = np.array(
            np.broadcast_to(others, self.rows), np.promote_types(_compact_dtype(few), _compact_dtype(others))
        )
        values[chosen] = few
        return values

    def _short_circuit(self, term: Term, first: Any) -> Any:
        """Return the values of an `and`, `or` or `select` term, given the values of its `first` operand.

        If that operand is one value for all rows, only the branch that it picks is evaluated.
        """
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
            chosen = _fast_where(first == position, self._operand(option), chosen)
        return chosen


class _Subset(Evaluator):
    """This evaluator covers the `chosen` rows of a block. It reuses values that are `known` for the whole block."""

    def __init__(self, fields: Mapping[str, Any], known: Mapping[Term, Any], chosen: Array) -> None:
        """Set up an evaluator of just the rows at the `chosen` indices of the columns in `fields`.

        `known` has the values that were already computed for all the rows, which are reused.
        """
        super().__init__(OnDemand(lambda name: _at_rows(fields[name], chosen)), len(chosen))
        self._of_all, self._chosen = known, chosen

    def _evaluate(self, term: Term) -> Any:
        """Return the term's values, picked from those of the whole block if they are known, or else worked out."""
        if term.operands and term in self._of_all:
            return _at_rows(self._of_all[term], self._chosen)
        return super()._evaluate(term)


class OnDemand(dict[str, Any]):
    """This dictionary of fields reads each one, by calling `read(name)`, when a term first needs it."""

    def __init__(self, read: Callable[[str], Any]) -> None:
        """Start an empty dictionary that fills in a missing key by calling `read(key)`."""
        super().__init__()
        self._read = read

    def __missing__(self, name: str) -> Any:
        """Read the field of this name, and keep it for later use."""
        self[name] = self._read(name)
        return self[name]


def _at_rows(values: Any, chosen: Array) -> Any:
    """Return the values at the `chosen` row positions. One value for all rows is returned as it is."""
    return values.take(chosen) if is_per_row(values) else values


def _compact_dtype(values: Any) -> np.dtype[Any]:
    """Return the dtype of the values, where an int from 0 to 255 counts as a byte.

    Actions and codes fit in a byte, and bytes are quicker to choose among.
    """
    return np.dtype(np.uint8) if type(values) is int and 0 <= values < 256 else np.asarray(values).dtype


def _fast_where(holds: Array, yes: Any, no: Any) -> Array:
    """Return `np.where(holds, yes, no)`, by a quicker way if both sides are bytes."""
    if _compact_dtype(yes) == _compact_dtype(no) == np.uint8:
        # Bytes wrap around, so this is exact. Unlike `np.where`, it has no branch to mispredict.
        yes, no = np.asarray(yes, np.uint8), np.asarray(no, np.uint8)
        return np.asarray(holds.view(np.uint8) * np.subtract(yes, no) + no)
    return np.asarray(np.where(holds, yes, no))


def evaluate(term: Term, columns: Mapping[str, Array]) -> Array:
    """Return a term's value for each row of these numeric columns, which must be all that it reads."""
    fields = {field(terms.column(name)): values for name, values in columns.items()}
    values: Array = Evaluator(fields, len(next(iter(columns.values())))).array(term)
    return np.asarray(values, np.intp) if values.dtype == np.uint8 else values


def _apply_unary(term: Term, values: Any) -> Any:
    """Apply a term's operation to the `values` of its operand, and return the result.

    The operation is `whole` (truncation to integers), `step` (a step function) or `ramp` (piecewise linear).
    """
    match term.operation:
        case "whole":
            return np.asarray(values).astype(np.intp)
        case "step":
            cuts, levels = term.value
            passed = cuts_passed(values, cuts)
            is_two_codes = isinstance(levels, tuple) and len(levels) == 2 and type(levels[0]) is int
            if is_two_codes and is_per_row(passed) and passed.dtype == np.uint8:
                return _fast_where(passed.view(bool), levels[1], levels[0])
            return np.asarray(levels).take(passed)
    xs, ys, slopes = term.value
    piece = cuts_passed(values, xs[1:]).astype(np.intp, copy=False)
    line = np.maximum(values, xs[0]) - np.asarray(xs).take(piece)
    line *= np.asarray(slopes).take(piece)
    line += np.asarray(ys).take(piece)
    return line


@dataclass(frozen=True)
class _Buckets:
    """These are buckets of equal width from the first cut, `low`, to the last. `scale` is buckets per unit.

    A higher value never has a lower bucket, however it is rounded.
    """

    low: float
    scale: float

    def bucket_of(self, values: Array) -> Array:
        """Return the number of each value's bucket. Values beyond either end go into the bucket at that end."""
        scaled = (values - self.low) * self.scale
        return np.asarray(np.clip(scaled, 0, _BUCKETS - 1, out=scaled).astype(np.intp))


@lru_cache(maxsize=256)
def _bucket_table(cuts: tuple[float, ...]) -> tuple[_Buckets, Array]:
    """Return a lookup table that speeds up `searchsorted` on the cuts, as (equal-width buckets, count by bucket).

    The count is the number of cuts below the bucket. It is -1 for a bucket that holds a cut, whose values must be
    searched for one by one.
    """
    buckets = _Buckets(cuts[0], (_BUCKETS - 1) / (cuts[-1] - cuts[0]))
    holds = np.bincount(buckets.bucket_of(np.array(cuts)), minlength=_BUCKETS)
    return buckets, np.where(holds > 0, -1, np.cumsum(holds))


def cuts_passed(values: Any, cuts: Any) -> Any:
    """Return how many of the rising cuts each value reaches, as `np.searchsorted(cuts, values, "right")` does.

    A binary search is slow because its branches cannot be predicted, so many values are compared directly or looked up
    in a table.
    """
    if np.size(values) >= 20 * len(cuts) and 0 < len(cuts) <= _FEW_CUTS:
        passed = (values >= cuts[0]).view(np.uint8)
        for cut in cuts[1:]:
            passed += (values >= cut).view(np.uint8)
        return passed
    has_table = isinstance(cuts, tuple) and 0 < len(cuts) <= _MOST_CUTS_IN_A_TABLE and cuts[-1] - cuts[0] > 1e-100
    if not has_table or np.size(values) < _VALUES_FOR_A_TABLE:
        return np.searchsorted(cuts, values, side="right")
    buckets, table = _bucket_table(cuts)
    passed = table.take(buckets.bucket_of(values), mode="clip")
    [near_a_cut] = (passed < 0).nonzero()
    passed[near_a_cut] = np.searchsorted(cuts, values.take(near_a_cut), side="right")
    return passed
