"""The chance that a rule keeps its targets in the long run, given what it did on some cases.

For a rate with bound b, slack d on the right side of it and n effective cases, the score test with a continuity
correction gives

    chance = Phi((d - 1 / (2 n)) / sqrt(b (1 - b) / n))

and the chance that all targets hold is taken as the product of theirs.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from stakes.backends.table import Array
from stakes.core import tolerances
from stakes.core.records import record
from stakes.core.targets import Target

# The rate of nobody, for a target that this does not keep: further from its bound than any real rate.
_FAR_SHORT = -2.0


@cache
def _normal_curve() -> tuple[Array, Array]:
    """SciPy has the function, but is slow to import."""
    zs = np.linspace(-8, 8, 3201)
    return zs, np.array([math.erfc(-z / math.sqrt(2)) / 2 for z in zs])


def rates(target: Target, counts: Array) -> Array:
    """From (actions, outcomes, ...) to (...). NaN where nobody is counted."""
    numerator, denominator = target.fraction(counts)
    is_anyone = denominator > tolerances.RATES * counts.sum(axis=(0, 1))
    return np.where(is_anyone, numerator / np.where(is_anyone, denominator, 1), np.nan)


def slacks(target: Target, counts: Array) -> Array:
    slack = target.slack(rates(target, counts))
    return np.where(np.isnan(slack), 1.0 if target.holds_of_nobody else _FAR_SHORT, slack)


@record
class Evidence:
    """What some rows say of a rate. `spreads[outcome]` is the sum of w^2 over that of w, times any clustering."""

    spreads: Array

    def times(self, factor: float) -> "Evidence":
        """Were there that many times the cases."""
        return replace(self, spreads=self.spreads / factor)

    def cases(self, target: Target, counts: Array) -> Array:
        """Kish's effective count of those that the rate is a share of."""
        squares = sum(counts[a, y] * self.spreads[y] for a, y in target.among) * (1 + target.unseen)
        return np.asarray(target.fraction(counts)[1] ** 2 / np.maximum(squares, tolerances.TINY))

    def chance(self, target: Target, counts: Array) -> Array:
        cases, bound = np.maximum(self.cases(target, counts), tolerances.TINY), float(target.bound)
        rate = rates(target, counts)
        with np.errstate(divide="ignore", over="ignore", invalid="ignore"):
            z = (target.slack(rate) - 0.5 / cases) / np.sqrt(bound * (1 - bound) / cases)
        # That a rule gave the action to none of these cases says nothing of those that it gives it to later.
        chance = np.where(np.isnan(rate), 0.0, np.interp(np.nan_to_num(z), *_normal_curve()))
        return np.ones_like(chance) if bound == float(target.is_most) else chance

    def chance_of_all(self, targets: Sequence[Target], counts: Array) -> Array:
        return np.asarray(np.prod([self.chance(target, counts) for target in targets], axis=0))
