"""This module gives the AUC and the placements of DeLong, DeLong and Clarke-Pearson (1988), from weights by score.

A case's placement is the share of the other outcome that it is rightly ordered against, with ties counted half. With
N and P the weights of the negatives and positives, and N(s) and P(s) those below the score s plus half of those at it:

    placement of a negative at s = 1 - P(s) / P
    placement of a positive at s = N(s) / N
    AUC = the mean placement of the positives, which is also that of the negatives

It also gives the Kolmogorov-Smirnov distance (KS), which comes from the same weights.
"""

from dataclasses import dataclass

import numpy as np

from stakes.backends.table import Array


@dataclass(frozen=True)
class Placements:
    """This holds the AUC, and the share of the other outcome that a case in each bin is rightly ordered against."""

    shares: Array  # (2, bins): the placement of a negative in each bin, and of a positive
    auc: float


def placements(weights: Array) -> Placements:
    """Return the AUC and each bin's DeLong placements.

    `weights` has shape (2, bins): the negatives and then the positives, by rising score.
    """
    negatives, positives = weights.sum(axis=1)
    negatives_below, positives_below = np.cumsum(weights, axis=1) - weights / 2
    pairs_in_order = weights[1] @ negatives_below
    return Placements(
        shares=np.array([1 - positives_below / positives, negatives_below / negatives]),
        auc=float(pairs_in_order / (negatives * positives)),
    )


def ks_distance(weights: Array, divisible: Array | None = None) -> tuple[float, float]:
    """Return the widest gap between the two outcomes' cumulative shares, and the most that it can be too small.

    `weights` is as for `placements`. The gap is seen only between bins, so a wider one may hide in a bin that
    `divisible` marks as holding several scores.
    """
    shares = weights / weights.sum(axis=1, keepdims=True)
    gaps = np.cumsum(shares[0] - shares[1])  # after each bin
    distance = min(float(np.abs(gaps).max()), 1.0)
    if divisible is None:
        return distance, 0.0
    # Inside a bin, the gap is widest if all of one outcome comes before any of the other.
    widest = np.maximum(gaps + shares[1], shares[0] - gaps)[divisible & weights.all(axis=0)]
    return distance, float(widest.max(initial=distance)) - distance
