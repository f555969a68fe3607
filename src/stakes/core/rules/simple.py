"""These are the rules that need no fitting: one action for all, decisions already made, and the likeliest outcome."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from stakes.core import terms
from stakes.core.errors import StakesError
from stakes.core.rules.rule import Rule
from stakes.core.terms import Term


def decision_code(column: str) -> Term:
    """Return the term that reads a column of past decisions as integer codes, one for each distinct label."""
    return terms.code(f"decision {column}")


@dataclass(frozen=True)
class Always(Rule):
    """This rule gives every case the same action."""

    action: int

    @cached_property
    def term(self) -> Term:
        """A constant formula, whose value is the index of the rule's one action."""
        return terms.number(self.action)

    @property
    def columns(self) -> tuple[str, ...]:
        """An empty tuple, since the rule reads no column."""
        return ()

    @property
    def is_baseline(self) -> bool:
        """True, since the rule treats all cases alike."""
        return True

    def takes(self, action: int) -> bool:
        """Return whether this is the index of the one action that the rule gives every case."""
        return action == self.action

    def words(self, actions: Sequence[str]) -> str:
        """Return the rule in words, such as "decline every case". `actions` has the actions' names."""
        return f"{actions[self.action]} every case"

    def saved(self, actions: Sequence[str]) -> dict[str, object]:
        """Return the `rule` section of a policy file, with the type "always" and the name of the action."""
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
        """The name of the column of past decisions, in a tuple."""
        return (self.column,)

    @cached_property
    def term(self) -> Term:
        """The per-case formula for the index of the action that the column of past decisions records."""
        return terms.lookup(decision_code(self.column), self.actions)

    @property
    def is_already_made(self) -> bool:
        """True, since the rule only repeats past decisions, which no limit can undo."""
        return True

    def takes(self, action: int) -> bool:
        """Return whether any label in the column of past decisions stands for the action with this index."""
        return action in self.actions

    def words(self, actions: Sequence[str]) -> str:
        """Return the rule in words: "do as the column <name> says"."""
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
        """The per-case formula for the index of the action that goes with the most probable outcome.

        Ties go to the first outcome.
        """
        chances = [terms.column(name) for name in self.probabilities]
        highest = terms.fold("max", chances)
        return terms.first_that_holds([chance >= highest for chance in chances[:-1]], self.actions)

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the columns of probabilities, one for each outcome."""
        return self.probabilities

    def takes(self, action: int) -> bool:
        """Return whether the rule gives the action with this index when some outcome is the most probable."""
        return action in self.actions

    def words(self, actions: Sequence[str]) -> str:
        """Return the rule in words, which is always "act on the likeliest outcome"."""
        return "act on the likeliest outcome"

    def saved(self, actions: Sequence[str]) -> dict[str, object]:
        """Return the `rule` section of a policy file, which maps each column of probabilities to its action's name."""
        pairs = zip(self.probabilities, self.actions, strict=True)
        return {"type": "likeliest", "action_for": {column: actions[action] for column, action in pairs}}
