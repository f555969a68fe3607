"""This module gives the AUC, with the intervals and paired tests of DeLong, DeLong and Clarke-Pearson (1988).

Ties count half.

`tallies/placements.py` defines the AUC and a case's placement. Let d be a case's placement minus the AUC and w its
weight, and let the outcome y have n[y] cases of total weight W[y]. The covariance of two models' AUCs is

    without clusters    sum over y of  n[y] / (n[y] - 1)  x  (sum over its cases of w^2 d d') / W[y]^2
    with G clusters     G / (G - 1)  x  sum over clusters of t t', where t is the cluster's sum of w d / W[y]
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, combinations_with_replacement
from statistics import NormalDist
from typing import Any

import numpy as np

from stakes.analysis.problem.problem import Problem
from stakes.analysis.tallies.histogram import Histogram
from stakes.analysis.tallies.placements import ks_distance, placements
from stakes.backends.numpy.evaluator import evaluate
from stakes.backends.table import Array, Key, Query
from stakes.core import terms, tolerances
from stakes.core.intervals import NORMAL_QUANTILE
from stakes.core.results import AucTest
from stakes.core.rules import Score
from stakes.core.terms import Term
from stakes.io.cases.layout import CLUSTER

# AUC is exact up to this many times the rows that a table tallies by value.
_EXACT_MULTIPLE = 8


@dataclass(frozen=True)
class Auc:
    """This is an AUC with its interval. `bound` is the most that `value` can be off because scores shared a bucket.

    `ks` is the Kolmogorov-Smirnov distance of the same scores, and `ks_bound` the most that it can be too small.
    """

    value: float
    bound: float
    ks: float
    ks_bound: float
    low: float | None = None
    high: float | None = None

    def result_fields(self) -> dict[str, Any]:
        """Return the AUC, Gini and KS under the names that a model's result has for them, with or without costs."""
        aucs = {"": self.value, "_low": self.low, "_high": self.high}
        return {
            **{f"auc{end}": auc for end, auc in aucs.items()},
            **{f"gini{end}": None if auc is None else 2 * auc - 1 for end, auc in aucs.items()},
            "auc_bound": self.bound,
            "ks": self.ks,
            "ks_bound": self.ks_bound,
        }


@dataclass(frozen=True)
class _JudgedBins:
    """This holds the judged rows' weights by outcome, in bins of rising score."""

    lows: Array  # (bins,): the lowest score in each
    weights: Array  # (2, bins): the negatives and then the positives
    divisible: Array  # (bins,): which hold more than one score


@dataclass(frozen=True)
class _ModelAuc:
    """This is one model's AUC, with what is needed to find its variance."""

    auc: Auc
    deviation: Callable[[], Term]  # each case's d
    variance: float | None  # of the AUC, if the bins alone give it


def aucs_and_tests(
    problem: Problem, positive: int, histograms: Mapping[str, tuple[Score, Histogram]]
) -> tuple[dict[str, Auc], list[AucTest]]:
    """Return each model's AUC on the judged rows with its interval, and DeLong's test for each pair of models.

    Each histogram is unsplit, is keyed by part and outcome, and has the weight as its first term.
    """
    names = list(histograms)
    rankings = [_model_auc(problem, positive, score, histogram) for score, histogram in histograms.values()]
    covariance = _covariance(problem, rankings)
    aucs = [_with_interval(ranking.auc, covariance[i, i]) for i, ranking in enumerate(rankings)]
    tests = [_paired_test(names, aucs, covariance, i, j) for i, j in combinations(range(len(names)), 2)]
    return dict(zip(names, aucs, strict=True)), tests


def _with_interval(auc: Auc, variance: float) -> Auc:
    """Return the AUC with a normal 95% interval, widened by the most that bucketing the scores can have changed it.

    Without a variance above zero, it gets no interval.
    """
    if not variance > 0:
        return auc
    margin = NORMAL_QUANTILE * math.sqrt(variance) + auc.bound
    return replace(auc, low=max(0.0, auc.value - margin), high=min(1.0, auc.value + margin))


