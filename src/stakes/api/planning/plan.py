"""A `Plan` holds the options of `evaluate`, parsed and with any saved policy's defaults filled in."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Self

from stakes.analysis.problem.splits import Splits
from stakes.api.costs import require_costs
from stakes.api.options.evaluation import EvaluateOptions, Judging
from stakes.api.options.per_action import named_values
from stakes.api.planning.saved import SavedPolicies
from stakes.api.planning.second_score import with_prices
from stakes.core import expression
from stakes.core.arguments import Arg
from stakes.core.constraints import NO_CONSTRAINTS, Constraints
from stakes.core.costs import CostTable
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.expression import Expression
from stakes.core.knock_outs import KnockOut, KnockOuts
from stakes.core.labels import column_key, label_key, obvious_positive, require_label
from stakes.core.numbers import as_threshold, exact, positive_number, proportion
from stakes.core.results import Margin
from stakes.io.cases.split import DateSplit, MarkedSplit, Split
from stakes.io.cases.summary_table import Events
from stakes.io.reading.options import ReadOptions


@dataclass(frozen=True)
class Plan:
    """The parsed options of one evaluation. Where a field has the name of an option, use it in place of that option.

    Attributes:
        saved_limits: The capacities and budget of the saved policies, or none if others are stated.
        spend: What a case takes of the budget, by the name of its action, which is empty if none was named.
        floors: The minimum sensitivity, specificity and precision that were stated, by the rate's name.
        thresholds: All the thresholds to cost, including those in `by_eye`.
        by_eye: The thresholds that were picked by looking at the cases.
        needed_by_all: The priced scores that are read as any other column is, so that a case without one is dropped.
    """

    options: EvaluateOptions
    saved: SavedPolicies
    costs: CostTable
    actual: str
    positive: object
    saved_limits: Constraints
    spend: Mapping[str, Expression]
    knock_outs: KnockOuts
    unobserved: str | None
    floors: Mapping[str, Fraction]
    assure: Fraction | None
    prevalence: Fraction | None
    scored_at: Fraction | None
    volume: Fraction | None
    thresholds: list[float]
    by_eye: list[float]
    reading: ReadOptions
    split: Split | None
    gate: Margin | None
    needed_by_all: Sequence[str] = ()

    @classmethod
    def of(cls, stated_costs: CostTable | None, options: EvaluateOptions) -> Self:
        """Parse the options, load any saved policies, and take from them what was not stated, such as the costs."""
        for argument, name in options.named_columns():
            if not isinstance(name, str):
                raise StakesError(
                    f"{argument} takes one column's name, as text, not a {type(name).__name__}. "
                    "Values belong in the cases, as a column."
                )
        saved = SavedPolicies(options.contenders.policy)
        costs = saved.costs(None if stated_costs is None else require_costs(stated_costs))
        costs = with_prices(costs, options, saved.specs)
        actual, positive = saved.outcome(_outcome_column(options), options.outcome.positive)
        saved_limits = NO_CONSTRAINTS if options.constraints.limits else saved.limits()
        floors, volume = options.constraints.floors, options.analysis.volume
        volume = saved.volume if volume is None and saved_limits else volume
        if volume is None and costs.fixed_costs and (options.constraints.per or not options.constraints.limits):
            # Otherwise the cases in hand would be charged the whole of the fixed cost again.
            volume = saved.fixed_cost_volume(saved_limits)
        stated = [float(exact(each, Arg.THRESHOLD)) for each in options.contenders.threshold]
        by_eye = [float(exact(each, Arg.BY_EYE)) for each in options.contenders.by_eye]
        # A number could also name a saved policy by its cutoff, or a column of decisions.
        if (
            today := as_threshold(str(options.analysis.current).rpartition("@")[2])
        ) is not None and options.can_do_without_costs:
            stated += [] if today in (*stated, *by_eye) else [today]
        reading = ReadOptions.stated(**vars(options.reading))
        return cls(
            options,
            saved,
            costs,
            actual,
            positive,
            saved_limits=saved_limits,
            spend=_spending(options.constraints.spend, costs),
            knock_outs=KnockOuts.of([KnockOut.parse(each, costs.actions) for each in options.fitting.force])
            or saved.knock_outs(),
            unobserved=None if options.analysis.unobserved is None else str(options.analysis.unobserved),
            floors={rate: proportion(floor, floor_argument(rate), ends=True) for rate, floor in floors.items()},
            assure=_share(options.constraints.assure, Arg.ASSURE),
            prevalence=_share(options.sampling.prevalence, Arg.PREVALENCE),
            scored_at=_share(options.sampling.scored_at, Arg.SCORED_AT),
            volume=None if volume is None else positive_number(volume, Arg.VOLUME),
            thresholds=[*stated, *(each for each in by_eye if each not in stated)],
            by_eye=by_eye,
            reading=replace(reading.with_maps(saved.maps(reading.map)), new_maps=tuple(x.column for x in reading.map)),
            split=_split(options.judging),
            gate=None if options.outputs.gate is None else Margin.parse(options.outputs.gate),
        )

    @property
    def per(self) -> str | None:
        """The column, such as a day, whose every value has a capacity or budget of its own, or None.

        It comes from a saved policy's limits, or else from the options.
        """
        return self.saved_limits.per or self.options.constraints.per

    @property
    def has_events(self) -> bool:
        """Whether the cases come as a summary table, in which `actual` gives each row's positives."""
        return (
            self.options.outcome.actual is None
            and (self.options.outcome.events or self.options.outcome.event_rate) is not None
        )

    @property
    def events(self) -> Events | None:
        """How to read each row's positives from a summary table, or None if each row has one outcome."""
        if not self.has_events:
            return None
        frequency, trusted = str(self.options.sampling.frequency), set(map(column_key, self.options.checks.trust))
        is_trusted = bool(trusted & {column_key(self.actual), column_key(frequency)})
        is_rate = self.options.outcome.events is None
        return Events(self.actual, is_rate, frequency, _outcomes_of_events(self.costs, self.positive), is_trusted)

    @property
    def known_after(self) -> list[str]:
        """The cost columns that the options, or a saved policy, say are known only after the outcome."""
        checks, profiles = self.options.checks, (spec.promise.profile for spec in self.saved.specs)
        in_time = {*map(column_key, (*checks.trust, *self.saved.columns))}
        remembered = [
            name for profile in profiles if profile for name in profile.stand_ins if name in self.costs.columns
        ]
        return list(dict.fromkeys([*checks.known_after, *(x for x in remembered if column_key(x) not in in_time)]))

    @property
    def awaited(self) -> list[str]:
        """The priced scores, which a case may lack because nobody bought them for it."""
        never = {*self.needed_by_all, *self.options.contenders.decision, *(x.column for x in self.knock_outs.readings)}
        return [column for column in self.costs.prices if column not in never]

    @property
    def amounts(self) -> list[Expression]:
        """The per-case formulas that the constraints add up, such as spending. Constants are left out."""
        remembered = (*self.saved_limits, *(target for spec in self.saved.specs for target in spec.constraints.targets))
        amounts = [*self.spend.values(), *(amount for each in remembered for amount in each.amounts)]
        return [amount for amount in dict.fromkeys(amounts) if not isinstance(amount, Fraction)]

    @property
    def splits(self) -> Splits:
        """How the rows are divided into tuning and judging: held out, in-sample or, by default, cross-validated."""
        judging = self.options.judging
        if self.split or judging.has_test:
            return Splits.held_out(own_batch=judging.has_test)
        return Splits.in_sample(1) if judging.in_sample else Splits.cross_validated()

    def class_columns(self, costs: CostTable) -> dict[str, list[str]]:
        """Return, for each template of `probabilities` such as "p_{}", its column for each outcome of these costs."""
        templates = self.options.contenders.probabilities
        return {each: [each.replace("{}", outcome) for outcome in costs.outcomes] for each in templates}


