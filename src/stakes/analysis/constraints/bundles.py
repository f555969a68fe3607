"""This module adds up the cases by fold, outcome and the columns that decide them, so prices are found without rows.

A small table has a bundle for each different case, and is exact. In a large one, a bundle is the cases in one cell of
a grid, and stands for them with their mean values.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from stakes.analysis.problem.problem import Problem
from stakes.analysis.problem.splits import Parts
from stakes.analysis.tallies.binning import open_grid, probability_grid
from stakes.analysis.tallies.histogram import EXACT_ROWS
from stakes.backends.numpy.evaluator import Evaluator, field
from stakes.backends.table import Array, Key, Query
from stakes.core import terms, tolerances
from stakes.core.rules import LeastCost
from stakes.core.terms import Term
from stakes.io.cases.layout import TUNED_BY

# A large table's grid has this many cells in all, at least so many for each segment, and at most so many axes.
_CELLS, _FEWEST_CELLS, _MOST_AXES = 1 << 16, 1 << 8, 3
# A cell of the grid with this share of the cases is taken to hold many that are the same.
_CROWDED = 0.01


@dataclass(frozen=True)
class Bundles:
    """This holds the tuning cases in bundles, each so alike that one price decides its cases together.

    There are `count` bundles. An entry is the cases of one part, outcome and bundle. If `is_exact`, a bundle's cases
    are the same in every column.
    """

    problem: Problem
    columns: Mapping[str, Array]  # by name, (bundles,)
    count: int
    is_exact: bool
    parts: Array  # (entries,)
    cells: Array  # (entries,): outcome x count + bundle
    sums: Array  # (entries,): their weight
    has_ties: bool  # whether several cases are the same in every column

    def values(self, wanted: Sequence[Term]) -> Array:
        """Evaluate these terms for each bundle of like cases, at its mean columns, giving shape (terms, bundles)."""
        evaluator = Evaluator({field(terms.column(name)): x for name, x in self.columns.items()}, self.count)
        return np.asarray(np.nan_to_num(np.array([evaluator.array(term) for term in wanted], float)))

    def weights(self, rows: Parts) -> Array:
        """Return the weight that these rows have in each bundle of like cases, with shape (outcomes, bundles).

        It is reweighted to the population's mix of outcomes.
        """
        factors, is_wanted = self.problem.population.factors(rows), np.isin(self.parts, rows)
        weights = np.bincount(self.cells[is_wanted], self.sums[is_wanted], len(factors) * self.count)
        return np.asarray(weights.reshape(len(factors), -1) * factors[:, None])


def bundled_columns(problem: Problem, rule: LeastCost) -> tuple[str, ...]:
    """Return the numeric columns that the rule reads, with or without a price on any constraint."""
    return tuple(dict.fromkeys([*rule.unpriced.columns, *problem.constraints.columns]))


def tally_bundles(problem: Problem, rule: LeastCost) -> Bundles:
    """Add up the tuning rows, in one pass, into bundles: cases with equal or close values in the deciding columns.

    Shadow prices can then be found without the rows, for any rule that reads the same columns as this one.
    """
    per_case, table = problem.per_case, problem.table
    names = bundled_columns(problem, rule)
    columns = [terms.column(name) for name in names]
    is_exact = table.rows <= min(EXACT_ROWS, table.exact_rows) or not names
    segments = [per_case.label_key(TUNED_BY)] if rule.readings else []
    cells = max(_CELLS // (segments[0].size or 1), _FEWEST_CELLS) if segments else _CELLS
    keys = [*segments, *(map(Key, columns) if is_exact else _grid(problem, rule, columns, cells))]
    sums = [per_case.weight, per_case.powers[0], *(() if is_exact else (per_case.weight * x for x in columns))]
    query = Query(
        [per_case.part_key, per_case.outcome_key, *keys],
        sums,
        [reading.term for reading in rule.readings],
        problem.among(problem.splits.tuning),
    )
    [tally] = table.tally(query)
    parts, outcomes, *key_values = tally.keys
    bundle = np.zeros(len(parts), np.intp)
    for key, values in zip(keys, key_values, strict=True):
        ranks = values if key.size else np.unique(values, return_inverse=True)[1]
        bundle = np.unique(bundle * (ranks.max() + 1) + ranks, return_inverse=True)[1]
    count, weights = int(bundle.max()) + 1, np.bincount(bundle, tally.sums[0])

    def of_any_entry(values: Array) -> Array:
        """Return one value for each bundle of like cases, from `values` by tally row, which agree within a bundle."""
        by_bundle = np.empty(count)
        by_bundle[bundle] = values
        return by_bundle

    if is_exact:
        means = list(map(of_any_entry, key_values[len(segments) :]))
    else:
        means = [np.bincount(bundle, each) / np.maximum(weights, tolerances.TINY) for each in tally.sums[2:]]
    labels = {x.term.value: of_any_entry(lows) for x, lows in zip(rule.readings, tally.lows, strict=True)}
    by_name = dict(zip(names, means, strict=True)) | labels
    cases = np.bincount(bundle, tally.sums[1])
    has_ties = bool(cases.max() > (1 if is_exact else _CROWDED * cases.sum()))
    return Bundles(problem, by_name, count, is_exact, parts, outcomes * count + bundle, tally.sums[0], has_ties)


def _grid(problem: Problem, rule: LeastCost, columns: Sequence[Term], cells: int) -> list[Key]:
    """Return the keys of a grid of up to `cells` cells, in which a large table's cases are bundled.

    Its axes are the columns or, where those are too many, what the constrained actions are expected to gain.
    """
    scores, axes, actions = rule.probabilities.scores, list(columns), range(len(rule.preference))
    if len(scores) > 1 or len(axes) > _MOST_AXES:
        constrained = dict.fromkeys(usage.action for each in problem.constraints for usage in each.usage)
        gains = [rule.gain(own, [other for other in actions if other != own]) for own in constrained]
        spends = [terms.from_expression(amount) for amount in problem.constraints.amounts[1:]]
        axes = [*axes[: len(scores) == 1], *gains, *(x for x in spends if x.constant is None)][:_MOST_AXES]
    buckets = int(cells ** (1 / len(axes)))
    is_probability = len(scores) == 1 and problem.totals.are_probabilities(scores)
    others = axes[is_probability:]
    samples = problem.table.samples(*others) if others else []
    return [
        *(probability_grid(axis, buckets) for axis in axes[:is_probability]),
        *(open_grid(axis, sample, buckets) for axis, sample in zip(others, samples, strict=True)),
    ]
