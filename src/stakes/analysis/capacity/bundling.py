"""The exact solution of a large transportation problem, from a few small ones.

Kinds of case are bundled, and a bundle enters the programme as one kind with their mean gains. At its prices, a bundle
is split if any of its kinds would rather not have what it was given. Once none would, the solution is optimal for all
the kinds, by complementary slackness.
"""

from dataclasses import replace

import numpy as np

from stakes.analysis.capacity.linear_programme import Programme, Solution
from stakes.backends.table import Array
from stakes.core import tolerances

# Up to this many kinds, in all and for each group, one programme of them all is quicker than several of bundles.
_FEW_KINDS, _FEW_KINDS_EACH = 1000, 60


def solve_in_bundles(programme: Programme) -> Solution:
    first_choice = programme.gains.argmax(axis=0)
    taken = (first_choice == np.arange(len(programme.slots))[:, None]) * programme.weights
    is_full = np.asarray((programme.by_group(taken) > programme.slots).any(axis=0))
    if not is_full.any():
        return Solution(taken, np.zeros(programme.slots.shape))
    is_contested = is_full[programme.groups]
    kinds = np.flatnonzero(is_contested & _could_get_a_place(programme))
    contest, is_few = programme.of(kinds), len(kinds) <= _FEW_KINDS + _FEW_KINDS_EACH * is_full.sum()
    taken[:, is_contested] = 0
    taken[:, kinds] = contest.solve().taken if is_few else _taken_by_bundles(contest, first_choice[kinds])
    return Solution(taken, _least_prices(programme, taken))


def _could_get_a_place(programme: Programme) -> Array:
    """(kinds,).

    Cases that are not worth any overtime can take no more than all the places together. So a kind that ranks below
    more of them than that can never get the action: a better case would be left without any.
    """
    groups, is_worth_overtime = programme.groups, np.asarray((programme.gains > programme.overtime[:, None]).any(0))
    weights, places = programme.weights * ~is_worth_overtime, programme.slots.sum(axis=0)[groups]
    before_group = (np.cumsum(weights) - weights)[np.searchsorted(groups, groups)]
    could = is_worth_overtime.copy()
    for gains in programme.gains:
        order = np.argsort(-gains)
        order = order[np.argsort(groups[order].astype(np.min_scalar_type(groups[-1])), kind="stable")]
        weight_ahead = np.cumsum(weights[order]) - weights[order] - before_group
        could[order] |= weight_ahead <= places + weights.sum() * tolerances.PLACES_USED
    return could


def _taken_by_bundles(programme: Programme, first_choice: Array) -> Array:
    limits, taken = len(programme.slots), np.zeros(programme.gains.shape)
    kinds, own = np.arange(len(programme.groups)), programme  # of the groups that are still open
    _, bundle = np.unique(programme.groups * limits + first_choice, return_inverse=True)
    while len(kinds):
        merged = _merged(own, bundle)
        solution = merged.solve()
        shares = solution.taken / merged.weights
        taken[:, kinds] = shares.take(bundle, axis=1) * own.weights

        best = _as_bits(_best_choices(own, solution.prices))
        is_split = np.bincount(bundle, _as_bits(_is_given(shares))[bundle] & ~best) > 0
        names, bundle = np.unique((bundle << limits + 1) + best * is_split[bundle], return_inverse=True)
        groups_now = merged.groups[names >> limits + 1]
        is_open = np.bincount(groups_now) > np.bincount(merged.groups)
        [left] = is_open[own.groups].nonzero()
        kinds, own, bundle = kinds[left], own.of(left), (np.cumsum(is_open[groups_now]) - 1)[bundle[left]]
    return taken


def _merged(programme: Programme, bundle: Array) -> Programme:
    weights = np.bincount(bundle, programme.weights)
    gains = np.array([np.bincount(bundle, each * programme.weights) for each in programme.gains]) / weights
    groups = np.zeros(len(weights), np.intp)
    groups[bundle] = programme.groups
    return replace(programme, groups=groups, gains=gains, weights=weights)


def _least_prices(programme: Programme, taken: Array) -> Array:
    """Where cases fill the places exactly, a range of prices fits. As under one limit, the lowest is taken.

    Each is just high enough that no kind would leave what it was given for that action.
    """
    is_given, rounding = _is_given(taken / programme.weights), _rounding(programme)
    is_over = programme.by_group(taken) > programme.slots * (1 + tolerances.PLACES_USED)
    prices = np.where(is_over & np.isfinite(programme.overtime)[:, None], programme.overtime[:, None], 0)
    for _ in programme.slots:  # One price can push up another, in a chain that has each limit once at most.
        own_net_gain = np.where(is_given, _net_gains(programme, prices), np.inf).min(axis=0)
        for price, lead in zip(prices, programme.gains - own_net_gain, strict=True):
            np.maximum.at(price, programme.groups, np.where(lead > rounding, lead, 0))
    return prices


def _net_gains(programme: Programme, prices: Array) -> Array:
    """(choices, kinds). The first choice is the unlimited action, which has no gain and no price."""
    return np.vstack([np.zeros(len(programme.groups)), programme.gains - prices.take(programme.groups, axis=1)])


def _best_choices(programme: Programme, prices: Array) -> Array:
    net_gains = _net_gains(programme, prices)
    return np.asarray(net_gains >= net_gains.max(axis=0) - _rounding(programme))


def _rounding(programme: Programme) -> Array:
    """(kinds,): gains this near count as equal."""
    return np.asarray(programme.gains.max(axis=0) * tolerances.LINEAR_PROGRAMME)


def _is_given(shares: Array) -> Array:
    """From (limits, kinds) to (choices, kinds)."""
    return np.asarray(np.vstack([1 - shares.sum(axis=0), shares]) > tolerances.LINEAR_PROGRAMME)


def _as_bits(choices: Array) -> Array:
    return np.asarray(sum(row.astype(np.intp) << bit for bit, row in enumerate(choices)))
