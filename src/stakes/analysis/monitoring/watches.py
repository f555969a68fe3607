"""Tests a measure over runs of periods, in a way that can be repeated every period without crying wolf.

Each look tests the last period, the last two, and so on. A run sets off an alarm only if the measure is both beyond
chance and large enough to matter. `benchmarks/monitor_alarms.py` measures how often that happens, rightly and wrongly.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from stakes.analysis.monitoring.reference import Reference
from stakes.backends.table import Array
from stakes.core import tolerances
from stakes.core.results.monitoring import Every

# A PSI from this up is the field's usual mark of a shift that matters.
MATERIAL_PSI = 0.1
# An alarm stands while this share remains of the rise that sets one off.
_TO_STAND = 2 / 3
# A fall shows a recovery from this many standard errors. It is more than usual, as the run was picked for being high.
_TO_RECOVER = 3
# It takes this many periods to tell how much more than by chance they differ.
_FEWEST_FOR_DISPERSION = 8
# The median of a squared normal variable, and its relative error when it is estimated from one value.
_MEDIAN_SQUARE, _ERROR_OF_MEDIAN = 0.455, 2.3


class Looks(NamedTuple):
    """This says how a measure is tested: by how many standard errors, and over at most how many periods."""

    z: float
    longest: int

    @property
    def lead_in(self) -> int:
        """The number of periods, about two months, against which a sudden change is measured."""
        return self.longest // 4


# The more often a policy is looked at, the more chances it has of a false alarm in a year.
LOOKS: dict[Every, Looks] = {"day": Looks(4.8, 224), "week": Looks(3.6, 32), "month": Looks(3.1, 8)}


class Season(NamedTuple):
    """A season raises a level by under `rise` in all, and by under `jump` from one run of `periods` to the next."""

    rise: float
    jump: float
    periods: int


class Run(NamedTuple):
    """This is the periods from position `start` to before `stop`. It `stands` unless the measure has recovered."""

    start: int
    stop: int
    stands: bool


class Watch(ABC):
    """A watch holds one measure's sums by period, and finds the run of periods in which it went wrong."""

    sizes: Array  # (periods,): how much evidence each period has

    @abstractmethod
    def test(self, starts: Array, stops: Array) -> tuple[Array, Array]:
        """Return by how many standard errors each run of periods is off, and whether it is off by enough to matter."""

    def is_off(self, starts: Array, stops: Array) -> Array:
        """Return whether each run of periods is off by enough to matter."""
        return self.test(starts, stops)[1]

    def persists(self, run: Run, periods: int) -> bool:
        """Return whether the measure is still off after a run, and over the run and all the later periods together."""
        return bool(self.is_off(np.array([run.stop, run.start]), np.array([periods, periods])).all())

    def fires(self, stops: Array, looks: Looks, first: int = 0) -> Array:
        """Return whether a look after each of these numbers of periods finds an alarming run, from `first` on."""
        ends, lengths = np.meshgrid(stops, np.arange(1, looks.longest + 1))
        errors, matters = self.test(np.maximum(ends - lengths, first), ends)
        return np.asarray(((errors > looks.z) & matters).any(axis=0))

    def alarm(self, looks: Looks, first: int = 0) -> Run | None:
        """Return the run behind the alarm at the latest period or, failing that, behind an earlier one.

        It is None if no look at any period would have set one off. Periods before `first` are ignored.
        """
        periods = int(np.flatnonzero(self.sizes > 0).max(initial=-1)) + 1
        fired = first + np.flatnonzero(self.fires(np.arange(first + 1, periods + 1), looks, first))
        if not len(fired):
            return None
        # The trouble began at most one longest run before the first of the looks that have fired one after another.
        first_look = int(fired[np.flatnonzero(np.diff(fired, prepend=-2) > 1)[-1]])
        earliest, last_look = max(first_look + 1 - looks.longest, first), int(fired[-1])
        worst, errors = self._worst(*(x + earliest for x in np.triu_indices(last_look - earliest + 2, 1)))
        during, after = self.sizes[worst.start : worst.stop].sum(), self.sizes[worst.stop : periods].sum()
        # The later periods may be too few to show it, had the trouble gone on.
        is_too_soon = last_look == periods - 1 and (errors / looks.z) ** 2 * after < during
        if not (is_too_soon or self.persists(worst, periods)):
            # Trouble that has ended must not hide a lesser one that came after it.
            return self.alarm(looks, worst.stop) or worst
        starts = np.arange(earliest, periods)
        latest, errors = self._worst(starts, np.full(len(starts), periods))
        return Run(worst.start if errors == -np.inf else latest.start, periods, stands=True)

    def _worst(self, starts: Array, stops: Array) -> tuple[Run, float]:
        """Return the run that is off by the most standard errors, of those that are off by enough, and by how many."""
        errors = np.where(self.is_off(starts, stops), self.test(starts, stops)[0], -np.inf)
        return Run(int(starts[errors.argmax()]), int(stops[errors.argmax()]), stands=False), float(errors.max())


