"""What the answer needs to tell someone how to work a rule, and over what time."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from stakes.core.decider import Decider
from stakes.core.numbers import Number
from stakes.core.terms import Term


@dataclass(frozen=True)
class Queue:
    """How the cases are lined up for a limited action.

    Attributes:
        actions: The limited action or, for a budget, all that draw on it.
        limit: The position of the limit among the policy's `capacity`.
        first: Which cases go first: those with the "highest" or "lowest" score, the largest expected "gain", or a
            "random" draw; or "together", where they are chosen for several limits at once. None if no case is
            turned away.
        overtime: The extra price of a case past the limit, if any is allowed.
    """

    actions: tuple[str, ...]
    limit: int
    first: str | None
    overtime: Number | None

    @property
    def action(self) -> str:
        """The first of the `actions`."""
        return self.actions[0]


@dataclass(frozen=True)
class Cuts:
    """The bands of the score that a rule makes for the cases of one segment and one amount.

    Attributes:
        segment: The segment's label. None stands for any other, or for all if the rule has no segments.
        amount: The value of the amount. None if the bands are the same for every amount.
        actions: The action of each band, from the least positive score to the most.
        starts: The score at which each band but the first starts. That score itself is in the band.
    """

    segment: str | None
    amount: float | None
    actions: tuple[str, ...]
    starts: tuple[float, ...]


@dataclass(frozen=True)
class Instructions:
    """The rule that the answer describes, as someone would work it.

    Attributes:
        score: The column of its score, if it has just one.
        lower_is_positive: Whether that score runs downwards.
        weighs_costs: Whether it takes the action of least expected cost, case by case.
        order: With two outcomes, the actions from the mildest to the strongest.
        queues: A `Queue` for each limit that bears on it.
        closed: The limited actions that have no room at all, or none that the knock-outs leave.
        left_over: The action for the cases that get no place. None if that depends on the case.
        is_priced: Whether it adds prices to the costs, to keep to the constraints.
        amounts: The columns that it reads beside the scores. `cuts` are for values of the first.
        by_amount: The rule in words, if it reads no score and just one amount.
        held: Typical values of the others, at which `cuts` hold.
        cuts: `Cuts` for each segment and a few round amounts, as they work out under the limits in an average batch.
            Empty unless it has one score for two outcomes.
        cuts_with_room: The same while no limit is full. Empty if that is how an average batch goes.
        cuts_when_full: The same once its one limited action has no place left, overtime included. Otherwise empty.
        is_steady: Whether a score that gets one action at two neighbouring amounts gets it between them too.
        always: The action of a rule that gives all the same one.
        knock_outs: The action and the condition of each knock-out that comes first.
        quotas: For a rule without a score, the share of cases that it gives each of these actions at most.
        by: The column of the segments, if the rule differs by them.
        has_more_segments: Whether it has segments of its own beyond the largest, which `cuts` list.
        decider: The rule itself, with its knock-outs, as it is saved.
        usual_action: The position of each case's action in an average batch, unless a knock-out decides it.
        action_with_room: The same while no limit is full.
        action_when_full: The same once every limit is. None if no limit can turn a case away.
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
    decider: Decider = field(repr=False, compare=False)
    usual_action: Term = field(repr=False, compare=False)
    action_with_room: Term = field(repr=False, compare=False)
    action_when_full: Term | None = field(repr=False, compare=False)


@dataclass(frozen=True)
class Period:
    """The stretch of time that the answer states money for.

    Attributes:
        unit: "day", "week" or "month".
        column: The column of the dates.
        count: How many such periods have judged cases.
        cases: The cases in an average whole period, on both sides of a split.
    """

    unit: str
    column: str
    count: int
    cases: float
