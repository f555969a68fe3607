"""Knock-out rules: conditions that decide a case before any score does."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from stakes.core import limits, terms
from stakes.core.arguments import Arg
from stakes.core.conditions import parse_condition
from stakes.core.errors import StakesError, quoted
from stakes.core.labels import require_label
from stakes.core.terms import Term
from stakes.core.truth import FALSE, TRUE, Reading, Truth

_IF = re.compile(r"\s+if\b\s*", re.IGNORECASE)


@dataclass(frozen=True)
class KnockOut:
    """`condition` is as the user wrote it."""

    action: int
    condition: str

    @classmethod
    def parse(cls, text: object, actions: Sequence[str]) -> "KnockOut":
        if not isinstance(text, str) or len(parts := _IF.split(text.strip(), maxsplit=1)) < 2:
            raise StakesError(
                f"{Arg.FORCE} takes an action, the word if and a condition, as in "
                f"'{actions[0]} if amount > 1000', not {quoted(text)}."
            )
        parse_condition(parts[1], Arg.FORCE)
        return cls(require_label(parts[0], actions, Arg.FORCE, "actions"), parts[1])

    @cached_property
    def truth(self) -> Truth:
        return Truth(parse_condition(self.condition, "a knock-out's condition"))

    @cached_property
    def holds(self) -> Term:
        return self.truth.whole.equals(TRUE)

    @cached_property
    def fails(self) -> Term:
        """A condition on a missing value may neither hold nor fail."""
        return self.truth.whole.equals(FALSE)

    def words(self, actions: Sequence[str]) -> str:
        return f"{actions[self.action]} if {self.condition}"


@dataclass(frozen=True)
class KnockOuts:
    """The first that holds decides."""

    rules: tuple[KnockOut, ...] = ()

    @classmethod
    def of(cls, rules: Iterable[KnockOut]) -> "KnockOuts":
        distinct = tuple(dict.fromkeys(rules))
        limits.check_limit(len(distinct), limits.KNOCK_OUTS, "knock-out rules")
        return cls(distinct)

    def __iter__(self) -> Iterator[KnockOut]:
        return iter(self.rules)

    def __len__(self) -> int:
        return len(self.rules)

    @property
    def readings(self) -> tuple[Reading, ...]:
        return tuple(dict.fromkeys(reading for rule in self.rules for reading in rule.truth.inputs))

    @cached_property
    def first(self) -> Term:
        """The position of the one that decides a case; their number, for a case that is left to the score."""
        return terms.first_that_holds([rule.holds for rule in self.rules], range(len(self.rules) + 1))

    @cached_property
    def decide(self) -> Term:
        """Whether one of them decides a case."""
        return self.first < len(self.rules)

    @cached_property
    def leave(self) -> Term | None:
        """Whether a case is left to the score. None if all are."""
        return self.first.equals(len(self.rules)) if self.rules else None

    def before(self, otherwise: Term) -> Term:
        """Each case's action."""
        for rule in reversed(self.rules):
            otherwise = terms.where(rule.holds, rule.action, otherwise)
        return otherwise

    @cached_property
    def action(self) -> Term:
        """Each case's action; -1 for one that is left to the score."""
        return self.before(terms.number(-1))

    def takes(self, action: int) -> bool:
        return any(rule.action == action for rule in self.rules)


NONE = KnockOuts()
