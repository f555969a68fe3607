"""This module prices any threshold or bands on the score of a two-outcome problem, from its histogram.

With prices[a, y, j] the problem's coefficients, and sums[j, y, b] the weighted cost term j of outcome y in bin b:

    cost of giving bin b the action a = sum over y and j of prices[a, y, j] sums[j, y, b]

`threshold_sums.py` says what the histogram adds up, `threshold_counts.py` reads it, and `search.py` finds the cheapest
cuts and breaks their ties.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from stakes.analysis.fitting.search import BinSums, ByCut, CutSearch
from stakes.analysis.fitting.threshold_counts import ThresholdCounts, is_all_cutoffs
from stakes.analysis.fitting.threshold_sums import threshold_sums
from stakes.analysis.problem.problem import Model, Problem
from stakes.analysis.problem.splits import Parts
from stakes.analysis.tallies.histogram import Histogram, build_histogram
from stakes.analysis.tallies.table_cuts import on_borders, round_steps
from stakes.backends.table import Array
from stakes.core.constraints import NO_CONSTRAINTS, Constraints
from stakes.core.costs import Sides
from stakes.core.float32 import stray_twin
from stakes.core.rules import UNREACHED, Bands

_MOST_TIES = 20
# With more rows, the bucket on a decile's border is shared like a tie, not split. The error is too small to show,
# and it saves much of a pass.
_EXACT_TENTHS_ROWS = 2_000_000


@dataclass(frozen=True)
class Optimum:
    """This is the cheapest rule of thresholds, with its figures on the tuning rows."""

    rule: Bands
    cost: float
    sums: Array  # (actions, outcomes, cost terms)
    ties: tuple[float | None, ...]  # the other equally cheap thresholds, which flag more


@dataclass(frozen=True)
class ThresholdCosts(ThresholdCounts):
    """This prices the thresholds on one score from a histogram, and finds the cheapest.

    Unless `is_repriced`, the histogram was added up for the problem's own costs.
    """

    is_repriced: bool = False
    # By the judged rows. Every copy shares it, since neither splitting nor other costs move the round cuts.
    known_round_cuts: dict[Parts, list[float]] = field(default_factory=dict, repr=False, compare=False)

    def under(self, problem: Problem) -> "ThresholdCosts":
        """Return a copy that prices the same histogram under another problem's costs, without a pass over the cases.

        Those costs must have the same cost terms, and the same order of actions.
        """
        other = replace(self, problem=problem, is_repriced=True)
        other.cache.share_sums_of(self.cache)
        return other

    def squared_extras(self, parts: Parts) -> Array:
        """Return each bin's sum of (weight x extra cost)^2 over its cases, which is the bootstrap variance of its cost.

        A case's extra cost is what it costs more under the mildest action than under the next.
        """
        [by_outcome] = self._sums(parts, self.layout.square, weight_power=2)
        return np.asarray(
            self._cost_differences[0] ** 2 @ by_outcome if self.layout.is_by_weight else by_outcome.sum(axis=0)
        )

    @cached_property
    def _cost_differences(self) -> Array:
        """The cost coefficients of each action less those of the next stronger one, for the cut between the two.

        The shape is (cuts, cost terms x outcomes).
        """
        steps = -np.diff(self.problem.coefficients[self.sides.order, :, :], axis=0)
        return steps.transpose(0, 2, 1).reshape(len(steps), -1)

    def _extra_and_slack(self, parts: Parts) -> tuple[ByCut, ByCut]:
        """Return the two tables by cut and bin that a `CutSearch` of these rows needs.

        The first has what each bin costs more under the action below the cut than under that above. The second is a
        lower bound on that difference for any subset of the bin's cases.
        """
        steps = self._cost_differences
        if len(self._sums(parts, self.layout.overtime)):
            steps = np.append(steps, [[1 if self.limited_action == self.sides.order[0] else -1]], axis=1)
        extra = ByCut(steps, self._search_sums(parts))
        return extra, self._slack(extra, parts, self.layout.slack)

    def _slack(self, extra: ByCut, parts: Parts, tallied: slice) -> ByCut:
        """Return, by cut and bin, a lower bound on `extra` for any subset of the bin's cases.

        That bounds what a cut inside the bin could save. `extra` is what a bin costs more below a cut than above it.
        For the problem's own per-case costs the bound is read from the histogram's sums at `tallied`. Otherwise, where
        no cost term is negative, the negative differences in cost give it. With constant costs, that is exact.
        """
        if not (self.is_repriced or self.layout.is_by_weight):
            return ByCut.from_table(self._sums(parts, tallied).sum(axis=1))
        if self.problem.totals.has_negative_terms:  # This holds only for cuts between the bins.
            return ByCut.from_table(np.minimum(extra.prices @ extra.sums.rows, 0))
        return ByCut(np.minimum(extra.prices, 0), extra.sums)

    def cost_of(self, action: int, parts: Parts) -> Array:
        """Return the cost of each bin if the rule asks for this action for all its cases, allowing for any limit."""
        served = self.served(action, parts)
        cost = sum(_cost_by_bin(self.problem.coefficients[got], sums) for got, sums in served.sums.items())
        return np.asarray(cost if served.overtime is None else cost + served.overtime)

    def search(self, parts: Parts, kept: Constraints = NO_CONSTRAINTS) -> CutSearch:
        """Return the `CutSearch` for the cheapest thresholds on these rows. It is cached.

        It allows only the cuts that keep the `kept` constraints, or else that come nearest.
        """

        def make() -> CutSearch:
            """Build the search, restricted to the cuts that the constraints allow."""
            search = CutSearch(*self._extra_and_slack(parts))
            if not kept.on_average:
                return search
            feasible = self.feasible_cuts(parts, kept)
            return replace(search, allowed=feasible.allowed, maybe_allowed=feasible.maybe_allowed)

        return self.cache.search(parts, kept.on_average or NO_CONSTRAINTS, make)

    @property
    def tuned_constraints(self) -> Constraints:
        """The constraints within which the `tuned` threshold is found: the limits with two actions, and none with more.

        Targets are never among them.
        """
        return self.problem.constraints.just_limits if len(self.sides.order) == 2 else NO_CONSTRAINTS

    def binding(self, kept: Constraints) -> Constraints:
        """Return those of the `kept` constraints without which the tuning rows would give another cutoff."""
        rows, binding = self.problem.splits.tuning, kept.on_average
        for constraint in kept.on_average:
            if self.search(rows, binding.without(constraint)).cuts() == self.search(rows, kept).cuts():
                binding = binding.without(constraint)
        return binding

    def cost_of_last_action(self, parts: Parts) -> float:
        """Return what these rows cost if the rule asks for the strongest action for every case that the score decides.

        It includes the knocked-out cases and any overtime, but no fixed or staff cost. A search's cuts add to this.
        """
        return float(self.cost_of(self.sides.order[-1], parts).sum()) + self.knocked_out_cost(parts)

    def knocked_out_cost(self, parts: Parts) -> float:
        """Return the cost of the cases in these rows that knock-outs decide, with any overtime that they cause."""
        cost_of_cells = float((self.problem.knocked_out(parts) * self.problem.coefficients).sum())
        return cost_of_cells + self.knocked_out_overtime(parts)

    def knocked_out_overtime(self, parts: Parts) -> float:
        """Return the cost of overtime where the knocked-out cases alone pass a limit. A fold has its share of that."""
        problem, side = self.problem, self.problem.splits.side_holding(parts[0])
        pool, cost = problem.everyone.pool(side), 0.0
        for limit in self.limits if problem.knock_outs else ():
            past = np.maximum(pool.reserved(limit, problem.knock_outs) - pool.slots(limit), 0).sum()
            cost += float(past * (limit.price_cap or 0) * len(parts) / len(side))
        return cost

    def _search_without_limit(self, parts: Parts, cut: int) -> CutSearch:
        """Return a search to break the tie among cuts that decide alike because the milder action's capacity is full.

        Those are the cuts from the last case that it has room for up to `cut`. A batch with room to spare tells them
        apart, so the tie is broken by their cost without the limit.
        """
        everyone = self._sums(parts, self.layout.everyone)
        extra = ByCut(self._cost_differences, BinSums(everyone.reshape(-1, everyone.shape[-1])))
        slack = self._slack(extra, parts, self.layout.slack_without_limit)
        has_places = self.deciding_weights(parts).sum(axis=0) > 0
        last_placed = np.flatnonzero(has_places[:cut]).max(initial=-1)
        positions = np.arange(len(has_places) + 1)
        allowed = (last_placed < positions) & (positions <= cut)
        return CutSearch(extra, slack, allowed, maybe_allowed=allowed | (positions == last_placed))

    def cuts(self, parts: Parts, search: CutSearch) -> list[int]:
        """Return the positions of the search's cheapest cuts, after breaking any tie that a full limit causes."""
        cuts = search.cuts()
        return self._search_without_limit(parts, cuts[0]).cuts() if self.layout.flags_overflow else cuts

    def round_cuts(self) -> list[float]:
        """Return the round thresholds, such as 0.05 and 0.10, that the table of cutoffs lists. They are cached.

        They come from the coarse bins, so that splitting does not move them. A score in bands has one for each band.
        """
        if bands := self.problem.bands_of([self.score]):
            return sorted(map(self.score.turned, bands.values))
        if (judged := self.problem.splits.judged) not in self.known_round_cuts:
            # Under a capacity, thresholds among cases that would get no place all give the same.
            weights = replace(self, histogram=self.coarse).deciding_weights(judged)
            self.known_round_cuts[judged] = round_steps(self.coarse, weights)
        return list(self.known_round_cuts[judged])

    def _cuts_of_tables(self, fixed_cuts: Sequence[float]) -> list[float]:
        """Return the thresholds at which to split bins for an exact table of cutoffs: `fixed_cuts` and the round ones.

        Where a threshold falls between a 32-bit score and the decimal that it stands for, more are added to give that
        score a bin of its own.
        """
        cuts = [*fixed_cuts, *self.round_cuts()]
        strays = [stray for stray, _ in filter(None, map(stray_twin, cuts))]
        return [*cuts, *strays, *(math.nextafter(stray, math.inf) for stray in strays)]

    def _borders_of_tenths(self, bins: Histogram) -> Array:
        """Mark the bins that the border of a decile passes through, which must be split for an exact table of gains.

        In a very large table none is marked, since the error is too small to show.
        """
        if self.problem.table.rows > _EXACT_TENTHS_ROWS:
            return np.zeros(len(bins.lows), bool)
        return on_borders(replace(self, histogram=bins).weights(self.problem.splits.judged))

    def tabulated(self, fixed_cuts: Sequence[float]) -> "ThresholdCosts":
        """Return a copy whose bins are split until the tables of cutoffs and of gains by decile are exact.

        So are the figures at `fixed_cuts`, but the cheapest threshold need not be.
        """
        histogram = self.histogram.settled(
            lambda bins: np.zeros(len(bins.lows), bool), self._borders_of_tenths, self._cuts_of_tables(fixed_cuts)
        )
        return replace(self, histogram=histogram)

    def settled(self, fixed_cuts: Sequence[float], *, with_tables: bool = False) -> "ThresholdCosts":
        """Return a copy whose score bins are split until the cheapest thresholds, final and of each fold, are exact.

        It is also exact at `fixed_cuts` and, if asked, for the tables of cutoffs and gains.
        """
        for_tables = (self._borders_of_tenths, self._cuts_of_tables(())) if with_tables else (None, [])
        return self._split(
            lambda so_far: so_far.histogram.straddling(fixed_cuts) | so_far._doubtful_in_any_fit(), *for_tables
        )

    def settled_under(self, problems: Sequence[Problem]) -> list["ThresholdCosts"]:
        """Return a copy under each problem's costs, with the bins split until its cheapest thresholds are exact.

        The copies share the passes over the cases.
        """
        repriced = [self.under(each) for each in problems]

        def doubtful(so_far: ThresholdCosts) -> Array:
            """Reprice the bins so far under each problem's costs, and mark those that any of them needs split."""
            repriced[:] = [so_far.under(each) for each in problems]
            return np.asarray(np.any([each._doubtful_in_any_fit() for each in repriced], axis=0))

        settled = self._split(doubtful, more_runs=len(problems))
        # Where no bin is left to split, the last round is not followed by another look.
        return [each if each.histogram is settled.histogram else settled.under(each.problem) for each in repriced]

    def _split(
        self,
        doubtful: Callable[["ThresholdCosts"], Array],
        scattered: Callable[[Histogram], Array] | None = None,
        cuts: Sequence[float] = (),
        more_runs: int = 0,
    ) -> "ThresholdCosts":
        """Return a copy with the bins split until none that `doubtful` marks holds several scores.

        The other arguments are those of `Histogram.settled`. The searches of the last round stay in the cache, since
        the fits need the same.
        """
        latest = self

        def with_bins(histogram: Histogram) -> ThresholdCosts:
            """Return a copy with this histogram, reusing the latest copy and its cache if the histogram is the same."""
            nonlocal latest
            if histogram is not latest.histogram:
                latest = replace(self, histogram=histogram)
            return latest

        return with_bins(self.histogram.settled(lambda bins: doubtful(with_bins(bins)), scattered, cuts, more_runs))

    def _doubtful_in_any_fit(self) -> Array:
        """Mark the bins that must hold a single score before the tuned thresholds, final and of each fold,
        are exact.
        """
        problem, splits = self.problem, self.problem.splits
        wanted = [self.tuned_constraints, *([problem.constraints] if is_all_cutoffs(problem) else [])]
        searches = {(splits.tuning, kept.on_average or NO_CONSTRAINTS) for kept in (NO_CONSTRAINTS, *wanted)}
        searches |= {(rows, self.binding(kept) or NO_CONSTRAINTS) for kept in wanted for rows in splits.fits}
        return np.asarray(np.any([self._doubtful(*each) for each in searches], axis=0))

    def _doubtful(self, parts: Parts, kept: Constraints) -> Array:
        """Mark the bins that could hide a better cut for these rows within the `kept` constraints."""
        search, divisible = self.search(parts, kept), self.histogram.divisible
        doubtful = search.doubtful(divisible)
        if kept:
            doubtful |= self.feasible_cuts(parts, kept).may_hide_better
        if self.layout.flags_overflow:
            doubtful |= self._search_without_limit(parts, search.cuts()[0]).doubtful(divisible)
        return doubtful

    def rule(self, parts: Parts, kept: Constraints = NO_CONSTRAINTS) -> Bands:
        """Return the cheapest rule of thresholds on these rows, within the `kept` constraints."""
        return self.bands(self.cuts(parts, self.search(parts, kept)))

    def bands(self, cuts: Sequence[int]) -> Bands:
        """Return the rule that cuts at these bin positions.

        Each band starts at the lowest score in it. An action whose band is empty is left out.
        """
        lows, order = self.histogram.lows, self.sides.order
        if self.layout.flags_overflow and cuts[0] == len(lows):
            return Bands(self.score, (UNREACHED,), order)
        thresholds, actions = [], [order[0]]
        for action, (start, stop) in zip(order[1:], pairwise([*cuts, len(lows)]), strict=True):
            if start < stop:
                thresholds.append(float(lows[start]))
                actions.append(action)
        return Bands(self.score, tuple(thresholds), tuple(actions))

    def optimum(self, parts: Parts, kept: Constraints = NO_CONSTRAINTS) -> Optimum:
        """Return the cheapest thresholds on these rows within the `kept` constraints, with their cost, sums and ties.

        The cost leaves out fixed and staff costs. The sums are by action, outcome and cost term, and the ties are other
        thresholds that are as cheap.
        """
        search = self.search(parts, kept)
        cuts = self.cuts(parts, search)
        return Optimum(
            rule=self.bands(cuts),
            cost=self.cost_of_last_action(parts) + search.least,
            sums=self._sums_by_action(parts, cuts),
            ties=self._tied_thresholds(parts, search, cuts[0]) if len(cuts) == 1 else (),
        )

    def _sums_by_action(self, parts: Parts, cuts: Sequence[int]) -> Array:
        """Return the sums of the cost terms by action and outcome, with the cuts at these bin positions.

        Knocked-out cases are included, and a case that a limit turns away counts under the action that it gets.
        """
        totals = self.problem.knocked_out(parts)
        edges = [0, *cuts, len(self.histogram.lows)]
        for asked, (start, stop) in zip(self.sides.order, pairwise(edges), strict=True):
            for got, sums in self.served(asked, parts).sums.items():
                totals[got] += sums[..., start:stop].sum(axis=-1).T
        return totals

    def _tied_thresholds(self, parts: Parts, search: CutSearch, cut: int) -> tuple[float | None, ...]:
        """Return up to 20 lower thresholds that are as cheap as the one at position `cut`, highest first.

        A bin gives none if it holds several scores, or no case whose action a threshold can change.
        """
        decides_a_case = self.deciding_weights(parts).sum(axis=0) > 0
        makes_threshold = decides_a_case & ~self.histogram.divisible
        losers = [position for position in search.ties()[::-1] if position < cut and makes_threshold[position]]
        return tuple(self.threshold(position) for position in losers[:_MOST_TIES])

    def threshold(self, position: int) -> float | None:
        """Return the threshold at this bin position, on the score's own scale. None means flagging nobody."""
        lows = self.histogram.lows
        return self.score.turned(float(lows[position])) if position < len(lows) else None


def _cost_by_bin(prices: Array, sums: Array) -> Array:
    """Return each bin's cost, from prices by (outcomes, cost terms) and sums by (cost terms, outcomes, bins)."""
    return np.asarray(np.einsum("yj,jyb->b", prices, sums))


def tally_threshold_costs(problem: Problem, sides: Sides, model: Model) -> ThresholdCosts:
    """Add up a model's histogram in one pass, and return its costs by threshold with no bin split yet."""
    [score] = model.scores
    limits = problem.constraints.in_batch.limits if len(sides.order) == 2 else ()
    sums, layout = threshold_sums(problem, sides, score, limits)
    keys = [problem.per_case.part_key, problem.per_case.outcome_key]
    are_probabilities = problem.totals.are_probabilities(model.scores)
    coarse = build_histogram(problem.table, score.term, are_probabilities, keys, sums, problem.where)
    return ThresholdCosts(problem, sides, score, limits, layout, coarse=coarse, histogram=coarse)
