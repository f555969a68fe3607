"""This module turns conditions and labels into terms, which are numeric per-case formulas.

Conditions use three-valued logic, as SQL does: a missing value leaves a condition undecided, unless the rest of the
condition decides it.
"""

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

# The ways to read a column. Each turns every cell into a number, or into NaN where the cell is not of that kind.
Kind = Literal[
    "number",
    "number or word",  # `y == 1` is true of `yes` and false of `unknown`, but `12 kg` is a bad number
    "day",  # the date's ordinal number
    "written day",  # as `day`, except that a bare number is not a day
    "label",  # its `label_number`
    "anything",  # equal for equal numbers, days or labels
    "missing",  # 1 if the cell is missing, and otherwise 0
    "segment",  # its `label_number`, even if it is missing
]
# The kinds that read a number as itself.
NUMERIC: tuple[Kind, ...] = ("number", "number or word")


class Reading(NamedTuple):
    """A reading asks for a column to be turned into numbers in one way, such as by day or by label.

    A cell such as `NA` counts as a label, and not as missing, if its key is in `texts`.
    """

    column: str
    kind: Kind
    texts: tuple[str, ...] = ()

    @property
    def term(self) -> Term:
        """A `Term` (a per-case formula) that refers to this column's values once they are encoded as numbers.

        Dates are encoded as day numbers and labels as hashes, for example. The term is only a reference to a derived
        column, whose name joins the kind of encoding and the column's name, as in "day: opened".
        """
        return terms.column(f"{self.kind}{self.texts or ''}: {self.column}")


def label_number(label: object) -> float:
    """Return a hash of a label as a float, so that numeric formulas can compare labels.

    It is the same for every spelling of the label, and so large that it cannot be taken for a number in the data.
    """
    return 1e60 * (1 + int.from_bytes(blake2b(label_key(label).encode(errors="replace"), digest_size=6).digest()))


def _number_unless_missing(text: str, texts: Collection[str]) -> float:
    """Return the numeric hash of a text value, or NaN if the text means a missing value, as "" and "NA" do.

    `texts` has the normalised labels that a condition compares the column with. A text among them is never missing. If
    "" is among them, any other missing value gets the hash of "" in place of NaN.
    """
    if text.strip().lower() not in MISSING or label_key(text) in texts:
        return label_number(text)
    return label_number("") if "" in texts else math.nan


def read_label(text: str, kind: Kind, texts: Collection[str], recorded: Recorded | None) -> float:
    """Return the numeric hash by which formulas compare a text value, or NaN if the value is unusable.

    If `kind` is "label", a missing value is unusable unless `texts`, the labels that a condition names, cover it. If it
    is "segment", a missing value is hashed like any other.

    `recorded` is given if the column held numbers or booleans when the rule was made. Text of another type is then
    unusable, except that a word among numbers is just another segment.
    """
    if recorded:
        spelling = recorded.respelt(text)
        if spelling is None and (kind == "label" or recorded.kind == "boolean"):
            return math.nan
        text = spelling or text
    return label_number(text) if kind == "segment" else _number_unless_missing(text, texts)


class ByLabel(NamedTuple):
    """This maps each of some `labels` of a column to one of `values`, and any other or missing label to `otherwise`."""

    column: str
    labels: tuple[str, ...]
    values: tuple[float, ...]
    otherwise: float

    @property
    def reading(self) -> Reading:
        """The `Reading` that asks for this mapping's column to be encoded as hashes of its labels, missing ones too."""
        return Reading(self.column, "segment")

    @property
    def term(self) -> Term:
        """The per-case formula that looks up the case's label in this mapping, with `otherwise` as the default."""
        # A step function of the label's number goes up to each label's value, and straight down again.
        cuts, levels = [], [self.otherwise]
        for number, value in sorted(zip(map(label_number, self.labels), self.values, strict=True)):
            cuts += [number, math.nextafter(number, math.inf)]
            levels += [value, self.otherwise]
        return Term("by label", (terms.step(self.reading.term, tuple(cuts), tuple(levels)),), self)


@dataclass(frozen=True)
class Fault:
    """A fault is one reason why a condition cannot be decided, for the rows where the term `holds` is true.

    `column` is the first column to look at, and `is_missing` says that the cause is a missing value and not a bad one.
    """

    holds: Term
    column: str
    message: str
    is_missing: bool


def compared_texts(condition: Condition, column: str) -> set[str]:
    """Return the texts that the condition compares this column with, normalised in case and spacing.

    For `region in ('North', 'East')` and the column `region`, that is {"north", "east"}.
    """
    compared = (each.right for each in conditions.comparisons(condition) if each.columns == (column,))
    return {label_key(text) for text in compared if isinstance(text, str)}


