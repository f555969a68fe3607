"""Small operations on curves. SciPy has some of them, but importing it would add a third to a default run."""

import numpy as np

from stakes.backends.table import Array


def logit(probabilities: Array | float) -> Array:
    return np.asarray(np.log(probabilities) - np.log1p(-probabilities))


def expit(log_odds: Array) -> Array:
    return np.asarray(np.exp(-np.logaddexp(0, -log_odds)))


def rising_blocks(values: Array, weights: Array) -> Array:
    """Pool adjacent violators: where each block starts, such that the blocks' weighted means rise strictly."""
    blocks: list[tuple[int, float, float]] = []  # start, mean and weight
    for position, (mean, weight) in enumerate(zip(values.tolist(), weights.tolist(), strict=True)):
        start = position
        while blocks and blocks[-1][1] >= mean:
            start, earlier_mean, earlier_weight = blocks.pop()
            mean = (earlier_mean * earlier_weight + mean * weight) / (earlier_weight + weight)
            weight += earlier_weight
        blocks.append((start, mean, weight))
    return np.array([start for start, _, _ in blocks])


def block_means(values: Array, weights: Array, starts: Array) -> Array:
    return np.asarray(np.add.reduceat(values * weights, starts) / np.add.reduceat(weights, starts))
