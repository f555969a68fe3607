"""These models are the format of the policy file.

Files outlive the code, so no field may be renamed or made stricter.

Format 2 adds kinds of rule. Format 3 records every constraint, and has surcharges in place of the `priced` rule.
"""

import re
from fractions import Fraction
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, PlainSerializer, PlainValidator

from stakes.core import limits
from stakes.core.column_kinds import ColumnKind
from stakes.core.errors import StakesError
from stakes.core.numbers import exact

FORMAT = 3
_MOST_POINTS, _MOST_SURCHARGES, _MOST_BANDS = 10_000, 10 * limits.ACTIONS, 100


def require(holds: object, fault: str) -> None:
    """Raise with the message `fault` unless `holds` is true, for a file that fits the schema but makes no sense."""
    if not holds:
        raise StakesError(fault)


def _read_exact(value: object) -> Fraction:
    """Return a stored number, or a text such as "1/3", as an exact fraction."""
    if isinstance(value, str):
        if not re.fullmatch(r"-?[0-9]{1,2000}(/[1-9][0-9]{0,2000})?", value):
            raise ValueError('it must be a number, or a fraction such as "1/3"')
        value = Fraction(value)
    return exact(value, "it")


def _write_exact(number: Fraction) -> int | float | str:
    """Return a fraction as a JSON number if a decimal states it exactly, or else as a text such as "1/3"."""
    if Fraction(repr(float(number))) != number:
        return str(number)
    return int(number) if number.denominator == 1 else float(number)


Exact = Annotated[Fraction, PlainValidator(_read_exact), PlainSerializer(_write_exact)]
Name = Annotated[str, Field(pattern=r"^[^\x00]*[^\s\x00][^\x00]*$")]
Names = Annotated[list[Name], Field(max_length=max(limits.ACTIONS, limits.CLASSES))]
Share = Annotated[float, Field(ge=-1e-9, le=1 + 1e-9)]
Moderate = Annotated[float, Field(ge=-limits.MAGNITUDE, le=limits.MAGNITUDE)]
Span = Annotated[list[Moderate], Field(min_length=2, max_length=2)]
Cells = dict[Name, dict[Name, str | dict[str, str]]]


class Part(BaseModel):
    """This is the base of every part of the file.

    It refuses unknown keys, wrong types and numbers that are not finite.
    """

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class Estimate(Part):
    """An estimate is the value of a cost parameter, with its plausible range and its source."""

    value: Exact
    low: Exact | None = None
    high: Exact | None = None
    source: str | None = None
    label: str | None = None


class CostSheet(Part):
    """A cost sheet has the costs or profits by action and outcome, as text, and the parameters that they use."""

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
    """This names the column of actual outcomes and, with two outcomes, the positive one."""

    column: Name
    positive: Name | None = None


class ScoreColumn(Part):
    """This says which outcome a score points to when it is high or low, and the range that the rule was made on."""

    column: Name
    points_to: Name
    when: Literal["high", "low"]
    range: Span | None = None


class Always(Part):
    """This rule gives every case one action."""

    type: Literal["always"]
    action: Name


class Step(Part):
    """A step gives its action to the scores that reach its threshold."""

    threshold: Moderate
    action: Name


class Thresholds(Part):
    """This rule gives the action of the first step whose comparison holds, or else `otherwise`."""

    type: Literal["thresholds"]
    column: Name
    comparison: Literal[">=", "<="]
    steps: Annotated[list[Step], Field(max_length=limits.ACTIONS)]
    otherwise: Name
    least_expected_cost: bool = False


class Likeliest(Part):
    """This rule gives the action for whichever column has the highest score."""

    type: Literal["likeliest"]
    action_for: dict[Name, Name]


class LeastExpectedCost(Part):
    """This rule gives the action that is cheapest under the file's `expected_cost`."""

    type: Literal["least-expected-cost"]


class Priced(Part):
    """This rule of format 2 gives the cheapest action after a price is added to some of them."""

    type: Literal["priced"]
    prices: Annotated[dict[Name, Exact], Field(min_length=1, max_length=limits.ACTIONS)]
    for_each: dict[Name, str] = {}


Cuts = Annotated[list[Moderate], Field(min_length=1, max_length=limits.ACTIONS)]


class ThresholdsBySegment(Part):
    """This rule has its own thresholds for each label of the column `by`, and `otherwise` for any other label."""

    type: Literal["thresholds-by-segment"]
    column: Name
    comparison: Literal[">=", "<="]
    actions: Names
    by: Name
    segments: Annotated[dict[Name, Cuts], Field(max_length=limits.SEGMENTS)]
    otherwise: Cuts
    least_expected_cost: bool = False


