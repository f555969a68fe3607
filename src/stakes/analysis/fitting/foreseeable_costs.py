"""This module puts averages in place of cost columns that a rule cannot read.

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


class ForeseeableCosts:
    """This gives the costs as far as they are known when a case is decided."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem

    def of(self, rows: Parts) -> CostTable:
        """Return the costs, with each column that is known only after the outcome replaced by its mean.

        The mean is taken for each outcome, over these rows.
        """
        problem = self._problem
        if not problem.known_after:
            return problem.costs
        sizes = np.maximum(problem.totals.sizes(rows), tolerances.TINY)
        means = self._sums[rows, :].sum(axis=0) / sizes[:, None]  # (outcomes, columns)

        def averaged(component: Component, outcome: int) -> Component:
            """Return one component of a cost, with this outcome's means in place of the columns that are known too
            late.
            """
            values = dict(zip(problem.known_after, map(denoised, means[outcome].tolist()), strict=True))
            tree = expression.substitute(component.tree, values)
            return component if tree == component.tree else Component(component.name, expression.written(tree), tree)

        cells = tuple(
            tuple(tuple(averaged(part, y) for part in cell) for y, cell in enumerate(row))
            for row in problem.costs.cells
        )
        return replace(problem.costs, cells=cells)

    @cached_property
    def _sums(self) -> Array:
        """The weighted sums of the columns known only after the outcome, of shape (parts, outcomes, columns)."""
        problem, per_case = self._problem, self._problem.per_case
        sums = [per_case.weight * terms.column(name) for name in problem.known_after]
        [tally] = problem.table.tally(Query([per_case.part_key, per_case.outcome_key], sums, (), problem.where))
        return tally.dense(len(problem.splits.parts), len(problem.costs.outcomes))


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
