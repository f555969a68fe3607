"""A covariance whose entries off the diagonal have low rank, which makes its equations quick to solve.

    K[i, j] = later[i] . earlier[j]  for i >= j,  plus extra[i] on the diagonal

To solve (I + H K) x = r, the rows are taken in blocks. All that a block needs of those before it is g, the sum of
earlier[j] x[j] over them; and of those after it h, the sum of later[j] x[j]. Elimination keeps g = c - M h.
"""

import math
from functools import cached_property

import numpy as np

from stakes.backends.table import Array
from stakes.core.records import record

_BLOCK = 80


@record
class Covariance:
    later: Array  # (bins, rank)
    earlier: Array  # (bins, rank)
    extra: Array  # (bins,)

    @cached_property
    def _blocks(self) -> list[tuple[slice, Array]]:
        """The rows of each, and its part of the diagonal."""
        bins, blocks = len(self.extra), []
        size = math.ceil(bins / math.ceil(bins / _BLOCK))
        for rows in (slice(start, start + size) for start in range(0, bins, size)):
            products = self.later[rows] @ self.earlier[rows].T
            own = np.where(np.tri(len(products), dtype=bool), products, products.T)
            blocks.append((rows, own + np.diag(self.extra[rows])))
        return blocks

    def times(self, x: Array) -> Array:
        """K x."""
        up_to = np.cumsum(self.earlier * x[:, None], axis=0)
        after = np.cumsum((self.later * x[:, None])[:0:-1], axis=0)[::-1]
        product: Array = (self.later * up_to).sum(axis=1) + self.extra * x
        product[:-1] += (self.earlier[:-1] * after).sum(axis=1)
        return product

    def solve(self, curvature: Array, right: Array) -> tuple[Array, list[Array]]:
        """x, where H is diag(`curvature`). Also matrices whose determinants multiply to that of I + H K."""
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
