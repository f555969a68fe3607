"""Holds what the user asks of an evaluation, beyond the problem itself."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from stakes.analysis.fitting.method import Method
from stakes.analysis.fitting.methods import METHODS
from stakes.core.decider import Decider
from stakes.core.policy import PolicySpec
from stakes.core.results import Margin
from stakes.core.rules import Given


@dataclass(frozen=True)
class Request:
    """Says what to compare beside each model's own rules, and what to ask of the comparison.

    Attributes:
        thresholds: Stated thresholds, each of which becomes a policy for every model.
        given: The columns of decisions that were already made.
        overruled: By column, the saved rule whose purchases of scores those decisions were made with.
        saved: Saved policies, each after the label of its file.
        current: What the user called today's policy.
        choose: What the user called the policy to describe in place of the recommended one.
        gate: How much more than today's policy a new model may cost, if that is to be tested.
        by_eye: Those of the thresholds that were picked by looking at the judged cases.
        vary: The costs or parameters for which to find break-even points or a map of winners.
        retune: Whether the rules are fitted again at each value of those.
        by: The columns whose segments get results of their own.
        in_sample: Whether the user asked to judge the rules on the rows that tuned them.
        splits_batches: Whether cases were left out that may share a limit in cases or money with those kept.
        methods: The ways of fitting a rule to each model.
        states_savings: Whether savings are reported, and so need the best rule without a model.
    """

    thresholds: Sequence[float] = ()
    given: Sequence[Given] = ()
    overruled: Mapping[str, Decider] = field(default_factory=dict)
    saved: Sequence[tuple[str, PolicySpec]] = ()
    current: str | None = None
    choose: str | None = None
    gate: Margin | None = None
    by_eye: Sequence[float] = ()
    vary: Sequence[str] = ()
    retune: bool = False
    by: Sequence[str] = ()
    in_sample: bool = False
    splits_batches: bool = False
    methods: Sequence[Method] = field(default_factory=METHODS.copy)
    states_savings: bool = True
