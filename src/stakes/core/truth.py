"""A condition as terms, in three-valued logic: a missing value decides nothing that the rest does not decide."""

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import date
from fractions import Fraction
from functools import cached_property
from hashlib import blake2b
from typing import Literal, NamedTuple

from stakes.core import conditions, terms
from stakes.core.column_kinds import Recorded
from stakes.core.conditions import Comparison, Condition
from stakes.core.errors import listing, quoted
from stakes.core.expression import Expression, Name, renamed
from stakes.core.labels import MISSING, label_key
from stakes.core.terms import Term

# With these values `and` is the least, `or` the greatest, and `not` one minus.
FALSE, UNDECIDED, TRUE = 0.0, 0.5, 1.0
_LARGEST = 1e300

# Each is a number for every cell, and NaN where the cell is no such thing.
Kind = Literal[
    "number",
    "number or word",  # `y == 1` is true of `yes` and false of `unknown`, but `12 kg` is a bad number
    "day",  # its ordinal
    "written day",  # as `day`, except that a bare number is none
    "label",  # its `label_number`
    "anything",  # equal for equal numbers, days or labels
    "missing",  # 1 or 0
    "segment",  # its `label_number`, even if it is missing
]


class Reading(NamedTuple):
    """A column, read as one kind of thing. A cell such as `NA` is a label, and no gap, if its key is in `texts`."""

    column: str
    kind: Kind
    texts: tuple[str, ...] = ()

    @property
    def term(self) -> Term:
        return terms.column(f"{self.kind}{self.texts or ''}: {self.column}")


def label_number(label: object) -> float:
    """The same for labels that are the same, and far from any number that a cell may hold."""
    return 1e60 * (1 + int.from_bytes(blake2b(label_key(label).encode(errors="replace"), digest_size=6).digest()))


def label_reading(text: str, texts: Collection[str]) -> float:
    """A condition that names `''` or `'NA'` among its `texts` has itself said what becomes of such cells."""
    if text.strip().lower() not in MISSING or label_key(text) in texts:
        return label_number(text)
    return label_number("") if "" in texts else math.nan


def read_label(text: str, kind: Kind, texts: Collection[str], recorded: Recorded | None) -> float:
    """As a "label" or a "segment". Among numbers a word is just another segment, but a boolean has no third value."""
    if recorded:
        spelling = recorded.respelt(text)
        if spelling is None and (kind == "label" or recorded.kind == "boolean"):
            return math.nan
        text = spelling or text
    return label_number(text) if kind == "segment" else label_reading(text, texts)


class ByLabel(NamedTuple):
    """A number for each of some labels of a column, and one for any other label or none."""

    column: str
    labels: tuple[str, ...]
    values: tuple[float, ...]
    otherwise: float

    @property
    def reading(self) -> Reading:
        return Reading(self.column, "segment")

    @property
    def term(self) -> Term:
        """A step up to each label's value, and straight down again."""
        cuts, levels = [], [self.otherwise]
        for number, value in sorted(zip(map(label_number, self.labels), self.values, strict=True)):
            cuts += [number, math.nextafter(number, math.inf)]
            levels += [value, self.otherwise]
        return Term("by label", (terms.step(self.reading.term, tuple(cuts), tuple(levels)),), self)


@dataclass(frozen=True)
class Fault:
    """Why the condition is undecided for the rows of which `holds` is true. `column` is the first to look at."""

    holds: Term
    column: str
    message: str
    is_missing: bool


def compared_texts(condition: Condition, column: str) -> set[str]:
    compared = (each.right for each in conditions.comparisons(condition) if each.columns == (column,))
    return {label_key(text) for text in compared if isinstance(text, str)}


