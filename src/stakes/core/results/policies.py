"""How one policy did."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from stakes.core.numbers import Number

# The `rule` of the best policy that reads no score.
NO_SCORE = "no-score"


@dataclass(frozen=True)
class Cell:
    """The cases that got one action and had one outcome.

    Attributes:
        action: The action that they got.
        actual: Their actual outcome.
        count: How many there were: a sum of weights, or of shares in a tied place, where there are those.
        unit_cost: The cost of one of them. None where it varies by case.
        cost: The cost of all of them.
    """

    action: str
    actual: str
    count: Number | None
    unit_cost: Number | None
    cost: Number | None


@dataclass(frozen=True)
class Metrics:
    """Confusion counts and rates.

    With more than two actions, a case counts as flagged when it gets any but the mildest.

    Attributes:
        tp: Positives that were flagged.
        fn: Positives that were passed.
        fp: Negatives that were flagged.
        tn: Negatives that were passed.
        accuracy: The share of cases decided rightly.
        sensitivity: The share of positives that were flagged.
        specificity: The share of negatives that were passed.
        precision: The share of flagged cases that are positive.
        flag_rate: The share of cases that were flagged. It counts any cases without outcomes too.
        auc: The area under the ROC curve of the policy's model.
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


@dataclass(frozen=True)
class Saving:
    """Another policy's cost minus this one's.

    Attributes:
        against: The name of the other policy.
        total: The saving over all the judged cases.
        per_case: The saving for each case.
        share: The saving as a share of the other policy's cost, where that cost is positive.
        projected: The saving at the stated volume.
        low: The lower end of the 95% interval of `total`.
        high: Its upper end.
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
    """Cases of one outcome that this policy decides otherwise than the policy `swaps_against`.

    Attributes:
        from_: The action that the other policy gives them. The JSON key is `from`.
        to: The action that this one gives them.
        actual: Their actual outcome.
        count: How many there are.
        saving: What the change saves on them; negative if it costs more.
    """

    from_: str
    to: str
    actual: str
    count: Number
    saving: Number


@dataclass(frozen=True)
class Band:
    """The scores or probabilities that get one action. A boundary goes to the more positive side.

    Attributes:
        action: The action.
        low: Where the band starts. None is unbounded.
        high: Where it ends. None is unbounded.
    """

    action: str
    low: Number | None
    high: Number | None


@dataclass(frozen=True)
class Tuning:
    """The final rule on the rows that tuned it, which flatter it.

    Attributes:
        cases: The number of tuning cases.
        total_cost: The rule's cost on them.
        cost_per_case: That cost for each case.
    """

    cases: Number
    total_cost: Number
    cost_per_case: Number


@dataclass(frozen=True)
class Stability:
    """How firmly the cases fix a threshold. An end is None where it means flagging nobody.

    Attributes:
        resampled_low: The lower end of the middle 95% of the thresholds tuned on resamples.
        resampled_high: Its upper end.
        near_best_low: The lowest threshold within 1% of the least tuning cost.
        near_best_high: The highest such threshold.
    """

    resampled_low: float | None
    resampled_high: float | None
    near_best_low: float | None
    near_best_high: float | None


@dataclass(frozen=True)
class CapacityUse:
    """One limit under one policy, summed over the groups. The places of a budget are money.

    Attributes:
        action: The limited action or, for a budget on several, all of them in words.
        limit: The limit as text, such as "200" or "5%".
        per: The column whose values each have that limit, if any.
        groups: The number of those values, or 1.
        full_groups: How many of the groups used all their places.
        slots: The number of places.
        scaled: Whether `slots` is the judged cases' proportion of the places of a whole file, group or volume.
        used: The number of cases that got the action, or what they spent.
        overtime_cases: How many cases were past the limit, on overtime.
        shared_slots: The places that were shared among tied cases.
        ranked_by: What put the cases in order: "gain" or "score".
        slot_value: The expected gain from one more place, averaged over the groups.
        cutoff: The fixed cutoff on `ranked_by` that fills the capacity on average. None if the limit does not bind.
        spend: Of a budget, what a case spends.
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
class PolicyResult:
    """How one policy did on the judged cases.

    `threshold`, `tuning` and `tuning_metrics` are of the final rule. Under cross-validation the other figures come from
    one rule for each fold. Money is a cost, so a profit is negative. None means undefined or unknown.

    Attributes:
        name: Such as "forest tuned" or "always pass". In `compare`, the name of the model.
        model: The model whose scores or counts it uses. None for a baseline.
        rule: How it was made: "tuned", "constrained", "expected-cost", "calibrated", "segmented", "most-likely",
            "stated", "given", "always", "no-score" or "perfect".
        basis: Which cases judged it: "given", "held-out", "cross-validated" or "in-sample".
        cases: The number of judged cases, or the sum of their weights.
        total_cost: The sum of the cells, plus `fixed_cost`, `overtime_cost` and `staff_cost`.
        cost_per_case: `total_cost` over `cases`.
        projected_cost: The cost at the stated volume, with the fixed cost added once.
        fixed_cost: The fixed cost of its model.
        cells: A `Cell` for each action and outcome.
        metrics: Its confusion counts and rates, as `Metrics`.
        workload: By action, the number of cases that get it.
        threshold: Where it cuts, on the scale of the score. None if it flags nobody, or is not one threshold.
        low: The lower end of the 95% interval of `total_cost`.
        high: Its upper end.
        overtime_cost: The extra cost of the cases past a capacity.
        staff_cost: With `staff`, the pay of the people that it needs.
        savings: A `Saving` against each baseline and today's policy.
        description: The rule in words.
        reads: The columns that it needs to decide a case.
        bands: A `Band` for each action, if the rule cuts one score.
        tied_thresholds: Up to 20 other thresholds that were as cheap in tuning. None flags nobody.
        tuning: Its cost on the rows that tuned it, as `Tuning`.
        tuning_metrics: Its `Metrics` on those rows.
        fold_thresholds: Under cross-validation, the threshold that judged each fold.
        stability: How far the threshold could move, as `Stability`.
        swaps: A `Swap` for each way in which its decisions differ from those of `swaps_against`.
        swaps_against: Today's policy, or else the model's "most-likely" rule.
        capacity: A `CapacityUse` for each limit.
        meets_floors: Whether it keeps the floors and targets on the judged cases. None without any.
        within_capacity: Whether it fits the capacity. None without one.
        obeys_knock_outs: Whether it decides as the knock-outs say. None without any.
        eligible: Whether the floors, the capacity and the knock-outs allow it.
        shortlisted: Whether it is among those of which the cheapest is recommended: one rule for each model, and the
            eligible baselines, today's policy and stated rules.
        is_saved: Whether it came from a policy file.
        is_by_eye: Whether its threshold was picked by looking at the cases that judge it.
        label: What text calls it, where its name would mislead, such as "decline a random 30%".
        name_in_programs: Its name in the JSON, where an output has given it the name that text calls it by.
        missed_floors: By floor that it misses, the rate that it reached.
        rates: By floor and target, the rate that it reached.
        is_set_to_keep: Whether it keeps the floors and targets on the cases that set it.
        action_shares: By action, its share of all the cases, including any without outcomes.
        action: The action of a rule that asks for the same one for every case.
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

    def is_called(self, name: object) -> bool:
        """Whether this is its name or its label.

        Args:
            name: Such as "always pass".
        """
        return name in (self.name, self.label or self.name, self.name_in_programs or self.name)

    @property
    def is_baseline(self) -> bool:
        """Whether it needs no model: it gives every case the same action, or reads no score."""
        return self.rule in ("always", NO_SCORE)

    @property
    def is_hindsight(self) -> bool:
        """Whether it is the bound that knowing every outcome would reach, and so no choice."""
        return self.rule == "perfect"
