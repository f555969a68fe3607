"""A rule ready for work, with the record of what it promised."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property

from stakes.core.arguments import Arg
from stakes.core.column_kinds import ColumnKind, Recorded
from stakes.core.constraints import Constraints, Quota, ShareCapacity
from stakes.core.costs import CostTable
from stakes.core.decider import Decider
from stakes.core.errors import StakesError
from stakes.core.expression import Expression, names
from stakes.core.labels import column_and_period
from stakes.core.rules import Score, SegmentBands
from stakes.core.truth import ByLabel

# The usual names of the columns that a policy adds.
DECISION, EXPECTED_COST = "decision", "expected_cost"


@dataclass(frozen=True)
class Promise:
    """What the rule did on the cases that judged it. Costs are per case and leave out any fixed cost.

    Attributes:
        date: The day that it was judged, as 2026-01-31.
        source: The names of the inputs.
        basis: Which cases judged it: "held-out", "cross-validated", "in-sample" or "given".
        cases: How many did.
        cost_per_case: Its cost on them.
        low: The lower end of the 95% interval of that cost.
        high: Its upper end.
        action_shares: The share of cases that got each action, in the order of the costs.
        outcome_shares: The share that had each outcome, in the order of the costs.
        auc: The area under the ROC curve of its scores.
        refitted_cost_per_case: The cost of the same scores with a rule fitted to them: the yardstick for drift.
        unobserved_share: The share of all cases whose outcome was never seen. `action_shares` has them, and no other
            figure does.
    """

    date: str
    source: str
    basis: str
    cases: float
    cost_per_case: float
    low: float | None
    high: float | None
    action_shares: tuple[float, ...]
    outcome_shares: tuple[float, ...]
    auc: float | None
    refitted_cost_per_case: float | None
    unobserved_share: float = 0.0


@dataclass(frozen=True)
class PolicySpec:
    """A rule with all that it needs to decide new cases.

    Attributes:
        name: Its name in the result that it came from.
        model: The name of its model, if it has one.
        kind: How it was made, such as "tuned".
        scores: The model's columns, each with its `column` and `lower_is_positive`.
        decider: The rule itself, and how it ranks cases for a limited action.
        constraints: The limits and targets that it was made to keep, as `Constraints`.
        costs: The costs that it was made for.
        actual: The name of the outcome's column.
        positive: The position of the positive outcome in `costs.outcomes`. None unless there are just two.
        flag: The position in `costs.actions` of the action whose share is the flag rate. None as for `positive`.
        promise: What it did on the cases that judged it, as a `Promise`.
        probabilities: Whether the scores that made it were all from 0 to 1.
        volume: For limits that are kept on average, the number of cases that they were stated for, if one was.
        fixed_cost_volume: The number of cases that its fixed cost was spread over: the volume, or else those that
            judged it.
        column_kinds: By column that it reads, what the cases that made it held there: "number", "boolean", "text" or
            "date".
        score_ranges: By column of scores, the least and the greatest that it was made on.
    """

    name: str
    model: str | None
    kind: str
    scores: tuple[Score, ...]
    decider: Decider
    constraints: Constraints
    costs: CostTable
    actual: str
    positive: int | None
    flag: int | None
    promise: Promise
    probabilities: bool
    volume: Fraction | None = None
    fixed_cost_volume: Fraction | None = None
    column_kinds: Mapping[str, ColumnKind] = field(default_factory=dict)
    score_ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)

    @cached_property
    def batch_limits(self) -> Constraints:
        """The limits that it meets by ranking each batch, in whole cases."""
        limits = self.decider.limits(self.constraints)
        whole = (ShareCapacity(x.labels, x.bound, x.action) if isinstance(x, Quota) else x for x in limits.limits)
        return replace(limits, limits=tuple(whole))

    @property
    def capacity(self) -> Constraints | None:
        """The `limits` that it meets in each batch, and the column that they are `per`. None without any."""
        return self.batch_limits or None

    @property
    def columns(self) -> tuple[str, ...]:
        """Every column that a decision reads."""
        return self.decider.reads(self.constraints)

    @property
    def table_columns(self) -> tuple[str, ...]:
        """The same, as a table names them: without the period of a name such as `opened:week`."""
        per = self.batch_limits.per
        return tuple(dict.fromkeys(column_and_period(x)[0] if x == per else x for x in self.columns))

    @property
    def numeric_columns(self) -> tuple[str, ...]:
        """Those that it reads as numbers."""
        return tuple(dict.fromkeys([*self.decider.columns, *self.batch_limits.columns]))

    @property
    def segments(self) -> ByLabel | None:
        """The segments that have thresholds or odds of their own."""
        rule, pricing = self.decider.rule, self.decider.pricing
        if isinstance(rule, SegmentBands):
            return rule.cuts[0]
        return pricing.probabilities.segment_odds if pricing else None

    @cached_property
    def recorded(self) -> Mapping[str, Recorded]:
        """By column, how to read new cases where its own held numbers or booleans."""
        kinds = {name: kind for name, kind in self.column_kinds.items() if kind in ("number", "boolean")}
        return {name: Recorded(kind, self._labels_in(name)) for name, kind in kinds.items()}

    def _labels_in(self, column: str) -> tuple[str, ...]:
        odds = self.decider.pricing.probabilities.segment_odds if self.decider.pricing else None
        own = (label for each in (self.segments, odds) if each and each.column == column for label in each.labels)
        named = (text for rule in self.decider.knock_outs for text in sorted(rule.truth.texts(column)))
        return tuple(dict.fromkeys([*own, *named]))

    @property
    def spending(self) -> list[Expression]:
        """What a case spends, under a budget or under the price that stands for one."""
        priced = [each.for_each for each in self.decider.pricing.surcharges] if self.decider.pricing else []
        return [amount for amount in dict.fromkeys([*self.batch_limits.amounts, *priced]) if amount != 1]

    @property
    def excused_scores(self) -> tuple[str, ...]:
        """The scores that a knocked-out case may lack: those that are in no cost and no budget."""
        pricing = self.decider.pricing
        needed = {*(pricing.costs.columns if pricing else ()), *(x for each in self.spending for x in names(each))}
        scores = (score.column for score in self.scores if self.decider.knock_outs)
        return tuple(name for name in scores if name in self.numeric_columns and name not in needed)

    def check_tie_break(self, tie_break: str | None) -> None:
        """Refuse one that can have no effect.

        Args:
            tie_break: The column that is to order tied cases.
        """
        if tie_break is not None and not self.batch_limits:
            raise StakesError(
                f"{Arg.TIE_BREAK} has no effect: the policy has no capacity, so no cases compete for a place."
            )
