"""Tallies the outcomes day by day, which is possible only when the cases are split by date."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stakes.analysis.problem.problem import Problem
from stakes.backends.table import Array, Query
from stakes.core import terms
from stakes.core.terms import Term
from stakes.io.cases.layout import SPLIT
from stakes.io.cases.split import DateSplit

# It takes this many earlier runs of days to measure how much an outcome's share varies.
_FEWEST_RUNS = 8
# Days count as complete while they have this part of an outcome's earlier share.
_SHARE_IF_COMPLETE = 0.9


@dataclass(frozen=True)
class Days:
    """Holds the outcomes on each day that has cases, in order of time. A day is known by its position.

    `column` holds the dates, and `first_judged` is the first day that judges the rules.
    """

    column: str
    labels: Sequence[str]
    places: Array  # by the code of each label of the split's column: its position, or that of the next day with cases
    weights: Array  # (days, outcomes)
    squares: Array  # (days,): the sum of the squared weights
    first_judged: int

    def shares(self, days: slice) -> Array:
        """Return each outcome's share of the cases over this run of days."""
        return np.asarray(self.weights[days].sum(axis=0) / self.weights[days].sum())

    def cases(self, days: slice) -> float:
        """Return the effective number of cases over this run of days: as many unweighted ones as would tell as much."""
        return float(self.weights[days].sum() ** 2 / self.squares[days].sum())

    def starts_of_tails(self, shares: Sequence[float]) -> list[int]:
        """Return the first day of each shortest final stretch that holds one of these shares of the judged cases.

        The days are positions, distinct and rising. The first judged day is left out, since from there on are all the
        cases.
        """
        from_end = np.cumsum(self.weights[self.first_judged :].sum(axis=1)[::-1])
        starts = len(self.labels) - 1 - np.searchsorted(from_end, np.multiply(shares, from_end[-1]))
        return sorted(set(starts.tolist()) - {self.first_judged})

    def tuning_or_from(self, start: int) -> Term:
        """Return a term for whether a case is among the tuning rows, or is from the day `start` or later."""
        return terms.lookup(SPLIT, ((self.places < self.first_judged) | (self.places >= start)).astype(np.intp)) > 0

    def dispersion(self, outcome: int, start: int) -> float:
        """Return how many times more than by chance the outcome's share varies between runs of days. It is at least 1.

        The runs come before `start`, and are at most as long as the days from there on. Weekends and bursts of fraud
        make the share vary. Each run is set against the next, so that a trend or a season adds little.
        """
        length = max(min(len(self.labels) - start, start // _FEWEST_RUNS), 1)
        firsts, share = np.arange(start % length, start, length), self.shares(slice(start))[outcome]
        if len(firsts) < _FEWEST_RUNS or not 0 < share < 1:
            return 1.0
        weights, squares = (np.add.reduceat(each[:start], firsts) for each in (self.weights, self.squares))
        sizes = weights.sum(axis=1)
        variances = share * (1 - share) * squares / sizes**2
        return max(float(np.mean(np.diff(weights[:, outcome] / sizes) ** 2 / (variances[1:] + variances[:-1]))), 1.0)

    def first_short(self, outcome: int, start: int) -> int:
        """Return the position of the day at which the outcome starts to look under-reported.

        From that day to the end, its cases fall furthest short, in total, of 90% of its share before the day `start`.
        """
        lacking = (
            _SHARE_IF_COMPLETE * self.shares(slice(start))[outcome] * self.weights.sum(axis=1)
            - self.weights[:, outcome]
        )
        return int(np.cumsum(lacking[::-1])[::-1].argmax())


def tally_days(problem: Problem) -> Days | None:
    """Take a pass to tally the outcomes by day. Return None unless the split is by date."""
    split, per_case = problem.cases.split, problem.per_case
    if not isinstance(split, DateSplit):
        return None
    labels = np.array(problem.cases.labels[SPLIT.value])
    keys = [per_case.label_key(SPLIT), per_case.outcome_key]
    [tally] = problem.table.tally(Query(keys, [per_case.weight, per_case.powers[2]], (), problem.where))
    weights, squares = np.moveaxis(tally.dense(len(labels), len(problem.costs.outcomes)), -1, 0)
    codes = [code for code in np.argsort(labels) if weights[code].any()]
    days = labels[codes]
    return Days(
        column=split.name,
        labels=days.tolist(),
        places=np.searchsorted(days, labels),
        weights=weights[codes],
        squares=squares[codes].sum(axis=1),
        first_judged=int(np.searchsorted(days, split.first_judged)),
    )
