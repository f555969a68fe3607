"""This module writes terms, which are per-case formulas, as SQL that does the same double arithmetic as NumPy."""

from collections.abc import Callable, Mapping, Sequence

from sqlglot import exp

from stakes.backends.sql.conditions import ConditionWriter
from stakes.backends.sql.dialect import Dialect
from stakes.backends.sql.labels import by_label, mapped_number
from stakes.backends.sql.nodes import Node, all_of, any_of, bracketed, call, case, integer
from stakes.backends.sql.steps import named_parts
from stakes.core import terms
from stakes.core.conditions import Condition
from stakes.core.terms import Term
from stakes.core.truth import FALSE, TRUE, UNDECIDED

_ARITHMETIC = {"+": exp.Add, "-": exp.Sub, "*": exp.Mul}
# Each comparison's node, and the node that says the same with the two sides swapped.
_COMPARISONS = {">=": (exp.GTE, exp.LTE), ">": (exp.GT, exp.LT), "==": (exp.EQ, exp.EQ)}
_FUNCTIONS = {"abs": exp.Abs, "sqrt": exp.Sqrt, "exp": exp.Exp, "log": exp.Ln}


def value(term: Term, dialect: Dialect) -> Node:
    """Return the SQL expression for a term's value."""
    return _in_steps(term, dialect, lambda writer: writer.node(term))


def choice(term: Term, dialect: Dialect, option: Callable[[int], Node]) -> Node:
    """Return SQL that picks among options, for a term whose value is an integer index, such as that of an action.

    It is usually a CASE, with the SQL `option(index)` in place of each index that the term can give.
    """
    return _in_steps(term, dialect, lambda writer: writer.result(term, lambda level: option(int(level))))


def condition(term: Term, dialect: Dialect) -> Node:
    """Return the SQL test for a term that is true or false."""
    if not named_parts(term, dialect.nesting):
        return value(term, dialect)
    # In some databases a subquery cannot give a condition.
    return exp.EQ(this=choice(terms.where(term, 1, 0), dialect, integer), expression=integer(1))


def condition_writer(whole: Condition, dialect: Dialect) -> ConditionWriter:
    """Return the writer of SQL tests for a knock-out's condition, in this dialect."""
    return ConditionWriter(whole, dialect, _Writer(dialect, {}).node)


def _in_steps(term: Term, dialect: Dialect, last: Callable[["_Writer"], Node]) -> Node:
    """Return the SQL for a formula, which the callback `last` writes with the `_Writer` that it is given.

    If the formula is too long or too deeply nested, its subexpressions are first computed under names, in subqueries or
    the like, and the result refers to those.
    """
    steps, scope = named_parts(term, dialect.nesting), dialect.scope
    names = {x: scope.reference(step, place) for step, parts in enumerate(steps) for place, x in enumerate(parts)}
    writer = _Writer(dialect, names)
    values = [[writer.spelled_out(part) for part in parts] for parts in steps]
    return scope.around(values, last(writer)) if steps else last(writer)


