"""AUC with ties counted half, and DeLong's intervals and paired tests."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations, combinations_with_replacement
from statistics import NormalDist

import numpy as np

from stakes.analysis.problem.problem import Problem
from stakes.analysis.tallies.histogram import Histogram
from stakes.backends.numpy.evaluator import evaluate
from stakes.backends.table import Array, Key, Query
from stakes.core import terms, tolerances
from stakes.core.intervals import NORMAL_QUANTILE
from stakes.core.results import AucTest
from stakes.core.rules import Score
from stakes.core.terms import Term
from stakes.io.cases import CLUSTER

# AUC is exact up to this many times the rows that a table tallies by value.
_EXACT_MULTIPLE = 8


@dataclass(frozen=True)
class Auc:
    """`bound` is the most that `value` can be off because scores shared a bucket."""

    value: float
    bound: float
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class _Ranking:
    auc: Auc
    placement: Term  # the share of the other outcome that a case is rightly ordered against, less the AUC
    variance: float | None


def areas(
    problem: Problem, positive: int, histograms: Mapping[str, tuple[Score, Histogram]]
) -> tuple[dict[str, Auc], list[AucTest]]:
    """On the judged rows. Each histogram is unsplit, is keyed by part and outcome, and has the weight as first term."""
    rankings = {name: _rank(problem, positive, *found) for name, found in histograms.items()}
    names = list(rankings)
    if len(names) == 1 and (variance := rankings[names[0]].variance) is not None:
        covariance = np.array([[variance]])
    else:
        covariance = _covariance(problem, [ranking.placement for ranking in rankings.values()])
    found = {name: _with_interval(rankings[name].auc, covariance[i, i]) for i, name in enumerate(names)}
    tests = []
    for i, j in combinations(range(len(names)), 2):
        i, j = (i, j) if found[names[i]].value >= found[names[j]].value else (j, i)
        difference = found[names[i]].value - found[names[j]].value
        variance = covariance[i, i] + covariance[j, j] - 2 * covariance[i, j]
        z = difference / math.sqrt(variance) if variance > 1e-12 * covariance[i, i] else None
        tests.append(AucTest(names[i], names[j], difference, z, None if z is None else 2 * NormalDist().cdf(-z)))
    return found, tests


def _with_interval(auc: Auc, variance: float) -> Auc:
    if not variance > 0:
        return auc
    margin = NORMAL_QUANTILE * math.sqrt(variance) + auc.bound
    return Auc(auc.value, auc.bound, max(0.0, auc.value - margin), min(1.0, auc.value + margin))


def _rank(problem: Problem, positive: int, score: Score, histogram: Histogram) -> _Ranking:
    judged, turn = problem.splits.judged, [1 - positive, positive]
    lows, weights, mixed = (
        histogram.lows,
        histogram.sums[0, judged, :].sum(axis=0)[turn],
        histogram.lows < histogram.highs,
    )
    small = problem.table.rows <= _EXACT_MULTIPLE * problem.table.exact_rows
    if small and mixed.any():
        query = Query(
            [Key(score.term), problem.per_case.outcome_key], [problem.per_case.weight], (), problem.among(judged)
        )
        [tally] = problem.table.tally(query)
        lows, bin_index = np.unique(tally.keys[0], return_inverse=True)
        weights, mixed = np.zeros((2, len(lows))), np.zeros(len(lows), bool)
        weights[(tally.keys[1] == positive).astype(np.intp), bin_index] = tally.sums[0]
    sizes = weights.sum(axis=1)
    below = np.cumsum(weights, axis=1) - weights / 2
    value = float(weights[1] @ below[0] / sizes.prod())
    bound = float(weights.prod(axis=0) @ mixed / sizes.prod() / 2)
    placements = np.array([1 - below[1] / sizes[1], below[0] / sizes[0]]) - value

    if problem.table.rows <= problem.table.exact_rows:
        by_outcome = [terms.step(score.term, lows[1:], row) for row in placements]
    else:
        buckets = evaluate(histogram.grid.term, {score.column: lows * score.turned(1.0)})
        tables = (
            np.bincount(buckets, row * weight, histogram.grid.size or 0)
            for row, weight in zip(placements, weights, strict=True)
        )
        totals = (
            np.maximum(np.bincount(buckets, weight, histogram.grid.size or 0), tolerances.TINY) for weight in weights
        )
        by_outcome = [
            terms.lookup(histogram.grid.term, table / total) for table, total in zip(tables, totals, strict=True)
        ]
    simple = problem.weight_column is None and "cluster" not in problem.cases.labels and sizes.min() > 1
    variance = float(((weights * placements**2).sum(axis=1) / sizes / (sizes - 1)).sum()) if simple else None
    return _Ranking(Auc(value, bound), terms.select(problem.per_case.outcome, [by_outcome[i] for i in turn]), variance)


def _covariance(problem: Problem, placements: list[Term]) -> Array:
    judged, count = problem.splits.judged, len(placements)
    sizes, cases = problem.totals.sizes(judged), problem.totals.counts(judged)
    if not count or cases.min() < 2:
        return np.full((count, count), np.nan)
    if "cluster" in problem.cases.labels:
        share = problem.per_case.weight * terms.lookup(problem.per_case.outcome, 1 / sizes)
        query = Query(
            [problem.per_case.label_key(CLUSTER)], [share * each for each in placements], (), problem.among(judged)
        )
        [tally] = problem.table.tally(query)
        return np.asarray(tally.sums @ tally.sums.T * len(tally.rows) / max(len(tally.rows) - 1, 1))
    pairs = list(combinations_with_replacement(range(count), 2))
    products = [problem.per_case.powers[2] * placements[i] * placements[j] for i, j in pairs]
    [tally] = problem.table.tally(Query([problem.per_case.outcome_key], products, (), problem.among(judged)))
    covariance = np.zeros((count, count))
    for (i, j), total in zip(pairs, (cases / (cases - 1) / sizes**2) @ tally.dense(2), strict=True):
        covariance[i, j] = covariance[j, i] = total
    return covariance
