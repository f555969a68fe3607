"""Conditions as SQL. Each comparison is the plain one for its column's kind, beside a test for a missing value."""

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
# Stands for a word among numbers. It equals no number that a condition can name.
_NO_NUMBER = 1e60


class _Test(NamedTuple):
    """`holds` is right wherever there is no `gap`, and is true in a gap only if `known` is needed beside it.

    A test without a `gap` always has an answer. No test is ever negated, so a null counts as false.
    """

    holds: Node
    gap: Node = None
    known: Node = None


class _Joined(NamedTuple):
    needs_all: bool
    parts: Sequence["_Test | _Joined"]


class ConditionWriter:
    """`number` writes a numeric term."""

    def __init__(self, whole: Condition, dialect: Dialect, number: Callable[[Term], Node]) -> None:
        self._whole, self._dialect, self._number = whole, dialect, number
        self._tree = self._of(whole, is_negated=False)

    def holds(self) -> Node:
        return _surely(self._tree).copy()

    def branches(self, result: Node, undecided: Node) -> list[Branch]:
        """For a CASE. A row gets past them just where `core.truth` finds the condition false."""
        tree = self._tree
        if isinstance(tree, _Test):
            return [*([(tree.gap.copy(), undecided)] if tree.gap else []), (tree.holds.copy(), result)]
        doubts = [_possibly(tree)] if tree.needs_all else list(dict.fromkeys(_doubts(tree)))
        return [(self.holds(), result), *([(any_of(doubts).copy(), undecided)] if _has_gap(tree) else [])]

    def _of(self, tree: Condition, *, is_negated: bool) -> _Test | _Joined:
        if isinstance(tree, Comparison):
            return self._compared([tree], _OPPOSITES[tree.operator] if is_negated else tree.operator)
        if tree.operator == "not":
            return self._of(tree.operands[0], is_negated=not is_negated)
        parts = [
            self._compared(each, "!=" if is_negated else "==")
            if isinstance(each, list)
            else self._of(each, is_negated=is_negated)
            for each in _with_lists(tree)
        ]
        return _joined(parts, needs_all=(tree.operator == "and") != is_negated)

    def _compared(self, alike: Sequence[Comparison], sign: str) -> _Test:
        """`alike` are one comparison, or those of a list after `in`."""
        tree, column = alike[0], alike[0].columns[0]
        left, right = tree.left, tree.right
        if isinstance(right, str):
            return self._labels(column, [str(each.right) for each in alike], sign == "==")
        if isinstance(right, date):
            return self._day(column, sign, right)
        if isinstance(left, Name) and isinstance(right, Name):
            return self._columns(left.text, sign, right.text)
        if isinstance(left, Name) and isinstance(right, Fraction):
            numbers = [each.right for each in alike if isinstance(each.right, Fraction)]
            return (
                self._equal(column, numbers, sign == "==") if sign in ("==", "!=") else self._order(column, sign, right)
            )
        return self._arithmetic(tree.columns, left, sign, right)

    def _of_numbers(self, holds: Node, known: Sequence[Node]) -> _Test:
        return _Test(holds, self._dialect.unless(all_of(known).copy()), all_of(known))

    def _order(self, column: str, sign: str, bound: Fraction) -> _Test:
        dialect = self._dialect
        holds = _OPERATORS[sign](this=dialect.exactly(column), expression=dialect.constant(bound))
        twin = dialect.twin_of(bound)
        if twin is not None and (at_twin := _ORDERS[sign](twin, float(bound))) != _ORDERS[sign](bound, bound):
            mended = (exp.NEQ if at_twin else exp.EQ)(this=dialect.exactly(column), expression=dialect.double(twin))
            holds = (all_of if at_twin else any_of)([holds, mended])
        return self._of_numbers(holds, dialect.is_usable(column))

    def _equal(self, column: str, numbers: Sequence[Fraction], is_equal: bool) -> _Test:
        dialect = self._dialect
        if dialect.kind(column) == "boolean" and {*numbers} <= {0, 1}:
            values = [value for value in (True, False) if (value in numbers) == is_equal]
            if values:
                return _Test(dialect.is_either(column, values), dialect.lacks_boolean(column))
        literals = [x for number in numbers for x in dialect.forms_of(number)]
        if dialect.kind(column) != "text":
            holds = among(dialect.exactly(column), literals)
            return self._of_numbers(holds if is_equal else negation(holds), dialect.is_usable(column))
        # Among numbers in text, yes is 1, any other word equals none, and `12 kg` is a bad number.
        holds = among(call("COALESCE", dialect.number(column), dialect.double(_NO_NUMBER)), literals)
        if words := [text(word) for word, meaning in TRUTH_WORDS.items() if int(meaning) in numbers]:
            holds = any_of([holds, among(dialect.key(column), words)])
        present, _ = labels.gap_in_text(column, labels.USUAL_GAPS, dialect)
        is_word = negation(dialect.matches(dialect.key(column), "*[0-9]*"))
        known = [present, any_of([is_present(dialect.number(column)), is_word])]
        return self._of_numbers(holds if is_equal else negation(holds), known)

    def _labels(self, column: str, sought: Sequence[str], is_equal: bool) -> _Test:
        dialect, named = self._dialect, compared_texts(self._whole, column)
        known, gap = self._presence(column, named)
        filled = [label for label in sought if label_key(label)]
        if not filled:
            return _Test(gap if is_equal else known)
        holds = labels.has_label(column, filled, dialect)
        if "" not in named:
            return _Test(holds, gap) if is_equal else _Test(negation(holds), gap, known)
        if len(filled) < len(sought):
            return _Test(any_of([gap, holds]) if is_equal else all_of([known, negation(holds)]))
        return _Test(holds if is_equal else any_of([gap, negation(holds)]))

    def _presence(self, column: str, named: set[str]) -> tuple[Node, Node]:
        """Whether there is a label, and whether there is none. One that the condition has `named` is no gap."""
        dialect = self._dialect
        # Only text can hold the NA that the condition names.
        match "text" if named & labels.full_gaps(()) - {""} else dialect.kind(column):
            case "number":
                return all_of(dialect.is_usable(column)), dialect.unless(all_of(dialect.is_usable(column)))
            case "boolean":
                return is_present(dialect.boolean(column)), dialect.lacks_boolean(column)
        # Dates may be kept as text, with blanks among them.
        gaps = labels.full_gaps(named) if "" in named and dialect.kind(column) != "date" else labels.USUAL_GAPS - named
        return labels.gap_in_text(column, gaps | {""}, dialect)

    def _day(self, column: str, sign: str, day: date) -> _Test:
        dialect = self._dialect
        if dialect.kind(column) == "date":
            value, literal = dialect.day(column), dialect.day_literal(day)
        else:
            value, literal = Group(f"{column}:day", dialect).key(), text(day.isoformat())
        return _Test(_OPERATORS[sign](this=value.copy(), expression=literal), is_null(value))

    def _columns(self, left: str, sign: str, right: str) -> _Test:
        dialect = self._dialect
        kinds, is_order = {dialect.kind(left), dialect.kind(right)}, sign in _ORDERS
        if kinds <= {"number", "boolean"} or (is_order and kinds == {"number", "text"}):
            holds = _OPERATORS[sign](this=dialect.exactly(left), expression=dialect.exactly(right))
            return self._of_numbers(holds, [*dialect.is_usable(left), *dialect.is_usable(right)])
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

    def _arithmetic(self, columns: Sequence[str], left: Expression, sign: str, right: Expression) -> _Test:
        sides = [bracketed(self._number(terms.from_expression(side))) for side in (left, right)]
        known = [test for column in columns for test in self._dialect.is_usable(column)]
        known += [is_present(side.copy()) for side in sides if side.find(exp.Nullif)]  # It may divide by zero.
        return self._of_numbers(_OPERATORS[sign](this=sides[0], expression=sides[1]), known)