def _paired_test(names: Sequence[str], aucs: Sequence[Auc], covariance: Array, i: int, j: int) -> AucTest:
    """Return DeLong's test of the difference in AUC between models i and j, with the better one first.

    It has no z or p if the two rank the cases alike.
    """
    better, worse = (i, j) if aucs[i].value >= aucs[j].value else (j, i)
    difference = aucs[better].value - aucs[worse].value
    variance = covariance[better, better] + covariance[worse, worse] - 2 * covariance[better, worse]
    if not variance > tolerances.RANKINGS * covariance[better, better]:
        return AucTest(names[better], names[worse], difference, None, None)
    z = difference / math.sqrt(variance)
    two_sided_p = 2 * NormalDist().cdf(-z)
    return AucTest(names[better], names[worse], difference, z, two_sided_p)


def _model_auc(problem: Problem, positive: int, score: Score, histogram: Histogram) -> _ModelAuc:
    """Return one model's AUC on the judged rows, with what is needed to find its variance."""
    bins = _judged_bins(problem, positive, score, histogram)
    placed = placements(bins.weights)
    deviations = placed.shares - placed.auc  # (2, bins)
    sizes = bins.weights.sum(axis=1)  # (2,)

    # Pairs that share a bin are counted half, but might all be in order or all out of it.
    pairs_of_unknown_order = bins.weights[:, bins.divisible].prod(axis=0).sum()
    bound = float(pairs_of_unknown_order / sizes.prod() / 2)

    def deviation() -> Term:
        """Return the term for each case's DeLong placement minus the AUC.

        A placement is the share of the other outcome's cases that the case is rightly ordered against.
        """
        if problem.table.rows <= problem.table.exact_rows:
            by_side = [terms.step(score.term, bins.lows[1:], of_outcome) for of_outcome in deviations]
        else:
            by_side = _mean_by_bucket(score, histogram.grid, bins, deviations)
        return terms.select(problem.per_case.outcome, by_side if positive == 1 else by_side[::-1])

    variance = None
    if problem.sampling_weight is None and "cluster" not in problem.cases.labels and sizes.min() > 1:
        # With w = 1, both n and W are the sizes.
        sums_of_squares = np.einsum("yb,yb,yb->y", bins.weights, deviations, deviations)
        variance = float((sums_of_squares / sizes / (sizes - 1)).sum())
    return _ModelAuc(Auc(placed.auc, bound, *ks_distance(bins.weights, bins.divisible)), deviation, variance)


def _judged_bins(problem: Problem, positive: int, score: Score, histogram: Histogram) -> _JudgedBins:
    """Return the judged rows' weights of negatives and positives, in bins of rising score, for working out the AUC.

    These are the histogram's bins or, if the table is small enough to query again, finer ones that make the AUC exact.
    """
    judged, per_case = problem.splits.judged, problem.per_case
    divisible = histogram.divisible
    is_small = problem.table.rows <= _EXACT_MULTIPLE * problem.table.exact_rows
    if not (is_small and divisible.any()):
        by_outcome = histogram.sums[0, judged, :].sum(axis=0)
        return _JudgedBins(histogram.lows, by_outcome[[1 - positive, positive]], divisible)
    of_outcomes = (per_case.outcome.equals(outcome) & problem.among(judged) for outcome in (1 - positive, positive))
    negatives, positives = problem.table.tally(
        *(Query([Key(score.term)], [per_case.weight], (), x) for x in of_outcomes)
    )
    # Negatives with no positive among them rank alike, so within one of the histogram's bins they stay together.
    [of_negatives], [of_positives] = negatives.keys, positives.keys
    from_positives = np.searchsorted(of_negatives, of_positives)
    is_tied = of_negatives.take(from_positives, mode="clip") == of_positives
    is_start = np.zeros(len(of_negatives) + 1, bool)
    is_start[np.searchsorted(of_negatives, histogram.lows)] = True
    is_start[from_positives] = is_start[from_positives + is_tied] = True
    runs = np.flatnonzero(is_start[:-1])
    # Both lists rise, so a stable sort just merges them. A tie is one bin.
    both = np.concatenate([of_negatives[runs], of_positives])
    order = np.argsort(both, kind="stable")
    is_new = np.diff(both[order], prepend=-np.inf) > 0
    lows, sides = both[order][is_new], (order >= len(runs)).astype(np.intp)
    weights = np.zeros((2, len(lows)))
    weights_of_both = np.append(np.add.reduceat(negatives.sums[0], runs), positives.sums[0])
    weights[sides, np.cumsum(is_new) - 1] = weights_of_both[order]
    return _JudgedBins(lows, weights, divisible=np.zeros(len(lows), bool))


