"""A confidence interval for a sum of costs that stays honest when the dear events are few or unseen."""

import math
from dataclasses import dataclass

CONFIDENCE = 0.95
NORMAL_QUANTILE = 1.959963984540054


@dataclass(frozen=True)
class Spread:
    """How a sum varies between samples.

    `third` is its third cumulant. `unseen_down` and `unseen_up` are how far one more case, of a kind that the
    sample may lack, would move it.
    """

    variance: float
    third: float
    unseen_down: float
    unseen_up: float

    def margins(self, z: float = NORMAL_QUANTILE) -> tuple[float, float]:
        """The distances from the sum to the lower and the upper limit."""
        return self._margin(-self.third, self.unseen_down, z), self._margin(self.third, self.unseen_up, z)

    def _margin(self, third: float, unseen: float, z: float) -> float:
        # A score interval: solve margin^2 = z^2 (variance + growth * margin). For a count, growth is 1.
        pull = self.variance + (z * unseen) ** 2
        growth = max(0.0, (third + z * z * unseen**3) / pull) if pull else 0.0
        return z * z * growth / 2 + z * math.sqrt(self.variance + (z * growth / 2) ** 2)