def _over_runs(by_period: Array, starts: Array, stops: Array) -> Array:
    """Return the sums over each run of periods, of an array whose first axis is the periods."""
    running = np.insert(np.cumsum(by_period, axis=0), 0, 0, axis=0)
    return np.asarray(running[stops] - running[starts])


@dataclass(frozen=True)
class Rise(Watch):
    """This watches for a rise in a level, such as the cost per case. Negate `excess` to watch for a fall.

    Attributes:
        sizes: By period, what the level is an average over.
        excess: By period, how far the total is above that at the reference level.
        variances: By period, the variance of `excess` among independent cases.
        error: The standard error of the reference level. It is the same error in every period, so it does not shrink.
        least: The least rise in the level that matters.
        provided: Another level, whose rise must matter too.
        season: What a season can do to the level, which starts no alarm.
        leeway: The rise that ordinary drift gives. Only the rest is tested, or a small period's luck would add to it.
    """

    sizes: Array
    excess: Array
    variances: Array
    error: float
    least: float
    provided: "Rise | None" = None
    season: Season | None = None
    leeway: float = 0.0

    def level(self, starts: Array, stops: Array) -> Array:
        """Return how far the level is above the reference in each run of periods."""
        sizes = _over_runs(self.sizes, starts, stops)
        return np.asarray(_over_runs(self.excess, starts, stops) / np.where(sizes > 0, sizes, np.inf))

    def is_off(self, starts: Array, stops: Array) -> Array:
        """Return whether the level in each run is above the reference by `least` or more."""
        level = self.level(starts, stops)
        is_off = (level > 0) & (level >= self.least)
        return np.asarray(is_off & self.provided.is_off(starts, stops) if self.provided else is_off)

    def persists(self, run: Run, periods: int) -> bool:
        """Return whether most of the rise that matters remains after a run, and over it and the later periods.

        With the whole of it, an alarm on a level that is just at the bar would start and end from period to period.
        The level of `provided` is the noisier, so a period or two of it do not end an alarm. Nor does a
        lesser rise that could be the same one by chance.
        """
        remains = self._stays_high(run.stop, periods) or self._may_remain(run, periods)
        has_harm = self.provided is None or self.provided._stays_high(run.start, periods)
        return has_harm and self._stays_high(run.start, periods) and remains

    def _may_remain(self, run: Run, periods: int) -> bool:
        """Return whether the level after a run is still up, and is not shown to be lower than it was in the run."""
        starts, stops = np.array([run.start, run.stop]), np.array([run.stop, periods])
        (during, after), sizes = self.level(starts, stops), _over_runs(self.sizes, starts, stops)
        variances = (
            _over_runs(self.variances, starts, stops) * self._dispersion / np.where(sizes > 0, sizes, np.inf) ** 2
        )
        return bool(after > _TO_STAND * self.least / 2 > 0 and during - after < _TO_RECOVER * np.sqrt(variances.sum()))

    def _stays_high(self, start: int, stop: int) -> bool:
        """Return whether a run has enough of the rise that matters to keep an alarm standing."""
        [level] = self.level(np.array([start]), np.array([stop]))
        return bool(level > 0 and level >= _TO_STAND * self.least)

    def test(self, starts: Array, stops: Array) -> tuple[Array, Array]:
        """Return by how many standard errors the level has risen in each run, and whether by enough to matter."""
        sizes, level = _over_runs(self.sizes, starts, stops), self.level(starts, stops)
        variances = (
            _over_runs(self.variances, starts, stops) * self._dispersion / np.where(sizes > 0, sizes, np.inf) ** 2
        )
        matters = self.is_off(starts, stops)
        if season := self.season:
            # Before the first period, the level is taken to have been the reference's.
            earlier = np.maximum(starts - season.periods, 0)
            missing = (season.periods - (starts - earlier)) * self.sizes.mean()
            size_before = np.maximum(_over_runs(self.sizes, earlier, starts) + missing, tolerances.TINY)
            opening = self.level(starts, np.minimum(starts + season.periods, stops))
            jump = opening - _over_runs(self.excess, earlier, starts) / size_before
            matters = matters & ((level >= season.rise) | (jump >= season.jump))
        if self.provided:
            matters = matters & self.provided.test(starts, stops)[1]
        return (level - self.leeway) / np.sqrt(np.maximum(variances, 0) + self.error**2 + tolerances.TINY), matters

    @cached_property
    def _dispersion(self) -> float:
        """How many times more than by chance the periods surely differ, as when fraud comes in bursts. At least 1.

        Each period is set against the next, so that a season or a lasting change adds little.
        """
        is_used = (self.sizes > 0) & (self.variances > 0)
        if is_used.sum() < _FEWEST_FOR_DISPERSION:
            return 1.0
        levels, variances = (
            self.excess[is_used] / self.sizes[is_used],
            self.variances[is_used] / self.sizes[is_used] ** 2,
        )
        squares = np.diff(levels) ** 2 / (variances[1:] + variances[:-1])
        return max(float(np.median(squares)) / _MEDIAN_SQUARE / (1 + _ERROR_OF_MEDIAN / len(squares) ** 0.5), 1.0)


