"""The least fixed prices on actions at which the rule of least expected cost keeps the targets, and any limits
that are met on average.

At a price p on one action, a case gets it just if its expected gain over its best other action is at least p. So a
histogram of that gain, by outcome and by that other action, gives the whole confusion table at every price. Under a
budget, the price and the gain are for each unit spent.
"""

from bisect import bisect_left
from collections.abc import Callable
from fractions import Fraction

import numpy as np

from stakes.analysis.fitting.short_cuts import ScoreGrid
from stakes.analysis.fitting.shortfalls import Shortfalls
from stakes.analysis.problem.problem import Problem
from stakes.analysis.problem.splits import Parts
from stakes.analysis.tallies.histogram import Histogram, at_or_above, below, build_histogram
from stakes.backends.table import Array, Key
from stakes.core import terms, tolerances
from stakes.core.records import record
from stakes.core.rules import LeastCost, Priced

# With targets on several actions, each price is set in turn, given the others.
_ROUNDS, _EXACT_ROUNDS = 10, 3
# A price keeps this share of the gap between two gains clear on either side, so that rounding decides no case.
_CLEARANCE = 0.01


@record
class Prices:
    """`shortfalls` are over the prices of the action that was set last; `shortfall` and `cost` are at its own."""

    rule: LeastCost | Priced
    unpriced: LeastCost
    shortfall: float
    cost: float
    shortfalls: Shortfalls


def find_prices(problem: Problem, least_cost: LeastCost, rows: Parts, *, for_targets: bool = True) -> Prices:
    limits, targets = problem.realtime.limits if problem.realtime else (), problem.targets if for_targets else ()
    actions = list(dict.fromkeys([*(limit.action for limit in limits), *(target.action for target in targets)]))
    spend = tuple((limit.action, limit.spend) for limit in limits if limit.spend is not None)
    # Of two actions, a price on one is a discount on the other.
    actions = actions[:1] if len(problem.costs.actions) == 2 else actions
    prices: dict[int, Fraction] = {}
    for turn, action in enumerate(actions * (_ROUNDS if len(actions) > 1 else 1)):
        others = Priced(least_cost, tuple(pair for pair in prices.items() if pair[0] != action), spend).surcharged
        histogram, shortfalls, cost_at = _at_every_price(problem, others, action, rows)
        shortfalls = shortfalls if for_targets else shortfalls.of_limits_alone
        position, price = _least_price(
            histogram, shortfalls.of_part(action) if len(actions) > 1 else shortfalls.at_position
        )
        if turn >= _EXACT_ROUNDS * len(actions) and shortfalls.at_position[position] and price:
            # Each price pushes cases on to the other actions, so exact steps would only creep up on the targets.
            position, price = _in_gap(
                histogram, int(np.searchsorted(histogram.highs, float(2 * price - prices[action])))
            )
        prices[action], shortfall = price, float(shortfalls.at_position[position])
        if turn + 1 >= len(actions) and not shortfall:
            break
    charged = tuple(sorted(pair for pair in prices.items() if pair[1]))
    return Prices(
        Priced(least_cost, charged, tuple(pair for pair in spend if prices[pair[0]])) if charged else least_cost,
        least_cost,
        shortfall,
        cost_at(position),
        shortfalls,
    )


def _at_every_price(
    problem: Problem, rule: LeastCost, action: int, rows: Parts
) -> tuple[Histogram, Shortfalls, Callable[[int], float]]:
    """The last gives the cost at a position."""
    others = [other for other in range(len(problem.costs.actions)) if other != action]
    place_among_others = [bisect_left(others, each) for each in range(len(others) + 1)]
    instead = terms.number(0) if len(others) == 1 else terms.lookup(rule.choice(others), place_among_others)
    keys = [Key(instead, len(others)), problem.per_case.outcome_key]
    sums = [problem.population.weight(rows) * term for term in problem.per_case.cost_terms]
    gain, cost_terms = rule.gain(action, others), len(sums)
    if budget := problem.realtime and problem.realtime.budget:
        sums.append(sums[0] * budget.usage)
        gain = budget.per_place(gain) if action == budget.action else gain
    histogram = build_histogram(problem.table, gain, False, keys, sums, problem.among(rows))

    def got(by_bin: Array) -> Array:
        """From (other actions, ..., bins) to (actions, ..., positions)."""
        return np.insert(below(by_bin), action, at_or_above(by_bin.sum(axis=0)), axis=0)

    def cost_at(position: int) -> float:
        by_bin = histogram.sums[:cost_terms]
        by_action = np.insert(by_bin[..., :position].sum(axis=-1), action, by_bin[..., position:].sum(axis=(1, 3)), 1)
        return float((problem.coefficients * (by_action.transpose(1, 2, 0) + problem.knocked_out(rows))).sum())

    spent = got(histogram.sums[-1].sum(axis=1)) if budget else None
    return histogram, Shortfalls.over(got(histogram.sums[0]), spent, problem, rows), cost_at


def _gaps(histogram: Histogram) -> tuple[Array, Array, Array]:
    """By position: the ends of the gap below its bin, where all prices decide alike, and whether it has room."""
    reach = 2 * max(float(np.abs(histogram.lows).max()), float(np.abs(histogram.highs).max()), 1.0)
    lows, highs = np.append(-reach, histogram.highs), np.append(histogram.lows, reach)
    return lows, highs, highs - lows > tolerances.PRICES * np.maximum(np.abs(lows), np.abs(highs))


def _in_gap(histogram: Histogram, position: int) -> tuple[int, Fraction]:
    """The nearest position that has room, and its shortest price."""
    lows, highs, has_room = _gaps(histogram)
    roomy = np.flatnonzero(has_room)
    position = int(roomy[np.abs(roomy - position).argmin()])
    low, high = float(lows[position]), float(highs[position])
    margin = _CLEARANCE * (high - low)
    price = ScoreGrid(None, widened=False).near((low + high) / 2, low + margin, high - margin)
    return position, Fraction(repr(price))


def _least_price(histogram: Histogram, shortfalls: Array) -> tuple[int, Fraction]:
    """Of the positions with the least shortfall, the one nearest to no price at all; and its price."""
    lows, highs, has_room = _gaps(histogram)
    is_best = shortfalls <= shortfalls[has_room].min()
    at_zero = int(np.searchsorted(histogram.highs, 0.0))
    zero_is_inside_bin = highs[at_zero] < 0
    if is_best[at_zero : at_zero + 1 + zero_is_inside_bin].all():
        return at_zero, Fraction(0)
    distance = np.maximum(lows, -highs)
    return _in_gap(histogram, int(np.where(is_best & has_room, distance, np.inf).argmin()))
