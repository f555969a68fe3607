"""The decision for each row: the checks, the rule, and a capacity as window functions."""

import math
from collections.abc import Callable, Iterator, Sequence

from sqlglot import exp

from stakes.backends.sql import formulas
from stakes.backends.sql.dialect import Dialect
from stakes.backends.sql.groups import Group
from stakes.backends.sql.nodes import Branch, Node, all_of, bracketed, call, case, integer, is_present
from stakes.core import limits, terms, tolerances
from stakes.core.arguments import Arg
from stakes.core.constraints import Limit
from stakes.core.errors import StakesError
from stakes.core.knock_outs import KnockOut
from stakes.core.policy import PolicySpec
from stakes.core.terms import Term
from stakes.io.cases.checks import of_policy


class Decision:
    def __init__(self, spec: PolicySpec, dialect: Dialect, tie_break: str | None) -> None:
        self.spec, self.decider, self.dialect, self.tie_break = spec, spec.decider, dialect, tie_break
        self.limits = spec.batch_limits
        self.group = Group(self.limits.per, dialect) if self.limits.per else None
        # Many cells of a cost table may ask for the same check.
        self._checks = list(dict.fromkeys(self._input_checks()))

    def node(self) -> Node:
        checks = [check.copy() for check in self._checks]
        action = self._label(self.decider.rule.term)
        if self.group:
            checks.append(is_present(self.group.key()))
        first = [(self._holds(rule), self._label(terms.number(rule.action))) for rule in self.decider.knock_outs]
        action = case([*self._without_place(), *self._past_budget(), *first, *self._overflows()], action)
        return case([(all_of(checks), action)]) if checks else action

    def _input_checks(self) -> Iterator[Node]:
        checks = list(of_policy(self.spec))
        spans = {check.span[0]: check.span[1:] for check in checks if check.span}
        for name in self.spec.numeric_columns:
            yield from self.dialect.is_number(name)
            # Every column has bounds, since NaN counts as larger than any threshold.
            yield self.dialect.is_within(name, spans.get(name, (-limits.MAGNITUDE, limits.MAGNITUDE)))
        yield from (formulas.condition(check.holds, self.dialect) for check in checks if not check.span)
        if self.tie_break is not None:
            yield is_present(self.dialect.column(self.tie_break))

    def _holds(self, rule: KnockOut) -> Node:
        return formulas.condition(rule.holds, self.dialect)

    def _if_knocked_out(self, value: Callable[[KnockOut], Node], otherwise: Node) -> Node:
        return case([(self._holds(rule), value(rule)) for rule in self.decider.knock_outs], otherwise)

    def _label(self, action: Term) -> Node:
        return formulas.choice(action, self.dialect, lambda at: self.dialect.label(self.spec.costs.actions[at]))

    def _wanted(self) -> Node:
        """The rule's action as a position. Labels could pass for each other under the database's collation."""
        by_rule = formulas.choice(self.decider.rule.term, self.dialect, integer)
        return self._if_knocked_out(lambda rule: integer(rule.action), by_rule)

    def _overflows(self) -> Iterator[Branch]:
        decider, limits = self.decider, self.limits
        is_bound = any(map(decider.is_bound_by, limits.limits))
        if decider.needs_programme(limits) or (is_bound and not limits.are_separate):
            way_out = "Use `stakes apply`"
            if not self.spec.constraints.on_arrival:
                way_out += f", or make it with {Arg.REALTIME}, which fixes a price for each limit"
            raise StakesError(
                "This policy has no SQL form: it shares a batch among several limits or actions, which is one "
                f"optimisation over the whole batch, not a ranking. {way_out}."
            )
        unlimited = limits.unlimited(len(self.spec.costs.actions))
        # A branch for each limit: MariaDB misreads a window function under both an AND and an OR.
        for limit in filter(decider.is_bound_by, limits.limits):
            yield self._refused(limit), self._label(decider.overflow(unlimited))

    def _refused(self, limit: Limit) -> Node:
        [usage] = limit.usage
        priority, order = self.decider.priority(usage.action, self.limits), []
        if priority.constant is None:
            order.append(self.dialect.ordered(formulas.value(priority, self.dialect), descending=True))
        if self.tie_break is not None:
            order.append(self.dialect.ordered(self.dialect.column(self.tie_break)))
        if not order:
            raise StakesError(
                f"This policy does not rank cases, so the SQL needs {Arg.TIE_BREAK} to say who gets a place."
            )
        if self.decider.knock_outs.takes(usage.action):
            order.insert(0, self.dialect.ordered(self._if_knocked_out(lambda _: integer(0), integer(1))))
        tests: list[Node] = []
        rivals = [self._pool()]
        if not isinstance(wanted := self._wanted(), exp.Literal):
            tests.append(exp.EQ(this=wanted.copy(), expression=integer(usage.action)))
            rivals.append(wanted)
        if limit.is_money:
            frame = exp.WindowSpec(kind="ROWS", start="UNBOUNDED", start_side="PRECEDING", end="CURRENT ROW")
            spent = exp.Sum(this=formulas.value(usage.term, self.dialect))
            so_far = exp.Window(this=spent, partition_by=rivals, order=exp.Order(expressions=order), spec=frame)
            return all_of([*tests, self._exceeds(so_far, limit)])
        place, places = self._rank("ROW_NUMBER", order, rivals), self.dialect.count(limit.bound.numerator)
        if limit.is_share:  # In whole numbers, which rounds the places down exactly.
            place = exp.Mul(this=place, expression=integer(limit.bound.denominator))
            places = exp.Mul(this=self._cases_in_group(), expression=places)
        tests.append(exp.GT(this=place, expression=places))
        if limit.price_cap is not None:
            tests.append(formulas.condition(priority <= limit.price_cap, self.dialect))
        return all_of(tests)

    def _exceeds(self, spent: Node, budget: Limit) -> Node:
        return exp.GT(this=spent, expression=self.dialect.double(float(budget.bound) * (1 + tolerances.FILLING_PLACES)))

    def _past_budget(self) -> Iterator[Branch]:
        """Null where the knock-outs alone spend too much, as `apply` refuses such a batch."""
        for budget in self.limits.limits:
            if budget.is_money and any(map(self.decider.knock_outs.takes, budget.actions)):
                spends: dict[int, Node] = {
                    usage.action: formulas.value(usage.term, self.dialect) for usage in budget.usage
                }
                nothing: Node = self.dialect.lone_double(0.0)
                branches = [(self._holds(x), (spends.get(x.action) or nothing).copy()) for x in self.decider.knock_outs]
                spent = exp.Window(this=exp.Sum(this=case(branches, nothing)), partition_by=[self._pool()])
                yield self._exceeds(spent, budget), exp.Null()

    def _without_place(self) -> Iterator[Branch]:
        """Null where a share may leave every group without a whole place, as `apply` refuses such a batch.

        Windows cannot be nested, so the size of the largest group is out of reach. But another group is sure to have a
        place if the other groups hold more cases than they could without one.
        """
        shares = [limit.bound for limit in self.limits.limits if limit.can_round_to_nothing]
        too_few = math.ceil(1 / min(shares, default=1)) - 1
        if not too_few:
            return
        tests = [exp.LTE(this=self._cases_in_group(), expression=self.dialect.count(too_few))]
        if self.group:
            cases = exp.Window(this=exp.Count(this=self._pool(), big_int=True))
            other_cases = exp.Sub(this=cases, expression=self._cases_in_group())
            up, down = (self._rank("DENSE_RANK", [self.dialect.ordered(self._pool(), x)]) for x in (False, True))
            other_groups = bracketed(exp.Sub(this=exp.Add(this=up, expression=down), expression=integer(2)))
            tests.append(exp.LTE(this=other_cases, expression=exp.Mul(this=other_groups, expression=integer(too_few))))
        yield all_of(tests), exp.Null()

    def _pool(self) -> Node:
        """Equal for the cases that share places, and null for a case that gets no decision."""
        key = self.group.key() if self.group else integer(1)
        return case([(all_of(check.copy() for check in self._checks), key)]) if self._checks else key

    def _cases_in_group(self) -> Node:
        pools = [pool for pool in [self._pool()] if not isinstance(pool, exp.Literal)]
        return exp.Window(this=exp.Count(this=exp.Star(), big_int=True), partition_by=pools)

    def _rank(self, function: str, order: Sequence[Node], among: Sequence[Node] = ()) -> Node:
        window = exp.Window(this=call(function), partition_by=list(among), order=exp.Order(expressions=list(order)))
        return self.dialect.cast(window, "bigint")