@dataclass(frozen=True)
class Shift(Watch):
    """This watches for a shift in the distribution of the scores.

    Attributes:
        weights: The weight of the cases, with shape (periods, bands).
        squares: By period, the sum of the squared weights.
        shares: The share of each band among the cases that made the rule.
        cases: The number of independent cases behind `shares`.
    """

    weights: Array
    squares: Array
    shares: Array
    cases: float

    @property
    def sizes(self) -> Array:  # type: ignore[override]
        """The weight of each period's cases."""
        return np.asarray(self.weights.sum(axis=1))

    def _shares_and_cases(self, starts: Array, stops: Array) -> tuple[Array, Array]:
        """Return each run's share of each band, and its number of independent cases, with an axis for the bands."""
        weights = np.maximum(_over_runs(self.weights, starts, stops), 0)
        sizes = np.maximum(weights.sum(axis=-1, keepdims=True), tolerances.TINY)
        squares = np.maximum(_over_runs(self.squares, starts, stops)[..., None], tolerances.TINY)
        return weights / sizes, np.maximum(sizes * (sizes / squares), 1)

    def psi(self, starts: Array, stops: Array) -> Array:
        """Return the population stability index of each run: the sum over bands of (now - then) ln(now / then).

        A band that is empty on just one side is given half a case there.
        """
        now, cases = self._shares_and_cases(starts, stops)
        is_used = (now > 0) | (self.shares > 0)
        now, then = np.where(now > 0, now, 0.5 / cases), np.where(self.shares > 0, self.shares, 0.5 / self.cases)
        return np.asarray(((now - then) * np.log(now / then) * is_used).sum(axis=-1))

    def test(self, starts: Array, stops: Array) -> tuple[Array, Array]:
        """Return Pearson's test of each run against the reference, in standard errors, and whether its PSI matters.

        The cube root of a chi-squared variable is nearly normal (Wilson and Hilferty, 1931).
        """
        now, cases = self._shares_and_cases(starts, stops)
        pooled = (now * cases + self.shares * self.cases) / (cases + self.cases)
        # A band in which under five cases are due would make the test too eager.
        pooled = np.maximum(pooled, np.minimum(5 / np.minimum(cases, self.cases), 1))
        chi_squared = ((now - self.shares) ** 2 / pooled).sum(axis=-1) / (1 / cases[..., 0] + 1 / self.cases)
        freedom = max(int(np.count_nonzero(self.shares)) - 1, 1)
        errors = (np.cbrt(chi_squared / freedom) - 1 + 2 / (9 * freedom)) / np.sqrt(2 / (9 * freedom))
        return errors, (self.psi(starts, stops) >= MATERIAL_PSI) & (_over_runs(self.sizes, starts, stops) > 0)


def score_shift(reference: Reference, by_band: Array, squares: Array) -> Shift | None:
    """Return the watch on the scores' distribution, from weights by period and band, and squared ones by period.

    It is None if the policy has no profile, or reads no score.
    """
    if reference.cases is None or reference.bands.column is None:
        return None
    shares = reference.in_tenths(reference.cases.sum(axis=(0, 1))) / reference.cases.sum()
    return Shift(reference.in_tenths(by_band), squares, shares, reference.independent_cases)
