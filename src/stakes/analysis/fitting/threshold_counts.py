"""This module reads what each bin of a score holds, and which cuts keep the constraints.

None of it depends on the values of the costs.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import reduce

import numpy as np

from stakes.analysis.constraints.room import Room
from stakes.analysis.fitting.cutoff_reach import CutoffTotals, FeasibleCuts
from stakes.analysis.fitting.search import BinSums
from stakes.analysis.fitting.threshold_cache import ThresholdCache
from stakes.analysis.fitting.threshold_sums import SumLayout, weight_slice
from stakes.analysis.problem.problem import Problem
from stakes.analysis.problem.splits import Parts
from stakes.analysis.tallies.histogram import Histogram, at_or_above, below
from stakes.backends.table import Array
from stakes.core.constraints import ONE, Constraints, Limit
from stakes.core.costs import Sides
from stakes.core.rules import Score


@dataclass(frozen=True)
class Served:
    """This is what each bin really gets, under the limit, if the rule asks for one action for all its cases."""

    sums: Mapping[int, Array]  # by the action that is got, (cost terms, outcomes, bins)
    overtime: Array | None = None  # (bins,): the cost of the cases past the limit


@dataclass(frozen=True)
class ThresholdCounts:
    """This reads the sums of one score's histogram for any set of rows.

    `limits` are those of a batch that the sums allow for, which they can only where there are two actions. `coarse` is
    the histogram before any bin was split. The sums of both have shape (terms, parts, outcomes, bins).
    """

    problem: Problem
    sides: Sides
    score: Score
    limits: tuple[Limit, ...]
    layout: SumLayout
    coarse: Histogram
    histogram: Histogram
    cache: ThresholdCache = field(default_factory=ThresholdCache, init=False, repr=False, compare=False)

    def _sums(self, parts: Parts, which: slice, weight_power: int = 1) -> Array:
        """Return some of the histogram's sums over these parts of the rows, with shape (terms, outcomes, bins).

        `which` is a slice from the `layout`. The sums are reweighted to the population's mix of outcomes, for which
        `weight_power` is the power of the weight in them. They are cached.
        """
        if (key := (parts, which.start, which.stop, weight_power)) not in self.cache.sums:
            total: Array = reduce(np.add, (self.histogram.sums[which, part] for part in parts))
            if self.problem.shares is not None:
                total = total * self.problem.population.factors(parts)[:, None] ** weight_power
            self.cache.sums[key] = total
        return self.cache.sums[key]

    def weights(self, parts: Parts) -> Array:
        """Return the weight of the negatives and of the positives in each bin, with shape (2, bins)."""
        return self._sums(parts, self.layout.everyone)[0, self.sides.negative_first]

    def counts(self, parts: Parts) -> Array:
        """Return the number of negatives and of positives in each bin, whatever they weigh, with shape (2, bins)."""
        which = weight_slice(self.layout.everyone) if self.problem.sampling_weight is None else self.layout.count
        return self._sums(parts, which, weight_power=0)[0, self.sides.negative_first]

    def _deciding(self, parts: Parts) -> Array:
        """Return the sums of just the cases whose action a threshold can change, by (cost terms, outcomes, bins).

        That is all the cases or, under a limit that turns some away, those that there would be room for.
        """
        return self._sums(parts, self.layout.placed if self.layout.turns_away else self.layout.everyone)

    def deciding_weights(self, parts: Parts) -> Array:
        """Return the weight of the negatives and positives whose action a threshold can change, with shape
        (2, bins).
        """
        return self._deciding(parts)[0, self.sides.negative_first]

    def _search_sums(self, parts: Parts) -> BinSums:
        """Return the sums by bin that the search for thresholds multiplies by the costs. They are cached.

        They are of the cases whose action a threshold can change. There is a row for each cost term and outcome and,
        with overtime, a last one for what that would cost.
        """
        if parts not in self.cache.search_sums:
            rows = self._deciding(parts).reshape(-1, len(self.histogram.lows))
            if len(overtime := self._sums(parts, self.layout.overtime)):
                rows = np.vstack([rows, overtime.sum(axis=1)])
            self.cache.search_sums[parts] = BinSums(rows)
        return self.cache.search_sums[parts]

    @property
    def limited_action(self) -> int | None:
        """The action whose capacity in each batch the histogram's sums allow for, or None if there is none."""
        return self.limits[0].actions[0] if self.limits else None

    def served(self, action: int, parts: Parts) -> Served:
        """Return each score bin's sums by the action that its cases really get, if the rule asks for `action` for all.

        A limit may turn some away to the other action. Any cost of overtime, by bin, is returned too.
        """
        everyone = self._sums(parts, self.layout.everyone)
        if action != self.limited_action:
            return Served({action: everyone})
        overtime = self._sums(parts, self.layout.overtime)
        return Served(
            self._by_action_received(action, everyone, self._deciding(parts)),
            overtime[0].sum(0) if len(overtime) else None,
        )

    def _by_action_received(self, asked: int, everyone: Array, placed: Array) -> dict[int, Array]:
        """Divide some sums by the action that the cases get when the rule asks for `asked`, which a limit may refuse.

        `everyone` has the sums of all the cases, and `placed` those of the cases that the limit has room for. The rest
        get the other action.
        """
        if asked == self.limited_action and self.layout.turns_away:
            return {asked: placed, 1 - asked: everyone - placed}
        return {asked: everyone}

    def feasible_cuts(self, parts: Parts, kept: Constraints) -> FeasibleCuts:
        """Return the cutoffs that keep the `kept` constraints on these rows, or else come nearest. They are cached."""
        if (key := (parts, kept.on_average)) not in self.cache.feasible_cuts:
            self.cache.feasible_cuts[key] = self.cutoff_totals(parts, kept).feasible_cuts(self.histogram.divisible)
        return self.cache.feasible_cuts[key]

    def cutoff_totals(self, parts: Parts, kept: Constraints) -> CutoffTotals:
        """Return, for every cutoff between two actions, the sums that the `kept` constraints bound on these rows.

        Only the constraints on all the cases together count, and not limits that are kept by ranking each batch.
        """
        sums = {}
        for amount in kept.on_average.amounts:
            if amount == ONE:
                everyone, placed = self._sums(parts, self.layout.everyone)[0], self._deciding(parts)[0]
            else:
                everyone, placed = self._sums(parts, self.layout.amounts[amount])[[0, -1]]
            sums[amount] = np.zeros((2, 2, len(self.histogram.lows) + 1))
            for asked, on_its_side in zip(self.sides.order, (below, at_or_above), strict=True):
                for got, by_bin in self._by_action_received(asked, everyone, placed).items():
                    sums[amount][got] += on_its_side(by_bin)
        return CutoffTotals(Room.of(self.problem, parts, kept.on_average), sums)


def is_all_cutoffs(problem: Problem) -> bool:
    """Return whether the cheapest rule within the constraints is sure to be a single threshold on the score.

    That takes two actions and two outcomes, costs and constraints that read no column, and no bound on an average that
    can be passed at a price.
    """
    constraints = problem.constraints
    is_by_score = problem.sides is not None and not (problem.costs.columns or constraints.columns)
    return is_by_score and len(problem.costs.actions) == 2 and all(x.price_cap is None for x in constraints.on_average)
