"""Decisions already made, read from a column of labels."""

from collections.abc import Sequence
from functools import cached_property

from stakes.core import terms
from stakes.core.errors import StakesError
from stakes.core.records import record
from stakes.core.rules.rule import Rule
from stakes.core.terms import Term


@record
class Given(Rule):
    """`actions[code]` is the action that each of the column's labels stands for."""

    column: str
    actions: tuple[int, ...]

    @property
    def columns(self) -> tuple[str, ...]:
        return (self.column,)

    @cached_property
    def term(self) -> Term:
        return terms.lookup(terms.code(f"decision {self.column}"), self.actions)

    @property
    def is_already_made(self) -> bool:
        return True

    def takes(self, action: int) -> bool:
        return action in self.actions

    def words(self, actions: Sequence[str]) -> str:
        return f"do as the column {self.column} says"

    def saved(self, actions: Sequence[str]) -> dict[str, object]:
        raise StakesError("A column of decisions already made cannot decide new cases, so it cannot be saved.")