class _Writer:
    """This writes terms as SQL nodes. A term that is in `names` is written as a reference to its named value."""

    def __init__(self, dialect: Dialect, names: Mapping[Term, Node]) -> None:
        """Set up a writer of formulas as SQL. `names` has the SQL reference to each subexpression that has an alias."""
        self.dialect, self.names = dialect, names

    def result(self, term: Term, spell: Callable[[float], Node]) -> Node:
        """Return the SQL for a term that chooses among constants, as a CASE in which `spell` writes each constant.

        A constant term gives just `spell(value)`, and a term that is no choice is written as usual.
        """
        if term.operation == "number":
            return spell(term.value)
        if term.operation == "where":
            test, yes, no = term.operands
            return case([(self.node(test), self.result(yes, spell))], self.result(no, spell))
        if term.operation == "step":
            cuts, levels = term.value
            tests = [self._compare_with_constant(">=", term.operands[0], cut) for cut in cuts]
            return case(list(zip(tests, map(spell, levels[1:]), strict=True))[::-1], spell(levels[0]))
        return self.node(term)

    def node(self, term: Term) -> Node:
        """Return the SQL for a term: a reference to its alias if it has one, and otherwise its formula."""
        return self.names[term].copy() if term in self.names else self.spelled_out(term)

    def spelled_out(self, term: Term) -> Node:
        """Translate the term's operation to SQL, even if the term has an alias that could be referred to instead.

        Its operands are still written as references where they have aliases.
        """
        operation, operands = term.operation, term.operands
        if operation in _ARITHMETIC:
            loose = (exp.Add, exp.Sub)
            left = bracketed(self.node(operands[0]), loose if operation == "*" else ())
            right = bracketed(self.node(operands[1]), (exp.Binary,) if operation == "*" else (*loose, exp.Neg))
            return _ARITHMETIC[operation](this=left, expression=right)
        if operation in _FUNCTIONS:
            return _FUNCTIONS[operation](this=self.node(operands[0]))
        if operation in _COMPARISONS:
            return self._comparison(operation, *operands)
        match operation:
            case "number":
                return self.dialect.double(term.value)
            case "column":
                return mapped_number(term.value, self.dialect) or self.dialect.number(term.value)
            case "/":
                return self._quotient(*operands)
            case "and":
                return all_of(map(self.node, operands))
            case "or":
                return any_of(map(self.node, operands))
            case "min" | "max":
                # Databases treat nulls differently here. That is harmless, as a case with a null gets no decision.
                return call(self.dialect.extremes[operation], *map(self.node, operands))
            case "where" | "step":
                return self.result(term, self.dialect.typed_double)
            case "by label":
                return by_label(term.value, self.dialect)
            case "condition":
                spell = self.dialect.typed_double
                return case(
                    condition_writer(term.value, self.dialect).branches(spell(TRUE), spell(UNDECIDED)), spell(FALSE)
                )
            case "ramp":
                return self._ramp(operands[0], *term.value)
        raise ValueError(f"A rule does not use the operation {operation}.")

    def _quotient(self, top: Term, bottom: Term) -> Node:
        """Return the SQL for `top / bottom`, which is null where a divisor that varies is zero."""
        divisor = self.node(bottom)
        if bottom.constant is None:
            divisor = exp.Nullif(this=divisor, expression=integer(0))
        # Both sides are doubles already, so SQLGlot is told to add no cast and no guard.
        typed = self.dialect.grammar.TYPED_DIVISION
        return exp.Div(this=bracketed(self.node(top), (exp.Add, exp.Sub)), expression=divisor, typed=typed)

    def _comparison(self, operation: str, left: Term, right: Term) -> Node:
        """Return the SQL that compares two terms by `>=`, `>` or `==`, with any constant on the right."""
        if right.constant is not None:
            return self._compare_with_constant(operation, left, right.constant)
        if left.constant is not None:
            return self._compare_with_constant(operation, right, left.constant, mirrored=True)
        is_turned = left.operation == "*" and left.operands[1].constant == -1
        if is_turned and right.operation == "by label" and not {left, right} & self.names.keys():
            # Where lower is positive, write `score <= cut` as the rule is worded, not `-score >= -cut`. That is exact.
            cuts = right.value._replace(values=tuple(-x for x in right.value.values), otherwise=-right.value.otherwise)
            return _COMPARISONS[operation][1](this=self.node(left.operands[0]), expression=by_label(cuts, self.dialect))
        return _COMPARISONS[operation][0](this=self.node(left), expression=self.node(right))

    def _compare_with_constant(self, operation: str, term: Term, constant: float, mirrored: bool = False) -> Node:
        """Return the SQL for `term operation constant` or, if `mirrored`, for `constant operation term`.

        The constant is always written on the right, and takes over the minus sign of a negated term.
        """
        if term.operation == "*" and term.operands[1].constant == -1 and term not in self.names:
            return self._compare_with_constant(operation, term.operands[0], -constant, not mirrored)
        is_bare = term.operation == "column" and term not in self.names
        is_bare = is_bare and mapped_number(term.value, self.dialect) is None
        subject = self.dialect.comparable_number(term.value) if is_bare else self.node(term)
        return _COMPARISONS[operation][mirrored](this=subject, expression=self.dialect.double(constant))

    def _ramp(self, term: Term, xs: Sequence[float], ys: Sequence[float], slopes: Sequence[float]) -> Node:
        """Return a CASE for a piecewise linear function of the term, through the points (`xs`, `ys`)."""
        branches = []
        for x, y, slope in zip(xs, ys, slopes, strict=True):
            line = self.node((term - x) * slope + y) if slope else self.dialect.typed_double(y)
            branches.append((self._compare_with_constant(">=", term, x), line))
        return case(branches[::-1], self.dialect.typed_double(ys[0]))
