"""One score of a two-outcome problem, laid out so that any threshold or bands can be priced."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from stakes.analysis.capacity.allocation import place_share
from stakes.analysis.fitting.search import CutSearch, floor_shortfalls
from stakes.analysis.problem.problem import Model, Problem
from stakes.analysis.problem.splits import Parts
from stakes.analysis.tallies.histogram import Histogram, build_histogram
from stakes.backends.table import Array
from stakes.core import terms, tolerances
from stakes.core.capacity import Limit
from stakes.core.costs import Sides
from stakes.core.rules import UNREACHED, Bands, Score
from stakes.core.terms import Term
from stakes.io.cases import PART

_MOST_TIES = 20


@dataclass(frozen=True)
class Optimum:
    """`cost` and `sums`, by action, outcome and term, are of the tuning rows.

    `ties` are the other equally cheap thresholds, which flag more.
    """

    rule: Bands
    cost: float
    sums: Array
    ties: tuple[float | None, ...]


@dataclass(frozen=True)
class ThresholdCosts:
    """`limit` is the capacity that the sums allow for, which they can only where there are two actions.

    The histogram's terms are: the basis; under a limit, the basis for just the cases within it; where that
    limit makes flags, the slack without it; each cut's slack; and the square of the first cut's extra cost. `coarse`
    is the histogram before any bin was split.
    """

    problem: Problem
    sides: Sides
    score: Score
    limit: Limit | None
    coarse: Histogram
    histogram: Histogram

    def sums(self, parts: Parts, rows: slice, power: int = 1) -> Array:
        """Some of the histogram's terms, by term, outcome and bin, in the population's mix."""
        sums = self.histogram.sums[rows]
        total: Array = sums[:, parts[0]].copy()
        for part in parts[1:]:
            total += sums[:, part]
        return (
            total if self.problem.shares is None else total * self.problem.population.factors(parts)[:, None] ** power
        )

    def weights(self, parts: Parts) -> Array:
        """By outcome, negative first, and bin."""
        return self.sums(parts, slice(0, 1))[0, self.sides.negative_first]

    def deciding_weights(self, parts: Parts) -> Array:
        """As `weights`, but of just the cases whose action a threshold can change."""
        row = len(self.problem.per_case.cost_terms) if self.limit and self.limit.overtime is None else 0
        return self.sums(parts, slice(row, row + 1))[0, self.sides.negative_first]

    def outcome_of(self, action: int, parts: Parts) -> tuple[dict[int, Array], Array | float]:
        """If a bin is to get `action`: the sums that each action then really gets, and the overtime it costs."""
        size, limit = len(self.problem.per_case.cost_terms), self.limit
        everyone = self.sums(parts, slice(0, size))
        if limit is None or limit.action != action:
            return {action: everyone}, 0.0
        placed = self.sums(parts, slice(size, 2 * size))
        if limit.overtime is None:
            return {action: placed, 1 - action: everyone - placed}, 0.0
        return {action: everyone}, float(limit.overtime) * (everyone - placed)[0].sum(axis=0)

    def cost_of(self, action: int, parts: Parts) -> Array:
        taken, overtime = self.outcome_of(action, parts)
        prices = self.problem.coefficients
        return np.asarray(sum(np.einsum("yj,jyr->r", prices[a], sums) for a, sums in taken.items()) + overtime)

    def search(self, parts: Parts, floors: bool) -> tuple[CutSearch, float]:
        """Also the cost of giving every case the last action, to which the choices add.

        Where no cut keeps the floors, those that come nearest are allowed.
        """
        order = self.sides.order
        costs = np.array([self.cost_of(action, parts) for action in order])
        extra = costs[:-1] - costs[1:]
        if self.limit and self.limit.overtime is None:
            # Taken directly, so that bins outside the capacity come to exactly nothing.
            size, prices = len(self.problem.per_case.cost_terms), self.problem.coefficients
            placed = self.sums(parts, slice(size, 2 * size))
            extra = np.einsum("yj,jyr->r", prices[order[0]] - prices[order[1]], placed)[None]
        search = CutSearch(extra, self.sums(parts, slice(-len(order), -1)).sum(axis=1))
        if floors:
            shortfall, at_best = self._shortfalls(parts)
            nearest = shortfall.min() * (1 + tolerances.THRESHOLD_COSTS)
            search = replace(search, allowed=shortfall <= nearest, hopeful=at_best <= nearest)
        return search, float(costs[-1].sum())

    def _shortfalls(self, parts: Parts) -> tuple[Array, Array]:
        order, turn, weights = self.sides.order, self.sides.negative_first, self.weights(parts)
        low, high = (
            weights - taken[order[0]][0, turn] if order[0] in taken else weights
            for taken, _ in (self.outcome_of(order[0], parts), self.outcome_of(order[-1], parts))
        )
        return floor_shortfalls(self.problem.floors, high - low, low.sum(axis=1), weights.sum(axis=1))

    def nearer_floors(self, parts: Parts) -> Array:
        """The bins inside which a cut might come nearer to the floors than any cut between bins."""
        shortfall, at_best = self._shortfalls(parts)
        return np.asarray(at_best[:-1] < shortfall.min())

    def can_keep_floors(self, parts: Parts) -> bool:
        return not self._shortfalls(parts)[0].min()

    def spare_search(self, parts: Parts, cut: int) -> CutSearch:
        """Where the limit makes flags, the cuts from the last case with a place up to `cut` all decide alike.

        A batch with room to spare tells them apart, so they are priced without the limit.
        """
        size, prices, (low, high) = len(self.problem.per_case.cost_terms), self.problem.coefficients, self.sides.order
        extra = np.einsum("yj,jyr->r", prices[low] - prices[high], self.sums(parts, slice(0, size)))
        slack = self.sums(parts, slice(2 * size, 2 * size + 1)).sum(axis=1)
        last_placed = np.flatnonzero(self.deciding_weights(parts).sum(axis=0)[:cut] > 0).max(initial=-1)
        positions = np.arange(len(extra) + 1)
        allowed = (last_placed < positions) & (positions <= cut)
        return CutSearch(extra[None], slack, allowed, allowed | (positions == last_placed))

    def cuts(self, parts: Parts, search: CutSearch) -> list[int]:
        cuts = search.cuts()
        return self.spare_search(parts, cuts[0]).cuts() if _makes_flags(self.limit, self.sides) else cuts

    def rule(self, parts: Parts, floors: bool = False) -> Bands:
        return self.bands(self.cuts(parts, self.search(parts, floors)[0]))

    def bands(self, cuts: Sequence[int]) -> Bands:
        lows, order = self.histogram.lows, self.sides.order
        if _makes_flags(self.limit, self.sides) and cuts[0] == len(lows):
            return Bands(self.score, (UNREACHED,), order)
        starts = [(-np.inf, order[0])]
        for cut, stop, action in zip(cuts, [*cuts[1:], len(lows)], order[1:], strict=True):
            if cut < stop:
                starts.append((float(lows[cut]), action))
        return Bands(self.score, tuple(start for start, _ in starts[1:]), tuple(action for _, action in starts))

    def optimum(self, parts: Parts, floors: bool = False) -> Optimum:
        search, base = self.search(parts, floors)
        cuts, lows = self.cuts(parts, search), self.histogram.lows
        sums = np.zeros(self.problem.coefficients.shape)
        for wanted, (start, stop) in zip(self.sides.order, pairwise([0, *cuts, len(lows)]), strict=True):
            for action, values in self.outcome_of(wanted, parts)[0].items():
                sums[action] += values[..., start:stop].sum(axis=-1).T
        ties: list[float | None] = []
        if len(cuts) == 1:
            counted, exact = self.deciding_weights(parts).sum(axis=0) > 0, lows == self.histogram.highs
            others = [i for i in search.ties()[::-1] if i < cuts[0] and counted[i] and exact[i]][:_MOST_TIES]
            ties = [self.threshold(i) for i in others]
        return Optimum(self.bands(cuts), base + search.least, sums, tuple(ties))

    def threshold(self, position: int) -> float | None:
        lows = self.histogram.lows
        return self.score.turned(float(lows[position])) if position < len(lows) else None


def _makes_flags(limit: Limit | None, sides: Sides) -> bool:
    """Whether the limit is on the negative action, so that the cases it turns away are flagged."""
    return limit is not None and limit.overtime is None and limit.action == sides.order[0]


def tally_threshold_costs(problem: Problem, sides: Sides, model: Model, fixed_cuts: Sequence[float]) -> ThresholdCosts:
    """Exact wherever a tuned rule could cut, and at `fixed_cuts`."""
    [score] = model.scores
    limit = problem.capacity.limits[0] if problem.capacity and len(sides.order) == 2 else None
    prices = problem.coefficients
    extras = [problem.per_case.realised(prices[low] - prices[high]) for low, high in pairwise(sides.order)]
    sums = [problem.per_case.weight * term for term in problem.per_case.cost_terms]
    if limit:
        share = _share_within(problem, sides, score, limit)
        sums += [term * share for term in sums]
        if _makes_flags(limit, sides):
            sums.append(problem.per_case.weight * terms.apply("min", extras[0], 0.0))
        if limit.overtime is None:
            extras = [extras[0] * share]
        else:
            extras = [extras[0] + (1.0 - share) * float(limit.overtime * (1 if limit.action == sides.order[0] else -1))]
    sums += [problem.per_case.weight * terms.apply("min", extra, 0.0) for extra in extras]
    sums.append(problem.per_case.powers[2] * extras[0] * extras[0])
    keys = [problem.per_case.part_key, problem.per_case.outcome_key]
    coarse = build_histogram(
        problem.table, score.term, problem.totals.are_probabilities(model.scores), keys, sums, problem.where
    )
    by_threshold = ThresholdCosts(problem, sides, score, limit, coarse, coarse)

    def doubtful(histogram: Histogram) -> Array:
        bins, divisible = histogram.straddling(fixed_cuts), histogram.lows < histogram.highs
        so_far = replace(by_threshold, histogram=histogram)
        for parts in problem.splits.fits:
            if problem.floors:
                bins |= so_far.nearer_floors(parts)
            for floors in {False, bool(problem.floors)}:
                search, _ = so_far.search(parts, floors)
                bins |= search.doubtful(divisible)
                if search.allowed is not None and problem.capacity and limit is None:
                    # Priced under the capacity, the first cut tends to fall just where a floor starts to bind.
                    bins |= search.allowed[:-1] != search.allowed[1:]
                if _makes_flags(limit, sides):
                    bins |= so_far.spare_search(parts, search.cuts()[0]).doubtful(divisible)
        return bins

    return replace(by_threshold, histogram=coarse.settled(doubtful))


def _share_within(problem: Problem, sides: Sides, score: Score, limit: Limit) -> Term:
    """How much of a place each case would get if the rule asked for one for every case.

    A threshold asks for the cases at one end of the ranking, so this does not depend on the threshold.
    """
    priority = score.term * (1 if limit.action == sides.order[-1] else -1.0)
    splits = problem.splits
    shares = {parts: place_share(problem.pool(parts), limit, priority) for parts in {splits.tuning, splits.judged}}
    return terms.select(PART, [shares[splits.with_part(part)] for part in splits.parts])
