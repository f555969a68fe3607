"""Binomial counts whose log odds are a Gaussian process, by Laplace's approximation.

The method is that of Rasmussen and Williams, Gaussian Processes for Machine Learning (2006), section 3.4.
"""

import numpy as np

from stakes.analysis.fitting.calibration.covariance import Covariance
from stakes.analysis.fitting.calibration.curves import expit, logit
from stakes.backends.table import Array

_MOST_STEPS, _MOST_HALVINGS = 50, 30
# Newton's method stops when the log posterior gains less than this.
_CONVERGED = 1e-3


def log_likelihood(log_odds: Array, positives: Array, cases: Array) -> float:
    return float(positives @ log_odds - cases @ np.logaddexp(0, log_odds))


def posterior_mode(mean: Array, covariance: Covariance, positives: Array, cases: Array) -> tuple[Array, float]:
    """The likeliest log odds f, and the log evidence for the prior N(mean, K).

    With f = mean + K a, it maximises log p(counts | f) - a'K a / 2. With p = expit(f) and H = diag(cases p (1 - p)),
    a Newton step solves (I + H K) a = H (f - mean) + positives - cases p. The evidence is the maximum, less half of
    log det(I + H K).
    """
    log_odds = logit((positives + 0.3) / (cases + 0.6))
    coefficients, objective = np.zeros(len(mean)), -np.inf
    for _ in range(_MOST_STEPS):
        chances = expit(log_odds)
        curvature = cases * chances * (1 - chances)
        proposed, pivots = covariance.solve(curvature, curvature * (log_odds - mean) + positives - cases * chances)
        for _ in range(_MOST_HALVINGS):
            shift = covariance.times(proposed)
            reached = log_likelihood(mean + shift, positives, cases) - proposed @ shift / 2
            if reached >= objective - _CONVERGED:
                break
            proposed = (proposed + coefficients) / 2
        gain, objective, coefficients, log_odds = reached - objective, reached, proposed, mean + shift
        if gain < _CONVERGED:
            break
    return log_odds, float(objective - sum(np.linalg.slogdet(pivot)[1] for pivot in pivots) / 2)
