"""How many of some rising cuts each value reaches. A binary search is slow, as its branches cannot be predicted."""

from functools import lru_cache
from typing import Any

import numpy as np

from stakes.backends.table import Array
from stakes.core.records import record

# Up to here, each cut is compared with every value. Up to the second, a table of buckets is tried.
_FEW_CUTS, _MOST_CUTS_IN_A_TABLE = 12, 2_000
_BUCKETS, _VALUES_FOR_A_TABLE = 1 << 13, 20_000


@record
class _Buckets:
    """Even buckets from the first cut to the last. No higher value has a lower bucket, however it is rounded."""

    low: float
    scale: float

    def of(self, values: Array) -> Array:
        scaled = (values - self.low) * self.scale
        return np.asarray(np.clip(scaled, 0, _BUCKETS - 1, out=scaled).astype(np.intp))


@lru_cache(maxsize=256)
def _table(cuts: tuple[float, ...]) -> tuple[_Buckets, Array]:
    """By bucket: the cuts that all its values reach, or -1 if it holds a cut."""
    buckets = _Buckets(cuts[0], (_BUCKETS - 1) / (cuts[-1] - cuts[0]))
    holds = np.bincount(buckets.of(np.array(cuts)), minlength=_BUCKETS)
    return buckets, np.where(holds > 0, -1, np.cumsum(holds))


def cuts_passed(values: Any, cuts: Any) -> Any:
    if np.size(values) >= 20 * len(cuts) and 0 < len(cuts) <= _FEW_CUTS:
        passed = (values >= cuts[0]).view(np.uint8)
        for cut in cuts[1:]:
            passed += (values >= cut).view(np.uint8)
        return passed
    has_table = isinstance(cuts, tuple) and 0 < len(cuts) <= _MOST_CUTS_IN_A_TABLE and cuts[-1] - cuts[0] > 1e-100
    if not has_table or np.size(values) < _VALUES_FOR_A_TABLE:
        return np.searchsorted(cuts, values, side="right")
    buckets, table = _table(cuts)
    passed = table.take(buckets.of(values), mode="clip")
    [near_a_cut] = (passed < 0).nonzero()
    passed[near_a_cut] = np.searchsorted(cuts, values.take(near_a_cut), side="right")
    return passed
