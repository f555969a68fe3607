"""This module serves the cases that ask for one limit's places in order of priority, until the places run out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from stakes.analysis.capacity.cutoffs import Cutoffs, Ranking, find_cutoffs
from stakes.analysis.capacity.pool import Pool
from stakes.backends.table import Array, Query
from stakes.core import terms, tolerances
from stakes.core.constraints import Limit
from stakes.core.terms import Term


@dataclass(frozen=True)
class Queue:
    """This is the cases that ask for one limit's places, with the priority in which they are served.

    Without `asks`, all the pool's cases ask. Each of `choices` is one number of places to try, for each group.
    `proposed` is the action that each case asks for, which matters only if the limit is on several.
    """

    pool: Pool
    limit: Limit
    priority: Term
    asks: Term | None
    choices: Sequence[Array]
    proposed: Term | None = None

    @property
    def ranking_pool(self) -> Pool:
        """The same pool, with each weight multiplied by what the case would use of the limit, such as money."""
        if self.proposed is None or len(self.limit.usage) == 1:
            return self.pool.by_usage(self.limit.usage[0])
        return replace(self.pool, weight=self.pool.weight * self.limit.taken_by(self.proposed))

    def share(self, cutoffs: Cutoffs) -> Term:
        """Return the term for the chance that a case is served, if it asks: 1 above its group's cutoff, and 0 below.

        Cases that tie at the cutoff share the capacity that is left.
        """
        return cutoffs.share(self.pool.group.term, self.priority)


def serve(queues: Sequence[Queue], *, pooled: bool = False) -> list[list[Cutoffs]]:
    """Return the priority at which each group's capacity runs out, by queue and then by each capacity in its `choices`.

    Overtime is not allowed for. With `pooled`, each queue has a last cutoff too: where all its groups together would
    fill its first capacity.
    """
    rankings = [Ranking(each.ranking_pool, each.priority, each.asks, each.choices, pooled) for each in queues]
    found = find_cutoffs(rankings)
    # In a whole batch, a budget stops at the first case that it cannot pay for in full.
    in_whole_cases = [
        (queue, own, choice)
        for queue, own in zip(queues, found, strict=True)
        if queue.limit.is_money and queue.pool.whole and (queue.pool.share_of_batch == 1).any()
        for choice in range(len(queue.choices))
    ]
    queries = [_at_level(queue, own[choice]) for queue, own, choice in in_whole_cases]
    tallies = queues[0].pool.table.tally(*queries) if queries else []
    for (queue, own, choice), tally in zip(in_whole_cases, tallies, strict=True):
        cases, shares = np.maximum(tally.dense(queue.pool.groups)[:, 0], 1), own[choice].shares
        paid_for = np.floor(shares * cases * (1 + tolerances.PLACES_USED))
        own[choice] = replace(own[choice], shares=np.where(queue.pool.share_of_batch == 1, paid_for / cases, shares))
    return found


def _at_level(queue: Queue, cutoffs: Cutoffs) -> Query:
    """Return the query for the weight, by group, of the queue's cases that tie exactly at the cutoff."""
    pool = queue.pool
    at_level = queue.priority.equals(terms.lookup(pool.group.term, cutoffs.levels))
    return Query([pool.group], [pool.weight], (), terms.all_of(pool.where, queue.asks, at_level))


def with_overtime(cutoffs: Cutoffs, limit: Limit) -> Cutoffs:
    """Return the cutoffs, lowered to the limit's price of overtime if it has one.

    A case whose gain exceeds that price is served past the limit.
    """
    if limit.price_cap is None:
        return cutoffs
    price = float(limit.price_cap)
    is_unchanged = cutoffs.levels <= price
    shares = cutoffs.shares * is_unchanged
    return replace(cutoffs, levels=np.minimum(cutoffs.levels, price), shares=shares, room=shares)


def strictest(limits: Sequence[Cutoffs]) -> Cutoffs:
    """Combine the cutoffs of several limits that rank the same cases alike, by taking the highest in each group.

    Cases that tie at it get the least share that any limit with that cutoff has room for.
    """
    levels = np.max([each.levels for each in limits], axis=0)
    shares = np.min([np.where(each.levels == levels, each.shares, 1) for each in limits], axis=0)
    return replace(limits[0], levels=levels, shares=shares)
