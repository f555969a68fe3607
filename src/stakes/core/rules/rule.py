"""This module defines the interface that every rule has, and the scores that rules read.

Other code asks a rule about itself through this interface, so that one rule can wrap another.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from stakes.core import terms
from stakes.core.constraints import Limit
from stakes.core.terms import Term
from stakes.core.truth import Reading


@dataclass(frozen=True)
class Score:
    """A score is a column of a model's output, with the direction in which it points to the positive outcome.

    The *turned* score is negated if `lower_is_positive`, so that higher always means more positive.
    """

    column: str
    lower_is_positive: bool = False

    @cached_property
    def term(self) -> Term:
        """The per-case formula for the score, negated if need be so that higher is more positive."""
        return terms.column(self.column) * (-1.0 if self.lower_is_positive else 1)

    def turned(self, value: float) -> float:
        """Convert a value from the column's scale to the one on which higher is more positive, or back again."""
        return -value + 0.0 if self.lower_is_positive else value

    @property
    def reversed(self) -> "Score":
        """The same column with its direction flipped, which ranks the cases in the opposite order."""
        return Score(self.column, not self.lower_is_positive)


class Rule(ABC):
    """A rule gives each case an action. A parameter `action` is a position, and `actions` has the actions' names."""

    @property
    @abstractmethod
    def term(self) -> Term:
        """The per-case formula for the position of the action, before any limit is applied."""

    @property
    @abstractmethod
    def columns(self) -> tuple[str, ...]:
        """The names of the columns that the rule reads as numbers."""

    @property
    def readings(self) -> tuple[Reading, ...]:
        """The columns that the rule reads in another way than as numbers, such as the labels of segments."""
        return ()

    @abstractmethod
    def takes(self, action: int) -> bool:
        """Return whether the rule can give any case this action."""

    @abstractmethod
    def words(self, actions: Sequence[str]) -> str:
        """Return the rule in words, as a clause that can follow "The rule is to"."""

    @abstractmethod
    def saved(self, actions: Sequence[str]) -> dict[str, object]:
        """Return the rule as the `rule` section of a policy file."""

    def priority(self, action: int) -> Score | None:
        """Return the score that ranks cases for this action when it is limited, or None if the rule has no such score.

        The highest values of its `term` go first. It is used only where no expected costs rank the cases.
        """
        return None

    @property
    def banded_score(self) -> Score | None:
        """The score that the rule cuts into bands, if that is all that the rule does. Otherwise None."""
        return None

    @property
    def threshold(self) -> float | None:
        """The rule's threshold, on the scale of the score's column. None unless the rule is a single threshold."""
        return None

    @property
    def is_baseline(self) -> bool:
        """Whether the rule treats all cases alike, so that a limit makes it a random draw."""
        return False

    def keeps_on_arrival(self, limit: Limit) -> bool:
        """Return whether the rule can enforce a capacity or budget while deciding cases one by one, as they arrive.

        By default only a baseline can: it treats all cases alike, so it needs no ranking of the whole batch.
        """
        return self.is_baseline

    @property
    def is_already_made(self) -> bool:
        """Whether the rule only reports decisions of the past, which no limit can undo."""
        return False

    @property
    def weighs_costs(self) -> bool:
        """Whether the rule works out the expected cost of each action for each case."""
        return False
