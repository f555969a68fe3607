"""This module holds the constraints as bounds on some rows, and measures how well a policy keeps them.

Every constraint is held as a rate. For a limit that is the places taken for each case. What a policy does is then three
totals for each constraint: the usage, the sum that it is a share of, and that sum weighted once more, which gives
Kish's effective count n. With b the bound, u the typical usage of a case that has any, and d how far the rate is on
the right side of b, the score test with a continuity correction gives the chance that it holds in the long run:

    chance = Phi((d - u / (2 n)) / sqrt(b (u - b) / n))

The chance that several hold is taken as the product of theirs.
"""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from statistics import NormalDist
from typing import Self

import numpy as np

from stakes.analysis.problem.problem import Problem
from stakes.analysis.problem.splits import Parts
from stakes.backends.table import Array
from stakes.core import tolerances
from stakes.core.constraints import Constraint, Constraints, Limit, Usage
from stakes.core.expression import Expression

# The positions on the totals' second axis: the usage, the sum that it is a share of, and that sum weighted again.
USED, AMONG, SQUARES = range(3)
# A shortfall of this or more means that a bound is missed. A smaller one means that it is kept, but not surely enough.
MISSED = 1.0
# The slack of a rate that no case counts towards, where that misses the bound. It is worse than any real rate's.
_FAR_SHORT = -2.0
# The factors on the number of cases that `sample_factor_needed` tries.
_TIMES_THE_CASES = 1.1 ** np.arange(1, 100)

# By amount, its weighted sum over the cases of each action and outcome. Further axes are for several policies.
AmountSums = Mapping[Expression, Array]


