"""Finds what one rule gains at each of several sizes of one limit, in passes that the sizes share.

Other sizes change only who gets a place, so with s the share of one that a case gets:

    cost = a constant - sum of w s x (the case's saving from a place) + overtime
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from stakes.analysis.capacity.allocation import Contender
from stakes.analysis.capacity.places import term_by_part
from stakes.analysis.capacity.queues import serve, with_overtime
from stakes.analysis.problem.problem import Problem
from stakes.analysis.problem.splits import Parts
from stakes.backends.table import Query
from stakes.core import terms
from stakes.core.constraints import Limit
from stakes.core.decider import Decider
from stakes.core.numbers import denoised
from stakes.core.terms import Term

# Shares of tied places leave rounding in sums that should be whole. These many decimals are reported.
COUNT_DECIMALS = 9


@dataclass(frozen=True)
class Served:
    """Holds the cases that get the limited action at one size of the limit."""

    used: float  # the places that they take
    cases: float  # their number, without those of the knock-outs
    saving: Fraction  # against their getting no place, less any overtime


def lone_limit(problem: Problem) -> Limit | None:
    """Return the problem's one capacity, budget or team, if it is filled batch by batch and limits just one action.

    It is None if there is no such limit, or there are several.
    """
    limits = problem.constraints.in_batch.limits
    return limits[0] if len(limits) == 1 and len(limits[0].actions) == 1 else None


def saving_from_place(problem: Problem, deciders: Sequence[Decider], limit: Limit) -> Term:
    """Return a term for what a case saves, given its real outcome, by getting the limited action and not its fallback.

    The fallback is the action that it gets when the limit is full. `deciders` has a rule for each fold or side of the
    split, or just one for all.
    """
    prices, [action] = problem.coefficients, limit.actions
    unlimited = problem.constraints.unlimited(len(prices))
    overflow = term_by_part(deciders, lambda decider: decider.overflow(unlimited))
    return terms.select(overflow, [problem.per_case.realised(of_action - prices[action]) for of_action in prices])


def served_at(problem: Problem, deciders: Sequence[Decider], rows: Parts, sizes: Sequence[Fraction]) -> list[Served]:
    """Return, for each size of the problem's only limit, what the rule uses of it, serves and saves on these rows.

    A case is served if it gets the limited action. The saving is against serving none, less any overtime. `deciders`
    has a rule for each fold or side of the split, or just one for all.
    """
    [stated] = problem.constraints.limits
    limits, knock_outs = [replace(stated, bound=size) for size in sizes], deciders[0].knock_outs
    everyone = problem.pool(rows)
    pool = everyone.after(knock_outs)
    contender = Contender(deciders, problem.constraints)
    asks: Term | None = stated.asked_by(contender.proposed)
    shares = [terms.number(1.0) for _ in limits]
    for queue in contender.queues(everyone):
        [found] = serve([replace(queue, choices=[pool.slots(limit) for limit in limits])])
        asks, shares = queue.asks, [queue.share(with_overtime(cutoffs, stated)) for cutoffs in found]
    saving = pool.weight * saving_from_place(problem, deciders, stated)
    each_case = (pool.weight * stated.usage[0].term, problem.per_case.powers[0], saving)
    sums = [share * term for share in shares for term in each_case]
    [tally] = problem.table.tally(Query([pool.group], sums, (), terms.all_of(pool.where, asks)))
    by_limit = tally.dense(pool.groups).T.reshape(len(limits), -1, pool.groups)

    served = []
    for limit, (by_rule, cases, savings) in zip(limits, by_limit, strict=True):
        used = by_rule + everyone.reserved(limit, knock_outs)
        past_limit = round(float(np.maximum(used - everyone.slots(limit), 0).sum()), COUNT_DECIMALS)
        overtime = (stated.price_cap or 0) * denoised(past_limit)
        served.append(Served(float(used.sum()), float(cases.sum()), denoised(float(savings.sum())) - overtime))
    return served
