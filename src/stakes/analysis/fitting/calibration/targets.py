"""What a calibrator is fitted to."""

import numpy as np

from stakes.backends.table import Array


def smoothed_targets(counts: Array) -> Array:
    """Platt's smoothing: the positive share of each bin, pulled in from 0 and 1 by about one case in all."""
    negatives, positives = counts.sum(axis=1)
    return np.asarray(
        (counts[0] / (negatives + 2) + counts[1] * (positives + 1) / (positives + 2)) / counts.sum(axis=0)
    )
