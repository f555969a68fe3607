"""Cost columns that are known only after the outcome: they can price a decision, but cannot make one."""

from dataclasses import replace

import numpy as np

from stakes.analysis.costing.moments import decimal
from stakes.analysis.problem.problem import Parts, Study
from stakes.backends.table import Query
from stakes.core import expression, terms
from stakes.core.costs import Component, CostTable


def foreseeable_costs(study: Study) -> list[CostTable]:
    """For each fit, the costs with those columns replaced by their mean for each outcome. One table if none are."""
    if not study.known_after:
        return [study.costs]
    sums = [study.weight * terms.column(name) for name in study.known_after]
    [tally] = study.table.tally(Query([study.part_key, study.outcome_key], sums, (), study.where))
    totals = tally.dense(len(study.design.parts), len(study.costs.outcomes))

    def averaged(parts: Parts) -> CostTable:
        means = totals[parts, :].sum(axis=0) / np.maximum(study.sizes(parts), 1e-300)[:, None]

        def component(old: Component, outcome: int) -> Component:
            values = dict(zip(study.known_after, map(decimal, means[outcome].tolist()), strict=True))
            tree = expression.substitute(old.tree, values)
            return old if tree == old.tree else Component(old.name, expression.written(tree), tree)

        cells = tuple(
            tuple(tuple(component(c, y) for c in cell) for y, cell in enumerate(row)) for row in study.costs.cells
        )
        return replace(study.costs, cells=cells)

    return [averaged(parts) for parts in study.design.fits]


def average_costs(study: Study, parts: Parts) -> CostTable:
    """Each cell as its mean over the cases of its outcome, for a rule that reads no column of the costs."""
    costs = study.costs
    if not costs.columns:
        return costs
    sums = study.census.sums[parts, :].sum(axis=0)
    means = (study.coefficients * sums / sums[:, :1]).sum(axis=2) * (-1 if costs.profit else 1)
    numbers = [[decimal(mean) for mean in row] for row in means.tolist()]
    cells = tuple(tuple((Component(None, expression.written(x), x),) for x in row) for row in numbers)
    return replace(costs, cells=cells)
