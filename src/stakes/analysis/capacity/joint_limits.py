"""This module decides who gets each action where limits interact, from the prices that `batch_prices.py` finds.

A case takes the choice whose gain exceeds its price by most. Cases that are indifferent are in a contest (see
`places.py`), with those that are indifferent between the same choices and would take the same of every limit. The
cases of one group, contest and unlimited action are a cell, and share alike what the solution gave to any of them.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from stakes.analysis.capacity.batch_prices import Choices, Solved, solve_at_lowest_prices, solve_batches
from stakes.analysis.capacity.linear_programme import Programme
from stakes.analysis.capacity.places import NO_CONTEST, Allocation, LimitUse, decode, term_by_part
from stakes.analysis.capacity.pool import Pool
from stakes.backends.numpy.evaluator import evaluate
from stakes.backends.table import Array, Key, Query
from stakes.core import limits as size_limits
from stakes.core import terms, tolerances
from stakes.core.constraints import Constraints
from stakes.core.decider import Decider
from stakes.core.terms import Term


@dataclass(frozen=True)
class _Ties:
    """These are the kinds of case that are indifferent between several choices at the prices."""

    groups: Array  # (kinds,)
    best_choices: Array  # (kinds,): a bit for each
    spending: Array  # (kinds,): a number that differs wherever a usage does
    overflow: Array  # (kinds,)
    weights: Array  # (kinds,)
    rows: Array  # (kinds,)
    taken: Array  # (choices, kinds)


def allocate_jointly(deciders: Sequence[Decider], actions: int, limits: Constraints, pool: Pool) -> Allocation:
    """Return who gets which action under limits that interact, by a linear programme for each batch.

    `actions` is the number of actions.
    """
    size_limits.check_limit(len(limits.limited), size_limits.CAPACITY_LIMITS, "actions with a limit")
    unlimited = limits.unlimited(actions)
    choices = Choices(
        limits,
        Key(term_by_part(deciders, lambda decider: decider.overflow(unlimited)), actions),
        [term_by_part(deciders, partial(_gain, action=action, unlimited=unlimited)) for action in limits.limited],
    )
    slots = np.array([pool.slots(limit) for limit in limits.limits])
    proposed = term_by_part(deciders, lambda decider: decider.rule.term)
    # Thresholds are rounded, so they differ from the expected costs on a few cases. They decide wherever they fit.
    is_full = np.ones(pool.groups, bool) if deciders[0].rule.weighs_costs else _overfull(limits, proposed, pool, slots)

    prices, ties, whole = np.zeros(slots.shape), [], None
    for solved in solve_batches(choices, pool, slots, is_full):
        groups = np.unique(solved.kinds.groups)
        prices[:, groups] = solved.solution.prices[:, groups]
        ties.append(_ties(choices, solved, pool))
        whole = solved.programme if solved.is_whole else None
    cells = _Cells(choices, ties, actions)
    code = cells.code(pool.group.term, prices)
    if not is_full.all():
        code = terms.where(terms.lookup(pool.group.term, is_full.astype(np.int8)) > 0, code, proposed)

    @cache
    def pooled_prices() -> Array:
        """Return each limit's shadow price if all the groups, such as days, were one batch.

        For a table that is not held whole, the weighted mean of the groups' prices stands in.
        """
        if pool.groups == 1 or whole is None:
            return np.asarray(np.average(prices, axis=1, weights=pool.sizes + tolerances.TINY))
        return np.asarray(solve_at_lowest_prices(choices, whole.as_one_group).prices[:, 0])

    limit_uses = [
        LimitUse(
            limit,
            slots[position],
            turns_away=prices[position] > 0,
            ranked_by="gain",
            shared=cells.shared_places(limit.actions),
            slot_values=prices[position],
            cutoff=partial(lambda own: float(pooled_prices()[own]) or None, position),
        )
        for position, limit in enumerate(limits.limits)
    ]
    return Allocation(Key(code, cells.code_count), cells.shares, limit_uses)


def _gain(decider: Decider, action: int, unlimited: Sequence[int]) -> Term:
    """Return the term for what the action is expected to save over the best of the `unlimited` actions."""
    assert decider.pricing
    return decider.pricing.gain(action, unlimited)


def _overfull(limits: Constraints, proposed: Term, pool: Pool, slots: Array) -> Array:
    """Return, for each group, whether the `proposed` actions would exceed any limit's capacity in `slots`.

    It takes a pass over the cases.
    """
    sums = [pool.weight * limit.taken_by(proposed) for limit in limits.limits]
    [tally] = pool.table.tally(Query([pool.group], sums, (), pool.where))
    return np.asarray((slots * (1 + tolerances.FILLING_PLACES) < tally.dense(pool.groups).T).any(axis=0))


def _best_choices(choices: Choices, group: Term, prices: Array) -> Term:
    """Return the term for a bit mask of a case's actions that tie for the best gain, net of these shadow prices.

    Bit 0 is the best unlimited action, and the limited ones follow. A case that gains by no limited action has just bit
    0.
    """
    net_gains = choices.net_gains(group, prices)
    as_good_as_best = terms.fold("max", net_gains) - choices.largest_gain * tolerances.LINEAR_PROGRAMME
    bits = [terms.where(net >= as_good_as_best, 1 << bit, 0) for bit, net in enumerate(net_gains)]
    return terms.where(choices.has_gain, terms.fold("+", bits), 1)


def _spending(usages: Sequence[Term]) -> Term:
    """Return the term for one number that tells apart cases whose `usages` differ.

    It is their sum weighted by powers of pi. Those have no common measure, so different usages do not add up alike.
    """
    return terms.fold("+", [terms.number(0.0), *(x * math.pi**power for power, x in enumerate(usages))])


def _ties(choices: Choices, solved: Solved, pool: Pool) -> _Ties:
    """Return the kinds (sets of like cases) that are indifferent between several actions at the solved shadow prices.

    Each comes with the weight of it that gets each of those actions. They are found by the same terms as for the cases,
    so that the two round alike.
    """
    kinds = solved.kinds
    columns = {"group": kinds.groups, **{str(row): values for row, values in enumerate(kinds.values)}}
    stand_in = choices.reading([terms.column(str(row)) for row in range(len(kinds.values))])
    bits = evaluate(_best_choices(stand_in, terms.column("group"), solved.solution.prices), columns)
    [tied] = (bits & (bits - 1)).nonzero()
    own, taken = solved.of(tied), solved.solution.taken[:, tied]
    if len(tied) and not choices.are_counted_apart:
        room = solved.programme.room - solved.programme.used(solved.solution.taken) + own.programme.used(taken)
        taken = _share_out_ties(replace(own.programme, room=room), solved.solution.prices, pool)
    spending = evaluate(_spending(stand_in.varying), columns)[tied]
    return _Ties(own.kinds.groups, bits[tied], spending, own.kinds.overflow, own.kinds.weights, own.kinds.rows, taken)


def _share_out_ties(ties: Programme, prices: Array, pool: Pool) -> Array:
    """Divide the capacity that is left among the kinds of case that tie between actions at these shadow prices.

    Return the weight of each kind that gets each choice, with shape (choices, kinds), in whole cases wherever a group
    is a whole batch. They are solved again by themselves, so that the way by which the prices were found cannot matter.
    """
    ties = replace(ties, room=np.where(np.isfinite(ties.caps)[:, None], ties.room, np.maximum(ties.room, 0)))
    taken = ties.solve(prices).taken
    is_whole = (pool.whole & (pool.share_of_batch == 1))[ties.groups]
    whole = np.floor(taken + tolerances.PLACES_USED * np.maximum(taken, 1))
    left_over = np.where(is_whole, ties.weights - whole.sum(axis=0), 0)
    taken = np.where(is_whole, whole, taken)
    taken[0] += left_over
    # A case that the solution divided gets the best choice that still fits. The largest gains go first.
    spare = ties.room * (1 + tolerances.FILLING_PLACES) + tolerances.PLACES_USED - ties.used(taken)
    usage = np.broadcast_to(ties.usage, (len(spare), *taken.shape))
    may_go_past = np.isfinite(ties.caps)
    for kind in sorted(np.flatnonzero(left_over > 0), key=lambda kind: ties.costs[:, kind].min()):
        room = spare[:, ties.groups[kind]]
        for _ in range(round(left_over[kind])):
            past = np.maximum(usage[:, :, kind] - np.maximum(room, 0)[:, None], 0)  # (limits, choices)
            costs = ties.costs[:, kind] + ties.caps[may_go_past] @ past[may_go_past]
            choice = int(np.where(past[~may_go_past].any(axis=0), np.inf, costs).argmin())
            room -= usage[:, choice, kind]
            taken[0, kind] -= 1
            taken[choice, kind] += 1
    return taken


class _Cells:
    """This groups the tied cases into cells, by group, contest and unlimited action, and shares places in each."""

    def __init__(self, choices: Choices, parts: Sequence[_Ties], actions: int) -> None:
        """Merge the tied cases into cells, and work out the share of each cell that gets each limited action.

        A cell is the cases of one group, contest and best unlimited action. A contest, numbered here, is those that tie
        between the same actions and would use the same of every limit.
        """
        self._choices, self._actions, self._limited = choices, actions, np.array(choices.limits.limited)
        self._patterns = 1 << (len(self._limited) + 1)
        nobody = _Ties(*np.zeros((6, 0), np.intp), np.zeros((len(self._limited) + 1, 0)))  # type: ignore[call-arg]
        by_field = zip(*(vars(each).values() for each in (nobody, *parts)), strict=True)
        ties = _Ties(*(np.concatenate(each, axis=-1) for each in by_field))
        self._spendings, rank = np.unique(ties.spending, return_inverse=True)
        self._contests, contest = np.unique(rank * self._patterns + ties.best_choices, return_inverse=True)
        self.code_count = (len(self._contests) + 1) * actions
        codes = (contest + 1) * actions + ties.overflow
        self._cell_keys, cell = np.unique(ties.groups * self.code_count + codes, return_inverse=True)
        self._weights, self._rows = (
            np.bincount(cell, each, len(self._cell_keys)) for each in (ties.weights, ties.rows)
        )
        taken = np.array([np.bincount(cell, of_choice, len(self._cell_keys)) for of_choice in ties.taken[1:]])
        self._portions = taken.T / self._weights[:, None]  # (cells, limited actions)

    def code(self, group: Term, prices: Array) -> Term:
        """Return the term for each case's integer code at these shadow prices, which is its best action unless it ties.

        A tied case's code is contest x actions + its best unlimited action, where the contest numbers the tie from 1.
        """
        bits, overflow = _best_choices(self._choices, group, prices), self._choices.overflow.term
        # By pattern of bits: the limited action that is best alone, -1 for the unlimited one, and -2 for a tie.
        meanings = np.full(self._patterns, -2)
        meanings[1 << np.arange(len(self._limited) + 1)] = [-1, *self._limited]
        meaning = terms.lookup(bits, meanings)
        alone = terms.where(meaning >= 0, meaning, overflow)
        if not len(self._contests):
            return alone
        between = (self._spendings[1:] + self._spendings[:-1]) / 2
        rank = terms.step(_spending(self._choices.varying), between, np.arange(len(self._spendings)))
        contest = terms.step(rank * self._patterns + bits, self._contests[1:], np.arange(len(self._contests)) + 1)
        return terms.where(meaning.equals(-2), contest * self._actions + overflow, alone)

    def shares(self, codes: Array, groups: Array) -> Array:
        """Return the share of the cases with each code and group that gets each action, with shape (n, actions).

        A code names one action, which its cases all get, or else a tie, whose cases are divided among several.
        """
        contests, plain = decode(codes, self._actions)
        contends = contests != NO_CONTEST
        cells = np.searchsorted(self._cell_keys, (groups * self.code_count + codes)[contends])
        shares = np.zeros((len(codes), self._actions))
        # A tied row that weighs nothing is in no cell, and whatever it gets counts for nothing.
        shares[np.ix_(contends, self._limited)] = self._portions.take(cells, axis=0, mode="clip")
        shares[np.arange(len(codes)), plain] = 1 - shares.sum(axis=1)
        is_all_or_none = np.abs(shares - shares.round()) < tolerances.LINEAR_PROGRAMME
        return np.where(is_all_or_none, shares.round(), shares)

    def shared_places(self, actions: Sequence[int]) -> float:
        """Return how many cases get one of these actions by a draw among tied rows, of which only some get it."""
        portions = self._portions[:, np.isin(self._limited, actions)]
        is_partial = (portions > tolerances.LINEAR_PROGRAMME) & (portions < 1 - tolerances.LINEAR_PROGRAMME)
        return float((self._weights * (self._rows > 1)) @ (portions * is_partial).sum(axis=1))
