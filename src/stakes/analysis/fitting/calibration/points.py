"""A curve of log odds as the few points that a policy file, SQL and Spark join with straight lines."""

import numpy as np

from stakes.analysis.fitting.calibration.curves import expit
from stakes.analysis.fitting.calibration.scales import Scale
from stakes.backends.table import Array
from stakes.core.rules import Isotonic

# Lines between points this close in x are as good as straight in the log odds. Further out, only outliers lie.
_STEP, _REACH = 0.25, 50.0
# The lines' odds are within this share of the curve's: among the data, and beyond them.
_CLOSE, _ROUGH = 0.01, 0.1
_NEGLIGIBLE = 1e-9
# Points whose x agrees this far differ only by rounding.
_DECIMALS = 10


def as_points(scale: Scale, x: Array, log_odds: Array, seen: Array) -> Isotonic:
    """The log odds are straight between the rising `x`. `seen` has the least and greatest x of the data."""
    steps = np.arange(max(x[0], -_REACH), min(x[-1], _REACH), _STEP)
    fine = np.unique(np.concatenate([x, steps]).round(_DECIMALS))
    scores, firsts = np.unique(scale.to_score(fine), return_index=True)
    fine = fine[firsts]
    probabilities = np.maximum.accumulate(expit(np.interp(fine, x, log_odds)))
    closeness = np.where((seen[0] <= fine) & (fine <= seen[-1]), _CLOSE, _ROUGH)
    kept = _needed_points(
        scores, probabilities, closeness * np.maximum(probabilities * (1 - probabilities), _NEGLIGIBLE)
    )
    return Isotonic(tuple(scores[kept].tolist()), tuple(probabilities[kept].tolist()))


def _needed_points(xs: Array, ys: Array, tolerances: Array) -> Array:
    """Which points to keep, so that straight lines between them miss no other by more than its tolerance.

    Each round keeps the worst-missed point of every stretch, as Douglas and Peucker's method does.
    """
    kept = np.zeros(len(xs), bool)
    kept[[0, -1]] = True
    while (misses := np.abs(np.interp(xs, xs[kept], ys[kept]) - ys) / tolerances).max() > 1:
        worst_of_stretch = np.maximum.reduceat(misses, np.flatnonzero(kept))[np.cumsum(kept) - 1]
        kept |= (misses > 1) & (misses == worst_of_stretch)
    return kept
