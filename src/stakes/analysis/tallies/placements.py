"""This module gives the AUC and the placements of DeLong, DeLong and Clarke-Pearson (1988), from weights by score.

A case's placement is the share of the other outcome that it is rightly ordered against, with ties counted half. With
N and P the weights of the negatives and positives, and N(s) and P(s) those below the score s plus half of those at it:

    placement of a negative at s = 1 - P(s) / P
    placement of a positive at s = N(s) / N
    AUC = the mean placement of the positives, which is also that of the negatives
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
