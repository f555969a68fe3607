"""A rule's decisions once capacity has had its say.

Cases that tie for the last places share them equally. That is what a fair draw gives on average, and it is the
only answer that does not depend on the order of the rows.

In a case's code (see `places.py`), contest k is the tie for the last places of the k-th limit, counting from 1.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from stakes.analysis.capacity.cutoffs import BEYOND, Cutoffs, find_cutoffs, find_cutoffs_for_each
from stakes.analysis.capacity.places import Allocation, LimitUse, across, decode
from stakes.analysis.capacity.pool import Pool
from stakes.backends.table import Array, Key, Query
from stakes.core import terms, tolerances
from stakes.core.capacity import Capacity, Decider, Limit
from stakes.core.terms import Term


def allocate(deciders: Sequence[Decider], actions: int, capacity: Capacity | None, pool: Pool) -> Allocation:
    """`deciders` has one for each part of the rows, or just one."""
    if not (knock_outs := deciders[0].knock_outs):
        return _by_rule(deciders, actions, capacity, pool)
    rest = _by_rule(deciders, actions, capacity, pool.after(knock_outs))
    limit_uses = [replace(use, slots=pool.slots(use.limit)) for use in rest.limit_uses]
    return Allocation(Key(knock_outs.before(rest.key.term), rest.key.size), rest.shares, limit_uses)


def _by_rule(deciders: Sequence[Decider], actions: int, capacity: Capacity | None, pool: Pool) -> Allocation:
    proposed = across(deciders, lambda decider: decider.rule.term)
    if capacity is None:
        return Allocation(Key(proposed, actions), lambda codes, _: np.eye(actions)[codes])
    if deciders[0].needs_transport(capacity):
        from stakes.analysis.capacity.transport import transport  # Only now, as SciPy is slow to import.

        return transport(deciders, actions, capacity, pool)
    return _fill_each_limit(deciders, proposed, actions, capacity, pool)


def _fill_each_limit(
    deciders: Sequence[Decider], proposed: Term, actions: int, capacity: Capacity, pool: Pool
) -> Allocation:
    """A case asks only for its `proposed` action and falls back on an unlimited one, so the limits do not interact."""
    unlimited = capacity.unlimited(actions)
    overflow = across(deciders, lambda decider: decider.overflow(unlimited))
    contests = len(capacity.limits) + 1
    action_at_stake = np.zeros(contests, int)
    tied_shares = np.zeros((contests, pool.groups))
    code, limit_uses = proposed, []
    for contest, limit in enumerate(capacity.limits, 1):
        action_at_stake[contest] = limit.action
        if not any(decider.is_bound_by(limit) for decider in deciders):
            limit_uses.append(LimitUse(limit, pool.slots(limit)))
            continue
        priority = _priority(deciders, limit, unlimited)
        asks = proposed.equals(limit.action)
        cutoffs, use = _fill(deciders[-1], limit, pool, priority, asks)
        level = terms.lookup(pool.group.term, cutoffs.levels)
        code_if_tied = overflow + contest * actions
        code_if_not_served = terms.where(priority < level, overflow, code_if_tied)
        code = terms.where(asks & (priority <= level), code_if_not_served, code)
        tied_shares[contest] = cutoffs.shares
        limit_uses.append(use)

    def shares(codes: Array, groups: Array) -> Array:
        contest, action_otherwise = decode(codes, actions)
        placed = tied_shares[contest, groups][:, None]  # (n, 1), and zero outside a contest
        one_hot = np.eye(actions)
        return np.asarray(one_hot[action_at_stake[contest]] * placed + one_hot[action_otherwise] * (1 - placed))

    return Allocation(Key(code, actions * contests), shares, limit_uses)


def _priority(deciders: Sequence[Decider], limit: Limit, unlimited: Sequence[int]) -> Term:
    return across(deciders, lambda decider: decider.priority(limit, unlimited))


def _fill(decider: Decider, limit: Limit, pool: Pool, priority: Term, asks: Term) -> tuple[Cutoffs, LimitUse]:
    slots = pool.slots(limit)
    by_usage = _by_usage(pool, limit)
    [cutoffs] = _cutoffs(pool, limit, priority, asks, [slots])
    cutoffs = _with_overtime(cutoffs, limit)
    shared = float(cutoffs.shares @ cutoffs.tied)
    turns_away = None if limit.spend is None else cutoffs.levels > -BEYOND
    if priority.constant is not None:
        return cutoffs, LimitUse(limit, slots, shared=shared, turns_away=turns_away)

    def fixed_cutoff() -> float | None:
        """The priority at which all groups together would fill all their places."""
        level = cutoffs.levels[0]
        if pool.groups > 1:
            as_one_group = replace(by_usage, group=Key(terms.number(0), 1))
            level = find_cutoffs(as_one_group, priority, asks, slots.sum(keepdims=True)).levels[0]
        if level == -BEYOND:
            return None
        score = None if decider.pricing else decider.rule.priority(limit.action)
        return score.turned(float(level)) if score else float(level)

    return cutoffs, LimitUse(
        limit,
        slots,
        ranked_by="gain" if decider.pricing else "score",
        shared=shared,
        # One more place would go to the best case left out, whose gain is the level.
        slot_values=np.maximum(cutoffs.levels, 0) if decider.pricing else None,
        turns_away=turns_away,
        cutoff=fixed_cutoff,
    )


def _by_usage(pool: Pool, limit: Limit) -> Pool:
    return replace(pool, weight=pool.weight * limit.usage)


def _cutoffs(pool: Pool, limit: Limit, priority: Term, asks: Term | None, choices: Sequence[Array]) -> list[Cutoffs]:
    """In a whole batch, a budget stops at the first case that it cannot pay for in full."""
    found = find_cutoffs_for_each(_by_usage(pool, limit), priority, asks, choices)
    if limit.spend is None or not pool.whole or not (is_whole := pool.share_of_batch == 1).any():
        return found
    at_levels = (priority.equals(terms.lookup(pool.group.term, each.levels)) & asks & pool.where for each in found)
    tallies = pool.table.tally(*(Query([pool.group], [pool.weight], (), at_level) for at_level in at_levels))
    rounded = []
    for each, tally in zip(found, tallies, strict=True):
        cases = np.maximum(tally.dense(pool.groups)[:, 0], 1)
        paid_for = np.floor(each.shares * cases * (1 + tolerances.PLACES_USED))
        rounded.append(replace(each, shares=np.where(is_whole, paid_for / cases, each.shares)))
    return rounded


def _with_overtime(cutoffs: Cutoffs, limit: Limit) -> Cutoffs:
    """A case whose gain exceeds the price is served past the limit, so no level is higher than the price."""
    if limit.overtime is None:
        return cutoffs
    price = float(limit.overtime)
    is_unchanged = cutoffs.levels <= price
    return replace(cutoffs, levels=np.minimum(cutoffs.levels, price), shares=cutoffs.shares * is_unchanged)


def place_share(pool: Pool, limit: Limit, priority: Term) -> Term:
    """The share of a place that each case gets when all of them ask for one."""
    [cutoffs] = _cutoffs(pool, limit, priority, None, [pool.slots(limit)])
    return cutoffs.share(pool.group.term, priority)


def place_shares_at(
    deciders: Sequence[Decider], limit: Limit, unlimited: Sequence[int], pool: Pool, choices: Sequence[Array]
) -> tuple[Term, list[Term]]:
    """Whether a case asks for a place and, for each choice of slots, the share of one that it then gets."""
    asks = across(deciders, lambda decider: decider.rule.term).equals(limit.action)
    if not any(decider.is_bound_by(limit) for decider in deciders):
        return asks, [terms.number(1.0) for _ in choices]
    priority = _priority(deciders, limit, unlimited)
    found = _cutoffs(pool, limit, priority, asks, choices)
    return asks, [_with_overtime(cutoffs, limit).share(pool.group.term, priority) for cutoffs in found]
