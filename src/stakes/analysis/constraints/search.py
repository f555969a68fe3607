"""This module finds the least prices at which a rule of least expected cost keeps the constraints on bundles of cases.

A price adds to each case's expected cost its expected usage, so the rule is the cheapest of all that are expected to
use as little. How high it must be is settled by the usage as counted, with the outcomes that the cases really had.

Constraints join the search only as they are missed, so one that the rule keeps anyway changes nothing. The price of
just one is found by a sort. Those of several start from the linear programme, and the same sort makes whole cases fit.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from stakes.analysis.capacity.linear_programme import Programme
from stakes.analysis.constraints.bundles import Bundles
from stakes.analysis.constraints.room import AMONG, MISSED, SQUARES, USED, Room
from stakes.analysis.problem.splits import Parts
from stakes.backends.table import Array
from stakes.core import terms, tolerances
from stakes.core.rules import LeastCost

# How often the programme's bounds are moved by the difference between the counted and the expected usage.
_MOVES_OF_BOUNDS = 5
# How often each of several prices is set in turn, and from which round on they can only rise.
_ROUNDS, _FIRST_RISING_ROUND = 5, 2
# If whole cases cannot be made to fit, the programme is solved again with so many cases to spare.
_MARGINS = (0, 2, 6, 20)
# How usage follows a price is measured over this share of the price on either side.
_REACH_OF_SLOPE = 0.05
# In the programme, a bound that cannot be kept is passed at this many times a typical difference in cost.
_PENALTY = 1e7
_MOST_DIGITS = 15
# A rounded price must decide every bundle the same when it is moved by this share of itself either way.
_CLEARANCE = 1e-9
# A price that lies on a tie is raised by this share of itself.
_PAST_A_TIE = 1e-6


class _Trial(NamedTuple):
    """These are prices that were tried, with their rule's shortfall from the constraints and its expected cost."""

    shortfall: float
    cost: float
    prices: Array

    @property
    def rank(self) -> tuple[float, float]:
        """The key that sorts the best trial prices first: the shortfall from the constraints, and then the cost."""
        return self.shortfall, self.cost


@dataclass(frozen=True)
class Outcome:
    """This is what the rule does at some prices: its totals, its cost and each bundle's action."""

    prices: Array  # (constraints,)
    totals: Array  # (constraints, 3), as counted
    cost: float  # as expected, without the prices
    shares: Array  # (actions, bundles): the part of each bundle that gets each action


