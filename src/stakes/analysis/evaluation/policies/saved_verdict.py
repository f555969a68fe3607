"""Gives a saved policy in an evaluation its verdict and advice, by the tests and the rules of `monitor`."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from stakes.analysis.checks.time_order import are_periods, in_order_of_time
from stakes.analysis.evaluation.judged import JudgedEvaluation
from stakes.analysis.evaluation.judging.aucs import fallen_auc_caveats
from stakes.analysis.monitoring.alarms import Alarms
from stakes.analysis.monitoring.batch import psi_of, shift_caveat
from stakes.analysis.monitoring.calendar import Calendar
from stakes.analysis.monitoring.cells import MOST_MISSING, Cells, Monitored
from stakes.analysis.monitoring.outcomes import find_shortage
from stakes.analysis.monitoring.reference import Reference
from stakes.analysis.monitoring.signals import shift_of
from stakes.analysis.monitoring.verdict import Evidence
from stakes.analysis.monitoring.watches import LOOKS
from stakes.backends.table import Key
from stakes.core import limits, terms
from stakes.core.errors import quoted
from stakes.core.labels import ISO_DAY
from stakes.core.numbers import figure, percent
from stakes.core.policy import PolicySpec
from stakes.core.results import TOLERATED_REGRET, Caveat, Drift
from stakes.core.results.alarms import AlarmKind
from stakes.io.cases.layout import DAY, GROUP


@dataclass(frozen=True)
class SavedVerdict:
    """This judges the saved policy at one position of an evaluation, on all the judged cases together."""

    evaluation: JudgedEvaluation
    position: int
    saved: PolicySpec

    @cached_property
    def _dates(self) -> tuple[Key, list[str]]:
        """The key of each case's date or period, in order of time, and their labels. Without any, all are in one.

        They come from a date that the rows were chosen by, or else from the column of a capacity's batches.
        """
        problem = self.evaluation.problem
        for code, column in ((DAY, "day"), (GROUP, problem.constraints.per or "")):
            labels = problem.cases.labels.get(code.value, ())
            if labels and are_periods(column, labels) and (order := in_order_of_time(labels)):
                together = -(-len(order) // limits.PERIODS)
                key = Key(terms.lookup(code, np.argsort(order) // together), len(order[::together]))
                return key, [labels[each] for each in order[::together]]
        return Key(terms.number(0), 1), []

    @cached_property
    def _monitored(self) -> Monitored:
        """The judged cases, with the saved policy's decisions."""
        problem, decisions = self.evaluation.problem, self.evaluation.scoring.moments.decisions[self.position]
        return Monitored(problem, Reference(self.saved, problem.costs), (decisions.allocation,))

    @cached_property
    def _cells(self) -> Cells:
        """The sums of the judged cases under the saved policy, by date."""
        return self._monitored.cells(self._dates[0])

    def late_finding(self) -> str | None:
        """Return a sentence if outcomes seem still to come, or else None.

        The signs are that many cases have none, or that the last dates have far fewer of one than their scores predict.
        """
        problem, (_, labels) = self.evaluation.problem, self._dates
        if problem.outcomes_lacking > MOST_MISSING:
            return f"{percent(problem.outcomes_lacking)} of the cases have no outcome, and were left out."
        if len(labels) < 2 or problem.outcomes_complete or problem.shares:
            return None
        looks = LOOKS["day" if ISO_DAY.fullmatch(labels[0]) else "week"]
        short = find_shortage(self._cells, np.ones(len(labels), bool), looks, by_action=False)
        # A shortage throughout, or among one action's cases, has a check of its own.
        if short is None or short.is_of_cost or not self._cells.total(self._cells.weights)[: short.start].any():
            return None
        return (
            f"From {labels[short.start]} on, {figure(round(short.seen))} of the cases have the outcome "
            f"{quoted(short.outcome)}, where their scores predict {figure(round(short.due))}."
        )

    def _alarms(self, *, is_mature: bool) -> Alarms:
        """Return the alarms of one look at all the cases together."""
        problem = self.evaluation.problem
        calendar = Calendar.of_one_look(
            is_mature=is_mature, design_effect=problem.clustering.mean_size(problem.splits.judged)
        )
        cells = self._monitored.cells(calendar.key) if self._dates[1] else self._cells
        return Alarms(cells, calendar, is_evaluation=True)

    def caveats(self, row: Drift) -> list[Caveat]:
        """Return the caveat that the scores have shifted, if this row from `added_to` has that alarm."""
        column = self._monitored.reference.bands.column
        return [shift_caveat(alarm.value, column) for alarm in row.alarms if alarm.kind == "scores"]

    def added_to(self, row: Drift) -> Drift:
        """Return the policy's row for all the cases, with its PSI, alarms, verdict and advice."""
        alarms = self._alarms(is_mature=row.held is not None).reported(stands=True)
        evaluation, position = self.evaluation, self.position
        here, own = ({(x.name, str(x)) for x in each.constraints.limits} for each in (evaluation.problem, self.saved))
        if here - own and not row.has_unknown_constraints:
            # Another limit moves the shares and the predicted cost, which then say nothing of the model.
            alarms = tuple(alarm for alarm in alarms if alarm.kind not in ("share", "expected-cost"))
            row = replace(row, has_other_limits=True)
        candidate, eligibility = evaluation.scoring.candidates[position], evaluation.eligibility
        misses_targets = bool(evaluation.problem.constraints.targets) and not eligibility.targets.passes(position)
        auc, gain = evaluation.aucs.of_score(candidate), evaluation.gain_from_refitting(position)
        found: dict[AlarmKind, bool] = {
            "cost": row.held is False,
            "target": misses_targets and row.held is not None,
            "limit": position in eligibility.over_limit,
            "ranking": row.held is not None and any(fallen_auc_caveats(candidate, auc, float(row.cases))),
        }
        # A fresh rule ignores any constraints that the saved one was set for, but that its file does not record.
        is_established = bool(gain and gain.established and not row.has_unknown_constraints)
        evidence = Evidence(
            self.saved,
            alarms={kind for kind, is_found in found.items() if is_found} | {alarm.kind for alarm in alarms},
            is_judged=row.held is not None,
            has_gain=row.held is not None and (is_established or self._is_beaten()),
            can_keep_constraints=not evaluation.refit(position).misses_targets,
        )
        shift = shift_of(self._cells)
        return replace(
            row,
            psi=psi_of(shift) if shift else None,
            is_retuning_established=is_established,
            are_outcomes_trusted=evaluation.problem.outcomes_complete,
            retuning_stops_buying=gain.stops_buying if gain else None,
            alarms=alarms,
            saved=self.saved,
            verdict=evidence.verdict,
            advice=evidence.advice,
        )

    def _is_beaten(self) -> bool:
        """Return whether the evaluation recommends another policy for a reason that is established, and material."""
        evaluation = self.evaluation
        leader = evaluation.scoring.position(evaluation.recommended_name)
        if evaluation.scoring.candidates[leader].final.rule.is_already_made:
            return False  # People's own decisions are no rule to tune.
        if leader == self.position or self.position not in evaluation.eligibility.eligible:
            return leader != self.position
        own, other = (float(evaluation.scoring.running_cost(at)) for at in (self.position, leader))
        is_material = own - other > TOLERATED_REGRET * abs(own)
        return is_material and evaluation.is_lead_established(leader, self.position, evaluation.shortlist.policies)
