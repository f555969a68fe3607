"""Runs `monitor`: tests a saved policy period by period, and puts the verdict together with its figures."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from stakes.analysis.evaluation.judging.refitting import Refit
from stakes.analysis.monitoring import caveats
from stakes.analysis.monitoring.alarms import Alarms
from stakes.analysis.monitoring.calendar import Calendar
from stakes.analysis.monitoring.cells import Cells, Monitored
from stakes.analysis.monitoring.measures import measures_by_slice
from stakes.analysis.monitoring.outcomes import require_outcomes, require_whole_audit
from stakes.analysis.monitoring.ranking import Ranking
from stakes.analysis.monitoring.signals import (
    MATERIAL_IF_UNPREDICTED,
    limit_use,
)
from stakes.analysis.monitoring.verdict import Evidence
from stakes.backends.table import Array, Key
from stakes.core import terms
from stakes.core.intervals import NORMAL_QUANTILE
from stakes.core.labels import name_key
from stakes.core.results import TOLERATED_REGRET, Caveat, Retuning
from stakes.core.results.alarms import SHIFTS
from stakes.core.results.monitoring import Benchmarks, MonitoredPeriod, MonitoredSegment, MonitorFindings, Stretch
from stakes.io.cases.layout import segment_code

# A new rule is tuned only on at least this many cases of each of two outcomes, so that every fold has both.
_FEWEST_TO_TUNE_ON = 25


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
        alarms, evidence, segments = self.alarms, self._evidence, list(self._segments())
        by_period = measures_by_slice(cells, alarms.ranking, alarms.is_judged)
        periods = zip(calendar.labels, is_mature.tolist(), alarms.is_judged.tolist(), by_period, strict=True)
        return MonitorFindings(
            verdict=evidence.verdict,
            advice=evidence.advice,
            since=calendar.labels[alarms.standing[0].run.start] if alarms.standing else None,
            alarms=alarms.reported(stands=True),
            past_alarms=alarms.reported(stands=False),
            overall=self._overall,
            is_judged=self._is_overall_judged,
            retuning=self._retuning,
            periods=tuple(
                MonitoredPeriod(**own, period=label, is_mature=mature, is_judged=judged)
                for label, mature, judged, own in periods
            ),
            segments=tuple(each for own, _ in segments for each in own),
            promise=self._benchmarks(),
            every=calendar.every,
            as_of=calendar.as_of.isoformat(),
            matures=self.matures,
            seen=tuple(problem.costs.actions[action] for action in self.monitored.seen),
            audited_rows=float(
                cells.moments.cases @ (cells.is_audit & (self._is_overall & self.alarms.is_judged)[cells.slices])
            ),
            caveats=(
                *caveats.of_shortage(alarms.shortage, cells, calendar, self.actual or "", self.matures or 0),
                *caveats.of_absent_actions(cells, has_outcomes=self.actual is not None),
                *(caveat for _, own in segments for caveat in own),
                *caveats.of_ignored_outcomes(cells, is_mature),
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
    def alarms(self) -> Alarms:
        """The alarms, and the periods that are judged by their outcomes."""
        ranking = Ranking.of(self.monitored, self.calendar.key) if self.calendar.mature else None
        return Alarms(self.cells, self.calendar, ranking)

    @property
    def _is_overall(self) -> Array:
        """Whether each period is among those behind the verdict."""
        return self.alarms.is_behind_verdict

    @property
    def _is_overall_judged(self) -> bool:
        """Whether the periods behind the verdict are judged by their outcomes."""
        return bool((self._is_overall & self.alarms.is_judged).any())

    @cached_property
    def _overall(self) -> Stretch:
        """The figures of the periods behind the verdict, taken together."""
        is_chosen, labels = self._is_overall, np.array(self.calendar.labels)[self._is_overall].tolist()
        ranking = self.alarms.ranking and self.alarms.ranking.merged(is_chosen)
        [measures] = measures_by_slice(self.cells.merged(is_chosen), ranking, np.array([self._is_overall_judged]))
        return Stretch(**measures, first=labels[0], last=labels[-1])

    def _segments(self) -> Iterator[tuple[list[MonitoredSegment], list[Caveat]]]:
        """Yield each column's segments over the periods behind the verdict, and any caveat. Each takes two passes."""
        is_chosen = terms.lookup(self.calendar.key.term, self._is_overall.astype(np.intp)) > 0
        for position, column in enumerate(self.by):
            labels = self.monitored.problem.cases.labels[(code := segment_code(position)).value]
            # A last slice has the cases of the other periods.
            key = Key(terms.where(is_chosen, code, len(labels)), len(labels) + 1)
            cells, is_judged = self.monitored.cells(key), np.full(len(labels), self._is_overall_judged)
            ranking = Ranking.of(self.monitored, key) if self._is_overall_judged else None
            found = measures_by_slice(cells, ranking, is_judged, are_segments=True)
            segments = (MonitoredSegment(**own, by=column, segment=x) for x, own in zip(labels, found, strict=True))
            listed = sorted((each for each in segments if each.cases), key=lambda each: name_key(each.segment))
            yield listed, list(caveats.of_segments(cells, column, labels) if self._is_overall_judged else ())

    @cached_property
    def _refit(self) -> Refit | None:
        """A new rule on the periods behind the verdict, or None unless they show what any action would have led to."""
        cells, monitored, problem = self.cells, self.monitored, self.monitored.problem
        is_chosen = self._is_overall & self.alarms.is_judged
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
        z, least = self.calendar.looks.z, MATERIAL_IF_UNPREDICTED * reference.cost_scale
        if self.alarms.standing:
            scale = min(reference.cost_scale, abs(self._overall.cost_per_case or 0))
            z, least = NORMAL_QUANTILE, TOLERATED_REGRET * scale
        return self._refit.gain_over(reference.spec.decider, z, least) if self._refit else None

    @cached_property
    def _evidence(self) -> Evidence:
        """All that the verdict and the advice rest on."""
        alarms, spec = self.alarms, self.monitored.reference.spec
        kinds = {each.signal.kind for each in alarms.standing}
        after_judged = np.flatnonzero(alarms.is_judged).max(initial=-1) + 1
        is_tried = self._refit is not None and (self._retuning is not None or self._refit.misses_targets)
        return Evidence(
            spec,
            alarms=kinds,
            is_judged=self._is_overall_judged and alarms.is_up_to_date,
            is_whole=self._overall.cost_per_case is not None,
            has_gain=bool(self._retuning and self._retuning.established) and alarms.shortage is None,
            is_shift_unjudged=any(x.run.stands and x.run.start >= after_judged for x in alarms.shifts),
            can_keep_constraints=self._retuning is not None if is_tried else None,
            is_overridden=self._is_overridden(kinds - SHIFTS),
        )

    def _is_overridden(self, misses: Set[str]) -> bool:
        """Return whether these kinds of alarm stand only because the real decisions were not the policy's."""
        if not misses or self.cells.own is self.cells:
            return False
        if self.monitored.seen:
            # What the policy's own decisions would have cost is not known, so it must be as the scores predict.
            return "decisions" in misses and misses <= {"decisions", "cost"}
        return not any(each.run.stands for each in self.alarms.misses(self.cells.own))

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
            targets={target.name: reference.rate(target)[0] for target in self.monitored.problem.constraints.targets},
            cases_per_batch=promise.profile.cases_per_batch if promise.profile else None,
            auc=promise.auc,
        )
