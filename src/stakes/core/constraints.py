"""A constraint on a policy bounds a sum over the cases. What a case adds to that sum is its usage.

The usage depends on the case's action and outcome. A `Limit` bounds the sum in each batch, and a `Target` bounds it
as a share of another sum. Either is kept most cheaply by a price: each case takes the action of least expected cost
plus price times usage.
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
    """These are the names of the actions and outcomes, which constraints refer to by position.

    `positive` is the position of the positive outcome, and `mildest` that of the action that does not flag a case. Both
    are set only where there are two outcomes.
    """

    actions: tuple[str, ...]
    outcomes: tuple[str, ...]
    positive: int | None = None
    mildest: int | None = None

    @property
    def negative(self) -> int | None:
        """The position of the negative outcome, or None if there is no positive one."""
        return None if self.positive is None else 1 - self.positive

    @property
    def flags(self) -> list[int]:
        """The indices of the actions that count as flagging a case: all but the mildest, such as "pass"."""
        return [action for action in range(len(self.actions)) if action != self.mildest]


@dataclass(frozen=True)
class Usage:
    """A usage says that a case that gets `action` adds `amount` to a sum. With an `outcome`, it must have that too."""

    action: int
    outcome: int | None = None
    amount: Expression = ONE

    @cached_property
    def term(self) -> Term:
        """The amount that a case adds to a constraint's sum, as a `Term` (a per-case formula)."""
        return terms.from_expression(self.amount)


@dataclass(frozen=True)
class Wording:
    """These are the templates for the sentences about one kind of constraint.

    They may name `{action}`, `{positive}` (the positive outcome) and `{positives}` (its cases). `reached` and `rate`
    also get `{rate}`. `price` gets `{price}`, and the two parts of it that the bound divides it into:
    `{price_times_bound}` and `{rest_of_price}`.
    """

    noun: str  # the kind's everyday name, such as "floor" in "this floor"
    price: str  # how its price changes the costs, in words that follow "this floor treats"
    reached: str = ""  # a policy's own rate, as the answer states it
    rate: str = ""  # any rate of this kind, after "a rule with"
    heading: str = ""  # the heading of a column of policies' rates
    of_nobody: str = "no case counts"  # said in place of `reached` if no case counts towards the rate
    label: str = "Limit"  # the label of its line in the answer


@dataclass(frozen=True)
class Constraint(ABC):
    """A constraint keeps the sum of `usage` over the cases at most `bound` or, unless `is_upper_bound`, at least that.

    `kind` names the type of constraint in results and policy files. `is_kept_without_cases` says whether it counts as
    kept when no case counts towards its rate.
    """

    kind: ClassVar[str]
    wording: ClassVar[Wording]
    is_upper_bound: ClassVar[bool] = True
    is_kept_without_cases: ClassVar[bool] = False

    labels: Labels = field(compare=False, repr=False)
    bound: Fraction

    @property
    @abstractmethod
    def usage(self) -> tuple[Usage, ...]:
        """What a case adds to the sum that the constraint bounds, as a `Usage` for each action that adds anything.

        Each has an action, optionally an outcome, and an amount. Under a capacity, a case with the action adds 1.
        """

    @property
    def among(self) -> tuple[Usage, ...]:
        """What a case adds to the denominator of the bounded rate, as a `Usage` for each action that counts.

        By default every case adds 1, so the rate is a share of all cases.
        """
        return self._count_under_any_action(None)

    @property
    @abstractmethod
    def subject(self) -> str | None:
        """The name of the action or actions that the constraint is about. None if it is about flagging as a whole."""

    @property
    def name(self) -> str:
        """The name of the constraint in results, such as "capacity of review" or "sensitivity"."""
        return f"{self.kind} of {self.subject}" if self.subject else self.kind

    @property
    def price_cap(self) -> Fraction | None:
        """The overtime price of each unit of usage past the bound. None if the bound cannot be passed."""
        return None

    @property
    def amounts(self) -> tuple[Expression, ...]:
        """The distinct formulas for what a case can add to the constraint's bounded sum or to its denominator.

        Each is the constant 1 for a count, or a formula such as `amount` for a budget.
        """
        return tuple(dict.fromkeys(each.amount for each in (*self.usage, *self.among)))

    def is_kept_at(self, rate: float | None) -> bool:
        """Return whether this rate is within the bound. A rate of None means that no case counts towards it."""
        if rate is None:
            return self.is_kept_without_cases
        return (float(self.bound) - rate if self.is_upper_bound else rate - float(self.bound)) >= -tolerances.RATES

    def _count_under_any_action(self, outcome: int | None) -> tuple[Usage, ...]:
        """Return a `Usage` of 1 for every action, which together count the cases that have this actual outcome.

        If `outcome` is None, they count all cases.
        """
        return tuple(Usage(action, outcome) for action in range(len(self.labels.actions)))


