"""The options of `evaluate` are declared here, grouped by purpose.

To add one, declare it in a group; the command, `help()` and the app follow. Then give `evaluate` a keyword with the
same name, type and default, since type checkers read only a signature that is written out. A test compares the two.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from stakes.api.options.common import Outputs, Reading
from stakes.api.options.declaration import Group, OnPage, PageFold, flag, option, repeated
from stakes.api.types import Calibrator, Label, Path, Quantity, Rows
from stakes.core.arguments import Arg, mention

if TYPE_CHECKING:
    from stakes.api.options.per_action import PerAction
    from stakes.core.policy import PolicySpec

_OR_FRAME = "A frame or a dictionary of arrays will do."
_SHARE = 'Such as 0.05 or "5%".'
_BY_ACTION = 'Such as {"approve": 0.7} or "approve=70%".'


@dataclass(frozen=True)
class Outcome(Group):
    """The options that name the column of actual outcomes, and its positive label."""

    title = "The outcome"

    actual: str | None = option(
        "COL", "The actual outcome.", "Required, unless a saved policy names it.", page=OnPage("What really happened")
    )
    positive: Label | None = option(
        "LABEL",
        "The outcome that scores point to. Optional for 0/1, true/false, yes/no.",
        page=OnPage("Positive outcome"),
    )
    events: str | None = option(
        "COL",
        f"In place of {Arg.ACTUAL}, for a table of bands: how many of a row's {Arg.FREQUENCY} cases are positive.",
        page=OnPage("Positives in each row"),
    )
    event_rate: str | None = option(
        "COL", "Likewise, what share of them is positive: the bad rate.", page=OnPage("Share of positives in each row")
    )


@dataclass(frozen=True)
class Contenders(Group):
    """The options that name the models, past decisions, saved policies and thresholds to compare."""

    title = "Models and policies to compare"

    score: tuple[str, ...] = repeated("COL", "One model's scores, where high means positive.", page=OnPage("Scores"))
    lower_is_positive: tuple[str, ...] = repeated(
        "COL", "A score where low means positive. A scorecard's is one.", page=OnPage("Lower means more likely")
    )
    probabilities: tuple[str, ...] = repeated(
        "TEMPLATE",
        "One model with a column for each outcome, such as 'p_{}'.",
        page=OnPage(
            "A probability for each outcome",
            PageFold.ROWS,
            4,
            hint="The columns' names, with {} in place of the outcome: p_{}.",
        ),
    )
    decision: tuple[str, ...] = repeated(
        "COL",
        "Decisions already made: action names or outcome labels.",
        page=OnPage(
            "Decisions already made", PageFold.TODAY, 1, hint="A column of actions' names, or of predicted outcomes."
        ),
    )
    policy: "tuple[Path | PolicySpec, ...]" = repeated(
        "FILE",
        "A saved policy, costed again and checked against its promise.",
        "A `Policy` will do.",
        page=OnPage("Saved policy", PageFold.TODAY, 3),
    )
    threshold: tuple[Quantity, ...] = repeated(
        "T",
        "Also cost this threshold.",
        page=OnPage(
            "Cutoffs to compare", PageFold.TODAY, 2, hint="Such as the one in use. Each is costed for every score."
        ),
    )
    by_eye: tuple[Quantity, ...] = repeated(
        "T",
        "Also cost this threshold, which was picked by looking at these cases. It is never recommended.",
        page=OnPage("Cutoff"),
    )

    @property
    def single_scores(self) -> tuple[str, ...]:
        """The names of the score columns, whether a high or a low score means positive."""
        return self.score + self.lower_is_positive

    @property
    def has_scores(self) -> bool:
        """Whether any score or probabilities are named, so that there is something to fit a rule to."""
        return bool(self.single_scores or self.probabilities)


@dataclass(frozen=True)
class RowChoice(Group):
    """The options that filter the rows, join a second file, and convert a score of the predicted class."""

    title = "Choosing and joining rows"

    predicted: str | None = option(
        "COL",
        f"{Arg.SCORE} is the probability of the class in COL, as PyCaret writes it.",
        page=OnPage(
            "Predicted class",
            PageFold.ROWS,
            5,
            hint="If the score is the probability of the class in this column, as PyCaret writes it.",
        ),
    )
    outcomes: Rows | None = option(
        "FILE",
        "Take the columns that CASES lacks from this file.",
        _OR_FRAME,
        page=OnPage("File of outcomes", PageFold.ROWS, 2),
    )
    on: str | None = option(
        "COL",
        f"The key that joins {Arg.OUTCOMES} to CASES: A=B if it has two names, or position for row by row.",
        page=OnPage("Join on", PageFold.ROWS, 3, hint="The key that both files hold."),
    )
    where: str | None = option(
        "CONDITION",
        "Use only these rows, such as \"year >= 2025 and region != 'north'\".",
        page=OnPage("Only rows where", PageFold.ROWS, 1, hint="Such as: year >= 2025 and region != 'north'"),
    )


@dataclass(frozen=True)
class Checks(Group):
    """The options that answer the checks on suspicious columns."""

    title = "Checks on the input"

    known_after: tuple[str, ...] = repeated(
        "COL",
        "A cost column that is known only after the outcome.",
        "Rules may not read it.",
        page=OnPage("Known only afterwards", PageFold.ROWS, 6),
    )
    trust: tuple[str, ...] = repeated(
        "COL",
        "Vouch for a column that looks wrong, and use it as it stands.",
        page=OnPage("Vouch for a column", PageFold.ROWS, 7, hint="One that was questioned, to be used as it stands."),
    )


@dataclass(frozen=True)
class Judging(Group):
    """The options that say which rows tune the rules and which judge them."""

    title = "Which rows judge the rules"

    split: str | None = option(
        "COL",
        "Tune on the rows marked train, and judge on the rest.",
        page=OnPage("Column of train and test", PageFold.JUDGING, 1),
    )
    train: Label | None = option(
        "VALUE",
        f"The mark of the tuning rows in {Arg.SPLIT}, if not train or training.",
        page=OnPage("Mark of the tuning rows", PageFold.JUDGING, 2, hint="If that is not train or training."),
    )
    test_from: str | None = option(
        "COL=DATE",
        "Tune on the rows before DATE, and judge on those from DATE on.",
        page=OnPage("Judge from a date", PageFold.JUDGING, 3, hint="Earlier rows tune the rule."),
    )
    test: Rows | None = option(
        "FILE",
        "Tune on CASES, and judge on this file.",
        _OR_FRAME,
        page=OnPage("File of test cases", PageFold.JUDGING, 4),
    )
    test_sheet: str | None = option(
        "NAME",
        f"Judge on this worksheet: of {Arg.TEST}, or else of CASES.",
        page=OnPage("Sheet of test cases", PageFold.JUDGING, 5),
    )
    test_range: str | None = option(
        "CELLS",
        f"Judge on this part of a sheet: of {Arg.TEST}, or else of CASES.",
        page=OnPage("Cells of test cases", PageFold.JUDGING, 6),
    )
    in_sample: bool = flag(
        "Judge on the tuning rows. The default is 5-fold cross-validation.",
        page=OnPage(
            "Judge on the tuning rows",
            PageFold.JUDGING,
            7,
            hint="This flatters the rule. The default is 5-fold cross-validation.",
        ),
    )

    @property
    def has_test_part(self) -> bool:
        """Whether a worksheet or a range of cells is named for the test cases."""
        return self.test_sheet is not None or self.test_range is not None

    @property
    def has_test(self) -> bool:
        """Whether separate test cases judge the rules: another file, or another part of the same workbook."""
        return self.test is not None or self.has_test_part


@dataclass(frozen=True)
class Sampling(Group):
    """The options that say how the cases were sampled from the population."""

    title = "How the cases were sampled"

    weight: str | None = option("COL", "Sampling weights.", page=OnPage("Weights", PageFold.SAMPLING, 3))
    frequency: str | None = option(
        "COL", "How many cases each row stands for.", page=OnPage("Cases in each row", PageFold.SAMPLING, 4)
    )
    cluster: str | None = option(
        "COL",
        "Rows that belong together, such as one customer's.",
        page=OnPage("Rows that belong together", PageFold.SAMPLING, 5),
    )
    prevalence: Quantity | None = option(
        "P",
        "Reweight to this share of positives.",
        _SHARE,
        page=OnPage(
            "Share of positives in real life", PageFold.SAMPLING, 1, hint="Such as 2%. The cases are reweighted to it."
        ),
    )
    scored_at: Quantity | None = option(
        "Q",
        "The share of positives that the probabilities assume, if not the file's.",
        page=OnPage("Share that the scores assume", PageFold.SAMPLING, 2),
    )

    @property
    def size_columns(self) -> dict[str, str]:
        """A map from each column of weights or frequencies that was named to the argument that named it."""
        named = ((self.weight, Arg.WEIGHT), (self.frequency, Arg.FREQUENCY))
        return {column: argument for column, argument in named if column is not None}


@dataclass(frozen=True)
class Constraints(Group):
    """The options that limit how many cases get an action, and set targets for rates and shares."""

    title = "Limits and targets"

    capacity: "PerAction | None" = option(
        "[ACTION=]N",
        "At most N, or a share such as 5%, of that action. Of two, the default is the one that suits positives.",
        'Such as 200, "5%" or {"approve": 200}.',
        repeatable=True,
        page=OnPage(
            fold=PageFold.LIMITS,
            position=1,
            hint="At most this many cases, or a share such as 5%. Leave one action without a limit.",
        ),
    )
    budget: "PerAction | None" = option(
        "[ACTION=]X",
        f"Spend at most X, on that action or on all that {Arg.SPEND} names.",
        'Such as {"mail": 5000}.',
        page=OnPage(
            fold=PageFold.LIMITS, position=4, hint="The most that may be spent, on all the actions that spend."
        ),
    )
    spend: "Quantity | PerAction | None" = option(
        "[ACTION=]EXPR",
        f"What one case takes of {Arg.BUDGET}: a number, a column or a formula.",
        'Such as "postage" or {"letter": 2, "call": 10}.',
        repeatable=True,
        page=OnPage(
            "What a case spends",
            PageFold.LIMITS,
            5,
            hint="For each action that draws on the budget: a number or a formula, such as amount.",
        ),
    )
    staff: str | None = option(
        "CASES:COST",
        "Find the cheapest team, if one person handles CASES for COST. ACTION= may come first.",
        page=OnPage(fold=PageFold.LIMITS, position=6, hint="Finds the cheapest team."),
    )
    per: str | None = option(
        "COL",
        "The capacity, budget or team is for each value of this column.",
        page=OnPage(
            "Limit is for each",
            PageFold.LIMITS,
            2,
            hint="Such as each day, for a capacity, a budget or staff. Blank means the cases as a whole.",
        ),
    )
    realtime: bool = flag(
        "Meet the limit on average, by a rule that decides each case as it arrives.",
        page=OnPage("Decide as cases arrive", PageFold.LIMITS, 7),
    )
    overtime: "PerAction | None" = option(
        "[ACTION=]X",
        "Allow cases past the capacity, at X more each.",
        'Such as 40 or {"review": 40}.',
        repeatable=True,
        page=OnPage(
            fold=PageFold.LIMITS, position=3, hint="What each case past the capacity costs extra. Blank allows none."
        ),
    )
    min_sensitivity: Quantity | None = option(
        "P",
        "Keep sensitivity at or above P.",
        page=OnPage(
            "Lowest sensitivity", PageFold.TARGETS, 4, hint="The share of positives that are caught, such as 80%."
        ),
    )
    min_specificity: Quantity | None = option(
        "P",
        "Keep specificity at or above P.",
        page=OnPage("Lowest specificity", PageFold.TARGETS, 5, hint="The share of negatives that are passed."),
    )
    min_precision: Quantity | None = option(
        "P",
        "Keep precision at or above P.",
        page=OnPage("Lowest precision", PageFold.TARGETS, 6, hint="The share of flagged cases that are positive."),
    )
    min_share: "PerAction | None" = option(
        "ACTION=P",
        "Give the action to at least this share of cases.",
        _BY_ACTION,
        repeatable=True,
        page=OnPage("Smallest share of cases", PageFold.TARGETS, 1, hint="Such as an approval rate of 70%."),
    )
    max_share: "PerAction | None" = option(
        "ACTION=P",
        "Give the action to at most this share of cases.",
        _BY_ACTION,
        repeatable=True,
        page=OnPage("Largest share of cases", PageFold.TARGETS, 2, hint="Such as 10%."),
    )
    max_positive_rate: "PerAction | None" = option(
        "ACTION=P",
        "At most P of the cases that get the action are positive: a bad rate.",
        _BY_ACTION,
        repeatable=True,
        page=OnPage(
            "Highest bad rate",
            PageFold.TARGETS,
            3,
            hint="The share of positives among the cases that get the action, such as 3%.",
        ),
    )
    assure: Quantity | None = option(
        "P",
        "Leave a margin, so that floors and targets hold on new cases with chance P.",
        page=OnPage(
            "Chance that targets hold",
            PageFold.TARGETS,
            7,
            hint="Such as 90%. A margin is left, so that they hold on new cases.",
        ),
    )

    @property
    def limits(self) -> list[Arg]:
        """Those of the arguments `capacity`, `budget` and `staff` that were given."""
        limits = {Arg.CAPACITY: self.capacity, Arg.BUDGET: self.budget, Arg.STAFF: self.staff}
        return [argument for argument, given in limits.items() if given is not None]

    @property
    def targets(self) -> "dict[Arg, PerAction]":
        """The values that were given for `min_share`, `max_share` and `max_positive_rate`, by argument."""
        targets = {
            Arg.MIN_SHARE: self.min_share,
            Arg.MAX_SHARE: self.max_share,
            Arg.MAX_POSITIVE_RATE: self.max_positive_rate,
        }
        return {argument: given for argument, given in targets.items() if given is not None}

    @property
    def floors(self) -> dict[str, Quantity]:
        """The minimums that were given, under the keys "sensitivity", "specificity" and "precision"."""
        floors = {
            "sensitivity": self.min_sensitivity,
            "specificity": self.min_specificity,
            "precision": self.min_precision,
        }
        return {rate: floor for rate, floor in floors.items() if floor is not None}


@dataclass(frozen=True)
class Fitting(Group):
    """The options that shape the fitted rules: calibration, knock-outs, segments and a second score."""

    title = "Fitting the rules"

    calibrate: Calibrator | None = option(
        "METHOD",
        "How to calibrate scores: smooth (the default, also called auto), isotonic or sigmoid.",
        page=OnPage("Calibration", PageFold.JUDGING, 8, hint="How scores are corrected against the outcomes."),
    )
    force: tuple[str, ...] = repeated(
        "RULE",
        "A knock-out before the score, such as 'decline if age < 18'. The first that holds decides.",
        page=OnPage(
            "Knock-out", PageFold.KNOCK_OUTS, 1, hint="They come before the score, and the first that holds decides."
        ),
    )
    tune_by: str | None = option(
        "COL", "Also try a rule for each segment of this column.", page=OnPage("A rule for each", PageFold.SEGMENTS, 2)
    )
    price: "PerAction | None" = option(
        "COL=X",
        "What it costs to get that score for one case: a number, or a parameter of the costs.",
        'Such as {"bureau": 1.5}.',
        repeatable=True,
        page=OnPage("Price of a score", PageFold.SECOND_SCORE, 1, hint="Its column and its price, as in bureau=1.5."),
    )
    combine: bool = flag(
        "Also try one rule on the two scores. It buys the dearer only for the cases where that should pay.",
        page=OnPage("Use the two scores together", PageFold.SECOND_SCORE, 2),
    )


@dataclass(frozen=True)
class Analysis(Group):
    """The options that ask for further analysis, beyond the cheapest rule."""

    title = "Further analysis"

    current: str | None = option(
        "NAME",
        "Today's policy or threshold: savings and swaps are given against it.",
        page=OnPage("Today's policy is", PageFold.TODAY, 4, hint="Savings are then stated against it."),
    )
    unobserved: Label | None = option(
        "ACTION",
        f"Cases to which {Arg.CURRENT} gave this action have no outcome.",
        page=OnPage(
            "No outcome is seen after",
            PageFold.TODAY,
            5,
            hint="Cases that got this action under today's policy have no outcome, as with declined loans.",
        ),
    )
    by: tuple[str, ...] = repeated(
        "COL",
        "Break the policies down by segment. For dates, also COL:week or COL:month.",
        page=OnPage("Break down by", PageFold.SEGMENTS, 1, hint="Shows the same rules by segment or period."),
    )
    vary: tuple[str, ...] = repeated(
        "NAME",
        "Who wins as a cost, a parameter or prevalence moves; two for a map.",
        page=OnPage(
            "Find the break-even of", PageFold.BREAK_EVEN, 1, hint="Shows who wins as it moves. Pick two for a map."
        ),
    )
    retune: bool = flag(
        f"With {Arg.VARY}, tune the rules again at each value.",
        page=OnPage("Tune again at each value", PageFold.BREAK_EVEN, 2, hint=""),
    )
    volume: Quantity | None = option(
        "N",
        "Project each policy to N cases.",
        page=OnPage(fold=PageFold.BREAK_EVEN, position=3, hint="State the money for this many cases."),
    )
    seed: int = option(
        "N",
        "Changes the folds and the random draws (default 0).",
        default=0,
        page=OnPage(fold=PageFold.JUDGING, position=9),
    )


@dataclass(frozen=True)
class EvaluateOptions:
    """All the options of one call of `evaluate`: one of each group, in the order that the help shows them."""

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
        """Return the classes of the groups of options, in order."""
        return list(cls.__annotations__.values())

    @classmethod
    def from_keywords(cls, keywords: Mapping[str, Any]) -> Self:
        """Build the options from keywords of `evaluate`, with defaults for the rest.

        Raise `TypeError` for an unknown one.
        """
        if unknown := set(keywords).difference(*(group.declared() for group in cls.groups())):
            raise TypeError(f"evaluate has no option {min(unknown)!r}")
        return cls.from_known_keywords(keywords)

    @classmethod
    def from_known_keywords(cls, keywords: Mapping[str, Any]) -> Self:
        """Build the options as `from_keywords` does, but ignore unknown keywords, which a front end may have of its
        own.
        """
        groups: list[Any] = [group.from_keywords(keywords) for group in cls.groups()]
        return cls(*groups)

    @property
    def can_do_without_costs(self) -> bool:
        """Whether a run with no stated costs goes ahead without any.

        A saved policy would bring its own, and decisions that were already made can only be priced.
        """
        return not (self.contenders.policy or self.contenders.decision)

    def named_columns(self) -> Iterator[tuple[str, object]]:
        """Yield (the option as messages name it, the value) for each value of an option that names a column."""
        for group in vars(self).values():
            for name, declared in group.declared().items():
                if declared.names_a_column and (value := getattr(group, name)) is not None:
                    yield from ((mention(name), each) for each in (value if declared.is_repeatable else [value]))
