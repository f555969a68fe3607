"""s of docs/uncertainty.md: how far one more case, of a kind that the sample may lack, would move a total."""

import numpy as np

from stakes.analysis.costing.moments import Moments
from stakes.analysis.inference.powers import cube, mean_and_square
from stakes.backends.table import Array
from stakes.core import tolerances


def typical_weights(moments: Moments) -> Array:
    """By outcome, sum(w^2) / sum(w): the weight of the case that a random unit of weight belongs to.

    An outcome without cases takes that of all.
    """
    outcomes = len(moments.problem.costs.outcomes)
    squares = np.bincount(moments.outcomes, moments.second[:, 0, 0], outcomes)
    sizes = np.bincount(moments.outcomes, moments.weights, outcomes)
    return np.where(sizes > 0, squares, squares.sum()) / np.where(sizes > 0, sizes, sizes.sum())


def unseen_steps(prices: Array, cases: Array, third: Array, weights: Array) -> tuple[float, float]:
    """Down and up. With c what a judged case would add had it a given outcome, s = sum c^2 / sum |c|.

    The sums run over the kinds of case whose mean c points that way, and the outcome with the largest s counts.

    Args:
        prices: (kinds, outcomes, terms): c, as coefficients on the cost terms.
        cases: (kinds,): their number.
        third: (kinds, terms, 4): as in `Moments`.
        weights: (outcomes,): from `typical_weights`.
    """
    mean_powers = (third / np.maximum(third[:, :1, :1], tolerances.TINY))[:, None]  # (kinds, 1, terms, 4)
    mean, mean_square = mean_and_square(prices, mean_powers)  # (kinds, outcomes)
    # The mean of |c|^3 is at least mean(c^2)^1.5, which matters where c changes sign. And among n cases none can
    # exceed sqrt(n mean(c^2)), which matters where products of terms are left out.
    largest = np.sqrt(mean_square * cases[:, None])
    mean_cube = np.minimum(np.maximum(np.abs(cube(prices, mean_powers)), mean_square**1.5), mean_square * largest)

    def step(points_this_way: Array) -> float:
        cubes = cases @ (mean_cube * points_this_way)  # (outcomes,)
        squares = cases @ (mean_square * points_this_way)
        sizes = cases @ (np.abs(mean) * points_this_way)
        # Where c changes sign within a kind, |mean| understates the size, and the ratio of higher powers is the less.
        steps = np.minimum(squares / np.where(sizes > 0, sizes, np.inf), cubes / np.where(squares > 0, squares, np.inf))
        return float((steps * weights).max())

    return step(mean < 0), step(mean > 0)
