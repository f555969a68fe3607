"""What a policy did with a batch of new cases."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from stakes.core.constraints import Limit
from stakes.core.errors import StakesError, listing
from stakes.core.numbers import figure, percent
from stakes.core.policy import PolicySpec
from stakes.core.results import Caveat
from stakes.core.words import counted

_STANDARD_ERRORS = 3
_MATERIAL = 0.2


@dataclass(frozen=True)
class Workload:
    """The cases of a batch that got one action.

    Attributes:
        action: Its name.
        cases: How many got it.
        share: Their share of the batch.
        promised_share: The share that got it when the policy was judged.
        overtime_cases: How many were past the capacity. None where there is no overtime.
    """

    action: str
    cases: int
    share: float
    promised_share: float
    overtime_cases: int | None


@dataclass(frozen=True)
class SetAside:
    """The rows that could not be decided.

    Attributes:
        output: The file that they were written to.
        reasons: By reason, how many rows had it, from the commonest.
    """

    output: str
    reasons: Mapping[str, int]

    @property
    def cases(self) -> int:
        """How many there were."""
        return sum(self.reasons.values())


@dataclass(frozen=True)
class Applied:
    """A batch of cases, once decided.

    Attributes:
        policy: The policy that decided them.
        source: The name of the input.
        output: The file that was written.
        cases: How many were decided.
        workload: A `Workload` for each action.
        expected_cost: Of the whole batch, overtime included. None where the rule reads no probabilities.
        tied_cases: How many tied for the last places of a capacity.
        tie_break: The column that ordered those, if any.
        caveats: Each `Caveat`.
        spent: Under a budget, how much of it the batch takes.
        unscored_cases: How many knocked-out cases `expected_cost` leaves out, because they have no score.
        set_aside: The rows that could not be decided, as a `SetAside`. None unless that was asked for.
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

    @property
    def flag_rate(self) -> float | None:
        """The share of cases that were flagged. None unless there are just two outcomes."""
        return None if self.policy.flag is None else self.workload[self.policy.flag].share


def far_from_promise(policy: PolicySpec, workload: Sequence[Workload]) -> Iterator[Caveat]:
    """Shares that differ from the promise by more than chance, and by enough to matter."""
    now, then = sum(row.cases for row in workload), policy.promise.cases
    watched = [workload[policy.flag]] if policy.flag is not None and len(workload) == 2 else workload
    for row in watched:
        pooled = min(max((row.cases + row.promised_share * then) / (now + then), 0), 1)
        chance = _STANDARD_ERRORS * math.sqrt(pooled * (1 - pooled) * (1 / now + 1 / then))
        material = _MATERIAL * min(row.promised_share, 1 - row.promised_share)
        if abs(row.share - row.promised_share) > max(chance, material, 1e-9):
            counted = not all(limit.is_share for limit in policy.batch_limits.limits)
            causes = f"The cases{', their number' if counted else ''} or the scale of the scores may have changed"
            yield Caveat(
                "far-from-promise",
                f"The rate of {row.action} is {percent(row.share)}, far from the promised "
                f"{percent(row.promised_share)}. {causes}; check before acting.",
            )


def batch_without_place(limit: Limit, per: str | None, largest: int) -> StakesError:
    """`largest` is the size of the batch, or of its largest group."""
    batch, scope = (f"any {per}: the largest has", f" for a {per}") if per else ("this batch of", "")
    return StakesError(
        f"The capacity of {limit} rounds down to no place in {batch} {counted(largest, 'case')}. "
        f"Decide at least {_fewest_cases(limit)}{scope} together, or save a policy whose capacity is a count."
    )


def groups_without_place(policy: PolicySpec, limit: Limit, groups: Sequence[str]) -> Caveat:
    return Caveat(
        "no-place",
        f"No case could get {limit.subject} where {policy.batch_limits.per} is "
        f"{listing(sorted(groups))}: the capacity of {limit} rounds down to no place in a group of fewer than "
        f"{_fewest_cases(limit)}.",
    )


def knock_outs_past_limit(limit: Limit, per: str | None, groups: int, excess: float) -> Caveat:
    """`excess` is over all the `groups` in which they pass it."""
    where = f" for {counted(groups, 'value')} of {per}" if per else ""
    unit = "" if limit.is_money else " cases"
    return Caveat(
        "knock-outs-over-limit",
        f"The knock-outs alone exceed the {limit.wording.noun} to {limit.subject}{where}, by "
        f"{figure(excess)}{unit} in all.",
    )


def _fewest_cases(limit: Limit) -> str:
    return counted(math.ceil(1 / limit.bound), "case")
