"""This module has the two classic calibrators: logistic regression (Platt scaling) and isotonic regression.

Throughout, `scores` rise, and `counts` has the cases at each, with shape (2, scores) and the negatives first.
"""

import numpy as np

from stakes.analysis.fitting.calibration.curves import (
    as_points,
    block_means,
    expit,
    log_odds_scale,
    logit,
    rising_blocks,
)
from stakes.analysis.tallies.histogram import thinned
from stakes.backends.table import Array
from stakes.core.rules import EDGE, Calibrator, Isotonic, Sigmoid

_ISOTONIC_BINS = 200


def smoothed_targets(counts: Array) -> Array:
    """Return each bin's share of positives, with Platt's smoothed labels in place of 0 and 1.

    With N negatives and P positives in all, those are 1 / (N + 2) and (P + 1) / (P + 2). `counts` has shape (2, bins),
    negatives first.
    """
    negatives, positives = counts.sum(axis=1)
    return np.asarray(
        (counts[0] / (negatives + 2) + counts[1] * (positives + 1) / (positives + 2)) / counts.sum(axis=0)
    )


def fit_sigmoid(scores: Array, counts: Array, odds: float, are_probabilities: bool) -> Calibrator:
    """Fit a logistic regression on a probability's log odds, or on any other score as it is.

    `counts` has the negatives and positives at each score. `odds` multiplies the fitted odds.
    """
    if not are_probabilities:
        return Sigmoid(*_logistic_line(scores, counts, odds), log_odds=False)
    scale = log_odds_scale(scores)
    if not (scale.has_zero or scale.has_one):
        return Sigmoid(*_logistic_line(logit(np.clip(scores, EDGE, 1 - EDGE)), counts, odds), log_odds=True)
    # A saved sigmoid would put a score of 0 at log odds of -28, far from where it was fitted. Points can stop short.
    x = scale.to_x(scores)
    intercept, slope = _logistic_line(x, counts, odds)
    ends = np.array([x[0] if scale.has_zero else logit(EDGE), x[-1] if scale.has_one else logit(1 - EDGE)])
    return as_points(scale, ends, intercept + slope * ends, x[[0, -1]])


def _logistic_line(scores: Array, counts: Array, odds: float) -> tuple[float, float]:
    """Return the intercept and slope of the log odds, by logistic regression. `odds` multiplies the fitted odds.

    The slope is never negative: a backward score is not turned round.
    """
    weights, targets = counts.sum(axis=0), smoothed_targets(counts)
    centre = float(np.average(scores, weights=weights))
    scale = float(np.sqrt(np.average((scores - centre) ** 2, weights=weights)))
    base = float(np.average(targets, weights=weights))
    best = np.array([np.log(base / (1 - base)), 0.0])
    if scale > 1e-12 * abs(centre) and np.dot(weights * (targets - base), scores - centre) > 0:
        best = _newton(np.stack([np.ones(len(scores)), (scores - centre) / scale]), weights, targets, best)
    slope = max(0.0, float(best[1])) / (scale or 1)
    return float(best[0] - slope * centre + np.log(odds)), slope


def _newton(predictors: Array, weights: Array, targets: Array, start: Array) -> Array:
    """Return the coefficients of a weighted logistic regression, by Newton's method from `start`."""

    def loss(point: Array) -> float:
        """Return the weighted log loss at these coefficients."""
        logits = point @ predictors
        return float(weights @ (np.logaddexp(0, logits) - targets * logits))

    point, current = start, loss(start)
    for _ in range(100):
        chances = expit(point @ predictors)
        curvature = (predictors * (weights * chances * (1 - chances))) @ predictors.T
        step = np.linalg.lstsq(curvature, predictors @ (weights * (targets - chances)), rcond=None)[0]
        while (tried := loss(point + step)) > current * (1 + 1e-12) and np.abs(step).max() > 1e-12:
            step /= 2
        point, current = point + step, tried
        if np.abs(step).max() < 1e-9 * max(1, np.abs(point).max()):
            break
    return point


def fit_isotonic(scores: Array, counts: Array, odds: float) -> Isotonic:
    """Fit a centred isotonic regression: one point for each flat stretch, so that the curve keeps the scores' order.

    `counts` has the negatives and the positives at each score, with shape (2, scores). `odds` multiplies the fitted
    odds.
    """
    starts = thinned(counts, _ISOTONIC_BINS)[:-1]
    binned = np.add.reduceat(counts, starts, axis=1)
    targets, bin_sizes = smoothed_targets(binned), binned.sum(axis=0)
    blocks = rising_blocks(targets, bin_sizes)
    sizes, firsts = np.add.reduceat(bin_sizes, blocks), starts[blocks]
    lasts = np.append(firsts[1:], len(scores)) - 1
    xs = np.clip(block_means(scores, counts.sum(axis=0), firsts), scores[firsts], scores[lasts]).tolist()
    ys = block_means(targets, bin_sizes, blocks).tolist()
    # The end stretches slope by one case's worth, so that a capacity can still rank the highest and lowest scores.
    if scores[0] < xs[0]:
        xs, ys = [float(scores[0]), *xs], [ys[0] * (sizes[0] + 1) / (sizes[0] + 2), *ys]
    if scores[-1] > xs[-1]:
        xs, ys = [*xs, float(scores[-1])], [*ys, ys[-1] + (1 - ys[-1]) / (sizes[-1] + 2)]
    return Isotonic(tuple(xs), tuple(float(y * odds / (1 + y * (odds - 1))) for y in ys))
