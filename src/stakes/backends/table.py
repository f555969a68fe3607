"""The one question that the analysis asks of cases, wherever they live: sums, grouped by keys."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from stakes.core.terms import Term

Array = NDArray[Any]


@dataclass(frozen=True)
class Key:
    """An integer from 0 to `size` - 1 or, without a size, any number."""

    term: Term
    size: int | None = None


@dataclass(frozen=True)
class Query:
    keys: Sequence[Key] = ()
    sums: Sequence[Term] = ()
    extremes: Sequence[Term] = ()
    where: Term | None = None


@dataclass(frozen=True)
class Tally:
    """One entry for each combination of keys that occurs, in ascending order of the keys.

    `sums`, `lows` and `highs` have a row for each term of the query and a column for each entry.
    """

    keys: Sequence[Array]
    rows: Array
    sums: Array
    lows: Array
    highs: Array

    def dense(self, *shape: int) -> Array:
        """The sums with an axis for each key, then one for the terms. Absent entries are zero."""
        sums = np.zeros((*shape, len(self.sums)))
        sums[tuple(self.keys)] = self.sums.T
        return sums


class Table(Protocol):
    """`rows` cases, of which up to `exact_rows` may be tallied value by value."""

    rows: int
    exact_rows: int

    def tally(self, *queries: Query) -> list[Tally]:
        """Answer all the queries, in one pass where possible."""

    def sample(self, term: Term) -> Array:
        """Some thousands of the term's values from across the table. They steer speed and resolution only."""

    def samples(self, *terms: Term) -> list[Array]:
        """The same for several terms, in one pass."""
