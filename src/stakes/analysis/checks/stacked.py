"""Detects cases that are in the file several times, as predictions for each tuning setting or repeat are."""

import math
from collections.abc import Sequence

from stakes.analysis.problem.problem import Problem
from stakes.core.arguments import Arg
from stakes.core.errors import StakesError, quoted
from stakes.core.words import series
from stakes.io.cases.repeats import Repeats

# A column with fewer different values than this is not taken to name the cases.
_FEWEST_VALUES = 20
# Minus the log of one chance in a thousand.
_LEAST_EVIDENCE = math.log(1e3)


def refuse_stacked_cases(problem: Problem, repeats: Sequence[Repeats]) -> None:
    """Raise if a column seems to name cases that each have several rows, always with one outcome.

    `repeats` describes the columns that have no role. If the user trusts any one that names the cases, all are let by.
    """
    ids = [each for each in repeats if each.values >= _FEWEST_VALUES and _evidence_of_stacking(each) > _LEAST_EVIDENCE]
    if not ids or any(problem.trusts(each.column) for each in ids):
        return
    case = max(ids, key=lambda each: each.values)
    column = quoted(case.column)
    settings = [quoted(x.column) for x in repeats if (x.values, x.rows) == (case.times, case.rows) and x not in ids]
    which = f"one value of {series(settings, 'or')}" if settings else "one of them"
    lead = "Each" if case.rows == case.values * case.times else "Nearly every one"
    raise StakesError(
        f"{lead} of the {case.values:,} values of {column} is in {case.times:,} rows, always with one outcome, so "
        f"every case seems to be counted {case.times:,} times. If these are predictions for several tuning settings or "
        f"repeats, keep {which} with {Arg.WHERE}. If each row is a decision of its own, such as a customer's month, "
        f"give {Arg.CLUSTER.given(column)}. If the rows have nothing to do with each other, give "
        f"{Arg.TRUST.given(column)}."
    )


def _evidence_of_stacking(repeats: Repeats) -> float:
    """Return the evidence that a column's repeated values are copies of the same cases, as minus a log probability.

    That is the chance that all the rows of each value would have one outcome, if the outcomes were shuffled.
    """
    values = repeats.values_by_outcome
    return _log_multinomial([count * repeats.times for count in values]) - _log_multinomial(values)


def _log_multinomial(counts: Sequence[int]) -> float:
    """Return the log of the number of ways to arrange things that fall into groups of these sizes."""
    return math.lgamma(sum(counts) + 1) - sum(math.lgamma(count + 1) for count in counts)
