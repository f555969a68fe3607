"""Checks the options of `monitor`, loads the cases that they name, and states what is to be watched in them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta
from fractions import Fraction
from functools import cached_property

import numpy as np

from stakes.analysis.capacity.allocation import allocate
from stakes.analysis.checks.missing_amounts import lacks_needed
from stakes.analysis.evaluation.monitoring import Monitoring
from stakes.analysis.evaluation.preparation import given_rule
from stakes.analysis.monitoring.calendar import Calendar
from stakes.analysis.monitoring.cells import Monitored
from stakes.analysis.monitoring.reference import Reference
from stakes.analysis.problem.problem import Problem
from stakes.analysis.problem.splits import Splits
from stakes.api.kept_rows import Load
from stakes.api.options.monitoring import MonitorOptions
from stakes.api.planning.maps import require_sound_maps
from stakes.api.planning.selection import join_conflicts
from stakes.api.types import Rows
from stakes.backends.numpy.store import Store
from stakes.backends.table import Query
from stakes.core import limits, terms
from stakes.core.arguments import Arg
from stakes.core.conditions import parse_condition
from stakes.core.constraints import Constraints, Labels
from stakes.core.costs import Component, CostTable
from stakes.core.decider import Decider
from stakes.core.errors import StakesError, listing, quoted
from stakes.core.labels import (
    DAY_OR_MONTH,
    ISO_DAY,
    NO_OUTCOME,
    PERIODS,
    column_and_period,
    column_key,
    find_label,
    name_key,
    require_label,
)
from stakes.core.policy import PolicySpec
from stakes.core.terms import Term
from stakes.io.cases import checks
from stakes.io.cases.layout import ACTUAL, Cases, Layout, Selection, lacks_score
from stakes.io.reading.headers import READ_BY_POLICY, MissingColumn, holds
from stakes.io.reading.options import Column, ReadOptions

_DELAY = re.compile(r"\s*([0-9]{1,5})\s*(d|days?|w|weeks?)\s*", re.IGNORECASE)


@dataclass(frozen=True)
class MonitorPlan:
    """This is a saved policy with the options for monitoring it. Creating one raises if they conflict."""

    spec: PolicySpec
    options: MonitorOptions

    def __post_init__(self) -> None:
        """Raise for the first option that is wrong, or can have no effect."""
        options, spec = self.options, self.spec
        periods, outcomes, per = options.periods, options.outcomes, options.decisions.per
        columns = {Arg.DATE: periods.date, Arg.ACTUAL: outcomes.actual, Arg.TRUST: outcomes.trust, Arg.PER: per}
        columns |= {Arg.DECISION: options.decisions.decision, Arg.ON: options.rows.on}
        columns |= {Arg.WEIGHT: options.sampling.weight, Arg.FREQUENCY: options.sampling.frequency}
        for argument, name in (*columns.items(), *((Arg.BY, each) for each in periods.by)):
            if not isinstance(name, str | None):
                raise StakesError(f"{argument} takes one column's name, as text, not a {type(name).__name__}.")
        limits.check_limit(len(periods.by), limits.SEGMENT_COLUMNS, f"columns of {Arg.BY}")
        of_outcomes = {Arg.AS_OF: outcomes.as_of, Arg.SEEN: outcomes.seen, Arg.ACTUAL: outcomes.actual}
        of_outcomes |= {Arg.TRUST: outcomes.trust}
        idle = next((argument for argument, value in of_outcomes.items() if value), None)
        counted = next((limit for limit in spec.batch_limits.limits if not limit.is_share), None)
        for is_wrong, message in (
            (periods.date is None, f"Name the column of the days on which the cases were decided, with {Arg.DATE}."),
            (periods.every not in PERIODS, f"{Arg.EVERY} takes day, week or month, not {quoted(periods.every)}."),
            (
                column_and_period(periods.date or "")[1],
                f"{Arg.DATE} takes just the column's name. Give the period with {Arg.EVERY}.",
            ),
            (idle and outcomes.matures is None, f"{idle} is about outcomes, so it needs {Arg.MATURES}. {_STATE_DELAY}"),
            (
                outcomes.trust and column_key(outcomes.trust) != column_key(outcomes.actual or spec.actual),
                f"{Arg.TRUST} has no effect: here it takes only the column of outcomes.",
            ),
            (per and not spec.constraints.limits, f"{Arg.PER} has no effect: the policy has no capacity or budget."),
            (
                per and spec.constraints.per,
                f"{Arg.PER} has no effect: the policy's limits are for each {quoted(spec.constraints.per)}.",
            ),
            (
                counted and not (per or spec.constraints.per),
                f"The policy's {counted and counted.name} is for the cases that are decided together. Name the column "
                f"that says which those were with {Arg.PER}, such as {periods.date} or {periods.date}:week.",
            ),
            (
                len(self.seen) == len(spec.costs.actions),
                f"{Arg.SEEN} has no effect: it names every action. Leave it out.",
            ),
            *join_conflicts(options.rows),
        ):
            if is_wrong:
                raise StakesError(message)

    @cached_property
    def seen(self) -> tuple[int, ...]:
        """The positions of the only actions whose cases have outcomes."""
        named = (require_label(x, self.spec.costs.actions, Arg.SEEN, "actions") for x in self.options.outcomes.seen)
        return tuple(dict.fromkeys(named))

    @property
    def actual(self) -> str | None:
        """The column of outcomes, or None if the cases are monitored without them."""
        outcomes = self.options.outcomes
        return None if outcomes.matures is None else outcomes.actual or self.spec.actual

    @property
    def constraints(self) -> Constraints:
        """The policy's constraints, with the column of their batches. A share of no stated batch is of each period."""
        constraints, periods = self.spec.constraints, self.options.periods
        by_period = f"{periods.date}:{periods.every}" if self.spec.batch_limits else None
        return replace(constraints, per=constraints.per or self.options.decisions.per or by_period)

    def monitoring(self, source: Rows, store: Store) -> Monitoring:
        """Load the cases into the store, and return the look at them, none of which is worked out yet."""
        options, outcomes = self.options, self.options.outcomes
        matures, as_of = _days(outcomes.matures), _day(outcomes.as_of)
        costs, cases = self._load(source, store)
        if self.actual is None and holds(cases.headers, Column(self.spec.actual, "label", Arg.ACTUAL)):
            raise StakesError(
                f"The cases have outcomes in {quoted(self.spec.actual)}, and the latest may be still to come. Say how "
                f"long they take with {Arg.MATURES}. {_STATE_DELAY}"
            )
        calendar = Calendar.of(cases, options.periods.every, as_of, matures)
        monitored = self._monitored(costs, cases)
        return Monitoring(monitored, calendar, self.actual, matures, options.periods.by, options.reading.drop_missing)

    def _load(self, source: Rows, store: Store) -> tuple[CostTable, Cases]:
        """Load the cases, and return them with the costs that can be worked out for them.

        Cases without outcomes need not have the columns that only the costs read. They then have the mean costs.
        """
        costs, rows = replace(self.spec.costs, fixed_costs={}), self.options.rows
        selection = Selection(
            None if rows.where is None else parse_condition(rows.where, Arg.WHERE), rows.outcomes, rows.on
        )
        reading, hashed = ReadOptions.stated(**vars(self.options.reading)), self.options.review.report is not None
        require_sound_maps(reading.map, self._layout(costs), selection.where)
        load = Load(source, None, self._layout(costs), reading.with_maps(self.spec.maps), selection)
        if load.piped_inputs > 1:
            raise StakesError("Standard input can be read only once. Save it as a file, and name that.")
        try:
            return costs, load.read_into(store, hashed=hashed)
        except MissingColumn:
            if self.actual or load.piped_inputs or not load.layout.pending:
                raise
        costs = _at_means(costs, self.spec)
        return costs, replace(load, layout=self._layout(costs)).read_into(store, hashed=hashed)

    def _layout(self, costs: CostTable) -> Layout:
        """Return the columns to load for these costs, and the checks on each row."""
        spec, options, sampling = self.spec, self.options, self.options.sampling
        needed = (
            dict.fromkeys([*spec.numeric_columns, *spec.constraints.just_limits.columns], READ_BY_POLICY)
            | sampling.size_columns
        )
        # An unseen action that costs the same whatever happens is counted for all its cases, outcome or not.
        for action, row in enumerate(costs.expanded if self.seen else ()):
            if action not in self.seen and all(cell == row[0] for cell in row):
                needed = {name: "the costs" for name in costs.columns if costs.mentions(action, 0, [name])} | needed
        pending = [name for name in costs.columns if name not in needed]
        lacks_amount = _any_of([lacks_score(name) for name in pending])
        period = DAY_OR_MONTH if options.periods.every == "month" else "day"
        return Layout(
            actual=self.actual,
            numbers=needed | dict.fromkeys(pending, "the costs"),
            decisions=[] if options.decisions.decision is None else [options.decisions.decision],
            weight=sampling.weight,
            frequency=sampling.frequency,
            per=self.constraints.per,
            by=options.periods.by,
            readings=spec.decider.readings,
            checks=[
                *checks.weight_checks(sampling.weight, sampling.frequency),
                *checks.bought_checks(spec),
                *checks.policy_checks(spec),
                *checks.unless(checks.cost_checks(costs), lacks_amount),
            ],
            cross_validate=self.actual is not None,  # A new rule is tuned beside the saved one.
            knock_outs=spec.decider.knock_outs,
            excused=[name for name in spec.excused_scores if name not in costs.columns],
            recorded=spec.recorded,
            date=Column(str(options.periods.date), "group", Arg.DATE, limits.DAYS, period),
            pending=[*filter(None, [self.actual, sampling.weight if self.seen else None]), *pending, *spec.awaited],
        )

    def _monitored(self, costs: CostTable, cases: Cases) -> Monitored:
        """Return the loaded cases with the policy's decisions, and with what is known of each one's outcome."""
        spec, options, sampling = self.spec, self.options, self.options.sampling
        labels = cases.labels.get("actual", [NO_OUTCOME])
        if unknown := [x for x in labels if x != NO_OUTCOME and find_label(x, costs.outcomes) is None]:
            raise StakesError(
                f"{quoted(self.actual)} holds {listing(unknown)}, but the policy's outcomes are "
                f"{listing(costs.outcomes)}. Leave an outcome that has yet to come blank, and read any other as one of "
                f"those with {Arg.MAP}."
            )
        stand_in = costs.outcomes[int(np.argmax(spec.promise.outcome_shares))]
        is_gap = np.array([label == NO_OUTCOME for label in labels], np.intp)
        pending = [name for name in costs.columns if name not in spec.numeric_columns]
        # Without a profile, a cost column that a rule by expected cost does not read must have been known too late.
        late = spec.promise.profile.stand_ins if spec.promise.profile else pending if spec.decider.pricing else ()
        problem = Problem(
            replace(cases, labels={**cases.labels, "actual": [x or stand_in for x in labels]}, lookalikes=None),
            costs,
            spec.positive,
            Splits.cross_validated() if self.actual else Splits.in_sample(1),
            [],
            sampling_weight=None if sampling.weight is None else terms.column(sampling.weight),
            frequency_column=sampling.frequency,
            constraints=self.constraints,
            known_after=[name for name in pending if name in late],
            outcomes_complete=options.outcomes.trust is not None,
            volume=None if self.constraints.per else spec.volume,
            knock_outs=spec.decider.knock_outs,
        )
        # A policy's file names each target, but not the actions that a floor counts as flags.
        reference = Reference(spec, costs)
        labels_of_targets = Labels(costs.actions, costs.outcomes, spec.positive, reference.mildest(problem))
        targets = tuple(replace(target, labels=labels_of_targets) for target in spec.constraints.targets)
        problem = replace(problem, constraints=replace(problem.constraints, targets=targets))
        is_audited = terms.column(sampling.weight) > 1.0 if self.seen and sampling.weight else None
        pool, lists_everyone = problem.pool(problem.splits.judged), _lists_everyone(problem, self, is_audited)
        if is_audited is not None and lists_everyone:
            pool = replace(pool, weight=terms.where(is_audited, problem.per_case.powers[0], pool.weight), whole=True)
        deciders = [spec.decider, *(Decider(given_rule(problem, x), overrules=spec.decider) for x in cases.decisions)]
        allocations = (allocate([each], len(costs.actions), problem.constraints, pool) for each in deciders)
        return Monitored(
            problem,
            reference,
            tuple(allocations),
            lacks_outcome=terms.lookup(ACTUAL, is_gap) > 0 if is_gap.any() else None,
            lacks_amount=_any_of([lacks_needed(problem, name) for name in pending]),
            is_unforeseeable=_any_of([lacks_score(name) for name in pending if name not in late]),
            seen=self.seen,
            is_audited=is_audited,
            lists_everyone=lists_everyone,
        )