class KnockOut(Part):
    """A knock-out gives its action to every case that meets its condition, before the rule is asked."""

    action: Name
    condition: str
    needs_score: bool = False
    codes: dict[Name, Annotated[list[Span], Field(max_length=2)]] = {}


Factor = Annotated[float, Field(ge=1 / limits.MAGNITUDE, le=limits.MAGNITUDE)]


class SegmentOdds(Part):
    """These factors multiply the odds of the positive outcome, by the label in the column `by`."""

    by: Name
    factors: Annotated[dict[Name, Factor], Field(max_length=limits.SEGMENTS)]


class Isotonic(Part):
    """This calibrator joins its points with straight lines, and is level beyond them."""

    type: Literal["isotonic"]
    scores: Annotated[list[Moderate], Field(min_length=1, max_length=_MOST_POINTS)]
    probabilities: Annotated[list[Share], Field(max_length=_MOST_POINTS)]


class Sigmoid(Part):
    """This calibrator is a logistic curve in the score or in its log odds."""

    type: Literal["sigmoid"]
    of: Literal["score", "log-odds"]
    intercept: Moderate
    slope: Moderate


class Surcharge(Part):
    """A surcharge adds a constraint's price, times `for_each`, to an action's cost under one outcome or all."""

    action: Name
    outcome: Name | None = None
    price: Exact
    for_each: str | None = None


_Curve = Annotated[list[Moderate], Field(min_length=1, max_length=_MOST_POINTS)]


class Purchase(Part):
    """This says by which price, and which additions to the costs, a second score is bought for a case."""

    price: Exact
    surcharges: Annotated[list[Surcharge], Field(max_length=_MOST_SURCHARGES)] = []


class SecondScore(Part):
    """This has the curves that give the log odds by two scores, and that say what the second is worth."""

    column: Name
    when: Literal["high", "low"]
    scores: _Curve
    log_odds: _Curve
    first_scores: _Curve
    intercepts: _Curve
    slopes: _Curve
    separations: _Curve
    purchase: Purchase | None = None


class ExpectedCost(Part):
    """This section says how scores become probabilities, and those the expected cost of each action."""

    tie_order: Names
    calibrators: dict[Name, Annotated[Isotonic | Sigmoid, Field(discriminator="type")]] = {}
    odds_factor: Factor = 1.0
    segment_odds: SegmentOdds | None = None
    costs: CostSheet | None = None
    outcome_shares: dict[Name, Share] = {}
    surcharges: Annotated[list[Surcharge], Field(max_length=_MOST_SURCHARGES)] = []
    second_score: SecondScore | None = None


class Staff(Part):
    """This gives the number of cases that one member of a team handles, and their pay."""

    cases: Annotated[int, Field(ge=1, le=int(limits.MAGNITUDE))]
    pay: Exact


class Limit(Part):
    """A limit caps one action by a number or a share of the cases, or caps spending by a budget."""

    action: Name | None = None
    cases: Annotated[int, Field(ge=0, le=int(limits.MAGNITUDE))] | None = None
    share: Exact | None = None
    overtime: Exact | None = None
    budget: Exact | None = None
    spend: str | Annotated[dict[Name, str], Field(min_length=1)] | None = None
    staff: Staff | None = None


class Capacity(Part):
    """This section has the limits, the column whose every value has them, and the action for a case without a place."""

    limits: Annotated[list[Limit], Field(min_length=1, max_length=limits.ACTIONS + 2)]
    per: Name | None = None
    when_full: Name | None = None
    on_arrival: bool = False
    volume: Exact | None = None


class Target(Part):
    """A target is a bound on a rate that the rule was set for. It decides no case."""

    kind: Name
    action: Name | None = None
    bound: Exact


Size = Annotated[float, Field(ge=0, le=limits.MAGNITUDE)]


class StandIn(Part):
    """A stand-in is a column's usual value, or its usual share of the column that `per` names."""

    value: float
    per: Name | None = None


class Profile(Part):
    """The profile holds sums of the cases that judged the rule. Its tables are by action, and then by outcome."""

    score: Name | None = None
    cuts: Annotated[list[Moderate], Field(max_length=_MOST_BANDS)] = []
    mildest_action: Name | None = None
    cases_per_batch: Annotated[float, Field(gt=0)] | None = None
    cases: dict[Name, dict[Name, list[Size]]]
    weight_of_one: dict[Name, Annotated[float, Field(gt=0)]]
    mean_costs: dict[Name, dict[Name, float]]
    cost_factors: dict[Name, dict[Name, float]]
    stand_ins: dict[Name, dict[Name, StandIn]] | None = None
    expected_cost_per_case: float


