"""This module gives the confidence interval of a sum of costs, allowing for costly events that are rare or unseen.

The letters are those of docs/how-it-works/uncertainty.md.
"""

import math
from dataclasses import dataclass

CONFIDENCE = 0.95
NORMAL_QUANTILE = 1.959963984540054  # z for a two-sided interval at that confidence


@dataclass(frozen=True)
class Spread:
    """A spread describes how a sum over the cases varies between samples, which sets its confidence interval."""

    variance: float  # V
    third: float  # K, the third cumulant
    unseen_down: float  # s for the lower limit: how far one more case, of a kind that the sample may lack, moves it
    unseen_up: float  # s for the upper limit
    doubt: float = 0.0  # how far the sum itself may be off, where its counts were recovered from rounded rates

    def margins(self, z: float = NORMAL_QUANTILE) -> tuple[float, float]:
        """Return the distances from the sum to its lower and upper confidence limits, for the critical value `z`."""
        return self.lower_margin(z), self.upper_margin(z)

    def lower_margin(self, z: float = NORMAL_QUANTILE) -> float:
        """Return the distance from the sum down to its lower confidence limit, for the critical value `z`."""
        return _margin(self.variance, -self.third, self.unseen_down, z) + self.doubt

    def upper_margin(self, z: float = NORMAL_QUANTILE) -> float:
        """Return the distance from the sum up to its upper confidence limit, for the critical value `z`."""
        return _margin(self.variance, self.third, self.unseen_up, z) + self.doubt


def _margin(variance: float, third: float, unseen: float, z: float) -> float:
    """Return the distance from a sum to one confidence limit, allowing for skew and for a kind of case not yet seen.

    It is the positive root of margin^2 = z^2 (V + g margin), where g = max(0, (K + z^2 s^3) / (V + z^2 s^2)). V is
    `variance`, K is the `third` cumulant, and s is how far one `unseen` case would move the sum.
    """
    variance_with_unseen = variance + (z * unseen) ** 2
    third_with_unseen = third + z * z * unseen**3
    growth = max(0.0, third_with_unseen / variance_with_unseen) if variance_with_unseen else 0.0
    return z * z * growth / 2 + z * math.sqrt(variance + (z * growth / 2) ** 2)
