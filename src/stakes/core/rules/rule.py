"""A column of scores, and the way that it runs.

What every rule can say of itself. No other code asks for a rule's class, so one rule can wrap another.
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
    column: str
    lower_is_positive: bool = False

    @cached_property
    def term(self) -> Term:
        """The score turned so that higher is more positive."""
        return terms.column(self.column) * (-1.0 if self.lower_is_positive else 1)

    def turned(self, value: float) -> float:
        """Between the column's scale and the scale of `term`, in either direction."""
        return -value + 0.0 if self.lower_is_positive else value

    @property
    def reversed(self) -> "Score":
        return Score(self.column, not self.lower_is_positive)


class Rule(ABC):
    """Where a method takes `actions`, those are the actions' names."""

    @property
    @abstractmethod
    def term(self) -> Term:
        """Each case's action, before any capacity."""

    @property
    @abstractmethod
    def columns(self) -> tuple[str, ...]:
        """Those that it reads as numbers."""

    @property
    def readings(self) -> tuple[Reading, ...]:
        """Those that it reads in another way."""
        return ()

    @abstractmethod
    def takes(self, action: int) -> bool:
        """Whether it can give a case this action."""

    @abstractmethod
    def words(self, actions: Sequence[str]) -> str:
        """A clause that can follow "The rule is to"."""

    @abstractmethod
    def saved(self, actions: Sequence[str]) -> dict[str, object]:
        """The `rule` of a policy file."""

    def priority(self, action: int) -> Score | None:
        """Where the action is limited and no expected costs rank the cases: the score whose `term` does."""
        return None

    @property
    def banded_score(self) -> Score | None:
        """The score, if the rule does nothing but cut one into bands."""
        return None

    @property
    def threshold(self) -> float | None:
        """On the scale of the score's column. None unless the rule is one threshold."""
        return None

    @property
    def is_baseline(self) -> bool:
        """Whether it treats all cases alike, so that a limit makes it a random draw."""
        return False

    def keeps_on_arrival(self, limit: Limit) -> bool:
        """Whether it keeps the limit in each batch as the cases arrive, as by serving any until it is full."""
        return self.is_baseline

    @property
    def is_already_made(self) -> bool:
        """Whether it reports decisions of the past, which no limit can undo."""
        return False

    @property
    def weighs_costs(self) -> bool:
        """Whether it works out the expected cost of each action for each case."""
        return False
