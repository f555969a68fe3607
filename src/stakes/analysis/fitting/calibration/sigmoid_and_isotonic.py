"""What a calibrator is fitted to.

Calibration by logistic regression.

Calibration by any rising curve.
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


def smoothed_targets(counts: Array) -> Array:
    """Platt's smoothing: the positive share of each bin, pulled in from 0 and 1 by about one case in all."""
    negatives, positives = counts.sum(axis=1)
    return np.asarray(
        (counts[0] / (negatives + 2) + counts[1] * (positives + 1) / (positives + 2)) / counts.sum(axis=0)
    )


def fit_sigmoid(scores: Array, counts: Array, odds: float, are_probabilities: bool) -> Calibrator:
    """Logistic regression on a probability's log odds, or on any other score. `odds` multiplies the fitted odds."""
    if not are_probabilities:
        return Sigmoid(*_line(scores, counts, odds), log_odds=False)
    scale = log_odds_scale(scores)
    if not (scale.has_zero or scale.has_one):
        return Sigmoid(*_line(logit(np.clip(scores, EDGE, 1 - EDGE)), counts, odds), log_odds=True)
    # A saved sigmoid would put a score of 0 at log odds of -28, far from where it was fitted. Points can stop short.
    x = scale.to_x(scores)
    intercept, slope = _line(x, counts, odds)
    ends = np.array([x[0] if scale.has_zero else logit(EDGE), x[-1] if scale.has_one else logit(1 - EDGE)])
    return as_points(scale, ends, intercept + slope * ends, x[[0, -1]])


def _line(scores: Array, counts: Array, odds: float) -> tuple[float, float]:
    """The intercept and slope of the log odds. The slope is never negative: a backward score is not turned round."""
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
    def loss(point: Array) -> float:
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


_BINS = 200


def fit_isotonic(scores: Array, counts: Array, odds: float) -> Isotonic:
    """Centred isotonic regression: a point for each level stretch, so that the curve keeps the scores' order.

    `counts` is by outcome, negative first, and score. `odds` multiplies the fitted odds.
    """
    starts = thinned(counts, _BINS)[:-1]
    binned = np.add.reduceat(counts, starts, axis=1)
    targets, bin_sizes = smoothed_targets(binned), binned.sum(axis=0)
    blocks = rising_blocks(targets, bin_sizes)
    sizes, firsts = np.add.reduceat(bin_sizes, blocks), starts[blocks]
    lasts = np.append(firsts[1:], len(scores)) - 1
    xs = np.clip(block_means(scores, counts.sum(axis=0), firsts), scores[firsts], scores[lasts]).tolist()
    ys = block_means(targets, bin_sizes, blocks).tolist()
    # The end stretches lean outwards by one case's worth: the top of the ranking is where a capacity bites.
    if scores[0] < xs[0]:
        xs, ys = [float(scores[0]), *xs], [ys[0] * (sizes[0] + 1) / (sizes[0] + 2), *ys]
    if scores[-1] > xs[-1]:
        xs, ys = [*xs, float(scores[-1])], [*ys, ys[-1] + (1 - ys[-1]) / (sizes[-1] + 2)]
    return Isotonic(tuple(xs), tuple(float(y * odds / (1 + y * (odds - 1))) for y in ys))
