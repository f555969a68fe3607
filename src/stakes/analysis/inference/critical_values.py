"""z of docs/uncertainty.md: how many standard errors allow for a policy having been picked as the best."""

import math
from statistics import NormalDist

import numpy as np

from stakes.backends.table import Array
from stakes.core.intervals import CONFIDENCE, NORMAL_QUANTILE

_DRAWS = 10_000
_MOST_SIMULATED = 30
# A standard error below this share of the largest is rounding: those policies cannot differ.
_NO_ERROR = 1e-6


def simultaneous_z(covariance: Array, seed: int) -> tuple[float, float]:
    """For all costs at once, and for all differences at once. `covariance` has shape (policies, policies)."""
    count = len(covariance)
    if count > _MOST_SIMULATED:
        return _bonferroni(count), _bonferroni(count * (count - 1) / 2)
    variances, axes = np.linalg.eigh(covariance)
    root = (axes * np.sqrt(np.maximum(variances, 0))) @ axes.T  # root @ noise has that covariance
    noise = np.random.default_rng(seed).standard_normal((count, _DRAWS))
    least_error = _NO_ERROR * math.sqrt(max(variances.max(), 0))

    def percentile_of_largest(contrasts: Array) -> float:
        errors = np.linalg.norm(contrasts, axis=1)
        varies = errors > least_error
        largest = np.abs(contrasts[varies] / errors[varies, None] @ noise).max(axis=0, initial=0)
        return max(NORMAL_QUANTILE, float(np.sort(largest)[int(CONFIDENCE * _DRAWS)]))

    first, second = np.triu_indices(count, 1)
    return percentile_of_largest(root), percentile_of_largest(root[first] - root[second])


def _bonferroni(tests: float) -> float:
    return NormalDist().inv_cdf(1 - (1 - CONFIDENCE) / 2 / tests)
