"""A policy as one SQL expression, whose value is the name of the action."""

from collections.abc import Iterator
from typing import ClassVar

from sqlglot import exp
from sqlglot.dialects.sqlite import SQLite

from stakes.core import limits, terms
from stakes.core.capacity import Capacity, Limit
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.labels import name_key
from stakes.core.policy import PolicySpec
from stakes.data.checks import of_policy
from stakes.data.reading.dates import PERIODS
from stakes.render.sql_terms import Node, all_of, case, cast, double, identifier, integer, text, translate

DIALECTS = ("postgres", "sqlite", "duckdb", "spark", "bigquery", "snowflake")
_ALIASES = {"postgresql": "postgres"}
_ONE_LINE = 160


class _StrictSQLite(SQLite):
    """SQLite takes an unknown "name" for text, and would decide on that. An unknown `name` is an error."""

    class Tokenizer(SQLite.Tokenizer):
        IDENTIFIERS: ClassVar = ["`"]


def dialect_named(name: str) -> str:
    dialect = _ALIASES.get(name_key(name), name_key(name))
    if dialect not in DIALECTS:
        raise StakesError(f"--dialect takes one of {listing(DIALECTS)}, not {quoted(name)}.")
    return dialect


def policy_sql(spec: PolicySpec, dialect: str = DIALECTS[0], tie_break: str | None = None) -> str:
    """A case that `apply` would refuse gets null."""
    dialect = dialect_named(dialect)
    spec.check_tie_break(tie_break)
    statement = _Statement(spec, dialect, tie_break)
    node = statement.within(spec.capacity) if spec.capacity else statement.proposed()
    target = _StrictSQLite if dialect == "sqlite" else dialect
    line: str = node.sql(target)
    return line if len(line) <= _ONE_LINE else str(node.sql(target, pretty=True, max_text_width=_ONE_LINE))


class _Statement:
    def __init__(self, spec: PolicySpec, dialect: str, tie_break: str | None) -> None:
        self.spec, self.decider, self.dialect, self.tie_break = spec, spec.decider, dialect, tie_break
        self.group = _Group(spec.capacity.per, dialect) if spec.capacity and spec.capacity.per else None

    def proposed(self) -> Node:
        """The rule's action before any capacity."""
        return self._if_valid(translate(self.decider.rule.term, self.dialect, self.spec.costs.actions))

    def _if_valid(self, value: Node) -> Node:
        conditions = list(self._conditions())
        return case([(all_of(conditions), value)]) if conditions else value

    def within(self, capacity: Capacity) -> Node:
        decider, actions = self.decider, self.spec.costs.actions
        if decider.needs_transport(capacity):
            raise StakesError(
                "This policy has no SQL form: it shares cases among several limited actions by expected cost, which is "
                "one optimisation over the whole batch, not a ranking. Use `stakes apply`."
            )
        unlimited = capacity.unlimited(len(actions))
        binding = [x for x in capacity.limits if x.action in decider.rule.actions and not decider.pays_overtime(x)]
        if not binding:
            return self.proposed()
        refused = exp.or_(*(self._refused(x, decider.priority(x, unlimited)) for x in binding), copy=False)
        overflow = translate(decider.overflow(unlimited), self.dialect, actions)
        return case([(refused, overflow)], self.proposed())

    def _conditions(self) -> Iterator[Node]:
        checks = list(of_policy(self.spec))
        spans = {check.span[0]: check.span[1:] for check in checks if check.span}
        for name in self.decider.columns:
            value = identifier(name)
            if self.dialect == "sqlite":  # Text that is not a number would be cast to zero.
                value = cast(value, "double")
                yield exp.EQ(this=value.copy(), expression=identifier(name))
            if name in spans:
                yield exp.Between(this=value, low=integer(spans[name][0]), high=integer(spans[name][1]))
            elif self.dialect != "sqlite":  # NaN would count as larger than any threshold.
                low, high = (double(sign * limits.MAGNITUDE, self.dialect) for sign in (-1, 1))
                yield exp.Between(this=value, low=low, high=high)
        yield from (translate(check.holds, self.dialect) for check in checks if not check.span)
        if self.group is not None:
            yield self.group.is_known()
        if self.tie_break is not None:
            yield exp.Not(this=exp.Is(this=identifier(self.tie_break), expression=exp.Null()))

    def _refused(self, limit: Limit, priority: terms.Term) -> Node:
        order = [] if priority.constant is not None else [self._ordered(translate(priority, self.dialect), True)]
        if self.tie_break is not None:
            order.append(self._ordered(identifier(self.tie_break), False))
        if not order:
            raise StakesError("This policy does not rank cases, so the SQL needs --tie-break to say who gets a place.")
        rivals = [*self._groups(), *(x for x in [self.proposed()] if not isinstance(x, exp.Literal))]
        place: Node = exp.Window(this=exp.RowNumber(), partition_by=rivals, order=exp.Order(expressions=order))
        places = integer(limit.size.numerator)
        if limit.is_share:  # In whole numbers, which rounds the places down exactly.
            cases = exp.Window(this=exp.Count(this=self._if_valid(integer(1))), partition_by=self._groups())
            place = exp.Mul(this=cast(place, "bigint"), expression=integer(limit.size.denominator))
            places = exp.Mul(this=cases, expression=places)
        tests = [
            exp.EQ(this=self.proposed(), expression=text(self.spec.costs.actions[limit.action])),
            exp.GT(this=place, expression=places),
        ]
        if limit.overtime is not None:
            tests.append(translate(priority <= limit.overtime, self.dialect))
        return all_of(tests)

    def _ordered(self, node: Node, descending: bool) -> Node:
        """Nulls compete for nothing, so they stay where the database puts them, which takes no extra words."""
        nulls_are_small = self.dialect in ("sqlite", "spark", "bigquery")
        first = self.dialect != "duckdb" and nulls_are_small != descending
        return exp.Ordered(this=node, desc=descending or None, nulls_first=first)

    def _groups(self) -> list[Node]:
        return [self.group.key()] if self.group else []


class _Group:
    """A capacity's group. By way of text, it works whatever the type of the column."""

    def __init__(self, per: str, dialect: str) -> None:
        stem, _, period = per.rpartition(":")
        self.period = name_key(period) if stem and name_key(period) in PERIODS else None
        self.column, self.dialect = stem if self.period else per, dialect

    def is_known(self) -> Node:
        if self.period is None:
            return exp.NEQ(this=self._label(), expression=text(""))
        return self._like("____-__%" if self.period == "month" else "____-__-__%")

    def key(self) -> Node:
        if self.period is None:
            return case([(self._like("____-__-_____:__%"), self._first(10))], exp.Lower(this=self._label()))
        if self.period != "week":
            return self._first(7 if self.period == "month" else 10)
        if self.dialect == "sqlite":
            return exp.Anonymous(this="DATE", expressions=[self._first(10), text("weekday 0")])
        day = cast(case([(self.is_known(), self._first(10))]), "date")
        arguments = [day, exp.var("ISOWEEK")] if self.dialect == "bigquery" else [text("week"), day]
        return exp.Anonymous(this="DATE_TRUNC", expressions=arguments)

    def _label(self) -> Node:
        return exp.Trim(this=cast(identifier(self.column), "text"))

    def _like(self, pattern: str) -> Node:
        return exp.Like(this=self._label(), expression=text(pattern))

    def _first(self, characters: int) -> Node:
        return exp.Anonymous(this="SUBSTR", expressions=[self._label(), integer(1), integer(characters)])
