"""Building the SQL that decides each row: the checks, the knock-outs, the rule, and a capacity as window functions."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from sqlglot import exp

from stakes.backends.sql import formulas
from stakes.backends.sql.dialect import Dialect
from stakes.backends.sql.groups import Group
from stakes.backends.sql.labels import mapped_group, mapped_number
from stakes.backends.sql.nodes import Branch, Node, all_of, any_of, bracketed, call, case, integer, is_present
from stakes.core import terms, tolerances
from stakes.core.arguments import Arg
from stakes.core.constraints import Limit
from stakes.core.decider import Decider
from stakes.core.errors import StakesError
from stakes.core.knock_outs import NONE
from stakes.core.label_maps import map_of
from stakes.core.labels import get_decision
from stakes.core.policy import PolicySpec
from stakes.core.rules import Bands, Isotonic
from stakes.core.terms import Term
from stakes.io.cases import checks
from stakes.io.cases.layout import Check

# Wide enough for the 32-bit twin of a threshold, which is decided as the threshold is.
_PAST_A_CUT = 1e-6


class Decision:
    """The builder of one policy's SQL expression, in one dialect."""

    def __init__(self, spec: PolicySpec, dialect: Dialect, tie_break: str | None) -> None:
        """Prepare to write the policy as SQL, by building its knock-out conditions and the checks on a row's values.

        `tie_break` names the column that orders rows which rank equally for a limited action.
        """
        self.spec, self.decider, self.dialect, self.tie_break = spec, spec.decider, dialect, tie_break
        self.limits = spec.batch_limits
        self.group = Group(self.limits.per, dialect) if self.limits.per else None
        self._knock_outs = [
            (x.action, formulas.condition_writer(x.truth.condition, dialect)) for x in self.decider.knock_outs
        ]
        amount_checks, excused = list(checks.amount_checks(spec)), spec.excused_scores
        # What every case must pass, and for each set of scores what only the cases that need those must.
        self._score_checks: dict[tuple[str, ...], list[Node]] = {}
        numbers = [name for name in spec.numeric_columns if name not in spec.awaited]
        score_sets = [scores for scores in spec.score_sets if scores[0] not in spec.awaited]
        if self._knock_outs:
            self._checks = self._tests([name for name in numbers if name not in excused], amount_checks)
            for scores in score_sets:
                if tests := self._tests([x for x in scores if x in excused], list(checks.score_checks(spec, scores))):
                    self._score_checks[scores] = tests
        else:
            score_checks = (check for scores in score_sets for check in checks.score_checks(spec, scores))
            self._checks = self._tests(numbers, [*score_checks, *amount_checks])
        if spec.segments and (segment := mapped_group(spec.segments.column, dialect, takes_gaps=True)):
            self._checks.append(is_present(segment))
        if tie_break is not None:
            self._checks.append(is_present(dialect.column(tie_break)))

    def node(self) -> Node:
        """Return the policy as one SQL expression that gives the action's name, or null if a row cannot be decided."""
        tests = [check.copy() for check in self._checks]
        if self.group:
            tests.append(is_present(self.group.key()))
        first = self._screening(lambda action: self._label(terms.number(action)))
        branches = [*self._without_place(), *self._past_budget(), *first, *self._waiting(), *self._overflows()]
        action = case(branches, self._label(self.decider.rule.term))
        return case([(all_of(tests), action)]) if tests else action

    def _tests(self, numbers: Sequence[str], required: Sequence[Check]) -> list[Node]:
        """Return the SQL tests that the columns in `numbers` hold usable numbers, and that `required` checks hold."""
        spans = {check.span[0]: check.span[1:] for check in required if check.span}
        tests = [x for name in dict.fromkeys([*numbers, *spans]) for x in self._is_usable(name, spans.get(name))]
        tests += [self._test(check) for check in required if not check.span]
        # Many cells of a cost table may ask for the same check.
        return list(dict.fromkeys(tests))

    def _is_usable(self, name: str, span: tuple[int, int] | None) -> list[Node]:
        """Return the SQL tests that a column, through any map, gives a number, and one within any `span`."""
        if (number := mapped_number(name, self.dialect)) is None:
            return self.dialect.is_usable(name, span)
        if span is None:
            return [is_present(number)]
        return [exp.Between(this=number, low=self.dialect.double(span[0]), high=self.dialect.double(span[1]))]

    def _test(self, check: Check) -> Node:
        """Return the SQL test for one check, as `NOT IN` where it only rules some values out."""
        if not check.excluded or map_of(check.excluded[0], self.spec.maps):
            return formulas.condition(check.holds, self.dialect)
        name, values = check.excluded
        return exp.Not(this=exp.In(this=self.dialect.comparable_number(name), expressions=list(map(integer, values))))

    def _screening(self, value: Callable[[int], Node]) -> list[Branch]:
        """Return the (WHEN, THEN) branches that settle a row before the rule on its score is reached.

        A knock-out (an overriding condition) that holds gives `value(index of its action)`. A row gets null if a
        knock-out is undecided, or if the row needs a score and has a bad one.
        """
        branches: list[Branch] = []
        for rule, (action, tests) in zip(self.decider.knock_outs, self._knock_outs, strict=True):
            decided = value(action)
            for scores in filter(rule.needs_real, self._score_checks):
                part = rule.unranked_part(scores)
                may_decide = [
                    *([formulas.condition_writer(part, self.dialect).holds()] if part else []),
                    *(formulas.condition(test, self.dialect) for test in rule.has_own_code(scores)),
                    all_of(check.copy() for check in self._score_checks[scores]),
                ]
                decided = case([(any_of(may_decide), decided)])
            branches += tests.branches(decided, exp.Null())
        if self._score_checks:
            are_real = all_of(check.copy() for each in self._score_checks.values() for check in each)
            branches.append((self.dialect.is_not_true(are_real), exp.Null()))
        return branches

    def _waiting(self) -> Iterator[Branch]:
        """Yield a (WHEN, THEN) branch for each priced score, for a row that needs it and has no usable one.

        It gives "get COL" if the score is null, and null if it is bad.
        """
        for column in self.spec.awaited:
            is_real = all_of(self._tests([column], list(checks.score_checks(self.spec, (column,)))))
            tests, used = [self.dialect.is_not_true(is_real)], self.decider.with_knock_outs(NONE).uses(column)
            if used.constant is None:
                tests.append(formulas.condition(used.equals(1), self.dialect))
            is_null = exp.Is(this=self.dialect.column(column), expression=exp.Null())
            yield all_of(tests), case([(is_null, self.dialect.label(get_decision(column)))])

    def _label(self, action: Term) -> Node:
        """Return the SQL for the name of the action whose position the term gives."""
        return formulas.choice(action, self.dialect, lambda at: self.dialect.label(self.spec.costs.actions[at]))

    def _wanted(self) -> Node:
        """Return the SQL for the index of the action that the rule picks for a row, before any knock-out or limit.

        The actions' names would not do, as they could pass for each other under the database's collation.
        """
        return formulas.choice(self.decider.rule.term, self.dialect, integer)

    def _overflows(self) -> Iterator[Branch]:
        """Yield a (WHEN, THEN) branch for each capacity or budget, which gives a row past it the next best action.

        Raise if several limits or actions must be optimised jointly, since that has no SQL form.
        """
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
            yield self._misses_place(limit), self._label(_for_band(decider, limit).overflow(unlimited))

    def _misses_place(self, limit: Limit) -> Node:
        """Return the SQL test that the rule picks the limited action for a row, but the row ranks too low to get it.

        A window function compares the row's rank with the capacity, or the running spending with the budget. If
        overtime is allowed, a row whose gain exceeds its price is still served.
        """
        [usage] = limit.usage
        priority, order = _for_band(self.decider, limit).priority(usage.action, self.limits), []
        if priority.constant is None:
            order.append(self.dialect.ordered(formulas.value(priority, self.dialect), descending=True))
        if self.tie_break is not None:
            order.append(self.dialect.ordered(self.dialect.column(self.tie_break)))
        if not order:
            raise StakesError(
                f"This policy does not rank cases, so the SQL needs {Arg.TIE_BREAK} to say who gets a place."
            )
        if first := [(x.holds(), integer(0)) for action, x in self._knock_outs if action == usage.action]:
            order.insert(0, self.dialect.ordered(case(first, integer(1))))
        tests: list[Node] = []
        if not isinstance(wanted := self._wanted(), exp.Literal):
            tests.append(exp.EQ(this=wanted.copy(), expression=integer(usage.action)))
        # A case that gets no decision has null for one or the other.
        keys = (self._pool_if([]), case(self._screening(integer), wanted))
        rivals = [key for key in keys if not isinstance(key, exp.Literal)]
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
        """Return the SQL test that a sum of spending is over the budget by more than rounding."""
        return exp.GT(this=spent, expression=self.dialect.double(float(budget.bound) * (1 + tolerances.FILLING_PLACES)))

    def _past_budget(self) -> Iterator[Branch]:
        """Yield a (WHEN, THEN) branch for each budget that knock-outs draw on, giving null if they alone exceed it.

        That matches `apply`, which refuses such a batch.
        """
        for budget in self.limits.limits:
            if budget.is_money and any(map(self.decider.knock_outs.takes, budget.actions)):
                spends: dict[int, Node] = {
                    usage.action: formulas.value(usage.term, self.dialect) for usage in budget.usage
                }
                nothing: Node = self.dialect.typed_double(0.0)
                branches = [(x.holds(), (spends.get(action) or nothing).copy()) for action, x in self._knock_outs]
                spent = exp.Window(this=exp.Sum(this=case(branches, nothing)), partition_by=[self._pool()])
                yield self._exceeds(spent, budget), exp.Null()

    def _without_place(self) -> Iterator[Branch]:
        """Yield a (WHEN, THEN) branch that gives null if a percentage capacity may round down to zero in every group.

        That matches `apply`, which refuses such a batch. Nothing is yielded if no limit can round down so.

        Windows cannot be nested, so the size of the largest group is out of reach. The test is instead that the row's
        own group is too small, and that the other groups are too small on average.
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
        """Return the SQL partition key of the rows that share a capacity. It is null for an undecidable row."""
        screening = self._screening(lambda _: integer(1))
        return self._pool_if([is_present(case(screening, integer(1)))] if screening else [])

    def _pool_if(self, tests: Sequence[Node]) -> Node:
        """Return the SQL for a row's capacity group, such as its day, or 1 if the capacity has no groups.

        It is null unless the row passes both `tests` and the policy's checks on every row's values.
        """
        key, tests = self.group.key() if self.group else integer(1), [*(x.copy() for x in self._checks), *tests]
        return case([(all_of(tests), key)]) if tests else key

    def _cases_in_group(self) -> Node:
        """Return the SQL `COUNT(*) OVER (...)` for the number of decidable rows that share a capacity with each row."""
        pools = [pool for pool in [self._pool()] if not isinstance(pool, exp.Literal)]
        return exp.Window(this=exp.Count(this=exp.Star(), big_int=True), partition_by=pools)

    def _rank(self, function: str, order: Sequence[Node], among: Sequence[Node] = ()) -> Node:
        """Return a ranking window `function`, such as ROW_NUMBER, over this order within the partitions `among`."""
        window = exp.Window(this=call(function), partition_by=list(among), order=exp.Order(expressions=list(order)))
        return self.dialect.cast(window, "bigint")


def _for_band(decider: Decider, limit: Limit) -> Decider:
    """Return the decider with its isotonic calibration curve trimmed to the scores that get the limited action.

    The SQL is then far shorter, and gives the same results for those cases. A decider that is not a threshold rule with
    such a curve is returned unchanged.
    """
    rule, pricing, [action] = decider.rule, decider.pricing, limit.actions
    curves = pricing.probabilities.calibrators if pricing else ()
    if not (pricing and isinstance(rule, Bands) and curves and isinstance(curve := curves[0], Isotonic)):
        return decider
    cuts, bands = (-math.inf, *rule.cuts, math.inf), [at for at, each in enumerate(rule.actions) if each == action]
    low, high = cuts[bands[0]], cuts[bands[-1] + 1]
    first = max(bisect_left(curve.scores, low - abs(low) * _PAST_A_CUT) - 1, 0)
    part = slice(first, bisect_right(curve.scores, high + abs(high) * _PAST_A_CUT) + 1)
    chances = replace(pricing.probabilities, calibrators=(Isotonic(curve.scores[part], curve.probabilities[part]),))
    return replace(decider, pricing=replace(pricing, probabilities=chances))
