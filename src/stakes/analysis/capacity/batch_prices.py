"""This module finds the price of each limit in each batch, where the limits interact.

It applies `linear_programme.py` to the cases of a table.

A case's choices are its best unlimited action, which is choice 0, and then each limited action. A large table is
never held in memory. Its cases are added up in bundles, by how near they are to changing their choice at the prices
so far, and that gives better prices. Then just the nearest cases are fetched one by one, which makes the prices exact.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from stakes.analysis.capacity.linear_programme import Programme, Solution
from stakes.analysis.capacity.pool import Pool
from stakes.backends.table import Array, Key, Query, Tally
from stakes.core import terms, tolerances
from stakes.core.constraints import Constraints
from stakes.core.expression import Expression
from stakes.core.terms import Term

# Up to this many rows, every case is fetched. Past it, at most about this many of the nearest are at first.
EXACT_ROWS = 120_000
# Bundles grow wider with the distance from the prices: this many for each doubling, in so many doublings.
_BUNDLES_FOR_A_DOUBLING, _DOUBLINGS = 3, 9
# Groups are solved in several lots if together they would make more kinds than the first number. Each group is
# reckoned to make at most the second.
_KINDS_AT_ONCE, _MOST_KINDS_EACH = 300_000, 500
# The rows to fetch one by one: this multiple of the square root of each group's size, and at least so many in all.
_NEAR_FOR_A_ROOT, _FEWEST_NEAR = 2.0, 15_000
# Each retry fetches the cases within this many times the distance of the last.
_WIDER = 3.0
# A sample with fewer of the pool's own rows than this is used whole.
_FEWEST_SAMPLED = 500
# The prices may move by this part of the distance to the nearest bundle, which leaves room for rounding.
_SAFE_PART = 0.9
_EVERYONE = 1e200  # a distance within which every case lies


@dataclass(frozen=True)
class Choices:
    """This describes, in terms, the actions that each case could get and what each would use of the limits.

    `gains` has what each limited action saves over `overflow`, the best unlimited one.
    """

    limits: Constraints
    overflow: Key
    gains: Sequence[Term]
    spends: Mapping[Expression, Term] = field(default_factory=dict)  # the term for each usage, if not its own

    @cached_property
    def _terms(self) -> dict[Expression, Term]:
        """The term for each amount that a limit counts, by the amount's expression."""
        return {x.amount: self.spends.get(x.amount, x.term) for limit in self.limits.limits for x in limit.usage}

    @cached_property
    def varying(self) -> list[Term]:
        """The terms of the amounts that a limit counts and that differ from case to case."""
        return [term for term in self._terms.values() if term.constant is None]

    def reading(self, values: Sequence[Term]) -> "Choices":
        """Return a copy that reads each case's numbers from these terms, such as plain columns, in place of its own.

        `values` has a term for each limited action's gain, and then for each usage that varies by case.
        """
        amounts = [amount for amount, term in self._terms.items() if term.constant is None]
        spends = dict(zip(amounts, values[len(self.gains) :], strict=True))
        return replace(self, gains=values[: len(self.gains)], spends=spends)

    @cached_property
    def _usage(self) -> list[list[Term]]:
        """The term for what a case uses of each limit under each limited action, indexed in that order."""
        by_action = ({x.action: self._terms[x.amount] for x in limit.usage} for limit in self.limits.limits)
        return [[own.get(action, terms.number(0)) for action in self.limits.limited] for own in by_action]

    @cached_property
    def has_gain(self) -> Term:
        """The term for whether some limited action saves anything for a case."""
        return self.largest_gain > 0.0

    @cached_property
    def largest_gain(self) -> Term:
        """The term for the most that any limited action saves for a case."""
        return terms.fold("max", self.gains)

    @property
    def are_counted_apart(self) -> bool:
        """Whether each limit counts the cases of an action of its own, and none is a budget.

        The linear programme's solution then divides no case between actions.
        """
        return self.limits.are_separate and not any(limit.is_money for limit in self.limits.limits)

    def net_gains(self, group: Term, prices: Array) -> list[Term]:
        """Return a term for each choice of action: what it saves, less its usage of the limits at their shadow prices.

        The first choice is the best unlimited action, which nets zero. `prices` has shape (limits, groups), and `group`
        gives each case's group.
        """
        own_prices = [terms.lookup(group, price) for price in prices]
        charges = (
            terms.fold("+", [price * usage for price, usage in zip(own_prices, usages, strict=True)])
            for usages in zip(*self._usage, strict=True)
        )
        return [terms.number(0.0), *(gain - charge for gain, charge in zip(self.gains, charges, strict=True))]

    def reach(self, units: Array) -> Term:
        """Return the term for a bound on how much a case's lead of one action over another can change with the prices.

        That is if each limit's shadow price moves by 1 for its typical usage in `units`. A lead divided by this tells
        how far the prices can move before the case could change its action.
        """
        by_action = (
            terms.fold("+", [usage * float(1 / unit) for usage, unit in zip(usages, units, strict=True)])
            for usages in zip(*self._usage, strict=True)
        )
        sizes = list(by_action)
        if all(size.constant is not None for size in sizes):
            return terms.number(2 * max(size.constant or 0 for size in sizes))
        return terms.apply("max", terms.fold("max", sizes) * 2.0, tolerances.NO_SPENDING)

    def programme(self, groups: Array, weights: Array, values: Array, slots: Array) -> Programme:
        """Return the linear programme that gives actions to kinds of like cases, for the most gain within the limits.

        `groups` and `weights` are by kind, and `slots` has the capacities, by limit and group. `values` has a row for
        each of the `gains`, and then for each of the `varying` usages.
        """
        gains, amounts = values[: len(self.gains)], dict(zip(self.varying, values[len(self.gains) :], strict=True))
        usage = np.zeros((len(self._usage), len(gains) + 1, len(groups) if amounts else 1))
        for of_limit, usages in zip(usage, self._usage, strict=True):
            for choice, each in enumerate(usages, 1):
                of_limit[choice] = amounts.get(each, each.constant)
        costs = np.vstack([np.zeros(len(groups)), np.where(gains > 0, -gains, np.inf)])
        caps = [np.inf if limit.price_cap is None else float(limit.price_cap) for limit in self.limits.limits]
        return Programme(groups, weights, costs, usage, slots, np.array(caps))


