"""The price of each limit in each batch, where the limits interact: `linear_programme.py` for the cases of a table.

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
# Groups are solved in several lots if they would make more kinds than this together. One makes so many at most.
_KINDS_AT_ONCE, _MOST_KINDS_EACH = 300_000, 500
# So many rows of a group are fetched for each root of its size, and at least so many of all the groups together.
_NEAR_FOR_A_ROOT, _FEWEST_NEAR = 2.0, 15_000
# Each retry reaches so many times as far.
_WIDER = 3.0
# A sample with fewer of the pool's own rows than this is used whole.
_FEWEST_SAMPLED = 500
# The prices may move by this part of the distance to the nearest bundle, which leaves room for rounding.
_SAFE_PART = 0.9
_EVERYONE = 1e200  # a distance within which every case lies


@dataclass(frozen=True)
class Choices:
    """What each case could get. `gains` has what each limited action saves over `overflow`, the best unlimited one."""

    limits: Constraints
    overflow: Key
    gains: Sequence[Term]
    spends: Mapping[Expression, Term] = field(default_factory=dict)  # the term for each usage, if not its own

    @cached_property
    def _terms(self) -> dict[Expression, Term]:
        return {x.amount: self.spends.get(x.amount, x.term) for limit in self.limits.limits for x in limit.usage}

    @cached_property
    def varying(self) -> list[Term]:
        """The usages that differ from case to case."""
        return [term for term in self._terms.values() if term.constant is None]

    def reading(self, values: Sequence[Term]) -> "Choices":
        """The same, with these terms in place of the gains and then of the varying usages."""
        amounts = [amount for amount, term in self._terms.items() if term.constant is None]
        spends = dict(zip(amounts, values[len(self.gains) :], strict=True))
        return replace(self, gains=values[: len(self.gains)], spends=spends)

    @cached_property
    def _usage(self) -> list[list[Term]]:
        """By limit and limited action."""
        by_action = ({x.action: self._terms[x.amount] for x in limit.usage} for limit in self.limits.limits)
        return [[own.get(action, terms.number(0)) for action in self.limits.limited] for own in by_action]

    @cached_property
    def has_gain(self) -> Term:
        return self.largest_gain > 0.0

    @cached_property
    def largest_gain(self) -> Term:
        return terms.fold("max", self.gains)

    @property
    def are_counted_apart(self) -> bool:
        """Whether each limit counts the cases of one action. The solution then divides no case between actions."""
        return self.limits.are_separate and not any(limit.is_money for limit in self.limits.limits)

    def net_gains(self, group: Term, prices: Array) -> list[Term]:
        """By choice, its gain less its usage at the prices of the case's group."""
        own_prices = [terms.lookup(group, price) for price in prices]
        charges = (
            terms.fold("+", [price * usage for price, usage in zip(own_prices, usages, strict=True)])
            for usages in zip(*self._usage, strict=True)
        )
        return [terms.number(0.0), *(gain - charge for gain, charge in zip(self.gains, charges, strict=True))]

    def reach(self, units: Array) -> Term:
        """The most that the lead of one choice over another can change, if each price moves by 1 for a unit of use."""
        by_action = (
            terms.fold("+", [usage * float(1 / unit) for usage, unit in zip(usages, units, strict=True)])
            for usages in zip(*self._usage, strict=True)
        )
        sizes = list(by_action)
        if all(size.constant is not None for size in sizes):
            return terms.number(2 * max(size.constant or 0 for size in sizes))
        return terms.apply("max", terms.fold("max", sizes) * 2.0, tolerances.NO_SPENDING)

    def programme(self, groups: Array, weights: Array, values: Array, slots: Array) -> Programme:
        """`values` has a row for each of the `gains`, and then for each of the `varying` usages."""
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
    """Cases that gain by some limited action, merged where they are alike. In rising order of group."""

    groups: Array  # (kinds,)
    overflow: Array  # (kinds,): the best unlimited action
    values: Array  # (gains and varying usages, kinds)
    weights: Array  # (kinds,)
    rows: Array  # (kinds,)

    def of(self, kinds: Array) -> "Kinds":
        return Kinds(*(values.take(kinds, axis=-1) for values in vars(self).values()))

    @staticmethod
    def joined(parts: Sequence["Kinds"]) -> "Kinds":
        whole = Kinds(*(np.concatenate(each, axis=-1) for each in zip(*(vars(x).values() for x in parts), strict=True)))
        return whole.of(np.argsort(whole.groups, kind="stable"))


@dataclass(frozen=True)
class Solved:
    """Some groups' cases and their solution. A kind that is near to a tie at the prices is never a bundle."""

    kinds: Kinds
    programme: Programme
    solution: Solution
    is_whole: bool = False  # whether it has every case of every group that was to be solved

    def of(self, kinds: Array) -> "Solved":
        solution = replace(self.solution, taken=self.solution.taken.take(kinds, axis=1))
        return Solved(self.kinds.of(kinds), self.programme.of(kinds), solution)


