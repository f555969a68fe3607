"""What regret and leeway need of a rule that can be tuned again. Counts have none."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Protocol

from stakes.core.costs import CostTable
from stakes.core.results import Retuned


class Retuner(Protocol):
    @property
    def tries(self) -> int:
        """How many rules a search may have tuned and judged."""

    @property
    def gain_now(self) -> float:
        """What tuning again gains at the stated costs, as a share of the total."""

    def under(self, settings: Sequence[Mapping[str, Fraction]]) -> list[Retuned]:
        """The rule tuned for each of these values of the parameters."""

    def gains(self, tables: Sequence[CostTable]) -> list[float | None]:
        """What tuning again gains under each table, as a share of the total. None where the costs are undefined."""