@dataclass(frozen=True)
class Kinds:
    """These are the cases that gain by some limited action, with like cases merged into kinds, in order of group."""

    groups: Array  # (kinds,)
    overflow: Array  # (kinds,): the best unlimited action
    values: Array  # (gains and varying usages, kinds)
    weights: Array  # (kinds,)
    rows: Array  # (kinds,)

    def of(self, kinds: Array) -> "Kinds":
        """Return just the kinds, which are sets of like cases, at these positions."""
        return Kinds(*(values.take(kinds, axis=-1) for values in vars(self).values()))

    @staticmethod
    def joined(parts: Sequence["Kinds"]) -> "Kinds":
        """Concatenate several collections of kinds (sets of like cases), and sort them by group, such as the day."""
        whole = Kinds(*(np.concatenate(each, axis=-1) for each in zip(*(vars(x).values() for x in parts), strict=True)))
        return whole.of(np.argsort(whole.groups, kind="stable"))


@dataclass(frozen=True)
class Solved:
    """This holds some groups' kinds of case, their linear programme and its solution.

    A kind that is near to a tie at the prices is never a bundle of unlike cases.
    """

    kinds: Kinds
    programme: Programme
    solution: Solution
    is_whole: bool = False  # whether it has every case of every group that was to be solved

    def of(self, kinds: Array) -> "Solved":
        """Return the linear programme and its solution for just the kinds (sets of like cases) at these positions."""
        solution = replace(self.solution, taken=self.solution.taken.take(kinds, axis=1))
        return Solved(self.kinds.of(kinds), self.programme.of(kinds), solution)


