"""What the answer needs to tell someone how to work the recommended rule, and over what time."""

from collections.abc import Mapping
from dataclasses import field

from stakes.core.numbers import Number
from stakes.core.records import record


@record
class Queue:
    """How the cases are lined up for a limited action.

    Attributes:
        actions: The limited action or, for a budget, all that draw on it.
        limit: The position of the limit among the policy's `capacity`.
        first: Which cases go first: those with the "highest" or "lowest" score, the largest expected "gain", or a
            "random" draw; or "together", where they are chosen for several limits at once. None if no case is
            turned away.
        overtime: The extra price of a case past the limit, if any is allowed.
        usually: The least and the most positive round score that get a place on average, where the rule's bands
            cannot show that.
    """

    actions: tuple[str, ...]
    limit: int
    first: str | None
    overtime: Number | None
    usually: tuple[float, float] | None = None

    @property
    def action(self) -> str:
        """The first of the `actions`."""
        return self.actions[0]


@record
class CutsAtAmount:
    """A rule of least expected cost, for the cases that have one amount.

    Attributes:
        amount: That value of the column.
        starts: By action, from the least positive score to the most, the score at which it starts. The first has None.
        last_place: The score that just gets a place under a capacity, on average. None if none does.
        place_ends: The last score that gets one, if those beyond it gain too little over their other action.
        without_place: As `starts`, for the cases that get no place. Empty unless their action depends on the case.
        with_limits: As `starts`, for what the cases get on average under limits on several actions. Otherwise empty.
    """

    amount: float
    starts: Mapping[str, float | None]
    last_place: float | None
    place_ends: float | None = None
    without_place: Mapping[str, float | None] = field(default_factory=dict)
    with_limits: Mapping[str, float | None] = field(default_factory=dict)


@record
class SegmentCuts:
    """A rule that differs by segment, for one of them.

    Attributes:
        segment: Its label. None stands for any other.
        cuts: A `CutsAtAmount` for each amount of `Instructions.cuts`, or just one if the rule reads no amount.
    """

    segment: str | None
    cuts: tuple[CutsAtAmount, ...]


@record
class Instructions:
    """The recommended rule, beyond its `bands`.

    Attributes:
        score: The column of its score, if it has just one.
        lower_is_positive: Whether that score runs downwards.
        weighs_costs: Whether it takes the action of least expected cost, case by case.
        order: With two outcomes, the actions from the mildest to the strongest.
        queues: A `Queue` for each limit that bears on it.
        left_over: The action for the cases that get no place. None if that depends on the case.
        fallback: Where it depends on the score alone, the round score at which each action starts, as in
            `CutsAtAmount.starts`.
        is_priced: Whether it adds prices to the costs, to keep to the constraints.
        amounts: The columns of the costs that it reads. `cuts` are for values of the first.
        held: Typical values of the others, at which `cuts` hold.
        cuts: A `CutsAtAmount` for each of a few round amounts.
        same_cuts: Whether they all have the same `starts`, as do the least and the greatest amount.
        always: The action of a rule that gives all the same one.
        knock_outs: The action and the condition of each knock-out that comes first.
        quotas: For a rule without a score, the share of cases that it gives each of these actions at most.
        by: The column of the segments, if the rule differs by them.
        segments: A `SegmentCuts` for each of those, the largest first, and last for any other.
    """

    score: str | None
    lower_is_positive: bool
    weighs_costs: bool
    order: tuple[str, ...]
    queues: tuple[Queue, ...]
    left_over: str | None
    fallback: Mapping[str, float | None]
    is_priced: bool
    amounts: tuple[str, ...]
    held: Mapping[str, float]
    cuts: tuple[CutsAtAmount, ...]
    same_cuts: bool
    always: str | None
    knock_outs: tuple[tuple[str, str], ...]
    quotas: Mapping[str, Number]
    by: str | None
    segments: tuple[SegmentCuts, ...]


@record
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
