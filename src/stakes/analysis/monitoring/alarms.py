"""Decides which periods can be judged by their outcomes, and which alarms stand or have ended."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from stakes.analysis.monitoring.calendar import Calendar
from stakes.analysis.monitoring.cells import Cells
from stakes.analysis.monitoring.outcomes import Shortage, find_shortage
from stakes.analysis.monitoring.ranking import Ranking
from stakes.analysis.monitoring.signals import (
    Signal,
    constraint_signals,
    outcome_signals,
    overruling_signals,
    shift_signals,
)
from stakes.analysis.monitoring.watches import Run
from stakes.backends.table import Array
from stakes.core.results.alarms import COSTS, Alarm

# One rise in cost can set off all of these. The first that does is reported.
_OF_COST = (*COSTS, "positives")


class Fired(NamedTuple):
    """This is a signal that has set off an alarm, with the run of periods behind it."""

    signal: Signal
    run: Run


@dataclass(frozen=True)
class Alarms:
    """These are the alarms of one look at the `cells`, whose slices are the calendar's periods.

    An evaluation (`is_evaluation`) has already tested its constraints, and looked for late outcomes.
    """

    cells: Cells
    calendar: Calendar
    ranking: Ranking | None = None
    is_evaluation: bool = False

    @cached_property
    def shifts(self) -> list[Fired]:
        """The alarms, standing or past, that the cases have changed. They need no outcomes."""
        looks = self.calendar.looks
        signals = () if self.cells.lacks_other_actions else shift_signals(self.cells, looks)
        return [Fired(signal, run) for signal in signals if (run := signal.watch.alarm(looks))]

    @cached_property
    def _has_outcomes(self) -> Array:
        """Whether each period is mature, and has nearly all the outcomes that it should."""
        cells, is_mature = self.cells, self.calendar.between(0, self.calendar.mature)
        return np.asarray(is_mature & cells.is_complete & (cells.total(cells.observed) > 0))

    @cached_property
    def shortage(self) -> Shortage | None:
        """The outcome that seems still to be arriving in the last mature periods, unless the user vouched for them."""
        if self.is_evaluation or not self._has_outcomes.any() or self.cells.moments.problem.outcomes_complete:
            return None
        have_scores_moved = any(each.signal.kind == "scores" for each in self.shifts)
        return find_shortage(self.cells, self._has_outcomes, self.calendar.looks, by_action=not have_scores_moved)

    @cached_property
    def is_judged(self) -> Array:
        """Whether each period is judged by its outcomes: it has them, and none seem still to come."""
        end = self.shortage.start if self.shortage else self.calendar.mature
        return np.asarray(self._has_outcomes & self.calendar.between(0, end))

    @property
    def is_up_to_date(self) -> bool:
        """Whether the last mature period is judged. Otherwise the judged ones cannot tell how the rule is doing now."""
        mature = self.calendar.mature
        return self.shortage is None and bool(mature and self.cells.is_complete[mature - 1])

    def misses(self, cells: Cells) -> list[Fired]:
        """Return the alarms, standing or past, that the decisions of these cells missed the promise or a constraint."""
        has_shifted = any(each.run.stands for each in self.shifts)
        signals = [
            *outcome_signals(cells, self.is_judged, self.calendar.looks, has_shifted=has_shifted),
            *overruling_signals(cells, self.is_judged, self.calendar.looks),
            *(() if self.is_evaluation else constraint_signals(cells, self.is_judged)),
        ]
        # If no case got some action, the file may hold only the others, which explains any plain change in cost.
        fired = list(self._fire(x for x in signals if not (cells.absent_actions and x.kind == "cost")))
        # The same rise in cost is not reported twice.
        of_cost = [x for x in fired if x.signal.kind in _OF_COST and x.signal.subject is None]
        of_cost.sort(key=lambda x: (not x.run.stands, _OF_COST.index(x.signal.kind)))
        return [each for each in fired if not any(each is repeat for repeat in of_cost[1:])]

    def _fire(self, signals: Iterable[Signal]) -> Iterator[Fired]:
        """Yield those of the signals that have set off an alarm, now or earlier.

        The outcomes of a spell of bad scores come long after it has been mended, and are then no news.
        """
        looks, mended = self.calendar.looks, [x.run for x in self.shifts if not x.run.stands]
        for signal in signals:
            if not (run := signal.watch.alarm(looks)):
                continue
            if spell := next((x for x in mended if run.stands and x.start <= run.start < x.stop), None):
                later = signal.watch.alarm(looks, spell.stop)
                run = later if later and later.stands else Run(run.start, min(run.stop, spell.stop), stands=False)
            yield Fired(signal, run)

    @cached_property
    def fired(self) -> list[Fired]:
        """Every alarm, standing or past. The misses come before the changes in the scores and the cases."""
        cells = self.cells
        is_known = self.is_judged & cells.is_known.all(axis=1) & (not cells.absent_actions)
        of_ranking = self.ranking.signals(cells.monitored.reference, is_known) if self.ranking else ()
        misses = self.misses(cells)
        return [*misses, *self._averted(misses), *self.shifts, *self._fire(of_ranking)]

    def _averted(self, misses: list[Fired]) -> Iterator[Fired]:
        """Yield the alarm on the cost of the policy's own decisions, if only the real ones have kept its promise."""
        cells = self.cells
        if cells.own is cells or cells.monitored.seen or any(x.run.stands and x.signal.kind in COSTS for x in misses):
            return
        for signal, run in self.misses(cells.own):
            if run.stands and signal.kind in COSTS:
                yield Fired(replace(signal, subject="policy"), run)

    @property
    def standing(self) -> list[Fired]:
        """The alarms that still stand."""
        return [each for each in self.fired if each.run.stands]

    def reported(self, *, stands: bool) -> tuple[Alarm, ...]:
        """Return the alarms that stand, or else those that have ended, as they are reported."""
        labels = self.calendar.labels
        return tuple(
            Alarm(signal.kind, signal.subject, labels[run.start], labels[run.stop - 1], *signal.figures(run))
            for signal, run in self.fired
            if run.stands == stands
        )

    @cached_property
    def is_behind_verdict(self) -> Array:
        """Whether each period is behind the verdict: those since trouble began or ended, and of them the judged."""
        start = self.standing[0].run.start if self.standing else max((x.run.stop for x in self.fired), default=0)
        since = self.calendar.between(min(start, len(self.calendar.labels) - 1), len(self.calendar.labels))
        return next(each for each in (self.is_judged & since, since) if each.any())
