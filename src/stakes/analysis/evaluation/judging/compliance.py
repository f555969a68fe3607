"""Checks each policy against the constraints that it must keep on average."""

import numpy as np

from stakes.analysis.constraints.room import Room
from stakes.analysis.evaluation.judging.scoring import Scoring
from stakes.analysis.fitting.methods.constrained import Constrained
from stakes.analysis.inference.proportions import wilson
from stakes.analysis.problem.splits import Parts
from stakes.backends.table import Array
from stakes.core.constraints import Constraint, Constraints

# With four times the cases, a 95% interval reaches about one standard error to each side, and not two.
_CASES_FOR_ONE_ERROR = 4


class Compliance:
    """Tells how the policies of a scoring stand against some constraints that are kept on average.

    A policy is given by its position in `scoring`. Each array has an entry for each of `constraints`.
    """

    def __init__(self, scoring: Scoring, constraints: Constraints) -> None:
        """Hold the policies of `scoring` against just these constraints. Nothing is worked out until asked for."""
        self.scoring, self.constraints, self._problem = scoring, constraints, scoring.problem
        self._rooms: dict[tuple[bool, Parts], Room] = {}

    def _room(self, position: int, rows: Parts) -> Room:
        """Return the cached `Room` that tests a policy's totals against each constraint's bound on these rows.

        Cases without outcomes count towards it with the actions that the policy at `position` would give them.
        """
        problem = self._problem.decided_by(self.scoring.candidates[position].final)
        if (key := (problem is self._problem, rows)) not in self._rooms:
            self._rooms[key] = Room.of(problem, rows, self.constraints)
        return self._rooms[key]

    def _judged_room(self, position: int) -> Room:
        """Return the `Room` that tests this policy's totals against each constraint's bound on the judged rows."""
        return self._room(position, self._problem.splits.judged)

    def _totals(self, position: int) -> Array:
        """Return the sums behind each constraint's rate, for the policy at this position on the judged cases.

        The shape is (constraints, 3): the rate's numerator, its denominator, and the denominator with squared weights.
        """
        return self._judged_room(position).totals(self.scoring.moments.amount_sums(position))

    def rates(self, position: int) -> dict[Constraint, float | None]:
        """Return the rate, such as sensitivity, that the policy at this position reaches for each constraint.

        It is measured on the judged cases, each decided by its own fold's rule under cross-validation. It is None if no
        case counts towards it.
        """
        return self._as_rates(position, self._totals(position)) if self.constraints else {}

    def final_rates(self, position: int) -> dict[Constraint, float | None]:
        """Return the rate, such as sensitivity, that this policy's final rule reaches for each constraint.

        The final rule is the one that would be deployed, fitted to all the tuning rows. Rates are measured on the
        judged cases, so under cross-validation they are in-sample, unlike those of `rates`. One is None if no case
        counts towards it.
        """
        return self._as_rates(position, self._final_totals(position)) if self.constraints else {}

    def _as_rates(self, position: int, totals: Array) -> dict[Constraint, float | None]:
        """Divide each constraint's numerator in `totals` by its denominator, and return the rates by constraint.

        Each is rounded to 13 significant digits, and is None if no case counts towards it.
        """
        rates = self._judged_room(position).rates(totals).tolist()
        return {each: None if x != x else float(f"{x:.13g}") for each, x in zip(self.constraints, rates, strict=True)}

    def _final_totals(self, position: int) -> Array:
        """Return the sums behind each constraint's rate on the judged cases, under the policy's final (deployed) rule.

        Under cross-validation those cases also tuned that rule. The shape is (constraints, 3): the rate's numerator,
        its denominator, and the denominator with squared weights.
        """
        scoring = self.scoring
        scoring, place = (
            scoring.final_on_tuning_rows(position) if scoring.candidates[position].by_fold else (scoring, position)
        )
        return self._judged_room(position).totals(scoring.moments.amount_sums(place))

    def is_kept_in_tuning(self, position: int) -> bool:
        """Return whether the policy's final (deployed) rule keeps every constraint on the rows that tuned it.

        If a chance of keeping them on new cases was asked for (`assure`), it must reach that too.
        """
        if not self.constraints:
            return True
        scoring, place = self.scoring.final_on_tuning_rows(position)
        room = self._room(position, self._problem.splits.tuning)
        return not room.shortfall(room.totals(scoring.moments.amount_sums(place)))

    def is_set_to_keep(self, position: int) -> bool:
        """Return whether the rule at this position was fitted to keep the constraints.

        A rule that was fitted only to the costs counts too, if it keeps them on the tuning rows anyway. A saved rule
        counts if it was made under constraints that are kept on average.
        """
        candidate = self.scoring.candidates[position]
        if candidate.saved:
            return candidate.saved.kind == Constrained.name or bool(candidate.saved.constraints.on_average)
        return candidate.traits.keeps_targets or (candidate.traits.follows_costs and self.is_kept_in_tuning(position))

    def passes(self, position: int) -> bool:
        """Return whether this policy keeps the constraints well enough on the judged cases to be recommended.

        A rule that was fitted to just reach a bound misses it on about half of all samples, so it fails only if its
        rate's whole 95% interval misses. Any other must keep every bound, with the chance that `assure` asks for.
        """
        if not self.constraints:
            return True
        room, totals = self._judged_room(position), self._totals(position)
        is_kept = room.are_kept(totals)
        if is_kept.all() and (room.assure is None or self.chances(position).prod() >= room.assure):
            return True
        if not self.is_set_to_keep(position):
            return False
        cases = room.cases(totals)
        # A rule that was set on other cases has their sampling error too, which counts as having fewer cases here.
        if (others := self._cases_that_set(position)) is not None:
            cases = cases * others / (others + float(self.scoring.cases))
        return bool((is_kept | self._could_reach(position, room.bounds, cases)).all())

    def _cases_that_set(self, position: int) -> float | None:
        """Return the number of cases, beside the judged ones, on which the rule was fitted to just reach its bounds.

        That is the tuning rows of a held-out split or, for a saved rule, the cases that judged it when it was saved.
        For a new rule it is None without such a split, or if `assure` made the rule stay clear of the bounds.
        """
        problem = self._problem
        if saved := self.scoring.candidates[position].saved:
            return saved.promise.cases
        is_apart = problem.splits.basis == "held-out" and problem.constraints.assure is None
        return float(problem.totals.sizes(problem.splits.tuning).sum()) if is_apart else None

    def _could_reach(self, position: int, bounds: Array, cases: Array) -> Array:
        """Return, for each constraint, whether the policy's rate could keep its bound, going by a 95% Wilson interval.

        The rates are those on the judged cases, and `cases` is the sample size to assume for each. An undefined rate
        gives True.
        """
        room = self._judged_room(position)
        rates = room.rates(self._totals(position)) / room.units
        low, high = wilson(np.clip(np.nan_to_num(rates), 0, 1), cases)
        reaches = np.where(room.signs > 0, low * room.units <= bounds, high * room.units >= bounds)
        return np.asarray(reaches | np.isnan(rates))

    def misses_alike(self, position: int, excused: int) -> bool:
        """Return whether this policy misses only constraints that the one at `excused` misses too, and by little more.

        On each, its rate may be worse than the other's by about one standard error. The `excused` policy is one whose
        misses were put down to chance.
        """
        room, totals, theirs = self._judged_room(position), self._totals(position), self._totals(excused)
        their_room = self._judged_room(excused)
        is_near = self._could_reach(position, their_room.rates(theirs), _CASES_FOR_ONE_ERROR * room.cases(totals))
        return bool((room.are_kept(totals) | (is_near & ~their_room.are_kept(theirs))).all())

    def chances(self, position: int) -> Array:
        """Return the chance that the final rule keeps each constraint in the long run, going by the judged cases."""
        room, decider = self._judged_room(position), self.scoring.candidates[position].final
        totals = self._final_totals(position)
        if decider.reads(Constraints()) or decider.limits(self._problem.constraints).columns:
            return room.chances(totals)
        # A rule that treats all alike leaves only the mix of outcomes to chance.
        is_by_mix = [{x.outcome for x in each.usage} != {x.outcome for x in each.among} for each in self.constraints]
        is_fixed = ~np.array(is_by_mix, bool) | np.isnan(room.rates(totals))
        return np.where(is_fixed, room.are_kept(totals), room.chances(totals))
