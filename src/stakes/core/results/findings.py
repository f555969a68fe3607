"""The whole of what `compare`, `evaluate` or `rule` found."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from stakes.core.arguments import as_option, spelled
from stakes.core.costs import CostTable
from stakes.core.numbers import Number
from stakes.core.policy import PolicySpec
from stakes.core.results.comparisons import AucTest, CapacityCurve, CapacityRow, ConstraintResult, Difference, Floors
from stakes.core.results.instructions import Instructions, Period
from stakes.core.results.models import ModelResult
from stakes.core.results.policies import Band, PolicyResult
from stakes.core.results.segments import Drift, Segment
from stakes.core.results.sensitivity import BreakEven, Leeway, Robustness, WinnerMap
from stakes.core.results.strategy import KnockOutResult, Realtime, Staffing, UnobservedResult

# Which cases judged the policies.
Basis = Literal["given", "held-out", "cross-validated", "in-sample"]
# By action, outcome and cost term.
PolicySums = tuple[tuple[tuple[float | None, ...], ...], ...]


@dataclass(frozen=True)
class Caveat:
    """A reason to take care with a result.

    Attributes:
        code: A fixed name for programs, such as "in-sample". The reference lists them.
        message: The same for people.
    """

    code: str
    message: str

    def __post_init__(self) -> None:
        # A caveat may share its words with an error, but no front end spells its arguments as it does an error's.
        object.__setattr__(self, "message", spelled(self.message, as_option))


@dataclass(frozen=True)
class Source:
    """One input, for the audit trail.

    Attributes:
        name: The name of the file, or the kind of frame.
        rows: The number of rows that were used.
        dropped: The number that were dropped for a missing value.
        sha256: The hash of the bytes that were read from a file.
    """

    name: str
    rows: int | None = None
    dropped: int = 0
    sha256: str | None = None


@dataclass(frozen=True)
class Findings:
    """What `compare` or `evaluate` found.

    Attributes:
        command: "compare" or "evaluate".
        costs: The costs that priced the policies, with the outcomes named as in the cases.
        positive: The positive one of two outcomes.
        flag: The action that best suits it.
        basis: Which cases judged the policies: "given", "held-out", "cross-validated" or "in-sample".
        policies: Every policy that was compared, baselines included.
        best: The names of the eligible policies that tie for cheapest on the judged cases.
        recommended: The policy to use: the cheapest that is `shortlisted`. In `evaluate` it need not be in `best`.
        reference: The name of today's policy, or else of the cheapest baseline.
        ranked_by: The field of the policies that picked `best`.
        favoured_by: By measure, such as "auc" or "cost", the models that lead on it.
        caveats: Each `Caveat`.
        diagnosis: Sentences on why the cost disagrees with another measure.
        chosen: The policy that `choose` asked for. It is then the one that the answer describes, and `differences`,
            `constraints` and the other findings on one policy are of it.
        volume: The number of cases that costs were projected to.
        period: If `per` or `by` names dates, the `Period` that the answer states money for.
        prevalence: The share of positives that the cases were reweighted to.
        folds: The number of folds, under cross-validation.
        seed: The seed of the folds and the random draws.
        differences: A `Difference` between the `described` policy and each other.
        auc_tests: An `AucTest` for each two models.
        varied: The names in `vary`.
        break_even: With one name in `vary`, a `BreakEven`.
        winner_map: With two names in `vary` or two ranged parameters, a `WinnerMap`.
        leeway: A `Leeway` for each cost or parameter.
        leeway_retuned: Whether `leeway` allows for tuning again.
        robustness: Where parameters have ranges, a `Robustness`.
        models: A `ModelResult` for each model with scores.
        judged_from: With `test_from`, the first day of the judged cases.
        by: The first column of the segments. Each `Segment` names its own.
        tuned_by: The column of `tune_by`.
        segments: A `Segment` for each of its values.
        pooled_segments: What a report shows in place of the small ones.
        capacity_curve: With one limit and expected gains to rank by, a `CapacityCurve`.
        capacity_table: With one limit, a `CapacityRow` for it and for several smaller and larger ones, rising.
        constraints: A `ConstraintResult` for each limit and target.
        floors: With floors or targets, a `Floors`.
        knock_outs: A `KnockOutResult` for each knock-out rule.
        staffing: With `staff`, the team as `Staffing`.
        realtime: With `realtime`, how the rule overflows and what that costs, as `Realtime`.
        unobserved: With `unobserved`, an `UnobservedResult`.
        drift: For each saved policy, a `Drift` for all cases and for each segment.
        pooled_drift: What a report shows in place of those of small segments.
        actual: The name of the outcome's column.
        instructions: How to work the `described` rule, as `Instructions`.
        described_spec: That rule as it is saved, as a `PolicySpec`. None if it cannot decide new cases.
        rule_without_score: The rule of the policy "no score" in words, as it comes out in an average batch, if it
            reads just one amount.
        sources: A `Source` for each input.
        reproduce: The call or command that gives this result again.
        sums: By policy, `sums[action][outcome][term]` of `costs.cost_terms`, so that other costs can be priced.
    """

    command: str
    costs: CostTable
    positive: str | None
    flag: str | None
    basis: str
    policies: tuple[PolicyResult, ...]
    best: tuple[str, ...]
    recommended: str | None
    reference: str | None
    ranked_by: str
    favoured_by: Mapping[str, tuple[str, ...]]
    caveats: tuple[Caveat, ...]
    diagnosis: tuple[str, ...] = ()
    chosen: str | None = None
    volume: Number | None = None
    period: Period | None = None
    prevalence: Number | None = None
    folds: int | None = None
    seed: int | None = None
    differences: tuple[Difference, ...] = ()
    auc_tests: tuple[AucTest, ...] = ()
    varied: tuple[str, ...] = field(default=(), metadata={"json": False})
    break_even: BreakEven | None = None
    winner_map: WinnerMap | None = None
    leeway: tuple[Leeway, ...] = ()
    leeway_retuned: bool = field(default=False, metadata={"json": False})
    robustness: Robustness | None = None
    models: tuple[ModelResult, ...] = ()
    judged_from: str | None = None
    by: str | None = None
    tuned_by: str | None = None
    segments: tuple[Segment, ...] = ()
    pooled_segments: tuple[Segment, ...] = field(default=(), metadata={"json": False})
    capacity_curve: CapacityCurve | None = None
    capacity_table: tuple[CapacityRow, ...] = ()
    constraints: tuple[ConstraintResult, ...] = ()
    floors: Floors | None = None
    knock_outs: tuple[KnockOutResult, ...] = ()
    staffing: Staffing | None = None
    realtime: Realtime | None = None
    unobserved: UnobservedResult | None = None
    drift: tuple[Drift, ...] = ()
    pooled_drift: tuple[Drift, ...] = field(default=(), metadata={"json": False})
    actual: str | None = field(default=None, metadata={"json": False})
    instructions: Instructions | None = field(default=None, metadata={"json": False})
    described_spec: PolicySpec | None = field(default=None, repr=False, compare=False, metadata={"json": False})
    rule_without_score: str | None = field(default=None, metadata={"json": False})
    sources: tuple[Source, ...] = field(default=(), metadata={"json": False})
    reproduce: str | None = field(default=None, metadata={"json": False})
    sums: Mapping[str, PolicySums] = field(default_factory=dict, metadata={"json": False})

    @property
    def described(self) -> str | None:
        """The policy that every output describes, and that is saved: the `chosen` one, or else the recommended."""
        return self.chosen or self.recommended

    def __getitem__(self, name: str) -> PolicyResult:
        """The policy of this name, or that text calls so."""
        return self.policies[self.position_of(name)]

    def position_of(self, name: str) -> int:
        """Where a policy is in `policies`.

        Args:
            name: Its name, or what text calls it.
        """
        for position, policy in enumerate(self.policies):
            if policy.is_called(name):
                return position
        raise KeyError(f"{name!r} is not one of {[policy.name for policy in self.policies]}")


@dataclass(frozen=True)
class RuleFindings:
    """What `rule` found: bands of the probability of `positive`.

    Attributes:
        costs: The costs that were given.
        positive: The outcome that the probability is of.
        threshold: The probability from which to act. None unless there are just two bands.
        bands: A `Band` for each action that is cheapest somewhere, from the lowest probability.
        never: The actions that are not worth taking at any probability.
        assumptions: Sentences on what the rule takes for granted.
        caveats: Each `Caveat`.
        probability: By outcome, the probabilities of the one case that was given.
        expected_cost: By action, the expected cost of that case.
        best: The actions that tie for cheapest on that case.
    """

    costs: CostTable
    positive: str | None
    threshold: Number | None
    bands: tuple[Band, ...]
    never: tuple[str, ...]
    assumptions: tuple[str, ...]
    caveats: tuple[Caveat, ...]
    probability: Mapping[str, Number] | None = None
    expected_cost: Mapping[str, Number] | None = None
    best: tuple[str, ...] | None = None
