"""This module implements `Table` for cases in a Spark frame, so that Spark works out the sums."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from pyspark.sql import DataFrame
from pyspark.sql import functions as sql

from stakes.backends.spark.expressions import array_literal, with_terms
from stakes.backends.table import Array, Query, Tally
from stakes.core import terms
from stakes.core.terms import Term

EXACT_ROWS = 5_000
_SAMPLED_ROWS = 500_000
_QUANTILES = 2_000


class SparkTable:
    """This table answers queries on a Spark frame of `rows` cases.

    `frame` has a column for each `column` and `code` term, under the name that `column_name` gives.
    """

    def __init__(self, frame: DataFrame, rows: int) -> None:
        self.frame, self.rows, self.exact_rows = frame, rows, EXACT_ROWS

    def tally(self, *queries: Query) -> list[Tally]:
        """Answer each query, a GROUP BY over the cases, with its groups' row counts, sums, minima and maxima.

        One Spark aggregation answers them all: each case is copied for each query whose filter it passes, and the
        copies are grouped by query and keys.
        """
        wanted = [([key.term for key in query.keys], query.sums, query.extremes) for query in queries]
        keys, sums, extremes = (
            [f"{kind}{position}" for position in range(max(map(len, lists)))]
            for kind, lists in zip(("key", "sum", "extreme"), zip(*wanted, strict=True), strict=True)
        )
        rows = []
        for position, (query, lists) in enumerate(zip(queries, wanted, strict=True)):
            padded = (_padded(each, len(names)) for each, names in zip(lists, (keys, sums, extremes), strict=True))
            mark = terms.number(position) if query.where is None else terms.where(query.where, position, -1)
            rows.append([mark, *chain.from_iterable(padded)])
        totals = [*(f"sum({name})" for name in sums), *(f"{end}({x})" for end in ("min", "max") for x in extremes)]
        stacked = _stacked(self._wanted_by(queries), rows, ["query", *keys, *sums, *extremes])
        grouped = stacked.where("query >= 0").groupBy("query", *keys)
        collected = _collect(grouped.agg(*map(sql.expr, ["count(1)", *totals])))
        collected = collected[:, np.lexsort(collected[len(keys) :: -1])]
        sections = np.cumsum([1, len(keys), 1, len(sums), len(extremes)])
        return [
            _tally(query, *np.split(collected[:, collected[0] == i], sections)[1:]) for i, query in enumerate(queries)
        ]

    def _wanted_by(self, queries: Sequence[Query]) -> DataFrame:
        """Return the frame with only the cases that pass the filter of at least one query.

        That saves copying the rest for each query. The frame is returned whole if there is just one query, or if some
        query has no filter.
        """
        conditions = [query.where for query in queries if query.where is not None]
        if len(queries) == 1 or len(conditions) < len(queries):
            return self.frame
        return _stacked(self.frame, [[terms.fold("or", conditions)]], ["wanted"], "*").where("wanted > 0")

    def sample(self, term: Term) -> Array:
        """Return evenly spaced quantiles of a per-case formula, which stand in for a sample of its values."""
        return self.samples(term)[0]

    def samples(self, *terms: Term) -> list[Array]:
        """Return evenly spaced quantiles of each term, from a sample of the rows. They stand in for sampled cases."""
        frame, texts = with_terms(self.frame.sample(fraction=min(1.0, _SAMPLED_ROWS / self.rows), seed=0), terms)
        shares = array_literal(np.linspace(0, 1, _QUANTILES + 1))
        [quantiles] = frame.selectExpr(*(f"percentile_approx({text}, {shares})" for text in texts)).collect()
        return [np.array(each, float) for each in quantiles]


def _stacked(frame: DataFrame, rows: Sequence[Sequence[Term]], names: Sequence[str], *kept: str) -> DataFrame:
    """Return a frame in which each case becomes one row for each list of terms in `rows`, with the columns `names`.

    The columns in `kept` are carried along. This uses `stack`, because Spark moves no filter past it. Past a projection
    it would, and would copy out every shared part.
    """
    frame, texts = with_terms(frame, list(chain.from_iterable(rows)))
    values = ", ".join(f"CAST({text} AS DOUBLE)" for text in texts)
    return frame.selectExpr(*kept, f"stack({len(rows)}, {values}) AS ({', '.join(names)})")


def _padded(given: Sequence[Term], size: int) -> list[Term]:
    """Return the terms, followed by as many zeros as it takes to make `size` of them."""
    return [*given, *[terms.number(0)] * (size - len(given))]


def _collect(frame: DataFrame) -> Array:
    """Return the numeric frame as a NumPy array on the driver, of shape (columns, rows)."""
    return np.fromiter(chain.from_iterable(frame.collect()), float).reshape(-1, len(frame.columns)).T


def _tally(query: Query, keys: Array, rows: Array, sums: Array, lows: Array, highs: Array) -> Tally:
    """Return one query's `Tally` from the group keys, row counts, sums, minima and maxima that Spark returned.

    Each array has a column for each group. Its rows were padded to suit the largest query, and the padding is dropped.
    """
    typed = [row if key.size is None else row.astype(np.intp) for key, row in zip(query.keys, keys, strict=False)]
    ends = len(query.extremes)
    return Tally(typed, rows[0].astype(np.int64), sums[: len(query.sums)], lows[:ends], highs[:ends])
