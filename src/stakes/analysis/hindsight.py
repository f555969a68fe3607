"""Cost columns that are known only after the outcome: they can price a decision, but cannot make one."""

import math
from dataclasses import replace

import numpy as np

from stakes.analysis.ledger import decimal
from stakes.analysis.study import Parts, Study
from stakes.core import expression, terms
from stakes.core.costs import Component, CostTable
from stakes.data.table import Query

_CHANCE = 1e-6


def betraying_columns(study: Study) -> list[str]:
    """Cost columns that hold one value throughout one outcome, far more steadily than chance would allow."""
    census, found = study.census, []
    cases = census.cases.sum(axis=0)
    for name in study.costs.columns:
        lows, highs = census.lows[name].min(axis=0), census.highs[name].max(axis=0)
        for outcome in np.flatnonzero((lows == highs) & (lows.min() < highs.max())):
            same = terms.where(terms.column(name).equals(float(lows[outcome])), study.powers[0], 0.0)
            [tally] = study.table.tally(Query((), [same], (), study.where))
            alike, size, everyone = float(tally.sums[0, 0]), float(cases[outcome]), float(cases.sum())
            # The chance that this many cases, drawn from all, would each have that value.
            if _log_ways(alike, size) - _log_ways(everyone, size) < math.log(_CHANCE):
                found.append(name)
                break
    return found


def _log_ways(among: float, drawn: float) -> float:
    return math.lgamma(among + 1) - math.lgamma(among - drawn + 1)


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
