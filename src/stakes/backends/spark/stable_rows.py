"""This module makes sure that every pass over a Spark frame sees the same rows.

The executors cache the rows. Where that is not allowed, the rows are computed again and checked against a checksum.
"""

from contextlib import ExitStack

from pyspark import StorageLevel
from pyspark.sql import DataFrame

from stakes.backends.spark.expressions import column_name
from stakes.backends.spark.table import SparkTable
from stakes.backends.table import Query, Tally
from stakes.core import terms
from stakes.core.errors import StakesError

_DIGEST = terms.code("digest")
# A row's digest is its hash modulo this, so that a double adds up those of 1e11 rows exactly, in any order.
_DIGEST_VALUES = 1 << 16
_CHANGED = "The Spark frame gave other rows when it was read again. Write it to a table, and read that."


class KeptTable(SparkTable):
    """This Spark table gives the same rows in every pass, or raises.

    Unless the executors cache the rows (`is_held`), each pass also adds up their hashes, which must come to `checksum`.
    """

    def __init__(self, frame: DataFrame, rows: int, checksum: int, is_held: bool) -> None:
        """Wrap a Spark frame with its number of rows and the sum of their hashes. `is_held` says that it is cached."""
        super().__init__(frame, rows)
        self.checksum, self.is_held = checksum, is_held

    def tally(self, *queries: Query) -> list[Tally]:
        """Answer each GROUP BY query. Unless the frame is cached, also raise if its rows have changed."""
        return super().tally(*queries) if self.is_held else self.read_again(*queries)

    def read_again(self, *queries: Query) -> list[Tally]:
        """Answer the queries, and raise if the number of rows or their checksum has changed since the first pass."""
        *tallies, total = SparkTable(_with_digest(self.frame), self.rows).tally(*queries, Query((), [_DIGEST]))
        if (total.rows.sum(), total.sums.sum()) != (self.rows, self.checksum):
            raise StakesError(_CHANGED)
        return tallies


def keep(cleanup: ExitStack, frame: DataFrame, expected_rows: int | None) -> KeptTable:
    """Return a table whose rows stay the same, cached by the executors until `cleanup` closes if that is allowed.

    Raise if the frame has a null, or does not have `expected_rows` rows (where that is not None). Either means that its
    source has changed since it was checked.
    """
    if is_held := _try_to_cache(frame):
        cleanup.callback(frame.unpersist)
    totals = "count(1)", f"count({', '.join(frame.columns)})", f"sum({column_name(_DIGEST)})"
    [(rows, whole, checksum)] = _with_digest(frame).selectExpr(*totals).collect()
    if whole < rows or expected_rows not in (None, rows):
        raise StakesError(_CHANGED)
    return KeptTable(frame, rows, checksum, is_held)


def may_cache(frame: DataFrame) -> bool:
    """Return whether this platform lets the executors cache the frame. The frame is left uncached."""
    if allowed := _try_to_cache(frame):
        frame.unpersist()
    return allowed


def _try_to_cache(frame: DataFrame) -> bool:
    """Ask the executors to cache the frame, and return whether the platform allowed it."""
    try:
        frame.persist(StorageLevel.MEMORY_AND_DISK)
    except Exception:  # Each platform refuses with its own error. Any other fault comes back in the next pass.
        return False
    return True


def _with_digest(frame: DataFrame) -> DataFrame:
    """Return the frame with one more column, which has a small hash of each row."""
    return frame.selectExpr("*", f"xxhash64({', '.join(frame.columns)}) % {_DIGEST_VALUES} AS {column_name(_DIGEST)}")
