"""What each bin of a score holds, and which cuts keep the constraints. None of it depends on the costs' values."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import reduce

import numpy as np

from stakes.analysis.constraints.room import Room
from stakes.analysis.fitting.cutoff_reach import Allowance, Reach
from stakes.analysis.fitting.search import BinSums
from stakes.analysis.fitting.threshold_cache import ThresholdCache
from stakes.analysis.fitting.threshold_sums import SumLayout, weight_among
from stakes.analysis.problem.problem import Problem
from stakes.analysis.problem.splits import Parts
from stakes.analysis.tallies.histogram import Histogram, at_or_above, below
from stakes.backends.table import Array
from stakes.core.constraints import ONE, Constraints, Limit
from stakes.core.costs import Sides
from stakes.core.rules import Score


@dataclass(frozen=True)
class Served:
    """What each bin really gets, under the limit, if the rule asks for one action for all its cases."""

    sums: Mapping[int, Array]  # by the action that is got, (cost terms, outcomes, bins)
    overtime: Array | None = None  # (bins,): the cost of the cases past the limit


@dataclass(frozen=True)
class ThresholdCounts:
    """`limits` are those of a batch that the sums allow for, which they can only where there are two actions.

    `coarse` is the histogram before any bin was split. The sums of both have shape (terms, parts, outcomes, bins).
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
        """(terms, outcomes, bins), over these parts and in the population's mix. `which` comes from the layout."""
        if (key := (parts, which.start, which.stop, weight_power)) not in self.cache.sums:
            total: Array = reduce(np.add, (self.histogram.sums[which, part] for part in parts))
            if self.problem.shares is not None:
                total = total * self.problem.population.factors(parts)[:, None] ** weight_power
            self.cache.sums[key] = total
        return self.cache.sums[key]

    def weights(self, parts: Parts) -> Array:
        """(2, bins): the negatives and then the positives."""
        return self._sums(parts, self.layout.everyone)[0, self.sides.negative_first]

    def counts(self, parts: Parts) -> Array:
        """As `weights`, but the number of cases, whatever they weigh."""
        which = weight_among(self.layout.everyone) if self.problem.weight_column is None else self.layout.count
        return self._sums(parts, which, weight_power=0)[0, self.sides.negative_first]

    def _deciding(self, parts: Parts) -> Array:
        """(cost terms, outcomes, bins), of just the cases whose action a threshold can change."""
        return self._sums(parts, self.layout.placed if self.layout.turns_away else self.layout.everyone)

    def deciding_weights(self, parts: Parts) -> Array:
        """As `weights`, of those cases."""
        return self._deciding(parts)[0, self.sides.negative_first]

    def _at_stake(self, parts: Parts) -> BinSums:
        """A row for each cost term and outcome of those cases and, with overtime, a last for what that would cost."""
        if parts not in self.cache.search_sums:
            rows = self._deciding(parts).reshape(-1, len(self.histogram.lows))
            if len(overtime := self._sums(parts, self.layout.overtime)):
                rows = np.vstack([rows, overtime.sum(axis=1)])
            self.cache.search_sums[parts] = BinSums(rows)
        return self.cache.search_sums[parts]

    @property
    def limited_action(self) -> int | None:
        return self.limits[0].actions[0] if self.limits else None

    def served(self, action: int, parts: Parts) -> Served:
        everyone = self._sums(parts, self.layout.everyone)
        if action != self.limited_action:
            return Served({action: everyone})
        overtime = self._sums(parts, self.layout.overtime)
        return Served(self._got(action, everyone, self._deciding(parts)), overtime[0].sum(0) if len(overtime) else None)

    def _got(self, asked: int, everyone: Array, placed: Array) -> dict[int, Array]:
        """By the action that the cases get when they ask for this one, their part of some sums."""
        if asked == self.limited_action and self.layout.turns_away:
            return {asked: placed, 1 - asked: everyone - placed}
        return {asked: everyone}

    def allowance(self, parts: Parts, kept: Constraints) -> Allowance:
        if (key := (parts, kept.on_average)) not in self.cache.allowances:
            self.cache.allowances[key] = self.reach(parts, kept).allowance(self.histogram.divisible)
        return self.cache.allowances[key]

    def reach(self, parts: Parts, kept: Constraints) -> Reach:
        """Of each cutoff between two actions, for those of the constraints that are kept on average."""
        sums = {}
        for amount in kept.on_average.amounts:
            if amount == ONE:
                everyone, placed = self._sums(parts, self.layout.everyone)[0], self._deciding(parts)[0]
            else:
                everyone, placed = self._sums(parts, self.layout.amounts[amount])[[0, -1]]
            sums[amount] = np.zeros((2, 2, len(self.histogram.lows) + 1))
            for asked, on_its_side in zip(self.sides.order, (below, at_or_above), strict=True):
                for got, by_bin in self._got(asked, everyone, placed).items():
                    sums[amount][got] += on_its_side(by_bin)
        return Reach(Room.of(self.problem, parts, kept.on_average), sums)


def is_all_cutoffs(problem: Problem) -> bool:
    """Whether the cheapest rule within the constraints is sure to be a cutoff that keeps them all.

    That takes two actions, nothing but the score that differs from case to case, and no bound that can be bought off.
    """
    constraints = problem.constraints
    is_by_score = problem.sides is not None and not (problem.costs.columns or constraints.columns)
    return is_by_score and len(problem.costs.actions) == 2 and all(x.price_cap is None for x in constraints.on_average)
