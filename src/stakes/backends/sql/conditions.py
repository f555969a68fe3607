"""This module writes the conditions of knock-outs as SQL.

Each comparison is the plain one for its column's kind, beside a test for a gap: a value that is missing or unusable.
"""

import operator
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from fractions import Fraction
from typing import NamedTuple

from sqlglot import exp

from stakes.backends.sql import labels
from stakes.backends.sql.dialect import Dialect
from stakes.backends.sql.groups import Group
from stakes.backends.sql.nodes import (
    Branch,
    Node,
    all_of,
    among,
    any_of,
    bracketed,
    call,
    is_null,
    is_present,
    negation,
    text,
)
from stakes.core import terms
from stakes.core.arguments import Arg
from stakes.core.conditions import Comparison, Condition, Logic
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.expression import Expression, Name
from stakes.core.labels import TRUTH_WORDS, label_key
from stakes.core.terms import Term
from stakes.core.truth import compared_texts

_OPERATORS = {"<": exp.LT, "<=": exp.LTE, ">": exp.GT, ">=": exp.GTE, "==": exp.EQ, "!=": exp.NEQ}
_OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
# This stands in for a word in a column of numbers. It equals no number that a condition can name.
_NO_NUMBER = 1e60


class _Test(NamedTuple):
    """This is the SQL for one comparison, with the tests for whether a missing value leaves it undecided.

    No test is ever negated, so a null counts as false.

    Attributes:
        holds: The comparison itself, which is right wherever there is no gap.
        gap: The test that a value is missing or unusable. None if the comparison always has an answer.
        known: The test that there is no gap. It is given where `holds` alone could be true in a gap.
    """

    holds: Node
    gap: Node = None
    known: Node = None


class _Joined(NamedTuple):
    """This joins tests by AND if `needs_all`, and otherwise by OR."""

    needs_all: bool
    parts: Sequence["_Test | _Joined"]


