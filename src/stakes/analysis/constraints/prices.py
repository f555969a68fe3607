"""This module finds the prices that keep a rule of least expected cost within the constraints on its tuning rows.

`search.py` finds them on bundles of cases. That is exact for a small table with no batch to rank. Otherwise the rule is
checked against the rows, and the search is run again with the difference between the rows and the bundles allowed for.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from stakes.analysis.capacity.allocation import allocate
from stakes.analysis.constraints.bundles import Bundles
from stakes.analysis.constraints.room import MISSED, USED, Room
from stakes.analysis.costing.moments import tally_moments
from stakes.analysis.problem.problem import Problem
from stakes.analysis.problem.splits import Parts
from stakes.backends.numpy.evaluator import evaluate
from stakes.backends.table import Array
from stakes.core.constraints import Constraint, Constraints, GreatestShare, Quota, Target
from stakes.core.decider import Decider
from stakes.core.expression import Expression
from stakes.core.rules import LeastCost, Surcharge

if TYPE_CHECKING:
    from stakes.analysis.constraints.search import Outcome, Search

# How often a rule may be checked on the rows, and after how many times one that keeps the constraints is good enough.
MOST_CHECKS, _ENOUGH_CHECKS = 9, 4
# Unused room is measured by the share of the stake that it would save. Up to the first, it is not worth another pass.
# Past the second, the rule counts as wasteful.
_SLIGHT_WASTE, _REAL_WASTE = 3e-4, 1e-3
# A price that is nudged aims inside the bound by this share of the correction, as the slope is not exact.
_AIM_INSIDE = 0.25
# Where a target seems out of reach, prices are tried on the rows between these multiples of a typical price. Below the
# first a price changes little, and above the second the costs no longer count. Each rung takes a pass over the rows.
_LEAST_PRICE, _MOST_PRICE = 0.25, 1024
_MANY_RUNGS, _FEW_RUNGS = 25, 7
_HALVINGS = 12
# A price that is bisected on the rows is found to within this share of itself.
_PRICE_PRECISION = 0.005


@dataclass(frozen=True)
class Prices:
    """This is the solution for some constraints: their prices, the priced rule, and how well it keeps them.

    `values` has a price for just those that bind and are kept on average. `shortfall` and `totals` are as in `Room`.
    """

    values: Mapping[Constraint, Fraction]
    rule: LeastCost  # with the prices as surcharges
    shortfall: float
    is_wasteful: bool  # whether so many cases tie that keeping a bound takes the rule far past it
    expected_cost: float
    room: Room
    totals: Array
    gap: Array  # what the rows were found to add to the totals of the bundles

    @property
    def are_kept(self) -> bool:
        """Whether the rule keeps every bound, though perhaps not with the chance that was asked for."""
        return self.shortfall < MISSED

    @property
    def as_array(self) -> Array:
        """The shadow price of each of `room.constraints`, in order, with zero for any that does not bind."""
        return np.array([float(self.values.get(each, 0)) for each in self.room.constraints])


class _Check(NamedTuple):
    """This is a solution that was checked on the rows, with the share of the stake that its unused room would save."""

    found: Prices
    waste: float


@dataclass(frozen=True)
class Solver:
    """This finds the prices at which `rule` keeps the constraints on some rows.

    `as_decider` gives a priced rule in the form that will decide. `checks` is how often a rule may be checked against
    the rows, which takes a pass each time. With `has_ladder`, a series of rising prices is tried for a target that
    seems out of reach. It is false for the solver that prices the other targets at each of those.
    """

    problem: Problem
    constraints: Constraints
    rule: LeastCost
    bundles: Bundles
    rows: Parts
    as_decider: Callable[[LeastCost], Decider]
    checks: int = MOST_CHECKS
    has_ladder: bool = True

    @property
    def is_exact(self) -> bool:
        """Whether the sums over bundles of like cases tell exactly what a rule does, with no check on the rows.

        That takes bundles of identical cases, and no limit that is kept by ranking each batch.
        """
        return self.bundles.is_exact and not self.constraints.in_batch

    def _search(self, constraints: Constraints) -> "Search":
        """Build the search for the shadow prices of these constraints, which works on bundles of like cases."""
        from stakes.analysis.constraints.search import Search  # Only a run with constraints needs it.

        room = Room.of(self.problem, self.rows, constraints)
        in_batch = [each in constraints.in_batch.limits for each in constraints]
        return Search.of(self.rule, self.bundles, self.rows, room, in_batch)

    def solve(self, near: Prices | None = None) -> Prices:
        """Return the least shadow prices that keep the constraints or, if none do, those that come nearest.

        They are found on bundles of like cases and, unless that is exact, corrected by a few checks on the real rows.
        `near` is a solution for other rows or other costs, which gives the first correction.
        """
        search = self._search(self.constraints)
        gap = _gap_from(near, search.room)
        if self.is_exact or not self.checks:
            outcome = search.moved_by(gap).cheapest()
            found = self._prices(search, replace(outcome, prices=_clear_of_ties(search, outcome)), outcome.totals, gap)
            return self._ignoring_near_miss(found, search.is_out_of_reach(outcome))
        push = np.zeros(gap.shape)  # how far inside each bound the search aims
        misses = 0  # the checks in a row that fell short
        tried: list[_Check] = []
        nudged: Array | None = None
        for check in range(1, self.checks + 1):
            if nudged is None:
                moved = search.moved_by(gap + push)
                outcome = moved.cheapest()
                is_out_of_reach, prices = moved.is_out_of_reach(outcome), _clear_of_ties(search, outcome)
            else:
                prices = nudged
            totals = self._totals_on_rows(search.room, self._priced(search.room, prices * ~search.in_batch))
            if nudged is None:
                gap = (totals - (outcome.totals - gap - push)) * ~search.in_batch[:, None]
            found = self._prices(search, replace(outcome, prices=prices), totals, gap)
            waste = search.waste(prices, totals)
            is_repeated = any(found.values == each.found.values for each in tried)
            tried.append(_Check(found, waste))
            is_any_kept = min(each.found.shortfall for each in tried) == 0
            is_enough = is_any_kept and (is_repeated or check >= _ENOUGH_CHECKS)
            if is_enough or (not found.shortfall and waste <= _SLIGHT_WASTE) or (is_out_of_reach and check > 1):
                break
            misses = misses + 1 if found.shortfall else 0
            excess = search.room.excess(totals, prices > 0 if prices.any() else ~search.in_batch) * ~search.in_batch
            if misses > 1:  # Aiming right at the bound has failed, so the aim moves inside it, ever further.
                push[:, USED] += (
                    search.room.signs * (excess + search.usage_of_one_case(totals)) * (excess > 0) * 2 ** (misses - 2)
                )
            nudged = None
            if not (self.bundles.is_exact or is_out_of_reach or (excess > 0)[prices == 0].any()) and misses < 4:
                spare = (
                    (_AIM_INSIDE * np.abs(excess) + search.usage_of_one_case(totals) / 2)
                    * max(misses, 1)
                    * ~search.in_batch
                )
                nudged = search.nudged(prices, excess + spare)
        best = min(tried, key=lambda each: (each.found.shortfall, each.waste)).found
        # If no batch is ever full, the search has already found the least prices.
        is_approximate = (outcome.prices * search.in_batch).any() or not np.allclose(best.gap, 0)
        failed = [each.found for each in tried if each.found.shortfall]
        is_vast = (best.as_array > _MOST_PRICE * search.typical_prices).any()
        is_missed = self.checks == MOST_CHECKS and not best.are_kept  # A quick solver is forgiven a near miss.
        if is_scanned := bool(
            self.has_ladder and self.constraints.in_batch and is_approximate and (is_vast or is_missed)
        ):
            scanned = list(self._up_the_ladder(search, best))
            kept = (each for each in [*scanned, best] if each.are_kept)
            best = min(kept, key=lambda each: (each.shortfall, each.as_array.sum()), default=best)
            failed += [each for each in scanned if each.shortfall]
        if (self.bundles.is_exact or is_scanned) and is_approximate and not best.shortfall:
            best = self._bisected(search, best, failed)
        return self._ignoring_near_miss(best, is_out_of_reach or is_scanned)

    def _bisected(self, search: "Search", kept: Prices, missed: Sequence[Prices]) -> Prices:
        """Lower the shadow prices in `kept` by bisection, towards those that `missed`, while the bounds still hold.

        Each trial is checked on the rows. The search takes all batches as one, so in a small table its prices can be
        higher than they need be.
        """
        high = kept.as_array
        below = (each.as_array for each in missed if (each.as_array <= high).all())
        low = max(below, key=np.sum, default=np.zeros(len(high)))
        for _ in range(_HALVINGS):
            # Even with no room to spare, a lower price can keep the bound by the same last case.
            to_gain = search.waste(high, kept.totals) + search.worth(high, search.usage_of_one_case(kept.totals))
            if to_gain <= _SLIGHT_WASTE or (high - low <= _PRICE_PRECISION * high).all():
                break
            prices = np.array([float(f"{price:.4g}") for price in (low + high) / 2])
            # A price at its cap is that of passing the bound, as with overtime, and is not ours to lower.
            prices = np.where(high < search.room.caps, prices, high)
            totals = self._totals_on_rows(search.room, self._priced(search.room, prices))
            found = self._prices(search, search.at(prices), totals, kept.gap)
            if found.shortfall:
                low = prices
            else:
                high, kept = prices, found
        return kept

    def _ignoring_near_miss(self, found: Prices, is_out_of_reach: bool) -> Prices:
        """Return the solution with its shortfall from the constraints set to zero, if this solver is a quick one.

        A quick solver checks a rule on the rows fewer than `MOST_CHECKS` times. Its rule is only costed and never used,
        so a miss that more checks would mend is forgiven. If the bounds are out of reach, the shortfall stays.
        """
        return found if is_out_of_reach or self.checks == MOST_CHECKS else replace(found, shortfall=0)

    def _totals_on_rows(self, room: Room, rule: LeastCost) -> Array:
        """Apply the rule to the real rows, capacity limits and all, and return each constraint's `Room.totals`."""
        problem = self.problem
        pool, actions = problem.pool(self.rows), len(problem.costs.actions)
        allocation = allocate([self.as_decider(rule)], actions, problem.constraints, pool)
        return room.totals(tally_moments(problem, self.rows, [allocation], None, for_intervals=False).amount_sums(0))

    def _prices(self, search: "Search", outcome: "Outcome", totals: Array, gap: Array) -> Prices:
        """Wrap a search's result as `Prices`: the shadow prices, the priced rule, and its shortfall at these `totals`.

        `gap` is the constraints' totals on the real rows, less those estimated from bundles of like cases.
        """
        room, prices = search.room, outcome.prices * ~search.in_batch
        return Prices(
            values=_as_fractions(room, prices),
            rule=self._priced(room, prices),
            shortfall=search.shortfall(replace(outcome, totals=totals), ~search.in_batch),
            is_wasteful=self.bundles.has_ties and search.waste(prices, totals) > _REAL_WASTE,
            expected_cost=outcome.cost,
            room=room,
            totals=totals,
            gap=gap,
        )

    def _priced(self, room: Room, prices: Array) -> LeastCost:
        """Return the rule with these shadow prices, one for each of `room.constraints`, added to its costs."""
        return with_prices(self.rule, _as_fractions(room, prices))

    def nearest(self, target: Target, failed: Prices) -> float | None:
        """Return the target's best rate under a rule that keeps all the other constraints.

        `failed` is the solution that missed it. The rate is None if no rule keeps the others, or if no case counts
        towards it. Under a limit in a batch it is the best of several rules, and a better one may exist.
        """
        solver = replace(self, constraints=replace(self.constraints, assure=None))
        search = solver._search(solver.constraints)
        room, position = search.room, search.room.constraints.index(target)
        if self.constraints.in_batch:
            others = np.array([each != target for each in room.constraints]) & ~search.in_batch
            rungs = (each.totals for each in solver._ladder(search, target, failed.gap))
            kept = [totals for totals in rungs if room.are_kept(totals)[others].all()]
        else:
            kept = [] if (furthest := solver._furthest(target, failed.gap)) is None else [furthest]
        rates = [rate for totals in kept if not math.isnan(rate := float(room.rates(totals)[position]))]
        return (min if target.is_upper_bound else max)(rates, default=None)

    def _furthest(self, target: Target, gap: Array) -> Array | None:
        """Return the constraints' totals under the rule that takes a missed target furthest while it keeps the others.

        It is found by bisecting the target's bound on bundles of like cases, whose totals are corrected by `gap`. It is
        None if no rule keeps the others.
        """
        within_reach, out_of_reach = float(target.is_upper_bound), float(target.bound)
        if (furthest := self._with_bound(target, within_reach, gap)) is None:
            return None
        for _ in range(1, _HALVINGS):
            bound = (out_of_reach + within_reach) / 2
            if found := self._with_bound(target, bound, gap):
                within_reach, furthest = bound, found
            else:
                out_of_reach = bound
        search, outcome = furthest
        if self.is_exact:
            return outcome.totals
        room = search.moved_by(-gap).room
        return self._totals_on_rows(room, self._priced(room, _clear_of_ties(search, outcome)))

    def _with_bound(self, target: Target, bound: float, gap: Array) -> "tuple[Search, Outcome] | None":
        """Return the search and its cheapest rule if the target had this bound, or None if that is out of reach.

        The totals are estimated from bundles of like cases, and `gap` is the correction that the real rows add to them.
        """
        search = self._search(self.constraints.replacing(target, replace(target, bound=Fraction(bound)))).moved_by(gap)
        return None if search.is_out_of_reach(outcome := search.cheapest()) else (search, outcome)

    def _ladder(self, search: "Search", target: Target, gap: Array) -> Iterator[Prices]:
        """Yield the solution at each of a ladder of rising prices on one target, as checked on the rows.

        At each rung, any other targets get the prices that then keep them. In real batches the highest price need not
        reach furthest, so the rungs span all the prices that can matter.
        """
        room, position = search.room, search.room.constraints.index(target)
        others = self.constraints.only(each for each in self.constraints if each != target)
        rungs = _MANY_RUNGS if self.bundles.is_exact and not others.targets else _FEW_RUNGS
        near = None
        for level in np.geomspace(_LEAST_PRICE, _MOST_PRICE, rungs):
            prices = np.zeros(len(room.constraints))
            prices[position] = float(f"{level * search.typical_prices[position]:.4g}")
            if others.targets:
                near = replace(self, constraints=others, rule=self._priced(room, prices), has_ladder=False).solve(near)
                prices += [float(near.values.get(each, 0)) for each in room.constraints]
            yield self._prices(search, search.at(prices), self._totals_on_rows(room, self._priced(room, prices)), gap)

    def _up_the_ladder(self, search: "Search", found: Prices) -> Iterator[Prices]:
        """Yield other solutions, until one keeps the constraints, where `found` misses a target or has a vast price.

        Either comes about when the linear programme, which takes all batches as one, finds a target out of reach.
        """
        positions = {each: search.room.constraints.index(each) for each in self.constraints.targets}
        is_kept, levels = search.room.are_kept(found.totals), found.as_array / search.typical_prices
        missed = [target for target, position in positions.items() if not is_kept[position]]
        for target in missed or [max(positions, key=lambda each: levels[positions[each]])]:
            for rung in self._ladder(search, target, found.gap):
                yield rung
                if not rung.shortfall:
                    return

    def by_lot(self) -> Decider | None:
        """Return the cheapest policy that may draw lots among cases that it cannot tell apart.

        It is None if no such policy keeps the bounds. It has the prices of the linear programme, and a quota for each
        action but one. A slight discount on those actions sends the tied cases to them, so that the quotas are what
        divides them.
        """
        search = self._search(self.constraints)
        room, everything = search.room, np.ones(len(search.in_batch), bool)
        for margin in (0, 1e-6):  # Shares that do not come out round are rounded, and so need a margin.
            inside = np.zeros(room.fixed.shape)
            inside[:, USED] = room.signs * room.units * room.scales * margin * ~search.in_batch
            moved = search.moved_by(inside)
            outcome = moved.solve_relaxation(everything, moved.at(np.zeros(len(everything))))
            if (room.slacks(outcome.totals)[outcome.prices < room.caps] < -_REAL_WASTE).any():
                return None
            shares = self._shares_of_all(dict(zip(self.rule.preference, outcome.shares @ search.weights, strict=True)))
            if all(abs(share - round(share, 4)) < 1e-11 for share in shares.values()):
                break
        limited, is_full = self.constraints.in_batch.limited, outcome.prices * search.in_batch > 0
        full = {x.action for each, own in zip(room.constraints, is_full, strict=True) if own for x in each.usage}
        rest = max((action for action in shares if action not in limited), key=shares.__getitem__, default=None)
        quotas = tuple(
            Quota(self.problem.labels, Fraction(f"{share:.8f}"), action)
            for action, share in sorted(shares.items())
            if action != rest and action not in full
        )
        discount = Fraction(f"{1e-4 * search.stake / search.weights.sum():.0e}") or Fraction(1)
        discounts = (Surcharge(action, None, -discount * (1 if action == rest else 2)) for action in shares)
        rule = self._priced(room, np.array([float(f"{price:.9g}") for price in outcome.prices * ~search.in_batch]))
        rule = replace(rule, surcharges=_merged([*rule.surcharges, *discounts]))
        return Decider(rule, rule, quotas=quotas)

    def _shares_of_all(self, weights: Mapping[int, float]) -> dict[int, float]:
        """Return the share of all the cases that gets each action, given the weight that the rule gives to each.

        Actions that it hardly uses are left out. All the cases include those that are knocked out or have no outcome.
        """
        labels = self.problem.labels
        used = [x for x, weight in weights.items() if weight > 1e-9 * sum(weights.values())]
        room = Room.of(
            self.problem, self.rows, Constraints(targets=tuple(GreatestShare(labels, Fraction(1), x) for x in used))
        )
        sums = np.zeros((len(labels.actions), len(labels.outcomes)))
        sums[list(weights), 0] = list(weights.values())
        return dict(zip(used, room.rates(room.totals({Fraction(1): sums})).tolist(), strict=True))


