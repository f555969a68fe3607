"""This module gives intervals for shares, and for the ratio of one share to the highest of several."""

from statistics import NormalDist

import numpy as np

from stakes.analysis.inference.rates import wilson_limits
from stakes.backends.table import Array
from stakes.core.intervals import CONFIDENCE, NORMAL_QUANTILE


def wilson(share: Array, cases: Array, z: float = NORMAL_QUANTILE) -> tuple[Array, Array]:
    """Return the lower and upper limits of Wilson's interval for each share of so many cases."""
    low, high = wilson_limits(share, cases, z)
    return np.maximum(low, 0), np.minimum(high, 1)


def ratio_to_highest(shares: Array, cases: Array, rivals: Array) -> tuple[Array, Array]:
    """Return the lower and upper confidence limits of each group's share over the highest true share among `rivals`.

    All the arrays have shape (groups,), and `rivals` is a mask. That ratio is the least of the ratios to each rival, so
    each limit is the least of theirs. The upper limit could be pulled down by any one lucky rival, so its chance of
    error is divided among them (Bonferroni).
    """
    others = rivals[None, :] & ~np.eye(len(shares), dtype=bool)  # (groups, rivals)
    z_for_all = NormalDist().inv_cdf(1 - (1 - CONFIDENCE) / 2 / max(int(rivals.sum()) - 1, 1))
    lower, _ = _ratio_limits(shares, *wilson(shares, cases))
    _, upper = _ratio_limits(shares, *wilson(shares, cases, z_for_all))
    # A rival's ratio to itself is exactly 1.
    own = np.where(rivals, 1.0, np.inf)
    low, high = (np.minimum(np.where(others, each, np.inf).min(axis=1), own) for each in (lower, upper))
    return low, high


def _ratio_limits(p: Array, low: Array, high: Array) -> tuple[Array, Array]:
    """Return the lower and upper limits of every ratio p[i] / p[j], from each share's own limits `low` and `high`.

    The method is that of Donner and Zou (2012), doi:10.1177/0962280210394482.

    With a = low (2 p - low), b = high (2 p - high) and m = p_i p_j:

        lower = a_i / (m + sqrt(m^2 - a_i b_j))        upper = (m + sqrt(m^2 - b_i a_j)) / a_j
    """
    a, b, m = low * (2 * p - low), high * (2 * p - high), np.outer(p, p)
    root = np.sqrt(np.maximum(m * m - np.outer(a, b), 0))  # [i, j] holds a_i b_j
    with np.errstate(divide="ignore", invalid="ignore"):
        lower, upper = a[:, None] / (m + root), (m + root.T) / a[None, :]
    return np.where(a[:, None] > 0, lower, 0.0), np.where(a[None, :] > 0, upper, np.inf)
