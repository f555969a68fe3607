"""Policies and models set against each other, and against floors and a capacity."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from stakes.core.constraints import Constraint
from stakes.core.numbers import Number


@dataclass(frozen=True)
class Difference:
    """The lead of the recommended policy over another.

    Attributes:
        policy: The name of the recommended policy.
        against: The name of the other.
        total: The cost of `against` minus that of `policy`. It is negative if a cheaper rule was passed over.
        low: The lower end of the 95% interval of `total`.
        high: Its upper end: the most that choosing `against` instead could cost.
        established: Whether the lead is more than chance. With a volume, this is about the projection.
        same_decisions: Whether the two decide every judged case alike.
        cases_needed: For a lead that is not established, about how many cases would settle it.
    """

    policy: str
    against: str
    total: Number
    low: float
    high: float
    established: bool
    same_decisions: bool
    cases_needed: int | None


@dataclass(frozen=True)
class AucTest:
    """DeLong's paired test of two models' AUCs.

    Attributes:
        model: The name of one model.
        against: The name of the other.
        difference: The AUC of `model` minus that of `against`.
        z: The difference in standard errors.
        p: The two-sided p-value.
    """

    model: str
    against: str
    difference: float
    z: float | None
    p: float | None


@dataclass(frozen=True)
class ConstraintResult:
    """One limit or target, and how the recommended policy stands against it on the judged cases.

    A limit's figures are for an average batch, in its own unit: cases, a share or money. A target's are rates.

    Attributes:
        name: Such as "capacity of review", "budget", "sensitivity" or "least share of approve".
        kind: The same without the action.
        bound: What was stated or, for a team, the cases that the chosen one can handle.
        used: What the policy takes, or the rate that it reaches. None if no case counts towards that rate.
        used_by_final_rule: Under cross-validation `used` is of the folds' rules, and this is the rate that the final
            rule reaches on the cases that set it. None for a limit, and for a rule that was not cross-validated.
        slack: How far `used` is on the right side of `bound`. It is negative on the wrong side.
        kept: Whether it is not negative.
        binds: Whether the constraint changed any decision. None if the policy was not set here, so that is unknown.
        price: What the rule adds to a cost for each unit of usage. For a limit that is met in a batch, it is the mean
            over the batches of what the best case left out would gain. None if the policy has no such price.
        cost: What the policy costs beyond the rule that its model would have without just this constraint, before any
            pay. None where there is no such rule.
        chance: That the constraint holds on new cases in the long run. For a limit that is met in a batch, it is the
            share of batches that keep to it.
        in_batch: Whether the policy meets it in each batch, and not on average.
        constraint: The constraint, as the analysis holds it.
    """

    name: str
    kind: str
    bound: Number
    used: Number | None
    used_by_final_rule: Number | None
    slack: Number | None
    kept: bool
    binds: bool | None
    price: Number | None
    cost: Number | None
    chance: float
    in_batch: bool
    constraint: Constraint = field(metadata={"json": False}, repr=False)


@dataclass(frozen=True)
class TargetResult:
    """One floor or target, and how the recommended policy stands against it on the judged cases.

    Attributes:
        name: Such as "sensitivity" or "least share of approve".
        measure: "share", "positive rate", or the name of a floor.
        action: The action that it is about. None for a floor.
        at_least: Its lower bound, if that is what it has.
        at_most: Its upper bound, if that is what it has.
        reached: The policy's rate. None if no case counts towards it.
        kept: Whether that is within the bound.
        cost: What the policy costs beyond the rule that would be had without just this one.
    """

    name: str
    measure: str
    action: str | None
    at_least: Number | None
    at_most: Number | None
    reached: Number | None
    kept: bool
    cost: Number | None


@dataclass(frozen=True)
class Floors:
    """The floors and targets, and what they cost.

    Attributes:
        floors: The least sensitivity, specificity and precision that were asked for.
        met: Whether an eligible policy keeps all floors and targets on the judged cases.
        enforced: Whether one does, or misses only as chance might, so that those that miss cannot be recommended.
        cost: By model, what keeping them costs beyond the rule that it would have without them. None where no rule
            can.
        targets: A `TargetResult` for each floor and target.
        assure: The chance of holding that was asked for.
        chance: That the recommended policy keeps them all on new cases, in the long run.
        cases_needed: About how many tuning cases it would take to reach `assure`, where these are too few.
    """

    floors: Mapping[str, Number]
    met: bool
    enforced: bool
    cost: Mapping[str, Number | None]
    targets: tuple[TargetResult, ...]
    assure: Number | None
    chance: float | None
    cases_needed: float | None


@dataclass(frozen=True)
class CapacityRow:
    """One rule on the judged cases, had the limit been this.

    Attributes:
        policy: The name of the policy, which is the same in every row.
        capacity: The limit in the unit that was stated: a number of cases, a share such as 0.08, or money.
        limit: The same as text, such as "20" or "8%".
        is_stated: Whether this is the capacity that was stated, or the team that was chosen.
        used: The number of judged cases that get the limited action, or what they spend.
        total_cost: The policy's cost on the judged cases, with its fixed cost and any overtime or pay.
        saving_per_batch: The cost at the stated capacity minus that at this one, for the cases that one capacity
            serves: the average value of `per`, or else the volume, or else the whole file.
        staff: With `staff`, the number of people.
        small: Whether so few cases part it from another row that a report leaves it out.
        is_tuned_again: Whether the rule was set again for this limit, so as to keep the targets.
    """

    policy: str
    capacity: Number
    limit: str
    is_stated: bool
    used: float
    total_cost: Number
    saving_per_batch: float
    staff: int | None = None
    small: bool = field(default=False, metadata={"json": False})
    is_tuned_again: bool = False


@dataclass(frozen=True)
class CapacityCurve:
    """What taking more or fewer cases is worth, as if all groups drew on one capacity.

    Attributes:
        policy: The name of the policy whose expected gains rank the cases.
        action: The limited action.
        slots: The number of places now.
        workload: Numbers of cases, taken in order of expected gain.
        saving: What taking each of those numbers saved, against not taking the action at all.
    """

    policy: str
    action: str
    slots: float
    workload: tuple[float, ...]
    saving: tuple[float, ...]