def _outcome_column(options: EvaluateOptions) -> str | None:
    """Return the column of outcomes, or that of a summary table's positives. Raise if two are named."""
    outcome = options.outcome
    named = [each for each in (outcome.actual, outcome.events, outcome.event_rate) if each is not None]
    if len(named) > 1:
        raise StakesError(f"Give only one of {Arg.ACTUAL}, {Arg.EVENTS} and {Arg.EVENT_RATE}.")
    return next(iter(named), None)


def _outcomes_of_events(costs: CostTable, positive: object) -> tuple[str, str]:
    """Return the labels of the outcome that a summary table does not count, and of the one that it does."""
    if costs.has_placeholder_outcomes:
        return ("0", "1") if positive is None or label_key(positive) == "1" else (f"not {positive}", str(positive))
    if len(costs.outcomes) != 2:
        raise StakesError(f"A table of bands has two outcomes, but the costs have {listing(costs.outcomes)}.")
    if positive is not None:
        counted: int | None = require_label(positive, costs.outcomes, Arg.POSITIVE, "outcomes")
    else:
        counted = obvious_positive(costs.outcomes)
    if counted is None:
        raise StakesError(f"Say with {Arg.POSITIVE} which outcome the table counts: {listing(costs.outcomes)}.")
    return costs.outcomes[1 - counted], costs.outcomes[counted]


def _spending(given: object, costs: CostTable) -> dict[str, Expression]:
    """Parse the option `spend`, what a case takes of the budget, into a formula by action name.

    The name is "" for a value that names no action. Raise if an action is given twice, or one of several values names
    none.
    """
    pairs = named_values(given)
    spending = {name: _spend(value, costs) for name, value in pairs}
    if len(spending) < len(pairs) or (len(pairs) > 1 and "" in spending):
        raise StakesError(f"To give {Arg.SPEND} more than once, name another action each time, as in ACTION=EXPR.")
    return spending


def _spend(given: object, costs: CostTable) -> Expression:
    """Parse one number or formula for what a case takes of the budget, with the values of the costs' parameters put in.

    Raise if it comes to a constant that is not above zero.
    """
    values = {name: each.value for name, each in costs.parameters.items() if each.value is not None}
    tree = expression.parse(given, Arg.SPEND) if isinstance(given, str) else exact(given, Arg.SPEND)
    with expression.explaining_failure(str(given), Arg.SPEND):
        tree = expression.substitute(tree, values)
    if isinstance(tree, Fraction) and tree <= 0:
        raise StakesError(f"{Arg.SPEND} must be above zero, not {quoted(given)}.")
    return tree


def _split(judging: Judging) -> Split | None:
    """Return the split of the rows by date or by a marker column that the options ask for, or None."""
    if judging.test_from is not None:
        return DateSplit.parse(judging.test_from)
    if judging.split is not None:
        return MarkedSplit(judging.split, None if judging.train is None else str(judging.train))
    return None


def floor_argument(rate: str) -> Arg:
    """Return the argument that sets the minimum of a rate, such as `Arg.MIN_PRECISION` for "precision"."""
    return Arg[f"MIN_{rate.upper()}"]


def _share(given: object, argument: Arg) -> Fraction | None:
    """Parse a proportion that is strictly between 0 and 1, or return None if none was given."""
    return None if given is None else proportion(given, argument, ends=False)