class Limit(Constraint):
    """A limit bounds what each batch of cases may take. Its units are called places, whether they are cases or money.

    Its usage does not depend on the outcome, which is not yet known. `is_share` says that the bound is a share of the
    batch, and `is_money` that it is a budget.
    """

    is_share: ClassVar[bool] = False
    is_money: ClassVar[bool] = False
    is_rounded: ClassVar[bool] = True  # whether a share of a batch is rounded down to whole places

    @cached_property
    def actions(self) -> tuple[int, ...]:
        """The indices, in the cost table, of the actions that count against this capacity or budget."""
        return tuple(each.action for each in self.usage)

    @property
    def subject(self) -> str:
        """The names of the limited actions as one phrase, such as "review" or "call and visit"."""
        return series(self.labels.actions[action] for action in self.actions)

    def taken_by(self, action: Term) -> Term:
        """Return the per-case formula for how much of the limit a case uses, given the formula for its action's index.

        That is 1 of a capacity or the money spent from a budget, and 0 for an action that the limit does not cover.
        """
        return terms.fold("+", [terms.where(action.equals(each.action), each.term, 0.0) for each in self.usage])

    def asked_by(self, action: Term) -> Term:
        """Return the per-case test that a case's action is one that this limit covers. `action` gives its index."""
        return terms.fold("or", [action.equals(own) for own in self.actions])

    def taken_when_asked(self, action: Term) -> Term:
        """Return the per-case formula for how much of the limit a case uses: 1 of a capacity, or money from a budget.

        It is valid only for cases whose `action` the limit covers, which lets it skip that test if there is just one
        such action.
        """
        return self.usage[0].term if len(self.usage) == 1 else self.taken_by(action)

    @property
    def can_round_to_nothing(self) -> bool:
        """Whether the limit is a percentage that can round down to zero cases in a small batch, as 5% of 10 does.

        It is false for a limit of 0%, and for one that allows overtime.
        """
        return self.is_share and self.bound > 0 and self.price_cap is None

    def __str__(self) -> str:
        """Return the bound as text, such as "200" or "5%"."""
        return f"{figure(100 * self.bound, 12)}%" if self.is_share else figure(self.bound, 12)


@dataclass(frozen=True)
class Capacity(Limit):
    """A capacity lets at most `bound` cases get the action.

    With `overtime`, more may get it at that extra price each.
    """

    kind = "capacity"
    wording = Wording("capacity", '"{action}" as costing {price} more')

    action: int
    overtime: Fraction | None = None

    @cached_property
    def usage(self) -> tuple[Usage, ...]:
        """What counts against the capacity: each case that gets its action adds 1, whatever the outcome."""
        return (Usage(self.action),)

    @property
    def price_cap(self) -> Fraction | None:
        """The extra price of each case past the capacity, or None if no overtime is allowed."""
        return self.overtime


class ShareCapacity(Capacity):
    """This is a capacity whose bound is a share of the batch, and not a number of cases."""

    is_share = True


class Quota(ShareCapacity):
    """A quota is the share of cases to which a policy without a score gives an action, by lot where it cannot choose.

    It is judged by what a fair draw gives on average, so its places are not rounded down.
    """

    is_rounded = False

    def __str__(self) -> str:
        """Return the bound as a percentage, to three digits."""
        return f"{figure(100 * self.bound, 3)}%"


