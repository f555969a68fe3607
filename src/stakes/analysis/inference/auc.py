"""AUC with ties counted half, and DeLong's intervals and paired tests."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations, combinations_with_replacement
from statistics import NormalDist

import numpy as np

from stakes.analysis.problem.problem import Study
from stakes.analysis.tallies.histogram import Ladder
from stakes.backends.numpy.evaluator import evaluate
from stakes.backends.table import Array, Key, Query
from stakes.core import terms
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
    study: Study, positive: int, ladders: Mapping[str, tuple[Score, Ladder]]
) -> tuple[dict[str, Auc], list[AucTest]]:
    """On the judged rows. Each ladder is unsplit, is keyed by part and outcome, and has the weight as first term."""
    rankings = {name: _rank(study, positive, *found) for name, found in ladders.items()}
    names = list(rankings)
    if len(names) == 1 and (variance := rankings[names[0]].variance) is not None:
        covariance = np.array([[variance]])
    else:
        covariance = _covariance(study, [ranking.placement for ranking in rankings.values()])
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


def _rank(study: Study, positive: int, score: Score, ladder: Ladder) -> _Ranking:
    judged, turn = study.design.judged, [1 - positive, positive]
    lows, weights, mixed = ladder.lows, ladder.sums[0, judged, :].sum(axis=0)[turn], ladder.lows < ladder.highs
    small = study.table.rows <= _EXACT_MULTIPLE * study.table.exact_rows
    if small and mixed.any():
        query = Query([Key(score.term), study.outcome_key], [study.weight], (), study.among(judged))
        [tally] = study.table.tally(query)
        lows, rung = np.unique(tally.keys[0], return_inverse=True)
        weights, mixed = np.zeros((2, len(lows))), np.zeros(len(lows), bool)
        weights[(tally.keys[1] == positive).astype(np.intp), rung] = tally.sums[0]
    sizes = weights.sum(axis=1)
    below = np.cumsum(weights, axis=1) - weights / 2
    value = float(weights[1] @ below[0] / sizes.prod())
    bound = float(weights.prod(axis=0) @ mixed / sizes.prod() / 2)
    placements = np.array([1 - below[1] / sizes[1], below[0] / sizes[0]]) - value

    if study.table.rows <= study.table.exact_rows:
        by_outcome = [terms.step(score.term, lows[1:], row) for row in placements]
    else:
        buckets = evaluate(ladder.grid.term, {score.column: lows * score.turned(1.0)})
        tables = (
            np.bincount(buckets, row * weight, ladder.grid.size or 0)
            for row, weight in zip(placements, weights, strict=True)
        )
        totals = (np.maximum(np.bincount(buckets, weight, ladder.grid.size or 0), 1e-300) for weight in weights)
        by_outcome = [
            terms.lookup(ladder.grid.term, table / total) for table, total in zip(tables, totals, strict=True)
        ]
    simple = study.weight_column is None and "cluster" not in study.cases.labels and sizes.min() > 1
    variance = float(((weights * placements**2).sum(axis=1) / sizes / (sizes - 1)).sum()) if simple else None
    return _Ranking(Auc(value, bound), terms.select(study.outcome, [by_outcome[i] for i in turn]), variance)


def _covariance(study: Study, placements: list[Term]) -> Array:
    judged, count = study.design.judged, len(placements)
    sizes, cases = study.sizes(judged), study.census.cases[judged, :].sum(axis=0)
    if not count or cases.min() < 2:
        return np.full((count, count), np.nan)
    if "cluster" in study.cases.labels:
        share = study.weight * terms.lookup(study.outcome, 1 / sizes)
        query = Query([study.label_key(CLUSTER)], [share * each for each in placements], (), study.among(judged))
        [tally] = study.table.tally(query)
        return np.asarray(tally.sums @ tally.sums.T * len(tally.rows) / max(len(tally.rows) - 1, 1))
    pairs = list(combinations_with_replacement(range(count), 2))
    products = [study.powers[2] * placements[i] * placements[j] for i, j in pairs]
    [tally] = study.table.tally(Query([study.outcome_key], products, (), study.among(judged)))
    covariance = np.zeros((count, count))
    for (i, j), total in zip(pairs, (cases / (cases - 1) / sizes**2) @ tally.dense(2), strict=True):
        covariance[i, j] = covariance[j, i] = total
    return covariance
