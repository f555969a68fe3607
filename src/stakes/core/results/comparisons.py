"""These classes compare policies and models with each other, and with their floors, targets and limits."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from stakes.core.constraints import Constraint
from stakes.core.numbers import Number


@dataclass(frozen=True)
class Difference:
    """A difference is the lead of the described policy over another: how much less it costs.

    Attributes:
        policy: The name of the described policy: the one that `choose` named, or else the recommended one.
        against: The name of the other policy.
        total: The cost of `against` minus that of `policy`, on the judged cases. It is negative if a cheaper rule was
            passed over.
        low: The lower end of the 95% interval of `total`.
        high: The upper end of the 95% interval of `total`, which is the most that choosing `against` instead could
            cost.
        established: Whether the lead is too large to be chance. With a volume, this is about the lead in projected
            cost.
        same_decisions: Whether the two policies give every judged case the same action.
        cases_needed: About how many cases it would take to establish a lead of this size. None if the lead is already
            established, or is not above zero.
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
    """This is DeLong's paired test of whether two models' AUCs differ.

    Attributes:
        model: The name of the model whose AUC is higher, or equal.
        against: The name of the other model.
        difference: The AUC of `model` minus that of `against`.
        z: `difference` divided by its standard error. None if that error is zero or unknown, as when the two models
            rank the cases alike.
        p: The two-sided p-value. None if `z` is None.
    """

    model: str
    against: str
    difference: float
    z: float | None
    p: float | None


@dataclass(frozen=True)
class ConstraintResult:
    """This says how the described policy stands against one limit or target, on the judged cases.

    A limit's figures are for an average batch, in its own unit: cases, a share or money. A target's are rates
    from 0 to 1.

    Attributes:
        name: The name of the constraint, such as "capacity of review", "budget", "sensitivity" or "least share of
            approve".
        kind: The name without its action, such as "capacity" or "least share".
        bound: The bound that was stated. For a team, it is the number of cases that the chosen team can handle.
        used: How much of a limit the policy takes, or the rate that it reaches for a target. None if no case counts
            towards that rate.
        used_by_final_rule: The rate that the final rule reaches on the cases that it was tuned on. Under
            cross-validation it can differ from `used`, which comes from the folds' rules. None for a limit, and for a
            rule that was not cross-validated.
        slack: How far `used` is within `bound`, in the same unit. It is negative if the bound is broken. None if `used`
            is None.
        kept: Whether `used` is within `bound`. If `used` is None, a target for the positive rate counts as kept, and
            any other does not.
        binds: Whether the constraint changed any decision. None if that is unknown, as for a policy that was not tuned
            in this run.
        price: The shadow price: what the rule adds to a cost, when it decides, for each unit that a case uses of the
            constraint. For a limit that is met in each batch, it is what the best case left out would gain, averaged
            over the batches. None if the policy has no such price.
        cost: How much more the policy costs on the judged cases than the rule that its model would have without just
            this constraint. A team's own figure is before its pay. It is 0 if the constraint does not bind. None if
            there is no such rule, or `binds` is None.
        chance: The probability, from 0 to 1, that the constraint holds on new cases in the long run. For a limit that
            is met in each batch, it is the share of batches that keep to the limit.
        in_batch: Whether the policy meets the constraint in each batch. Otherwise it aims to keep it on average.
        constraint: The `Constraint` object that the analysis used.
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
    """This says how the described policy stands against one floor or target, on the judged cases.

    Attributes:
        name: The name of the floor or target, such as "sensitivity" or "least share of approve".
        measure: The rate that is bounded: "share", "positive rate", "sensitivity", "specificity" or "precision".
        action: The name of the action that the target is about. None for a floor.
        at_least: The lower bound on the rate, from 0 to 1. None if the target is an upper bound.
        at_most: The upper bound on the rate, from 0 to 1. None if the target is a lower bound.
        reached: The rate that the policy reaches. None if no case counts towards it.
        kept: Whether `reached` is within the bound. If `reached` is None, a target for the positive rate counts as
            kept, and any other does not.
        cost: How much more the policy costs on the judged cases than the rule that its model would have without just
            this floor or target. None if that is unknown.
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
    """This says whether the floors and targets are met, and what they cost.

    Attributes:
        floors: The least "sensitivity", "specificity" and "precision" that were asked for, each from 0 to 1. Only those
            that were asked for are present.
        met: Whether some eligible policy keeps all the floors and targets on the judged cases.
        enforced: Whether the floors and targets narrowed the choice. They do if some policy keeps them, or misses them
            by no more than chance could explain. A policy that clearly misses them then cannot be recommended.
        cost: For each model, how much more its rule costs on the judged cases with the floors and targets than without
            them. A figure is None if no rule of that model can keep them.
        targets: A `TargetResult` for each floor and target.
        assure: The probability of holding on new cases that `assure` asked for, from 0 to 1. None without `assure`.
        chance: The probability that the described policy keeps them all on new cases, in the long run. None unless
            `enforced` is true.
        cases_needed: About how many tuning cases it would take to reach `assure`. None unless `chance` falls short of
            `assure` because the tuning cases are too few.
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
    """A row of the capacity table says what one rule would cost on the judged cases under another size of limit.

    Attributes:
        policy: The name of the policy, which is the same in every row.
        capacity: The limit in the unit that was stated: a number of cases, a share such as 0.08, or money.
        limit: The limit as text, such as "20" or "8%".
        is_stated: Whether this row has the capacity that was stated, or the team that was chosen.
        used: The number of judged cases that get the limited action or, for a budget, the money that they spend.
        total_cost: The policy's cost on the judged cases, with its fixed cost and any overtime or pay.
        saving_per_batch: The cost at the stated capacity minus the cost at this one, for one batch. A batch is the
            cases that share one limit: an average group of `per`, or else the volume, or else the whole file.
        staff: The number of people in the team. None without `staff`.
        small: Whether the row differs from another by so few cases that a report leaves it out, to protect those cases.
        is_tuned_again: Whether the rule was tuned again for this limit, so as to keep the floors and targets.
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
    """The capacity curve shows what serving more or fewer cases would save, as if all groups shared one capacity.

    Attributes:
        policy: The name of the policy whose expected gains rank the cases.
        action: The name of the limited action.
        slots: The number of places that the stated limit gives the judged cases, after any that knock-outs take.
        workload: Rising numbers of cases that get the action, where the largest expected gains go first.
        saving: For each number in `workload`, what giving those cases the action saved, against giving it to none.
    """

    policy: str
    action: str
    slots: float
    workload: tuple[float, ...]
    saving: tuple[float, ...]
