"""The limits of a sum of costs, which stay honest when the dear events are few or unseen.

The letters are those of docs/uncertainty.md.
"""

import math
from dataclasses import dataclass

CONFIDENCE = 0.95
NORMAL_QUANTILE = 1.959963984540054


@dataclass(frozen=True)
class Spread:
    """How a sum varies between samples."""

    variance: float  # V
    third: float  # K, the third cumulant
    unseen_down: float  # s for the lower limit: how far one more case, of a kind that the sample may lack, moves it
    unseen_up: float  # s for the upper limit

    def margins(self, z: float = NORMAL_QUANTILE) -> tuple[float, float]:
        """The distances from the sum to the lower and the upper limit."""
        return self.lower_margin(z), self.upper_margin(z)

    def lower_margin(self, z: float = NORMAL_QUANTILE) -> float:
        return _margin(self.variance, -self.third, self.unseen_down, z)

    def upper_margin(self, z: float = NORMAL_QUANTILE) -> float:
        return _margin(self.variance, self.third, self.unseen_up, z)


def _margin(variance: float, third: float, unseen: float, z: float) -> float:
    """The positive root of margin^2 = z^2 (V + g margin), where g = max(0, (K + z^2 s^3) / (V + z^2 s^2))."""
    variance_with_unseen = variance + (z * unseen) ** 2
    third_with_unseen = third + z * z * unseen**3
    growth = max(0.0, third_with_unseen / variance_with_unseen) if variance_with_unseen else 0.0
    return z * z * growth / 2 + z * math.sqrt(variance + (z * growth / 2) ** 2)