@dataclass(frozen=True)
class Search:
    """This searches for the prices on constraints, using only the sums of bundles of cases.

    The actions are in the order in which a tie between them is broken.
    """

    room: Room
    in_batch: Array  # (constraints,): whether it is met by ranking each batch, which can divide a bundle
    weights: Array  # (bundles,)
    costs: Array  # (actions, bundles): expected, for one case
    usage: Array  # (constraints, actions, bundles): how far one case is expected to go towards passing the bound
    counted: Array  # (constraints, 3, actions, bundles): what the bundle adds to the totals

    @classmethod
    def of(cls, rule: LeastCost, bundles: Bundles, rows: Parts, room: Room, in_batch: Sequence[bool]) -> Self:
        """Build the search for shadow prices from the rule's expected costs and usages in each bundle of like cases.

        The bundles are weighted by these rows. `room` has the bounds, and `in_batch` marks the constraints that are met
        by ranking each batch.
        """
        amounts = list(dict.fromkeys(amount for each in room.constraints for amount in each.amounts))
        wanted = [*rule.expected, *rule.probabilities.by_outcome, *map(terms.from_expression, amounts)]
        by_outcome = bundles.weights(rows)
        [present] = (by_outcome.sum(axis=0) > 0).nonzero()
        values, by_outcome = bundles.values(wanted).take(present, axis=1), by_outcome.take(present, axis=1)
        costs, chances, sizes = np.split(values, np.cumsum([len(rule.expected), len(by_outcome)]))
        usage, counted = np.zeros((len(room.constraints), *costs.shape)), np.zeros((*room.fixed.shape, *costs.shape))
        for position, total, each, factors in room.cells():
            size, action = sizes[amounts.index(each.amount)], rule.preference.index(each.action)
            counted[position, total, action] += factors @ by_outcome * size
            if total != SQUARES:
                towards_bound = room.signs[position] * (1 if total == USED else -room.bounds[position])
                usage[position, action] += towards_bound * size * (1 if each.outcome is None else factors @ chances)
        costs = costs[list(rule.preference)]
        # As in the rule itself, costs that differ only by rounding are tied.
        costs += np.arange(len(costs))[:, None] * np.abs(costs).max(axis=0) * tolerances.EXPECTED_COSTS / len(costs)
        return cls(room, np.array(in_batch, bool), by_outcome.sum(axis=0), costs, usage, counted)

    def moved_by(self, totals: Array) -> "Search":
        """Return a copy of the search in which these offsets are added to every rule's totals for the constraints.

        That corrects for an error of the approximation, or leaves a margin inside a bound.
        """
        return replace(self, room=replace(self.room, fixed=self.room.fixed + totals))

    @cached_property
    def stake(self) -> float:
        """The expected cost of giving every case its dearest action, less that of giving every case its cheapest.

        It is the scale against which a saving is judged to be slight.
        """
        return float(np.ptp(self.costs, axis=0) @ self.weights)

    def _choices(self, prices: Array) -> Array:
        """Return the action of least expected cost for each bundle of like cases, charging usage at these prices."""
        return np.asarray((self.costs + np.tensordot(prices, self.usage, 1)).argmin(axis=0))

    def _outcome(self, prices: Array, shares: Array) -> Outcome:
        """Return the constraints' totals and the expected cost if the cases get the actions in these `shares`.

        `shares` has shape (actions, bundles of like cases). The `prices` are only recorded.
        """
        totals = self.room.fixed + np.tensordot(self.counted, shares, 2)
        return Outcome(prices, totals, float((self.costs * shares).sum(axis=0) @ self.weights), shares)

    def at(self, prices: Array) -> Outcome:
        """Return the constraints' totals, the expected cost and the actions of the rule at these shadow prices.

        Each bundle of like cases takes its cheapest action whole.
        """
        return self._outcome(prices, 1.0 * (self._choices(prices) == np.arange(len(self.costs))[:, None]))

    def shortfall(self, outcome: Outcome, among: Array | None = None) -> float:
        """Return how far the rule in `outcome` is from keeping the constraints, or just those that `among` marks.

        It is zero if it keeps them. A bound whose price has reached its cap, such as the price of overtime, may be
        passed.
        """
        is_required = outcome.prices < self.room.caps
        return float(self.room.shortfall(outcome.totals, is_required if among is None else among & is_required))

    def is_out_of_reach(self, outcome: Outcome) -> bool:
        """Return whether a result of `cheapest` shows that no shadow prices can keep the constraints.

        Where a limit in a batch has a price, the result is the linear programme's, which only comes near the counted
        totals. A miss then counts only if a price has risen to half of the programme's penalty for passing a bound.
        """
        is_from_programme = (outcome.prices * self.in_batch).any()
        return self.shortfall(outcome) > 0 and bool(
            not is_from_programme or (outcome.prices >= self._penalties / 2).any()
        )

    def cheapest(self) -> Outcome:
        """Find the least shadow prices that keep the constraints or, if none do, those that come nearest.

        Return them with the rule's totals, expected cost and actions. A constraint is priced only once it is missed.
        """
        best, searched = self.at(np.zeros(len(self.in_batch))), np.zeros(len(self.in_batch), bool)
        while (needed := self._most_needed(best, searched)) is not None:
            searched[needed] = True
            best = self._keeping(searched, best)
        is_priced = best.prices > 0
        if is_priced.any() and (searched & ~is_priced).any():
            # The same answer as if the constraints that turned out not to bind had never been stated.
            again = self._keeping(is_priced, self.at(np.zeros(len(searched))))
            return again if self.shortfall(again) <= self.shortfall(best) else best
        return best

    def _most_needed(self, outcome: Outcome, searched: Array) -> int | None:
        """Return the position of the next constraint to give a shadow price, or None if no other needs one.

        Of those not yet `searched`, it is the one that the rule in `outcome` misses by most, or else the one least
        likely to hold on new cases.
        """
        slacks = np.where(searched, np.inf, self.room.slacks(outcome.totals))
        if slacks.min(initial=0) < -tolerances.RATES:
            return int(slacks.argmin())
        if not 0 < self.shortfall(outcome) < MISSED:
            return None
        chances = np.where(searched | ~self.room.is_assured, 1, self.room.chances(outcome.totals))
        return int(chances.argmin()) if chances.min() < 1 else None

    def _keeping(self, searched: Array, start: Outcome) -> Outcome:
        """Find the least shadow prices that keep the constraints that `searched` marks, or else that come nearest.

        Return what the rule does at them. The other constraints have no price. `start` is what the rule does so far.
        """
        if (searched & self.in_batch).any():
            return self.solve_relaxation(searched, start)
        if searched.sum() == 1:
            return self._shortened(self._path(np.zeros(len(searched)), 1.0 * searched).least_price(searched))
        tried = []
        for cases in _MARGINS:
            inside = np.zeros(self.room.fixed.shape)
            inside[:, USED] = self.room.signs * self.usage_of_one_case(start.totals) * cases
            prices = self.moved_by(inside).solve_relaxation(searched, start).prices
            # The programme's prices lie right on a tie, where rounding would decide a case.
            tried.append(self._in_whole_cases(searched, np.minimum(prices * (1 + _PAST_A_TIE), self.room.caps)))
            if not tried[-1].shortfall or (prices >= self._penalties).any():
                break
        return self._shortened(min(tried, key=lambda each: each.rank).prices)

    @property
    def typical_prices(self) -> Array:
        """For each constraint, the price at which a typical case's usage is worth a typical difference in cost."""
        return np.asarray(max(self.stake, tolerances.TINY) / (self.room.units * self.room.scales))

    @property
    def _penalties(self) -> Array:
        """The very high price at which the linear programme may pass each bound, if that cannot be kept."""
        return _PENALTY * self.typical_prices

    def solve_relaxation(self, searched: Array, start: Outcome) -> Outcome:
        """Solve the linear programme for the `searched` constraints, where like cases may be divided between actions.

        Return its prices, totals, cost and shares. It bounds the expected usage, so its bounds are corrected a few
        times for how that differs from the usage counted with the real outcomes, beginning with the rule in `start`.
        """
        room, usage = self.room, self.usage[searched]
        caps = np.minimum(room.caps, self._penalties)[searched]
        programme = Programme(
            np.zeros(len(self.weights), np.intp), self.weights, self.costs, usage, caps[:, None], caps
        )
        latest, near, spare = start, None, np.full(len(caps), np.inf)
        for _ in range(_MOVES_OF_BOUNDS):
            expected = (usage * latest.shares).sum(axis=1) @ self.weights
            before, spare = spare, expected - room.excess(latest.totals, searched)[searched]
            if (np.abs(spare - before) <= self._resolution[searched]).all():
                break
            solution = replace(programme, room=spare[:, None]).solve(near)
            prices, near = np.zeros(len(searched)), solution.prices
            prices[searched] = near[:, 0]
            latest = self._outcome(prices, solution.taken / self.weights)
        return latest

    @property
    def _resolution(self) -> Array:
        """The change in each constraint's allowance that is too small to matter: at most a tenth of a bundle's use.

        A bundle is a set of like cases that are decided together.
        """
        return np.asarray(0.1 * self.room.units * self.room.scales / max(len(self.weights), 1000))

    def _in_whole_cases(self, searched: Array, prices: Array) -> _Trial:
        """Adjust these shadow prices so that the `searched` constraints are kept with no set of like cases divided.

        Each price is set in turn to the least that keeps its own bound. Return the best prices tried, with their
        shortfall and cost.
        """
        best = _Trial(np.inf, np.inf, prices)
        for turn in range(_ROUNDS):
            # Constraints that pull against each other are kept by raising all their prices together.
            paths = [self._path(np.zeros(len(prices)), prices)] if turn and prices.any() else []
            for position in np.flatnonzero(searched):
                alone = np.arange(len(prices)) == position
                base = prices if turn >= _FIRST_RISING_ROUND else np.where(alone, 0, prices)
                paths.append(self._path(base, 1.0 * alone))
                prices = paths[-1].least_price(alone, searched)
            best = min(best, *(path.best(searched) for path in paths), key=lambda each: each.rank)
            is_settled = turn >= _FIRST_RISING_ROUND or not self.shortfall(self.at(prices), searched)
            if is_settled and not best.shortfall:
                break
        return best

    def _path(self, base: Array, direction: Array) -> "_Path":
        """Return every distinct rule that arises as the shadow prices move from `base` along this direction.

        Each has its distance along that line, its totals for the constraints and its expected cost.
        """
        net, slopes = self.costs + np.tensordot(base, self.usage, 1), np.tensordot(direction, self.usage, 1)
        bundles, choices, start = np.arange(len(self.weights)), net.argmin(axis=0), self.at(base)
        steps = [np.zeros((4, 0))]  # how far along, the bundle, and its action before and after
        while len(bundles):
            own = np.arange(len(bundles))
            falls = slopes[choices, own] - slopes
            is_falling = falls > tolerances.EXPECTED_COSTS * np.abs(slopes)
            distances = np.where(is_falling, (net - net[choices, own]) / np.where(is_falling, falls, 1), np.inf)
            following, nearest = distances.argmin(axis=0), distances.min(axis=0)
            [moves] = (nearest < np.inf).nonzero()
            steps.append(np.array([nearest[moves], bundles[moves], choices[moves], following[moves]]))
            bundles, choices, net, slopes = bundles[moves], following[moves], net[:, moves], slopes[:, moves]
        table = np.hstack(steps)
        table = table.take(np.argsort(table[0]), axis=1)
        bundle, old, new = table[1:].astype(np.intp)
        # A rule can stop only in a gap between two steps that is wide enough for rounding not to decide a case.
        lows, highs = table[0], np.append(table[0, 1:], 3 * table[0, -1:] + 1 / max(direction.max(), tolerances.TINY))
        [stops] = (highs - lows > tolerances.PRICES * highs).nonzero()

        def running(values: Array, first: Array | float) -> Array:
            """Return the total of `values` under each successive rule as the prices rise, starting from `first`.

            `values` are by action and bundle of like cases. A bundle that changes its action adds the new value less
            the old.
            """
            flat = values.reshape(*values.shape[:-2], -1)
            changes = flat.take(new * len(self.weights) + bundle, -1) - flat.take(old * len(self.weights) + bundle, -1)
            return np.asarray(np.insert(changes.cumsum(axis=-1).take(stops, axis=-1), 0, 0, axis=-1) + first)

        distances = np.append(0, (lows[stops] + highs[stops]) / 2)
        totals, costs = running(self.counted, start.totals[..., None]), running(self.costs * self.weights, start.cost)
        return _Path(self.room, base, direction, distances, totals, costs)

    def _shortened(self, prices: Array) -> Outcome:
        """Round these shadow prices to the fewest digits that change no case's action, and return what the rule does.

        No case may be left so near a tie that rounding error could change its action.
        """
        choices = self._choices(prices)
        for digits in range(1, _MOST_DIGITS):
            short = np.where(prices < self.room.caps, [float(f"{price:.{digits}g}") for price in prices], prices)
            nearby = (short * (1 + way * _CLEARANCE * (prices < self.room.caps)) for way in (1, -1))
            if (short <= self.room.caps).all() and all((self._choices(each) == choices).all() for each in nearby):
                return self.at(short)
        return self.at(prices)

    def nudged(self, prices: Array, cut: Array) -> Array | None:
        """Return shadow prices near these at which each priced constraint's usage is less by `cut`, by one Newton step.

        It is None if no such prices are near. Usage moves in jumps, so its slope is measured over 5% of each price on
        either side.
        """
        [priced] = prices.nonzero()

        def expected_usage(factors: Array) -> Array:
            """Return the expected usage of each priced constraint, with the prices multiplied by these factors."""
            choices = self._choices(prices * factors)
            return np.asarray(self.usage[priced[:, None], choices, np.arange(len(choices))] @ self.weights)

        steps = _REACH_OF_SLOPE * np.eye(len(prices))[priced]
        slopes = np.transpose([expected_usage(1 + step) - expected_usage(1 - step) for step in steps]) / 2
        if not len(priced) or np.linalg.matrix_rank(slopes) < len(priced):
            return None
        change = np.linalg.solve(slopes, -cut[priced])
        nudged = np.array([float(f"{price:.6g}") for price in prices * (1 + change @ steps)])
        return nudged if np.abs(change).max() <= 1 and (nudged < self.room.caps).all() else None

    def waste(self, prices: Array, totals: Array) -> float:
        """Return about how much more the rule would save if it used up the slack in its constraints at these `totals`.

        One case's worth of slack is forgiven, and the rest is valued at the shadow `prices`. The result is a share of
        the `stake`, the cost between the dearest and the cheapest actions.
        """
        return self.worth(prices, np.maximum(-self.room.excess(totals, prices > 0) - self.usage_of_one_case(totals), 0))

    def worth(self, prices: Array, usage: Array) -> float:
        """Return about what loosening each constraint by this much `usage` would save at these shadow prices.

        Limits that are kept by ranking each batch do not count. The result is a share of the `stake`, the cost between
        the dearest and the cheapest actions.
        """
        return float(prices @ (usage * ~self.in_batch)) / max(self.stake, tolerances.TINY)

    def usage_of_one_case(self, totals: Array) -> Array:
        """Return about how much of each constraint one case uses."""
        room, among = self.room, np.maximum(totals[:, AMONG], tolerances.RATES * self.room.scales)
        return np.asarray(room.units * np.clip(totals[:, SQUARES] / among, 0, room.effective_weights.max(axis=1)))


