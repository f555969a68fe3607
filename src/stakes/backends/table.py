"""The analysis asks just one kind of question of the cases, wherever they are stored: sums, grouped by keys."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from stakes.core.terms import Term

Array = NDArray[Any]


@dataclass(frozen=True)
class Key:
    """A key is a term to group the cases by. It is an integer from 0 to `size` - 1 or, without a size, any number."""

    term: Term
    size: int | None = None


@dataclass(frozen=True)
class Query:
    """A query asks for totals over the cases that meet `where` (or all, if it is None), for each combination of `keys`.

    The totals are the number of rows, the sum of each term in `sums`, and the least and greatest of each in `extremes`.
    """

    keys: Sequence[Key] = ()
    sums: Sequence[Term] = ()
    extremes: Sequence[Term] = ()
    where: Term | None = None


@dataclass(frozen=True)
class Tally:
    """A tally answers a query, with one entry for each combination of keys that occurs, in ascending order.

    `keys` has an array for each key, and `rows` counts the rows of each entry. `sums`, `lows` and `highs` have a row
    for each term of the query and a column for each entry.
    """

    keys: Sequence[Array]
    rows: Array
    sums: Array
    lows: Array
    highs: Array

    def dense(self, *shape: int) -> Array:
        """Return the grouped sums as a dense array, with an axis for each grouping key and a last one for the sums.

        `shape` has the number of values of each key. Combinations of keys that do not occur are zero.
        """
        sums = np.zeros((*shape, len(self.sums)))
        sums[tuple(self.keys)] = self.sums.T
        return sums


class Table(Protocol):
    """A table holds `rows` cases and answers queries on them. Up to `exact_rows` may be tallied value by value."""

    rows: int
    exact_rows: int

    def tally(self, *queries: Query) -> list[Tally]:
        """Answer each query, a GROUP BY over the cases, with its groups' row counts, sums, minima and maxima.

        All the queries share one pass over the cases where possible.
        """

    def sample(self, term: Term) -> Array:
        """Return some thousands of a per-case formula's values from across the table, to show their distribution."""

    def samples(self, *terms: Term) -> list[Array]:
        """Return, for each per-case formula, some thousands of its values from across the table, in one pass."""
