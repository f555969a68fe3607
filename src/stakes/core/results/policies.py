"""These classes say how one policy did."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from stakes.core.numbers import Number

# The `rule` of the best policy that reads no score.
NO_SCORE = "no-score"


@dataclass(frozen=True)
class Cell:
    """A cell holds the count and the cost of the cases that got one action and had one outcome.

    Attributes:
        action: The name of the action that the cases got.
        actual: The name of their actual outcome.
        count: The number of cases. It can be fractional, where cases have weights or tied cases share a place. None if
            it is unknown.
        unit_cost: The cost of one such case. None if it varies by case, or is unknown.
        cost: The cost of all the cases in the cell. None if it is unknown.
    """

    action: str
    actual: str
    count: Number | None
    unit_cost: Number | None
    cost: Number | None


@dataclass(frozen=True)
class Metrics:
    """These are the confusion counts and the rates of one policy. Rates are from 0 to 1.

    With more than two actions, a case counts as flagged when it gets any but the mildest. A figure is None if a count
    that it needs is unknown, or if it would divide by zero. With more than two outcomes, the counts and the rates other
    than `accuracy` are None.

    The intervals are None for a baseline, for "perfect", in a segment, on the tuning rows, and for counts that are not
    of observed cases.

    Attributes:
        tp: The number of positives that were flagged.
        fn: The number of positives that were passed.
        fp: The number of negatives that were flagged.
        tn: The number of negatives that were passed.
        accuracy: The share of cases that were decided correctly.
        sensitivity: The share of positives that were flagged.
        specificity: The share of negatives that were passed.
        precision: The share of flagged cases that are positive.
        flag_rate: The share of cases that were flagged. Cases whose outcome was never seen count too.
        auc: The area under the ROC curve of the policy's model. None if it is undefined, or was not stated with counts.
        npv: The negative predictive value: the share of passed cases that are negative.
        sensitivity_low: The lower end of the 95% interval of `sensitivity`.
        sensitivity_high: The upper end of the 95% interval of `sensitivity`.
        specificity_low: The lower end of the 95% interval of `specificity`.
        specificity_high: The upper end of the 95% interval of `specificity`.
        precision_low: The lower end of the 95% interval of `precision`.
        precision_high: The upper end of the 95% interval of `precision`.
        npv_low: The lower end of the 95% interval of `npv`.
        npv_high: The upper end of the 95% interval of `npv`.
    """

    tp: Number | None = None
    fn: Number | None = None
    fp: Number | None = None
    tn: Number | None = None
    accuracy: Number | None = None
    sensitivity: Number | None = None
    specificity: Number | None = None
    precision: Number | None = None
    flag_rate: Number | None = None
    auc: Number | None = None
    npv: Number | None = None
    sensitivity_low: float | None = None
    sensitivity_high: float | None = None
    specificity_low: float | None = None
    specificity_high: float | None = None
    precision_low: float | None = None
    precision_high: float | None = None
    npv_low: float | None = None
    npv_high: float | None = None


@dataclass(frozen=True)
class Saving:
    """A saving is another policy's cost minus this one's, so it is negative if this policy costs more.

    Attributes:
        against: The name of the other policy.
        total: The other policy's cost minus this one's, over all the judged cases. None if either total is unknown.
        per_case: The saving per case. None if it is unknown.
        share: The saving as a share of the other policy's cost. None unless that cost is above zero.
        projected: The saving at the stated volume. None without a volume.
        low: The lower end of the 95% interval of `total`. None if it cannot be estimated, as from rates alone.
        high: The upper end of the 95% interval of `total`. None if `low` is None.
    """

    against: str
    total: Number | None
    per_case: Number | None
    share: Number | None = None
    projected: Number | None = None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Swap:
    """A swap counts the cases of one outcome that move from one action to another, compared with `swaps_against`.

    Attributes:
        from_: The action that the other policy gives the cases. The JSON key is `from`.
        to: The action that this policy gives them.
        actual: Their actual outcome.
        count: The number of cases.
        saving: What the change saves on all of them together. It is negative if the change costs more.
    """

    from_: str
    to: str
    actual: str
    count: Number
    saving: Number


@dataclass(frozen=True)
class Band:
    """A band is a range of scores or probabilities that get one action. A boundary goes to the more positive side.

    Attributes:
        action: The name of the action.
        low: The score or probability at the lower end of the band. None if the band has no lower end.
        high: The score or probability at the upper end of the band. None if the band has no upper end.
    """

    action: str
    low: Number | None
    high: Number | None


@dataclass(frozen=True)
class Tuning:
    """This is the final rule's cost on the rows that tuned it, which tends to be lower than on new cases.

    Attributes:
        cases: The number of tuning cases, or the sum of their weights.
        total_cost: The rule's cost on the tuning cases.
        cost_per_case: `total_cost` divided by `cases`.
        shares_prices: Whether some fold's rule took the final rule's prices on the constraints, and not its own.
        shares_a_cut: Whether the final rule stood in for some fold's, which gave a crowded score another action.
    """

    cases: Number
    total_cost: Number
    cost_per_case: Number
    shares_prices: bool = field(default=False, metadata={"json": False})
    shares_a_cut: bool = field(default=False, metadata={"json": False})


@dataclass(frozen=True)
class Stability:
    """These ranges show how firmly the cases fix a threshold. An end is None where it means flagging nobody.

    Attributes:
        resampled_low: The lower end of the middle 95% of the thresholds that were tuned on resamples of the tuning
            rows.
        resampled_high: The upper end of that middle 95%.
        near_best_low: The lowest threshold whose cost on the tuning rows is within 1% of the least.
        near_best_high: The highest threshold whose cost on the tuning rows is within 1% of the least.
    """

    resampled_low: float | None
    resampled_high: float | None
    near_best_low: float | None
    near_best_high: float | None


@dataclass(frozen=True)
class CapacityUse:
    """This says how one policy used one limit, summed over the groups.

    A place is room for one case, or a unit of budget.

    Attributes:
        action: The name of the limited action. For a budget that several actions share, it lists them in words.
        limit: The limit as text, such as "200" or "5%".
        per: The column whose every value is a group with this limit. None if all the cases share one limit.
        groups: The number of groups that have judged cases. It is 1 without `per`.
        full_groups: The number of groups that used all their places.
        slots: The number of places in all the groups together or, for a budget, the money.
        scaled: Whether `slots` was scaled, because the limit is for a whole file, group or volume, and the judged cases
            are not the same number of cases.
        used: The number of cases that got the action or, for a budget, the money that they spent.
        overtime_cases: The number of cases past the limit, which were served on overtime.
        shared_slots: The number of places that were shared among tied cases.
        ranked_by: What put the cases in order for the places: their expected "gain", or their "score". None if nothing
            did, as in a random draw.
        slot_value: The expected gain from one more place, averaged over the groups. None if the policy has no such
            figure, as when it ranks by score.
        cutoff: The fixed cutoff on `ranked_by` that would fill the capacity on average. None if the limit does not
            bind, or no single cutoff can stand for it.
        spend: For a budget, what one case spends, as a formula in text. None for any other limit.
    """

    action: str
    limit: str
    per: str | None
    groups: int
    full_groups: int
    slots: float
    scaled: bool
    used: float
    overtime_cases: float
    shared_slots: float
    ranked_by: str | None
    slot_value: float | None
    cutoff: float | None
    spend: str | None = None


@dataclass(frozen=True)
class Charge:
    """A charge is a part of a policy's cost that is in no cell of the costs, but grows with the cases.

    Attributes:
        kind: What it is for: "overtime", a team's "pay", or the "price" of a score.
        cost: What it comes to on the judged cases.
        score: The column of the score that is bought. None unless it is a price.
        cases: The number of cases that the score is bought for. None unless it is a price.
        by_outcome: Those cases by their outcome, in the order of the costs' outcomes.
    """

    kind: Literal["overtime", "pay", "price"]
    cost: Number
    score: str | None = None
    cases: Number | None = None
    by_outcome: tuple[Number, ...] = field(default=(), metadata={"json": False})

    @property
    def name(self) -> str:
        """What text calls it, such as "overtime" or "spent on bureau"."""
        return self.kind if self.score is None else f"spent on {self.score}"


def total_of(charges: Iterable[Charge], kind: str) -> Number:
    """Return what the charges of one kind come to."""
    return sum(charge.cost for charge in charges if charge.kind == kind)


@dataclass(frozen=True)
class PolicyResult:
    """This says how one policy did on the judged cases.

    `threshold`, `tuning` and `tuning_metrics` describe the final rule, which is the one that is saved. Under
    cross-validation the other figures come from one rule for each fold. Money is a cost, so a profit is negative.
    None means undefined or unknown.

    Attributes:
        name: The name of the policy, such as "forest tuned" or "always pass". In `compare` it is the name of the model,
            followed by " @ " and the threshold if one was stated.
        model: The name of the model whose scores or counts the policy uses. None if it uses no model, as for a
            baseline.
        rule: How the policy was made: "tuned", "constrained", "expected-cost", "calibrated", "segmented",
            "most-likely", "stated", "given", "always", "no-score" or "perfect".
        basis: Which cases the policy was judged on: "given", "held-out", "cross-validated" or "in-sample".
        cases: The number of judged cases, or the sum of their weights. None if it is unknown, as from rates alone.
        total_cost: The cost on the judged cases: the sum of the cells, plus `fixed_cost` and the `charges`.
            None if it is unknown.
        cost_per_case: `total_cost` divided by `cases`. From rates alone, it is known without either. None if it is
            unknown.
        projected_cost: The cost at the stated volume, with the fixed cost added once. None without a volume, or if it
            is unknown.
        fixed_cost: The fixed cost of the policy's model, or 0 if it has none.
        cells: A `Cell` for each pair of an action and an outcome.
        metrics: The policy's confusion counts and rates on the judged cases, as `Metrics`.
        workload: For each action, the number of judged cases that get it. A number is None if it is unknown.
        threshold: The score at which the rule starts to flag, on the scale of the score's column. None if the rule
            flags nobody, or is not a single threshold.
        low: The lower end of the 95% interval of `total_cost`. None for the "perfect" policy, or if it cannot be
            estimated.
        high: The upper end of the 95% interval of `total_cost`. None if `low` is None.
        overtime_cost: The part of `total_cost` that is the extra price of the cases past a capacity.
        staff_cost: The part of `total_cost` that is the pay of the team that the policy needs. It is 0 without `staff`.
        charges: A `Charge` for any overtime, for any pay, and for each score that is bought.
        savings: A `Saving` against each baseline, and against today's policy.
        description: The rule in words. None in `compare`.
        reads: The names of the columns that the policy needs to decide a case.
        bands: A `Band` for each range of the score that gets one action, from the lowest score to the highest. Empty
            unless the rule cuts one score.
        tied_thresholds: Up to 20 other thresholds that were just as cheap on the tuning rows. None in this list stands
            for flagging nobody.
        tuning: The final rule's cost on the rows that tuned it, as `Tuning`. None if the rule was not fitted to the
            cases.
        tuning_metrics: The final rule's `Metrics` on the rows that tuned it. None if `tuning` is None.
        fold_thresholds: The threshold that each fold was judged with. None in this list stands for flagging nobody.
            Empty without cross-validation, or if the rule is not a single threshold.
        stability: How far the threshold could move, as `Stability`. None except for a "tuned" rule with two actions.
        swaps: A `Swap` for each way in which the policy's decisions differ from those of `swaps_against`.
        swaps_against: The name of the policy that `swaps` compares with: today's policy, or else the model's
            "most-likely" rule. None if there is no such other policy.
        capacity: A `CapacityUse` for each limit.
        meets_floors: Whether the policy keeps the floors and targets on the judged cases. None without any.
        within_capacity: Whether the policy fits within the limits. None without any.
        obeys_knock_outs: Whether the policy decides as the knock-out rules say. None without any.
        eligible: Whether the floors, the limits and the knock-out rules allow the policy to be recommended.
        shortlisted: Whether the policy is on the shortlist, whose cheapest member is recommended. The shortlist has one
            rule for each model and, if they are eligible, the baselines, today's policy and stated rules.
        is_saved: Whether the policy came from a policy file.
        is_by_eye: Whether the threshold was picked by looking at the same cases that it is judged on.
        label: What text calls the policy where its name would mislead, such as "decline a random 30%". Otherwise None.
        name_in_programs: The policy's name in the JSON, if an output has replaced `name` with what text calls it.
            Otherwise None.
        missed_floors: For each floor or target that the policy misses, the rate that it reached. A rate is None if no
            case counts towards it.
        rates: For each floor and target, the rate that the policy reached. A rate is None if no case counts towards it.
        is_set_to_keep: Whether the rule keeps the floors and targets on the cases that it was tuned on.
        action_shares: For each action, the share of all the cases that get it, including any whose outcome was never
            seen.
        action: The name of the action, if the rule asks for the same one for every case. Otherwise None.
        is_random_draw: Whether the policy is a baseline that draws lots for the places of a limit.
        cut_in_name: The threshold as it is written after " @ " in the policy's name in the JSON. None if there is none.
        file_in_name: The policy file, if it is added to the name to tell this policy from another. Otherwise None.
        is_named_by_cut: Whether an output has replaced `name` with words that say where the rule cuts.
    """

    name: str
    model: str | None
    rule: str
    basis: str
    cases: Number | None
    total_cost: Number | None
    cost_per_case: Number | None
    projected_cost: Number | None
    fixed_cost: Number
    cells: tuple[Cell, ...]
    metrics: Metrics
    workload: Mapping[str, Number | None]
    threshold: Number | None = None
    low: float | None = None
    high: float | None = None
    overtime_cost: Number = 0
    staff_cost: Number = 0
    charges: tuple[Charge, ...] = ()
    savings: tuple[Saving, ...] = ()
    description: str | None = None
    reads: tuple[str, ...] = ()
    bands: tuple[Band, ...] = ()
    tied_thresholds: tuple[float | None, ...] = ()
    tuning: Tuning | None = None
    tuning_metrics: Metrics | None = None
    fold_thresholds: tuple[float | None, ...] = ()
    stability: Stability | None = None
    swaps: tuple[Swap, ...] = ()
    swaps_against: str | None = None
    capacity: tuple[CapacityUse, ...] = ()
    meets_floors: bool | None = None
    within_capacity: bool | None = None
    obeys_knock_outs: bool | None = None
    eligible: bool = True
    shortlisted: bool = True
    is_saved: bool = field(default=False, metadata={"json": False})
    is_by_eye: bool = field(default=False, metadata={"json": False})
    label: str | None = field(default=None, metadata={"json": False})
    name_in_programs: str | None = field(default=None, metadata={"json": False})
    missed_floors: Mapping[str, Number | None] = field(default_factory=dict, metadata={"json": False})
    rates: Mapping[str, Number | None] = field(default_factory=dict, metadata={"json": False})
    is_set_to_keep: bool = field(default=False, metadata={"json": False})
    action_shares: Mapping[str, Number] = field(default_factory=dict, metadata={"json": False})
    action: str | None = field(default=None, metadata={"json": False})
    is_random_draw: bool = field(default=False, metadata={"json": False})
    cut_in_name: str | None = field(default=None, metadata={"json": False})
    file_in_name: str | None = field(default=None, metadata={"json": False})
    is_named_by_cut: bool = field(default=False, metadata={"json": False})

    def is_called(self, name: object) -> bool:
        """Return whether the policy goes by this name, in programs or in text.

        Args:
            name: A name or a label, such as "always pass".
        """
        return name in (self.name, self.label or self.name, self.name_in_programs or self.name)

    @property
    def is_baseline(self) -> bool:
        """Whether the policy needs no model: it gives every case the same action, or reads no score."""
        return self.rule in ("always", NO_SCORE)

    @property
    def is_hindsight(self) -> bool:
        """Whether this is the "perfect" policy, which knows every outcome. It is a bound, and cannot be chosen."""
        return self.rule == "perfect"
