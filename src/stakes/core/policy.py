"""A rule ready for work, with the record of what it promised."""

from dataclasses import dataclass

from stakes.core.arguments import Arg
from stakes.core.capacity import Capacity, Decider
from stakes.core.costs import CostTable
from stakes.core.errors import StakesError
from stakes.core.rules import Score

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


@dataclass(frozen=True)
class PolicySpec:
    """A rule with all that it needs to decide new cases.

    Attributes:
        name: Its name in the result that it came from.
        model: The name of its model, if it has one.
        kind: How it was made, such as "tuned".
        scores: The model's columns, each with its `column` and `lower_is_positive`.
        decider: The rule itself, and how it ranks cases for a limited action.
        capacity: The `limits` that it obeys, and the column that they are `per`. None without any.
        costs: The costs that it was made for.
        actual: The name of the outcome's column.
        positive: The position of the positive outcome in `costs.outcomes`. None unless there are just two.
        flag: The position in `costs.actions` of the action whose share is the flag rate. None as for `positive`.
        promise: What it did on the cases that judged it, as a `Promise`.
        probabilities: Whether the scores that made it were all from 0 to 1.
    """

    name: str
    model: str | None
    kind: str
    scores: tuple[Score, ...]
    decider: Decider
    capacity: Capacity | None
    costs: CostTable
    actual: str
    positive: int | None
    flag: int | None
    promise: Promise
    probabilities: bool

    @property
    def columns(self) -> tuple[str, ...]:
        """Every column that a decision reads."""
        per = (self.capacity.per,) if self.capacity and self.capacity.per else ()
        return (*self.decider.columns, *per)

    def check_tie_break(self, tie_break: str | None) -> None:
        """Refuse one that can have no effect.

        Args:
            tie_break: The column that is to order tied cases.
        """
        if tie_break is not None and self.capacity is None:
            raise StakesError(
                f"{Arg.TIE_BREAK} has no effect: the policy has no capacity, so no cases compete for a place."
            )
