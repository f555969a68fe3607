"""How far each rule of a family, such as every threshold, is from keeping the targets.

shortfall = 1 + the largest miss of a target, or of a limit that is met on average, if one is missed
          = the assurance that was asked for, less the chance that all hold, if that is more than zero
          = 0 otherwise
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import Self

import numpy as np

from stakes.analysis.problem.assurance import Evidence, rates, slacks
from stakes.analysis.problem.problem import Problem
from stakes.analysis.problem.splits import Parts
from stakes.backends.table import Array
from stakes.core import tolerances
from stakes.core.records import record
from stakes.core.targets import Target

MISSED = 1.0
_TIMES_THE_CASES = 1.1 ** np.arange(1, 100)


@record
class Allowance:
    """Where the first cut has the least shortfall."""

    shortfall: float
    allowed: Array  # (positions,)
    hopeful: Array  # (positions,): also where it might have, if the bin that starts there were split
    promising: Array  # (bins,): inside which it might have less


@record
class Shortfalls:
    """`counts[action, outcome, position]` is the weight of the cases under the rule at each position.

    `excess` has, for each action that is limited on average, what each rule takes past its room, as a share of all use.
    """

    targets: Sequence[Target]
    counts: Array
    assure: float | None
    evidence: Evidence
    excess: Mapping[int, Array]

    @classmethod
    def over(cls, counts: Array, spent: Array | None, problem: Problem, rows: Parts) -> Self:
        """Of the cases that the knock-outs leave. `spent[action, position]` is needed for a budget."""
        excess = {}
        for limit in problem.realtime.limits if problem.realtime else ():
            used = counts[limit.action].sum(axis=0) if spent is None else spent[limit.action]
            room = problem.average_room(limit, rows) * (1 + tolerances.FILLING_PLACES)
            excess[limit.action] = (used - room) / max(used.max(), tolerances.TINY)
        assure = None if problem.assure is None else float(problem.assure)
        everyone = counts + problem.knocked_out(rows)[..., :1]
        return cls(problem.targets, everyone, assure, problem.evidence(rows), excess)

    @property
    def of_limits_alone(self) -> "Shortfalls":
        return replace(self, targets=(), assure=None)

    def _of(self, candidates: Array, excess: Sequence[Array]) -> Array:
        """`candidates` has shape (actions, outcomes, candidates, positions). Each target takes its best candidate."""
        none = np.zeros(candidates.shape[-1])
        miss = np.max([none, *excess, *(-slacks(target, candidates).max(axis=0) for target in self.targets)], axis=0)
        is_kept = miss <= tolerances.RATES
        shortfalls = np.where(is_kept, none, MISSED + miss)
        if self.assure is not None and self.targets:
            kept = candidates.compress(is_kept, axis=-1)
            chances = [self.evidence.chance(target, kept).max(axis=0) for target in self.targets]
            shortfalls[is_kept] = np.maximum(self.assure - np.prod(chances, axis=0), 0)
        return shortfalls

    @cached_property
    def at_position(self) -> Array:
        return self._of(self.counts[:, :, None], list(self.excess.values()))

    def of_part(self, action: int) -> Array:
        """As `at_position`, for just the targets and limit on one action, which bear their part of the assurance."""
        own = [target for target in self.targets if target.action == action]
        assure = None if self.assure is None or not own else self.assure ** (len(own) / len(self.targets))
        excess = {action: self.excess[action]} if action in self.excess else {}
        return replace(self, targets=own, assure=assure, excess=excess).at_position

    def at_best(self, divisible: Array) -> Array:
        """(positions,): the least that a cut there, or inside the bin that starts there, might have. Two outcomes only.

        At its extremes, such a cut moves all or none of the bin's cases of each outcome.
        """
        bins = np.flatnonzero(divisible & (self.at_position[:-1] > 0))
        here, following = self.counts.take(bins, axis=-1), self.counts.take(bins + 1, axis=-1)
        corners = [np.stack([x[:, 0], y[:, 1]], axis=1) for x, y in product((here, following), repeat=2)]
        least_excess = [np.minimum(each[bins], each[bins + 1]) for each in self.excess.values()]
        at_best = self.at_position.copy()
        at_best[bins] = self._of(np.stack(corners, axis=2), least_excess)
        return at_best

    def allowance(self, divisible: Array) -> Allowance:
        least, at_best = float(self.at_position.min()), self.at_best(divisible)
        nearest = least * (1 + tolerances.THRESHOLD_COSTS)
        return Allowance(least, self.at_position <= nearest, at_best <= nearest, at_best[:-1] < least)

    def nearest(self, target: Target) -> float | None:
        """Its best rate under a rule that keeps all the other targets. None if no rule does, or it has no rate then."""
        own = rates(target, self.counts)
        others = [slacks(other, self.counts) >= -tolerances.RATES for other in self.targets if other != target]
        fits = [each <= tolerances.RATES for each in self.excess.values()]
        possible = own[np.all([~np.isnan(own), *others, *fits], axis=0)]
        return float(possible[target.slack(possible).argmax()]) if len(possible) else None

    def times_the_cases(self) -> float | None:
        """How many times the cases it would take to assure some rule, were its rates to stay as they are."""
        kept = self.counts[..., self.at_position < MISSED]
        chances = (self.evidence.times(x).chance_of_all(self.targets, kept).max(initial=0) for x in _TIMES_THE_CASES)
        return next(
            (float(x) for x, best in zip(_TIMES_THE_CASES, chances, strict=True) if best >= (self.assure or 0)), None
        )
