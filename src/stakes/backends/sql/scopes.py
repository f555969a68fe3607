"""Databases have different ways to name intermediate values inside one SQL expression, and each class here is one.

The values come in steps. Each step is a list of doubles, which may read the steps before it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlglot import exp

from stakes.backends.sql.nodes import Node, call, integer, text

Steps = Sequence[Sequence[Node]]


def _step_name(step: int) -> str:
    """Return the SQL alias of the subquery or array for one stage of a calculation: "step_1" for `step` 0."""
    return f"step_{step + 1}"


def _value_name(step: int, place: int) -> str:
    """Return the SQL alias of an intermediate value: "stakes_1_2" for the second value (`place` 1) of `step` 0."""
    return f"stakes_{step + 1}_{place + 1}"


def _aliased(step: int, values: Sequence[Node]) -> list[Node]:
    """Return the intermediate values of one stage of a calculation as SELECT items, such as `x AS stakes_1_2`."""
    return [exp.alias_(value, _value_name(step, place), copy=False) for place, value in enumerate(values)]


class Scope:
    """A scope is one way to work out named values in steps, and then a result from them, in a single SQL expression."""

    def reference(self, step: int, place: int) -> Node:
        """Return the SQL that refers to the intermediate value at index `place` in the stage at index `step`."""
        return exp.column(_value_name(step, place))

    def around(self, steps: Steps, result: Node) -> Node:
        """Return one SQL expression that computes intermediate values under aliases, and then gives `result`.

        `steps` has a list of values for each stage. Each stage, and `result`, may refer to the stages before it.
        """
        raise NotImplementedError


@dataclass(frozen=True)
class Subqueries(Scope):
    """This scope nests subqueries, so that each step selects from the one before.

    `one_row` names a table of one row, for a database whose SELECT must have a FROM.
    """

    one_row: str | None = None

    def around(self, steps: Steps, result: Node) -> Node:
        """Return a scalar subquery that selects `result` from nested subqueries, one for each list in `steps`.

        Each gives its intermediate values aliases, and passes on those of the one inside it.
        """
        source: Node = exp.to_table(self.one_row) if self.one_row else None
        for step, values in enumerate(steps):
            earlier = [exp.Column(this=exp.Star(), table=exp.to_identifier(_step_name(step - 1)))] if step else []
            query = exp.select(*earlier, *_aliased(step, values))
            source = (query.from_(source, copy=False) if source else query).subquery(_step_name(step), copy=False)
        return exp.Subquery(this=exp.select(result).from_(source, copy=False))


class CommonTables(Scope):
    """This scope lists the steps in one WITH clause, which nests no deeper however many steps it has."""

    def around(self, steps: Steps, result: Node) -> Node:
        """Return a scalar subquery that selects `result` after a WITH clause with a table for each list in
        `steps`.

        Each gives its intermediate values aliases, and passes on those of the one before it.
        """
        whole = exp.select(result).from_(_step_name(len(steps) - 1), copy=False)
        for step, values in enumerate(steps):
            query = exp.select(*([exp.Star()] if step else []), *_aliased(step, values))
            query = query.from_(_step_name(step - 1), copy=False) if step else query
            # Without the OFFSET, the planner would inline each step wherever it is read.
            whole = whole.with_(_step_name(step), query.limit(1, copy=False).offset(0, copy=False), copy=False)
        return exp.Subquery(this=whole)


class JsonTables(Scope):
    """This scope makes each step a JSON_TABLE of one row, and joins them.

    In MariaDB, that is the only table in a subquery that can see the columns of the query around it.
    """

    def around(self, steps: Steps, result: Node) -> Node:
        """Return a scalar subquery that selects `result` from joined JSON_TABLEs, one for each list in `steps`.

        Each has one row, with a column for each of its intermediate values.
        """
        first, *later = (self._table(step, values) for step, values in enumerate(steps))
        query = exp.select(result).from_(first, copy=False)
        query.set("joins", [exp.Join(this=table) for table in later])
        return exp.Subquery(this=query)

    def _table(self, step: int, values: Sequence[Node]) -> Node:
        """Return a JSON_TABLE of one row, with a DOUBLE column for each of the values. `step` numbers its aliases."""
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
    """This scope passes each step, as an array, to a lambda that works out the rest.

    Spark inlines a subquery wherever it is read, and runs out of memory. It leaves a lambda's argument alone.
    """

    def reference(self, step: int, place: int) -> Node:
        """Return the SQL `ELEMENT_AT(step_n, i)`, for the intermediate value at index `place` of stage `step`."""
        return call("ELEMENT_AT", exp.column(_step_name(step)), integer(place + 1))

    def around(self, steps: Steps, result: Node) -> Node:
        """Return `result` inside nested TRANSFORM lambdas, each of which binds one list in `steps` as an array.

        The intermediate values in those lists are thus computed only once.
        """
        for step, values in reversed(list(enumerate(steps))):
            body = exp.Lambda(this=result, expressions=[exp.to_identifier(_step_name(step))])
            argument = exp.Array(expressions=[exp.Array(expressions=list(values))])
            result = call("ELEMENT_AT", call("TRANSFORM", argument, body), integer(1))
        return result
