"""This module owns what the threshold search keeps in memory, and for how long."""

from collections.abc import Callable

from stakes.analysis.fitting.cutoff_reach import FeasibleCuts
from stakes.analysis.fitting.search import BinSums, CutSearch
from stakes.analysis.problem.splits import Parts
from stakes.backends.table import Array
from stakes.core.constraints import Constraints

# A search holds a few numbers for each pair of a cut and a bin. One with more pairs is made again rather than kept.
_MOST_PAIRS_KEPT = 300_000
# With more rows, the bins that several cost tables need split would take too much memory together.
_MOST_ROWS_FOR_SEVERAL_COSTS = 2_000_000


class ThresholdCache:
    """This caches the sums and searches that were worked out from one histogram, for each set of rows.

    It lives as long as the `ThresholdCosts` that holds it, so splitting a bin starts an empty one. The sums and the
    feasible cuts hold for any values of the costs, and can be shared. A search holds for one cost table only.

    Three things bound its memory: `search` keeps no large search, `can_hold_several_costs` says when several cost
    tables may be searched side by side, and `clear` frees everything once a model's rules are fitted.
    """

    def __init__(self) -> None:
        """Start with nothing kept."""
        self.clear()

    def clear(self) -> None:
        """Drop all the cached sums, feasible cuts and searches. Another cache that shares the sums keeps them."""
        self.sums: dict[tuple[Parts, int, int, int], Array] = {}
        self.search_sums: dict[Parts, BinSums] = {}
        self.feasible_cuts: dict[tuple[Parts, Constraints], FeasibleCuts] = {}
        self._searches: dict[tuple[Parts, Constraints], CutSearch] = {}

    def share_sums_of(self, other: "ThresholdCache") -> None:
        """Share the cached sums and feasible cuts of another cache of the same histogram, so either can add to them.

        The searches are not shared, since they depend on the costs.
        """
        self.sums, self.search_sums, self.feasible_cuts = other.sums, other.search_sums, other.feasible_cuts

    def search(self, parts: Parts, constraints: Constraints, make: Callable[[], CutSearch]) -> CutSearch:
        """Return the kept search for these rows and constraints, or else `make` it, and keep it unless it is large."""
        if (key := (parts, constraints)) in self._searches:
            return self._searches[key]
        search = make()
        if len(search.extra.prices) * search.extra.sums.bins <= _MOST_PAIRS_KEPT:
            self._searches[key] = search
        return search

    @staticmethod
    def can_hold_several_costs(rows: int, *, sums_only_weights: bool) -> bool:
        """Return whether there is memory to refine the histogram of so many rows for several cost tables at once.

        There always is if the histogram `sums_only_weights`, as under constant costs with no limit.
        """
        return sums_only_weights or rows <= _MOST_ROWS_FOR_SEVERAL_COSTS
