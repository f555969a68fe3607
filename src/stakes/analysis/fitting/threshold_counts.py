"""What each bin of a score holds, and which cuts keep the targets. None of it depends on the costs' values."""

from collections.abc import Mapping
from functools import cached_property, reduce

import numpy as np

from stakes.analysis.fitting.search import BinSums
from stakes.analysis.fitting.shortfalls import Allowance, Shortfalls
from stakes.analysis.fitting.threshold_sums import SumLayout, turns_away, weight_among
from stakes.analysis.problem.problem import Problem
from stakes.analysis.problem.splits import Parts
from stakes.analysis.tallies.histogram import Histogram, at_or_above, below
from stakes.backends.table import Array
from stakes.core.capacity import Limit
from stakes.core.costs import Sides
from stakes.core.records import record
from stakes.core.rules import Score


@record
class Served:
    """What each bin really gets, under the limit, if the rule asks for one action for all its cases."""

    sums: Mapping[int, Array]  # by the action that is got, (cost terms, outcomes, bins)
    overtime: Array | None = None  # (bins,): the cost of the cases past the limit


class _Known:
    """What was worked out for each set of rows. It holds for any costs of the same terms."""

    def __init__(self) -> None:
        self.sums: dict[tuple[Parts, int, int, int], Array] = {}
        self.at_stake: dict[Parts, BinSums] = {}
        self.allowances: dict[tuple[Parts, bool], Allowance] = {}


@record
class ThresholdCounts:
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

    @cached_property
    def _known(self) -> _Known:
        return _Known()

    def _sums(self, parts: Parts, which: slice, weight_power: int = 1) -> Array:
        """(terms, outcomes, bins), over these parts and in the population's mix. `which` comes from the layout."""
        if (key := (parts, which.start, which.stop, weight_power)) not in self._known.sums:
            total: Array = reduce(np.add, (self.histogram.sums[which, part] for part in parts))
            if self.problem.shares is not None:
                total = total * self.problem.population.factors(parts)[:, None] ** weight_power
            self._known.sums[key] = total
        return self._known.sums[key]

    def weights(self, parts: Parts) -> Array:
        """(2, bins): the negatives and then the positives."""
        return self._sums(parts, self.layout.everyone)[0, self.sides.negative_first]

    def counts(self, parts: Parts) -> Array:
        """As `weights`, but the number of cases, whatever they weigh."""
        which = weight_among(self.layout.everyone) if self.problem.weight_column is None else self.layout.count
        return self._sums(parts, which, weight_power=0)[0, self.sides.negative_first]

    def _deciding(self, parts: Parts) -> Array:
        """(cost terms, outcomes, bins), of just the cases whose action a threshold can change."""
        return self._sums(parts, self.layout.placed if turns_away(self.limit) else self.layout.everyone)

    def deciding_weights(self, parts: Parts) -> Array:
        """As `weights`, of those cases."""
        return self._deciding(parts)[0, self.sides.negative_first]

    def _at_stake(self, parts: Parts) -> BinSums:
        """A row for each cost term and outcome of those cases and, with overtime, a last for what that would cost."""
        if parts not in self._known.at_stake:
            rows = self._deciding(parts).reshape(-1, len(self.histogram.lows))
            if self.limit and (overtime := self.served(self.limit.action, parts).overtime) is not None:
                rows = np.vstack([rows, overtime])
            self._known.at_stake[parts] = BinSums(rows)
        return self._known.at_stake[parts]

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

    def allowance(self, parts: Parts, floors: bool) -> Allowance:
        """By the limits that are met on average and, with `floors`, by the targets too."""
        if (parts, floors) not in self._known.allowances:
            shortfalls = self.shortfalls(parts) if floors else self.shortfalls(parts).of_limits_alone
            self._known.allowances[parts, floors] = shortfalls.allowance(self.histogram.divisible)
        return self._known.allowances[parts, floors]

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