class Promise(Part):
    """The promise records what the rule did on the cases that judged it."""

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
    profile: Profile | None = None


class LabelMap(Part):
    """A map says what each label of a column is read as."""

    labels: Annotated[dict[str, Name], Field(max_length=limits.MAPPED_LABELS)]
    otherwise: Name | None = None
    edges: Literal["low", "high"] | None = None
    takes_raw_scores: bool = False


class Band(Part):
    """A band is one of the few values that a score had, with its name."""

    value: Moderate
    name: str


class PolicyFile(Part):
    """This is a whole policy file. docs/reference/policy-file.md explains each key."""

    format: Literal[1, 2, 3]
    written_by: str
    name: Name
    model: Name | None = None
    made_as: Literal[
        "tuned",
        "constrained",
        "stated",
        "expected-cost",
        "calibrated",
        "segmented",
        "combined",
        "most-likely",
        "always",
        "no-score",
    ]
    reads: list[Name]
    column_kinds: dict[Name, ColumnKind] = {}
    maps: dict[Name, LabelMap] = {}
    bands: Annotated[list[Band], Field(max_length=limits.MAPPED_LABELS + 1)] = []
    knock_outs: Annotated[list[KnockOut], Field(max_length=limits.KNOCK_OUTS)] = []
    rule: Annotated[
        Always | Thresholds | Likeliest | LeastExpectedCost | Priced | ThresholdsBySegment, Field(discriminator="type")
    ]
    quotas: dict[Name, Exact] = {}
    capacity: Capacity | None = None
    targets: Annotated[list[Target], Field(max_length=_MOST_SURCHARGES)] = []
    assure: Exact | None = None
    outcome: Outcome
    scores: Annotated[list[ScoreColumn], Field(max_length=limits.CLASSES)]
    scores_are_probabilities: bool
    other_score_ranges: dict[Name, Span] = {}
    costs: CostSheet
    prices: dict[Name, str] = {}
    fixed_cost_volume: Exact | None = None
    promise: Promise
    expected_cost: ExpectedCost | None = None

    def parts_out_of_format(self) -> list[str]:
        """Return the names of the features, such as "quotas", that the file uses but its `format` version does not
        have.
        """
        capacity, pricing = self.capacity, self.expected_cost
        stated = capacity.limits if capacity else []
        # For each part: the first format that has it, and whether this file does.
        parts = {
            f"{self.rule.type} rule": (2, isinstance(self.rule, Priced | ThresholdsBySegment)),
            "knock_outs": (2, self.knock_outs),
            "needs_score": (3, any(each.needs_score or each.codes for each in self.knock_outs)),
            "budget": (2, any(limit.budget is not None for limit in stated)),
            "segments": (2, self.made_as == "segmented" or (pricing and pricing.segment_odds)),
            "unobserved_share": (2, self.promise.unobserved_share),
            "targets": (3, self.targets or self.assure),
            "label": (3, any(each.label for each in self.costs.parameters.values())),
            "fixed_cost_volume": (3, self.fixed_cost_volume),
            "column_kinds": (3, self.column_kinds),
            "maps": (3, self.maps),
            "bands": (3, self.bands),
            "range of a score": (3, any(score.range for score in self.scores) or self.other_score_ranges),
            "profile": (3, self.promise.profile),
            "prices": (3, self.prices),
            "second_score": (3, self.made_as == "combined" or (pricing and pricing.second_score)),
            "quotas": (3, self.quotas),
            "surcharges": (3, pricing and pricing.surcharges),
            "rule without a score": (3, self.made_as == "no-score" or (pricing and pricing.outcome_shares)),
            "least_expected_cost": (3, getattr(self.rule, "least_expected_cost", False)),
            "staff": (3, any(limit.staff for limit in stated)),
            "on_arrival": (3, capacity and (capacity.on_arrival or capacity.volume)),
            "spend by action": (3, any(isinstance(limit.spend, dict) for limit in stated)),
        }
        late = [name for name, (first, is_used) in parts.items() if is_used and self.format < first]
        return [*late, *(["priced rule"] if isinstance(self.rule, Priced) and self.format > 2 else [])]
