"""The policy file. Format 2 adds kinds of rule. Files outlive the code, so nothing may be renamed or made stricter."""

import re
from fractions import Fraction
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, PlainSerializer, PlainValidator

from stakes.core import limits
from stakes.core.numbers import exact

FORMAT = 2
_MOST_POINTS = 10_000


def _read_exact(value: object) -> Fraction:
    if isinstance(value, str):
        if not re.fullmatch(r"-?[0-9]{1,2000}(/[1-9][0-9]{0,2000})?", value):
            raise ValueError('it must be a number, or a fraction such as "1/3"')
        value = Fraction(value)
    return exact(value, "it")


def _write_exact(number: Fraction) -> int | float | str:
    if Fraction(repr(float(number))) != number:
        return str(number)
    return int(number) if number.denominator == 1 else float(number)


Exact = Annotated[Fraction, PlainValidator(_read_exact), PlainSerializer(_write_exact)]
Name = Annotated[str, Field(pattern=r"^[^\x00]*[^\s\x00][^\x00]*$")]
Names = Annotated[list[Name], Field(max_length=max(limits.ACTIONS, limits.CLASSES))]
Share = Annotated[float, Field(ge=-1e-9, le=1 + 1e-9)]
Moderate = Annotated[float, Field(ge=-limits.MAGNITUDE, le=limits.MAGNITUDE)]
Cells = dict[Name, dict[Name, str | dict[str, str]]]


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class Estimate(Part):
    value: Exact
    low: Exact | None = None
    high: Exact | None = None
    source: str | None = None


class CostSheet(Part):
    actions: Names
    outcomes: Names
    stated_as: Literal["costs", "profits", "fp and fn"]
    cells: Cells
    parameters: dict[str, Estimate] = {}
    fixed_cost: dict[str, Exact] = {}
    unit: str | None = None
    scope: str | None = None
    omitted: list[str] = []


class Outcome(Part):
    column: Name
    positive: Name | None = None


class ScoreColumn(Part):
    column: Name
    points_to: Name
    when: Literal["high", "low"]


class Always(Part):
    type: Literal["always"]
    action: Name


class Step(Part):
    threshold: Moderate
    action: Name


class Thresholds(Part):
    type: Literal["thresholds"]
    column: Name
    comparison: Literal[">=", "<="]
    steps: Annotated[list[Step], Field(max_length=limits.ACTIONS)]
    otherwise: Name


class Likeliest(Part):
    type: Literal["likeliest"]
    action_for: dict[Name, Name]


class LeastExpectedCost(Part):
    type: Literal["least-expected-cost"]


class Priced(Part):
    type: Literal["priced"]
    prices: Annotated[dict[Name, Exact], Field(min_length=1, max_length=limits.ACTIONS)]
    for_each: dict[Name, str] = {}


Cuts = Annotated[list[Moderate], Field(min_length=1, max_length=limits.ACTIONS)]


class ThresholdsBySegment(Part):
    type: Literal["thresholds-by-segment"]
    column: Name
    comparison: Literal[">=", "<="]
    actions: Names
    by: Name
    segments: Annotated[dict[Name, Cuts], Field(max_length=limits.SEGMENTS)]
    otherwise: Cuts


class KnockOut(Part):
    action: Name
    condition: str


Factor = Annotated[float, Field(ge=1 / limits.MAGNITUDE, le=limits.MAGNITUDE)]


class SegmentOdds(Part):
    by: Name
    factors: Annotated[dict[Name, Factor], Field(max_length=limits.SEGMENTS)]


class Isotonic(Part):
    type: Literal["isotonic"]
    scores: Annotated[list[Moderate], Field(min_length=1, max_length=_MOST_POINTS)]
    probabilities: Annotated[list[Share], Field(max_length=_MOST_POINTS)]


class Sigmoid(Part):
    type: Literal["sigmoid"]
    of: Literal["score", "log-odds"]
    intercept: Moderate
    slope: Moderate


class ExpectedCost(Part):
    tie_order: Names
    calibrators: dict[Name, Annotated[Isotonic | Sigmoid, Field(discriminator="type")]] = {}
    odds_factor: Factor = 1.0
    segment_odds: SegmentOdds | None = None
    costs: CostSheet | None = None


class Limit(Part):
    action: Name
    cases: Annotated[int, Field(ge=0, le=int(limits.MAGNITUDE))] | None = None
    share: Exact | None = None
    overtime: Exact | None = None
    budget: Exact | None = None
    spend: str | None = None


class Capacity(Part):
    limits: Annotated[list[Limit], Field(min_length=1, max_length=limits.ACTIONS)]
    per: Name | None = None
    when_full: Name | None = None


class Promise(Part):
    date: Annotated[str, Field(pattern=r"^[0-9]{4}-[0-9]{2}-[0-9]{2}$")]
    source: str
    basis: Literal["given", "held-out", "cross-validated", "in-sample"]
    cases: Annotated[float, Field(gt=0)]
    cost_per_case: float
    low: float | None = None
    high: float | None = None
    flag_action: Name | None = None
    action_shares: dict[Name, Share]
    outcome_shares: dict[Name, Share]
    auc: Share | None = None
    refitted_cost_per_case: float | None = None
    unobserved_share: Share = 0.0


class PolicyFile(Part):
    format: Literal[1, 2]
    written_by: str
    name: Name
    model: Name | None = None
    made_as: Literal[
        "tuned", "constrained", "stated", "expected-cost", "calibrated", "segmented", "most-likely", "always"
    ]
    reads: list[Name]
    knock_outs: Annotated[list[KnockOut], Field(max_length=limits.KNOCK_OUTS)] = []
    rule: Annotated[
        Always | Thresholds | Likeliest | LeastExpectedCost | Priced | ThresholdsBySegment, Field(discriminator="type")
    ]
    capacity: Capacity | None = None
    outcome: Outcome
    scores: Annotated[list[ScoreColumn], Field(max_length=limits.CLASSES)]
    scores_are_probabilities: bool
    costs: CostSheet
    promise: Promise
    expected_cost: ExpectedCost | None = None

    @property
    def new_in_format_2(self) -> list[str]:
        """A file that has none of these is written in format 1, and so still opens in an older release."""
        parts = {
            f"{self.rule.type} rule": isinstance(self.rule, Priced | ThresholdsBySegment),
            "knock_outs": self.knock_outs,
            "budget": self.capacity and any(limit.budget is not None for limit in self.capacity.limits),
            "segments": self.made_as == "segmented" or (self.expected_cost and self.expected_cost.segment_odds),
            "unobserved_share": self.promise.unobserved_share,
        }
        return [name for name, is_used in parts.items() if is_used]
