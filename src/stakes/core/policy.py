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
    """What the rule did on the cases that judged it. Costs are per case and leave out any fixed cost."""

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
    refitted_cost_per_case: float | None  # of the same scores with a rule fitted to them; the yardstick for drift


@dataclass(frozen=True)
class PolicySpec:
    """`kind` is the rule's name in results, such as `tuned`. `scores` are the model's columns, if there is a model.

    `flag` is the action whose share is the flag rate; None where there are not just two outcomes.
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
    probabilities: bool  # the scores that made the rule were all from 0 to 1

    @property
    def columns(self) -> tuple[str, ...]:
        """Every column that a decision reads."""
        per = (self.capacity.per,) if self.capacity and self.capacity.per else ()
        return (*self.decider.columns, *per)

    def check_tie_break(self, tie_break: str | None) -> None:
        if tie_break is not None and self.capacity is None:
            raise StakesError(
                f"{Arg.TIE_BREAK} has no effect: the policy has no capacity, so no cases compete for a place."
            )
