"""These are the rules that need no fitting: one action for all, decisions already made, and the likeliest outcome."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from stakes.core import terms
from stakes.core.errors import StakesError
from stakes.core.rules.rule import Rule
from stakes.core.terms import Term


def decision_code(column: str) -> Term:
    """Return the term for each case's label in a column of past decisions. Its `value` is the key of those labels."""
    return terms.code(f"decision {column}")


@dataclass(frozen=True)
class Always(Rule):
    """This rule gives every case the same action."""

    action: int

    @cached_property
    def term(self) -> Term:
        return terms.number(self.action)

    @property
    def columns(self) -> tuple[str, ...]:
        return ()

    @property
    def is_baseline(self) -> bool:
        return True

    def takes(self, action: int) -> bool:
        return action == self.action

    def words(self, actions: Sequence[str]) -> str:
        return f"{actions[self.action]} every case"

    def saved(self, actions: Sequence[str]) -> dict[str, object]:
        return {"type": "always", "action": actions[self.action]}


@dataclass(frozen=True)
class Given(Rule):
    """This rule repeats the decisions that a column records.

    `actions[code]` is the action that each label stands for.
    """

    column: str
    actions: tuple[int, ...]

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,)

    @cached_property
    def term(self) -> Term:
        return terms.lookup(decision_code(self.column), self.actions)

    @property
    def is_already_made(self) -> bool:
        return True

    def takes(self, action: int) -> bool:
        return action in self.actions

    def words(self, actions: Sequence[str]) -> str:
        return f"do as the column {self.column} says"

    def saved(self, actions: Sequence[str]) -> dict[str, object]:
        """Raise, since decisions already made cannot decide new cases."""
        raise StakesError("A column of decisions already made cannot decide new cases, so it cannot be saved.")


@dataclass(frozen=True)
class Likeliest(Rule):
    """This rule gives `actions[i]` where the column `probabilities[i]` is the highest. Ties go to the first."""

    probabilities: tuple[str, ...]
    actions: tuple[int, ...]

    @cached_property
    def term(self) -> Term:
        chances = [terms.column(name) for name in self.probabilities]
        highest = terms.fold("max", chances)
        return terms.first_that_holds([chance >= highest for chance in chances[:-1]], self.actions)

    @property
    def columns(self) -> tuple[str, ...]:
        return self.probabilities

    def takes(self, action: int) -> bool:
        return action in self.actions

    def words(self, actions: Sequence[str]) -> str:
        return "act on the likeliest outcome"

    def saved(self, actions: Sequence[str]) -> dict[str, object]:
        pairs = zip(self.probabilities, self.actions, strict=True)
        return {"type": "likeliest", "action_for": {column: actions[action] for column, action in pairs}}
