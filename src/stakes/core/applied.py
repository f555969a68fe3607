"""This module holds what a policy did with a batch of new cases, and words the warnings about such a batch."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from stakes.core.constraints import Limit
from stakes.core.errors import StakesError, listing
from stakes.core.numbers import figure, percent
from stakes.core.policy import PolicySpec
from stakes.core.results import Caveat
from stakes.core.words import counted

# An action's share is far from the promised one only if it is off by more than this many standard errors, and also by
# more than this fraction of the promised share (or of the rest, if that is smaller).
_STANDARD_ERRORS = 3
_MATERIAL_CHANGE = 0.2


@dataclass(frozen=True)
class Workload:
    """A workload counts the cases of a batch that got one action.

    Attributes:
        action: The name of the action.
        cases: The number of cases that got the action.
        share: The share of the decided cases that got the action, from 0 to 1.
        promised_share: The share of cases that got the action when the policy was judged.
        overtime_cases: The number of cases past the capacity, which were served on overtime. None if the action has no
            overtime.
    """

    action: str
    cases: int
    share: float
    promised_share: float
    overtime_cases: int | None


@dataclass(frozen=True)
class SetAside:
    """This counts the rows that could not be decided, and says where they were written.

    Attributes:
        output: The file that the rows were written to.
        reasons: For each reason, the number of rows that were set aside for it. The commonest reason comes first.
    """

    output: str
    reasons: Mapping[str, int]

    @property
    def cases(self) -> int:
        """The number of rows that were set aside."""
        return sum(self.reasons.values())


@dataclass(frozen=True)
class Applied:
    """This summarises what a policy decided for a batch of new cases.

    Attributes:
        policy: The policy that decided the cases.
        source: The name of the input.
        output: The file that the decisions were written to.
        cases: The number of cases that were decided.
        workload: A `Workload` for each action.
        expected_cost: The expected cost of the whole batch, overtime and prices included. None if the policy has no
            probabilities to work it out from.
        tied_cases: The number of cases that tied for the last places of a capacity.
        tie_break: The name of the column that put the tied cases in order. None if no column did.
        caveats: A `Caveat` for each reason to take care with the decisions.
        spent: The money that the batch takes from the budget. None without a budget.
        unscored_cases: The number of cases that `expected_cost` leaves out, because a knock-out decided them and they
            have no score.
        set_aside: The rows that could not be decided, as a `SetAside`. None without `set_aside`.
        waiting: For each priced score, the number of cases whose decision is to get it. They are among `cases`, but are
            in no `workload` or expected cost.
    """

    policy: PolicySpec
    source: str
    output: str
    cases: int
    workload: tuple[Workload, ...]
    expected_cost: float | None
    tied_cases: int
    tie_break: str | None
    caveats: tuple[Caveat, ...]
    spent: float | None = None
    unscored_cases: int = 0
    set_aside: SetAside | None = None
    waiting: Mapping[str, int] = field(default_factory=dict)

    @property
    def flag_rate(self) -> float | None:
        """The share of cases that were flagged. None unless there are just two outcomes."""
        return None if self.policy.flag is None else self.workload[self.policy.flag].share


def far_from_promise(policy: PolicySpec, workload: Sequence[Workload]) -> Iterator[Caveat]:
    """Yield a warning for each action whose share of a new batch is far from its share when the policy was evaluated.

    The difference must exceed three standard errors, and also be large enough to matter. With just two actions and two
    outcomes, only the action that flags a case is checked.
    """
    now, then = sum(row.cases for row in workload), policy.promise.cases
    watched = [workload[policy.flag]] if policy.flag is not None and len(workload) == 2 else workload
    for row in watched:
        pooled = min(max((row.cases + row.promised_share * then) / (now + then), 0), 1)
        chance = _STANDARD_ERRORS * math.sqrt(pooled * (1 - pooled) * (1 / now + 1 / then))
        material = _MATERIAL_CHANGE * min(row.promised_share, 1 - row.promised_share)
        if abs(row.share - row.promised_share) > max(chance, material, 1e-9):
            depends_on_size = not all(limit.is_share for limit in policy.batch_limits.limits)
            causes = (
                f"The cases{', their number' if depends_on_size else ''} or the scale of the scores may have changed"
            )
            yield Caveat(
                "far-from-promise",
                f"The rate of {row.action} is {percent(row.share)}, far from the promised "
                f"{percent(row.promised_share)}. {causes}; check before acting.",
            )


def batch_without_place(limit: Limit, per: str | None, largest: int) -> StakesError:
    """Return the error for a batch so small that a limit stated as a share rounds down to no case at all.

    `largest` is the number of cases in the batch or, if the limit is `per` a column, in its largest group.
    """
    batch, scope = (f"any {per}: the largest has", f" for a {per}") if per else ("this batch of", "")
    return StakesError(
        f"The capacity of {limit} rounds down to no place in {batch} {counted(largest, 'case')}. "
        f"Decide at least {_smallest_batch_in_words(limit)}{scope} together, "
        "or save a policy whose capacity is a count."
    )


def groups_without_place(policy: PolicySpec, limit: Limit, groups: Sequence[str]) -> Caveat:
    """Return the warning that no case in these groups could get a limited action, because the groups are too small.

    A capacity of 5% rounds down to zero cases in a group of fewer than 20, for example.
    """
    return Caveat(
        "no-place",
        f"No case could get {limit.subject} where {policy.batch_limits.per} is "
        f"{listing(sorted(groups))}: the capacity of {limit} rounds down to no place in a group of fewer than "
        f"{_smallest_batch_in_words(limit)}.",
    )


def knock_outs_past_limit(limit: Limit, per: str | None, groups: int, excess: float) -> Caveat:
    """Return the caveat that the cases decided by knock-out rules exceed a limit by themselves.

    `groups` is the number of groups in which they do, and `excess` is the total over those groups.
    """
    where = f" for {counted(groups, 'value')} of {per}" if per else ""
    unit = "" if limit.is_money else " cases"
    return Caveat(
        "knock-outs-over-limit",
        f"The knock-outs alone exceed the {limit.wording.noun} to {limit.subject}{where}, by "
        f"{figure(excess)}{unit} in all.",
    )


def _smallest_batch_in_words(limit: Limit) -> str:
    """Return, as text, the smallest batch in which a percentage limit allows one whole case: "20 cases" for 5%."""
    return counted(math.ceil(1 / limit.bound), "case")
