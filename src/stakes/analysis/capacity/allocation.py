"""A rule's decisions once capacity has had its say.

Cases that tie for the last places share them equally. That is what a fair draw gives on average, and it is the
only answer that does not depend on the order of the rows.

In a case's code (see `places.py`), contest k is the tie for the last places of the k-th limit, counting from 1.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from operator import methodcaller

import numpy as np

from stakes.analysis.capacity.cutoffs import BEYOND, Cutoffs
from stakes.analysis.capacity.places import Allocation, LimitUse, across, decode
from stakes.analysis.capacity.pool import Pool
from stakes.analysis.capacity.queues import Queue, serve, with_overtime
from stakes.backends.table import Array, Key
from stakes.core import terms
from stakes.core.capacity import Capacity, Decider, Limit
from stakes.core.records import record
from stakes.core.terms import Term


@record
class Contender:
    """A policy that is to be allocated. `deciders` has one for each part of the rows, or just one."""

    deciders: Sequence[Decider]
    capacity: Capacity | None

    @cached_property
    def proposed(self) -> Term:
        return across(self.deciders, lambda decider: decider.rule.term)

    @property
    def needs_transport(self) -> bool:
        return self.capacity is not None and self.deciders[0].needs_transport(self.capacity)

    def queues(self, actions: int, pool: Pool) -> list["Queue"]:
        """For each limit that can turn its cases away, where the limits do not interact."""
        if self.capacity is None or self.needs_transport:
            return []
        rest, unlimited = pool.after(self.deciders[0].knock_outs), self.capacity.unlimited(actions)
        return [
            Queue(
                rest,
                limit,
                across(self.deciders, methodcaller("priority", limit, unlimited)),
                across(self.deciders, partial(_asks, action=limit.action)),
                [rest.slots(limit)],
            )
            for limit in self.capacity.limits
            if any(decider.is_bound_by(limit) for decider in self.deciders)
        ]


def _asks(decider: Decider, action: int) -> Term:
    return decider.rule.term.equals(action)


def allocate(deciders: Sequence[Decider], actions: int, capacity: Capacity | None, pool: Pool) -> Allocation:
    [allocation] = allocate_all([Contender(deciders, capacity)], actions, pool)
    return allocation


def allocate_all(
    contenders: Sequence[Contender], actions: int, pool: Pool, *, with_cutoffs: bool = False
) -> list[Allocation]:
    """In the same passes. `with_cutoffs` also finds each fixed cutoff that would fill a limit on average."""
    queues = [each.queues(actions, pool) for each in contenders]
    found = iter(serve([queue for own in queues for queue in own], pooled=with_cutoffs))
    allocations = []
    for contender, own in zip(contenders, queues, strict=True):
        knock_outs = contender.deciders[0].knock_outs
        served = {queue.limit: (queue, next(found)) for queue in own}
        rest = _by_rule(contender, actions, pool.after(knock_outs), served)
        if knock_outs:
            limit_uses = [replace(use, slots=pool.slots(use.limit)) for use in rest.limit_uses]
            rest = Allocation(Key(knock_outs.before(rest.key.term), rest.key.size), rest.shares, limit_uses)
        allocations.append(rest)
    return allocations


def _by_rule(
    contender: Contender, actions: int, pool: Pool, served: Mapping[Limit, tuple[Queue, list[Cutoffs]]]
) -> Allocation:
    """Without transport, a case asks only for its proposed action, and falls back on an unlimited one."""
    deciders, capacity = contender.deciders, contender.capacity
    if capacity is None:
        return Allocation(Key(contender.proposed, actions), lambda codes, _: np.eye(actions)[codes])
    if contender.needs_transport:
        from stakes.analysis.capacity.transport import transport  # Only now, as SciPy is slow to import.

        return transport(deciders, actions, capacity, pool)
    unlimited = capacity.unlimited(actions)
    overflow = across(deciders, lambda decider: decider.overflow(unlimited))
    contests = len(capacity.limits) + 1
    action_at_stake = np.array([0, *(limit.action for limit in capacity.limits)])
    tied_shares = np.zeros((contests, pool.groups))
    code, limit_uses = contender.proposed, []
    for contest, limit in enumerate(capacity.limits, 1):
        if limit not in served:
            limit_uses.append(LimitUse(limit, pool.slots(limit)))
            continue
        queue, (cutoffs, *pooled) = served[limit]
        cutoffs = with_overtime(cutoffs, limit)
        level = terms.lookup(pool.group.term, cutoffs.levels)
        if_not_served = terms.where(queue.priority < level, overflow, overflow + contest * actions)
        assert queue.asks is not None
        code = terms.where(queue.asks, terms.where(queue.priority > level, limit.action, if_not_served), code)
        tied_shares[contest] = cutoffs.shares
        limit_uses.append(_use(deciders[-1], queue, cutoffs, pooled[0].levels[0] if pooled else -BEYOND))

    def shares(codes: Array, groups: Array) -> Array:
        contest, action_otherwise = decode(codes, actions)
        placed = tied_shares[contest, groups][:, None]  # (n, 1), and zero outside a contest
        one_hot = np.eye(actions)
        return np.asarray(one_hot[action_at_stake[contest]] * placed + one_hot[action_otherwise] * (1 - placed))

    return Allocation(Key(code, actions * contests), shares, limit_uses)


def _use(decider: Decider, queue: Queue, cutoffs: Cutoffs, pooled_level: float) -> LimitUse:
    limit, [slots] = queue.limit, queue.choices
    turns_away = None if limit.spend is None else cutoffs.levels > -BEYOND
    use = LimitUse(limit, slots, shared=float(cutoffs.shares @ cutoffs.tied), turns_away=turns_away)
    if queue.priority.constant is not None:
        return use
    score = None if decider.pricing else decider.rule.priority(limit.action)
    cutoff = None if pooled_level == -BEYOND else score.turned(float(pooled_level)) if score else float(pooled_level)
    return replace(
        use,
        ranked_by="gain" if decider.pricing else "score",
        # One more place would go to the best case left out, whose gain is the level.
        slot_values=lambda: np.maximum(cutoffs.levels, 0) if decider.pricing else None,
        cutoff=lambda: cutoff,
    )
