"""This module finds how near each cutoff of a score comes to keeping the constraints."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from stakes.analysis.constraints.room import AmountSums, Room
from stakes.backends.table import Array
from stakes.core import tolerances
from stakes.core.constraints import Target


@dataclass(frozen=True)
class FeasibleCuts:
    """This marks the cutoffs that keep the constraints or, if none does, that have the least `shortfall` from them."""

    shortfall: float
    allowed: Array  # (positions,): where a cutoff has that least shortfall
    maybe_allowed: Array  # (positions,): also where it might have it, if the bin that starts there were split
    may_hide_better: Array  # (bins,): those inside which a cutoff might have a smaller shortfall


@dataclass(frozen=True)
class CutoffTotals:
    """This holds what every cutoff of a score adds to the sums that the constraints bound.

    The last axis of `sums` is the position of the cut. There are two outcomes.
    """

    room: Room
    sums: AmountSums

    @cached_property
    def totals(self) -> Array:
        """The constraints' totals at each cutoff of the score, with shape (constraints, 3, cutoffs).

        The three are a rate's numerator, its denominator, and the denominator weighted once more.
        """
        return self.room.totals(self.sums)

    @cached_property
    def shortfalls(self) -> Array:
        """How far each cutoff is from keeping the constraints, of shape (positions,). Zero means that it keeps them."""
        return self.room.shortfall(self.totals)

    def _least_shortfalls(self, divisible: Array) -> Array:
        """Return a lower bound on how far each cutoff, or any cut inside the bin above it, misses the constraints.

        `divisible` marks the bins that hold more than one score. At its extremes, a cut inside one moves all or none of
        the bin's cases of each outcome.
        """
        room, bins = self.room, np.flatnonzero(divisible & (self.shortfalls[:-1] > 0))

        def corners(sums: Array) -> Array:
            """Return the sums at the four extremes of each bin: with all or none of each outcome's cases flagged."""
            ends = sums.take(bins, axis=-1), sums.take(bins + 1, axis=-1)
            return np.stack([np.stack([x[:, 0], y[:, 1]], axis=1) for x, y in product(ends, repeat=2)], axis=2)

        totals = room.totals({amount: corners(sums) for amount, sums in self.sums.items()})
        chances = None if room.assure is None else room.chances(totals).max(axis=1)
        at_best = self.shortfalls.copy()
        at_best[bins] = room.shortfall_at(room.slacks(totals).max(axis=1), chances, np.ones(len(totals), bool))
        return at_best

    def feasible_cuts(self, divisible: Array) -> FeasibleCuts:
        """Mark the cutoffs that keep the constraints or, if none does, that come nearest.

        The result also marks the bins inside which a cut might do as well or better. Only `divisible` bins, which hold
        several scores, can.
        """
        least, at_best = float(self.shortfalls.min()), self._least_shortfalls(divisible)
        nearest = least * (1 + tolerances.THRESHOLD_COSTS)
        return FeasibleCuts(least, self.shortfalls <= nearest, at_best <= nearest, at_best[:-1] < least)

    def nearest(self, target: Target) -> float | None:
        """Return the target's best rate at any cutoff that keeps all the other constraints.

        It is None if no cutoff keeps them, or if the target has no rate at those that do.
        """
        own = self.room.constraints.index(target)
        rates = self.room.rates(self.totals)[own]
        possible = rates[~np.isnan(rates) & np.delete(self.room.are_kept(self.totals), own, axis=0).all(axis=0)]
        return float(possible.min() if target.is_upper_bound else possible.max()) if len(possible) else None
