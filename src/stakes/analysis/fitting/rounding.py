"""This module rounds cuts to few digits, so that the threshold that a user reads is the one judged and saved."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal

import numpy as np

from stakes.analysis.tallies.histogram import Bins
from stakes.backends.table import Array
from stakes.core.float32 import stray_twin
from stakes.core.rules import UNREACHED, Bands

_MOST_DECIMALS, _MOST_DIGITS = 6, 16
_EXACT = Context(prec=40)  # so that the caller's own decimal context has no effect
# A case's own score keeps this many digits, so that it does not slide far down a wide gap between scores.
_FEWEST_DIGITS_OF_SCORE = 3


@dataclass(frozen=True)
class ScoreGrid:
    """This records how finely a model's scores are written, in order to round thresholds on them.

    Cuts are on the score turned so that higher means positive, and flag it from there upwards. `decimals` is the most
    that any score has, if that is few. Scores that are `widened` are 32-bit numbers in a 64-bit column, where a plain
    comparison with 0.7 would miss the 0.699999988 that stands for it.
    """

    decimals: int | None
    widened: bool

    @classmethod
    def of(cls, bins: Bins) -> "ScoreGrid":
        """Find how finely the scores in these bins are written: their decimals if few, or if they are 32-bit floats.

        On a large input, only the lowest and highest score of each bin are seen.
        """
        scores = np.concatenate([bins.lows, bins.highs[bins.divisible]])
        decimals = next((n for n in range(_MOST_DECIMALS + 1) if (scores.round(n) == scores).all()), None)
        return cls(decimals, decimals is None and _fit_in_32_bits(scores))

    def near(self, cut: float, low: float, high: float) -> float:
        """Return the threshold `cut` rounded to the fewest digits that keep it from `low` to `high`.

        If the scores have few decimals, it is then rounded up to that many, which decides every score the same but may
        leave the range.
        """
        if self.decimals is None:
            return self._shortest(cut, low, high, fewest_digits=1)
        if high - low >= 10.0**-self.decimals:
            cut = self._shortest(cut, low, high, fewest_digits=1)
        return _rounded(cut, -self.decimals, ROUND_CEILING)

    def shortened(self, rule: Bands, bins: Bins) -> Bands:
        """Round the cuts of a rule that cuts at cases' own scores, so that every case in the bins is
        decided as before.
        """
        return replace(rule, cuts=tuple(cut if cut == UNREACHED else self._in_gap(cut, bins) for cut in rule.cuts))

    def _in_gap(self, score: float, bins: Bins) -> float:
        """Return a number with few digits that is at most `score`, and above the next lower score in the bins."""
        position = np.searchsorted(bins.highs, score)
        low = math.nextafter(bins.highs[position - 1], math.inf) if position else -math.inf
        return self._shortest(score, low, score, max(_FEWEST_DIGITS_OF_SCORE, _whole_digits(score)))

    def _shortest(self, cut: float, low: float, high: float, fewest_digits: int) -> float:
        """Return the rounding of `cut` from `low` to `high` that has the fewest digits, or else `cut` itself.

        It is rounded to at least `fewest_digits`. For 32-bit scores, no rounding is taken that would fall between a
        stored number and the decimal that it stands for, as 0.7 does for 0.699999988.
        """
        within = (each for each in _roundings(cut, fewest_digits) if low <= each <= high)
        return next((each for each in within if not (self.widened and stray_twin(each))), cut)


def _fit_in_32_bits(scores: Array) -> bool:
    """Return whether every score is exactly a 32-bit float."""
    with np.errstate(over="ignore"):
        return bool((scores.astype(np.float32) == scores).all())


def _whole_digits(value: float) -> int:
    """Return the number of digits before the decimal point: 3 for 522.2, and -1 for 0.05."""
    return Decimal(repr(value)).adjusted() + 1


def _roundings(cut: float, fewest_digits: int) -> Iterator[float]:
    """Yield `cut` rounded down and up to ever more significant digits, the nearer of each pair first."""
    whole_digits = _whole_digits(cut)
    for digits in range(fewest_digits, _MOST_DIGITS + 1):
        both = (_rounded(cut, whole_digits - digits, way) for way in (ROUND_FLOOR, ROUND_CEILING))
        yield from sorted(both, key=lambda each: abs(each - cut))


def _rounded(value: float, power: int, way: str) -> float:
    """Round the value to a multiple of 10^power. `way` is a rounding mode of `decimal`."""
    return float(Decimal(repr(value)).scaleb(-power, _EXACT).to_integral_value(way).scaleb(power, _EXACT)) + 0.0