def _with_lists(tree: Logic) -> list[Condition | list[Comparison]]:
    """The operands, with the equalities of an `or` gathered by column and by whether they name text or numbers."""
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
    """Tests that have the same gap, such as the two ends of a range, make one."""
    tests = [part for part in parts if isinstance(part, _Test)]
    if len(tests) < len(parts) or any(test.gap != tests[0].gap for test in tests):
        return _Joined(needs_all, parts)
    known = next((test.known for test in tests if test.known), None)
    return _Test((all_of if needs_all else any_of)(test.holds for test in tests), tests[0].gap, known)


def _has_gap(tree: _Test | _Joined) -> bool:
    return tree.gap is not None if isinstance(tree, _Test) else any(map(_has_gap, tree.parts))


def _surely(tree: _Test | _Joined) -> Node:
    if isinstance(tree, _Test):
        return all_of([tree.holds.copy(), *([tree.known.copy()] if tree.known else [])])
    return (all_of if tree.needs_all else any_of)(map(_surely, tree.parts))


def _possibly(tree: _Test | _Joined) -> Node:
    """Whether it holds, or could if the gaps were filled."""
    if isinstance(tree, _Test):
        return any_of([*([tree.gap.copy()] if tree.gap else []), tree.holds.copy()])
    return (all_of if tree.needs_all else any_of)(map(_possibly, tree.parts))


def _doubts(either: _Joined) -> Iterator[Node]:
    """What leaves an `or` undecided, once no part of it is known to hold."""
    for part in filter(_has_gap, either.parts):
        yield part.gap.copy() if isinstance(part, _Test) else _possibly(part)
