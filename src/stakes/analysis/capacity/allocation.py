"""A rule's decisions once capacity has had its say.

Cases that tie for the last places share them equally. That is what a fair draw gives on average, and it is the
only answer that does not depend on the order of the rows.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from stakes.analysis.capacity.cutoffs import BEYOND, Cutoffs, Pool, find_cutoffs
from stakes.analysis.capacity.places import Allocation, LimitUse, across
from stakes.backends.table import Array, Key
from stakes.core import terms
from stakes.core.capacity import Capacity, Decider, Limit
from stakes.core.terms import Term


def allocate(deciders: Sequence[Decider], actions: int, capacity: Capacity | None, pool: Pool) -> Allocation:
    """`deciders` has one for each part of the rows, or just one."""
    proposed = across(deciders, lambda decider: decider.rule.term)
    if capacity is None:
        return Allocation(Key(proposed, actions), lambda codes, _: np.eye(actions)[codes])
    if deciders[0].needs_transport(capacity):
        from stakes.analysis.capacity.transport import transport  # Only now, as SciPy is slow to import.

        return transport(deciders, actions, capacity, pool)
    unlimited = capacity.unlimited(actions)
    overflow = across(deciders, lambda decider: decider.overflow(unlimited))
    code, limit_uses, tied_shares = proposed, [], np.zeros((len(capacity.limits) + 1, pool.groups))
    for layer, limit in enumerate(capacity.limits, 1):
        if not any(decider.is_bound_by(limit) for decider in deciders):
            limit_uses.append(LimitUse(limit, pool.slots(limit)))
            continue
        priority = across(deciders, lambda decider: decider.priority(limit, unlimited))  # noqa: B023 - called at once
        asks = proposed.equals(limit.action)
        cutoffs, use = _contest(deciders[-1], limit, pool, priority, asks)
        level = terms.lookup(pool.group.term, cutoffs.levels)
        refused = terms.where(priority < level, overflow, overflow + layer * actions)
        code = terms.where(asks & (priority <= level), refused, code)
        tied_shares[layer] = cutoffs.shares
        limit_uses.append(use)
    wanted = np.array([0, *(limit.action for limit in capacity.limits)])

    def shares(codes: Array, groups: Array) -> Array:
        layers, others = np.divmod(codes, actions)
        share = tied_shares[layers, groups][:, None]
        return np.asarray(np.eye(actions)[wanted[layers]] * share + np.eye(actions)[others] * (1 - share))

    return Allocation(Key(code, actions * len(wanted)), shares, limit_uses)


def _contest(decider: Decider, limit: Limit, pool: Pool, priority: Term, asks: Term) -> tuple[Cutoffs, LimitUse]:
    slots = pool.slots(limit)
    pool = replace(pool, weight=pool.weight * terms.from_expression(limit.usage))
    cutoffs = find_cutoffs(pool, priority, asks, slots)
    if limit.overtime is not None:
        price = float(limit.overtime)
        keep = cutoffs.levels <= price
        cutoffs = Cutoffs(np.minimum(cutoffs.levels, price), cutoffs.shares * keep, cutoffs.tied)
    shared = float(cutoffs.shares @ cutoffs.tied)
    if priority.constant is not None:
        return cutoffs, LimitUse(limit, slots, shared=shared)

    def cutoff() -> float | None:
        level = cutoffs.levels[0]
        if pool.groups > 1:
            pooled = replace(pool, group=Key(terms.number(0), 1))
            level = find_cutoffs(pooled, priority, asks, slots.sum(keepdims=True)).levels[0]
        if level == -BEYOND:
            return None
        score = None if decider.pricing else decider.rule.priority(limit.action)
        return score.turned(float(level)) if score else float(level)

    values = np.maximum(cutoffs.levels, 0) if decider.pricing else None
    return cutoffs, LimitUse(limit, slots, "gain" if decider.pricing else "score", shared, values, cutoff)


def place_share(pool: Pool, limit: Limit, priority: Term) -> Term:
    """The share of a place that each case gets when all of them ask for one."""
    cutoffs = find_cutoffs(pool, priority, None, pool.slots(limit))
    level, share = (terms.lookup(pool.group.term, values) for values in (cutoffs.levels, cutoffs.shares))
    return terms.where(priority > level, 1.0, terms.where(priority < level, 0.0, share))
