"""A knock-out rule is a condition that decides a case before any score does."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from stakes.core import limits, terms
from stakes.core.arguments import Arg
from stakes.core.conditions import Condition, parse_condition, without_ranking
from stakes.core.errors import StakesError, quoted
from stakes.core.labels import require_label
from stakes.core.terms import Term
from stakes.core.truth import FALSE, TRUE, Reading, Truth

_IF = re.compile(r"\s+if\b\s*", re.IGNORECASE)


class Code(NamedTuple):
    """This is a range of values, often just one, that stand for no score in a column of scores."""

    column: str
    low: float
    high: float


Codes = tuple[Code, ...]


@dataclass(frozen=True)
class KnockOut:
    """A knock-out gives the action at position `action` to each case that meets `condition`, the text as typed."""

    action: int
    condition: str
    # Whether it takes a case for its rank only if the score is real, or is among the `codes` for no score that it
    # took among past cases. A saved policy records both.
    needs_score: bool = field(default=False, compare=False)
    codes: Codes = field(default=(), compare=False)

    @classmethod
    def parse(cls, text: object, actions: Sequence[str]) -> "KnockOut":
        """Return the knock-out for text such as "decline if amount > 1000", or raise.

        `actions` has the actions' names.
        """
        if not isinstance(text, str) or len(parts := _IF.split(text.strip(), maxsplit=1)) < 2:
            raise StakesError(
                f"{Arg.FORCE} takes an action, the word if and a condition, as in "
                f"'{actions[0]} if amount > 1000', not {quoted(text)}."
            )
        parse_condition(parts[1], Arg.FORCE)
        return cls(require_label(parts[0], actions, Arg.FORCE, "actions"), parts[1])

    @cached_property
    def truth(self) -> Truth:
        """The condition, compiled to a per-case formula that is true, false or undecided."""
        return Truth(parse_condition(self.condition, "a knock-out's condition"))

    @cached_property
    def holds(self) -> Term:
        """The per-case test that the condition is true."""
        return self.truth.whole.equals(TRUE)

    @cached_property
    def fails(self) -> Term:
        """The per-case test that the condition is false. With a missing value it may be neither true nor false."""
        return self.truth.whole.equals(FALSE)

    def unranked_part(self, scores: Collection[str]) -> Condition | None:
        """Return the part of the condition that can hold without a test such as `<` on these scores, if any."""
        return without_ranking(self.truth.condition, scores)

    def ranks_by(self, scores: Collection[str]) -> bool:
        """Return whether the condition has a test such as `<` or `>=` on any of these columns of scores."""
        return self.unranked_part(scores) != self.truth.condition

    def needs_real(self, scores: Collection[str]) -> bool:
        """Return whether the knock-out takes a case for its rank in these scores only if they are real."""
        return self.needs_score and self.ranks_by(scores)

    def has_own_code(self, scores: Collection[str]) -> list[Term]:
        """Return per-case tests, any of which shows that one of these scores is among the knock-out's `codes`."""
        tests = []
        for column, low, high in (code for code in self.codes if code.column in scores):
            score = terms.column(column)
            test = score.equals(low) if low == high else (score >= low) & (score <= high)
            # Codes such as 0 and 9 have probabilities between them, which are no codes.
            tests.append(test & ((score <= 0.0) | (score >= 1.0)) if low <= 0 and high >= 1 else test)
        return tests

    def excuse(self, scores: Collection[str]) -> Term | None:
        """Return the per-case test that a case which this knock-out decides needs no real score, or None if all do."""
        if not self.needs_real(scores):
            return self.holds
        part = self.unranked_part(scores)
        excuses = [*([self.truth.of_part(part).equals(TRUE)] if part else []), *self.has_own_code(scores)]
        return terms.fold("or", excuses) if excuses else None

    def words(self, actions: Sequence[str]) -> str:
        """Return the knock-out in words, such as "decline if amount > 1000". `actions` has the actions' names."""
        return f"{actions[self.action]} if {self.condition}"


@dataclass(frozen=True)
class KnockOuts:
    """This is an ordered list of knock-out rules. The first whose condition holds decides a case."""

    rules: tuple[KnockOut, ...] = ()

    @classmethod
    def of(cls, rules: Iterable[KnockOut]) -> "KnockOuts":
        """Return a `KnockOuts` of these rules in their order, without repeats. Raise if there are too many."""
        distinct = tuple(dict.fromkeys(rules))
        limits.check_limit(len(distinct), limits.KNOCK_OUTS, "knock-out rules")
        return cls(distinct)

    def __iter__(self) -> Iterator[KnockOut]:
        return iter(self.rules)

    def __len__(self) -> int:
        return len(self.rules)

    @property
    def readings(self) -> tuple[Reading, ...]:
        """The columns that the conditions read, each with how it is read (as a number, a label, a day, etc.)."""
        return tuple(dict.fromkeys(reading for rule in self.rules for reading in rule.truth.inputs))

    @cached_property
    def first(self) -> Term:
        """The per-case formula for the index of the first rule whose condition holds, or `len(self)` if none does."""
        return terms.first_that_holds([rule.holds for rule in self.rules], range(len(self.rules) + 1))

    @cached_property
    def decides_case(self) -> Term:
        """The per-case test that some knock-out decides the case."""
        return self.first < len(self.rules)

    @cached_property
    def leaves_case(self) -> Term | None:
        """The per-case test that no knock-out decides the case. None if there are no knock-outs."""
        return self.first.equals(len(self.rules)) if self.rules else None

    def excuse(self, scores: Collection[str]) -> Term | None:
        """Return the per-case test that a knock-out decides the case, and that it needs no real value in `scores`.

        It is None if that is never so.
        """
        excuses = [rule.excuse(scores) for rule in self.rules]
        if all(each is None for each in excuses):
            return None
        if not any(rule.needs_real(scores) for rule in self.rules):
            return terms.fold("or", [rule.holds for rule in self.rules])
        excused = terms.number(0)
        for rule, excuse in zip(reversed(self.rules), reversed(excuses), strict=True):
            excused = terms.where(rule.holds, 0 if excuse is None else terms.where(excuse, 1, 0), excused)
        return excused > 0

    def with_cutoffs(self, cutoffs: Mapping[KnockOut, Codes]) -> "KnockOuts":
        """Return these knock-outs with just those in `cutoffs` marked as needing a real score or one of their codes."""
        return KnockOuts(tuple(replace(x, needs_score=x in cutoffs, codes=cutoffs.get(x, ())) for x in self.rules))

    def action_or(self, otherwise: Term) -> Term:
        """Return the per-case formula for the action: that of the first knock-out that holds, or else `otherwise`."""
        for rule in reversed(self.rules):
            otherwise = terms.where(rule.holds, rule.action, otherwise)
        return otherwise

    @cached_property
    def action(self) -> Term:
        """The per-case formula for the action that the knock-outs give. It is -1 for a case that none decides."""
        return self.action_or(terms.number(-1))

    def takes(self, action: int) -> bool:
        """Return whether any knock-out gives the action at this position."""
        return any(rule.action == action for rule in self.rules)


NONE = KnockOuts()
