"""These classes hold the findings on knock-outs, teams, deciding on arrival, and outcomes that were never seen."""

from collections.abc import Mapping
from dataclasses import dataclass

from stakes.core.numbers import Number


@dataclass(frozen=True)
class KnockOutResult:
    """This says what one knock-out rule does to the judged cases. A knock-out decides a case before any score does.

    Attributes:
        action: The name of the action that the knock-out gives a case.
        condition: The condition under which it does so, as it was written.
        policy: The name of the policy that `saving` is measured under: the described one or, if that does not have the
            knock-outs, the best that does.
        cases: The number of judged cases that the knock-out decides, leaving out those that an earlier knock-out
            decides.
        positive_rate: The share of those cases that are positive. None if there are no such cases, or more than two
            outcomes.
        saving: The policy's cost on the judged cases without just this knock-out, and otherwise unchanged, minus its
            cost with it. It is negative if the knock-out costs money.
        low: The lower end of the 95% interval of `saving`.
        high: The upper end of the 95% interval of `saving`.
        changes_nothing: Whether every judged case gets the same action without the knock-out.
        unseen_cases: The number of further cases that the knock-out decides, whose outcomes were never seen. It is 0
            without `unobserved`.
        unseen_changed: How many of `unseen_cases` would get another action without the knock-out. `saving` does not
            cover them.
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
    """This is the team that the described policy needs, and what it costs.

    Attributes:
        action: The name of the action that the team carries out.
        staff: The number of people in the team.
        capacity: The number of cases that the team can handle in one batch: in all, or for each value of `per`.
        cases_each: The number of cases that one person handles in one batch.
        pay_each: What one person costs for one batch.
        pay: The team's pay for the judged cases.
        total_cost: The policy's cost on the judged cases, pay included.
        is_saved: Whether the size of the team comes from a saved policy, and so was not chosen on these cases.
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
    """This says how far a rule that decides on arrival goes over one limit, in the whole groups that have judged cases.

    Attributes:
        action: The name of the limited action. For a budget that several actions share, it lists them in words.
        limit: The limit as text, such as "200" or "5%".
        is_budget: Whether the limit is a budget. If so, the figures of use and excess are money. Otherwise they are
            numbers of cases.
        per: The column whose every value is a group with this limit. None if all the cases share one limit.
        groups: The number of groups. It is 1 without `per`.
        average_room: How much the limit allows a group, on average.
        average_use: How much a group takes, on average.
        groups_over: The number of groups that take more than their limit.
        average_excess: How far those groups go over their limit, on average. It is 0 if none does.
        largest_excess: The furthest that any group goes over its limit. It is 0 if none does.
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
    """This compares deciding each case on arrival with seeing the whole batch first.

    The policy's own `total_cost` assumes that the cases past a limit are served too: later, or on overtime.

    Attributes:
        policy: The name of the described policy.
        overflows: An `Overflow` for each limit.
        turned_away_cost: The policy's cost on the judged cases if they arrive in random order, and those that come
            after a limit is reached get no place. None with overtime, where nobody is turned away.
        batch_cost: The cost on the judged cases of a rule that is tuned in the same way, but sees each whole batch and
            so never overflows. None if the policy was not tuned in this run.
    """

    policy: str
    overflows: tuple[Overflow, ...]
    turned_away_cost: Number | None
    batch_cost: Number | None


@dataclass(frozen=True)
class UnobservedResult:
    """This describes the judged cases whose outcome was never seen because of today's policy. No cost covers them.

    Attributes:
        action: The name of the action that today's policy gave these cases. Every rule goes on giving it to those that
            no knock-out decides.
        condition: The condition that picks these cases out.
        cases: The number of these cases.
        share: Their share of all the judged cases, with or without an outcome.
        volume: The volume as it was stated, which includes such cases. The result's own `volume` is only the part with
            outcomes. None if no volume was stated.
        instead: The action that would be the first to pay for these cases, if today's policy were loosened. None with
            more than two outcomes.
        break_even_rate: The share of positives among these cases at which `instead` would cost the same as `action`.
            Costs that vary by case are taken at their averages, for each outcome, among the cases that were seen. None
            if one of the two actions is cheaper at every rate, or `instead` is None.
        pays_below: True if `instead` is cheaper below `break_even_rate`, and false if it is cheaper above. Without such
            a rate, it says whether `instead` is always cheaper. None if `instead` is None.
        workload: For each action, the number of these cases that get it.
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