@dataclass(frozen=True)
class Team(Capacity):
    """A team is a capacity that is bought in people, each of whom handles `cases_each` cases in a batch for `pay`.

    The evaluation chooses its size, unless `is_fixed`.
    """

    kind = "team"
    wording = replace(Capacity.wording, noun="team's size")

    cases_each: int = 1
    pay: Fraction = Fraction(0)
    is_fixed: bool = field(default=False, compare=False)

    @property
    def subject(self) -> str:
        """The name of the action that the team carries out, such as "review"."""
        return self.labels.actions[self.action]

    @property
    def name(self) -> str:
        """The name of the constraint in results, such as "team to review"."""
        return f"team to {self.subject}"

    @property
    def people(self) -> int:
        """The number of people in the team."""
        return int(self.bound / self.cases_each)

    def with_people(self, people: int) -> Self:
        """Return a copy of the team that has this many people, with its capacity in cases set to match."""
        return replace(self, bound=Fraction(people * self.cases_each))


@dataclass(frozen=True)
class Budget(Limit):
    """A budget lets at most `bound` be spent. `spend` has what a case spends under each action that draws on it."""

    kind = "budget"
    wording = Wording("budget", "one more unit of the budget as worth {price}")
    is_money = True

    spend: tuple[Usage, ...]

    @property
    def usage(self) -> tuple[Usage, ...]:
        """What counts against the budget: a `Usage` for each action that draws on it, with what one case spends."""
        return self.spend

    @property
    def name(self) -> str:
        """The name of the constraint in results, which is just "budget"."""
        return self.kind

    @property
    def spending(self) -> str:
        """The formula for what a case spends, as text. With several actions, it names the action after each formula."""
        amounts = [expression.written(each.amount) for each in self.spend]
        if len(amounts) == 1:
            return amounts[0]
        return series(f"{x} for {self.labels.actions[a]}" for x, a in zip(amounts, self.actions, strict=True))


@dataclass(frozen=True)
class Target(Constraint):
    """A target bounds a rate, and is kept on average. `action` is set only for a kind that `has_action`.

    To add a kind, give a subclass its `kind`, its `wording` and its `usage`. Give it `among` too, unless the rate is a
    share of all cases.
    """

    kinds: ClassVar[dict[str, type["Target"]]] = {}
    measure: ClassVar[str]  # what results call the rate, by default its kind
    has_action: ClassVar[bool] = False

    action: int | None = None

    def __init_subclass__(cls) -> None:
        """Register the subclass in `Target.kinds` under its `kind`, which is also the default name of its rate."""
        cls.measure = vars(cls).get("measure", cls.kind)
        Target.kinds[cls.kind] = cls

    @property
    def subject(self) -> str | None:
        """The name of the action whose rate is bounded, or None if the target is not about one action."""
        return None if self.action is None else self.labels.actions[self.action]

    @property
    def wanted(self) -> str:
        """The bound in words, such as "at least 70%"."""
        return f"at {'most' if self.is_upper_bound else 'least'} {figure(self.bound * 100, 6)}%"

    def rate_in_words(self, rate: str) -> str:
        """Return a phrase for a rate of this kind, such as "sensitivity of 70%" for the `rate` "70%"."""
        return self.wording.rate.format(rate=rate, action=self.subject)

    def _count_under_own_action(self, outcome: int | None = None) -> tuple[Usage, ...]:
        """Return a tuple of one `Usage`, which counts the cases that get the target's action and have this outcome.

        If `outcome` is None, it counts all the cases that get the action.
        """
        assert self.action is not None
        return (Usage(self.action, outcome),)

    def _count_if_flagged(self, outcome: int | None = None) -> tuple[Usage, ...]:
        """Return a `Usage` of 1 for every action but the mildest, which together count the flagged cases.

        If `outcome` is given, they count only the flagged cases that have that actual outcome.
        """
        return tuple(Usage(action, outcome) for action in self.labels.flags)


