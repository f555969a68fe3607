"""This module fits binomial counts whose log odds are a Gaussian process, by Laplace's approximation.

The method is that of Rasmussen and Williams, Gaussian Processes for Machine Learning (2006), section 3.4.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stakes.analysis.fitting.calibration.curves import expit, logit
from stakes.backends.table import Array

_ROWS_IN_A_BLOCK = 80
_MOST_STEPS, _MOST_HALVINGS = 50, 30
# Newton's method stops when the log posterior gains less than this.
_CONVERGED = 1e-3


@dataclass(frozen=True)
class Covariance:
    """This is a covariance matrix K whose entries off the diagonal have low rank, so that it is quick to solve.

        K[i, j] = later[i] . earlier[j]  for i >= j,  plus extra[i] on the diagonal

    To solve (I + H K) x = r, the rows are taken in blocks. All that a block needs of those before it is g, the sum of
    earlier[j] x[j] over them; and of those after it h, the sum of later[j] x[j]. Elimination keeps g = c - M h.
    """

    later: Array  # (bins, rank)
    earlier: Array  # (bins, rank)
    extra: Array  # (bins,)

    @cached_property
    def _blocks(self) -> list[tuple[slice, Array]]:
        """The square blocks on the diagonal of the covariance matrix, each as (its slice of rows, the dense block)."""
        bins, blocks = len(self.extra), []
        size = math.ceil(bins / math.ceil(bins / _ROWS_IN_A_BLOCK))
        for rows in (slice(start, start + size) for start in range(0, bins, size)):
            products = self.later[rows] @ self.earlier[rows].T
            own = np.where(np.tri(len(products), dtype=bool), products, products.T)
            blocks.append((rows, own + np.diag(self.extra[rows])))
        return blocks

    def times(self, x: Array) -> Array:
        """Return the product of the covariance matrix K and the vector x."""
        up_to = np.cumsum(self.earlier * x[:, None], axis=0)
        after = np.cumsum((self.later * x[:, None])[:0:-1], axis=0)[::-1]
        product: Array = (self.later * up_to).sum(axis=1) + self.extra * x
        product[:-1] += (self.earlier[:-1] * after).sum(axis=1)
        return product

    def solve(self, curvature: Array, right: Array) -> tuple[Array, list[Array]]:
        """Solve (I + H K) x = `right`, where K is this covariance matrix and H is diag(`curvature`).

        Return x, and matrices whose determinants multiply to that of I + H K.
        """
        rank = self.later.shape[1]
        known = np.zeros((rank, rank + 1))  # M, and then c
        targets = np.column_stack([curvature[:, None] * self.earlier, right])
        pivots, solved = [], []
        for rows, own in self._blocks:
            later, weights = self.later[rows], curvature[rows, None]
            carried = later @ known
            pivots.append(np.eye(len(own)) + weights * (own - carried[:, :rank] @ later.T))
            solved.append(np.linalg.solve(pivots[-1], targets[rows] - weights * carried))
            known = known + (self.earlier[rows].T - known[:, :rank] @ later.T) @ solved[-1]
        x, after = np.empty(len(right)), np.zeros(rank)
        for (rows, _), solution in zip(self._blocks[::-1], solved[::-1], strict=True):
            x[rows] = solution[:, rank] - solution[:, :rank] @ after
            after = after + x[rows] @ self.later[rows]
        return x, pivots


def log_likelihood(log_odds: Array, positives: Array, cases: Array) -> float:
    """Return the binomial log likelihood of so many `positives` among the `cases` of each bin, at these log odds."""
    return float(positives @ log_odds - cases @ np.logaddexp(0, log_odds))


def posterior_mode(mean: Array, covariance: Covariance, positives: Array, cases: Array) -> tuple[Array, float]:
    """Return the likeliest log odds f of each bin, and the log evidence for the prior N(mean, K).

    With f = mean + K a, it maximises log p(counts | f) - a'K a / 2. With p = expit(f) and H = diag(cases p (1 - p)),
    a Newton step solves (I + H K) a = H (f - mean) + positives - cases p. The evidence is the maximum, less half of
    log det(I + H K).
    """
    log_odds = logit((positives + 0.3) / (cases + 0.6))
    coefficients, objective = np.zeros(len(mean)), -np.inf
    for _ in range(_MOST_STEPS):
        chances = expit(log_odds)
        curvature = cases * chances * (1 - chances)
        proposed, pivots = covariance.solve(curvature, curvature * (log_odds - mean) + positives - cases * chances)
        for _ in range(_MOST_HALVINGS):
            shift = covariance.times(proposed)
            reached = log_likelihood(mean + shift, positives, cases) - proposed @ shift / 2
            if reached >= objective - _CONVERGED:
                break
            proposed = (proposed + coefficients) / 2
        gain, objective, coefficients, log_odds = reached - objective, reached, proposed, mean + shift
        if gain < _CONVERGED:
            break
    return log_odds, float(objective - sum(np.linalg.slogdet(pivot)[1] for pivot in pivots) / 2)
