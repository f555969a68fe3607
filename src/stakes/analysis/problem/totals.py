"""This module makes the first pass over the cases, for their sizes and ranges by part and outcome."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from stakes.analysis.problem.case_terms import CaseTerms
from stakes.analysis.problem.splits import Parts
from stakes.backends.table import Array, Query, Table
from stakes.core import terms
from stakes.core.rules import Score
from stakes.core.terms import Term


@dataclass(frozen=True)
class Totals:
    """This holds the cases' counts, sums and ranges by part and outcome.

    w is a case's weight, and b its cost terms, of which the first is 1.
    """

    cases: Array  # (parts, outcomes): the number of cases
    squares: Array  # (parts, outcomes): the sum of w^2
    sums: Array  # (parts, outcomes, cost terms): the sum of w b
    lows: Mapping[str, Array]  # by column, (parts, outcomes): its least value
    highs: Mapping[str, Array]
    has_negative_terms: bool  # whether b is below zero anywhere
    edges: frozenset[str] = frozenset()  # the columns whose numbers are only the edges of ranges

    def counts(self, parts: Parts) -> Array:
        """Return the number of cases of each outcome in these parts."""
        return np.asarray(self.cases[parts, :].sum(axis=0))

    def sizes(self, parts: Parts) -> Array:
        """Return the total weight of each outcome's cases in these parts, before any reweighting to a prevalence."""
        return np.asarray(self.sums[parts, :, 0].sum(axis=0))

    def largest(self, column: str) -> float:
        """Return the greatest value of a score or a column of the costs, or minus infinity for any other column."""
        return float(self.highs[column].max()) if column in self.highs else -np.inf

    def are_probabilities(self, scores: Iterable[Score]) -> bool:
        """Return whether all these scores lie from 0 to 1, with higher meaning positive, and none is an edge."""
        return all(
            not score.lower_is_positive
            and score.column not in self.edges
            and self.lows[score.column].min() >= 0
            and self.highs[score.column].max() <= 1
            for score in scores
        )


def tally_totals(table: Table, per_case: CaseTerms, columns: Sequence[str], where: Term | None) -> Totals:
    """Add up the cases that meet `where` by part and outcome, and find the range of these columns, in one pass."""
    keys = [per_case.part_key, per_case.outcome_key]
    shape = [key.size or 1 for key in keys]
    sums = [per_case.powers[0], per_case.powers[2], *(per_case.weight * term for term in per_case.cost_terms)]
    [tally] = table.tally(Query(keys, sums, [*map(terms.column, columns), *per_case.cost_terms[1:]], where))

    parts, outcomes = tally.keys
    lows, highs = np.full((len(columns), *shape), np.inf), np.full((len(columns), *shape), -np.inf)
    lows[:, parts, outcomes], highs[:, parts, outcomes] = tally.lows[: len(columns)], tally.highs[: len(columns)]
    dense = tally.dense(*shape)
    return Totals(
        cases=dense[..., 0],
        squares=dense[..., 1],
        sums=dense[..., 2:],
        lows=dict(zip(columns, lows, strict=True)),
        highs=dict(zip(columns, highs, strict=True)),
        has_negative_terms=bool((tally.lows[len(columns) :] < 0).any()),
    )