@dataclass(frozen=True)
class Room:
    """This holds each constraint as a bound on a rate, and tests a policy's totals against those bounds.

    Each array has an entry for each constraint. Totals have shape (constraints, 3, ...): the usage, the sum that it is
    a share of, and that sum weighted once more. Any further axes are for several policies.
    """

    constraints: tuple[Constraint, ...]
    bounds: Array
    signs: Array  # 1 where the bound is the most that is allowed, and -1 where it is the least
    units: Array  # u
    scales: Array  # about what the sum that the rate is a share of would be, were every case in it
    caps: Array  # the price at which the bound can be passed; infinite if it cannot
    is_assured: Array  # whether `assure` is about it
    assure: float | None
    effective_weights: (
        Array  # (constraints, outcomes): what the sum that the rate is a share of is weighted by once more
    )
    fixed: Array  # (constraints, 3): the totals of the cases that are not in the sums, which every policy adds

    @classmethod
    def of(cls, problem: Problem, rows: Parts, constraints: Constraints) -> Self:
        """Return the constraints as bounds on rates over these rows, against which a policy's totals can be tested.

        Cases that no rule decides, being knocked out or without an outcome, are in the fixed totals that every policy
        adds.
        """
        own, everyone = tuple(constraints), problem.everyone
        sizes = [[max(problem.typical_size(x.amount) for x in cells) for cells in (c.usage, c.among)] for c in own]
        of_usage, of_among = np.maximum(np.reshape(sizes, (-1, 2)), tolerances.TINY).T
        room = cls(
            own,
            bounds=np.array([_bound_as_rate(everyone, rows, each) for each in own]),
            signs=np.array([1.0 if each.is_upper_bound else -1.0 for each in own]),
            units=of_usage / of_among,
            scales=of_among * everyone.totals.sizes(rows).sum(),
            caps=np.array([np.inf if each.price_cap is None else float(each.price_cap) for each in own]),
            is_assured=np.array([each in constraints.targets for each in own], bool),
            assure=None if constraints.assure is None else float(constraints.assure),
            effective_weights=np.outer(of_among, problem.effective_weights(rows)),
            fixed=np.zeros((len(own), 3)),
        )
        knocked_out = room.totals({x: problem.knocked_out_amount(x, rows) for x in constraints.amounts})
        return replace(room, fixed=knocked_out + room._totals_of_unseen(problem, rows, constraints))

    def _totals_of_unseen(self, problem: Problem, rows: Parts, constraints: Constraints) -> Array:
        """Return what the cases without outcomes add to each constraint's totals, with shape (constraints, 3).

        They count only towards a target that needs no outcome. A limit's capacity already allows for them.
        """
        mix = problem.everyone.totals.sizes(rows) / problem.everyone.totals.sizes(rows).sum()
        totals = self.totals({x: np.outer(problem.unseen_amount(x, rows), mix) for x in constraints.amounts})
        counts_them = [all(x.outcome is None for x in (*each.usage, *each.among)) for each in self.constraints]
        return np.asarray(totals * (self.is_assured & np.array(counts_them, bool))[:, None])

    def cells(self) -> Iterator[tuple[int, int, Usage, Array]]:
        """Yield each summand of the constraints' totals, as (constraint's index, total, usage, factor by outcome).

        The totals are a rate's numerator, its denominator, and the denominator weighted once more. A usage names the
        action and the amount that are counted.
        """
        outcomes = np.arange(self.effective_weights.shape[1])
        for position, constraint in enumerate(self.constraints):
            for total, usages in ((USED, constraint.usage), (AMONG, constraint.among), (SQUARES, constraint.among)):
                for usage in usages:
                    counts = np.ones(len(outcomes)) if usage.outcome is None else 1.0 * (outcomes == usage.outcome)
                    yield (
                        position,
                        total,
                        usage,
                        counts * self.effective_weights[position] if total == SQUARES else counts,
                    )

    def totals(self, sums: AmountSums) -> Array:
        """Return each constraint's three totals: its rate's numerator, denominator, and denominator weighted once more.

        `sums` has each amount's sum by action and outcome, and the `fixed` totals are added. The shape is (constraints,
        3), and then any further axes of the sums.
        """
        shape = next(iter(sums.values())).shape[2:]
        totals = np.zeros((len(self.constraints), 3, *shape)) + _along(self.fixed, 2 + len(shape))
        for position, total, usage, factors in self.cells():
            totals[position, total] += np.tensordot(factors, sums[usage.amount][usage.action], 1)
        return totals

    def rates(self, totals: Array) -> Array:
        """Return each constraint's rate, such as a precision, from the numerator and the denominator in `totals`.

        It is NaN where no case counts towards it.
        """
        is_anyone = totals[:, AMONG] > tolerances.RATES * _along(self.scales, totals.ndim - 1)
        return np.where(is_anyone, totals[:, USED] / np.where(is_anyone, totals[:, AMONG], 1), np.nan)

    def slacks(self, totals: Array) -> Array:
        """Return how far each constraint's rate is inside its bound, in units of a typical case's usage.

        A miss is negative.
        """
        rates = self.rates(totals)
        bounds, scaling = (_along(each, rates.ndim) for each in (self.bounds, self.signs / self.units))
        of_nobody = np.array([1.0 if each.is_kept_without_cases else _FAR_SHORT for each in self.constraints])
        return np.where(np.isnan(rates), _along(of_nobody, rates.ndim), (bounds - rates) * scaling)

    def are_kept(self, totals: Array) -> Array:
        """Return whether each constraint's bound is kept at these totals."""
        return np.asarray(self.slacks(totals) >= -tolerances.RATES)

    def cases(self, totals: Array) -> Array:
        """Return Kish's effective number of cases in the denominator of each constraint's rate, from its `totals`."""
        squares = np.maximum(totals[:, SQUARES], tolerances.TINY)
        return np.asarray(np.maximum(totals[:, AMONG] ** 2 / squares, tolerances.TINY))

    def chances(self, totals: Array) -> Array:
        """Return the chance that each bound holds in the long run, by a score test on these totals."""
        cases, slacks = self.cases(totals), self.slacks(totals)
        bounds = _along(np.clip(self.bounds / self.units, 0, 1), cases.ndim)
        with np.errstate(divide="ignore", over="ignore", invalid="ignore"):
            z = (slacks - 0.5 / cases) / np.sqrt(bounds * (1 - bounds) / cases)
        # That a rule gave the action to none of these cases says nothing of those that it gives it to later.
        chances = np.where(np.isnan(self.rates(totals)), 0.0, np.interp(np.nan_to_num(z), *_normal_curve()))
        return np.where(bounds == _along(self.signs > 0, cases.ndim), 1.0, chances)

    def shortfall(self, totals: Array, among: Array | None = None) -> Array:
        """Return how far a policy with these totals is from keeping the constraints, or just those that `among` marks.

        It is zero if it keeps them. If a bound is missed it is `MISSED` plus the largest miss. Otherwise it is how far
        the chance that they hold on new cases falls below the required chance, `assure`.
        """
        among = np.ones(len(self.constraints), bool) if among is None else among
        chances = None if self.assure is None else self.chances(totals)
        return self.shortfall_at(self.slacks(totals), chances, among)

    def shortfall_at(self, slacks: Array, chances: Array | None, among: Array) -> Array:
        """Return how far a policy is from keeping the constraints that `among` marks, given their slacks and chances.

        If a bound is missed it is `MISSED` plus the largest miss. Otherwise it is how far the chance that they hold on
        new cases falls below the required chance, `assure`, and so is zero if they are kept surely enough.
        """
        miss = np.max(-slacks[among], axis=0, initial=0)
        unsure: Array = np.zeros_like(miss)
        if self.assure is not None and chances is not None and (among & self.is_assured).any():
            # The others take a small part of the margin. If they need more, they must be kept in their own right.
            of_others = np.maximum(chances[~among & self.is_assured].prod(axis=0), self.assure**0.25)
            unsure = np.maximum(self.assure - chances[among & self.is_assured].prod(axis=0) * of_others, 0)
        return np.where(miss > tolerances.RATES, MISSED + miss, unsure)

    def excess(self, totals: Array, among: Array) -> Array:
        """Return how far each constraint's usage is past its bound, in cases or money. Any slack makes it negative.

        Where the targets must hold with the chance `assure`, those that `among` marks each add an equal part of the
        safety margin.
        """
        excess = self.signs * (totals[:, USED] - self.bounds * totals[:, AMONG])
        if self.assure is None or not (is_assured := among & self.is_assured).any():
            return np.asarray(excess)
        z = NormalDist().inv_cdf(self.assure ** (1 / is_assured.sum()))
        cases, bounds = np.maximum(self.cases(totals), 1), np.clip(self.bounds / self.units, 0, 1)
        margins = (z * np.sqrt(bounds * (1 - bounds) / cases) + 0.5 / cases) * self.units
        return np.asarray(excess + is_assured * margins * totals[:, AMONG])

    def sample_factor_needed(self, totals: Array) -> float | None:
        """Return how many times as many cases some policy would need to keep the targets with the chance `assure`.

        `totals` ends in an axis of policies, whose rates are taken to stay the same. It is None if no factor that is
        tried, up to about 12,000, is enough.
        """
        kept = totals[..., self.are_kept(totals).all(axis=0)]
        for factor in _TIMES_THE_CASES:
            chances = self.chances(kept * np.array([1, 1, 1 / factor])[:, None])
            if chances[self.is_assured].prod(axis=0).max(initial=0) >= (self.assure or 0):
                return float(factor)
        return None


def _bound_as_rate(problem: Problem, rows: Parts, constraint: Constraint) -> float:
    """Return the constraint's bound as a rate: a target's own bound, or a limit's capacity per case.

    A fold has as much capacity per case as all the tuning rows have.
    """
    if not isinstance(constraint, Limit):
        return float(constraint.bound)
    side = problem.splits.side_holding(rows[0])
    places = problem.pool(side).slots(constraint).sum() * (1 + tolerances.FILLING_PLACES)
    return float(places / problem.totals.sizes(side).sum())


def _along(values: Array, dimensions: int) -> Array:
    """Append axes of length 1, so that the values line up with the first axes of an array of so many dimensions."""
    return values.reshape(*values.shape, *[1] * (dimensions - values.ndim))


@cache
def _normal_curve() -> tuple[Array, Array]:
    """Return a grid of z and the standard normal distribution function there. SciPy's would be slow to import."""
    zs = np.linspace(-8, 8, 3201)
    return zs, np.array([math.erfc(-z / math.sqrt(2)) / 2 for z in zs])
