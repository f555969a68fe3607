"""How each policy stands against the constraints that it must keep on average."""

import numpy as np

from stakes.analysis.constraints.room import Room
from stakes.analysis.evaluation.judging.scoring import Scoring
from stakes.analysis.fitting.methods.constrained import Constrained
from stakes.analysis.inference.proportions import wilson
from stakes.analysis.problem.splits import Parts
from stakes.backends.table import Array
from stakes.core.constraints import Constraint, Constraints

# Four times the cases halve a 95% interval.
_FOR_ONE_ERROR = 4


class Compliance:
    """Policies are positions in `scoring`. Each array has an entry for each of `constraints`."""

    def __init__(self, scoring: Scoring, constraints: Constraints) -> None:
        self.scoring, self.constraints, self._problem = scoring, constraints, scoring.problem
        self._rooms: dict[tuple[bool, Parts], Room] = {}

    def _room(self, position: int, rows: Parts) -> Room:
        problem = self._problem.decided_by(self.scoring.candidates[position].final)
        if (key := (problem is self._problem, rows)) not in self._rooms:
            self._rooms[key] = Room.of(problem, rows, self.constraints)
        return self._rooms[key]

    def _judged(self, position: int) -> Room:
        return self._room(position, self._problem.splits.judged)

    def _totals(self, position: int) -> Array:
        return self._judged(position).totals(self.scoring.moments.amount_sums(position))

    def rates(self, position: int) -> dict[Constraint, float | None]:
        """On the judged cases. None where no case counts towards the rate."""
        return self._as_rates(position, self._totals(position)) if self.constraints else {}

    def final_rates(self, position: int) -> dict[Constraint, float | None]:
        """The same for the final rule, where `rates` are those of the folds' rules."""
        return self._as_rates(position, self._final_totals(position)) if self.constraints else {}

    def _as_rates(self, position: int, totals: Array) -> dict[Constraint, float | None]:
        rates = self._judged(position).rates(totals).tolist()
        return {each: None if x != x else float(f"{x:.13g}") for each, x in zip(self.constraints, rates, strict=True)}

    def _final_totals(self, position: int) -> Array:
        """What the final rule does on the judged cases, which under cross-validation also tuned it."""
        scoring = self.scoring
        scoring, place = (
            scoring.final_on_tuning_rows(position) if scoring.candidates[position].by_fold else (scoring, position)
        )
        return self._judged(position).totals(scoring.moments.amount_sums(place))

    def is_kept_in_tuning(self, position: int) -> bool:
        """Whether the final rule keeps them on the rows that tune, with any margin that was asked for."""
        if not self.constraints:
            return True
        scoring, place = self.scoring.final_on_tuning_rows(position)
        room = self._room(position, self._problem.splits.tuning)
        return not room.shortfall(room.totals(scoring.moments.amount_sums(place)))

    def is_set_to_keep(self, position: int) -> bool:
        """Whether the rule was fitted to keep them, or is a model's best without them and keeps them anyway."""
        candidate = self.scoring.candidates[position]
        if candidate.saved:
            return candidate.saved.kind == Constrained.name or bool(candidate.saved.constraints.on_average)
        return candidate.traits.keeps_targets or (candidate.traits.follows_costs and self.is_kept_in_tuning(position))

    def passes(self, position: int) -> bool:
        """Whether the judged cases let a policy be recommended.

        A rule that is set to sit on a bound misses it on about half of all samples, so it is barred only if its whole
        interval does. Any other must keep every bound, as surely as was asked.
        """
        if not self.constraints:
            return True
        room, totals = self._judged(position), self._totals(position)
        is_kept = room.are_kept(totals)
        if is_kept.all() and (room.assure is None or self.chances(position).prod() >= room.assure):
            return True
        if not self.is_set_to_keep(position):
            return False
        cases = room.cases(totals)
        # It sat on the bound among other cases, and so has their luck as well as that of these.
        if (others := self._cases_that_set(position)) is not None:
            cases = cases * others / (others + float(self.scoring.cases))
        return bool((is_kept | self._could_reach(position, room.bounds, cases)).all())

    def _cases_that_set(self, position: int) -> float | None:
        """None if the judged cases set the rule too, or if it was set to stay clear of the bound."""
        problem = self._problem
        if saved := self.scoring.candidates[position].saved:
            return saved.promise.cases
        is_apart = problem.splits.basis == "held-out" and problem.constraints.assure is None
        return float(problem.totals.sizes(problem.splits.tuning).sum()) if is_apart else None

    def _could_reach(self, position: int, bounds: Array, cases: Array) -> Array:
        """Whether the interval of each judged rate, as if from so many cases, reaches the right side of its bound."""
        room = self._judged(position)
        rates = room.rates(self._totals(position)) / room.units
        low, high = wilson(np.clip(np.nan_to_num(rates), 0, 1), cases)
        reaches = np.where(room.signs > 0, low * room.units <= bounds, high * room.units >= bounds)
        return np.asarray(reaches | np.isnan(rates))

    def misses_alike(self, position: int, excused: int) -> bool:
        """Whether each of a rule's misses is within about one standard error of the same miss by an excused rule."""
        room, totals, theirs = self._judged(position), self._totals(position), self._totals(excused)
        their_room = self._judged(excused)
        is_near = self._could_reach(position, their_room.rates(theirs), _FOR_ONE_ERROR * room.cases(totals))
        return bool((room.are_kept(totals) | (is_near & ~their_room.are_kept(theirs))).all())

    def chances(self, position: int) -> Array:
        """That the final rule keeps each in the long run, going by what it does on the judged cases."""
        room, decider = self._judged(position), self.scoring.candidates[position].final
        totals = self._final_totals(position)
        if decider.reads(Constraints()) or decider.limits(self._problem.constraints).columns:
            return room.chances(totals)
        # A rule that treats all alike leaves only the mix of outcomes to chance.
        is_by_mix = [{x.outcome for x in each.usage} != {x.outcome for x in each.among} for each in self.constraints]
        is_fixed = ~np.array(is_by_mix, bool) | np.isnan(room.rates(totals))
        return np.where(is_fixed, room.are_kept(totals), room.chances(totals))
