"""A policy is a rule that is ready to decide new cases, with a record of how it did when it was judged."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property

from stakes.core.arguments import Arg
from stakes.core.column_kinds import ColumnKind, Recorded
from stakes.core.constraints import Constraints, Quota, ShareCapacity
from stakes.core.costs import CostTable
from stakes.core.decider import Decider
from stakes.core.describe import describe, words_by_band
from stakes.core.errors import StakesError
from stakes.core.expression import Expression, names
from stakes.core.label_maps import LabelMap
from stakes.core.labels import column_and_period, get_decision
from stakes.core.named_bands import NamedBands
from stakes.core.profile import Profile
from stakes.core.rules import Score, SegmentBands
from stakes.core.truth import ByLabel

# The default names of the columns that a policy adds to the cases.
DECISION, EXPECTED_COST = "decision", "expected_cost"


@dataclass(frozen=True)
class Promise:
    """A promise records how a rule did on its judged cases.

    Costs are per case, without any fixed cost or team's pay.

    Attributes:
        date: The day on which the rule was judged, written as 2026-01-31.
        source: The names of the inputs that it was judged on, joined by "and".
        basis: Which cases the rule was judged on: "held-out", "cross-validated", "in-sample" or "given".
        cases: The number of judged cases, or the sum of their weights.
        cost_per_case: The rule's cost per case on those cases.
        low: The lower end of the 95% interval of `cost_per_case`. None if there is no interval.
        high: The upper end of the 95% interval of `cost_per_case`. None if there is no interval.
        action_shares: The share of cases that got each action, in the order of `costs.actions`.
        outcome_shares: The share of cases that had each outcome, in the order of `costs.outcomes`.
        auc: The area under the ROC curve of the rule's scores. None if it has no score, or there are more than two
            outcomes.
        refitted_cost_per_case: The cost per case of a rule that was fitted to the same scores at the time. Drift is
            measured against it, to tell a worse ranking from worse calibration. None if no such rule was fitted.
        unobserved_share: The share of all the cases whose outcome was never seen. `action_shares` includes those cases,
            and no other figure does.
        profile: The sums of those cases by band of the score, with which `monitor` compares later ones. None if the
            policy's file has none.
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
    profile: Profile | None = field(default=None, repr=False)


