"""The action that suits the likeliest of several outcomes."""

from collections.abc import Sequence
from functools import cached_property

from stakes.core import terms
from stakes.core.records import record
from stakes.core.rules.rule import Rule
from stakes.core.terms import Term


@record
class Likeliest(Rule):
    """`actions[i]` where the column `probabilities[i]` is the highest; the first of equals."""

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
