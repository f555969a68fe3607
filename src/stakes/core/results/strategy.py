"""What is found of knock-outs, a team, deciding on arrival, and outcomes that were never seen."""

from collections.abc import Mapping
from dataclasses import dataclass

from stakes.core.numbers import Number


@dataclass(frozen=True)
class KnockOutResult:
    """One knock-out rule, on the judged cases.

    Attributes:
        action: What it gives a case.
        condition: When it does, as it was written.
        policy: The policy whose cost it is set against: the recommended one, or else the best that has knock-outs.
        cases: The cases that it decides. Those that an earlier one decides are not among them.
        positive_rate: Their share of positives. None without cases, or with more than two outcomes.
        saving: The policy's cost without just this knock-out, and otherwise unchanged, minus its cost with it.
        low: The lower end of the 95% interval of `saving`.
        high: Its upper end.
        changes_nothing: Whether every judged case is decided the same way without it.
        unseen_cases: With `unobserved`, the further cases that it decides, whose outcomes were not seen.
        unseen_changed: How many of those would get another action without it. No saving covers them.
    """

    action: str
    condition: str
    policy: str
    cases: Number
    positive_rate: Number | None
    saving: Number
    low: float
    high: float
    changes_nothing: bool
    unseen_cases: Number = 0
    unseen_changed: Number = 0


@dataclass(frozen=True)
class Staffing:
    """The team that the recommended policy needs.

    Attributes:
        action: What the team does.
        staff: The number of people.
        capacity: The cases that they can handle, in all or for each value of `per`.
        cases_each: The cases that one person handles.
        pay_each: What one person costs for that.
        pay: The team's pay for the judged cases.
        total_cost: The policy's cost on the judged cases, pay included.
        is_saved: Whether the size is that of a saved policy, and so was not chosen on these cases.
    """

    action: str
    staff: int
    capacity: int
    cases_each: int
    pay_each: Number
    pay: Number
    total_cost: Number
    is_saved: bool


@dataclass(frozen=True)
class Overflow:
    """One limit under a rule that decides on arrival, over whole groups that have judged cases.

    Attributes:
        action: The limited action.
        limit: The limit as text, such as "200" or "5%".
        is_budget: Whether the figures are of spending, and not of cases.
        per: The column whose values each have that limit, if any.
        groups: The number of those values, or 1.
        average_room: The limit for an average group.
        average_use: What an average group takes.
        groups_over: How many groups take more than their limit.
        average_excess: By how much those do, on average.
        largest_excess: The most that any does.
    """

    action: str
    limit: str
    is_budget: bool
    per: str | None
    groups: int
    average_room: float
    average_use: float
    groups_over: int
    average_excess: float
    largest_excess: float


@dataclass(frozen=True)
class Realtime:
    """Deciding on arrival, against seeing the whole batch. The policy's own cost has its overflow handled too.

    Attributes:
        policy: The name of the recommended policy.
        overflows: An `Overflow` for each limit.
        turned_away_cost: Its cost on the judged cases if those that arrive once the limit is reached, in random order,
            get no place. None with overtime, where nobody is turned away.
        batch_cost: The cost of the rule that is set in the same way, but sees each whole batch and never overflows.
            None for a rule that was not set here.
    """

    policy: str
    overflows: tuple[Overflow, ...]
    turned_away_cost: Number | None
    batch_cost: Number | None


@dataclass(frozen=True)
class UnobservedResult:
    """The judged cases whose outcome today's policy kept from being seen. No cost covers them.

    Attributes:
        action: What today's policy gave them, and every rule goes on giving those that no knock-out decides.
        condition: How they are known.
        cases: Their number.
        share: Their share of all the judged cases, seen or not.
        volume: The stated volume, which counts them. That of the result is the part with outcomes.
        instead: The action that would be first to pay, if today's policy were loosened. None with more than two
            outcomes.
        break_even_rate: The share of positives at which that would cost the same, with per-case costs at their
            averages for each outcome among the seen cases. None if one of the two actions is cheaper at every rate.
        pays_below: Whether `instead` is cheaper below that rate, and not above it. Without one, whether it always is.
        workload: By action, how many of them get it.
    """

    action: str
    condition: str
    cases: Number
    share: float
    volume: Number | None
    instead: str | None
    break_even_rate: float | None
    pays_below: bool | None
    workload: Mapping[str, Number]