class Truth:
    """`term` is FALSE, UNDECIDED or TRUE for each row. It needs the `inputs`, and `faults` need the `readings`."""

    def __init__(self, condition: Condition) -> None:
        self.condition, self.columns = condition, conditions.columns(condition)
        self._comparisons: dict[Comparison, Term] = {}
        self._readings: dict[Reading, Term] = {}
        self.term = self._of(condition)
        self.inputs = list(self._readings)
        self.faults = sorted(self._faults(), key=lambda fault: fault.is_missing)
        self.readings = list(self._readings)

    def texts(self, column: str) -> set[str]:
        """The keys of those that the column is compared with."""
        return compared_texts(self.condition, column)

    @cached_property
    def whole(self) -> Term:
        """As `term`, and SQL can say it too."""
        return Term("condition", (self.term,), self.condition)

    @cached_property
    def undecided(self) -> Term:
        return self.term.equals(UNDECIDED)

    def _read(self, column: str, kind: Kind) -> Term:
        reading = Reading(column, kind, tuple(sorted(self.texts(column))) if kind == "label" else ())
        return self._readings.setdefault(reading, reading.term)

    def _of(self, tree: Condition) -> Term:
        if isinstance(tree, Comparison):
            return self._comparisons.setdefault(tree, self._compared(tree))
        operands = [self._of(operand) for operand in tree.operands]
        if tree.operator == "not":
            return TRUE - operands[0]
        return terms.fold("min" if tree.operator == "and" else "max", operands)

    def _compared(self, tree: Comparison) -> Term:
        left, operator, right = tree.left, tree.operator, tree.right
        name, is_equality = tree.columns[0], operator in ("==", "!=")
        if isinstance(right, str):
            return _test(self._read(name, "label"), operator, terms.number(label_number(right)))
        if isinstance(right, date):
            return _test(self._read(name, "day"), operator, terms.number(float(right.toordinal())))
        if isinstance(left, Name) and isinstance(right, Fraction) and is_equality:
            return _test(self._read(name, "number or word"), operator, terms.number(right))
        if isinstance(left, Name) and isinstance(right, Name):
            if is_equality:
                return _test(self._read(name, "anything"), operator, self._read(right.text, "anything"))
            days = _test(self._read(name, "written day"), operator, self._read(right.text, "written day"))
            return _test(self._number(left), operator, self._number(right), otherwise=days)
        return _test(self._number(left), operator, self._number(right))

    def _number(self, tree: Expression) -> Term:
        return terms.from_expression(renamed(tree, lambda name: self._read(name, "number").value))

    def _faults(self) -> Iterator[Fault]:
        by_kind: dict[tuple[tuple[str, ...], bool], list[Term]] = {}
        for tree, term in self._comparisons.items():
            by_kind.setdefault((tree.columns, isinstance(tree.right, date)), []).append(term.equals(UNDECIDED))
        for (columns, is_date), tests in by_kind.items():
            stuck = self.undecided & terms.fold("or", tests)
            missing = [self._read(name, "missing") for name in columns]
            for name, is_missing in zip(columns, missing, strict=True):
                yield Fault(stuck & (is_missing > 0.0), name, f"{quoted(name)} has a missing value", True)
            wrong = "a date" if is_date else "a number, or the condition divides by zero"
            message = f"{quoted(columns[0])} is not {wrong}"
            if len(columns) > 1:
                message = f"{listing(columns)} are not all numbers or all dates, or the condition divides by zero"
            yield Fault(stuck & terms.fold("max", missing).equals(0.0), columns[0], message, False)


def _test(left: Term, operator: str, right: Term, otherwise: Term | float = UNDECIDED) -> Term:
    # In this form NaN fails the test both in NumPy and in Spark, which ranks it above every number.
    is_known = terms.all_of(*(terms.apply("abs", x) <= _LARGEST for x in (left, right) if x.constant is None))
    holds = {"<": left < right, "<=": left <= right, ">": left > right, ">=": left >= right}.get(operator)
    answers = (FALSE, TRUE) if operator == "!=" else (TRUE, FALSE)
    answer = terms.where(left.equals(right) if holds is None else holds, *answers)
    return answer if is_known is None else terms.where(is_known, answer, otherwise)
