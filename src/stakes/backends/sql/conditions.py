"""Conditions and segments as SQL. A comparison is null just where `core.truth` leaves it undecided."""

from collections.abc import Callable, Iterable
from datetime import date
from fractions import Fraction

from sqlglot import exp

from stakes.backends.sql.dialect import Dialect
from stakes.backends.sql.groups import Group
from stakes.backends.sql.nodes import Node, all_of, any_of, bracketed, case, is_present, text
from stakes.core import limits, terms
from stakes.core.conditions import Comparison, Condition
from stakes.core.errors import StakesError, listing
from stakes.core.expression import Expression, Name
from stakes.core.labels import MISSING, label_key, spellings
from stakes.core.terms import Term
from stakes.core.truth import ByLabel, compared_texts

_OPERATORS = {"<": exp.LT, "<=": exp.LTE, ">": exp.GT, ">=": exp.GTE, "==": exp.EQ, "!=": exp.NEQ}


def negation(test: Node) -> Node:
    return exp.Not(this=exp.Paren(this=test))


def by_label(table: ByLabel, dialect: Dialect) -> Node:
    own = [(label, value) for label, value in zip(table.labels, table.values, strict=True) if value != table.otherwise]
    key = _key(table.column, dialect)
    branches = [(_is_among(key.copy(), spellings(label), dialect), dialect.lone_double(x)) for label, x in own]
    return case(branches, dialect.lone_double(table.otherwise))


def _key(column: str, dialect: Dialect) -> Node:
    return exp.Lower(this=exp.Trim(this=dialect.as_text(column)))


def _is_among(key: Node, texts: Iterable[str], dialect: Dialect) -> Node:
    return exp.In(this=dialect.distinct(key), expressions=[dialect.distinct(dialect.label(each)) for each in texts])


class ConditionWriter:
    """`number` writes a numeric term."""

    def __init__(self, whole: Condition, dialect: Dialect, number: Callable[[Term], Node]) -> None:
        self._whole, self._dialect, self._number = whole, dialect, number

    def node(self, tree: Condition) -> Node:
        if isinstance(tree, Comparison):
            return self._comparison(tree)
        operands = [self.node(operand) for operand in tree.operands]
        if tree.operator == "not":
            return negation(operands[0])
        return all_of(operands) if tree.operator == "and" else any_of(operands)

    def _comparison(self, tree: Comparison) -> Node:
        left, right, column = tree.left, tree.right, tree.columns[0]
        operator, is_equality = _OPERATORS[tree.operator], tree.operator in ("==", "!=")
        if isinstance(right, date):
            return operator(this=Group(f"{column}:day", self._dialect).key(), expression=text(right.isoformat()))
        # The column may hold true and false, or yes and no, which are no numbers to a database.
        is_yes_or_no = is_equality and isinstance(left, Name) and isinstance(right, Fraction) and right in (0, 1)
        if isinstance(right, str) or is_yes_or_no:
            test = self._has_label(
                column, str(right), compared_texts(self._whole, column) if isinstance(right, str) else set()
            )
            return test if tree.operator == "==" else negation(test)
        if isinstance(left, Name) and isinstance(right, Name):
            if is_equality:
                raise StakesError(
                    f"This policy has no SQL form: a knock-out asks whether {listing(tree.columns)} are equal, which "
                    "depends on their types. Work that out as a column, or use `stakes apply`."
                )
            return operator(this=self._dialect.column(left.text), expression=self._dialect.column(right.text))
        return operator(this=self._if_numbers(tree, left), expression=self._value(right))

    def _value(self, tree: Expression) -> Node:
        return bracketed(self._number(terms.from_expression(tree)))

    def _if_numbers(self, tree: Comparison, side: Expression) -> Node:
        """Some databases read NA as zero, and others rank NaN above every number."""
        span = (-limits.MAGNITUDE, limits.MAGNITUDE)
        tests = (test for x in tree.columns for test in (*self._dialect.is_number(x), self._dialect.is_within(x, span)))
        return case([(all_of(tests), self._value(side))])

    def _has_label(self, column: str, label: str, named: set[str]) -> Node:
        """`named` are the keys of all that the condition compares the column with, and so are no gaps."""
        dialect = self._dialect
        # Oracle takes empty text for null, which would make any test against a list that holds it null too.
        key = exp.Nullif(this=_key(column, dialect), expression=text(""))
        is_gap = exp.In(this=key.copy(), expressions=list(map(dialect.label, sorted(MISSING - named - {""}))))
        if not label_key(label):
            return any_of([exp.Is(this=key, expression=exp.Null()), is_gap])
        if "" in named:
            return all_of([is_present(key.copy()), _is_among(key, spellings(label), dialect)])
        return _is_among(case([(negation(is_gap), key)]), spellings(label), dialect)
