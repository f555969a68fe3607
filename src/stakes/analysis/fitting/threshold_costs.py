"""One score of a two-outcome problem, laid out so that any threshold or bands can be priced.

With prices[a, y, j] the problem's coefficients, and sums[j, y, b] the weighted cost term j of outcome y in bin b:

    cost of giving bin b the action a = sum over y and j of prices[a, y, j] sums[j, y, b]

`threshold_sums.py` says what the histogram adds up, and `search.py` finds the cheapest cuts and breaks their ties.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from stakes.analysis.fitting.search import ByCut, CutSearch
from stakes.analysis.fitting.shortfalls import Allowance, Shortfalls
from stakes.analysis.fitting.threshold_sums import SumLayout, makes_flags, threshold_sums, turns_away, weight_among
from stakes.analysis.problem.problem import Model, Problem
from stakes.analysis.problem.splits import Parts
from stakes.analysis.tallies.histogram import Histogram, at_or_above, below, build_histogram
from stakes.analysis.tallies.round_steps import round_steps
from stakes.analysis.tallies.tenths import on_borders
from stakes.backends.table import Array
from stakes.core.capacity import Limit
from stakes.core.costs import Sides
from stakes.core.float32 import stray_twin
from stakes.core.records import record
from stakes.core.rules import UNREACHED, Bands, Score

_MOST_TIES = 20
# Past this, the bucket on a border is shared like a tie. That is too fine to show, and saves much of a pass.
_EXACT_TENTHS_ROWS = 2_000_000


@record
class Optimum:
    """The cheapest rule, and its figures on the tuning rows."""

    rule: Bands
    cost: float
    sums: Array  # (actions, outcomes, cost terms)
    ties: tuple[float | None, ...]  # the other equally cheap thresholds, which flag more


@record
class Served:
    """What each bin really gets, under the limit, if the rule asks for one action for all its cases."""

    sums: Mapping[int, Array]  # by the action that is got, (cost terms, outcomes, bins)
    overtime: Array | None = None  # (bins,): the cost of the cases past the limit


@record
class ThresholdCosts:
    """`limit` is the capacity that the sums allow for, which they can only where there are two actions.

    `coarse` is the histogram before any bin was split. The sums of both have shape (terms, parts, outcomes, bins).
    """

    problem: Problem
    sides: Sides
    score: Score
    limit: Limit | None
    layout: SumLayout
    coarse: Histogram
    histogram: Histogram

    def _sums(self, parts: Parts, which: slice, weight_power: int = 1) -> Array:
        """(terms, outcomes, bins), over these parts and in the population's mix. `which` comes from the layout."""
        by_part = self.histogram.sums[which]
        total: Array = by_part[:, parts[0]].copy()
        for part in parts[1:]:
            total += by_part[:, part]
        if self.problem.shares is None:
            return total
        return np.asarray(total * self.problem.population.factors(parts)[:, None] ** weight_power)

    def weights(self, parts: Parts) -> Array:
        """(2, bins): the negatives and then the positives."""
        return self._sums(parts, weight_among(self.layout.everyone))[0, self.sides.negative_first]

    def counts(self, parts: Parts) -> Array:
        """As `weights`, but the number of cases, whatever they weigh."""
        which = weight_among(self.layout.everyone) if self.problem.weight_column is None else self.layout.count
        return self._sums(parts, which, weight_power=0)[0, self.sides.negative_first]

    def deciding_weights(self, parts: Parts) -> Array:
        """As `weights`, but of just the cases whose action a threshold can change."""
        deciding = self.layout.placed if turns_away(self.limit) else self.layout.everyone
        return self._sums(parts, weight_among(deciding))[0, self.sides.negative_first]

    def squared_extras(self, parts: Parts) -> Array:
        """(bins,): the sum over cases of (weight x the first cut's extra cost)^2."""
        [by_outcome] = self._sums(parts, self.layout.square, weight_power=2)
        return np.asarray(self._steps[0] ** 2 @ by_outcome if self.layout.is_by_weight else by_outcome.sum(axis=0))

    @property
    def _steps(self) -> Array:
        """(cuts, outcomes): with constant costs, what a case costs more under each action than under the next."""
        return -np.diff(self.problem.coefficients[self.sides.order, :, 0], axis=0)

    def _extra_and_slack(self, parts: Parts) -> tuple[ByCut, ByCut]:
        if self.layout.is_by_weight:
            [weights] = self._sums(parts, self.layout.everyone)
            return ByCut(self._steps, weights), ByCut(np.minimum(self._steps, 0), weights)
        if turns_away(self.limit):  # Priced directly, so that bins outside the capacity come to exactly nothing.
            extra = self._extra_of_passing(parts, self.layout.placed)
        else:
            extra = -np.diff([self.cost_of(action, parts) for action in self.sides.order], axis=0)
        return ByCut.as_it_is(extra), ByCut.as_it_is(self._sums(parts, self.layout.slack).sum(axis=1))

    def served(self, action: int, parts: Parts) -> Served:
        everyone = self._sums(parts, self.layout.everyone)
        if self.limit is None or self.limit.action != action:
            return Served({action: everyone})
        placed = self._sums(parts, self.layout.placed)
        unplaced = everyone - placed
        if self.limit.overtime is None:
            return Served({action: placed, 1 - action: unplaced})
        unplaced_weight = unplaced[0].sum(axis=0)
        return Served({action: everyone}, float(self.limit.overtime) * unplaced_weight)

    def cost_of(self, action: int, parts: Parts) -> Array:
        """(bins,): the cost of asking for this action."""
        served = self.served(action, parts)
        cost = sum(_priced(self.problem.coefficients[got], sums) for got, sums in served.sums.items())
        return np.asarray(cost if served.overtime is None else cost + served.overtime)

    def _extra_of_passing(self, parts: Parts, which: slice) -> Array:
        """(1, bins): with two actions, what these cases cost more under the first than under the second."""
        passed, flagged = (self.problem.coefficients[action] for action in self.sides.order)
        return _priced(passed - flagged, self._sums(parts, which))[None]

    def search(self, parts: Parts, floors: bool) -> CutSearch:
        """Where no cut keeps the floors, those that come nearest are allowed."""
        search = CutSearch(*self._extra_and_slack(parts))
        if floors or (self.problem.realtime and len(self.sides.order) == 2):
            allowance = self.allowance(parts, floors)
            search = replace(search, allowed=allowance.allowed, hopeful=allowance.hopeful)
        return search

    @cached_property
    def _allowances(self) -> dict[tuple[Parts, bool], Allowance]:
        return {}

    def allowance(self, parts: Parts, floors: bool) -> Allowance:
        """By the limits that are met on average and, with `floors`, by the targets too."""
        if (parts, floors) not in self._allowances:
            shortfalls = self.shortfalls(parts) if floors else self.shortfalls(parts).of_limits_alone
            self._allowances[parts, floors] = shortfalls.allowance(self.histogram.divisible)
        return self._allowances[parts, floors]

    def cost_of_last_action(self, parts: Parts) -> float:
        """For every case that the score decides. A search's cuts add to it."""
        return float(self.cost_of(self.sides.order[-1], parts).sum()) + self.knocked_out_cost(parts)

    def knocked_out_cost(self, parts: Parts) -> float:
        return float((self.problem.knocked_out(parts) * self.problem.coefficients).sum()) + self.knocked_out_overtime(
            parts
        )

    def knocked_out_overtime(self, parts: Parts) -> float:
        """Where the knock-outs alone pass the limit. A fold has its share of that."""
        problem, limit = self.problem, self.limit
        if not (limit and limit.overtime and problem.knock_outs.takes(limit.action)):
            return 0.0
        side = problem.splits.with_part(parts[0])
        pool = problem.everyone.pool(side)
        past = np.maximum(pool.reserved(limit, problem.knock_outs) - pool.slots(limit), 0).sum()
        return float(past * limit.overtime * len(parts) / len(side))

    def shortfalls(self, parts: Parts) -> Shortfalls:
        """Of the first cut. A case that really gets any action but the mildest is counted under the strongest."""
        mildest, strongest = self.sides.order[0], self.sides.order[-1]
        weights = self.weights(parts)

        def flagged_if_asking(action: int) -> Array:
            passed = self.served(action, parts).sums.get(mildest)
            return weights if passed is None else weights - passed[0, self.sides.negative_first]

        if_below_cut = flagged_if_asking(mildest)  # (2, bins): nobody, unless the limit makes flags
        if_above_cut = flagged_if_asking(strongest)
        flagged = at_or_above(if_above_cut - if_below_cut) + if_below_cut.sum(axis=1)[:, None]
        counts = np.zeros((len(self.sides.order), *flagged.shape))
        counts[strongest, self.sides.negative_first] = flagged
        counts[mildest, self.sides.negative_first] = np.maximum(weights.sum(axis=1)[:, None] - flagged, 0)
        spent = None
        if len(by_bin := self._sums(parts, self.layout.spend)):
            spent = np.zeros((len(counts), counts.shape[-1]))
            spent[mildest], spent[strongest] = below(by_bin[0].sum(axis=0)), at_or_above(by_bin[0].sum(axis=0))
        return Shortfalls.over(counts, spent, self.problem, parts)

    def _search_without_limit(self, parts: Parts, cut: int) -> CutSearch:
        """Where the limit makes flags, the cuts from the last case with a place up to `cut` all decide alike.

        A batch with room to spare tells them apart, so that tie is broken by their cost without the limit.
        """
        extra = self._extra_of_passing(parts, self.layout.everyone)
        slack = self._sums(parts, self.layout.slack_without_limit).sum(axis=1)
        has_places = self.deciding_weights(parts).sum(axis=0) > 0
        last_placed = np.flatnonzero(has_places[:cut]).max(initial=-1)
        positions = np.arange(len(has_places) + 1)
        allowed = (last_placed < positions) & (positions <= cut)
        return CutSearch(
            ByCut.as_it_is(extra), ByCut.as_it_is(slack), allowed, hopeful=allowed | (positions == last_placed)
        )

    def cuts(self, parts: Parts, search: CutSearch) -> list[int]:
        cuts = search.cuts()
        return self._search_without_limit(parts, cuts[0]).cuts() if makes_flags(self.limit, self.sides) else cuts

    def round_cuts(self) -> list[float]:
        """The steps of the table of cutoffs. They come from the coarse bins, so that splitting does not move them."""
        # Under a capacity, thresholds among cases that would get no place all give the same.
        weights = replace(self, histogram=self.coarse).deciding_weights(self.problem.splits.judged)
        return round_steps(self.coarse, weights)

    def _cuts_of_tables(self, fixed_cuts: Sequence[float]) -> list[float]:
        """Where no bin may straddle, if the table of cutoffs is to be exact. A 32-bit twin gets a bin of its own."""
        cuts = [*fixed_cuts, *self.round_cuts()]
        strays = [stray for stray, _ in filter(None, map(stray_twin, cuts))]
        return [*cuts, *strays, *(math.nextafter(stray, math.inf) for stray in strays)]

    def _borders_of_tenths(self, bins: Histogram) -> Array:
        """(bins,): those that must hold a single score before the gains are exact."""
        if self.problem.table.rows > _EXACT_TENTHS_ROWS:
            return np.zeros(len(bins.lows), bool)
        return on_borders(replace(self, histogram=bins).weights(self.problem.splits.judged))

    def tabulated(self, fixed_cuts: Sequence[float]) -> "ThresholdCosts":
        """Exact for the tables and at `fixed_cuts`, but not for tuning."""
        histogram = self.histogram.settled(
            lambda bins: np.zeros(len(bins.lows), bool), self._borders_of_tenths, self._cuts_of_tables(fixed_cuts)
        )
        return replace(self, histogram=histogram)

    def settled(self, fixed_cuts: Sequence[float], *, with_tables: bool = False) -> "ThresholdCosts":
        """Exact wherever a tuned rule could cut, at `fixed_cuts` and, if asked, for the tables."""

        def doubtful(histogram: Histogram) -> Array:
            so_far = replace(self, histogram=histogram)
            bins = histogram.straddling(fixed_cuts)
            for parts in self.problem.splits.fits:
                bins |= so_far.doubtful(parts)
            return bins

        for_tables = (self._borders_of_tenths, self._cuts_of_tables(())) if with_tables else (None, [])
        return replace(self, histogram=self.histogram.settled(doubtful, *for_tables))

    def doubtful(self, parts: Parts) -> Array:
        """(bins,): those that must hold a single score before a rule tuned on these parts is exact."""
        problem, divisible = self.problem, self.histogram.divisible
        doubtful = np.zeros(len(divisible), bool)
        has_floors = bool(problem.targets) and problem.first_cut_decides_targets
        if has_floors:
            doubtful |= self.allowance(parts, floors=True).promising
        for floors in {False, has_floors}:
            search = self.search(parts, floors)
            doubtful |= search.doubtful(divisible)
            if search.allowed is not None and problem.capacity and self.limit is None:
                # Priced under the capacity, the first cut tends to fall just where a floor starts to bind.
                doubtful |= search.allowed[:-1] != search.allowed[1:]
            if makes_flags(self.limit, self.sides):
                doubtful |= self._search_without_limit(parts, search.cuts()[0]).doubtful(divisible)
        return doubtful

    def rule(self, parts: Parts, floors: bool = False) -> Bands:
        return self.bands(self.cuts(parts, self.search(parts, floors)))

    def bands(self, cuts: Sequence[int]) -> Bands:
        """Each band starts at the lowest score in it. An action whose band is empty is left out."""
        lows, order = self.histogram.lows, self.sides.order
        if makes_flags(self.limit, self.sides) and cuts[0] == len(lows):
            return Bands(self.score, (UNREACHED,), order)
        thresholds, actions = [], [order[0]]
        for action, (start, stop) in zip(order[1:], pairwise([*cuts, len(lows)]), strict=True):
            if start < stop:
                thresholds.append(float(lows[start]))
                actions.append(action)
        return Bands(self.score, tuple(thresholds), tuple(actions))

    def optimum(self, parts: Parts, floors: bool = False) -> Optimum:
        search = self.search(parts, floors)
        cuts = self.cuts(parts, search)
        return Optimum(
            rule=self.bands(cuts),
            cost=self.cost_of_last_action(parts) + search.least,
            sums=self._sums_by_action(parts, cuts),
            ties=self._tied_thresholds(parts, search, cuts[0]) if len(cuts) == 1 else (),
        )

    def _sums_by_action(self, parts: Parts, cuts: Sequence[int]) -> Array:
        totals = self.problem.knocked_out(parts)
        edges = [0, *cuts, len(self.histogram.lows)]
        for asked, (start, stop) in zip(self.sides.order, pairwise(edges), strict=True):
            band = replace(self, histogram=replace(self.histogram, sums=self.histogram.sums[..., start:stop]))
            for got, sums in band.served(asked, parts).sums.items():
                totals[got] += sums.sum(axis=-1).T
        return totals

    def _tied_thresholds(self, parts: Parts, search: CutSearch, cut: int) -> tuple[float | None, ...]:
        """Those that lost the tie to `cut`, highest first. A bin that decides no case makes no threshold."""
        decides_a_case = self.deciding_weights(parts).sum(axis=0) > 0
        makes_threshold = decides_a_case & ~self.histogram.divisible
        losers = [position for position in search.ties()[::-1] if position < cut and makes_threshold[position]]
        return tuple(self.threshold(position) for position in losers[:_MOST_TIES])

    def threshold(self, position: int) -> float | None:
        """On the score's own scale. None flags nobody."""
        lows = self.histogram.lows
        return self.score.turned(float(lows[position])) if position < len(lows) else None


def _priced(prices: Array, sums: Array) -> Array:
    """From (outcomes, cost terms) and (cost terms, outcomes, bins) to (bins,)."""
    return np.asarray(np.einsum("yj,jyb->b", prices, sums))


def tally_threshold_costs(problem: Problem, sides: Sides, model: Model) -> ThresholdCosts:
    """With no bin split yet."""
    [score] = model.scores
    limit = problem.capacity.limits[0] if problem.capacity and len(sides.order) == 2 else None
    sums, layout = threshold_sums(problem, sides, score, limit)
    keys = [problem.per_case.part_key, problem.per_case.outcome_key]
    are_probabilities = problem.totals.are_probabilities(model.scores)
    coarse = build_histogram(problem.table, score.term, are_probabilities, keys, sums, problem.where)
    return ThresholdCosts(problem, sides, score, limit, layout, coarse=coarse, histogram=coarse)
