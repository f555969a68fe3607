"""Gains and lift by tenths of the judged rows, in the population's mix."""

from itertools import pairwise

import numpy as np

from stakes.analysis.evaluation.disclosure import is_too_few
from stakes.analysis.fitting.threshold_costs import ThresholdCosts
from stakes.analysis.tallies.tenths import TENTHS, above_borders
from stakes.backends.table import Array
from stakes.core.numbers import denoised
from stakes.core.results import Decile


def gains(by_threshold: ThresholdCosts) -> list[Decile]:
    weights = by_threshold.weights(by_threshold.problem.splits.judged)
    _, positive_weights = weights
    # As fractions, so that the difference of two large sums has no noise of its own.
    found = list(map(denoised, above_borders(weights, positive_weights).tolist()))
    cases, all_positives = denoised(float(weights.sum())) / TENTHS, found[-1]
    in_each = [min(after - before, cases) for before, after in pairwise(found)]
    counts = np.diff(cases_above_borders(by_threshold))
    return [
        Decile(
            decile=index + 1,
            cases=float(cases),
            positives=float(positives),
            positive_rate=float(positives / cases),
            lift=float(positives * TENTHS / all_positives),
            caught=float(found[index + 1] / all_positives),
            small=is_too_few(counts[index]),
        )
        for index, positives in enumerate(in_each)
    ]


def cases_above_borders(by_threshold: ThresholdCosts) -> Array:
    """(11,): the number of judged cases, whatever their weights, above each border of the tenths."""
    judged = by_threshold.problem.splits.judged
    return above_borders(by_threshold.weights(judged), by_threshold.counts(judged).sum(axis=0))