class ConditionWriter:
    """This writes one condition as SQL that decides each row as `core.truth` does, missing values included."""

    def __init__(self, whole: Condition, dialect: Dialect, number: Callable[[Term], Node]) -> None:
        """Translate the `whole` condition for the dialect.

        `number` is the function that writes a numeric term as SQL.
        """
        self._whole, self._dialect, self._number = whole, dialect, number
        self._tree = self._translate(whole, is_negated=False)

    def holds(self) -> Node:
        """Return the SQL test that the condition is true. It is false or null where the condition is undecided."""
        return _surely_holds(self._tree).copy()

    def branches(self, result: Node, undecided: Node) -> list[Branch]:
        """Return (WHEN, THEN) pairs for a SQL CASE, which give `result` for a row where the condition is true.

        They give `undecided` where a missing or bad value leaves it neither true nor false. No branch matches a row
        where it is false.
        """
        tree = self._tree
        if isinstance(tree, _Test):
            return [*([(tree.gap.copy(), undecided)] if tree.gap else []), (tree.holds.copy(), result)]
        doubts = [_possibly_holds(tree)] if tree.needs_all else list(dict.fromkeys(_reasons_undecided(tree)))
        return [(self.holds(), result), *([(any_of(doubts).copy(), undecided)] if _has_gap(tree) else [])]

    def _translate(self, tree: Condition, *, is_negated: bool) -> _Test | _Joined:
        """Return the SQL tests for a condition, or for its negation. Each `not` is pushed down into the comparisons."""
        if isinstance(tree, Comparison):
            return self._comparison_test([tree], _OPPOSITES[tree.operator] if is_negated else tree.operator)
        if tree.operator == "not":
            return self._translate(tree.operands[0], is_negated=not is_negated)
        parts = [
            self._comparison_test(each, "!=" if is_negated else "==")
            if isinstance(each, list)
            else self._translate(each, is_negated=is_negated)
            for each in _gather_in_lists(tree)
        ]
        return _joined(parts, needs_all=(tree.operator == "and") != is_negated)

    def _comparison_test(self, alike: Sequence[Comparison], sign: str) -> _Test:
        """Return the SQL test for a comparison, with the operator `sign` in place of its own.

        `alike` has that one comparison, or all the equalities of a list after `in`.
        """
        tree, column = alike[0], alike[0].columns[0]
        left, right = tree.left, tree.right
        if isinstance(right, str):
            return self._label_equality_test(column, [str(each.right) for each in alike], sign == "==")
        if isinstance(right, date):
            return self._date_test(column, sign, right)
        if isinstance(left, Name) and isinstance(right, Name):
            return self._two_column_test(left.text, sign, right.text)
        if isinstance(left, Name) and isinstance(right, Fraction):
            numbers = [each.right for each in alike if isinstance(each.right, Fraction)]
            return (
                self._number_equality_test(column, numbers, sign == "==")
                if sign in ("==", "!=")
                else self._order_test(column, sign, right)
            )
        return self._arithmetic_test(tree.columns, left, sign, right)

    def _guarded_test(self, holds: Node, known: Sequence[Node]) -> _Test:
        """Return a `_Test` that pairs the SQL comparison `holds` with checks that its inputs are usable.

        The comparison counts as undecided for a row unless all the SQL checks in `known` are true.
        """
        return _Test(holds, self._dialect.is_not_true(all_of(known).copy()), all_of(known))

    def _order_test(self, column: str, sign: str, bound: Fraction) -> _Test:
        """Return the SQL test `column <sign> bound`, where `sign` is <, <=, > or >=. An unusable value is undecided.

        A value equal to the bound's 32-bit rounding gets the same answer as the bound itself.
        """
        dialect = self._dialect
        holds = _OPERATORS[sign](this=dialect.exact_number(column), expression=dialect.constant(bound))
        twin = dialect.twin_of(bound)
        if twin is not None and (at_twin := _ORDERS[sign](twin, float(bound))) != _ORDERS[sign](bound, bound):
            mended = (exp.NEQ if at_twin else exp.EQ)(
                this=dialect.exact_number(column), expression=dialect.double(twin)
            )
            holds = (all_of if at_twin else any_of)([holds, mended])
        return self._guarded_test(holds, dialect.is_usable(column))

    def _number_equality_test(self, column: str, numbers: Sequence[Fraction], is_equal: bool) -> _Test:
        """Return the SQL test `column IN (numbers)`, or `NOT IN` if `is_equal` is false.

        It suits the column's type (number, boolean or text), and is undecided for a missing or unusable value.
        """
        dialect = self._dialect
        if dialect.kind(column) == "boolean" and {*numbers} <= {0, 1}:
            values = [value for value in (True, False) if (value in numbers) == is_equal]
            if values:
                return _Test(dialect.boolean_is_in(column, values), dialect.lacks_boolean(column))
        literals = [x for number in numbers for x in dialect.forms_of(number)]
        if dialect.kind(column) != "text":
            holds = among(dialect.exact_number(column), literals)
            return self._guarded_test(holds if is_equal else negation(holds), dialect.is_usable(column))
        # Among numbers in text, yes is 1, any other word equals none, and `12 kg` is a bad number.
        holds = among(call("COALESCE", dialect.number(column), dialect.double(_NO_NUMBER)), literals)
        if words := [text(word) for word, meaning in TRUTH_WORDS.items() if int(meaning) in numbers]:
            holds = any_of([holds, among(dialect.key(column), words)])
        present, _ = labels.gap_in_text(column, labels.USUAL_GAPS, dialect)
        is_word = negation(dialect.matches(dialect.key(column), "*[0-9]*"))
        known = [present, any_of([is_present(dialect.number(column)), is_word])]
        return self._guarded_test(holds if is_equal else negation(holds), known)

    def _label_equality_test(self, column: str, sought: Sequence[str], is_equal: bool) -> _Test:
        """Return the SQL test that a column has one of the `sought` labels, or none of them if `is_equal` is
        false.

        The empty label matches a missing value. Unless the condition names that label, a missing value is undecided.
        """
        dialect, named = self._dialect, compared_texts(self._whole, column)
        known, gap = self._present_and_missing(column, named)
        filled = [label for label in sought if label_key(label)]
        if not filled:
            return _Test(gap if is_equal else known)
        holds = labels.has_label(column, filled, dialect)
        if "" not in named:
            return _Test(holds, gap) if is_equal else _Test(negation(holds), gap, known)
        if len(filled) < len(sought):
            return _Test(any_of([gap, holds]) if is_equal else all_of([known, negation(holds)]))
        return _Test(holds if is_equal else any_of([gap, negation(holds)]))

    def _present_and_missing(self, column: str, named: set[str]) -> tuple[Node, Node]:
        """Return two SQL tests: that the column has a label, and that it is missing.

        Text such as NA does not count as missing if it is among the labels that the condition has `named`.
        """
        dialect = self._dialect
        # Only text can hold the NA that the condition names.
        match "text" if named & labels.full_gaps(()) - {""} else dialect.kind(column):
            case "number":
                return all_of(dialect.is_usable(column)), dialect.is_not_true(all_of(dialect.is_usable(column)))
            case "boolean":
                return is_present(dialect.boolean(column)), dialect.lacks_boolean(column)
        # Dates may be kept as text, with blanks among them.
        gaps = labels.full_gaps(named) if "" in named and dialect.kind(column) != "date" else labels.USUAL_GAPS - named
        return labels.gap_in_text(column, gaps | {""}, dialect)

    def _date_test(self, column: str, sign: str, day: date) -> _Test:
        """Return the test that compares a column's day with a fixed day, by the operator `sign`."""
        dialect = self._dialect
        if dialect.kind(column) == "date":
            value, literal = dialect.day(column), dialect.day_literal(day)
        else:
            value, literal = Group(f"{column}:day", dialect).key(), text(day.isoformat())
        return _Test(_OPERATORS[sign](this=value.copy(), expression=literal), is_null(value))

    def _two_column_test(self, left: str, sign: str, right: str) -> _Test:
        """Return the test that compares two columns by the operator `sign`. Raise if SQL cannot compare their kinds."""
        dialect = self._dialect
        kinds, is_order = {dialect.kind(left), dialect.kind(right)}, sign in _ORDERS
        if kinds <= {"number", "boolean"} or (is_order and kinds == {"number", "text"}):
            holds = _OPERATORS[sign](this=dialect.exact_number(left), expression=dialect.exact_number(right))
            return self._guarded_test(holds, [*dialect.is_usable(left), *dialect.is_usable(right)])
        if kinds == {"date"}:
            sides = [dialect.day(left), dialect.day(right)]
        elif kinds == {"date", "text"}:
            sides = [Group(f"{name}:day", dialect).key_from_text() for name in (left, right)]
        elif None in kinds and is_order:  # Nothing says what they hold, so the database's own types decide.
            sides = [dialect.column(left), dialect.column(right)]
        else:
            raise StakesError(
                f"A knock-out compares {listing([left, right])}, which SQL can do only for two numbers or two dates. "
                f"If that is what the table has, say so for both, as in {Arg.TYPE.given(quoted(f'{left}=date'))}. "
                "Otherwise work the comparison out as a column, or use `stakes apply`."
            )
        return _Test(_OPERATORS[sign](this=sides[0].copy(), expression=sides[1].copy()), any_of(map(is_null, sides)))

    def _arithmetic_test(self, columns: Sequence[str], left: Expression, sign: str, right: Expression) -> _Test:
        """Return the test that compares two formulas by the operator `sign`.

        It is undecided if any of the `columns` that they read is unusable, or if either formula divides by zero.
        """
        sides = [bracketed(self._number(terms.from_expression(side))) for side in (left, right)]
        known = [test for column in columns for test in self._dialect.is_usable(column)]
        known += [is_present(side.copy()) for side in sides if side.find(exp.Nullif)]  # It may divide by zero.
        return self._guarded_test(_OPERATORS[sign](this=sides[0], expression=sides[1]), known)


