"""Runs `monitor`: tests a saved policy period by period, and puts the verdict together with its figures."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from stakes.analysis.evaluation.judging.refitting import Refit
from stakes.analysis.monitoring import caveats
from stakes.analysis.monitoring.calendar import Calendar
from stakes.analysis.monitoring.cells import Cells, Monitored
from stakes.analysis.monitoring.measures import measures_by_slice
from stakes.analysis.monitoring.outcomes import Shortage, find_shortage, require_outcomes, require_whole_audit
from stakes.analysis.monitoring.ranking import Ranking
from stakes.analysis.monitoring.signals import (
    MATERIAL_IF_UNPREDICTED,
    Signal,
    constraint_signals,
    limit_use,
    outcome_signals,
    shift_signals,
)
from stakes.analysis.monitoring.verdict import Evidence
from stakes.analysis.monitoring.watches import Run
from stakes.backends.table import Array, Key
from stakes.core import terms
from stakes.core.intervals import NORMAL_QUANTILE
from stakes.core.labels import name_key
from stakes.core.results import TOLERATED_REGRET, Retuning
from stakes.core.results.monitoring import (
    SHIFTS,
    Alarm,
    Benchmarks,
    MonitoredPeriod,
    MonitoredSegment,
    MonitorFindings,
    Stretch,
)
from stakes.io.cases.layout import segment_code

# A new rule is tuned only on at least this many cases of each of two outcomes, so that every fold has both.
_FEWEST_TO_TUNE_ON = 25


class Fired(NamedTuple):
    """This is a signal that has set off an alarm, with the run of periods behind it."""

    signal: Signal
    run: Run


@dataclass(frozen=True)
class Monitoring:
    """This is one look at a saved policy. Each step is worked out on first use.

    `actual` is the outcome's column, and `matures` the days that an outcome takes. Both are None without outcomes.
    """

    monitored: Monitored
    calendar: Calendar
    actual: str | None
    matures: int | None
    by: Sequence[str] = ()
    drop_missing: bool = False

    def findings(self) -> MonitorFindings:
        """Return the verdict and all its figures. Raise if mature cases lack outcomes that they should have."""
        cells, calendar, problem = self.cells, self.calendar, self.monitored.problem
        dropped = require_outcomes(cells, calendar, self.actual or "", drop_missing=self.drop_missing)
        require_whole_audit(cells, is_mature := calendar.between(0, calendar.mature))
        retuning, evidence = self._retuning, self._evidence
        periods = zip(
            calendar.labels, is_mature.tolist(), measures_by_slice(cells, self.ranking, is_mature), strict=True
        )
        return MonitorFindings(
            verdict=evidence.verdict,
            advice=evidence.advice,
            since=calendar.labels[self.standing[0].run.start] if self.standing else None,
            alarms=tuple(map(self._alarm, self.standing)),
            past_alarms=tuple(self._alarm(each) for each in self.fired if not each.run.stands),
            overall=self._overall,
            is_judged=self._is_overall_judged,
            retuning=retuning,
            periods=tuple(MonitoredPeriod(**own, period=label, is_mature=mature) for label, mature, own in periods),
            segments=tuple(self._segments()),
            promise=self._benchmarks(),
            every=calendar.every,
            as_of=calendar.as_of.isoformat(),
            matures=self.matures,
            seen=tuple(problem.costs.actions[action] for action in self.monitored.seen),
            audited_rows=float(
                cells.moments.cases @ (cells.is_audit & (self._is_overall & self._is_judged)[cells.slices])
            ),
            caveats=(
                *caveats.of_shortage(self.shortage, calendar, self.actual or "", self.matures or 0),
                *caveats.of_absent_actions(cells, has_outcomes=self.actual is not None),
                *caveats.of_fallen_auc(self._fallen_auc, self.ranking, calendar, self.monitored.reference),
                *dropped,
                *caveats.of_policy(cells),
                *caveats.of_input(problem.cases),
            ),
            sources=tuple(problem.cases.sources),
            is_overridden=evidence.is_overridden,
            policy=self.monitored.reference.spec,
        )

    @cached_property
    def cells(self) -> Cells:
        """The sums of the cases by period."""
        return self.monitored.cells(self.calendar.key)

    @cached_property
    def shortage(self) -> Shortage | None:
        """The outcome that seems still to be arriving in the last mature periods, unless the user vouched for them."""
        if not self.calendar.mature or self.monitored.problem.outcomes_complete:
            return None
        return find_shortage(self.cells, self.calendar.between(0, self.calendar.mature), self.calendar.looks)

    @cached_property
    def _is_judged(self) -> Array:
        """Whether each period is judged by its outcomes: it is mature, it has some, and none seem still to come."""
        is_old_enough = self.calendar.between(0, self.shortage.start if self.shortage else self.calendar.mature)
        return np.asarray(is_old_enough & (self.cells.total(self.cells.observed) > 0))

    def _misses(self, cells: Cells) -> list[Fired]:
        """Return the alarms, standing or past, that the decisions of these cells missed the promise or a constraint."""
        signals = [
            *outcome_signals(cells, self._is_judged, self.calendar.looks),
            *constraint_signals(cells, self._is_judged),
        ]
        # If no case got some action, the file may hold only the others, which explains any plain change in cost.
        fired = self._fire(x for x in signals if not (cells.absent_actions and x.kind == "cost"))
        # The same rise in cost is not reported twice.
        of_cost = sorted((x for x in fired if x.signal.kind in ("outcomes", "cost")), key=lambda x: not x.run.stands)
        return [each for each in fired if not any(each is repeat for repeat in of_cost[1:])]

    def _fire(self, signals: Iterable[Signal]) -> list[Fired]:
        """Return those of the signals that have set off an alarm, now or earlier."""
        looks = self.calendar.looks
        return [Fired(signal, run) for signal in signals if (run := signal.watch.alarm(looks))]

    @cached_property
    def fired(self) -> list[Fired]:
        """Every alarm, standing or past. The misses come before the changes in the cases."""
        shifts = [] if self.cells.lacks_other_actions else self._fire(shift_signals(self.cells, self.calendar.looks))
        return [*self._misses(self.cells), *shifts]

    @property
    def standing(self) -> list[Fired]:
        """The alarms that still stand."""
        return [each for each in self.fired if each.run.stands]

    def _alarm(self, fired: Fired) -> Alarm:
        """Return an alarm as it is reported."""
        signal, run, labels = fired.signal, fired.run, self.calendar.labels
        return Alarm(signal.kind, signal.subject, labels[run.start], labels[run.stop - 1], *signal.figures(run))

    @cached_property
    def _is_overall(self) -> Array:
        """Whether each period is behind the verdict: those since any trouble began, and of them the judged, if any."""
        since = self.calendar.between(self.standing[0].run.start if self.standing else 0, len(self.calendar.labels))
        return next(each for each in (self._is_judged & since, since) if each.any())

    @property
    def _is_overall_judged(self) -> bool:
        """Whether the periods behind the verdict are judged by their outcomes."""
        return bool((self._is_overall & self._is_judged).any())

    @cached_property
    def ranking(self) -> Ranking | None:
        """The cases by period, outcome and score, if there are mature outcomes."""
        return Ranking.of(self.monitored, self.calendar.key) if self.calendar.mature else None

    @cached_property
    def _fallen_auc(self) -> Run | None:
        """The last periods, if the scores tell the outcomes apart clearly less well in them than they did."""
        is_known = self._is_judged & self.cells.is_known.all(axis=1)
        watch = self.ranking.watch(self.monitored.reference, is_known) if self.ranking else None
        run = watch.alarm(self.calendar.looks) if watch and not self.cells.absent_actions else None
        return run if run and run.stands else None

    @cached_property
    def _overall(self) -> Stretch:
        """The figures of the periods behind the verdict, taken together."""
        is_chosen, labels = self._is_overall, np.array(self.calendar.labels)[self._is_overall].tolist()
        ranking = self.ranking and self.ranking.merged(is_chosen)
        [measures] = measures_by_slice(self.cells.merged(is_chosen), ranking, np.array([self._is_overall_judged]))
        return Stretch(**measures, first=labels[0], last=labels[-1])

    def _segments(self) -> Iterator[MonitoredSegment]:
        """Yield the figures of each segment, over the periods behind the verdict. Each column takes two passes."""
        is_chosen = terms.lookup(self.calendar.key.term, self._is_overall.astype(np.intp)) > 0
        for position, column in enumerate(self.by):
            labels = self.monitored.problem.cases.labels[(code := segment_code(position)).value]
            key, is_judged = Key(terms.where(is_chosen, code, len(labels)), len(labels) + 1), self._is_overall_judged
            ranking = Ranking.of(self.monitored, key) if is_judged else None
            found = measures_by_slice(
                self.monitored.cells(key), ranking, np.full(len(labels), is_judged), are_segments=True
            )
            segments = (MonitoredSegment(**own, by=column, segment=x) for x, own in zip(labels, found, strict=True))
            yield from sorted((each for each in segments if each.cases), key=lambda each: name_key(each.segment))

    @cached_property
    def _refit(self) -> Refit | None:
        """A new rule on the periods behind the verdict, or None unless they show what any action would have led to."""
        cells, monitored, problem = self.cells, self.monitored, self.monitored.problem
        is_chosen = self._is_overall & self._is_judged
        counts = np.bincount(
            cells.moments.outcomes, cells.moments.cases * (cells.observed > 0) * is_chosen[cells.slices], 2
        )
        if np.sort(counts)[-2] < _FEWEST_TO_TUNE_ON or not cells.is_known[is_chosen].all() or cells.absent_actions:
            return None
        # A limit cannot be kept without knowing its batches, which an audit's rows beside the others' would inflate.
        if any(monitored.lists_everyone or limit_use(cells, limit) is None for limit in problem.constraints.limits):
            return None
        in_periods = None if is_chosen.all() else terms.lookup(self.calendar.key.term, is_chosen.astype(np.intp)) > 0
        return Refit(replace(problem, where=terms.all_of(in_periods, monitored.is_evidence)), monitored.reference.spec)

    @cached_property
    def _retuning(self) -> Retuning | None:
        """What that new rule would save.

        With no alarm, the question is asked afresh every period, so the saving must pass the test of an alarm.
        """
        reference = self.monitored.reference
        z, share = self.calendar.looks.z, MATERIAL_IF_UNPREDICTED
        if self.standing:
            z, share = NORMAL_QUANTILE, TOLERATED_REGRET
        return self._refit.gain_over(reference.spec.decider, z, share * reference.cost_scale) if self._refit else None

    @cached_property
    def _evidence(self) -> Evidence:
        """All that the verdict and the advice rest on."""
        cells, standing = self.cells, self.standing
        kinds, after_judged = (
            {each.signal.kind for each in standing},
            np.flatnonzero(self._is_judged).max(initial=-1) + 1,
        )
        is_shift_unjudged = any(x.signal.kind in SHIFTS and x.run.start >= after_judged for x in standing)
        has_own_outcomes = cells.own is not cells and not self.monitored.seen
        return Evidence(
            alarms=kinds,
            is_judged=bool(self._is_judged.any()) and self.shortage is None,
            is_whole=self._overall.cost_per_case is not None,
            has_gain=bool(self._retuning and self._retuning.established) and self.shortage is None,
            ranks_worse=self._fallen_auc is not None,
            is_shift_unjudged=is_shift_unjudged,
            cannot_keep_targets=bool(self._refit and self._refit.misses_targets),
            is_overridden=bool(kinds - SHIFTS and has_own_outcomes)
            and not any(x.run.stands for x in self._misses(cells.own)),
        )

    def _benchmarks(self) -> Benchmarks:
        """Return the figures of the cases that made the rule."""
        reference = self.monitored.reference
        spec, promise = reference.spec, reference.spec.promise
        return Benchmarks(
            cases=promise.cases,
            cost_per_case=promise.cost_per_case,
            low=promise.low,
            high=promise.high,
            expected_cost_per_case=promise.profile.expected_cost if promise.profile else None,
            action_shares=dict(zip(spec.costs.actions, reference.action_shares.tolist(), strict=True)),
            targets={target.name: reference.rate(target)[0] for target in spec.constraints.targets},
            auc=promise.auc,
        )
