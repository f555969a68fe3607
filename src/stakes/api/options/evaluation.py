"""The options of `evaluate`, grouped by purpose.

To add one, declare it in a group and give `evaluate` a keyword of that name. The command and `help()` follow.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from stakes.api.options.common import Outputs, Reading
from stakes.api.options.declaration import Group, flag, option, repeated
from stakes.api.types import Calibrator, Label, Path, Quantity, Rows
from stakes.core.arguments import Arg

if TYPE_CHECKING:
    from stakes.api.options.per_action import PerAction
    from stakes.core.policy import PolicySpec

_OR_FRAME = "A frame or a dictionary of arrays will do."
_SHARE = 'Such as 0.05 or "5%".'
_BY_ACTION = 'Such as {"approve": 0.7} or "approve=70%".'


@dataclass(frozen=True)
class Outcome(Group):
    title = "The outcome"

    actual: str | None = option("COL", "The actual outcome.", "Required, unless a saved policy names it.")
    positive: Label | None = option("LABEL", "The outcome that scores point to. Optional for 0/1, true/false, yes/no.")


@dataclass(frozen=True)
class Contenders(Group):
    title = "Models and policies to compare"

    score: tuple[str, ...] = repeated("COL", "One model's scores, where high means positive.")
    lower_is_positive: tuple[str, ...] = repeated("COL", "A score where low means positive. A scorecard's is one.")
    probabilities: tuple[str, ...] = repeated("TEMPLATE", "One model with a column for each outcome, such as 'p_{}'.")
    decision: tuple[str, ...] = repeated("COL", "Decisions already made: action names or outcome labels.")
    policy: "tuple[Path | PolicySpec, ...]" = repeated(
        "FILE", "A saved policy, costed again and checked against its promise.", "A `Policy` will do."
    )
    threshold: tuple[Quantity, ...] = repeated("T", "Also cost this threshold.")
    by_eye: tuple[Quantity, ...] = repeated(
        "T", "Also cost this threshold, which was picked by looking at these cases. It is never recommended."
    )

    @property
    def single_scores(self) -> tuple[str, ...]:
        """Whichever way they run."""
        return self.score + self.lower_is_positive

    @property
    def has_scores(self) -> bool:
        """Whether there is anything to fit a rule to."""
        return bool(self.single_scores or self.probabilities)


@dataclass(frozen=True)
class RowChoice(Group):
    title = "Choosing and joining rows"

    predicted: str | None = option("COL", f"{Arg.SCORE} is the probability of the class in COL, as PyCaret writes it.")
    outcomes: Rows | None = option("FILE", "Take the columns that CASES lacks from this file.", _OR_FRAME)
    on: str | None = option("COL", f"The key that joins {Arg.OUTCOMES} to CASES, or position for row by row.")
    where: str | None = option("CONDITION", "Use only these rows, such as \"year >= 2025 and region != 'north'\".")


@dataclass(frozen=True)
class Checks(Group):
    title = "Checks on the input"

    known_after: tuple[str, ...] = repeated(
        "COL", "A cost column that is known only after the outcome.", "Rules may not read it."
    )
    trust: tuple[str, ...] = repeated("COL", "Vouch for a column that looks wrong, and use it as it stands.")


@dataclass(frozen=True)
class Judging(Group):
    title = "Which rows judge the rules"

    split: str | None = option("COL", "Tune on the rows marked train, and judge on the rest.")
    train: Label | None = option("VALUE", f"The mark of the tuning rows in {Arg.SPLIT}, if not train or training.")
    test_from: str | None = option("COL=DATE", "Tune on the rows before DATE, and judge on those from DATE on.")
    test: Rows | None = option("FILE", "Tune on CASES, and judge on this file.", _OR_FRAME)
    test_sheet: str | None = option("NAME", f"Judge on this worksheet: of {Arg.TEST}, or else of CASES.")
    test_range: str | None = option("CELLS", f"Judge on this part of a sheet: of {Arg.TEST}, or else of CASES.")
    in_sample: bool = flag("Judge on the tuning rows. The default is 5-fold cross-validation.")

    @property
    def has_test_part(self) -> bool:
        return self.test_sheet is not None or self.test_range is not None

    @property
    def has_test(self) -> bool:
        """Another part of the same workbook judges the rules as another file would."""
        return self.test is not None or self.has_test_part


@dataclass(frozen=True)
class Sampling(Group):
    title = "How the cases were sampled"

    weight: str | None = option("COL", "Sampling weights.")
    frequency: str | None = option("COL", "How many cases each row stands for.")
    cluster: str | None = option("COL", "Rows that belong together, such as one customer's.")
    prevalence: Quantity | None = option("P", "Reweight to this share of positives.", _SHARE)
    scored_at: Quantity | None = option("Q", "The share of positives that the probabilities assume, if not the file's.")


@dataclass(frozen=True)
class Constraints(Group):
    title = "Limits and targets"

    capacity: "PerAction | None" = option(
        "[ACTION=]N",
        "At most N, or a share such as 5%, of that action. Of two, the default is the one that suits positives.",
        'Such as 200, "5%" or {"approve": 200}.',
        repeatable=True,
    )
    budget: "PerAction | None" = option(
        "[ACTION=]X",
        f"Spend at most X, on that action or on all that {Arg.SPEND} names.",
        'Such as {"mail": 5000}.',
    )
    spend: "Quantity | PerAction | None" = option(
        "[ACTION=]EXPR",
        f"What one case takes of {Arg.BUDGET}: a number, a column or a formula.",
        'Such as "postage" or {"letter": 2, "call": 10}.',
        repeatable=True,
    )
    staff: str | None = option(
        "CASES:COST", "Find the cheapest team, if one person handles CASES for COST. ACTION= may come first."
    )
    per: str | None = option("COL", "The capacity, budget or team is for each value of this column.")
    realtime: bool = flag("Meet the limit on average, by a rule that decides each case as it arrives.")
    overtime: "PerAction | None" = option(
        "[ACTION=]X",
        "Allow cases past the capacity, at X more each.",
        'Such as 40 or {"review": 40}.',
        repeatable=True,
    )
    min_sensitivity: Quantity | None = option("P", "Keep sensitivity at or above P.")
    min_specificity: Quantity | None = option("P", "Keep specificity at or above P.")
    min_precision: Quantity | None = option("P", "Keep precision at or above P.")
    min_share: "PerAction | None" = option(
        "ACTION=P", "Give the action to at least this share of cases.", _BY_ACTION, repeatable=True
    )
    max_share: "PerAction | None" = option(
        "ACTION=P", "Give the action to at most this share of cases.", _BY_ACTION, repeatable=True
    )
    max_positive_rate: "PerAction | None" = option(
        "ACTION=P", "At most P of the cases that get the action are positive: a bad rate.", _BY_ACTION, repeatable=True
    )
    assure: Quantity | None = option("P", "Leave a margin, so that floors and targets hold on new cases with chance P.")

    @property
    def limits(self) -> list[Arg]:
        """Those that are set."""
        limits = {Arg.CAPACITY: self.capacity, Arg.BUDGET: self.budget, Arg.STAFF: self.staff}
        return [argument for argument, given in limits.items() if given is not None]

    @property
    def targets(self) -> "dict[Arg, PerAction]":
        """Those that are set."""
        targets = {
            Arg.MIN_SHARE: self.min_share,
            Arg.MAX_SHARE: self.max_share,
            Arg.MAX_POSITIVE_RATE: self.max_positive_rate,
        }
        return {argument: given for argument, given in targets.items() if given is not None}

    @property
    def floors(self) -> dict[str, Quantity]:
        """Those that are set, by rate."""
        floors = {
            "sensitivity": self.min_sensitivity,
            "specificity": self.min_specificity,
            "precision": self.min_precision,
        }
        return {rate: floor for rate, floor in floors.items() if floor is not None}


@dataclass(frozen=True)
class Fitting(Group):
    title = "Fitting the rules"

    calibrate: Calibrator | None = option(
        "METHOD", "How to calibrate scores: smooth (the default, also called auto), isotonic or sigmoid."
    )
    force: tuple[str, ...] = repeated(
        "RULE", "A knock-out before the score, such as 'decline if age < 18'. The first that holds decides."
    )
    tune_by: str | None = option("COL", "Also try a rule for each segment of this column.")


@dataclass(frozen=True)
class Analysis(Group):
    title = "Further analysis"

    current: str | None = option("NAME", "Today's policy: savings and swaps are also given against it.")
    unobserved: Label | None = option("ACTION", f"Cases to which {Arg.CURRENT} gave this action have no outcome.")
    by: tuple[str, ...] = repeated("COL", "Break the policies down by segment. For dates, also COL:week or COL:month.")
    vary: tuple[str, ...] = repeated("NAME", "Who wins as a cost, a parameter or prevalence moves; two for a map.")
    retune: bool = flag(f"With {Arg.VARY}, tune the rules again at each value.")
    volume: Quantity | None = option("N", "Project each policy to N cases.")
    seed: int = option("N", "Changes the folds and the random draws (default 0).", default=0)


@dataclass(frozen=True)
class EvaluateOptions:
    """One of each group, in the order that they are shown in."""

    outcome: Outcome
    contenders: Contenders
    rows: RowChoice
    checks: Checks
    judging: Judging
    sampling: Sampling
    constraints: Constraints
    fitting: Fitting
    analysis: Analysis
    reading: Reading
    outputs: Outputs

    @classmethod
    def groups(cls) -> list[type[Group]]:
        return list(cls.__annotations__.values())

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any]) -> Self:
        """From the keywords of `evaluate`. Those that are left out have their defaults."""
        if unknown := set(keywords).difference(*(group.declared() for group in cls.groups())):
            raise TypeError(f"evaluate has no option {min(unknown)!r}")
        return cls.among(keywords)

    @classmethod
    def among(cls, keywords: Mapping[str, Any]) -> Self:
        """As `from_keywords`, for a front end that has others of its own."""
        groups: list[Any] = [group.from_keywords(keywords) for group in cls.groups()]
        return cls(*groups)

    @property
    def can_do_without_costs(self) -> bool:
        """Whether, if none are stated, only tables of the scores are asked for. A saved policy brings its own."""
        return bool(self.outputs.show) and not self.contenders.policy

    def named_columns(self) -> Iterator[tuple[Arg, object]]:
        """Each argument that takes a column's name, with whatever was given for one."""
        for group in vars(self).values():
            for name, declared in group.declared().items():
                if declared.names_a_column and (value := getattr(group, name)) is not None:
                    yield from ((Arg[name.upper()], each) for each in (value if declared.is_repeatable else [value]))
