"""From scores to probabilities, and whether the scores were probabilities to begin with."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from stakes.analysis.fitting.threshold_costs import ThresholdCosts
from stakes.analysis.problem.problem import Model, Problem
from stakes.analysis.problem.splits import Parts
from stakes.analysis.tallies.histogram import Histogram, build_histogram, thinned
from stakes.backends.numpy.evaluator import evaluate
from stakes.backends.table import Array, Key
from stakes.core import terms
from stakes.core.results import Reliability
from stakes.core.rules import EDGE, Calibrator, Isotonic, Probabilities, Score, Sigmoid

METHODS = ("auto", "isotonic", "sigmoid")
# Isotonic regression fits any rising shape, but with fewer cases of the rarer outcome than this it overfits.
ISOTONIC_CASES = 250
_BINS = 200
_RELIABILITY_GROUPS = 10


def calibrated(problem: Problem, model: Model, by_threshold: ThresholdCosts | None) -> list[Probabilities]:
    """The model's probabilities as calibrated on each fit's tuning rows. More classes: each against the rest."""
    fits, cases = problem.splits.fits, problem.totals.counts(problem.splits.tuning)
    by_score = []
    for position, score in enumerate(model.scores):
        outcome = by_threshold.sides.positive if by_threshold else position
        if by_threshold:
            histogram, weights = by_threshold.coarse, by_threshold.coarse.sums[0][:, [1 - outcome, outcome]]
        else:
            keys = [problem.per_case.part_key, Key(terms.where(problem.per_case.outcome.equals(outcome), 1, 0), 2)]
            histogram = build_histogram(problem.table, score.term, True, keys, [problem.per_case.weight], problem.where)
            weights = histogram.sums[0]
        enough = min(cases[outcome], cases.sum() - cases[outcome]) >= ISOTONIC_CASES
        isotonic = problem.calibrate == "isotonic" or (problem.calibrate != "sigmoid" and enough)
        scores, weights = _by_bucket(histogram, score, weights)
        log_odds = problem.totals.are_probabilities(model.scores)
        by_score.append([_fit(problem, parts, scores, weights, isotonic, log_odds) for parts in fits])
    return [Probabilities(model.scores, problem.positive, each) for each in zip(*by_score, strict=True)]


def _by_bucket(histogram: Histogram, score: Score, weights: Array) -> tuple[Array, Array]:
    """Bins merged to the coarse grid, so that a small table and a large one are calibrated alike."""
    buckets = evaluate(histogram.coarse_grid.term, {score.column: histogram.lows * score.turned(1.0)})
    starts = np.flatnonzero(np.diff(buckets, prepend=-1))
    middles = histogram.lows[starts] / 2 + np.maximum.reduceat(histogram.highs, starts) / 2
    return middles, np.add.reduceat(weights, starts, axis=-1)


def _fit(problem: Problem, parts: Parts, scores: Array, weights: Array, isotonic: bool, log_odds: bool) -> Calibrator:
    counts = weights[parts, :].sum(axis=0)
    # In units of effective cases, so that the smoothing does not depend on the scale of the weights.
    counts = counts * counts.sum() / problem.totals.squares[parts, :].sum()
    used = counts.sum(axis=0) > 0
    odds = float(problem.population.odds(None, parts))
    if isotonic:
        return fit_isotonic(scores[used], counts[:, used], odds)
    return fit_sigmoid(scores[used], counts[:, used], odds, log_odds)


def _targets(counts: Array) -> Array:
    """Platt's smoothing: the positive share of each bin, pulled in from 0 and 1 by about one case in all."""
    negatives, positives = counts.sum(axis=1)
    return np.asarray(
        (counts[0] / (negatives + 2) + counts[1] * (positives + 1) / (positives + 2)) / counts.sum(axis=0)
    )


def fit_isotonic(scores: Array, counts: Array, odds: float) -> Isotonic:
    """Centred isotonic regression: a point for each level stretch, so that the curve keeps the scores' order.

    `counts` is by outcome, negative first, and score. `odds` multiplies the fitted odds.
    """
    from scipy.optimize import isotonic_regression

    starts = thinned(counts, _BINS)[:-1]
    binned, moments = np.add.reduceat(counts, starts, axis=1), np.add.reduceat(scores * counts.sum(axis=0), starts)
    fit = isotonic_regression(_targets(binned), weights=binned.sum(axis=0))
    blocks = fit.blocks[:-1]
    sizes = np.add.reduceat(binned.sum(axis=0), blocks)
    lasts = scores[np.append(starts[blocks][1:], len(scores)) - 1]
    xs = np.clip(np.add.reduceat(moments, blocks) / sizes, scores[starts[blocks]], lasts).tolist()
    ys = fit.x[blocks].tolist()
    # The end stretches lean outwards by one case's worth: the top of the ranking is where a capacity bites.
    if scores[0] < xs[0]:
        xs, ys = [float(scores[0]), *xs], [ys[0] * (sizes[0] + 1) / (sizes[0] + 2), *ys]
    if scores[-1] > xs[-1]:
        xs, ys = [*xs, float(scores[-1])], [*ys, ys[-1] + (1 - ys[-1]) / (sizes[-1] + 2)]
    return Isotonic(tuple(xs), tuple(float(y * odds / (1 + y * (odds - 1))) for y in ys))