def solve_batches(choices: Choices, pool: Pool, slots: Array, is_open: Array) -> Iterator[Solved]:
    """Solve the groups that `is_open` marks, and give each of them once. `slots` has shape (limits, groups)."""
    if pool.table.rows <= EXACT_ROWS:
        [tally] = pool.table.tally(_exact_query(choices, pool, _among(pool, is_open)))
        yield replace(_solved(choices, _exact_kinds(tally), slots, None), is_whole=True)
        return
    rows = pool.sizes / max(float(pool.sizes.sum()), tolerances.TINY) * pool.table.rows
    rows = np.minimum(rows, pool.sizes) if pool.whole else rows
    lots = int(np.minimum(rows, _MOST_KINDS_EACH)[is_open].sum() // _KINDS_AT_ONCE) + 1
    first = _guess_from_sample(choices, pool, slots)
    for lot in range(lots):
        yield from _narrowed(choices, pool, slots, is_open & (np.arange(pool.groups) % lots == lot), rows, first)


def _narrowed(
    choices: Choices, pool: Pool, slots: Array, is_open: Array, rows: Array, first: Programme
) -> Iterator[Solved]:
    """Each round takes one pass. A group is done once its prices move less than the distance of its nearest bundle."""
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
        among = _among(pool, is_open)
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
    """Each case's best and second choice at some prices, and how far the prices are from changing the first."""

    def __init__(self, choices: Choices, group: Term, prices: Array, units: Array) -> None:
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
        """The distance within which about this share of the pool's rows lie."""
        [sample] = _sample(pool, terms.where(self._choices.has_gain, self.distance, _EVERYONE))
        apart = np.sort(sample[sample > 0])
        return float(apart[min(int(share * len(sample)), len(apart) - 1)]) if len(apart) else _EVERYONE

    def bundles_query(self, pool: Pool, among: Term | None, is_far: Term, width: float) -> Query:
        choices, count = self._choices, _BUNDLES_FOR_A_DOUBLING * _DOUBLINGS
        doublings = terms.apply("log", self.distance * (4 / width) + 1.0) * (_BUNDLES_FOR_A_DOUBLING / np.log(2))
        bucket = Key(terms.apply("whole", terms.apply("min", doublings, count - 1.0)), count)
        sums = [pool.weight, *(pool.weight * value for value in (*choices.gains, *choices.varying))]
        return Query([pool.group, *self._keys, bucket], sums, (), _with_gain(choices, pool, among, is_far))


def _among(pool: Pool, is_open: Array) -> Term | None:
    return None if is_open.all() else terms.lookup(pool.group.term, is_open.astype(np.int8)) > 0


def _with_gain(choices: Choices, pool: Pool, among: Term | None, last: Term | None) -> Term | None:
    return terms.all_of(pool.where, among, choices.has_gain, last)


def _exact_query(choices: Choices, pool: Pool, among: Term | None, is_near: Term | None = None) -> Query:
    keys = [pool.group, choices.overflow, *map(Key, (*choices.gains, *choices.varying))]
    return Query(keys, [pool.weight], (), _with_gain(choices, pool, among, is_near))


def _exact_kinds(tally: Tally) -> Kinds:
    groups, overflow, *values = tally.keys
    return Kinds(groups, overflow, np.array(values), tally.sums[0], tally.rows)


def _bundled_kinds(tally: Tally) -> Kinds:
    """A bundle enters the programme as one kind, with its cases' mean gains and usages."""
    groups, weights = tally.keys[0], tally.sums[0]
    return Kinds(
        groups, np.zeros_like(groups), tally.sums[1:] / np.maximum(weights, tolerances.TINY), weights, tally.rows
    )


def _sample(pool: Pool, *wanted: Term) -> Array:
    """Shape (terms, rows). It only guides the search, so where it misses the pool, other rows will do."""
    counted = terms.number(1.0) if pool.where is None else terms.where(pool.where, 1.0, 0.0)
    is_counted, *values = pool.table.samples(counted, *wanted)
    return np.asarray(np.nan_to_num(values)[:, (is_counted > 0) | (is_counted.sum() < _FEWEST_SAMPLED)])


def _guess_from_sample(choices: Choices, pool: Pool, slots: Array) -> Programme:
    """The programme of a sample, as one group with the same places for each case."""
    own = _sample(pool, *choices.gains, *choices.varying)
    room = slots.sum(axis=1, keepdims=True) / max(float(pool.sizes.sum()), tolerances.TINY) * own.shape[1]
    return choices.programme(np.zeros(own.shape[1], np.intp), np.ones(own.shape[1]), own, room)


def _solved(choices: Choices, kinds: Kinds, slots: Array, near: Array | None) -> Solved:
    kinds = kinds.of(np.flatnonzero(kinds.weights > 0))
    programme = choices.programme(kinds.groups, kinds.weights, kinds.values, slots)
    return Solved(kinds, programme, solve_at_lowest_prices(choices, programme, near))


def solve_at_lowest_prices(choices: Choices, programme: Programme, near: Array | None = None) -> Solution:
    """Where counted cases fill the places exactly, a range of prices fits. As under one limit, the lowest is taken.

    Each is then just high enough that no kind would leave what it was given for that action.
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
