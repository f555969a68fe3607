"""How near each cutoff of a score comes to keeping the constraints."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from stakes.analysis.constraints.room import AmountSums, Room
from stakes.backends.table import Array
from stakes.core import tolerances
from stakes.core.constraints import Target


@dataclass(frozen=True)
class Allowance:
    """Where a cutoff has the least shortfall."""

    shortfall: float
    allowed: Array  # (positions,)
    hopeful: Array  # (positions,): also where it might have, if the bin that starts there were split
    promising: Array  # (bins,): inside which it might have less


@dataclass(frozen=True)
class Reach:
    """The last axis of `sums` is the position of the cut. There are two outcomes."""

    room: Room
    sums: AmountSums

    @cached_property
    def totals(self) -> Array:
        return self.room.totals(self.sums)

    @cached_property
    def shortfalls(self) -> Array:
        return self.room.shortfall(self.totals)

    def at_best(self, divisible: Array) -> Array:
        """(positions,): the least shortfall that a cut there, or inside the bin that starts there, might have.

        At its extremes, such a cut moves all or none of the bin's cases of each outcome.
        """
        room, bins = self.room, np.flatnonzero(divisible & (self.shortfalls[:-1] > 0))

        def corners(sums: Array) -> Array:
            ends = sums.take(bins, axis=-1), sums.take(bins + 1, axis=-1)
            return np.stack([np.stack([x[:, 0], y[:, 1]], axis=1) for x, y in product(ends, repeat=2)], axis=2)

        totals = room.totals({amount: corners(sums) for amount, sums in self.sums.items()})
        chances = None if room.assure is None else room.chances(totals).max(axis=1)
        at_best = self.shortfalls.copy()
        at_best[bins] = room.shortfall_at(room.slacks(totals).max(axis=1), chances, np.ones(len(totals), bool))
        return at_best

    def allowance(self, divisible: Array) -> Allowance:
        least, at_best = float(self.shortfalls.min()), self.at_best(divisible)
        nearest = least * (1 + tolerances.THRESHOLD_COSTS)
        return Allowance(least, self.shortfalls <= nearest, at_best <= nearest, at_best[:-1] < least)

    def nearest(self, target: Target) -> float | None:
        """Its best rate at a cutoff that keeps all the other constraints. None if none does, or it has no rate."""
        own = self.room.constraints.index(target)
        rates = self.room.rates(self.totals)[own]
        possible = rates[~np.isnan(rates) & np.delete(self.room.are_kept(self.totals), own, axis=0).all(axis=0)]
        return float(possible.min() if target.is_most else possible.max()) if len(possible) else None