def solve_batches(choices: Choices, pool: Pool, slots: Array, is_open: Array) -> Iterator[Solved]:
    """Solve the linear programme that shares out the limited actions in each group of cases that `is_open` marks.

    Yield the solutions some groups at a time, and each group once. `slots` has the capacities, with shape (limits,
    groups).
    """
    if pool.table.rows <= EXACT_ROWS:
        [tally] = pool.table.tally(_exact_query(choices, pool, _in_open_groups(pool, is_open)))
        yield replace(_solved(choices, _exact_kinds(tally), slots, None), is_whole=True)
        return
    rows = pool.sizes / max(float(pool.sizes.sum()), tolerances.TINY) * pool.table.rows
    rows = np.minimum(rows, pool.sizes) if pool.whole else rows
    lots = int(np.minimum(rows, _MOST_KINDS_EACH)[is_open].sum() // _KINDS_AT_ONCE) + 1
    first = _guess_from_sample(choices, pool, slots)
    for lot in range(lots):
        yield from _solve_in_rounds(choices, pool, slots, is_open & (np.arange(pool.groups) % lots == lot), rows, first)


def _solve_in_rounds(
    choices: Choices, pool: Pool, slots: Array, is_open: Array, rows: Array, first: Programme
) -> Iterator[Solved]:
    """Yield the solutions of the groups that `is_open` marks in a large table, refining their shadow prices by rounds.

    A round is one pass, which fetches the cases near a change of action and adds up the others in bundles. A group is
    done once its prices move too little to change any bundled case. `rows` has about how many rows each group has, and
    `first` is a sample's programme, which gives the first prices.
    """
    units, prices = first.units, np.repeat(first.solve().prices, pool.groups, axis=1)
    is_small = (rows <= _MOST_KINDS_EACH) | (rows[is_open].sum() <= EXACT_ROWS)
    radius = np.where(is_small, _EVERYONE, 0.0)
    wanted = np.clip(_NEAR_FOR_A_ROOT * np.sqrt(rows[is_open]).sum(), _FEWEST_NEAR, None)
    share_near = min(wanted, EXACT_ROWS) / max(rows[is_open].sum(), 1)
    while is_open.any():
        ranking = _Ranking(choices, pool.group.term, prices, units)
        width = ranking.distance_of_nearest(pool, share_near)
        radius = np.where(radius > 0, np.maximum(radius, width), 0)
        is_near = ranking.distance < terms.lookup(pool.group.term, radius)
        is_far = ranking.distance >= terms.lookup(pool.group.term, radius)
        among = _in_open_groups(pool, is_open)
        near, far = pool.table.tally(
            _exact_query(choices, pool, among, is_near), ranking.bundles_query(pool, among, is_far, width)
        )
        solved = _solved(choices, Kinds.joined([_exact_kinds(near), _bundled_kinds(far)]), slots, prices)
        moved = (np.abs(solved.solution.prices - prices) * units[:, None]).max(axis=0)
        is_done = is_open & (moved < _SAFE_PART * radius)
        if is_done.any():
            yield solved.of(np.flatnonzero(is_done[solved.kinds.groups]))
        is_open, prices = is_open & ~is_done, np.where(is_open, solved.solution.prices, prices)
        radius = np.where(radius > 0, np.minimum(radius * _WIDER, _EVERYONE), tolerances.TINY)


class _Ranking:
    """This has each case's best and second choice at some prices, and its `distance` from changing the first."""

    def __init__(self, choices: Choices, group: Term, prices: Array, units: Array) -> None:
        """Build the terms for each case's best two actions at these shadow prices, and for its `distance`.

        That is how far the prices can move before the best action could change.
        """
        self._choices, net_gains = choices, choices.net_gains(group, prices)
        best, second = terms.apply("max", *net_gains[:2]), terms.apply("min", *net_gains[:2])
        for net_gain in net_gains[2:]:
            second = terms.apply("max", second, terms.apply("min", best, net_gain))
            best = terms.apply("max", best, net_gain)
        self._keys = [
            Key(
                terms.first_that_holds([x.equals(value) for x in net_gains[:-1]], range(len(net_gains))), len(net_gains)
            )
            for value in (best, second)
        ]
        self.distance = (best - second) / choices.reach(units)

    def distance_of_nearest(self, pool: Pool, share: float) -> float:
        """Estimate how far the shadow prices must move before this share of the pool's rows could change their action.

        It is a quantile of a sample of the cases' `distance`.
        """
        [sample] = _sample(pool, terms.where(self._choices.has_gain, self.distance, _EVERYONE))
        apart = np.sort(sample[sample > 0])
        return float(apart[min(int(share * len(sample)), len(apart) - 1)]) if len(apart) else _EVERYONE

    def bundles_query(self, pool: Pool, among: Term | None, is_far: Term, width: float) -> Query:
        """Return the query that adds up, in bundles, the cases that are far from changing their action as prices move.

        It sums their weights, gains and usages by group, best two actions and bucket of distance. The buckets grow
        geometrically, on the scale of `width`. `is_far` and `among` pick the cases.
        """
        choices, count = self._choices, _BUNDLES_FOR_A_DOUBLING * _DOUBLINGS
        doublings = terms.apply("log", self.distance * (4 / width) + 1.0) * (_BUNDLES_FOR_A_DOUBLING / np.log(2))
        bucket = Key(terms.apply("whole", terms.apply("min", doublings, count - 1.0)), count)
        sums = [pool.weight, *(pool.weight * value for value in (*choices.gains, *choices.varying))]
        return Query([pool.group, *self._keys, bucket], sums, (), _with_gain(choices, pool, among, is_far))


def _in_open_groups(pool: Pool, is_open: Array) -> Term | None:
    """Return the term for whether a case is in a group that `is_open` marks, or None if all are."""
    return None if is_open.all() else terms.lookup(pool.group.term, is_open.astype(np.int8)) > 0


def _with_gain(choices: Choices, pool: Pool, among: Term | None, also: Term | None) -> Term | None:
    """Return the condition for the pool's cases that gain by a limited action, and meet `among` and `also` if given."""
    return terms.all_of(pool.where, among, choices.has_gain, also)


def _exact_query(choices: Choices, pool: Pool, among: Term | None, is_near: Term | None = None) -> Query:
    """Return the query for the cases that gain by a limited action, merging only those that are exactly alike.

    `among` and `is_near` narrow it to some groups, and to the cases near a change of action.
    """
    keys = [pool.group, choices.overflow, *map(Key, (*choices.gains, *choices.varying))]
    return Query(keys, [pool.weight], (), _with_gain(choices, pool, among, is_near))


def _exact_kinds(tally: Tally) -> Kinds:
    """Unpack the answer to an `_exact_query` into `Kinds`, each of which is a set of identical cases.

    Each has its group, best unlimited action, gains and usages, weight and number of rows.
    """
    groups, overflow, *values = tally.keys
    return Kinds(groups, overflow, np.array(values), tally.sums[0], tally.rows)


def _bundled_kinds(tally: Tally) -> Kinds:
    """Unpack the answer to a `bundles_query` into `Kinds`: sets of similar cases, with their mean gains and usages."""
    groups, weights = tally.keys[0], tally.sums[0]
    return Kinds(
        groups, np.zeros_like(groups), tally.sums[1:] / np.maximum(weights, tolerances.TINY), weights, tally.rows
    )


def _sample(pool: Pool, *wanted: Term) -> Array:
    """Return a sample of the terms' values in the pool, with shape (terms, rows).

    It only guides the search, so where it has too few of the pool's rows, other rows will do.
    """
    counted = terms.number(1.0) if pool.where is None else terms.where(pool.where, 1.0, 0.0)
    is_counted, *values = pool.table.samples(counted, *wanted)
    return np.asarray(np.nan_to_num(values)[:, (is_counted > 0) | (is_counted.sum() < _FEWEST_SAMPLED)])


def _guess_from_sample(choices: Choices, pool: Pool, slots: Array) -> Programme:
    """Return the linear programme of a sample of the cases, as one group with the same capacity per case.

    Solving it gives a first guess at the limits' shadow prices.
    """
    own = _sample(pool, *choices.gains, *choices.varying)
    room = slots.sum(axis=1, keepdims=True) / max(float(pool.sizes.sum()), tolerances.TINY) * own.shape[1]
    return choices.programme(np.zeros(own.shape[1], np.intp), np.ones(own.shape[1]), own, room)


def _solved(choices: Choices, kinds: Kinds, slots: Array, near: Array | None) -> Solved:
    """Solve the linear programme that gives cases their actions at least cost within the capacities.

    `kinds` are sets of like cases, and any without weight is left out. `choices` has the actions and what each uses.
    `slots` has the capacities, by limit and group. `near` is a guess at the shadow prices, or None.
    """
    kinds = kinds.of(np.flatnonzero(kinds.weights > 0))
    programme = choices.programme(kinds.groups, kinds.weights, kinds.values, slots)
    return Solved(kinds, programme, solve_at_lowest_prices(choices, programme, near))


def solve_at_lowest_prices(choices: Choices, programme: Programme, near: Array | None = None) -> Solution:
    """Solve the programme and, where a range of shadow prices fits the solution, take the lowest, as under one limit.

    That happens where limits on the number of cases are filled exactly. Each price is then just high enough that no
    case would leave its own action for the limited one. `near` is a guess at the prices.
    """
    solution = programme.solve(near)
    if not choices.are_counted_apart:
        return solution
    is_given = solution.taken > programme.weights * tolerances.LINEAR_PROGRAMME
    is_over = programme.used(solution.taken) > programme.room * (1 + tolerances.PLACES_USED) + tolerances.PLACES_USED
    prices = np.where(is_over & np.isfinite(programme.caps)[:, None], programme.caps[:, None], 0)
    rounding = -programme.costs.min(axis=0, initial=0) * tolerances.LINEAR_PROGRAMME
    own_choices = programme.usage[..., 0].argmax(axis=1) if len(programme.groups) else []
    for _ in prices:  # One price can push up another, in a chain that has each limit once at most.
        own_net_cost = np.where(is_given, programme.net_costs(prices), -np.inf).max(axis=0)
        for price, choice in zip(prices, own_choices, strict=False):
            lead = own_net_cost - programme.costs[choice]
            np.maximum.at(price, programme.groups, np.where(lead > rounding, lead, 0))
    return replace(solution, prices=prices)
