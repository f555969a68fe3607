"""One action for every case."""

from collections.abc import Sequence
from functools import cached_property

from stakes.core import terms
from stakes.core.records import record
from stakes.core.rules.rule import Rule
from stakes.core.terms import Term


@record
class Always(Rule):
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
