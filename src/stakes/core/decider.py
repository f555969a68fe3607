"""A decider joins a rule to all else that is needed to decide a batch of cases under limits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from stakes.core import terms, tolerances
from stakes.core.constraints import Constraints, Limit, Quota
from stakes.core.knock_outs import NONE, KnockOuts
from stakes.core.rules import Given, LeastCost, Rule, Score, SecondScore
from stakes.core.terms import Term
from stakes.core.truth import Reading


@dataclass(frozen=True)
class Decider:
    """A decider is a rule, with the knock-outs that come before it and a way to proceed when an action is full.

    A case that a knock-out decides takes its place first, and is never turned away. Actions are positions in the cost
    table.

    Attributes:
        rule: The rule for the cases that no knock-out decides.
        pricing: The expected costs that rank the cases for a limited action, and pick the next best action. If it is
            None, cases are ranked by the rule's score, if it has one.
        fallback: The action for the cases that get no place, where there is no `pricing`. None means the first action
            without a limit.
        knock_outs: The conditions that decide a case before the rule does.
        is_least_cost: Whether `rule` is only `pricing` written as thresholds.
        quotas: Limits that belong to the rule itself, besides any that the user stated.
        overrules: The saved rule after which people made these past decisions, with the scores that it had bought.
    """

    rule: Rule
    pricing: LeastCost | None = None
    fallback: int | None = None
    knock_outs: KnockOuts = NONE
    is_least_cost: bool = False
    quotas: tuple[Quota, ...] = ()
    overrules: "Decider | None" = None

    @cached_property
    def term(self) -> Term:
        """The per-case formula for the index of the action, before any capacity or budget is applied.

        It gives the action of the first knock-out (an overriding condition) that holds, or else the rule's.
        """
        return self.knock_outs.action_or(self.rule.term)

    @property
    def weighs_costs(self) -> bool:
        """Whether the rule decides by expected cost, and so can weigh overtime, or one limit against another."""
        return self.rule.weighs_costs or self.is_least_cost

    @property
    def readings(self) -> tuple[Reading, ...]:
        """The columns that the knock-outs and segments read, each with how it is read (as a label, a day, etc.)."""
        priced = self.pricing.readings if self.pricing else ()
        return tuple(dict.fromkeys([*self.knock_outs.readings, *self.rule.readings, *priced]))

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the columns that the rule and its pricing read as numbers."""
        return tuple(dict.fromkeys([*self.rule.columns, *(self.pricing.columns if self.pricing else ())]))

    @property
    def second(self) -> SecondScore | None:
        """The rule's second score, or None if it goes by one model."""
        return self.pricing.probabilities.second if self.pricing else None

    def uses(self, column: str) -> Term:
        """Return the per-case formula that is 1 if deciding the case takes this column, and otherwise 0.

        It is what a score's price is charged for.
        """
        if self.overrules:
            return self.overrules.uses(column)
        if column not in self._uses:
            is_read = column in self.columns or (isinstance(self.rule, Given) and self.rule.column == column)
            used = terms.number(int(is_read))
            is_second = self.second is not None and self.second.score.column == column
            if self.pricing and is_second and (is_bought := self.pricing.probabilities.is_bought) is not None:
                used = terms.where(is_bought, 1, 0)
            for rule in reversed(self.knock_outs.rules):
                if column in rule.truth.columns:
                    used = terms.number(1)
                elif used.constant != 0:
                    used = terms.where(rule.holds, 0, used)
            self._uses[column] = used
        return self._uses[column]

    @cached_property
    def _uses(self) -> dict[str, Term]:
        """The cache of `uses`, so that all who ask share one formula."""
        return {}

    def limits(self, constraints: Constraints) -> Constraints:
        """Return the capacities and budgets to enforce in each batch: those in `constraints`, and the rule's quotas.

        If cases are decided one by one on arrival, a limit from `constraints` is included only if the rule can keep it
        without seeing the whole batch.
        """
        stated = (x for x in constraints.limits if not constraints.on_arrival or self.rule.keeps_on_arrival(x))
        limits = (*stated, *self.quotas)
        return Constraints(limits, per=constraints.per if limits else None)

    def reads(self, constraints: Constraints) -> tuple[str, ...]:
        """Return the names of all the columns that are needed to decide a case under these constraints."""
        limits = self.limits(constraints)
        of_limits = (*limits.columns, *filter(None, [limits.per]))
        return tuple(dict.fromkeys([*self.columns, *(each.column for each in self.readings), *of_limits]))

    def needs_programme(self, limits: Constraints) -> bool:
        """Return whether allocating a batch under these limits takes a linear programme, and not just a ranking.

        It does if the rule decides by expected cost, and there are several limits or one that covers several actions.
        """
        return self.weighs_costs and sum(len(limit.actions) for limit in limits.limits) > 1

    def is_bound_by(self, limit: Limit) -> bool:
        """Return whether the limit can turn a case away from the action that the rule asks for.

        It cannot if the rule never asks for that action, if the decisions were already made, or if the rule just pays
        overtime.
        """
        return self.asks_for(limit) and not self.rule.is_already_made and not self.pays_overtime(limit)

    def binding(self, limits: Constraints) -> list[Limit]:
        """Return those of the capacities and budgets that can deny a case the action that the rule picks for it.

        If one can and the limits are optimised jointly, all are returned, since a case that is denied one action may
        then ask for any other.
        """
        own = [limit for limit in limits.limits if self.is_bound_by(limit)]
        return list(limits.limits) if own and self.needs_programme(limits) and not self.rule.is_baseline else own

    def asks_for(self, limit: Limit) -> bool:
        """Return whether the rule can give a case any of the actions that the limit covers."""
        return any(map(self.rule.takes, limit.actions))

    def pays_overtime(self, limit: Limit) -> bool:
        """Return whether the rule keeps all its decisions past the limit, and pays overtime for them.

        It does if the limit allows overtime and the rule does not weigh costs.
        """
        return limit.price_cap is not None and not self.weighs_costs

    def priority(self, action: int, limits: Constraints) -> Term:
        """Return the per-case formula that ranks the cases competing for a limited action, highest first.

        It is the expected saving over the best unlimited action, divided under a budget by what the case would spend.
        If the decider has no expected costs, it is the rule's score, or 0 if there is none.
        """
        if self.pricing is None:
            score = self.rule.priority(action)
            return score.term if score else terms.number(0.0)
        gain = self.pricing.gain(action, limits.unlimited(len(self.pricing.preference)))
        spends = [x.term for limit in limits.limits if limit.is_money for x in limit.usage if x.action == action]
        return gain / terms.apply("max", spends[0], tolerances.NO_SPENDING) if spends else gain

    def score_ranked_by(self, limit: Limit) -> Score | None:
        """Return the rule's score that ranks cases for this capacity or budget, or None if it has no such score.

        That ranking is used only if the decider has no expected costs to rank by.
        """
        return self.rule.priority(next(filter(self.rule.takes, limit.actions), limit.actions[0]))

    def overflow(self, unlimited: Sequence[int]) -> Term:
        """Return the per-case formula for the action that a case gets when its first choice is full.

        It is the one of least expected cost among `unlimited`, the indices of the actions without a limit. If the
        decider has no expected costs, it is `fallback`, or else the first of `unlimited`.
        """
        if self.pricing:
            return self.pricing.choice(unlimited)
        return terms.number(unlimited[0] if self.fallback is None else self.fallback)

    def with_knock_outs(self, knock_outs: KnockOuts) -> "Decider":
        """Return a copy whose knock-outs, the conditions that decide a case before the rule, are replaced by these."""
        return replace(self, knock_outs=knock_outs)