def _gather_in_lists(tree: Logic) -> list[Condition | list[Comparison]]:
    """Return the operands of an `and` or `or`, with the equalities of an `or` gathered into lists for SQL's IN.

    `x == 1 or x == 2 or y > 3` gives `[[x == 1, x == 2], y > 3]`. Each list is for one column, and has either text or
    numbers.
    """
    parts: dict[object, Condition | list[Comparison]] = {}
    for each in tree.operands:
        if (
            tree.operator == "or"
            and isinstance(each, Comparison)
            and each.operator == "=="
            and isinstance(each.left, Name)
            and isinstance(each.right, str | Fraction)
        ):
            listed = parts.setdefault((each.left, isinstance(each.right, str)), [])
            assert isinstance(listed, list)
            listed.append(each)
        else:
            parts[each] = each
    return list(parts.values())


def _joined(parts: Sequence[_Test | _Joined], *, needs_all: bool) -> _Test | _Joined:
    """Combine SQL tests with AND if `needs_all`, and otherwise with OR.

    If all are single tests with the same check for a missing value, as in `x > 1 and x < 5`, the result is one `_Test`
    that has that check just once. Otherwise it is a `_Joined`, which keeps the parts separate.
    """
    tests = [part for part in parts if isinstance(part, _Test)]
    if len(tests) < len(parts) or any(test.gap != tests[0].gap for test in tests):
        return _Joined(needs_all, parts)
    known = next((test.known for test in tests if test.known), None)
    return _Test((all_of if needs_all else any_of)(test.holds for test in tests), tests[0].gap, known)


def _has_gap(tree: _Test | _Joined) -> bool:
    """Return whether a missing or unusable value can leave any of these tests undecided."""
    return tree.gap is not None if isinstance(tree, _Test) else any(map(_has_gap, tree.parts))


def _surely_holds(tree: _Test | _Joined) -> Node:
    """Return the SQL test that the condition is true, whatever any missing values would have been."""
    if isinstance(tree, _Test):
        return all_of([tree.holds.copy(), *([tree.known.copy()] if tree.known else [])])
    return (all_of if tree.needs_all else any_of)(map(_surely_holds, tree.parts))


def _possibly_holds(tree: _Test | _Joined) -> Node:
    """Return the SQL test that the condition is true, or could be if the missing values were filled in."""
    if isinstance(tree, _Test):
        return any_of([*([tree.gap.copy()] if tree.gap else []), tree.holds.copy()])
    return (all_of if tree.needs_all else any_of)(map(_possibly_holds, tree.parts))


def _reasons_undecided(either: _Joined) -> Iterator[Node]:
    """Yield a SQL test for each operand of an `or` that a missing or bad value can leave undecided.

    For a row where no operand is true, the `or` is undecided if any of these tests holds, and otherwise false.
    """
    for part in filter(_has_gap, either.parts):
        yield part.gap.copy() if isinstance(part, _Test) else _possibly_holds(part)
