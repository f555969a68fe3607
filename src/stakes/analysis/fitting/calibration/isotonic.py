"""Calibration by any rising curve."""

import numpy as np

from stakes.analysis.fitting.calibration.targets import smoothed_targets
from stakes.analysis.tallies.histogram import thinned
from stakes.backends.table import Array
from stakes.core.rules import Isotonic

_BINS = 200


def fit_isotonic(scores: Array, counts: Array, odds: float) -> Isotonic:
    """Centred isotonic regression: a point for each level stretch, so that the curve keeps the scores' order.

    `counts` is by outcome, negative first, and score. `odds` multiplies the fitted odds.
    """
    from scipy.optimize import isotonic_regression

    starts = thinned(counts, _BINS)[:-1]
    binned, moments = np.add.reduceat(counts, starts, axis=1), np.add.reduceat(scores * counts.sum(axis=0), starts)
    fit = isotonic_regression(smoothed_targets(binned), weights=binned.sum(axis=0))
    blocks = fit.blocks[:-1]
    sizes = np.add.reduceat(binned.sum(axis=0), blocks)
    lasts = scores[np.append(starts[blocks][1:], len(scores)) - 1]
    xs = np.clip(np.add.reduceat(moments, blocks) / sizes, scores[starts[blocks]], lasts).tolist()
    ys = fit.x[blocks].tolist()
    # The end stretches lean outwards by one case's worth: the top of the ranking is where a capacity bites.
    if scores[0] < xs[0]:
        xs, ys = [float(scores[0]), *xs], [ys[0] * (sizes[0] + 1) / (sizes[0] + 2), *ys]
    if scores[-1] > xs[-1]:
        xs, ys = [*xs, float(scores[-1])], [*ys, ys[-1] + (1 - ys[-1]) / (sizes[-1] + 2)]
    return Isotonic(tuple(xs), tuple(float(y * odds / (1 + y * (odds - 1))) for y in ys))
