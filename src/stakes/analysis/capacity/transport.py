"""Limits on several actions at once: a transportation problem for each group, which `linear_programme.py` states.

The solution comes back as a price for each action. A case takes the action whose gain exceeds its price by most,
and cases that are indifferent share what the solution gave them.

In a case's code (see `places.py`), the contest is the set of its best choices at those prices, as bits: bit 0 for its
best unlimited action, and bit k for the action of the k-th limit, counting from 1. A case that gains by no limited
action is in no contest.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from stakes.analysis.capacity.bundling import solve_in_bundles
from stakes.analysis.capacity.linear_programme import Programme, Solution
from stakes.analysis.capacity.places import NO_CONTEST, Allocation, LimitUse, across, decode
from stakes.analysis.capacity.pool import Pool
from stakes.backends.numpy.evaluator import evaluate
from stakes.backends.table import Array, Key, Query
from stakes.core import limits, terms, tolerances
from stakes.core.capacity import Capacity, Decider
from stakes.core.records import record
from stakes.core.terms import Term


@record
class _Kinds:
    """The cases that gain by some limited action, merged where they are alike. In rising order of group."""

    groups: Array  # (kinds,)
    overflow: Array  # (kinds,): the best unlimited action
    gains: Array  # (limits, kinds)
    weights: Array  # (kinds,)
    rows: Array  # (kinds,)


@record
class _Cells:
    """A cell is the cases that have one group and one code. They share alike what the solution gave to any of them."""

    actions: int
    limited_actions: Array  # (limits,)
    code_count: int
    names: Array  # (cells,): group x code_count + code, rising
    weights: Array  # (cells,)
    rows: Array  # (cells,)
    portions: Array  # (cells, limits): the share that gets each limited action

    def shares(self, codes: Array, groups: Array) -> Array:
        contests, overflow = decode(codes, self.actions)
        contends = contests != NO_CONTEST
        cells = np.searchsorted(self.names, (groups * self.code_count + codes)[contends])
        shares = np.zeros((len(codes), self.actions))
        shares[np.ix_(contends, self.limited_actions)] = self.portions[cells]
        shares[np.arange(len(codes)), overflow] = 1 - shares.sum(axis=1)
        is_all_or_none = np.abs(shares - shares.round()) < tolerances.LINEAR_PROGRAMME
        return np.where(is_all_or_none, shares.round(), shares)

    def shared_places(self, position: int) -> float:
        """The places of one limit that go to a cell of several rows, but not to all of it."""
        is_partial = (self.portions > tolerances.LINEAR_PROGRAMME) & (self.portions < 1 - tolerances.LINEAR_PROGRAMME)
        is_shared = is_partial & (self.rows > 1)[:, None]
        return float(self.weights @ (self.portions * is_shared)[:, position])


def transport(deciders: Sequence[Decider], actions: int, capacity: Capacity, pool: Pool) -> Allocation:
    limits.check_limit(pool.table.rows, limits.TRANSPORT_CASES, "rows for limits on several actions at once")
    limits.check_limit(len(capacity.limits), limits.CAPACITY_LIMITS, "actions with a capacity")
    unlimited = capacity.unlimited(actions)
    overflow = across(deciders, lambda decider: decider.overflow(unlimited))
    gains = [across(deciders, partial(Decider.priority, limit=limit, unlimited=unlimited)) for limit in capacity.limits]
    kinds = _tally_kinds(pool, Key(overflow, actions), gains)

    slots = np.array([pool.slots(limit) for limit in capacity.limits])  # (limits, groups)
    overtime = np.array([np.inf if limit.overtime is None else float(limit.overtime) for limit in capacity.limits])
    programme = Programme(kinds.groups, kinds.gains, kinds.weights, slots, overtime)
    solution = solve_in_bundles(programme)
    cells = _merge_into_cells(kinds, solution, actions, capacity)

    @cache
    def prices_as_one_group() -> Array:
        if pool.groups == 1:
            return solution.prices
        together = replace(programme, groups=np.zeros_like(kinds.groups), slots=slots.sum(axis=1, keepdims=True))
        return solve_in_bundles(together).prices

    def fixed_cutoff(position: int) -> float | None:
        return float(prices_as_one_group()[position, 0]) or None

    @cache
    def slot_values(position: int) -> Array:
        """Among whole cases and places, that is the price. Otherwise the place may go to several light cases."""
        if not (np.any(kinds.weights % 1) or np.any(slots % 1)):
            return np.asarray(solution.prices[position])
        one_more = replace(programme, slots=slots + np.eye(len(slots))[:, [position]])
        gain = one_more.gain(solve_in_bundles(one_more)) - programme.gain(solution)
        return np.where(solution.prices[position] > 0, gain, 0)

    limit_uses = [
        LimitUse(
            limit,
            slots[position],
            ranked_by="gain",
            shared=cells.shared_places(position),
            slot_values=partial(slot_values, position),
            cutoff=partial(fixed_cutoff, position),
        )
        for position, limit in enumerate(capacity.limits)
    ]
    code = _code(pool.group.term, overflow, gains, solution.prices, actions)
    return Allocation(Key(code, cells.code_count), cells.shares, limit_uses)


def _tally_kinds(pool: Pool, overflow: Key, gains: Sequence[Term]) -> _Kinds:
    gains_by_some = terms.fold("max", gains) > 0.0
    query = Query([pool.group, overflow, *map(Key, gains)], [pool.weight], (), gains_by_some & pool.where)
    [tally] = pool.table.tally(query)
    groups, overflow_actions, *gain_values = tally.keys
    return _Kinds(groups, overflow_actions, np.array(gain_values), weights=tally.sums[0], rows=tally.rows)


def _code(group: Term, overflow: Term, gains: Sequence[Term], prices: Array, actions: int) -> Term:
    """`prices` has shape (limits, groups). The unlimited action has no gain and no price."""
    net_gains = [terms.number(0.0)]
    net_gains += [gain - terms.lookup(group, price) for gain, price in zip(gains, prices, strict=True)]
    largest_gain = terms.fold("max", gains)
    as_good_as_best = terms.fold("max", net_gains) - largest_gain * tolerances.LINEAR_PROGRAMME
    bits_times_actions = [terms.where(net >= as_good_as_best, actions << bit, 0) for bit, net in enumerate(net_gains)]
    contest_times_actions = terms.where(largest_gain > 0.0, terms.fold("+", bits_times_actions), NO_CONTEST)
    return contest_times_actions + overflow


def _codes_of_kinds(kinds: _Kinds, prices: Array, actions: int) -> Array:
    """(kinds,). By the same term as for the cases, so that the two round alike."""
    gains = {f"gain {position}": values for position, values in enumerate(kinds.gains)}
    code = _code(terms.column("group"), terms.column("overflow"), [*map(terms.column, gains)], prices, actions)
    return evaluate(code, {"group": kinds.groups, "overflow": kinds.overflow, **gains})


def _merge_into_cells(kinds: _Kinds, solution: Solution, actions: int, capacity: Capacity) -> _Cells:
    contests = 1 << (len(capacity.limits) + 1)
    code_count = contests * actions
    codes = _codes_of_kinds(kinds, solution.prices, actions)
    names, cell_of_kind = np.unique(kinds.groups * code_count + codes, return_inverse=True)
    weights = np.bincount(cell_of_kind, kinds.weights)
    taken = np.array([np.bincount(cell_of_kind, of_action) for of_action in solution.taken])  # (limits, cells)
    return _Cells(
        actions=actions,
        limited_actions=np.array([limit.action for limit in capacity.limits]),
        code_count=code_count,
        names=names,
        weights=weights,
        rows=np.bincount(cell_of_kind, kinds.rows),
        portions=taken.T / weights[:, None],
    )
