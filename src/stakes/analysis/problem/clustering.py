"""This module finds how many rows of a cluster tell as much about the outcomes as one independent case."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stakes.analysis.problem.case_terms import CaseTerms
from stakes.analysis.problem.splits import Parts
from stakes.backends.table import Query, Tally
from stakes.core.terms import Term
from stakes.io.cases.layout import CLUSTER, Cases


@dataclass(frozen=True)
class Clustering:
    """This measures the design effect of rows that belong together, among the cases that meet `where`."""

    cases: Cases
    per_case: CaseTerms
    where: Term | None

    def design_effect(self, rows: Parts, outcome: int) -> float:
        """Return how many times clustering multiplies the variance of this outcome's share of these rows: at least 1.

        With r a case's 0 or 1 for the outcome, less the mean, it is the sum over clusters of (sum w r)^2, over sum (w
        r)^2.
        """
        if "cluster" not in self.cases.labels:
            return 1.0
        (parts, outcomes, clusters), (weights, squares) = self._tally.keys, self._tally.sums
        counted, has_outcome = np.isin(parts, rows), outcomes == outcome
        residuals = counted * (has_outcome - weights[counted & has_outcome].sum() / weights[counted].sum())
        by_cluster = np.bincount(clusters, weights * residuals)
        independent = float(squares @ residuals**2)
        return max(1.0, float(by_cluster @ by_cluster) / independent) if independent else 1.0

    def mean_size(self, rows: Parts) -> float:
        """Return the effective size of a cluster, which is the design effect if its rows were all alike. 1 without any.

        It is the sum over clusters of (sum w)^2, over sum w^2.
        """
        if "cluster" not in self.cases.labels:
            return 1.0
        (parts, _, clusters), (weights, squares) = self._tally.keys, self._tally.sums
        by_cluster = np.bincount(clusters, weights * (counted := np.isin(parts, rows)))
        return float(by_cluster @ by_cluster / squares[counted].sum())

    @cached_property
    def _tally(self) -> Tally:
        """The sums of the weights and of their squares, by part, outcome and cluster. It takes a pass."""
        per_case = self.per_case
        keys = [per_case.part_key, per_case.outcome_key, per_case.label_key(CLUSTER)]
        return self.cases.table.tally(Query(keys, [per_case.weight, per_case.powers[2]], (), self.where))[0]