def _gap_from(near: Prices | None, room: Room) -> Array:
    """Return the correction to each constraint's totals that an earlier solution found, scaled to these rows' size.

    The correction is the totals on the real rows less those estimated from bundles of like cases. It is zero without
    `near`, and for a constraint that `near` lacks.
    """
    gap = np.zeros(room.fixed.shape)
    for position, constraint in enumerate(room.constraints):
        if near and constraint in near.room.constraints:
            own = near.room.constraints.index(constraint)
            gap[position] = near.gap[own] * room.scales[position] / near.room.scales[own]
    return gap


def _clear_of_ties(search: "Search", outcome: "Outcome") -> Array:
    """Return the shadow prices in `outcome`, raised by 0.1% if they came from the linear programme.

    Such prices leave some cases exactly tied between two actions, where the rule might not keep the bounds.
    """
    if not (outcome.prices * search.in_batch).any() and ((outcome.shares == 0) | (outcome.shares == 1)).all():
        return outcome.prices
    raised = [float(f"{price * 1.001:.4g}") for price in outcome.prices]
    return np.asarray(np.minimum(raised, search.room.caps))


def _as_fractions(room: Room, prices: Array) -> dict[Constraint, Fraction]:
    """Return the prices that are not zero as exact fractions, by constraint."""
    return {each: Fraction(repr(price)) for each, price in zip(room.constraints, prices.tolist(), strict=True) if price}


