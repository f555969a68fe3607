"""This module puts estimates in place of cost columns that a rule cannot read.

A column that is known only after the outcome can price a decision, but cannot make one.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from stakes.analysis.problem.problem import Problem
from stakes.analysis.problem.splits import Parts
from stakes.backends.table import Array, Query
from stakes.core import expression, terms, tolerances
from stakes.core.costs import Component, CostTable
from stakes.core.numbers import denoised
from stakes.core.stand_ins import StandIn, StandIns, with_stand_ins


class ForeseeableCosts:
    """This gives the costs as far as they are known when a case is decided."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem

    def of(self, rows: Parts) -> CostTable:
        """Return the costs, with each column that is known only after the outcome replaced by an estimate."""
        return with_stand_ins(self._problem.costs, self.stand_ins(rows))

    def stand_ins(self, rows: Parts) -> StandIns:
        """Return the estimates of the columns that are known only after the outcome, made on these rows."""
        problem = self._problem
        if not problem.known_after:
            return {}
        by_outcome = dict(zip(problem.costs.outcomes, self._sums[rows, :].sum(axis=0), strict=True))
        return {
            name: {outcome: self._best(sums[0], sums[1], sums[2 + position]) for outcome, sums in by_outcome.items()}
            for position, name in enumerate(problem.known_after)
        }

    @property
    def _bases(self) -> list[str]:
        """The cost columns that are known in time, of which a later one may be a share."""
        return [name for name in self._problem.costs.columns if name not in self._problem.known_after]

    def _best(self, totals: Array, squares: Array, products: Array) -> StandIn:
        """Return one column's estimate under one outcome, from the `_sums` of each base.

        It is the column's mean, or a share of another column if that leaves a smaller squared error. A loss is mostly a
        share of the loan. Against a margin that grows with the loan, a mean loss would make all large loans look safe.
        """
        # Each share gives the column's true total. The first is of the constant 1, and so is the mean.
        shares = np.divide(products[0], totals, out=np.zeros_like(totals), where=totals > 0)
        errors = shares**2 * squares - 2 * shares * products
        errors[0] -= tolerances.POLICY_TOTALS * abs(errors[0])  # The mean wins a tie.
        best = int(np.argmin(np.where(totals > 0, errors, np.inf)))
        return StandIn(denoised(float(shares[best])), self._bases[best - 1] if best else None)

    @cached_property
    def _sums(self) -> Array:
        """Weighted sums of shape (parts, outcomes, factors, bases), where the first base is the constant 1.

        Each base is summed alone, then times itself, and then times each column that is known too late.
        """
        problem, per_case = self._problem, self._problem.per_case
        bases = [terms.number(1), *map(terms.column, self._bases)]
        factors = [[bases[0]] * len(bases), bases, *([terms.column(name)] * len(bases) for name in problem.known_after)]
        sums = [per_case.weight * base * each for row in factors for base, each in zip(bases, row, strict=True)]
        [tally] = problem.table.tally(Query([per_case.part_key, per_case.outcome_key], sums, (), problem.where))
        shape = len(problem.splits.parts), len(problem.costs.outcomes)
        return tally.dense(*shape).reshape(*shape, len(factors), len(bases))


def average_costs(problem: Problem, parts: Parts) -> CostTable:
    """Return the costs with each cell as its mean over the cases of its outcome, for a rule that reads no
    cost column.
    """
    costs = problem.costs
    if not costs.columns:
        return costs
    sums = problem.totals.sums[parts, :].sum(axis=0)
    means = (problem.coefficients * sums / sums[:, :1]).sum(axis=2) * (-1 if costs.profit else 1)
    numbers = [[denoised(mean) for mean in row] for row in means.tolist()]
    cells = tuple(tuple((Component(None, expression.written(x), x),) for x in row) for row in numbers)
    return replace(costs, cells=cells)
