"""Policies and models set against each other, and against floors and a capacity."""

from collections.abc import Mapping
from dataclasses import dataclass, field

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
class Floors:
    """The floors on sensitivity, specificity and precision, and what they cost.

    Attributes:
        floors: By rate, the least that was asked for.
        met: Whether an eligible policy keeps them on the judged cases.
        enforced: Whether one does, or misses only as chance might, so that those below a floor cannot be recommended.
        cost: By model, what keeping them costs beyond its tuned rule. None where no threshold can.
    """

    floors: Mapping[str, Number]
    met: bool
    enforced: bool
    cost: Mapping[str, Number | None]


@dataclass(frozen=True)
class CapacityRow:
    """One rule, unchanged, on the judged cases, had the limit been this.

    Attributes:
        policy: The name of the policy, which is the same in every row.
        capacity: The limit in the unit that was stated: a number of cases, or a share such as 0.08.
        limit: The same as text, such as "20" or "8%".
        is_stated: Whether this is the capacity that was stated.
        used: The number of judged cases that get the limited action.
        total_cost: The policy's cost on the judged cases, with its fixed cost and any overtime.
        saving_per_batch: The cost at the stated capacity minus that at this one, for the cases that one capacity
            serves: the average value of `per`, or else the volume, or else the whole file.
        small: Whether so few cases part it from another row that a report leaves it out.
    """

    policy: str
    capacity: Number
    limit: str
    is_stated: bool
    used: float
    total_cost: Number
    saving_per_batch: float
    small: bool = field(default=False, metadata={"json": False})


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
