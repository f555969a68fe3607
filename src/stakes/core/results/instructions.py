"""These classes hold what the answer needs to explain how to follow a rule, and the period of its money."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from stakes.core.labels import get_decision
from stakes.core.named_bands import NamedBands
from stakes.core.numbers import Number
from stakes.core.terms import Term

# `compare` and `rule` have no decider, and start sooner without the classes of rules.
if TYPE_CHECKING:
    from stakes.core.decider import Decider
else:
    Decider = object


@dataclass(frozen=True)
class Queue:
    """A queue says in what order cases get the places of a limited action.

    Attributes:
        actions: The name of the limited action or, for a budget, the names of all the actions that draw on it.
        limit: The position of the limit in the policy's `capacity`.
        first: Which cases get a place first: those with the "highest" or "lowest" score, those with the largest
            expected "gain", or a "random" draw. It is "together" if the cases are chosen for several limits at once.
            None if no case is turned away.
        overtime: The extra price of each case past the limit. None if no overtime is allowed.
    """

    actions: tuple[str, ...]
    limit: int
    first: str | None
    overtime: Number | None

    @property
    def action(self) -> str:
        """The name of the limited action or, for a budget, of the first action that draws on it."""
        return self.actions[0]


@dataclass(frozen=True)
class Cuts:
    """These are the bands into which a rule cuts the score, for the cases of one segment and one amount.

    Attributes:
        segment: The label of the segment. None stands for every segment that has no cuts of its own, or for all cases
            if the rule has no segments.
        amount: The value of the amount at which these bands hold. None if the bands are the same for every amount.
        actions: The name of each band's action, from the least positive score to the most positive.
        starts: The score at which each band but the first starts. That score itself is in the band.
    """

    segment: str | None
    amount: float | None
    actions: tuple[str, ...]
    starts: tuple[float, ...]


@dataclass(frozen=True)
class Instructions:
    """These instructions give the described policy in a form that someone can follow by hand.

    Attributes:
        score: The name of the rule's column of scores. None unless it has just one.
        lower_is_positive: Whether a lower score means that the positive outcome is more likely.
        weighs_costs: Whether the rule gives each case the action with the least expected cost.
        order: The names of the actions, from the mildest to the strongest. Empty with more than two outcomes.
        queues: A `Queue` for each limit that affects the rule.
        closed: The names of the limited actions that have no places at all, or none left after the knock-outs.
        left_over: The action for the cases that get no place. None if that depends on the case, or there is no limit.
        is_priced: Whether the rule adds prices to the costs when it decides, so as to keep the constraints.
        amounts: The names of the columns that the rule reads besides the scores. `cuts` are given for several values of
            the first.
        by_amount: The rule in words, if it reads no score and just one amount. Otherwise None.
        held: The typical value of each other column of `amounts`, at which `cuts` were worked out.
        cuts: `Cuts` for each segment and a few round amounts, as they work out under the limits in an average batch.
            Empty unless the rule has one score and there are two outcomes.
        cuts_with_room: The `Cuts` that apply while no limit is full. Empty if they are the same as `cuts`.
        cuts_when_full: The `Cuts` that apply once the limited action has no place left, allowing for overtime. Empty
            unless just one action is limited.
        is_steady: Whether a score that gets the same action at two neighbouring amounts of `cuts` also gets it between
            them.
        always: The name of the action, if the rule gives every case the same one. Otherwise None.
        knock_outs: The action and the condition of each knock-out rule, in the order in which they are tried before the
            score.
        quotas: For a rule without a score, the greatest share of cases to which it gives each of these actions.
        by: The name of the column of segments. None unless `cuts` differ by segment.
        has_more_segments: Whether the rule has thresholds for more segments than `cuts` lists. `cuts` has the largest.
        bands: The bands of the score, if it is known only by those.
        fits_raw_scores: Whether those bands' labels give the edges at which the rule cuts a raw score.
        second: The column of the rule's second score, or None if it has none.
        first_step: For a rule that buys that score for only some cases, the formula for what it does on the first
            score: the position of an action or, past those, of getting the second. `cuts` are then of that step.
            None for any other rule.
        decider: The rule with its knock-outs, as it is saved.
        usual_action: A per-case formula for the position of the action that a case gets in an average batch, if no
            knock-out decides it.
        action_with_room: The formula for that action while no limit is full.
        action_when_full: The formula for that action once every limit is full. None if no limit can turn a case away.
    """

    score: str | None
    lower_is_positive: bool
    weighs_costs: bool
    order: tuple[str, ...]
    queues: tuple[Queue, ...]
    closed: tuple[str, ...]
    left_over: str | None
    is_priced: bool
    amounts: tuple[str, ...]
    by_amount: str | None
    held: Mapping[str, float]
    cuts: tuple[Cuts, ...]
    cuts_with_room: tuple[Cuts, ...]
    cuts_when_full: tuple[Cuts, ...]
    is_steady: bool
    always: str | None
    knock_outs: tuple[tuple[str, str], ...]
    quotas: Mapping[str, Number]
    by: str | None
    has_more_segments: bool
    bands: NamedBands | None = field(metadata={"json": False})
    fits_raw_scores: bool = field(metadata={"json": False})
    second: str | None
    first_step: Term | None = field(repr=False, compare=False)
    decider: Decider = field(repr=False, compare=False)
    usual_action: Term = field(repr=False, compare=False)
    action_with_room: Term = field(repr=False, compare=False)
    action_when_full: Term | None = field(repr=False, compare=False)

    @property
    def decisions(self) -> tuple[str, ...]:
        """The names that `cuts` can have: those of `order`, with any getting of a second score after the mildest."""
        bought = () if self.first_step is None else (get_decision(str(self.second)),)
        return (*self.order[:1], *bought, *self.order[1:])


@dataclass(frozen=True)
class Period:
    """A period is the stretch of time that the answer states money for.

    Attributes:
        unit: The length of the period: "day", "week" or "month".
        column: The name of the column of dates.
        count: The number of periods that have judged cases.
        cases: The number of cases in an average whole period, counting those on both sides of a split.
    """

    unit: str
    column: str
    count: int
    cases: float
