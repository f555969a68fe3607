"""Finds the cost columns that give the outcome away, and so cannot be known when a case is decided."""

import math
from collections.abc import Sequence

import numpy as np

from stakes.analysis.checks.contingency import log_likelihood_ratio
from stakes.analysis.problem.problem import Problem
from stakes.analysis.tallies.binning import coarser, open_grid
from stakes.backends.table import Array, Key, Query
from stakes.core import expression, terms
from stakes.core.costs import CostTable
from stakes.core.terms import Term

# The log likelihood ratio that chance gives about once in a million.
_LEAST_EVIDENCE = math.log(1e6)
# An outcome may have this share of exceptions and still be said to keep to one value or sign.
_SHARE_OF_EXCEPTIONS = 0.02
# The other outcomes must leave that value or sign this many times as often.
_TIMES_AS_OFTEN = 20
# The two error rates of a cut, added up. Normal amounts get this low only at an AUC of 0.997.
_NEARLY_PERFECT = 0.05
# Among fewer cases, to excuse one on the wrong side of a cut would let a merely telling amount pass for perfect.
_FEWEST_FOR_AN_EXCEPTION = 20
# How much larger a share of one outcome than of the others must have a sign.
_SIGN_GAP = 1 / 3
# A sign that one outcome never has is telling only if this share of the other cases have it.
_MAJORITY = 0.5
_NEGATIVE, _ZERO, _POSITIVE = range(3)


def leaking_columns(problem: Problem) -> list[str]:
    """Return the cost columns that give the outcome away, apart from those trusted or already marked as known after.

    Each column is tried alone, and so is each cost made of several, such as `repaid - lent`.
    """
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
    """Return whether some action's cost is the same formula under every outcome, and reads all these columns.

    That suggests that the columns record what really happened, as in `lent - repaid`.
    """
    return any(len(set(row)) == 1 and set(names) <= set(expression.names(row[0])) for row in costs.resolved)


def _histogram(problem: Problem, value: Term) -> tuple[Array, Array]:
    """Return a histogram of a per-case value, with shape (outcomes, rising bins), and a code for each bin's sign.

    Zero has a bin to itself.
    """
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
    """Return whether a value's histogram, by outcome and bin, sets some outcome apart too well to be known beforehand.

    `signs` has each bin's sign. A mere difference in sign counts only if the value `stands_for_outcome` in the costs.
    """
    present = counts[counts.sum(axis=1) > 0]
    rests = present.sum(axis=0) - present
    return len(present) > 1 and any(
        _keeps_to_a_value_or_sign(own, rest, signs)
        or _is_separated_by_a_cut(own, rest)
        or (stands_for_outcome and _differs_in_sign(own, rest, signs))
        for own, rest in zip(present, rests, strict=True)
    )


def _keeps_to_a_value_or_sign(own: Array, rest: Array, signs: Array) -> bool:
    """Return whether an outcome almost always has one value, or almost never has one sign, unlike the other outcomes.

    `own` and `rest` count its cases and the others' by bin, and `signs` has each bin's sign.
    """
    size, others = own.sum(), rest.sum()
    # One value is telling however many share it. A sign is only if most of the others have it: refunds are ordinary.
    departures = [
        (np.arange(len(own)) != own.argmax(), 0.0),
        (signs == _NEGATIVE, _MAJORITY),
        (signs == _POSITIVE, _MAJORITY),
    ]
    for away, least_share in departures:
        odd, seen = own[away].sum(), rest[away].sum()
        own_keeps_to_it = odd <= max(_SHARE_OF_EXCEPTIONS * size, 1)
        others_leave_it = seen / others >= max(least_share, _TIMES_AS_OFTEN * odd / size)
        if own_keeps_to_it and others_leave_it and log_likelihood_ratio(odd, size, seen, others) > _LEAST_EVIDENCE:
            return True
    return False


def _differs_in_sign(own: Array, rest: Array, signs: Array) -> bool:
    """Return whether an outcome's values are negative, or positive, far more often than the other outcomes' are.

    `own` and `rest` count cases by bin. It need not be always: some defaults still end in a profit.
    """
    size, others = own.sum(), rest.sum()
    pairs = [(own[signs == sign].sum(), rest[signs == sign].sum()) for sign in (_NEGATIVE, _POSITIVE)]
    return any(
        mine / size - theirs / others >= _SIGN_GAP
        and log_likelihood_ratio(mine, size, theirs, others) > _LEAST_EVIDENCE
        for mine, theirs in pairs
    )


def _is_separated_by_a_cut(own: Array, rest: Array) -> bool:
    """Return whether some cut of the value separates an outcome almost perfectly from the others, beyond chance.

    `own` and `rest` count its cases and the others' by rising bin.
    """
    size, others = own.sum(), rest.sum()
    own_below, rest_below = np.cumsum(own), np.cumsum(rest)

    def error_rates(own_strays: Array, rest_strays: Array) -> Array:
        """Return the sum of the two error rates at each cut, from the counts of cases on its wrong side.

        `own_strays` are of the outcome in question, and `rest_strays` of the others. One is forgiven in each if it has
        enough cases.
        """
        own_odd, rest_odd = (int(cases >= _FEWEST_FOR_AN_EXCEPTION) for cases in (size, others))
        return np.asarray(np.maximum(own_strays - own_odd, 0) / size + np.maximum(rest_strays - rest_odd, 0) / others)

    errors_if_own_above = error_rates(own_below, others - rest_below)  # (bins,): for a cut just above each
    errors_if_own_below = error_rates(size - own_below, rest_below)
    is_nearly_perfect = np.minimum(errors_if_own_above, errors_if_own_below) <= _NEARLY_PERFECT
    evidence = log_likelihood_ratio(own_below, np.full(len(own), size), rest_below, np.full(len(own), others))
    # Every cut is tried, so each needs that many times the evidence.
    return bool((is_nearly_perfect & (evidence > _LEAST_EVIDENCE + math.log(len(own)))).any())
