"""Which action suits which outcome, and which of two tied actions is taken."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from stakes.core.costs import CostTable, Sides
from stakes.core.labels import find_label
from stakes.core.numbers import Number


@dataclass(frozen=True)
class ActionRoles:
    """`mean_costs[action][outcome]` is that cell's mean over the cases of its outcome."""

    costs: CostTable
    positive: int | None
    mean_costs: Sequence[Sequence[Number]]

    @cached_property
    def sides(self) -> Sides | None:
        return None if self.positive is None else self.costs.sides(self.positive, self.mean_costs)

    @cached_property
    def preference(self) -> tuple[int, ...]:
        """Of tied actions, the first here is taken: the one on the positive side, as at a threshold."""
        return self.sides.order[::-1] if self.sides else tuple(range(len(self.costs.actions)))

    @cached_property
    def suited_actions(self) -> tuple[int, ...]:
        """For each outcome, the action of someone who believes in that outcome."""
        if self.sides and len(self.costs.actions) == 2:
            return self.sides.order if self.sides.positive else self.sides.order[::-1]
        return tuple(map(self._suited_action, range(len(self.costs.outcomes))))

    def _suited_action(self, outcome: int) -> int:
        if (namesake := find_label(self.costs.outcomes[outcome], self.costs.actions)) is not None:
            return namesake
        order = self.preference[::-1] if self.sides and outcome == self.sides.negative else self.preference
        return min(order, key=lambda action: self.mean_costs[action][outcome])

    @cached_property
    def threshold_actions(self) -> tuple[int, ...]:
        """The actions below and from a single threshold. There are none with more than two outcomes."""
        if self.sides is None:
            return ()
        low, high = self.suited_actions[self.sides.negative], self.suited_actions[self.sides.positive]
        return (low, high) if low != high else (self.sides.order[0], self.sides.order[-1])
