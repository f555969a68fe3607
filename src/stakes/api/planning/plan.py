"""The options of `evaluate`, with their numbers read and the defaults of any saved policy filled in."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Self

from stakes.analysis.problem.splits import Splits
from stakes.api.costs import require_costs
from stakes.api.options.evaluation import EvaluateOptions, Judging
from stakes.api.planning.saved import SavedPolicies
from stakes.core import expression
from stakes.core.arguments import Arg
from stakes.core.capacity import Capacity
from stakes.core.costs import CostTable
from stakes.core.errors import StakesError, quoted
from stakes.core.expression import Expression
from stakes.core.knock_outs import KnockOut, KnockOuts
from stakes.core.numbers import exact, positive_number, proportion
from stakes.core.records import record
from stakes.io.cases.split import DateSplit, MarkedSplit, Split
from stakes.io.reading.options import ReadOptions


@record
class Plan:
    """Where a field here has the name of an option, it stands in for that option."""

    options: EvaluateOptions
    saved: SavedPolicies
    costs: CostTable
    actual: str
    positive: object
    inherited_capacity: Capacity | None
    spend: Expression | None
    knock_outs: KnockOuts
    unobserved: str | None
    floors: Mapping[str, Fraction]
    assure: Fraction | None
    prevalence: Fraction | None
    scored_at: Fraction | None
    volume: Fraction | None
    thresholds: list[float]
    reading: ReadOptions
    split: Split | None

    @classmethod
    def of(cls, stated_costs: CostTable | None, options: EvaluateOptions) -> Self:
        for argument, name in options.named_columns():
            if not isinstance(name, str):
                raise StakesError(
                    f"{argument} takes one column's name, as text, not a {type(name).__name__}. "
                    "Values belong in the cases, as a column."
                )
        saved = SavedPolicies(options.contenders.policy)
        costs = saved.costs(None if stated_costs is None else require_costs(stated_costs))
        actual, positive = saved.outcome(options.outcome.actual, options.outcome.positive)
        floors, volume = options.constraints.floors, options.analysis.volume
        return cls(
            options,
            saved,
            costs,
            actual,
            positive,
            inherited_capacity=None if options.constraints.limits else saved.capacity(),
            spend=_spend(options.constraints.spend, costs),
            knock_outs=KnockOuts.of([KnockOut.parse(each, costs.actions) for each in options.fitting.force])
            or saved.knock_outs(),
            unobserved=None if options.analysis.unobserved is None else str(options.analysis.unobserved),
            floors={rate: proportion(floor, floor_argument(rate), ends=True) for rate, floor in floors.items()},
            assure=_share(options.constraints.assure, Arg.ASSURE),
            prevalence=_share(options.sampling.prevalence, Arg.PREVALENCE),
            scored_at=_share(options.sampling.scored_at, Arg.SCORED_AT),
            volume=None if volume is None else positive_number(volume, Arg.VOLUME),
            thresholds=[float(exact(each, Arg.THRESHOLD)) for each in options.contenders.threshold],
            reading=ReadOptions(**vars(options.reading)),
            split=_split(options.judging),
        )

    @property
    def per(self) -> str | None:
        return self.inherited_capacity.per if self.inherited_capacity else self.options.constraints.per

    @property
    def splits(self) -> Splits:
        judging = self.options.judging
        if self.split or judging.has_test:
            return Splits.held_out(own_batch=judging.has_test)
        return Splits.in_sample(1) if judging.in_sample else Splits.cross_validated()

    def class_columns(self, costs: CostTable) -> dict[str, list[str]]:
        """By template of `probabilities`, the column of each outcome of these costs."""
        templates = self.options.contenders.probabilities
        return {each: [each.replace("{}", outcome) for outcome in costs.outcomes] for each in templates}


def _spend(given: object, costs: CostTable) -> Expression | None:
    """It may use the parameters of the costs."""
    if given is None:
        return None
    values = {name: each.value for name, each in costs.parameters.items() if each.value is not None}
    tree = expression.parse(given, Arg.SPEND) if isinstance(given, str) else exact(given, Arg.SPEND)
    with expression.explaining_failure(str(given), Arg.SPEND):
        tree = expression.substitute(tree, values)
    if isinstance(tree, Fraction) and tree <= 0:
        raise StakesError(f"{Arg.SPEND} must be above zero, not {quoted(given)}.")
    return tree


def _split(judging: Judging) -> Split | None:
    if judging.test_from is not None:
        return DateSplit.parse(judging.test_from)
    if judging.split is not None:
        return MarkedSplit(judging.split, None if judging.train is None else str(judging.train))
    return None


def floor_argument(rate: str) -> Arg:
    return Arg[f"MIN_{rate.upper()}"]


def _share(given: object, argument: Arg) -> Fraction | None:
    return None if given is None else proportion(given, argument, ends=False)
