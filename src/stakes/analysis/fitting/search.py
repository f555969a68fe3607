"""The cheapest cuts of a histogram, and the bins that could still hide cheaper ones."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

import numpy as np

from stakes.analysis.tallies.histogram import at_or_above
from stakes.backends.table import Array
from stakes.core import tolerances

# The precision of flagging nobody: further from a floor than any real rate.
_UNDEFINED = -1.0


@dataclass(frozen=True)
class CutSearch:
    """Cut k parts the k-th action from the next. A cut at position i gives the bins from i on the later action.

    `extra[k, i]` is what bin i costs more under the k-th action than under the next; `slack[k, i]` adds up just
    its cases for which that is negative. `allowed` says where the first cut may fall, and `hopeful` in which bins.
    """

    extra: Array
    slack: Array
    allowed: Array | None = None
    hopeful: Array | None = None

    @cached_property
    def running(self) -> Array:
        """By cut and position: the cost, apart from a constant, that the cut adds there."""
        running = np.zeros((len(self.extra), self.extra.shape[1] + 1))
        running[:, 1:] = np.cumsum(self.extra, axis=1, dtype=np.longdouble)
        return running

    @cached_property
    def tolerance(self) -> float:
        return tolerances.THRESHOLD_COSTS * float(np.abs(self.extra).sum() + 2 * np.abs(self.slack).sum())

    @cached_property
    def _forward(self) -> list[Array]:
        return _chain(self.running, self.allowed)

    @cached_property
    def least(self) -> float:
        return float(self._forward[-1].min())

    def cuts(self) -> list[int]:
        """Of equally cheap cuts, the highest."""
        cuts, stop = [], None
        for costs in reversed(self._forward):
            cuts.append(int(np.flatnonzero(costs[:stop] <= costs[:stop].min() + self.tolerance)[-1]))
            stop = cuts[-1] + 1
        return cuts[::-1]

    def ties(self) -> Array:
        """With one cut, every position that is as cheap as the best."""
        return np.flatnonzero(self._forward[0] <= self.least + self.tolerance)

    def doubtful(self, divisible: Array) -> Array:
        """The bins in or just above which a cut could be as cheap as the best."""
        bounds = self.running.copy()
        bounds[:, :-1] += self.slack * divisible
        forward = _chain(bounds, self.hopeful)
        rest, found = np.zeros(bounds.shape[1]), np.zeros(bounds.shape[1], bool)
        for cut in reversed(range(len(bounds))):
            found |= (forward[cut] + rest <= self.least + self.tolerance) & (forward[cut] < np.inf)
            rest = np.minimum.accumulate((bounds[cut] + rest)[::-1])[::-1]
        matters = (self.extra != 0).any(axis=0) | (self.slack != 0).any(axis=0)
        if self.allowed is not None and self.hopeful is not None:
            matters |= self.hopeful[:-1] & ~self.allowed[1:]
        return np.asarray(found[:-1] & matters)


def _chain(costs: Array, allowed: Array | None) -> list[Array]:
    """For each cut and position, the least cost of it and the cuts before it."""
    chain = [costs[0] if allowed is None else np.where(allowed, costs[0], np.inf)]
    for row in costs[1:]:
        chain.append(row + np.minimum.accumulate(chain[-1]))
    return chain


def floor_shortfalls(floors: Mapping[str, Fraction], gained: Array, base: Array, sizes: Array) -> tuple[Array, Array]:
    """How far a cut at each position falls below the floors, at worst; and the least that a cut in that bin might.

    Zero keeps them. Each array is by outcome, negative first: what a bin adds to the flagged cases, how many are
    flagged with no bin, and how many there are.
    """
    fp, tp = at_or_above(gained) + base[:, None]

    def shortfall(false: Array) -> Array:
        pairs = {
            "sensitivity": (tp, sizes[1]),
            "specificity": (sizes[0] - false, sizes[0]),
            "precision": (tp, tp + false),
        }
        worst = np.zeros(len(tp))
        for name, floor in floors.items():
            top, bottom = pairs[name]
            rate = np.divide(top, bottom, out=np.full(len(tp), _UNDEFINED), where=bottom > 0)
            worst = np.maximum(worst, float(floor) - rate)
        return np.where(worst > tolerances.RATES, worst, 0.0)

    exact = shortfall(fp)
    return exact, np.minimum(exact, shortfall(np.append(fp[1:], fp[-1])))
