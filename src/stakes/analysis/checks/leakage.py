"""Finding the cost columns that give the outcome away."""

import math
from collections.abc import Sequence

import numpy as np

from stakes.analysis.checks.contingency import surprise
from stakes.analysis.problem.problem import Problem
from stakes.analysis.tallies.binning import coarser, open_grid
from stakes.backends.table import Array, Key, Query
from stakes.core import expression, terms
from stakes.core.costs import CostTable
from stakes.core.terms import Term

# One chance in a million.
_SURPRISE = math.log(1e6)
# An outcome may have this share of odd cells and still be said to keep to one value or sign.
_ODD_CELLS = 0.02
_TIMES_AS_OFTEN = 20
# The two error rates of a cut, added up. Normal amounts get this low only at an AUC of 0.997.
_NEARLY_PERFECT = 0.05
# Among fewer cases, to excuse one on the wrong side of a cut would let a merely telling amount pass for perfect.
_FEWEST_FOR_AN_ODD_CELL = 20
# How much larger a share of one outcome than of the others must have a sign.
_SIGN_GAP = 1 / 3
_MOST = 0.5
_NEGATIVE, _ZERO, _POSITIVE = range(3)


def leaking_columns(problem: Problem) -> list[str]:
    """Each column is tried alone, and so is each cost made of several, such as `repaid - lent`."""
    open_to_doubt = [
        name for name in problem.costs.columns if not problem.trusts(name) and name not in problem.known_after
    ]
    suspects = [([name], terms.column(name)) for name in open_to_doubt]
    for cell in dict.fromkeys(cell for row in problem.costs.resolved for cell in row):
        names = list(dict.fromkeys(expression.names(cell)))
        if len(names) > 1 and set(names).isdisjoint(problem.known_after) and set(names) & set(open_to_doubt):
            suspects.append((names, terms.from_expression(cell)))
    leaking: list[str] = []
    for names, value in suspects:
        if set(names).isdisjoint(leaking):
            counts, signs = _histogram(problem, value)
            if _gives_away(counts, signs, _stands_for_outcome(problem.costs, names)):
                leaking += [name for name in names if name in open_to_doubt]
    return leaking


def _stands_for_outcome(costs: CostTable, names: Sequence[str]) -> bool:
    """Whether some action costs these same columns under every outcome, as it does when they hold what happened."""
    return any(len(set(row)) == 1 and set(names) <= set(expression.names(row[0])) for row in costs.resolved)


def _histogram(problem: Problem, value: Term) -> tuple[Array, Array]:
    """Cases by outcome and rising bin, and each bin's sign. Zero has a bin to itself."""
    table = problem.table
    sign = Key(terms.step(value, (0.0, math.ulp(0.0)), (_NEGATIVE, _ZERO, _POSITIVE)), 3)
    grid = coarser(open_grid(value, table.sample(value)))
    [tally] = table.tally(
        Query([problem.per_case.outcome_key, sign, grid], [problem.per_case.powers[0]], (), problem.where)
    )
    outcomes, signs, buckets = tally.keys
    _, firsts, bins = np.unique(signs * (grid.size or 1) + buckets, return_index=True, return_inverse=True)
    counts = np.zeros((len(problem.costs.outcomes), len(firsts)))
    counts[outcomes, bins] = tally.sums[0]
    return counts, signs[firsts]


def _gives_away(counts: Array, signs: Array, stands_for_outcome: bool) -> bool:
    present = counts[counts.sum(axis=1) > 0]
    rests = present.sum(axis=0) - present
    return len(present) > 1 and any(
        _keeps_to_a_mark(own, rest, signs)
        or _is_parted_by_a_cut(own, rest)
        or (stands_for_outcome and _has_its_sign(own, rest, signs))
        for own, rest in zip(present, rests, strict=True)
    )


def _keeps_to_a_mark(own: Array, rest: Array, signs: Array) -> bool:
    """Whether an outcome all but never leaves one value, or never takes one sign, while the others often do."""
    size, others = own.sum(), rest.sum()
    # A value is a mark however many share it. A sign is one only if most of the others have it: refunds are ordinary.
    departures = [(np.arange(len(own)) != own.argmax(), 0.0), (signs == _NEGATIVE, _MOST), (signs == _POSITIVE, _MOST)]
    for away, least_share in departures:
        odd, seen = own[away].sum(), rest[away].sum()
        own_keeps_to_it = odd <= max(_ODD_CELLS * size, 1)
        others_leave_it = seen / others >= max(least_share, _TIMES_AS_OFTEN * odd / size)
        if own_keeps_to_it and others_leave_it and surprise(odd, size, seen, others) > _SURPRISE:
            return True
    return False


def _has_its_sign(own: Array, rest: Array, signs: Array) -> bool:
    """Whether an outcome has a sign far more often than the others do. Some defaults still end in a profit."""
    size, others = own.sum(), rest.sum()
    pairs = [(own[signs == sign].sum(), rest[signs == sign].sum()) for sign in (_NEGATIVE, _POSITIVE)]
    return any(
        mine / size - theirs / others >= _SIGN_GAP and surprise(mine, size, theirs, others) > _SURPRISE
        for mine, theirs in pairs
    )


def _is_parted_by_a_cut(own: Array, rest: Array) -> bool:
    """Whether the outcome lies above some cut and the others below it, give or take an odd cell on each side."""
    size, others = own.sum(), rest.sum()
    own_below, rest_below = np.cumsum(own), np.cumsum(rest)

    def error_rates(own_strays: Array, rest_strays: Array) -> Array:
        own_odd, rest_odd = (int(cases >= _FEWEST_FOR_AN_ODD_CELL) for cases in (size, others))
        return np.asarray(np.maximum(own_strays - own_odd, 0) / size + np.maximum(rest_strays - rest_odd, 0) / others)

    errors_if_own_above = error_rates(own_below, others - rest_below)  # (bins,): for a cut just above each
    errors_if_own_below = error_rates(size - own_below, rest_below)
    is_nearly_perfect = np.minimum(errors_if_own_above, errors_if_own_below) <= _NEARLY_PERFECT
    evidence = surprise(own_below, np.full(len(own), size), rest_below, np.full(len(own), others))
    # Every cut is tried, so each needs that many times the evidence.
    return bool((is_nearly_perfect & (evidence > _SURPRISE + math.log(len(own)))).any())
