"""These classes hold the whole result of `compare`, `evaluate` or `rule`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from stakes.core.arguments import as_option, spelled
from stakes.core.costs import CostTable
from stakes.core.named_bands import NamedBands
from stakes.core.numbers import Number
from stakes.core.results.comparisons import AucTest, CapacityCurve, CapacityRow, ConstraintResult, Difference, Floors
from stakes.core.results.gate import GateResult
from stakes.core.results.instructions import Instructions, Period
from stakes.core.results.models import ModelResult
from stakes.core.results.policies import Band, PolicyResult
from stakes.core.results.second_score import SecondScoreResult
from stakes.core.results.segments import Drift, Segment
from stakes.core.results.sensitivity import BestAtValue, BreakEven, Leeway, Robustness, WinnerMap
from stakes.core.results.strategy import KnockOutResult, Realtime, Staffing, UnobservedResult

# `compare` and `rule` make no policy, and start sooner without the classes of rules.
if TYPE_CHECKING:
    from stakes.core.policy import PolicySpec
else:
    PolicySpec = object

# Which cases the policies were judged on.
Basis = Literal["given", "held-out", "cross-validated", "in-sample"]
# One policy's sums over the cases, indexed by action, outcome and cost term.
PolicySums = tuple[tuple[tuple[float | None, ...], ...], ...]
# If the suspicion behind a caveat with one of these codes is right, every figure is wrong.
VOIDING_CAVEATS = frozenset({"too-good", "outcomes-unseen", "outcomes-late", "never-missed", "one-class"})


@dataclass(frozen=True)
class Caveat:
    """A caveat gives one reason to take care with a result.

    Attributes:
        code: A fixed name that a program can test for, such as "in-sample". The reference lists the codes.
        message: The caveat in words.
        column: For "auc-below-half", the column of the score. Otherwise None.
    """

    code: str
    message: str
    column: str | None = field(default=None, repr=False, compare=False, metadata={"json": False})

    def __post_init__(self) -> None:
        """Spell any arguments that the message names as options of the command."""
        # A caveat may share its words with an error. Front ends spell the arguments only of errors, so it is done here.
        object.__setattr__(self, "message", spelled(self.message, as_option))


@dataclass(frozen=True)
class Source:
    """A source records one input that was read, for the audit trail.

    Attributes:
        name: The name of the file, or the kind of data frame.
        rows: The number of rows that were used. None for a confusion matrix.
        dropped: The number of rows that were dropped for a missing value.
        sha256: The SHA-256 hash of the bytes that were read from a file. None if no hash was taken, as for a data
            frame.
    """

    name: str
    rows: int | None = None
    dropped: int = 0
    sha256: str | None = None


@dataclass(frozen=True)
class Findings:
    """The findings of `compare` or `evaluate` say what each policy costs, which one to use, and how sure that is.

    Attributes:
        command: The command that gave the result: "compare" or "evaluate".
        costs: The costs that priced the policies, with the outcomes named as in the cases.
        positive: The name of the positive outcome. None with more than two outcomes, or if neither of two is known to
            be the positive one.
        flag: The name of the action that best suits the positive outcome. None if `positive` is None.
        basis: Which cases the policies were judged on: "held-out" (rows that were kept apart from tuning),
            "cross-validated" (each fold, by a rule tuned on the others), "in-sample" (the tuning rows themselves) or
            "given" (counts or decisions that needed no tuning).
        policies: A `PolicyResult` for every policy that was compared, baselines included.
        best: The names of the eligible policies that tie for the lowest cost on the judged cases.
        recommended: The name of the policy to use, which is the cheapest of those that are `shortlisted`. In `evaluate`
            it need not be in `best`. None if no policy's cost is known.
        reference: The name of the policy that savings are stated against: today's policy if `current` names one, or
            else the cheapest baseline. None if there is neither.
        ranked_by: The field of the policies that ranked them: "total_cost", "cost_per_case" or, with a volume,
            "projected_cost".
        favoured_by: For each measure, such as "auc" or "cost", the names of the models that lead on it. The list is
            empty if some model lacks that measure.
        caveats: A `Caveat` for each reason to take care with the result.
        diagnosis: Sentences that explain why the cheapest model is not the one that leads on another measure.
        chosen: The name of the policy that `choose` asked for, or of one that kept within the margin of `gate` but
            is not the recommended one. Otherwise None. The *described* policy is this one, or else the recommended
            one: the answer, `differences`, `constraints` and the other findings on a single policy are about it.
        gate: Whether a new model passed the gate, as a `GateResult`. None without `gate`.
        volume: The number of cases that the costs were projected to. None if no volume was stated.
        period: The `Period` (a day, a week or a month) that the answer states money for. None unless `per` or `by`
            names a column of dates.
        prevalence: The share of positives, from 0 to 1, that the cases were reweighted to. None if they were not
            reweighted.
        folds: The number of folds. None unless `basis` is "cross-validated".
        seed: The seed of the folds and the random draws. None in `compare`.
        differences: A `Difference` between the described policy and each other policy. Empty in `compare`.
        auc_tests: An `AucTest` for each pair of models.
        varied: The names of the inputs that were given to `vary`.
        break_even: Which policy is cheapest as one input moves, as a `BreakEven`. None unless `vary` names one input.
        by_value: A `BestAtValue` for each of some round values of a varied cost that has none. Otherwise empty.
        winner_map: Which policy is cheapest as two inputs move, as a `WinnerMap`. None unless `vary` names two inputs,
            or two parameters have ranges.
        leeway: A `Leeway` for each cost or parameter that was checked, which says how far it can move before the
            recommendation changes. The tightest come first.
        leeway_retuned: Whether `leeway` allows for tuning the rule again at the other costs.
        robustness: How the policies do over the ranges of the parameters, as a `Robustness`. None unless a parameter
            has a range.
        models: A `ModelResult` for each model with scores.
        judged_from: The first day of the judged cases. None without `test_from`.
        by: The first column that `by` names. None without `by`. Each `Segment` names its own column.
        tuned_by: The column that `tune_by` names. None without `tune_by`.
        segments: A `Segment` for each value of each column that `by` names.
        pooled_segments: The small segments taken together, which a report shows in their place.
        capacity_curve: What serving more or fewer cases would save, as a `CapacityCurve`. None unless there is just one
            limit, on a number of cases, and some rule ranks the cases by expected gain.
        capacity_table: A `CapacityRow` for the stated limit and for several smaller and larger ones, from the smallest.
            Empty unless just one action has a limit.
        constraints: A `ConstraintResult` for each limit, and then for each floor and target.
        floors: Whether the floors and targets are met and what they cost, as `Floors`. None without any.
        knock_outs: A `KnockOutResult` for each knock-out rule. One that alone decides some cases without a score cannot
            be dropped, and has a caveat instead.
        staffing: The team that the described policy needs, as `Staffing`. None without `staff`.
        realtime: How often the rule goes over its limits when it decides cases on arrival, and what that costs, as
            `Realtime`. None without `realtime`, or if the described policy keeps its limits in every batch anyway.
        second_score: What the rule on two scores buys and saves, as a `SecondScoreResult`. None without `combine`, or
            if that rule cannot keep the targets.
        unobserved: The cases whose outcome was never seen, as an `UnobservedResult`. None without `unobserved`.
        drift: For each saved policy whose promise can be checked, a `Drift` for all the cases and one for each segment.
        pooled_drift: The `Drift` of the small segments taken together, which a report shows in their place.
        actual: The name of the column of actual outcomes. None in `compare`.
        instructions: How to follow the described policy by hand, as `Instructions`. None in `compare`.
        described_spec: The described policy as it would be saved, as a `PolicySpec`. None if it cannot decide new
            cases.
        rule_without_score: The rule of the policy "no score" in words, as it works out in an average batch. None unless
            that rule reads just one amount.
        bands: The names of the bands of each score that is read through a map, or from a table of bands.
        sources: A `Source` for each input.
        reproduce: The call or command that gives this result again. None if none was recorded.
        study: The job as the text of a study file, with bare names for its files. None if it had data that a study
            cannot hold.
        sums: For each policy, `sums[action][outcome][term]` is the sum of one of `costs.cost_terms` over the cases with
            that action and outcome. Other costs can be priced from these without the cases.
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
    gate: GateResult | None = None
    volume: Number | None = None
    period: Period | None = None
    prevalence: Number | None = None
    folds: int | None = None
    seed: int | None = None
    differences: tuple[Difference, ...] = ()
    auc_tests: tuple[AucTest, ...] = ()
    varied: tuple[str, ...] = field(default=(), metadata={"json": False})
    break_even: BreakEven | None = None
    by_value: tuple[BestAtValue, ...] = ()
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
    second_score: SecondScoreResult | None = None
    unobserved: UnobservedResult | None = None
    drift: tuple[Drift, ...] = ()
    pooled_drift: tuple[Drift, ...] = field(default=(), metadata={"json": False})
    actual: str | None = field(default=None, metadata={"json": False})
    instructions: Instructions | None = field(default=None, metadata={"json": False})
    described_spec: PolicySpec | None = field(default=None, repr=False, compare=False, metadata={"json": False})
    rule_without_score: str | None = field(default=None, metadata={"json": False})
    bands: tuple[NamedBands, ...] = field(default=(), metadata={"json": False})
    sources: tuple[Source, ...] = field(default=(), metadata={"json": False})
    reproduce: str | None = field(default=None, metadata={"json": False})
    study: str | None = field(default=None, metadata={"json": False})
    sums: Mapping[str, PolicySums] = field(default_factory=dict, metadata={"json": False})

    @property
    def described(self) -> str | None:
        """The name of the policy that every output describes and saves: `chosen`, or else `recommended`."""
        return self.chosen or self.recommended

    @property
    def has_open_cost(self) -> bool:
        """Whether rules were fitted while a cost has no value, so that none is recommended or can be priced."""
        return self.command == "evaluate" and self.recommended is None

    def __getitem__(self, name: str) -> PolicyResult:
        """Return the policy that has this name, or that text calls by it."""
        return self.policies[self.position_of(name)]

    def position_of(self, name: str) -> int:
        """Return the position of a policy in `policies`. Raise `KeyError` if there is no such policy.

        Args:
            name: The name of the policy, or what text calls it.
        """
        for position, policy in enumerate(self.policies):
            if policy.is_called(name):
                return position
        raise KeyError(f"{name!r} is not one of {[policy.name for policy in self.policies]}")


@dataclass(frozen=True)
class RuleFindings:
    """The findings of `rule` say which action is cheapest at each probability of the positive outcome.

    Attributes:
        costs: The costs that were given.
        positive: The name of the outcome that the probability is of. None if there is no positive outcome, as with more
            than two.
        threshold: The probability at or above which to take the stronger action. None unless there are just two bands.
        bands: A `Band` for each action that is cheapest at some probability, from the lowest probability to the
            highest. Empty if `positive` is None.
        never: The names of the actions that are not worth taking at any probability.
        assumptions: Sentences that say what the rule takes for granted.
        caveats: A `Caveat` for each reason to take care with the result.
        probability: The probability of each outcome, for the one case that was given. None if no case was given.
        expected_cost: The expected cost of each action for that case. None if no case was given.
        best: The names of the actions that tie for the lowest expected cost for that case. None if no case was given.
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
