"""Calibration by logistic regression."""

import numpy as np

from stakes.analysis.fitting.calibration.targets import smoothed_targets
from stakes.backends.table import Array
from stakes.core.rules import EDGE, Sigmoid


def fit_sigmoid(scores: Array, counts: Array, odds: float, log_odds: bool) -> Sigmoid:
    """Logistic regression on the score. The slope is never negative: a backward score is not turned round."""
    if log_odds:
        inside = np.clip(scores, EDGE, 1 - EDGE)
        scores = np.log(inside / (1 - inside))
    weights, targets = counts.sum(axis=0), smoothed_targets(counts)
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