class GreatestShare(Target):
    """This target is an upper bound on the share of all cases that get one action."""

    kind, measure, has_action = "greatest share", "share", True
    wording = Wording(
        "target",
        label="Target",
        price='"{action}" as costing {price} more',
        reached='{rate} of {cases} get "{action}"',
        rate='"{action}" for {rate} of the cases',
        heading="{action}",
    )

    @property
    def usage(self) -> tuple[Usage, ...]:
        """The numerator of the share, which counts the cases that get the target's action."""
        return self._count_under_own_action()


class LeastShare(GreatestShare):
    """This target is a lower bound on the share of all cases that get one action."""

    kind, measure, is_upper_bound = "least share", "share", False
    wording = replace(GreatestShare.wording, price='"{action}" as costing {price} less')


class PositiveRate(Target):
    """This target is an upper bound on the share of positives among the cases that get one action: a bad rate.

    If no case gets the action, no positive does, so the target is kept.
    """

    kind, has_action, is_kept_without_cases = "positive rate", True, True
    wording = Wording(
        "target",
        label="Target",
        price='"{action}" as costing {rest_of_price} more for {positives}, and {price_times_bound} less for others',
        reached='{rate} of those that get "{action}" are {positives}',
        rate='a positive rate of {rate} among those that get "{action}"',
        heading="{positive} if {action}",
        of_nobody='no case gets "{action}"',
    )

    @property
    def usage(self) -> tuple[Usage, ...]:
        """The numerator of the rate, which counts the positive cases that get the target's action."""
        return self._count_under_own_action(self.labels.positive)

    @property
    def among(self) -> tuple[Usage, ...]:
        """The denominator of the rate, which counts all the cases that get the target's action."""
        return self._count_under_own_action()


class Sensitivity(Target):
    """This floor is a lower bound on the share of positives that are flagged."""

    kind, is_upper_bound = "sensitivity", False
    wording = Wording(
        "floor",
        label="Minimum",
        price="missing one of the {positives} as costing {price} more",
        reached="{rate} of the {positives} caught",
        rate="sensitivity of {rate}",
        heading="sensitivity",
    )

    @property
    def usage(self) -> tuple[Usage, ...]:
        """The numerator of sensitivity, which counts the positive cases that are flagged."""
        return self._count_if_flagged(self.labels.positive)

    @property
    def among(self) -> tuple[Usage, ...]:
        """The denominator of sensitivity, which counts all the positive cases, whatever their action."""
        return self._count_under_any_action(self.labels.positive)


class Specificity(Target):
    """This floor is a lower bound on the share of negatives that are not flagged."""

    kind, is_upper_bound = "specificity", False
    wording = Wording(
        "floor",
        label="Minimum",
        price="a false alarm as costing {price} more",
        reached="{rate} of the other cases left alone",
        rate="specificity of {rate}",
        heading="specificity",
    )

    @property
    def usage(self) -> tuple[Usage, ...]:
        """The numerator of specificity, which counts the negative cases that are not flagged."""
        assert self.labels.mildest is not None
        return (Usage(self.labels.mildest, self.labels.negative),)

    @property
    def among(self) -> tuple[Usage, ...]:
        """The denominator of specificity, which counts all the negative cases, whatever their action."""
        return self._count_under_any_action(self.labels.negative)


class Precision(Target):
    """This floor is a lower bound on the share of flagged cases that are positive."""

    kind, is_upper_bound = "precision", False
    wording = Wording(
        "floor",
        label="Minimum",
        price="a false alarm as costing {price_times_bound} more, and a catch {rest_of_price} less",
        reached="{rate} of the cases acted on are {positives}",
        rate="precision of {rate}",
        heading="precision",
        of_nobody="no case acted on",
    )

    @property
    def usage(self) -> tuple[Usage, ...]:
        """The numerator of precision, which counts the positive cases that are flagged."""
        return self._count_if_flagged(self.labels.positive)

    @property
    def among(self) -> tuple[Usage, ...]:
        """The denominator of precision, which counts all the flagged cases."""
        return self._count_if_flagged()


# The kinds of target that are called floors.
FLOORS = tuple(each.kind for each in (Sensitivity, Specificity, Precision))


