"""Cost columns that are known only after the outcome: they can price a decision, but cannot make one."""

from dataclasses import replace

import numpy as np

from stakes.analysis.problem.problem import Problem
from stakes.analysis.problem.splits import Parts
from stakes.backends.table import Query
from stakes.core import expression, terms, tolerances
from stakes.core.costs import Component, CostTable
from stakes.core.numbers import denoised


def foreseeable_costs(problem: Problem) -> list[CostTable]:
    """For each fit, the costs with those columns replaced by their mean for each outcome. One table if none are."""
    if not problem.known_after:
        return [problem.costs]
    sums = [problem.per_case.weight * terms.column(name) for name in problem.known_after]
    [tally] = problem.table.tally(
        Query([problem.per_case.part_key, problem.per_case.outcome_key], sums, (), problem.where)
    )
    totals = tally.dense(len(problem.splits.parts), len(problem.costs.outcomes))

    def averaged(parts: Parts) -> CostTable:
        means = totals[parts, :].sum(axis=0) / np.maximum(problem.totals.sizes(parts), tolerances.TINY)[:, None]

        def component(old: Component, outcome: int) -> Component:
            values = dict(zip(problem.known_after, map(denoised, means[outcome].tolist()), strict=True))
            tree = expression.substitute(old.tree, values)
            return old if tree == old.tree else Component(old.name, expression.written(tree), tree)

        cells = tuple(
            tuple(tuple(component(c, y) for c in cell) for y, cell in enumerate(row)) for row in problem.costs.cells
        )
        return replace(problem.costs, cells=cells)

    return [averaged(parts) for parts in problem.splits.fits]


def average_costs(problem: Problem, parts: Parts) -> CostTable:
    """Each cell as its mean over the cases of its outcome, for a rule that reads no column of the costs."""
    costs = problem.costs
    if not costs.columns:
        return costs
    sums = problem.totals.sums[parts, :].sum(axis=0)
    means = (problem.coefficients * sums / sums[:, :1]).sum(axis=2) * (-1 if costs.profit else 1)
    numbers = [[denoised(mean) for mean in row] for row in means.tolist()]
    cells = tuple(tuple((Component(None, expression.written(x), x),) for x in row) for row in numbers)
    return replace(costs, cells=cells)
