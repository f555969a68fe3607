"""This module makes the confusion tables that `rates.py` gives intervals for, of policies and of cuts on a score.

They come from sums that are in hand. Only clusters take a pass.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from stakes.analysis.costing.moments import Moments
from stakes.analysis.fitting.threshold_counts import ThresholdCounts
from stakes.analysis.inference.rates import CELLS, Confusion
from stakes.analysis.inference.variance import cluster_totals
from stakes.analysis.problem.problem import Problem
from stakes.analysis.problem.splits import Parts
from stakes.analysis.tallies.histogram import at_or_above, below
from stakes.backends.table import Array, Key, Query
from stakes.core import terms
from stakes.io.cases.layout import CLUSTER, PART

# Several cuts on a score, as positions among its bins. Each set of judged rows, such as a fold, may have its own.
CutsByRows = Mapping[Parts, Array]

# Takes the weights of the flagged positives and negatives, and then of all the positives and negatives, to the cells.
_TO_CELLS = np.array([[1, 0, 0, 0], [-1, 0, 1, 0], [0, 1, 0, 0], [0, -1, 0, 1]], float)
# Clusters are tallied in as many passes as keep each tally to about this size.
_MOST_ENTRIES = 4_000_000


def of_policies(moments: Moments, policies: Sequence[int]) -> list[Confusion]:
    """Return the confusion table of the policy at each of these positions. Any action but the mildest is a flag.

    The problem must have two outcomes, and `moments` must have been tallied for intervals.
    """
    problem, sides = moments.problem, moments.problem.sides
    assert sides is not None
    is_positive = moments.outcomes == sides.positive
    outcomes = np.array([is_positive, ~is_positive], float)  # (2, cells of the moments)
    weights, squares, flagged_by_outcome = [], [], []
    for policy in policies:
        passed, *flagged = (moments.decisions[policy].share_given(action) for action in sides.order)
        shares = (outcomes[:, None] * np.array([sum(flagged), passed])).reshape(len(CELLS), -1)
        weights.append(shares @ moments.weights)
        squares.append(shares @ moments.second[:, 0, 0])
        flagged_by_outcome += [(policy, each) for each in shares[::2]]
    products = None
    if policies and "cluster" in problem.cases.labels:
        totals = _cluster_weights(moments, [*flagged_by_outcome, *((policies[0], each) for each in outcomes)])
        by_cell = (_TO_CELLS @ totals[[2 * at, 2 * at + 1, -2, -1]] for at in range(len(policies)))
        products = np.array([each @ each.T for each in by_cell])
    return _tables(problem, np.array(weights), np.array(squares), products)


def _cluster_weights(moments: Moments, counted: Sequence[tuple[int, Array]]) -> Array:
    """Return the weight of some of each cluster's cases, with shape (counted, clusters). It takes a pass.

    Each of `counted` has the share of each cell of the moments to count, after the policy whose decisions settle that.
    """
    policies, shares = zip(*counted, strict=True)
    repeated = replace(moments, decisions=[moments.decisions[policy] for policy in policies])
    first_term = np.eye(moments.first.shape[1])[0]
    centred = cluster_totals(repeated, [np.outer(share, first_term) for share in shares])
    return np.asarray(centred + (np.array(shares) @ moments.weights)[:, None] / centred.shape[1])


def at_cuts(by_threshold: ThresholdCounts, cuts: CutsByRows) -> list[Confusion]:
    """Return the judged rows' confusion table at each of the cuts, which must not fall. No capacity is applied."""
    problem = by_threshold.problem
    squares = _by_cell(by_threshold, _squared_weights(by_threshold), cuts, weight_power=2)
    products = _cluster_products(by_threshold, cuts) if "cluster" in problem.cases.labels else None
    return _tables(problem, weights_at(by_threshold, cuts), squares, products)


def weights_at(by_threshold: ThresholdCounts, cuts: CutsByRows) -> Array:
    """Return the weights TP, FN, FP and TN at each of the cuts, in the population's mix, with shape (cuts, 4)."""
    return _by_cell(by_threshold, by_threshold.histogram.sums[0], cuts, weight_power=1)


def cases_flagged(by_threshold: ThresholdCounts, cuts: CutsByRows) -> Array:
    """Return the number of judged cases that each of the cuts flags, whatever they weigh."""
    return np.asarray(sum(at_or_above(by_threshold.counts(rows).sum(axis=0))[own] for rows, own in cuts.items()))


def _tables(problem: Problem, weights: Array, squares: Array, products: Array | None) -> list[Confusion]:
    """Return a confusion table for each row of these arrays."""
    # Among the cases that knock-outs leave, the mix of outcomes is a matter of chance again.
    is_stated = problem.shares is not None and problem.whole is None
    by_table = [None] * len(weights) if products is None else products.tolist()
    rows = zip(weights.tolist(), squares.tolist(), by_table, strict=True)
    return [
        Confusion(own_weights, own_squares, is_stated, of_clusters) for own_weights, own_squares, of_clusters in rows
    ]