@dataclass(frozen=True)
class Constraints:
    """This holds all the limits and targets that a policy must keep.

    It iterates over the limits and then the targets.

    Attributes:
        limits: The capacities, the budget and the team.
        targets: The floors and targets.
        per: The column whose every value is a batch with these limits. None if all the cases are one batch.
        on_arrival: Whether each case is decided as it arrives, so that the limits are kept only on average.
        assure: The probability with which the targets must hold on new cases. None if no margin was asked for.
    """

    limits: tuple[Limit, ...] = ()
    targets: tuple[Target, ...] = ()
    per: str | None = None
    on_arrival: bool = False
    assure: Fraction | None = None

    def __iter__(self) -> Iterator[Constraint]:
        """Iterate over the limits, and then the targets."""
        return iter((*self.limits, *self.targets))

    def __len__(self) -> int:
        """Return the number of limits and targets."""
        return len(self.limits) + len(self.targets)

    def only(self, kept: Iterable[Constraint]) -> "Constraints":
        """Return a copy that has only those of its limits and targets that are in `kept`.

        Args:
            kept: The limits and targets to keep.
        """
        wanted = set(kept)
        limits, targets = tuple(x for x in self.limits if x in wanted), tuple(x for x in self.targets if x in wanted)
        return replace(self, limits=limits, targets=targets, assure=self.assure if targets else None)

    def without(self, dropped: Constraint) -> "Constraints":
        """Return a copy without one limit or target.

        Args:
            dropped: The limit or target to leave out.
        """
        return self.only(each for each in self if each != dropped)

    def replacing(self, old: Constraint, new: Constraint) -> "Constraints":
        """Return a copy in which one limit or target is replaced, usually to give it another bound.

        Args:
            old: The limit or target to replace.
            new: The limit or target that takes its place.
        """
        limits = tuple(new if each == old and isinstance(new, Limit) else each for each in self.limits)
        targets = tuple(new if each == old and isinstance(new, Target) else each for each in self.targets)
        return replace(self, limits=limits, targets=targets)

    @cached_property
    def just_limits(self) -> "Constraints":
        """A copy that has the limits and none of the targets."""
        return self.only(self.limits)

    @cached_property
    def in_batch(self) -> "Constraints":
        """The constraints that are kept by ranking each batch: the limits, or none if cases are decided on arrival."""
        return self.only(() if self.on_arrival else self.limits)

    @cached_property
    def on_average(self) -> "Constraints":
        """The constraints that the rule keeps over all cases together: the targets and, on arrival, the limits."""
        return self if self.on_arrival else self.only(self.targets)

    @property
    def seeing_batches(self) -> "Constraints":
        """A copy in which each batch is seen whole, and cases are not decided on arrival."""
        return replace(self, on_arrival=False)

    @property
    def team(self) -> Team | None:
        """The capacity that is stated as staff, each with a pay and a number of cases, or None if there is none."""
        return next((limit for limit in self.limits if isinstance(limit, Team)), None)

    @cached_property
    def amounts(self) -> tuple[Expression, ...]:
        """The distinct formulas for what a case can add to any constraint's sums. The first is the constant 1."""
        return tuple(dict.fromkeys([ONE, *(amount for each in self for amount in each.amounts)]))

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of the columns that the constraints read, such as the amount that a budget spends."""
        return tuple(dict.fromkeys(name for amount in self.amounts for name in expression.names(amount)))

    @cached_property
    def limited(self) -> list[int]:
        """The positions of the actions that have a limit, in rising order."""
        return sorted({action for limit in self.limits for action in limit.actions})

    def unlimited(self, actions: int) -> list[int]:
        """Return the positions of the actions that have no limit.

        Args:
            actions: The number of actions in the cost table.
        """
        return [action for action in range(actions) if action not in self.limited]

    @property
    def are_separate(self) -> bool:
        """Whether each limit covers just one action, and no action has two limits."""
        return len(self.limits) == len(self.limited) == sum(len(limit.actions) for limit in self.limits)


NO_CONSTRAINTS = Constraints()