def _mean_by_bucket(score: Score, grid: Key, bins: _JudgedBins, deviations: Array) -> list[Term]:
    """Return two terms, for a negative and a positive case: the mean of `deviations` in the case's bucket of `grid`.

    `deviations` has the DeLong placements minus the AUC, with shape (2, bins). A bucket's mean stands in for each
    case's own, which would need a search by score.
    """
    bucket_of_bin = evaluate(grid.term, {score.column: bins.lows * score.turned(1.0)})
    means = []
    for of_outcome, weights in zip(deviations, bins.weights, strict=True):
        total = np.bincount(bucket_of_bin, of_outcome * weights, grid.size or 0)
        weight = np.bincount(bucket_of_bin, weights, grid.size or 0)
        means.append(terms.lookup(grid.term, total / np.maximum(weight, tolerances.TINY)))
    return means


def _covariance(problem: Problem, rankings: Sequence[_ModelAuc]) -> Array:
    """Return the covariance matrix of the models' AUCs. It is NaN if an outcome has fewer than two cases."""
    if len(rankings) == 1 and rankings[0].variance is not None:
        return np.array([[rankings[0].variance]])
    if not rankings or problem.totals.counts(problem.splits.judged).min() < 2:
        return np.full((len(rankings), len(rankings)), np.nan)
    deviations = [ranking.deviation() for ranking in rankings]
    if "cluster" in problem.cases.labels:
        return _covariance_of_clusters(problem, deviations)
    return _covariance_of_cases(problem, deviations)


def _covariance_of_clusters(problem: Problem, deviations: Sequence[Term]) -> Array:
    """Return the cluster-robust covariance of the models' AUCs, from each case's placement minus the AUC."""
    judged, per_case = problem.splits.judged, problem.per_case
    share_of_outcome = per_case.weight * terms.lookup(per_case.outcome, 1 / problem.totals.sizes(judged))
    sums = [share_of_outcome * deviation for deviation in deviations]
    [tally] = problem.table.tally(Query([per_case.label_key(CLUSTER)], sums, (), problem.among(judged)))
    totals = tally.sums  # (models, clusters): t
    clusters = len(tally.rows)
    return np.asarray(totals @ totals.T * clusters / max(clusters - 1, 1))


def _covariance_of_cases(problem: Problem, deviations: Sequence[Term]) -> Array:
    """Return DeLong's covariance of the models' AUCs for independent cases, from each one's placement minus the AUC."""
    judged, per_case = problem.splits.judged, problem.per_case
    pairs = list(combinations_with_replacement(range(len(deviations)), 2))
    products = [per_case.powers[2] * deviations[i] * deviations[j] for i, j in pairs]
    [tally] = problem.table.tally(Query([per_case.outcome_key], products, (), problem.among(judged)))
    sums_of_products = tally.dense(2)  # (outcomes, pairs)
    cases, sizes = problem.totals.counts(judged), problem.totals.sizes(judged)  # n and W
    by_pair = (cases / (cases - 1) / sizes**2) @ sums_of_products
    covariance = np.zeros((len(deviations), len(deviations)))
    for (i, j), value in zip(pairs, by_pair, strict=True):
        covariance[i, j] = covariance[j, i] = value
    return covariance