@dataclass(frozen=True)
class _Path:
    """This holds the rules at the prices `base + distance x direction`, for rising distances.

    `totals` and `costs` each end in an axis for those rules.
    """

    room: Room
    base: Array
    direction: Array
    distances: Array
    totals: Array
    costs: Array

    @cached_property
    def _slacks_and_chances(self) -> tuple[Array, Array | None]:
        """The slack of each bound under each rule on the path, and the chance that the bound holds on new cases.

        Both have shape (constraints, rules), but the chances are None without `assure`. A bound whose price has reached
        its cap counts as kept.
        """
        slacks = self.room.slacks(self.totals)
        if np.isfinite(self.room.caps).any():
            is_capped = self.base[:, None] + np.outer(self.direction, self.distances) >= self.room.caps[:, None]
            is_capped[:, -1] |= np.isfinite(self.room.caps) & (self.direction > 0)
            slacks = np.where(is_capped, np.inf, slacks)
        return slacks, None if self.room.assure is None else self.room.chances(self.totals)

    def _prices(self, position: int) -> Array:
        """Return the prices of the rule at this position on the path, each at most its cap."""
        return np.asarray(np.minimum(self.base + self.distances[position] * self.direction, self.room.caps))

    def least_price(self, own: Array, searched: Array | None = None) -> Array:
        """Return the first shadow prices on the path that keep the constraints that `own` marks, or come nearest.

        Where the targets must hold with the chance `assure`, these bear just their part of the safety margin of all
        those `searched`.
        """
        room, (slacks, chances) = self.room, self._slacks_and_chances
        if room.assure is not None and searched is not None:
            part = (own & room.is_assured).sum() / max((searched & room.is_assured).sum(), 1)
            room = replace(room, assure=room.assure**part, is_assured=own & room.is_assured)
        return self._prices(int(room.shortfall_at(slacks, chances, own).argmin()))

    def best(self, searched: Array) -> _Trial:
        """Return the prices, shortfall and cost of the path's cheapest rule that keeps the `searched` constraints.

        If none keeps them, it is the cheapest of those that come nearest.
        """
        shortfalls = self.room.shortfall_at(*self._slacks_and_chances, searched)
        prices = self.base[:, None] + np.outer(self.direction, self.distances)
        is_within_caps = (prices <= self.room.caps[:, None]).all(axis=0)
        shortfalls = np.where(is_within_caps, shortfalls, np.inf)
        position = int(np.where(shortfalls <= shortfalls.min(), self.costs, np.inf).argmin())
        return _Trial(float(shortfalls[position]), float(self.costs[position]), self._prices(position))
