"""Chooses rows for a report's tables so that no single case can be read off by subtracting them."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from itertools import compress

import numpy as np

from stakes.analysis.tallies.histogram import at_or_above, below
from stakes.backends.table import Array
from stakes.core.results.sizes import HIDDEN_AMONG

# A step's sums are by outcome, so with per-case costs each outcome in it needs this many cases.
_HIDDEN_AMONG_OF_OUTCOME = 3


def is_too_few(cases: float) -> bool:
    """Return whether a group of this many cases, under 5, is so small that showing it could give single cases away.

    The number may be a fraction, where ties are shared.
    """
    return bool(round(cases, 6) < HIDDEN_AMONG)


def clear_of_borders(borders: Array, wanted: Sequence[int], cases: Array) -> list[int]:
    """Return those `wanted` cuts that, for each of the `borders`, lie exactly on it or at least 5 cases from it.

    Otherwise two tables could be subtracted to reveal single cases. A cut is an index into the bins of a score's
    histogram, whose counts `cases` have shape (outcomes, bins). A border, such as that of a decile, is given as the
    number of cases above it.
    """
    above = at_or_above(cases.sum(axis=0))
    gaps = np.abs(above[list(wanted), None] - borders).round(6)  # (wanted, borders)
    return list(compress(wanted, ((gaps == 0) | (gaps >= HIDDEN_AMONG)).all(axis=1)))


def well_spaced(needed: Sequence[int], wanted: Sequence[int], cases: Array, per_outcome: bool) -> list[int]:
    """Return those `wanted` cuts that can be added in turn between the `needed` ones without revealing single cases.

    A cut is an index into the bins of a score's histogram, whose counts `cases` have shape (outcomes, bins). Each must
    have at least 5 cases between it and either neighbour and, if `per_outcome`, no outcome with just one or two.
    """
    cases_below = below(cases).T  # by position, then outcome

    def hides(start: int, stop: int) -> bool:
        """Return whether the bins from `start` up to `stop` hold enough cases that none can be singled out."""
        between = list(map(round, (cases_below[stop] - cases_below[start]).tolist()))
        has_lone_cases = per_outcome and any(0 < count < _HIDDEN_AMONG_OF_OUTCOME for count in between)
        return sum(between) >= HIDDEN_AMONG and not has_lone_cases

    kept, added = sorted(set(needed)), []
    for position in wanted:
        index = bisect_left(kept, position)
        if 0 < index < len(kept) and hides(kept[index - 1], position) and hides(position, kept[index]):
            kept.insert(index, position)
            added.append(position)
    return added


def spaced_counts(needed: Sequence[float], wanted: Iterable[float]) -> Callable[[Array], Array]:
    """Space out cuts as `well_spaced` does, where each is given as the number of cases that it flags.

    So the cuts of several curves can be spaced together. Return a function that marks which of such numbers were kept.
    """
    counts = np.round([*needed, *wanted], 6)
    levels, positions = np.unique(counts, return_inverse=True)
    first, later = positions[: len(needed)].tolist(), positions[len(needed) :].tolist()
    kept = levels[[*first, *well_spaced(first, later, np.diff(levels)[None], per_outcome=False)]]
    return lambda flagged: np.isin(np.round(flagged, 6), kept)