_STATE_DELAY = f"Give it as {Arg.MATURES.given('90d')}, say, or as {Arg.MATURES.given('0d')} if they come at once."


def _any_of(tests: Sequence[Term]) -> Term | None:
    """Return the test that any of these holds, or None if there are none."""
    return terms.fold("or", tests) if tests else None


def _lists_everyone(problem: Problem, plan: MonitorPlan, is_audited: Term | None) -> bool:
    """Return whether the file has rows for the cases that were not audited too, and not just the audit's.

    That is so if most of the rows that the policy gives an unseen action have no weight above 1. It takes a pass.
    """
    if is_audited is None:
        return False
    is_seen = np.isin(range(len(problem.costs.actions)), plan.seen).astype(np.intp)
    rows = problem.per_case.powers[0]
    is_unseen = terms.lookup(plan.spec.decider.term, is_seen).equals(0)
    [tally] = problem.table.tally(Query((), [rows, terms.where(is_audited, rows, 0.0)], (), is_unseen))
    everyone, audited = tally.sums.sum(axis=1)
    return bool(0 < audited <= everyone / 2)


def _at_means(costs: CostTable, spec: PolicySpec) -> CostTable:
    """Return the costs with each cell at its mean in the policy's profile, or at zero without one."""
    profile = spec.promise.profile
    means = profile.mean_costs if profile else np.zeros((len(costs.actions), len(costs.outcomes))).tolist()
    cells = tuple(tuple((Component(None, str(mean), Fraction(mean)),) for mean in row) for row in means)
    return replace(costs, cells=cells, parameters={}, profit=False)


def _days(delay: str | timedelta | None) -> int | None:
    """Return a delay such as 90d or 12w in days, or None for None. A bare number is refused, as its unit is unclear."""
    if delay is None:
        return None
    if isinstance(delay, timedelta) and delay >= timedelta(0):
        return -(-delay // timedelta(days=1))
    if not (isinstance(delay, str) and (match := _DELAY.fullmatch(delay))):
        raise StakesError(f"{Arg.MATURES} takes days or weeks, such as 90d, 12w or 0d, not {quoted(delay)}.")
    return int(match[1]) * (7 if name_key(match[2]).startswith("w") else 1)


def _day(given: str | date | None) -> date | None:
    """Return the day of `as_of`, or None for None."""
    if given is None or isinstance(given, date):
        return given.date() if isinstance(given, datetime) else given
    try:
        if isinstance(given, str) and ISO_DAY.fullmatch(given.strip()):
            return date.fromisoformat(given.strip())
    except ValueError:
        pass
    raise StakesError(f"{Arg.AS_OF} takes a date such as 2026-04-01, not {quoted(given)}.")
