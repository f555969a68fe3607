"""This module says which action suits which outcome, and which of two tied actions is taken."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from stakes.core.costs import CostTable, Sides
from stakes.core.labels import find_label
from stakes.core.numbers import Number


@dataclass(frozen=True)
class ActionRoles:
    """This works out from the costs what each action is for.

    `mean_costs[action][outcome]` is that cell's mean over the cases of its outcome.
    """

    costs: CostTable
    positive: int | None
    mean_costs: Sequence[Sequence[Number]]

    @cached_property
    def sides(self) -> Sides | None:
        """The positive outcome and the actions from mildest to strongest, or None if no outcome is the positive one."""
        return None if self.positive is None else self.costs.sides(self.positive, self.mean_costs)

    @cached_property
    def preference(self) -> tuple[int, ...]:
        """The actions in the order in which a tie is broken: the strongest first, as at a threshold.

        Without a positive outcome, they are in the order of the costs.
        """
        return self.sides.order[::-1] if self.sides else tuple(range(len(self.costs.actions)))

    @cached_property
    def suited_actions(self) -> tuple[int, ...]:
        """The action that suits each outcome: what someone who was sure of that outcome would do."""
        if self.sides and len(self.costs.actions) == 2:
            return self.sides.order if self.sides.positive else self.sides.order[::-1]
        return tuple(map(self._suited_action, range(len(self.costs.outcomes))))

    def _suited_action(self, outcome: int) -> int:
        """Return the action that has this outcome's name or, failing that, the one that costs least for it."""
        if (namesake := find_label(self.costs.outcomes[outcome], self.costs.actions)) is not None:
            return namesake
        order = self.preference[::-1] if self.sides and outcome == self.sides.negative else self.preference
        return min(order, key=lambda action: self.mean_costs[action][outcome])

    @cached_property
    def threshold_actions(self) -> tuple[int, ...]:
        """The two actions of a one-threshold rule: that below the threshold, and that at or above it.

        It is empty with more than two outcomes.
        """
        if self.sides is None:
            return ()
        low, high = self.suited_actions[self.sides.negative], self.suited_actions[self.sides.positive]
        return (low, high) if low != high else (self.sides.order[0], self.sides.order[-1])
