"""A rule, with all that it needs to decide a batch of cases under limits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from stakes.core import terms, tolerances
from stakes.core.constraints import Constraints, Limit, Quota
from stakes.core.knock_outs import NONE, KnockOuts
from stakes.core.rules import LeastCost, Rule, Score
from stakes.core.terms import Term
from stakes.core.truth import Reading


@dataclass(frozen=True)
class Decider:
    """A rule, with the knock-outs that come before it and what it needs when an action is full.

    `pricing` gives expected costs. They rank the cases for a limited action and pick the next best action. Without it,
    cases are ranked by the rule's score if it has one, and those left over get `fallback`. Where the rule is only
    `pricing` written as thresholds, it `is_least_cost`. `quotas` are limits of its own, beside any that were stated.
    A case that a knock-out decides takes its place first, and is never turned away.
    """

    rule: Rule
    pricing: LeastCost | None = None
    fallback: int | None = None
    knock_outs: KnockOuts = NONE
    is_least_cost: bool = False
    quotas: tuple[Quota, ...] = ()

    @cached_property
    def term(self) -> Term:
        """Each case's action, before any limit."""
        return self.knock_outs.before(self.rule.term)

    @property
    def weighs_costs(self) -> bool:
        """Whether it decides by expected cost, and so can weigh overtime, or one limit against another."""
        return self.rule.weighs_costs or self.is_least_cost

    @property
    def readings(self) -> tuple[Reading, ...]:
        priced = self.pricing.readings if self.pricing else ()
        return tuple(dict.fromkeys([*self.knock_outs.readings, *self.rule.readings, *priced]))

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that it reads as numbers."""
        return tuple(dict.fromkeys([*self.rule.columns, *(self.pricing.columns if self.pricing else ())]))

    def limits(self, constraints: Constraints) -> Constraints:
        """The limits that it meets by ranking each batch.

        On arrival there are none, unless the rule has no need to wait for the batch.
        """
        stated = (x for x in constraints.limits if not constraints.on_arrival or self.rule.keeps_on_arrival(x))
        limits = (*stated, *self.quotas)
        return Constraints(limits, per=constraints.per if limits else None)

    def reads(self, constraints: Constraints) -> tuple[str, ...]:
        """Every column that a decision under these constraints needs."""
        limits = self.limits(constraints)
        of_limits = (*limits.columns, *filter(None, [limits.per]))
        return tuple(dict.fromkeys([*self.columns, *(each.column for each in self.readings), *of_limits]))

    def needs_programme(self, limits: Constraints) -> bool:
        """Whether the limits interact, so that the whole batch is one optimisation and not a ranking."""
        return self.weighs_costs and sum(len(limit.actions) for limit in limits.limits) > 1

    def is_bound_by(self, limit: Limit) -> bool:
        """Whether the limit can turn a case away. It cannot undo decisions that were already made."""
        return self.asks_for(limit) and not self.rule.is_already_made and not self.pays_overtime(limit)

    def binding(self, limits: Constraints) -> list[Limit]:
        """The limits that can turn a case away. Where they interact, one that is turned away may ask for any other."""
        own = [limit for limit in limits.limits if self.is_bound_by(limit)]
        return list(limits.limits) if own and self.needs_programme(limits) and not self.rule.is_baseline else own

    def asks_for(self, limit: Limit) -> bool:
        return any(map(self.rule.takes, limit.actions))

    def pays_overtime(self, limit: Limit) -> bool:
        """A rule that does not weigh costs keeps its decisions past the limit, and pays for them."""
        return limit.price_cap is not None and not self.weighs_costs

    def priority(self, action: int, limits: Constraints) -> Term:
        """Among the cases that the rule gives this limited action, the highest go first.

        Under a budget that is the gain for each unit spent, so a case that spends nothing comes before all that do.
        """
        if self.pricing is None:
            score = self.rule.priority(action)
            return score.term if score else terms.number(0.0)
        gain = self.pricing.gain(action, limits.unlimited(len(self.pricing.preference)))
        spends = [x.term for limit in limits.limits if limit.is_money for x in limit.usage if x.action == action]
        return gain / terms.apply("max", spends[0], tolerances.NO_SPENDING) if spends else gain

    def score_ranked_by(self, limit: Limit) -> Score | None:
        """The score whose order gives out the limit's places, where no expected costs do."""
        return self.rule.priority(next(filter(self.rule.takes, limit.actions), limit.actions[0]))

    def overflow(self, unlimited: Sequence[int]) -> Term:
        """The action for a case that gets no place."""
        if self.pricing:
            return self.pricing.choice(unlimited)
        return terms.number(unlimited[0] if self.fallback is None else self.fallback)

    def after(self, knock_outs: KnockOuts) -> "Decider":
        return replace(self, knock_outs=knock_outs)
