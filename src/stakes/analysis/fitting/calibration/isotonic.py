"""Calibration by any rising curve."""

import numpy as np

from stakes.analysis.fitting.calibration.curves import block_means, rising_blocks
from stakes.analysis.fitting.calibration.targets import smoothed_targets
from stakes.analysis.tallies.histogram import thinned
from stakes.backends.table import Array
from stakes.core.rules import Isotonic

_BINS = 200


def fit_isotonic(scores: Array, counts: Array, odds: float) -> Isotonic:
    """Centred isotonic regression: a point for each level stretch, so that the curve keeps the scores' order.

    `counts` is by outcome, negative first, and score. `odds` multiplies the fitted odds.
    """
    starts = thinned(counts, _BINS)[:-1]
    binned = np.add.reduceat(counts, starts, axis=1)
    targets, bin_sizes = smoothed_targets(binned), binned.sum(axis=0)
    blocks = rising_blocks(targets, bin_sizes)
    sizes, firsts = np.add.reduceat(bin_sizes, blocks), starts[blocks]
    lasts = np.append(firsts[1:], len(scores)) - 1
    xs = np.clip(block_means(scores, counts.sum(axis=0), firsts), scores[firsts], scores[lasts]).tolist()
    ys = block_means(targets, bin_sizes, blocks).tolist()
    # The end stretches lean outwards by one case's worth: the top of the ranking is where a capacity bites.
    if scores[0] < xs[0]:
        xs, ys = [float(scores[0]), *xs], [ys[0] * (sizes[0] + 1) / (sizes[0] + 2), *ys]
    if scores[-1] > xs[-1]:
        xs, ys = [*xs, float(scores[-1])], [*ys, ys[-1] + (1 - ys[-1]) / (sizes[-1] + 2)]
    return Isotonic(tuple(xs), tuple(float(y * odds / (1 + y * (odds - 1))) for y in ys))
