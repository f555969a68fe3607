"""Calibration by logistic regression."""

import numpy as np

from stakes.analysis.fitting.calibration.curves import expit, logit
from stakes.analysis.fitting.calibration.points import as_points
from stakes.analysis.fitting.calibration.scales import log_odds_scale
from stakes.analysis.fitting.calibration.targets import smoothed_targets
from stakes.backends.table import Array
from stakes.core.rules import EDGE, Calibrator, Sigmoid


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
