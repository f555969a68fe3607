"""The same rows for every pass: held by the executors or, where that is not allowed, computed again and checked."""

from contextlib import ExitStack

from pyspark import StorageLevel
from pyspark.sql import DataFrame

from stakes.backends.spark.expressions import stored
from stakes.backends.spark.table import SparkTable
from stakes.backends.table import Query, Tally
from stakes.core import terms
from stakes.core.errors import StakesError

_DIGEST = terms.code("digest")
# A double then adds up the digests of 1e11 rows exactly, in any order.
_DIGEST_VALUES = 1 << 16
_CHANGED = "The Spark frame gave other rows when it was read again. Write it to a table, and read that."


class KeptTable(SparkTable):
    """Unless the executors hold the rows, each pass also adds up their digests, which must come to `checksum`."""

    def __init__(self, frame: DataFrame, rows: int, checksum: int, is_held: bool) -> None:
        super().__init__(frame, rows)
        self.checksum, self.is_held = checksum, is_held

    def tally(self, *queries: Query) -> list[Tally]:
        return super().tally(*queries) if self.is_held else self.read_again(*queries)

    def read_again(self, *queries: Query) -> list[Tally]:
        *tallies, total = SparkTable(_with_digest(self.frame), self.rows).tally(*queries, Query((), [_DIGEST]))
        if (total.rows.sum(), total.sums.sum()) != (self.rows, self.checksum):
            raise StakesError(_CHANGED)
        return tallies


def keep(cleanup: ExitStack, frame: DataFrame, expected_rows: int | None) -> KeptTable:
    """Have the executors hold the frame until `cleanup` closes, if they may."""
    if is_held := _persist(frame):
        cleanup.callback(frame.unpersist)
    totals = "count(1)", f"count({', '.join(frame.columns)})", f"sum({stored(_DIGEST)})"
    [(rows, whole, checksum)] = _with_digest(frame).selectExpr(*totals).collect()
    if whole < rows or expected_rows not in (None, rows):
        raise StakesError(_CHANGED)
    return KeptTable(frame, rows, checksum, is_held)


def may_hold(frame: DataFrame) -> bool:
    if allowed := _persist(frame):
        frame.unpersist()
    return allowed


def _persist(frame: DataFrame) -> bool:
    try:
        frame.persist(StorageLevel.MEMORY_AND_DISK)
    except Exception:  # Each platform refuses with its own error. Any other fault comes back in the next pass.
        return False
    return True


def _with_digest(frame: DataFrame) -> DataFrame:
    return frame.selectExpr("*", f"xxhash64({', '.join(frame.columns)}) % {_DIGEST_VALUES} AS {stored(_DIGEST)}")