def _by_cell(by_threshold: ThresholdCounts, sums: Array, cuts: CutsByRows, weight_power: int) -> Array:
    """Add up `sums`, with shape (parts, outcomes, bins), over each cut's four cells, to shape (cuts, 4).

    They are reweighted to the population's mix of outcomes. `weight_power` is the power of the weight in them.
    """
    problem, by_rows = by_threshold.problem, []
    for rows, positions in cuts.items():
        # Few positions are wanted, so the bins between them are added up first.
        starts = np.union1d(0, positions[positions < sums.shape[-1]])
        between = np.sum([np.add.reduceat(sums[part], starts, axis=-1) for part in rows], axis=0)
        by_rows.append(
            np.stack([at_or_above(between), below(between)], axis=1)[..., np.searchsorted(starts, positions)]
        )
    total = np.sum(by_rows, axis=0) * problem.population.factors(problem.splits.judged)[:, None, None] ** weight_power
    return np.asarray(total[by_threshold.sides.negative_first][::-1].reshape(len(CELLS), -1).T)


def _squared_weights(by_threshold: ThresholdCounts) -> Array:
    """Return the sum of the cases' squared weights, with shape (parts, outcomes, bins).

    A histogram for per-case costs or a limit lacks them. The cases in a bin are then taken to weigh the same, and the
    result is scaled to the known total.
    """
    problem, layout, sums = by_threshold.problem, by_threshold.layout, by_threshold.histogram.sums
    if problem.sampling_weight is None:
        return np.asarray(sums[0])
    if layout.is_by_weight:
        return np.asarray(sums[layout.square.start])
    counts = sums[layout.count.start]
    if_alike = sums[0] ** 2 / np.where(counts > 0, counts, 1)
    totals = if_alike.sum(axis=-1)
    return np.asarray(if_alike * (problem.totals.squares / np.where(totals > 0, totals, 1))[..., None])


def _cluster_products(by_threshold: ThresholdCounts, cuts: CutsByRows) -> Array:
    """Return `Confusion.cluster_products` at each of the cuts, with shape (cuts, 4, 4).

    A case's level is the number of the cuts that flag it, so a tally by level and cluster serves them all.
    """
    problem, sides, per_case = by_threshold.problem, by_threshold.sides, by_threshold.problem.per_case
    lows, levels = by_threshold.histogram.lows, 1 + len(next(iter(cuts.values())))
    level_in_part: dict[int, terms.Term] = {}
    for rows, positions in cuts.items():
        starts = np.unique(positions[positions < len(lows)])
        reached = np.append(0, np.searchsorted(positions, starts, side="right"))
        level_in_part |= dict.fromkeys(rows, terms.step(by_threshold.score.term, lows[starts], reached))
    judged = problem.splits.judged
    level = terms.select(PART, [level_in_part.get(part, level_in_part[judged[0]]) for part in problem.splits.parts])
    weight, cluster = problem.population.weight(judged), per_case.label_key(CLUSTER)
    sums = [terms.where(per_case.outcome.equals(y), weight, 0.0) for y in (sides.positive, sides.negative)]

    clusters, products = cluster.size or 1, np.zeros((levels - 1, len(CELLS), len(CELLS)))
    at_once = max(1, _MOST_ENTRIES // min(levels, problem.table.rows // clusters + 1))
    for first in range(0, clusters, at_once):
        where = terms.all_of(problem.among(judged), cluster.term >= first, cluster.term < first + at_once)
        [tally] = problem.table.tally(Query([Key(level, levels), cluster], sums, (), where))
        products += _products_by_cut(*tally.keys, weights=tally.sums, cuts=levels - 1)
    return products


def _products_by_cut(levels: Array, clusters: Array, *, weights: Array, cuts: int) -> Array:
    """Return the clusters' products at each cut, from the weights of the positives and negatives by level and cluster.

    `levels` rise. Going down the cuts, only the clusters that have cases at a level change their terms of the sum.
    """
    totals = np.array([np.bincount(clusters, of_outcome) for of_outcome in weights])
    cells = _TO_CELLS[:, 2:] @ totals  # (4, clusters), with nobody flagged yet
    products, so_far = np.zeros((cuts, len(CELLS), len(CELLS))), cells @ cells.T
    starts = np.searchsorted(levels, np.arange(cuts + 2))
    for cut in reversed(range(cuts)):
        entries = slice(starts[cut + 1], starts[cut + 2])
        before = cells[:, clusters[entries]]
        cells[:, clusters[entries]] = after = before + _TO_CELLS[:, :2] @ weights[:, entries]
        products[cut] = so_far = so_far + after @ after.T - before @ before.T
    return products
