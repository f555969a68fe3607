"""This module has the results that both kinds of sweep give."""

from dataclasses import dataclass

import numpy as np

from stakes.backends.table import Array


@dataclass(frozen=True)
class SweepOptimum:
    """This is the cheapest threshold of a sweep, with the cost and the counts there.

    `thresholds` are equally cheap, highest first, with infinity for flagging nobody. The rest is at the first.
    """

    thresholds: Array
    total_cost: float
    tp: float
    fp: float
    positives: float
    negatives: float


@dataclass(frozen=True)
class Steps:
    """This is a sweep's whole curve: the cost and the counts at every threshold.

    Each array has an entry for each distinct score, rising, and then one for flagging nobody.
    """

    thresholds: Array
    total_costs: Array
    tp: Array
    fp: Array

    @property
    def auc(self) -> float:
        """The area under the ROC curve by trapezoids, which counts ties half."""
        positives, negatives = self.tp[0], self.fp[0]
        widths = -np.diff(self.fp)
        both_sides = self.tp[:-1] + self.tp[1:]
        return float(widths @ both_sides / 2 / positives / negatives)