@dataclass(frozen=True)
class PolicySpec:
    """This holds a rule with all that it needs to decide new cases. It is what a policy file saves.

    Attributes:
        name: The name that the policy had in the result that it came from.
        model: The name of the policy's model. None if it uses no model.
        kind: How the policy was made, such as "tuned".
        scores: The model's columns of scores, each with its `column` and `lower_is_positive`.
        decider: The rule with its knock-outs, and the way that it ranks cases for a limited action.
        constraints: The limits and targets that the policy was made to keep, as `Constraints`.
        costs: The costs that the policy was made for.
        actual: The name of the column of actual outcomes.
        positive: The position of the positive outcome in `costs.outcomes`. None unless there are just two outcomes.
        flag: The position in `costs.actions` of the action whose share is the flag rate. None unless there are just two
            outcomes.
        promise: How the policy did on the cases that it was judged on, as a `Promise`.
        probabilities: Whether the scores that the policy was made on were all from 0 to 1.
        volume: The number of cases that the limits were stated for, if they are kept on average. None if they are not,
            or no such volume was stated.
        fixed_cost_volume: The number of cases that the fixed cost was spread over: the stated volume, or else the
            judged cases. None without a fixed cost, or if the policy's file does not record it.
        column_kinds: For each column that the policy reads, what it held in the cases that the policy was made on:
            "number", "boolean", "text" or "date".
        score_ranges: For each column of scores, the lowest and the highest score that the policy was made on. Besides
            the model's own, it has any other evaluated score that a knock-out ranks by.
        maps: The maps through which the policy's columns are read, each with its `column`, `pairs` and `otherwise`.
        bands: The `values` and `names` of the score's bands, if it was known only by those. Otherwise None.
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
    maps: tuple[LabelMap, ...] = ()
    bands: NamedBands | None = None

    @property
    def in_words(self) -> str:
        """The rule in words, with its knock-outs and limits."""
        return describe(self.decider, self.constraints, self.costs, words_by_band(self.decider, self.costs, self.bands))

    @cached_property
    def batch_limits(self) -> Constraints:
        """The limits that the policy meets by ranking each batch. A quota becomes a capacity, in whole cases."""
        limits = self.decider.limits(self.constraints)
        whole = (ShareCapacity(x.labels, x.bound, x.action) if isinstance(x, Quota) else x for x in limits.limits)
        return replace(limits, limits=tuple(whole))

    @property
    def capacity(self) -> Constraints | None:
        """The `limits` that the policy meets in each batch, and the column that they are `per`. None without any."""
        return self.batch_limits or None

    @property
    def columns(self) -> tuple[str, ...]:
        """The names of all the columns that the policy reads to decide a case."""
        return self.decider.reads(self.constraints)

    @property
    def table_columns(self) -> tuple[str, ...]:
        """The names in `columns` as a table spells them, so that `opened:week` is just `opened`."""
        per = self.batch_limits.per
        return tuple(dict.fromkeys(column_and_period(x)[0] if x == per else x for x in self.columns))

    @property
    def numeric_columns(self) -> tuple[str, ...]:
        """The names of the columns that the policy reads as numbers."""
        return tuple(dict.fromkeys([*self.decider.columns, *self.batch_limits.columns, *self.knock_out_scores]))

    @cached_property
    def rule_scores(self) -> tuple[str, ...]:
        """The columns of the model's scores that the rule reads. A rule that gives all cases one action reads none."""
        return tuple(score.column for score in self.scores if score.column in self.decider.columns)

    @property
    def all_scores(self) -> tuple[str, ...]:
        """The columns of `rule_scores`, and then that of any second score."""
        return (*self.rule_scores, *([self.decider.second.score.column] if self.decider.second else ()))

    @cached_property
    def awaited(self) -> tuple[str, ...]:
        """The columns of the priced scores, which a new case may lack until the rule asks for them.

        A score that a knock-out reads, or that ranks a batch, is needed at once, and so is not among them.
        """
        at_once = [reading.column for reading in self.decider.knock_outs.readings]
        priced = (x for x in self.all_scores if x in self.costs.prices and x not in at_once)
        return () if self.batch_limits else tuple(priced)

    @property
    def decisions(self) -> tuple[str, ...]:
        """All that the policy can answer: the names of the actions, and then "get COL" for each of `awaited`."""
        return (*self.costs.actions, *map(get_decision, self.awaited))

    @cached_property
    def knock_out_scores(self) -> tuple[str, ...]:
        """The columns of scores with a recorded range that a knock-out ranks by, but that the rule does not read."""
        others = (name for name in self.score_ranges if name not in self.all_scores)
        return tuple(name for name in others if any(rule.ranks_by([name]) for rule in self.decider.knock_outs))

    @property
    def score_sets(self) -> list[tuple[str, ...]]:
        """The scores that the policy goes by, in the sets that a case needs or can do without together.

        The rule's scores are one set, and a second score or one that only a knock-out ranks by is another.
        """
        others = (*self.all_scores[len(self.rule_scores) :], *self.knock_out_scores)
        return [each for each in (self.rule_scores, *((name,) for name in others)) if each]

    @property
    def segments(self) -> ByLabel | None:
        """The segments that have thresholds or odds of their own, with their column. None if the rule has none."""
        rule, pricing = self.decider.rule, self.decider.pricing
        if isinstance(rule, SegmentBands):
            return rule.cuts[0]
        return pricing.probabilities.segment_odds if pricing else None

    @cached_property
    def recorded(self) -> Mapping[str, Recorded]:
        """For each column that held numbers or booleans when the policy was made, how to read labels in it now."""
        kinds = {name: kind for name, kind in self.column_kinds.items() if kind in ("number", "boolean")}
        return {name: Recorded(kind, self._labels_in(name)) for name, kind in kinds.items()}

    def _labels_in(self, column: str) -> tuple[str, ...]:
        """Return the distinct values that the policy looks for in this column, as text.

        They are the names of its segments, and the text that its knock-out conditions compare the column with.
        """
        odds = self.decider.pricing.probabilities.segment_odds if self.decider.pricing else None
        own = (label for each in (self.segments, odds) if each and each.column == column for label in each.labels)
        named = (text for rule in self.decider.knock_outs for text in sorted(rule.truth.texts(column)))
        return tuple(dict.fromkeys([*own, *named]))

    @property
    def spending(self) -> list[Expression]:
        """The formulas for what a case spends, under a budget or under the price that stands for one."""
        priced = [each.for_each for each in self.decider.pricing.surcharges] if self.decider.pricing else []
        return [amount for amount in dict.fromkeys([*self.batch_limits.amounts, *priced]) if amount != 1]

    @property
    def excused_scores(self) -> tuple[str, ...]:
        """The columns of scores that may be blank for a case that a knock-out decides.

        They are those that no cost and no budget reads. There are none if the policy has no knock-outs.
        """
        pricing = self.decider.pricing
        needed = {*(pricing.costs.columns if pricing else ()), *(x for each in self.spending for x in names(each))}
        scores = (*self.all_scores, *self.knock_out_scores) if self.decider.knock_outs else ()
        return tuple(name for name in scores if name not in needed)

    def check_tie_break(self, tie_break: str | None) -> None:
        """Raise if a column to break ties is given although the policy has no capacity that cases could tie for.

        Args:
            tie_break: The column that is to order tied cases.
        """
        if tie_break is not None and not self.batch_limits:
            raise StakesError(
                f"{Arg.TIE_BREAK} has no effect: the policy has no capacity, so no cases compete for a place."
            )