def fit_sigmoid(scores: Array, counts: Array, odds: float, log_odds: bool) -> Sigmoid:
    """Logistic regression on the score. The slope is never negative: a backward score is not turned round."""
    if log_odds:
        inside = np.clip(scores, EDGE, 1 - EDGE)
        scores = np.log(inside / (1 - inside))
    weights, targets = counts.sum(axis=0), _targets(counts)
    centre = float(np.average(scores, weights=weights))
    scale = float(np.sqrt(np.average((scores - centre) ** 2, weights=weights)))
    base = float(np.average(targets, weights=weights))
    best = np.array([np.log(base / (1 - base)), 0.0])
    if scale > 1e-12 * abs(centre) and np.dot(weights * (targets - base), scores - centre) > 0:
        best = _newton(np.stack([np.ones(len(scores)), (scores - centre) / scale]), weights, targets, best)
    slope = max(0.0, float(best[1])) / (scale or 1)
    return Sigmoid(float(best[0] - slope * centre + np.log(odds)), slope, log_odds)


def _newton(predictors: Array, weights: Array, targets: Array, start: Array) -> Array:
    def loss(point: Array) -> float:
        logits = point @ predictors
        return float(weights @ (np.logaddexp(0, logits) - targets * logits))

    point, current = start, loss(start)
    for _ in range(100):
        chances = np.exp(-np.logaddexp(0, -point @ predictors))
        curvature = (predictors * (weights * chances * (1 - chances))) @ predictors.T
        step = np.linalg.lstsq(curvature, predictors @ (weights * (targets - chances)), rcond=None)[0]
        while (tried := loss(point + step)) > current * (1 + 1e-12) and np.abs(step).max() > 1e-12:
            step /= 2
        point, current = point + step, tried
        if np.abs(step).max() < 1e-9 * max(1, np.abs(point).max()):
            break
    return point


def corrected(scores: Array, odds: float) -> Array:
    return scores * odds / (1 + scores * (odds - 1))


def reliability(by_threshold: ThresholdCosts) -> list[Reliability]:
    """Predicted against observed on the judged rows, in the population's mix."""
    weights = by_threshold.weights(by_threshold.problem.splits.judged)
    sizes, starts = weights.sum(axis=0), thinned(weights, _RELIABILITY_GROUPS + 1)[:-1]
    starts = starts[:_RELIABILITY_GROUPS]
    chances = corrected(
        (by_threshold.histogram.lows + by_threshold.histogram.highs) / 2, float(by_threshold.problem.score_odds)
    )
    totals = (np.add.reduceat(values, starts).tolist() for values in (sizes, sizes * chances, weights[1]))
    return [Reliability(n, expected / n, seen / n) for n, expected, seen in zip(*totals, strict=True)]


def misfit(by_threshold: ThresholdCosts, cuts: Sequence[float], design_effect: float) -> Reliability | None:
    """The cases near a cut, if their scores are wrong by more than chance and by enough to matter.

    Without cuts, as under per-case costs, every fifth of the scores can affect a decision. Clusters multiply the
    variance by `design_effect`.
    """
    problem, histogram = by_threshold.problem, by_threshold.histogram
    parts, turn = problem.splits.parts, by_threshold.sides.negative_first
    weights = histogram.sums[0].sum(axis=0)[turn]
    sizes, effective = (
        weights.sum(axis=0),
        problem.totals.sizes(parts).sum() / problem.totals.squares.sum() / design_effect,
    )
    sizes_in_file = problem.totals.sizes(parts)[turn]
    own = sizes_in_file[1] / sizes_in_file.sum()
    believed = own if problem.scored_at is None else float(problem.scored_at)
    scores = (histogram.lows + histogram.highs) / 2
    chances = corrected(scores, own / (1 - own) * (1 - believed) / believed)
    for window in _windows(scores, weights, cuts):
        cases, expected, seen = (float(values[window].sum()) for values in (sizes, sizes * chances, weights[1]))
        variance = float((sizes * chances * (1 - chances))[window].sum()) / effective
        gap = abs(seen - expected)
        if gap > 3 * np.sqrt(variance) + 1 / effective and gap > 0.15 * min(expected, cases - expected):
            return Reliability(cases, expected / cases, seen / cases)
    return None


def _windows(scores: Array, weights: Array, cuts: Sequence[float]) -> list[slice]:
    """On each side of a cut: the scores within twice its odds, and at least a twentieth of the cases."""
    if not cuts:
        edges = thinned(weights, 6).tolist()
        return [slice(start, stop) for start, stop in pairwise(edges)]
    before = np.concatenate([[0], np.cumsum(weights.sum(axis=0))])
    windows = []
    for cut in cuts:
        low, middle, high = np.searchsorted(scores, [corrected(np.array(cut), odds) for odds in (0.5, 1, 2)])
        first, last = np.searchsorted(before, before[middle] + np.array([-1, 1]) * before[-1] / 20)
        start, stop = min(low, first), max(high, last)
        windows += [slice(start, middle), slice(middle, stop), slice(start, stop)]
    return windows
