"""Constraints on a policy. Each bounds a sum over the cases of a usage, which depends on the action and the outcome.

A `Limit` bounds that sum in each batch, and a `Target` bounds it as a share of another sum. Either is kept most cheaply
by a price: each case takes the action of least expected cost plus price times usage.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import ClassVar, Self

from stakes.core import expression, terms, tolerances
from stakes.core.expression import Expression
from stakes.core.numbers import figure
from stakes.core.terms import Term
from stakes.core.words import series

ONE = Fraction(1)


@dataclass(frozen=True)
class Labels:
    """The names behind the positions that a constraint uses. `positive` and `mildest` are for two outcomes only."""

    actions: tuple[str, ...]
    outcomes: tuple[str, ...]
    positive: int | None = None
    mildest: int | None = None

    @property
    def negative(self) -> int | None:
        return None if self.positive is None else 1 - self.positive

    @property
    def flags(self) -> list[int]:
        """The actions that count as flagging a case, which are all but the mildest."""
        return [action for action in range(len(self.actions)) if action != self.mildest]


@dataclass(frozen=True)
class Usage:
    """A case that gets this action adds `amount` to a sum. With an `outcome`, only a case that has it does."""

    action: int
    outcome: int | None = None
    amount: Expression = ONE

    @cached_property
    def term(self) -> Term:
        return terms.from_expression(self.amount)


@dataclass(frozen=True)
class Wording:
    """Templates for what is said of one kind of constraint.

    They may name `{action}`, `{positive}` (the positive outcome) and `{positives}` (its cases). `reached` and `rate`
    also get `{rate}`. `price` gets `{price}`, and the two parts of it that the bound divides it into:
    `{price_times_bound}` and `{rest_of_price}`.
    """

    noun: str  # what it is called in "this floor"
    price: str  # what follows "this floor treats"
    reached: str = ""  # a policy's own rate, as the answer states it
    rate: str = ""  # any rate of this kind, after "a rule with"
    heading: str = ""  # for a column of policies' rates
    of_nobody: str = "no case counts"  # in place of `reached`, if no case counts towards the rate


@dataclass(frozen=True)
class Constraint(ABC):
    """The sum of `usage` is to be at most `bound` or, unless `is_most`, at least that."""

    kind: ClassVar[str]
    wording: ClassVar[Wording]
    is_most: ClassVar[bool] = True
    holds_of_nobody: ClassVar[bool] = False

    labels: Labels = field(compare=False, repr=False)
    bound: Fraction

    @property
    @abstractmethod
    def usage(self) -> tuple[Usage, ...]:
        """What each case adds to the sum that is bounded."""

    @property
    def among(self) -> tuple[Usage, ...]:
        """What each case adds to the sum that the usage is a share of. By default that counts every case."""
        return self._of_every_action(None)

    @property
    @abstractmethod
    def subject(self) -> str | None:
        """The name of the action or actions that it is about, unless it is about flagging as a whole."""

    @property
    def name(self) -> str:
        return f"{self.kind} of {self.subject}" if self.subject else self.kind

    @property
    def price_cap(self) -> Fraction | None:
        """The price at which a unit of usage past the bound can be bought, if it can."""
        return None

    @property
    def amounts(self) -> tuple[Expression, ...]:
        return tuple(dict.fromkeys(each.amount for each in (*self.usage, *self.among)))

    def is_kept_at(self, rate: float | None) -> bool:
        """Whether this rate is within the bound. It is None where no case counts towards it."""
        if rate is None:
            return self.holds_of_nobody
        return (float(self.bound) - rate if self.is_most else rate - float(self.bound)) >= -tolerances.RATES

    def _of_every_action(self, outcome: int | None) -> tuple[Usage, ...]:
        return tuple(Usage(action, outcome) for action in range(len(self.labels.actions)))


@dataclass(frozen=True)
class Limit(Constraint):
    """A bound on what each batch of cases may take. Its usage does not depend on the outcome, which is not yet known.

    The units of a limit are called places, whether they are cases or money.
    """

    is_share: ClassVar[bool] = False
    is_money: ClassVar[bool] = False
    is_rounded: ClassVar[bool] = True  # whether a share of a batch is rounded down to whole places

    @cached_property
    def actions(self) -> tuple[int, ...]:
        return tuple(each.action for each in self.usage)

    @property
    def subject(self) -> str:
        return series(self.labels.actions[action] for action in self.actions)

    def taken_by(self, action: Term) -> Term:
        """The places that a case takes if it gets this action."""
        return terms.fold("+", [terms.where(action.equals(each.action), each.term, 0.0) for each in self.usage])

    def asked_by(self, action: Term) -> Term:
        """Whether a case with this action needs a place."""
        return terms.fold("or", [action.equals(own) for own in self.actions])

    def taken_when_asked(self, action: Term) -> Term:
        """The same as `taken_by`, but quicker, for cases that are known to need a place."""
        return self.usage[0].term if len(self.usage) == 1 else self.taken_by(action)

    @property
    def can_round_to_nothing(self) -> bool:
        """Whether a small batch gets no place at all, although a large one would."""
        return self.is_share and self.bound > 0 and self.price_cap is None

    def __str__(self) -> str:
        return f"{figure(100 * self.bound, 12)}%" if self.is_share else figure(self.bound, 12)


@dataclass(frozen=True)
class Capacity(Limit):
    """At most `bound` cases get the action. With `overtime`, more are allowed at that extra price each."""

    kind = "capacity"
    wording = Wording("capacity", '"{action}" as costing {price} more')

    action: int
    overtime: Fraction | None = None

    @cached_property
    def usage(self) -> tuple[Usage, ...]:
        return (Usage(self.action),)

    @property
    def price_cap(self) -> Fraction | None:
        return self.overtime


@dataclass(frozen=True)
class ShareCapacity(Capacity):
    """A capacity whose bound is a share of the batch."""

    is_share = True


@dataclass(frozen=True)
class Quota(ShareCapacity):
    """The share of cases to which a policy without a score gives an action, drawing lots where it cannot choose.

    It is judged by what a fair draw gives on average, so its places are not rounded down.
    """

    is_rounded = False

    def __str__(self) -> str:
        return f"{figure(100 * self.bound, 3)}%"


@dataclass(frozen=True)
class Team(Capacity):
    """A capacity that is bought in people, each of whom handles `cases_each` in a batch for `pay`.

    Unless it `is_fixed`, the evaluation chooses its size.
    """

    kind = "team"
    wording = replace(Capacity.wording, noun="team's size")

    cases_each: int = 1
    pay: Fraction = Fraction(0)
    is_fixed: bool = field(default=False, compare=False)

    @property
    def subject(self) -> str:
        return self.labels.actions[self.action]

    @property
    def name(self) -> str:
        return f"team to {self.subject}"

    @property
    def people(self) -> int:
        return int(self.bound / self.cases_each)

    def of(self, people: int) -> Self:
        return replace(self, bound=Fraction(people * self.cases_each))


@dataclass(frozen=True)
class Budget(Limit):
    """At most `bound` is spent. `spend` has what a case spends under each of the actions that draw on it."""

    kind = "budget"
    wording = Wording("budget", "one more unit of the budget as worth {price}")
    is_money = True

    spend: tuple[Usage, ...]

    @property
    def usage(self) -> tuple[Usage, ...]:
        return self.spend

    @property
    def name(self) -> str:
        return self.kind

    @property
    def spending(self) -> str:
        """What a case spends, in words."""
        amounts = [expression.written(each.amount) for each in self.spend]
        if len(amounts) == 1:
            return amounts[0]
        return series(f"{x} for {self.labels.actions[a]}" for x, a in zip(amounts, self.actions, strict=True))


@dataclass(frozen=True)
class Target(Constraint):
    """A bound on a rate, which is kept on average. Only a kind that `has_action` has one.

    To add a kind, give a subclass its `kind`, its `wording`, its `usage` and, unless it is of all cases, its `among`.
    """

    kinds: ClassVar[dict[str, type["Target"]]] = {}
    measure: ClassVar[str]  # what results call the rate, by default its kind
    has_action: ClassVar[bool] = False

    action: int | None = None

    def __init_subclass__(cls) -> None:
        cls.measure = vars(cls).get("measure", cls.kind)
        Target.kinds[cls.kind] = cls

    @property
    def subject(self) -> str | None:
        return None if self.action is None else self.labels.actions[self.action]

    @property
    def wanted(self) -> str:
        """The bound in words, such as "at least 70%"."""
        return f"at {'most' if self.is_most else 'least'} {figure(self.bound * 100, 6)}%"

    def rate_in_words(self, rate: str) -> str:
        return self.wording.rate.format(rate=rate, action=self.subject)

    def _of_own_action(self, outcome: int | None = None) -> tuple[Usage, ...]:
        assert self.action is not None
        return (Usage(self.action, outcome),)

    def _of_flags(self, outcome: int | None = None) -> tuple[Usage, ...]:
        return tuple(Usage(action, outcome) for action in self.labels.flags)


class GreatestShare(Target):
    kind, measure, has_action = "greatest share", "share", True
    wording = Wording(
        "target",
        price='"{action}" as costing {price} more',
        reached='{rate} of {cases} get "{action}"',
        rate='"{action}" for {rate} of the cases',
        heading="{action}",
    )

    @property
    def usage(self) -> tuple[Usage, ...]:
        return self._of_own_action()


class LeastShare(GreatestShare):
    kind, measure, is_most = "least share", "share", False
    wording = replace(GreatestShare.wording, price='"{action}" as costing {price} less')


class PositiveRate(Target):
    """A bad rate. If nobody gets the action, no positive does, so that keeps it."""

    kind, has_action, holds_of_nobody = "positive rate", True, True
    wording = Wording(
        "target",
        price='"{action}" as costing {rest_of_price} more for {positives}, and {price_times_bound} less for others',
        reached='{rate} of those that get "{action}" are {positives}',
        rate='a positive rate of {rate} among those that get "{action}"',
        heading="{positive} if {action}",
        of_nobody='no case gets "{action}"',
    )

    @property
    def usage(self) -> tuple[Usage, ...]:
        return self._of_own_action(self.labels.positive)

    @property
    def among(self) -> tuple[Usage, ...]:
        return self._of_own_action()


class Sensitivity(Target):
    kind, is_most = "sensitivity", False
    wording = Wording(
        "floor",
        price="missing one of the {positives} as costing {price} more",
        reached="{rate} of the {positives} caught",
        rate="sensitivity of {rate}",
        heading="sensitivity",
    )

    @property
    def usage(self) -> tuple[Usage, ...]:
        return self._of_flags(self.labels.positive)

    @property
    def among(self) -> tuple[Usage, ...]:
        return self._of_every_action(self.labels.positive)


class Specificity(Target):
    kind, is_most = "specificity", False
    wording = Wording(
        "floor",
        price="a false alarm as costing {price} more",
        reached="{rate} of the other cases left alone",
        rate="specificity of {rate}",
        heading="specificity",
    )

    @property
    def usage(self) -> tuple[Usage, ...]:
        assert self.labels.mildest is not None
        return (Usage(self.labels.mildest, self.labels.negative),)

    @property
    def among(self) -> tuple[Usage, ...]:
        return self._of_every_action(self.labels.negative)


class Precision(Target):
    kind, is_most = "precision", False
    wording = Wording(
        "floor",
        price="a false alarm as costing {price_times_bound} more, and a catch {rest_of_price} less",
        reached="{rate} of the cases acted on are {positives}",
        rate="precision of {rate}",
        heading="precision",
        of_nobody="no case acted on",
    )

    @property
    def usage(self) -> tuple[Usage, ...]:
        return self._of_flags(self.labels.positive)

    @property
    def among(self) -> tuple[Usage, ...]:
        return self._of_flags()


FLOORS = tuple(each.kind for each in (Sensitivity, Specificity, Precision))


@dataclass(frozen=True)
class Constraints:
    """All that a policy must keep. It iterates over the limits and then the targets.

    Attributes:
        limits: The capacities, the budget and the team.
        targets: The floors and targets.
        per: The column whose every value is a batch with these limits. Without it, all the cases are one batch.
        on_arrival: Whether the limits are kept on average, by a rule that sees no batch.
        assure: The chance with which the targets must hold on new cases, if a margin was asked for.
    """

    limits: tuple[Limit, ...] = ()
    targets: tuple[Target, ...] = ()
    per: str | None = None
    on_arrival: bool = False
    assure: Fraction | None = None

    def __iter__(self) -> Iterator[Constraint]:
        """Each limit, and then each target."""
        return iter((*self.limits, *self.targets))

    def __len__(self) -> int:
        """The number of limits and targets."""
        return len(self.limits) + len(self.targets)

    def only(self, kept: Iterable[Constraint]) -> "Constraints":
        """The same, without any that is not among these.

        Args:
            kept: Those to keep.
        """
        wanted = set(kept)
        limits, targets = tuple(x for x in self.limits if x in wanted), tuple(x for x in self.targets if x in wanted)
        return replace(self, limits=limits, targets=targets, assure=self.assure if targets else None)

    def without(self, dropped: Constraint) -> "Constraints":
        """The same, less one.

        Args:
            dropped: The one to leave out.
        """
        return self.only(each for each in self if each != dropped)

    def replacing(self, old: Constraint, new: Constraint) -> "Constraints":
        """The same, with another bound for one.

        Args:
            old: The one to replace.
            new: What takes its place.
        """
        limits = tuple(new if each == old and isinstance(new, Limit) else each for each in self.limits)
        targets = tuple(new if each == old and isinstance(new, Target) else each for each in self.targets)
        return replace(self, limits=limits, targets=targets)

    @cached_property
    def just_limits(self) -> "Constraints":
        """The same, without the targets."""
        return self.only(self.limits)

    @cached_property
    def in_batch(self) -> "Constraints":
        """Those that are kept by ranking each batch."""
        return self.only(() if self.on_arrival else self.limits)

    @cached_property
    def on_average(self) -> "Constraints":
        """Those that the rule itself must keep, over all the cases."""
        return self if self.on_arrival else self.only(self.targets)

    @property
    def seeing_batches(self) -> "Constraints":
        """The same, were each batch seen whole."""
        return replace(self, on_arrival=False)

    @property
    def team(self) -> Team | None:
        """The limit that is bought in people, if there is one."""
        return next((limit for limit in self.limits if isinstance(limit, Team)), None)

    @cached_property
    def amounts(self) -> tuple[Expression, ...]:
        """What a case can add to any of their sums. The first is 1."""
        return tuple(dict.fromkeys([ONE, *(amount for each in self for amount in each.amounts)]))

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that those amounts read."""
        return tuple(dict.fromkeys(name for amount in self.amounts for name in expression.names(amount)))

    @cached_property
    def limited(self) -> list[int]:
        """The actions that have a limit, in order."""
        return sorted({action for limit in self.limits for action in limit.actions})

    def unlimited(self, actions: int) -> list[int]:
        """The actions that have none.

        Args:
            actions: How many actions there are.
        """
        return [action for action in range(actions) if action not in self.limited]

    @property
    def are_separate(self) -> bool:
        """Whether each limit is on one action, which has no other."""
        return len(self.limits) == len(self.limited) == sum(len(limit.actions) for limit in self.limits)


NO_CONSTRAINTS = Constraints()
