"""Ways to name values inside one expression. Each step is a list of doubles, which may read the steps before it."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlglot import exp

from stakes.backends.sql.nodes import Node, call, integer, text

Steps = Sequence[Sequence[Node]]


def _step_name(step: int) -> str:
    return f"step_{step + 1}"


def _value_name(step: int, place: int) -> str:
    return f"stakes_{step + 1}_{place + 1}"


def _aliased(step: int, values: Sequence[Node]) -> list[Node]:
    return [exp.alias_(value, _value_name(step, place), copy=False) for place, value in enumerate(values)]


class Scope:
    def reference(self, step: int, place: int) -> Node:
        return exp.column(_value_name(step, place))

    def around(self, steps: Steps, result: Node) -> Node:
        raise NotImplementedError


@dataclass(frozen=True)
class Subqueries(Scope):
    """Each step selects from the one before. `one_row` is the table for a SELECT that must have a FROM."""

    one_row: str | None = None

    def around(self, steps: Steps, result: Node) -> Node:
        source: Node = exp.to_table(self.one_row) if self.one_row else None
        for step, values in enumerate(steps):
            earlier = [exp.Column(this=exp.Star(), table=exp.to_identifier(_step_name(step - 1)))] if step else []
            query = exp.select(*earlier, *_aliased(step, values))
            source = (query.from_(source, copy=False) if source else query).subquery(_step_name(step), copy=False)
        return exp.Subquery(this=exp.select(result).from_(source, copy=False))


class CommonTables(Scope):
    """One WITH, which is no deeper however many steps it has."""

    def around(self, steps: Steps, result: Node) -> Node:
        whole = exp.select(result).from_(_step_name(len(steps) - 1), copy=False)
        for step, values in enumerate(steps):
            query = exp.select(*([exp.Star()] if step else []), *_aliased(step, values))
            query = query.from_(_step_name(step - 1), copy=False) if step else query
            # Without the OFFSET, the planner writes it all out again.
            whole = whole.with_(_step_name(step), query.limit(1, copy=False).offset(0, copy=False), copy=False)
        return exp.Subquery(this=whole)


class JsonTables(Scope):
    """In MariaDB, JSON_TABLE is the only table of a subquery that can see the columns of the query around it."""

    def around(self, steps: Steps, result: Node) -> Node:
        first, *later = (self._table(step, values) for step, values in enumerate(steps))
        query = exp.select(result).from_(first, copy=False)
        query.set("joins", [exp.Join(this=table) for table in later])
        return exp.Subquery(this=query)

    def _table(self, step: int, values: Sequence[Node]) -> Node:
        columns = [
            exp.JSONColumnDef(
                this=exp.to_identifier(_value_name(step, place)),
                kind=exp.DataType.build("double"),
                path=text(f"$[{place}]"),
            )
            for place in range(len(values))
        ]
        row = exp.JSONTable(
            this=call("JSON_ARRAY", *values), path=text("$"), schema=exp.JSONSchema(expressions=columns)
        )
        return exp.Table(this=row, alias=exp.TableAlias(this=exp.to_identifier(_step_name(step))))


class Lambdas(Scope):
    """Spark writes a subquery out in full again, and runs out of memory. It leaves a lambda's argument alone."""

    def reference(self, step: int, place: int) -> Node:
        return call("ELEMENT_AT", exp.column(_step_name(step)), integer(place + 1))

    def around(self, steps: Steps, result: Node) -> Node:
        for step, values in reversed(list(enumerate(steps))):
            body = exp.Lambda(this=result, expressions=[exp.to_identifier(_step_name(step))])
            argument = exp.Array(expressions=[exp.Array(expressions=list(values))])
            result = call("ELEMENT_AT", call("TRANSFORM", argument, body), integer(1))
        return result