def with_prices(rule: LeastCost, prices: Mapping[Constraint, Fraction]) -> LeastCost:
    """Return the rule with each price added to the cells of the cost table that its constraint counts."""
    surcharges = list(rule.surcharges)
    for constraint, price in prices.items():
        signed = price if constraint.is_upper_bound else -price
        surcharges += [Surcharge(x.action, x.outcome, signed, x.amount) for x in constraint.usage]
        # What is added to every action alike decides nothing.
        actions, amounts = {x.action for x in constraint.among}, {x.amount for x in constraint.among}
        if actions != set(rule.preference) or len(amounts) > 1:
            surcharges += [
                Surcharge(x.action, x.outcome, -signed * constraint.bound, x.amount) for x in constraint.among
            ]
    return replace(rule, surcharges=_merged(surcharges)) if prices else rule


def _merged(surcharges: list[Surcharge]) -> tuple[Surcharge, ...]:
    """Add up the surcharges on a rule's costs to one for each action, outcome and amount, dropping any zeros."""
    totals: dict[tuple[int, int | None, Expression], Fraction] = defaultdict(Fraction)
    for each in surcharges:
        is_constant = isinstance(each.for_each, Fraction)
        amount, factor = (Fraction(1), each.for_each) if is_constant else (each.for_each, 1)
        totals[each.action, each.outcome, amount] += each.price * factor  # type: ignore[operator]
    return tuple(Surcharge(action, y, price, amount) for (action, y, amount), price in totals.items() if price)


def implied_price(rule: LeastCost, constraint: Constraint, actions: tuple[int, ...], score: float) -> float | None:
    """Return the price on a constraint at which the rule would change between these two actions at this score.

    It is None if no price above zero does that.
    """
    columns = {rule.probabilities.scores[0].column: np.array([score])}

    def extra_cost(price: int) -> float:
        """Return what the second action is expected to cost more than the first, at this score and this price."""
        return float(
            evaluate(with_prices(rule, {constraint: Fraction(price)}).gain(actions[0], actions[1:]), columns)[0]
        )

    free, slope = extra_cost(0), extra_cost(1) - extra_cost(0)
    return -free / slope if free * slope < 0 else None