class Truth:
    """This compiles a condition into a `term` that is FALSE, UNDECIDED or TRUE for each row.

    `inputs` lists the readings of columns that `term` needs. `faults` gives the reasons why a row can be undecided, and
    `readings` adds to `inputs` what those need.
    """

    def __init__(self, condition: Condition) -> None:
        """Compile a condition to a per-case formula, `term`, that is true, false or undecided.

        Also list the columns that it needs with their encodings (`readings`), and the reasons why a row can be
        undecided (`faults`).
        """
        self.condition, self.columns = condition, conditions.columns(condition)
        self._comparisons: dict[Comparison, Term] = {}
        self._readings: dict[Reading, Term] = {}
        self.term = self._truth_of(condition)
        self.inputs = list(self._readings)
        self.faults = sorted(self._possible_faults(), key=lambda fault: fault.is_missing)
        self.readings = list(self._readings)

    def texts(self, column: str) -> set[str]:
        """Return the texts that the condition compares this column with, normalised: {"north"} for `x == 'North'`."""
        return compared_texts(self.condition, column)

    @cached_property
    def whole(self) -> Term:
        """The per-case formula for the condition's truth (1 true, 0 false, 0.5 undecided), tagged with the condition.

        It has the same value as `term`. The tag lets SQL be written from the parsed condition itself.
        """
        return self.of_part(self.condition)

    def of_part(self, part: Condition) -> Term:
        """Return a formula like `whole` for a condition that is made of some of this one's comparisons."""
        return Term("condition", (self._truth_of(part),), part)

    @cached_property
    def undecided(self) -> Term:
        """The per-case test that the condition is neither true nor false, because of a missing or bad value."""
        return self.term.equals(UNDECIDED)

    def _read(self, column: str, kind: Kind) -> Term:
        """Return the term for a column's values encoded as numbers in the way that `kind` names, such as "day".

        The column and its encoding are also recorded among the inputs that the condition needs.
        """
        reading = Reading(column, kind, tuple(sorted(self.texts(column))) if kind == "label" else ())
        return self._readings.setdefault(reading, reading.term)

    def _truth_of(self, tree: Condition) -> Term:
        """Return the per-case formula for a condition's truth: 1 if true, 0 if false, and 0.5 if undecided.

        `and` is then the minimum, `or` the maximum, and `not` one minus.
        """
        if isinstance(tree, Comparison):
            return self._comparisons.setdefault(tree, self._truth_of_comparison(tree))
        operands = [self._truth_of(operand) for operand in tree.operands]
        if tree.operator == "not":
            return TRUE - operands[0]
        return terms.fold("min" if tree.operator == "and" else "max", operands)

    def _truth_of_comparison(self, tree: Comparison) -> Term:
        """Return the per-case formula for one comparison's truth: 1 if true, 0 if false, and 0.5 if undecided.

        Its columns are read as labels, days or numbers, to suit what they are compared with.
        """
        left, operator, right = tree.left, tree.operator, tree.right
        name, is_equality = tree.columns[0], operator in ("==", "!=")
        if isinstance(right, str):
            return _compare_if_known(self._read(name, "label"), operator, terms.number(label_number(right)))
        if isinstance(right, date):
            return _compare_if_known(self._read(name, "day"), operator, terms.number(float(right.toordinal())))
        if isinstance(left, Name) and isinstance(right, Fraction) and is_equality:
            return _compare_if_known(self._read(name, "number or word"), operator, terms.number(right))
        if isinstance(left, Name) and isinstance(right, Name):
            if is_equality:
                return _compare_if_known(self._read(name, "anything"), operator, self._read(right.text, "anything"))
            days = _compare_if_known(self._read(name, "written day"), operator, self._read(right.text, "written day"))
            return _compare_if_known(self._numeric_term(left), operator, self._numeric_term(right), otherwise=days)
        return _compare_if_known(self._numeric_term(left), operator, self._numeric_term(right))

    def _numeric_term(self, tree: Expression) -> Term:
        """Return the term for the arithmetic on one side of a comparison, with each of its columns read as a number."""
        return terms.from_expression(renamed(tree, lambda name: self._read(name, "number").value))

    def _possible_faults(self) -> Iterator[Fault]:
        """Yield each reason why a row could be undecided: a missing value, or one that is not a number or a date."""
        # For each set of columns, and whether a date is compared: the tests that a comparison is undecided.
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


def _compare_if_known(left: Term, operator: str, right: Term, otherwise: Term | float = UNDECIDED) -> Term:
    """Return a term that is TRUE or FALSE as the comparison holds, and `otherwise` if a side is NaN or infinite."""
    # In this form NaN fails the test both in NumPy and in Spark, which ranks it above every number.
    is_known = terms.all_of(*(terms.apply("abs", x) <= _LARGEST for x in (left, right) if x.constant is None))
    holds = {"<": left < right, "<=": left <= right, ">": left > right, ">=": left >= right}.get(operator)
    answers = (FALSE, TRUE) if operator == "!=" else (TRUE, FALSE)
    answer = terms.where(left.equals(right) if holds is None else holds, *answers)
    return answer if is_known is None else terms.where(is_known, answer, otherwise)
